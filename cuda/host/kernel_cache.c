/* A cache file holds a CRC-32 of the code, the whole key with its NUL, and then the code. Since the
 * key is stored, two keys that hash to the same file name cause only a cache miss. */
#include "host/kernel_cache.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"

static bool fetch(const mv_backend_options *options, const char *path, const char *key,
                  mv_kernel_image *code) {
    mv_buffer file;
    mv_error ignored;
    if (!mv_buffer_map(options->context.shared.guard, &file, path, &ignored))
        return false;
    uint32_t checksum;
    size_t key_size = strlen(key) + 1;
    mv_bytes stored = mv_bytes_after((mv_bytes){file.bytes, file.size}, sizeof checksum + key_size);
    memcpy(&checksum, file.bytes, sizeof checksum);
    if (stored.size && memcmp(file.bytes + sizeof checksum, key, key_size) == 0 &&
        libdeflate_crc32(0, stored.bytes, stored.size) == checksum)
        *code = (mv_kernel_image){mv_alloc(stored.size + 1, 1, &ignored), stored.size};
    if (code->bytes)
        memcpy(code->bytes, stored.bytes, stored.size);
    mv_buffer_release(&file);
    return code->bytes != NULL;
}

static bool store(const mv_backend_options *options, const char *path, const char *key,
                  const mv_kernel_image *code, mv_error *error) {
    if (mv_output_is_stream(path)) /* a pipe would wait for a reader */
        return true;
    uint32_t checksum = libdeflate_crc32(0, code->bytes, code->size);
    mv_output output;
    bool ok = mv_output_open(options->context.shared.guard, &output, path, NULL, error) &&
              mv_output_write(&output, &checksum, sizeof checksum, error) &&
              mv_output_write(&output, key, strlen(key) + 1, error) &&
              mv_output_write(&output, code->bytes, code->size, error) &&
              mv_output_commit(&output, error);
    mv_output_discard(&output);
    return ok;
}

/* The warning names only the folder and the system's reason, so that it is the same for all kernels
 * and is printed once. */
static void warn_unwritable(const mv_backend_options *options, const mv_error *why) {
    const char *reason = strrchr(why->message, ':');
    mv_warn(&options->context,
            "cannot write to the kernel cache %s%s; each run compiles anew until MVRENDER_CACHE "
            "names a folder that can be written",
            options->cache, reason ? reason : "");
}

bool mv_compile_cached(const mv_kernel_spec *spec, const mv_backend_options *options,
                       mv_kernel_image *code, double *compile_ms, mv_error *error) {
    char *key = mv_kernel_spec_key(spec, error), *path = NULL;
    if (key && options->cache)
        path = mv_format(error, "%s/%08x%08x.kernel", options->cache,
                         libdeflate_crc32(0, key, strlen(key)),
                         libdeflate_adler32(1, key, strlen(key)));
    bool is_there = path && access(path, F_OK) == 0,
         ok = is_there && fetch(options, path, key, code);
    if (is_there && !ok)
        mv_warn(&options->context,
                "compiling again, because the cached kernel %s is damaged or unreadable", path);
    if (key && !ok) {
        double start = mv_now_ms();
        ok = mv_compile(spec, code, error);
        *compile_ms += mv_now_ms() - start;
        mv_error why;
        if (ok && path && !store(options, path, key, code, &why))
            warn_unwritable(options, &why);
    }
    free(key);
    free(path);
    return ok;
}
