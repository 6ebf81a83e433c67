#include "base/utf8.h"

#include <string.h>
#include <utf8proc.h>

uint32_t mv_utf8_next(const char **text) {
    utf8proc_int32_t character;
    size_t most = **text ? strnlen(*text, 4) : 1;
    utf8proc_ssize_t bytes =
        utf8proc_iterate((const utf8proc_uint8_t *)*text, (utf8proc_ssize_t)most, &character);
    *text += bytes > 0 ? bytes : 1;
    return bytes > 0 ? (uint32_t)character : MV_NOT_UTF8;
}

uint32_t mv_utf8_next_composed(const char **text) {
    uint32_t character = mv_utf8_next(text);
    while (character && character != MV_NOT_UTF8 && (unsigned char)**text >= 0x80) {
        const char *after = *text;
        utf8proc_int32_t pair[2] = {(utf8proc_int32_t)character,
                                    (utf8proc_int32_t)mv_utf8_next(&after)};
        if (pair[1] < 0 ||
            utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE) != 1)
            break;
        character = (uint32_t)pair[0];
        *text = after;
    }
    return character;
}
