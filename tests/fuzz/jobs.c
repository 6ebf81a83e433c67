/* A job list: its lines, their `set`, and the names of their outputs. Nothing is written. The
 * input's second part is the scene that a line may name. */
#include <stdlib.h>

#include "base/guard.h"
#include "batch/request_source.h"
#include "batch/template.h"
#include "sandbox.h"
#include "json/text.h"

static void read_request(const mv_request *request, int index) {
    mv_error error = {0};
    mv_frames frames = {0};
    cJSON *tree = request->tree ? cJSON_Duplicate(request->tree, true)
                                : mv_json_read_file(guard, request->path, &error);
    checked(tree && mv_frames_create(&frames, tree, request->path, &request->set, 1, &error),
            &error);
    mv_variables values = {request->path, index, .frame = frames.start};
    char *name = mv_template_expand(request->output, &values, &error);
    checked(name && mv_guard_lets_name_output(guard, name, &error), &error);
    free(name);
    mv_frames_release(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("jobs.jsonl", take_part(&input));
    put_file("a.json", input);
    mv_error error = {0};
    mv_request_source *source =
        mv_source_from_list(guard, "jobs.jsonl", size % 2 ? "{name}.png" : NULL, &error);
    if (!checked(source != NULL, &error))
        return 0;
    mv_request request;
    for (int index = 0;; index++) {
        if (!checked(source->next(source, &request, &error), &error))
            continue;
        if (!request.path)
            break;
        read_request(&request, index);
    }
    source->destroy(source);
    return 0;
}
