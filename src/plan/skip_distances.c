#include "plan/skip_distances.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"

enum { FAR = 254 }; /* the largest distance; adding 1 to it still fits a byte */

static uint8_t least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

/* Whether all labels in a macrocell, and within a voxel of it, are hidden. Labels have no order, so
 * their range says little, and each voxel is checked. */
static bool hides_labels(const mv_grid *grid, const mv_tf_table *table, const size_t cell[3]) {
    size_t first[3], end[3];
    for (int a = 0; a < 3; a++) {
        first[a] = cell[a] ? cell[a] * grid->macrocells.side - 1 : 0;
        end[a] = (cell[a] + 1) * grid->macrocells.side + 1;
        end[a] = end[a] < grid->size[a] ? end[a] : grid->size[a];
    }
    for (size_t z = first[2]; z < end[2]; z++) {
        for (size_t y = first[1]; y < end[1]; y++) {
            size_t row = (z * grid->size[1] + y) * grid->size[0];
            for (size_t x = first[0]; x < end[0]; x++)
                if (table->pieces[(size_t)mv_grid_value(grid, row + x)].at[0] > 0)
                    return false;
        }
    }
    return true;
}

/* The range of values in a macrocell; with several grids, the range of their maximum. */
static mv_value_range span_in(const mv_grid *grids, size_t count, size_t cell) {
    mv_value_range span = mv_macrocell_range(grids, cell);
    for (size_t i = 1; i < count; i++) {
        mv_value_range other = mv_macrocell_range(&grids[i], cell);
        span = (mv_value_range){mv_max(other.low, span.low), mv_max(other.high, span.high)};
    }
    return span;
}

/* As span_in, over a macrocell and its neighbours, which hold all that a cubic sample in it reads.
 */
static mv_value_range span_around(const mv_grid *grids, size_t grid_count, const size_t at[3]) {
    const size_t *count = grids->macrocells.count;
    mv_value_range span = {INFINITY, -INFINITY};
    for (size_t z = at[2] - (at[2] > 0); z < count[2] && z <= at[2] + 1; z++) {
        for (size_t y = at[1] - (at[1] > 0); y < count[1] && y <= at[1] + 1; y++) {
            for (size_t x = at[0] - (at[0] > 0); x < count[0] && x <= at[0] + 1; x++) {
                mv_value_range one = span_in(grids, grid_count, (z * count[1] + y) * count[0] + x);
                span = (mv_value_range){mv_min(one.low, span.low), mv_max(one.high, span.high)};
            }
        }
    }
    return span;
}

typedef struct {
    const mv_grid *grids;
    size_t grid_count;
    const mv_tf_table *table;
    bool is_cubic;
    uint8_t *skip_distances;
} marking_job;

static bool mark_slab(void *user, size_t z, int worker, mv_error *error) {
    (void)worker, (void)error;
    const marking_job job = *(const marking_job *)user;
    const size_t *count = job.grids->macrocells.count;
    size_t at[3] = {0, 0, z}, cell = z * count[1] * count[0];
    mv_value_range last = {NAN, NAN};
    bool is_hidden = true;
    for (at[1] = 0; at[1] < count[1]; at[1]++) {
        for (at[0] = 0; at[0] < count[0]; at[0]++, cell++) {
            mv_value_range span = job.is_cubic ? span_around(job.grids, job.grid_count, at)
                                               : span_in(job.grids, job.grid_count, cell);
            if (span.low != last.low || span.high != last.high)
                is_hidden = mv_tf_table_hides(job.table, span);
            last = span;
            if (!is_hidden && !(job.table->kind == MV_TABLE_OF_LABELS && !job.grids->blocks &&
                                hides_labels(job.grids, job.table, at)))
                job.skip_distances[cell] = 0;
        }
    }
    return true;
}

/* Marks the macrocells that may show, by setting their distance to 0. */
static bool mark_macrocells(marking_job job, const mv_context *context, mv_error *error) {
    enum { CELLS_PER_THREAD = 1 << 14 };
    const mv_macrocells *cells = &job.grids->macrocells;
    size_t threads = mv_smaller(mv_divide_up(mv_macrocell_count(cells), CELLS_PER_THREAD),
                                (size_t)context->threads);
    return mv_parallel_for(MV_WITH_THREADS(context, (int)threads), cells->count[2], mark_slab, &job,
                           error);
}

