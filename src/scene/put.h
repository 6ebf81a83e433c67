/* Writing a scene's parts as JSON that is laid out for people: cJSON would put every number on a
 * line of its own, and does not always keep a double's last bit. Each function writes `before` and
 * then a value; or neither, for an optional value that is absent. */
#ifndef MV_SCENE_PUT_H
#define MV_SCENE_PUT_H

#include "scene/keys.h"

/* What comes before a further member of a volume or of a slice. */
#define MV_MEMBER(name) ",\n      \"" name "\": "

void mv_put_bool(FILE *out, const char *before, bool value);
void mv_put_number(FILE *out, const char *before, double number);
void mv_put_numbers(FILE *out, const char *before, const double *numbers, int count);
void mv_put_vec(FILE *out, const char *before, mv_optional_vec vec);
void mv_put_string(FILE *out, const char *before, const char *text);
void mv_put_color(FILE *out, const char *before, const double color[4]);

void mv_put_transfer(FILE *out, const char *before, const mv_transfer *transfer,
                     mv_transfer_use use);
void mv_put_clip(FILE *out, const char *before, const mv_clip *clip);
void mv_put_volume(FILE *out, const char *before, const mv_scene_volume *volume);
void mv_put_slice(FILE *out, const char *before, const mv_scene_slice *slice);

#endif
