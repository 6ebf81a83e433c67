/* Meshes, spheres and tubes. Each ray keeps its next hit of any of them, already shaded, and the
 * march composites that when it gets there. */
#ifndef MV_KERNEL_GEOMETRY_H
#define MV_KERNEL_GEOMETRY_H

#include "kernel/bvh.h"
#include "kernel/list.h"
#include "kernel/surface.h"

/* What a ray has hit: up to three vertices with their weights, and directions in the box. */
typedef struct {
    lane_i vertices[3];
    lane_f weights[3], normal[3], tangent[3];
} mv_surface_point;

/* Interpolates the directions at a primitive's `count` vertices. */
MV_INLINE void mv_interpolate_directions(const mv_layer *layer, const mv_float4 *shape,
                                         lane_i primitive, int count, const lane_f weights[3],
                                         lane_f direction[3]) {
    mv_lane_float4 packed = mv_fetch_float4(shape + layer->geometry.first_directions, primitive);
    direction[0] = direction[1] = direction[2] = lane_of(0.0f);
    MV_UNROLL
    for (int v = 0; v < count; v++) {
        lane_f own[3];
        mv_unpack_direction(lane_to_bits(packed.at[v]), own);
        mv_normalize(own);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            direction[a] = direction[a] + weights[v] * own[a];
    }
}

/* The offset from the frame's origin to one vertex of each lane's primitive. */
MV_INLINE lane_i mv_fetch_vertex(const mv_layer *layer, const mv_float4 *shape,
                                 const mv_ray_frame *frame, lane_i primitive, int v,
                                 lane_f offset[3]) {
    mv_lane_float4 vertex = mv_fetch_float4(shape + layer->geometry.first_vertex,
                                            primitive * (int)MV_VERTICES_OF(layer) + v);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        offset[a] = vertex.at[a] - frame->origin[a];
    return lane_to_bits(vertex.at[3]);
}

MV_INLINE mv_surface_point mv_point_on_triangle(const mv_layer *layer, const mv_float4 *shape,
                                                const mv_ray_frame *frame, lane_i primitive) {
    mv_surface_point point = {};
    mv_point corners[3];
    MV_UNROLL
    for (int v = 0; v < 3; v++) {
        lane_f offset[3];
        point.vertices[v] = mv_fetch_vertex(layer, shape, frame, primitive, v, offset);
        corners[v] = mv_turn_to_ray_space(frame, offset);
    }
    MV_UNROLL
    for (int v = 0; v < 3; v++)
        point.weights[v] = lane_abs(mv_edge_function(corners[(v + 1) % 3], corners[(v + 2) % 3]));
    lane_f sum = lane_max(point.weights[0] + point.weights[1] + point.weights[2], lane_of(1e-30f));
    MV_UNROLL
    for (int v = 0; v < 3; v++)
        point.weights[v] = point.weights[v] / sum;
    mv_interpolate_directions(layer, shape, primitive, 3, point.weights, point.normal);
    return point;
}

/* The point `z` along the ray, on a sphere or on a tube. */
MV_INLINE mv_surface_point mv_point_on_round(const mv_layer *layer, const mv_float4 *shape,
                                             const mv_ray_frame *frame, lane_i primitive,
                                             lane_f z) {
    mv_surface_point point = {};
    lane_f first[3], axis[3];
    point.vertices[0] = mv_fetch_vertex(layer, shape, frame, primitive, 0, first);
    point.vertices[1] = point.vertices[2] = point.vertices[0];
    point.weights[0] = lane_of(1.0f);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.normal[a] = z * frame->basis[2][a] - first[a];
    if (!MV_HAS(layer, MV_TUBES))
        return point;
    point.vertices[1] = mv_fetch_vertex(layer, shape, frame, primitive, 1, axis);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        axis[a] = axis[a] - first[a];
    lane_f along = lane_saturate(mv_dot_lanes(point.normal, axis) /
                                 lane_max(mv_dot_lanes(axis, axis), lane_of(1e-30f)));
    point.weights[0] = 1.0f - along;
    point.weights[1] = along;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.normal[a] = point.normal[a] - along * axis[a];
    if (MV_HAS(layer, MV_DIRECTION_COLORS))
        mv_interpolate_directions(layer, shape, primitive, 2, point.weights, point.tangent);
    return point;
}

