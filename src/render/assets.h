/* The data of a scene's volumes. A file, or a channel of one, is loaded once however often it is
 * named. */
#ifndef MV_RENDER_ASSETS_H
#define MV_RENDER_ASSETS_H

#include "scene/scene.h"
#include "volume/grid.h"

typedef struct {
    const mv_dataset *dataset;
    const mv_grid *grid; /* NULL for a hidden volume, of which only the header is read */
    mv_vec size;
    mv_vec spacing, origin; /* as a scene would state them */
    mv_affine box_to_world; /* box coordinates run from 0 to `size` */
} mv_asset;

typedef struct {
    mv_asset *volumes; /* one for each of the scene's */
    size_t volume_count;
    mv_dataset *datasets;
    size_t dataset_count;
    mv_grid *grids;
    size_t grid_count;
    mv_vec centre; /* of the sphere around all volumes' boxes, hidden ones too */
    double radius;
} mv_assets;

/* Release the assets whether or not this worked. */
bool mv_assets_load(mv_assets *assets, const mv_scene *scene, int threads, mv_note_fn *note,
                    mv_error *error);
void mv_assets_release(mv_assets *assets);

/* Sets the sphere; loading does this. */
void mv_assets_fit(mv_assets *assets);

#endif
