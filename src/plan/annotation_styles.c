/* The names and colours of the labels on a surface. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "plan/label_table_search.h"

static int by_number(const void *a, const void *b) {
    return MV_COMPARE(((const mv_label_style *)a)->number, ((const mv_label_style *)b)->number);
}

static int compare_with_label(const void *style, const void *label) {
    return MV_COMPARE(((const mv_label_style *)style)->number, ((const mv_label *)label)->number);
}

static bool list_numbers(mv_label_styles *styles, const mv_vertex_values *annotation,
                         mv_error *error) {
    mv_hash_set seen = {0};
    size_t capacity = 0;
    bool ok = true;
    for (const double *value = annotation->values;
         ok && value < annotation->values + annotation->count; value++) {
        if (!(fabs(*value) <= 0x1p53) || (value > annotation->values && value[-1] == *value))
            continue;
        int64_t number = (int64_t)*value;
        if (mv_hash_set_has(&seen, MV_HASH(0, number)))
            continue;
        ok = mv_hash_set_add(&seen, MV_HASH(0, number), error) &&
             mv_reserve(&styles->all, &capacity, styles->count + 1, sizeof *styles->all, error);
        if (ok)
            styles->all[styles->count++] = (mv_label_style){number, .value = NAN};
    }
    mv_hash_set_release(&seen);
    return ok;
}

bool mv_annotation_styles(mv_label_styles *styles, const mv_vertex_values *annotation,
                          mv_error *error) {
    if (!list_numbers(styles, annotation, error))
        return false;
    if (styles->count)
        qsort(styles->all, styles->count, sizeof *styles->all, by_number);
    for (size_t i = 0; i < styles->count; i++) {
        mv_label_style *style = &styles->all[i];
        const mv_label *label = annotation->label_count
                                    ? bsearch(style, annotation->labels, annotation->label_count,
                                              sizeof *label, compare_with_label)
                                    : NULL;
        if (label && label->has_color)
            memcpy(style->color, label->color, sizeof style->color);
        else if (style->number)
            mv_automatic_label_color(style->number, 0, style->color);
        if (label && label->name && !(style->name = mv_format(error, "%s", label->name)))
            return false;
    }
    return true;
}
