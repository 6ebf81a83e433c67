/* The program's commands. A command that has printed its own errors may set options->exit_code and
 * still return true. */
#ifndef MV_CLI_COMMANDS_H
#define MV_CLI_COMMANDS_H

#include <string.h>

#include "cli/options.h"
#include "cli/terminal.h"

bool mv_command_render(mv_options *options, mv_error *error);
bool mv_command_batch(mv_options *options, mv_error *error);
bool mv_command_compare(mv_options *options, mv_error *error);
bool mv_command_test(mv_options *options, mv_error *error);
bool mv_command_info(mv_options *options, mv_error *error);
bool mv_command_check(mv_options *options, mv_error *error);
bool mv_command_presets(mv_options *options, mv_error *error);
bool mv_command_view(mv_options *options, mv_error *error);
bool mv_command_devices(mv_options *options, mv_error *error);

/* Whether an option's path, which may be NULL, names standard output. */
static inline bool mv_is_standard_output(const char *path) {
    return path && strcmp(path, "-") == 0;
}

/* Removes the reports that an earlier `mvrender test` has left where this command names them. */
bool mv_remove_old_reports(const mv_options *options, mv_error *error);

/* Expands --device all, and checks a list of several devices against the GPUs that are present.
 * Without a GPU, or with --backend cpu, one device is left. */
bool mv_choose_devices(mv_job_options *options, mv_error *error);

#endif
