#include "format/payload.h"

#include <string.h>

#include "base/binary.h"
#include "base/parallel.h"
#include "format/decompress.h"
#include "format/text_voxels.h"

static bool skip_lines(mv_bytes *rest, size_t lines, mv_error *error) {
    for (size_t line = 0; line < lines; line++) {
        const uint8_t *end = memchr(rest->bytes, '\n', rest->size);
        if (!end)
            return mv_fail(error, "it ends after %zu of the %zu lines to skip", line, lines);
        *rest = mv_bytes_after(*rest, (size_t)(end + 1 - rest->bytes));
    }
    return true;
}

/* Bytes after the voxels are ignored, unless there are exactly as many as a longer axis or a wider
 * type would take. In that case the header is wrong, and the picture would be too. */
static bool check_surplus(const mv_header *header, size_t bytes, size_t surplus, mv_error *error) {
    enum { LINE_ENDS = 8 };
    for (int a = 0; !header->payload.is_excerpt && surplus > LINE_ENDS && a < header->axis_count;
         a++)
        if (bytes % header->axes[a].size == 0 && surplus % (bytes / header->axes[a].size) == 0)
            return mv_fail(
                error,
                "too long: expected %zu bytes of voxels, found %zu; check the size and the type",
                bytes, bytes + surplus);
    return true;
}

/* Detects an LF to CR LF conversion: every LF has a CR before it, and those CRs are exactly the
 * surplus bytes. Data that ends in LF does not count, since a line end after the last voxel could
 * match by chance. */
static bool has_converted_line_ends(mv_bytes stored, size_t bytes) {
    const uint8_t *end = stored.bytes + stored.size;
    size_t count = 0;
    for (const uint8_t *at = stored.bytes; (at = memchr(at, '\n', (size_t)(end - at)));
         at++, count++)
        if (at == stored.bytes || at[-1] != '\r')
            return false;
    return count == stored.size - bytes && end[-1] != '\n';
}

/* Skips blank lines between a text header and its data, where they cannot be voxels. */
static mv_bytes after_blank_lines(const mv_payload *payload, mv_bytes rest, size_t bytes) {
    if (!payload->start || payload->is_excerpt || payload->line_skip || !rest.size)
        return rest;
    size_t blank = strspn((const char *)rest.bytes, "\r\n");
    if (payload->encoding != MV_PLAIN)
        return mv_bytes_after(rest, blank);
    bool fills_the_gap = rest.size > bytes && rest.size - bytes <= blank;
    return fills_the_gap && rest.bytes[rest.size - 1] != '\n'
               ? mv_bytes_after(rest, rest.size - bytes)
               : rest;
}

/* Finds `bytes` of voxels in a mapped file. *first points into the file, or into `decoded`. */
static bool decode(const mv_header *header, const mv_buffer *file, size_t bytes,
                   const mv_context *context, mv_buffer *decoded, const uint8_t **first,
                   mv_error *error) {
    const mv_payload *payload = &header->payload;
    mv_bytes rest = mv_bytes_after((mv_bytes){file->bytes, file->size}, payload->start);
    rest = after_blank_lines(payload, rest, bytes);
    if (!skip_lines(&rest, payload->line_skip, error))
        return false;
    if (payload->encoding == MV_ASCII || payload->encoding == MV_HEX) {
        rest = mv_bytes_after(rest, payload->byte_skip);
        bool ok = mv_decode_text(payload->encoding, rest, header->type, bytes, decoded, error);
        *first = decoded->bytes;
        return ok;
    }
    size_t needed = payload->byte_skip + bytes;
    if (payload->encoding != MV_PLAIN) {
        if (!mv_decompress(payload->encoding, rest, needed, context, decoded, error))
            return false;
        rest = (mv_bytes){decoded->bytes, decoded->size};
    } else if (rest.size < needed) {
        size_t before = file->size - rest.size + payload->byte_skip;
        if (!before)
            return mv_fail(error, "too short: expected %zu bytes, found %zu", bytes, file->size);
        return mv_fail(error, "too short: expected %zu bytes (%zu of voxels after %zu), found %zu",
                       before + bytes, bytes, before, file->size);
    } else if (rest.size > needed && !payload->is_excerpt && !payload->byte_skip &&
               has_converted_line_ends(rest, bytes)) {
        return mv_fail(error, "an editor or Git has turned each byte 10 among its voxels into "
                              "Windows' line end; get the file again, as binary");
    }
    *first = rest.bytes + (payload->is_at_end ? rest.size - bytes : payload->byte_skip);
    if (check_surplus(header, bytes, rest.size - needed, error))
        return true;
    mv_buffer_release(decoded);
    return false;
}

