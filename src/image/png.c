/* libpng writes the chunks, but would compress on one thread. So the rows are split into bands of a
 * fixed height, which ISA-L deflates independently, several times as fast as zlib or libdeflate.
 * Each band ends on a byte boundary, so the bands concatenate into one stream. */
#include "image/png.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/png_file.h"

enum {
    BAND_BYTES = 128 << 10,
    BANDS_AT_ONCE = 128,
    /* The most that a band may grow by, beyond an eighth: zlib's header, block headers and
     * flushes. */
    BAND_EXTRA_BYTES = 1024,
};

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    size_t filtered_size;
    uint32_t checksum; /* the Adler-32 of the filtered rows */
} packed_band;

/* One thread's compressor and buffers. */
typedef struct {
    struct isal_zstream *deflater; /* followed by its working memory */
    uint8_t *filtered, *packed;
    size_t packed_capacity;
} packer;

struct mv_png {
    mv_output output;
    png_structp writer;
    png_infop info;
    mv_error *error; /* of the call in progress */
    mv_png_stamping stamping;
    uint64_t stamp; /* the recipe, extended by the bytes so far */

    size_t row_bytes, band_rows, height;
    size_t done;       /* rows written */
    uint32_t checksum; /* the Adler-32 of those rows, after filtering */
    uint8_t *above;    /* the last row written, for the Up filter */
    uint8_t *held;     /* rows that do not fill a band yet */
    size_t held_count;

    const uint8_t *rows; /* the rows that are being compressed */
    size_t row_count;
    packed_band bands[BANDS_AT_ONCE];
    packer packers[BANDS_AT_ONCE];
    mv_context context;
};

static size_t rows_of_band(const mv_png_format *format) {
    return mv_divide_up(BAND_BYTES, mv_png_row_bytes(format));
}

size_t mv_png_band_count(const mv_png_format *format) {
    return mv_divide_up((size_t)format->height, rows_of_band(format));
}

static void on_error(png_structp writer, png_const_charp message) {
    mv_png *png = png_get_error_ptr(writer);
    mv_error_set(png->error, MV_MACHINE_FAILED, "cannot write %s: %s", png->output.name,
                 errno == ENOMEM ? "out of memory" : message);
    png_longjmp(writer, 1);
}

static void on_warning(png_structp writer, png_const_charp message) {
    (void)writer;
    (void)message;
}

static void on_bytes(png_structp writer, png_bytep bytes, size_t size) {
    mv_png *png = png_get_io_ptr(writer);
    png->stamp = mv_hash_bytes(png->stamp, bytes, size);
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
    png_uint_32 per_metre = (png_uint_32)(format->dpi / 0.0254 + 0.5);
    if (per_metre)
        png_set_pHYs(png->writer, png->info, per_metre, per_metre, PNG_RESOLUTION_METER);
    char revision[16];
    snprintf(revision, sizeof revision, "%d", format->pixel_revision);
    png_text texts[] = {
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Software", .text = MV_PNG_SOFTWARE},
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = MV_PNG_REVISION_KEY, .text = revision},
        {.compression = PNG_TEXT_COMPRESSION_NONE,
         .key = MV_PNG_BASELINE_KEY,
         .text = (char *)format->baseline},
    };
    png_set_text(png->writer, png->info, texts,
                 !format->pixel_revision ? 1
                 : format->baseline      ? 3
                                         : 2);
    png_write_info(png->writer, png->info);
    return true;
}

static bool write_chunk(mv_png *png, const char *name, const uint8_t *bytes, size_t size) {
    if (setjmp(png_jmpbuf(png->writer)))
        return false;
    png_write_chunk(png->writer, (png_const_bytep)name, bytes, size);
    return true;
}

/* A writer that has no output yet. */
static mv_png *create(const mv_png_format *format, const mv_context *context, mv_error *error) {
    mv_png *png = mv_alloc(1, sizeof *png, error);
    if (!png)
        return NULL;
    png->error = error;
    png->context = *context;
    png->stamping = format->stamping;
    png->stamp = format->stamping.recipe;
    png->row_bytes = mv_png_row_bytes(format);
    png->height = (size_t)format->height;
    png->band_rows = mv_smaller(rows_of_band(format), png->height);
    png->checksum = 1;
    png->above = mv_alloc(1 + png->band_rows, png->row_bytes, error);
    png->writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, png, on_error, on_warning);
    png->info = png_create_info_struct(png->writer);
    if (png->above && (png->info || mv_fail_memory(error, sizeof *png))) {
        png->held = png->above + png->row_bytes;
        return png;
    }
    mv_png_discard(png);
    return NULL;
}

