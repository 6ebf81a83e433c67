/* What the parts of the DICOM reader share. Files are read into images, and each image into slices.
 * The slices are grouped into series, of which one is placed and later loaded. Positions are in LPS
 * millimetres. No text from a header may reach a message or the mv_header, apart from the names of
 * segments. */
#ifndef MV_FORMAT_DICOM_H
#define MV_FORMAT_DICOM_H

#include "format/dicom_pixels.h"
#include "format/format.h"

#define MV_DICOM_DIRECTORY_CLASS "1.2.840.10008.1.3.10" /* the SOP class of a DICOMDIR */

enum { MV_DICOM_MAX_SLICES = 1 << 20 };

/* The kinds from MV_DICOM_BINARY on are segmentations. */
typedef enum {
    MV_DICOM_NO_IMAGE,
    MV_DICOM_STRUCTURE_SET,
    MV_DICOM_IMAGE,
    MV_DICOM_DOSE,
    MV_DICOM_BINARY,
    MV_DICOM_FRACTIONAL,
    MV_DICOM_LABELMAP
} mv_dicom_kind;

/* All that loading needs to know of a slice. */
typedef struct {
    size_t file; /* its index among the payload's files */
    mv_dicom_encoding encoding;
    mv_dicom_span span;
    bool is_deflated;
    size_t data_start; /* the offset of the data set in the file, unless it is deflated */
    size_t frame;
    size_t tile, tiles_across; /* in a mosaic; otherwise 0 and 1 */
    bool has_lut;              /* a modality LUT comes before the slope and the intercept */
    double slope, intercept;
    double segment; /* the number of the segment that it shows */
    size_t plane;   /* the plane of the volume that it fills, counted over all times */
    double z;       /* where it lies along the volume's third axis, in voxels */
} mv_dicom_source;

typedef struct mv_dicom_image mv_dicom_image;

/* A frame, or one tile of a mosaic. */
typedef struct {
    const mv_dicom_image *image;
    mv_dicom_source source;
    bool is_placed, has_spacing;
    mv_vec position;      /* of the centre of its first pixel */
    mv_vec directions[2]; /* unit vectors along a row and down a column */
    double spacing[2];    /* along those directions */
    double step;          /* SpacingBetweenSlices, or 0 */
    double thickness;     /* SliceThickness, or 1 */
    double time, echo;    /* these order the slices at one position */

    /* mv_dicom_group fills in the remaining fields. */
    size_t series;
    double depth; /* along the series' normal */
    size_t level; /* the index of its position among those of the series */
} mv_dicom_slice;

/* A date in days, or NaN if there is none, and the seconds since midnight, or NaN. */
typedef struct {
    double day, seconds;
} mv_dicom_time;

/* What a PET image says about its conversion to SUV. A missing number is 0. */
typedef struct {
    enum { MV_PET_OTHER, MV_PET_BQML, MV_PET_GML, MV_PET_CNTS } units;
    enum { MV_DECAY_OTHER, MV_DECAY_START, MV_DECAY_ADMIN } decay;
    double grams, dose, half_life, philips_factor;
    mv_dicom_time injection, series, acquisition;
} mv_dicom_uptake;

typedef struct {
    const char *term; /* as DICOM has it */
    const char *name; /* for people */
    mv_modality modality;
} mv_dicom_modality;

/* What is kept of one file. UIDs are kept as hashes. */
struct mv_dicom_image {
    mv_dicom_kind kind;
    const mv_dicom_modality *modality;
    uint64_t series_id, instance_id; /* the second is 0 if the file has no UID */
    double series_number, instance_number;
    bool is_localizer, has_burned_in_text, has_padding;
    double padding[2]; /* stored values */
    mv_dicom_uptake uptake;
    mv_label *segments; /* sorted by number */
    size_t segment_count;
    mv_dicom_slice *slices;
    size_t slice_count;
    char *problem; /* why the image cannot be read, in which case it has no slices; or NULL */
};

/* The slices that agree in series, size, format and orientation. They are sorted by position, and
 * then by time. */
typedef struct {
    mv_dicom_slice **slices;
    size_t count, levels; /* `levels` is the number of different positions */
} mv_dicom_series;

