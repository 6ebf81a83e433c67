/* A look's transfer function as the marcher's table: straight pieces over levels (kernel/data.h)
 * that keep every control point and follow the curves between them within a tolerance. */
#ifndef MV_RENDER_TABLE_H
#define MV_RENDER_TABLE_H

#include "kernel/data.h"
#include "render/look.h"

typedef struct {
    double offset, scale; /* level = (stored value - offset) * scale; scale is a power of two */
    int channels;         /* 1 or 4 */
    float color[3];       /* with one channel */
    double densest;       /* the largest extinction */
    mv_piece *pieces;     /* `channels` for each piece; the first and last reach to infinity */
    size_t count, capacity;
    mv_span *clear; /* the levels at which nothing shows, in rising order */
    size_t clear_count;
} mv_table;

/* `tolerance` is relative to the extinction. Release the table whether or not this worked. */
bool mv_table_build(mv_table *table, const mv_look *look, const mv_grid *grid, double tolerance,
                    mv_error *error);
void mv_table_release(mv_table *table);

/* The level of a stored value, rounded as the marcher rounds it. */
static inline double mv_table_level(const mv_table *table, double value) {
    return (float)mv_clamp((value - table->offset) * table->scale, -MV_LEVEL_LIMIT, MV_LEVEL_LIMIT);
}

/* Whether all that can be interpolated from these stored values adds exactly nothing. */
static inline bool mv_table_hides(const mv_table *table, mv_span values) {
    if (!(values.low <= values.high))
        return true;
    double low = mv_table_level(table, values.low), high = mv_table_level(table, values.high);
    if (values.low < values.high) {
        /* Interpolation in floats can overshoot by a few roundings. */
        double slack = (high - low) * 0x1p-20;
        low = (float)(low - slack);
        high = (float)(high + slack);
    }
    size_t first = 0, end = table->clear_count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (table->clear[middle].high < high)
            first = middle + 1;
        else
            end = middle;
    }
    return first < table->clear_count && table->clear[first].low <= low;
}

/* The search tree over the pieces has 2^depth knots, of which the first is unused. */
int mv_table_depth(const mv_table *table);
void mv_table_write_knots(const mv_table *table, float *knots);

#endif
