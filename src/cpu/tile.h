/* Drawing a tile packet by packet, and answering an opacity query, for any vector width. */
#ifndef MV_CPU_TILE_H
#define MV_CPU_TILE_H

#include "cpu/fetch.h"
#include "kernel/pixel.h"
#include "kernel/slice_query.h"
#include "view/viewport.h"

enum {
    PACKET_WIDTH = MV_LANES == 4 ? 2 : 4,
    PACKET_HEIGHT = MV_LANES / PACKET_WIDTH,
};

MV_INLINE lane_mask mv_entries_in_packet(const mv_kernel_params *params, const mv_layer_list *list,
                                         int first) {
    lane_mask touches = {0};
    for (int lane = 0; lane < MV_LANES && first + lane < list->count; lane++)
        touches[lane] = -mv_entry_overlaps_packet(params, list, first + lane);
    return touches;
}

MV_INLINE const void *mv_geometry_memory(const mv_kernel_params *params,
                                         const mv_sampler *sampler) {
    return params->grids[sampler->grid].voxels;
}

MV_INLINE mv_indexed_point mv_load_point(const mv_indexed_point *point) {
    return *point;
}

/* Each lane's pixel in PNG's byte order: words[0] has its first four bytes, and words[1] the
 * rest. */
typedef struct {
    lane_offsets words[2];
} packet_bytes;

MV_INLINE packet_bytes pack_pixels(const mv_kernel_params *params, mv_ray_color gathered) {
    lane_i channels[4];
    mv_quantize_pixel(params, gathered, channels);
    lane_u words[2] = {{0}, {0}};
    MV_UNROLL
    for (int c = 0; c < 4; c++) {
        lane_u value = (lane_u)channels[c];
        if (params->bytes_per_channel == 1)
            words[0] |= value << 8 * c;
        else
            words[c / 2] |= (value >> 8 | (value & 0xff) << 8) << 16 * (c % 2);
    }
    return (packet_bytes){{{(lane_i)words[0]}, {(lane_i)words[1]}}};
}

MV_INLINE void put_rows(const packet_bytes *packet, int columns, int rows, size_t pixel_bytes,
                        size_t row_bytes, unsigned char *out) {
    for (int y = 0; y < rows; y++, out += row_bytes) {
        for (int x = 0; x < columns; x++) {
            int lane = y * PACKET_WIDTH + x;
            uint64_t pixel = (uint64_t)packet->words[1].at[lane] << 32 | packet->words[0].at[lane];
            memcpy(out + (size_t)x * pixel_bytes, &pixel, pixel_bytes);
        }
    }
}

MV_INLINE size_t bytes_per_pixel(const mv_kernel_params *params) {
    return (size_t)params->channels * (size_t)params->bytes_per_channel;
}

MV_INLINE unsigned char *pixel_at(const mv_kernel_params *params, unsigned char *pixels, int x,
                                  int y) {
    return pixels + (size_t)(y - params->region.first[1]) * mv_row_bytes(params) +
           (size_t)x * bytes_per_pixel(params);
}

/* Writes the pixels of a packet that covers `rect`, as far as they lie within the region. */
static void put_packet(const mv_kernel_params *params, const packet_bytes *packet, mv_rect rect,
                       unsigned char *pixels) {
    size_t bytes = bytes_per_pixel(params), row_bytes = mv_row_bytes(params);
    rect = mv_rect_intersect(rect, params->region);
    int columns = mv_rect_side(rect, 0), rows = mv_rect_side(rect, 1);
    pixels = pixel_at(params, pixels, rect.first[0], rect.first[1]);
    /* Constants turn the usual cases into plain stores. */
    if (columns == PACKET_WIDTH && bytes == 3)
        put_rows(packet, PACKET_WIDTH, rows, 3, row_bytes, pixels);
    else if (columns == PACKET_WIDTH && bytes == 4)
        put_rows(packet, PACKET_WIDTH, rows, 4, row_bytes, pixels);
    else
        put_rows(packet, columns, rows, bytes, row_bytes, pixels);
}

static __attribute__((noinline)) mv_ray_color trace_packet(const mv_kernel_params *params,
                                                           const mv_layer_list *list) {
    lane_i column = list->pixels.first[0] + lane_index() % PACKET_WIDTH;
    lane_i row = list->pixels.first[1] + lane_index() / PACKET_WIDTH;
    return mv_trace_pixel(params, list, mv_begin_pixels(params, column, row), NULL);
}

