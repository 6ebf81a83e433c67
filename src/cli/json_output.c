#include "cli/json_output.h"

#include <stdlib.h>
#include <string.h>

#include "base/output.h"

bool mv_write_json(const char *path, cJSON *root, bool is_whole, mv_error *error) {
    char *text = is_whole ? cJSON_Print(root) : NULL;
    cJSON_Delete(root);
    if (!text)
        return mv_fail_machine(error, "out of memory while writing JSON");
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = mv_write_file(path, text, length + 1, error);
    free(text);
    return ok;
}
