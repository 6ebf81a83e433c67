/* Zarr: reading chunks from their files, or from the shards that hold them. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/hash.h"
#include "base/input.h"
#include "base/memory.h"
#include "format/payload.h"
#include "format/zarr.h"

enum { CRC_BYTES = 4, KEY_BYTES = MV_MAX_AXES * 21 + 2 };

typedef struct {
    uint64_t offset, size; /* all bits are set if the chunk is missing */
} index_entry;

/* The file that a worker read last. It stays open, since the next chunk may lie in it too. */
typedef struct {
    char key[KEY_BYTES];
    bool is_open; /* false if the file is missing */
    int descriptor;
    size_t size;
    index_entry *index; /* if the file is a shard */
} chunk_file;

typedef struct {
    const mv_zarr_array *array;
    mv_file_guard *guard;
    const char *folder;
    chunk_file *files; /* one for each worker */
} zarr_source;

static bool decode_at(const chunk_file *file, size_t offset, const mv_coded_chunk *chunk,
                      mv_decoder *decoder, mv_error *error) {
    if (offset > file->size || chunk->stored_size > file->size - offset)
        return mv_fail(error, "it does not fit in the file, which is cut short or damaged");
    uint8_t *stored = mv_decoder_input(decoder, chunk, error);
    return stored &&
           mv_input_read_at(file->descriptor, stored, chunk->stored_size, offset, error) &&
           mv_decode_chunk(decoder, chunk, error);
}

static bool read_index(chunk_file *file, const mv_zarr_shard_index *index, mv_decoder *decoder,
                       mv_error *error) {
    size_t size = index->count * sizeof *file->index;
    size_t stored_size = size + CRC_BYTES * (size_t)index->codecs.count;
    if (stored_size > file->size)
        return mv_fail(error, "the shard is cut short: its index alone takes %zu bytes",
                       stored_size);
    if (!file->index && !(file->index = mv_alloc(index->count, sizeof *file->index, error)))
        return false;
    mv_coded_chunk chunk = {&index->codecs, 0, stored_size, (uint8_t *)file->index, size};
    if (!decode_at(file, index->is_at_start ? 0 : file->size - stored_size, &chunk, decoder, error))
        return mv_error_context(error, "the shard's index");
    if (mv_needs_swap(index->big_endian))
        mv_copy_swapping(chunk.values, chunk.values, size, sizeof(uint64_t));
    return true;
}

static void close_file(chunk_file *file) {
    if (file->is_open)
        close(file->descriptor);
    file->is_open = false;
    *file->key = '\0';
}

/* A link that leads nowhere is not a missing chunk: git-annex leaves one for a file that has not
 * been fetched. */
static bool open_file(const zarr_source *source, chunk_file *file, const char *key,
                      mv_error *error) {
    char *path = mv_format(error, "%s%s", source->folder, key);
    if (!path)
        return false;
    struct stat status;
    file->descriptor = mv_input_file(source->guard, path, &file->size, error);
    file->is_open = file->descriptor >= 0;
    bool ok = file->is_open || (mv_guard_lets_read(source->guard, path, error) &&
                                lstat(path, &status) != 0 && errno == ENOENT);
    free(path);
    return ok;
}

static void format_key(const mv_zarr_array *array, const size_t *index, char key[KEY_BYTES]) {
    int length = 0;
    if (array->has_prefix)
        key[length++] = 'c';
    for (int a = 0; a < array->chunks.axis_count; a++) {
        if (length)
            key[length++] = array->separator;
        length += snprintf(key + length, (size_t)(KEY_BYTES - length), "%zu",
                           index[a] / array->chunks.shard_chunks[a]);
    }
}

