#include "base/voxel.h"

#define DESCRIBE(constant, name, c_type) [constant] = {#name, sizeof(c_type)},
const mv_type_info mv_types[MV_TYPE_COUNT] = {MV_VOXEL_TYPES(DESCRIBE)};
