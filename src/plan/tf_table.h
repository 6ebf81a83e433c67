/* An appearance's transfer function as the kernel's pre-integrated table: quadratic pieces over tf
 * coordinates (kernel/data.h). The pieces keep every control point, and follow the curves between
 * those points within a tolerance. */
#ifndef MV_PLAN_TF_TABLE_H
#define MV_PLAN_TF_TABLE_H

#include "kernel/data.h"
#include "plan/appearance.h"

typedef enum {
    MV_TABLE_OF_EXTINCTION, /* extinction; if the colour varies, also extinction times R, G and B */
    MV_TABLE_OF_RGBA,       /* alpha, then alpha times R, G and B */
    MV_TABLE_OF_FACTORS,    /* alpha alone, for gradient opacity */
    MV_TABLE_OF_LABELS,     /* an entry for each label, in place of a piece */
} mv_tf_table_kind;

typedef struct {
    mv_tf_table_kind kind;
    /* tf coordinate = (stored value - offset) * scale, where the scale is a power of two. */
    double offset, scale;
    int channels;          /* 1 or 4 */
    float color[3];        /* the constant colour of a table with one channel */
    double max_extinction; /* the largest value of the first channel */
    mv_piece *pieces;      /* `channels` for each piece; the first and last reach to infinity */
    float *starts;         /* the tf coordinate at which each piece starts; NULL for labels */
    size_t count, capacity, start_capacity; /* in pieces */
    mv_value_range *clear; /* the fully transparent ranges of tf coordinates, in rising order */
    size_t clear_count;
} mv_tf_table;

/* Builds a table from the appearance's colour and opacity curves. `tolerance` is the error allowed,
 * as a fraction of the first channel. Release a table even if making it fails. */
bool mv_tf_table_build(mv_tf_table *table, mv_tf_table_kind kind, const mv_appearance *appearance,
                       const mv_grid *grid, double tolerance, mv_error *error);

/* Builds a table with an entry for each label. `kind` says whether the entries hold extinctions or
 * RGBA colours; a colour is opaque if its label shows at all. */
bool mv_tf_table_of_labels(mv_tf_table *table, mv_tf_table_kind kind, const mv_label_style *styles,
                           size_t count, mv_error *error);

/* Builds an isosurface's table, which has no pieces and serves for skipping. The isovalue is at tf
 * coordinate 0. The values on either side are marked transparent, unless `closes_inside` or
 * `closes_outside` says that the surface may be capped among them, at a clip plane or against
 * NaN. */
bool mv_tf_table_of_isovalue(mv_tf_table *table, double isovalue, const mv_grid *grid,
                             bool closes_inside, bool closes_outside, mv_error *error);

/* Converts a true value to a stored one. It is rounded like the voxels, so that a control point at
 * a voxel's value stays exactly on it. */
double mv_stored_value(const mv_grid *grid, double value);

/* The first channel of piece `index`; its other channels follow. */
static inline mv_piece *mv_tf_table_piece(const mv_tf_table *table, size_t index) {
    return &table->pieces[index * (size_t)table->channels];
}

static inline bool mv_piece_is_constant(const mv_piece *piece) {
    return piece->at[2] == 0 && piece->at[3] == 0;
}

/* A channel's value at the distance `x` from the start of its piece. */
static inline double mv_piece_value(const mv_piece *piece, double x) {
    return piece->at[1] + x * (2.0 * piece->at[2] + 3 * x * piece->at[3]);
}

/* The extinction that gives this opacity, per the appearance's `distance`. */
double mv_extinction_of(double opacity);

/* The range of tf coordinates outside which the table is constant. */
mv_value_range mv_tf_table_changes(const mv_tf_table *table);

/* The largest extinction of any value that can be interpolated from these stored values. */
double mv_tf_table_max_extinction_in(const mv_tf_table *table, mv_value_range values);

/* For a projection, replaces the transparent ranges by its floor: the values that cannot change a
 * ray's result. They lie below mv_tf_table_changes if `sign` is positive, and above if it is
 * negative. With 0, there are none. */
void mv_tf_table_clear_floor(mv_tf_table *table, int sign);

/* The same for a signed MIP, whose floor is the values around the tf coordinate `zero` that have
 * its colour. Returns a distance from `zero` that covers the floor, and within which the colour is
 * constant. Without `skips`, the table gets no transparent range. */
double mv_tf_table_clear_signed_floor(mv_tf_table *table, double zero, bool skips);

/* The index of the piece that contains a tf coordinate. */
size_t mv_tf_table_find(const mv_tf_table *table, double tf_coord);

void mv_tf_table_release(mv_tf_table *table);

/* The tf coordinate of a stored value, rounded as the kernel rounds it. */
static inline double mv_tf_table_tf_coord(const mv_tf_table *table, double value) {
    return (float)mv_clamp((value - table->offset) * table->scale, -MV_TF_COORD_LIMIT,
                           MV_TF_COORD_LIMIT);
}

/* The tf coordinates of all values that can be interpolated from these stored values. */
static inline mv_value_range mv_tf_table_interpolated(const mv_tf_table *table,
                                                      mv_value_range values) {
    double low = mv_tf_table_tf_coord(table, values.low),
           high = mv_tf_table_tf_coord(table, values.high);
    /* Interpolation in floats can overshoot by a few roundings. */
    double slack = values.low < values.high ? (high - low) * 0x1p-20 : 0;
    return (mv_value_range){(float)(low - slack), (float)(high + slack)};
}

/* Whether every value that can be interpolated from these stored values is fully transparent. */
static inline bool mv_tf_table_hides(const mv_tf_table *table, mv_value_range values) {
    if (!(values.low <= values.high))
        return true;
    mv_value_range span = mv_tf_table_interpolated(table, values);
    size_t first = 0, end = table->clear_count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (table->clear[middle].high < span.high)
            first = middle + 1;
        else
            end = middle;
    }
    return first < table->clear_count && table->clear[first].low <= span.low;
}

/* The depth of the binary search tree over the pieces. The tree has 2^depth knots, of which the
 * first is unused. */
int mv_tf_table_depth(const mv_tf_table *table);
/* How many floats the table takes in the pool of knots: the tree, and for a small table a copy of
 * its pieces in columns (kernel/data.h). */
size_t mv_tf_table_knot_count(const mv_tf_table *table);
void mv_tf_table_write_knots(const mv_tf_table *table, float *knots);

#endif
