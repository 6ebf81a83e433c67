/* The voxel types, as rows of (constant, name, C type). */
#ifndef MV_KERNEL_VOXEL_TYPES_H
#define MV_KERNEL_VOXEL_TYPES_H

/* The types whose values a float holds exactly, so that they can be interpolated as floats. For
 * int32 that is true only of grids with small values. */
#define MV_FLOAT_EXACT_TYPES(ROW)                                                                  \
    ROW(MV_INT8, int8, signed char)                                                                \
    ROW(MV_UINT8, uint8, unsigned char)                                                            \
    ROW(MV_INT16, int16, short)                                                                    \
    ROW(MV_UINT16, uint16, unsigned short)                                                         \
    ROW(MV_FLOAT32, float32, float)                                                                \
    ROW(MV_INT32, int32, int)

#define MV_VOXEL_TYPES(ROW)                                                                        \
    MV_FLOAT_EXACT_TYPES(ROW)                                                                      \
    ROW(MV_UINT32, uint32, unsigned)                                                               \
    ROW(MV_INT64, int64, long long)                                                                \
    ROW(MV_UINT64, uint64, unsigned long long)                                                     \
    ROW(MV_FLOAT64, float64, double)

#define MV_TYPE_CONSTANT(constant, name, c_type) constant,
typedef enum { MV_VOXEL_TYPES(MV_TYPE_CONSTANT) MV_TYPE_COUNT } mv_type;

#endif
