#include "geometry/file.h"

#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "format/decompress.h"

enum { USUAL_BEST_RATIO = 32, LEAST_ROOM = 1 << 12 };

#define LARGEST_INFLATED ((size_t)UINT32_MAX)

/* Keeps one byte of each character, which is all of it where it is ASCII. */
static void narrow_utf16(mv_file_start *head) {
    size_t kept = 0;
    for (size_t i = 2 + (head->start[0] == 0xfe); i < head->start_size; i += 2)
        head->start[kept++] = head->start[i];
    memset(head->start + kept, 0, head->start_size - kept);
    head->start_size = kept;
}

bool mv_geometry_file_open(const mv_context *context, const char *path, mv_geometry_file *file,
                           mv_error *error) {
    *file = (mv_geometry_file){.head = {path, .context = context}};
    mv_file_start *head = &file->head;
    if (!mv_buffer_map(context->shared.guard, &file->stored, path, error))
        return false;
    mv_read_file_start(head, &file->stored);
    if (mv_is_utf16((mv_bytes){head->start, head->start_size}))
        narrow_utf16(head);
    return true;
}

/* No header gives the inflated size. The stream's last bytes give that of its last member, which is
 * usually the only one, but they are any number if the stream is cut short. */
static bool inflate_whole(mv_bytes stream, mv_buffer *out, mv_error *error) {
    size_t stated = stream.size > 4 ? mv_uint32_at(stream.bytes + stream.size - 4, false) : 0;
    size_t room = mv_larger(mv_smaller(stated, USUAL_BEST_RATIO * stream.size), LEAST_ROOM);
    for (;; room *= 4) {
        room = mv_smaller(room, LARGEST_INFLATED);
        if (!mv_buffer_create(out, room, error))
            return false;
        if (mv_decompress_into(MV_DEFLATE, stream, out->bytes, room, &out->size)) {
            memset(out->bytes + out->size, 0, MV_BUFFER_SLACK);
            return true;
        }
        size_t found = mv_inflate_start(stream, out->bytes, room);
        mv_buffer_release(out);
        if (found < room)
            return mv_fail(error, "the compressed data is cut short or damaged after %zu bytes",
                           found);
        if (room == LARGEST_INFLATED)
            return mv_fail(error, "it inflates to more than the limit of 4 GiB; gunzip it");
    }
}

bool mv_geometry_file_unpack(mv_geometry_file *file, bool is_text, mv_error *error) {
    if (file->head.is_gzip && !inflate_whole(file->head.whole, &file->unpacked, error))
        return false;
    if (!is_text || !mv_is_utf16(mv_geometry_contents(file)))
        return true;
    if (!file->head.is_gzip) /* a view, which releasing leaves alone */
        file->unpacked = (mv_buffer){file->stored.bytes, .size = file->stored.size};
    return mv_decode_utf16(&file->unpacked, error);
}

void mv_geometry_file_close(mv_geometry_file *file) {
    mv_buffer_release(&file->unpacked);
    mv_buffer_release(&file->stored);
}

bool mv_starts_with_text(const mv_file_start *head, const char *prefix) {
    return strncasecmp(mv_start_text(head), prefix, strlen(prefix)) == 0;
}

bool mv_has_ending(const mv_file_start *head, const char *ending) {
    char gzipped[32];
    snprintf(gzipped, sizeof gzipped, "%s.gz", ending);
    return mv_ends_with(head->path, ending) || mv_ends_with(head->path, gzipped);
}

bool mv_check_room(mv_bytes bytes, double count, size_t item_bytes, const char *what,
                   mv_error *error) {
    double needed = count * (double)item_bytes;
    return needed <= (double)bytes.size ||
           mv_fail(error, "too short: its %.0f %s need %.0f bytes, but only %zu are left", count,
                   what, needed, bytes.size);
}