MV_INLINE mv_float4 *preview_at(const mv_kernel_params *params, int x, int y) {
    return params->preview + (size_t)(y - params->preview_rect.first[1]) * (size_t)params->width +
           x;
}

/* As put_packet, for the first sweep of a fine picture. */
static void put_preview(const mv_kernel_params *params, const mv_ray_color *packet, mv_rect rect) {
    rect = mv_rect_intersect(rect, params->region);
    for (int lane = 0; lane < MV_LANES; lane++) {
        int x = rect.first[0] + lane % PACKET_WIDTH, y = rect.first[1] + lane / PACKET_WIDTH;
        if (x < rect.end[0] && y < rect.end[1])
            *preview_at(params, x, y) =
                (mv_float4){{packet->transmittance[lane], packet->color[0][lane],
                             packet->color[1][lane], packet->color[2][lane]}};
    }
}

/* The body of each instruction set's mv_tile_fn. */
MV_INLINE void draw_tile(const mv_kernel_params *params, int tile, float *scratch,
                         unsigned char *pixels) {
    unsigned first = params->tile_starts[tile], count = params->tile_starts[tile + 1] - first;
    unsigned padded = (count + MV_LANES - 1) / MV_LANES * MV_LANES;
    mv_ray_cache ray_cache;
    mv_layer_list list = {params->tile_layers + first,
                          (int)count,
                          .next_t = scratch,
                          .next_split = scratch + padded,
                          .cached_group_ts = scratch + 2 * (size_t)padded,
                          .cached_ts = scratch + 3 * (size_t)padded,
                          .ray_cache = &ray_cache};
    int left = params->region.first[0] + tile % params->tile_columns * MV_TILE;
    int top = params->region.first[1] + tile / params->tile_columns * MV_TILE;
    mv_rect area =
        mv_rect_intersect((mv_rect){{left, top}, {left + MV_TILE, top + MV_TILE}}, params->region);
    /* A tile with no layers is all background, so its first row is drawn and then copied. */
    int drawn = count ? area.end[1] : top + 1;
    bool is_preview = MV_HAS(params, MV_FINE) && !params->antialiases;
    for (int y = top; y < drawn; y += PACKET_HEIGHT) {
        for (int x = left; x < area.end[0]; x += PACKET_WIDTH) {
            list.pixels = (mv_rect){{x, y}, {x + PACKET_WIDTH, y + PACKET_HEIGHT}};
            mv_ray_color colors = trace_packet(params, &list);
            if (is_preview) {
                put_preview(params, &colors, list.pixels);
            } else {
                packet_bytes packet = pack_pixels(params, colors);
                put_packet(params, &packet, list.pixels, pixels);
            }
        }
    }
    size_t columns = (size_t)mv_rect_side(area, 0);
    for (int y = drawn; y < area.end[1]; y++) {
        if (is_preview)
            memcpy(preview_at(params, left, y), preview_at(params, left, top),
                   columns * sizeof(mv_float4));
        else
            memcpy(pixel_at(params, pixels, left, y), pixel_at(params, pixels, left, top),
                   columns * bytes_per_pixel(params));
    }
}

/* The body of each instruction set's mv_opacity_fn. It writes whole vectors, so `amounts` needs
 * room for the count rounded up to a multiple of MV_LANES. */
MV_INLINE void sample_opacity_row(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_opacity_query *query, float *amounts) {
    for (int first = 0; first < query->count; first += MV_LANES)
        lane_store(amounts + first,
                   mv_opacity_at_points(params, layer, query, lane_to_float(first + lane_index())));
}

/* The body of each instruction set's mv_slice_fn. */
MV_INLINE void sample_slice_row(const mv_kernel_params *params, const mv_layer *layer,
                                const mv_opacity_query *query, mv_slice_samples *samples) {
    for (int first = 0; first < query->count; first += MV_LANES) {
        mv_rgba rgba =
            mv_slice_at_points(params, layer, query, lane_to_float(first + lane_index()));
        for (int c = 0; c < 4; c++)
            lane_store(samples->rgba[c] + first, c < 3 ? rgba.color[c] : rgba.alpha);
    }
}

#endif
