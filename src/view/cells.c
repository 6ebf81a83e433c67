#include "view/cells.h"

/* Writes each cell's first and end column and row, and returns the number of rows. A cell goes to
 * the first free place after the cell before it. */
static int place_cells(const mv_scene *scene, int columns, mv_rect *cells) {
    int first_free[MV_MAX_CELLS] = {0}, row = 0, column = 0, rows = 0; /* a row for each column */
    for (const mv_scene_panel *panel = scene->panels; panel < scene->panels + scene->panel_count;
         panel++) {
        for (size_t plane = 0; plane < panel->planes.count; plane++) {
            for (int width = 0; width < panel->span[0]; column++) {
                if (column == columns) {
                    column = width = 0;
                    row++;
                }
                width = first_free[column] <= row ? width + 1 : 0;
            }
            *cells++ = (mv_rect){{column - panel->span[0], row}, {column, row + panel->span[1]}};
            for (int c = column - panel->span[0]; c < column; c++)
                first_free[c] = row + panel->span[1];
            rows = (int)mv_max(rows, row + panel->span[1]);
        }
    }
    return rows;
}

/* The number of columns that makes the cells' shorter side longest, and leaves the fewest empty. */
static int choose_columns(const mv_scene *scene, mv_rect area, int fewest, int most,
                          mv_rect *cells) {
    int best = fewest, best_count = 0;
    double longest = 0;
    for (int columns = fewest; columns <= most; columns++) {
        int rows = place_cells(scene, columns, cells);
        double side =
            mv_min(mv_rect_side(area, 0) / (double)columns, mv_rect_side(area, 1) / (double)rows);
        if (side > longest || (side == longest && columns * rows <= best_count)) {
            best = columns;
            best_count = columns * rows;
            longest = side;
        }
    }
    return best;
}

bool mv_arrange_cells(const mv_scene *scene, mv_rect area, int header, mv_rect *cells,
                      mv_error *error) {
    int counts[2] = {scene->layout.columns}, widest = 0, in_one_row = 0, gap = scene->layout.gap;
    for (size_t i = 0; i < scene->panel_count; i++) {
        const mv_scene_panel *panel = &scene->panels[i];
        if (counts[0] && panel->span[0] > counts[0])
            return mv_fail(error, "panels[%zu].span: %d columns do not fit in the layout's %d", i,
                           panel->span[0], counts[0]);
        widest = (int)mv_max(widest, panel->span[0]);
        in_one_row += panel->span[0] * (int)panel->planes.count;
    }
    counts[0] = counts[0] ? counts[0] : choose_columns(scene, area, widest, in_one_row, cells);
    counts[1] = place_cells(scene, counts[0], cells);
    for (size_t i = 0; i < scene->panel_count; i++) {
        for (size_t plane = 0; plane < scene->panels[i].planes.count; plane++, cells++) {
            for (int a = 0; a < 2; a++) {
                int length = mv_rect_side(area, a) + gap;
                cells->first[a] = area.first[a] + length * cells->first[a] / counts[a];
                cells->end[a] = area.first[a] + length * cells->end[a] / counts[a] - gap;
            }
            cells->first[1] += header;
            int width = mv_rect_side(*cells, 0), height = mv_rect_side(*cells, 1);
            if (width < MV_SMALLEST_CELL || height < MV_SMALLEST_CELL)
                return mv_fail(
                    error,
                    "panels[%zu]: its cell is too small to draw: %d x %d pixels, and the "
                    "least is %d x %d; enlarge the picture, or use fewer cells",
                    i, width > 0 ? width : 0, height > 0 ? height : 0, MV_SMALLEST_CELL,
                    MV_SMALLEST_CELL);
        }
    }
    return true;
}
