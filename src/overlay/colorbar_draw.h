/* One colour bar: its colours, gaps, pointed ends and ticks. */
#ifndef MV_OVERLAY_COLORBAR_DRAW_H
#define MV_OVERLAY_COLORBAR_DRAW_H

#include "overlay/layout.h"

typedef struct {
    const mv_appearance *appearance;
    mv_value_range values; /* those that are drawn; an end of the bar is pointed if they pass it */
    bool uses_opacity;     /* values without opacity are gaps, as those without alpha always are */
} mv_bar_content;

/* A bar's coordinates on the canvas, in pixels. Along the bar, 0 is its low end; across it, 0 is
 * the edge without ticks. */
typedef struct {
    mv_point2 origin;
    double length;
    bool is_vertical;
} mv_bar_axis;

mv_point2 mv_bar_point(const mv_bar_axis *axis, double along, double across);

/* Draws a bar without its title, which must wait because on a vertical bar it goes beyond the
 * widest label of the group. */
void mv_draw_bar(mv_overlay_layout *layout, const mv_bar_content *content,
                 const mv_scene_ticks *ticks, const mv_bar_axis *axis);

#endif
