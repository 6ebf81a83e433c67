/* Approximates an appearance's curves by linear pieces, and integrates them. */
#include "plan/tf_table.h"

#include <float.h>
#include <string.h>

#include "base/exact.h"
#include "base/memory.h"
#include "plan/curves.h"

/* A curve read in the order of stored values, which a negative slope reverses. */
typedef struct {
    const mv_curve *curve;
    const mv_grid *grid;
    const mv_tf_table *table;
    size_t passed; /* how many stops lie at or before the current tf coordinate */
} cursor;

/* The colour and opacity at both ends of an interval without control points. */
typedef struct {
    double tf_coord[2];
    double color[2][4], opacity[2][4];
    bool is_extinction; /* the opacity is to be converted to an extinction */
} interval;

typedef struct {
    double tf_coord;
    double at[4]; /* the table's channels */
} table_point;

static const mv_stop *stop_at(const cursor *reader, size_t i) {
    return &reader->curve->stops[reader->grid->slope < 0 ? reader->curve->count - 1 - i : i];
}

static double rounded_tf_coord(const cursor *reader, size_t i) {
    return mv_tf_table_tf_coord(reader->table,
                                mv_stored_value(reader->grid, stop_at(reader, i)->value));
}

/* Whether stop i and the next form a step so narrow that rounding would give the voxels at its
 * lower value the colour of its upper one. 3D Slicer writes a threshold this way, as two points one
 * double apart. */
static bool starts_narrow_step(const cursor *reader, size_t i) {
    if (i + 1 >= reader->curve->count ||
        rounded_tf_coord(reader, i) != rounded_tf_coord(reader, i + 1))
        return false;
    double foot = stop_at(reader, i)->value, top = stop_at(reader, i + 1)->value;
    return foot != top && ((float)foot == foot || (float)top != top);
}

/* The tf coordinate of stop i; infinite past the last. A narrow step is moved up by more than a
 * GPU's error in sampling a whole number. */
static double tf_coord_at(const cursor *reader, size_t i) {
    if (i == reader->curve->count)
        return INFINITY;
    double tf_coord = rounded_tf_coord(reader, i);
    if (!starts_narrow_step(reader, i) && !(i && starts_narrow_step(reader, i - 1)))
        return tf_coord;
    const mv_grid *grid = reader->grid;
    double stored = mv_stored_value(grid, stop_at(reader, i)->value);
    bool is_whole = grid->type < MV_FLOAT32 && stored == floor(stored);
    double margin = is_whole ? 0x1p-10 + 0x1p-20 * (fabs(stored) + fabs(grid->finite.low)) : 0;
    return fmaxf(nextafterf((float)tf_coord, INFINITY),
                 (float)(tf_coord + fmax(margin * reader->table->scale, 1e-30)));
}

static bool same_color(const mv_stop *a, const mv_stop *b, int components) {
    for (int c = 0; c < components; c++)
        if (a->color[c] != b->color[c])
            return false;
    return true;
}

static void include_changes(const mv_curve *curve, const mv_grid *grid, mv_value_range *span) {
    for (size_t i = 1; i < curve->count; i++) {
        if (same_color(&curve->stops[i - 1], &curve->stops[i], 4))
            continue;
        double a = mv_stored_value(grid, curve->stops[i - 1].value);
        double b = mv_stored_value(grid, curve->stops[i].value);
        *span = (mv_value_range){fmin(span->low, fmin(a, b)), fmax(span->high, fmax(a, b))};
    }
}

/* Chooses the table's offset and scale. Tf coordinate 0 is the stored value nearest to 0 within the
 * range where the curves change. That range, or the data's if it is narrower, becomes about 1 wide,
 * so that floats resolve it wherever it lies. */
static void choose_tf_coords(mv_tf_table *table, const mv_appearance *appearance,
                             const mv_grid *grid) {
    mv_value_range changes = {INFINITY, -INFINITY};
    include_changes(&appearance->color, grid, &changes);
    include_changes(&appearance->opacity, grid, &changes);
    if (changes.low > changes.high)
        changes = grid->finite;
    double width = changes.high / 2 - changes.low / 2;
    double data_width = grid->finite.high / 2 - grid->finite.low / 2;
    if (data_width > 0 && (width == 0 || data_width < width))
        width = fmax(data_width, width * 0x1p-30);
    table->scale = width > 1e-300 ? 0.5 / mv_power_of_two_below(width) : 1;
    table->offset = mv_clamp(0, changes.low, changes.high);
}

/* Evaluates the curve's linear part that follows `passed` stops, at a tf coordinate within it or at
 * its end. */
static void evaluate(const cursor *reader, double tf_coord, double color[4]) {
    size_t before = reader->passed ? reader->passed - 1 : 0;
    size_t after = reader->passed < reader->curve->count ? reader->passed : before;
    double start = tf_coord_at(reader, before);
    double fraction =
        after == before ? 0 : (tf_coord - start) / (tf_coord_at(reader, after) - start);
    for (int c = 0; c < 4; c++) {
        double from = stop_at(reader, before)->color[c], to = stop_at(reader, after)->color[c];
        color[c] = fraction == 1 ? to : from + fraction * (to - from);
    }
}

