/* A plan holds everything that the kernel needs to draw a scene and that does not depend on the
 * camera: layers, transfer-function tables, skip distances and lighting. */
#ifndef MV_PLAN_PLAN_H
#define MV_PLAN_PLAN_H

#include "plan/skip_distances.h"

/* Must be raised whenever the exact pixels of any scene change. */
enum { MV_PIXEL_REVISION = 4 };

/* The pools of tables and skip distances end in this many spare items, so that the CPU may load
 * whole vectors. */
enum { MV_POOL_PADDING = 32 };

/* A visible volume, a slice, or an item of geometry. A segmentation has one of these for each of
 * its grids, and an isosurface for each of its isovalues. */
typedef struct {
    mv_layer layer; /* the kernel's part; a viewport adds what depends on the camera */
    size_t volume;  /* the index of the scene's volume that supplies the voxels, or as mv_asset_at
                       counts */
    const mv_appearance *appearance;
    const mv_scene_slice *slice;       /* NULL unless the layer is a slice */
    const mv_scene_geometry *geometry; /* these two are NULL unless the layer is geometry */
    const mv_geometry_asset *geometry_asset;
    mv_grid *byte_grids; /* owned; of geometry: its shape, and the bytes of its vertices */
    double isovalue;     /* of an isosurface */
    mv_vec slice_point;  /* a point on the slice's plane, in world space */
    mv_affine box_to_world;
    mv_vec world_to_box[3];     /* the rows of the matrix that takes world directions to the box */
    mv_vec size;                /* in voxels */
    mv_bounds crop;             /* in box coordinates; the whole box if there is none */
    mv_bounds visible_bounds;   /* around all that may show, in box coordinates; may be empty */
    double max_extinction;      /* per world unit */
    double max_edge_extinction; /* the largest extinction on the box's faces or on a clip plane */
    /* How many times finer than the layer's own voxels those of its mask or `color_by` volume are;
     * at least 1. The step shrinks by this factor. */
    double oversampling;
    bool is_partly_shown;    /* `visible_bounds` is smaller than the box */
    bool is_all_transparent; /* the transfer function makes all its values transparent */
    uint64_t opacity_hash;   /* covers the voxels, masks and tables that decide where it shows */
} mv_plan_layer;

/* Runs an opacity query (kernel/opacity_query.h), and writes an extinction or an alpha for each
 * point of the row. `amounts` needs room for 15 more, because whole vectors are stored. */
typedef void mv_opacity_fn(const mv_kernel_params *params, const mv_layer *layer,
                           const mv_opacity_query *row, float *amounts);

/* Runs a slice query (kernel/slice_query.h) of up to MV_SLICE_RUN points. */
enum { MV_SLICE_RUN = 128 };
typedef struct {
    float rgba[4][MV_SLICE_RUN];
} mv_slice_samples;
typedef void mv_slice_fn(const mv_kernel_params *params, const mv_layer *layer,
                         const mv_opacity_query *row, mv_slice_samples *samples);

/* The appearances that all frames of an animation share, in the order of mv_plan's. Automatic
 * ranges are copied from them, so that they do not flicker. */
typedef struct {
    mv_appearance *appearances;
    size_t volume_count, count; /* how many come before the slices'; and how many in all */
} mv_animation_appearances;

/* The number of items in each of mv_pools' arrays. */
#define MV_POOL_COUNT(type, name) size_t name;
typedef struct {
    MV_POOLS(MV_POOL_COUNT)
} mv_pool_counts;

typedef struct mv_plan {
    /* The inputs, which the caller sets. The plan owns none of them. */
    const mv_scene *scene;
    const mv_assets *assets;
    const mv_vec *fixed_centre; /* what `centre` is to be, or NULL; read only while building */
    mv_opacity_fn *sample_opacity;
    mv_context context;
    bool skips; /* whether to skip empty space; off only to show that no pixel changes */
    mv_animation_appearances animation; /* all zeros if this frame's own data decides */
    mv_slice_fn *sample_slice;
    /* If the assets are refined, the plan of their overviews, which casts the shadows. */
    const struct mv_plan *coarse;

    /* One for each of the scene's volumes, then one for each item of geometry, and one for each
     * slice. A hidden volume's is all zeros, unless another volume names it in `color_by`. */
    mv_appearance *appearances;
    mv_vec centre; /* the centre of the fit; clip planes without a `point` pass through it */

    mv_plan_layer *layers; /* in the scene's order */
    size_t layer_count;
    mv_tf_table *tables; /* one for each layer, then one for each auxiliary layer with a slot */
    size_t table_count;
    const mv_grid **grids;    /* the distinct grids, indexed by a sampler's `grid` */
    mv_host_grid *host_grids; /* the same grids, then their blocks, as the CPU kernel reads them */
    size_t grid_count, host_grid_count;
    mv_partition_node *nodes; /* of the grids that have blocks */
    mv_block *blocks;         /* of each of their samplers */
    size_t node_count, block_count;
    mv_pools pools;
    mv_pool_counts counts; /* of the pools' items, padding included */

    mv_lighting lighting;

    /* A shadow grid for each light, then the grid of ambient occlusion. Those that are not needed
     * have no voxels. */
    mv_grid light_grids[MV_MAX_LIGHTS + 1];
    mv_vec light_origin; /* the lowest corner of the light grids, in world space */
    double light_cell;   /* the side of one of their cells, in world units */
} mv_plan;

/* Builds a plan that is all zeros except for its inputs. Release the plan even if this fails. */
bool mv_plan_build(mv_plan *plan, mv_error *error);
void mv_plan_release(mv_plan *plan);

/* Runs only the first step of mv_plan_build, which fills `appearances`. */
bool mv_plan_resolve_appearances(mv_plan *plan, mv_error *error);

/* The plan's appearances, for an animation's later frames to use. The plan still owns them. */
mv_animation_appearances mv_plan_appearances(const mv_plan *plan);

/* Kernel parameters with only the pools, grids and lighting filled in. */
mv_kernel_params mv_plan_kernel_params(const mv_plan *plan);

/* A hash of everything that decides where the layers show. It covers the layers that have the flag
 * `only`, or all layers if that is 0. */
uint64_t mv_plan_opacity_hash(const mv_plan *plan, mv_flags only);

/* The world-space bounds of everything that may show. */
mv_bounds mv_plan_bounds(const mv_plan *plan);

#endif
