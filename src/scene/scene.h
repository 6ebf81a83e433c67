/* A scene as its file states it, checked, with the fixed defaults filled in. What depends on the
 * data (the fit, ranges, automatic transfer functions) is left to src/plan. */
#ifndef MV_SCENE_SCENE_H
#define MV_SCENE_SCENE_H

#include "base/error.h"
#include "base/linear.h"
#include "base/voxel.h"
#include "scene/overlays.h"
#include "scene/reference.h"
#include "transfer/transfer.h"

enum {
    MV_SCENE_VERSION = 1,
    MV_MAX_PICTURE_SIDE = 32768,
    MV_MAX_VOLUMES = 1 << 16,
    MV_MAX_VIEWS = 64,
    MV_MAX_CLIP_PLANES = 64, /* in one list */
    MV_MAX_SLICES = 256,
    MV_MAX_LIGHTS = 8,
};

typedef enum {
    MV_MODE_COMPOSITE,
    MV_MODE_MIP,
    MV_MODE_MINIP,
    MV_MODE_AVERAGE,
    MV_MODE_ISOSURFACE,
    MV_MODE_LABELS,
    MV_MODE_RGB,
} mv_mode;

static inline bool mv_mode_projects(mv_mode mode) {
    return mode >= MV_MODE_MIP && mode <= MV_MODE_AVERAGE;
}

typedef struct {
    mv_optional_vec point; /* else the fit's centre */
    mv_vec normal;         /* of unit length */
    bool joins_next;       /* it removes only what the next plane removes too: a wedge */
} mv_plane;

typedef struct {
    mv_plane *planes;
    size_t count;
} mv_clip;

/* The voxels from `first` up to `end`, which may lie beyond the volume's. */
typedef struct {
    bool is_given;
    size_t first[3], end[3];
} mv_crop;

/* A label as a scene names it. */
typedef struct {
    char *name; /* NULL: by number. A text of digits is read as a number. */
    int64_t number;
    double color[4]; /* in `colors` only */
} mv_label_key;

typedef struct {
    bool is_given;
    mv_label_key *keys;
    size_t count;
} mv_label_keys;

typedef struct {
    bool is_given;
    char *table; /* as it opens from the working directory, or NULL */
    mv_label_keys show, colors;
    double opacity;
} mv_scene_labels;

typedef struct {
    mv_reference volume;
    mv_label_keys labels;
    bool is_inverted;
} mv_scene_mask;

typedef struct {
    mv_reference volume;
    /* The other's colour covers only as far as its opacity, relative to its most. */
    bool by_opacity;
} mv_scene_color_by;

/* What hides a part of a volume or of a slice. */
typedef struct {
    mv_crop crop;
    mv_clip clip;
    mv_scene_mask mask;
} mv_scene_clipping;

typedef struct {
    char *file; /* as it opens from the working directory */
    char *name;
    mv_read_options reading;
    mv_selection selection;
    mv_optional_vec spacing, origin;
    mv_affine transform;
    mv_interpolation interpolation;
    bool is_visible;
    mv_mode mode;
    bool may_be_labels; /* in a quick look: the mode is `labels` if the data looks like them */
    double isovalue;    /* NaN: from the histogram */
    bool blends_over;   /* of a projection: "blend": "over" */
    mv_scene_labels labels;
    mv_transfer transfer;
    mv_shading shading;
    mv_scene_clipping clipping;
    mv_scene_color_by color_by;
    bool has_error; /* its keys have an error; only `file` and `name` hold, unless NULL */
} mv_scene_volume;

/* An unlit plane through a volume, which may itself be hidden. */
typedef struct {
    mv_reference volume;
    mv_plane plane; /* without a point, through the centre of that volume's box */
    mv_transfer transfer;
    double opacity;
    mv_scene_clipping clipping;
} mv_scene_slice;

typedef struct {
    mv_vec from; /* the unit vector towards it, in the world */
    double color[4], strength;
    bool casts_shadows;
} mv_scene_light;

typedef struct {
    bool is_given;
    mv_scene_light directional[MV_MAX_LIGHTS];
    size_t count;
    double headlight;        /* its strength */
    double occlusion;        /* its strength, from 0 (off) to 1 */
    double occlusion_radius; /* 0: a share of the size of what shows */
    int resolution;          /* the grid of shadows and occlusion has up to this cubed cells */
} mv_scene_lights;

typedef struct {
    int size[2];
    double background[4];
    int bit_depth;
    int supersample;
} mv_scene_image;

typedef struct {
    mv_optional_vec position, target, up;
    mv_vec views[MV_MAX_VIEWS]; /* from the target towards the camera; `view` gives one */
    size_t view_count;
    bool fits_content;
    double azimuth, elevation;
    double zoom, fov;
    double height; /* 0: fitted */
    bool is_orthographic;
} mv_scene_camera;

/* The part of a scene that can change without a new plan. The exception is the image's bit depth,
 * which sets how closely a plan's tables follow their curves. */
typedef struct {
    mv_scene_camera camera;
    mv_scene_image image;
} mv_view_params;

typedef struct {
    double step;
    bool is_exact;
} mv_scene_render;

typedef struct {
    double unit_mm;
    bool has_units; /* else they are millimetres only for want of others */
    mv_view_params view;
    mv_scene_render render;
    mv_scene_volume *volumes;
    size_t volume_count;
    mv_clip clip;
    mv_scene_slice *slices;
    size_t slice_count;
    mv_scene_lights lights;
    mv_scene_overlays overlays;
    bool is_quick_look; /* made from the names of files, with no text for messages to point at */
} mv_scene;

/* Reads a scene from its JSON. Release the scene whether or not that worked. Messages omit the
 * scene's path. If the source takes errors and lets the reading go on, the message that is left in
 * `error` is empty once the source has had it. */
struct cJSON;
struct mv_json_source;
bool mv_scene_from_json(mv_scene *scene, const struct cJSON *tree,
                        const struct mv_json_source *source, mv_error *error);

/* Reads a tree that has only the keys `camera` and `image`. */
bool mv_view_from_json(mv_view_params *view, const struct cJSON *tree, mv_error *error);

/* A scene with every default and no volumes, and with room for `count`. */
bool mv_scene_create(mv_scene *scene, size_t count, mv_error *error);

void mv_scene_release(mv_scene *scene);

#endif
