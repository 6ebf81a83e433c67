/* What the files of the Zarr reader share. A store is a tree of folders, each of which is a node:
 * an array, or a group of further nodes. Messages name a file by its path. */
#ifndef MV_FORMAT_ZARR_H
#define MV_FORMAT_ZARR_H

#include "format/array_axes.h"
#include "format/array_list.h"
#include "json/json.h"

typedef struct {
    mv_file_guard *guard;
    char *folder; /* ends in a slash */
    int version;  /* 2 or 3; 0 if the folder is no node */
    bool is_array;
    cJSON *metadata;         /* zarr.json or .zarray; NULL for a group of version 2 */
    cJSON *separate;         /* .zattrs, or NULL */
    const cJSON *attributes; /* or NULL */
    const cJSON *ome;        /* the object that holds OME-Zarr's attributes, if there are any */
} mv_zarr_node;

/* These accept NULL and items of any type, and return NULL if there is no such member. */
static inline const cJSON *mv_zarr_member(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static inline const char *mv_zarr_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(mv_zarr_member(object, key));
}

/* Finds a member, and fails if it is missing. */
bool mv_zarr_require(const mv_json *object, const char *key, mv_json *member, mv_error *error);

/* Whether the last part of the path is the name of one of a node's own files. */
bool mv_zarr_is_metadata_name(const char *path);

/* Whether the folder, which must have passed the guard, holds such a file. */
bool mv_zarr_has_metadata(const char *folder);

/* Reads the metadata of the node at the path `name` below `folder`; "" is the folder itself. It is
 * no error if there is no node. Release the node even if this fails. */
bool mv_zarr_open(mv_file_guard *guard, mv_zarr_node *node, const char *folder, const char *name,
                  mv_error *error);
void mv_zarr_release(mv_zarr_node *node);

/* Adds the node's files to the header's payload. */
bool mv_zarr_add_files(mv_header *header, const mv_zarr_node *node, mv_error *error);

/* Lists the arrays and the OME images below a group. */
bool mv_zarr_list(const mv_zarr_node *group, mv_array_list *list, mv_error *error);

/* The first of the node's OME multiscales, or NULL if the node is not an OME image. */
static inline const cJSON *mv_zarr_multiscale(const mv_zarr_node *node) {
    const cJSON *list = mv_zarr_member(node->ome, "multiscales");
    return !node->is_array && cJSON_IsArray(list) ? list->child : NULL;
}

/* How a shard says where its chunks lie. */
typedef struct {
    size_t count;               /* of chunks; 0 if each chunk is a file */
    size_t stride[MV_MAX_AXES]; /* in entries */
    bool is_at_start, big_endian;
    mv_codecs codecs;
} mv_zarr_shard_index;

typedef struct {
    mv_chunked_array chunks;
    mv_zarr_shard_index index;
    char separator;  /* between the numbers of a chunk's key */
    bool has_prefix; /* keys start with "c" */
    size_t file;     /* the index among the payload's files of one in the array's folder */
} mv_zarr_array;

/* The payload's layout: an array for each of the header's levels. */
typedef struct {
    mv_array_axes axes;
    mv_zarr_array levels[];
} mv_zarr_layout;

/* Sets the array's type from the node's metadata. False if that is not a type of numbers. */
bool mv_zarr_find_type(const mv_zarr_node *node, mv_chunked_array *array);

/* Parses the metadata of an array, and adds its files to the header's payload. */
bool mv_zarr_read_array(const mv_zarr_node *node, mv_zarr_array *array, mv_header *header,
                        mv_error *error);

/* Parses the codecs of either version. This also lays out the array's chunks. */
bool mv_zarr_read_codecs(const mv_zarr_node *node, mv_zarr_array *array, mv_error *error);

/* Reads a list of `count` whole numbers from `least` on. */
bool mv_zarr_read_sizes(const mv_json *object, const char *key, int count, double least,
                        size_t *sizes, mv_error *error);

/* Fills the header from an OME image, with `level` as the chosen one. If `only_level` is not NULL,
 * the header gets no level but the one at that path. */
bool mv_zarr_read_image(const mv_zarr_node *image, const char *only_level, size_t level,
                        mv_header *header, mv_error *error);

/* The `read_box` of the reader. */
bool mv_zarr_read_box(const mv_header *header, const char *path, const mv_box *box,
                      const mv_context *context, uint8_t *voxels, mv_error *error);

uint64_t mv_zarr_version_of_box(const mv_header *header, const mv_box *box);

#endif