static table_point point_in(const interval *span, double tf_coord) {
    double width = span->tf_coord[1] - span->tf_coord[0];
    double fraction = width > 0 ? (tf_coord - span->tf_coord[0]) / width : 0, color[4];
    for (int c = 0; c < 4; c++)
        color[c] = span->color[0][c] + fraction * (span->color[1][c] - span->color[0][c]);
    double opacity = span->opacity[0][3] + fraction * (span->opacity[1][3] - span->opacity[0][3]);
    double extinction =
        span->is_extinction ? mv_extinction_of(opacity * color[3]) : opacity * color[3];
    return (table_point){
        tf_coord,
        {extinction, extinction * color[0], extinction * color[1], extinction * color[2]}};
}

/* The parabola of each channel through the two ends of a piece and its middle. It is a line where
 * the channel is straight, or where the piece is too narrow for a float to hold its curvature. */
static void fit_parabolas(const interval *span, table_point from, table_point to,
                          mv_piece rows[4]) {
    double width = to.tf_coord - from.tf_coord;
    table_point middle = point_in(span, from.tf_coord + width / 2);
    for (int c = 0; c < 4; c++) {
        double bend = 2 * (from.at[c] + to.at[c]) - 4 * middle.at[c];
        if (width < 1e-12 || fabs(bend) < 1e-9 * fmax(from.at[c], to.at[c]))
            bend = 0;
        double slope = width > 0 ? (to.at[c] - from.at[c] - bend) / width : 0;
        rows[c] =
            (mv_piece){{0, (float)from.at[c], (float)mv_clamp(slope / 2, -FLT_MAX / 4, FLT_MAX / 4),
                        bend == 0 ? 0 : (float)(bend / (3 * width * width))}};
    }
}

/* Whether a piece from `from` to `to` follows the curves within the tolerance, tested at several
 * points. The error is relative to the first channel, or to `faintest` if that is larger. */
static bool fits(const interval *span, table_point from, table_point to, double tolerance,
                 double faintest) {
    static const double fractions[] = {1.0 / 32, 0.2, 0.8, 31.0 / 32};
    mv_piece rows[4];
    fit_parabolas(span, from, to, rows);
    for (size_t i = 0; i < MV_COUNT(fractions); i++) {
        double x = fractions[i] * (to.tf_coord - from.tf_coord);
        table_point point = point_in(span, from.tf_coord + x);
        for (int c = 0; c < 4; c++)
            if (fabs(mv_piece_value(&rows[c], x) - point.at[c]) >
                tolerance * fmax(point.at[0], faintest))
                return false;
    }
    return true;
}

static bool is_clear(const mv_piece *piece) {
    return mv_piece_value(piece, 0) == 0 && mv_piece_is_constant(piece);
}

/* Appends a piece, unless it only continues a constant one. */
static bool add_piece(mv_tf_table *table, const interval *span, table_point from, table_point to,
                      mv_error *error) {
    mv_piece rows[4];
    fit_parabolas(span, from, to, rows);
    table->max_extinction = fmax(fmax(table->max_extinction, fmax(from.at[0], to.at[0])),
                                 point_in(span, from.tf_coord / 2 + to.tf_coord / 2).at[0]);
    bool continues = table->count > 0;
    for (int c = 0; continues && c < table->channels; c++) {
        const mv_piece *last = mv_tf_table_piece(table, table->count - 1) + c;
        continues = mv_piece_is_constant(&rows[c]) && mv_piece_is_constant(last) &&
                    mv_piece_value(last, 0) == mv_piece_value(&rows[c], 0);
    }
    if (continues)
        return true;
    size_t bytes = (size_t)table->channels * sizeof *rows;
    if (!mv_reserve(&table->pieces, &table->capacity, table->count + 1, bytes, error) ||
        !mv_reserve(&table->starts, &table->start_capacity, table->count + 1, sizeof(float), error))
        return false;
    table->starts[table->count] = (float)from.tf_coord;
    memcpy(mv_tf_table_piece(table, table->count++), rows, bytes);
    return true;
}

/* Covers an interval with pieces, each as long as the tolerance allows. */
static bool add_interval(mv_tf_table *table, const interval *span, double tolerance,
                         mv_error *error) {
    table_point from = point_in(span, span->tf_coord[0]), end = point_in(span, span->tf_coord[1]);
    double length = end.tf_coord - from.tf_coord, shortest = length * 0x1p-20;
    double middle = point_in(span, from.tf_coord + length / 2).at[0];
    double faintest = fmax(fmax(from.at[0], end.at[0]), middle) / 1024;
    do {
        table_point to = end;
        for (length = fmin(2 * length, end.tf_coord - from.tf_coord);; length *= 0.8) {
            double tf_coord = fmin((float)(from.tf_coord + length), end.tf_coord);
            if (tf_coord == from.tf_coord)
                break;
            to = point_in(span, tf_coord);
            if (length < shortest || fits(span, from, to, tolerance, faintest))
                break;
        }
        if (!add_piece(table, span, from, to, error))
            return false;
        length = to.tf_coord - from.tf_coord;
        from = to;
    } while (from.tf_coord < end.tf_coord);
    return true;
}

