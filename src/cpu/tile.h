/* The CPU's side of the marcher, for any vector width: fetches, and a tile's packets. */
#ifndef MV_CPU_TILE_H
#define MV_CPU_TILE_H

#include "cpu/isa.h"
#include "cpu/lanes.h"
#include "kernel/pixel.h"

enum {
    PACKET_WIDTH = MV_LANES == 4 ? 2 : 4,
    PACKET_HEIGHT = MV_LANES / PACKET_WIDTH,
};

typedef uint32_t lane_u __attribute__((vector_size(4 * MV_LANES)));

MV_INLINE const mv_cpu_grid *grid_of(const mv_frame *frame, const mv_layer *layer) {
    return (const mv_cpu_grid *)frame->grids + layer->grid;
}

/* The integer of `bits` bits that starts at bit `first` of each word. */
MV_INLINE lane_f bit_field(lane_i words, int first, int bits, bool is_signed) {
    if (is_signed)
        return lane_to_float((lane_i)((lane_u)words << (32 - first - bits)) >> (32 - bits));
    return lane_to_float((lane_i)((lane_u)words >> first) & ((1 << bits) - 1));
}

MV_INLINE size_t place_of(const mv_cpu_grid *grid, const lane_i index[3], int lane) {
    return (size_t)index[0][lane] + (size_t)index[1][lane] * grid->row +
           (size_t)index[2][lane] * grid->slice;
}

/* The four bytes at each lane's voxel, counted from `base`. The buffers' slack covers the excess.
 */
MV_INLINE lane_i fetch_words(const mv_cpu_grid *grid, const unsigned char *base, int bytes,
                             const lane_i index[3]) {
    if (__builtin_expect(grid->is_large, false)) {
        lane_i words = {0};
        MV_NO_UNROLL
        for (int lane = 0; lane < MV_LANES; lane++)
            words[lane] = mv_load_word(base + place_of(grid, index, lane) * (size_t)bytes, 0);
        return words;
    }
    return lane_gather(base, (index[0] + index[1] * (int)grid->row + index[2] * (int)grid->slice) *
                                 bytes);
}

MV_INLINE void mv_fetch_cell(const mv_frame *frame, const mv_layer *layer, mv_type type,
                             const lane_i index[3], lane_f corners[8]) {
    const mv_cpu_grid *grid = grid_of(frame, layer);
    int bytes = type == MV_FLOAT32 ? 4 : type >= MV_INT16 ? 2 : 1;
    bool is_signed = type == MV_INT8 || type == MV_INT16;
    MV_UNROLL
    for (int c = 0; c < 8; c += 2) {
        const unsigned char *row =
            grid->voxels + ((c & 2 ? grid->row : 0) + (c & 4 ? grid->slice : 0)) * (size_t)bytes;
        lane_i words = fetch_words(grid, row, bytes, index);
        if (type == MV_FLOAT32) {
            corners[c] = lane_from_bits(words);
            corners[c + 1] = lane_from_bits(fetch_words(grid, row + 4, bytes, index));
        } else {
            corners[c] = bit_field(words, 0, 8 * bytes, is_signed);
            corners[c + 1] = bit_field(words, 8 * bytes, 8 * bytes, is_signed);
        }
    }
}

#define FETCH_GUARDED(constant, name, c_type)                                                      \
    case constant:                                                                                 \
        for (int lane = 0; lane < MV_LANES; lane++) {                                              \
            c_type value;                                                                          \
            memcpy(&value, grid->voxels + places[lane] * sizeof value, sizeof value);              \
            levels[lane] = mv_guarded_level(layer, (double)value);                                 \
        }                                                                                          \
        break;

static __attribute__((noinline)) lane_f fetch_guarded(const mv_cpu_grid *grid,
                                                      const mv_layer *layer, const lane_i *index) {
    size_t places[MV_LANES];
    float levels[MV_LANES] = {0};
    for (int lane = 0; lane < MV_LANES; lane++)
        places[lane] = place_of(grid, index, lane);
    switch (layer->type) {
        MV_VOXEL_TYPES(FETCH_GUARDED)
    default:
        break;
    }
    return lane_load(levels);
}

MV_INLINE lane_f mv_fetch_guarded(const mv_frame *frame, const mv_layer *layer,
                                  const lane_i index[3]) {
    return fetch_guarded(grid_of(frame, layer), layer, index);
}

#define SAMPLE_NARROW(constant, name, c_type)                                                      \
    case constant:                                                                                 \
        MV_NO_UNROLL                                                                               \
        for (int i = 0; i < count; i++)                                                            \
            levels[i] = mv_interpolate(frame, layer, constant, points[i]);                         \
        break;

static __attribute__((noinline)) void sample(const mv_frame *restrict frame,
                                             const mv_layer *restrict layer, int count,
                                             const mv_point *restrict points,
                                             lane_f *restrict levels) {
    switch (MV_HAS(layer, MV_GUARDED) ? MV_TYPE_COUNT : layer->type) {
        MV_NARROW_TYPES(SAMPLE_NARROW)
    default:
        for (int i = 0; i < count; i++)
            levels[i] = mv_interpolate_guarded(frame, layer, points[i]);
    }
}

MV_INLINE void mv_sample(const mv_frame *frame, const mv_layer *layer, int count,
                         const mv_point *points, lane_f *levels) {
    sample(frame, layer, count, points, levels);
}

MV_INLINE lane_f mv_fetch_clearance(const unsigned char *clearances, lane_i cell) {
    return bit_field(lane_gather(clearances, cell), 0, 8, false);
}

static void draw_packet(const mv_frame *frame, const mv_list *list, int left, int top,
                        unsigned char *pixels) {
    lane_i column = left + lane_index() % PACKET_WIDTH, row = top + lane_index() / PACKET_WIDTH;
    lane_i channels[4];
    mv_resolve(frame, mv_pixel_light(frame, list, column, row, NULL), channels);
    size_t pixel_bytes = (size_t)frame->channels * (size_t)frame->bytes_per_channel;
    for (int lane = 0; lane < MV_LANES; lane++) {
        if (column[lane] >= frame->region.end[0] || row[lane] >= frame->region.end[1])
            continue;
        size_t place = (size_t)(row[lane] - frame->region.first[1]) * (size_t)frame->width +
                       (size_t)column[lane];
        unsigned char *out = pixels + place * pixel_bytes;
        for (int c = 0; c < frame->channels; c++)
            out = mv_put_channel(frame, out, channels[c][lane]);
    }
}

MV_INLINE void draw_tile(const mv_frame *frame, int tile, float *scratch, unsigned char *pixels) {
    unsigned first = frame->tile_starts[tile], count = frame->tile_starts[tile + 1] - first;
    unsigned padded = (count + MV_LANES - 1) / MV_LANES * MV_LANES;
    mv_list list = {frame->tile_layers + first, (int)count, scratch, scratch + padded};
    const mv_rect *region = &frame->region;
    int left = region->first[0] + tile % frame->tile_columns * MV_TILE;
    int top = region->first[1] + tile / frame->tile_columns * MV_TILE;
    for (int y = top; y < top + MV_TILE && y < region->end[1]; y += PACKET_HEIGHT)
        for (int x = left; x < left + MV_TILE && x < region->end[0]; x += PACKET_WIDTH)
            draw_packet(frame, &list, x, y, pixels);
}

#endif
