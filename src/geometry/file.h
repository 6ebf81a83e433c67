/* A geometry file or an overlay in memory. */
#ifndef MV_GEOMETRY_FILE_H
#define MV_GEOMETRY_FILE_H

#include "base/binary.h"
#include "format/format.h"

typedef struct {
    /* The file's path and first bytes. Text in UTF-16 has one byte there for each character. */
    mv_file_start head;
    mv_buffer stored, unpacked;
} mv_geometry_file;

/* Maps the file. Close it even if this fails. */
bool mv_geometry_file_open(const mv_context *context, const char *path, mv_geometry_file *file,
                           mv_error *error);

/* Inflates a gzip file, and turns UTF-16 into UTF-8 if the file is expected to be text. */
bool mv_geometry_file_unpack(mv_geometry_file *file, bool is_text, mv_error *error);

void mv_geometry_file_close(mv_geometry_file *file);

/* The contents of a file that has been unpacked. Zeros follow them. */
static inline const mv_buffer *mv_geometry_buffer(const mv_geometry_file *file) {
    return file->unpacked.bytes ? &file->unpacked : &file->stored;
}

static inline mv_bytes mv_geometry_contents(const mv_geometry_file *file) {
    return (mv_bytes){mv_geometry_buffer(file)->bytes, mv_geometry_buffer(file)->size};
}

/* Whether mv_start_text starts with the prefix, or the path ends in `ending` and perhaps .gz. Both
 * ignore letter case. */
bool mv_starts_with_text(const mv_file_start *head, const char *prefix);
bool mv_has_ending(const mv_file_start *head, const char *ending);

/* Fails unless the bytes can hold so many items. `what` names the items. */
bool mv_check_room(mv_bytes bytes, double count, size_t item_bytes, const char *what,
                   mv_error *error);

#endif
