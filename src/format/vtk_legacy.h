/* What VTK's legacy files have in common, whatever kind of data set they hold: their first lines,
 * their words, and the arrays that follow a line of words. */
#ifndef MV_FORMAT_VTK_LEGACY_H
#define MV_FORMAT_VTK_LEGACY_H

#include "format/vtk_array.h"

enum { MV_VTK_WORD_BYTES = 1024 };

typedef struct {
    char text[MV_VTK_WORD_BYTES];
} mv_vtk_word;

/* A position in a mapped file. */
typedef struct {
    mv_bytes file;
    size_t at;
    bool is_binary;
} mv_vtk_legacy;

/* Reads the file's first lines, up to the kind of its data set. */
bool mv_vtk_legacy_open(mv_vtk_legacy *legacy, mv_bytes file, mv_vtk_word *kind, mv_error *error);

/* The next word, with escapes such as %20 undone. It is empty at the end of the file. */
mv_vtk_word mv_vtk_legacy_word(mv_vtk_legacy *legacy);

/* Passes over the next word if it is this keyword, in any letter case. */
bool mv_vtk_legacy_accept(mv_vtk_legacy *legacy, const char *keyword);

bool mv_vtk_legacy_numbers(mv_vtk_legacy *legacy, int count, double *numbers, mv_error *error);
bool mv_vtk_legacy_count(mv_vtk_legacy *legacy, size_t *count, mv_error *error);

/* Locates the array that starts on the next line, and passes over it and its METADATA. `type` is
 * the file's word for it, or NULL for colours. An array that does not hold numbers gets no
 * components. */
bool mv_vtk_legacy_array(mv_vtk_legacy *legacy, const char *type, size_t components, size_t tuples,
                         mv_vtk_array *array, mv_error *error);

/* Receives an array of point, cell or field data, with its name and its number of tuples. */
typedef bool mv_vtk_array_visitor(void *user, const char *name, const mv_vtk_array *array,
                                  size_t tuples, mv_error *error);

/* Passes over what follows a keyword such as SCALARS, NORMALS or FIELD, and visits its arrays. They
 * have `tuples` tuples, except that those of a field state their own number. */
bool mv_vtk_legacy_attribute(mv_vtk_legacy *legacy, const char *keyword, size_t tuples,
                             mv_vtk_array_visitor *visitor, void *user, mv_error *error);

#endif
