#include "host/fast_table.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/hash.h"
#include "base/memory.h"

enum {
    LEAST_SIDE = 256,
    /* The accuracy is tested on this many voxels of the plan, and on at least a few of each
     * layer. */
    TESTED_VOXELS = 2048,
    LEAST_TESTED_VOXELS = 16,
    /* The length, in voxels, of the uniform region through which an error is judged. */
    LONG_PATH = 32,
};

/* The largest error in opacity at any value, as a fraction of the table's highest opacity. */
#define MAX_LOCAL_ERROR 0.03
/* The largest root-mean-square error in a colour, over a layer's own voxels. */
#define MAX_MEAN_ERROR (1.0 / 255)
/* The highest extinction becomes this texel, which leaves half-precision floats the most room. */
#define HIGHEST_TEXEL 32768

/* The four channels of a transfer function; or one, and zeros. */
typedef struct {
    double at[4];
} channels;

static channels value_in(const mv_tf_table *table, size_t piece, double tf_coord) {
    channels value = {{0}};
    for (int c = 0; c < table->channels; c++)
        value.at[c] = fmax(
            mv_piece_value(mv_tf_table_piece(table, piece) + c, tf_coord - table->starts[piece]),
            0);
    return value;
}

/* The true mean of the table between two tf coordinates, in rising order. Simpson's rule is exact
 * for its pieces. */
static channels true_mean(const mv_tf_table *table, double from, double to) {
    size_t piece = mv_tf_table_find(table, from);
    if (!(from < to))
        return value_in(table, piece, from);
    channels mean = {{0}};
    for (double start = from; start < to; piece++) {
        double end = piece + 1 < table->count ? fmin(table->starts[piece + 1], to) : to;
        for (int i = 0; i < 3; i++) {
            channels value = value_in(table, piece, start + (end - start) * i / 2);
            for (int c = 0; c < 4; c++)
                mean.at[c] += value.at[c] * (i == 1 ? 4 : 1) / 6 * (end - start) / (to - from);
        }
        start = end;
    }
    return mean;
}

static bool has_clear_part(const mv_tf_table *table, double from, double to) {
    for (size_t i = 0; i < table->clear_count; i++)
        if (isfinite(table->clear[i].high - table->clear[i].low) && table->clear[i].low < to &&
            table->clear[i].high > from)
            return true;
    return false;
}

static void sample_table(mv_sampled_table *sampled, size_t side) {
    const mv_tf_table *table = sampled->table;
    mv_value_range changes = mv_tf_table_changes(table);
    double low = changes.low, high = changes.high > low ? changes.high : low + 1;
    double spacing = (high - low) / (double)(side - 1);
    channels below = value_in(table, 0, low), above = value_in(table, table->count - 1, high);
    mv_table_range *range = &sampled->range;
    /* The range ends a little early, so that a value exactly at its end counts as above it. */
    *range = (mv_table_range){.low = (float)low,
                              .high = (float)(high - spacing / 1024),
                              .gain = (float)(1 / spacing),
                              .peak = (float)fmax(table->max_extinction, 1e-30)};
    range->per_texel = range->peak / HIGHEST_TEXEL;
    for (size_t i = 0; i < side; i++) {
        double node = low + spacing * (double)i;
        /* Filtering must not spread anything into a transparent range. */
        bool is_clear = has_clear_part(table, node - spacing, node);
        bool is_beside_clear = is_clear || has_clear_part(table, node, node + spacing);
        double inside = fmin(node, range->high);
        channels value = true_mean(table, inside, inside);
        channels mean = true_mean(table, node - spacing, node);
        for (int c = 0; c < 4; c++) {
            sampled->values[i][c] = is_beside_clear ? 0 : (float)value.at[c];
            sampled->sums[i][c] = i ? sampled->sums[i - 1][c] + (is_clear ? 0 : mean.at[c]) : 0;
        }
    }
    for (int c = 0; c < 4; c++) {
        range->below[c] = (float)below.at[c];
        range->above[c] = (float)above.at[c];
    }
}

