/* What VTK's XML files have in common: the root element, the data arrays, and the appended data. */
#ifndef MV_FORMAT_VTK_XML_H
#define MV_FORMAT_VTK_XML_H

#include "base/text.h"
#include "format/vtk_array.h"

/* The name of the element at which a file stops being XML. */
#define MV_VTK_APPENDED_DATA "AppendedData"

typedef struct {
    mv_bytes file;
    mv_vtk_array common;   /* what the root element says of all arrays */
    size_t appended_start; /* the offset of the appended data in the file; 0 if there is none */
    mv_vtk_encoding appended_encoding;
} mv_vtk_xml;

/* Each of these takes an element's attributes, and its text as mv_xml_visit_tags gives it. An array
 * that does not hold numbers gets no components. */
bool mv_vtk_xml_read_root(mv_vtk_xml *xml, const char **attributes, mv_error *error);
bool mv_vtk_xml_read_array(const mv_vtk_xml *xml, const char **attributes, mv_bytes text,
                           mv_vtk_array *array, mv_error *error);
bool mv_vtk_xml_read_appended(mv_vtk_xml *xml, const char **attributes, mv_bytes text,
                              mv_error *error);

/* Call this once for each array, after the last element. It locates an array that is appended. */
bool mv_vtk_xml_locate(const mv_vtk_xml *xml, mv_vtk_array *array, mv_error *error);

/* Reads an attribute of any XML by a table of mv_spelling. If the attribute is absent or empty,
 * *meaning stays as it is. */
bool mv_attribute_choice(const char **attributes, const char *name, mv_names spellings,
                         int *meaning, mv_error *error);

/* Reads an attribute of `count` numbers. If it is absent, the numbers stay as they are. */
bool mv_vtk_xml_numbers(const char **attributes, const char *name, int count, double *numbers,
                        mv_error *error);

#endif
