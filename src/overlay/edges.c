#include "overlay/edges.h"

/* The factor on the opacity of an edge at the back of its box. */
#define BACK_EDGE_OPACITY 0.4

typedef struct {
    mv_canvas *canvas;
    mv_area panel;
    mv_paint paint;
    double radius;
} edge_pass;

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

static mv_point2 project(const edge_pass *pass, view_point a, view_point b, double t,
                         mv_point2 half) {
    double z = a.z + t * (b.z - a.z);
    return (mv_point2){(pass->panel.left + pass->panel.right) / 2 +
                           mv_clamp((a.x + t * (b.x - a.x)) / z, -half.x, half.x),
                       (pass->panel.top + pass->panel.bottom) / 2 +
                           mv_clamp((a.y + t * (b.y - a.y)) / z, -half.y, half.y)};
}

/* Clips an edge to the view frustum, and draws what is left. */
static void put_edge(const edge_pass *pass, view_point a, view_point b, bool is_front) {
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

bool mv_project_point(const mv_panel *panel, mv_vec point, mv_point2 *at, double *pixel_size) {
    view_point seen = to_view_point(&panel->camera, point);
    *at = (mv_point2){panel->left + panel->width / 2.0 + seen.x / seen.z,
                      panel->top + panel->height / 2.0 + seen.y / seen.z};
    if (pixel_size)
        *pixel_size = seen.z;
    return seen.depth > 0 && isfinite(at->x + at->y);
}

mv_box_edge mv_edge_of_box(const mv_placed_box *box, const mv_camera *camera, int index) {
    mv_vec low = box->bounds.low, high = box->bounds.high;
    unsigned faces = facing_faces(camera, &box->to_world, low, high);
    mv_box_edge edge = {low, high, 0};
    for (int other = 0; other < 2; other++) {
        int axis = (index / 4 + 1 + other) % 3, side = index >> other & 1;
        edge.from.at[axis] = edge.to.at[axis] = side ? high.at[axis] : low.at[axis];
        edge.facing_faces += (int)(faces >> (2 * axis + side) & 1);
    }
    return edge;
}

void mv_draw_box_edges(mv_canvas *canvas, const mv_panel *panel, const mv_placed_box *box,
                       double radius, mv_paint paint) {
    edge_pass pass = {canvas, mv_area_of_panel(panel), paint, radius};
    for (int index = 0; index < 12; index++) {
        mv_box_edge edge = mv_edge_of_box(box, &panel->camera, index);
        put_edge(&pass, to_view_point(&panel->camera, mv_map_point(&box->to_world, edge.from)),
                 to_view_point(&panel->camera, mv_map_point(&box->to_world, edge.to)),
                 edge.facing_faces > 0);
    }
}
