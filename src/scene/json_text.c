#include "scene/json_text.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>

#include "base/buffer.h"

enum { LARGEST_TEXT = 64 << 20, DEEPEST_NESTING = 64, SHOWN_BEFORE = 60, SHOWN_AFTER = 30 };

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool decode_utf16(mv_buffer *text, mv_error *error) {
    mv_buffer decoded;
    if (!mv_buffer_create(&decoded, 2 * text->size, error))
        return false;
    char *in = (char *)text->bytes, *out = (char *)decoded.bytes;
    size_t in_left = text->size, out_left = decoded.size;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder != -1) {
        iconv(decoder, &in, &in_left, &out, &out_left);
        iconv_close(decoder);
    }
    decoded.size -= out_left;
    mv_buffer_release(text);
    *text = decoded;
    return in_left == 0 || mv_fail(error, "cannot be decoded as UTF-16; save it as UTF-8");
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static bool fail_at(const char *text, const char *at, const char *cause, mv_error *error) {
    int line = 1, column = 1;
    const char *start = text;
    for (const char *c = text; c < at; c++) {
        column += starts_character(*c);
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            column = 1;
            start = c + 1;
        }
    }
    if (at - start > SHOWN_BEFORE)
        start = at - SHOWN_BEFORE;
    while (start < at && !starts_character(*start))
        start++;
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1] = "";
    int caret = 0;
    for (const char *c = start; *c && !is_line_end(*c) && c < at + SHOWN_AFTER; c++) {
        shown[c - start] = (char)(iscntrl((unsigned char)*c) ? ' ' : *c);
        caret += c < at && starts_character(*c);
    }
    return mv_fail(error, "line %d, column %d: %s\n    %s\n    %*s^", line, column, cause, shown,
                   caret, "");
}

/* The closing quote of the string that opens at `quote`, or the end of its line. */
static char *string_end(char *quote) {
    char *c = quote + 1;
    for (; *c && *c != '"' && !is_line_end(*c); c++)
        if (*c == '\\' && c[1])
            c++;
    return c;
}

/* Turns comments into spaces, so that all else keeps its line and column. Catches on the way what
 * cJSON would report far from its cause. */
static bool blank_comments(char *text, mv_error *error) {
    int depth = 0;
    for (char *c = text; *c; c++) {
        char *end = NULL;
        if (*c == '"') {
            char *quote = c;
            c = string_end(quote);
            if (*c != '"')
                return fail_at(text, quote, "this string is not closed on its line", error);
        } else if (starts_with(c, "//")) {
            end = c + strcspn(c, "\r\n");
        } else if (starts_with(c, "/*")) {
            end = strstr(c + 2, "*/");
            if (!end)
                return fail_at(text, c, "this comment is not closed", error);
            end += 2;
        } else if (strchr("[{", *c) && ++depth > DEEPEST_NESTING) {
            return fail_at(text, c, "lists and objects are nested too deeply", error);
        } else if (strchr("]}", *c)) {
            depth--;
        }
        for (char *blank = c; end && blank < end; blank++)
            *blank = (char)(is_line_end(*blank) ? *blank : ' ');
    }
    return true;
}

static const char *visible_before(const char *text, const char *at) {
    while (at > text && isspace((unsigned char)*--at))
        continue;
    return at;
}

static bool explain_syntax(const char *text, const char *at, mv_error *error) {
    /* Where a key should start, cJSON points one character too far. */
    if (at > text && !isspace((unsigned char)at[-1]) && !strchr("\",:[{", at[-1]) &&
        strchr(",{", *visible_before(text, at - 1)) && !isdigit((unsigned char)at[-1]) &&
        !(at[-1] == '}' && *visible_before(text, at - 1) == '{'))
        at--;
    const char *before = visible_before(text, at);
    if (!*at)
        return fail_at(text, before + 1, "the text ends before all brackets are closed", error);
    if (*before == ',' && strchr("]}", *at))
        return fail_at(text, before, "a comma must not follow the last item; remove it", error);
    const char *cause = "expected a comma, a colon or the matching bracket";
    if (*at == '\\')
        cause = "a backslash in a string must be doubled; paths can use / instead";
    else if (*at == '\'' || starts_with(at, "\u201c") || starts_with(at, "\u201d"))
        cause = "strings need straight double quotes";
    else if (*at == '#')
        cause = "a colour needs double quotes, and a comment starts with //";
    else if (at == text || strchr(",:[{", *before))
        cause = "expected a value: a string or key in double quotes, a number such as 0.5, true "
                "or false";
    return fail_at(text, at, cause, error);
}

static cJSON *parse(char *text, size_t size, mv_error *error) {
    if (strlen(text) < size) {
        mv_error_set(error, MV_BAD_INPUT, "is binary data, not a JSON scene");
        return NULL;
    }
    if (starts_with(text, "\ufeff"))
        text += 3;
    if (!blank_comments(text, error))
        return NULL;
    if (!text[strspn(text, " \t\r\n")]) {
        mv_error_set(error, MV_BAD_INPUT, "is empty");
        return NULL;
    }
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, false);
    if (!root) {
        explain_syntax(text, end, error);
        return NULL;
    }
    end += strspn(end, " \t\r\n\x1a");
    if (!*end)
        return root;
    fail_at(text, end, "there is more text after the last bracket", error);
    cJSON_Delete(root);
    return NULL;
}

cJSON *mv_json_read_file(const char *path, mv_error *error) {
    mv_buffer text;
    if (!mv_buffer_read(&text, path, LARGEST_TEXT, error))
        return NULL;
    const char *start = (const char *)text.bytes;
    bool is_utf16 = starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff");
    cJSON *root = NULL;
    if (!is_utf16 || decode_utf16(&text, error))
        root = parse((char *)text.bytes, text.size, error);
    mv_buffer_release(&text);
    return root;
}
