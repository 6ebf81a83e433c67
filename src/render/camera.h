/* The camera, fitted and turned into place. */
#ifndef MV_RENDER_CAMERA_H
#define MV_RENDER_CAMERA_H

#include "render/assets.h"

typedef struct {
    mv_vec position, forward, right, down; /* the last three are unit vectors */
    /* At depth z, a pixel is pixel_size + z * spread wide. One of the two is 0. */
    double pixel_size, spread;
    mv_vec target, up; /* as the orbit has them */
} mv_camera;

/* One view's share of the picture: all rows of `width` columns, with the camera's axis at their
 * centre. */
typedef struct {
    int left, width;
    mv_camera camera;
} mv_panel;

/* The scene's camera, `extra_azimuth` degrees further round. */
bool mv_camera_resolve(mv_camera *camera, const mv_scene *scene, const mv_assets *assets,
                       double extra_azimuth, mv_error *error);

#endif
