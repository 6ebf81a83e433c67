/* The command line and the environment. */
#ifndef MV_CLI_OPTIONS_H
#define MV_CLI_OPTIONS_H

#include <stdio.h>

#include "batch/job.h"

typedef struct {
    char **arguments; /* what is left after the options */
    int argument_count;
    mv_job job;
    const char *stats, *emit_kernel;
    bool prints_scene, wants_json, wants_help, wants_version;
    char cache[4096];
} mv_options;

bool mv_options_parse(mv_options *options, int argc, char **argv, mv_error *error);
void mv_print_help(FILE *to);

#endif
