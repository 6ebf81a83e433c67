/* The data of a scene's volumes, each in its place. */
#ifndef MV_PLAN_ASSETS_H
#define MV_PLAN_ASSETS_H

#include "scene/scene.h"
#include "volume/cache.h"

typedef struct {
    const char *path; /* as the scene names the file; the dataset's may be that of another link */
    const mv_dataset *dataset;
    mv_pick pick;
    mv_mode mode; /* the scene's, or the one that a quick look has chosen */
    /* Its voxels as that mode needs them; NULL if nothing draws them. Labels may have several
     * layers, and rgb has three channels. */
    const mv_grid *grid;
    size_t grid_count;
    const mv_grid *normals;  /* for each layer of shaded labels */
    const mv_grid_set *mask; /* if it masks another */
    bool is_color_source;    /* another takes its colours */
    const mv_grid *alpha;    /* in mode rgb, if it has one that varies; else NULL */
    bool has_unused_alpha;
    mv_span padded; /* the span of its values, before any padding was made NaN */

    mv_vec size;
    mv_vec spacing, origin; /* as a scene would state them */
    mv_affine box_to_world; /* box coordinates run from 0 to `size` */
} mv_asset;

/* Whether what is drawn of it is nothing but zeros and NaN. */
bool mv_asset_is_blank(const mv_asset *asset);

typedef struct {
    mv_asset *volumes; /* one for each of the scene's */
    size_t volume_count;
    mv_vec centre; /* of the sphere around all volumes' boxes, hidden ones too */
    double radius;
    bool counts_voxels; /* neither a file nor the scene gives a unit or a spacing */

    mv_cache_lease *lease;
} mv_assets;

/* Release the assets whether or not this worked. */
bool mv_assets_load(mv_assets *assets, const mv_scene *scene, const mv_context *context,
                    mv_error *error);
/* Warns of all that is doubtful about the loaded volumes, once for each file. */
bool mv_assets_warn(const mv_assets *assets, const mv_scene *scene, const mv_context *context,
                    mv_error *error);

void mv_assets_release(mv_assets *assets);

/* The point that a slice goes through: its own, or else the centre of its volume's box. */
mv_vec mv_slice_point(const mv_scene_slice *slice, const mv_assets *assets);

/* Sets the sphere; loading does this. */
void mv_assets_fit(mv_assets *assets);

/* Puts a volume's place in the scene, and its file, before the error's message. Returns false. */
bool mv_volume_error_context(const mv_scene *scene, size_t volume, mv_error *error);

#endif
