#include "batch/regress_changes.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"
#include "batch/regress_baseline.h"

enum { MAX_LISTED_CHANGES = 12 };

typedef struct {
    FILE *to;
    const cJSON *before, *now;  /* the figures of one volume */
    size_t volume, last_volume; /* its index, and that of the last change which was listed */
    size_t count;
    bool has_new_nonfinite;
} change_list;

MV_PRINTF(2) static void list_change(change_list *list, const char *format, ...) {
    if (list->count++ >= MAX_LISTED_CHANGES)
        return;
    if (list->count > 1 && list->volume == list->last_volume)
        fputs(", and ", list->to);
    else
        fprintf(list->to, "%svolumes[%zu] ", list->count > 1 ? "; " : "", list->volume);
    list->last_volume = list->volume;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(list->to, format, arguments);
    va_end(arguments);
}

/* Reads a figure from both baselines, and tells whether both have it and it differs. */
static bool differs(const change_list *list, const char *key, double *before, double *now,
                    int count) {
    if (!mv_baseline_numbers(list->before, key, before, count) ||
        !mv_baseline_numbers(list->now, key, now, count))
        return false;
    for (int i = 0; i < count; i++)
        if (before[i] != now[i])
            return true;
    return false;
}

/* The number of significant digits that tells two lists of numbers apart. */
static int digits_for(const double *before, const double *now, int count) {
    for (int i = 0; i < count; i++)
        if (fabs(before[i] - now[i]) > 1e-5 * fmax(fabs(before[i]), fabs(now[i])))
            return 6;
    return 17;
}

static void compare_axes(change_list *list, const double *before, const double *now) {
    double a[3], b[3];
    bool is_resized = false;
    for (size_t i = 0; i < 3; i++) {
        a[i] = mv_length(mv_vec_of(before[3 * i], before[3 * i + 1], before[3 * i + 2]));
        b[i] = mv_length(mv_vec_of(now[3 * i], now[3 * i + 1], now[3 * i + 2]));
        is_resized |= fabs(a[i] - b[i]) > 1e-5 * a[i];
    }
    if (is_resized)
        list_change(list, "has a spacing of %g x %g x %g (was %g x %g x %g)", b[0], b[1], b[2],
                    a[0], a[1], a[2]);
    else
        list_change(list, "has axes that point another way");
}

static void compare_volume(change_list *list) {
    double a[9], b[9];
    if (differs(list, "size", a, b, 3))
        list_change(list, "has %.0f x %.0f x %.0f voxels (was %.0f x %.0f x %.0f)", b[0], b[1],
                    b[2], a[0], a[1], a[2]);
    if (differs(list, "axes", a, b, 9))
        compare_axes(list, a, b);
    if (differs(list, "centre", a, b, 3))
        list_change(list, "has its centre moved by (%g, %g, %g)", b[0] - a[0], b[1] - a[1],
                    b[2] - a[2]);
    if (differs(list, "values", a, b, 2)) {
        int digits = digits_for(a, b, 2);
        list_change(list, "has values from %.*g to %.*g (was %.*g to %.*g)", digits, b[0], digits,
                    b[1], digits, a[0], digits, a[1]);
    }
    static const char *const keys[] = {"nan", "infinite"}, *const words[] = {"NaN", "infinite"};
    for (size_t i = 0; i < MV_COUNT(keys); i++) {
        if (!differs(list, keys[i], a, b, 1))
            continue;
        list_change(list, "has %.0f %s value%s (was %.0f)", *b, words[i], *b == 1 ? "" : "s", *a);
        list->has_new_nonfinite |= *a == 0;
    }
}

bool mv_find_data_changes(const cJSON *before, const cJSON *now, mv_data_changes *changes,
                          mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return false;
    const cJSON *lists[2] = {cJSON_GetObjectItemCaseSensitive(before, "volumes"),
                             cJSON_GetObjectItemCaseSensitive(now, "volumes")};
    int counts[2] = {cJSON_GetArraySize(lists[0]), cJSON_GetArraySize(lists[1])};
    change_list list = {.to = builder.stream};
    if (counts[0] != counts[1]) {
        fprintf(list.to, "the number of volumes is %d (was %d)", counts[1], counts[0]);
    } else if (counts[0]) {
        for (list.before = lists[0]->child, list.now = lists[1]->child; list.now;
             list.before = list.before->next, list.now = list.now->next, list.volume++)
            compare_volume(&list);
    }
    if (list.count > MAX_LISTED_CHANGES)
        fprintf(list.to, "; and %zu more", list.count - MAX_LISTED_CHANGES);
    if (list.count > MAX_LISTED_CHANGES && list.has_new_nonfinite)
        fputs("; some volume has its first NaN or infinite values", list.to);
    *changes = (mv_data_changes){mv_string_builder_close(&builder, error), list.has_new_nonfinite};
    return changes->text != NULL;
}
