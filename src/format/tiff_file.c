/* One TIFF file's directories, through libtiff. */
#include <errno.h>

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"
#include "format/tiff.h"

#define LARGEST_PAGE 0x1p40

/* The first error that libtiff has reported during this thread's current call to it. */
static _Thread_local char complaint[256];

/* When memory runs out while it reads a directory, libtiff drops tags or corrupts its handle, and
 * continues. So the error and warning handlers longjmp to this, and the handle is abandoned. */
static _Thread_local jmp_buf *way_out;

static void jump_if_out_of_memory(const char *module, const char *format, va_list arguments) {
    (void)module;
    (void)arguments;
    static const char *const signs[] = {"memory", "alloc", "no space", "insertion"};
    for (size_t i = 0; way_out && errno == ENOMEM && i < MV_COUNT(signs); i++)
        if (strcasestr(format, signs[i]))
            longjmp(*way_out, 1);
}

static void record_error(const char *module, const char *format, va_list arguments) {
    jump_if_out_of_memory(module, format, arguments);
    if (!*complaint)
        vsnprintf(complaint, sizeof complaint, format, arguments);
}

/* open_descriptor opens a file with the handlers above. Before libtiff 4.5, the handlers are global
 * to the process. */
#if TIFFLIB_VERSION >= 20221213
static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments) {
    (void)tiff, (void)user;
    record_error(module, format, arguments);
    return 1;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments) {
    (void)tiff, (void)user;
    jump_if_out_of_memory(module, format, arguments);
    return 1;
}

static TIFF *open_descriptor(int descriptor, const char *path, const char *mode, void **to_free) {
    TIFFOpenOptions *options = *to_free = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, NULL);
    return TIFFFdOpenExt(descriptor, path, mode, options);
}
#else
static TIFF *open_descriptor(int descriptor, const char *path, const char *mode, void **to_free) {
    *to_free = NULL;
    TIFFSetErrorHandler(record_error);
    TIFFSetWarningHandler(jump_if_out_of_memory);
    return TIFFFdOpen(descriptor, path, mode);
}
#endif

bool mv_tiff_fail(mv_error *error) {
    if (errno == ENOMEM)
        return mv_fail_memory(error, 0);
    return mv_fail(error, "the TIFF is cut short or damaged: %s",
                   *complaint ? complaint : "no data");
}

static mv_tiff_shape shape_of(TIFF *tiff) {
    mv_tiff_shape shape = {0};
    uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &shape.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &shape.height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &shape.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &shape.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &shape.sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    shape.is_planar = planar == PLANARCONFIG_SEPARATE && shape.samples > 1;
    return shape;
}

static bool is_half(const mv_tiff_shape *shape) {
    return shape->sample_format == SAMPLEFORMAT_IEEEFP && shape->bits == 16;
}

bool mv_tiff_is_widened(const mv_tiff_shape *shape) {
    return shape->bits % 8 || is_half(shape);
}

size_t mv_tiff_sample_bytes(const mv_tiff_shape *shape) {
    return is_half(shape) ? sizeof(float) : mv_divide_up(shape->bits, 8);
}

size_t mv_tiff_stored_bytes(const mv_tiff_shape *shape) {
    return (size_t)shape->width * shape->height * shape->samples * (shape->bits / 8);
}

size_t mv_tiff_page_bytes(const mv_tiff_shape *shape) {
    return (size_t)shape->width * shape->height * shape->samples * mv_tiff_sample_bytes(shape);
}

