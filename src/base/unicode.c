#include "base/unicode.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_GROWTH = 3, DOS_END = 0x1a };

/* Converts the bytes to UTF-8. *end is where the text ends in `out`, or NULL if the bytes are not
 * valid in this encoding. */
static bool convert(mv_bytes bytes, const char *encoding, char *out, char **end, mv_error *error) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1)
        return mv_fail_machine(error, "cannot decode %s: out of memory, or iconv lacks it",
                               encoding);
    char *in = (char *)bytes.bytes;
    size_t room = MAX_GROWTH * bytes.size;
    iconv(decoder, &in, &bytes.size, &out, &room);
    iconv_close(decoder);
    *end = bytes.size ? NULL : out;
    return true;
}

bool mv_is_utf16(mv_bytes bytes) {
    return bytes.size >= 2 &&
           (memcmp(bytes.bytes, "\xff\xfe", 2) == 0 || memcmp(bytes.bytes, "\xfe\xff", 2) == 0);
}

bool mv_decode_utf16(mv_buffer *text, mv_error *error) {
    mv_buffer decoded;
    if (!mv_buffer_create(&decoded, MAX_GROWTH * text->size, error))
        return false;
    char *end = NULL;
    bool ok =
        convert((mv_bytes){text->bytes, text->size}, "UTF-16", (char *)decoded.bytes, &end, error);
    decoded.size = end ? (size_t)(end - (char *)decoded.bytes) : 0;
    mv_buffer_release(text);
    *text = decoded;
    return ok && (end || mv_fail(error, "cannot be decoded as UTF-16; save it as UTF-8"));
}

/* Ends the text with a NUL, makes its no-break spaces plain, and refuses control characters. */
static bool tidy(char *text, const char *end, mv_error *error) {
    int line = 1;
    char *out = text;
    for (const char *c = text; c < end; c++) {
        if ((unsigned char)*c < ' ' && !isspace(*c))
            return mv_fail(error, "is binary data, not text: line %d has the byte 0x%02x", line,
                           *c);
        line += *c == '\n';
        bool is_space = c + 1 < end && memcmp(c, "\u00a0", 2) == 0;
        *out++ = (char)(is_space ? ' ' : *c);
        c += is_space;
    }
    *out = '\0';
    return true;
}

char *mv_decode_unicode(mv_bytes bytes, mv_error *error) {
    char *text = mv_alloc(MAX_GROWTH * bytes.size + 1, 1, error);
    if (!text)
        return NULL;
    bool is_utf16 = mv_is_utf16(bytes);
    if (bytes.size >= 3 && memcmp(bytes.bytes, "\ufeff", 3) == 0)
        bytes = mv_bytes_after(bytes, 3);
    char *end = NULL;
    if (!convert(bytes, is_utf16 ? "UTF-16" : "UTF-8", text, &end, error) ||
        (!end && !is_utf16 && !convert(bytes, "WINDOWS-1252", text, &end, error))) {
        free(text);
        return NULL;
    }
    while (end && end > text && (end[-1] == DOS_END || !end[-1]))
        end--;
    if (end ? tidy(text, end, error)
            : mv_fail(error, "is binary data, or text in an unknown encoding; save text as UTF-8"))
        return text;
    free(text);
    return NULL;
}
