/* Finding an image in a TIFF file, and describing it in a header. */

#include <stdlib.h>

#include "format/tiff.h"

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
    if (!mv_tiff_set_directory(file, file->pages[page].offset, error))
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

/* A description's displays do not apply to the samples of a pixel, or to pages that were taken as
 * plain slices. */
static void drop_unfit_displays(const mv_tiff_shape *shape, mv_header *header) {
    if (shape->samples > 1 || header->display_count > mv_header_count(header, MV_AXIS_CHANNEL))
        while (header->display_count)
            free(header->displays[--header->display_count].name);
}

bool mv_tiff_fill_header(mv_tiff_file *file, mv_tiff_image *image, mv_header *header,
                         mv_error *error) {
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
    drop_unfit_displays(&layout->shape, header);
    return true;
}
