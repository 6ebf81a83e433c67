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
} visit;

static const char *local_name(const char *name) {
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void go_on_if(visit *it, bool ok) {
    if (!(it->ok = ok))
        XML_StopParser(it->parser, XML_FALSE);
}

static void on_text(void *user, const char *text, int length) {
    visit *it = user;
    go_on_if(it, it->ok && mv_reserve(&it->text, &it->capacity, it->size + (size_t)length + 1, 1,
                                      it->error));
    if (!it->ok)
        return;
    memcpy(it->text + it->size, text, (size_t)length);
    it->size += (size_t)length;
    it->text[it->size] = '\0';
}

static void on_start(void *user, const char *name, const char **attributes) {
    visit *it = user;
    it->size = 0;
    go_on_if(it, it->ok && it->visitor->start(it->visitor->user, local_name(name), attributes,
                                              it->error));
}

static void on_end(void *user, const char *name) {
    visit *it = user;
    on_text(it, "", 0);
    go_on_if(it,
             it->ok && it->visitor->end(it->visitor->user, local_name(name), it->text, it->error));
    it->size = 0;
}

bool mv_xml_visit(mv_bytes document, const mv_xml_visitor *visitor, bool *is_whole,
                  mv_error *error) {
    *is_whole = false;
    char *text = mv_decode_unicode(document, error);
    if (!text)
        return error->fault == MV_BAD_INPUT;
    visit it = {XML_ParserCreate("UTF-8"), visitor, .ok = true, .error = error};
    if (it.parser) {
        XML_SetUserData(it.parser, &it);
        XML_SetElementHandler(it.parser, on_start, on_end);
        XML_SetCharacterDataHandler(it.parser, on_text);
        const char *start = mv_trim(text);
        int length = (int)fmin((double)strlen(start), 1 << 30);
        *is_whole = XML_Parse(it.parser, start, length, XML_TRUE) == XML_STATUS_OK;
    }
    if (!it.parser || XML_GetErrorCode(it.parser) == XML_ERROR_NO_MEMORY)
        it.ok = mv_fail_memory(error, 0);
    XML_ParserFree(it.parser);
    free(it.text);
    free(text);
    return it.ok;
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
