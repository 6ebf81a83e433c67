/* PNG: a folder of slices, or one file as a single slice. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/format.h"
#include "format/png_file.h"
#include "format/slice_folder.h"

enum { MAX_PALETTE = 256 };

typedef struct {
    uint32_t width, height;
    int bits;        /* of a stored value */
    int channels;    /* 0 for indices into a palette */
    bool has_colors; /* it has a palette, and not only of greys */
} slice_shape;

typedef struct {
    png_color colors[MAX_PALETTE];
    int count;
} palette;

/* What the slices have in common. Programs that make each file as small as they can give some
 * slices fewer bits than others, or palettes of their own. The header keeps this as its `layout`.
 */
typedef struct {
    slice_shape
        shape;      /* with the most bits of any slice; its channels are 0 if all have palettes */
    palette shared; /* the longest palette */
    bool palettes_differ; /* some palette is not the start of the longest */
} slice_stack;

static slice_shape shape_of(png_structp reader, png_infop info, palette *own) {
    slice_shape shape = {png_get_image_width(reader, info), png_get_image_height(reader, info),
                         png_get_bit_depth(reader, info),
                         .channels = png_get_channels(reader, info)};
    *own = (palette){0};
    png_colorp colors;
    if (png_get_color_type(reader, info) != PNG_COLOR_TYPE_PALETTE ||
        !png_get_PLTE(reader, info, &colors, &own->count))
        return shape;
    shape.bits = 8;
    shape.channels = 0;
    for (int i = 0; i < own->count; i++) {
        own->colors[i] = colors[i];
        shape.has_colors |= colors[i].red != colors[i].green || colors[i].red != colors[i].blue;
    }
    return shape;
}

/* One palette of colours for all slices shows that the indices are the data, as labels are. */
static bool keeps_indices(const slice_stack *stack) {
    return !stack->shape.channels && stack->shape.has_colors && !stack->palettes_differ;
}

static int channels_of(const slice_stack *stack) {
    return stack->shape.channels                              ? stack->shape.channels
           : stack->shape.has_colors && !keeps_indices(stack) ? 3
                                                              : 1;
}

/* Whether one stack can hold slices of both shapes. Fewer than 8 bits can be widened to any depth,
 * and a palette to 8-bit RGB or, if it is grey, to grey. */
static bool has_common_type(const slice_shape *a, const slice_shape *b) {
    int channels = a->channels ? a->channels : b->channels;
    if (a->bits != b->bits && a->bits >= 8 && b->bits >= 8)
        return false;
    if (a->channels && b->channels)
        return a->channels == b->channels;
    return !channels || channels == 3 || (channels == 1 && !a->has_colors && !b->has_colors);
}

static const char *kind_of(const slice_shape *shape) {
    static const char *const kinds[] = {"palette", "grey", "grey with alpha", "RGB", "RGBA"};
    return kinds[shape->channels];
}

static bool add_slice(void *user, png_structp reader, png_infop info, mv_error *error) {
    slice_stack *stack = user;
    palette own;
    slice_shape shape = shape_of(reader, info, &own), *all = &stack->shape;
    if (!all->width)
        *all = shape;
    if (shape.width != all->width || shape.height != all->height || !has_common_type(&shape, all))
        return mv_fail(error,
                       "its size or type differs from the earlier slices': %u x %u in %d-bit %s, "
                       "after %u x %u in %d-bit %s",
                       shape.width, shape.height, shape.bits, kind_of(&shape), all->width,
                       all->height, all->bits, kind_of(all));
    all->bits = shape.bits > all->bits ? shape.bits : all->bits;
    all->channels = shape.channels ? shape.channels : all->channels;
    all->has_colors |= shape.has_colors;
    int common = own.count < stack->shared.count ? own.count : stack->shared.count;
    stack->palettes_differ |=
        memcmp(own.colors, stack->shared.colors, (size_t)common * sizeof *own.colors) != 0;
    if (own.count > common)
        stack->shared = own;
    return true;
}

static size_t count_slices(const mv_header *header) {
    return header->payload.file_count ? header->payload.file_count : 1;
}

static bool visit_slice(const mv_header *header, const char *path, size_t index,
                        mv_png_visitor *visitor, void *user, mv_error *error) {
    if (header->payload.file_count)
        path = header->payload.files[index];
    size_t size;
    int descriptor = mv_input_file(header->payload.guard, path, &size, error);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!file && descriptor >= 0) {
        mv_error_set_errno(error, errno, "cannot open");
        close(descriptor);
    }
    bool ok = file && mv_png_read(file, visitor, user, error);
    mv_input_close(file);
    return ok || (header->payload.file_count && mv_error_context(error, "%s", path));
}

/* Labels have distinct colours, whereas a colour map starts with a small step. */
static bool is_for_labels(const palette *shared) {
    enum { DISTINCT = 32 };
    png_color a = shared->colors[0], b = shared->colors[1];
    return abs(a.red - b.red) + abs(a.green - b.green) + abs(a.blue - b.blue) >= DISTINCT;
}

/* The palette's colours serve whenever the volume is drawn as labels. */
static bool add_segments(const palette *shared, mv_header *header, mv_error *error) {
    header->is_label_map = is_for_labels(shared);
    if (!(header->segments = mv_alloc((size_t)shared->count, sizeof *header->segments, error)))
        return false;
    for (int i = 1; i < shared->count; i++) {
        png_color color = shared->colors[i];
        header->segments[header->segment_count++] =
            (mv_label){i, .color = {color.red / 255.0, color.green / 255.0, color.blue / 255.0, 1},
                       .has_color = true};
    }
    return true;
}

