/* The files of the folder page/, which are compiled in. */
#ifndef MV_VIEWER_PAGE_H
#define MV_VIEWER_PAGE_H

#include <stdbool.h>

typedef struct {
    const char *name, *type, *text;
} mv_page_file;

/* The page itself has the name "". */
bool mv_find_page_file(const char *name, mv_page_file *file);

#endif
