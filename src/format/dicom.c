/* DICOM: the reader of a file, a DICOMDIR or a folder. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/dicom_contours.h"

/* The first `count` files of the header's payload, and what has been read of them. */
typedef struct {
    const mv_file_start *input;
    const mv_dicom_module *module;
    mv_header *header;
    mv_dicom_image *images;
    size_t count;
    atomic_size_t slice_count;
} file_set;

static bool name_file(const file_set *set, size_t index, mv_error *error) {
    return mv_dicom_error_context(error, set->input->path, set->header->payload.files[index]);
}

static bool read_image(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    file_set *set = user;
    mv_dicom_image *image = &set->images[index];
    if (!mv_dicom_read_image(image, set->module, &set->header->payload, index, error))
        return name_file(set, index, error);
    set->slice_count += image->slice_count;
    return set->slice_count <= MV_DICOM_MAX_SLICES ||
           mv_fail(error, "holds more than %d slices; name one of its sub-folders",
                   MV_DICOM_MAX_SLICES);
}

/* *last gets the index of the last structure set. */
static size_t count_structure_sets(const file_set *set, size_t *last) {
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (set->images[i].kind == MV_DICOM_STRUCTURE_SET) {
            count++;
            *last = i;
        }
    }
    return count;
}

static bool read_structure_set(const file_set *set, mv_error *error) {
    size_t index = 0, count = count_structure_sets(set, &index);
    if (!count)
        return mv_fail(error, "\"grid\" is for an RTSTRUCT, and this is none; leave it out");
    if (count > 1)
        return mv_fail(error, "holds %zu RTSTRUCT files; name one of them", count);
    return mv_dicom_read_contours(set->header->payload.files[index], set->module, set->input->grid,
                                  set->header, error) ||
           name_file(set, index, error);
}

/* An image that cannot be read is an error if the chosen series may need it, or if it may be what
 * the user wants instead. Otherwise it is left out, with a warning. `chosen` may be NULL. */
static bool check_problems(const file_set *set, const mv_dicom_series *chosen, mv_error *error) {
    bool is_settled = chosen && (set->input->options->has_series || mv_dicom_is_stack(chosen));
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        const mv_dicom_image *image = &set->images[i];
        if (!image->problem)
            continue;
        count++;
        mv_error_set(error, MV_BAD_INPUT, "%s", image->problem);
        name_file(set, i, error);
        if (!is_settled || image->series_id == chosen->slices[0]->image->series_id)
            return false;
    }
    return !count ||
           mv_header_add_warning(set->header, error,
                                 "files of other series that cannot be read are left out, %zu in "
                                 "all, such as %s",
                                 count, error->message);
}

static bool fail_without_images(const file_set *set, mv_error *error) {
    size_t index;
    if (!check_problems(set, NULL, error))
        return false;
    if (count_structure_sets(set, &index))
        return mv_fail(error, "an RTSTRUCT has contours but no voxels; in a scene, give as "
                              "\"grid\" the series that they were drawn on");
    return mv_fail(error, "this is DICOM without an image, such as a report or a plan, or it is "
                          "cut short before its pixels");
}

static bool read_series(const file_set *set, mv_error *error) {
    const mv_read_options *options = set->input->options;
    mv_header *header = set->header;
    mv_dicom_series_list list;
    bool ok = mv_dicom_group(&list, set->images, set->count, error) &&
              (list.count || fail_without_images(set, error)) &&
              mv_dicom_choose(&list, options, header, error) &&
              check_problems(set, &list.all[header->series], error) &&
              mv_dicom_describe(&list.all[header->series], set->module, options, header, error);
    free(list.all);
    free((void *)list.slices);
    return ok;
}

static bool read_files(const mv_file_start *input, size_t count, mv_header *header,
                       mv_error *error) {
    header->format = "DICOM";
    file_set set = {input, mv_dicom_load_module(error), header, .count = count};
    if (!set.module || !(set.images = mv_alloc(count, sizeof *set.images, error)))
        return false;
    bool ok = mv_parallel_for(input->context, count, read_image, &set, error) &&
              (input->grid ? read_structure_set(&set, error) : read_series(&set, error));
    for (size_t i = 0; i < count; i++)
        mv_dicom_image_release(&set.images[i]);
    free(set.images);
    return ok;
}

static bool read_folder(const mv_file_start *folder, mv_header *header, mv_error *error) {
    size_t count;
    return mv_dicom_list_folder(folder->path, folder->context, header, &count, error) &&
           (!count || read_files(folder, count, header, error));
}

static bool recognises(const mv_file_start *file) {
    return mv_dicom_recognises((mv_bytes){file->start, file->start_size});
}

/* A DICOMDIR stands for its folder. The folder joins the payload, so that a cache notices a file
 * that is added to it. */
static bool read_directory(const mv_file_start *file, mv_header *header, mv_error *error) {
    mv_payload *payload = &header->payload;
    char *folder = mv_path_beside(file->path, ".", error);
    size_t count;
    if (!folder || !mv_dicom_list_folder(folder, file->context, header, &count, error) ||
        !mv_reserve((void *)&payload->files, &payload->file_capacity, payload->file_count + 1,
                    sizeof folder, error)) {
        free(folder);
        return false;
    }
    payload->files[payload->file_count++] = folder;
    return read_files(file, count, header, error);
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    if (file->is_gzip)
        return mv_fail(error, "this is gzipped DICOM; unpack it with: gunzip IN");
    if (memmem(file->start, file->start_size, MV_DICOM_DIRECTORY_CLASS,
               strlen(MV_DICOM_DIRECTORY_CLASS)))
        return read_directory(file, header, error);
    return mv_header_add_file(header, "", file->path, error) && read_files(file, 1, header, error);
}

static bool load(const mv_header *header, const char *path, const mv_context *context,
                 mv_voxels *voxels, mv_error *error) {
    const mv_dicom_kind *kind = header->payload.layout;
    return *kind == MV_DICOM_STRUCTURE_SET
               ? mv_dicom_fill_contours(header, context, voxels, error)
               : mv_dicom_load_slices(header, path, context, voxels, error);
}

const mv_format_reader mv_dicom_reader = {"DICOM", recognises,  read_header,
                                          load,    read_folder, .origin = MV_FROM_MEDICINE};
