/* Which rays a pixel gets: a regular grid of them, or adaptive supersampling.
 *
 * A fine picture is drawn in two sweeps. The first gives each pixel its grid of rays, usually just
 * one, and keeps the result as the preview. In the second, a pixel that differs much from what its
 * neighbours predict gets a quad, which is four rays in a rotated grid. If those show that an edge
 * passes through the pixel, three more quads complete a grid of 4 x 4. Any other pixel gets its
 * mean over its area from the Laplacian of the preview, which costs no ray.
 *
 * The quads of a packet's pixels are traced together, each in four consecutive lanes. A pixel's
 * result depends only on its own rays and on the preview. */
#ifndef MV_KERNEL_ANTIALIAS_H
#define MV_KERNEL_ANTIALIAS_H

#include "kernel/composite.h"

/* A pixel gets a quad if a second difference of the preview exceeds the first number plus the
 * second times the pixel's brightness, since jagged edges show most against the dark. */
#define MV_LEAST_CONTRAST 0.08f
#define MV_RELATIVE_CONTRAST 0.16f
/* It gets all four quads if a second difference within the pixel exceeds this. */
#define MV_EDGE_CONTRAST 0.27f

enum { MV_QUADS_PER_PACKET = MV_LANES / 4 };

/* The rounds in which a packet's rays are traced. */
enum { MV_ROUND_GRID, MV_ROUND_FIRST_QUAD, MV_ROUND_OTHER_QUADS };

/* The progress through the rays of a packet's pixels. */
typedef struct {
    lane_f left, top; /* each pixel's corner, from the picture's centre */
    lane_f side;      /* of its grid, in rays */
    mv_ray_color sum; /* over its rays so far */
    int round;
    int next, count; /* the next ray of the grid or the next quad, and how many the round has */
    unsigned chosen; /* a bit for each pixel that gets quads in this round */
    lane_mask is_contrasty, is_edge; /* the pixel gets one quad; it gets all four */
    mv_ray_color quads;              /* the sum of the quads' rays */
} mv_pixel_sampler;

/* a + factor * b */
MV_INLINE mv_ray_color mv_add_scaled(mv_ray_color a, lane_f factor, mv_ray_color b) {
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = a.color[c] + factor * b.color[c];
    a.transmittance = a.transmittance + factor * b.transmittance;
    return a;
}

MV_INLINE mv_ray_color mv_zero_color(void) {
    lane_f zero = lane_of(0.0f);
    mv_ray_color none = {{zero, zero, zero}, zero};
    return none;
}

MV_INLINE mv_ray_color mv_select_color(lane_mask mask, mv_ray_color a, mv_ray_color b) {
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = lane_select(mask, a.color[c], b.color[c]);
    a.transmittance = lane_select(mask, a.transmittance, b.transmittance);
    return a;
}

MV_INLINE mv_ray_color mv_shuffle_color(mv_ray_color a, lane_i lanes) {
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = lane_shuffle(a.color[c], lanes);
    a.transmittance = lane_shuffle(a.transmittance, lanes);
    return a;
}

/* The largest magnitude among a colour's channels over the background, and its part in the alpha.
 */
MV_INLINE lane_f mv_largest_channel(const mv_kernel_params *params, mv_ray_color a) {
    lane_f largest = lane_abs(a.transmittance) * (1.0f - params->background[3]);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        largest = lane_max(largest, lane_abs(a.color[c] + a.transmittance * params->background[c]));
    return largest;
}

/* before - 2 * middle + after, which is exactly 0 if the three are equal. */
MV_INLINE mv_ray_color mv_second_difference(mv_ray_color before, mv_ray_color middle,
                                            mv_ray_color after) {
    return mv_add_scaled(mv_add_scaled(before, lane_of(1.0f), after), lane_of(-2.0f), middle);
}