/* The four bytes that each vertex has in the layer's auxiliary layer. */
MV_INLINE lane_f mv_fetch_vertex_word(const mv_kernel_params *params, const mv_layer *layer,
                                      lane_i vertex) {
    const mv_sampler *sampler = &params->pools.aux_layers[layer->geometry.vertex_aux].sampler;
    mv_lane_float4 four =
        mv_fetch_float4((const mv_float4 *)mv_geometry_memory(params, sampler), vertex >> 2);
    lane_mask is_odd = (vertex & 1) != 0;
    return lane_select((vertex & 2) != 0, lane_select(is_odd, four.at[3], four.at[2]),
                       lane_select(is_odd, four.at[1], four.at[0]));
}

/* The colour that the vertices give a point. Labels are not mixed: the nearest vertex has its way.
 */
MV_INLINE mv_rgba mv_vertex_color(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_surface_point *point) {
    mv_rgba rgba = mv_transparent();
    lane_f tf_coord = lane_of(0.0f), heaviest = lane_of(-1.0f);
    MV_UNROLL
    for (int v = 0; v < 3; v++) {
        lane_f word = mv_fetch_vertex_word(params, layer, point->vertices[v]),
               weight = point->weights[v];
        if (MV_HAS(layer, MV_VERTEX_SCALARS)) {
            tf_coord = tf_coord + lane_keep(weight > 0.0f, weight * word);
            continue;
        }
        if (MV_HAS(layer, MV_VERTEX_LABELS)) {
            weight = lane_keep(weight > heaviest, lane_of(1.0f));
            heaviest = lane_max(heaviest, point->weights[v]);
            rgba = mv_scale_rgba(rgba, 1.0f - weight);
        }
        lane_i bytes = lane_to_bits(word);
        lane_f alpha = weight * lane_to_float(bytes >> 24 & 0xff) * (1.0f / 255);
        rgba.alpha = rgba.alpha + alpha;
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            rgba.color[c] =
                rgba.color[c] + alpha * lane_to_float(bytes >> 8 * c & 0xff) * (1.0f / 255);
    }
    return MV_HAS(layer, MV_VERTEX_SCALARS)
               ? mv_rgba_or_nan_color(params, &layer->sampler, &layer->tf, tf_coord)
               : rgba;
}

/* The colour of a point before it is shaded, with its alpha as the optical depth. */
MV_INLINE mv_optical mv_unshaded_color(const mv_kernel_params *params, const mv_layer *layer,
                                       const mv_surface_point *point) {
    mv_optical optical = mv_vacuum();
    optical.depth = lane_of(1.0f);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        optical.color[c] = lane_of(layer->color[c]);
    if (MV_HAS(layer, MV_DIRECTION_COLORS)) {
        mv_gradient_in_world(layer, point->tangent, optical.color);
        mv_normalize(optical.color);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            optical.color[c] = lane_abs(optical.color[c]);
    }
    if (!MV_HAS(layer, MV_VERTEX_WORDS))
        return optical;
    mv_rgba own = mv_vertex_color(params, layer, point);
    if (MV_HAS(layer, MV_VERTEX_COLORS)) {
        optical.depth = own.alpha;
        own.alpha = lane_of(1.0f);
    }
    mv_recolor(own, lane_of(1.0f), optical.color);
    return optical;
}

/* The shaded colour at the primitive that a search has found, at `t`. */
MV_NOINLINE mv_rgba mv_shade_primitive(const mv_kernel_params *params, const mv_layer *layer,
                                       const mv_camera_ray *ray, const mv_box_ray *box,
                                       const mv_bvh_ray *search, lane_mask is_hit, lane_f t) {
    const mv_float4 *shape = (const mv_float4 *)mv_geometry_memory(params, &layer->sampler);
    lane_i primitive = lane_to_bits(lane_keep(is_hit, search->primitive));
    mv_surface_point point = MV_HAS(layer, MV_TRIANGLES)
                                 ? mv_point_on_triangle(layer, shape, &search->frame, primitive)
                                 : mv_point_on_round(layer, shape, &search->frame, primitive,
                                                     lane_keep(is_hit, search->to));
    mv_normalize(point.normal);
    mv_optical optical = mv_unshaded_color(params, layer, &point);
    if (MV_HAS(layer, MV_COLOR_BY)) {
        mv_point at = mv_point_at(box, t);
        if (MV_HAS(layer, MV_COLOR_DEPTH)) {
            lane_f inward[3], side = mv_dot_lanes(point.normal, box->direction);
            MV_UNROLL
            for (int a = 0; a < 3; a++)
                inward[a] = lane_select(side < 0.0f, 0.0f - point.normal[a], point.normal[a]);
            at = mv_peak_along(params, layer, mv_ray_along_gradient(layer, *box, at, inward));
        }
        mv_apply_color_by(params, layer, at, lane_of(0.0f), optical.depth, optical.color);
    }
    lane_f strength = lane_of(MV_HAS(layer, MV_SHADED) ? 1.0f : 0.0f);
    if (MV_HAS(layer, MV_LIT)) {
        mv_light_grid_ray light_ray = mv_light_grid_ray_of(params, ray);
        mv_shade_with_lights(params, layer, &light_ray, t, point.normal, strength, &optical);
    } else if (MV_HAS(layer, MV_SHADED)) {
        mv_apply_reflection(mv_reflect_headlight(layer, box, point.normal, strength), &optical);
    }
    mv_rgba rgba = {optical.depth, {optical.color[0], optical.color[1], optical.color[2]}};
    return mv_scale_rgba(rgba, lane_of(layer->opacity));
}

