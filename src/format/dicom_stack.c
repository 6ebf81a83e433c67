/* DICOM: the placement of a series, from the positions of its slices. */
#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "format/dicom.h"

/* A few slices far apart could ask for any number of planes between them. */
#define MAX_FILLED_PLANES 65536.0
#define MAX_FILLED_VOXELS 0x1p33

#define TOLERANCE 0.1 /* how far a slice may lie from its plane, in steps */

/* The distances between neighbouring positions, along the normal. */
typedef struct {
    double least, median, most;
    size_t first_odd; /* the first position after which the distance differs from the median */
} gap_summary;

static int compare_numbers(const void *a, const void *b) {
    return MV_COMPARE(*(const double *)a, *(const double *)b);
}

/* The distance from the position before slice `i`, if that slice is the first at its own; else 0.
 */
static double gap_before(const mv_dicom_series *series, size_t i) {
    if (!i || series->slices[i]->level == series->slices[i - 1]->level)
        return 0;
    return series->slices[i]->depth - series->slices[i - 1]->depth;
}

static bool summarise_gaps(const mv_dicom_series *series, gap_summary *summary, mv_error *error) {
    size_t count = series->levels - 1;
    double *gaps = mv_alloc(count, sizeof *gaps, error);
    if (!gaps)
        return false;
    for (size_t i = 1; i < series->count; i++)
        if (gap_before(series, i) > 0)
            gaps[series->slices[i]->level - 1] = gap_before(series, i);
    qsort(gaps, count, sizeof *gaps, compare_numbers);
    *summary = (gap_summary){gaps[0], gaps[(count - 1) / 2], .most = gaps[count - 1]};
    free(gaps);
    double widest = fmax(summary->most - summary->median, summary->median - summary->least);
    for (size_t i = series->count; i-- > 1;)
        if (gap_before(series, i) > 0 && fabs(gap_before(series, i) - summary->median) >=
                                             fmin(TOLERANCE * summary->median, widest))
            summary->first_odd = series->slices[i]->level - 1;
    return true;
}

static bool count_times(const mv_dicom_series *series, size_t *times, mv_error *error) {
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0, first = 0; i < series->count; i++) {
        if (i + 1 < series->count && series->slices[i + 1]->level == series->slices[i]->level)
            continue;
        size_t count = i + 1 - first;
        least = count < least ? count : least;
        most = count > most ? count : most;
        first = i + 1;
    }
    *times = most;
    return least == most ||
           mv_fail(error,
                   "its %zu positions have unequal numbers of frames, from %zu to %zu; files are "
                   "missing, or some belong to another scan",
                   series->levels, least, most);
}

/* The greatest distance of a slice from where the placement puts it, in steps. */
static double largest_misfit(const mv_dicom_series *series, const mv_affine *placement) {
    double largest = 0;
    for (size_t i = 0; i < series->count; i++) {
        const mv_dicom_slice *slice = series->slices[i];
        mv_vec expected = mv_map_point(placement, mv_vec_of(0, 0, slice->source.z));
        largest = fmax(largest, mv_length(mv_sub(slice->position, expected)));
    }
    return largest / mv_length(placement->axis[2]);
}

/* The first slice at the last position. */
static const mv_dicom_slice *last_position(const mv_dicom_series *series) {
    size_t i = series->count - 1;
    while (i && series->slices[i - 1]->level == series->slices[i]->level)
        i--;
    return series->slices[i];
}

/* Sets the third axis from the slices' `z`. As a vector, it takes in the shear of a gantry tilt. */
static void fit_third_axis(const mv_dicom_series *series, mv_affine *placement) {
    const mv_dicom_slice *last = last_position(series);
    if (series->levels > 1)
        placement->axis[2] =
            mv_scale(mv_sub(last->position, placement->origin), 1 / last->source.z);
}

static bool count_filled_planes(const mv_dicom_series *series, size_t volumes,
                                mv_dicom_stack *stack, mv_error *error) {
    const mv_dicom_source *last = &last_position(series)->source;
    double planes = floor(last->z + TOLERANCE) + 1;
    double voxels = planes * (double)(mv_dicom_columns(last) * mv_dicom_rows(last) * volumes);
    if (!(planes <= MAX_FILLED_PLANES && voxels <= MAX_FILLED_VOXELS))
        return mv_fail(error,
                       "filling the gaps in its spacing would take %.3g planes and %.3g voxels; "
                       "the limits are %.0f and %.3g",
                       planes, voxels, MAX_FILLED_PLANES, MAX_FILLED_VOXELS);
    stack->planes = (size_t)planes;
    return true;
}

