/* The loaded data of a scene's volumes, and where each lies in the world. */
#ifndef MV_PLAN_ASSETS_H
#define MV_PLAN_ASSETS_H

#include "scene/scene.h"
#include "volume/level_blocks.h"

typedef struct {
    /* As the scene names the file. The dataset's own path may be another link to the same file. */
    const char *path;
    const char *title; /* what a legend or a colour bar calls the volume */
    const mv_dataset *dataset;
    mv_pick pick; /* which channel and time of the dataset are used */
    mv_mode mode;
    /* The voxels, in the form that `mode` needs; NULL if nothing draws them. A segmentation has a
     * grid for each of its layers, and mode rgb has three. */
    const mv_grid *grid;
    size_t grid_count;
    /* The grids that ranges are taken from. They are those of `grid`, or an overview if that has
     * blocks. */
    const mv_grid *measured;
    const mv_grid_set *as_read; /* the measured voxels with their padding and any alpha channel */
    const mv_grid *normals;     /* one for each grid, if the volume is shaded labels; else NULL */
    const mv_grid_set *mask;    /* its voxels as labels, if it masks a volume or slice; else NULL */
    bool is_color_source;       /* another volume names it in `color_by` */
    const mv_grid *alpha;       /* in mode rgb, the alpha channel if that varies; else NULL */
    bool has_unused_alpha;      /* the file's alpha channel is 0 throughout, and is ignored */
    /* The range of the true values before any padding was replaced by NaN. Padding is an outlying
     * value that fills what was not measured. */
    mv_value_range padded;

    /* The camera decides what is read of the file. The grids are an overview, unless they come from
     * mv_assets_refine. */
    bool has_levels;
    const mv_detail *detail; /* set only while it is being read */

    /* These are of the file's finest voxels, whichever the grids have. */
    mv_vec size;            /* in voxels */
    mv_affine box_to_world; /* box coordinates run from 0 to `size` */
} mv_asset;

/* Where one of the asset's grids lies in its box. */
mv_bounds mv_grid_extent(const mv_asset *asset, const mv_grid *grid);

/* The map from the box coordinates of one of the asset's grids to the world. */
mv_affine mv_grid_to_world(const mv_asset *asset, const mv_grid *grid);

/* Takes bounds from the asset's box coordinates to those of one of its grids. */
mv_bounds mv_bounds_in_grid(const mv_asset *asset, const mv_grid *grid, mv_bounds bounds);

/* The bounds of the asset's box in the world. */
static inline mv_bounds mv_asset_bounds(const mv_asset *asset) {
    return mv_map_bounds(&asset->box_to_world, (mv_bounds){.high = asset->size});
}

/* What a crop leaves of the asset's box. */
mv_bounds mv_cropped_bounds(const mv_asset *asset, const mv_crop *crop);

/* Whether the asset's grids come from a coarser level of a pyramid than the finest it may draw. */
static inline bool mv_asset_has_finer_levels(const mv_asset *asset) {
    return asset->pick.part.level > asset->dataset->header.level;
}

/* Whether the voxels that are drawn, or else used as a mask, are all zero or NaN. */
bool mv_asset_is_blank(const mv_asset *asset);

typedef struct {
    mv_asset *volumes; /* one for each of the scene's */
    size_t volume_count;
    struct mv_geometry_asset *geometry; /* likewise (plan/geometry_assets.h) */
    size_t geometry_count;
    bool borrows_geometry; /* from the assets that these refine */
    mv_vec centre;         /* of the bounding sphere of all boxes, hidden ones included */
    double radius;
    bool counts_voxels; /* lengths are in voxels: no file or key gives a unit or a spacing */

    mv_cache_lease *lease; /* keeps the voxels, and results computed from them, in the cache */
} mv_assets;

/* Reads the header of volume `v`, and fills in its place and its pick. Messages omit the file. */
bool mv_asset_open(mv_asset *asset, const mv_scene *scene, size_t v, mv_cache_lease *lease,
                   mv_error *error);

/* Loads the scene's volumes through a lease, which the assets take over. Release them even if this
 * fails. */
bool mv_assets_load(mv_assets *assets, const mv_scene *scene, mv_cache_lease *lease,
                    const mv_context *context, mv_error *error);
/* Copies loaded assets, which must outlive the copy, and reads the `details` of those that have
 * any. There is one for each volume. It takes over the lease as mv_assets_load does. */
bool mv_assets_refine(mv_assets *assets, const mv_assets *coarse, const mv_scene *scene,
                      const mv_detail *details, mv_cache_lease *lease, const mv_context *context,
                      mv_error *error);

/* Fills in, for each volume, a bit for each mv_grid_form in which the scene samples it. */
bool mv_find_grid_forms(unsigned *forms, const mv_assets *assets, const mv_scene *scene,
                        mv_error *error);

/* Warns about whatever is doubtful in the loaded volumes, once for each file. */
bool mv_assets_warn(const mv_assets *assets, const mv_scene *scene, const mv_context *context,
                    mv_error *error);

void mv_assets_release(mv_assets *assets);

/* The point that a slice goes through: its own, or else the centre of its volume's box. */
mv_vec mv_slice_point(const mv_scene_slice *slice, const mv_asset *asset);

/* Sets `centre` and `radius`. mv_assets_load calls this. */
void mv_assets_find_bounding_sphere(mv_assets *assets);

/* Prefixes the error's message with the volume's index in the scene and its file. Returns false. */
bool mv_volume_error_context(const mv_scene *scene, size_t volume, mv_error *error);

#endif