/* The index in the preview of the pixel that is nearest to a position in the picture. */
MV_INLINE lane_i mv_preview_index(const mv_kernel_params *params, lane_i column, lane_i row) {
    mv_rect rect = params->preview_rect;
    column = column + lane_count(column < rect.first[0]) - lane_count(column >= rect.end[0]);
    row = row + lane_count(row < rect.first[1]) - lane_count(row >= rect.end[1]);
    return (row - rect.first[1]) * params->width + column;
}

/* The preview at a pixel that lies within its rectangle, or next to it. */
MV_INLINE mv_ray_color mv_preview_at(const mv_kernel_params *params, lane_i column, lane_i row) {
    mv_lane_float4 kept = mv_fetch_float4(params->preview, mv_preview_index(params, column, row));
    mv_ray_color color = {{kept.at[1], kept.at[2], kept.at[3]}, kept.at[0]};
    return color;
}

/* The number of rays along each side of a pixel in the first sweep. */
MV_INLINE lane_f mv_grid_side(const mv_kernel_params *params, lane_i column, lane_i row) {
    lane_f side = lane_of((float)params->supersample);
    if (!MV_HAS(params, MV_FINE) || !params->minified[0].supersample)
        return side;
    MV_UNROLL
    for (int i = 0; i < MV_MINIFIED_AREAS; i++) {
        mv_rect rect = params->minified[i].rect;
        lane_mask is_inside = (column >= rect.first[0]) & (column < rect.end[0]) &
                              (row >= rect.first[1]) & (row < rect.end[1]);
        side =
            lane_max(side, lane_keep(is_inside, lane_of((float)params->minified[i].supersample)));
    }
    return side;
}

MV_INLINE int mv_quads_per_pixel(int round) {
    return round == MV_ROUND_FIRST_QUAD ? 1 : 3;
}

MV_INLINE void mv_begin_quads(mv_pixel_sampler *sampler, int round, lane_mask chosen) {
    sampler->round = round;
    sampler->chosen = lane_ballot(chosen);
    sampler->next = 0;
    sampler->count = lane_bit_count(sampler->chosen) * mv_quads_per_pixel(round);
}

/* Starts the second sweep. The sum becomes the preview, or for a pixel that gets no quad its final
 * colour. */
MV_INLINE void mv_begin_antialiasing(const mv_kernel_params *params, lane_i column, lane_i row,
                                     lane_mask is_drawn, mv_pixel_sampler *sampler) {
    mv_ray_color own = mv_preview_at(params, column, row), laplacian = mv_zero_color();
    lane_f contrast = lane_of(0.0f);
    MV_UNROLL
    for (int i = 0; i < 4; i++) { /* along the row, the column and the two diagonals */
        int across = i == 1 ? 0 : i == 3 ? -1 : 1, down = i != 0;
        mv_ray_color difference =
            mv_second_difference(mv_preview_at(params, column - across, row - down), own,
                                 mv_preview_at(params, column + across, row + down));
        contrast =
            lane_max(contrast, mv_largest_channel(params, difference) * (i < 2 ? 1.0f : 0.5f));
        if (i < 2)
            laplacian = mv_add_scaled(laplacian, lane_of(1.0f), difference);
    }
    lane_f rays = sampler->side * sampler->side;
    sampler->is_contrasty =
        is_drawn & (sampler->side < (float)MV_EDGE_SUPERSAMPLE) &
        (contrast > MV_LEAST_CONTRAST + MV_RELATIVE_CONTRAST * mv_largest_channel(params, own));
    sampler->sum = mv_add_scaled(
        own, lane_keep(lane_not(sampler->is_contrasty), (1.0f / 24) / rays), laplacian);
    mv_begin_quads(sampler, MV_ROUND_FIRST_QUAD, sampler->is_contrasty);
}

/* Gives quads to only some of the pixels that need them, and leaves the rest to other packets. */
MV_INLINE void mv_limit_quads(mv_pixel_sampler *sampler, lane_mask is_own) {
    sampler->is_contrasty = sampler->is_contrasty & is_own;
    mv_begin_quads(sampler, MV_ROUND_FIRST_QUAD, sampler->is_contrasty);
}

