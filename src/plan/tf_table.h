/* A look's transfer function as the marcher's table: straight pieces over levels (kernel/data.h)
 * that keep every control point and follow the curves between them within a tolerance. */
#ifndef MV_PLAN_TF_TABLE_H
#define MV_PLAN_TF_TABLE_H

#include "kernel/data.h"
#include "plan/appearance.h"

typedef enum {
    MV_TABLE_OF_EXTINCTION, /* extinction; if the colour varies, also that times red, green and blue
                             */
    MV_TABLE_OF_RGBA,       /* alpha, and that times red, green and blue */
    MV_TF_TABLE_OF_FACTORS, /* alpha alone */
    MV_TABLE_OF_LABELS,     /* a piece for each label, whose four numbers are such channels */
} mv_tf_table_kind;

typedef struct {
    mv_tf_table_kind kind;
    double offset, scale;  /* level = (stored value - offset) * scale; scale is a power of two */
    int channels;          /* 1 or 4 */
    float color[3];        /* with one channel */
    double max_extinction; /* the largest extinction */
    mv_piece *pieces;      /* `channels` for each piece; the first and last reach to infinity */
    size_t count, capacity;
    mv_span *clear; /* the levels at which nothing shows, in rising order */
    size_t clear_count;
} mv_tf_table;

/* From the look's colour and opacity. `tolerance` is relative to the first channel. Release a table
 * whether or not making it worked. */
bool mv_tf_table_build(mv_tf_table *table, mv_tf_table_kind kind, const mv_appearance *appearance,
                       const mv_grid *grid, double tolerance, mv_error *error);

/* Of matter or paint for each region; paint is opaque wherever a region shows at all. */
bool mv_tf_table_of_labels(mv_tf_table *table, mv_tf_table_kind kind, const mv_label_style *styles,
                           size_t count, mv_error *error);

/* Without pieces: level 0 is the isovalue, and all that lies to one side of it is clear, unless the
 * surface may close on that side, at a cut or against NaN. */
bool mv_tf_table_of_isovalue(mv_tf_table *table, const mv_appearance *appearance,
                             const mv_grid *grid, bool closes_inside, bool closes_outside,
                             mv_error *error);

/* Rounded like the voxels, so that a control point at a voxel's value stays on it. */
double mv_stored_value(const mv_grid *grid, double value);

/* Its first channel; the others follow. */
static inline mv_piece *mv_tf_table_piece(const mv_tf_table *table, size_t index) {
    return &table->pieces[index * (size_t)table->channels];
}

/* Per `distance`. */
double mv_extinction_of(double opacity);

/* The levels between which its channels change. */
mv_span mv_tf_table_changes(const mv_tf_table *table);

/* The most extinction of anything that can be interpolated from these stored values. */
double mv_tf_table_max_extinction_in(const mv_tf_table *table, mv_span values);

/* For a projection: only the levels on one side of those are clear, the lower for a positive
 * `sign`; or for 0, none. */
void mv_tf_table_clear_floor(mv_tf_table *table, int sign);

void mv_tf_table_release(mv_tf_table *table);

/* The level of a stored value, rounded as the marcher rounds it. */
static inline double mv_tf_table_tf_coord(const mv_tf_table *table, double value) {
    return (float)mv_clamp((value - table->offset) * table->scale, -MV_TF_COORD_LIMIT,
                           MV_TF_COORD_LIMIT);
}

/* Whether all that can be interpolated from these stored values adds exactly nothing. */
static inline bool mv_tf_table_hides(const mv_tf_table *table, mv_span values) {
    if (!(values.low <= values.high))
        return true;
    double low = mv_tf_table_tf_coord(table, values.low),
           high = mv_tf_table_tf_coord(table, values.high);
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
int mv_tf_table_depth(const mv_tf_table *table);
/* With the columns that follow it. */
size_t mv_tf_table_knot_count(const mv_tf_table *table);
void mv_tf_table_write_knots(const mv_tf_table *table, float *knots);

#endif
