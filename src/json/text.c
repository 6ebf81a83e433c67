#include "json/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/context.h"
#include "base/memory.h"
#include "base/unicode.h"

enum { DEEPEST_NESTING = 64, SHOWN_BEFORE = 60, SHOWN_AFTER = 30 };

/* These bound the memory: a cJSON node takes forty times the bytes of the shortest text for a
 * value. */
enum { MAX_VALUES = 1 << 23, MAX_LISTED_OBJECTS = 1 << 16 };

/* White space, including the Ctrl-Z that ends a DOS file. */
#define SPACES " \t\r\n\x1a"

/* A text to parse, and the number of its first line in its file. */
typedef struct {
    char *start;
    size_t first_line;
} source_text;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

/* Fails with the line and column of `at`, the cause, and an excerpt with a caret under `at`. */
static bool fail_at(source_text text, const char *at, const char *cause, mv_error *error) {
    size_t line = text.first_line, column = 1;
    const char *start = text.start;
    for (const char *c = text.start; c < at; c++) {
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
    return mv_fail(error, "line %zu, column %zu: %s\n    %s\n    %*s^", line, column, cause, shown,
                   caret, "");
}

/* Returns the closing quote of the string that opens at `quote`. Stops early at the end of the
 * line, or at an escaped NUL, where cJSON would silently truncate the string. */
static char *string_end(char *quote) {
    char *c = quote + 1;
    for (; *c && *c != '"' && !is_line_end(*c); c++) {
        if (*c == '\\' && starts_with(c, "\\u0000"))
            break;
        c += *c == '\\' && c[1];
    }
    return c;
}

/* The size that the tree will have, counted over the text scanned so far. */
typedef struct {
    int depth;
    size_t values, objects[DEEPEST_NESTING + 1]; /* objects in the open list, by depth */
} tree_size;

/* Counts a bracket or a comma. Returns the message for the limit that it exceeds, or NULL. */
static const char *count_punctuation(tree_size *tree, char mark) {
    if (mark == ']' || mark == '}') {
        tree->depth -= tree->depth > 0;
        return NULL;
    }
    if (++tree->values > MAX_VALUES)
        return "the text has more than the limit of 8388608 values";
    if (mark == ',')
        return NULL;
    if (mark == '{' && ++tree->objects[tree->depth] > MAX_LISTED_OBJECTS)
        return "a list has more than the limit of 65536 volumes or other objects";
    if (tree->depth == DEEPEST_NESTING)
        return "lists and objects are nested too deeply: the limit is 64";
    tree->objects[++tree->depth] = 0;
    return NULL;
}

/* If a comment begins at `start`, overwrites it with spaces, so that the remaining text keeps its
 * lines and columns. Returns false if the comment is not closed. */
static bool blank_comment(char *start) {
    char *end = start[1] == '/'   ? start + strcspn(start, "\r\n")
                : start[1] == '*' ? strstr(start + 2, "*/")
                                  : start;
    if (!end)
        return false;
    for (end += start[1] == '*' ? 2 : 0; start < end; start++)
        *start = (char)(is_line_end(*start) ? *start : ' ');
    return true;
}

/* Blanks the comments. Also catches the errors that cJSON would report far from their cause, or
 * only after it has allocated the memory. */
static bool scan(source_text text, mv_error *error) {
    tree_size tree = {0};
    for (char *c = text.start; (c = strpbrk(c, "\"/,[]{}")); c++) {
        const char *start = c, *cause;
        if (*c == '"') {
            c = string_end(c);
            cause = *c == '"'    ? NULL
                    : *c == '\\' ? "this string holds \\u0000; remove that"
                                 : "this string is not closed on its line";
        } else if (*c == '/') {
            cause = blank_comment(c) ? NULL : "this comment is not closed";
        } else {
            cause = count_punctuation(&tree, *c);
        }
        if (cause)
            return fail_at(text, start, cause, error);
    }
    return true;
}

/* The last character before `at` that is not white space, or else the start of the text. */
static const char *visible_before(source_text text, const char *at) {
    while (at > text.start && isspace((unsigned char)*--at))
        continue;
    return at;
}

static bool explain_syntax(source_text text, const char *at, mv_error *error) {
    /* Where a key should start, cJSON points one character too far. */
    if (at > text.start && !isspace((unsigned char)at[-1]) && !strchr("\",:[{", at[-1]) &&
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
    else if (starts_with(at, "\u00a0"))
        cause = "this is a no-break space, as from a web page; type a plain one";
    else if (*at == '#')
        cause = "a colour needs double quotes, and a comment starts with //";
    else if (at == text.start || strchr(",:[{", *before))
        cause = "expected a value: a string or key in double quotes, a number such as 0.5, true "
                "or false";
    return fail_at(text, at, cause, error);
}

bool mv_json_parse_from(size_t line, char *start, size_t size, cJSON **root, mv_error *error) {
    MV_USE_C_LOCALE();
    source_text text = {start, line};
    *root = NULL;
    if (strlen(text.start) < size)
        return mv_fail(error, "is binary data, not a JSON scene");
    if (starts_with(text.start, "\ufeff"))
        text.start += 3;
    if (!scan(text, error))
        return false;
    if (!text.start[strspn(text.start, SPACES)])
        return true;
    const char *end = text.start;
    errno = 0; /* only errno tells an allocation failure in cJSON from a syntax error */
    *root = cJSON_ParseWithOpts(text.start, &end, false);
    if (!*root)
        return errno == ENOMEM ? mv_fail_memory(error, 0) : explain_syntax(text, end, error);
    end += strspn(end, SPACES);
    if (!*end)
        return true;
    cJSON_Delete(*root);
    *root = NULL;
    return fail_at(text, end, "there is more text after the last bracket", error);
}

cJSON *mv_json_parse(char *text, size_t size, mv_error *error) {
    cJSON *root;
    if (mv_json_parse_from(1, text, size, &root, error) && !root)
        mv_error_set(error, MV_BAD_INPUT, "is empty");
    return root;
}

static size_t count_slashes(const mv_buffer *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += text->bytes[i] == '/';
    return count;
}

cJSON *mv_json_read_commented(mv_file_guard *guard, const char *path, bool *has_comments,
                              mv_error *error) {
    mv_buffer text;
    if (!mv_buffer_read(guard, &text, path, MV_LARGEST_JSON, error))
        return NULL;
    bool ok = !mv_is_utf16((mv_bytes){text.bytes, text.size}) || mv_decode_utf16(&text, error);
    size_t slashes = ok && has_comments ? count_slashes(&text) : 0;
    cJSON *root = ok ? mv_json_parse((char *)text.bytes, text.size, error) : NULL;
    if (has_comments)
        *has_comments = root && count_slashes(&text) < slashes; /* parsing has blanked them */
    mv_buffer_release(&text);
    return root;
}

cJSON *mv_json_read_file(mv_file_guard *guard, const char *path, mv_error *error) {
    return mv_json_read_commented(guard, path, NULL, error);
}
