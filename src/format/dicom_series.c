/* DICOM: grouping slices into series, and choosing one. */
#include <stdio.h>
#include <stdlib.h>

#include "base/group.h"
#include "base/hash.h"
#include "base/memory.h"
#include "format/dicom.h"

enum { MAX_SERIES = 1 << 14, LISTED_BYTES = 1200 };

#define SLICE(pointer) (*(mv_dicom_slice *const *)(pointer))

/* A series while slices are assigned to it. */
typedef struct {
    uint64_t key;
    const mv_dicom_slice *first;
} group;

/* A hash of all that must be exactly equal within a series. */
static uint64_t key_of(const mv_dicom_slice *slice) {
    const mv_dicom_source *source = &slice->source;
    mv_dicom_colors colors = source->encoding.colors;
    const uint64_t facts[] = {slice->image->series_id,
                              slice->image->kind,
                              slice->image->modality->modality,
                              slice->image->is_localizer,
                              slice->is_placed,
                              mv_dicom_columns(source),
                              mv_dicom_rows(source),
                              source->encoding.type,
                              colors < MV_DICOM_RGB ? colors : MV_DICOM_RGB};
    return MV_HASH(0, facts);
}

static bool are_aligned(const mv_dicom_slice *a, const mv_dicom_slice *b) {
    bool are_close = true;
    for (int axis = 0; axis < 2; axis++) {
        are_close &= fabs(a->spacing[axis] - b->spacing[axis]) <= 0.001 * a->spacing[axis];
        for (int c = 0; c < 3; c++)
            are_close &= fabs(a->directions[axis].at[c] - b->directions[axis].at[c]) <= 0.001;
    }
    return are_close;
}

/* Sets each slice's `series` and `depth`. The latest group is tried first. */
static bool assign_series(mv_dicom_series_list *list, size_t slice_count, mv_error *error) {
    group *groups =
        mv_alloc(slice_count < MAX_SERIES ? slice_count : MAX_SERIES, sizeof *groups, error);
    bool ok = groups != NULL;
    for (size_t i = 0; ok && i < slice_count; i++) {
        mv_dicom_slice *slice = list->slices[i];
        uint64_t key = key_of(slice);
        size_t end = list->count;
        while (end && (groups[end - 1].key != key || !are_aligned(groups[end - 1].first, slice)))
            end--;
        if (!end && list->count == MAX_SERIES) {
            ok = mv_fail(error, "holds more than %d series; name one of its sub-folders",
                         MAX_SERIES);
            break;
        }
        if (!end) {
            groups[list->count] = (group){key, slice};
            end = ++list->count;
        }
        slice->series = end - 1;
        slice->depth = mv_dot(slice->position, mv_dicom_normal(groups[end - 1].first));
    }
    free(groups);
    return ok;
}

static int by_depth(const void *left, const void *right) {
    const mv_dicom_slice *a = SLICE(left), *b = SLICE(right);
    return a->series != b->series ? MV_COMPARE(a->series, b->series)
                                  : MV_COMPARE(a->depth, b->depth);
}

