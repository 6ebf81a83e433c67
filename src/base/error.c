#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void mv_error_set(mv_error *error, mv_fault fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->fault = fault;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

/* Replaces the message by the formatted text, a colon and `cause`. */
static void set_with_cause(mv_error *error, const char *cause, const char *format,
                           va_list arguments) {
    /* The prefix gets half the room, so that a very long path cannot push the cause out. */
    char prefix[sizeof error->message / 2];
    vsnprintf(prefix, sizeof prefix, format, arguments);
    mv_error_set(error, error->fault, "%s: %s", prefix, cause);
}

static mv_fault fault_of_errno(int number) {
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ENAMETOOLONG:
    case ELOOP:
    case EACCES:
        return MV_BAD_INPUT;
    default:
        return MV_MACHINE_FAILED;
    }
}

void mv_error_set_errno(mv_error *error, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char text[128];
    error->fault = fault_of_errno(number);
    set_with_cause(error, strerror_r(number, text, sizeof text), format, arguments);
    va_end(arguments);
}

void mv_error_prefix(mv_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mv_error inner = *error;
    set_with_cause(error, inner.message, format, arguments);
    va_end(arguments);
}
