#include "format/png_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "format/decompress.h"

enum { SIGNATURE_BYTES = 8, LONGEST_SIDE = 1000000 };
enum { LONGEST_TEXT = 128 << 20 }; /* in bytes; enough for the baseline of the most volumes */

#define MAX_PIXELS ((size_t)1 << 32)

bool mv_png_check_size(size_t width, size_t height, mv_error *error) {
    return (width <= LONGEST_SIDE && height <= LONGEST_SIDE && width * height <= MAX_PIXELS) ||
           mv_fail(error, "%zu x %zu pixels are past the limit of %d on a side and %zu in all",
                   width, height, LONGEST_SIDE, MAX_PIXELS);
}

static void on_error(png_structp reader, png_const_charp message) {
    bool is_short = strcmp(message, "Read Error") == 0;
    mv_error_set(png_get_error_ptr(reader), MV_BAD_INPUT, "is a damaged PNG: %s",
                 is_short ? "it is cut short" : message);
    png_longjmp(reader, 1);
}

/* Records a failed allocation. libpng would ignore some failures, and report the others as a
 * damaged file. */
static void *allocate(png_structp reader, png_alloc_size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        *(size_t *)png_get_mem_ptr(reader) = bytes;
    return memory;
}

static void on_warning(png_structp reader, png_const_charp message) {
    (void)reader;
    (void)message;
}

/* Skips every ancillary chunk but tEXt and tRNS, since libpng would allocate as much as a chunk
 * claims or inflates to. */
static void keep_only_plain_texts(png_structp reader) {
    png_set_keep_unknown_chunks(reader, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(reader, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "tEXt", 1);
}

mv_bytes mv_png_text(png_structp reader, png_infop info, const char *key) {
    png_unknown_chunkp texts; /* each is a key, a NUL and a value */
    size_t start = strlen(key) + 1;
    for (int i = 0, count = png_get_unknown_chunks(reader, info, &texts); i < count; i++)
        if (texts[i].size >= start && memcmp(texts[i].data, key, start) == 0)
            return (mv_bytes){texts[i].data + start, texts[i].size - start};
    return (mv_bytes){0};
}

/* Rejects a header that claims more pixels than the file could hold, before memory is allocated. */
static void check_size(png_structp reader, png_infop info, FILE *file) {
    struct stat status;
    size_t bytes = png_get_rowbytes(reader, info) * png_get_image_height(reader, info);
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
        bytes / MV_BEST_DEFLATE_RATIO > (size_t)status.st_size)
        png_error(reader, "it is cut short");
}

static bool visit(png_structp reader, png_infop info, FILE *file, mv_png_visitor *visitor,
                  void *user, mv_error *error) {
    if (setjmp(png_jmpbuf(reader)))
        return false;
    png_init_io(reader, file);
    png_set_sig_bytes(reader, SIGNATURE_BYTES);
    png_set_user_limits(reader, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours have a clearer message */
    keep_only_plain_texts(reader);
    png_set_chunk_malloc_max(reader, LONGEST_TEXT);
    png_read_info(reader, info);
    check_size(reader, info, file);
    return mv_png_check_size(png_get_image_width(reader, info), png_get_image_height(reader, info),
                             error) &&
           visitor(user, reader, info, error);
}

bool mv_png_read(FILE *file, mv_png_visitor *visitor, void *user, mv_error *error) {
    uint8_t start[SIGNATURE_BYTES] = {0};
    if (fread(start, 1, sizeof start, file) < sizeof start && ferror(file))
        return mv_fail_errno(error, errno, "cannot read");
    if (memcmp(start, "version ", sizeof start) == 0)
        return mv_fail(error, "is a pointer of Git LFS, not a PNG; run git lfs pull");
    if (png_sig_cmp(start, 0, sizeof start) != 0)
        return mv_fail(error, "is not a PNG");
    size_t refused_bytes = 0;
    png_structp reader = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, error, on_error,
                                                  on_warning, &refused_bytes, allocate, NULL);
    png_infop info = png_create_info_struct(reader);
    bool ok = info && visit(reader, info, file, visitor, user, error);
    bool is_out_of_memory = !info || refused_bytes;
    png_destroy_read_struct(&reader, &info, NULL);
    return is_out_of_memory ? mv_fail_memory(error, refused_bytes) : ok;
}
