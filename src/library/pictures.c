#include "library/pictures.h"

#include <stdlib.h>

#include "base/machine.h"
#include "library/state.h"
#include "renderer/context.h"

mvrender_picture mv_describe_picture(const mv_view_params *view) {
    mv_png_format format = mv_picture_format(view);
    return (mvrender_picture){format.width,     format.height, format.channels,
                              format.bit_depth, format.dpi,    .stride = mv_png_row_bytes(&format)};
}

static mv_png_format format_of(const mvrender_picture *picture) {
    return (mv_png_format){picture->width,     picture->height,   picture->channels,
                           picture->bit_depth, MV_PIXEL_REVISION, .dpi = picture->dpi};
}

bool mv_check_picture(const mvrender_picture *picture, mv_error *error) {
    mv_png_format format = format_of(picture);
    if (!picture->pixels || format.width < 1 || format.height < 1 ||
        (format.channels != 3 && format.channels != 4) ||
        (format.bit_depth != 8 && format.bit_depth != 16))
        return mv_fail(error, "a picture needs pixels, a size, 3 or 4 channels, and 8 or 16 bits");
    return picture->stride >= mv_png_row_bytes(&format) ||
           mv_fail(error, "a stride of %zu bytes is too short for rows of %zu", picture->stride,
                   mv_png_row_bytes(&format));
}

/* Returns the rows without gaps between them, or NULL. Release `copy` whether or not this worked.
 */
static const uint8_t *packed_rows(const mvrender_picture *picture, mv_buffer *copy,
                                  mv_error *error) {
    if (!mv_check_picture(picture, error))
        return NULL;
    mv_png_format format = format_of(picture);
    size_t row_bytes = mv_png_row_bytes(&format), height = (size_t)format.height;
    if (picture->stride == row_bytes)
        return picture->pixels;
    if (!mv_buffer_create(copy, height * row_bytes, error))
        return NULL;
    for (size_t y = 0; y < height; y++)
        memcpy(copy->bytes + y * row_bytes, (const uint8_t *)picture->pixels + y * picture->stride,
               row_bytes);
    return copy->bytes;
}

bool mvrender_write_png(const mvrender_picture *picture, const char *path,
                        mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    mv_buffer copy = {0};
    mv_context context = {0};
    mv_png_format format = format_of(picture);
    const uint8_t *rows = packed_rows(picture, &copy, &error);
    bool ok =
        rows && mv_context_create(&context, 0, &error) &&
        mv_png_write(path, &format, rows, MV_WITH_THREADS(&context, mv_usable_cores()), &error);
    mv_context_release(&context);
    mv_buffer_release(&copy);
    return mv_report(ok, &error, reported);
}

void *mvrender_encode_png(const mvrender_picture *picture, size_t *size, mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    mv_buffer copy = {0};
    mv_png_format format = format_of(picture);
    const uint8_t *rows = packed_rows(picture, &copy, &error);
    uint8_t *bytes = rows ? mv_png_encode(&format, rows, size, &error) : NULL;
    mv_buffer_release(&copy);
    mv_report(bytes != NULL, &error, reported);
    return bytes;
}

void mvrender_free(void *bytes) {
    free(bytes);
}
