#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static const struct {
    const char *name;
    bool (*run)(mv_options *options, mv_error *error);
} commands[] = {
    {"info", mv_command_info},
    {"check", mv_command_check},
    {"devices", mv_command_devices},
    {"presets", mv_command_presets},
};

void mv_say(const char *message) {
    /* Messages quote users' files, which must not get to drive the terminal. */
    char shown[MV_MESSAGE_BYTES];
    snprintf(shown, sizeof shown, "%s", message);
    for (char *c = shown; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f)
            *c = '?';
    fprintf(stderr, "mvrender: %s\n", shown);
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
            return commands[i].run(options, error);
        }
    }
    return mv_command_render(options, error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        mv_print_help(stderr);
        return MV_BAD_INPUT;
    }
    /* A closed pipe or a limit on file size is an error to report, and to clean up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* A context with fewer hardware queues starts sooner. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);

    mv_options options;
    mv_error error;
    if (mv_options_parse(&options, argc, argv, &error) && run(&options, &error) &&
        (fflush(stdout) == 0 || mv_fail_errno(&error, errno, "cannot write standard output")))
        return 0;
    mv_say(error.message);
    return (int)error.fault;
}
