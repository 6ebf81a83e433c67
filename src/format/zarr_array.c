/* Zarr: an array's shape, type, fill value and chunk keys. */
#include <stdlib.h>

#include "base/binary.h"
#include "format/array.h"
#include "format/zarr.h"

/* Version 2 writes NumPy's codes, such as "<u2", and version 3 its names, such as "uint16". */
bool mv_zarr_find_type(const mv_zarr_node *node, mv_chunked_array *array) {
    const char *name = mv_zarr_text(node->metadata, node->version == 2 ? "dtype" : "data_type");
    if (!name)
        return false;
    if (node->version == 2) {
        const char *code = name + (*name && strchr("<>|=", *name));
        array->big_endian = *name == '>';
        array->value_bytes = strlen(code) == 2 ? (size_t)(code[1] - '0') : 0;
        return mv_find_numpy_type(*code, array->value_bytes, &array->type);
    }
    bool is_half = strcmp(name, "float16") == 0;
    int row = mv_names_find(MV_NAMES(mv_types), is_half                     ? "float32"
                                                : strcmp(name, "bool") == 0 ? "uint8"
                                                                            : name);
    if (row < 0)
        return false;
    array->type = (mv_type)row;
    array->value_bytes = is_half ? 2 : mv_types[row].bytes;
    return true;
}

static bool read_type(const mv_zarr_node *node, const mv_json *root, mv_chunked_array *array,
                      mv_error *error) {
    mv_json type;
    return mv_zarr_require(root, node->version == 2 ? "dtype" : "data_type", &type, error) &&
           (mv_zarr_find_type(node, array) ||
            mv_json_expected(&type, "a type of integers, or of floats of up to 64 bits", error));
}

/* A float may be given by its bits, in hexadecimal. An empty string stands for a NaN without
 * quotes. */
static bool read_float_fill(const char *text, mv_chunked_array *array) {
    char *end;
    if (strncmp(text, "0x", 2) != 0) {
        double value = strtod(*text ? text : "NaN", &end);
        mv_set_voxel(array->fill, array->type, 0, isfinite(value) ? 0 : value);
        return !*end && !isfinite(value);
    }
    uint64_t bits = strtoull(text, &end, 16);
    if (array->value_bytes == 2)
        mv_set_voxel(array->fill, MV_FLOAT32, 0, mv_widen_half((uint16_t)bits));
    else
        memcpy(array->fill, &bits, array->value_bytes);
    return !*end;
}

/* The largest integers of 64 bits have no double, so the parser has rounded them up. */
static bool read_integer_fill(double value, mv_chunked_array *array) {
    bool is_signed = mv_types[array->type].name[0] == 'i';
    double limit = ldexp(1, 8 * (int)array->value_bytes - is_signed);
    if (array->value_bytes == 8 && value == limit)
        value = nextafter(limit, 0);
    if (value != floor(value) || value >= limit || value < (is_signed ? -limit : 0))
        return false;
    mv_set_voxel(array->fill, array->type, 0, value);
    return true;
}

static bool read_fill(const mv_json *root, mv_chunked_array *array, mv_error *error) {
    mv_json fill = mv_json_member(root, "fill_value");
    if (!fill.item || cJSON_IsNull(fill.item))
        return true;
    bool is_float = mv_is_float(array->type);
    bool ok = cJSON_IsNumber(fill.item) || cJSON_IsBool(fill.item);
    double value = cJSON_IsNumber(fill.item) ? fill.item->valuedouble : cJSON_IsTrue(fill.item);
    if (!is_float)
        ok = ok && read_integer_fill(value, array);
    else if (cJSON_IsString(fill.item))
        ok = read_float_fill(fill.item->valuestring, array);
    else
        mv_set_voxel(array->fill, array->type, 0, value);
    return ok || mv_json_expected(&fill, "a value of the array's type", error);
}

