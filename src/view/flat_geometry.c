/* Each primitive near the plane gives a stroke, and each pixel takes the stroke that covers most of
 * it. Positions are in pixels: x and y from the corner of the part that is drawn, and z from the
 * plane. */
#include "view/flat_geometry.h"

#include "plan/geometry_layer.h"

typedef struct {
    const mv_plan_layer *planned;
    mv_affine box_to_pixels;
    double width, radius;
    int size[2];
    float (*pixels)[4];
    size_t stride;
} outline_job;

/* The points within `radius` of a segment. A tube's segment need not lie in the plane. */
typedef struct {
    mv_vec ends[2];
    double radius, colors[2][3];
} stroke;

static void find_color(const mv_plan_layer *planned, int vertex, mv_vec direction,
                       double color[3]) {
    double own[4] = {0}, length = mv_length(direction);
    if (planned->layer.flags & MV_VERTEX_WORDS)
        mv_color_of_vertex(planned, (size_t)vertex, own);
    for (int c = 0; c < 3; c++) {
        double under = (planned->layer.flags & MV_DIRECTION_COLORS) && length > 0
                           ? fabs(direction.at[c]) / length
                           : planned->layer.color[c];
        color[c] = under + own[3] * (own[c] - under);
    }
}

/* The share of a pixel that lies within the stroke's section, and within the line's width of the
 * edge of that. *along gets the nearest place on the segment, from 0 to 1. */
static double coverage_at(const outline_job *job, const stroke *line, mv_vec pixel, double *along) {
    mv_vec axis = mv_sub(line->ends[1], line->ends[0]), offset = mv_sub(pixel, line->ends[0]);
    *along = mv_clamp(mv_dot(offset, axis) / mv_max(mv_dot(axis, axis), 1e-30), 0, 1);
    offset = mv_sub(offset, mv_scale(axis, *along));
    double square = line->radius * line->radius - offset.z * offset.z;
    if (square <= 0)
        return 0;
    double depth = sqrt(square) - sqrt(offset.x * offset.x + offset.y * offset.y);
    bool is_sphere = job->planned->layer.flags & MV_SPHERES;
    return mv_clamp(depth + 0.5, 0, 1) *
           (is_sphere ? mv_clamp(2 * job->width - depth + 0.5, 0, 1) : 1);
}

static void draw_stroke(const outline_job *job, const stroke *line) {
    int first[2], end[2];
    for (int a = 0; a < 2; a++) {
        double one = line->ends[0].at[a], other = line->ends[1].at[a];
        first[a] = (int)mv_clamp(mv_min(one, other) - line->radius - 1, 0, job->size[a]);
        end[a] = (int)mv_clamp(mv_max(one, other) + line->radius + 2, 0, job->size[a]);
    }
    for (int y = first[1]; y < end[1]; y++) {
        for (int x = first[0]; x < end[0]; x++) {
            float *pixel = job->pixels[(size_t)y * job->stride + (size_t)x];
            double along, alpha = coverage_at(job, line, mv_vec_of(x + 0.5, y + 0.5, 0), &along);
            if ((float)alpha <= pixel[3])
                continue;
            for (int c = 0; c < 3; c++)
                pixel[c] = (float)(alpha * (line->colors[0][c] +
                                            along * (line->colors[1][c] - line->colors[0][c])));
            pixel[3] = (float)alpha;
        }
    }
}

static void outline_triangle(const outline_job *job, const mv_indexed_point *vertices,
                             const mv_vec at[3]) {
    stroke line = {.radius = job->width / 2};
    int found = 0;
    for (int a = 0; a < 3 && found < 2; a++) {
        int b = (a + 1) % 3;
        if ((at[a].z > 0) == (at[b].z > 0))
            continue;
        double along = at[a].z / (at[a].z - at[b].z);
        line.ends[found] = mv_add(at[a], mv_scale(mv_sub(at[b], at[a]), along));
        line.ends[found].z = 0;
        find_color(job->planned, vertices[along < 0.5 ? a : b].index, (mv_vec){0},
                   line.colors[found++]);
    }
    if (found == 2)
        draw_stroke(job, &line);
}

static void outline_primitive(void *user, size_t primitive) {
    const outline_job *job = user;
    const mv_shape *shape = job->planned->geometry_asset->shape;
    const mv_indexed_point *vertices = mv_shape_vertices(shape, primitive);
    size_t last = mv_vertices_per_primitive(shape->kind) - 1;
    mv_vec at[3] = {0};
    for (size_t v = 0; v <= last; v++)
        at[v] = mv_map_point(&job->box_to_pixels, mv_position_of(&vertices[v]));
    if (shape->kind == MV_GEOMETRY_MESH) {
        outline_triangle(job, vertices, at);
        return;
    }
    stroke line = {{at[0], at[last]}, .radius = job->radius};
    mv_vec direction =
        mv_map_direction(&job->planned->box_to_world,
                         mv_sub(mv_position_of(&vertices[last]), mv_position_of(vertices)));
    find_color(job->planned, vertices->index, direction, line.colors[0]);
    find_color(job->planned, vertices[last].index, direction, line.colors[1]);
    draw_stroke(job, &line);
}

void mv_outline_geometry(const mv_plan_layer *planned, const mv_panel *panel, mv_rect rect,
                         double width, float (*pixels)[4], size_t stride) {
    const mv_camera *camera = &panel->camera;
    mv_affine to_world = {{mv_scale(camera->right, camera->pixel_size),
                           mv_scale(camera->down, camera->pixel_size),
                           mv_scale(camera->forward, camera->pixel_size)},
                          camera->target};
    to_world.origin = mv_map_point(&to_world, mv_vec_of(rect.first[0] - panel->width / 2.0,
                                                        rect.first[1] - panel->height / 2.0, 0));
    /* A sphere or a tube that is thinner than a line is drawn as wide as one. */
    outline_job job = {planned,
                       mv_box_to_box(planned->box_to_world, to_world),
                       width,
                       mv_max(planned->geometry_asset->radius / camera->pixel_size, width / 2),
                       {mv_rect_side(rect, 0), mv_rect_side(rect, 1)},
                       pixels,
                       stride};
    mv_affine to_box = mv_invert(&job.box_to_pixels);
    double margin = width / 2 + 1;
    mv_bounds slab = {{{-margin, -margin, -margin}},
                      {{job.size[0] + margin, job.size[1] + margin, margin}}};
    if (!planned->is_all_transparent)
        mv_shape_query(planned->geometry_asset->shape, mv_map_bounds(&to_box, slab),
                       outline_primitive, &job);
}
