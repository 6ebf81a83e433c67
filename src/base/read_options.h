/* What a scene says about how to read a volume's files, and where their voxels lie. */
#ifndef MV_BASE_READ_OPTIONS_H
#define MV_BASE_READ_OPTIONS_H

#include "base/linear.h"
#include "base/voxel.h"

enum { MV_MAX_BLOCKS = 1 << 17 }; /* in one volume */

/* How headerless voxels are laid out. */
typedef struct {
    size_t size[3];  /* x runs fastest */
    size_t channels; /* values of one voxel, side by side */
    mv_type type;
    bool big_endian;
    bool has_offset;
    size_t offset; /* bytes before the first voxel */
} mv_raw_layout;

/* The voxels from `first` up to but not including `end`, which may lie beyond the volume. */
typedef struct {
    bool is_given;
    size_t first[3], end[3];
} mv_crop;

/* The keys that place a volume or a block in the world. */
typedef struct {
    mv_optional_vec spacing, origin; /* if given, these replace the file's */
    mv_affine transform;             /* applied in world space, after the file's placement */
} mv_placement;

/* The blocks of one volume. Start from zeros. */
typedef struct {
    struct mv_block_source *all;
    size_t count, capacity;
} mv_block_sources;

/* How to read a volume. The options own their strings and their blocks. */
typedef struct {
    bool is_raw, has_series, has_level;
    mv_raw_layout raw;
    size_t series;         /* which image, in a file that holds several */
    char *dataset;         /* the path or name of an array within the file; or NULL */
    size_t level;          /* which resolution, in a file that holds several; 0 is the finest */
    bool wants_suv;        /* converts PET activity to standardised uptake values */
    bool resamples_uneven; /* interpolates unevenly spaced slices instead of refusing them */
    char *grid;  /* the path of the volume whose voxels an RTSTRUCT's contours fill; or NULL */
    char *array; /* the name of an array in memory (base/array_table.h), in place of a file; or NULL
                  */

    /* With the key `files`: a pattern with wildcards, or else a list. The options above then apply
     * to each block. */
    char *pattern;
    mv_block_sources blocks;
    bool is_block; /* the file is read as one of them, so a tile does not stand for its mosaic */
    mv_optional_vec block_spacing; /* for the blocks that state none */
    double unit_mm; /* the unit of the blocks' keys; 0 stands for 1, where places do not matter */
} mv_read_options;

typedef struct mv_block_source {
    char *file;
    mv_read_options options; /* only `raw` and `series`, which replace those of the volume */
    mv_placement placement;
    mv_crop crop;
} mv_block_source;

static inline bool mv_lists_blocks(const mv_read_options *options) {
    return options->pattern || options->blocks.count;
}

/* Appends a block with default keys, whose file is named relative to the file `neighbour`. NULL on
 * failure. */
mv_block_source *mv_add_block_source(mv_block_sources *blocks, const char *neighbour,
                                     const char *name, mv_error *error);
void mv_block_sources_release(mv_block_sources *blocks);

/* Extends a hash by the options, other than `array`. */
uint64_t mv_hash_read_options(uint64_t before, const mv_read_options *options);
void mv_read_options_release(mv_read_options *options);

/* Selects one volume from a file that has channels or time steps. */
typedef struct {
    bool has_channel, has_time;
    bool is_magnitude; /* the length of the vector of all channels */
    size_t channel, time;
} mv_selection;

#endif
