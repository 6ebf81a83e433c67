#include "cli/json_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/output.h"
#include "base/utf8.h"

bool mv_json_add_comparison(cJSON *object, const mv_comparison *found) {
    const mv_json_number_field metrics[] = {
        {"max_difference", found ? found->largest : NAN},
        {"differing_pixels", found ? found->pixels : NAN},
        {"psnr", found ? found->psnr : NAN},
        {"ssim", found ? found->ssim : NAN},
    };
    return mv_json_add_numbers(object, metrics, MV_COUNT(metrics));
}

/* File names may be any bytes, but JSON is UTF-8. */
static void replace_invalid_utf8(char *text) {
    for (const char *at = text; *at;)
        if (mv_utf8_next(&at) == MV_NOT_UTF8)
            text[at - 1 - text] = '?';
}

static bool write_text(mv_file_guard *guard, const char *path, char *text, cJSON *root,
                       mv_error *error) {
    cJSON_Delete(root);
    if (!text)
        return mv_fail_machine(error, "out of memory while writing JSON");
    replace_invalid_utf8(text);
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = mv_write_file(guard, path, strcmp(path, "-") == 0 ? NULL : &mv_stats_output, text,
                            length + 1, error);
    free(text);
    return ok;
}

bool mv_write_json(mv_file_guard *guard, const char *path, cJSON *root, bool is_whole,
                   mv_error *error) {
    return write_text(guard, path, is_whole ? cJSON_Print(root) : NULL, root, error);
}

bool mv_print_json_line(cJSON *root, bool is_whole, mv_error *error) {
    return write_text(NULL, "-", is_whole ? cJSON_PrintUnformatted(root) : NULL, root, error);
}
