/* The lines and words of text headers. */
#ifndef MV_BASE_WORDS_H
#define MV_BASE_WORDS_H

#include "base/buffer.h"

/* Reads a header a line at a time, into a copy that may be cut up in place. */
typedef struct {
    mv_bytes file;
    mv_buffer copy;
    size_t offset; /* of the next line in the file */
    int number;    /* of the last line read, from 1 */
    bool is_too_long;
} mv_lines;

bool mv_lines_open(mv_lines *lines, mv_bytes file, mv_error *error);

/* The next line without the space around it, valid until mv_lines_close; NULL at the end of the
 * file, at binary data, or past the longest header. */
char *mv_lines_next(mv_lines *lines);

/* Fails if the lines ended because of that limit, in place of any error that followed from it. */
bool mv_lines_close(mv_lines *lines, mv_error *error);

char *mv_trim(char *text);

/* Cuts the next word off *text, or returns NULL. Spaces and commas separate words; one in double
 * quotes or round brackets may hold them, and comes without its ends. A backslash keeps a quote
 * from ending it. */
char *mv_next_word(char **text);

/* As strtod, but also reads what Windows prints for infinity and NaN, such as 1.#INF. */
double mv_parse_number(const char *text, char **end);

/* Reads all of `text` as up to `most` numbers, and returns how many; -1 if it is anything else. */
int mv_parse_numbers(const char *text, double *numbers, int most);

/* Reads `text` as exactly `count` whole numbers, of which there are at most 16. */
bool mv_parse_integers(const char *text, long *integers, int count);

#endif
