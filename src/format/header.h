/* What a volume file says about itself, in the same terms for every format. */
#ifndef MV_FORMAT_HEADER_H
#define MV_FORMAT_HEADER_H

#include "base/bounds.h"
#include "base/buffer.h"
#include "base/context.h"
#include "base/guard.h"
#include "base/label.h"
#include "base/path_list.h"
#include "base/read_options.h"

enum { MV_MAX_AXES = 16, MV_MAX_LEVELS = 64 };

typedef enum { MV_AXIS_SPACE, MV_AXIS_CHANNEL, MV_AXIS_TIME } mv_axis_role;

typedef struct {
    size_t size;
    mv_axis_role role;
} mv_axis;

/* How voxels are stored. MV_DEFLATE covers gzip and zlib. */
typedef enum { MV_PLAIN, MV_DEFLATE, MV_BZIP2, MV_ASCII, MV_HEX } mv_encoding;

/* Where the voxels are and how they are stored. The skips and the decoding apply in the order of
 * the fields. */
typedef struct {
    mv_file_guard *guard; /* checks each file that is opened */
    char **files; /* the data files, equal in voxels; if none, the header's file holds all */
    size_t file_count, file_capacity, name_bytes; /* name_bytes: the total length of their paths */
    size_t start;                                 /* bytes to skip first in each file */
    size_t line_skip;
    mv_encoding encoding;
    size_t byte_skip;   /* after decompression */
    bool is_excerpt;    /* the header picks a part of the data, so surplus bytes are no error */
    bool is_at_end;     /* instead of byte_skip: the voxels are the last bytes */
    bool is_half;       /* the file holds 16-bit floats, which become float32 */
    bool is_transposed; /* the file holds the axes in the opposite order, slowest first */
    void *layout;       /* further data for the format's own `load`; freed with the header */
    mv_path_list chunk_folders; /* hold further data files, which format/chunk_files.h finds */
} mv_payload;

/* The kind of scanner or calculation that the values come from. */
typedef enum {
    MV_MODALITY_UNKNOWN,
    MV_MODALITY_CT,
    MV_MODALITY_MR,
    MV_MODALITY_PET,
    MV_MODALITY_NM,
    MV_MODALITY_DOSE,
    MV_MODALITY_OTHER
} mv_modality;

/* One of the images of a file that holds several. */
typedef struct {
    char *name; /* or NULL */
    size_t size[3];
    size_t channels; /* over all non-spatial axes */
} mv_series_entry;

/* One of the resolutions of a chunked file. */
typedef struct {
    size_t size[3]; /* zeros if the level cannot be read */
    mv_affine placement;
    size_t chunk_size[3];
} mv_level;

/* The voxels of one level, from `first` on along x, y and z. */
typedef struct {
    size_t level, first[3], size[3];
} mv_level_part;

/* A part of one level of a chunked file: its first index and its size along each of the header's
 * axes, of which the first three are x, y and z. */
typedef struct {
    size_t level;
    size_t first[MV_MAX_AXES], size[MV_MAX_AXES];
} mv_box;

/* How the file says that one of its channels is to be shown. */
typedef struct {
    char *name;      /* in UTF-8, or NULL */
    double color[3]; /* in 0..1 */
    double range[2]; /* the true values that are shown as black and as the full colour */
    bool has_color, has_range, is_hidden;
} mv_channel_display;

typedef struct {
    const char *format; /* the format's name, for people */
    mv_type type;
    bool big_endian;
    mv_axis axes[MV_MAX_AXES]; /* fastest first; up to three are spatial */
    int axis_count;
    mv_affine placement;     /* maps a voxel's index to RAS world coordinates */
    char other_units[3][16]; /* for x, y and z, a stated unit that is no length; or empty */
    bool is_in_mm[3];        /* for x, y and z; false if the file states no unit of length */
    bool has_spacing;        /* false if the file does not say how large a voxel is */
    bool may_be_vector; /* the format's fourth axis may hold vector components instead of time */
    double slope, intercept; /* true value = slope * stored + intercept */
    mv_payload payload;
    char *metadata_file; /* the path of a further file that describes the voxels; or NULL */
    bool is_label_map;   /* the file declares that its values are labels */
    bool is_color;       /* the file declares its channels as red, green, blue and perhaps alpha */
    bool has_alpha;      /* the fourth of those channels is alpha */
    bool is_premultiplied; /* the first three are multiplied by that alpha */
    bool is_microscopy;    /* the file is in a format of light microscopy */
    bool has_layers;       /* the channels are layers of one segmentation, to be drawn together */

    mv_modality modality;
    /* A constant that pictures show in place of the file's name, which may be a patient's; or
     * NULL. */
    const char *title;
    bool is_inverted; /* low values are meant to be shown bright */
    bool has_padding;
    double padding[2]; /* the lowest and highest true value that stand for "not measured" */

    mv_channel_display *displays; /* of the first channels, in order; there may be none */
    size_t display_count, display_capacity;

    mv_label *segments; /* the labels that the file names; the header owns their names */
    size_t segment_count;
    char *label_text; /* text from the file that may be a label table; or NULL */

    mv_series_entry *entries; /* the file's images; none if the format holds only one */
    size_t entry_count, entry_capacity;
    size_t series; /* the index of the image that the fields above describe */

    mv_level *levels; /* as the file lists them, finest first; none unless the format is chunked */
    size_t level_count, level_capacity;
    size_t level; /* the index of the level that the fields above describe */

    /* If the file lists the blocks of a volume, those decide most of the fields above. */
    mv_block_sources block_sources;
    /* A tile's origin within its mosaic, in the units of `placement`. It counts only for a block.
     */
    mv_optional_vec stage_position;

    char **warnings; /* messages for the user, which mv_dataset_warn logs */
    size_t warning_count, warning_capacity;
} mv_header;

