/* HDF5: reading an array's values. Chunks with the usual filters are fetched as they are stored,
 * and decoded on all cores. The library reads anything else, on one core at a time. */
#include "format/hdf5_file.h"

enum { SLAB_BYTES = 4 << 20, LZF_FILTER = 32000 };

static const struct {
    H5Z_filter_t id;
    mv_codec codec;
} filters[] = {
    {H5Z_FILTER_DEFLATE, MV_CODEC_DEFLATE},
    {H5Z_FILTER_SHUFFLE, MV_CODEC_SHUFFLE},
    {H5Z_FILTER_FLETCHER32, MV_CODEC_FLETCHER32},
    {32001, MV_CODEC_BLOSC},
    {32004, MV_CODEC_HDF5_LZ4},
    {32015, MV_CODEC_ZSTD},
};

static bool add_codec(mv_codecs *codecs, H5Z_filter_t id) {
    for (size_t i = 0; i < MV_COUNT(filters) && codecs->count < MV_MAX_CODECS; i++) {
        if (filters[i].id == id) {
            codecs->applied[codecs->count++] = filters[i].codec;
            return true;
        }
    }
    return false;
}

static bool read_filters(mv_hdf5_array *array, mv_error *error) {
    const mv_hdf5_library *h5 = array->file->h5;
    array->chunks.codecs.shuffled_bytes = array->chunks.value_bytes;
    for (int i = 0; i < h5->H5Pget_nfilters(array->properties); i++) {
        char name[64] = "";
        H5Z_filter_t id = h5->H5Pget_filter2(array->properties, (unsigned)i, NULL, NULL, NULL,
                                             sizeof name, name, NULL);
        if (add_codec(&array->chunks.codecs, id))
            continue;
        array->has_raw_chunks = false;
        if (h5->H5Zfilter_avail(id) <= 0)
            return mv_fail(error,
                           "it needs the filter %d (%s), which libhdf5 lacks; save it with gzip, "
                           "or name the folder of the filter's plugin in HDF5_PLUGIN_PATH",
                           id,
                           id == LZF_FILTER ? "LZF"
                           : *name          ? name
                                            : "without a name");
    }
    return true;
}

/* A slab is a run of whole rows or planes. */
static void divide_into_slabs(mv_chunked_array *array) {
    size_t room = SLAB_BYTES / array->value_bytes;
    for (int a = array->axis_count; a--;) {
        array->chunk_size[a] = array->size[a] < room ? array->size[a] : room;
        room /= array->chunk_size[a];
    }
}

/* An integer may use only some of its bits, which the library then moves into place. */
static bool has_padding(const mv_hdf5_array *array) {
    return array->file->h5->H5Tget_precision(array->type) != 8 * array->chunks.value_bytes;
}

bool mv_hdf5_find_storage(mv_hdf5_array *array, mv_error *error) {
    const mv_hdf5_library *h5 = array->file->h5;
    mv_chunked_array *chunks = &array->chunks;
    for (int a = 0; a < chunks->axis_count; a++)
        if (!chunks->size[a])
            return mv_fail(error, "it is empty");
    if (h5->H5Pget_layout(array->properties) != H5D_CHUNKED) {
        divide_into_slabs(chunks);
        return mv_lay_out_chunk(chunks, NULL, error);
    }
    hsize_t sizes[MV_MAX_AXES];
    unsigned options;
    if (h5->H5Pget_chunk(array->properties, MV_MAX_AXES, sizes) != chunks->axis_count ||
        h5->H5Pget_chunk_opts(array->properties, &options) < 0)
        return mv_hdf5_fail(h5, error);
    for (int a = 0; a < chunks->axis_count; a++)
        if (!(chunks->chunk_size[a] = sizes[a]))
            return mv_fail(error, "its chunks are empty");
    array->has_raw_chunks =
        !(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) && !has_padding(array);
    return read_filters(array, error) && mv_lay_out_chunk(chunks, NULL, error);
}