/* Starts a search at the point where the ray enters the box, so that its numbers stay small.
 * Returns the box units in a unit of t. */
MV_INLINE lane_f mv_begin_search(const mv_box_ray *box, mv_bvh_ray *search) {
    lane_f length = lane_sqrt(mv_dot_lanes(box->direction, box->direction));
    mv_point start = mv_point_at(box, box->enter);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        search->frame.origin[a] = start.at[a];
        search->frame.basis[2][a] = box->direction[a] / length;
        search->inverse[a] = 1.0f / mv_nonzero(search->frame.basis[2][a]);
        search->scaled_origin[a] = start.at[a] * search->inverse[a];
    }
    mv_complete_basis(search->frame.basis);
    search->primitive = lane_from_bits(lane_of_int(MV_NO_PRIMITIVE));
    return length;
}

/* Adds a layer's first unclipped primitive from `from` on to `hit`, unless that lies nearer. Hits
 * within the picture's `geometry_epsilon` of each other count as one. */
MV_INLINE void mv_intersect_geometry(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_camera_ray *ray, lane_f from, mv_hit *hit) {
    const mv_indexed_point *shape =
        (const mv_indexed_point *)mv_geometry_memory(params, &layer->sampler);
    mv_box_ray box = mv_ray_in_box(layer, ray);
    lane_f never = lane_of(MV_T_INFINITY), t = never, to = hit->t + params->geometry_epsilon;
    if (!lane_any(lane_max(from, box.enter) < lane_min(to, box.leave)))
        return;
    mv_bvh_ray search;
    lane_f length = mv_begin_search(&box, &search), z = lane_of(0.0f);
    do {
        mv_box_ray part = mv_unclipped_interval_after(params, layer, box, from);
        lane_f enter = lane_max(from, part.enter), leave = lane_min(to, part.leave);
        lane_mask searches = enter < leave;
        search.from = lane_keep(searches, (enter - box.enter) * length);
        search.to = lane_select(searches, (leave - box.enter) * length, lane_of(-1.0f));
        mv_walk_bvh(layer, shape, &search);
        lane_mask is_found = searches & (lane_to_bits(search.primitive) != MV_NO_PRIMITIVE);
        t = lane_select(is_found, lane_max(box.enter + search.to / length, enter), t);
        z = lane_select(is_found, search.to, z);
        from = lane_select(searches & lane_not(is_found), leave, never);
    } while (MV_HAS(layer, MV_WEDGED) && lane_any(from < lane_min(to, box.leave)));
    lane_mask is_hit = t < MV_T_INFINITY;
    if (!lane_any(is_hit))
        return;
    search.to = z;
    mv_rgba rgba =
        mv_shade_primitive(params, layer, ray, &box, &search, is_hit, lane_keep(is_hit, t));
    mv_hit own = {lane_select(t < hit->t - params->geometry_epsilon, t, hit->t), 1.0f - rgba.alpha,
                  rgba};
    mv_merge_hit(hit, is_hit, &own);
}

/* Finds the next hit of the rays whose `t` has passed the one that they have. */
MV_NOINLINE void mv_update_geometry_hit(const mv_kernel_params *params, const mv_layer_list *list,
                                        const mv_camera_ray *ray, lane_f t, mv_hit *hit) {
    lane_f never = lane_of(MV_T_INFINITY), from = lane_select(hit->t < t, t, never);
    hit->t = lane_select(hit->t < t, never, hit->t);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        for (unsigned listed = lane_ballot(mv_entries_in_packet(params, list, first)); listed;
             listed &= listed - 1) {
            const mv_layer *layer = mv_listed_layer(params, list, first + lane_lowest_bit(listed));
            if (MV_HAS(layer, MV_GEOMETRY))
                mv_intersect_geometry(params, layer, ray, from, hit);
        }
    }
}

#endif
