/* A scene as its file states it, checked, with the fixed defaults filled in. What depends on the
 * data (the fit, ranges, automatic transfer functions) is left to src/render. */
#ifndef MV_SCENE_SCENE_H
#define MV_SCENE_SCENE_H

#include "base/error.h"
#include "base/linear.h"
#include "base/voxel.h"

enum {
    MV_SCENE_VERSION = 1,
    MV_MAX_PICTURE_SIDE = 32768,
    MV_MAX_VOLUMES = 1 << 16,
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
} mv_range;

typedef struct {
    bool is_given;
    mv_curve color, opacity;
    mv_range range;
    double distance; /* 0: one voxel */
} mv_transfer;

typedef struct {
    bool is_given, is_on;
    double ambient, diffuse, specular, shininess;
} mv_shading;

typedef struct {
    bool is_given;
    mv_vec value;
} mv_optional_vec;

typedef struct {
    char *file; /* as it opens from the working directory */
    char *name;
    bool is_raw;
    mv_raw_layout raw;
    mv_selection selection;
    mv_optional_vec spacing, origin;
    mv_affine transform;
    bool is_nearest;
    bool is_visible;
    mv_transfer transfer;
    mv_shading shading;
} mv_scene_volume;

typedef struct {
    int size[2];
    double background[4];
    int bit_depth;
    int supersample;
} mv_scene_image;

typedef struct {
    mv_optional_vec position, target, up;
    mv_optional_vec view; /* from the target towards the camera */
    double azimuth, elevation;
    double zoom, fov;
    double height; /* 0: fitted */
    bool is_orthographic;
} mv_scene_camera;

typedef struct {
    double step;
    bool is_exact;
} mv_scene_render;

typedef struct {
    double unit_mm;
    mv_scene_image image;
    mv_scene_camera camera;
    mv_scene_render render;
    mv_scene_volume *volumes;
    size_t volume_count;
    bool
        is_quick_look; /* made from the names of files; there is no text for messages to point at */
} mv_scene;

/* Reads the scene at `path` ("-" is standard input). Messages omit the path. Release the scene
 * whether or not that worked. */
bool mv_scene_read(mv_scene *scene, const char *path, mv_error *error);

/* A scene with every default and no volumes, and with room for `count` from mv_scene_add_file. */
bool mv_scene_create(mv_scene *scene, size_t count, mv_error *error);
bool mv_scene_add_file(mv_scene *scene, const char *file, mv_selection selection, mv_error *error);

/* A scene whose camera has a position, as JSON that reads back the same; for free(). */
char *mv_scene_write(const mv_scene *scene, mv_error *error);

void mv_scene_release(mv_scene *scene);

#endif
