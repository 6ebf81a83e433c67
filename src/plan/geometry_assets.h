/* Loading a scene's geometry: its files, its values and its shapes, all through the cache. */
#ifndef MV_PLAN_GEOMETRY_ASSETS_H
#define MV_PLAN_GEOMETRY_ASSETS_H

#include "geometry/shape.h"
#include "plan/assets.h"

typedef struct mv_geometry_asset {
    /* Its box and title. If it has scalars, they are the asset's grid, which is one row long. */
    mv_asset asset;
    mv_geometry geometry; /* a view of what the cache or the scene owns, with the scene's colours */
    const mv_vertex_values *annotation; /* if its scalars are labels; else NULL */
    const char *scalars_title;          /* what a colour bar calls them */
    const mv_shape *shape;
    size_t shape_serial, colors_serial; /* as a grid's `serial` */
    mv_affine to_world;                 /* from the geometry's own coordinates */
    bool is_lone_mesh;                  /* the scene has nothing else */
    double radius;                      /* in world units; 0 for a mesh */
} mv_geometry_asset;

/* The asset of a volume, or with a higher index that of an item of geometry. */
static inline const mv_asset *mv_asset_at(const mv_assets *assets, size_t index) {
    return index < assets->volume_count ? &assets->volumes[index]
                                        : &assets->geometry[index - assets->volume_count].asset;
}

/* Loads the geometry, once the volumes are loaded. */
bool mv_load_geometry(mv_assets *assets, const mv_scene *scene, const mv_context *context,
                      mv_error *error);

/* Prefixes the error's message with the item's index in the scene and its file. Returns false. */
bool mv_geometry_error_context(const mv_scene *scene, size_t index, mv_error *error);

/* The files beside this one that its geometry or its values are read from. NULL on failure. */
const mv_path_list *mv_further_geometry_files(mv_cache_lease *lease, const char *path,
                                              bool holds_values, const mv_context *context,
                                              mv_error *error);

#endif
