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

/* What messages call the path. */
const char *mv_output_name(const char *path);

/* Creates missing folders on the way. End with mv_output_discard, or with mv_output_commit, which
 * also answers for what was printed straight to the stream. */
bool mv_output_open(mv_output *output, const char *path, mv_error *error);
bool mv_output_write(mv_output *output, const void *bytes, size_t size, mv_error *error);
bool mv_output_commit(mv_output *output, mv_error *error);
void mv_output_discard(mv_output *output);

/* Whether the path takes one output after another: standard output, a pipe or a device. */
bool mv_output_is_stream(const char *path);

/* Opens, writes and commits. */
bool mv_write_file(const char *path, const void *bytes, size_t size, mv_error *error);

/* Fails if anything that was printed there has been lost. */
bool mv_flush_standard_output(mv_error *error);

/* Keeps a closed standard descriptor from going to the next file that is opened, where messages
 * would end up. Using it still fails. */
void mv_hold_standard_descriptors(void);

/* For a process about to die: removes all temporary files, and holds up any thread that wants
 * another. */
void mv_output_abandon_all(void);

#endif
