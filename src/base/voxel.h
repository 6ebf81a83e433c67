/* The types that voxels come in, and how headerless data is described. */
#ifndef MV_BASE_VOXEL_H
#define MV_BASE_VOXEL_H

#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "kernel/voxel_types.h"

enum { MV_MAX_SIDE = 1 << 20 }; /* voxels along one axis */

typedef struct {
    const char *name;
    size_t bytes;
} mv_type_info;

extern const mv_type_info mv_types[MV_TYPE_COUNT];

#define MV_READ_VOXEL(constant, name, c_type)                                                      \
    case constant: {                                                                               \
        c_type value;                                                                              \
        memcpy(&value, (const char *)voxels + index * sizeof value, sizeof value);                 \
        return (double)value;                                                                      \
    }

/* Voxel `index` of an array that need not be aligned. */
static inline double mv_voxel_at(const void *voxels, mv_type type, size_t index) {
    switch (type) {
        MV_VOXEL_TYPES(MV_READ_VOXEL)
    default:
        return 0;
    }
}

#define MV_WRITE_VOXEL(constant, name, c_type)                                                     \
    case constant:                                                                                 \
        ((c_type *)voxels)[index] = (c_type)value;                                                 \
        break;

/* Sets voxel `index` of an aligned array. The type must be able to hold the value. */
static inline void mv_set_voxel(void *voxels, mv_type type, size_t index, double value) {
    switch (type) {
        MV_VOXEL_TYPES(MV_WRITE_VOXEL)
    default:
        break;
    }
}

/* How headerless voxels are laid out. */
typedef struct {
    size_t size[3];  /* x runs fastest */
    size_t channels; /* values of one voxel, side by side */
    mv_type type;
    bool big_endian;
    bool has_offset;
    size_t offset; /* bytes before the first voxel */
} mv_raw_layout;

/* Voxels in the caller's memory, in place of a file. They must stay valid while a scene uses
 * them. */
typedef struct {
    const void *voxels;
    size_t size; /* the bytes that may be read */
    /* Results are cached by the address and this number, so it must differ whenever the contents
     * do. */
    size_t version;
} mv_memory_voxels;

/* What a scene says about how to read a file. The scene owns the strings. */
typedef struct {
    bool is_raw, has_series;
    mv_raw_layout raw;
    size_t series;         /* which image, in a file that holds several */
    char *dataset;         /* the path or name of an array within the file; or NULL */
    size_t level;          /* which resolution, in a file that holds several; 0 is the finest */
    bool wants_suv;        /* converts PET activity to standardised uptake values */
    bool resamples_uneven; /* interpolates unevenly spaced slices instead of refusing them */
    char *grid; /* the path of the volume whose voxels an RTSTRUCT's contours fill; or NULL */
    mv_memory_voxels memory; /* laid out as `raw` says; no scene key sets it */
} mv_read_options;

/* Selects one volume from a file that has channels or time steps. */
typedef struct {
    bool has_channel, has_time;
    bool is_magnitude; /* the length of the vector of all channels */
    size_t channel, time;
} mv_selection;

#endif
