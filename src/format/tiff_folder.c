/* TIFF: a folder of slices, in natural order. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/slice_folder.h"
#include "format/tiff.h"

static bool test_slice(mv_file_guard *guard, const char *path, bool *is_slice, mv_error *error) {
    (void)guard;
    (void)error;
    *is_slice =
        mv_ends_with(path, ".tif") || mv_ends_with(path, ".tiff") || mv_ends_with(path, ".stk");
    return true;
}

/* Extends the first file's image over the folder, by taking the same pages from every file. */
static bool join_files(mv_tiff_image *image, mv_header *header, mv_error *error) {
    const mv_tiff_layout *one = image->layout;
    size_t files = header->payload.file_count;
    mv_tiff_layout *all = mv_tiff_layout_create(&one->shape, files * one->count, error);
    if (!all)
        return false;
    all->run = one->run;
    all->pages_per_file = one->pages_per_file;
    for (size_t i = 0; i < all->count; i++) {
        const mv_tiff_plane *plane = &one->planes[i % one->count];
        all->planes[i] =
            (mv_tiff_plane){i / one->count, one->pages_per_file ? plane->place : plane->page,
                            .place = i - i % one->count + plane->place};
    }
    free(image->layout);
    image->layout = all;
    bool are_slices = !strchr(image->axes.letters, 'Z') && !*image->described.letters;
    /* The files may be the pieces of one stack, whose description the first has kept. Else files
     * that are each a whole stack make a series in time. */
    if (mv_tiff_count_planes(&image->described, &all->shape) == (double)all->count)
        image->axes = image->described;
    else if (*image->described.letters &&
             !mv_header_add_warning(header, error,
                                    "the description in its first file does not fit the number of "
                                    "pages, so they are taken as plain slices"))
        return false;
    else
        mv_tiff_append_axis(&image->axes, strchr(image->axes.letters, 'Z') ? 'T' : 'Z',
                            (double)files);
    /* The display range of one slice does not suit the others. */
    for (size_t c = 0; files > 1 && are_slices && c < header->display_count; c++)
        header->displays[c].has_range = false;
    return mv_warn_of_slice_numbers(header, error);
}

static bool warn_of_rest(const mv_tiff_layout *layout, size_t listed, mv_header *header,
                         mv_error *error) {
    size_t used = 0;
    for (size_t i = 0; i < layout->count; i++)
        used += !i || layout->planes[i].file != layout->planes[i - 1].file;
    return used >= listed || header->entry_count > 1 ||
           mv_header_add_warning(header, error,
                                 "only the %zu of its %zu TIFF files that make the first one's OME "
                                 "image are drawn",
                                 used, listed);
}

bool mv_tiff_folder_header(const mv_file_start *folder, mv_header *header, mv_error *error) {
    if (!mv_list_slices(folder->path, test_slice, header, error))
        return false;
    size_t listed = header->payload.file_count;
    if (!listed)
        return true;
    header->format = "TIFF series";
    mv_tiff_file first;
    mv_tiff_image image = {0};
    bool ok = (mv_tiff_open(header->payload.guard, &first, header->payload.files[0], true, error) &&
               mv_tiff_find_image(&first, folder->options, &image, header, error) &&
               (image.spans_files ? warn_of_rest(image.layout, listed, header, error)
                                  : join_files(&image, header, error)) &&
               mv_tiff_fill_header(&first, &image, header, error)) ||
              mv_error_context(error, "%s", header->payload.files[0]);
    free(image.layout);
    mv_tiff_close(&first);
    return ok;
}
