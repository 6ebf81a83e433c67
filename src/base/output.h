/* Output files that appear whole or not at all: written under a temporary name, then renamed.
 * Standard output ("-"), pipes and devices are written directly. */
#ifndef MV_BASE_OUTPUT_H
#define MV_BASE_OUTPUT_H

#include <stdio.h>

#include "base/error.h"

typedef struct {
    FILE *stream;
    const char *name; /* for messages; borrowed */
    char *temporary;  /* NULL when writing directly */
    char *target;     /* what the temporary file becomes */
} mv_output;

/* Creates missing folders on the way. End with mv_output_commit or mv_output_discard. */
bool mv_output_open(mv_output *output, const char *path, mv_error *error);
bool mv_output_write(mv_output *output, const void *bytes, size_t size, mv_error *error);
bool mv_output_commit(mv_output *output, mv_error *error);
void mv_output_discard(mv_output *output);

/* Whether the path takes one output after another: standard output, a pipe or a device. */
bool mv_output_is_stream(const char *path);

/* Opens, writes and commits. */
bool mv_write_file(const char *path, const void *bytes, size_t size, mv_error *error);

#endif
