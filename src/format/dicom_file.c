/* DICOM: loading the module, and opening a file as far as its data set. */
#include "format/dicom_file.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/decompress.h"

#define DEFLATED_SYNTAX "1.2.840.10008.1.2.1.99"
#define BIG_ENDIAN_SYNTAX "1.2.840.10008.1.2.2"

enum { PREAMBLE_BYTES = 128 };

static void *open_module(mv_error *error) {
    static const char *const places[] = {"mvrender-dicom.so",
                                         "../libexec/mvrender/mvrender-dicom.so",
                                         "../../libexec/mvrender/mvrender-dicom.so"};
    char own[PATH_MAX];
    bool is_known = mv_find_own_file(own);
    for (size_t i = 0; is_known && i < MV_COUNT(places); i++) {
        char *path = mv_path_beside(own, places[i], error);
        if (!path)
            return NULL;
        bool exists = access(path, F_OK) == 0;
        void *library = exists ? mv_library_open("", path, error) : NULL;
        free(path);
        if (exists && !library)
            mv_error_prefix(error, "reading DICOM needs the libraries of DCMTK and OpenJPEG, which "
                                   "the packages dcmtk and libopenjp2-7 install");
        if (exists)
            return library;
    }
    mv_error_set(error, MV_MACHINE_FAILED,
                 "reading DICOM needs the module mvrender-dicom.so, which is missing; install g++, "
                 "libdcmtk-dev and libopenjp2-7-dev, and build mvrender again");
    return NULL;
}

const mv_dicom_module *mv_dicom_load_module(mv_error *error) {
    void *library = open_module(error);
    mv_dicom_start_fn *start;
    if (!library ||
        !mv_library_bind(library, &(mv_symbol){"mv_dicom_start", 0}, 1, (void *)&start, error))
        return NULL;
    const mv_dicom_module *module = start();
    if (!module)
        mv_error_set(error, MV_MACHINE_FAILED,
                     "DCMTK cannot load its data dictionary; unset DCMDICTPATH, or install the "
                     "package dcmtk again");
    return module;
}

static bool has_preamble(mv_bytes start) {
    return start.size >= MV_DICOM_START_BYTES &&
           memcmp(start.bytes + PREAMBLE_BYTES, "DICM", 4) == 0;
}

/* Whether the bytes start with an element that states its value representation. */
static bool states_vr(mv_bytes element) {
    return element.size >= 8 && element.bytes[4] >= 'A' && element.bytes[4] <= 'Z' &&
           element.bytes[5] >= 'A' && element.bytes[5] <= 'Z';
}

static bool starts_big_endian(mv_bytes data) {
    return states_vr(data) && mv_uint16_at(data.bytes, true) == 8;
}

bool mv_dicom_recognises(mv_bytes start) {
    if (has_preamble(start))
        return true;
    if (start.size < 16)
        return false;
    /* Without a preamble, the first element is a short one near the start of group 2 or 8. */
    bool big_endian = starts_big_endian(start);
    unsigned group = mv_uint16_at(start.bytes, big_endian);
    unsigned element = mv_uint16_at(start.bytes + 2, big_endian);
    int32_t length = mv_int32_at(start.bytes + 4, false);
    return (group == 2 || group == 8) && element <= 0x20 &&
           (states_vr(start) || (element ? length >= 0 && length < 256 : length == 4));
}

static bool fail_header(mv_error *error) {
    return mv_fail(error, "its DICOM header is cut short or damaged; get the file again");
}