static bool add_pieces(mv_tf_table *table, const mv_appearance *appearance, const mv_grid *grid,
                       double tolerance, mv_error *error) {
    cursor color = {&appearance->color, grid, table, 0},
           opacity = {&appearance->opacity, grid, table, 0};
    /* The parts before the first stop and after the last are constant, and get pieces of no
     * width. */
    double tf_coord = fmin(tf_coord_at(&color, 0), tf_coord_at(&opacity, 0));
    for (;;) {
        double next =
            fmin(tf_coord_at(&color, color.passed), tf_coord_at(&opacity, opacity.passed));
        interval span = {.tf_coord = {tf_coord, isinf(next) ? tf_coord : next},
                         .is_extinction = table->kind == MV_TABLE_OF_EXTINCTION};
        for (int end = 0; end < 2; end++) {
            evaluate(&color, span.tf_coord[end], span.color[end]);
            evaluate(&opacity, span.tf_coord[end], span.opacity[end]);
        }
        if (!add_interval(table, &span, tolerance, error))
            return false;
        if (isinf(next))
            return true;
        tf_coord = next;
        while (tf_coord_at(&color, color.passed) <= tf_coord)
            color.passed++;
        while (tf_coord_at(&opacity, opacity.passed) <= tf_coord)
            opacity.passed++;
    }
}

/* The integral of one channel of piece `index` from its start to `tf_coord`. */
static double area_of(const mv_tf_table *table, size_t index, int channel, double tf_coord) {
    const float *cubic = mv_tf_table_piece(table, index)[channel].at;
    double x = tf_coord - table->starts[index];
    return x * (cubic[1] + x * (cubic[2] + x * cubic[3]));
}

/* Sums the integrals outwards from tf coordinate 0, so that distant pieces cost the near ones no
 * precision. */
static void integrate(mv_tf_table *table) {
    /* The first piece is constant, so it may start anywhere. Starting where it ends is the most
     * precise. */
    table->starts[0] = table->count > 1 ? table->starts[1] : 0;
    size_t zero_piece = mv_tf_table_find(table, 0);
    for (int c = 0; c < table->channels; c++) {
        double zero_piece_integral = -area_of(table, zero_piece, c, 0), sum = zero_piece_integral;
        for (size_t i = zero_piece; i < table->count; i++) {
            mv_tf_table_piece(table, i)[c].at[0] = (float)sum;
            if (i + 1 < table->count)
                sum += area_of(table, i, c, table->starts[i + 1]);
        }
        sum = zero_piece_integral;
        for (size_t i = zero_piece; i-- > 0;) {
            sum -= area_of(table, i, c, table->starts[i + 1]);
            mv_tf_table_piece(table, i)[c].at[0] = (float)sum;
        }
    }
}

static bool find_clear_spans(mv_tf_table *table, mv_error *error) {
    table->clear = mv_alloc(table->count, sizeof *table->clear, error);
    for (size_t i = 0; table->clear && i < table->count; i++) {
        if (!is_clear(mv_tf_table_piece(table, i)))
            continue;
        mv_value_range *span = &table->clear[table->clear_count++];
        *span = (mv_value_range){i ? table->starts[i] : -INFINITY, INFINITY};
        if (i + 1 < table->count) {
            /* A ramp is still clear where it starts; a jump is not. */
            float end = table->starts[i + 1];
            bool is_ramp = mv_piece_value(mv_tf_table_piece(table, i + 1), 0) == 0;
            span->high = is_ramp ? end : nextafterf(end, -INFINITY);
        }
    }
    return table->clear != NULL;
}

static bool build(mv_tf_table *table, const mv_appearance *appearance, const mv_grid *grid,
                  double tolerance, mv_error *error) {
    const mv_stop *colors = appearance->color.stops;
    table->channels = table->kind == MV_TABLE_OF_RGBA ? 4 : 1;
    for (size_t i = 1; i < appearance->color.count; i++)
        if (!same_color(&colors[0], &colors[i], 3))
            table->channels = 4;
    for (int c = 0; c < 3; c++)
        table->color[c] = (float)colors[0].color[c];
    choose_tf_coords(table, appearance, grid);
    if (!add_pieces(table, appearance, grid, tolerance, error))
        return false;
    integrate(table);
    return find_clear_spans(table, error);
}

bool mv_tf_table_build(mv_tf_table *table, mv_tf_table_kind kind, const mv_appearance *appearance,
                       const mv_grid *grid, double tolerance, mv_error *error) {
    *table = (mv_tf_table){.kind = kind};
    if (appearance->scale.kind == MV_SCALE_LINEAR && mv_has_plain_curves(appearance))
        return build(table, appearance, grid, tolerance, error);
    mv_appearance linear = {0};
    double lowest = grid->has_infinity ? -INFINITY : mv_grid_range(grid).low;
    bool ok = mv_linearize_curves(&linear, appearance, lowest, tolerance, error) &&
              build(table, &linear, grid, tolerance, error);
    mv_appearance_release(&linear);
    return ok;
}
