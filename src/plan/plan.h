/* All that frames of a scene need and that does not depend on the camera, as plain numbers. */
#ifndef MV_PLAN_PLAN_H
#define MV_PLAN_PLAN_H

#include "plan/skip_distances.h"

/* Rises whenever the exact pixels of any scene change. */
enum { MV_PIXEL_REVISION = 4 };

/* The pools end in this much padding, so that the CPU may load whole vectors. */
enum { MV_POOL_PADDING = 32 };

/* A visible volume or a slice; or one layer of such, if it is a segmentation with several. */
typedef struct {
    mv_layer layer; /* a frame adds what depends on the camera */
    size_t volume;  /* the scene's, whose voxels it has */
    const mv_appearance *appearance;
    const mv_scene_slice *slice; /* or NULL */
    mv_vec slice_point;
    mv_affine box_to_world;
    mv_vec world_to_box[3]; /* take a direction in the world to the box */
    mv_vec size;
    mv_bounds visible_bounds;   /* empty if all of it is hidden */
    double max_extinction;      /* the largest extinction, per unit of length in the world */
    double max_edge_extinction; /* the same at the faces of its box, or at a cut */
    double fineness;      /* how many times finer than its own voxels a mask's or a painter's are */
    bool is_partly_shown; /* `visible_bounds` is less than its box */
    bool is_missed;       /* its transfer function leaves all its values clear */
    uint64_t
        opacity_hash; /* of its voxels, masks and tables, as far as they decide where it shows */
} mv_plan_layer;

/* Writes kernel/opacity_query.h's amount for each of the row's points, and up to 15 more. */
typedef void mv_opacity_fn(const mv_kernel_params *params, const mv_layer *layer,
                           const mv_opacity_query *row, float *amounts);

/* The looks that all frames of a film keep, as mv_plan has them. They stand in for the data. */
typedef struct {
    mv_appearance *appearances;
    size_t volume_count, count;
    bool data_changes;
} mv_animation_appearances;

#define MV_POOL_COUNT(type, name) size_t name;
typedef struct {
    MV_POOLS(MV_POOL_COUNT)
} mv_pool_counts;

typedef struct mv_plan {
    /* Given; all borrowed. */
    const mv_scene *scene;
    const mv_assets *assets;
    const struct mv_plan *first; /* of the first frame, whose centre it keeps; or NULL */
    mv_opacity_fn *sample_opacity;
    mv_context context;
    bool skips;                         /* empty space; off only to show that it changes nothing */
    mv_animation_appearances animation; /* zeros where the data decides */

    /* One for each of the scene's volumes, then one for each slice. That of a hidden volume is all
     * zeros, unless it colours another. */
    mv_appearance *appearances;
    mv_vec centre; /* the fit's */

    mv_plan_layer *layers; /* in the scene's order */
    size_t layer_count;
    const mv_grid **grids; /* those that `grid` in a layer or an aide counts */
    mv_host_grid *host_grids;
    size_t grid_count;
    mv_pools pools;
    mv_pool_counts counts; /* of their items, padding included */

    mv_lighting lighting;

    mv_grid light_grids[MV_MAX_LIGHTS + 1];
    mv_vec light_origin; /* the corner of their box */
    double light_cell;
} mv_plan;

/* Start from zeros, with the given fields filled in. Release the plan whether or not this worked.
 */
bool mv_plan_build(mv_plan *plan, mv_error *error);
void mv_plan_release(mv_plan *plan);

/* Only the first step of that, which makes `appearances`. */
bool mv_plan_resolve_appearances(mv_plan *plan, mv_error *error);

/* Its looks, for later frames to borrow. */
mv_animation_appearances mv_plan_appearances(const mv_plan *plan);

/* A frame with only the pools. */
mv_kernel_params mv_plan_kernel_params(const mv_plan *plan);

/* A hash of all that decides where the layers show: of those with the flag `only`, or with 0 of
 * all. */
uint64_t mv_plan_opacity_hash(const mv_plan *plan, mv_flags only);

/* Around all that may show, in the world. */
mv_bounds mv_plan_bounds(const mv_plan *plan);

#endif
