/* The types that voxels come in. */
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

static inline bool mv_is_float(mv_type type) {
    return type == MV_FLOAT32 || type == MV_FLOAT64;
}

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

#endif
