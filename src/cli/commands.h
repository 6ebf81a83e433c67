/* What the program can be asked to do. */
#ifndef MV_CLI_COMMANDS_H
#define MV_CLI_COMMANDS_H

#include "cli/options.h"

bool mv_command_render(mv_options *options, mv_error *error);
bool mv_command_info(mv_options *options, mv_error *error);
bool mv_command_check(mv_options *options, mv_error *error);
bool mv_command_presets(mv_options *options, mv_error *error);
bool mv_command_devices(mv_options *options, mv_error *error);

/* Prints a line on standard error, after the program's name. */
void mv_say(const char *message);

#endif
