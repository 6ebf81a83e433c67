/* Zarr 2 and 3, and OME-Zarr: which array or image of a store is read. */
#include "format/zarr.h"

#include <stdlib.h>

#include "base/memory.h"
#include "format/format.h"

enum {
    DEEPEST_LEVEL = 3, /* how far below its image a level's array is recognised as one */
    MOST_CHOICES = 8,  /* as from a store to a plate, a well and an image */
};

/* xarray names the axes, and may have packed the values into integers. */
static bool read_plain_array(const mv_zarr_node *node, size_t level, mv_header *header,
                             mv_error *error) {
    mv_zarr_layout *layout = mv_alloc(1, sizeof *layout + sizeof *layout->levels, error);
    header->payload.layout = layout;
    if (!layout || !mv_zarr_read_array(node, layout->levels, header, error))
        return false;
    const cJSON *names = mv_zarr_member(node->metadata, "dimension_names");
    if (!cJSON_IsArray(names))
        names = mv_zarr_member(node->attributes, "_ARRAY_DIMENSIONS");
    const mv_chunked_array *array = &layout->levels->chunks;
    for (int i = 0; cJSON_GetArraySize(names) == array->axis_count && i < array->axis_count; i++)
        layout->axes.letters[i] =
            mv_axis_letter(cJSON_GetStringValue(cJSON_GetArrayItem(names, i)));
    double slope = cJSON_GetNumberValue(mv_zarr_member(node->attributes, "scale_factor"));
    double intercept = cJSON_GetNumberValue(mv_zarr_member(node->attributes, "add_offset"));
    header->slope = isnormal(slope) ? slope : 1;
    header->intercept = isfinite(intercept) ? intercept : 0;
    return mv_header_describe_plain_array(header, array, &layout->axes, error) &&
           mv_choose_level(header, level, error);
}

static bool has_level(const mv_zarr_node *image, const char *path) {
    const cJSON *datasets = mv_zarr_member(mv_zarr_multiscale(image), "datasets");
    for (const cJSON *dataset = datasets ? datasets->child : NULL; dataset; dataset = dataset->next)
        if (mv_zarr_text(dataset, "path") && strcmp(mv_zarr_text(dataset, "path"), path) == 0)
            return true;
    return false;
}

/* An array that is a level of an OME image gets its axes and its placement from that image. Folders
 * above it that cannot be read are passed over. */
static bool read_array(const mv_zarr_node *node, size_t level, mv_header *header, mv_error *error) {
    char real[PATH_MAX], above[PATH_MAX];
    const char *slash = realpath(node->folder, real) ? strrchr(real, '/') : NULL;
    for (int depth = 0; slash && depth < DEEPEST_LEVEL; depth++) {
        snprintf(above, sizeof above, "%.*s", (int)(slash + 1 - real), real);
        mv_zarr_node image;
        bool ok = mv_zarr_open(node->guard, &image, above, "", error);
        bool is_level = ok && has_level(&image, slash + 1);
        if (is_level)
            ok = mv_zarr_add_files(header, &image, error) &&
                 mv_zarr_read_image(&image, slash + 1, level, header, error);
        mv_zarr_release(&image);
        if (is_level || (!ok && error->fault != MV_BAD_INPUT))
            return ok;
        slash = memrchr(real, '/', (size_t)(slash - real));
    }
    return read_plain_array(node, level, header, error);
}

/* Replaces the node with the one at the path `name` below it. */
static bool descend(mv_zarr_node *node, const char *name, mv_header *header, mv_error *error) {
    mv_zarr_node child;
    bool ok = mv_zarr_open(node->guard, &child, node->folder, name, error) &&
              mv_zarr_add_files(header, &child, error) &&
              (child.version ||
               mv_fail(error, "%s: there is no Zarr array or group in this place", child.folder));
    mv_zarr_release(node);
    *node = child;
    return ok;
}

static bool has_node(const mv_zarr_node *group, const char *name) {
    char path[PATH_MAX];
    mv_error ignored;
    return snprintf(path, sizeof path, "%s%s", group->folder, name) < PATH_MAX &&
           mv_guard_lets_read(group->guard, path, &ignored) && mv_zarr_has_metadata(path);
}

/* A label image may be named without "labels/". */
static bool descend_to_named(mv_zarr_node *node, const char *name, mv_header *header,
                             mv_error *error) {
    char label[PATH_MAX];
    snprintf(label, sizeof label, "labels/%s", name);
    if (has_node(node, name) || has_node(node, label))
        return descend(node, has_node(node, name) ? name : label, header, error);
    if (node->is_array)
        return mv_fail(error, "unknown dataset '%.200s'; this is one array, so leave the key out",
                       name);
    mv_array_list list = {0};
    if ((!mv_zarr_multiscale(node) || mv_array_list_add(&list, "/", 0, error)) &&
        mv_zarr_list(node, &list, error))
        mv_array_list_fail(&list, name, error);
    mv_array_list_release(&list);
    return false;
}

