#include "plan/tf_table.h"

#include <float.h>
#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"

double mv_stored_value(const mv_grid *grid, double value) {
    double stored = (value - grid->intercept) / grid->slope;
    if (mv_grid_fits_float(grid))
        return (float)mv_clamp(stored, -FLT_MAX, FLT_MAX);
    return mv_clamp(stored, -MV_LARGEST_VALUE, MV_LARGEST_VALUE);
}

double mv_extinction_of(double opacity) {
    if (opacity < 1e-6)
        return opacity;
    return -mv_ln(fmax(1 - opacity, 1e-6));
}

bool mv_tf_table_of_labels(mv_tf_table *table, mv_tf_table_kind kind, const mv_label_style *styles,
                           size_t count, mv_error *error) {
    *table = (mv_tf_table){
        MV_TABLE_OF_LABELS, .scale = 1,
        .channels = 1,      .pieces = mv_alloc(count, sizeof(mv_piece), error),
        .count = count,     .clear = mv_alloc(count / 2 + 1, sizeof(mv_value_range), error)};
    if (!table->pieces || !table->clear)
        return false;
    for (size_t i = 0; i < count; i++) {
        const double *color = styles[i].color;
        double amount = kind == MV_TABLE_OF_EXTINCTION ? mv_extinction_of(color[3]) : color[3] > 0;
        table->pieces[i] = (mv_piece){{(float)amount, (float)(amount * color[0]),
                                       (float)(amount * color[1]), (float)(amount * color[2])}};
        table->max_extinction = fmax(table->max_extinction, amount);
        if (amount > 0)
            continue;
        if (!i || styles[i - 1].color[3] > 0)
            table->clear[table->clear_count++].low = (double)i - 0.001;
        table->clear[table->clear_count - 1].high = (double)i + 0.999; /* with any margin */
    }
    return true;
}

bool mv_tf_table_of_isovalue(mv_tf_table *table, double isovalue, const mv_grid *grid,
                             bool closes_inside, bool closes_outside, mv_error *error) {
    *table = (mv_tf_table){.offset = mv_stored_value(grid, isovalue),
                           .clear = mv_alloc(2, sizeof(mv_value_range), error)};
    double width = grid->finite.high / 2 - grid->finite.low / 2;
    table->scale = width > 1e-300 ? 0.5 / mv_power_of_two_below(width) : 1;
    if (!table->clear)
        return false;
    bool rises = grid->slope > 0;
    if (rises ? !closes_outside : !closes_inside)
        table->clear[table->clear_count++] = (mv_value_range){-INFINITY, rises ? -FLT_MIN : 0};
    if (rises ? !closes_inside : !closes_outside)
        table->clear[table->clear_count++] = (mv_value_range){rises ? 0 : FLT_MIN, INFINITY};
    return true;
}

mv_value_range mv_tf_table_changes(const mv_tf_table *table) {
    return (mv_value_range){table->starts[0], table->starts[table->count - 1]};
}

double mv_tf_table_max_extinction_in(const mv_tf_table *table, mv_value_range values) {
    if (mv_tf_table_hides(table, values))
        return 0;
    if (table->kind == MV_TABLE_OF_LABELS)
        return table->max_extinction;
    double low = mv_tf_table_tf_coord(table, values.low),
           high = mv_tf_table_tf_coord(table, values.high);
    double max_extinction = 0;
    for (size_t i = 0; i < table->count; i++) {
        const mv_piece *piece = mv_tf_table_piece(table, i);
        double start = table->starts[i], from = (i ? fmax(low, start) : low) - start;
        double to = (i + 1 < table->count ? fmin(high, table->starts[i + 1]) : high) - start;
        if (!(from <= to))
            continue;
        double apex =
            piece->at[3] < 0 ? mv_clamp(piece->at[2] / (-3.0 * piece->at[3]), from, to) : to;
        max_extinction = fmax(fmax(max_extinction, mv_piece_value(piece, apex)),
                              fmax(mv_piece_value(piece, from), mv_piece_value(piece, to)));
    }
    return max_extinction;
}

void mv_tf_table_clear_floor(mv_tf_table *table, int sign) {
    mv_value_range changes = mv_tf_table_changes(table);
    bool jumps = false;
    for (int c = 0; table->count > 1 && c < table->channels; c++)
        jumps |= mv_piece_value(&table->pieces[c], 0) !=
                 mv_piece_value(mv_tf_table_piece(table, 1) + c, 0);
    table->clear_count = sign != 0;
    table->clear[0] =
        sign < 0 ? (mv_value_range){changes.high, INFINITY}
                 : (mv_value_range){-INFINITY, jumps ? nextafterf((float)changes.low, -INFINITY)
                                                     : changes.low};
}

size_t mv_tf_table_find(const mv_tf_table *table, double tf_coord) {
    size_t index = 0;
    while (index + 1 < table->count && table->starts[index + 1] <= tf_coord)
        index++;
    return index;
}

double mv_tf_table_clear_signed_floor(mv_tf_table *table, double zero, bool skips) {
    size_t index = mv_tf_table_find(table, zero);
    const mv_piece *piece = mv_tf_table_piece(table, index);
    double reach = index ? zero - table->starts[index] : MV_TF_COORD_LIMIT;
    if (index + 1 < table->count)
        reach = fmin(reach, table->starts[index + 1] - zero);
    for (int c = 0; c < table->channels; c++)
        reach = mv_piece_is_constant(&piece[c]) ? reach : 0;
    /* The margins absorb the kernel's rounding of a distance. */
    table->clear_count = skips;
    table->clear[0] = (mv_value_range){zero - 0.998 * reach, zero + 0.998 * reach};
    return 0.999 * reach;
}

void mv_tf_table_release(mv_tf_table *table) {
    free(table->pieces);
    free(table->starts);
    free(table->clear);
    *table = (mv_tf_table){0};
}

int mv_tf_table_depth(const mv_tf_table *table) {
    int depth = 1;
    while (table->kind != MV_TABLE_OF_LABELS && (size_t)1 << depth < table->count)
        depth++;
    return depth;
}

static bool has_columns(const mv_tf_table *table) {
    return table->kind != MV_TABLE_OF_LABELS && mv_tf_table_depth(table) <= MV_COLUMN_DEPTH;
}

size_t mv_tf_table_knot_count(const mv_tf_table *table) {
    return (size_t)(has_columns(table) ? 1 + 4 * table->channels : 1) << mv_tf_table_depth(table);
}

void mv_tf_table_write_knots(const mv_tf_table *table, float *knots) {
    if (table->kind == MV_TABLE_OF_LABELS)
        return;
    size_t leaves = (size_t)1 << mv_tf_table_depth(table);
    knots[0] = table->starts[0];
    for (size_t width = 1; width < leaves; width *= 2) {
        for (size_t i = 0; i < width; i++) {
            size_t piece = (2 * i + 1) * (leaves / width / 2);
            knots[width + i] = piece < table->count ? table->starts[piece] : INFINITY;
        }
    }
    if (!has_columns(table))
        return;
    for (size_t i = 0; i < table->count; i++) {
        for (size_t c = 0; c < (size_t)table->channels; c++) {
            for (size_t n = 0; n < 4; n++)
                knots[(1 + 4 * c + n) * leaves + i] = mv_tf_table_piece(table, i)[c].at[n];
        }
    }
}
