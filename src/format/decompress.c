#include "format/decompress.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/parallel.h"

enum {
    BZIP2_BEST_RATIO = 1 << 21, /* a block holds 46 MB at the most, in over 22 bytes */
    USUAL_BEST_RATIO = 16,
    MIN_PREFAULT_BYTES = 4 << 20,
    MAX_EXTRA_BYTES = 64 << 20,         /* allowed beyond twice the size that the header implies */
    DEFLATE_DIAGNOSIS_BYTES = 64 << 20, /* decoded only to diagnose a failure */
    BZIP2_DIAGNOSIS_BYTES = 4 << 20,    /* the same limit for bzip2, which is slower */
    ANY_ZLIB_HEADER = 32 + MAX_WBITS,
};

typedef enum { DECODED, NO_ROOM, NO_MEMORY, BROKEN } outcome;

static unsigned at_most_uint(size_t size) {
    return size < UINT_MAX ? (unsigned)size : UINT_MAX;
}

bool mv_is_gzip(mv_bytes stream) {
    return stream.size >= 3 && memcmp(stream.bytes, "\x1f\x8b\x08", 3) == 0;
}

bool mv_is_bzip2(mv_bytes stream) {
    return stream.size >= 3 && memcmp(stream.bytes, "BZh", 3) == 0;
}

/* An arena for zlib's 32 KiB window and its state, so that zlib cannot run out of memory. */
typedef struct {
    _Alignas(64) uint8_t bytes[64 << 10];
    size_t used;
} workspace;

static void *arena_alloc(void *user, unsigned count, unsigned item_bytes) {
    workspace *room = user;
    size_t start = room->used;
    room->used += mv_round_up((size_t)count * item_bytes, 64);
    return room->used <= sizeof room->bytes ? room->bytes + start : NULL;
}

static void arena_free(void *user, void *bytes) {
    (void)user;
    (void)bytes;
}

/* libdeflate is faster, but needs room for a whole member and gives no reason for a failure. So
 * zlib serves for a stream's start and for diagnosis. This inflates about `most` bytes, and wraps
 * around in `out` if that is smaller. *fault is NULL, or says what is wrong. */
static size_t inflate_with_zlib(mv_bytes stream, uint8_t *out, size_t capacity, size_t most,
                                const char **fault) {
    workspace room;
    room.used = 0;
    z_stream z = {.next_in = stream.bytes, .zalloc = arena_alloc, .zfree = arena_free, &room};
    size_t total = 0;
    int status = inflateInit2(&z, ANY_ZLIB_HEADER);
    while (status == Z_OK && total < most) {
        size_t filled = total % capacity;
        z.next_out = out + filled;
        z.avail_out = (unsigned)(capacity - filled);
        z.avail_in = at_most_uint(stream.size);
        status = inflate(&z, Z_NO_FLUSH);
        total += capacity - filled - z.avail_out;
        stream = mv_bytes_after(stream, (size_t)(z.next_in - stream.bytes));
        if (status == Z_STREAM_END && mv_is_gzip(stream))
            status = inflateReset(&z);
    }
    *fault = status == Z_STREAM_END || status == Z_OK           ? NULL
             : status == Z_BUF_ERROR                            ? "is cut short"
             : z.msg && strstr(z.msg, "incorrect header check") ? "is neither gzip nor zlib"
             : z.msg && strstr(z.msg, "check")                  ? "fails its checksum"
                                                                : "is damaged";
    inflateEnd(&z);
    return total;
}

size_t mv_inflate_start(mv_bytes stream, uint8_t *out, size_t capacity) {
    const char *fault;
    return inflate_with_zlib(stream, out, capacity, capacity, &fault);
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
    } while (status == BZ_STREAM_END && mv_is_bzip2(stream));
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
} decode_job;

/* Task 0 decodes. Decoding is serial, but task 1 can prefault the output's pages ahead of it. It
 * stops at the usual compression ratio, so that a false size in a header commits no memory. */
static bool decode_or_prefault(void *user, size_t task, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    decode_job *job = user;
    size_t likely = USUAL_BEST_RATIO * job->stream.size;
    if (task == 0)
        job->result = (job->encoding == MV_DEFLATE ? decode_deflate : decode_bzip2)(
            job->stream, job->out, &job->total);
    else
        mv_buffer_populate(job->out, job->needed < likely ? job->needed : likely);
    return true;
}

