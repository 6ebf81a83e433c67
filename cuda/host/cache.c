/* A file is a CRC-32 of the code, the whole key with its NUL, and the code. So a name that two keys
 * share is only a miss. */
#include "host/cache.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"

static bool fetch(const char *path, const char *key, mv_code *code) {
    mv_buffer file;
    mv_error ignored;
    if (!mv_buffer_map(&file, path, &ignored))
        return false;
    uint32_t checksum;
    size_t key_size = strlen(key) + 1;
    mv_bytes stored = mv_bytes_after((mv_bytes){file.bytes, file.size}, sizeof checksum + key_size);
    memcpy(&checksum, file.bytes, sizeof checksum);
    if (stored.size && memcmp(file.bytes + sizeof checksum, key, key_size) == 0 &&
        libdeflate_crc32(0, stored.bytes, stored.size) == checksum)
        *code = (mv_code){mv_alloc(stored.size + 1, 1, &ignored), stored.size};
    if (code->bytes)
        memcpy(code->bytes, stored.bytes, stored.size);
    mv_buffer_release(&file);
    return code->bytes != NULL;
}

static void store(const char *path, const char *key, const mv_code *code) {
    uint32_t checksum = libdeflate_crc32(0, code->bytes, code->size);
    mv_output output;
    mv_error ignored;
    if (mv_output_open(&output, path, &ignored) &&
        mv_output_write(&output, &checksum, sizeof checksum, &ignored) &&
        mv_output_write(&output, key, strlen(key) + 1, &ignored) &&
        mv_output_write(&output, code->bytes, code->size, &ignored))
        mv_output_commit(&output, &ignored);
    mv_output_discard(&output);
}

bool mv_compile_cached(const mv_recipe *recipe, const char *folder, mv_code *code,
                       double *compile_ms, mv_error *error) {
    char *key = mv_recipe_key(recipe, error), *path = NULL;
    if (key && folder)
        path = mv_format(error, "%s/%08x%08x.kernel", folder, libdeflate_crc32(0, key, strlen(key)),
                         libdeflate_adler32(1, key, strlen(key)));
    bool ok = path && fetch(path, key, code);
    if (key && !ok) {
        double start = mv_now_ms();
        ok = mv_compile(recipe, code, error);
        *compile_ms += mv_now_ms() - start;
        if (ok && path)
            store(path, key, code);
    }
    free(key);
    free(path);
    return ok;
}
