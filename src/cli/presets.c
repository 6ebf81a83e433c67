/* mvrender presets */
#include "cli/commands.h"

bool mv_command_presets(mv_options *options, mv_error *error) {
    (void)options;
    return mv_fail(error, "this is not supported by mvrender " MV_VERSION);
}
