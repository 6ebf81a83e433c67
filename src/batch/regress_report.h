/* The results of picture tests, as JUnit XML and as one HTML page that needs no other file. */
#ifndef MV_BATCH_REGRESS_REPORT_H
#define MV_BATCH_REGRESS_REPORT_H

#include "base/buffer.h"
#include "base/guard.h"

typedef enum {
    MV_TEST_PASSED,
    MV_TEST_UPDATED,
    MV_TEST_ORPHAN, /* no scene has this reference any more */
    MV_TEST_DIFFERS,
    MV_TEST_EMPTY,          /* the picture shows nothing, and so guards nothing */
    MV_TEST_MISSING,        /* there is no reference picture */
    MV_TEST_OTHER_REVISION, /* it differs from a reference of another MV_PIXEL_REVISION */
    MV_TEST_ERROR,          /* the scene could not be drawn or compared */
    MV_VERDICT_COUNT
} mv_verdict;

extern const char *const mv_verdict_names[MV_VERDICT_COUNT];

static inline bool mv_verdict_fails(mv_verdict verdict) {
    return verdict > MV_TEST_ORPHAN;
}

/* The pictures that the HTML page shows for a test. */
enum { MV_SHOWN_REFERENCE, MV_SHOWN_RESULT, MV_SHOWN_DIFFERENCE, MV_SHOWN_COUNT };

typedef struct {
    char *name, *message; /* any bytes; the message may be NULL */
    char *remarks;        /* a line for each, or NULL */
    mv_verdict verdict;
    double seconds;
    uint8_t *pngs[MV_SHOWN_COUNT]; /* each may be NULL */
    size_t png_sizes[MV_SHOWN_COUNT];
} mv_test_case;

typedef struct {
    const char *title;
    mv_test_case *cases;
    size_t count;
} mv_test_report;

/* How many cases have this verdict. */
size_t mv_report_count(const mv_test_report *report, mv_verdict verdict);

/* Writes a summary such as "3 passed, 1 missing". */
enum { MV_SUMMARY_BYTES = 256 };
void mv_report_summarise(const mv_test_report *report, char text[MV_SUMMARY_BYTES]);

/* Removes the file if it is a report of an earlier run, so that a run which stops early leaves no
 * green one. `path` may be NULL, and so may the guard if there is none yet. */
bool mv_report_remove_old(mv_file_guard *guard, const char *path, mv_error *error);

bool mv_report_write_junit(mv_file_guard *guard, const mv_test_report *report, const char *path,
                           mv_error *error);
bool mv_report_write_html(mv_file_guard *guard, const mv_test_report *report, const char *path,
                          mv_error *error);

#endif
