/* Reading a PNG through libpng, for slices and for pictures alike. */
#ifndef MV_FORMAT_PNG_FILE_H
#define MV_FORMAT_PNG_FILE_H

#include <png.h>
#include <stdio.h>

#include "base/buffer.h"

/* The value of the tEXt chunk "Software" in every PNG that mvrender writes. */
#define MV_PNG_SOFTWARE "mvrender"

/* Is called once the chunks before the pixels have been read. If a call to libpng fails, the
 * function is left by longjmp, so it must not keep memory in its own variables. */
typedef bool mv_png_visitor(void *user, png_structp reader, png_infop info, mv_error *error);

/* The message omits the file's path. */
bool mv_png_read(FILE *file, mv_png_visitor *visitor, void *user, mv_error *error);

/* The value of the tEXt chunk with this key, among those read so far. Its bytes are NULL if there
 * is none. */
mv_bytes mv_png_text(png_structp reader, png_infop info, const char *key);

/* Fails if a picture of this size is past the limits of mv_png_read. */
bool mv_png_check_size(size_t width, size_t height, mv_error *error);

#endif