bool mv_tiff_type(const mv_tiff_shape *shape, mv_type *type, mv_error *error) {
    bool is_unsigned =
        shape->sample_format == SAMPLEFORMAT_UINT || shape->sample_format == SAMPLEFORMAT_VOID;
    char name[32];
    snprintf(name, sizeof name, "%s%d",
             is_unsigned                                   ? "uint"
             : shape->sample_format == SAMPLEFORMAT_INT    ? "int"
             : shape->sample_format == SAMPLEFORMAT_IEEEFP ? "float"
                                                           : "complex",
             (is_unsigned && shape->bits < 16) || is_half(shape)
                 ? 8 * (int)mv_tiff_sample_bytes(shape)
                 : shape->bits);
    for (*type = 0; *type < MV_TYPE_COUNT; (*type)++)
        if (strcmp(mv_types[*type].name, name) == 0)
            return true;
    return mv_fail(error, "pixels of type %s are not read; save them as float32", name);
}

static bool check_shape(const mv_tiff_shape *a, const mv_tiff_shape *b, mv_error *error) {
    return mv_tiff_is_alike(a, b) ||
           mv_fail(error,
                   "its size or type differs from the first's: %u x %u with %u samples of %u bits, "
                   "after %u x %u with %u of %u",
                   b->width, b->height, b->samples, b->bits, a->width, a->height, a->samples,
                   a->bits);
}

/* Checks that the current page's data lies within the file, and sets `plain_start` if the data is
 * contiguous and uncompressed. */
static bool check_extent(const mv_tiff_file *file, mv_tiff_page *page, mv_error *error) {
    TIFF *tiff = file->tiff;
    uint16_t compression = COMPRESSION_NONE, photometric = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    if (!TIFFIsCODECConfigured(compression))
        return mv_fail(error, "libtiff cannot decode compression %u; save it uncompressed",
                       compression);
    if (photometric == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG)
        return mv_fail(error, "YCbCr pixels are not read; convert it with: tiff2rgba IN OUT.tif");
    uint64_t length = file->size, stored = 0, page_start = TIFFGetStrileOffset(tiff, 0);
    bool is_plain =
        compression == COMPRESSION_NONE && !TIFFIsTiled(tiff) && page->shape.bits % 8 == 0;
    uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset = TIFFGetStrileOffset(tiff, i), bytes = TIFFGetStrileByteCount(tiff, i);
        if (!bytes)
            return mv_fail(error, "the header tells of more pixels than the file has data for");
        if (offset > length || bytes > length - offset)
            return mv_fail(error, "too short: expected %.0f bytes, found %zu",
                           (double)offset + (double)bytes, (size_t)length);
        is_plain &= offset == page_start + stored;
        stored += bytes;
    }
    /* No compression in use does better than this. */
    double best_ratio = compression == COMPRESSION_NONE   ? 8
                        : compression == COMPRESSION_ZSTD ? 1e5
                                                          : 2e4;
    if ((double)mv_tiff_page_bytes(&page->shape) > best_ratio * (double)stored)
        return mv_fail(error, "too short: expected %zu bytes of pixels, found %zu",
                       mv_tiff_page_bytes(&page->shape), (size_t)stored);
    if (is_plain && stored == mv_tiff_stored_bytes(&page->shape))
        page->plain_start = page_start;
    return true;
}

static bool check_current_page(const mv_tiff_file *file, mv_tiff_page *page, mv_error *error) {
    uint32_t depth = 1;
    TIFFGetField(file->tiff, TIFFTAG_IMAGEDEPTH, &depth);
    const mv_tiff_shape *shape = &page->shape;
    if (depth > 1)
        return mv_fail(error, "volumetric pages are not read; save a page for each slice");
    if (!shape->bits || !shape->samples || !shape->width || !shape->height ||
        (double)shape->width * shape->height * shape->samples * shape->bits > LARGEST_PAGE)
        return mv_fail(error, "%u x %u pixels of %u bits is no possible size", shape->width,
                       shape->height, shape->bits);
    return check_extent(file, page, error);
}

