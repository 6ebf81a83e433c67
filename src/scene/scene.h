/* A scene as its file states it, checked, with the fixed defaults filled in. What depends on the
 * data (the fit, ranges, automatic transfer functions) is left to src/guess and src/plan. */
#ifndef MV_SCENE_SCENE_H
#define MV_SCENE_SCENE_H

#include "base/error.h"
#include "base/read_options.h"
#include "scene/overlays.h"
#include "scene/reference.h"
#include "transfer/transfer.h"

enum {
    MV_SCENE_VERSION = 2,
    MV_MAX_PICTURE_SIDE = 32768,
    MV_MAX_VOLUMES = 1 << 16,
    MV_MAX_GEOMETRY = 1 << 16, /* items */
    MV_MAX_VIEWS = 64,         /* of a camera, and planes of a slice panel */
    MV_MAX_PANELS = 256,
    MV_MAX_CELLS = 1024,
    MV_MAX_SPAN = 64,
    MV_LEAST_DPI = 1,
    MV_MOST_DPI = 100000,
    MV_MAX_CLIP_PLANES = 64, /* in one list */
    MV_MAX_SLICES = 256,
    MV_MAX_LIGHTS = 8,
    MV_MAX_ISOVALUES = 16,
};

typedef enum {
    MV_MODE_COMPOSITE,
    MV_MODE_MIP,
    MV_MODE_MINIP,
    MV_MODE_AVERAGE,
    MV_MODE_ISOSURFACE,
    MV_MODE_LABELS,
    MV_MODE_RGB,
    MV_MODE_AUTO, /* src/guess replaces it before any data is drawn */
} mv_mode;

/* The values of a volume's `as`, and the kinds of data that src/guess tells apart. The earlier a
 * kind, the more say it has in the camera. */
typedef enum {
    MV_DATA_AUTO,
    MV_DATA_CT,
    MV_DATA_MR,
    MV_DATA_EM,
    MV_DATA_FLUORESCENCE,
    MV_DATA_RGB,
    MV_DATA_LABELS,
    MV_DATA_STAT,
    MV_DATA_PET,
    MV_DATA_FIELD,
    MV_DATA_KIND_COUNT
} mv_data_kind;

/* Whether the mode is an intensity projection: maximum, minimum or average. */
static inline bool mv_mode_projects(mv_mode mode) {
    return mode >= MV_MODE_MIP && mode <= MV_MODE_AVERAGE;
}

typedef struct {
    mv_optional_vec point; /* if not given, the centre of the camera's fit */
    mv_vec normal;         /* of unit length */
    bool joins_next;       /* this plane and the next remove only what both remove: a wedge */
} mv_plane;

typedef struct {
    mv_plane *planes;
    size_t count;
} mv_clip;

/* A label as a scene names it. */
typedef struct {
    char *name; /* NULL if the label is given by number; a string of digits counts as a number */
    int64_t number;
    /* What `colors`, `opacity` or `names` gives the label. */
    double color[4], opacity;
    char *new_name;
} mv_label_key;

typedef struct {
    bool is_given;
    mv_label_key *keys;
    size_t count;
} mv_label_keys;

typedef struct {
    bool is_given;
    char *table;  /* a label table's path, relative to the working directory; or NULL */
    char *values; /* likewise the path of a CSV file with a number for each label */
    mv_label_keys show, colors, names, opacities;
    double opacity; /* of the labels that are not in `opacities` */
} mv_scene_labels;

typedef struct {
    mv_reference volume;
    mv_label_keys labels; /* if given, only these labels of `volume` count as inside */
    bool is_inverted;
} mv_scene_mask;

typedef struct {
    mv_reference volume;
    /* Weights the colour from `volume` by that volume's opacity, relative to its highest
     * opacity. */
    bool by_opacity;
    double depth; /* how far under the surface the value farthest from 0 is sought */
} mv_scene_color_by;

typedef struct {
    double values[MV_MAX_ISOVALUES];
    bool is_percentile[MV_MAX_ISOVALUES]; /* the value is a percentile, from 0 to 100 */
    size_t count;                         /* 0: one is chosen from the histogram */
} mv_isovalues;

static inline bool mv_isovalues_need_data(const mv_isovalues *isovalues) {
    bool has_percentile = false;
    for (size_t i = 0; i < isovalues->count; i++)
        has_percentile |= isovalues->is_percentile[i];
    return has_percentile;
}

typedef enum { MV_BLENDING_ADD, MV_BLENDING_OVER, MV_BLENDING_MAX } mv_blending;

/* The keys that hide a part of a volume or of a slice. */
typedef struct {
    mv_crop crop;
    mv_clip clip;
    mv_scene_mask mask;
} mv_scene_clipping;

