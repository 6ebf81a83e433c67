/* An open HDF5 file, its attributes and its arrays. The library's lock is held from mv_hdf5_open to
 * mv_hdf5_close, except while mv_hdf5_read_region decodes. */
#ifndef MV_FORMAT_HDF5_FILE_H
#define MV_FORMAT_HDF5_FILE_H

#include "format/array_axes.h"
#include "format/hdf5_library.h"

enum { MV_HDF5_TEXT_BYTES = 8192 };

typedef struct {
    const mv_hdf5_library *h5;
    const char *path;
    hid_t id;
    hid_t access;          /* the property list with which all objects are opened */
    bool is_confined;      /* the guard has a root, so the file may not lead to other files */
    bool has_refused_link; /* a link to another file was met and not followed */
} mv_hdf5_file;

/* The file must not move while it is open. Close it even if opening fails. */
bool mv_hdf5_open(mv_file_guard *guard, mv_hdf5_file *file, const char *path, mv_error *error);
void mv_hdf5_close(mv_hdf5_file *file);

/* The number of members of a group; -1 if there is no such group. */
long mv_hdf5_count_members(const mv_hdf5_file *file, const char *group);

/* Reads an attribute of text; false if there is none that fits. An array of single characters is
 * one text, and one of strings gives a line for each. */
bool mv_hdf5_text(const mv_hdf5_file *file, const char *object, const char *name,
                  char text[MV_HDF5_TEXT_BYTES]);

/* Reads an attribute of up to `most` numbers, which may be written as text, and returns how many
 * there are; 0 or less if there is no such attribute. */
int mv_hdf5_numbers(const mv_hdf5_file *file, const char *object, const char *name, double *numbers,
                    int most);

/* What HDF5 calls a dataset. */
typedef struct {
    mv_hdf5_file *file;
    const char *name;
    hid_t id, type, properties;
    mv_chunked_array chunks; /* an array without chunks is read in slabs */
    bool has_raw_chunks;     /* they are decoded on all cores, and not by the library */
} mv_hdf5_array;

/* Opens an array of numbers, and gives `chunks` its size and type. Close it even if this fails. */
bool mv_hdf5_open_array(mv_hdf5_file *file, const char *name, mv_hdf5_array *array,
                        mv_error *error);
void mv_hdf5_close_array(mv_hdf5_array *array);

/* Finds how the array is stored, and fails if it needs a filter that is missing. */
bool mv_hdf5_find_storage(mv_hdf5_array *array, mv_error *error);

/* Adds the other files in which the array lies to the header's payload. */
bool mv_hdf5_add_files(const mv_hdf5_array *array, mv_header *header, mv_error *error);

/* Reads a region of the named array, which must have this type and this many axes. */
bool mv_hdf5_read_region(mv_hdf5_file *file, const char *name, mv_type type, int axis_count,
                         const mv_array_region *region, const mv_context *context, mv_error *error);

/* The payload's layout. */
typedef struct {
    bool is_imaris;
    mv_array_axes axes;
    int axis_count;
    char name[]; /* of the array, or of the group that holds an Imaris image */
} mv_hdf5_layout;

/* Whether the group holds the levels of an Imaris image. */
bool mv_is_imaris_image(const mv_hdf5_file *file, const char *group);
bool mv_imaris_header(mv_hdf5_file *file, const char *group, mv_header *header, mv_error *error);
bool mv_imaris_read_box(mv_hdf5_file *file, const mv_header *header, const mv_box *box,
                        const mv_context *context, uint8_t *voxels, mv_error *error);

#endif
