/* mvrender check */
#include "cli/commands.h"

bool mv_command_check(mv_options *options, mv_error *error) {
    (void)options;
    return mv_fail(error, "this is not supported by mvrender " MV_VERSION);
}