mv_png *mv_png_open(const char *path, const mv_png_format *format, const mv_context *context,
                    mv_error *error) {
    mv_png *png = create(format, context, error);
    if (!png)
        mv_error_prefix(error, "cannot write %s", mv_output_name(path));
    else if (mv_output_open(context->shared.guard, &png->output, path, &mv_png_output, error) &&
             write_header(png, format))
        return png;
    mv_png_discard(png);
    return NULL;
}

/* Allocates a thread's buffers on first use. Renderings are smooth shapes on a flat background, so
 * the Up filter and the fastest level come close to libpng's default size in a fraction of its
 * time. */
static bool prepare_packer(packer *state, size_t filtered_bytes, mv_error *error) {
    if (state->filtered)
        return true;
    state->deflater = mv_alloc(1, sizeof *state->deflater + ISAL_DEF_LVL1_SMALL, error);
    if (!state->deflater)
        return false;
    state->packed_capacity = filtered_bytes + filtered_bytes / 8 + BAND_EXTRA_BYTES;
    state->filtered = malloc(filtered_bytes + state->packed_capacity);
    if (!state->filtered) {
        mv_fail_memory(error, filtered_bytes + state->packed_capacity);
        return false;
    }
    state->packed = state->filtered + filtered_bytes;
    return true;
}

static void subtract_rows(uint8_t *restrict out, const uint8_t *row, const uint8_t *above,
                          size_t size) {
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(row[i] - above[i]);
}

static void filter(const mv_png *png, size_t first, size_t end, uint8_t *out) {
    for (size_t y = first; y < end; y++, out += png->row_bytes) {
        const uint8_t *row = png->rows + y * png->row_bytes;
        *out++ = PNG_FILTER_VALUE_UP;
        subtract_rows(out, row, y ? row - png->row_bytes : png->above, png->row_bytes);
    }
}

/* The first few bytes are deflated alone, which gives ISA-L a history without running its main
 * loop. If that loop starts without one, ISA-L 2.30 mixes its own address into a hash, and now and
 * then a band comes out as different, equally valid bytes. One byte is too few, and 64 reach the
 * loop. */
static bool deflate_band(packer *state, size_t size, size_t header_bytes, bool is_last) {
    struct isal_zstream *deflater = state->deflater;
    isal_deflate_init(deflater);
    deflater->level = 1;
    deflater->level_buf = (uint8_t *)(deflater + 1);
    deflater->level_buf_size = ISAL_DEF_LVL1_SMALL;
    deflater->next_in = state->filtered;
    deflater->next_out = state->packed + header_bytes;
    deflater->avail_out = (uint32_t)(state->packed_capacity - header_bytes);
    size_t first_bytes = mv_smaller(8, size - 1);
    deflater->avail_in = (uint32_t)first_bytes;
    deflater->flush = SYNC_FLUSH;
    if (isal_deflate(deflater) != COMP_OK)
        return false;
    deflater->avail_in = (uint32_t)(size - first_bytes);
    deflater->end_of_stream = is_last;
    deflater->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    return isal_deflate(deflater) == COMP_OK && !deflater->avail_in && deflater->avail_out;
}

static bool pack_band(void *user, size_t index, int worker, mv_error *error) {
    mv_png *png = user;
    packer *state = &png->packers[worker];
    packed_band *band = &png->bands[index];
    if (!prepare_packer(state, png->band_rows * (png->row_bytes + 1), error))
        return false;
    size_t first = index * png->band_rows, end = mv_smaller(first + png->band_rows, png->row_count);
    filter(png, first, end, state->filtered);
    band->filtered_size = (end - first) * (png->row_bytes + 1);
    band->checksum = libdeflate_adler32(1, state->filtered, band->filtered_size);

    static const uint8_t zlib_header[] = {0x78, 0x01};
    size_t header_bytes = png->done + first == 0 ? sizeof zlib_header : 0;
    memcpy(state->packed, zlib_header, header_bytes);
    if (!deflate_band(state, band->filtered_size, header_bytes, png->done + end == png->height))
        return mv_fail_machine(error, "it cannot be compressed");
    band->size = (size_t)(state->deflater->next_out - state->packed);
    if (!mv_reserve(&band->bytes, &band->capacity, band->size + sizeof png->checksum, 1, error))
        return false;
    memcpy(band->bytes, state->packed, band->size);
    return true;
}

