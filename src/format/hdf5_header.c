/* HDF5: which array of a file is read, and what its attributes say. */
#include <stdlib.h>

#include "base/memory.h"
#include "format/array_list.h"
#include "format/hdf5_file.h"
#include "format/hdf5_header.h"
#include "json/text.h"

#define NOT_FOLLOWED "links to other files are not followed under a root folder"

typedef struct {
    mv_hdf5_file *file;
    mv_array_list *list;
    mv_error *error;
    bool has_failed;
} array_search;

/* MATLAB stores text as integers. */
static bool is_matlab_text(const mv_hdf5_file *file, const char *name) {
    char class[MV_HDF5_TEXT_BYTES];
    return mv_hdf5_text(file, name, "MATLAB_class", class) && strcmp(class, "char") == 0;
}

static herr_t list_member(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    (void)root, (void)link;
    array_search *search = user;
    mv_hdf5_array array;
    mv_error ignored;
    double values = mv_hdf5_open_array(search->file, name, &array, &ignored);
    for (int a = 0; a < array.chunks.axis_count; a++)
        values *= (double)array.chunks.size[a];
    mv_hdf5_close_array(&array);
    search->has_failed = values > 0 && !is_matlab_text(search->file, name) &&
                         !mv_array_list_add(search->list, name, values, search->error);
    return search->has_failed;
}

static bool list_arrays(mv_hdf5_file *file, mv_array_list *list, mv_error *error) {
    array_search search = {file, list, .error = error};
    return file->h5->H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, list_member, &search) >= 0
               ? !search.has_failed
               : mv_hdf5_fail(file->h5, error);
}

/* ilastik's `axistags` is JSON, and h5py's `DIMENSION_LABELS` a list of names. */
static bool read_letters(const mv_hdf5_array *array, char *letters, mv_error *error) {
    char text[MV_HDF5_TEXT_BYTES];
    int count = array->chunks.axis_count;
    if (mv_hdf5_text(array->file, array->name, "DIMENSION_LABELS", text)) {
        char *rest = text;
        for (int i = 0; i < count; i++)
            letters[i] = mv_axis_letter(strsep(&rest, "\n"));
    }
    if (!mv_hdf5_text(array->file, array->name, "axistags", text))
        return true;
    cJSON *tags = mv_json_parse(text, strlen(text), error);
    if (!tags)
        return mv_error_context(error, "axistags");
    const cJSON *axes = cJSON_GetObjectItemCaseSensitive(tags, "axes");
    int given = cJSON_GetArraySize(axes);
    for (int i = 0; given == count && i < count; i++)
        letters[i] = mv_axis_letter(cJSON_GetStringValue(
            cJSON_GetObjectItemCaseSensitive(cJSON_GetArrayItem(axes, i), "key")));
    cJSON_Delete(tags);
    return given == count ||
           mv_fail(error, "its axistags name %d axes, but it has %d", given, count);
}

/* Fiji's `element_size_um` ends with z, y and x. An image may lack z. */
static void read_spacing(const mv_hdf5_array *array, mv_header *header) {
    double sizes[MV_MAX_AXES];
    int count = mv_hdf5_numbers(array->file, array->name, "element_size_um", sizes, MV_MAX_AXES);
    header->has_spacing = count >= 2;
    for (int a = 0; header->has_spacing && a < 3; a++) {
        header->placement.axis[a].at[a] = 1e-3 * (a < count ? sizes[count - 1 - a] : 1);
        header->is_in_mm[a] = true;
    }
}

static mv_hdf5_layout *create_layout(const char *name, mv_header *header, mv_error *error) {
    mv_hdf5_layout *layout = mv_alloc(1, sizeof *layout + strlen(name) + 1, error);
    if (layout)
        memcpy(layout->name, name, strlen(name) + 1);
    return header->payload.layout = layout;
}

static bool describe_array(mv_hdf5_array *array, mv_header *header, mv_error *error) {
    mv_hdf5_layout *layout = create_layout(array->name, header, error);
    if (!layout)
        return false;
    layout->axis_count = array->chunks.axis_count;
    read_spacing(array, header);
    return mv_hdf5_find_storage(array, error) && mv_hdf5_add_files(array, header, error) &&
           read_letters(array, layout->axes.letters, error) &&
           mv_header_describe_plain_array(header, &array->chunks, &layout->axes, error);
}

static bool read_array(mv_hdf5_file *file, const char *name, mv_header *header, mv_error *error) {
    mv_hdf5_array array;
    bool ok =
        mv_hdf5_open_array(file, name, &array, error) && describe_array(&array, header, error);
    mv_hdf5_close_array(&array);
    if (ok || array.id >= 0 || file->has_refused_link)
        return ok || mv_error_context(error, "%s", name);
    mv_array_list list = {0};
    if (list_arrays(file, &list, error))
        mv_array_list_fail(&list, name, error);
    mv_array_list_release(&list);
    return false;
}

static bool read_largest_array(mv_hdf5_file *file, mv_header *header, mv_error *error) {
    mv_array_list list = {0};
    const char *name =
        list_arrays(file, &list, error) ? mv_array_list_choose(&list, header, error) : NULL;
    bool ok = name && read_array(file, name, header, error) &&
              (!file->has_refused_link || mv_header_add_warning(header, error, NOT_FOLLOWED));
    mv_array_list_release(&list);
    return ok;
}

static bool read_contents(mv_hdf5_file *file, const char *dataset, mv_header *header,
                          mv_error *error) {
    /* MINC 2 has a placement of its own, and scales each slice. */
    if (mv_hdf5_count_members(file, "minc-2.0") >= 0)
        return mv_check_not_foreign(&(mv_file_start){.path = ".mnc"}, error);
    const char *group = dataset ? dataset + strspn(dataset, "/") : "DataSet";
    if (!mv_is_imaris_image(file, group))
        return dataset ? read_array(file, dataset, header, error)
                       : read_largest_array(file, header, error);
    mv_hdf5_layout *layout = create_layout(group, header, error);
    if (!layout)
        return false;
    layout->is_imaris = true;
    return mv_imaris_header(file, group, header, error) &&
           (dataset || !mv_is_imaris_image(file, "DataSet1") ||
            mv_header_add_warning(header, error,
                                  "holds several images (DataSet, DataSet1 and so on); where a "
                                  "scene gives no \"dataset\", the first is drawn"));
}

bool mv_hdf5_read_header(const mv_file_start *start, mv_header *header, mv_error *error) {
    mv_hdf5_file file;
    bool ok = mv_hdf5_open(header->payload.guard, &file, start->path, error) &&
              read_contents(&file, start->options->dataset, header, error);
    if (!ok && file.has_refused_link)
        mv_error_prefix(error, NOT_FOLLOWED " (--root)");
    mv_hdf5_close(&file);
    return ok && mv_choose_level(header, start->options->level, error);
}

bool mv_hdf5_read_box(const mv_header *header, const char *path, const mv_box *box,
                      const mv_context *context, uint8_t *voxels, mv_error *error) {
    const mv_hdf5_layout *layout = header->payload.layout;
    mv_array_region region =
        mv_region_of_box(box, layout->axes.header_axes, layout->axis_count, voxels);
    mv_hdf5_file file;
    bool ok =
        mv_hdf5_open(header->payload.guard, &file, path, error) &&
        (layout->is_imaris ? mv_imaris_read_box(&file, header, box, context, voxels, error)
                           : mv_hdf5_read_region(&file, layout->name, header->type,
                                                 layout->axis_count, &region, context, error));
    mv_hdf5_close(&file);
    return ok;
}
