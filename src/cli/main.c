#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/signals.h"

static const struct {
    const char *name;
    bool (*run)(mv_options *options, mv_error *error);
    int kind;
} commands[] = {
    {"batch", mv_command_batch, MV_FOR_PICTURES},
    {"compare", mv_command_compare, MV_FOR_COMPARE},
    {"test", mv_command_test, MV_FOR_TEST},
    {"view", mv_command_view, MV_FOR_VIEW},
    {"info", mv_command_info, MV_FOR_PICTURES},
    {"check", mv_command_check, MV_FOR_PICTURES},
    {"devices", mv_command_devices, MV_FOR_PICTURES},
    {"presets", mv_command_presets, MV_FOR_PICTURES},
};

static bool expect_arguments(const mv_options *options, mv_error *error) {
    for (int i = 0; i < options->argument_count; i++)
        if (!mv_input_expect(options->job.options.context.shared.guard, options->arguments[i],
                             error))
            return false;
    return true;
}

static bool run(mv_options *options, mv_error *error) {
    if (options->wants_help) {
        mv_print_help(stdout);
        return true;
    }
    if (options->wants_version) {
        printf("mvrender " MV_VERSION " (pixel revision %d)\n", MV_PIXEL_REVISION);
        return true;
    }
    for (size_t i = 0; options->argument_count && i < MV_COUNT(commands); i++) {
        if (strcmp(options->arguments[0], commands[i].name) == 0) {
            options->arguments++;
            options->argument_count--;
            return mv_options_suit(options, commands[i].kind, error) &&
                   expect_arguments(options, error) && commands[i].run(options, error);
        }
    }
    return mv_options_suit(options, MV_FOR_PICTURES, error) && expect_arguments(options, error) &&
           mv_command_render(options, error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        mv_print_help(stderr);
        return MV_BAD_INPUT;
    }
    mv_hold_standard_descriptors();
    mv_options options;
    mv_error error;
    bool ok = mv_options_parse(&options, argc, argv, &error);
    /* A CUDA context with fewer hardware queues starts sooner. A second queue pays off only for
     * many pictures. */
    bool is_lone = options.argument_count == 1 && !options.job.turntable;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", is_lone ? "1" : "2", 0);
    mv_watch_signals();

    bool is_test = options.argument_count && strcmp(options.arguments[0], "test") == 0;
    ok = ok && run(&options, &error) &&
         (options.exit_code == MV_MACHINE_FAILED || mv_flush_standard_output(&error));
    if (!ok)
        mv_print_message(error.message);
    /* A test that was refused before it began must not leave an old report either. */
    mv_error ignored;
    if (!ok && is_test)
        (void)mv_remove_old_reports(&options, &ignored);
    mv_options_release(&options);
    return !ok && (int)error.fault > options.exit_code ? (int)error.fault : options.exit_code;
}
