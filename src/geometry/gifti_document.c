#include "geometry/gifti_document.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/memory.h"
#include "base/words.h"
#include "base/xml.h"
#include "format/decompress.h"
#include "format/field.h"
#include "format/text_voxels.h"
#include "format/vtk_xml.h"
#include "geometry/builder.h"

enum { ASCII, BASE64, DEFLATED_BASE64, EXTERNAL };
enum { MAX_DIMENSIONS = 6, LARGEST_DOCUMENT = 1 << 30 };

static const mv_spelling intents[] = {
    {"NIFTI_INTENT_POINTSET", MV_GIFTI_POINTS},
    {"NIFTI_INTENT_TRIANGLE", MV_GIFTI_TRIANGLES},
    {"NIFTI_INTENT_LABEL", MV_GIFTI_LABELS},
    {"NIFTI_INTENT_RGB_VECTOR", MV_GIFTI_COLORS},
    {"NIFTI_INTENT_RGBA_VECTOR", MV_GIFTI_COLORS},
    {"NIFTI_INTENT_NODE_INDEX", MV_GIFTI_NODE_INDICES},
};
static const mv_spelling types[] = {
    {"NIFTI_TYPE_FLOAT32", MV_FLOAT32}, {"NIFTI_TYPE_INT32", MV_INT32},
    {"NIFTI_TYPE_UINT8", MV_UINT8},     {"NIFTI_TYPE_FLOAT64", MV_FLOAT64},
    {"NIFTI_TYPE_INT8", MV_INT8},       {"NIFTI_TYPE_INT16", MV_INT16},
    {"NIFTI_TYPE_UINT16", MV_UINT16},   {"NIFTI_TYPE_UINT32", MV_UINT32},
    {"NIFTI_TYPE_INT64", MV_INT64},     {"NIFTI_TYPE_UINT64", MV_UINT64},
};
static const mv_spelling encodings[] = {{"ASCII", ASCII},
                                        {"Base64Binary", BASE64},
                                        {"GZipBase64Binary", DEFLATED_BASE64},
                                        {"ExternalFileBinary", EXTERNAL}};
static const mv_spelling byte_orders[] = {{"LittleEndian", false}, {"BigEndian", true}};
static const mv_spelling index_orders[] = {{"RowMajorOrder", false}, {"ColumnMajorOrder", true}};
static const char *const centre_keys[] = {"VolGeomC_R", "VolGeomC_A", "VolGeomC_S"};

typedef struct {
    mv_gifti *gifti;
    mv_gifti_array *array; /* the one whose element is open; or NULL */
    mv_vec centre;         /* from the metadata of the whole file */
    char key[16];          /* the name of the item of metadata that is open */
    bool leads_to_scanner; /* of the transform that is open */
    mv_label label;        /* the one whose element is open */
} gifti_parser;

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

static bool read_shape(mv_gifti_array *array, const char **attributes, mv_error *error) {
    double dimensions = mv_xml_number(attributes, "Dimensionality", 1), sizes[2] = {1, 1};
    for (int d = 0; d == 0 || (d < dimensions && d < MAX_DIMENSIONS); d++) {
        char name[] = {'D', 'i', 'm', (char)('0' + d), '\0'};
        double size = mv_xml_number(attributes, name, -1);
        sizes[d > 0] *= size;
        if (size < (d > 0) || size != floor(size) || sizes[0] * sizes[1] > 3.0 * MV_MAX_VERTICES ||
            sizes[d > 0] > MV_MAX_VERTICES)
            return mv_fail(error, "its %s is missing, or no size within the limit of %d", name,
                           MV_MAX_VERTICES);
    }
    /* Some programs write a row of values where the format has a column. */
    bool is_row =
        sizes[0] == 1 && (array->intent == MV_GIFTI_VALUES || array->intent == MV_GIFTI_LABELS);
    array->rows = (size_t)sizes[is_row];
    array->columns = (size_t)sizes[!is_row];
    return true;
}