/* Compresses and writes `count` rows, which must make whole bands or end the picture. */
static bool write_bands(mv_png *png, const uint8_t *rows, size_t count) {
    size_t band_count = mv_divide_up(count, png->band_rows);
    png->rows = rows;
    png->row_count = count;
    if (!mv_parallel_for(&png->context, band_count, pack_band, png, png->error))
        return mv_error_context(png->error, "cannot write %s", png->output.name);
    png->done += count;
    memcpy(png->above, rows + (count - 1) * png->row_bytes, png->row_bytes);
    for (size_t i = 0; i < band_count; i++) {
        packed_band *band = &png->bands[i];
        png->checksum =
            (uint32_t)adler32_combine(png->checksum, band->checksum, (z_off_t)band->filtered_size);
        if (png->done == png->height && i + 1 == band_count) {
            png_save_uint_32(band->bytes + band->size, png->checksum);
            band->size += sizeof png->checksum;
        }
        if (!write_chunk(png, "IDAT", band->bytes, band->size))
            return false;
    }
    return true;
}

/* Buffers rows that do not fill a band, and writes the band once it is complete. */
static bool buffer_rows(mv_png *png, const uint8_t *rows, size_t count) {
    memcpy(png->held + png->held_count * png->row_bytes, rows, count * png->row_bytes);
    size_t all = png->held_count + count;
    bool is_band = all == png->band_rows || png->done + all == png->height;
    png->held_count = is_band ? 0 : all;
    return !is_band || write_bands(png, png->held, all);
}

bool mv_png_write_rows(mv_png *png, const uint8_t *rows, int count, mv_error *error) {
    png->error = error;
    for (size_t left = (size_t)count, used; left; left -= used, rows += used * png->row_bytes) {
        bool is_direct = !png->held_count && left >= png->band_rows;
        size_t whole = png->done + left == png->height ? left : left - left % png->band_rows;
        used = is_direct ? mv_smaller(whole, BANDS_AT_ONCE * png->band_rows)
                         : mv_smaller(left, png->band_rows - png->held_count);
        if (!(is_direct ? write_bands(png, rows, used) : buffer_rows(png, rows, used)))
            return false;
    }
    return true;
}

bool mv_png_commit(mv_png *png, mv_error *error) {
    png->error = error;
    bool ok = write_chunk(png, "IEND", NULL, 0);
    if (ok && png->stamping.recipe && png->output.target)
        mv_png_write_stamp(&png->output, png->stamp, png->stamping.may_use_sidecar);
    ok = ok && mv_output_commit(&png->output, error);
    mv_png_discard(png);
    return ok;
}

void mv_png_discard(mv_png *png) {
    if (!png)
        return;
    for (size_t i = 0; i < BANDS_AT_ONCE; i++) {
        free(png->packers[i].deflater);
        free(png->packers[i].filtered);
        free(png->bands[i].bytes);
    }
    png_destroy_write_struct(&png->writer, &png->info);
    mv_output_discard(&png->output);
    free(png->above);
    free(png);
}

bool mv_png_write(const char *path, const mv_png_format *format, const uint8_t *rows,
                  const mv_context *context, mv_error *error) {
    mv_png *png = mv_png_open(path, format, context, error);
    if (png && mv_png_write_rows(png, rows, format->height, error))
        return mv_png_commit(png, error);
    mv_png_discard(png);
    return false;
}

uint8_t *mv_png_encode(const mv_png_format *format, const uint8_t *rows, size_t *size,
                       mv_error *error) {
    mv_string_builder memory;
    mv_png *png = create(format, &(mv_context){.threads = 1}, error);
    if (!png || !mv_string_builder_open(&memory, error)) {
        mv_png_discard(png);
        return NULL;
    }
    png->output = (mv_output){.stream = memory.stream, .is_borrowed = true, .name = "a picture"};
    bool ok = write_header(png, format) && mv_png_write_rows(png, rows, format->height, error) &&
              write_chunk(png, "IEND", NULL, 0);
    mv_png_discard(png);
    char *bytes = mv_string_builder_close(&memory, error);
    *size = memory.size;
    if (ok)
        return (uint8_t *)bytes;
    free(bytes);
    return NULL;
}
