/* All that a back end must supply to the kernel.
 *
 * The kernel is written over a lane type, which holds one value for each ray of a packet. On the
 * CPU that is a SIMD vector. In CUDA it is a scalar, and the packet is a warp. A back end does
 * three things.
 *
 * 1. Before it includes any kernel header, it defines the lanes:
 *      lane_f, lane_i, lane_mask  floats, ints and truth values. Arithmetic and comparisons are the
 *                                 language's own operators, and masks combine with & and |.
 *      MV_LANES                   the number of rays in a packet
 *      MV_INLINE, MV_NOINLINE        how functions are declared; the second keeps rare code out of
 * line MV_UNROLL, MV_NO_UNROLL    pragmas for the loop that follows lane_of, lane_of_int       a
 * scalar in every lane lane_select, lane_min, lane_max, lane_saturate (to 0..1), lane_abs,
 * lane_sqrt, lane_not lane_truncate, lane_to_float, lane_to_bits, lane_from_bits, lane_count (a
 * mask as 0 or 1) lane_any, lane_ballot, lane_lowest_bit, lane_reduce_min, lane_reduce_max   across
 * the whole packet lane_shuffle                  for each lane, the value of the lane whose index
 * it holds lane_load, lane_store, lane_store_one   in the packet's own scratch memory If it defines
 * MV_FAST_MATHS, it also supplies mv_exp2 and mv_log2.
 * 2. It includes kernel/pixel.h, and calls mv_trace_pixel and mv_quantize_pixel for each packet.
 * 3. It defines the functions that are declared below. */
#ifndef MV_KERNEL_BACKEND_H
#define MV_KERNEL_BACKEND_H

#include "kernel/rays.h"

struct mv_layer_list; /* kernel/list.h */

/* Voxels. */

/* The tf coordinates at `count` points, at most MV_RUN + 1, by trilinear interpolation. */
MV_INLINE void mv_sample(const mv_kernel_params *params, const mv_sampler *sampler, int count,
                         const mv_point *points, lane_f *tf_coords);

/* The same for the six points of a gradient's central differences. Only shaded layers and those
 * with gradient opacity ask for it, so a GPU needs no code for the others' textures. */
MV_INLINE void mv_sample_for_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                      const mv_point points[6], lane_f tf_coords[6]);

/* The gradient at a point, for a sampler that has neither MV_WIDE_SAMPLING nor MV_FILTERED. The
 * lanes outside `counts` may get any finite value. */
MV_INLINE void mv_sample_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                  const mv_point *point, lane_mask active, lane_f gradient[3]);

/* The stored values of the eight voxels from `index` on, with x running fastest, for such a
 * sampler. */
MV_INLINE void mv_fetch_corners(const mv_kernel_params *params, const mv_sampler *sampler,
                                const lane_i index[3], lane_f corners[8]);

/* The tf coordinates of voxels of any type, each through mv_wide_tf_coord. With a `count` of 1 that
 * is the voxel at `index`, and with 8 the corners from there to index + step. */
MV_INLINE void mv_fetch_wide(const mv_kernel_params *params, const mv_sampler *sampler,
                             const lane_i index[3], const lane_i step[3], int count,
                             lane_f *tf_coords);

/* Pools. Each lane has its own index. */

/* An mv_piece in each lane. */
typedef struct {
    lane_f start, integral, value, half_slope;
} mv_lane_piece;

MV_INLINE lane_f mv_fetch_knot(const float *knots, int count, lane_i index);
MV_INLINE mv_lane_piece mv_fetch_piece(const mv_piece *pieces, lane_i index);
MV_INLINE lane_f mv_fetch_skip_distance(const unsigned char *skip_distances, lane_i macrocell);

/* Lists of layers. */

/* Which of the MV_LANES entries from `first` on are in the list and may cover the packet's pixels.
 */
MV_INLINE lane_mask mv_entries_in_packet(const mv_kernel_params *params,
                                         const struct mv_layer_list *list, int first);

/* The ray in a listed layer's box, which the caller may narrow. It is stored in `room`, unless the
 * back end has a cache of them, which it must empty in mv_begin_ray. */
MV_INLINE mv_box_ray *mv_listed_box_ray(const struct mv_layer_list *list, int entry,
                                        const mv_layer *layer, const mv_camera_ray *ray,
                                        mv_box_ray *storage);
MV_INLINE void mv_begin_ray(const mv_kernel_params *params, const struct mv_layer_list *list,
                            const mv_camera_ray *ray);

/* Fast paths. Both may always decline, by returning false. */

/* As mv_sample, at t = start + (phase + j) * step for each j below `count`. */
MV_INLINE bool mv_sample_uniform_run(const mv_kernel_params *params, const mv_sampler *sampler,
                                     const mv_box_ray *box_ray, mv_uniform_run uniform, float phase,
                                     int count, lane_f *tf_coords);

/* As mv_fetch_piece, from the copy of a small table that is stored by columns. */
MV_INLINE bool mv_shuffle_piece(const float *columns, int height, lane_i index,
                                mv_lane_piece *piece);

#endif