/* Reads the part of a chunk that lies within the array. */
static bool read_with_library(const mv_hdf5_array *array, const hsize_t *start, uint8_t *values,
                              mv_error *error) {
    const mv_chunked_array *chunks = &array->chunks;
    hsize_t whole[MV_MAX_AXES], count[MV_MAX_AXES], zeros[MV_MAX_AXES] = {0};
    for (int a = 0; a < chunks->axis_count; a++) {
        whole[a] = chunks->chunk_size[a];
        count[a] = whole[a] < chunks->size[a] - start[a] ? whole[a] : chunks->size[a] - start[a];
    }
    /* The library may leave unwritten storage untouched. This also faults the pages in while other
     * threads have the lock. */
    memset(values, 0, chunks->chunk_bytes);
    const mv_hdf5_library *h5 = mv_hdf5_lock(error);
    hid_t from = h5->H5Dget_space(array->id), type = h5->H5Tcopy(array->type);
    hid_t to = h5->H5Screate_simple(chunks->axis_count, whole, NULL);
    bool ok =
        ((!has_padding(array) || (h5->H5Tset_offset(type, 0) >= 0 &&
                                  h5->H5Tset_precision(type, 8 * chunks->value_bytes) >= 0)) &&
         h5->H5Sselect_hyperslab(from, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
         h5->H5Sselect_hyperslab(to, H5S_SELECT_SET, zeros, NULL, count, NULL) >= 0 &&
         h5->H5Dread(array->id, type, to, from, H5P_DEFAULT, values) >= 0) ||
        mv_hdf5_fail(h5, error);
    mv_hdf5_close_id(h5, type);
    mv_hdf5_close_id(h5, to);
    mv_hdf5_close_id(h5, from);
    mv_hdf5_unlock();
    return ok;
}

/* Leaves the chunk's stored size at 0 if the file has no such chunk. */
static bool fetch_raw(const mv_hdf5_array *array, const hsize_t *start, mv_decoder *decoder,
                      mv_coded_chunk *chunk, mv_error *error) {
    const mv_hdf5_library *h5 = mv_hdf5_lock(error);
    hsize_t size;
    bool ok = true;
    if (h5->H5Dget_chunk_storage_size(array->id, start, &size) >= 0 && size) {
        chunk->stored_size = size;
        uint8_t *stored = mv_decoder_input(decoder, chunk, error);
        ok = stored &&
             (h5->H5Dread_chunk(array->id, H5P_DEFAULT, start, &chunk->skipped, stored) >= 0 ||
              mv_hdf5_fail(h5, error));
    }
    mv_hdf5_unlock();
    return ok;
}

/* A chunk that is not found goes to the library, which knows the fill value and tells a missing
 * chunk from a damaged index. */
static bool read_chunk(void *user, mv_chunk_request *request, mv_error *error) {
    const mv_hdf5_array *array = user;
    const mv_chunked_array *chunks = &array->chunks;
    hsize_t start[MV_MAX_AXES];
    for (int a = 0; a < chunks->axis_count; a++)
        start[a] = request->index[a] * chunks->chunk_size[a];
    mv_coded_chunk chunk = {&chunks->codecs, .values = request->values, chunks->chunk_bytes};
    if ((!array->has_raw_chunks || fetch_raw(array, start, request->decoder, &chunk, error)) &&
        (chunk.stored_size ? mv_decode_chunk(request->decoder, &chunk, error)
                           : read_with_library(array, start, request->values, error)))
        return true;
    char place[MV_MAX_AXES * 23];
    for (int a = 0, used = 0; a < chunks->axis_count; a++)
        used += snprintf(place + used, sizeof place - (size_t)used, "%s%zu", a ? ", " : "",
                         (size_t)start[a]);
    return mv_error_context(error, "the chunk at (%s)", place);
}

static bool check_fit(const mv_chunked_array *array, mv_type type, int axis_count,
                      const mv_array_region *region, mv_error *error) {
    bool fits = array->type == type && array->axis_count == axis_count;
    for (int a = 0; fits && a < axis_count; a++)
        fits = region->first[a] + region->size[a] <= array->size[a];
    return fits || mv_fail(error, "its size or its type differs from that of the image");
}

bool mv_hdf5_read_region(mv_hdf5_file *file, const char *name, mv_type type, int axis_count,
                         const mv_array_region *region, const mv_context *context,
                         mv_error *error) {
    mv_hdf5_array array;
    bool ok = mv_hdf5_open_array(file, name, &array, error) &&
              check_fit(&array.chunks, type, axis_count, region, error) &&
              mv_hdf5_find_storage(&array, error);
    if (ok) {
        mv_hdf5_unlock();
        ok = mv_read_region(&array.chunks, region, read_chunk, &array, context, error);
        mv_hdf5_lock(error);
    }
    mv_hdf5_close_array(&array);
    return ok || mv_error_context(error, "%s", name);
}
