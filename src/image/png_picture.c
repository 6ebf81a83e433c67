#include "image/png_picture.h"

#include <stdlib.h>
#include <string.h>

#include "base/input.h"

#include "base/text.h"
#include "format/png_file.h"

/* Copies the value of the tEXt chunk with this key. *value is left NULL if there is none. */
static bool copy_text(png_structp reader, png_infop info, const char *key, char **value,
                      mv_error *error) {
    mv_bytes text = mv_png_text(reader, info, key);
    return !text.bytes ||
           (*value = mv_format(error, "%.*s", (int)text.size, (const char *)text.bytes));
}

static bool read_texts(mv_picture *picture, png_structp reader, png_infop info, mv_error *error) {
    char *revision = NULL;
    bool ok = copy_text(reader, info, MV_PNG_REVISION_KEY, &revision, error) &&
              copy_text(reader, info, MV_PNG_BASELINE_KEY, &picture->baseline, error);
    long number = revision ? strtol(revision, NULL, 10) : 0;
    picture->format.pixel_revision = number > 0 && number <= INT32_MAX ? (int)number : 0;
    free(revision);
    return ok;
}

static bool read_rows(void *user, png_structp reader, png_infop info, mv_error *error) {
    mv_picture *picture = user;
    png_set_expand(reader);
    png_set_gray_to_rgb(reader);
    int passes = png_set_interlace_handling(reader);
    png_read_update_info(reader, info);
    size_t height = png_get_image_height(reader, info), row_bytes = png_get_rowbytes(reader, info);
    if (!mv_buffer_create(&picture->storage, height * row_bytes, error))
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(reader, picture->storage.bytes + y * row_bytes, NULL);
    png_read_end(reader, info);
    picture->rows = picture->storage.bytes;
    picture->format = (mv_png_format){(int)png_get_image_width(reader, info), (int)height,
                                      png_get_channels(reader, info),
                                      .bit_depth = png_get_bit_depth(reader, info)};
    return read_texts(picture, reader, info, error);
}

bool mv_picture_read(mv_file_guard *guard, mv_picture *picture, const char *path, mv_error *error) {
    *picture = (mv_picture){0};
    FILE *file = mv_input_replaceable(guard, path, error);
    bool ok = file && mv_png_read(file, read_rows, picture, error);
    mv_input_close(file);
    return ok || mv_error_context(error, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
}

void mv_picture_release(mv_picture *picture) {
    mv_buffer_release(&picture->storage);
    free(picture->baseline);
    *picture = (mv_picture){0};
}
