/* The names and colours of a label map's regions, from its table, its file and the scene. */
#ifndef MV_PLAN_LABEL_STYLES_H
#define MV_PLAN_LABEL_STYLES_H

#include "scene/scene.h"
#include "volume/grid.h"

typedef struct {
    int64_t number;
    char *name;      /* NULL if nothing names it */
    double color[4]; /* the alpha is its opacity; 0 if it is hidden */
} mv_label_style;

/* One for each of the first grid's `labels`, then for each of the next grid's, and so on. */
typedef struct {
    mv_label_style *all;
    size_t count;
} mv_label_styles;

/* The grids of labels picked from one dataset: one, or several layers of a segmentation. */
typedef struct {
    const mv_dataset *dataset;
    const mv_grid *grids;
    size_t grid_count;
    size_t first_layer;        /* the channel that the first grid is */
    const char *path;          /* as the scene names the file */
    const mv_context *context; /* may be called from any thread */
} mv_label_source;

/* Release the regions whether or not this worked. Messages start at the key within `labels`. */
bool mv_label_styles_resolve(mv_label_styles *styles, const mv_scene_labels *labels,
                             mv_label_source source, mv_error *error);

/* Marks, in one bool for each region in the order above, those that `keys` name. */
bool mv_labels_select(const mv_scene_labels *labels, mv_label_source source,
                      const mv_label_keys *keys, bool *is_chosen, mv_error *error);

void mv_label_styles_release(mv_label_styles *styles);

#endif
