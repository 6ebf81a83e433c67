/* The request source for a job list, which has one JSON object on each line. */
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/memory.h"
#include "batch/request_source.h"
#include "batch/template.h"
#include "renderer/quick_look.h"
#include "json/json.h"
#include "json/text.h"

typedef struct {
    const cJSON *scene, *set;
    char *output;
} job_line;

typedef struct {
    mv_request_source base;
    mv_file_guard *guard;
    const char *name;   /* for messages */
    const char *origin; /* the file that the list's paths are relative to */
    const char *output; /* for lines that name none; or NULL */
    mv_json_lines lines;
    bool is_in_file;    /* the lines are read from a regular file, which may be rewritten */
    struct stat status; /* that file's, when it was opened */

    /* These belong to the line that was read last. */
    cJSON *tree;
    job_line line;
    char *place, *path;
} list_source;

static MV_KEY_READER(read_scene) {
    *(const cJSON **)field = node->item;
    return cJSON_IsObject(node->item) || (cJSON_IsString(node->item) && *node->item->valuestring) ||
           mv_json_expected(node, "a file's name, or a scene in { }", error);
}

static MV_KEY_READER(read_set) {
    *(const cJSON **)field = node->item;
    return cJSON_IsObject(node->item) ||
           mv_json_expected(node, "an object such as {\"camera.azimuth\": 40}", error);
}

static bool read_line(list_source *list, mv_error *error) {
    static const mv_key keys[] = {
        {"scene", read_scene, offsetof(job_line, scene), .is_required = true},
        {"output", mv_read_string, .offset = offsetof(job_line, output)},
        {"set", read_set, .offset = offsetof(job_line, set)},
    };
    if (!mv_json_object(&(mv_json){.item = list->tree}, MV_NAMES(keys), &list->line, error))
        return false;
    if (list->line.output)
        return mv_template_check(list->line.output, NULL, error);
    return list->output ||
           mv_fail(error, "the key 'output' is missing; add it, or -o for all such lines");
}

static bool fill_request(list_source *list, mv_request *request, mv_error *error) {
    const job_line *line = &list->line;
    *request = (mv_request){.path = list->origin,
                            .set = {line->set, list->origin, "set"},
                            .place = list->place,
                            .list = list->origin,
                            .is_inline = cJSON_IsObject(line->scene),
                            .output = line->output ? line->output : list->output,
                            .output_origin = line->output ? list->origin : "",
                            .is_output_listed = line->output != NULL};
    if (request->is_inline) {
        request->tree = line->scene;
        return true;
    }
    const char *file = line->scene->valuestring;
    /* A line may not read standard input, so "-" is a file's name here. */
    list->path = mv_path_beside(list->origin, strcmp(file, "-") == 0 ? "./-" : file, error);
    request->path = list->path;
    if (list->path && !mv_is_scene(list->guard, list->path)) {
        request->volumes = &list->path;
        request->volume_count = 1;
    }
    return list->path != NULL;
}

static void forget_line(list_source *list) {
    cJSON_Delete(list->tree);
    free(list->line.output);
    free(list->place);
    free(list->path);
    list->tree = NULL;
    list->line = (job_line){0};
    list->place = list->path = NULL;
}

static bool is_rewritten(const list_source *list) {
    FILE *stream = list->lines.stream;
    return list->is_in_file &&
           mv_input_is_rewritten(&list->status, stream == stdin ? NULL : list->name,
                                 fileno(stream));
}

static bool next(mv_request_source *source, mv_request *request, mv_error *error) {
    list_source *list = (list_source *)source;
    *request = (mv_request){0};
    forget_line(list);
    if (source->is_cut_off)
        return true;
    size_t lines_done = list->lines.number;
    bool is_read = mv_json_lines_next(&list->lines, &list->tree, error);
    source->is_cut_off = is_rewritten(list);
    if (source->is_cut_off)
        return mv_input_fail_changed(error) ||
               mv_error_context(error, "%s, from line %zu on", list->name, lines_done + 1);
    if (!is_read)
        return mv_error_context(error, "%s", list->name);
    if (!list->tree)
        return true;
    list->place = mv_format(error, "%s: line %zu", list->name, list->lines.number);
    return list->place && (read_line(list, error) || mv_error_context(error, "%s", list->place)) &&
           fill_request(list, request, error);
}

static void rewind_source(mv_request_source *source) {
    source->is_cut_off = false;
    mv_json_lines_rewind(&((list_source *)source)->lines);
}

static void destroy(mv_request_source *source) {
    list_source *list = (list_source *)source;
    forget_line(list);
    mv_json_lines_close(&list->lines);
    free(list);
}

/* Refuses a list with too many lines by counting line ends, which is far faster than parsing the
 * lines. Binary data is left for the parser to refuse. */
static bool check_length(mv_json_lines *lines, mv_error *error) {
    char block[1 << 16];
    size_t feeds = 0, returns = 0, size;
    while (feeds <= MV_MAX_JOBS && returns <= MV_MAX_JOBS &&
           (size = fread(block, 1, sizeof block, lines->stream)) && !memchr(block, 0, size)) {
        unsigned more_feeds = 0, more_returns = 0; /* narrow, so that the loop is vectorised */
        for (size_t i = 0; i < size; i++) {
            more_feeds += block[i] == '\n';
            more_returns += block[i] == '\r';
        }
        feeds += more_feeds;
        returns += more_returns;
    }
    mv_json_lines_rewind(lines);
    return (feeds <= MV_MAX_JOBS && returns <= MV_MAX_JOBS) ||
           mv_fail(error, "has more than the limit of %d lines; split it", MV_MAX_JOBS);
}

mv_request_source *mv_source_from_list(mv_file_guard *guard, const char *path, const char *output,
                                       mv_error *error) {
    list_source *list = mv_alloc(1, sizeof *list, error);
    if (!list)
        return NULL;
    bool is_input = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
    *list = (list_source){.base = {.next = next, .destroy = destroy},
                          .guard = guard,
                          .name = is_input ? "standard input" : path,
                          .output = output};
    if (!mv_json_lines_open(list->guard, &list->lines, is_input ? "-" : path, error) ||
        (list->lines.can_rewind && !check_length(&list->lines, error))) {
        mv_error_prefix(error, "%s", list->name);
        destroy(&list->base);
        return NULL;
    }
    list->is_in_file =
        list->lines.can_rewind && fstat(fileno(list->lines.stream), &list->status) == 0;
    list->base.rewind = list->lines.can_rewind ? rewind_source : NULL;
    list->origin = is_input || !list->lines.can_rewind ? "-" : path;
    return &list->base;
}
