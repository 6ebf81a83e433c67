#include "base/xml.h"

#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "base/words.h"
#include <ctype.h>

typedef struct {
    XML_Parser parser;
    const mv_xml_visitor *visitor;
    char *text;
    size_t size, capacity;
    bool ok;
    mv_error *error;
} visit_state;

static const char *local_name(const char *name) {
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void stop_unless(visit_state *state, bool ok) {
    if (!(state->ok = ok))
        XML_StopParser(state->parser, XML_FALSE);
}

static void on_text(void *user, const char *text, int length) {
    visit_state *state = user;
    stop_unless(state, state->ok && mv_reserve(&state->text, &state->capacity,
                                               state->size + (size_t)length + 1, 1, state->error));
    if (!state->ok)
        return;
    memcpy(state->text + state->size, text, (size_t)length);
    state->size += (size_t)length;
    state->text[state->size] = '\0';
}

static void on_start(void *user, const char *name, const char **attributes) {
    visit_state *state = user;
    state->size = 0;
    stop_unless(state, state->ok && state->visitor->start(state->visitor->user, local_name(name),
                                                          attributes, state->error));
}

static void on_end(void *user, const char *name) {
    visit_state *state = user;
    on_text(state, "", 0);
    stop_unless(state, state->ok && state->visitor->end(state->visitor->user, local_name(name),
                                                        state->text, state->error));
    state->size = 0;
}

bool mv_xml_visit(mv_bytes document, const mv_xml_visitor *visitor, bool *is_whole,
                  mv_error *error) {
    *is_whole = false;
    char *text = mv_decode_unicode(document, error);
    if (!text)
        return error->fault == MV_BAD_INPUT;
    visit_state state = {XML_ParserCreate("UTF-8"), visitor, .ok = true, .error = error};
    if (state.parser) {
        XML_SetUserData(state.parser, &state);
        XML_SetElementHandler(state.parser, on_start, on_end);
        XML_SetCharacterDataHandler(state.parser, on_text);
        const char *start = mv_trim(text);
        int length = (int)fmin((double)strlen(start), 1 << 30);
        *is_whole = XML_Parse(state.parser, start, length, XML_TRUE) == XML_STATUS_OK;
    }
    if (!state.parser || XML_GetErrorCode(state.parser) == XML_ERROR_NO_MEMORY)
        state.ok = mv_fail_memory(error, 0);
    XML_ParserFree(state.parser);
    free(state.text);
    free(text);
    return state.ok;
}

enum { LONGEST_TAG = 16 << 20 };

typedef struct {
    mv_bytes rest; /* the document after the tag that is being parsed */
    const char *last;
    mv_xml_tag_visitor *visitor;
    void *user;
    int depth;
    bool ok, is_done;
    mv_error *error;
} tag_state;

static mv_bytes from_next_tag(mv_bytes text) {
    const uint8_t *tag = memchr(text.bytes, '<', text.size);
    return mv_bytes_after(text, tag ? (size_t)(tag - text.bytes) : text.size);
}

/* The length of the tag, comment or declaration that the text starts with; 0 if it does not end. */
static size_t markup_length(mv_bytes text) {
    if (text.size >= 4 && memcmp(text.bytes, "<!--", 4) == 0) {
        const uint8_t *end = memmem(text.bytes, text.size, "-->", 3);
        return end ? (size_t)(end + 3 - text.bytes) : 0;
    }
    uint8_t quote = 0;
    for (size_t i = 0; i < text.size && i < LONGEST_TAG; i++) {
        uint8_t c = text.bytes[i];
        if (!quote && c == '>')
            return i + 1;
        if (quote ? c == quote : c == '"' || c == '\'')
            quote = quote ? 0 : c;
    }
    return 0;
}

static void on_start_tag(void *user, const char *name, const char **attributes) {
    tag_state *state = user;
    while (state->rest.size && isspace(*state->rest.bytes))
        state->rest = mv_bytes_after(state->rest, 1);
    mv_bytes text = state->rest;
    state->is_done = strcmp(local_name(name), state->last) == 0;
    if (!state->is_done) {
        state->rest = from_next_tag(text);
        text.size -= state->rest.size;
        while (text.size && isspace(text.bytes[text.size - 1]))
            text.size--;
    }
    state->ok = state->visitor(state->user, local_name(name), attributes, state->depth++, text,
                               state->error);
}

static void on_end_tag(void *user, const char *name) {
    (void)name;
    tag_state *state = user;
    state->is_done |= --state->depth == 0;
}

/* Expat gets one whole tag at a time, and so reports it at once. It never sees comments or
 * declarations. */
static bool parse_next_tag(XML_Parser parser, tag_state *state, mv_bytes document) {
    mv_bytes tag = from_next_tag(state->rest);
    size_t length = markup_length(tag);
    if (!length)
        return mv_fail(state->error, "too short: it ends within its XML");
    state->rest = mv_bytes_after(tag, length);
    if (tag.bytes[1] == '!' || tag.bytes[1] == '?' ||
        XML_Parse(parser, (const char *)tag.bytes, (int)length, XML_FALSE) == XML_STATUS_OK)
        return state->ok;
    if (XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY)
        return mv_fail_memory(state->error, 0);
    return mv_fail(state->error, "its XML is damaged in the tag at byte %zu: %s",
                   document.size - tag.size, XML_ErrorString(XML_GetErrorCode(parser)));
}

bool mv_xml_visit_tags(mv_bytes document, const char *last, mv_xml_tag_visitor *visitor, void *user,
                       mv_error *error) {
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        return mv_fail_memory(error, 0);
    tag_state state = {document, last, visitor, user, .ok = true, .error = error};
    XML_SetUserData(parser, &state);
    XML_SetElementHandler(parser, on_start_tag, on_end_tag);
    bool ok = true;
    while (ok && !state.is_done)
        ok = parse_next_tag(parser, &state, document);
    XML_ParserFree(parser);
    return ok;
}

const char *mv_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(attributes[0]), name) == 0)
            return attributes[1];
    return NULL;
}

double mv_xml_number(const char **attributes, const char *name, double otherwise) {
    const char *text = mv_xml_attribute(attributes, name);
    double number;
    return text && mv_parse_numbers(text, &number, 1) == 1 && isfinite(number) ? number : otherwise;
}