typedef struct {
    /* Relative to the working directory, or absolute. With `files`, the pattern or the first. */
    char *file;
    char *name;
    mv_read_options read_options; /* the keys that say how to read the file */
    mv_selection selection;       /* the keys `channel` and `time` */
    mv_placement placement;
    double smooth; /* a length in scene units; 0 for none, and NaN to choose one from the spacing */
    mv_interpolation interpolation;
    mv_mode mode;
    mv_data_kind kind;
    mv_blending blend;  /* of a projection */
    double attenuation; /* of a mip's values, per scene unit of depth */
    mv_isovalues isovalues;
    mv_scene_labels labels;
    mv_transfer transfer;
    mv_shading shading;
    mv_scene_clipping clipping;
    mv_scene_color_by color_by;
    bool has_contour, is_contour; /* `contour` is stated; it is true */
    bool has_name;                /* the scene gives it; otherwise it comes from the path */
    bool is_visible;
    bool hides_padding;
    bool is_base;   /* in a slice panel, no earlier volume lies under it (plan/flat_scene.h) */
    bool has_caps;  /* an isosurface is closed where it is cut */
    bool is_signed; /* a mip takes the value farthest from 0 */
    bool has_error; /* a key has an error; only `file` and `name` are valid, and may be NULL */
} mv_scene_volume;

/* Whether a volume leaves its mode, its colours or its isovalue to be guessed. */
bool mv_leaves_looks_open(const mv_scene_volume *volume);

/* An unlit plane through a volume, which may itself be hidden. */
typedef struct {
    mv_reference volume;
    mv_plane plane; /* without a point, it passes through the centre of the volume's box */
    mv_transfer transfer;
    double opacity;
    mv_scene_clipping clipping;
} mv_scene_slice;

/* The points, lines or triangles that the scene itself lists, laid out as in mv_geometry. */
typedef struct {
    mv_vec *positions;
    size_t vertex_count, capacity;
    uint32_t (*triangles)[3]; /* NULL unless it is a mesh */
    uint32_t *line_starts;    /* NULL unless these are lines */
    size_t triangle_count, line_count;
} mv_listed_geometry;

/* A value for each vertex: from a file, from an array of the geometry's own file, or from a list.
 */
typedef struct {
    char *name, *file; /* as it is given; and as a path, if it has a dot or a slash */
    double *values;
    size_t count;
} mv_scene_scalars;

/* An item of `geometry`. */
typedef struct {
    char *file; /* NULL if it is listed */
    char *name;
    mv_listed_geometry listed;
    bool is_lps; /* the space of a file that does not state one */
    mv_affine transform;
    double radius; /* in scene units; 0 to choose one */
    mv_optional_color color;
    bool is_colored_by_direction;
    uint8_t (*colors)[4]; /* of its vertices; or NULL */
    char **texts;         /* beside its points; or NULL */
    size_t color_count, text_count;
    bool shows_own_texts; /* those of its file */
    mv_scene_scalars scalars;
    mv_transfer transfer;
    mv_scene_color_by color_by;
    double opacity; /* of each crossing */
    mv_shading shading;
    mv_scene_clipping clipping; /* has only a `clip` */
    bool is_visible;
    bool has_error; /* a key has an error */
} mv_scene_geometry;

static inline bool mv_has_scalars(const mv_scene_geometry *item) {
    return item->scalars.name || item->scalars.values;
}

typedef struct {
    /* The unit vector towards the light. In the camera's space, x points right, y up and z at the
     * viewer. */
    mv_vec from;
    bool is_in_camera_space;
    double color[4], strength;
    bool casts_shadows;
} mv_scene_light;

typedef struct {
    bool is_given;
    mv_scene_light directional[MV_MAX_LIGHTS];
    size_t count;
    double headlight;        /* the strength of the light at the camera */
    double occlusion;        /* the strength of ambient occlusion, from 0 (off) to 1 */
    double occlusion_radius; /* in scene units; 0: a fraction of the visible content's size */
    int resolution;          /* the illumination cache has at most this number cubed of cells */
} mv_scene_lights;

typedef struct {
    int size[2];          /* width and height, in pixels */
    double background[4]; /* RGBA in 0..1, not premultiplied */
    int bit_depth;
    int supersample; /* rays along each side of a pixel */
    double dpi;      /* for the PNG to record; 0 if the scene gives none, and no printed size */
    /* For a panel: what its figure has. */
    bool has_alpha;     /* an alpha channel, even if this background is opaque */
    double text_pixels; /* the size of text; 0 if this is not a panel */
} mv_scene_image;

enum { MV_MAX_NAME_BYTES = 256 };

/* The centre of mass of a volume, or of one of its labels. */
typedef struct {
    bool is_given, has_label;
    char volume[MV_MAX_NAME_BYTES], label[MV_MAX_NAME_BYTES]; /* empty if given by number */
    size_t volume_index;
    int64_t label_number;
} mv_scene_centroid;

/* How the camera moves during an animation, which a fit to the content must allow for. */
typedef enum { MV_ORBIT_NONE, MV_ORBIT_AROUND_UP, MV_ORBIT_ANYWHERE } mv_orbit;

