/* What the host passes to the kernel. */
#ifndef MV_DEVICE_LAUNCH_H
#define MV_DEVICE_LAUNCH_H

#include "kernel/data.h"

/* A thread block draws a square of pixels. Each of its two warps is a packet of half the rows. */
enum {
    MV_BLOCK_SIDE = 8,
    MV_BLOCK_THREADS = 64,
    MV_BLOCK_WARPS = 2,
    MV_PACKET_ROWS = 4,
    MV_WARP_THREADS = 32
};

typedef struct {
    mv_kernel_params params;
    unsigned char *pixels; /* the output, starting at column 0 of the region's first row */
    int first_block;       /* of this launch, counted row by row through the region */
    int block_columns;     /* the width of the region, in blocks */
    int rays_per_pixel;    /* the most that any pixel gets */
    /* How many thread blocks share each square. In the second sweep of a fine picture, each takes
     * some of the pixels that need more rays, so that no warp keeps the GPU waiting. */
    int shares;
    int list_capacity; /* the length of the longest list, rounded up to whole warps */
    /* The arrays of mv_layer_list for each warp of the launch; NULL if they fit in shared
     * memory. */
    float *scratch;
    float *saved; /* the progress between passes of each ray of the region's blocks */
} mv_launch;

#endif
