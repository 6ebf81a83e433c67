#include "base/voxel.h"

#include <string.h>

#define DESCRIBE(constant, name, c_type) [constant] = {#name, sizeof(c_type)},
const mv_type_info mv_types[MV_TYPE_COUNT] = {MV_VOXEL_TYPES(DESCRIBE)};

#define READ(constant, name, c_type)                                                               \
    case constant: {                                                                               \
        c_type value;                                                                              \
        memcpy(&value, (const char *)voxels + index * sizeof value, sizeof value);                 \
        return (double)value;                                                                      \
    }

double mv_voxel_at(const void *voxels, mv_type type, size_t index) {
    switch (type) {
        MV_VOXEL_TYPES(READ)
    default:
        return 0;
    }
}
