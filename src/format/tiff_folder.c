/* TIFF: a folder of slices, in natural order. */
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/text.h"
#include "format/tiff.h"

#define DIGITS "0123456789"

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

/* Runs of digits compare as numbers, whatever zeros they start with, and letters in any case. */
static int natural_order(const struct dirent **left, const struct dirent **right) {
    for (const char *a = (*left)->d_name, *b = (*right)->d_name; *a || *b;) {
        size_t length = 1;
        if (strspn(a, DIGITS) && strspn(b, DIGITS)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        int order = strncasecmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool is_slice(const char *path) {
    return mv_ends_with(path, ".tif") || mv_ends_with(path, ".tiff") || mv_ends_with(path, ".stk");
}

/* Lists the folder's TIFF files in the header, and gives the first of its other files. */
static bool list_slices(const char *folder, mv_header *header, char **other, mv_error *error) {
    struct dirent **entries;
    int count =
        mv_input_folder(header->payload.guard, folder, &entries, is_shown, natural_order, error);
    if (count < 0)
        return false;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = ok ? mv_format(error, "%s%s%s", folder, mv_ends_with(folder, "/") ? "" : "/",
                                    entries[i]->d_name)
                        : NULL;
        ok = path != NULL;
        if (ok && is_slice(path)) {
            ok = mv_header_add_file(header, "", path, error);
        } else if (!*other) {
            *other = path;
            path = NULL;
        }
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

/* The first number that differs between two file names, and how much it increases. */
typedef struct {
    size_t at; /* which of the name's numbers it is, from 1; 0 if the names differ otherwise */
    double step;
} numbering;

static numbering numbering_between(const char *a, const char *b) {
    for (size_t at = 1;; at++) {
        size_t letters = strcspn(a, DIGITS);
        if (!a[letters] || letters != strcspn(b, DIGITS) || strncasecmp(a, b, letters) != 0)
            return (numbering){0};
        char *after_a, *after_b;
        double from = (double)strtoull(a + letters, &after_a, 10);
        double to = (double)strtoull(b + letters, &after_b, 10);
        if (from != to)
            return (numbering){at, to - from};
        a = after_a;
        b = after_b;
    }
}

static const char *file_name(const char *path) {
    return strrchr(path, '/') + 1;
}

static bool warn_of_numbers(mv_header *header, mv_error *error) {
    char *const *files = header->payload.files;
    size_t count = header->payload.file_count, gaps = 0, first_gap = 0;
    numbering usual = {0, INFINITY};
    for (size_t i = 1; i < count; i++) {
        numbering here = numbering_between(files[i - 1], files[i]);
        if (i > 1 && here.at != usual.at)
            return mv_header_add_warning(
                header, error,
                "its files are not numbered in one run: %s follows %s; all "
                "are drawn as one stack",
                file_name(files[i]), file_name(files[i - 1]));
        usual = (numbering){here.at, fmin(usual.step, here.step)};
    }
    for (size_t i = count; i-- > 1;) {
        if (numbering_between(files[i - 1], files[i]).step > usual.step) {
            gaps++;
            first_gap = i;
        }
    }
    return !gaps ||
           mv_header_add_warning(header, error,
                                 "numbers are missing between %s and %s%s; the files are "
                                 "drawn without a gap",
                                 file_name(files[first_gap - 1]), file_name(files[first_gap]),
                                 gaps > 1 ? ", and further on" : "");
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
    return warn_of_numbers(header, error);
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

bool mv_tiff_folder_header(const char *folder, const mv_read_options *options, mv_header *header,
                           char **other, mv_error *error) {
    header->format = "TIFF series";
    if (!list_slices(folder, header, other, error))
        return false;
    size_t listed = header->payload.file_count;
    if (!listed)
        return mv_fail(error, "a folder is read as a series of slices, but has no .tif files");
    mv_tiff_file first;
    mv_tiff_image image = {0};
    bool ok = (mv_tiff_open(header->payload.guard, &first, header->payload.files[0], true, error) &&
               mv_tiff_find_image(&first, options, &image, header, error) &&
               (image.spans_files ? warn_of_rest(image.layout, listed, header, error)
                                  : join_files(&image, header, error)) &&
               mv_tiff_fill_header(&first, &image, header, error)) ||
              mv_error_context(error, "%s", header->payload.files[0]);
    free(image.layout);
    mv_tiff_close(&first);
    return ok;
}