static bool read_from_file(const zarr_source *source, const char *key, mv_chunk_request *request,
                           mv_error *error) {
    const mv_zarr_array *array = source->array;
    chunk_file *file = &source->files[request->worker];
    if (strcmp(key, file->key) != 0) {
        close_file(file);
        if (!open_file(source, file, key, error) ||
            (file->is_open && array->index.count &&
             !read_index(file, &array->index, request->decoder, error)))
            return false;
        snprintf(file->key, sizeof file->key, "%s", key);
    }
    request->is_missing = !file->is_open;
    if (request->is_missing)
        return true;
    mv_coded_chunk chunk = {&array->chunks.codecs, 0, file->size, request->values,
                            array->chunks.chunk_bytes};
    if (!array->index.count)
        return decode_at(file, 0, &chunk, request->decoder, error);
    size_t number = 0;
    for (int a = 0; a < array->chunks.axis_count; a++)
        number += request->index[a] % array->chunks.shard_chunks[a] * array->index.stride[a];
    index_entry entry = file->index[number];
    request->is_missing = entry.offset == UINT64_MAX && entry.size == UINT64_MAX;
    chunk.stored_size = entry.size;
    return request->is_missing || decode_at(file, entry.offset, &chunk, request->decoder, error) ||
           mv_error_context(error, "inner chunk %zu", number);
}

static bool read_chunk(void *user, mv_chunk_request *request, mv_error *error) {
    const zarr_source *source = user;
    char key[KEY_BYTES];
    format_key(source->array, request->index, key);
    return read_from_file(source, key, request, error) ||
           mv_error_context(error, "chunk %s%s", source->folder, key);
}

bool mv_zarr_read_box(const mv_header *header, const char *path, const mv_box *box,
                      const mv_context *context, uint8_t *voxels, mv_error *error) {
    (void)path;
    const mv_zarr_layout *layout = header->payload.layout;
    const mv_zarr_array *array = &layout->levels[box->level];
    char *folder = mv_path_beside(header->payload.files[array->file], "", error);
    chunk_file *files = folder ? mv_alloc((size_t)context->threads, sizeof *files, error) : NULL;
    zarr_source source = {array, header->payload.guard, folder, files};
    mv_array_region region =
        mv_region_of_box(box, layout->axes.header_axes, array->chunks.axis_count, voxels);
    bool ok = files && mv_read_region(&array->chunks, &region, read_chunk, &source, context, error);
    for (int i = 0; files && i < context->threads; i++) {
        close_file(&files[i]);
        free(files[i].index);
    }
    free(files);
    free(folder);
    return ok;
}

/* Moves on to the first chunk of the next file that a region touches, and is false after the last.
 */
static bool next_file(const mv_chunked_array *array, const mv_array_region *region, size_t *index) {
    for (int a = array->axis_count; a--;) {
        size_t length = array->shard_chunks[a];
        index[a] = (index[a] / length + 1) * length;
        if (index[a] <= (region->first[a] + region->size[a] - 1) / array->chunk_size[a])
            return true;
        index[a] = region->first[a] / array->chunk_size[a];
    }
    return false;
}

uint64_t mv_zarr_version_of_box(const mv_header *header, const mv_box *box) {
    const mv_zarr_layout *layout = header->payload.layout;
    const mv_zarr_array *array = &layout->levels[box->level];
    const char *metadata = header->payload.files[array->file], *slash = strrchr(metadata, '/');
    mv_array_region region =
        mv_region_of_box(box, layout->axes.header_axes, array->chunks.axis_count, NULL);
    size_t index[MV_MAX_AXES] = {0};
    for (int a = 0; a < array->chunks.axis_count; a++)
        index[a] = region.first[a] / array->chunks.chunk_size[a];
    uint64_t version = 0;
    do {
        char key[KEY_BYTES], path[PATH_MAX + KEY_BYTES];
        format_key(array, index, key);
        snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - metadata) : 0, metadata,
                 key);
        struct stat file = {0};
        bool is_missing = lstat(path, &file) != 0 && errno == ENOENT;
        if (S_ISLNK(file.st_mode))
            stat(path, &file);
        version = is_missing ? version : mv_hash_version(version, &file);
    } while (next_file(&array->chunks, &region, index));
    return version;
}