static double texel_at(const mv_sampled_table *sampled, size_t i, size_t j, int c) {
    return i == j ? sampled->values[i][c]
                  : (sampled->sums[j][c] - sampled->sums[i][c]) / ((double)j - (double)i);
}

/* What mv_fetch_preintegrated gives for two tf coordinates, in rising order. */
static channels sampled_mean(const mv_sampled_table *sampled, size_t side, double from, double to) {
    const mv_table_range *range = &sampled->range;
    double below = mv_clamp((range->low - from) / (to - from + 1e-20), 0, 1);
    double above = mv_clamp((to - range->high) / (to - from + 1e-20), 0, 1);
    double last = (double)side - 1.000001;
    double x = mv_clamp((from - range->low) * range->gain, 0, last);
    double y = mv_clamp((to - range->low) * range->gain, 0, last);
    channels mean;
    for (int c = 0; c < 4; c++) {
        mean.at[c] = below * range->below[c] + above * range->above[c];
        for (size_t corner = 0; corner < 4; corner++) {
            size_t i = (size_t)x + corner % 2, j = (size_t)y + corner / 2;
            mean.at[c] += (1 - below - above) * (1 - fabs(x - (double)i)) *
                          (1 - fabs(y - (double)j)) * texel_at(sampled, i, j, c);
        }
    }
    return mean;
}

static double opacity_of(double depth) {
    return depth < 1e-6 ? depth : 1 - mv_exp(-fmin(depth, 100));
}

/* The largest difference in opacity or colour between two media, over `length` times the distance
 * that their extinctions refer to. */
static double visible_error(channels a, channels b, double length) {
    double gain_a = opacity_of(a.at[0] * length) / fmax(a.at[0], 1e-300);
    double gain_b = opacity_of(b.at[0] * length) / fmax(b.at[0], 1e-300), error = 0;
    for (int c = 0; c < 4; c++)
        error = mv_max(error, fabs(a.at[c] * gain_a - b.at[c] * gain_b));
    return error;
}

/* Tests the table at the start of each piece and at its middle, since errors peak at kinks. */
static bool follows_pieces(const mv_sampled_table *sampled, size_t side) {
    const mv_tf_table *table = sampled->table;
    for (size_t i = 2; i + 2 < 2 * table->count; i++) {
        double tf_coord = table->starts[i / 2] / 2.0 + table->starts[(i + 1) / 2] / 2.0;
        double error = visible_error(true_mean(table, tf_coord, tf_coord),
                                     sampled_mean(sampled, side, tf_coord, tf_coord), 1);
        if (!(error <= MAX_LOCAL_ERROR * opacity_of(table->max_extinction)))
            return false;
    }
    return true;
}

/* Tests the table on segments between neighbouring voxels. In a uniform region, even a small error
 * at one value adds up along the ray. */
static bool suits_voxels(const mv_sampled_table *sampled, size_t side, const mv_plan *plan,
                         const mv_plan_layer *planned) {
    const mv_sampler *sampler = &planned->layer.sampler;
    size_t piece_count;
    const mv_grid *pieces = mv_grid_pieces(plan->grids[sampler->grid], &piece_count);
    double voxel = mv_length(planned->box_to_world.axis[0]) / planned->appearance->distance;
    size_t count = mv_larger(TESTED_VOXELS / plan->layer_count, LEAST_TESTED_VOXELS);
    double squares = 0;
    for (size_t i = 0; piece_count && i < count; i++) {
        const mv_grid *grid = &pieces[i % piece_count];
        size_t index = MV_HASH(0, i) % mv_grid_count(grid);
        double ends[2];
        for (size_t n = 0; n < 2; n++) {
            double value = mv_voxel_at(grid->voxels, grid->type, (index + n) % mv_grid_count(grid));
            ends[n] = (float)((value - sampler->wide_offset) * sampler->wide_scale);
        }
        if (!isfinite(ends[0] + ends[1]))
            continue;
        double from = fmin(ends[0], ends[1]), to = fmax(ends[0], ends[1]);
        channels wanted = true_mean(sampled->table, from, to);
        channels found = sampled_mean(sampled, side, from, to);
        double error = fmax(visible_error(wanted, found, voxel),
                            visible_error(wanted, found, voxel * LONG_PATH));
        squares += error * error;
    }
    return squares <= (double)count * MAX_MEAN_ERROR * MAX_MEAN_ERROR;
}

