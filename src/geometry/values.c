#include "geometry/values.h"

#include <stdlib.h>

#include "format/dataset.h"
#include "geometry/builder.h"
#include "transfer/label_table.h"

bool mv_check_value_count(size_t count, size_t vertex_count, mv_error *error) {
    return !vertex_count || count == vertex_count ||
           mv_fail(error,
                   "it has %zu values, but the geometry has %zu vertices; give values that were "
                   "made for this geometry",
                   count, vertex_count);
}

bool mv_vertex_values_create(mv_vertex_values *values, size_t count, mv_error *error) {
    if (!(values->values = mv_geometry_alloc(count, sizeof(double), error)))
        return false;
    values->count = count;
    for (size_t i = 0; i < count; i++)
        values->values[i] = NAN;
    return true;
}

void mv_vertex_values_sort_labels(mv_vertex_values *values) {
    if (!values->label_count)
        return;
    mv_label *labels = values->labels;
    qsort(labels, values->label_count, sizeof *labels, mv_compare_labels);
    size_t kept = 1;
    for (size_t i = 1; i < values->label_count; i++) {
        if (labels[i].number == labels[kept - 1].number)
            free(labels[i].name);
        else
            labels[kept++] = labels[i];
    }
    values->label_count = kept;
}

void mv_warn_of_further_values(const mv_context *context, const char *path, size_t count) {
    if (count > 1)
        mv_warn(context, "%s: has %zu values for each vertex, of which the first is used", path,
                count);
}

/* The shape does not matter, since FreeSurfer folds a long overlay to fit NIfTI's short axes. */
static bool take_voxels(const mv_context *context, mv_dataset *dataset, size_t vertex_count,
                        mv_vertex_values *values, mv_error *error) {
    const mv_header *header = &dataset->header;
    size_t count = mv_header_count(header, MV_AXIS_SPACE);
    if ((dataset->reader != &mv_mgh_reader && dataset->reader != &mv_nifti_reader &&
         dataset->reader != &mv_npy_reader) ||
        header->axes[0].role != MV_AXIS_SPACE)
        return mv_fail(error,
                       "it holds a volume (%s), and not a value for each vertex; to colour "
                       "geometry by a volume, use \"color_by\"",
                       header->format);
    if (!mv_check_value_count(count, vertex_count, error) ||
        !mv_dataset_load(dataset, context, error) || !mv_vertex_values_create(values, count, error))
        return false;
    values->format = header->format;
    for (size_t i = 0; i < count; i++)
        values->values[i] =
            header->slope * mv_voxel_at(dataset->voxels.first, header->type, i) + header->intercept;
    mv_warn_of_further_values(context, dataset->path, mv_header_channels(header));
    bool ok = !header->payload.file_count ||
              mv_path_list_add(&values->further_files, "", dataset->path, error);
    for (size_t i = 0; ok && i < header->payload.file_count; i++)
        ok = mv_path_list_add(&values->further_files, "", header->payload.files[i], error);
    return ok && mv_buffer_check(&dataset->voxels.buffer, error);
}

bool mv_read_volume_values(const mv_context *context, const char *path, size_t vertex_count,
                           mv_vertex_values *values, mv_error *error) {
    mv_dataset dataset;
    bool ok = mv_dataset_open(context, &dataset, path, &(mv_read_options){0}, error) &&
              take_voxels(context, &dataset, vertex_count, values, error);
    mv_dataset_release(&dataset);
    return ok;
}
