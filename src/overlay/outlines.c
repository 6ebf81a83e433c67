/* The edges of the volumes' boxes. */
#include <string.h>

#include "overlay/layout.h"

/* The share of the ink for an edge at the back of its box. */
#define FAINT 0.4

typedef struct {
    mv_canvas *canvas;
    const mv_camera *camera;
    mv_area panel;
    mv_paint paint;
    double radius;
} view;

/* x and y along the camera's right and down; z is the width of a pixel there. */
typedef struct {
    double x, y, z, depth;
} seen;

static seen see(const mv_camera *camera, mv_vec point) {
    mv_vec from = mv_sub(point, camera->position);
    double depth = mv_dot(from, camera->forward);
    return (seen){mv_dot(from, camera->right), mv_dot(from, camera->down),
                  camera->pixel_size + depth * camera->spread, depth};
}

/* Narrows `span` to where what runs from `a` at 0 to `b` at 1 is not negative. */
static void keep_positive(double a, double b, double span[2]) {
    if (a < 0 && b < 0)
        span[0] = INFINITY;
    else if (a < 0)
        span[0] = mv_max(span[0], a / (a - b));
    else if (b < 0)
        span[1] = mv_min(span[1], a / (a - b));
}

static mv_point2 project(const view *in, seen a, seen b, double t, mv_point2 half) {
    double z = a.z + t * (b.z - a.z);
    return (mv_point2){(in->panel.left + in->panel.right) / 2 +
                           mv_clamp((a.x + t * (b.x - a.x)) / z, -half.x, half.x),
                       in->panel.bottom / 2 +
                           mv_clamp((a.y + t * (b.y - a.y)) / z, -half.y, half.y)};
}

static void put_edge(const view *in, seen a, seen b, bool is_front) {
    mv_point2 half = {(in->panel.right - in->panel.left) / 2 + in->radius + 1,
                      in->panel.bottom / 2 + in->radius + 1};
    double span[2] = {0, 1}, nearest = 1e-9 * fabs(a.depth - b.depth);
    keep_positive(a.depth - nearest, b.depth - nearest, span);
    for (int sign = -1; sign <= 1; sign += 2) {
        keep_positive(half.x * a.z + sign * a.x, half.x * b.z + sign * b.x, span);
        keep_positive(half.y * a.z + sign * a.y, half.y * b.z + sign * b.y, span);
    }
    if (!(span[0] < span[1]))
        return;
    mv_stroke line = {project(in, a, b, span[0], half), project(in, a, b, span[1], half),
                      in->radius};
    mv_paint paint = in->paint;
    paint.color[3] *= is_front ? 1 : FAINT;
    if (isfinite(line.from.x + line.from.y + line.to.x + line.to.y))
        mv_canvas_line_within(in->canvas, line, in->panel, &paint);
}

/* Sets bit 2 * axis for the low face along that axis, and the next bit for the high one, if the
 * camera sees it from outside. From within the box, all count. */
static unsigned facing_faces(const mv_camera *camera, const mv_affine *box_to_world, mv_vec low,
                             mv_vec high) {
    mv_vec rows[3];
    mv_inverse_rows(box_to_world, rows);
    unsigned faces = 0;
    for (int a = 0; a < 3; a++) {
        double eye = mv_dot(rows[a], mv_sub(camera->position, box_to_world->origin));
        double heading = mv_dot(rows[a], camera->forward);
        bool is_parallel = camera->spread == 0;
        faces |= (unsigned)(is_parallel ? heading > 0 : eye < low.at[a]) << 2 * a;
        faces |= (unsigned)(is_parallel ? heading < 0 : eye > high.at[a]) << (2 * a + 1);
    }
    return faces ? faces : ~0u;
}

static void put_box(const view *in, const mv_asset *asset, const mv_crop *crop) {
    mv_vec low = {{0, 0, 0}}, high = asset->size;
    for (int a = 0; crop->is_given && a < 3; a++) {
        low.at[a] = (double)crop->first[a];
        high.at[a] = mv_min(high.at[a], (double)crop->end[a]);
        if (low.at[a] >= high.at[a])
            return;
    }
    unsigned faces = facing_faces(in->camera, &asset->box_to_world, low, high);
    for (int edge = 0; edge < 12; edge++) {
        int along = edge / 4, u = (along + 1) % 3, v = (along + 2) % 3;
        int u_side = edge & 1, v_side = edge >> 1 & 1;
        bool is_front = (faces >> (2 * u + u_side) | faces >> (2 * v + v_side)) & 1;
        mv_vec from = low, to = high;
        from.at[u] = to.at[u] = u_side ? high.at[u] : low.at[u];
        from.at[v] = to.at[v] = v_side ? high.at[v] : low.at[v];
        put_edge(in, see(in->camera, mv_map_point(&asset->box_to_world, from)),
                 see(in->camera, mv_map_point(&asset->box_to_world, to)), is_front);
    }
}

static void put_boxes(const mv_overlay_layout *layout, size_t panel) {
    const mv_scene_outlines *asked = &layout->asked->outlines;
    const mv_scene *scene = layout->plan->scene;
    view in = {layout->canvas, &layout->panels[panel].camera, mv_layout_panel(layout, panel),
               .radius = asked->width * layout->side / 2};
    memcpy(in.paint.color, asked->color.is_given ? asked->color.value : layout->paint.color,
           sizeof in.paint.color);
    in.paint.color[3] *= asked->color.is_given ? 1 : 0.7;
    for (size_t i = 0; i < mv_volume_ref_count(&asked->volumes, scene); i++) {
        size_t v = mv_volume_ref_at(&asked->volumes, i);
        if (asked->volumes.all || scene->volumes[v].is_visible)
            put_box(&in, &layout->plan->assets->volumes[v], &scene->volumes[v].clipping.crop);
    }
}

void mv_draw_outlines(mv_overlay_layout *layout) {
    for (size_t p = 0; layout->asked->outlines.is_on && p < layout->panel_count; p++)
        put_boxes(layout, p);
}
