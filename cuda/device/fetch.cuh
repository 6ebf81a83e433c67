/* The GPU's implementation of the fetches that kernel/backend.h declares.
 *
 * cuda/host/generate.c lists the scene's texture references in three macros: MV_FILTERED_TEXTURES,
 * which the hardware interpolates; MV_SHADED_TEXTURES, those of them that need gradients; and
 * MV_RAW_TEXTURES, which are read a texel at a time, as filtered ones are beside NaN. Each becomes
 * a switch, with the reference's name pasted together from its number. A warp is always in one
 * layer and one block, so the switch never diverges, and it is taken once for a whole run of
 * samples.
 *
 * With MV_TEXTURE_OBJECTS, the sampler's texture object replaces the switches. Without
 * MV_INTERPOLATES_TEXELS, all that is interpolated is filtered. */
#ifndef MV_DEVICE_FETCH_CUH
#define MV_DEVICE_FETCH_CUH

#include "device/lanes.cuh"

#define MV_CERTAIN_FLAGS_OF(layer) mv_certain_flags(layer)
#include "kernel/data.h"

MV_INLINE mv_flags mv_certain_flags(const mv_layer *) {
    return MV_LAYER_FLAGS;
}

MV_INLINE mv_flags mv_certain_flags(const mv_kernel_params *) {
    return 0; /* no layer may be in view */
}

MV_INLINE mv_flags mv_certain_flags(const mv_sampler *) {
    return MV_SAMPLER_FLAGS;
}

#if MV_CALLS_BLOCK_FUNCTIONS
#define MV_BLOCK_FUNCTION static __device__ __noinline__
#endif

#include "kernel/pixel.h"

#define MV_QUOTE(token) #token
#define MV_REFERENCE(number) MV_QUOTE(tex##number)

