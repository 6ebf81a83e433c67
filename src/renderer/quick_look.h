/* A quick look draws the volumes that are named on the command line, without a scene file. */
#ifndef MV_RENDERER_QUICK_LOOK_H
#define MV_RENDERER_QUICK_LOOK_H

#include <cjson/cJSON.h>

#include "base/array_table.h"
#include "scene/scene.h"
#include "volume/cache.h"

/* Whether an argument is meant as a scene rather than a volume. */
bool mv_is_scene(mv_file_guard *guard, const char *path);

/* What --as says that the files hold: one kind for all, or one for each. Zeros leave it open. */
typedef struct {
    mv_data_kind of_file[64];
    size_t count;
} mv_stated_kinds;

typedef struct {
    char *const *paths;
    size_t count;
    const cJSON *set; /* the values of --set, which the caller applies afterwards; or NULL */
    mv_stated_kinds kinds;
    const mv_array_table *arrays; /* whose names may stand among the paths; or NULL */
} mv_quick_look_request;

/* Returns the JSON of a scene with a volume for each file, or for each channel of a file that has a
 * few. Their looks are left to src/guess. Free it with cJSON_Delete. With `keeps_headers`, the
 * files' headers stay in the context's cache, so that loading need not read them again. */
cJSON *mv_quick_look(const mv_quick_look_request *request, const mv_context *context,
                     bool keeps_headers, mv_error *error);

#endif
