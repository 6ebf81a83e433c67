/* XML, through Expat. */
#ifndef MV_BASE_XML_H
#define MV_BASE_XML_H

#include "base/buffer.h"

/* The callbacks for the start and the end of each element. Names come without their namespace
 * prefixes. `text` is what stands between the previous tag and the end tag, and the callback may
 * change it. */
typedef struct {
    bool (*start)(void *user, const char *name, const char **attributes, mv_error *error);
    bool (*end)(void *user, const char *name, char *text, mv_error *error);
    void *user;
} mv_xml_visitor;

/* Visits the document's elements. Where the document is not well formed, this stops without
 * failing, and *is_whole is false. */
bool mv_xml_visit(mv_bytes document, const mv_xml_visitor *visitor, bool *is_whole,
                  mv_error *error);

/* The callback for a start tag. `depth` is 0 for the root. `text` is the part of the document from
 * the tag to the next one, without the white space around it. */
typedef bool mv_xml_tag_visitor(void *user, const char *name, const char **attributes, int depth,
                                mv_bytes text, mv_error *error);

/* Visits the start tags of a document in UTF-8 whose text is bulk data, which is neither copied nor
 * checked. The visit ends at an element named `last`, whose text is all the rest of the document.
 * Up to there, the tags must be well formed. */
bool mv_xml_visit_tags(mv_bytes document, const char *last, mv_xml_tag_visitor *visitor, void *user,
                       mv_error *error);

/* An attribute's value, or NULL. */
const char *mv_xml_attribute(const char **attributes, const char *name);

/* An attribute's value if that is a finite number, or else `otherwise`. */
double mv_xml_number(const char **attributes, const char *name, double otherwise);

#endif