/* A lane beyond the region repeats the pixel at its edge. */
MV_INLINE mv_pixel_sampler mv_begin_pixels(const mv_kernel_params *params, lane_i column,
                                           lane_i row) {
    lane_mask is_drawn = (column < params->region.end[0]) & (row < params->region.end[1]);
    lane_f left = lane_min(lane_to_float(column), lane_of((float)(params->region.end[0] - 1)));
    lane_f top = lane_min(lane_to_float(row), lane_of((float)(params->region.end[1] - 1)));
    mv_pixel_sampler sampler = {left - 0.5f * (float)params->width,
                                top - 0.5f * (float)params->height,
                                mv_grid_side(params, lane_truncate(left), lane_truncate(top)),
                                mv_zero_color(),
                                MV_ROUND_GRID,
                                0,
                                params->supersample * params->supersample,
                                0,
                                left < 0.0f,
                                left < 0.0f,
                                mv_zero_color()};
    if (MV_HAS(params, MV_FINE) && params->antialiases)
        mv_begin_antialiasing(params, lane_truncate(left), lane_truncate(top), is_drawn, &sampler);
    else if (MV_HAS(params, MV_FINE) && params->minified[0].supersample)
        sampler.count = (int)lane_reduce_max(sampler.side * sampler.side);
    return sampler;
}

MV_INLINE bool mv_traces_quads(const mv_kernel_params *params) {
    return MV_HAS(params, MV_FINE) && params->antialiases;
}

/* Whether there are more rays to trace. Between passes over slabs of depth it is not yet known
 * which pixels have an edge, so with passes all four quads are traced for each pixel that gets one.
 */
MV_INLINE bool mv_has_rays(const mv_kernel_params *params, mv_pixel_sampler *sampler) {
    if (mv_traces_quads(params) && sampler->round == MV_ROUND_FIRST_QUAD &&
        sampler->next >= sampler->count)
        mv_begin_quads(sampler, MV_ROUND_OTHER_QUADS,
                       MV_HAS_PASSES ? sampler->is_contrasty : sampler->is_edge);
    return sampler->next < sampler->count;
}

/* The next quads that a packet traces. */
typedef struct {
    lane_i owner,
        quad; /* the lane of the pixel that this lane traces for, and which of its quads */
    /* The place of this lane's own pixel's first quad among them. It is out of range if the pixel
     * has no quad there. */
    lane_i own_place;
} mv_quad_batch;

/* Spare lanes repeat the round's last quad. */
MV_INLINE mv_quad_batch mv_next_quads(const mv_pixel_sampler *sampler) {
    int each = mv_quads_per_pixel(sampler->round), place = -sampler->next;
    lane_i none = lane_of_int(0), wanted = lane_index() >> 2;
    mv_quad_batch batch = {none, none, lane_of_int(MV_LANES)};
    for (unsigned left = sampler->chosen; left && place < MV_QUADS_PER_PACKET;
         left &= left - 1, place += each) {
        int lane = lane_lowest_bit(left);
        lane_i is_reached = lane_count(wanted >= place);
        batch.owner = batch.owner + is_reached * (lane - batch.owner);
        batch.quad = batch.quad + is_reached * (wanted - place - batch.quad);
        batch.own_place = batch.own_place + lane_count(lane_index() == lane) * (place - MV_LANES);
    }
    batch.quad = each == 1 ? none : (batch.quad + 1) & 3;
    return batch;
}

/* The positions in the picture of the next rays. */
MV_INLINE void mv_next_positions(const mv_kernel_params *params, const mv_pixel_sampler *sampler,
                                 lane_f *x, lane_f *y) {
    if (!mv_traces_quads(params)) {
        lane_f index =
            lane_min(lane_of((float)sampler->next), sampler->side * sampler->side - 1.0f);
        lane_f down = lane_floor((index + 0.5f) / sampler->side);
        *x = sampler->left + (index - down * sampler->side + 0.5f) / sampler->side;
        *y = sampler->top + (down + 0.5f) / sampler->side;
        return;
    }
    /* A quad has one ray in each row and each column of the grid: the first has the columns 1, 3, 0
     * and 2, and the others are shifted along the rows. */
    mv_quad_batch batch = mv_next_quads(sampler);
    lane_i down = lane_index() & 3, across = (1 + 2 * down - (down >> 1) + batch.quad) & 3;
    *x = lane_shuffle(sampler->left, batch.owner) + (lane_to_float(across) + 0.5f) * 0.25f;
    *y = lane_shuffle(sampler->top, batch.owner) + (lane_to_float(down) + 0.5f) * 0.25f;
}