/* For readers: appends an axis, or a data file named relative to the header at `header_path`. */
bool mv_header_add_axis(mv_header *header, int64_t size, mv_axis_role role, mv_error *error);
bool mv_header_add_file(mv_header *header, const char *header_path, const char *name,
                        mv_error *error);

/* As mv_header_add_file, for a file or a folder that has been opened already. */
bool mv_header_add_name(mv_header *header, const char *header_path, const char *name,
                        mv_error *error);

/* For readers: appends a warning, or an entry for one of the file's images, whose name is
 * copied. */
bool mv_header_add_warning(mv_header *header, mv_error *error, const char *format, ...)
    MV_PRINTF(3);
bool mv_header_add_entry(mv_header *header, mv_series_entry entry, mv_error *error);

/* For readers: appends the display settings of the next channel. The name is copied. */
bool mv_header_add_display(mv_header *header, mv_channel_display display, mv_error *error);

/* For readers: marks three components as red, green and blue, and four as those and alpha. Any
 * other number is not a colour. */
void mv_header_mark_color(mv_header *header, size_t components);

/* For readers: multiplies each world coordinate, as from LPS to RAS or into millimetres. */
void mv_header_scale_world(mv_header *header, mv_vec factors);

/* For readers of files with under three spatial axes: sets the placement's axes from index `given`
 * on to unit vectors perpendicular to the earlier axes. */
void mv_header_complete_axes(mv_header *header, int given);

/* Sets `series` to the image that the options name, or else to `usual`, and checks that the file
 * has that image. */
bool mv_choose_series(mv_header *header, const mv_read_options *options, size_t usual,
                      mv_error *error);

/* For readers of chunked formats: appends a level, checks that `level` is one of `count`, or gives
 * the header the size and the placement of that level. */
bool mv_header_add_level(mv_header *header, mv_level level, mv_error *error);
bool mv_check_level(size_t level, size_t count, mv_error *error);
bool mv_choose_level(mv_header *header, size_t level, mv_error *error);

/* A chunked file whose voxels take more than this is read only as far as it is needed. */
enum { MV_MAX_WHOLE_BYTES = 256 << 20 };

/* The coarse level that stands for a whole file, as in its ranges. It is the header's own level
 * only if that is small, or there is no coarser one. */
size_t mv_overview_level(const mv_header *header);

/* Checks what no format allows: a singular placement, or more voxels than can be addressed. */
bool mv_header_check(const mv_header *header, mv_error *error);

/* The map from a part's box coordinates to those of the header's placement. */
mv_affine mv_part_box(const mv_header *header, const mv_level_part *part);

/* Where a part lies in the box coordinates of the header's own level. */
mv_bounds mv_part_extent(const mv_header *header, const mv_level_part *part);

/* Finds the map from the header's box coordinates to a world whose unit is `unit_mm` long. */
bool mv_place_box(const mv_header *header, const mv_placement *keys, double unit_mm,
                  mv_affine *box_to_world, mv_error *error);

static inline bool mv_header_has_unit(const mv_header *header) {
    return header->is_in_mm[0] || header->is_in_mm[1] || header->is_in_mm[2];
}

/* The product of the sizes of the axes with this role. */
size_t mv_header_count(const mv_header *header, mv_axis_role role);
size_t mv_header_channels(const mv_header *header);           /* over all non-spatial axes */
void mv_header_size(const mv_header *header, size_t size[3]); /* in voxels; 1 for a missing axis */
size_t
mv_header_bytes(const mv_header *header); /* of all voxels, once loaded; at most SIZE_MAX / 2 */

void mv_header_release(mv_header *header);

#endif
