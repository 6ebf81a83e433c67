/* Places the camera of each view, from the scene's camera keys and the fit. */
#ifndef MV_VIEW_CAMERA_H
#define MV_VIEW_CAMERA_H

#include "base/rect.h"
#include "plan/plan.h"

typedef struct {
    mv_vec position, forward, right, down; /* the last three are unit vectors */
    /* At depth z, a pixel is pixel_size + z * spread world units wide. `spread` is 0 for an
     * orthographic camera, and `pixel_size` for a perspective one. */
    double pixel_size, spread;
    mv_vec target, up; /* the centre and the axis of the orbit that `azimuth` follows */
} mv_camera;

/* The part of the picture that shows one view or one slice, in pixels, with the camera's axis at
 * its centre. */
typedef struct {
    int left, top, width, height;
    mv_camera camera;
} mv_panel;

/* Takes a rectangle from the picture's pixels to the panel's. */
static inline mv_rect mv_rect_in_panel(const mv_panel *panel, mv_rect rect) {
    return (mv_rect){{rect.first[0] - panel->left, rect.first[1] - panel->top},
                     {rect.end[0] - panel->left, rect.end[1] - panel->top}};
}

/* The result of fitting the camera to the scene, in world units. All views have the same scale. */
typedef struct {
    mv_vec targets[MV_MAX_VIEWS]; /* one for each view */
    double distance;              /* from a target to its camera */
    double height;                /* of an orthographic picture */
} mv_fit;

static inline size_t mv_panel_count(const mv_view_params *view) {
    if (view->planes.is_given)
        return view->planes.count;
    return view->camera.view_count ? view->camera.view_count : 1;
}

/* Fills mv_panel_count(view) panels, each with its columns and its camera. */
bool mv_panels_resolve(mv_panel *panels, const mv_view_params *view, const mv_fit *fit,
                       mv_error *error);

/* The tangent of half the vertical field of view, before the zoom. */
double mv_half_view_tangent(const mv_scene_camera *camera);

#endif