/* Appends the current page. An error in a page is reported only if that page is used. */
static bool add_page(mv_tiff_file *file, mv_error *error) {
    if (!mv_reserve(&file->pages, &file->page_capacity, file->page_count + 1, sizeof *file->pages,
                    error))
        return false;
    uint32_t kind = 0;
    TIFFGetField(file->tiff, TIFFTAG_SUBFILETYPE, &kind);
    mv_tiff_page *page = &file->pages[file->page_count++];
    *page = (mv_tiff_page){TIFFCurrentDirOffset(file->tiff), .shape = shape_of(file->tiff),
                           .is_reduced = kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)};
    mv_error ignored;
    page->is_readable = check_current_page(file, page, &ignored);
    return true;
}

static bool list_pages(mv_tiff_file *file, mv_error *error) {
    while (add_page(file, error)) {
        if (TIFFLastDirectory(file->tiff)) {
            /* If even the first page is marked as reduced, the marks mean nothing. */
            for (size_t i = file->page_count; i-- > 0;)
                file->pages[i].is_reduced &= !file->pages[0].is_reduced;
            return true;
        }
        *complaint = '\0';
        if (!TIFFReadDirectory(file->tiff))
            return mv_tiff_fail(error);
    }
    return false;
}

static bool abandon(mv_tiff_file *file, int descriptor, mv_error *error) {
    way_out = NULL;
    file->tiff = NULL;
    close(descriptor);
    return mv_fail_memory(error, 0);
}

bool mv_tiff_open(mv_file_guard *guard, mv_tiff_file *file, const char *path, bool lists_pages,
                  mv_error *error) {

    *complaint = '\0';
    *file = (mv_tiff_file){.guard = guard, .path = path};
    int descriptor = mv_input_file(guard, path, &file->size, error);
    if (descriptor < 0)
        return false;
    jmp_buf here;
    if (setjmp(here))
        return abandon(file, descriptor, error);
    way_out = &here;
    errno = 0;
    file->tiff = open_descriptor(descriptor, path, mv_guard_lets_map(guard) ? "rc" : "rcm",
                                 &file->open_options); /* "c" leaves large strips whole */
    if (!file->tiff)
        close(descriptor);
    bool ok = file->tiff ? !lists_pages || list_pages(file, error) : mv_tiff_fail(error);
    way_out = NULL;
    return ok;
}

bool mv_tiff_set_directory(mv_tiff_file *file, uint64_t offset, mv_error *error) {
    jmp_buf here;
    if (setjmp(here))
        return abandon(file, TIFFFileno(file->tiff), error);
    way_out = &here;
    *complaint = '\0';
    errno = 0;
    bool ok = TIFFCurrentDirOffset(file->tiff) == offset || TIFFSetSubDirectory(file->tiff, offset);
    way_out = NULL;
    return ok || mv_tiff_fail(error);
}

const char *mv_tiff_description(mv_tiff_file *file, size_t page, mv_error *error) {
    const char *text = "";
    if (!mv_tiff_set_directory(file, file->pages[page].offset, error))
        return NULL;
    TIFFGetField(file->tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (!text) /* the only sign that libtiff could not copy it */
        mv_fail_memory(error, 0);
    return text;
}

const void *mv_tiff_private_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t *count) {
    const TIFFField *field = TIFFFindField(tiff, tag, type);
    void *values = NULL;
    *count = 0;
    if (field && TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, tag, count, &values);
    return values;
}

bool mv_tiff_check_page(mv_tiff_file *file, size_t page, const mv_tiff_shape *shape,
                        mv_error *error) {
    if (page >= file->page_count)
        return mv_fail(error, "too short: expected %zu pages, found %zu", page + 1,
                       file->page_count);
    mv_tiff_page *it = &file->pages[page];
    return ((it->is_readable || (mv_tiff_set_directory(file, it->offset, error) &&
                                 check_current_page(file, it, error))) &&
            check_shape(shape, &it->shape, error)) ||
           (file->page_count > 1 && mv_error_context(error, "page %zu", page + 1));
}

void mv_tiff_close(mv_tiff_file *file) {
    if (file->tiff)
        TIFFClose(file->tiff);
    free(file->pages);
    _TIFFfree(file->open_options);
    *file = (mv_tiff_file){0};
}