/* Fills `texels` with the hardware's interpolation at `count` `positions`. */
#define MV_FILTER(texture, ...)                                                                    \
    MV_UNROLL                                                                                      \
    for (int i = 0; i < count; i++)                                                                \
    asm("{ .reg .f32 g, b, a; tex.3d.v4.f32.f32 {%0, g, b, a}, [" texture ", {%1, %2, %3, %3}]; }" \
        : "=f"(texels[i])                                                                          \
        : "f"(positions[i].at[0]), "f"(positions[i].at[1]), "f"(positions[i].at[2]),               \
          ##__VA_ARGS__)

#define MV_FILTER_CASE(number)                                                                     \
    case number:                                                                                   \
        MV_FILTER(MV_REFERENCE(number));                                                           \
        break;

/* Fills `texel` with the bits of the two channels at `index`, which the hardware never filters. */
#define MV_READ(texture, ...)                                                                      \
    asm("{ .reg .u32 b, a; tex.3d.v4.u32.s32 {%0, %1, b, a}, [" texture ", {%2, %3, %4, %4}]; }"   \
        : "=r"(texel.x), "=r"(texel.y)                                                             \
        : "r"(index[0]), "r"(index[1]), "r"(index[2]), ##__VA_ARGS__)

#define MV_READ_CASE(number)                                                                       \
    case number:                                                                                   \
        MV_READ(MV_REFERENCE(number));                                                             \
        break;

/* Fills `texels` with the bits at the eight corners that the two `centres` span. */
#define MV_READ_EIGHT(texture, ...)                                                                \
    MV_UNROLL                                                                                      \
    for (int c = 0; c < 8; c++)                                                                    \
    asm("{ .reg .u32 g, b, a; tex.3d.v4.u32.f32 {%0, g, b, a}, [" texture ", {%1, %2, %3, %3}]; }" \
        : "=r"(texels.at[c])                                                                       \
        : "f"(centres[c & 1].at[0]), "f"(centres[c >> 1 & 1].at[1]), "f"(centres[c >> 2].at[2]),   \
          ##__VA_ARGS__)

#define MV_READ_EIGHT_CASE(number)                                                                 \
    case number:                                                                                   \
        MV_READ_EIGHT(MV_REFERENCE(number));                                                       \
        break;

#ifdef MV_TEXTURE_OBJECTS
#define MV_FILTER_AMONG(textures) MV_FILTER("%4", "l"(handle))
#define MV_READ_AMONG(textures) MV_READ("%5", "l"(handle))
#define MV_READ_EIGHT_AMONG(textures) MV_READ_EIGHT("%4", "l"(handle))
#else
#define MV_SWITCH(cases)                                                                           \
    switch (sampler->grid) { cases default : __builtin_unreachable(); }
#define MV_FILTER_AMONG(textures) MV_SWITCH(textures(MV_FILTER_CASE))
#define MV_READ_AMONG(textures) MV_SWITCH(textures(MV_READ_CASE))
#define MV_READ_EIGHT_AMONG(textures) MV_SWITCH(textures(MV_READ_EIGHT_CASE))
#endif

/* Declares a function that contains a switch over the textures and has many callers. Inlining it
 * everywhere would take too long to compile with many references, and with a few if their samples
 * are interpolated in software for a feature that takes many. Otherwise it is inlined, since any
 * call makes the whole kernel about a quarter slower, even if it is never made. */
#if MV_REFERENCE_COUNT > 8 || (MV_REFERENCE_COUNT > 2 && MV_SAMPLES_MUCH_IN_SOFTWARE)
#define MV_SWITCH_FUNCTION static __device__ __noinline__
#else
#define MV_SWITCH_FUNCTION MV_INLINE
#endif

/* A sampler's texture object. The shuffle tells the compiler that all threads share the handle,
 * which spares each fetch a loop over different handles. */
MV_INLINE unsigned long long mv_handle_of(const mv_sampler *sampler) {
#ifdef MV_TEXTURE_OBJECTS
    return __shfl_sync(MV_ALL_LANES, sampler->texture, 0);
#else
    return 0;
#endif
}

/* Takes a point from box coordinates to those of the texture, which differ only for a brick. */
MV_INLINE mv_point mv_in_texture(const mv_sampler *sampler, mv_point point) {
    MV_UNROLL
    for (int a = 0; (MV_POSSIBLE_FLAGS & MV_BLOCKS) && a < 3; a++)
        point.at[a] -= sampler->first_voxel[a];
    return point;
}

/* The bits of a voxel of a grid with MV_UNTEXTURED, with clamp-to-edge addressing. */
MV_INLINE uint2 mv_read_memory(const mv_sampler *sampler, int i, int j, int k) {
    const int at[3] = {i, j, k};
    size_t index = 0;
    MV_UNROLL
    for (int a = 2; a >= 0; a--) {
        int size = (int)sampler->size[a];
        index = index * size + min(max(at[a], 0), size - 1);
    }
    if (sampler->type >= MV_INT64)
        return __ldg((const uint2 *)sampler->texture + index);
    return {sampler->type >= MV_FLOAT32 ? __ldg((const unsigned *)sampler->texture + index)
            : sampler->type >= MV_INT16 ? __ldg((const unsigned short *)sampler->texture + index)
                                        : __ldg((const unsigned char *)sampler->texture + index)};
}

/* The bits of a voxel. Voxels of 64 bits are stored as two channels. */
MV_SWITCH_FUNCTION uint2 mv_read_texel(const mv_sampler *sampler, int i, int j, int k) {
    if (MV_HAS(sampler, MV_UNTEXTURED))
        return mv_read_memory(sampler, i, j, k);
    uint2 texel = {0, 0};
#if MV_HAS_RAW_TEXTURES
    unsigned long long handle = mv_handle_of(sampler);
    int index[3] = {i, j, k};
    MV_UNROLL
    for (int a = 0; (MV_POSSIBLE_FLAGS & MV_BLOCKS) && a < 3; a++)
        index[a] -= (int)sampler->first_voxel[a];
    MV_READ_AMONG(MV_RAW_TEXTURES);
#endif
    return texel;
}

template <typename T> MV_INLINE T mv_texel_as(uint2 texel) {
    T value;
    memcpy(&value, &texel, sizeof value);
    return value;
}

#define MV_TEXEL_CASE(constant, name, c_type)                                                      \
    case constant:                                                                                 \
        return mv_texel_as<c_type>(texel);

/* Interprets the bits of a voxel of any mv_type. */
MV_INLINE double mv_texel_value(int type, uint2 texel) {
    switch (type) {
        MV_VOXEL_TYPES(MV_TEXEL_CASE)
    default:
        return 0;
    }
}

MV_INLINE void mv_fetch_wide(const mv_kernel_params *, const mv_sampler *sampler,
                             const lane_i index[3], const lane_i step[3], int count,
                             lane_f *tf_coords) {
    MV_NO_UNROLL
    for (int c = 0; c < count; c++) {
        uint2 texel =
            mv_read_texel(sampler, index[0] + (c & 1 ? step[0] : 0),
                          index[1] + (c & 2 ? step[1] : 0), index[2] + (c & 4 ? step[2] : 0));
        tf_coords[c] = mv_wide_tf_coord(sampler, mv_texel_value(sampler->type, texel));
    }
}

typedef struct {
    unsigned at[8];
} mv_texels;

/* The eight texels, of up to 32 bits each, whose centres have the coordinate of `low` or of `high`
 * along each axis. Addressing is clamp-to-edge. */
MV_SWITCH_FUNCTION mv_texels mv_read_eight(const mv_sampler *sampler, mv_point low, mv_point high) {
    mv_texels texels = {};
    if (MV_HAS(sampler, MV_UNTEXTURED)) {
        MV_UNROLL
        for (int c = 0; c < 8; c++)
            texels.at[c] = mv_read_texel(sampler, (c & 1 ? high : low).at[0],
                                         (c & 2 ? high : low).at[1], (c & 4 ? high : low).at[2])
                               .x;
        return texels;
    }
#if MV_HAS_RAW_TEXTURES
    unsigned long long handle = mv_handle_of(sampler);
    const mv_point centres[2] = {mv_in_texture(sampler, low), mv_in_texture(sampler, high)};
    MV_READ_EIGHT_AMONG(MV_RAW_TEXTURES);
#endif
    return texels;
}

/* The stored values of the 2 x 2 x 2 voxels whose lowest is at `index`. If `outer_axis` is an axis
 * and not -1, it reads their outer neighbours along that axis instead. */
MV_INLINE void mv_read_corners(const mv_sampler *sampler, const lane_i index[3], int outer_axis,
                               lane_f corners[8]) {
    mv_point low, high;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        low.at[a] = (float)index[a] + (a == outer_axis ? -0.5f : 0.5f);
        high.at[a] = (float)index[a] + (a == outer_axis ? 2.5f : 1.5f);
    }
    mv_texels texels = mv_read_eight(sampler, low, high);
    /* A small integer is converted by putting it in the mantissa of 2^23 and subtracting that.
     * These operations run at the full rate, whereas the conversion instruction does not. */
    unsigned sign = sampler->type == MV_INT8 ? 0x80 : sampler->type == MV_INT16 ? 0x8000 : 0;
    unsigned flips = sampler->type == MV_FLOAT32 ? 0 : 0x4b000000 | sign;
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        corners[c] = MV_HAS_INT32_TEXTURES && sampler->type == MV_INT32
                         ? (float)(int)texels.at[c]
                         : __uint_as_float(texels.at[c] ^ flips) - __uint_as_float(flips);
}

MV_INLINE void mv_fetch_corners(const mv_kernel_params *, const mv_sampler *sampler,
                                const lane_i index[3], lane_f corners[8]) {
    mv_read_corners(sampler, index, -1, corners);
}

static __device__ __noinline__ float mv_interpolate_out_of_line(const mv_sampler *sampler,
                                                                mv_point point) {
    return mv_interpolate_wide(0, sampler, point);
}

/* Trilinear interpolation in software, which gives the same bits as the CPU. */
MV_SWITCH_FUNCTION float mv_interpolate_texels(const mv_sampler *sampler, mv_point point) {
    int index[3];
    float weight[3], corners[8];
    mv_locate(sampler, point, index, weight);
    mv_read_corners(sampler, index, -1, corners);
    return mv_tf_coord_between(sampler, corners, weight);
}

MV_INLINE void mv_sample_gradient(const mv_kernel_params *, const mv_sampler *sampler,
                                  const mv_point *point, lane_mask, lane_f gradient[3]) {
    if (!MV_INTERPOLATES_TEXELS)
        __builtin_unreachable();
    int index[3];
    float weight[3], corners[8], outer[3][8];
    mv_locate(sampler, *point, index, weight);
    mv_read_corners(sampler, index, -1, corners);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        mv_read_corners(sampler, index, a, outer[a]);
    mv_central_differences(sampler, *point, corners, outer, weight, gradient);
}

/* Interpolates in the texture unit. For a gradient, the switch has only the textures of the layers
 * that need gradients, and only the `active` threads fetch. */
MV_INLINE void mv_filter(const mv_sampler *sampler, bool is_gradient, int count,
                         const mv_point *points, bool active, lane_f *tf_coords) {
    unsigned long long handle = mv_handle_of(sampler);
    float texels[MV_RUN + 1] = {};
    mv_point positions[MV_RUN + 1];
    MV_UNROLL
    for (int i = 0; i < count; i++)
        positions[i] = mv_in_texture(sampler, points[i]);
    if (is_gradient && MV_HAS_SHADED_TEXTURES) {
        if (active) {
            MV_FILTER_AMONG(MV_SHADED_TEXTURES);
        }
    } else if (!is_gradient && MV_HAS_FILTERED_TEXTURES) {
        MV_FILTER_AMONG(MV_FILTERED_TEXTURES);
    }
    MV_UNROLL
    for (int i = 0; i < count; i++)
        tf_coords[i] = texels[i] * sampler->texel_scale - sampler->texel_offset;
}

MV_SWITCH_FUNCTION float mv_filter_one(const mv_sampler *sampler, mv_point point) {
    float tf_coord;
    mv_filter(sampler, false, 1, &point, true, &tf_coord);
    return tf_coord;
}

/* Interpolates with mv_interpolate_wide, in software or in the texture unit, as the sampler's flags
 * say. */
MV_INLINE void mv_sample_points(const mv_sampler *sampler, bool is_gradient, int count,
                                const mv_point *points, bool active, lane_f *tf_coords) {
    bool may_filter = is_gradient ? MV_HAS_SHADED_TEXTURES : MV_HAS_FILTERED_TEXTURES;
    bool is_filtered = !MV_INTERPOLATES_TEXELS || (may_filter && MV_HAS(sampler, MV_FILTERED));
    if (MV_HAS(sampler, MV_WIDE_SAMPLING) && !is_filtered) {
        MV_UNROLL
        for (int i = 0; i < count; i++)
            tf_coords[i] = mv_interpolate_out_of_line(sampler, points[i]);
        return;
    }
    if (!is_filtered) {
        MV_UNROLL
        for (int i = 0; i < count; i++)
            tf_coords[i] = mv_interpolate_texels(sampler, points[i]);
    } else if (count == 1) {
        *tf_coords = mv_filter_one(sampler, *points);
    } else {
        mv_filter(sampler, is_gradient, count, points, active, tf_coords);
    }
    if (!MV_HAS(sampler, MV_WIDE_SAMPLING))
        return;
    /* Beside NaN the hardware gives NaN, and the kernel interpolates instead. */
    float sum = 0;
    MV_UNROLL
    for (int i = 0; i < count; i++)
        sum += tf_coords[i];
    if (!lane_any(lane_is_nan(sum)))
        return;
    MV_UNROLL
    for (int i = 0; i < count; i++)
        if (lane_any(lane_is_nan(tf_coords[i])))
            tf_coords[i] = mv_interpolate_out_of_line(sampler, points[i]);
}

MV_INLINE void mv_sample(const mv_kernel_params *, const mv_sampler *sampler, int count,
                         const mv_point *points, lane_f *tf_coords) {
    mv_sample_points(sampler, false, count, points, true, tf_coords);
}

MV_INLINE void mv_sample_for_gradient(const mv_kernel_params *, const mv_sampler *sampler,
                                      const mv_point points[6], lane_mask active,
                                      lane_f tf_coords[6]) {
    mv_sample_points(sampler, true, 6, points, active, tf_coords);
}

MV_INLINE lane_mask mv_entries_in_packet(const mv_kernel_params *params, const mv_layer_list *list,
                                         int first) {
    return mv_entry_overlaps_packet(params, list, first + lane_index());
}

/* There are registers for only one box ray, so it is cached only if the scene has just one
 * layer. */
struct mv_ray_cache {
    mv_box_ray only;
};

MV_INLINE void mv_begin_ray(const mv_kernel_params *params, const mv_layer_list *list,
                            const mv_camera_ray *ray) {
    if (MV_MAX_LAYERS == 1)
        list->ray_cache->only = mv_ray_in_box(params->layers, ray);
}

MV_INLINE mv_box_ray *mv_listed_box_ray(const mv_layer_list *list, int, const mv_layer *layer,
                                        const mv_camera_ray *ray, mv_box_ray *storage) {
    *storage = MV_MAX_LAYERS == 1 ? list->ray_cache->only : mv_ray_in_box(layer, ray);
    return storage;
}

MV_INLINE bool mv_sample_uniform_run(const mv_kernel_params *, const mv_sampler *,
                                     const mv_box_ray *, mv_uniform_run, float, int, lane_f *) {
    return false;
}

MV_INLINE bool mv_shuffle_piece(const float *, int, lane_i, mv_lane_float4 *) {
    return false;
}

/* The address of table[index], in one instruction. Left to itself, the compiler adds the table's
 * offset to each index in 64 bits. */
template <typename T> MV_INLINE const T *mv_element(const T *table, unsigned index) {
    const T *element;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(element) : "r"(index), "n"(sizeof(T)), "l"(table));
    return element;
}

MV_INLINE lane_f mv_fetch_skip_distance(const unsigned char *skip_distances, lane_i macrocell) {
    return __ldg(mv_element(skip_distances, macrocell));
}

MV_INLINE lane_f mv_fetch_knot(const float *knots, int, lane_i index) {
    return __ldg(mv_element(knots, index));
}

MV_INLINE mv_lane_float4 mv_fetch_float4(const mv_float4 *items, lane_i index) {
    float4 row = __ldg(mv_element((const float4 *)items, index));
    return {{row.x, row.y, row.z, row.w}};
}

MV_INLINE const void *mv_geometry_memory(const mv_kernel_params *, const mv_sampler *sampler) {
    return (const void *)sampler->texture;
}

MV_INLINE mv_indexed_point mv_load_point(const mv_indexed_point *point) {
    float4 row = __ldg((const float4 *)point);
    return {{row.x, row.y, row.z}, __float_as_int(row.w)};
}

MV_INLINE mv_lane_float4 mv_fetch_preintegrated(const mv_kernel_params *params,
                                                const mv_table_range *range, lane_f from, lane_f to,
                                                lane_mask active) {
    float centre = 0.5f - range->low * range->gain;
    mv_lane_float4 texel = {};
    asm("{ .reg .pred p; setp.ne.u32 p, %8, 0;"
        "  @p tex.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}]; }"
        : "+f"(texel.at[0]), "+f"(texel.at[1]), "+f"(texel.at[2]), "+f"(texel.at[3])
        : "l"(params->table_texture), "r"(range->slice), "f"(from * range->gain + centre),
          "f"(to * range->gain + centre), "r"((int)active));
    return texel;
}

#endif
