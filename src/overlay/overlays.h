/* The overlays: captions, colour bars, legends, scale bars, orientation markers and outlines, and
 * the titles and annotations of panels, painted over a picture. */
#ifndef MV_OVERLAY_OVERLAYS_H
#define MV_OVERLAY_OVERLAYS_H

#include "base/rect.h"
#include "view/framing.h"

typedef struct mv_overlays mv_overlays;

/* What some overlays describe, and where they go. */
typedef struct {
    const mv_scene_overlays *asked;
    const mv_view_params *view;
    mv_rect area;
    const mv_plan *const *plans; /* colour bars and the legend describe them all */
    size_t plan_count;
    const mv_panel *panels; /* the cameras of the first plan; there may be none */
    size_t panel_count;
} mv_overlay_subject;

/* Whether any of the plan's points have text, which is an overlay whatever the scene asks for. */
bool mv_has_point_texts(const mv_plan *plan);

/* The size of text, in pixels. */
double mv_text_pixels(const mv_scene_overlays *asked, const mv_scene_image *image);

/* Makes the empty overlays of a picture. `asked` decides the colour of halos. NULL on failure. */
mv_overlays *mv_overlays_create(const mv_scene_overlays *asked, const mv_view_params *view,
                                mv_error *error);

/* Lays out a subject's overlays. Unless `room` is NULL, it gets the part of the area that captions,
 * colour bars and legends leave free. */
bool mv_overlays_add(mv_overlays *overlays, const mv_overlay_subject *subject, mv_rect *room,
                     mv_error *error);

/* Adds a panel's title, which may be NULL, and its letter, where 1 is A and 0 is none. They fill
 * the subject's area. */
void mv_overlays_add_heading(mv_overlays *overlays, const mv_overlay_subject *subject,
                             size_t letter, const char *title);

/* Marks each of the subject's panels, which are slices, with its coordinate and its sides. */
void mv_overlays_annotate(mv_overlays *overlays, const mv_overlay_subject *subject);

/* Call this once all are added. It rasterises them for the picture's first strip. */
bool mv_overlays_finish(mv_overlays *overlays, const mv_context *context, mv_error *error);

/* Paints the overlays into the strip of `count` rows from row `top`, laid out as in a PNG. */
bool mv_overlays_paint(const mv_overlays *overlays, uint8_t *rows, int top, int count,
                       const mv_context *context, mv_error *error);

/* Finds the rectangle that the overlays of the plan's scene would leave free, for a fit to the
 * content. */
mv_room_fn mv_overlays_room;

/* Takes NULL too. */
void mv_overlays_destroy(mv_overlays *overlays);

#endif
