/* One DICOM file: its transfer syntax, and the values of its elements. */
#ifndef MV_FORMAT_DICOM_FILE_H
#define MV_FORMAT_DICOM_FILE_H

#include "format/dicom_module.h"
#include "format/dicom_tags.h"
#include "format/header.h"

enum { MV_DICOM_START_BYTES = 132, MV_DICOM_TEXT_BYTES = 128 };

/* Loads the module, which lies beside the program or in ../libexec/mvrender. If that fails, the
 * message names the packages that it needs. */
const mv_dicom_module *mv_dicom_load_module(mv_error *error);

/* Whether a file that starts with these bytes is DICOM. */
bool mv_dicom_recognises(mv_bytes start);

/* A short text value without its padding. It must never reach a message. */
typedef struct {
    char text[MV_DICOM_TEXT_BYTES];
} mv_dicom_text;

/* A data set or an item of a sequence. If `item` is NULL, it has no elements. */
typedef struct {
    const mv_dicom_module *module;
    mv_dicom_item *item;
} mv_dicom_node;

typedef struct {
    mv_buffer mapped, inflated;
    mv_bytes data;                   /* the data set, inflated if need be */
    mv_dicom_text syntax, sop_class; /* UIDs; empty if the file does not give them */
    bool has_preamble, is_explicit, big_endian;
    mv_dicom_node root; /* once it is parsed */
    size_t parsed_size; /* the offset in `data` at which the pixels' element may start */
} mv_dicom_file;

/* Maps a file, and reads its file meta information. Close it even if this fails. */
bool mv_dicom_open(mv_file_guard *guard, mv_dicom_file *file, const char *path, mv_error *error);
/* Parses the data set, up to the pixels. */
bool mv_dicom_parse(mv_dicom_file *file, const mv_dicom_module *module, mv_error *error);
void mv_dicom_close(mv_dicom_file *file);

/* Puts a file's name before the message, unless `path` is the `dataset` that the user named. The
 * folders between the two are left out, since they are often named after patients. */
bool mv_dicom_error_context(mv_error *error, const char *dataset, const char *path);

/* The item after `previous` in a sequence of `parent`, or the first one. */
mv_dicom_node mv_dicom_next(mv_dicom_node parent, mv_dicom_tag tag, mv_dicom_node previous);
mv_dicom_node mv_dicom_first(mv_dicom_node parent, mv_dicom_tag tag);

#define MV_DICOM_FOR_EACH(node, parent, tag)                                                       \
    for (mv_dicom_node node = mv_dicom_first(parent, tag); node.item;                              \
         node = mv_dicom_next(parent, tag, node))

/* Each of these gives an empty result for a missing element. */
mv_dicom_value mv_dicom_get(mv_dicom_node node, mv_dicom_tag tag);
mv_dicom_text mv_dicom_text_of(mv_bytes value);
mv_dicom_text mv_dicom_get_text(mv_dicom_node node, mv_dicom_tag tag);

/* Whether the element's text is `term`, or contains it. Letter case is ignored. */
bool mv_dicom_is(mv_dicom_node node, mv_dicom_tag tag, const char *term);
bool mv_dicom_contains(mv_dicom_node node, mv_dicom_tag tag, const char *term);

/* Takes the next number off the front of a value, whether it is text or binary. Returns NaN if no
 * finite number is next. The thread must use the C locale. */
double mv_dicom_take_number(mv_dicom_value *value);
/* The element's first number, or `fallback`. */
double mv_dicom_get_number(mv_dicom_node node, mv_dicom_tag tag, double fallback);
/* Reads the first `count` numbers. Returns false if the element has fewer. */
bool mv_dicom_get_numbers(mv_dicom_node node, mv_dicom_tag tag, double *numbers, size_t count);

/* Appends a label to a list whose capacity is *capacity. Its name is the text of `name_tag`. */
bool mv_dicom_add_label(mv_label **labels, size_t *count, size_t *capacity, mv_label label,
                        mv_dicom_node node, mv_dicom_tag name_tag, mv_error *error);

#endif
