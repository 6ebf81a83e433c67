/* The pixel format of a picture. It has an alpha channel only if the background is not opaque. */
#ifndef MV_VIEW_PICTURE_FORMAT_H
#define MV_VIEW_PICTURE_FORMAT_H

#include "image/png.h"
#include "plan/plan.h"

static inline mv_png_format mv_picture_format(const mv_view_params *view) {
    const mv_scene_image *image = &view->image;
    return (mv_png_format){image->size[0], image->size[1], image->background[3] < 1 ? 4 : 3,
                           image->bit_depth, .pixel_revision = MV_PIXEL_REVISION};
}

#endif