/* Reads the elements of group 2, and moves the file's `data` past them. */
static bool read_meta_information(mv_dicom_file *file, mv_error *error) {
    for (mv_bytes *rest = &file->data; rest->size >= 12;) {
        const uint8_t *at = rest->bytes;
        if (mv_uint16_at(at, false) != 2)
            return true;
        bool is_long = at[4] == 'O' || memcmp(at + 4, "UN", 2) == 0 || memcmp(at + 4, "UR", 2) == 0;
        size_t head = states_vr(*rest) && is_long ? 12 : 8;
        size_t length = states_vr(*rest) && !is_long ? mv_uint16_at(at + 6, false)
                                                     : mv_uint32_at(at + head - 4, false);
        if (length > rest->size - head)
            break;
        uint32_t tag = 2 << 16 | mv_uint16_at(at + 2, false);
        if (tag == MV_TAG_TRANSFER_SYNTAX_UID)
            file->syntax = mv_dicom_text_of((mv_bytes){at + head, length});
        if (tag == MV_TAG_MEDIA_STORAGE_SOP_CLASS_UID)
            file->sop_class = mv_dicom_text_of((mv_bytes){at + head, length});
        *rest = mv_bytes_after(*rest, head + length);
    }
    return fail_header(error);
}

/* Nothing states the inflated size, so the buffer grows until the data fits. */
static bool inflate_data_set(mv_dicom_file *file, mv_error *error) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return mv_fail_memory(error, 0);
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    size_t size = 0, most = file->data.size * MV_BEST_DEFLATE_RATIO;
    bool ok = true;
    for (size_t room = 4 * file->data.size + (1 << 20);
         ok && result == LIBDEFLATE_INSUFFICIENT_SPACE && file->inflated.size < most; room *= 2) {
        mv_buffer_release(&file->inflated);
        ok = mv_buffer_create(&file->inflated, room, error);
        if (ok)
            result = libdeflate_deflate_decompress(inflater, file->data.bytes, file->data.size,
                                                   file->inflated.bytes, room, &size);
    }
    libdeflate_free_decompressor(inflater);
    file->data = (mv_bytes){file->inflated.bytes, size};
    return ok && (result == LIBDEFLATE_SUCCESS ||
                  mv_fail(error, "its deflated data is cut short or damaged; get the file again"));
}

bool mv_dicom_open(mv_file_guard *guard, mv_dicom_file *file, const char *path, mv_error *error) {
    *file = (mv_dicom_file){0};
    if (!mv_buffer_map(guard, &file->mapped, path, error))
        return false;
    mv_bytes whole = {file->mapped.bytes, file->mapped.size};
    file->has_preamble = has_preamble(whole);
    file->data = mv_bytes_after(whole, file->has_preamble ? MV_DICOM_START_BYTES : 0);
    if (!read_meta_information(file, error) ||
        (strcmp(file->syntax.text, DEFLATED_SYNTAX) == 0 && !inflate_data_set(file, error)))
        return false;
    /* Some writers name one transfer syntax and use another, so the first element decides. */
    file->is_explicit = states_vr(file->data);
    file->big_endian = *file->syntax.text ? strcmp(file->syntax.text, BIG_ENDIAN_SYNTAX) == 0
                                          : starts_big_endian(file->data);
    return true;
}

bool mv_dicom_parse(mv_dicom_file *file, const mv_dicom_module *module, mv_error *error) {
    file->root.module = module;
    mv_dicom_status status = module->parse(file->data.bytes, file->data.size, file->is_explicit,
                                           file->big_endian, &file->root.item, &file->parsed_size);
    if (!*file->sop_class.text)
        file->sop_class = mv_dicom_get_text(file->root, MV_TAG_SOP_CLASS_UID);
    return status == MV_DICOM_OK ||
           (status == MV_DICOM_NO_MEMORY ? mv_fail_memory(error, 0) : fail_header(error));
}

void mv_dicom_close(mv_dicom_file *file) {
    if (file->root.item)
        file->root.module->release(file->root.item);
    mv_buffer_release(&file->mapped);
    mv_buffer_release(&file->inflated);
    *file = (mv_dicom_file){0};
}

bool mv_dicom_error_context(mv_error *error, const char *dataset, const char *path) {
    const char *slash = strrchr(path, '/');
    return strcmp(dataset, path) != 0 && mv_error_context(error, "%s", slash ? slash + 1 : path);
}
