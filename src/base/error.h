/* Errors. A function that can fail returns false (or NULL) and fills an mv_error; each caller on
 * the way up puts its own context in front of the message. */
#ifndef MV_BASE_ERROR_H
#define MV_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define MV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define MV_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* What is at fault. The numbers are the command's exit codes. */
typedef enum {
    MV_BAD_INPUT = 2,      /* the command line, the scene or a data file */
    MV_MACHINE_FAILED = 3, /* memory, device, disk */
} mv_fault;

enum { MV_MESSAGE_BYTES = 2048 };

typedef struct {
    mv_fault fault;
    char message[MV_MESSAGE_BYTES];
} mv_error;

void mv_error_set(mv_error *error, mv_fault fault, const char *format, ...) MV_PRINTF(3);

/* Adds the system's text for the errno `number` to the message, and chooses the fault by it. */
void mv_error_set_errno(mv_error *error, int number, const char *format, ...) MV_PRINTF(3);

/* Puts the formatted text and a colon before the message. */
void mv_error_prefix(mv_error *error, const char *format, ...) MV_PRINTF(2);

/* Each of these evaluates to false, for `return mv_fail(...)`. They are macros so that static
 * analysers can see that too. */
#define mv_fail(error, ...) (mv_error_set(error, MV_BAD_INPUT, __VA_ARGS__), false)
#define mv_fail_machine(error, ...) (mv_error_set(error, MV_MACHINE_FAILED, __VA_ARGS__), false)
#define mv_fail_errno(error, number, ...) (mv_error_set_errno(error, number, __VA_ARGS__), false)
#define mv_error_context(error, ...) (mv_error_prefix(error, __VA_ARGS__), false)

#endif