/* Gives each pixel the quads that were traced for it. */
MV_INLINE void mv_add_quads(const mv_kernel_params *params, mv_pixel_sampler *sampler,
                            mv_ray_color traced) {
    /* Lanes 0 and 3 of a quad, and lanes 1 and 2, lie opposite each other in the first quad. */
    mv_ray_color pairs =
        mv_add_scaled(traced, lane_of(1.0f), mv_shuffle_color(traced, lane_index() ^ 3));
    lane_i own_place = mv_next_quads(sampler).own_place;
    int each = mv_quads_per_pixel(sampler->round);
    MV_NO_UNROLL
    for (int i = 0; i < each; i++) {
        lane_i place = own_place + i, lane = (place * 4) & (MV_LANES - 1);
        lane_mask is_there = (place >= 0) & (place < MV_QUADS_PER_PACKET);
        mv_ray_color one = mv_shuffle_color(pairs, lane), other = mv_shuffle_color(pairs, lane + 1);
        mv_ray_color quad = mv_add_scaled(one, lane_of(1.0f), other);
        if (sampler->round == MV_ROUND_OTHER_QUADS) {
            sampler->quads =
                mv_select_color(is_there & sampler->is_edge,
                                mv_add_scaled(sampler->quads, lane_of(1.0f), quad), sampler->quads);
            continue;
        }
        lane_f contrast = lane_max(
            mv_largest_channel(params, mv_add_scaled(one, lane_of(-2.0f), sampler->sum)),
            mv_largest_channel(params, mv_add_scaled(other, lane_of(-2.0f), sampler->sum)));
        sampler->quads = mv_select_color(is_there, quad, sampler->quads);
        sampler->is_edge = sampler->is_edge | (is_there & (contrast > MV_EDGE_CONTRAST));
    }
    sampler->next += MV_QUADS_PER_PACKET;
}

/* Takes the colours of the rays at mv_next_positions. */
MV_INLINE void mv_add_rays(const mv_kernel_params *params, mv_pixel_sampler *sampler,
                           mv_ray_color traced) {
    if (mv_traces_quads(params)) {
        mv_add_quads(params, sampler, traced);
        return;
    }
    lane_mask is_own = lane_of((float)sampler->next++) < sampler->side * sampler->side;
    sampler->sum = mv_add_scaled(sampler->sum, lane_keep(is_own, lane_of(1.0f)), traced);
}

MV_INLINE mv_ray_color mv_divide_color(mv_ray_color sum, lane_f count) {
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        sum.color[c] = sum.color[c] / count;
    sum.transmittance = sum.transmittance / count;
    return sum;
}

/* Each pixel's colour, once all rays are traced. */
MV_INLINE mv_ray_color mv_mean_of_rays(const mv_kernel_params *params,
                                       const mv_pixel_sampler *sampler) {
    lane_f rays = sampler->side * sampler->side;
    if (!mv_traces_quads(params))
        return mv_divide_color(sampler->sum, rays);
    if (!lane_any(sampler->is_contrasty))
        return sampler->sum;
    lane_f grid_rays = lane_keep(lane_not(sampler->is_edge), rays);
    mv_ray_color mean =
        mv_divide_color(mv_add_scaled(sampler->quads, grid_rays, sampler->sum),
                        grid_rays + lane_select(sampler->is_edge, lane_of(16.0f), lane_of(4.0f)));
    return mv_select_color(sampler->is_contrasty, mean, sampler->sum);
}

#endif