/* The separator is left as it is if the object has no such key. */
static bool read_separator(const mv_json *object, const char *key, mv_zarr_array *array,
                           mv_error *error) {
    mv_json separator = mv_json_member(object, key);
    if (!separator.item || cJSON_IsNull(separator.item))
        return true;
    const char *text = cJSON_GetStringValue(separator.item);
    if (!text || (strcmp(text, ".") != 0 && strcmp(text, "/") != 0))
        return mv_json_expected(&separator, "\".\" or \"/\"", error);
    array->separator = *text;
    return true;
}

/* Early OME-Zarr stores have their chunks in folders without saying so. */
static char usual_separator(const mv_zarr_node *node) {
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s0", node->folder);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? '/' : '.';
}

static bool read_grid_2(const mv_zarr_node *node, const mv_json *root, mv_zarr_array *array,
                        mv_error *error) {
    array->separator = usual_separator(node);
    return mv_zarr_read_sizes(root, "chunks", array->chunks.axis_count, 1, array->chunks.chunk_size,
                              error) &&
           read_separator(root, "dimension_separator", array, error);
}

static bool read_keys_3(const mv_json *root, mv_zarr_array *array, mv_error *error) {
    static const char *const encodings[] = {"v2", "default"};
    mv_json encoding, name;
    int row;
    if (!mv_zarr_require(root, "chunk_key_encoding", &encoding, error))
        return false;
    name = encoding;
    if ((!cJSON_IsString(encoding.item) && !mv_zarr_require(&encoding, "name", &name, error)) ||
        !mv_json_choice(&name, "key encoding", MV_NAMES(encodings), &row, error))
        return false;
    array->has_prefix = row;
    array->separator = array->has_prefix ? '/' : '.';
    mv_json settings = mv_json_member(&encoding, "configuration");
    return read_separator(&settings, "separator", array, error);
}

static bool read_grid_3(const mv_json *root, mv_zarr_array *array, mv_error *error) {
    static const char *const grids[] = {"regular"};
    mv_json grid, name, settings;
    int row;
    if (cJSON_GetArraySize(mv_zarr_member(root->item, "storage_transformers")))
        return mv_fail(error, "it has storage_transformers, which mvrender does not read");
    return mv_zarr_require(root, "chunk_grid", &grid, error) &&
           mv_zarr_require(&grid, "name", &name, error) &&
           mv_json_choice(&name, "chunk grid", MV_NAMES(grids), &row, error) &&
           mv_zarr_require(&grid, "configuration", &settings, error) &&
           mv_zarr_read_sizes(&settings, "chunk_shape", array->chunks.axis_count, 1,
                              array->chunks.chunk_size, error) &&
           read_keys_3(root, array, error);
}

static bool read_shape(const mv_json *root, mv_chunked_array *array, mv_error *error) {
    mv_json shape;
    size_t count;
    if (!mv_zarr_require(root, "shape", &shape, error) ||
        !mv_json_count(&shape, 0, MV_MAX_AXES, "sizes", &count, error))
        return false;
    array->axis_count = (int)count;
    for (int a = 0; a < array->axis_count; a++)
        array->shard_chunks[a] = 1;
    return mv_check_axis_count(array->axis_count, error) &&
           mv_zarr_read_sizes(root, "shape", array->axis_count, 1, array->size, error);
}

bool mv_zarr_read_array(const mv_zarr_node *node, mv_zarr_array *array, mv_header *header,
                        mv_error *error) {
    *array = (mv_zarr_array){.file = header->payload.file_count};
    if (!mv_zarr_add_files(header, node, error))
        return false;
    if (!node->is_array)
        return mv_fail(error, "%s: there is no Zarr array in this place", node->folder);
    const mv_json root = {.item = node->metadata};
    return (read_shape(&root, &array->chunks, error) &&
            read_type(node, &root, &array->chunks, error) &&
            read_fill(&root, &array->chunks, error) &&
            (node->version == 2 ? read_grid_2(node, &root, array, error)
                                : read_grid_3(&root, array, error)) &&
            mv_zarr_read_codecs(node, array, error)) ||
           mv_error_context(error, "%s%s", node->folder,
                            node->version == 2 ? ".zarray" : "zarr.json");
}