typedef struct {
    mv_optional_vec position, target, up;
    mv_scene_centroid centroid; /* if given, it becomes the `target` once the data is loaded */
    mv_orbit orbit;
    mv_vec views[MV_MAX_VIEWS]; /* from the target towards the camera; `view` gives one */
    size_t view_count;
    bool fits_content; /* fit the camera to the visible content instead of the volumes' boxes */
    double azimuth, elevation; /* in degrees: anticlockwise about `up`, then towards `up` */
    double zoom, fov;          /* a magnification, and the vertical field of view in degrees */
    double height;             /* of an orthographic view, in scene units; 0: fitted */
    bool is_orthographic;
} mv_scene_camera;

/* The planes of a slice panel. */
typedef struct {
    bool is_given;
    int axis; /* of their normal */
    size_t count;
    bool is_listed; /* they lie `at` these coordinates */
    double at[MV_MAX_VIEWS];
    mv_scene_centroid centroid; /* or else at this; or else they are spread over the content */
    bool is_annotated, is_radiological;
    bool outlines_labels; /* `contour` is the default for labels that lie over another volume */
} mv_scene_planes;

/* An item of `panels`. Its `set`, `camera` and `overlays` stay in the scene's JSON. */
typedef struct {
    char *title; /* or NULL */
    int span[2]; /* columns and rows */
    mv_scene_planes planes;
} mv_scene_panel;

typedef struct {
    int columns; /* 0: as many as suit the picture */
    int gap;     /* in pixels */
    bool has_letters, is_radiological;
} mv_scene_layout;

/* The part of a scene that can change without a new plan. The exception is the image's bit depth,
 * which sets how closely a plan's tables follow their curves. */
typedef struct {
    mv_scene_camera camera;
    mv_scene_image image;
    mv_scene_planes planes; /* given in the scene of a slice panel, which is called flat */
} mv_view_params;

typedef struct {
    double step;         /* the longest distance between samples, in voxels of each volume */
    bool is_fine;        /* "quality": "fine" */
    bool is_exact;       /* the GPU must give the CPU's pixels, bit for bit */
    double bucket_bytes; /* see renderer/buckets.h; 0 if it is not given */
} mv_scene_render;

struct cJSON;

typedef struct {
    double unit_mm;     /* the length of a scene unit, in millimetres */
    bool has_units;     /* the scene states its `units`; otherwise millimetres are assumed */
    bool is_quick_look; /* built from file names, so there is no JSON for messages to cite */
    mv_scene_layout layout;
    mv_view_params view;
    mv_scene_render render;
    mv_scene_volume *volumes;
    size_t volume_count;
    mv_scene_geometry *geometry;
    size_t geometry_count;
    mv_clip clip;
    mv_scene_slice *slices;
    size_t slice_count;
    mv_scene_lights lights;
    mv_scene_overlays overlays;
    mv_scene_panel *panels;
    size_t panel_count;

    /* A copy of the scene's JSON and of its path, kept only if it has panels or some volume may
     * need a guess; and the guess that has been added to that JSON, or NULL. */
    struct cJSON *tree, *guess;
    char *path;
} mv_scene;

/* The volumes, the geometry and the slices are numbered in that order wherever they share a list.
 */
static inline size_t mv_first_slice_number(const mv_scene *scene) {
    return scene->volume_count + scene->geometry_count;
}

/* The item of geometry with such a number, or NULL. */
static inline const mv_scene_geometry *mv_geometry_at(const mv_scene *scene, size_t number) {
    return number >= scene->volume_count && number < mv_first_slice_number(scene)
               ? &scene->geometry[number - scene->volume_count]
               : NULL;
}

struct mv_file_guard;
struct mv_json_source;

/* Reads a scene from its JSON. Release the scene even if this fails. Messages omit the scene's
 * path. If the source has a `report` callback, an error that was passed to it leaves an empty
 * message in `error`. */
bool mv_scene_from_json(mv_scene *scene, const struct cJSON *tree,
                        const struct mv_json_source *source, mv_error *error);

/* Reads a scene's own `tree` once more, after it has been changed. What its caller had set is kept:
 * the picture's size, exactness, `is_quick_look`, and voxels in memory. */
bool mv_scene_read_again(mv_scene *scene, struct mv_file_guard *guard, mv_error *error);

/* Gives a scene what the caller had set in the one that it was derived from. */
void mv_scene_inherit(mv_scene *scene, const mv_scene *from);

/* Reads a tree that has only the keys `version`, `camera` and `image`. */
bool mv_view_from_json(mv_view_params *view, const struct cJSON *tree, mv_error *error);

/* Makes a scene with every default and no volumes, but with room for `count` of them. */
bool mv_scene_create(mv_scene *scene, size_t count, mv_error *error);

void mv_scene_release(mv_scene *scene);

#endif