/* A segmentation leaves out its empty planes, so each gap is a whole number of steps. */
static bool place_segmentation(const mv_dicom_series *series, const gap_summary *gaps,
                               mv_header *header, mv_dicom_stack *stack, mv_error *error) {
    const mv_dicom_slice *first = series->slices[0];
    double stated = fabs(first->step), z = 0;
    double step = stated > 0 && stated * (1 - TOLERANCE) < gaps->least ? stated : gaps->least;
    for (size_t i = 0; i < series->count; i++) {
        if (gap_before(series, i) > 0)
            z += round(gap_before(series, i) / step);
        series->slices[i]->source.z = z;
    }
    size_t volumes = first->image->kind == MV_DICOM_FRACTIONAL ? first->image->segment_count : 1;
    if (!count_filled_planes(series, volumes, stack, error))
        return false;
    for (size_t i = 0; i < series->count; i++)
        series->slices[i]->source.plane = (size_t)series->slices[i]->source.z;
    fit_third_axis(series, &header->placement);
    double misfit = largest_misfit(series, &header->placement);
    return misfit <= TOLERANCE ||
           mv_header_add_warning(header, error,
                                 "its frames lie on no even grid, and are drawn up to %.3g mm from "
                                 "their places",
                                 misfit * mv_length(header->placement.axis[2]));
}

static bool place_unevenly(const mv_dicom_series *series, const gap_summary *gaps,
                           bool may_resample, mv_header *header, mv_dicom_stack *stack,
                           mv_error *error) {
    for (size_t i = 0; series->levels > 1 && i < series->count; i++)
        series->slices[i]->source.z =
            (series->slices[i]->depth - series->slices[0]->depth) / gaps->median;
    fit_third_axis(series, &header->placement);
    double misfit = largest_misfit(series, &header->placement);
    if (!(misfit <= TOLERANCE))
        return mv_fail(error,
                       "the positions of its slices lie up to %.3g mm to the side of one line, so "
                       "no spacing fits them; put the files of one stack in a folder of their own",
                       misfit * mv_length(header->placement.axis[2]));
    if (!may_resample)
        return mv_fail(error,
                       "the spacing of its slices runs from %.6g to %.6g mm, and is first uneven "
                       "after slice %zu of %zu; add the missing files, or give \"uneven\": "
                       "\"resample\" to interpolate",
                       gaps->least, gaps->most, gaps->first_odd + 1, series->levels);
    stack->is_resampled = true;
    return count_filled_planes(series, stack->times, stack, error) &&
           mv_header_add_warning(header, error,
                                 "its %zu slices, %.6g to %.6g mm apart, are resampled to %zu, "
                                 "%.6g mm apart",
                                 series->levels, gaps->least, gaps->most, stack->planes,
                                 gaps->median);
}

static bool place_images(const mv_dicom_series *series, const gap_summary *gaps, bool may_resample,
                         mv_header *header, mv_dicom_stack *stack, mv_error *error) {
    if (!count_times(series, &stack->times, error))
        return false;
    for (size_t i = 0; i < series->count; i++) {
        mv_dicom_slice *slice = series->slices[i];
        slice->source.z = (double)slice->level;
        slice->source.plane = i % stack->times * series->levels + slice->level;
    }
    fit_third_axis(series, &header->placement);
    return largest_misfit(series, &header->placement) <= TOLERANCE ||
           place_unevenly(series, gaps, may_resample, header, stack, error);
}

bool mv_dicom_place(const mv_dicom_series *series, bool may_resample, mv_header *header,
                    mv_dicom_stack *stack, mv_error *error) {
    const mv_dicom_slice *first = series->slices[0];
    double step = !first->is_placed ? 1 : first->step != 0 ? fabs(first->step) : first->thickness;
    header->placement = (mv_affine){{mv_scale(first->directions[0], first->spacing[0]),
                                     mv_scale(first->directions[1], first->spacing[1]),
                                     mv_scale(mv_dicom_normal(first), step)},
                                    first->position};
    header->has_spacing = first->has_spacing || first->is_placed;
    for (int a = 0; a < 3; a++)
        header->is_in_mm[a] = header->has_spacing;
    *stack = (mv_dicom_stack){.planes = series->levels, .times = 1};
    gap_summary gaps = {0};
    if (series->levels > 1 && !summarise_gaps(series, &gaps, error))
        return false;
    bool ok = first->image->kind >= MV_DICOM_BINARY
                  ? place_segmentation(series, &gaps, header, stack, error)
                  : place_images(series, &gaps, may_resample, header, stack, error);
    if (first->is_placed)
        mv_header_scale_world(header, mv_vec_of(-1, -1, 1));
    return ok;
}
