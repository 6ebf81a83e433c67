/* The readers of a scene's keys, private to src/scene. The comment beside each reader gives the
 * type of the field that it fills. */
#ifndef MV_SCENE_KEYS_H
#define MV_SCENE_KEYS_H

#include "scene/scene.h"
#include "transfer/import.h"
#include "json/json.h"

MV_KEY_READER(mv_read_color);     /* double[4] */
MV_KEY_READER(mv_read_camera);    /* mv_scene_camera */
MV_KEY_READER(mv_read_volume);    /* mv_scene_volume */
MV_KEY_READER(mv_check_defaults); /* none: checks the keys of `defaults` */
MV_KEY_READER(mv_read_transform); /* mv_affine */
MV_KEY_READER(mv_read_overlays);  /* mv_scene_overlays */

/* Whether a key of a volume has a meaning in the mode of that name. */
bool mv_key_suits_mode(const cJSON *item, const char *mode, bool has_contour);

MV_KEY_READER(mv_read_view);           /* mv_vec: from a view's name */
MV_KEY_READER(mv_read_direction);      /* mv_vec of unit length: from a vector or a view's name */
MV_KEY_READER(mv_read_slice_normal);   /* as above, or from the name of an anatomical plane */
MV_KEY_READER(mv_read_reference);      /* mv_reference, for mv_link_references to complete */
MV_KEY_READER(mv_read_crop);           /* mv_crop */
MV_KEY_READER(mv_read_clip);           /* mv_clip */
MV_KEY_READER(mv_read_mask);           /* mv_scene_mask */
MV_KEY_READER(mv_read_label_keys);     /* mv_label_keys */
MV_KEY_READER(mv_read_label_colors);   /* mv_label_keys, with their colours */
MV_KEY_READER(mv_read_label_opacity);  /* mv_scene_labels */
MV_KEY_READER(mv_read_labels);         /* mv_scene_labels */
MV_KEY_READER(mv_read_isovalues);      /* mv_isovalues */
MV_KEY_READER(mv_read_slices);         /* mv_scene */
MV_KEY_READER(mv_read_geometry);       /* mv_scene */
MV_KEY_READER(mv_read_color_by);       /* mv_scene_color_by */
MV_KEY_READER(mv_read_shading);        /* mv_shading */
MV_KEY_READER(mv_read_image_transfer); /* mv_transfer: as for a slice */
MV_KEY_READER(mv_read_lights);         /* mv_scene_lights */
MV_KEY_READER(mv_read_panels);         /* mv_scene */
MV_KEY_READER(mv_read_layout);         /* mv_scene_layout */
MV_KEY_READER(mv_read_centroid);       /* mv_scene_centroid: from an object, or a volume's name */
MV_KEY_READER(mv_read_text);           /* char *: a copy, which may be empty */

/* The `image.dpi` of the scene that this node is a part of. */
double mv_dpi_for(const mv_json *node);

/* Reads a string such as "8pt" or "180mm", and gives its length in pixels. */
bool mv_read_printed_length(const mv_json *node, double *pixels, mv_error *error);

/* Reads a whole number of pixels, or a printed length. */
bool mv_read_pixels(const mv_json *node, int fewest, int *pixels, mv_error *error);

/* The defaults that depend on a scene's version. */
typedef struct {
    bool is_fine, fits_content;
    mv_mode mode;
} mv_version_defaults;

/* Those of the scene that this node is a part of. */
mv_version_defaults mv_defaults_for(const mv_json *node);

/* A volume in which every key has its default. */
extern const mv_scene_volume mv_default_volume;

const char *mv_mode_name(mv_mode mode);
extern const mv_choices mv_data_kinds; /* in the order of mv_data_kind */

/* Whether a path within a volume leads to one of the keys that say how to read its file. */
bool mv_is_read_option(const char *path);

/* Reads just those keys of a volume that say how to read its file. Release the options even if this
 * fails. */
bool mv_read_options_from_json(mv_read_options *options, const cJSON *volume,
                               const char *scene_path, mv_error *error);
const char *mv_scale_name(mv_scale_kind kind);

/* The anatomical name of one of the six directions that mv_read_view gives. */
const char *mv_view_name(mv_vec side);

/* Reads one colour, or the name of a colour map, as a relative curve. */
bool mv_read_color_or_map(const mv_json *node, mv_curve *curve, mv_error *error);

static inline mv_transfer_use mv_use_in_mode(mv_mode mode) {
    return mv_mode_projects(mode)       ? MV_FOR_IMAGE
           : mode == MV_MODE_ISOSURFACE ? MV_FOR_SURFACE
                                        : MV_FOR_MEDIUM;
}

/* Reads a `transfer`, with the shading and interpolation that its preset or file states. Release
 * the transfer function even if this fails. */
bool mv_read_transfer(const mv_json *node, mv_transfer_use use, mv_import *read, mv_error *error);

/* Resolves the references to volumes in masks, `color_by`, slices and overlays. `is_rest_valid`
 * says that the rest of the scene was read without an error. If it is false, the checks that an
 * earlier error could make fail are skipped. */
bool mv_link_references(const mv_json *root, mv_scene *scene, bool is_rest_valid, mv_error *error);

/* Finds the index of the volume whose centre of mass is meant. */
bool mv_find_centroid_volume(const mv_scene *scene, const mv_scene_centroid *centroid,
                             size_t *index, mv_error *error);

void mv_label_keys_release(mv_label_keys *keys);
void mv_scene_labels_release(mv_scene_labels *labels);
void mv_clipping_release(mv_scene_clipping *clipping);
void mv_volume_release(mv_scene_volume *volume);
void mv_scene_geometry_release(mv_scene_geometry *item);
void mv_slice_release(mv_scene_slice *slice);

#endif
