#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

void mv_warn(const mv_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char message[MV_MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (context->log_fn)
        context->log_fn(context->log_user, message);
}

/* The C library has this locale built in, so asking for it allocates nothing and cannot fail. */
locale_t mv_enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void mv_leave_c_locale(const locale_t *outer) {
    freelocale(uselocale(*outer));
}
