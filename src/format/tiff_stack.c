/* TIFF: the images of a file without OME's XML, by its pages' shapes and by the descriptions that
 * ImageJ, tifffile and MetaMorph put on the first page of each. */
#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "format/tiff.h"

enum { MAX_SHAPES = 64, METAMORPH_PLANES_TAG = 33629 };

/* A stack of pages: the `count` pages from `first` up to `end` that have the shape of the first. */
typedef struct {
    size_t first, end, count;
} stack;

typedef struct {
    stack *stacks;
    size_t count, capacity;
} stack_list;

static bool belongs(const mv_tiff_file *file, const stack *it, size_t page) {
    return !file->pages[page].is_reduced &&
           mv_tiff_is_alike(&file->pages[page].shape, &file->pages[it->first].shape);
}

static bool add_stack(stack_list *list, stack it, mv_error *error) {
    if (!mv_reserve(&list->stacks, &list->capacity, list->count + 1, sizeof it, error))
        return false;
    list->stacks[list->count++] = it;
    return true;
}

/* Converts the shape and axis names of a tifffile array to axes. Without names for X and Y, the
 * array's fastest axes are those of a page. Among the other axes without a known name, the fastest
 * is z. */
static mv_tiff_axes axes_of_array(const cJSON *sizes, const char *names,
                                  const mv_tiff_shape *shape) {
    int count = cJSON_GetArraySize(sizes), a = count;
    if (!names || strlen(names) != (size_t)count)
        names = NULL;
    mv_tiff_axes axes = {"", {0}};
    if (count > MV_MAX_AXES)
        return axes;
    if (!names || !strchr(names, 'X') || !strchr(names, 'Y')) {
        axes = mv_tiff_page_axes(shape);
        double left = (double)shape->width * shape->height * shape->samples;
        while (a > 0 && left > 1)
            left /= cJSON_GetNumberValue(cJSON_GetArrayItem(sizes, --a));
        if (left != 1)
            return (mv_tiff_axes){"", {0}};
    }
    bool has_z = names && memchr(names, 'Z', (size_t)a);
    while (a-- > 0) {
        char name = (char)(!names ? 'Q' : names[a] == 'S' ? 'C' : names[a]);
        if (!strchr("XYZCT", name))
            name = has_z ? 'C' : 'Z';
        double size = cJSON_GetNumberValue(cJSON_GetArrayItem(sizes, a));
        has_z |= name == 'Z' && size > 1;
        mv_tiff_append_axis(&axes, name, size);
    }
    return axes;
}

/* tifffile writes an array's shape as JSON, slowest axis first. The result has no letters if `text`
 * is not such a description. */
static mv_tiff_axes read_tifffile(const char *text, const mv_tiff_shape *shape) {
    cJSON *json = *text == '{' ? cJSON_Parse(text) : NULL;
    const cJSON *sizes = cJSON_GetObjectItemCaseSensitive(json, "shape");
    const char *names = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, "axes"));
    mv_tiff_axes axes =
        cJSON_IsArray(sizes) ? axes_of_array(sizes, names, shape) : (mv_tiff_axes){"", {0}};
    cJSON_Delete(json);
    return axes;
}

/* Whether the further planes follow the page's own pixels in the file, without directories of their
 * own. */
static bool has_run(const mv_tiff_file *file, size_t index, double planes) {
    const mv_tiff_page *page = &file->pages[index];
    double end = (double)page->plain_start + planes * (double)mv_tiff_stored_bytes(&page->shape);
    uint64_t next = page->offset;
    if (next < page->plain_start && index + 1 < file->page_count)
        next = file->pages[index + 1].offset;
    return planes > 1 && page->plain_start &&
           end <= (double)(next > page->plain_start ? next : file->size);
}

/* tifffile writes one array after another. This lists each as a stack, and leaves *page at the
 * first page that is not described as one. Arrays of one plane are slices that were written one by
 * one. */
static bool list_arrays(mv_tiff_file *file, stack_list *list, size_t *page, mv_error *error) {
    while (*page < file->page_count) {
        const char *text = mv_tiff_description(file, *page, error);
        if (!text)
            return false;
        const mv_tiff_shape *shape = &file->pages[*page].shape;
        mv_tiff_axes axes = read_tifffile(text, shape);
        double planes = mv_tiff_count_planes(&axes, shape);
        if (planes < 2)
            return true;
        size_t wanted = strstr(text, "\"truncated\"") ? 1 : (size_t)planes;
        stack it = {*page, *page, 0};
        for (; it.end < file->page_count && it.count < wanted; it.end++)
            it.count += belongs(file, &it, it.end);
        if (!it.count)
            return true;
        if (!add_stack(list, it, error))
            return false;
        *page = it.end;
    }
    return true;
}

static double area_of(const mv_tiff_file *file, const stack *it) {
    return (double)file->pages[it->first].shape.width * file->pages[it->first].shape.height;
}

/* Groups the remaining pages into one stack for each shape. If the first stack holds only the
 * thumbnails of another, that other is moved to the front. */
