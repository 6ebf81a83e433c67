/* TIFF: the format's reader, and the header of a single file. */
#include "format/tiff.h"

#include <stdlib.h>
#include <string.h>

static bool recognises(const mv_file_start *file) {
    static const char *const magics[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < MV_COUNT(magics); i++)
        if (!file->is_gzip && memcmp(file->start, magics[i], 4) == 0)
            return true;
    return false;
}

static bool check_described(const mv_tiff_image *image, mv_header *header, mv_error *error) {
    if (!*image->described.letters)
        return true;
    double planes = mv_tiff_count_planes(&image->described, &image->layout->shape);
    if (image->must_be_whole)
        return mv_fail(error, "too short: expected %.0f pages, found %zu", planes,
                       image->layout->count);
    return mv_header_add_warning(
        header, error,
        "its description does not fit its number of pages, so they are taken "
        "as plain slices");
}

/* Returns the offset of the voxels if they can be used in place in the file; otherwise 0. */
static size_t plain_start(const mv_tiff_file *file, const mv_tiff_layout *layout) {
    uint64_t start = file->pages[layout->planes[0].page].plain_start;
    for (size_t i = 0; i < layout->count; i++)
        if (file->pages[layout->planes[i].page].plain_start !=
            start + layout->planes[i].place * mv_tiff_page_bytes(&layout->shape))
            return 0;
    return mv_tiff_is_widened(&layout->shape) ? 0 : start;
}

static bool read_header(const mv_file_start *file_start, mv_header *header, mv_error *error) {
    mv_tiff_file file;
    mv_tiff_image image = {0};
    bool ok = mv_tiff_open(header->payload.guard, &file, file_start->path, true, error) &&
              mv_tiff_find_image(&file, file_start->options, &image, header, error) &&
              check_described(&image, header, error) &&
              mv_tiff_fill_header(&file, &image, header, error);
    if (ok && !image.spans_files) {
        header->big_endian = TIFFIsBigEndian(file.tiff);
        header->payload.is_excerpt = true;
        header->payload.byte_skip = plain_start(&file, header->payload.layout);
    }
    free(image.layout);
    mv_tiff_close(&file);
    return ok;
}

const mv_format_reader mv_tiff_reader = {"TIFF", recognises, read_header, .load = mv_tiff_load,
                                         .read_folder = mv_tiff_folder_header};
