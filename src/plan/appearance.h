/* A volume's appearance: its transfer function and shading, with everything that the scene left to
 * the data worked out. A "true value" is a stored voxel after the file's slope and intercept. */
#ifndef MV_PLAN_APPEARANCE_H
#define MV_PLAN_APPEARANCE_H

#include "plan/geometry_assets.h"
#include "plan/label_styles.h"

typedef struct {
    mv_curve color, opacity; /* over true values; owned */
    /* A factor on the opacity, over the gradient's magnitude per world unit. It has no stops if
     * there is no such factor. */
    mv_curve gradient_opacity;
    /* The curves are read through these three; see plan/curves.h. */
    mv_value_scale scale;
    double gamma, threshold; /* each is 0 if there is none */
    double nan_color[4];     /* RGBA */
    mv_value_range
        range; /* the true values that colour maps and other relative curves are spread over */
    bool is_measured; /* the range or the isovalue was derived from the data */

    bool has_stated_distance;
    bool is_blank;       /* nothing shows, because the data is all zeros */
    mv_value_range data; /* the data's range without padding; valid if `is_measured` */
    double distance;     /* the thickness, in world units, that has the opacity of the curve */
    mv_shading shading;
    mv_mode mode;
    double isovalues[MV_MAX_ISOVALUES]; /* in mode isosurface */
    size_t isovalue_count;
    double surface_color[4]; /* of geometry, where its vertices give it none */
    mv_label_styles styles;  /* in mode labels, which has curves only if the labels have values */
} mv_appearance;

/* Everything that an appearance depends on. */
typedef struct {
    const mv_scene_volume *volume;
    const mv_asset *asset;
    /* The appearance that was fixed for a whole animation, or NULL. Automatic values are copied
     * from it instead of being measured, so that they do not flicker. */
    const mv_appearance *first;
    double unit_mm; /* millimetres per world unit */
    const mv_context *context;
    mv_cache_lease *lease; /* caches the results that need a pass over the voxels */
} mv_appearance_source;

/* These work out the appearance of a volume or of a slice. Release the appearance even if they
 * fail. Error messages start with a key of the volume or slice. */
bool mv_appearance_resolve(mv_appearance *appearance, const mv_appearance_source *source,
                           mv_error *error);
bool mv_appearance_resolve_slice(mv_appearance *appearance, const mv_scene_slice *slice,
                                 const mv_appearance_source *source, mv_error *error);
/* `index` is the item's in the scene. The source has no volume, and the item's own asset. */
bool mv_appearance_resolve_geometry(mv_appearance *appearance, const mv_scene_geometry *item,
                                    size_t index, const mv_geometry_asset *loaded,
                                    const mv_appearance_source *source, mv_error *error);
void mv_appearance_release(mv_appearance *appearance);

/* Given one volume's or slice's appearances in several frames, widens the range of the first to
 * suit them all. The first may swap contents with another, and is then fit only for use as
 * mv_appearance_source's `first`. */
void mv_appearance_merge_ranges(mv_appearance *const *appearances, size_t count);

/* Describes `count` label grids of an asset, for the functions of label_styles.h. */
mv_label_source mv_label_source_of(const mv_asset *asset, const mv_grid *grids, size_t count,
                                   const mv_context *context);

#endif
