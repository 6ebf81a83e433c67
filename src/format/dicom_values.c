/* DICOM: the values of elements, as text and as numbers. */
#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "format/dicom_file.h"

enum { MAX_LABELS = 1 << 16 };

mv_dicom_node mv_dicom_next(mv_dicom_node parent, mv_dicom_tag tag, mv_dicom_node previous) {
    if (parent.item)
        parent.item = parent.module->next_item(parent.item, tag, previous.item);
    return parent;
}

mv_dicom_node mv_dicom_first(mv_dicom_node parent, mv_dicom_tag tag) {
    return mv_dicom_next(parent, tag, (mv_dicom_node){0});
}

mv_dicom_value mv_dicom_get(mv_dicom_node node, mv_dicom_tag tag) {
    return node.item ? node.module->value(node.item, tag) : (mv_dicom_value){.vr = ""};
}

mv_dicom_text mv_dicom_text_of(mv_bytes value) {
    mv_dicom_text result = {""};
    while (value.size && *value.bytes == ' ')
        value = mv_bytes_after(value, 1);
    size_t length = 0;
    for (; length < value.size && length < sizeof result.text - 1 && value.bytes[length]; length++)
        result.text[length] = (char)value.bytes[length];
    while (length && result.text[length - 1] == ' ')
        result.text[--length] = '\0';
    return result;
}

mv_dicom_text mv_dicom_get_text(mv_dicom_node node, mv_dicom_tag tag) {
    mv_dicom_value value = mv_dicom_get(node, tag);
    return mv_dicom_text_of((mv_bytes){value.bytes, value.size});
}

bool mv_dicom_is(mv_dicom_node node, mv_dicom_tag tag, const char *term) {
    return strcasecmp(mv_dicom_get_text(node, tag).text, term) == 0;
}

bool mv_dicom_contains(mv_dicom_node node, mv_dicom_tag tag, const char *term) {
    return strcasestr(mv_dicom_get_text(node, tag).text, term) != NULL;
}

static void drop_bytes(mv_dicom_value *value, size_t count) {
    count = count < value->size ? count : value->size;
    value->bytes += count;
    value->size -= count;
}

static double take_decimal(mv_dicom_value *value) {
    const uint8_t *separator = memchr(value->bytes, '\\', value->size);
    size_t length = separator ? (size_t)(separator - value->bytes) : value->size;
    mv_dicom_text number = mv_dicom_text_of((mv_bytes){value->bytes, length});
    drop_bytes(value, length + 1);
    char *comma = strchr(number.text, ','), *end;
    if (comma) /* some writers follow their locale */
        *comma = '.';
    double result = strtod(number.text, &end);
    return end > number.text && !*end ? result : NAN;
}

static double take_binary(mv_dicom_value *value, mv_type type) {
    size_t width = mv_types[type].bytes;
    double result = value->size < width ? NAN : mv_voxel_at(value->bytes, type, 0);
    drop_bytes(value, width);
    return result;
}

double mv_dicom_take_number(mv_dicom_value *value) {
    static const struct {
        const char *vr;
        mv_type type;
    } binary[] = {{"US", MV_UINT16}, {"OW", MV_UINT16},  {"SS", MV_INT16},  {"UL", MV_UINT32},
                  {"SL", MV_INT32},  {"FL", MV_FLOAT32}, {"FD", MV_FLOAT64}};
    if (!value->size)
        return NAN;
    int row = mv_names_find(MV_NAMES(binary), value->vr);
    double result = row < 0 ? take_decimal(value) : take_binary(value, binary[row].type);
    return isfinite(result) ? result : NAN;
}

double mv_dicom_get_number(mv_dicom_node node, mv_dicom_tag tag, double fallback) {
    double number;
    return mv_dicom_get_numbers(node, tag, &number, 1) ? number : fallback;
}

bool mv_dicom_get_numbers(mv_dicom_node node, mv_dicom_tag tag, double *numbers, size_t count) {
    mv_dicom_value value = mv_dicom_get(node, tag);
    for (size_t i = 0; i < count; i++)
        if (isnan(numbers[i] = mv_dicom_take_number(&value)))
            return false;
    return true;
}

/* DICOM's most common character sets are UTF-8 and Latin-1. A name in another, which may have
 * escape bytes, is left out. */
static bool decode_name(const char *text, char **name, mv_error *error) {
    *name = mv_decode_unicode((mv_bytes){(const uint8_t *)text, strlen(text)}, error);
    return *name || error->fault == MV_BAD_INPUT;
}

bool mv_dicom_add_label(mv_label **labels, size_t *count, size_t *capacity, mv_label label,
                        mv_dicom_node node, mv_dicom_tag name_tag, mv_error *error) {
    if (*count == MAX_LABELS)
        return mv_fail(error, "it has more than %d segments or structures", MAX_LABELS);
    mv_dicom_text name = mv_dicom_get_text(node, name_tag);
    if (!mv_reserve((void *)labels, capacity, *count + 1, sizeof label, error) ||
        (*name.text && !decode_name(name.text, &label.name, error)))
        return false;
    (*labels)[(*count)++] = label;
    return true;
}
