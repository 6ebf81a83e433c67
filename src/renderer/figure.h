/* A figure is one picture of a world, ready to be drawn: its size, a placed camera for each panel,
 * and its overlays. It is cheap to make, and never changes. */
#ifndef MV_RENDERER_FIGURE_H
#define MV_RENDERER_FIGURE_H

#include "overlay/overlays.h"
#include "renderer/world.h"

typedef struct {
    mv_world *world; /* the figure holds a reference to it */
    mv_view_params view;
    mv_fit fit;
    mv_overlays *overlays; /* NULL if the scene has none */
    mv_panel panels[];     /* mv_panel_count of them */
} mv_figure;

/* `view` is the scene's own, or any other with the same bit depth. `fit` is an earlier figure's,
 * which holds the camera still through an animation; with NULL the camera is fitted anew. This
 * reports every error in the scene that drawing would. NULL on failure. */
mv_figure *mv_figure_create(mv_world *world, const mv_view_params *view, const mv_fit *fit,
                            mv_error *error);
void mv_figure_destroy(mv_figure *figure); /* takes NULL too */

/* Warns that the picture is empty, with the reason, if that is certain without drawing or if the
 * caller has drawn it and it `has_proved_empty`. */
void mv_figure_explain_emptiness(const mv_figure *figure, bool has_proved_empty,
                                 const mv_context *context);

#endif
