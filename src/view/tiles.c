#include "view/tiles.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* The tiles that hold any of these pixels. */
static mv_rect tiles_of(const mv_kernel_params *params, mv_rect pixels) {
    mv_rect tiles = mv_rect_intersect(pixels, params->region);
    if (mv_rect_is_empty(tiles))
        return (mv_rect){{0}, {0}};
    for (int a = 0; a < 2; a++) {
        tiles.first[a] = (tiles.first[a] - params->region.first[a]) / MV_TILE;
        tiles.end[a] = (tiles.end[a] - params->region.first[a] + MV_TILE - 1) / MV_TILE;
    }
    return tiles;
}

/* Counts the layers that touch each tile, as a summed-area table: marks the four corners of each
 * layer's rectangle, then sums along the rows and down the columns. `lengths` starts as zeros, and
 * has room for one more row and one more tile. */
static void count_layers(const mv_kernel_params *params, const mv_rect *rects, size_t count,
                         size_t tile_count, unsigned *lengths) {
    size_t columns = (size_t)params->tile_columns;
    for (size_t layer = 0; layer < count; layer++) {
        mv_rect tiles = tiles_of(params, rects[layer]);
        unsigned *top = lengths + (size_t)tiles.first[1] * columns;
        unsigned *bottom = lengths + (size_t)tiles.end[1] * columns;
        top[tiles.first[0]]++;
        top[tiles.end[0]]--;
        bottom[tiles.first[0]]--;
        bottom[tiles.end[0]]++;
    }
    for (size_t tile = 1; tile < tile_count; tile++)
        lengths[tile] += lengths[tile - 1];
    for (size_t tile = columns; tile < tile_count; tile++)
        lengths[tile] += lengths[tile - columns];
}

/* Appends each layer to the lists of its tiles. places[tile] is where a tile's next entry goes. */
static void fill_lists(const mv_kernel_params *params, const mv_rect *rects, size_t count,
                       unsigned *restrict places, unsigned *restrict listed) {
    for (size_t layer = 0; layer < count; layer++) {
        mv_rect tiles = tiles_of(params, rects[layer]);
        for (int y = tiles.first[1]; y < tiles.end[1]; y++)
            for (int x = tiles.first[0]; x < tiles.end[0]; x++)
                listed[places[y * params->tile_columns + x]++] = (unsigned)layer;
    }
}

bool mv_tiles_list(mv_tiles *tiles, mv_kernel_params *params, const mv_rect *rects, size_t count,
                   mv_error *error) {
    params->tile_columns = (mv_rect_side(params->region, 0) + MV_TILE - 1) / MV_TILE;
    tiles->count = (size_t)params->tile_columns *
                   mv_divide_up((size_t)mv_rect_side(params->region, 1), MV_TILE);
    size_t room = tiles->count + (size_t)params->tile_columns + 2;
    if (!mv_reserve(&tiles->starts, &tiles->starts_capacity, room, sizeof *tiles->starts, error))
        return false;
    /* Each tile's write position is stored one entry on, so that once the lists are filled it is
     * the next tile's start. */
    unsigned *places = tiles->starts + 1;
    memset(tiles->starts, 0, room * sizeof *places);
    count_layers(params, rects, count, tiles->count, places);
    tiles->listed_count = tiles->longest_list = 0;
    for (size_t tile = 0; tile < tiles->count; tile++) {
        size_t length = places[tile];
        places[tile] = (unsigned)tiles->listed_count;
        tiles->listed_count += length;
        tiles->longest_list = length > tiles->longest_list ? length : tiles->longest_list;
    }
    if (tiles->listed_count > UINT_MAX)
        return mv_fail_memory(error, tiles->listed_count * sizeof *tiles->layers);
    if (!mv_reserve(&tiles->layers, &tiles->listed_capacity, tiles->listed_count + 1,
                    sizeof *tiles->layers, error))
        return false;
    fill_lists(params, rects, count, places, tiles->layers);
    params->rects = rects;
    params->tile_starts = tiles->starts;
    params->tile_layers = tiles->layers;
    return true;
}

void mv_tiles_release(mv_tiles *tiles) {
    free(tiles->starts);
    free(tiles->layers);
    *tiles = (mv_tiles){0};
}
