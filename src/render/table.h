/* A look's transfer function as the marcher's table: straight pieces over levels (kernel/data.h)
 * that keep every control point and follow the curves between them within a tolerance. */
#ifndef MV_RENDER_TABLE_H
#define MV_RENDER_TABLE_H

#include "kernel/data.h"
#include "render/look.h"

typedef enum {
    MV_TABLE_OF_MATTER,  /* extinction; if the colour varies, also that times red, green and blue */
    MV_TABLE_OF_PAINT,   /* alpha, and that times red, green and blue */
    MV_TABLE_OF_FACTORS, /* alpha alone */
    MV_TABLE_OF_ROWS,    /* a piece for each label, whose four numbers are such channels */
} mv_table_kind;

typedef struct {
    mv_table_kind kind;
    double offset, scale; /* level = (stored value - offset) * scale; scale is a power of two */
    int channels;         /* 1 or 4 */
    float color[3];       /* with one channel */
    double densest;       /* the largest extinction */
    mv_piece *pieces;     /* `channels` for each piece; the first and last reach to infinity */
    size_t count, capacity;
    mv_span *clear; /* the levels at which nothing shows, in rising order */
    size_t clear_count;
} mv_table;

/* From the look's colour and opacity. `tolerance` is relative to the first channel. Release a table
 * whether or not making it worked. */
bool mv_table_build(mv_table *table, mv_table_kind kind, const mv_look *look, const mv_grid *grid,
                    double tolerance, mv_error *error);

/* Of matter or paint for each region; paint is opaque wherever a region shows at all. */
bool mv_table_of_regions(mv_table *table, mv_table_kind kind, const mv_region *regions,
                         size_t count, mv_error *error);

/* Without pieces: level 0 is the isovalue, and all that lies to one side of it is clear, unless the
 * surface may close on that side, at a cut or against NaN. */
bool mv_table_of_isovalue(mv_table *table, const mv_look *look, const mv_grid *grid,
                          bool closes_inside, bool closes_outside, mv_error *error);

/* Rounded like the voxels, so that a control point at a voxel's value stays on it. */
double mv_stored_value(const mv_grid *grid, double value);

/* Its first channel; the others follow. */
static inline mv_piece *mv_table_piece(const mv_table *table, size_t index) {
    return &table->pieces[index * (size_t)table->channels];
}

/* Per `distance`. */
double mv_extinction_of(double opacity);

/* The levels between which its channels change. */
mv_span mv_table_changes(const mv_table *table);

/* The most extinction of anything that can be interpolated from these stored values. */
double mv_table_densest_in(const mv_table *table, mv_span values);

/* For a projection: only the levels on one side of those are clear, the lower for a positive
 * `sense`; or for 0, none. */
void mv_table_clear_losers(mv_table *table, int sense);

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
/* With the columns that follow it. */
size_t mv_table_knot_count(const mv_table *table);
void mv_table_write_knots(const mv_table *table, float *knots);

#endif
