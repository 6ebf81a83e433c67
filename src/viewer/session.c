#include "viewer/session.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "library/state.h"
#include "viewer/descriptions.h"
#include "viewer/document.h"
#include "json/build.h"
#include "json/json.h"
#include "json/text.h"

struct mv_session {
    pthread_mutex_t lock; /* guards the renderer and the document */
    mvrender_context *renderer;
    mv_document document;

    pthread_mutex_t ticket_lock; /* guards these two */
    size_t last_ticket;          /* each request for a picture takes the next */
    bool is_drawing;             /* so a later request may cancel that */
};

typedef struct {
    mv_session *session;
    const cJSON *request;
    size_t ticket;
    cJSON *reply;
    void *png;
    size_t png_size;
} exchange;

/* A whole number of the request, or 0. */
static int whole_at(const exchange *asked, const char *key) {
    return mv_member(asked->request, key) ? mv_member(asked->request, key)->valueint : 0;
}

static bool pass_on(const mvrender_error *reported, mv_error *error) {
    mv_error_set(error,
                 reported->fault == MVRENDER_MACHINE_FAILED ? MV_MACHINE_FAILED : MV_BAD_INPUT,
                 "%s", reported->message);
    return false;
}

/* Makes the tree the renderer's scene, and takes it over. A camera that has only moved is set key
 * by key, so that the renderer keeps its plan. */
static bool set_scene(const mv_session *session, cJSON *tree, mv_error *error) {
    static const char *const moving[][2] = {
        {"camera", "position"},  {"camera", "target"}, {"camera", "up"},     {"camera", "azimuth"},
        {"camera", "elevation"}, {"camera", "zoom"},   {"camera", "height"}, {"image", "size"}};
    mvrender_context *renderer = session->renderer;
    for (size_t i = 0; tree && i < MV_COUNT(moving); i++) {
        const cJSON *now = mv_member(mv_member(tree, moving[i][0]), moving[i][1]);
        const cJSON *before = mv_member(mv_member(renderer->tree, moving[i][0]), moving[i][1]);
        char path[32], value[256];
        snprintf(path, sizeof path, "%s.%s", moving[i][0], moving[i][1]);
        if (now && before && !cJSON_Compare(now, before, true) &&
            cJSON_PrintPreallocated((cJSON *)now, value, sizeof value, false))
            mvrender_set(renderer, path, value, NULL); /* a failure shows in the comparison below */
    }
    if (!tree || renderer->is_quick_look || !cJSON_Compare(tree, renderer->tree, true))
        return mv_replace_scene(renderer, tree, session->document.path, false, error);
    cJSON_Delete(tree);
    return true;
}

/* A coarse picture has the `size` and the `dpi` that the page asks for, and one ray a pixel. */
static bool coarsen(cJSON *tree, const cJSON *coarse, mv_error *error) {
    double dpi = cJSON_GetNumberValue(mv_member(coarse, "dpi"));
    const cJSON *size = mv_member(coarse, "size");
    return (size || mv_fail(error, "coarse: it needs a size")) &&
           mv_override(tree, "image.size", cJSON_Duplicate(size, true), error) &&
           (!(dpi > 0) || mv_override(tree, "image.dpi", cJSON_CreateNumber(dpi), error)) &&
           mv_override(tree, "image.supersample", cJSON_CreateNumber(1), error) &&
           mv_override(tree, "render.quality", cJSON_CreateString("fast"), error);
}

static cJSON *changed_scene(const exchange *asked, mv_error *error) {
    return mv_document_with_changes(&asked->session->document, mv_member(asked->request, "changes"),
                                    error);
}

/* Loads the frame of the scene that the request means. */
static bool prepare(const exchange *asked, mvrender_picture *picture, mv_error *error) {
    const cJSON *coarse = mv_member(asked->request, "coarse");
    mvrender_context *renderer = asked->session->renderer;
    cJSON *tree = changed_scene(asked, error);
    if (tree && coarse && !coarsen(tree, coarse, error)) {
        cJSON_Delete(tree);
        return false;
    }
    if (!set_scene(asked->session, tree, error))
        return false;
    mvrender_error reported;
    int frame = whole_at(asked, "frame");
    int count = frame ? mvrender_count_frames(renderer, &reported) : 1;
    return (count &&
            mvrender_prepare(renderer, frame < count ? frame : count - 1, picture, &reported)) ||
           pass_on(&reported, error);
}

