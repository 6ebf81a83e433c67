/* Standard error, which messages from any thread share with a line of progress. */
#ifndef MV_CLI_TERMINAL_H
#define MV_CLI_TERMINAL_H

#include <stdio.h>

#include "base/context.h"

/* Prints a line on standard error, after the program's name. */
void mv_print_message(const char *message);

/* The same, as a context's log. A warning that was printed lately is dropped, since each frame of a
 * scene gives the same ones. */
mv_log_fn mv_print_warning_once;

/* Prints a line. It may quote users' files, which do not get to drive the terminal. */
void mv_print_line(FILE *to, const char *format, ...) MV_PRINTF(2);

/* Shows a line on the terminal, below all others, in place of the last such. "" removes it. */
void mv_show_status(const char *line);

#endif
