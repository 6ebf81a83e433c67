/* All that a back end must supply to the kernel.
 *
 * The kernel is written over a lane type, which holds one value for each ray of a packet. On the
 * CPU that is a SIMD vector. In CUDA it is a scalar, and the packet is a warp. A back end does
 * three things.
 *
 * 1. Before it includes any kernel header, it defines the lanes:
 *    - lane_f, lane_i and lane_mask hold floats, ints and truth values. Arithmetic and comparisons
 *      are the language's own operators, and masks combine with & and |.
 *    - MV_LANES is the number of rays in a packet.
 *    - MV_INLINE and MV_NOINLINE declare functions. The second keeps rare code out of line.
 *    - MV_UNROLL and MV_NO_UNROLL are pragmas for the loop that follows.
 *    - lane_of and lane_of_int broadcast a scalar to every lane.
 *    - lane_select, lane_min, lane_max, lane_saturate (clamp to 0..1), lane_abs, lane_sqrt and
 *      lane_not work on each lane separately.
 *    - lane_truncate, lane_to_float, lane_to_bits, lane_from_bits and lane_count (a mask as 0 or 1)
 *      convert between the lane types.
 *    - lane_any, lane_ballot, lane_reduce_min and lane_reduce_max reduce the whole packet to a
 *      scalar. lane_lowest_bit gives the first lane that is set in a ballot, and lane_bit_count how
 *      many are.
 *    - lane_any_in_walk is lane_any where a packet walks a hierarchy together, and gives the lane's
 * own value where each lane goes its own way.
 *    - lane_product is a product that is never fused with a sum. lane_product_sum(a, b, c) is a * b
 * + c, which is rounded alike wherever it is used.
 *    - lane_index gives each lane its own index, and lane_extract the value of one lane as a
 * scalar.
 *    - lane_shuffle(x, lanes) gives each lane the value of x in the lane whose index it holds.
 *    - lane_load and lane_store move MV_LANES consecutive floats, and lane_store_one writes a
 *      single float. Stores go only to the packet's own scratch memory.
 *    - MV_AVOIDS_ARRAYS is 1 if an array that a variable indexes is slow, as on a GPU.
 *    - MV_WITH_INDEX runs a statement with a variable's value, at most MV_RUN, in a form that is
 *      quick to index by.
 *    - mv_exp2 and mv_log2 are needed only if the back end defines MV_FAST_MATHS.
 * 2. It includes kernel/pixel.h, and calls mv_begin_pixels and mv_trace_pixel for each packet. The
 *    result goes to mv_quantize_pixel, or in the first sweep of a fine picture to the preview.
 * 3. It defines the functions that are declared below. */
#ifndef MV_KERNEL_BACKEND_H
#define MV_KERNEL_BACKEND_H

#include "kernel/rays.h"

struct mv_layer_list; /* kernel/list.h */

/* Voxels. These functions are never given a sampler whose voxels lie in its blocks. */

/* The tf coordinates at `count` points, at most MV_RUN + 1, by trilinear interpolation. */
MV_INLINE void mv_sample(const mv_kernel_params *params, const mv_sampler *sampler, int count,
                         const mv_point *points, lane_f *tf_coords);

/* As mv_sample, for the six points of a gradient's central differences. Only shaded layers and
 * those with gradient opacity call it, so a GPU needs no code here for the other layers'
 * textures. The lanes that are not `active` may get any finite value. */
MV_INLINE void mv_sample_for_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                      const mv_point points[6], lane_mask active,
                                      lane_f tf_coords[6]);

/* The gradient at a point, as mv_central_differences defines it, for a sampler that has neither
 * MV_WIDE_SAMPLING nor MV_FILTERED. The lanes that are not `active` may get any finite value. */
MV_INLINE void mv_sample_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                  const mv_point *point, lane_mask active, lane_f gradient[3]);

/* The stored values of the 2 x 2 x 2 voxels whose lowest is at `index`, with x running fastest. The
 * sampler has neither MV_WIDE_SAMPLING nor MV_FILTERED. */
MV_INLINE void mv_fetch_corners(const mv_kernel_params *params, const mv_sampler *sampler,
                                const lane_i index[3], lane_f corners[8]);

/* Reads voxels of any type, and converts each with mv_wide_tf_coord. A `count` of 1 reads the voxel
 * at `index`, and a `count` of 8 reads the corners from there to index + step. */
MV_INLINE void mv_fetch_wide(const mv_kernel_params *params, const mv_sampler *sampler,
                             const lane_i index[3], const lane_i step[3], int count,
                             lane_f *tf_coords);

/* Gathers from the pools, in which each lane has its own index. */

/* An mv_float4 in each lane. */
typedef struct {
    lane_f at[4];
} mv_lane_float4;

/* knots[index], where `knots` is one depth of a search tree and has `count` items. */
MV_INLINE lane_f mv_fetch_knot(const float *knots, int count, lane_i index);
MV_INLINE mv_lane_float4 mv_fetch_float4(const mv_float4 *items, lane_i index);
MV_INLINE lane_f mv_fetch_skip_distance(const unsigned char *skip_distances, lane_i macrocell);

#if MV_HAS_TABLE_TEXTURE
/* The filtered texel for a segment between two tf coordinates, which are clamped to the range.
 * The lanes that are not `active` get 0. */
MV_INLINE mv_lane_float4 mv_fetch_preintegrated(const mv_kernel_params *params,
                                                const mv_table_range *range, lane_f from, lane_f to,
                                                lane_mask active);
#endif

/* Geometry. */

/* The bytes of the grid of a sampler with MV_GEOMETRY. */
MV_INLINE const void *mv_geometry_memory(const mv_kernel_params *params, const mv_sampler *sampler);
MV_INLINE mv_indexed_point mv_load_point(const mv_indexed_point *point);

/* Lists of layers. */

/* Lane i tells whether entry first + i is in the list and may cover the packet's pixels. */
MV_INLINE lane_mask mv_entries_in_packet(const mv_kernel_params *params,
                                         const struct mv_layer_list *list, int first);

/* The ray in a listed layer's box. The caller may shorten its interval. It is put in `storage`,
 * unless the back end has a cache of box rays. */
MV_INLINE mv_box_ray *mv_listed_box_ray(const struct mv_layer_list *list, int entry,
                                        const mv_layer *layer, const mv_camera_ray *ray,
                                        mv_box_ray *storage);
/* Called before each new packet of rays is marched. It must reset any cache of box rays. */
MV_INLINE void mv_begin_ray(const mv_kernel_params *params, const struct mv_layer_list *list,
                            const mv_camera_ray *ray);

/* Fast paths. Both may always decline, by returning false. */

/* As mv_sample, at t = start + (phase + j) * step for each j below `count`. */
MV_INLINE bool mv_sample_uniform_run(const mv_kernel_params *params, const mv_sampler *sampler,
                                     const mv_box_ray *box_ray, mv_uniform_run uniform, float phase,
                                     int count, lane_f *tf_coords);

/* As mv_fetch_float4, from the copy of a small table that is stored by columns. */
MV_INLINE bool mv_shuffle_piece(const float *columns, int height, lane_i index,
                                mv_lane_float4 *piece);

#endif
