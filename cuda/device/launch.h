/* What the host passes to the kernel. */
#ifndef MV_DEVICE_LAUNCH_H
#define MV_DEVICE_LAUNCH_H

#include "kernel/data.h"

/* A block is a square of pixels; each of its warps is a packet of half its rows. */
enum {
    MV_BLOCK_SIDE = 8,
    MV_BLOCK_THREADS = 64,
    MV_BLOCK_WARPS = 2,
    MV_PACKET_ROWS = 4,
    MV_WARP_THREADS = 32
};

typedef struct {
    mv_kernel_params params;
    unsigned char *pixels; /* the first of the picture's rows that the region is in */
    int first_block;       /* of this launch, counted row by row through the region */
    int block_columns;
    int list_room; /* the longest list, rounded up to whole warps */
    /* The list's arrays for each warp of the launch; NULL if they fit in shared memory. */
    float *scratch;
    float *saved; /* between passes, for each ray of each of the region's blocks */
} mv_launch;

#endif