/* Decodes into a new buffer of `room` bytes. *out is left empty unless the stream decodes and holds
 * enough. */
static bool try_decode(decode_job *job, size_t room, const mv_context *context, mv_error *error) {
    if (!mv_buffer_create(job->out, room, error))
        return false;
    job->total = 0;
    if (!mv_parallel_for(context, context->threads > 1 && job->needed > MIN_PREFAULT_BYTES ? 2 : 1,
                         decode_or_prefault, job, error)) {
        mv_buffer_release(job->out);
        return false;
    }
    job->out->size = job->total;
    if (job->result != DECODED || job->total < job->needed)
        mv_buffer_release(job->out);
    return true;
}

static bool fail_stream(const char *fault, size_t needed, size_t found, mv_error *error) {
    return mv_fail(error, "the compressed data %s: expected %zu bytes, found %zu", fault, needed,
                   found);
}

/* Uses zlib to find what is wrong with the stream, and always returns false. The error is unchanged
 * if nothing is wrong within `most` bytes. */
static bool explain_deflate(const decode_job *job, size_t most, mv_error *error) {
    uint8_t discarded[1 << 15];
    const char *fault;
    size_t found = inflate_with_zlib(job->stream, discarded, sizeof discarded, most, &fault);
    if (fault || (found < most && found < job->needed))
        fail_stream(fault ? fault : "holds too little", job->needed, found, error);
    return false;
}

static bool explain_result(const decode_job *job, mv_error *error) {
    if (job->result == NO_MEMORY)
        return mv_fail_memory(error, 1 << 20);
    if (job->result == NO_ROOM)
        return mv_fail(error, "the compressed data holds far more than the %zu bytes expected",
                       job->needed);
    if (job->result == DECODED)
        return fail_stream("holds too little", job->needed, job->total, error);
    fail_stream("is cut short or damaged", job->needed, job->total, error);
    return job->encoding == MV_DEFLATE && explain_deflate(job, SIZE_MAX, error);
}

/* Called when the header asks for more than the stream or the memory can hold. Decoding a short
 * prefix may show that the header or the stream is at fault; otherwise the error is unchanged.
 * Always returns false. */
static bool explain_oversize(decode_job *job, mv_error *error) {
    if (job->encoding == MV_DEFLATE)
        return explain_deflate(job, DEFLATE_DIAGNOSIS_BYTES, error);
    mv_error ignored;
    if (job->needed > BZIP2_DIAGNOSIS_BYTES &&
        try_decode(job, BZIP2_DIAGNOSIS_BYTES, &(mv_context){.threads = 1}, &ignored) &&
        job->result != NO_ROOM)
        explain_result(job, error);
    return false;
}

bool mv_decompress(mv_encoding encoding, mv_bytes stream, size_t needed, const mv_context *context,
                   mv_buffer *out, mv_error *error) {
    decode_job job = {encoding, stream, out, .needed = needed};
    size_t best_ratio = encoding == MV_DEFLATE ? MV_BEST_DEFLATE_RATIO : BZIP2_BEST_RATIO;
    if (needed / best_ratio > stream.size + 1) {
        mv_error_set(error, MV_BAD_INPUT,
                     "the compressed data holds too little: expected %zu bytes, which its %zu "
                     "cannot hold",
                     needed, stream.size);
        return explain_oversize(&job, error);
    }
    /* Pages that are never written cost no memory. */
    if (!try_decode(&job, needed + (1 << 16), context, error))
        return explain_oversize(&job, error);
    if (job.result == NO_ROOM && !try_decode(&job, 2 * needed + MAX_EXTRA_BYTES, context, error))
        return false;
    return out->reserved || explain_result(&job, error);
}

size_t mv_bunzip_start(mv_bytes stream, uint8_t *out, size_t capacity) {
    unsigned size = at_most_uint(capacity), stored = at_most_uint(stream.size);
    return BZ2_bzBuffToBuffDecompress((char *)out, &size, (char *)stream.bytes, stored, 0, 0) ==
                   BZ_OUTBUFF_FULL
               ? capacity
               : 0;
}

bool mv_decompress_into(mv_encoding encoding, mv_bytes stream, uint8_t *out, size_t capacity,
                        size_t *size) {
    mv_buffer room = {.bytes = out, .size = capacity};
    *size = 0;
    return (encoding == MV_DEFLATE ? decode_deflate : decode_bzip2)(stream, &room, size) == DECODED;
}