/* The index of a layer's table, or the count if it is not among them. */
static size_t index_of(const mv_sampled_tables *tables, const mv_layer *layer) {
    size_t index = 0;
    while (index < tables->count && tables->all[index].first_piece != layer->tf.first_piece)
        index++;
    return index;
}

static bool sample_accurately(mv_sampled_tables *tables, const mv_plan *plan) {
    for (size_t i = 0; i < tables->count; i++) {
        sample_table(&tables->all[i], tables->side);
        tables->all[i].range.slice = (int)i;
        if (!follows_pieces(&tables->all[i], tables->side))
            return false;
    }
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *planned = &plan->layers[i];
        if ((planned->layer.flags & MV_TABLE) &&
            !suits_voxels(&tables->all[index_of(tables, &planned->layer)], tables->side, plan,
                          planned))
            return false;
    }
    return true;
}

/* Lists the plan's different tables. False if it has too many, or one with more pieces than
 * nodes. */
static bool list_tables(mv_sampled_tables *tables, const mv_plan *plan) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_layer *layer = &plan->layers[i].layer;
        if (!(layer->flags & MV_TABLE) || index_of(tables, layer) < tables->count)
            continue;
        if (tables->count == MV_MAX_SAMPLED_TABLES || plan->tables[i].count > MV_MAX_TABLE_SIDE)
            return false;
        tables->all[tables->count].table = &plan->tables[i];
        tables->all[tables->count++].first_piece = layer->tf.first_piece;
    }
    return true;
}

bool mv_sample_tables(mv_sampled_tables *tables, const mv_plan *plan, size_t room,
                      mv_error *error) {
    size_t most = mv_smaller(plan->layer_count, MV_MAX_SAMPLED_TABLES);
    *tables = (mv_sampled_tables){.all = mv_alloc(most, sizeof *tables->all, error)};
    if (!tables->all)
        return false;
    bool is_listed = list_tables(tables, plan);
    for (tables->side = LEAST_SIDE; is_listed && tables->side <= MV_MAX_TABLE_SIDE;
         tables->side *= 2)
        if (mv_table_texture_bytes(tables) <= room && sample_accurately(tables, plan))
            return true;
    tables->count = 0;
    return true;
}

uint64_t mv_hash_sampled_tables(const mv_sampled_tables *tables) {
    uint64_t hash = 0;
    for (size_t i = 0; i < tables->count; i++) {
        const mv_sampled_table *sampled = &tables->all[i];
        hash = MV_HASH(hash, sampled->range.peak);
        hash = mv_hash_bytes(hash, sampled->values, tables->side * sizeof *sampled->values);
        hash = mv_hash_bytes(hash, sampled->sums, tables->side * sizeof *sampled->sums);
    }
    return hash;
}

/* Rounds to half precision. What is too small for a normal number becomes 0. */
static uint16_t to_half(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value < 0x1p-14F ? 0 : (uint16_t)((bits - ((127U - 15) << 23) + (1U << 12)) >> 13);
}

void mv_write_table_texels(const mv_sampled_tables *tables, uint16_t *texels) {
    for (size_t t = 0; t < tables->count; t++) {
        const mv_sampled_table *sampled = &tables->all[t];
        double gain = 1.0 / sampled->range.per_texel;
        for (size_t j = 0; j < tables->side; j++)
            for (size_t i = 0; i < tables->side; i++)
                for (int c = 0; c < 4; c++)
                    *texels++ = to_half((float)(gain * texel_at(sampled, i, j, c)));
    }
}

void mv_adapt_table(const mv_sampled_tables *tables, mv_layer *layer) {
    size_t index = index_of(tables, layer);
    if (index < tables->count)
        layer->table_range = tables->all[index].range;
}