typedef struct {
    mv_dicom_series *all; /* in the order in which they are listed to the user */
    size_t count;
    mv_dicom_slice **slices; /* holds the slices of all series */
} mv_dicom_series_list;

/* The payload's layout of any DICOM volume but a structure set. */
typedef struct {
    mv_dicom_kind kind; /* must come first, as in mv_dicom_contours */
    const mv_dicom_module *module;
    bool is_rescaled;        /* the voxels are true values, as floats */
    size_t resampled_levels; /* the number of uneven positions to interpolate between, or 0 */
    size_t count;
    mv_dicom_source sources[]; /* sorted by file and frame */
} mv_dicom_layout;

/* Adds the DICOM files in a folder and its sub-folders to the header's payload, and then those
 * sub-folders. *count gets the number of files. It is 0 if the folder is in another format. */
bool mv_dicom_list_folder(const char *folder, const mv_context *context, mv_header *header,
                          size_t *count, mv_error *error);

/* Reads the header of file `index`. Fails if it is an image that is cut short. The image must not
 * move afterwards. Release it even if this fails. */
bool mv_dicom_read_image(mv_dicom_image *image, const mv_dicom_module *module,
                         const mv_payload *payload, size_t index, mv_error *error);
void mv_dicom_image_release(mv_dicom_image *image);

/* These are the steps of mv_dicom_read_image. The first makes a slice of each frame, starting from
 * what all frames have in `common`. The second replaces each by the tiles of its mosaic. */
bool mv_dicom_read_frames(mv_dicom_image *image, mv_dicom_node root, mv_dicom_source common,
                          const mv_dicom_span *spans, size_t count, mv_error *error);
bool mv_dicom_split_mosaic(mv_dicom_image *image, mv_dicom_node root, mv_error *error);
bool mv_dicom_read_segments(mv_dicom_image *image, mv_dicom_node root, mv_error *error);
void mv_dicom_read_uptake(mv_dicom_uptake *uptake, mv_dicom_node root);

/* Groups the images' slices, and drops those of files that are copies. The caller frees the list's
 * two arrays, even if this fails. */
bool mv_dicom_group(mv_dicom_series_list *list, mv_dicom_image *images, size_t count,
                    mv_error *error);

/* Adds an entry for each series to the header, and sets its `series`. */
bool mv_dicom_choose(const mv_dicom_series_list *list, const mv_read_options *options,
                     mv_header *header, mv_error *error);

/* Whether a series has several positions and is no localiser. */
bool mv_dicom_is_stack(const mv_dicom_series *series);

/* The extent of a series once it is placed. */
typedef struct {
    size_t planes, times;
    bool is_resampled;
} mv_dicom_stack;

/* Sets the header's placement, and each source's `z` and `plane`. */
bool mv_dicom_place(const mv_dicom_series *series, bool may_resample, mv_header *header,
                    mv_dicom_stack *stack, mv_error *error);

/* Gives the header a segmentation's labels, or the channels of a fractional one, and its type. */
bool mv_dicom_describe_segments(const mv_dicom_series *series, size_t planes, mv_header *header,
                                mv_error *error);

/* Multiplies the sources' slopes and intercepts so that they give SUV. */
bool mv_dicom_convert_to_suv(const mv_dicom_series *series, mv_error *error);

/* Fills the header, with its layout, from the chosen series. */
bool mv_dicom_describe(const mv_dicom_series *series, const mv_dicom_module *module,
                       const mv_read_options *options, mv_header *header, mv_error *error);

bool mv_dicom_load_slices(const mv_header *header, const char *path, const mv_context *context,
                          mv_voxels *voxels, mv_error *error);

static inline mv_vec mv_dicom_normal(const mv_dicom_slice *slice) {
    return mv_unit(mv_cross(slice->directions[0], slice->directions[1]));
}

static inline size_t mv_dicom_columns(const mv_dicom_source *source) {
    return source->encoding.columns / source->tiles_across;
}

static inline size_t mv_dicom_rows(const mv_dicom_source *source) {
    return source->encoding.rows / source->tiles_across;
}

/* The number of channels that the source's pixels become. */
static inline size_t mv_dicom_components(const mv_dicom_source *source) {
    return source->encoding.colors >= MV_DICOM_PALETTE ? 3 : 1;
}

#endif
