/* Output files that appear whole or not at all. A file has no name until it is complete; where the
 * file system cannot do that, a temporary one. Standard output ("-"), pipes and devices are written
 * directly. */
#ifndef MV_BASE_OUTPUT_H
#define MV_BASE_OUTPUT_H

#include <stdio.h>

#include "base/error.h"

typedef struct {
    FILE *stream;
    bool is_borrowed;               /* the stream stays open */
    const char *name;               /* for messages; borrowed */
    char *target;                   /* what the file becomes; NULL when writing directly */
    struct mv_temporary *temporary; /* the name that it has meanwhile, if any */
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

/* For a process about to die: removes all temporary files, and holds up any thread that wants
 * another. */
void mv_output_abandon_all(void);

#endif
