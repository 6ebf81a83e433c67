#include "overlay/numbers.h"

#include <stdlib.h>
#include <string.h>

#include "base/linear.h"

#define MINUS "\u2212"

/* The nearest double to digits × 10^exponent. */
static double decimal(long long digits, int exponent) {
    char text[48];
    snprintf(text, sizeof text, "%llde%d", digits, exponent);
    return strtod(text, NULL);
}

/* The power of ten of the first digit. */
static int exponent_of(double x) {
    char text[32];
    snprintf(text, sizeof text, "%.14e", x);
    return (int)strtol(strchr(text, 'e') + 1, NULL, 10);
}

double mv_round_below(double x) {
    int exponent = exponent_of(x);
    return decimal(x >= decimal(5, exponent) ? 5 : x >= decimal(2, exponent) ? 2 : 1, exponent);
}

static void append(char label[MV_LABEL_BYTES], const char *text) {
    size_t used = strlen(label);
    snprintf(label + used, MV_LABEL_BYTES - used, "%s", text);
}

static void write_scientific(double value, int digits, char label[MV_LABEL_BYTES]) {
    static const char *const raised[] = {"\u2070", "\u00b9", "\u00b2", "\u00b3", "\u2074",
                                         "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};
    char text[40], power[16];
    snprintf(text, sizeof text, "%.*e", digits - 1, fabs(value));
    char *end = strchr(text, 'e');
    snprintf(power, sizeof power, "%d", (int)strtol(end + 1, NULL, 10));
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    snprintf(label, MV_LABEL_BYTES, "%s", value < 0 ? MINUS : "");
    if (strcmp(text, "1") != 0) {
        append(label, text);
        append(label, "\u00d7");
    }
    append(label, "10");
    for (const char *c = power; *c; c++)
        append(label, *c == '-' ? "\u207b" : raised[*c - '0']);
}

static void write_plain(double value, int decimals, char label[MV_LABEL_BYTES]) {
    snprintf(label, MV_LABEL_BYTES, "%s%.*f", value < 0 ? MINUS : "", decimals, fabs(value));
}

static bool suits_plain(double value) {
    return value == 0 || (fabs(value) >= 1e-3 && fabs(value) < 1e6);
}

static void write_number(double value, int digits, char label[MV_LABEL_BYTES]) {
    if (suits_plain(value))
        snprintf(label, MV_LABEL_BYTES, "%s%.*g", value < 0 ? MINUS : "", digits, fabs(value));
    else
        write_scientific(value, digits, label);
}

void mv_number_label(double value, int digits, char label[MV_LABEL_BYTES]) {
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    write_number(fabs(value) < 1e307 ? strtod(text, NULL) : value, 6, label);
}

/* Adds a tick and returns its label, for the caller to fill in; NULL if the value is out of range
 * or the list is full. An end of the range that was a float32 may fall just short of the round
 * value that it stands for, so there is some slack. */
static char *add_tick(mv_ticks *ticks, mv_value_range range, bool is_log, double value) {
    double slack =
        1e-6 * (is_log ? mv_min(fabs(value), range.high - range.low) : range.high - range.low);
    if (value < range.low - slack || value > range.high + slack ||
        ticks->count == MV_COUNT(ticks->all))
        return NULL;
    mv_tick *tick = &ticks->all[ticks->count++];
    *tick = (mv_tick){.value = mv_clamp(value, range.low, range.high)};
    return tick->label;
}

static void add_listed(mv_ticks *ticks, mv_value_range range, bool is_log, const double *values,
                       size_t count, int digits) {
    for (size_t i = 0; i < count; i++) {
        char *label = add_tick(ticks, range, is_log, values[i]);
        if (label)
            write_number(values[i], digits, label);
    }
}

/* The multiples of digit × 10^exponent, all with the same number of decimals. */
static void add_multiples(mv_ticks *ticks, mv_value_range range, int digit, int exponent) {
    double step = decimal(digit, exponent), largest = mv_max(fabs(range.low), fabs(range.high));
    long long last = (long long)ceil(range.high / step);
    ticks->count = 0;
    for (long long i = (long long)floor(range.low / step); i <= last; i++) {
        double value = decimal(i * digit, exponent);
        char *label = add_tick(ticks, range, false, value);
        if (label && (suits_plain(largest) || value == 0))
            write_plain(value, exponent < 0 && suits_plain(largest) ? -exponent : 0, label);
        else if (label)
            write_scientific(value, 15, label);
    }
}

/* Uses the finest round step that gives at most `wanted` + 1 ticks, or a finer one if that is
 * needed to give two. */
static void add_linear(mv_ticks *ticks, mv_value_range range, int wanted) {
    static const int digits[] = {5, 2, 1};
    double width = range.high - range.low;
    if (width < 1e-300 || width < 1e-12 * mv_max(fabs(range.low), fabs(range.high))) {
        add_listed(ticks, range, false, (double[]){range.low, range.high}, 2, 17);
        return;
    }
    for (int i = 0, top = exponent_of(width); i < 9; i++) {
        mv_ticks finer;
        add_multiples(&finer, range, digits[i % 3], top - i / 3);
        if (finer.count > (size_t)wanted + 1 && ticks->count >= 2)
            return;
        *ticks = finer;
    }
}

/* Adds ticks at the powers of ten, with minor ticks between them if the range spans only a few.
 * `labels_more` labels the multiples by 2 and 5 too. Returns the number of labels. */
static int add_decades(mv_ticks *ticks, mv_value_range range, int wanted, bool labels_more) {
    int first = exponent_of(range.low), last = exponent_of(range.high), labels = 0;
    int stride = (last - first + wanted) / (wanted + 1);
    bool is_plain = first >= -3 && last <= 4;
    ticks->count = 0;
    for (int exponent = first; exponent <= last + 1; exponent++) {
        bool is_major = stride < 2 || exponent % stride == 0;
        for (int digit = 1; digit <= (last - first <= 6 ? 9 : 1); digit++) {
            bool has_label =
                is_major && (digit == 1 || (labels_more && (digit == 2 || digit == 5)));
            double value = decimal(digit, exponent);
            char *label =
                has_label || last - first <= 30 ? add_tick(ticks, range, true, value) : NULL;
            if (!label || !has_label)
                continue;
            labels++;
            if (is_plain)
                write_number(value, 6, label);
            else
                write_scientific(value, 6, label);
        }
    }
    return labels;
}

static void add_logarithmic(mv_ticks *ticks, mv_value_range range, int wanted) {
    int enough = wanted < 4 || range.high > 1000 * range.low ? 2 : 3;
    if (add_decades(ticks, range, wanted, false) >= enough ||
        add_decades(ticks, range, wanted, true) >= enough)
        return;
    ticks->count = 0;
    add_linear(ticks, range, wanted);
}

/* Adds 0, and the powers of ten on both sides of it from about `linear_width` outwards. */
static void add_symmetric(mv_ticks *ticks, mv_value_range range, double linear_width, int wanted) {
    mv_value_range sizes = {mv_max(mv_max(range.low, -range.high), linear_width / 2),
                            mv_max(-range.low, range.high)};
    mv_ticks decades = {0};
    if (sizes.high > 10 * sizes.low)
        add_decades(&decades, sizes, range.low < 0 && range.high > 0 ? (wanted + 1) / 2 : wanted,
                    false);
    add_listed(ticks, range, true, (double[]){0}, 1, 1);
    int labels = (int)ticks->count;
    for (const mv_tick *tick = decades.all; tick < decades.all + decades.count; tick++) {
        for (int side = -1; side <= 1; side += 2) {
            char *label = add_tick(ticks, range, true, side * tick->value);
            if (!label || !*tick->label)
                continue;
            append(label, side < 0 ? MINUS : "");
            append(label, tick->label);
            labels++;
        }
    }
    if (labels >= (wanted < 4 ? 2 : 3))
        return;
    ticks->count = 0;
    add_linear(ticks, range, wanted);
}

void mv_ticks_choose(mv_ticks *ticks, const mv_scene_ticks *asked, mv_value_range range,
                     mv_value_scale scale) {
    ticks->count = 0;
    if (!asked->wanted)
        add_listed(ticks, range, scale.kind != MV_SCALE_LINEAR, asked->values, asked->listed, 15);
    else if (range.low == range.high)
        mv_number_label(range.low, 6, add_tick(ticks, range, false, range.low));
    else if (scale.kind == MV_SCALE_SYMLOG)
        add_symmetric(ticks, range, scale.linear_width, asked->wanted);
    else if (scale.kind == MV_SCALE_LOG)
        add_logarithmic(ticks, range, asked->wanted);
    else
        add_linear(ticks, range, asked->wanted);
}
