/* The camera, fitted and turned into place. */
#ifndef MV_VIEW_CAMERA_H
#define MV_VIEW_CAMERA_H

#include "plan/plan.h"

typedef struct {
    mv_vec position, forward, right, down; /* the last three are unit vectors */
    /* At depth z, a pixel is pixel_size + z * spread wide. One of the two is 0. */
    double pixel_size, spread;
    mv_vec target, up; /* as the orbit has them */
} mv_camera;

/* One view's share of the picture: all rows of `width` columns, with the camera's axis at their
 * centre. */
typedef struct {
    int left, width, height;
    mv_camera camera;
} mv_panel;

/* What the fit comes to. All views have one scale. */
typedef struct {
    mv_vec targets[MV_MAX_VIEWS];
    double distance; /* from a target to its camera */
    double height;   /* of an orthographic picture */
} mv_fit;

static inline size_t mv_panel_count(const mv_view_params *view) {
    return view->camera.view_count ? view->camera.view_count : 1;
}

/* One for each of the scene's views. */
bool mv_panels_resolve(mv_panel *panels, const mv_view_params *view, const mv_fit *fit,
                       mv_error *error);

/* Before the zoom. */
double mv_half_view_tangent(const mv_scene_camera *camera);

#endif
