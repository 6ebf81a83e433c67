/* A job list: its lines, their `set`, and the names of their outputs. Nothing is written. The
 * input's second part is the scene that a line may name. */
#include <stdlib.h>

#include "base/guard.h"
#include "batch/source.h"
#include "batch/template.h"
#include "bench.h"
#include "scene/json_text.h"

static void read_order(const mv_order *order, int index) {
    mv_error error = {0};
    mv_frames frames = {0};
    cJSON *tree = order->tree ? cJSON_Duplicate(order->tree, true)
                              : mv_json_read_file(guard, order->path, &error);
    checked(tree && mv_frames_create(&frames, tree, order->path, &order->set, 1, &error), &error);
    mv_template_values values = {order->path, index, frames.start};
    char *name = mv_template_expand(order->output, &values, &error);
    checked(name && mv_guard_lets_name_output(guard, name, &error), &error);
    free(name);
    mv_frames_release(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("jobs.jsonl", take_part(&input));
    put_file("a.json", input);
    mv_error error = {0};
    mv_source *source =
        mv_source_from_list(guard, "jobs.jsonl", size % 2 ? "{name}.png" : NULL, &error);
    if (!checked(source != NULL, &error))
        return 0;
    mv_order order;
    for (int index = 0;; index++) {
        if (!checked(source->next(source, &order, &error), &error))
            continue;
        if (!order.path)
            break;
        read_order(&order, index);
    }
    source->destroy(source);
    return 0;
}
