/* Running the kernel over a region, and bringing the pixels back. */
#ifndef MV_HOST_LAUNCHER_H
#define MV_HOST_LAUNCHER_H

#include "host/pools.h"
#include "view/tiles.h"

enum { MV_STREAMS = 3 };

typedef struct {
    mv_gpu *gpu; /* borrowed */
    CUstream streams[MV_STREAMS];
    CUfunction kernel;
    CUdeviceptr constant_layers; /* the kernel's; or 0 */
    bool has_passes; /* then textures take the whole budget, and all else is the host's */
    mv_gpu_buffer lists, scratch, saved, pixels, host_pixels;
    const mv_gpu_pools *pools; /* borrowed from the plan that is drawn */
    mv_tiles tiles;
    mv_gpu_buffer layers;
    mv_gpu_buffer packed_layers, packed; /* `layers` and `lists` on their way */
    int strip_top;
    /* Outside `dirty_rect`, `host_pixels` holds the background of a strip like this frame's region.
     */
    mv_kernel_params cleared;
    mv_rect dirty_rect;
} mv_launcher;

/* The layers of one pass, as the kernel reads them. */
typedef struct {
    mv_kernel_params params; /* with the region and the slab */
    mv_layer *layers;        /* from mv_launcher_layer_buffer */
    const mv_rect *rects;
    size_t count;
} mv_pass;

/* Destroy the launcher whether or not this worked. */
bool mv_launcher_create(mv_launcher *launcher, mv_gpu *gpu, mv_error *error);
void mv_launcher_destroy(mv_launcher *launcher);

/* Gives back all its memory. */
void mv_launcher_unload(mv_launcher *launcher);

/* Narrows the strip to what must be drawn, given that only `shown` may differ from the background.
 * Once passes have covered that, the whole strip's rows are in `host_pixels`. */
bool mv_launcher_begin_strip(mv_launcher *launcher, const mv_kernel_params *params, mv_rect shown,
                             mv_rect *strip, mv_error *error);
/* Where the layers of the next pass must be written; or NULL. */
mv_layer *mv_launcher_layer_buffer(mv_launcher *launcher, size_t count, mv_error *error);
bool mv_launcher_run(mv_launcher *launcher, const mv_pass *pass, mv_error *error);

/* What the rays of a region keep between passes. */
size_t mv_saved_bytes(const mv_kernel_params *params, mv_rect region);

#endif