static bool describe_slices(const char *path, mv_header *header, mv_error *error) {
    slice_stack *stack = header->payload.layout = mv_alloc(1, sizeof *stack, error);
    bool ok = stack != NULL;
    for (size_t i = 0; ok && i < count_slices(header); i++)
        ok = visit_slice(header, path, i, add_slice, stack, error);
    if (!ok)
        return false;
    int channels = channels_of(stack);
    header->type = stack->shape.bits == 16 ? MV_UINT16 : MV_UINT8;
    mv_header_mark_color(header, (size_t)channels);
    return (channels == 1 || mv_header_add_axis(header, channels, MV_AXIS_CHANNEL, error)) &&
           mv_header_add_axis(header, stack->shape.width, MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, stack->shape.height, MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, (int64_t)count_slices(header), MV_AXIS_SPACE, error) &&
           (!keeps_indices(stack) || add_segments(&stack->shared, header, error));
}

typedef struct {
    const mv_header *header;
    const char *path;
    uint8_t *out;
} decode_job;

/* Turns a row of one byte a pixel into the stack's type, in place. */
static void widen_row(uint8_t *row, const slice_shape *shape, const palette *own,
                      const slice_stack *stack) {
    int channels = channels_of(stack), white = (1 << stack->shape.bits) - 1,
        own_white = (1 << shape->bits) - 1;
    for (size_t x = shape->width; x-- > 0;) {
        if (shape->channels)
            mv_set_voxel(row, stack->shape.bits == 16 ? MV_UINT16 : MV_UINT8, x,
                         row[x] * white / (double)own_white);
        else
            memcpy(row + x * (size_t)channels, &own->colors[row[x]], (size_t)channels);
    }
}

static bool decode_rows(void *user, png_structp reader, png_infop info, mv_error *error) {
    const decode_job *job = user;
    const slice_stack *stack = job->header->payload.layout;
    palette own;
    slice_shape shape = shape_of(reader, info, &own);
    png_set_packing(reader);
    if (mv_needs_swap(true))
        png_set_swap(reader);
    int passes = png_set_interlace_handling(reader);
    png_read_update_info(reader, info);
    size_t row_bytes =
        (size_t)shape.width * (size_t)channels_of(stack) * mv_types[job->header->type].bytes;
    if (shape.width != stack->shape.width || shape.height != stack->shape.height ||
        png_get_rowbytes(reader, info) > row_bytes)
        return mv_input_fail_changed(error);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < shape.height; y++)
            png_read_row(reader, job->out + y * row_bytes, NULL);
    png_read_end(reader, NULL);
    bool is_widened = shape.channels ? shape.bits < stack->shape.bits : !keeps_indices(stack);
    for (size_t y = 0; is_widened && y < shape.height; y++)
        widen_row(job->out + y * row_bytes, &shape, &own, stack);
    return true;
}

static bool decode_slice(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    decode_job job = *(const decode_job *)user;
    job.out += index * (mv_header_bytes(job.header) / count_slices(job.header));
    return visit_slice(job.header, job.path, index, decode_rows, &job, error);
}

static bool load(const mv_header *header, const char *path, const mv_context *context,
                 mv_voxels *voxels, mv_error *error) {
    if (!mv_buffer_create(&voxels->buffer, mv_header_bytes(header), error))
        return false;
    voxels->first = voxels->buffer.bytes;
    decode_job job = {header, path, voxels->buffer.bytes};
    return mv_parallel_for(context, count_slices(header), decode_slice, &job, error);
}

static bool test_software(void *user, png_structp reader, png_infop info, mv_error *error) {
    (void)error;
    bool *is_slice = user;
    mv_bytes software = mv_png_text(reader, info, "Software");
    *is_slice = software.size != strlen(MV_PNG_SOFTWARE) ||
                memcmp(software.bytes, MV_PNG_SOFTWARE, software.size) != 0;
    return true;
}

/* A picture that mvrender wrote is no slice. It is not counted as an input either, so that the
 * command may replace it. A file that cannot be read is a slice, and is reported as one. */
static bool test_slice(mv_file_guard *guard, const char *path, bool *is_slice, mv_error *error) {
    struct stat status;
    *is_slice = mv_ends_with(path, ".png");
    if (!*is_slice || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    FILE *file = mv_input_replaceable(guard, path, error);
    bool ok = file && mv_png_read(file, test_software, is_slice, error);
    mv_input_close(file);
    return ok || error->fault == MV_BAD_INPUT;
}

static bool read_folder(const mv_file_start *folder, mv_header *header, mv_error *error) {
    if (!mv_list_slices(folder->path, test_slice, header, error))
        return false;
    if (!header->payload.file_count)
        return true;
    header->format = "PNG series";
    return describe_slices(folder->path, header, error) && mv_warn_of_slice_numbers(header, error);
}

static bool recognises(const mv_file_start *file) {
    return !file->is_gzip && memcmp(file->start, "\x89PNG", 4) == 0;
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    return describe_slices(file->path, header, error);
}

const mv_format_reader mv_png_reader = {"PNG", recognises, read_header, load,
                                        .read_folder = read_folder};
