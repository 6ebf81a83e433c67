/* Launching the kernel over a region of the picture, and copying the pixels back to the host. */
#ifndef MV_HOST_LAUNCHER_H
#define MV_HOST_LAUNCHER_H

#include "host/pools.h"
#include "view/backend.h"
#include "view/tiles.h"

enum { MV_STREAMS = 3 };

typedef struct {
    mv_gpu_buffer pixels; /* a finished strip, in page-locked memory */
    /* The kernel parameters of that strip, with the whole strip as their region; or zeros. Outside
     * `dirty_rect` the pixels still hold its background, so a strip with the same place, format and
     * background need not draw it again. */
    mv_kernel_params cleared;
    mv_rect dirty_rect;
} mv_framebuffer;

typedef struct {
    mv_gpu *gpu; /* not owned */
    CUstream streams[MV_STREAMS];
    CUfunction kernel;
    CUdeviceptr constant_layers; /* the kernel's array of layers in constant memory; or 0 */
    /* The plan is drawn in passes. Its textures then take the whole budget, so the buffers below
     * are in host memory. */
    bool has_passes;
    mv_gpu_buffer lists;       /* the layers' rectangles, and each tile's list of layers */
    mv_gpu_buffer scratch;     /* the warps' layer lists, if they do not fit in shared memory */
    mv_gpu_buffer saved;       /* each ray's progress between passes, in host memory */
    mv_gpu_buffer preview;     /* the strip of a fine picture, before it is anti-aliased */
    mv_gpu_buffer pixels;      /* the strip; if empty, the kernel writes to `target` */
    const mv_gpu_pools *pools; /* those of the plan being drawn; not owned */
    mv_tiles tiles;
    mv_gpu_buffer layers; /* used if the layers are not in constant memory */
    /* Page-locked staging buffers, from which `layers` and `lists` are copied. */
    mv_gpu_buffer staged_layers, staged_lists;
    int strip_top; /* the picture's row at which the current strip starts */
    mv_framebuffer framebuffers[MV_MAX_FRAMEBUFFERS];
    mv_framebuffer *target; /* the one that gets the current strip; set it before each */
} mv_launcher;

/* The layers of one pass, as the kernel reads them. */
typedef struct {
    mv_kernel_params params; /* with the pass's region and its range of t */
    mv_layer *layers;        /* from mv_launcher_layer_buffer */
    const mv_rect *rects;    /* the pixels that each layer may cover */
    size_t count;
} mv_pass;

/* Destroy the launcher whether or not this worked. */
bool mv_launcher_create(mv_launcher *launcher, mv_gpu *gpu, mv_error *error);
void mv_launcher_destroy(mv_launcher *launcher);

/* Frees the launcher's buffers, except the framebuffers. They are allocated again when they are
 * needed. */
void mv_launcher_unload(mv_launcher *launcher);

/* Starts a strip, and narrows *strip to the pixels that must be drawn, given that only those in
 * `covered` can differ from the background. Once passes have drawn the narrowed rectangle,
 * `target` holds the whole strip. */
bool mv_launcher_begin_strip(mv_launcher *launcher, const mv_kernel_params *params, mv_rect covered,
                             mv_rect *strip, mv_error *error);

/* Room for the preview of a fine picture, which has this many pixels. NULL on failure. */
mv_float4 *mv_launcher_preview(mv_launcher *launcher, size_t pixels, mv_error *error);

/* Room for `count` layers, in which the caller writes those of the next pass. NULL on failure. */
mv_layer *mv_launcher_layer_buffer(mv_launcher *launcher, size_t count, mv_error *error);

/* Draws one pass, and waits until it has finished. */
bool mv_launcher_run(mv_launcher *launcher, const mv_pass *pass, mv_error *error);

/* How many bytes the rays of a region need to keep their progress between passes. */
size_t mv_saved_bytes(const mv_kernel_params *params, mv_rect region);

#endif
