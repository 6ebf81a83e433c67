/* A tile's packets, and a row of probes, for any vector width. */
#ifndef MV_CPU_TILE_H
#define MV_CPU_TILE_H

#include "cpu/fetch.h"
#include "kernel/pixel.h"
#include "kernel/probe.h"
#include "render/shot.h"

enum {
    PACKET_WIDTH = MV_LANES == 4 ? 2 : 4,
    PACKET_HEIGHT = MV_LANES / PACKET_WIDTH,
};

MV_INLINE lane_mask mv_touch_packet(const mv_frame *frame, const mv_list *list, int first) {
    lane_mask touches = {0};
    for (int lane = 0; lane < MV_LANES && first + lane < list->count; lane++)
        touches[lane] = -mv_entry_touches(frame, list, first + lane);
    return touches;
}

/* Each lane's pixel as PNG has it: its first four bytes, then the rest. */
typedef struct {
    lane_offsets words[2];
} packet_bytes;

MV_INLINE packet_bytes pack_pixels(const mv_frame *frame, mv_light light) {
    lane_i channels[4];
    mv_resolve(frame, light, channels);
    lane_u words[2] = {{0}, {0}};
    MV_UNROLL
    for (int c = 0; c < 4; c++) {
        lane_u value = (lane_u)channels[c];
        if (frame->bytes_per_channel == 1)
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

MV_INLINE size_t bytes_a_pixel(const mv_frame *frame) {
    return (size_t)frame->channels * (size_t)frame->bytes_per_channel;
}

MV_INLINE unsigned char *pixel_at(const mv_frame *frame, unsigned char *pixels, int x, int y) {
    return pixels + (size_t)(y - frame->region.first[1]) * mv_row_bytes(frame) +
           (size_t)x * bytes_a_pixel(frame);
}

static void put_packet(const mv_frame *frame, const packet_bytes *packet, mv_rect place,
                       unsigned char *pixels) {
    size_t bytes = bytes_a_pixel(frame), row_bytes = mv_row_bytes(frame);
    place = mv_rect_within(place, frame->region);
    int columns = mv_rect_side(place, 0), rows = mv_rect_side(place, 1);
    pixels = pixel_at(frame, pixels, place.first[0], place.first[1]);
    /* Constants turn the usual cases into plain stores. */
    if (columns == PACKET_WIDTH && bytes == 3)
        put_rows(packet, PACKET_WIDTH, rows, 3, row_bytes, pixels);
    else if (columns == PACKET_WIDTH && bytes == 4)
        put_rows(packet, PACKET_WIDTH, rows, 4, row_bytes, pixels);
    else
        put_rows(packet, columns, rows, bytes, row_bytes, pixels);
}

static __attribute__((noinline)) packet_bytes draw_packet(const mv_frame *frame,
                                                          const mv_list *list) {
    lane_i column = list->pixels.first[0] + lane_index() % PACKET_WIDTH;
    lane_i row = list->pixels.first[1] + lane_index() / PACKET_WIDTH;
    return pack_pixels(frame, mv_pixel_light(frame, list, column, row, NULL));
}

MV_INLINE void draw_tile(const mv_frame *frame, int tile, float *scratch, unsigned char *pixels) {
    unsigned first = frame->tile_starts[tile], count = frame->tile_starts[tile + 1] - first;
    unsigned padded = (count + MV_LANES - 1) / MV_LANES * MV_LANES;
    mv_memos memos;
    mv_list list = {frame->tile_layers + first,
                    (int)count,
                    .wake = scratch,
                    .cuts = scratch + padded,
                    .group_notes = scratch + 2 * (size_t)padded,
                    .notes = scratch + 3 * (size_t)padded,
                    .memos = &memos};
    int left = frame->region.first[0] + tile % frame->tile_columns * MV_TILE;
    int top = frame->region.first[1] + tile / frame->tile_columns * MV_TILE;
    mv_rect area =
        mv_rect_within((mv_rect){{left, top}, {left + MV_TILE, top + MV_TILE}}, frame->region);
    /* All rows of an empty tile are alike. */
    int drawn = count ? area.end[1] : top + 1;
    for (int y = top; y < drawn; y += PACKET_HEIGHT) {
        for (int x = left; x < area.end[0]; x += PACKET_WIDTH) {
            list.pixels = (mv_rect){{x, y}, {x + PACKET_WIDTH, y + PACKET_HEIGHT}};
            packet_bytes packet = draw_packet(frame, &list);
            put_packet(frame, &packet, list.pixels, pixels);
        }
    }
    for (int y = drawn; y < area.end[1]; y++)
        memcpy(pixel_at(frame, pixels, left, y), pixel_at(frame, pixels, left, top),
               (size_t)mv_rect_side(area, 0) * bytes_a_pixel(frame));
}

MV_INLINE void probe_row(const mv_frame *frame, const mv_layer *layer, const mv_probe_row *row,
                         float *amounts) {
    for (int first = 0; first < row->count; first += MV_LANES)
        lane_store(amounts + first,
                   mv_probe_points(frame, layer, row, lane_to_float(first + lane_index())));
}

#endif
