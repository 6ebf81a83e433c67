/* The edges of the volumes' boxes. */
#include <string.h>

#include "overlay/layout.h"

/* The factor on the opacity of an edge at the back of its box. */
#define BACK_EDGE_OPACITY 0.4

typedef struct {
    mv_canvas *canvas;
    const mv_camera *camera;
    mv_area panel;
    mv_paint paint;
    double radius;
} outline_pass;

/* A point in homogeneous screen coordinates. x and y run along the camera's right and down, and z
 * is the width of a pixel at the point's depth, so x / z and y / z are in pixels. */
typedef struct {
    double x, y, z, depth;
} view_point;

static view_point to_view_point(const mv_camera *camera, mv_vec point) {
    mv_vec from = mv_sub(point, camera->position);
    double depth = mv_dot(from, camera->forward);
    return (view_point){mv_dot(from, camera->right), mv_dot(from, camera->down),
                        camera->pixel_size + depth * camera->spread, depth};
}

/* Narrows `span` to where the linear function that is `a` at 0 and `b` at 1 is not negative. */
static void keep_positive(double a, double b, double span[2]) {
    if (a < 0 && b < 0)
        span[0] = INFINITY;
    else if (a < 0)
        span[0] = mv_max(span[0], a / (a - b));
    else if (b < 0)
        span[1] = mv_min(span[1], a / (a - b));
}

static mv_point2 project(const outline_pass *pass, view_point a, view_point b, double t,
                         mv_point2 half) {
    double z = a.z + t * (b.z - a.z);
    return (mv_point2){(pass->panel.left + pass->panel.right) / 2 +
                           mv_clamp((a.x + t * (b.x - a.x)) / z, -half.x, half.x),
                       (pass->panel.top + pass->panel.bottom) / 2 +
                           mv_clamp((a.y + t * (b.y - a.y)) / z, -half.y, half.y)};
}

/* Clips an edge to the view frustum, and draws what is left. */
static void put_edge(const outline_pass *pass, view_point a, view_point b, bool is_front) {
    mv_point2 half = {(pass->panel.right - pass->panel.left) / 2 + pass->radius + 1,
                      (pass->panel.bottom - pass->panel.top) / 2 + pass->radius + 1};
    double span[2] = {0, 1}, nearest = 1e-9 * fabs(a.depth - b.depth);
    keep_positive(a.depth - nearest, b.depth - nearest, span);
    for (int sign = -1; sign <= 1; sign += 2) {
        keep_positive(half.x * a.z + sign * a.x, half.x * b.z + sign * b.x, span);
        keep_positive(half.y * a.z + sign * a.y, half.y * b.z + sign * b.y, span);
    }
    if (!(span[0] < span[1]))
        return;
    mv_stroke line = {project(pass, a, b, span[0], half), project(pass, a, b, span[1], half),
                      pass->radius};
    mv_paint paint = pass->paint;
    paint.color[3] *= is_front ? 1 : BACK_EDGE_OPACITY;
    if (isfinite(line.from.x + line.from.y + line.to.x + line.to.y))
        mv_canvas_line_within(pass->canvas, line, pass->panel, &paint);
}

/* Returns a bit for each face that the camera sees from outside: bit 2 * axis for the low face, and
 * the next for the high one. From inside the box, all bits are set. */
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

static void put_box(const outline_pass *pass, const mv_asset *asset, const mv_crop *crop) {
    mv_vec low = {{0, 0, 0}}, high = asset->size;
    for (int a = 0; crop->is_given && a < 3; a++) {
        low.at[a] = (double)crop->first[a];
        high.at[a] = mv_min(high.at[a], (double)crop->end[a]);
        if (low.at[a] >= high.at[a])
            return;
    }
    unsigned faces = facing_faces(pass->camera, &asset->box_to_world, low, high);
    for (int edge = 0; edge < 12; edge++) {
        int along = edge / 4, u = (along + 1) % 3, v = (along + 2) % 3;
        int u_side = edge & 1, v_side = edge >> 1 & 1;
        bool is_front = (faces >> (2 * u + u_side) | faces >> (2 * v + v_side)) & 1;
        mv_vec from = low, to = high;
        from.at[u] = to.at[u] = u_side ? high.at[u] : low.at[u];
        from.at[v] = to.at[v] = v_side ? high.at[v] : low.at[v];
        put_edge(pass, to_view_point(pass->camera, mv_map_point(&asset->box_to_world, from)),
                 to_view_point(pass->camera, mv_map_point(&asset->box_to_world, to)), is_front);
    }
}

static void put_boxes(const mv_overlay_layout *layout, size_t panel) {
    const mv_scene_outlines *asked = &layout->asked->outlines;
    const mv_scene *scene = layout->plan->scene;
    outline_pass pass = {layout->canvas, &layout->panels[panel].camera,
                         mv_area_of_panel(&layout->panels[panel]),
                         .radius = asked->width * layout->side / 2};
    memcpy(pass.paint.color, asked->color.is_given ? asked->color.value : layout->paint.color,
           sizeof pass.paint.color);
    pass.paint.color[3] *= asked->color.is_given ? 1 : 0.7;
    for (size_t i = 0; i < mv_volume_ref_count(&asked->volumes, scene); i++) {
        size_t v = mv_volume_ref_at(&asked->volumes, i);
        if (asked->volumes.all || scene->volumes[v].is_visible)
            put_box(&pass, &layout->plan->assets->volumes[v], &scene->volumes[v].clipping.crop);
    }
}

void mv_draw_outlines(mv_overlay_layout *layout) {
    bool is_on = layout->asked->outlines.is_on && !layout->plan->scene->view.planes.is_given;
    for (size_t p = 0; is_on && p < layout->panel_count; p++)
        put_boxes(layout, p);
}
