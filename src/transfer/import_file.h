/* Another program's file of colours or labels, read into memory. Messages omit the file's path. */
#ifndef MV_TRANSFER_IMPORT_FILE_H
#define MV_TRANSFER_IMPORT_FILE_H

#include "base/buffer.h"
#include "base/lines.h"

enum { MV_LUT_ENTRIES = 256 };

typedef struct {
    char *text;                        /* in UTF-8; NULL for MRIcron's binary .lut */
    uint8_t planes[3][MV_LUT_ENTRIES]; /* the red, green and blue of a binary .lut */
} mv_import_file;

/* The caller frees `file->text`. */
bool mv_import_file_read(mv_file_guard *guard, mv_import_file *file, const char *path,
                         mv_error *error);

/* Whether one of the `#` comments at the top starts with `heading`, in any letter case. */
bool mv_has_heading(const char *text, const char *heading);

/* Whether the file is a procedural (continuous) colour map of Slicer, which resembles Slicer's
 * label tables. */
bool mv_is_procedural(const mv_import_file *file);

/* These recognise and read MRIcron's .lut, binary or text. The colours come out in 0..1. */
bool mv_is_lut(const mv_import_file *file);
bool mv_read_lut(const mv_import_file *file, double colors[MV_LUT_ENTRIES][3], mv_error *error);

#endif
