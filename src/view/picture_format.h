/* The pixel format of a picture. It has an alpha channel if its background, or that of any panel of
 * its figure, is not opaque. */
#ifndef MV_VIEW_PICTURE_FORMAT_H
#define MV_VIEW_PICTURE_FORMAT_H

#include "base/memory.h"
#include "image/png.h"
#include "kernel/data.h"
#include "plan/plan.h"

static inline mv_png_format mv_picture_format(const mv_view_params *view) {
    const mv_scene_image *image = &view->image;
    return (mv_png_format){image->size[0],
                           image->size[1],
                           image->background[3] < 1 || image->has_alpha ? 4 : 3,
                           image->bit_depth,
                           .pixel_revision = MV_PIXEL_REVISION,
                           .dpi = image->dpi};
}

/* A picture is drawn in strips of this many rows, so that a huge one needs little memory. */
static inline int mv_rows_per_strip(const mv_png_format *format) {
    enum { STRIP_BYTES = 16 << 20 };
    size_t rows = mv_round_up(STRIP_BYTES / mv_png_row_bytes(format), MV_TILE);
    return (int)mv_smaller(rows, (size_t)format->height);
}

#endif
