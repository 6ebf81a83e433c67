#include <string.h>

#include "base/memory.h"
#include "format/decompress.h"
#include "format/format.h"

void mv_read_file_start(mv_file_start *file, const mv_buffer *stored) {
    file->whole = (mv_bytes){stored->bytes, stored->size};
    file->is_gzip = mv_is_gzip(file->whole);
    file->start_size = mv_smaller(stored->size, MV_FILE_START_BYTES);
    if (file->is_gzip)
        file->start_size = mv_inflate_start(file->whole, file->start, MV_FILE_START_BYTES);
    else
        memcpy(file->start, stored->bytes, file->start_size);
}

const char *mv_start_text(const mv_file_start *file) {
    const char *text = (const char *)file->start;
    return text + strspn(text, "\ufeff \t\r\n");
}

bool mv_check_not_empty(const mv_file_start *file, mv_error *error) {
    return file->start_size ||
           mv_fail(error, file->is_gzip ? "the compressed data is empty, cut short or damaged"
                                        : "the file is empty");
}
