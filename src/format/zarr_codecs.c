/* Zarr: the metadata of an array's codecs. Version 3 lists them in the order of writing:
 * transposes, then `bytes` or a shard, and then compressors and checksums. */
#include "format/field.h"
#include "format/zarr.h"

#define NUMCODECS "numcodecs."

enum { MAX_CHUNKS_IN_SHARD = 1 << 24 };

static const mv_spelling byte_codecs[] = {
    {"blosc", MV_CODEC_BLOSC},  {"zstd", MV_CODEC_ZSTD}, {"gzip", MV_CODEC_DEFLATE},
    {"zlib", MV_CODEC_DEFLATE}, {"bz2", MV_CODEC_BZIP2}, {"crc32c", MV_CODEC_CRC32C},
};

/* Version 2 has the name under "id". Version 3 has it under "name", or has nothing but the name. */
static const char *name_of(const mv_json *codec) {
    const char *names[] = {mv_zarr_text(codec->item, "id"), mv_zarr_text(codec->item, "name"),
                           cJSON_GetStringValue(codec->item)};
    for (size_t i = 0; i < MV_COUNT(names); i++)
        if (names[i])
            return names[i];
    return "";
}

static bool is_named(const mv_json *codec, const char *name) {
    return strcmp(name_of(codec), name) == 0;
}

static bool fail_codec(const mv_json *codec, mv_error *error) {
    return mv_json_fail(codec, error,
                        "mvrender does not read the codec '%.80s' here; save the array with "
                        "blosc, zstd, gzip, zlib or bz2 alone",
                        name_of(codec));
}

static bool add_byte_codec(const mv_json *codec, mv_codecs *codecs, mv_error *error) {
    const char *name = name_of(codec);
    name += strncmp(name, NUMCODECS, strlen(NUMCODECS)) == 0 ? strlen(NUMCODECS) : 0;
    int row = mv_names_find(MV_NAMES(byte_codecs), name);
    if (row < 0)
        return fail_codec(codec, error);
    if (codecs->count == MV_MAX_CODECS)
        return mv_json_fail(codec, error, "there are more than %d codecs", MV_MAX_CODECS);
    codecs->applied[codecs->count++] = (mv_codec)byte_codecs[row].meaning;
    return true;
}

static bool read_codecs_2(const mv_json *root, mv_chunked_array *array, int *order,
                          mv_error *error) {
    static const char *const orders[] = {"C", "F"};
    mv_json filters = mv_json_member(root, "filters"), memory_order;
    mv_json compressor = mv_json_member(root, "compressor");
    if (cJSON_GetArraySize(filters.item)) {
        mv_json filter = mv_json_first(&filters);
        return fail_codec(&filter, error);
    }
    int is_fortran;
    if (!mv_zarr_require(root, "order", &memory_order, error) ||
        !mv_json_choice(&memory_order, "order", MV_NAMES(orders), &is_fortran, error))
        return false;
    for (int i = 0; is_fortran && i < array->axis_count; i++)
        order[i] = array->axis_count - 1 - i;
    return !compressor.item || cJSON_IsNull(compressor.item) ||
           add_byte_codec(&compressor, &array->codecs, error);
}

/* Reads `bytes`, and the codecs that follow it in its list. */
static bool read_byte_codecs(mv_json codec, bool *big_endian, mv_codecs *codecs, mv_error *error) {
    static const char *const endians[] = {"little", "big"};
    if (!codec.item)
        return mv_json_fail(codec.parent, error, "the codec 'bytes' is missing");
    if (!is_named(&codec, "bytes"))
        return fail_codec(&codec, error);
    mv_json settings = mv_json_member(&codec, "configuration");
    mv_json endian = mv_json_member(&settings, "endian");
    int is_big = 0;
    if (endian.item && !cJSON_IsNull(endian.item) &&
        !mv_json_choice(&endian, "byte order", MV_NAMES(endians), &is_big, error))
        return false;
    *big_endian = is_big;
    while ((codec = mv_json_next(codec)).item)
        if (!add_byte_codec(&codec, codecs, error))
            return false;
    return true;
}

static bool read_transpose(const mv_json *codec, int count, int *order, mv_error *error) {
    mv_json settings;
    size_t axes[MV_MAX_AXES];
    if (!mv_zarr_require(codec, "configuration", &settings, error) ||
        !mv_zarr_read_sizes(&settings, "order", count, 0, axes, error))
        return false;
    int before[MV_MAX_AXES];
    memcpy(before, order, sizeof before);
    for (int i = 0; i < count; i++) {
        if (axes[i] >= (size_t)count || before[axes[i]] < 0)
            return mv_json_fail(&settings, error, "the order must name each axis once");
        order[i] = before[axes[i]];
        before[axes[i]] = -1;
    }
    return true;
}

