/* What the HTML page of a batch, that of `mvrender test` and JUnit XML have in common. */
#ifndef MV_BATCH_MARKUP_H
#define MV_BATCH_MARKUP_H

#include <stdio.h>

/* Writes any bytes, or NULL, as the text of an element or an attribute, in XML or HTML. */
void mv_put_markup_text(FILE *to, const char *text);
void mv_put_attribute(FILE *to, const char *name, const char *text);

/* The first bytes of every page. */
#define MV_PAGE_START                                                                              \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"                              \
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"

/* Writes a page up to its first entry. `style` is added to the CSS that all pages have. */
void mv_begin_page(FILE *to, const char *command, const char *title, const char *summary,
                   const char *style);

/* One picture or test. Its texts may be NULL. */
typedef struct {
    enum { MV_ENTRY_FAILED, MV_ENTRY_DOUBTFUL, MV_ENTRY_GOOD } grade;
    const char *badge, *name, *message, *remarks;
} mv_page_entry;

/* Any pictures go between these two. */
void mv_begin_entry(FILE *to, const mv_page_entry *entry);
void mv_end_entry(FILE *to);

#endif
