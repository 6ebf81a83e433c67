/* What signals do to the program. */
#ifndef MV_CLI_SIGNALS_H
#define MV_CLI_SIGNALS_H

/* Call this before any thread starts. SIGINT, SIGTERM and SIGHUP still end the program at once, but
 * its temporary files are removed first. */
void mv_watch_signals(void);

#endif
