#include "base/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static bool append(mv_remarks *remarks, const char *text) {
    mv_error ignored;
    char *copy = strdup(text);
    if (!copy ||
        !mv_reserve((void *)&remarks->texts, &remarks->capacity, remarks->count + 1, sizeof copy,
                    &ignored) ||
        !mv_hash_set_add(&remarks->hashes, mv_hash_text(text), &ignored)) {
        free(copy);
        return false;
    }
    remarks->texts[remarks->count++] = copy;
    return true;
}

void mv_keep_remark(void *user, const char *message) {
    mv_remarks *remarks = user;
    pthread_mutex_lock(&remarks->lock);
    if (!mv_remarks_have(remarks, message) && !append(remarks, message))
        remarks->has_lost_text = true;
    pthread_mutex_unlock(&remarks->lock);
}

bool mv_remarks_check(const mv_remarks *remarks, mv_error *error) {
    return !remarks->has_lost_text || mv_fail_memory(error, 0);
}

bool mv_remarks_have(const mv_remarks *remarks, const char *text) {
    return mv_hash_set_has(&remarks->hashes, mv_hash_text(text));
}

char *mv_remarks_text(const mv_remarks *remarks, mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return NULL;
    for (size_t i = 0; i < remarks->count; i++)
        fprintf(builder.stream, "%s%s", i ? "\n" : "", remarks->texts[i]);
    return mv_string_builder_close(&builder, error);
}

void mv_remarks_log(const mv_remarks *remarks, const mv_context *context) {
    for (size_t i = 0; i < remarks->count; i++)
        mv_warn(context, "%s", remarks->texts[i]);
}

void mv_remarks_release(mv_remarks *remarks) {
    for (size_t i = 0; i < remarks->count; i++)
        free(remarks->texts[i]);
    free((void *)remarks->texts);
    mv_hash_set_release(&remarks->hashes);
    *remarks = (mv_remarks){0};
}
