/* mvrender view */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output.h"
#include "cli/commands.h"
#include "viewer/server.h"

/* Returns when xdg-open does. The browser gets a process group of its own, so that Ctrl-C leaves it
 * open. */
static bool open_browser(char *address) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child;
    int status = 1;
    if (posix_spawnp(&child, "xdg-open", &files, &attributes, (char *[]){"xdg-open", address, NULL},
                     environ) == 0)
        waitpid(child, &status, 0);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return status == 0;
}

bool mv_command_view(mv_options *options, mv_error *error) {
    const mv_job_options *job = &options->job;
    if (!options->argument_count)
        return mv_fail(error, "view needs a scene, or the files for a quick look");
    if (job->turntable || options->shard.count)
        return mv_fail(error, "--turntable and --shard are not for view");
    mv_session_options wanted = {options->arguments,
                                 (size_t)options->argument_count,
                                 options->output,
                                 job,
                                 {mv_backend_choice_name(job->backend), job->devices[0],
                                  options->threads, job->is_exact, job->options.max_device_bytes,
                                  mv_volume_cache_budget(job->options.context.shared.cache),
                                  options->root}};
    mv_server_addresses addresses;
    mv_session *session = mv_session_create(&wanted, error);
    if (!session || !mv_start_server(session, options->port, &addresses, error)) {
        mv_session_destroy(session);
        return false;
    }
    puts(addresses.page);
    if (!mv_flush_standard_output(error))
        mv_print_message(error->message);
    if (!options->is_quiet)
        mv_print_message("the viewer runs until Ctrl-C");
    if (!options->skips_browser && !open_browser(addresses.entrance) && !options->is_quiet)
        mv_print_message("no browser opened here; open that address in one, through ssh -L if this "
                         "machine is remote");
    for (;;)
        pause();
}
