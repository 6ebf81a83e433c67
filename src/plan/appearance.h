/* How a volume looks, with everything that the scene left to the data worked out. */
#ifndef MV_PLAN_APPEARANCE_H
#define MV_PLAN_APPEARANCE_H

#include "plan/assets.h"
#include "plan/label_styles.h"

typedef struct {
    mv_curve color, opacity;   /* over true values; owned */
    mv_curve gradient_opacity; /* over the gradient's length per unit; without stops if none */
    bool is_log;
    mv_span range;
    bool is_measured;  /* the data has a say in its range or its isovalue */
    bool is_automatic; /* and in all else: it is a medium without a transfer function */
    bool is_blank;     /* it shows nothing, since the data is all zeros */
    mv_span data;      /* without padding, if the range is measured */
    double distance;
    mv_shading shading;
    mv_mode mode;           /* the scene's, or the one that a quick look has chosen */
    double isovalue;        /* in mode isosurface */
    mv_label_styles styles; /* in mode labels, which has no curves */
} mv_appearance;

/* One point of a design: a value, its colour, and the opacity of a hundredth of the volume's side.
 */
typedef struct {
    double value, color[3], opacity;
} mv_auto_transfer_point;

/* An automatic look, before it is fitted to a place and to company. */
typedef struct {
    mv_auto_transfer_point points[8];
    size_t count;
    bool is_shaded;
    mv_span data;   /* without padding */
    double surface; /* the value for an isosurface */
    double filled;  /* the share of its box in which it is solid */
} mv_auto_transfer;

bool mv_choose_auto_transfer(mv_auto_transfer *auto_transfer, const mv_grid *grid, mv_error *error);

/* What a volume without a transfer function gets its look from. */
typedef struct {
    const mv_auto_transfer *auto_transfer; /* its grid's, where its mode needs one */
    size_t rank;                           /* among the automatic volumes; not the scene's order */
    size_t automatic_count, visible_count;
} mv_auto_rank;

/* One for each of the scene's volumes; for free(). A volume of
 * zeros is no company, unless the data changes from frame to frame. */
mv_auto_rank *mv_rank_auto_volumes(const mv_scene *scene, const mv_assets *assets,
                                   bool data_changes, const mv_context *context, mv_error *error);

/* All that a look depends on, beside its keys. */
typedef struct {
    const mv_scene_volume *volume;
    const mv_asset *asset;
    mv_auto_rank auto_rank;
    /* The look that it has throughout a film, which then stands in for the data; or NULL. */
    const mv_appearance *first;
    double unit_mm;
    const mv_context *context;
    mv_cache_lease *lease; /* for results that take a pass over the voxels */
} mv_appearance_source;

/* Release the look whether or not these worked. Messages start at a key of the volume or slice. */
bool mv_appearance_resolve(mv_appearance *appearance, const mv_appearance_source *source,
                           mv_error *error);
bool mv_appearance_resolve_slice(mv_appearance *appearance, const mv_scene_slice *slice,
                                 const mv_appearance_source *source, mv_error *error);
void mv_appearance_release(mv_appearance *appearance);

/* Makes the first of the looks that something has in several frames suit them all. It may be
 * swapped with another, and is then good only as a `first`. */
void mv_appearance_merge_ranges(mv_appearance *const *appearances, size_t count);

/* The look of a medium without a transfer function, chosen from its histogram. */
bool mv_appearance_from_auto_transfer(mv_appearance *appearance, const mv_asset *asset,
                                      mv_auto_rank auto_rank, mv_error *error);

/* The colour that tells an automatic volume from its company; NULL if it needs none. */
const double *mv_auto_tint(mv_auto_rank auto_rank);

mv_label_source mv_label_source_of(const mv_asset *asset, const mv_grid *grids, size_t count,
                                   const mv_context *context);

#endif
