/* Output files that appear atomically, and destroy no data. A file has no name until it is complete
 * (O_TMPFILE); where the file system cannot do that, it has a temporary name. Standard output
 * ("-"), other open descriptors (/dev/fd/3), pipes and devices are written directly. */
#ifndef MV_BASE_OUTPUT_H
#define MV_BASE_OUTPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "base/output_kind.h"

typedef struct {
    FILE *stream;
    bool is_borrowed;               /* the stream is standard output, and stays open */
    const char *name;               /* for messages; not owned */
    char *target;                   /* the file's final path; NULL when writing directly */
    struct mv_temporary *temporary; /* the file's temporary name, if it has one */
} mv_output;

/* The name of an output in messages: its path, or "standard output" for "-". */
const char *mv_output_name(const char *path);

/* As stat, for what the path leads to as an output. False if nothing is there. */
bool mv_output_status(const char *path, struct stat *status);

/* Refuses a path that the root forbids, or that leads to an input (base/input.h), a write-protected
 * file, a block device, or a file that has neither the ending nor the content of this kind. For a
 * path that no user named, `kind` is NULL, and only the root is checked. If that path is "-", the
 * guard may be NULL too. */
bool mv_output_check(mv_file_guard *guard, const char *path, const mv_output_kind *kind,
                     mv_error *error);

/* Whether writing would replace a file whose content is not of this kind, whatever its name. */
bool mv_output_holds_other(const char *path, const mv_output_kind *kind);

/* Calls mv_output_check, creates any missing folders, and opens the output. End with
 * mv_output_discard, or with mv_output_commit, which also reports errors in what was printed
 * straight to the stream. */
bool mv_output_open(mv_file_guard *guard, mv_output *output, const char *path,
                    const mv_output_kind *kind, mv_error *error);
bool mv_output_write(mv_output *output, const void *bytes, size_t size, mv_error *error);
bool mv_output_commit(mv_output *output, mv_error *error);
void mv_output_discard(mv_output *output);

/* Whether the path takes one output after another: an open descriptor, a pipe or a device. */
bool mv_output_is_stream(const char *path);

/* Opens, writes and commits. */
bool mv_write_file(mv_file_guard *guard, const char *path, const mv_output_kind *kind,
                   const void *bytes, size_t size, mv_error *error);

/* Fails if anything that was printed to standard output has been lost. */
bool mv_flush_standard_output(mv_error *error);

/* Opens /dev/null on any closed standard descriptor. Otherwise the next file to be opened would get
 * that descriptor, and messages would end up in the file. Using the descriptor still fails. */
void mv_hold_standard_descriptors(void);

/* For a process that is about to die: removes all temporary files, and blocks for ever any thread
 * that tries to make another. */
void mv_output_abandon_all(void);

#endif
