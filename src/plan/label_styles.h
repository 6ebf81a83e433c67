/* The name and colour of each label of a label map, gathered from its label table, its file and the
 * scene. */
#ifndef MV_PLAN_LABEL_STYLES_H
#define MV_PLAN_LABEL_STYLES_H

#include "geometry/geometry.h"
#include "scene/scene.h"
#include "volume/grid.h"

typedef struct {
    int64_t number;   /* the label's value in the file */
    char *name;       /* NULL if nothing names it */
    double color[4];  /* RGB and opacity; the opacity is 0 if the label is hidden */
    double value;     /* from the scene's `values`; NaN if there is none */
    bool keeps_color; /* the scene's `colors` names it, so its value does not colour it */
} mv_label_style;

/* A style for each of the first grid's `labels`, then for each of the next grid's, and so on. */
typedef struct {
    mv_label_style *all;
    size_t count;
    bool has_values; /* the scene gives `values` */
    /* The range of all the rows of `values` if the grids may lack some labels; else NaN. */
    mv_value_range listed;
} mv_label_styles;

/* The grids of labels picked from one dataset: one, or several layers of a segmentation. */
typedef struct {
    const mv_dataset *dataset;
    const mv_grid *grids;
    size_t grid_count;
    size_t first_layer;        /* the dataset's channel that grids[0] comes from */
    const char *path;          /* as the scene names the file */
    const mv_context *context; /* its log callback may be called from any thread */
    bool is_partial; /* the grids are a part or a coarse level, and so may lack some labels */
} mv_label_source;

/* Works out the style of every label, but for the colours that values give. Release the styles even
 * if this fails. Error messages start with a key within `labels`. */
bool mv_label_styles_resolve(mv_label_styles *styles, const mv_scene_labels *labels,
                             mv_label_source source, mv_error *error);

/* Sets `is_chosen`, which has an entry for each label in the order of mv_label_styles, to whether
 * `keys` names that label. */
bool mv_labels_select(const mv_scene_labels *labels, mv_label_source source,
                      const mv_label_keys *keys, bool *is_chosen, mv_error *error);

/* The styles of the labels that occur in an annotation, in rising order. Release them even if this
 * fails. */
bool mv_annotation_styles(mv_label_styles *styles, const mv_vertex_values *annotation,
                          mv_error *error);

void mv_label_styles_release(mv_label_styles *styles);

#endif
