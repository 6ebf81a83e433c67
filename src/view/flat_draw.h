/* Draws a plane of a slice panel on the CPU. The pixels are the same on every machine. */
#ifndef MV_VIEW_FLAT_DRAW_H
#define MV_VIEW_FLAT_DRAW_H

#include "view/camera.h"

/* Some rows of a panel, and where their first pixel goes. They are laid out as in a PNG. */
typedef struct {
    int top, count;
    uint8_t *pixels;
    size_t stride;
} mv_panel_rows;

bool mv_flat_draw(const mv_plan *plan, const mv_view_params *view, const mv_panel *panel,
                  mv_panel_rows rows, const mv_context *context, mv_error *error);

/* Writes the background's pixel, as drawing an empty scene would. */
void mv_write_background(const mv_view_params *view, uint8_t *pixel);

#endif
