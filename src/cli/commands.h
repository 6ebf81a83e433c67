/* What the program can be asked to do. */
#ifndef MV_CLI_COMMANDS_H
#define MV_CLI_COMMANDS_H

#include "cli/options.h"
#include "cli/terminal.h"

bool mv_command_render(mv_options *options, mv_error *error);
bool mv_command_batch(mv_options *options, mv_error *error);
bool mv_command_compare(mv_options *options, mv_error *error);
bool mv_command_test(mv_options *options, mv_error *error);
bool mv_command_info(mv_options *options, mv_error *error);
bool mv_command_check(mv_options *options, mv_error *error);
bool mv_command_presets(mv_options *options, mv_error *error);
bool mv_command_devices(mv_options *options, mv_error *error);

/* Holds a list of several devices, or `all`, against the GPUs that are here. */
bool mv_choose_devices(mv_job_options *options, mv_error *error);

#endif
