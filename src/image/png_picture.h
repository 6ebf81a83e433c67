/* A picture in memory, from a PNG of any colour type and depth. */
#ifndef MV_IMAGE_PNG_PICTURE_H
#define MV_IMAGE_PNG_PICTURE_H

#include "image/png.h"

/* Grey and palettes become RGB, a transparent colour becomes alpha, and depths below 8 become 8.
 * The samples are otherwise as stored: no gamma is applied. */
typedef struct {
    mv_png_format format; /* the revision is 0 if the file names none */
    const uint8_t *rows;
    mv_buffer storage; /* owns `rows`; empty if the rows belong to someone else */
    char *baseline;    /* the file's (see mv_png_format), or NULL */
} mv_picture;

/* `path` may be "-" for standard input. Release the picture even if this fails. */
bool mv_picture_read(mv_file_guard *guard, mv_picture *picture, const char *path, mv_error *error);
void mv_picture_release(mv_picture *picture);

#endif
