/* Writing guessed keys as JSON. */
#ifndef MV_GUESS_KEYS_H
#define MV_GUESS_KEYS_H

#include <cjson/cJSON.h>

#include "base/error.h"
#include "base/linear.h"

/* An object that is being written. After a failure further keys are dropped, so *ok need be checked
 * only at the end. */
typedef struct {
    cJSON *object;
    bool *ok;
    mv_error *error;
} mv_key_writer;

/* These set the key at a path, as --set does. mv_put takes its value as JSON, in a format for
 * printf, so text from a file must go through mv_put_text. */
void mv_put(mv_key_writer to, const char *path, const char *format, ...) MV_PRINTF(3);
void mv_put_text(mv_key_writer to, const char *path, const char *text);
void mv_put_item(mv_key_writer to, const char *path, cJSON *item); /* takes ownership */

/* Writes a vector, rounded as by mv_rounded. */
void mv_put_vec(mv_key_writer to, const char *path, mv_vec vec, double scale);

/* Writes a range. One without width is left to the data. */
void mv_put_range(mv_key_writer to, const char *path, double low, double high);

/* Appends an object to the list at a key, which is made if need be, and returns its writer. */
mv_key_writer mv_append_object(mv_key_writer to, const char *key);

/* Rounds a value to the decimal place that is a thousandth of `scale` or less, so that it reads
 * well when printed with %.15g. */
double mv_rounded(double value, double scale);

#endif
