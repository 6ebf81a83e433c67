/* All that frames of a scene need and that does not depend on the camera, as plain numbers. */
#ifndef MV_RENDER_PLAN_H
#define MV_RENDER_PLAN_H

#include "render/clearance.h"

/* Rises whenever the exact pixels of any scene change. */
enum { MV_PIXEL_REVISION = 1 };

/* The pools end in this much padding, so that the CPU may load whole vectors. */
enum { MV_POOL_PADDING = 32 };

/* A visible volume. */
typedef struct {
    mv_layer layer; /* a frame adds what depends on the camera */
    mv_affine box_to_world;
    mv_vec rows[3]; /* take a direction in the world to the box */
    mv_vec size;
    mv_bounds shown;      /* empty if its transfer function hides all of it */
    double distance;      /* in the world; the thickness that the table's extinction is given for */
    double densest;       /* the largest extinction, per unit of length in the world */
    bool is_partly_shown; /* `shown` is less than its box */
    bool has_hard_edge;   /* something may show at the faces of its box */
} mv_plan_layer;

typedef struct {
    const mv_scene *scene; /* both borrowed */
    const mv_assets *assets;
    bool skips; /* empty space; off only to show that it changes nothing */

    /* One for each of the scene's volumes, then one for each slice. That of a hidden volume is all
     * zeros, unless it colours another. */
    mv_look *looks;

    mv_plan_layer *layers; /* in the scene's order; layer.grid indexes the assets' grids */
    size_t layer_count;
    float *knots;
    mv_piece *pieces;
    uint8_t *clearances;
    size_t knot_count, piece_count, cell_count; /* padding included */
} mv_plan;

/* Release the plan whether or not this worked. */
bool mv_plan_build(mv_plan *plan, const mv_scene *scene, const mv_assets *assets, bool skips,
                   int threads, mv_error *error);
void mv_plan_release(mv_plan *plan);

#endif
