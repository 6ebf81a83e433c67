#include "format/vtk_xml.h"

#include "base/words.h"
#include "base/xml.h"
#include "format/field.h"

enum { BIT = -1, NOT_NUMBERS = -2, APPENDED = -1 };

static const mv_spelling byte_orders[] = {{"LittleEndian", false}, {"BigEndian", true}};
static const mv_spelling header_types[] = {{"UInt32", 4}, {"UInt64", 8}};
static const mv_spelling compressors[] = {{"vtkZLibDataCompressor", MV_VTK_ZLIB},
                                          {"vtkLZ4DataCompressor", MV_VTK_LZ4},
                                          {"vtkLZMADataCompressor", MV_VTK_XZ}};
static const mv_spelling formats[] = {
    {"ascii", MV_VTK_ASCII}, {"binary", MV_VTK_BASE64}, {"appended", APPENDED}};
static const mv_spelling encodings[] = {{"base64", MV_VTK_BASE64}, {"raw", MV_VTK_RAW}};
static const mv_spelling types[] = {
    {"Int8", MV_INT8},       {"UInt8", MV_UINT8},     {"Int16", MV_INT16}, {"UInt16", MV_UINT16},
    {"Int32", MV_INT32},     {"UInt32", MV_UINT32},   {"Int64", MV_INT64}, {"UInt64", MV_UINT64},
    {"Float32", MV_FLOAT32}, {"Float64", MV_FLOAT64}, {"Bit", BIT},        {"String", NOT_NUMBERS},
};

bool mv_attribute_choice(const char **attributes, const char *name, mv_names spellings,
                         int *meaning, mv_error *error) {
    const char *text = mv_xml_attribute(attributes, name);
    if (!text || !*text)
        return true;
    const mv_spelling *found = mv_spelling_find(spellings, text);
    if (found)
        *meaning = found->meaning;
    return found || mv_fail_unknown(error, name, text, spellings);
}

static bool read_integer(const char **attributes, const char *name, long lowest, long *integer,
                         mv_error *error) {
    const char *text = mv_xml_attribute(attributes, name);
    return !text || (mv_parse_integers(text, integer, 1) && *integer >= lowest) ||
           mv_fail(error, "%s is '%.40s', and not a whole number from %ld up", name, text, lowest);
}

bool mv_vtk_xml_numbers(const char **attributes, const char *name, int count, double *numbers,
                        mv_error *error) {
    const char *text = mv_xml_attribute(attributes, name);
    return !text || mv_parse_numbers(text, numbers, count) == count ||
           mv_fail(error, "%s is '%.80s', and not %d numbers with decimal points", name, text,
                   count);
}

bool mv_vtk_xml_read_root(mv_vtk_xml *xml, const char **attributes, mv_error *error) {
    int big_endian = false, count_bytes = 4, compressor = MV_VTK_UNCOMPRESSED;
    bool ok =
        mv_attribute_choice(attributes, "byte_order", MV_NAMES(byte_orders), &big_endian, error) &&
        mv_attribute_choice(attributes, "header_type", MV_NAMES(header_types), &count_bytes,
                            error) &&
        mv_attribute_choice(attributes, "compressor", MV_NAMES(compressors), &compressor, error);
    xml->common = (mv_vtk_array){.compressor = (mv_vtk_compressor)compressor,
                                 .big_endian = big_endian,
                                 .count_bytes = (size_t)count_bytes};
    return ok;
}

bool mv_vtk_xml_read_array(const mv_vtk_xml *xml, const char **attributes, mv_bytes text,
                           mv_vtk_array *array, mv_error *error) {
    int type = NOT_NUMBERS,
        format = mv_xml_attribute(attributes, "offset") ? APPENDED : MV_VTK_ASCII;
    long components = 1, offset = 0;
    if (!mv_attribute_choice(attributes, "type", MV_NAMES(types), &type, error) ||
        !mv_attribute_choice(attributes, "format", MV_NAMES(formats), &format, error) ||
        !read_integer(attributes, "NumberOfComponents", 1, &components, error) ||
        (format == APPENDED && !read_integer(attributes, "offset", 0, &offset, error)))
        return false;
    *array = xml->common;
    array->type = type < 0 ? MV_UINT8 : (mv_type)type;
    array->is_bits = type == BIT;
    array->components = type == NOT_NUMBERS ? 0 : (size_t)components;
    array->is_appended = format == APPENDED;
    if (array->is_appended) {
        array->start = (size_t)offset;
    } else {
        array->encoding = (mv_vtk_encoding)format;
        array->start = (size_t)(text.bytes - xml->file.bytes);
        array->end = array->start + text.size;
    }
    return true;
}

bool mv_vtk_xml_read_appended(mv_vtk_xml *xml, const char **attributes, mv_bytes text,
                              mv_error *error) {
    int encoding = MV_VTK_BASE64;
    if (!mv_attribute_choice(attributes, "encoding", MV_NAMES(encodings), &encoding, error))
        return false;
    xml->appended_encoding = (mv_vtk_encoding)encoding;
    if (text.size && *text.bytes == '_')
        xml->appended_start = (size_t)(text.bytes + 1 - xml->file.bytes);
    return true;
}

bool mv_vtk_xml_locate(const mv_vtk_xml *xml, mv_vtk_array *array, mv_error *error) {
    if (!array->is_appended)
        return true;
    array->encoding = xml->appended_encoding;
    array->start += xml->appended_start;
    array->end = xml->file.size;
    return xml->appended_start ||
           mv_fail(error, "its arrays are appended, but it has no " MV_VTK_APPENDED_DATA
                          " that starts with '_'");
}
