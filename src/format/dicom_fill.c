/* DICOM: filling the contours of a structure set by the even-odd rule. Each edge flips a mark where
 * it crosses a row, and a sweep along the row then finds the voxels inside. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "format/dicom_contours.h"

#define SAME_PLANE 0.05 /* the greatest difference of two contours' depths, in voxels */

typedef struct {
    const mv_dicom_contours *layout;
    mv_type type;
    uint8_t *voxels;
    int axes[3];               /* the grid's axes along a row, down a column, and across slices */
    size_t size[3], stride[3]; /* along those axes */
} fill_job;

/* The marks of one slice. A row has one more than it has voxels. */
typedef struct {
    uint8_t *marks;
    size_t first_row, end_row; /* the rows that may have any */
} crossings;

/* The first voxel whose centre is not before `place`, up to `size`. */
static size_t first_voxel_from(double place, size_t size) {
    return (size_t)mv_clamp(ceil(place), 0, (double)size);
}

static void mark_edge(const fill_job *job, mv_vec from, mv_vec to, crossings *found) {
    double x0 = from.at[job->axes[0]], y0 = from.at[job->axes[1]];
    double x1 = to.at[job->axes[0]], y1 = to.at[job->axes[1]];
    size_t first = first_voxel_from(fmin(y0, y1), job->size[1]);
    size_t end = first_voxel_from(fmax(y0, y1), job->size[1]);
    for (size_t y = first; y < end; y++) {
        double x = x0 + (x1 - x0) * (((double)y - y0) / (y1 - y0));
        found->marks[y * (job->size[0] + 1) + first_voxel_from(x, job->size[0])] ^= 1;
    }
    found->first_row = first < found->first_row ? first : found->first_row;
    found->end_row = end > found->end_row ? end : found->end_row;
}

/* Labels the voxels inside, and clears the marks. */
static void sweep(const fill_job *job, const mv_dicom_contour *contour, const crossings *found) {
    for (size_t y = found->first_row; y < found->end_row; y++) {
        uint8_t *marks = found->marks + y * (job->size[0] + 1), is_inside = 0;
        size_t start = contour->slice * job->stride[2] + y * job->stride[1];
        for (size_t x = 0; x < job->size[0]; x++)
            if ((is_inside ^= marks[x]))
                mv_set_voxel(job->voxels, job->type, start + x * job->stride[0],
                             (double)contour->number);
        memset(marks, 0, job->size[0] + 1);
    }
}

/* Fills the contours that one structure has in one slice. On a coarse grid they may come from
 * several planes, which would cancel each other, so only the nearest plane counts. */
static void fill_structure(const fill_job *job, const mv_dicom_contour *contours, size_t count,
                           uint8_t *marks) {
    double centre = (double)contours->slice, nearest = contours->depth;
    for (size_t i = 1; i < count; i++)
        if (fabs(contours[i].depth - centre) < fabs(nearest - centre))
            nearest = contours[i].depth;
    crossings found = {marks, .first_row = job->size[1]};
    for (size_t i = 0; i < count; i++) {
        const mv_vec *points = job->layout->points + contours[i].first;
        for (size_t p = 0; fabs(contours[i].depth - nearest) <= SAME_PLANE && p < contours[i].count;
             p++)
            mark_edge(job, points[p], points[(p + 1) % contours[i].count], &found);
    }
    sweep(job, contours, &found);
}

/* Fills the slice of contour `index`, unless an earlier contour is in the same slice. The
 * structures come in rising order, so the highest wins. */
static bool fill_slice(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const fill_job *job = user;
    const mv_dicom_contour *all = job->layout->contours;
    size_t slice = all[index].slice, count = job->layout->count;
    if (index && all[index - 1].slice == slice)
        return true;
    uint8_t *marks = mv_alloc(job->size[1], job->size[0] + 1, error);
    if (!marks)
        return false;
    for (size_t first = index, end = index; first < count && all[first].slice == slice;
         first = end) {
        while (end < count && all[end].slice == slice && all[end].number == all[first].number)
            end++;
        fill_structure(job, all + first, end - first, marks);
    }
    free(marks);
    return true;
}

bool mv_dicom_fill_contours(const mv_header *header, const mv_context *context, mv_voxels *voxels,
                            mv_error *error) {
    const mv_dicom_contours *layout = header->payload.layout;
    if (!mv_buffer_create(&voxels->buffer, mv_header_bytes(header), error))
        return false;
    voxels->first = voxels->buffer.bytes;
    fill_job job = {layout, header->type, voxels->buffer.bytes,
                    .axes = {layout->axis == 0 ? 1 : 0, layout->axis == 2 ? 1 : 2, layout->axis}};
    size_t size[3];
    mv_header_size(header, size);
    const size_t strides[3] = {1, size[0], size[0] * size[1]};
    for (int a = 0; a < 3; a++) {
        job.size[a] = size[job.axes[a]];
        job.stride[a] = strides[job.axes[a]];
    }
    return mv_parallel_for(context, layout->count, fill_slice, &job, error);
}
