/* What a volume file says about itself, in the same terms for every format. */
#ifndef MV_FORMAT_HEADER_H
#define MV_FORMAT_HEADER_H

#include "base/buffer.h"
#include "base/context.h"
#include "base/guard.h"
#include "base/label.h"
#include "base/linear.h"
#include "base/voxel.h"

enum { MV_MAX_AXES = 16 };

typedef enum { MV_AXIS_SPACE, MV_AXIS_CHANNEL, MV_AXIS_TIME } mv_axis_role;

typedef struct {
    size_t size;
    mv_axis_role role;
} mv_axis;

typedef enum { MV_PLAIN, MV_DEFLATE, MV_BZIP2, MV_ASCII, MV_HEX } mv_encoding;

/* Where the voxels are, in the order in which the steps apply. */
typedef struct {
    mv_file_guard *guard; /* through which its files are opened */
    char **files; /* each holds an equal share; with none, the header's own file holds all */
    size_t file_count, file_capacity, name_bytes;
    size_t start; /* bytes to pass over first in each file */
    size_t line_skip;
    mv_encoding encoding;
    size_t byte_skip; /* after decompression */
    bool is_excerpt;  /* the header means to pick a part of what is there */
    bool is_at_end;   /* instead of byte_skip: the voxels are the last bytes */
    void *layout;     /* what else the format's reader needs to find them; for free() */
} mv_payload;

/* One of the images of a file that holds several. */
typedef struct {
    char *name; /* or NULL */
    size_t size[3];
    size_t channels; /* over all further axes */
} mv_series_entry;

typedef struct {
    const char *format;
    mv_type type;
    bool big_endian;
    mv_axis axes[MV_MAX_AXES]; /* fastest first; up to three are of space */
    int axis_count;
    mv_affine placement;     /* from voxel index to RAS */
    bool is_in_mm[3];        /* for x, y and z; else the file states no unit of length for it */
    bool has_spacing;        /* else the file does not say how large a voxel is */
    bool may_be_vector;      /* its format has only a fourth axis, for time and for all else */
    double slope, intercept; /* true value = slope * stored + intercept */
    mv_payload payload;
    bool is_label_map;     /* the file says so */
    bool is_color;         /* it says that its channels are red, green, blue and perhaps alpha */
    bool has_alpha;        /* it says that the fourth of those is alpha */
    bool is_premultiplied; /* and that the first three are multiplied by it */
    bool has_layers;       /* its channels are layers of one segmentation, to be drawn together */

    mv_label *segments; /* of a segmentation; their names are owned */
    size_t segment_count;
    char *label_text; /* what may be a table of labels, as the file holds it; or NULL */

    mv_series_entry *entries; /* none where the format has no place for a second image */
    size_t entry_count, entry_capacity;
    size_t series; /* the one that all the above describes */

    char **notes; /* remarks for the user */
    size_t note_count, note_capacity;
} mv_header;

/* For readers: appends an axis, or a data file named relative to the header at `header_path`. */
bool mv_header_add_axis(mv_header *header, int64_t size, mv_axis_role role, mv_error *error);
bool mv_header_add_file(mv_header *header, const char *header_path, const char *name,
                        mv_error *error);

/* For readers: appends a remark, or an image of the file, whose name is copied. */
bool mv_header_add_warning(mv_header *header, mv_error *error, const char *format, ...)
    MV_PRINTF(3);
bool mv_header_add_entry(mv_header *header, mv_series_entry entry, mv_error *error);

/* For readers: says that three components are red, green and blue, and four those and alpha. Any
 * other number is no colour. */
void mv_header_mark_color(mv_header *header, size_t components);

/* For readers: multiplies each world coordinate, as from LPS to RAS or into millimetres. */
void mv_header_scale_world(mv_header *header, mv_vec factors);

/* For readers of images: gives the axes from `given` on the unit normals of those before. */
void mv_header_complete_axes(mv_header *header, int given);

/* Takes the image that the options name from the header's entries, or else `usual`. */
bool mv_choose_series(mv_header *header, const mv_read_options *options, size_t usual,
                      mv_error *error);

/* Checks what no format allows: a singular placement, or more voxels than can be addressed. */
bool mv_header_check(const mv_header *header, mv_error *error);

static inline bool mv_header_has_unit(const mv_header *header) {
    return header->is_in_mm[0] || header->is_in_mm[1] || header->is_in_mm[2];
}

/* The product of the sizes of the axes with this role. */
size_t mv_header_count(const mv_header *header, mv_axis_role role);
size_t mv_header_channels(const mv_header *header); /* over all further axes */
void mv_header_size(const mv_header *header, size_t size[3]);
size_t mv_header_bytes(const mv_header *header);

void mv_header_release(mv_header *header);

#endif
