/* A renderer draws figures on one device, for one thread at a time. It keeps the plans of the last
 * few worlds loaded there, so that a further figure of one of them costs only its rays. */
#ifndef MV_RENDERER_RENDERER_H
#define MV_RENDERER_RENDERER_H

#include "renderer/device.h"
#include "renderer/figure.h"

enum { MV_MAX_LOADED_WORLDS = 16 };

/* The framebuffer for rows that are copied or encoded at once. It is never lent. */
enum { MV_SPARE_FRAMEBUFFER = MV_MAX_FRAMEBUFFERS - 1 };

/* What a renderer keeps of a world. It holds no reference, so the world may be gone. */
typedef struct {
    size_t serial; /* the world's; 0 for none */
    mv_device_plan on_device;
    mv_viewport viewport;
    bool has_changed_file; /* one of its files was rewritten, so no more of it is drawn */
} mv_loaded_world;

typedef struct {
    mv_device device;
    mv_loaded_world worlds[MV_MAX_LOADED_WORLDS]; /* the most recently used first */
    int max_worlds;                               /* how many of `worlds` may be used */
    /* For each framebuffer, the rows in which several panels or strips are put together. */
    struct {
        uint8_t *rows;
        size_t capacity;
    } joined[MV_MAX_FRAMEBUFFERS];
    bool was_empty; /* the last picture showed nothing but its background and overlays */
} mv_renderer;

/* The device starts in the background. The renderer must not move until it is stopped.
 * `max_worlds` is from 1 to MV_MAX_LOADED_WORLDS. Every world that it draws must belong to
 * options->context. */
void mv_renderer_start(mv_renderer *renderer, mv_backend_choice choice,
                       const mv_backend_options *options, int max_worlds);
void mv_renderer_stop(mv_renderer *renderer);

/* Makes every world a new one to the renderer. */
void mv_renderer_unload_all(mv_renderer *renderer);

/* Loads the figure's main world onto the device, unless it is there or its rays are cast in
 * buckets. Drawing does this too. With MV_USE_AUTO, a new world decides whether to start the GPU,
 * as if so many `pictures` like this one were to come. */
bool mv_renderer_prepare(mv_renderer *renderer, const mv_figure *figure, size_t pictures,
                         mv_error *error);

/* Receives a picture's next `count` rows, from the top down, laid out as in a PNG. They are valid
 * only during the call. */
typedef bool mv_rows_fn(void *user, const uint8_t *rows, int count, mv_error *error);

/* Draws a strip of rows at a time, so that a huge picture needs little memory. */
bool mv_renderer_draw(mv_renderer *renderer, const mv_figure *figure, mv_rows_fn *take, void *user,
                      mv_error *error);

/* Draws the whole picture, with a framebuffer from mv_device_await_framebuffer. The rows are
 * valid until the next drawing, or for as long as that framebuffer is lent. NULL on failure. */
const uint8_t *mv_renderer_draw_whole(mv_renderer *renderer, const mv_figure *figure,
                                      int framebuffer, mv_error *error);

/* Draws into the caller's buffer, whose rows start `stride` bytes apart. */
bool mv_renderer_draw_into(mv_renderer *renderer, const mv_figure *figure, uint8_t *pixels,
                           size_t stride, mv_error *error);

#endif