/* The bounds of the marked macrocells, in box coordinates. */
static mv_bounds bounds_of_marks(const mv_grid *grid, const uint8_t *skip_distances) {
    const size_t *count = grid->macrocells.count;
    mv_bounds cells = mv_no_bounds;
    for (size_t z = 0; z < count[2]; z++) {
        for (size_t y = 0; y < count[1]; y++) {
            const uint8_t *row = skip_distances + (z * count[1] + y) * count[0];
            const uint8_t *ends[] = {memchr(row, 0, count[0]), memrchr(row, 0, count[0])};
            for (int i = 0; ends[0] && i < 2; i++)
                mv_bounds_include(&cells, mv_vec_of((double)(ends[i] - row), (double)y, (double)z));
        }
    }
    for (int a = 0; a < 3; a++) {
        cells.low.at[a] *= (double)grid->macrocells.side;
        cells.high.at[a] =
            fmin((cells.high.at[a] + 1) * (double)grid->macrocells.side, (double)grid->size[a]);
    }
    return cells;
}

/* Whether any of the mask's macrocells within `reach` of `centre` is marked. All marks lie within
 * `marked`. These three are in the mask's box coordinates. */
static bool meets_mark(const mv_grid *mask, const uint8_t *marks, mv_bounds marked, mv_vec centre,
                       mv_vec reach) {
    size_t first[3], last[3];
    for (int a = 0; a < 3; a++) {
        double low = mv_max(centre.at[a] - reach.at[a], marked.low.at[a]);
        double high = mv_min(centre.at[a] + reach.at[a], marked.high.at[a] - 0.5);
        if (!(low <= high + 0.5))
            return false;
        last[a] = (size_t)mv_max(high, 0) / mask->macrocells.side;
        first[a] = (size_t)mv_min(low, mv_max(high, 0)) / mask->macrocells.side;
    }
    const size_t *count = mask->macrocells.count;
    for (size_t z = first[2]; z <= last[2]; z++)
        for (size_t y = first[1]; y <= last[1]; y++)
            if (memchr(marks + (z * count[1] + y) * count[0] + first[0], 0, last[0] - first[0] + 1))
                return true;
    return false;
}

/* Unmarks the macrocells that the mask hides entirely. */
static bool unmark_masked(const mv_visibility *inputs, uint8_t *skip_distances,
                          const mv_context *context, mv_error *error) {
    const mv_grid *mask = inputs->mask->grids;
    uint8_t *marks = mv_alloc(mv_macrocell_count(&mask->macrocells), 1, error);
    if (!marks)
        return false;
    memset(marks, FAR, mv_macrocell_count(&mask->macrocells));
    for (size_t i = 0; i < inputs->mask->count; i++) {
        if (!mark_macrocells((marking_job){&mask[i], 1, &inputs->mask_tables[i], false, marks},
                             context, error)) {
            free(marks);
            return false;
        }
    }
    mv_bounds marked = bounds_of_marks(mask, marks);
    const mv_macrocells *cells = &inputs->grids->macrocells;
    double side = (double)cells->side, half = side / 2 + 0.5;
    mv_bounds around = mv_map_bounds(&inputs->box_to_mask,
                                     (mv_bounds){{{-half, -half, -half}}, {{half, half, half}}});
    mv_vec reach = mv_scale(mv_sub(around.high, around.low), 0.5);
    for (size_t z = 0; z < cells->count[2]; z++) {
        for (size_t y = 0; y < cells->count[1]; y++) {
            for (size_t x = 0; x < cells->count[0]; x++, skip_distances++) {
                mv_vec centre =
                    mv_scale(mv_vec_of((double)x + 0.5, (double)y + 0.5, (double)z + 0.5), side);
                if (!*skip_distances &&
                    !meets_mark(mask, marks, marked, mv_map_point(&inputs->box_to_mask, centre),
                                reach))
                    *skip_distances = FAR;
            }
        }
    }
    free(marks);
    return true;
}

/* One row of a chamfer distance transform. Lowers each macrocell to one more than its neighbours in
 * the four rows that the sweep has passed, then than its neighbours within the row. `back` is the
 * step to the previous row, 1 or SIZE_MAX for -1. `near` is scratch space for a row and one more at
 * each end. */
static void relax_row(const size_t count[3], uint8_t *skip_distances, size_t y, size_t z,
                      size_t back, uint8_t *near) {
    size_t width = count[0];
    const size_t passed[4][2] = {
        {y + back, z}, {y - 1, z + back}, {y, z + back}, {y + 1, z + back}};
    memset(near, FAR, width + 2);
    for (int i = 0; i < 4; i++) {
        if (passed[i][0] >= count[1] || passed[i][1] >= count[2])
            continue;
        const uint8_t *other = skip_distances + (passed[i][1] * count[1] + passed[i][0]) * width;
        for (size_t x = 0; x < width; x++)
            near[x + 1] = least(near[x + 1], other[x]);
    }
    uint8_t *row = skip_distances + (z * count[1] + y) * width;
    for (size_t x = 0; x < width; x++)
        row[x] = least(row[x], (uint8_t)(least(least(near[x], near[x + 1]), near[x + 2]) + 1));
    for (size_t x = 1; x < width; x++)
        row[x] = least(row[x], (uint8_t)(row[x - 1] + 1));
    for (size_t x = width - 1; x > 0; x--)
        row[x - 1] = least(row[x - 1], (uint8_t)(row[x] + 1));
}