/* Loads the `bytes` that data file `index` holds, or those of the header's own file. */
static bool load_part(const mv_header *header, const char *path, size_t index, size_t bytes,
                      const mv_context *context, mv_voxels *part, mv_error *error) {
    const mv_payload *payload = &header->payload;
    if (payload->file_count)
        path = payload->files[index];
    mv_buffer file, decoded = {0};
    if (!mv_buffer_map(context->shared.guard, &file, path, error))
        return mv_error_context(error, "data file %s (%zu bytes expected)", path, bytes);
    bool ok = decode(header, &file, bytes, context, &decoded, &part->first, error);
    bool is_in_place = ok && !decoded.reserved;
    part->buffer = is_in_place ? file : decoded;
    if (!is_in_place)
        mv_buffer_release(&file);
    if (!ok && payload->file_count)
        mv_error_prefix(error, "data file %s", path);
    return ok;
}

#define SWAP(bits)                                                                                 \
    for (size_t at = 0; at < bytes; at += (bits) / 8) {                                            \
        uint##bits##_t word;                                                                       \
        memcpy(&word, from + at, sizeof word);                                                     \
        word = __builtin_bswap##bits(word);                                                        \
        memcpy(to + at, &word, sizeof word);                                                       \
    }

/* The size in bytes of the words whose byte order must be reversed; 1 if none must be. */
static size_t swap_width(const mv_header *header) {
    return mv_needs_swap(header->big_endian) && header->payload.encoding != MV_ASCII
               ? mv_types[header->type].bytes
               : 1;
}

void mv_copy_swapping(uint8_t *to, const uint8_t *from, size_t bytes, size_t width) {
    switch (width) {
    case 2:
        SWAP(16) break;
    case 4:
        SWAP(32) break;
    case 8:
        SWAP(64) break;
    default:
        memcpy(to, from, bytes);
    }
}

typedef struct {
    const mv_header *header;
    const char *path;
    const mv_context *context;
    size_t part_bytes;
    uint8_t *whole;
} load_job;

static bool copy_later_part(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const load_job *job = user;
    mv_voxels part;
    if (!load_part(job->header, job->path, index + 1, job->part_bytes,
                   MV_WITH_THREADS(job->context, 1), &part, error))
        return false;
    mv_copy_swapping(job->whole + (index + 1) * job->part_bytes, part.first, job->part_bytes,
                     swap_width(job->header));
    mv_buffer_release(&part.buffer);
    return true;
}

bool mv_payload_load(const mv_header *header, const char *path, const mv_context *context,
                     mv_voxels *voxels, mv_error *error) {
    size_t parts = header->payload.file_count ? header->payload.file_count : 1;
    size_t bytes = mv_header_bytes(header), width = swap_width(header);
    load_job job = {
        .header = header, .path = path, .context = context, .part_bytes = bytes / parts};
    if (bytes / mv_types[header->type].bytes % parts)
        return mv_fail(error, "its voxels do not divide evenly among %zu data files", parts);
    mv_voxels part;
    if (!load_part(header, path, 0, job.part_bytes, context, &part, error))
        return false;
    if (parts == 1 && (width == 1 || header->payload.encoding != MV_PLAIN)) {
        if (width > 1)
            mv_copy_swapping((uint8_t *)part.first, part.first, bytes, width);
        *voxels = part;
        return true;
    }
    bool ok = mv_buffer_create(&voxels->buffer, bytes, error);
    if (ok) {
        voxels->first = job.whole = voxels->buffer.bytes;
        mv_copy_swapping(job.whole, part.first, job.part_bytes, width);
    }
    mv_buffer_release(&part.buffer);
    return ok && mv_parallel_for(context, parts - 1, copy_later_part, &job, error);
}
