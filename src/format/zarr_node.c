/* Zarr: the metadata files of a node. */
#include <stdlib.h>

#include "format/format.h"
#include "format/zarr.h"
#include "json/text.h"

static const char *const metadata_names[] = {"zarr.json", ".zarray", ".zgroup", ".zattrs"};

bool mv_zarr_require(const mv_json *object, const char *key, mv_json *member, mv_error *error) {
    *member = (mv_json){.item = mv_zarr_member(object->item, key), .parent = object};
    return member->item || mv_json_fail(object, error, "\"%s\" is missing", key);
}

bool mv_zarr_read_sizes(const mv_json *object, const char *key, int count, double least,
                        size_t *sizes, mv_error *error) {
    mv_json list;
    if (!mv_zarr_require(object, key, &list, error) ||
        !mv_json_list_of(&list, count, "a list with a number for each axis", error))
        return false;
    for (mv_json item = mv_json_first(&list); item.item; item = mv_json_next(item))
        if (!mv_json_whole(&item, least, MV_LARGEST_WHOLE, &sizes[item.index], error))
            return false;
    return true;
}

bool mv_zarr_is_metadata_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return mv_names_find(MV_NAMES(metadata_names), slash ? slash + 1 : path) >= 0;
}

static bool has_file(const char *folder, const char *name) {
    char path[PATH_MAX];
    struct stat status;
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX &&
           lstat(path, &status) == 0;
}

bool mv_zarr_has_metadata(const char *folder) {
    for (size_t i = 0; i < MV_COUNT(metadata_names); i++)
        if (has_file(folder, metadata_names[i]))
            return true;
    return false;
}

/* Python writes NaN and Infinity without quotes, which JSON does not allow. They become an empty
 * string and a number that overflows. An escaped NUL, which the parser refuses, becomes a space. */
static void make_strict(char *text) {
    bool is_in_string = false;
    for (char *c = text; (c = strpbrk(c, "\"\\NI")); c++) {
        if (*c == '"') {
            is_in_string = !is_in_string;
        } else if (*c == '\\') {
            if (strncmp(c, "\\u0000", 6) == 0)
                c[4] = '2';
            c += c[1] != 0;
        } else if (!is_in_string && strncmp(c, "NaN", 3) == 0) {
            c = (char *)mempcpy(c, "\"\" ", 3) - 1;
        } else if (!is_in_string && strncmp(c, "Infinity", 8) == 0) {
            c = (char *)mempcpy(c, "1e999999", 8) - 1;
        }
    }
}

static cJSON *read_object(mv_file_guard *guard, const char *path, mv_error *error) {
    mv_buffer text;
    if (!mv_buffer_read(guard, &text, path, MV_LARGEST_JSON, error))
        return NULL;
    cJSON *tree = NULL;
    if (memchr(text.bytes, 0, text.size)) {
        mv_error_set(error, MV_BAD_INPUT, "is binary data, not JSON");
    } else {
        make_strict((char *)text.bytes);
        tree = mv_json_parse((char *)text.bytes, text.size, error);
    }
    mv_buffer_release(&text);
    if (!tree || cJSON_IsObject(tree))
        return tree;
    mv_json_expected(&(mv_json){.item = tree}, "an object", error);
    cJSON_Delete(tree);
    return NULL;
}

bool mv_is_zarr_metadata(mv_file_guard *guard, const char *path) {
    if (!mv_zarr_is_metadata_name(path))
        return false;
    if (!mv_ends_with(path, ".json"))
        return true;
    mv_error ignored;
    cJSON *tree = read_object(guard, path, &ignored);
    bool is_metadata = mv_zarr_member(tree, "zarr_format") != NULL;
    cJSON_Delete(tree);
    return is_metadata;
}

/* *tree stays NULL if the node has no such file. */
static bool read_file(const mv_zarr_node *node, const char *name, cJSON **tree, mv_error *error) {
    if (!has_file(node->folder, name))
        return true;
    char *path = mv_format(error, "%s%s", node->folder, name);
    *tree = path ? read_object(node->guard, path, error) : NULL;
    free(path);
    return *tree || mv_error_context(error, "%s%s", node->folder, name);
}

bool mv_zarr_open(mv_file_guard *guard, mv_zarr_node *node, const char *folder, const char *name,
                  mv_error *error) {
    name += strspn(name, "/");
    *node = (mv_zarr_node){.guard = guard};
    node->folder = mv_format(error, "%s%s%s%s", folder, mv_ends_with(folder, "/") ? "" : "/", name,
                             !*name || mv_ends_with(name, "/") ? "" : "/");
    if (!node->folder)
        return false;
    if (!mv_guard_lets_read(guard, node->folder, error))
        return mv_error_context(error, "%s", node->folder);
    if (!read_file(node, "zarr.json", &node->metadata, error))
        return false;
    if (node->metadata) {
        const char *type = mv_zarr_text(node->metadata, "node_type");
        node->version = 3;
        node->is_array = type && strcmp(type, "array") == 0;
        node->attributes = mv_zarr_member(node->metadata, "attributes");
    } else if (mv_zarr_has_metadata(node->folder)) {
        if (!read_file(node, ".zarray", &node->metadata, error) ||
            !read_file(node, ".zattrs", &node->separate, error))
            return false;
        node->version = 2;
        node->is_array = node->metadata != NULL;
        node->attributes = node->separate;
    }
    const cJSON *ome = mv_zarr_member(node->attributes, "ome");
    node->ome = cJSON_IsObject(ome) ? ome : node->attributes;
    return !node->metadata ||
           cJSON_GetNumberValue(mv_zarr_member(node->metadata, "zarr_format")) == node->version ||
           mv_fail(error, "%s%s: its zarr_format is not %d", node->folder,
                   node->version == 3 ? "zarr.json" : ".zarray", node->version);
}

void mv_zarr_release(mv_zarr_node *node) {
    free(node->folder);
    cJSON_Delete(node->metadata);
    cJSON_Delete(node->separate);
    *node = (mv_zarr_node){0};
}

/* A file that is missing is added too, so that it is noticed when it appears. */
bool mv_zarr_add_files(mv_header *header, const mv_zarr_node *node, mv_error *error) {
    for (size_t i = 0; i < (node->version == 3 ? 1 : MV_COUNT(metadata_names)); i++)
        if (!mv_header_add_file(header, node->folder, metadata_names[i], error))
            return false;
    return true;
}
