/* What signals do to the program. */
#ifndef MV_CLI_SIGNALS_H
#define MV_CLI_SIGNALS_H

/* Call it before any thread starts. Ctrl-C and its like still end the program at once, but remove
 * its temporary files first. */
void mv_watch_signals(void);

#endif