static size_t take_ticket(mv_session *session) {
    pthread_mutex_lock(&session->ticket_lock);
    size_t ticket = ++session->last_ticket;
    if (session->is_drawing)
        mvrender_set_cancelled(session->renderer, true);
    pthread_mutex_unlock(&session->ticket_lock);
    return ticket;
}

/* Returns whether a later request for a picture has come. */
static bool set_drawing(const exchange *asked, bool is_drawing) {
    mv_session *session = asked->session;
    pthread_mutex_lock(&session->ticket_lock);
    bool is_stale = asked->ticket != session->last_ticket;
    session->is_drawing = is_drawing && !is_stale;
    mvrender_set_cancelled(session->renderer, false);
    pthread_mutex_unlock(&session->ticket_lock);
    return is_stale;
}

static bool drop(const exchange *asked, mv_error *error) {
    return cJSON_AddTrueToObject(asked->reply, "dropped") || mv_fail_memory(error, 0);
}

/* Loading is never cancelled, since the next picture would have to load the same. */
static bool answer_picture(exchange *asked, mv_error *error) {
    mvrender_context *renderer = asked->session->renderer;
    mvrender_picture picture;
    if (set_drawing(asked, false))
        return drop(asked, error);
    if (!prepare(asked, &picture, error) ||
        !(picture.pixels = mv_alloc((size_t)picture.height, picture.stride, error)))
        return false;
    mvrender_error reported = {MVRENDER_CANCELLED, ""};
    bool ok = !set_drawing(asked, true) &&
              mvrender_render(renderer, renderer->frame, &picture, &reported);
    set_drawing(asked, false);
    ok = ok && (asked->png = mvrender_encode_png(&picture, &asked->png_size, &reported));
    free(picture.pixels);
    if (!ok)
        return reported.fault == MVRENDER_CANCELLED ? drop(asked, error)
                                                    : pass_on(&reported, error);
    return mv_member(asked->request, "coarse") ||
           ((mv_json_add_remarks(asked->reply, &renderer->remarks) || mv_fail_memory(error, 0)) &&
            mv_describe_figure(asked->reply, renderer->figure, renderer->sequence, renderer->frame,
                               (size_t)whole_at(asked, "selected"), error));
}

static bool answer_point(exchange *asked, mv_error *error) {
    return prepare(asked, &(mvrender_picture){0}, error) &&
           mv_describe_point(asked->reply, asked->session->renderer->figure,
                             cJSON_GetNumberValue(mv_member(asked->request, "x")),
                             cJSON_GetNumberValue(mv_member(asked->request, "y")), error);
}

static bool answer_scene(exchange *asked, mv_error *error) {
    mv_document *document = &asked->session->document;
    return mv_document_refresh(document, error) && mv_describe_choices(asked->reply, error) &&
           ((mv_json_add_text(asked->reply, "path", document->path) &&
             mv_json_add_text(asked->reply, "version", document->version.text) &&
             cJSON_AddBoolToObject(asked->reply, "is_saved",
                                   !document->is_unsaved && !mv_changes_scene(document->options)) &&
             cJSON_AddItemReferenceToObject(asked->reply, "scene", document->tree)) ||
            mv_fail_memory(error, 0));
}

/* Only a scene that can be drawn is saved. */
static bool answer_save(exchange *asked, mv_error *error) {
    mv_document *document = &asked->session->document;
    const char *seen = cJSON_GetStringValue(mv_member(asked->request, "version"));
    if (!prepare(asked, &(mvrender_picture){0}, error))
        return false;
    const char *loss = mv_document_loss(document, seen ? seen : "");
    if (loss && !cJSON_IsTrue(mv_member(asked->request, "confirmed")))
        return mv_json_add_text(asked->reply, "question", loss) || mv_fail_memory(error, 0);
    cJSON *tree = changed_scene(asked, error);
    bool ok = tree && mv_document_save(document, tree, error) && answer_scene(asked, error);
    cJSON_Delete(tree);
    return ok;
}

static bool answer_version(exchange *asked, mv_error *error) {
    mv_file_version version = mv_version_of_file(asked->session->document.path);
    return mv_json_add_text(asked->reply, "version", version.text) || mv_fail_memory(error, 0);
}

static const struct {
    const char *name;
    bool (*answer)(exchange *asked, mv_error *error);
} actions[] = {{"scene", answer_scene},
               {"picture", answer_picture},
               {"point", answer_point},
               {"save", answer_save},
               {"version", answer_version}};

