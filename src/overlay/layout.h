/* The overlay layout. Each overlay draws itself around the canvas's origin, and is then moved to
 * the free place that is nearest to its requested position. */
#ifndef MV_OVERLAY_LAYOUT_H
#define MV_OVERLAY_LAYOUT_H

#include "image/text.h"
#include "overlay/overlays.h"

enum { MV_MAX_PLACED = 3 * MV_MAX_VIEWS + MV_MAX_CAPTIONS + MV_MAX_COLORBARS + 1 };

typedef struct {
    const mv_plan *plan;         /* the first of the `plans` */
    const mv_plan *const *plans; /* those that colour bars and the legend describe */
    size_t plan_count;
    const mv_scene_overlays *asked; /* the scene's `overlays` key */
    const mv_panel *panels;
    size_t panel_count;
    mv_canvas *canvas;
    mv_paint paint;  /* the colour of text and lines */
    mv_area picture; /* the whole picture or a panel's cell, in pixels */
    double side;     /* the picture's shorter side, in pixels */
    /* The text size in pixels. Every size scales with it, except the scale bar's length and the
     * outlines. */
    double em, full_em; /* now, and before any shrinking */

    mv_area placed[MV_MAX_PLACED]; /* the areas that overlays have taken so far */
    size_t placed_count;
    mv_area room;    /* what the large overlays leave free, for a fit to the content */
    bool is_crowded; /* some overlay found no free place */
} mv_overlay_layout;

static inline mv_area mv_area_of_panel(const mv_panel *panel) {
    return (mv_area){panel->left, panel->top, panel->left + panel->width,
                     panel->top + panel->height};
}

/* The largest size that fits within a region's margins. */
mv_point2 mv_layout_room(const mv_overlay_layout *layout, mv_area region);

/* `ems` rounded to whole pixels, and at least one, for shapes that need sharp edges. */
double mv_layout_pixels(const mv_overlay_layout *layout, double ems);

/* How many pixels sideways from `position` an overlay of this size would have to move to find a
 * free place; infinite if there is none. */
double mv_layout_detour(const mv_overlay_layout *layout, mv_point2 size, mv_area region,
                        mv_position position);

/* Moves the canvas's current group of marks into place, by whole pixels, and begins the next
 * group. */
void mv_layout_place(mv_overlay_layout *layout, mv_area region, mv_position position);

/* Each of these draws one kind of overlay, if the scene asks for it. Error messages start with a
 * key within `overlays`. */
void mv_draw_outlines(mv_overlay_layout *layout);
void mv_draw_axes(mv_overlay_layout *layout);
bool mv_draw_point_texts(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_captions(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_view_captions(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_orientation(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_scale_bar(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_colorbars(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_wide_legend(mv_overlay_layout *layout, mv_error *error); /* at the top or the bottom */
bool mv_draw_side_legend(mv_overlay_layout *layout, mv_error *error);

/* What is left of an area for the box of any axes, once their numbers have room. */
mv_area mv_room_within_axes(const mv_overlay_layout *layout, mv_area room);

/* These two draw the marks of panels, as mv_overlays_add_heading and mv_overlays_annotate say. */
void mv_draw_heading(mv_overlay_layout *layout, mv_area header, size_t letter, const char *title);
void mv_draw_annotations(mv_overlay_layout *layout, const mv_view_params *view,
                         const mv_panel *panel);

/* The scene's index of the `i`th picked volume. If `picks` has no list, all volumes and geometry
 * count as picked. */
static inline size_t mv_volume_ref_at(const mv_volume_refs *picks, size_t i) {
    return picks->all ? picks->all[i].index : i;
}

static inline size_t mv_volume_ref_count(const mv_volume_refs *picks, const mv_scene *scene) {
    return picks->all ? picks->count : mv_first_slice_number(scene);
}

#endif
