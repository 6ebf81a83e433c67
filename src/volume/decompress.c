#include "volume/decompress.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/parallel.h"

enum {
    DEFLATE_BEST_RATIO = 1032,
    USUAL_BEST_RATIO = 16,
    WORTH_A_THREAD = 4 << 20,
    MOST_EXTRA_BYTES = 64 << 20, /* beyond twice what the header accounts for */
    ANY_ZLIB_HEADER = 32 + MAX_WBITS,
};

typedef enum { DECODED, NO_ROOM, NO_MEMORY, BROKEN } outcome;

static unsigned at_most_uint(size_t size) {
    return size < UINT_MAX ? (unsigned)size : UINT_MAX;
}

bool mv_is_gzip(mv_bytes stream) {
    return stream.size >= 3 && memcmp(stream.bytes, "\x1f\x8b\x08", 3) == 0;
}

static bool is_bzip2(mv_bytes stream) {
    return stream.size >= 3 && memcmp(stream.bytes, "BZh", 3) == 0;
}

/* libdeflate is the faster, but needs room for a whole member and tells nothing about a broken
 * one. So zlib reads the start of a stream, or with `goes_on` counts what all of it holds. */
static size_t inflate_slowly(mv_bytes stream, uint8_t *out, size_t capacity, bool goes_on,
                             const char **fault) {
    z_stream z = {.next_in = stream.bytes};
    size_t total = 0;
    int status = inflateInit2(&z, ANY_ZLIB_HEADER);
    while (status == Z_OK && (goes_on || total < capacity)) {
        size_t filled = goes_on ? 0 : total;
        z.next_out = out + filled;
        z.avail_out = (unsigned)(capacity - filled);
        z.avail_in = at_most_uint(stream.size);
        status = inflate(&z, Z_NO_FLUSH);
        total += capacity - filled - z.avail_out;
        stream = mv_bytes_after(stream, (size_t)(z.next_in - stream.bytes));
        if (status == Z_STREAM_END && mv_is_gzip(stream))
            status = inflateReset(&z);
    }
    *fault = status == Z_STREAM_END                             ? NULL
             : status == Z_BUF_ERROR                            ? "is cut short"
             : z.msg && strstr(z.msg, "incorrect header check") ? "is neither gzip nor zlib"
             : z.msg && strstr(z.msg, "check")                  ? "fails its checksum"
                                                                : "is damaged";
    inflateEnd(&z);
    return total;
}

size_t mv_inflate_start(mv_bytes stream, uint8_t *out, size_t capacity) {
    const char *fault;
    return inflate_slowly(stream, out, capacity, false, &fault);
}

static outcome decode_deflate(mv_bytes stream, mv_buffer *out, size_t *total) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return NO_MEMORY;
    enum libdeflate_result result;
    do {
        size_t used = 0, made = 0;
        result =
            (mv_is_gzip(stream) ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                inflater, stream.bytes, stream.size, out->bytes + *total, out->size - *total, &used,
                &made);
        *total += made;
        stream = mv_bytes_after(stream, used);
    } while (result == LIBDEFLATE_SUCCESS && mv_is_gzip(stream));
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS              ? DECODED
           : result == LIBDEFLATE_INSUFFICIENT_SPACE ? NO_ROOM
                                                     : BROKEN;
}

static outcome decode_bzip2(mv_bytes stream, mv_buffer *out, size_t *total) {
    int status;
    do {
        bz_stream bz = {0};
        status = BZ2_bzDecompressInit(&bz, 0, 0);
        for (bool moves = true; status == BZ_OK && moves;) {
            bz.next_in = (char *)stream.bytes;
            bz.next_out = (char *)out->bytes + *total;
            unsigned offered = bz.avail_in = at_most_uint(stream.size);
            unsigned room = bz.avail_out = at_most_uint(out->size - *total);
            status = BZ2_bzDecompress(&bz);
            stream = mv_bytes_after(stream, offered - bz.avail_in);
            *total += room - bz.avail_out;
            moves = bz.avail_in != offered || bz.avail_out != room;
        }
        BZ2_bzDecompressEnd(&bz);
    } while (status == BZ_STREAM_END && is_bzip2(stream));
    return status == BZ_STREAM_END                  ? DECODED
           : status == BZ_MEM_ERROR                 ? NO_MEMORY
           : status == BZ_OK && *total == out->size ? NO_ROOM
                                                    : BROKEN;
}

typedef struct {
    mv_encoding encoding;
    mv_bytes stream;
    mv_buffer *out;
    size_t needed, total;
    outcome result;
} attempt;

/* Decoding cannot be shared, but a second thread can have the system clear the pages ahead of it.
 * It goes no further than data usually shrinks, so a header's claim alone takes no memory. */
static bool share_attempt(void *context, size_t task, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    attempt *job = context;
    size_t likely = USUAL_BEST_RATIO * job->stream.size;
    if (task == 0)
        job->result = (job->encoding == MV_DEFLATE ? decode_deflate : decode_bzip2)(
            job->stream, job->out, &job->total);
    else
        mv_buffer_populate(job->out, job->needed < likely ? job->needed : likely);
    return true;
}

static bool fail_stream(const char *fault, size_t needed, size_t found, mv_error *error) {
    return mv_fail(error, "the compressed data %s: expected %zu bytes, found %zu", fault, needed,
                   found);
}

/* Always false. It leaves the error as it is if the stream is whole and holds enough. */
static bool explain_deflate(mv_bytes stream, size_t needed, mv_error *error) {
    uint8_t discarded[1 << 15];
    const char *fault;
    size_t found = inflate_slowly(stream, discarded, sizeof discarded, true, &fault);
    if (fault || found < needed)
        fail_stream(fault ? fault : "holds too little", needed, found, error);
    return false;
}

bool mv_decompress(mv_encoding encoding, mv_bytes stream, size_t needed, int threads,
                   mv_buffer *out, mv_error *error) {
    bool is_deflate = encoding == MV_DEFLATE;
    if (is_deflate && needed / DEFLATE_BEST_RATIO > stream.size + 1)
        return explain_deflate(stream, needed, error);
    /* Room that is not written costs nothing. bzip2 has no useful best ratio to check a header
     * against, so there the room grows only as the stream fills it. */
    size_t most = 2 * needed + MOST_EXTRA_BYTES;
    size_t room = is_deflate ? needed + (1 << 16) : 256 * stream.size + (1 << 16), total;
    outcome result;
    for (;; room *= 8) {
        room = room < most ? room : most;
        /* Data seldom shrinks that well: the header, not the memory, may be at fault. */
        if (!mv_buffer_create(out, room, error))
            return is_deflate && needed / USUAL_BEST_RATIO > stream.size &&
                   explain_deflate(stream, needed, error);
        attempt job = {encoding, stream, out, .needed = needed};
        mv_parallel_for(threads, threads > 1 && needed > WORTH_A_THREAD ? 2 : 1, share_attempt,
                        &job, error);
        result = job.result;
        out->size = total = job.total;
        if (result == DECODED && total >= needed)
            return true;
        mv_buffer_release(out);
        if (result != NO_ROOM || room == most)
            break;
    }
    if (result == NO_MEMORY)
        return mv_fail_memory(error, 1 << 20);
    if (result == NO_ROOM)
        return mv_fail(error, "the compressed data holds far more than the %zu bytes expected",
                       needed);
    if (result == DECODED)
        return fail_stream("holds too little", needed, total, error);
    fail_stream("is cut short or damaged", needed, total, error);
    return is_deflate && explain_deflate(stream, needed, error);
}
