#include "image/png.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/output.h"

struct mv_png {
    mv_output output;
    png_structp writer;
    png_infop info;
    mv_error *error; /* of the call in progress */
};

static void on_error(png_structp writer, png_const_charp message) {
    mv_png *png = png_get_error_ptr(writer);
    mv_error_set(png->error, MV_MACHINE_FAILED, "cannot write %s: %s", png->output.name, message);
    png_longjmp(writer, 1);
}

static void on_warning(png_structp writer, png_const_charp message) {
    (void)writer;
    (void)message;
}

static void on_bytes(png_structp writer, png_bytep bytes, size_t size) {
    mv_png *png = png_get_io_ptr(writer);
    if (!mv_output_write(&png->output, bytes, size, png->error))
        png_longjmp(writer, 1);
}

static void on_flush(png_structp writer) {
    (void)writer;
}

static bool write_header(mv_png *png, const mv_png_format *format) {
    if (setjmp(png_jmpbuf(png->writer)))
        return false;
    png_set_write_fn(png->writer, png, on_bytes, on_flush);
    png_set_IHDR(png->writer, png->info, (png_uint_32)format->width, (png_uint_32)format->height,
                 format->bit_depth,
                 format->channels == 4 ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Renderings are smooth shapes on a flat ground: one cheap filter and run lengths come close to
     * the default's size in a fraction of its time. */
    png_set_filter(png->writer, 0, PNG_FILTER_UP);
    png_set_compression_strategy(png->writer, Z_RLE);
    png_set_compression_buffer_size(png->writer, 1 << 16);
    char revision[16];
    snprintf(revision, sizeof revision, "%d", format->pixel_revision);
    png_text texts[] = {
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Software", .text = "mvrender"},
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Pixel revision", .text = revision},
    };
    png_set_text(png->writer, png->info, texts, MV_COUNT(texts));
    png_write_info(png->writer, png->info);
    return true;
}

mv_png *mv_png_open(const char *path, const mv_png_format *format, mv_error *error) {
    mv_png *png = mv_alloc(1, sizeof *png, error);
    if (!png)
        return NULL;
    png->error = error;
    png->writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, png, on_error, on_warning);
    png->info = png_create_info_struct(png->writer);
    if ((png->info || mv_fail_memory(error, sizeof *png)) &&
        mv_output_open(&png->output, path, error) && write_header(png, format))
        return png;
    mv_png_discard(png);
    return NULL;
}

static void write_rows(mv_png *png, const uint8_t *rows, int count) {
    size_t row_bytes = png_get_rowbytes(png->writer, png->info);
    for (size_t row = 0; row < (size_t)count; row++)
        png_write_row(png->writer, rows + row * row_bytes);
}

bool mv_png_write_rows(mv_png *png, const uint8_t *rows, int count, mv_error *error) {
    png->error = error;
    if (setjmp(png_jmpbuf(png->writer)))
        return false;
    write_rows(png, rows, count);
    return true;
}

static bool write_end(mv_png *png) {
    if (setjmp(png_jmpbuf(png->writer)))
        return false;
    png_write_end(png->writer, NULL);
    return true;
}

bool mv_png_commit(mv_png *png, mv_error *error) {
    png->error = error;
    bool ok = write_end(png) && mv_output_commit(&png->output, error);
    mv_png_discard(png);
    return ok;
}

void mv_png_discard(mv_png *png) {
    if (!png)
        return;
    png_destroy_write_struct(&png->writer, &png->info);
    mv_output_discard(&png->output);
    free(png);
}
