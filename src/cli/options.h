/* The command line and the environment. */
#ifndef MV_CLI_OPTIONS_H
#define MV_CLI_OPTIONS_H

#include <stdio.h>

#include "batch/job_queue.h"
#include "image/compare.h"
#include "renderer/environment.h"

typedef struct {
    char **arguments; /* what is left after the options */
    int argument_count;
    mv_job_options job; /* a `device_count` of 0 stands for --device all */
    const char *output, *stats, *emit_kernel, *root, *table, *depfile;
    mv_shard shard;
    int threads;
    size_t cache_bytes; /* --volume-cache; 0 for a fraction of the available memory */
    bool is_each, skips_existing, is_quiet;
    bool prints_scene, wants_json, wants_help, wants_version;

    /* The options of `compare` and `test`. */
    mv_tolerance tolerance;
    const char *diff, *junit, *html, *results;
    bool updates;

    /* The options of `view`. */
    int port;
    bool skips_browser;

    char cache[MV_CACHE_PATH_BYTES]; /* the folder for compiled kernels */
    uint64_t given;                  /* bit i is set if row i of the option table was given */
    int exit_code; /* set by a command that has printed its own errors or results */
} mv_options;

/* Also creates the context, unless only the help or the version is wanted. Release the options
 * whether or not this worked. */
bool mv_options_parse(mv_options *options, int argc, char **argv, mv_error *error);
void mv_options_release(mv_options *options);

/* Kinds of command. mv_options_suit refuses any given option that would silently do nothing with a
 * command of this kind. */
enum { MV_FOR_PICTURES = 1, MV_FOR_COMPARE = 2, MV_FOR_TEST = 4, MV_FOR_VIEW = 8 };
bool mv_options_suit(const mv_options *options, int kind, mv_error *error);

void mv_print_help(FILE *to);

#endif
