/* A scene as its file states it, checked, with the fixed defaults filled in. What depends on the
 * data (the fit, ranges, automatic transfer functions) is left to src/render. */
#ifndef MV_SCENE_SCENE_H
#define MV_SCENE_SCENE_H

#include "base/error.h"
#include "base/linear.h"
#include "base/voxel.h"
#include "scene/overlays.h"
#include "scene/reference.h"

enum {
    MV_SCENE_VERSION = 1,
    MV_MAX_PICTURE_SIDE = 32768,
    MV_MAX_VOLUMES = 1 << 16,
    MV_MAX_VIEWS = 64,
    MV_MAX_CLIP_PLANES = 64, /* in one list */
    MV_MAX_SLICES = 256,
    MV_MAX_LIGHTS = 8,
};

/* A transfer function's values are held within this, so that differences stay finite. */
#define MV_LARGEST_VALUE 1e307

/* A colour is red, green, blue and alpha in 0..1. An opacity is white with that alpha. */
typedef struct {
    double value;
    double color[4];
} mv_stop;

/* Stops in rising order, joined by straight lines. Two at one value make a jump. */
typedef struct {
    mv_stop *stops;
    size_t count;
    bool is_relative; /* values are fractions of the transfer function's range */
    const char *map;  /* the colour map that it is, if any; static */
    bool is_reversed; /* of a map */
} mv_curve;

/* Gives the curve `count` white, opaque stops, in place of any that it has. */
bool mv_curve_create(mv_curve *curve, size_t count, bool is_relative, mv_error *error);

typedef struct {
    bool is_given;
    double low, high;
    bool is_percentile[2]; /* low, high: then it runs from 0 to 100 */
} mv_range;

/* What a transfer function's `distance` counts. */
typedef enum {
    MV_IN_VOXELS,   /* the cube root of a voxel's volume */
    MV_IN_UNITS,    /* the scene's */
    MV_IN_MM,       /* for presets and files made for real bodies */
    MV_IN_SIDES,    /* the cube root of the box's volume, for presets that suit any size */
    MV_IN_DIAGONALS /* the box's diagonal over the cube root of its number of cells: ParaView's */
} mv_distance_unit;

typedef struct {
    bool is_given;
    mv_curve color, opacity; /* without stops where the mode's default applies */
    mv_range range;
    double distance; /* 0: one voxel */
    mv_distance_unit measure;
    bool is_log;
    mv_curve gradient_opacity;  /* the factor is the alpha; without stops if there is none */
    bool is_gradient_per_voxel; /* its values are per mean voxel spacing, not per unit */
    /* What it started from, if anything; its values are already in the fields above. */
    const char *preset; /* static */
    char *file, *name_in_file;
} mv_transfer;

/* The span of the opacity's points, else of the colour's; not given if neither has one. */
mv_range mv_range_of_points(const mv_transfer *transfer);

void mv_transfer_release(mv_transfer *transfer);

typedef struct {
    bool is_given, is_on;
    double ambient, diffuse, specular, shininess;
} mv_shading;

typedef struct {
    bool is_given;
    mv_vec value;
} mv_optional_vec;

typedef enum { MV_INTERPOLATE_LINEAR, MV_INTERPOLATE_NEAREST } mv_interpolation;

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