static bool list_shapes(mv_tiff_file *file, stack_list *list, size_t page, mv_error *error) {
    size_t start = list->count;
    for (; page < file->page_count; page++) {
        if (file->pages[page].is_reduced)
            continue;
        size_t s = start;
        while (s < list->count && !belongs(file, &list->stacks[s], page))
            s++;
        if (s - start == MAX_SHAPES)
            return mv_fail(error, "its pages have more than %d different sizes or types",
                           MAX_SHAPES);
        if (s == list->count && !add_stack(list, (stack){.first = page}, error))
            return false;
        list->stacks[s].end = page + 1;
        list->stacks[s].count++;
    }
    for (size_t s = 1; !start && s < list->count; s++) {
        stack first = list->stacks[0], other = list->stacks[s];
        if (other.count >= first.count && area_of(file, &other) > area_of(file, &first)) {
            list->stacks[0] = other;
            list->stacks[s] = first;
        }
    }
    return true;
}

static double metamorph_planes(TIFF *tiff) {
    uint32_t count;
    mv_tiff_private_tag(tiff, METAMORPH_PLANES_TAG, TIFF_ANY, &count);
    return count;
}

/* Sets `image->described` from the description on the stack's first page. If that page has none,
 * the earlier value stays. */
static bool read_description(mv_tiff_file *file, const stack *it, mv_tiff_image *image,
                             mv_header *header, mv_error *error) {
    const mv_tiff_shape *shape = &file->pages[it->first].shape;
    const char *text = mv_tiff_description(file, it->first, error);
    if (!text)
        return false;
    mv_tiff_axes axes = mv_tiff_page_axes(shape);
    bool ok = true;
    if (strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0)
        ok = mv_tiff_read_imagej(file, text, &axes, header, error);
    else if (metamorph_planes(file->tiff) > 1)
        mv_tiff_append_axis(&axes, 'Z', metamorph_planes(file->tiff));
    else
        axes = read_tifffile(text, shape);
    if (*axes.letters)
        image->described = axes;
    image->must_be_whole = *axes.letters && (*text != '{' || it->count == 1);
    return ok;
}

/* Sets the image's axes, from its description if that fits the pages. Returns the number of planes
 * per page. */
static size_t fit_description(const mv_tiff_file *file, const stack *it, mv_tiff_image *image) {
    const mv_tiff_shape *shape = &file->pages[it->first].shape;
    double planes = mv_tiff_count_planes(&image->described, shape);
    bool is_run = it->count == 1 && image->must_be_whole && has_run(file, it->first, planes);
    bool fits = is_run || planes == (double)it->count;
    image->axes = fits ? image->described : mv_tiff_page_axes(shape);
    if (!fits)
        mv_tiff_append_axis(&image->axes, 'Z', (double)it->count);
    if (fits || planes == 1)
        *image->described.letters = '\0';
    image->must_be_whole &= planes > (double)it->count;
    return is_run ? (size_t)planes : 1;
}

static bool list_entries(mv_tiff_file *file, const stack_list *list, mv_header *header,
                         mv_error *error) {
    for (size_t s = 0; list->count > 1 && s < list->count; s++) {
        mv_tiff_image image = {0};
        mv_header ignored = {0};
        bool ok = read_description(file, &list->stacks[s], &image, &ignored, error);
        mv_header_release(&ignored);
        if (!ok)
            return false;
        fit_description(file, &list->stacks[s], &image);
        if (!mv_tiff_add_entry(header, &image.axes, NULL, error))
            return false;
    }
    return true;
}

/* Builds the image from stack `which`. Within the first stack, a page that has another shape and is
 * not a thumbnail is an error. */
static bool take_stack(mv_tiff_file *file, const stack_list *list, size_t which,
                       mv_tiff_image *image, mv_header *header, mv_error *error) {
    const stack *it = &list->stacks[which];
    const mv_tiff_shape *shape = &file->pages[it->first].shape;
    if (!(image->layout = mv_tiff_layout_create(shape, it->count, error)))
        return false;
    for (size_t p = it->first, place = 0; p < it->end; p++) {
        const mv_tiff_page *page = &file->pages[p];
        if (!belongs(file, it, p) && (which || mv_tiff_is_thumbnail(page, shape)))
            continue;
        if (!mv_tiff_check_page(file, p, shape, error))
            return false;
        image->layout->planes[place] = (mv_tiff_plane){0, p, place, page->offset};
        place++;
    }
    bool has_only_thumbnails = !which;
    for (size_t s = 1; s < list->count; s++)
        has_only_thumbnails &= mv_tiff_is_thumbnail(&file->pages[list->stacks[s].first], shape);
    image->layout->pages_per_file = has_only_thumbnails ? it->count : 0;
    if (!read_description(file, it, image, header, error))
        return false;
    image->layout->run = fit_description(file, it, image);
    return true;
}

bool mv_tiff_find_stack(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error) {
    stack_list list = {0};
    size_t page = 0;
    bool ok = list_arrays(file, &list, &page, error) && list_shapes(file, &list, page, error) &&
              (list.stacks || mv_fail(error, "it has no pages")) &&
              list_entries(file, &list, header, error) &&
              mv_choose_series(header, options, 0, error) &&
              take_stack(file, &list, header->series, image, header, error);
    free(list.stacks);
    return ok;
}
