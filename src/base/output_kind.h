/* The kinds of file that commands write, and how an existing file of each is recognised. */
#ifndef MV_BASE_OUTPUT_KIND_H
#define MV_BASE_OUTPUT_KIND_H

#include "base/buffer.h"
#include "base/context.h"

typedef struct {
    const char *name;       /* for messages, with its article */
    const char *endings[3]; /* NULL after the last */
    const char *start;      /* the first bytes of such a file */
    const char *marks[2];   /* if any are given, one must be in the first MV_SIGNATURE_BYTES */
} mv_output_kind;

extern const mv_output_kind mv_png_output, mv_stats_output, mv_kernel_output, mv_junit_output,
    mv_html_output, mv_depfile_output, mv_scene_output;

/* A file's kind is recognised from this many bytes at its start. */
enum { MV_SIGNATURE_BYTES = 256 };

/* Whether a path has one of the kind's endings, and whether a file's first bytes are of the
 * kind. */
bool mv_kind_has_name(const mv_output_kind *kind, const char *path);
bool mv_kind_has_content(const mv_output_kind *kind, mv_bytes start);

/* If a PNG has been given the ending of another picture or video format, warns with how to convert
 * it, and returns true. */
bool mv_warn_of_ending(const char *path, const mv_context *context);

#endif