static bool start_array(gifti_parser *parser, const char **attributes, mv_error *error) {
    mv_gifti *gifti = parser->gifti;
    if (!mv_reserve(&gifti->arrays, &gifti->array_room, gifti->array_count + 1,
                    sizeof *gifti->arrays, error))
        return false;
    const char *intent_name = mv_xml_attribute(attributes, "Intent"),
               *external = mv_xml_attribute(attributes, "ExternalFileName");
    const mv_spelling *intent =
        intent_name ? mv_spelling_find(MV_NAMES(intents), intent_name) : NULL;
    int type = MV_FLOAT32, encoding = ASCII, big_endian = false, is_column_major = false;
    bool ok =
        mv_attribute_choice(attributes, "DataType", MV_NAMES(types), &type, error) &&
        mv_attribute_choice(attributes, "Encoding", MV_NAMES(encodings), &encoding, error) &&
        mv_attribute_choice(attributes, "Endian", MV_NAMES(byte_orders), &big_endian, error) &&
        mv_attribute_choice(attributes, "ArrayIndexingOrder", MV_NAMES(index_orders),
                            &is_column_major, error);
    mv_gifti_array *array = parser->array = &gifti->arrays[gifti->array_count++];
    *array = (mv_gifti_array){
        intent ? (mv_gifti_intent)intent->meaning : MV_GIFTI_VALUES,
        (mv_type)type,
        encoding,
        big_endian,
        is_column_major,
        .offset = (size_t)mv_clamp(mv_xml_number(attributes, "ExternalFileOffset", 0), 0, 1e18),
        .centre = parser->centre,
    };
    return ok && read_shape(array, attributes, error) &&
           (encoding != EXTERNAL || !external || (array->data = mv_format(error, "%s", external)));
}

static bool start_element(void *user, const char *name, const char **attributes, mv_error *error) {
    gifti_parser *parser = user;
    if (is(name, "DataArray"))
        return start_array(parser, attributes, error) ||
               mv_error_context(error, "array %zu", parser->gifti->array_count);
    return !is(name, "Label") || mv_label_from_xml(&parser->label, attributes) ||
           mv_fail(error, "label %zu of its table has no Key", parser->gifti->label_count + 1);
}

static bool end_label(gifti_parser *parser, const char *text, mv_error *error) {
    mv_gifti *gifti = parser->gifti;
    mv_label label = parser->label;
    if (!mv_reserve(&gifti->labels, &gifti->label_room, gifti->label_count + 1, sizeof label,
                    error) ||
        (*text && !(label.name = mv_format(error, "%s", text))))
        return false;
    gifti->labels[gifti->label_count++] = label;
    return true;
}

static bool end_value(gifti_parser *parser, const char *text, mv_error *error) {
    mv_gifti_array *array = parser->array;
    int axis = mv_names_find(MV_NAMES(centre_keys), parser->key);
    if (axis >= 0)
        return mv_parse_numbers(text, &(array ? &array->centre : &parser->centre)->at[axis], 1) ==
                   1 ||
               mv_fail(error, "its %s is '%.40s', and not a number", parser->key, text);
    return !array || array->name || !*text || !is(parser->key, "Name") ||
           (array->name = mv_format(error, "%s", text));
}

static bool end_matrix(mv_gifti_array *array, char *text, mv_error *error) {
    double rows[4][4];
    for (char *c = text; (c = strpbrk(c, "\r\n"));)
        *c = ' ';
    if (mv_parse_numbers(text, (double *)rows, 16) != 16)
        return mv_fail(error, "its MatrixData is not 16 numbers");
    for (int a = 0; a < 4; a++)
        *(a < 3 ? &array->to_scanner.axis[a] : &array->to_scanner.origin) =
            mv_vec_of(rows[0][a], rows[1][a], rows[2][a]);
    array->has_matrix = true;
    return true;
}

static bool end_element(void *user, const char *name, char *text, mv_error *error) {
    gifti_parser *parser = user;
    mv_gifti_array *array = parser->array;
    text = mv_trim(text);
    bool is_scanner = is(text, "NIFTI_XFORM_SCANNER_ANAT");
    if (is(name, "Label"))
        return end_label(parser, text, error);
    if (is(name, "Value"))
        return end_value(parser, text, error);
    if (is(name, "Name"))
        snprintf(parser->key, sizeof parser->key, "%s", text);
    else if (is(name, "TransformedSpace"))
        parser->leads_to_scanner = is_scanner;
    else if (is(name, "DataArray"))
        parser->array = NULL;
    else if (array && is(name, "DataSpace"))
        array->is_in_scanner |= is_scanner;
    else if (array && is(name, "MatrixData") && parser->leads_to_scanner && !array->has_matrix)
        return end_matrix(array, text, error);
    else if (array && is(name, "Data") && !array->data)
        return (array->data = mv_format(error, "%s", text)) != NULL;
    return true;
}

