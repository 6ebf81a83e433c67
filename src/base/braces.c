#include "base/braces.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* `field` is the `length` bytes between a pair of braces. */
static bool find_value(const char *field, size_t length, mv_brace_fn *value_of, const void *user,
                       char **value, mv_error *error) {
    size_t name_length = strcspn(field, ":}");
    char name[256], *end = (char *)field + length;
    snprintf(name, sizeof name, "%.*s", (int)name_length, field);
    long digits = name_length < length ? strtol(field + name_length + 1, &end, 10) : MV_NO_DIGITS;
    if (name_length < length && (digits < 1 || digits > 20 || *end != '}'))
        digits = MV_BAD_DIGITS;
    return value_of(user, name, (int)digits, value, error);
}

char *mv_expand_braces(const char *text, mv_brace_fn *value_of, const void *user, mv_error *error) {
    mv_string_builder builder;
    if (!mv_string_builder_open(&builder, error))
        return NULL;
    bool ok = true;
    while (ok && *text) {
        size_t inside = *text == '{' ? strcspn(text + 1, "{}/") : 0;
        char *value = NULL;
        if (*text == '{' && text[inside + 1] == '}')
            ok = find_value(text + 1, inside, value_of, user, &value, error);
        if (value)
            fputs(value, builder.stream);
        else
            fputc(*text, builder.stream);
        text += value ? inside + 2 : 1;
        free(value);
    }
    mv_error ignored;
    char *expanded = mv_string_builder_close(&builder, ok ? error : &ignored);
    if (ok)
        return expanded;
    free(expanded);
    return NULL;
}
