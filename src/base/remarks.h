/* A list of remarks: warnings that are kept, so that they can be given with the picture that they
 * concern. */
#ifndef MV_BASE_REMARKS_H
#define MV_BASE_REMARKS_H

#include <pthread.h>

#include "base/context.h"
#include "base/hash.h"

/* Start from zeros. */
typedef struct {
    char **texts; /* each text once, in the order of arrival */
    size_t count, capacity;
    mv_hash_set hashes;   /* of the texts */
    bool has_lost_text;   /* memory ran out */
    pthread_mutex_t lock; /* is held while a text is added; on Linux, zeros are a free mutex */
} mv_remarks;

/* A log callback that adds the warning to the list `user`, unless the list has it. Several threads
 * may add at once, but none may read the list meanwhile. */
mv_log_fn mv_keep_remark;

/* A copy of a context that logs to a list. It lasts until the end of the enclosing block. */
#define MV_WITH_REMARKS(context, remarks)                                                          \
    (&(const mv_context){(context)->shared, (context)->threads, mv_keep_remark, (remarks)})

/* Fails if memory ran out while a remark was added. */
bool mv_remarks_check(const mv_remarks *remarks, mv_error *error);

bool mv_remarks_have(const mv_remarks *remarks, const char *text);

/* The remarks with a line end between them, for free(). */
char *mv_remarks_text(const mv_remarks *remarks, mv_error *error);

/* Sends each remark to the context's log. */
void mv_remarks_log(const mv_remarks *remarks, const mv_context *context);

/* Leaves the list empty. */
void mv_remarks_release(mv_remarks *remarks);

#endif
