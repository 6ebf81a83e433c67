/* NIfTI: the names of labels that some programs keep between the header and the voxels. */
#include <stdlib.h>
#include <string.h>

#include "base/binary.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/words.h"
#include "base/xml.h"
#include "format/decompress.h"
#include "format/nifti.h"

enum { FLAG_BYTES = 4, EXTENSION_HEAD_BYTES = 8 };

typedef struct {
    mv_header *header;
    size_t capacity;
    mv_label label; /* of the element that is open */
    bool has_key, is_past_table;
} table_parser;

static bool start_label(void *user, const char *name, const char **attributes, mv_error *error) {
    (void)error;
    table_parser *table = user;
    table->has_key = mv_label_from_xml(&table->label, attributes) && table->label.number &&
                     strcmp(name, "Label") == 0;
    return true;
}

/* A file with several volumes has a table for each, and the first is taken. */
static bool end_label(void *user, const char *name, char *text, mv_error *error) {
    table_parser *table = user;
    mv_header *header = table->header;
    table->is_past_table |= strcmp(name, "LabelTable") == 0;
    if (strcmp(name, "Label") != 0 || !table->has_key || table->is_past_table)
        return true;
    text = mv_trim(text);
    if (!mv_reserve(&header->segments, &table->capacity, header->segment_count + 1,
                    sizeof *header->segments, error) ||
        (*text && !(table->label.name = mv_format(error, "%s", text))))
        return false;
    header->segments[header->segment_count++] = table->label;
    return true;
}

/* Looks in the header's extensions for the label table of Connectome Workbench's XML.
 * TotalSegmentator writes that too, but under another extension code, so the code is ignored. */
static bool read_extensions(mv_bytes rest, mv_header *header, mv_error *error) {
    while (rest.size > EXTENSION_HEAD_BYTES && !header->segment_count) {
        uint32_t size = mv_uint32_at(rest.bytes, header->big_endian);
        if (size < EXTENSION_HEAD_BYTES || size > rest.size)
            break;
        mv_bytes text = {rest.bytes + EXTENSION_HEAD_BYTES, size - EXTENSION_HEAD_BYTES};
        text.size = strnlen((const char *)text.bytes, text.size);
        table_parser table = {.header = header};
        bool is_whole = true;
        if (memmem(text.bytes, text.size, "<LabelTable", strlen("<LabelTable")) &&
            !mv_xml_visit(text, &(mv_xml_visitor){start_label, end_label, &table}, &is_whole,
                          error))
            return false;
        if (!is_whole && !table.is_past_table)
            return mv_header_add_warning(
                header, error,
                "the table of labels in its extension is damaged after %zu "
                "of them",
                header->segment_count);
        rest = mv_bytes_after(rest, size);
    }
    return true;
}

/* The first of the four bytes after the header says whether extensions follow. MRIcron puts plain
 * text after those bytes without setting the flag. */
bool mv_nifti_read_labels(const mv_file_start *file, size_t size, size_t end, mv_header *header,
                          mv_error *error) {
    size_t start = size + FLAG_BYTES;
    bool has_extensions = file->start[size];
    if (end <= start || end > MV_LARGEST_TABLE || (!has_extensions && !file->start[start]))
        return true;
    char *text = mv_alloc(end + 1, 1, error);
    if (!text)
        return false;
    size_t found = end < file->whole.size ? end : file->whole.size;
    if (file->is_gzip)
        found = mv_inflate_start(file->whole, (uint8_t *)text, end);
    else
        memcpy(text, file->whole.bytes, found);
    if (!has_extensions) {
        header->label_text = memmove(text, text + start, found > start ? found + 1 - start : 1);
        return true;
    }
    bool ok =
        read_extensions(mv_bytes_after((mv_bytes){(uint8_t *)text, found}, start), header, error);
    free(text);
    return ok;
}
