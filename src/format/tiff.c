/* TIFF: a file's image, and the header that it makes. */
#include "format/tiff.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool recognises(const mv_file_start *file) {
    static const char *const magics[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < MV_COUNT(magics); i++)
        if (!file->is_gzip && memcmp(file->start, magics[i], 4) == 0)
            return true;
    return false;
}

mv_tiff_layout *mv_tiff_layout_create(const mv_tiff_shape *shape, size_t count, mv_error *error) {
    mv_tiff_layout *layout = mv_alloc(1, sizeof *layout + count * sizeof *layout->planes, error);
    if (layout)
        *layout = (mv_tiff_layout){*shape, .run = 1, .count = count};
    return layout;
}

void mv_tiff_append_axis(mv_tiff_axes *axes, char letter, double size) {
    size_t count = strlen(axes->letters);
    if (size == 1 && letter != 'X' && letter != 'Y')
        return;
    if (count == MV_MAX_AXES) {
        axes->sizes[0] = 0;
        return;
    }
    axes->letters[count] = letter;
    axes->sizes[count] = size;
}

mv_tiff_axes mv_tiff_page_axes(const mv_tiff_shape *shape) {
    mv_tiff_axes axes = {"", {0}};
    mv_tiff_append_axis(&axes, 'C', shape->is_planar ? 1 : shape->samples);
    mv_tiff_append_axis(&axes, 'X', shape->width);
    mv_tiff_append_axis(&axes, 'Y', shape->height);
    mv_tiff_append_axis(&axes, 'C', shape->is_planar ? shape->samples : 1);
    return axes;
}

double mv_tiff_count_planes(const mv_tiff_axes *axes, const mv_tiff_shape *shape) {
    double values = *axes->letters != '\0';
    for (int a = 0; axes->letters[a]; a++) {
        char letter = axes->letters[a];
        bool is_repeated = letter >= 'X' && strchr(axes->letters + a + 1, letter);
        values *= axes->sizes[a] >= 1 && axes->sizes[a] == floor(axes->sizes[a]) && !is_repeated
                      ? axes->sizes[a]
                      : 0;
    }
    double planes = values / ((double)shape->width * shape->height * shape->samples);
    return planes == floor(planes) && planes < 1e12 ? planes : 0;
}

bool mv_tiff_add_entry(mv_header *header, const mv_tiff_axes *axes, const char *name,
                       mv_error *error) {
    mv_series_entry entry = {(char *)name, {1, 1, 1}, 1};
    for (int a = 0; axes->letters[a]; a++)
        *(axes->letters[a] >= 'X' ? &entry.size[axes->letters[a] - 'X'] : &entry.channels) *=
            (size_t)fmin(fmax(axes->sizes[a], 0), 1e12);
    return mv_header_add_entry(header, entry, error);
}

void mv_tiff_place_axis(mv_header *header, int axis, double spacing, double mm) {
    spacing = isnormal(spacing) ? fabs(spacing) : 1;
    header->has_spacing |= spacing != 1;
    header->is_in_mm[axis] = mm > 0;
    header->placement.axis[axis].at[axis] = spacing * (mm > 0 ? mm : 1);
}

bool mv_tiff_find_image(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error) {
    return mv_tiff_find_ome(file, options, image, header, error) &&
           (image->layout || mv_tiff_find_stack(file, options, image, header, error));
}

static bool read_color(mv_tiff_file *file, const mv_tiff_layout *layout, mv_header *header,
                       mv_error *error) {
    size_t page = 0;
    while (page + 1 < file->page_count &&
           !mv_tiff_is_alike(&file->pages[page].shape, &layout->shape))
        page++;
    if (!mv_tiff_turn_to(file, file->pages[page].offset, error))
        return false;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK, extra_count = 0, *extras = NULL;
    TIFFGetField(file->tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetField(file->tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    /* libtiff decodes the YCbCr of a JPEG page to RGB. */
    if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR)
        mv_header_mark_color(header, layout->shape.samples);
    header->has_alpha &= extra_count && extras && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    header->is_premultiplied = header->has_alpha && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    return true;
}

bool mv_tiff_adopt(mv_tiff_file *file, mv_tiff_image *image, mv_header *header, mv_error *error) {
    const mv_tiff_layout *layout = header->payload.layout = image->layout;
    image->layout = NULL;
    if (!mv_tiff_type(&layout->shape, &header->type, error) ||
        !read_color(file, layout, header, error))
        return false;
    const mv_affine upright = header->placement;
    int placed = 0;
    for (int a = 0; image->axes.letters[a]; a++) {
        char letter = image->axes.letters[a];
        mv_axis_role role = letter >= 'X'   ? MV_AXIS_SPACE
                            : letter == 'T' ? MV_AXIS_TIME
                                            : MV_AXIS_CHANNEL;
        if (!mv_header_add_axis(header, (int64_t)image->axes.sizes[a], role, error))
            return false;
        if (role == MV_AXIS_SPACE)
            header->placement.axis[placed++] = upright.axis[letter - 'X'];
    }
    return true;
}

static bool check_described(const mv_tiff_image *image, mv_header *header, mv_error *error) {
    if (!*image->described.letters)
        return true;
    double planes = mv_tiff_count_planes(&image->described, &image->layout->shape);
    if (image->must_be_whole)
        return mv_fail(error, "too short: expected %.0f pages, found %zu", planes,
                       image->layout->count);
    return mv_header_add_warning(
        header, error,
        "its description does not fit its number of pages, so they are taken "
        "as plain slices");
}

/* Where the voxels start if they can be used as they lie in the file; else 0. */
static size_t plain_start(const mv_tiff_file *file, const mv_tiff_layout *layout) {
    uint64_t start = file->pages[layout->planes[0].page].plain_start;
    for (size_t i = 0; i < layout->count; i++)
        if (file->pages[layout->planes[i].page].plain_start !=
            start + layout->planes[i].place * mv_tiff_page_bytes(&layout->shape))
            return 0;
    return mv_tiff_is_widened(&layout->shape) ? 0 : start;
}

static bool read_header(const mv_file_start *file_start, mv_header *header, mv_error *error) {
    mv_tiff_file file;
    mv_tiff_image image = {0};
    bool ok = mv_tiff_open(header->payload.guard, &file, file_start->path, true, error) &&
              mv_tiff_find_image(&file, file_start->options, &image, header, error) &&
              check_described(&image, header, error) && mv_tiff_adopt(&file, &image, header, error);
    if (ok && !image.spans_files) {
        header->big_endian = TIFFIsBigEndian(file.tiff);
        header->payload.is_excerpt = true;
        header->payload.byte_skip = plain_start(&file, header->payload.layout);
    }
    free(image.layout);
    mv_tiff_close(&file);
    return ok;
}

const mv_format_reader mv_tiff_reader = {"TIFF", recognises, read_header, .load = mv_tiff_load,
                                         .read_folder = mv_tiff_folder_header};
