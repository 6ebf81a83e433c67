/* A scene's `overlays`: what is written and drawn over the picture. */
#ifndef MV_SCENE_OVERLAYS_H
#define MV_SCENE_OVERLAYS_H

#include <stdio.h>

#include "base/error.h"
#include "scene/reference.h"

enum {
    MV_MAX_COLORBARS = 12,
    MV_MAX_CAPTIONS = 16,
    MV_MAX_TICKS = 32,
    MV_MAX_TEXT_BYTES = 4096,
    MV_MAX_TEXT_PIXELS = 4096,
};

/* A corner, or the middle of an edge. x is -1, 0 or 1 from left to right, and y likewise from top
 * to bottom. */
typedef struct {
    int x, y;
} mv_position;

/* The volumes that an overlay describes. An index from the number of volumes on is that of an item
 * of geometry. */
typedef struct {
    mv_reference *all; /* NULL: every volume that the overlay suits */
    size_t count;
} mv_volume_refs;

typedef struct {
    char *text;
    mv_position position;
} mv_scene_caption;

typedef struct {
    int wanted;    /* the approximate number of ticks at round values; 0 if they are listed */
    size_t listed; /* how many `values` there are */
    double values[MV_MAX_TICKS];
} mv_scene_ticks;

/* One item of `colorbar`. It draws a bar for each of its volumes. */
typedef struct {
    mv_volume_refs volumes;
    char *title; /* NULL: the volume's name */
    mv_position position;
    mv_scene_ticks ticks;
} mv_scene_colorbar;

typedef struct {
    bool is_on;
    mv_volume_refs volumes;
    char *title; /* or NULL */
    mv_position position;
    int columns; /* 0: as many as suit the picture */
} mv_scene_legend;

typedef struct {
    bool is_on;
    double length; /* in scene units; 0: a round length is chosen */
    mv_position position;
} mv_scene_scale_bar;

typedef struct {
    bool is_on, is_xyz; /* is_xyz: the letters are x, y, z instead of anatomical ones */
    mv_position position;
} mv_scene_orientation;

typedef struct {
    bool is_on;
    char **texts; /* one for each view; NULL: name the side that each view is seen from */
    size_t count;
    mv_position position;
} mv_scene_view_captions;

typedef struct {
    bool is_given;
    double value[4];
} mv_optional_color;

typedef struct {
    bool is_on;
    mv_volume_refs volumes;
    mv_optional_color color;
    double width; /* a fraction of the picture's shorter side */
} mv_scene_outlines;

/* A box with ticks and numbers. Each array has the data's x, y and z. */
typedef struct {
    bool is_on;
    mv_volume_refs volumes;
    char *titles[3], *units[3]; /* NULL for the default */
    int ticks;                  /* about so many along the longest edge */
} mv_scene_axes;

typedef struct {
    bool is_given;
    mv_scene_colorbar *colorbars;
    size_t colorbar_count;
    mv_scene_legend legend;
    mv_scene_scale_bar scale_bar;
    mv_scene_orientation orientation;
    mv_scene_caption captions[MV_MAX_CAPTIONS];
    size_t caption_count;
    mv_scene_view_captions view_captions;
    mv_scene_outlines outlines;
    mv_scene_axes axes;
    mv_optional_color color;
    /* The em size, as a fraction of the picture's shorter side, or else in pixels. */
    bool has_text_size;
    double text_size, text_pixels;
} mv_scene_overlays;

void mv_overlays_release(mv_scene_overlays *overlays);

#endif
