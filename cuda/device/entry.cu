/* The CUDA kernel's entry point. Each warp traces one packet of pixels. */
#include "device/fetch.cuh"
#include "device/launch.h"

/* The number of blocks that should fit a multiprocessor, for __launch_bounds__. The fewer registers
 * a scene's code needs, the more warps can be resident. */
static constexpr __device__ int mv_resident_blocks(mv_flags flags) {
#ifdef MV_FAST_MATHS
    if (flags & (MV_LIT | MV_POST_CLASSIFY | MV_GEOMETRY))
        return 8;
    if (!(flags & (MV_UNMERGED | MV_SURFACE)))
        return 12;
    if (MV_MAX_LAYERS != 1)
        return MV_MAX_LAYERS && !(flags & (MV_SURFACE | MV_SUBDIVIDED)) ? 10 : 8;
    if (flags & (MV_SUBDIVIDED | MV_LABELS))
        return 10;
    return MV_HAS_TABLE_TEXTURE && !(flags & (MV_WIDE_SAMPLING | MV_NEAREST | MV_CUBIC)) ? 16 : 12;
#else
    return 8;
#endif
}

/* If there are few layers they are kept in constant memory, which leaves the L1 cache to the
 * textures. */
#if MV_MAX_LAYERS
__constant__ mv_layer mv_constant_layers[MV_MAX_LAYERS];
#endif

/* `layers` repeats launch.params.layers, since only a kernel parameter can be marked read-only with
 * __restrict__. */
extern "C" __global__ void __launch_bounds__(MV_BLOCK_THREADS,
                                             mv_resident_blocks(MV_POSSIBLE_FLAGS))
    mv_draw(const mv_launch launch, const mv_layer *__restrict__ layers) {
    extern __shared__ float shared_scratch[];
    mv_kernel_params params = launch.params;
#if MV_MAX_LAYERS
    layers = mv_constant_layers;
#endif
    params.layers = layers;

    int shares = MV_HAS(&params, MV_FINE) ? launch.shares : 1;
    int block = launch.first_block + blockIdx.x / shares;
    /* The shuffle tells the compiler that `warp`, and all derived from it, is uniform in a warp. */
    int warp = __shfl_sync(MV_ALL_LANES, threadIdx.x / MV_WARP_THREADS, 0);
    int left = block % launch.block_columns * MV_BLOCK_SIDE;
    int top = block / launch.block_columns * MV_BLOCK_SIDE;
    int tile = top / MV_TILE * params.tile_columns + left / MV_TILE;
    int scratch_per_warp =
        MV_SCRATCH_PER_ENTRY(params.flags & MV_POSSIBLE_FLAGS, MV_LANES) * launch.list_capacity;
    float *scratch = !MV_HAS_SHARED_LISTS && launch.scratch
                         ? launch.scratch + (size_t)blockIdx.x * MV_BLOCK_WARPS * scratch_per_warp
                         : shared_scratch;
    scratch += warp * scratch_per_warp;
    unsigned first = params.tile_starts[tile];
    int x = params.region.first[0] + left, y = params.region.first[1] + top + warp * MV_PACKET_ROWS;
    mv_rect packet = {{x, y}, {x + MV_BLOCK_SIDE, y + MV_PACKET_ROWS}};
    mv_ray_cache ray_cache;
    mv_layer_list list = {params.tile_layers + first,
                          (int)(params.tile_starts[tile + 1] - first),
                          packet,
                          scratch,
                          scratch + launch.list_capacity,
                          scratch + 2 * launch.list_capacity,
                          scratch + 3 * launch.list_capacity,
                          &ray_cache};
    if (MV_MAX_LAYERS == 1) /* tells the compiler that the count is 0 or 1 */
        list.count = list.count != 0;

    size_t rays = launch.rays_per_pixel * MV_WARP_THREADS;
    float *saved = launch.saved + ((size_t)block * MV_BLOCK_WARPS + warp) * rays * MV_SAVED_VALUES;

    /* Each four consecutive threads cover 2 x 2 pixels, since the texture unit works on such
     * quads. */
    int thread = threadIdx.x;
    int column = x + ((thread >> 1 & 6) | (thread & 1));
    int row = top + ((thread >> 3 & 6) | (thread >> 1 & 1));
    mv_pixel_sampler sampler = mv_begin_pixels(&params, column, params.region.first[1] + row);
    bool is_own = true;
    if (shares > 1) {
        int rank = __popc(sampler.chosen & ((1U << lane_index()) - 1));
        is_own = (sampler.is_contrasty ? rank * shares / MV_LANES : 0) == blockIdx.x % shares;
        mv_limit_quads(&sampler, is_own);
    }
    mv_ray_color gathered = mv_trace_pixel(&params, &list, sampler, saved);
    if (!is_own || column >= params.region.end[0] ||
        params.region.first[1] + row >= params.region.end[1] ||
        (MV_HAS_PASSES && params.pass_end_t < MV_T_INFINITY))
        return;
    if (MV_HAS(&params, MV_FINE) && !params.antialiases) {
        params.preview[mv_preview_index(&params, column, params.region.first[1] + row)] = {
            {gathered.transmittance, gathered.color[0], gathered.color[1], gathered.color[2]}};
        return;
    }
    int channels[4];
    mv_quantize_pixel(&params, gathered, channels);
    unsigned char *out = launch.pixels + ((size_t)row * params.width + column) *
                                             (params.channels * params.bytes_per_channel);
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < params.channels)
            out = mv_put_channel(&params, out, channels[c]);
}
