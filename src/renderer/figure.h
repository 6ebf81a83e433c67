/* A figure is one picture, ready to be drawn: its size, its subfigures and its overlays. It never
 * changes, and is cheap to make unless it has levels of detail to read. */
#ifndef MV_RENDERER_FIGURE_H
#define MV_RENDERER_FIGURE_H

#include "overlay/overlays.h"
#include "renderer/buckets.h"

/* A subfigure shows one world, in a panel for each view of its camera or each plane of its slice.
 * Its panels share one fit. A scene has one for each item of `panels`, or else just one. */
typedef struct {
    mv_world *world; /* a figure holds a reference to it */
    mv_view_params view;
    bool has_fit; /* `fit` is an earlier figure's, which holds the camera still in an animation */
    mv_fit fit;
    mv_panel *panels; /* mv_panel_count of them */
    /* These are what mv_refine_or_divide gives for them. */
    mv_world *drawn;
    mv_buckets *buckets;
} mv_subfigure;

typedef struct {
    mv_view_params view;   /* its `image` is the whole picture's */
    mv_overlays *overlays; /* NULL if there are none */
    bool has_grid;         /* the scene has `panels`, which may not cover the picture */
    size_t count;
    mv_subfigure subfigures[];
} mv_figure;

/* Makes the figure of a scene without `panels`. `view` is the scene's own, or any other with the
 * same bit depth. With a `fit` of NULL the camera is fitted anew. This reports every error in the
 * scene that drawing would. NULL on failure. */
mv_figure *mv_figure_create(mv_world *world, const mv_view_params *view, const mv_fit *fit,
                            mv_error *error);

/* How the world of one subfigure is to be made, and its fit, which may be NULL. */
typedef struct {
    mv_world_options world;
    const mv_fit *fit;
} mv_subfigure_options;

/* Makes the worlds and the figure of any scene, which it takes over, leaving zeros. `options` has
 * an item for each subfigure (scene/panels.h), or is NULL. NULL on failure. */
mv_figure *mv_figure_load(const mv_context *context, mv_scene *scene,
                          const mv_subfigure_options *options, mv_error *error);

void mv_figure_destroy(mv_figure *figure); /* takes NULL too */

/* The first subfigure that is not flat, or else the first. */
const mv_subfigure *mv_main_subfigure(const mv_figure *figure);

/* Returns a reference to the world that draws a pixel of the picture, which must lie in one of the
 * subfigure's panels. NULL on failure. */
mv_world *mv_world_at_pixel(const mv_subfigure *subfigure, int x, int y, mv_error *error);

/* Warns that the picture is empty, with the reason, if that is certain without drawing or if the
 * caller has drawn it and it `has_proved_empty`. */
void mv_figure_explain_emptiness(const mv_figure *figure, bool has_proved_empty,
                                 const mv_context *context);

#endif