/* Gives 0 for a slice and its counterpart in a copy of its file. */
static int compare_identities(const mv_dicom_slice *a, const mv_dicom_slice *b) {
    const int orders[] = {
        MV_COMPARE(a->level, b->level), MV_COMPARE(a->image->instance_id, b->image->instance_id),
        MV_COMPARE(a->image->instance_number, b->image->instance_number),
        MV_COMPARE(a->source.frame, b->source.frame), MV_COMPARE(a->source.tile, b->source.tile)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

static int by_identity(const void *left, const void *right) {
    const mv_dicom_slice *a = SLICE(left), *b = SLICE(right);
    int order = compare_identities(a, b);
    return order ? order : MV_COMPARE(a->source.file, b->source.file);
}

static int by_level_and_time(const void *left, const void *right) {
    const mv_dicom_slice *a = SLICE(left), *b = SLICE(right);
    const int orders[] = {MV_COMPARE(a->level, b->level),
                          MV_COMPARE(a->time, b->time),
                          MV_COMPARE(a->echo, b->echo),
                          MV_COMPARE(a->image->instance_number, b->image->instance_number),
                          MV_COMPARE(a->source.file, b->source.file),
                          MV_COMPARE(a->source.frame, b->source.frame),
                          MV_COMPARE(a->source.tile, b->source.tile)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

/* Numbers the positions of a series that is sorted by depth, and drops copies. Positions within a
 * hundredth of a pixel are the same. */
static void arrange(mv_dicom_series *series) {
    mv_dicom_slice **slices = series->slices;
    double tolerance = 0.01 * fmin(slices[0]->spacing[0], slices[0]->spacing[1]), depth = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (!i || slices[i]->depth - depth > tolerance) {
            depth = slices[i]->depth;
            series->levels++;
        }
        slices[i]->level = series->levels - 1;
    }
    qsort((void *)slices, series->count, sizeof(mv_dicom_slice *), by_identity);
    size_t kept = 1;
    for (size_t i = 1; i < series->count; i++)
        if (!slices[i]->image->instance_id || compare_identities(slices[kept - 1], slices[i]))
            slices[kept++] = slices[i];
    series->count = kept;
    qsort((void *)slices, series->count, sizeof(mv_dicom_slice *), by_level_and_time);
}

static int by_series_number(const void *left, const void *right) {
    const mv_dicom_slice *a = ((const mv_dicom_series *)left)->slices[0];
    const mv_dicom_slice *b = ((const mv_dicom_series *)right)->slices[0];
    const int orders[] = {MV_COMPARE(a->image->series_number, b->image->series_number),
                          MV_COMPARE(a->image->instance_number, b->image->instance_number),
                          MV_COMPARE(a->series, b->series)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

bool mv_dicom_group(mv_dicom_series_list *list, mv_dicom_image *images, size_t count,
                    mv_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += images[i].slice_count;
    *list = (mv_dicom_series_list){
        .slices = (mv_dicom_slice **)mv_alloc(total, sizeof(mv_dicom_slice *), error)};
    if (!list->slices)
        return false;
    for (size_t i = 0, at = 0; i < count; i++)
        for (size_t k = 0; k < images[i].slice_count; k++)
            list->slices[at++] = &images[i].slices[k];
    if (!assign_series(list, total, error) ||
        !(list->all = mv_alloc(list->count, sizeof *list->all, error)))
        return false;
    qsort((void *)list->slices, total, sizeof(mv_dicom_slice *), by_depth);
    for (size_t i = 0; i < total; i++) {
        mv_dicom_series *series = &list->all[list->slices[i]->series];
        if (!series->count++)
            series->slices = &list->slices[i];
    }
    for (size_t i = 0; i < list->count; i++)
        arrange(&list->all[i]);
    qsort(list->all, list->count, sizeof *list->all, by_series_number);
    return true;
}

bool mv_dicom_is_stack(const mv_dicom_series *series) {
    return series->levels > 1 && !series->slices[0]->image->is_localizer;
}

static bool add_entry(const mv_dicom_series *series, mv_header *header, mv_error *error) {
    const mv_dicom_image *image = series->slices[0]->image;
    const mv_dicom_source *source = &series->slices[0]->source;
    char number[32] = "", name[64];
    if (isfinite(image->series_number))
        snprintf(number, sizeof number, "SeriesNumber %.0f, ", image->series_number);
    snprintf(name, sizeof name, "%s%s%s", number, image->modality->name,
             image->is_localizer ? " localiser" : "");
    size_t volumes = image->kind == MV_DICOM_FRACTIONAL ? image->segment_count
                     : image->kind >= MV_DICOM_BINARY   ? 1
                                                      : mv_divide_up(series->count, series->levels);
    mv_series_entry entry = {name,
                             {mv_dicom_columns(source), mv_dicom_rows(source), series->levels},
                             volumes * mv_dicom_components(source)};
    return mv_header_add_entry(header, entry, error);
}

/* The advice comes before the list, and a list that does not fit says how much is missing. */
static bool fail_choice(const mv_header *header, size_t stacks, mv_error *error) {
    char listed[LISTED_BYTES + 256] = "";
    size_t length = 0, shown = 0;
    for (; shown < header->entry_count && length < LISTED_BYTES; shown++) {
        const mv_series_entry *entry = &header->entries[shown];
        length += (size_t)snprintf(listed + length, sizeof listed - length,
                                   "%s%zu (%s, %zu x %zu x %zu)", shown ? "; " : "", shown,
                                   entry->name, entry->size[0], entry->size[1], entry->size[2]);
    }
    if (shown < header->entry_count)
        snprintf(listed + length, sizeof listed - length, "; and %zu more, which info lists",
                 header->entry_count - shown);
    return mv_fail(error,
                   "holds %zu series, and %s; choose one with \"series\": N in a scene, --set "
                   "volumes.0.series=N for a quick look, or --set series=N for info. N is one "
                   "of: %s",
                   header->entry_count, stacks ? "several are stacks" : "none is a stack", listed);
}

/* Counts the stacks of plain images, or else the others. *last gets the index of the last one. */
static size_t count_stacks(const mv_dicom_series_list *list, bool are_plain, size_t *last) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (mv_dicom_is_stack(&list->all[i]) &&
            (list->all[i].slices[0]->image->kind == MV_DICOM_IMAGE) == are_plain) {
            count++;
            *last = i;
        }
    }
    return count;
}

bool mv_dicom_choose(const mv_dicom_series_list *list, const mv_read_options *options,
                     mv_header *header, mv_error *error) {
    for (size_t i = 0; i < list->count; i++)
        if (!add_entry(&list->all[i], header, error))
            return false;
    size_t usual = 0, stacks = count_stacks(list, true, &usual);
    if (!stacks)
        stacks = count_stacks(list, false, &usual);
    if (!options->has_series && list->count > 1 && stacks != 1)
        return fail_choice(header, stacks, error);
    return mv_choose_series(header, options, usual, error);
}
