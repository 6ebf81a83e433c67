/* Loading and drawing a context's scene, through the same sequences as the command. */
#include "base/parallel.h"
#include "library/pictures.h"
#include "library/state.h"

static mv_sequence *read_sequence(mvrender_context *context, mv_error *error) {
    if (!context->tree) {
        mv_error_set(error, MV_BAD_INPUT, "there is no scene to draw");
        return NULL;
    }
    mv_sequence *sequence = mv_sequence_create(&(mv_request){context->path, .tree = context->tree},
                                               &context->options, error);
    if (sequence)
        sequence->is_quick_look = context->is_quick_look;
    return sequence;
}

int mvrender_count_frames(mvrender_context *context, mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    mv_sequence *sequence = read_sequence(context, &error);
    int count = sequence ? sequence->count : 0;
    mv_sequence_release(sequence);
    mv_report(count > 0, &error, reported);
    return count;
}

/* Makes a figure of the loaded world, with the scene's present camera and size. */
static mv_figure *figure_with_new_view(mvrender_context *context, mv_error *error) {
    mv_world *world = context->figure->subfigures->world;
    mv_view_params view;
    mv_remarks_log(&world->remarks, mv_context_of(context));
    mv_figure *figure =
        mv_frames_view(&(mv_frames){.tree = context->tree}, 0, world->scene.guess, &view, error)
            ? mv_figure_create(world, &view, NULL, error)
            : NULL;
    if (!figure)
        mv_sequence_error_context(context->sequence, -1, error);
    return figure;
}

static mv_figure *figure_of_frame(mvrender_context *context, int frame, mv_error *error) {
    mv_sequence *sequence = context->change == MV_CHANGED_NOTHING
                                ? mv_sequence_retain(context->sequence)
                                : read_sequence(context, error);
    bool has_frame =
        sequence && ((frame >= 0 && frame < sequence->count) ||
                     mv_fail(error, "there is no frame %d in a scene of %d; they count from 0",
                             frame, sequence->count));
    mv_figure *figure = has_frame
                            ? mv_sequence_figure(sequence, mv_frame_at(&sequence->frames, frame),
                                                 mv_context_of(context), &(mv_load_times){0}, error)
                            : NULL;
    mv_sequence_release(figure ? context->sequence : sequence);
    if (figure)
        context->sequence = sequence;
    return figure;
}

static bool can_keep_world(const mvrender_context *context, int frame) {
    return context->change == MV_CHANGED_VIEW && frame == 0 && !context->sequence->frames.frames &&
           !context->sequence->frames.has_own_worlds;
}

static bool load(mvrender_context *context, int frame, mv_error *error) {
    if (!mv_thread_pool_check(mv_context_of(context)->shared.pool, error))
        return false;
    if (context->figure && context->change == MV_CHANGED_NOTHING && context->frame == frame)
        return true;
    if (!context->figure)
        context->change = MV_CHANGED_SCENE;
    mv_remarks_release(&context->remarks);
    mv_figure *figure = can_keep_world(context, frame) ? figure_with_new_view(context, error)
                                                       : figure_of_frame(context, frame, error);
    if (!figure)
        return false;
    mv_figure_destroy(context->figure);
    context->figure = figure;
    context->frame = frame;
    context->change = MV_CHANGED_NOTHING;
    return true;
}

/* Cancelling may show as any error, or as none, so it has the last word. What was loaded meanwhile
 * is not used again. */
static bool conclude(mvrender_context *context, bool ok, mv_error *error,
                     mvrender_error *reported) {
    if (mv_thread_pool_check(mv_context_of(context)->shared.pool, error))
        return mv_report(ok && mv_remarks_check(&context->remarks, error), error, reported);
    context->change = MV_CHANGED_SCENE;
    mv_report(false, error, reported);
    if (reported)
        reported->fault = MVRENDER_CANCELLED;
    return false;
}

bool mvrender_prepare(mvrender_context *context, int frame, mvrender_picture *picture,
                      mvrender_error *reported) {
    MV_ENTER_LIBRARY(NULL);
    mv_error error;
    bool ok = load(context, frame, &error);
    if (ok)
        *picture = mv_describe_picture(&context->figure->view);
    return conclude(context, ok, &error, reported);
}

/* A context that has drawn many pictures is expected to draw as many again, which may be worth
 * starting the GPU for. The renderer weighs that only for a new world, so at times it is given one.
 */
static bool prepare_device(mvrender_context *context, mv_error *error) {
    size_t pictures = ++context->pictures;
    mv_renderer *renderer = &context->renderer;
    if (renderer->device.choice == MV_USE_AUTO && (pictures & (pictures - 1)) == 0)
        mv_renderer_unload_all(renderer);
    return mv_renderer_prepare(renderer, context->figure, pictures, error);
}

/* Follows a drawing with its remark, or puts the scene's name before its error. */
static bool explain(mvrender_context *context, bool ok, mv_error *error) {
    if (ok && context->renderer.was_empty)
        mv_figure_explain_emptiness(context->figure, true, mv_context_of(context));
    return ok ||
           (!context->renderer.device.is_unusable &&
            mv_sequence_error_context(
                context->sequence, mv_frame_at(&context->sequence->frames, context->frame), error));
}

static bool check_fits(const mvrender_picture *given, const mv_view_params *view, mv_error *error) {
    mvrender_picture needed = mv_describe_picture(view);
    return (given->width == needed.width && given->height == needed.height &&
            given->channels == needed.channels && given->bit_depth == needed.bit_depth) ||
           mv_fail(error,
                   "the picture has %d x %d pixels of %d channels and %d bits, and the buffer is "
                   "for %d x %d of %d and %d",
                   needed.width, needed.height, needed.channels, needed.bit_depth, given->width,
                   given->height, given->channels, given->bit_depth);
}

bool mvrender_render(mvrender_context *context, int frame, const mvrender_picture *picture,
                     mvrender_error *reported) {
    MV_ENTER_LIBRARY(&context->cuda);
    mv_error error;
    bool ok = mv_check_picture(picture, &error) && load(context, frame, &error) &&
              check_fits(picture, &context->figure->view, &error) &&
              explain(context,
                      prepare_device(context, &error) &&
                          mv_renderer_draw_into(&context->renderer, context->figure,
                                                picture->pixels, picture->stride, &error),
                      &error);
    return conclude(context, ok, &error, reported);
}

static bool encode_rows(void *png, const uint8_t *rows, int count, mv_error *error) {
    return mv_png_write_rows(png, rows, count, error);
}

static bool draw_png(mvrender_context *context, const char *path, mv_error *error) {
    mv_png_format format = mv_picture_format(&context->figure->view);
    if (!prepare_device(context, error))
        return explain(context, false, error);
    mv_png *png = mv_png_open(path, &format, mv_context_of(context), error);
    if (png &&
        explain(context,
                mv_renderer_draw(&context->renderer, context->figure, encode_rows, png, error),
                error) &&
        mv_thread_pool_check(mv_context_of(context)->shared.pool, error))
        return mv_png_commit(png, error);
    mv_png_discard(png);
    return false;
}

bool mvrender_render_png(mvrender_context *context, int frame, const char *path,
                         mvrender_error *reported) {
    MV_ENTER_LIBRARY(&context->cuda);
    mv_error error;
    return conclude(context, load(context, frame, &error) && draw_png(context, path, &error),
                    &error, reported);
}