/* The reply may refer to what the lock guards, so it is printed before that is released. */
static mv_reply print_reply(exchange *asked, const mv_error *error) {
    if (error) {
        cJSON_Delete(asked->reply);
        mv_json_add_text(asked->reply = cJSON_CreateObject(), "error", error->message);
    }
    char *text = cJSON_PrintUnformatted(asked->reply);
    size_t length = text ? strlen(text) + 1 : 0;
    mv_reply reply = {text ? realloc(text, length + asked->png_size) : NULL,
                      length + asked->png_size};
    if (!reply.bytes)
        free(text);
    else if (asked->png)
        memcpy(reply.bytes + length, asked->png, asked->png_size);
    cJSON_Delete(asked->reply);
    mvrender_free(asked->png);
    return reply;
}

mv_reply mv_session_answer(mv_session *session, const char *action, char *request, size_t size) {
    mv_error error;
    int row;
    cJSON *parsed = mv_json_parse(request, size, &error);
    exchange asked = {session, parsed, .reply = cJSON_CreateObject()};
    bool ok = parsed && mv_names_choose(MV_NAMES(actions), "action", action, &row, &error);
    /* The page goes on watching the file while a picture is drawn. */
    bool locks = ok && actions[row].answer != answer_version;
    if (ok && actions[row].answer == answer_picture)
        asked.ticket = take_ticket(session);
    if (locks)
        pthread_mutex_lock(&session->lock);
    mv_reply reply = print_reply(&asked, ok && actions[row].answer(&asked, &error) ? NULL : &error);
    if (locks)
        pthread_mutex_unlock(&session->lock);
    cJSON_Delete(parsed);
    return reply;
}

static bool start_quick_look(mv_session *session, const mv_session_options *options,
                             mv_error *error) {
    mvrender_context *renderer = session->renderer;
    const mv_context *context = mv_context_of(renderer);
    mv_quick_look_request request = {options->paths, options->path_count, options->job->set,
                                     options->job->kinds, NULL};
    mvrender_error reported;
    session->document.path = options->output ? options->output : "scene.json";
    if (!mv_kind_has_name(&mv_scene_output, session->document.path))
        return mv_fail(error, "-o %s: the viewer saves a scene, so give a name that ends in .json",
                       session->document.path);
    return mv_replace_scene(renderer, mv_quick_look(&request, context, true, error), "", true,
                            error) &&
           mv_apply_scene_options(renderer->tree, "", options->job, error) &&
           (mvrender_prepare(renderer, 0, &(mvrender_picture){0}, &reported) ||
            pass_on(&reported, error)) &&
           mv_output_check(context->shared.guard, session->document.path, &mv_scene_output,
                           error) &&
           mv_document_from_quick_look(&session->document, renderer->tree,
                                       mv_main_subfigure(renderer->figure)->world->scene.guess,
                                       error);
}

static bool start(mv_session *session, const mv_session_options *options, mv_error *error) {
    if (!(session->renderer = mv_create_library_context(&options->renderer, true, error)))
        return false;
    const char *path = options->paths[0];
    if (!mv_is_scene(options->job->options.context.shared.guard, path))
        return start_quick_look(session, options, error);
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return mv_fail(error, "%s: the viewer watches its scene, so put that in a file", path);
    if (options->path_count > 1)
        return mv_fail(error, "%s: give one scene, or only volumes", path);
    if (options->output || options->job->kinds.count)
        return mv_fail(error, "-o and --as are for a quick look; a scene is saved in its own file");
    session->document = (mv_document){path, .options = options->job};
    return mv_document_refresh(&session->document, error);
}

mv_session *mv_session_create(const mv_session_options *options, mv_error *error) {
    mv_session *session = mv_alloc(1, sizeof *session, error);
    if (!session)
        return NULL;
    pthread_mutex_init(&session->lock, NULL);
    pthread_mutex_init(&session->ticket_lock, NULL);
    if (start(session, options, error))
        return session;
    mv_session_destroy(session);
    return NULL;
}

void mv_session_destroy(mv_session *session) {
    if (!session)
        return;
    mvrender_destroy(session->renderer);
    cJSON_Delete(session->document.tree);
    pthread_mutex_destroy(&session->lock);
    pthread_mutex_destroy(&session->ticket_lock);
    free(session);
}