double mv_peak_level_gain(const mv_tf_table *table) {
    mv_value_range changes = mv_tf_table_changes(table);
    double width = changes.high - changes.low;
    return width > 1e-20 ? MV_TOP_LEVEL / width : 0;
}

static void find_peak_levels(const mv_visibility *inputs, uint8_t *levels) {
    const mv_grid *grid = inputs->grids;
    const size_t *count = grid->macrocells.count;
    mv_value_range changes = mv_tf_table_changes(inputs->table);
    double gain = mv_peak_level_gain(inputs->table);
    size_t at[3], cell = 0;
    for (at[2] = 0; at[2] < count[2]; at[2]++) {
        for (at[1] = 0; at[1] < count[1]; at[1]++) {
            for (at[0] = 0; at[0] < count[0]; at[0]++, cell++) {
                mv_value_range span = mv_tf_table_interpolated(
                    inputs->table,
                    inputs->is_cubic ? span_around(grid, 1, at) : mv_macrocell_range(grid, cell));
                double height =
                    inputs->peak_sign > 0 ? span.high - changes.low : changes.high - span.low;
                /* This rounds up, and the margin absorbs the kernel's rounding. */
                levels[cell] = (uint8_t)mv_max(mv_min(height * gain + 1.01, MV_TOP_LEVEL + 1), 0);
            }
        }
    }
}

typedef struct {
    const mv_visibility *inputs;
    const mv_context *context;
} map_query;

static bool compute_map(const void *user, void *result, mv_error *error) {
    const map_query *query = user;
    const mv_visibility *inputs = query->inputs;
    mv_skip_map *map = result;
    uint8_t *skip_distances = map->distances;
    const size_t *count = inputs->grids->macrocells.count;
    memset(skip_distances, FAR, mv_macrocell_count(&inputs->grids->macrocells));
    marking_job job = {inputs->grids, inputs->grid_count, inputs->table, inputs->is_cubic,
                       skip_distances};
    if (!mark_macrocells(job, query->context, error))
        return false;
    map->is_all_transparent =
        !memchr(skip_distances, 0, mv_macrocell_count(&inputs->grids->macrocells));
    uint8_t *near = mv_alloc(count[0] + 2, 1, error);
    if (!near || (inputs->mask && !unmark_masked(inputs, skip_distances, query->context, error))) {
        free(near);
        return false;
    }
    if (inputs->peak_sign)
        find_peak_levels(inputs, skip_distances + mv_macrocell_count(&inputs->grids->macrocells));
    map->visible_bounds = bounds_of_marks(inputs->grids, skip_distances);
    /* One sweep each way is exact for the Chebyshev distance. Indices below 0 wrap around, and so
     * fail the bounds test. */
    for (size_t z = 0; z < count[2]; z++)
        for (size_t y = 0; y < count[1]; y++)
            relax_row(count, skip_distances, y, z, SIZE_MAX, near);
    for (size_t z = count[2]; z-- > 0;)
        for (size_t y = count[1]; y-- > 0;)
            relax_row(count, skip_distances, y, z, 1, near);
    free(near);
    return true;
}

/* Of the table, only the transparent ranges are hashed, so a change of colour keeps the cached
 * map. */
static uint64_t hash_visibility(uint64_t hash, const mv_grid *grid, const mv_tf_table *table) {
    hash = MV_HASH(MV_HASH(MV_HASH(hash, grid->serial), table->offset), table->scale);
    return mv_hash_bytes(MV_HASH(hash, table->clear_count), table->clear,
                         table->clear_count * sizeof *table->clear);
}

const mv_skip_map *mv_skip_map_of(const mv_visibility *inputs, mv_cache_lease *lease,
                                  mv_error *error) {
    uint64_t hash = hash_visibility(MV_HASH(MV_HASH(0, inputs->grid_count), inputs->box_to_mask),
                                    inputs->grids, inputs->table);
    hash = MV_HASH(MV_HASH(hash, inputs->is_cubic), inputs->peak_sign);
    if (inputs->peak_sign) {
        mv_value_range changes = mv_tf_table_changes(inputs->table);
        hash = MV_HASH(hash, changes);
    }
    for (size_t i = 0; inputs->mask && i < inputs->mask->count; i++)
        hash = hash_visibility(hash, &inputs->mask->grids[i], &inputs->mask_tables[i]);
    size_t size = sizeof(mv_skip_map) + mv_skip_map_bytes(inputs->grids, inputs->peak_sign);
    map_query query = {inputs, mv_lease_context(lease)};
    return mv_cache_compute(lease, &(mv_computation){compute_map, &query, size, .input_hash = hash},
                            NULL, error);
}
