/* The axes and planes of a TIFF image, as the readers of its descriptions build them up. */
#include <string.h>

#include "base/memory.h"
#include "format/tiff.h"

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
