/* Standard error, which messages from any thread share with a line of progress. */
#ifndef MV_CLI_TERMINAL_H
#define MV_CLI_TERMINAL_H

#include <stdio.h>

#include "base/context.h"

/* Prints a line on standard error, after the program's name. */
void mv_print_message(const char *message);

/* As mv_print_message, for use as a context's log callback. A warning that was printed recently is
 * dropped, since a device, or a scene that `check` goes through, may give it for each frame. */
mv_log_fn mv_print_warning_once;

/* Prints a line. Control characters are replaced, since the line may quote users' files, which must
 * not send escape sequences to the terminal. */
void mv_print_line(FILE *to, const char *format, ...) MV_PRINTF(2);

/* Shows a status line on the terminal, below all other lines, in place of the last status line. ""
 * removes the status line. */
void mv_show_status(const char *line);

#endif
