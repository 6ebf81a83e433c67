#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/mapping.h"
#include "base/output.h"

enum { STACK_BYTES = 256 << 10 };

static void *watch(void *signals) {
    int number = SIGTERM;
    sigwait(signals, &number);
    mv_output_abandon_all();
    /* The process must die of the signal, and not exit with a code, for a shell's loop to stop
     * too. */
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    raise(number);
    return NULL;
}

/* SIGBUS comes from reading the voxels of a mapped file, so this thread holds none of the locks of
 * base/output.c. */
static void on_sigbus(int number, siginfo_t *fault, void *context) {
    (void)number;
    (void)context;
    if (fault->si_code == BUS_ADRERR && mv_mapping_recover(fault->si_addr))
        return;
    static const char message[] =
        "mvrender: a volume's file was cut short, or its disk failed, while it was in use\n";
    mv_output_abandon_all();
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(MV_MACHINE_FAILED);
}

void mv_watch_signals(void) {
    /* A closed pipe or a limit on file size is an error to report, and to clean up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_sigbus, .sa_flags = SA_SIGINFO}, NULL);

    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
    static sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < MV_COUNT(fatal); i++) {
        struct sigaction action;
        /* A signal that is ignored, as under nohup, stays ignored. */
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, fatal[i]);
    }
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    pthread_t watcher;
    if (pthread_create(&watcher, &small, watch, &signals) != 0)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&small);
}