static bool find_list(const mv_json *object, const char *key, mv_json *list, mv_error *error) {
    return mv_zarr_require(object, key, list, error) &&
           (cJSON_IsArray(list->item) || mv_json_expected(list, "a list of codecs", error));
}

/* Applies the transposes at the start of a list to `order`, and gives the codec after them. */
static bool read_transposes(const mv_json *list, int count, int *order, mv_json *codec,
                            mv_error *error) {
    for (*codec = mv_json_first(list); is_named(codec, "transpose"); *codec = mv_json_next(*codec))
        if (!read_transpose(codec, count, order, error))
            return false;
    return true;
}

/* The chunks of the grid turn out to be shards, which hold smaller chunks. */
static bool divide_shard(const mv_json *settings, const int *order, mv_zarr_array *array,
                         mv_error *error) {
    mv_chunked_array *chunks = &array->chunks;
    size_t inner[MV_MAX_AXES];
    if (!mv_zarr_read_sizes(settings, "chunk_shape", chunks->axis_count, 1, inner, error))
        return false;
    array->index.count = 1;
    for (int i = chunks->axis_count; i--;) {
        int a = order[i];
        if (chunks->chunk_size[a] % inner[i])
            return mv_json_fail(settings, error, "the chunk_shape does not divide that of a shard");
        chunks->shard_chunks[a] = chunks->chunk_size[a] / inner[i];
        chunks->chunk_size[a] = inner[i];
        if (chunks->shard_chunks[a] > MAX_CHUNKS_IN_SHARD / array->index.count)
            return mv_json_fail(settings, error, "a shard has more than the limit of %d chunks",
                                MAX_CHUNKS_IN_SHARD);
        array->index.stride[a] = array->index.count;
        array->index.count *= chunks->shard_chunks[a];
    }
    return true;
}

static bool read_index(const mv_json *settings, mv_zarr_shard_index *index, mv_error *error) {
    static const char *const places[] = {"end", "start"};
    mv_json list, place = mv_json_member(settings, "index_location");
    int is_at_start = 0;
    if ((place.item && !mv_json_choice(&place, "place", MV_NAMES(places), &is_at_start, error)) ||
        !find_list(settings, "index_codecs", &list, error) ||
        !read_byte_codecs(mv_json_first(&list), &index->big_endian, &index->codecs, error))
        return false;
    index->is_at_start = is_at_start;
    for (int i = 0; i < index->codecs.count; i++)
        if (index->codecs.applied[i] != MV_CODEC_CRC32C)
            return mv_json_fail(&list, error, "a shard's index must not be compressed");
    return true;
}

static bool read_codecs_3(const mv_json *root, mv_zarr_array *array, int *order, mv_error *error) {
    mv_chunked_array *chunks = &array->chunks;
    mv_json list, codec, settings, inner_list, inner;
    if (!find_list(root, "codecs", &list, error) ||
        !read_transposes(&list, chunks->axis_count, order, &codec, error))
        return false;
    if (!is_named(&codec, "sharding_indexed"))
        return read_byte_codecs(codec, &chunks->big_endian, &chunks->codecs, error);
    mv_json next = mv_json_next(codec);
    if (next.item)
        return mv_json_fail(&next, error,
                            "mvrender does not read '%.80s' over a whole shard; save the array "
                            "with it inside the shard",
                            name_of(&next));
    return mv_zarr_require(&codec, "configuration", &settings, error) &&
           divide_shard(&settings, order, array, error) &&
           read_index(&settings, &array->index, error) &&
           find_list(&settings, "codecs", &inner_list, error) &&
           read_transposes(&inner_list, chunks->axis_count, order, &inner, error) &&
           read_byte_codecs(inner, &chunks->big_endian, &chunks->codecs, error);
}

bool mv_zarr_read_codecs(const mv_zarr_node *node, mv_zarr_array *array, mv_error *error) {
    const mv_json root = {.item = node->metadata};
    int order[MV_MAX_AXES];
    for (int i = 0; i < MV_MAX_AXES; i++)
        order[i] = i;
    return (node->version == 2 ? read_codecs_2(&root, &array->chunks, order, error)
                               : read_codecs_3(&root, array, order, error)) &&
           mv_lay_out_chunk(&array->chunks, order, error);
}
