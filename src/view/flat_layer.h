/* One layer of a flat scene, sampled along rows of points. */
#ifndef MV_VIEW_FLAT_LAYER_H
#define MV_VIEW_FLAT_LAYER_H

#include "plan/plan.h"

typedef struct {
    const mv_plan *plan;
    const mv_plan_layer *planned;
    const mv_scene_volume *volume;
    mv_kernel_params params;
    /* Labels and isosurfaces are sampled as regions (kernel/slice_query.h), and the rest as
     * colours. */
    bool has_regions;
    const mv_label_style *styles; /* of the layer's labels, or NULL */
    float iso_color[4];           /* premultiplied */
    float iso_region;             /* the one that lies within the isosurface */
} mv_flat_layer;

mv_flat_layer mv_flat_layer_of(const mv_plan *plan, size_t index);

/* Samples up to MV_SLICE_RUN points, which start at `first` and lie `step` apart in the world. */
void mv_flat_layer_sample(const mv_flat_layer *layer, mv_vec first, mv_vec step, int count,
                          mv_slice_samples *samples);

/* Writes the premultiplied colour of a region, and returns whether it shows. */
bool mv_region_color(const mv_flat_layer *layer, float region, float rgba[4]);

/* The world-space bounds of all that the layer may show. They are empty if it shows nothing. */
mv_bounds mv_flat_layer_bounds(const mv_flat_layer *layer);

#endif
