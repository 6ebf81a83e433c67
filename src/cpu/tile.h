/* A tile's packets, and a row of probes, for any vector width. */
#ifndef MV_CPU_TILE_H
#define MV_CPU_TILE_H

#include "cpu/fetch.h"
#include "kernel/pixel.h"
#include "kernel/probe.h"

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

static void draw_packet(const mv_frame *frame, mv_list *list, int left, int top,
                        unsigned char *pixels) {
    lane_i column = left + lane_index() % PACKET_WIDTH, row = top + lane_index() / PACKET_WIDTH;
    list->pixels = (mv_rect){{left, top}, {left + PACKET_WIDTH, top + PACKET_HEIGHT}};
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
    mv_list list = {frame->tile_layers + first, (int)count, .wake = scratch,
                    .cuts = scratch + padded};
    const mv_rect *region = &frame->region;
    int left = region->first[0] + tile % frame->tile_columns * MV_TILE;
    int top = region->first[1] + tile / frame->tile_columns * MV_TILE;
    for (int y = top; y < top + MV_TILE && y < region->end[1]; y += PACKET_HEIGHT)
        for (int x = left; x < left + MV_TILE && x < region->end[0]; x += PACKET_WIDTH)
            draw_packet(frame, &list, x, y, pixels);
}

MV_INLINE void probe_row(const mv_frame *frame, const mv_layer *layer, const mv_probe_row *row,
                         float *amounts) {
    for (int first = 0; first < row->count; first += MV_LANES)
        lane_store(amounts + first,
                   mv_probe_points(frame, layer, row, lane_to_float(first + lane_index())));
}

#endif
