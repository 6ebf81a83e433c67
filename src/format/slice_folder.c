#include "format/slice_folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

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

bool mv_list_files(mv_file_guard *guard, const char *folder, mv_path_list *files, mv_error *error) {
    return mv_path_list_add_folder(files, guard, folder, is_shown, natural_order, error);
}

bool mv_list_slices(const char *folder, mv_slice_test *test, mv_header *header, mv_error *error) {
    mv_path_list files = {0};
    bool ok = mv_list_files(header->payload.guard, folder, &files, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        bool is_slice;
        ok = test(header->payload.guard, files.paths[i], &is_slice, error) &&
             (!is_slice || mv_header_add_file(header, "", files.paths[i], error));
    }
    mv_path_list_release(&files);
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

bool mv_warn_of_slice_numbers(mv_header *header, mv_error *error) {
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
