#include "base/xml.h"

#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "base/words.h"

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