bool mv_gifti_parse(const mv_geometry_file *file, mv_gifti *gifti, mv_error *error) {
    *gifti = (mv_gifti){.head = &file->head};
    gifti_parser parser = {.gifti = gifti};
    bool is_whole;
    if (mv_geometry_contents(file).size > LARGEST_DOCUMENT)
        return mv_fail(error, "is larger than the limit of %d MiB", LARGEST_DOCUMENT >> 20);
    return mv_xml_visit(mv_geometry_contents(file),
                        &(mv_xml_visitor){start_element, end_element, &parser}, &is_whole, error) &&
           (is_whole || mv_fail(error, "its XML is cut short or damaged, after %zu whole arrays",
                                gifti->array_count - (parser.array != NULL)));
}

void mv_gifti_release(mv_gifti *gifti) {
    for (size_t i = 0; i < gifti->array_count; i++) {
        free(gifti->arrays[i].name);
        free(gifti->arrays[i].data);
    }
    for (size_t i = 0; i < gifti->label_count; i++)
        free(gifti->labels[i].name);
    free(gifti->arrays);
    free(gifti->labels);
}

static bool decode_base64(mv_bytes text, mv_buffer *out, mv_error *error) {
    mv_buffer unwrapped = {0};
    bool ok = mv_base64_unwrap(&text, &unwrapped, error);
    while (text.size && text.bytes[text.size - 1] == '=')
        text.size--;
    ok = ok && mv_buffer_create(out, mv_base64_capacity(text.size), error) &&
         (mv_base64_decode(text, 0, out->size, out->bytes) ||
          mv_fail(error, "its base64 is damaged"));
    mv_buffer_release(&unwrapped);
    return ok;
}

static bool map_external(const mv_file_start *head, const char *name, mv_path_list *files,
                         mv_buffer *out, mv_error *error) {
    char *path = mv_path_beside(head->path, name, error);
    bool ok = path && mv_path_list_add(files, "", path, error) &&
              (mv_buffer_map(head->context->shared.guard, out, path, error) ||
               mv_error_context(error, "data file %s", path));
    free(path);
    return ok;
}

/* Gives the array's values as binary data. Those of text are doubles, in this machine's order. */
static bool load(const mv_file_start *head, const mv_gifti_array *array, size_t bytes,
                 mv_path_list *files, mv_buffer *out, mv_error *error) {
    const char *data = array->data ? array->data : "";
    mv_bytes text = {(const uint8_t *)data, strlen(data)};
    if (array->encoding == ASCII)
        return mv_decode_text(MV_ASCII, text, MV_FLOAT64, bytes, out, error);
    if (array->encoding == EXTERNAL)
        return map_external(head, data, files, out, error);
    if (array->encoding == BASE64 || !bytes)
        return decode_base64(bytes ? text : (mv_bytes){text.bytes, 0}, out, error);
    mv_buffer deflated = {0};
    bool ok = decode_base64(text, &deflated, error) &&
              mv_decompress(MV_DEFLATE, (mv_bytes){deflated.bytes, deflated.size}, bytes,
                            head->context, out, error);
    mv_buffer_release(&deflated);
    return ok;
}

double *mv_gifti_decode(const mv_gifti *gifti, const mv_gifti_array *array, mv_path_list *files,
                        mv_error *error) {
    bool is_text = array->encoding == ASCII, is_external = array->encoding == EXTERNAL;
    mv_type type = is_text ? MV_FLOAT64 : array->type;
    bool big_endian = is_text ? mv_needs_swap(false) : array->big_endian;
    size_t count = array->rows * array->columns, width = mv_types[type].bytes;
    mv_buffer stored = {0};
    double *values = NULL;
    if (load(gifti->head, array, count * width, files, &stored, error)) {
        mv_bytes data =
            mv_bytes_after((mv_bytes){stored.bytes, stored.size}, is_external ? array->offset : 0);
        if (mv_check_room(data, (double)count, width, "values", error) &&
            (is_external || data.size < (count + 1) * width ||
             mv_fail(error, "too long: its size and type call for %zu bytes, but it has %zu",
                     count * width, data.size)))
            values = mv_geometry_alloc(count, sizeof *values, error);
        for (size_t i = 0; values && i < count; i++) {
            size_t to =
                array->is_column_major ? i % array->rows * array->columns + i / array->rows : i;
            values[to] = mv_number_at(data.bytes + i * width, type, big_endian);
        }
    }
    if (values && !mv_buffer_check(&stored, error)) {
        free(values);
        values = NULL;
    }
    mv_buffer_release(&stored);
    if (!values)
        mv_error_prefix(error, "array %zu", (size_t)(array - gifti->arrays) + 1);
    return values;
}
