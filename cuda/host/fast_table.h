/* A fast path for the GPU's default mode: the media's transfer functions as two-dimensional
 * pre-integration tables (Engel et al. 2001), so that one filtered fetch classifies a segment.
 *
 * Such a table has evenly spaced nodes, and so blurs what lies between two of them. A plan uses
 * them only if that is too little to see in every one of its media. */
#ifndef MV_HOST_FAST_TABLE_H
#define MV_HOST_FAST_TABLE_H

#include "plan/plan.h"

enum { MV_MAX_SAMPLED_TABLES = 16, MV_MAX_TABLE_SIDE = 512 };

/* One transfer function, sampled at evenly spaced nodes from `range.low` to `range.high`. */
typedef struct {
    const mv_tf_table *table;
    unsigned first_piece; /* of the layers that have it */
    mv_table_range range;
    float values[MV_MAX_TABLE_SIDE][4];
    double sums[MV_MAX_TABLE_SIDE][4]; /* the integral up to each node, with nodes 1 apart */
} mv_sampled_table;

typedef struct {
    mv_sampled_table *all; /* for free() */
    size_t count;          /* 0 if the kernel is to search the pieces instead */
    size_t side;           /* the number of nodes in each */
} mv_sampled_tables;

/* Samples the tables of a plan's media, if they are few enough, accurate enough, and fit into
 * `room` bytes. */
bool mv_sample_tables(mv_sampled_tables *tables, const mv_plan *plan, size_t room, mv_error *error);

/* A texel has four half-precision floats. */
static inline size_t mv_table_row_bytes(const mv_sampled_tables *tables) {
    return tables->side * 4 * sizeof(uint16_t);
}

static inline size_t mv_table_texture_bytes(const mv_sampled_tables *tables) {
    return tables->count * tables->side * mv_table_row_bytes(tables);
}

/* Equal hashes mean equal texels. */
uint64_t mv_hash_sampled_tables(const mv_sampled_tables *tables);

/* Writes a square of texels for each table. Texel (i, j) is the mean from node i to node j. */
void mv_write_table_texels(const mv_sampled_tables *tables, uint16_t *texels);

/* Tells a layer where its table lies in the texture, if it has one there. */
void mv_adapt_table(const mv_sampled_tables *tables, mv_layer *layer);

#endif
