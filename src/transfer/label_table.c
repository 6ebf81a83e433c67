#include "transfer/label_table.h"

#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "base/text.h"

bool mv_label_table_add(mv_label_table *table, const mv_label *label, mv_error *error) {
    if (table->count == MV_MAX_LABELS)
        return mv_fail(error, "has more than the limit of %d labels", MV_MAX_LABELS);
    if (!mv_reserve(&table->labels, &table->capacity, table->count + 1, sizeof *label, error))
        return false;
    table->labels[table->count++] = *label;
    table->has_colors |= label->has_color;
    return true;
}

bool mv_label_table_skip_bad_line(mv_label_table *table, bool is_fault, mv_error *error) {
    if (error->fault != MV_BAD_INPUT)
        return false;
    table->bad_count++;
    if (table->bad_line && (table->has_fatal_line || !is_fault))
        return true;
    free(table->bad_line);
    table->has_fatal_line = is_fault;
    table->bad_line = mv_format(error, "%s", error->message);
    return table->bad_line != NULL;
}

int mv_compare_labels(const void *left, const void *right) {
    const mv_label *a = left, *b = right;
    return a->number != b->number ? MV_COMPARE(a->number, b->number)
                                  : MV_COMPARE(a->layer, b->layer);
}

static const mv_label *search(const mv_label_table *table, mv_label key,
                              int (*compare)(const void *, const void *)) {
    return table->count ? bsearch(&key, table->labels, table->count, sizeof key, compare) : NULL;
}

const mv_label *mv_label_table_find(const mv_label_table *table, int64_t number, size_t layer) {
    return search(table, (mv_label){.number = number, .layer = table->has_layers ? layer : 0},
                  mv_compare_labels);
}

bool mv_label_table_has_number(const mv_label_table *table, int64_t number) {
    return search(table, (mv_label){.number = number}, mv_compare_label_numbers) != NULL;
}

static int by_name(const void *left, const void *right) {
    return mv_compare_loosely((*(mv_label *const *)left)->name, (*(mv_label *const *)right)->name);
}

static bool index_names(mv_label_table *table, mv_error *error) {
    table->by_name = (mv_label **)mv_alloc(table->count, sizeof(mv_label *), error);
    if (!table->by_name)
        return false;
    for (size_t i = 0; i < table->count; i++)
        if (table->labels[i].name)
            table->by_name[table->name_count++] = &table->labels[i];
    qsort((void *)table->by_name, table->name_count, sizeof(mv_label *), by_name);
    return true;
}

bool mv_label_table_named(mv_label_table *table, const char *name, size_t *first, size_t *count,
                          mv_error *error) {
    if (!table->by_name && !index_names(table, error))
        return false;
    size_t low = 0, end = table->name_count;
    while (low < end) {
        size_t middle = (low + end) / 2;
        if (mv_compare_loosely(table->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            end = middle;
    }
    while (end < table->name_count && mv_compare_loosely(table->by_name[end]->name, name) == 0)
        end++;
    *first = low;
    *count = end - low;
    return true;
}

void mv_label_table_release(mv_label_table *table) {
    free(table->labels);
    free(table->text);
    free(table->bad_line);
    free((void *)table->by_name);
    *table = (mv_label_table){0};
}