static bool descend_to_largest(mv_zarr_node *node, mv_header *header, mv_error *error) {
    mv_array_list list = {0};
    const char *name =
        mv_zarr_list(node, &list, error) ? mv_array_list_choose(&list, header, error) : NULL;
    bool ok = name && descend(node, name, header, error);
    mv_array_list_release(&list);
    return ok;
}

/* The path of the first well of a plate, or of the first image of a well or of a file that
 * bioformats2raw converted. NULL for any other group. Sets *has_several if there are more. */
static const char *first_member(const mv_zarr_node *group, bool *has_several) {
    const cJSON *members = mv_zarr_member(mv_zarr_member(group->ome, "plate"), "wells");
    if (!members)
        members = mv_zarr_member(mv_zarr_member(group->ome, "well"), "images");
    if (members) {
        *has_several |= cJSON_GetArraySize(members) > 1;
        return mv_zarr_text(members->child, "path");
    }
    if (!mv_zarr_member(group->ome, "bioformats2raw.layout") || !has_node(group, "0"))
        return NULL;
    *has_several |= has_node(group, "1");
    return "0";
}

/* Goes down from the store's root to an array or an OME image. */
static bool choose_node(mv_zarr_node *node, const char *dataset, mv_header *header,
                        mv_error *error) {
    size_t root_length = strlen(node->folder);
    bool has_several = false;
    if (dataset && !descend_to_named(node, dataset, header, error))
        return false;
    for (int choices = 0; !node->is_array && !mv_zarr_multiscale(node); choices++) {
        if (choices == MOST_CHOICES)
            return mv_fail(error, "its plate or well leads to no image");
        const char *first = first_member(node, &has_several);
        if (!(first ? descend(node, first, header, error)
                    : descend_to_largest(node, header, error)))
            return false;
    }
    const char *name = node->folder + root_length;
    return !has_several ||
           mv_header_add_warning(header, error,
                                 "holds several images; where a scene's \"dataset\" names none, "
                                 "the first (%.*s) is drawn",
                                 (int)strlen(name) - 1, name);
}

static bool read_store(const char *folder, const mv_read_options *options, mv_header *header,
                       mv_error *error) {
    header->format = "Zarr";
    mv_zarr_node node = {0};

    bool ok = mv_header_add_file(header, "", folder, error) &&
              mv_zarr_open(header->payload.guard, &node, folder, "", error) &&
              mv_zarr_add_files(header, &node, error) &&
              choose_node(&node, options->dataset, header, error) &&
              (node.is_array ? read_array(&node, options->level, header, error)
                             : mv_zarr_read_image(&node, NULL, options->level, header, error));
    mv_zarr_release(&node);
    if (!ok)
        return false;
    const mv_zarr_layout *layout = header->payload.layout;
    for (size_t i = 0; ok && i < header->level_count; i++) {
        if (options->has_level ? i != header->level : !header->levels[i].size[0])
            continue;
        char *own = mv_path_beside(header->payload.files[layout->levels[i].file], "", error);
        ok = own && mv_path_list_add(&header->payload.chunk_folders, "", own, error);
        free(own);
    }
    return ok;
}

/* Some writers leave out the metadata of the root group, so the folder's name counts too. */
static bool read_folder(const mv_file_start *folder, mv_header *header, mv_error *error) {
    const char *path = folder->path;
    if (!mv_guard_lets_read(header->payload.guard, path, error))
        return false;
    if (mv_zarr_has_metadata(path))
        return read_store(path, folder->options, header, error);
    if (!mv_ends_with(path, ".zarr") && !mv_ends_with(path, ".zarr/"))
        return true;
    return read_store(path, folder->options, header, error) ||
           (error->fault == MV_BAD_INPUT &&
            mv_error_context(error, "the folder has no zarr.json, .zarray or .zgroup, as if hidden "
                                    "files were not copied"));
}

static bool recognises(const mv_file_start *file) {
    return mv_zarr_is_metadata_name(file->path);
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    char *folder = mv_path_beside(file->path, strchr(file->path, '/') ? "" : ".", error);
    bool ok = folder && read_store(folder, file->options, header, error);
    free(folder);
    return ok;
}

const mv_format_reader mv_zarr_reader = {"Zarr",
                                         recognises,
                                         read_header,
                                         .read_folder = read_folder,
                                         .read_box = mv_zarr_read_box,
                                         .version_of_box = mv_zarr_version_of_box,
                                         .names_arrays = true};
