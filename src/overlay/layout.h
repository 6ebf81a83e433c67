/* What the overlays are laid out on. Each draws itself around the origin, and is then moved to the
 * free place that is nearest to its position. */
#ifndef MV_OVERLAY_LAYOUT_H
#define MV_OVERLAY_LAYOUT_H

#include "image/text.h"
#include "overlay/overlays.h"

enum { MV_MOST_PLACED = 3 * MV_MAX_VIEWS + MV_MAX_CAPTIONS + MV_MAX_COLORBARS + 1 };

typedef struct {
    const mv_plan *plan;
    const mv_scene_overlays *asked;
    const mv_panel *panels;
    size_t panel_count;
    mv_canvas *canvas;
    mv_paint paint;
    mv_area picture;
    double side; /* the picture's shorter one, in pixels */
    double em;   /* in pixels; all but the scale bar's length and the outlines go by it */

    mv_area placed[MV_MOST_PLACED];
    size_t placed_count;
    mv_area room;    /* that the large ones leave */
    bool is_crowded; /* something found no free place */
} mv_overlay_layout;

mv_area mv_layout_panel(const mv_overlay_layout *layout, size_t panel);

/* The size of what fits in a region, within its margins. */
mv_point2 mv_layout_room(const mv_overlay_layout *layout, mv_area region);

/* `ems` in whole pixels, and one at least: for what should have sharp edges. */
double mv_layout_pixels(const mv_overlay_layout *layout, double ems);

/* How far sideways from its position something of this size must go; infinite if it has no room. */
double mv_layout_detour(const mv_overlay_layout *layout, mv_point2 size, mv_area region,
                        mv_position position);

/* Moves the canvas's group by whole pixels into place, and begins the next. */
void mv_layout_place(mv_overlay_layout *layout, mv_area region, mv_position position);

/* The overlays. Messages start at the key within `overlays`. */
void mv_draw_outlines(mv_overlay_layout *layout);
bool mv_draw_captions(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_view_captions(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_orientation(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_scale_bar(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_colorbars(mv_overlay_layout *layout, mv_error *error);
bool mv_draw_wide_legend(mv_overlay_layout *layout, mv_error *error); /* at the top or the bottom */
bool mv_draw_side_legend(mv_overlay_layout *layout, mv_error *error);

/* The index of the `i`th of the picked volumes, or of all if none are picked. */
static inline size_t mv_volume_ref_at(const mv_volume_refs *picks, size_t i) {
    return picks->all ? picks->all[i].index : i;
}

static inline size_t mv_volume_ref_count(const mv_volume_refs *picks, const mv_scene *scene) {
    return picks->all ? picks->count : scene->volume_count;
}

#endif
