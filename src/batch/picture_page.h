/* --html for a batch: a page to leaf through its pictures, with failures and remarks first. The
 * page links to the pictures, which the browser loads as they come into view. */
#ifndef MV_BATCH_PICTURE_PAGE_H
#define MV_BATCH_PICTURE_PAGE_H

#include "batch/job.h"

/* Start from zeros. */
typedef struct {
    struct mv_listed_picture *pictures;
    size_t count, capacity;
    int size[2]; /* of the first picture that was drawn */
} mv_picture_page;

bool mv_picture_page_add(mv_picture_page *page, const mv_job *job, mv_error *error);
bool mv_picture_page_write(const mv_picture_page *page, mv_file_guard *guard, const char *title,
                           const char *path, mv_error *error);
void mv_picture_page_release(mv_picture_page *page);

#endif
