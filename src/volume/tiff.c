/* TIFF stacks: the pages of one file, or a folder of slices in natural order. */
#include "volume/tiff.h"

#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "volume/format.h"

static bool recognises(const mv_probe *file) {
    static const char *const magics[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < MV_COUNT(magics); i++)
        if (!file->is_gzip && memcmp(file->start, magics[i], 4) == 0)
            return true;
    return false;
}

static void read_color(const mv_tiff_file *file, mv_header *header) {
    uint16_t photometric = PHOTOMETRIC_MINISBLACK, extra_count = 0, *extras = NULL;
    TIFFGetField(file->tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetField(file->tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    /* libtiff decodes the YCbCr of a JPEG page to RGB. */
    if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR)
        mv_header_mark_color(header, file->shape.samples);
    header->has_alpha &= extra_count && extras && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    header->is_premultiplied = header->has_alpha && extras[0] == EXTRASAMPLE_ASSOCALPHA;
}

/* The header takes the list of pages over. */
static bool describe(mv_tiff_file *file, mv_header *header, mv_error *error) {
    header->payload.pages = file->pages;
    header->payload.page_count = file->page_count;
    file->pages = NULL;
    const mv_tiff_shape *shape = &file->shape;
    read_color(file, header);
    return mv_tiff_type(shape, &header->type, error) &&
           mv_header_add_axis(header, shape->is_planar ? 1 : shape->samples, MV_AXIS_CHANNEL,
                              error) &&
           mv_header_add_axis(header, shape->width, MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, shape->height, MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, shape->is_planar ? shape->samples : 1, MV_AXIS_CHANNEL,
                              error) &&
           mv_tiff_read_stack(file, header, error);
}

static bool read_header(const mv_probe *probe, mv_header *header, mv_error *error) {
    mv_tiff_file file;
    bool ok = mv_tiff_open(&file, probe->path, true, error) && describe(&file, header, error);
    header->big_endian = ok && TIFFIsBigEndian(file.tiff);
    header->payload.is_excerpt = true;
    header->payload.byte_skip = file.plain_start;
    mv_tiff_close(&file);
    return ok;
}

typedef struct {
    const mv_header *header;
    const char *path;
    mv_tiff_shape shape;
    mv_tiff_file *handles; /* one for each worker, since libtiff's are not to be shared */
    uint8_t *out;
} decoding;

static bool decode_page(void *context, size_t page, int worker, mv_error *error) {
    const decoding *job = context;
    const mv_tiff_shape *shape = &job->shape;
    mv_tiff_file *own = &job->handles[worker];
    return ((own->tiff || mv_tiff_open(own, job->path, false, error)) &&
            mv_tiff_read_page(own, job->header->payload.pages[page], shape,
                              job->out + page * mv_tiff_page_bytes(shape), error)) ||
           mv_context(error, "page %zu", page + 1);
}

static bool decode_slice(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const decoding *job = context;
    const char *path = job->header->payload.files[index];
    size_t pages = job->header->payload.page_count, page_bytes = mv_tiff_page_bytes(&job->shape);
    mv_tiff_file file;
    bool ok = mv_tiff_open(&file, path, true, error) &&
              mv_tiff_same_shape(&job->shape, &file.shape, error) &&
              (file.page_count == pages ||
               mv_fail(error, "it has %zu pages, and the first has %zu", file.page_count, pages));
    for (size_t page = 0; ok && page < pages; page++)
        ok = mv_tiff_read_page(&file, file.pages[page], &file.shape,
                               job->out + (index * pages + page) * page_bytes, error);
    mv_tiff_close(&file);
    return ok || mv_context(error, "%s", path);
}

static bool load(const mv_header *header, const char *path, int threads, mv_voxels *voxels,
                 mv_error *error) {
    if (header->payload.byte_skip)
        return mv_payload_load(header, path, threads, voxels, error);
    size_t files = header->payload.file_count, pages = header->payload.page_count;
    size_t bytes = mv_header_bytes(header);
    decoding job = {header, path, .handles = mv_alloc((size_t)threads, sizeof *job.handles, error)};
    if (!job.handles)
        return false;
    bool ok = mv_tiff_open(job.handles, files ? header->payload.files[0] : path, false, error);
    job.shape = job.handles->shape;
    ok = ok &&
         (mv_tiff_page_bytes(&job.shape) * pages * (files ? files : 1) == bytes ||
          mv_fail(error, "its pages do not add up to the size that its description gives")) &&
         mv_buffer_create(&voxels->buffer, bytes, error);
    voxels->first = job.out = voxels->buffer.bytes;
    ok = ok && mv_parallel_for(threads, files ? files : pages, files ? decode_slice : decode_page,
                               &job, error);
    for (int i = 0; i < threads; i++)
        mv_tiff_close(&job.handles[i]);
    free(job.handles);
    return ok;
}

const mv_format_reader mv_tiff_reader = {"TIFF", recognises, read_header, load};

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

/* Runs of digits compare as numbers, whatever zeros they start with, and letters in any case. */
static int natural_order(const struct dirent **left, const struct dirent **right) {
    for (const char *a = (*left)->d_name, *b = (*right)->d_name; *a || *b;) {
        size_t length = 1;
        if (strspn(a, "0123456789") && strspn(b, "0123456789")) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, "0123456789");
            if (length != strspn(b, "0123456789"))
                return length < strspn(b, "0123456789") ? -1 : 1;
        }
        int order = strncasecmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return strcmp((*left)->d_name, (*right)->d_name);
}

/* Lists the folder's TIFF files in the header, and gives the first of its other files. */
static bool list_slices(const char *folder, mv_header *header, char **other, mv_error *error) {
    struct dirent **entries;
    int count = mv_input_folder(folder, &entries, is_shown, natural_order, error);
    if (count < 0)
        return false;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = ok ? mv_format(error, "%s%s%s", folder, mv_ends_with(folder, "/") ? "" : "/",
                                    entries[i]->d_name)
                        : NULL;
        ok = path != NULL;
        if (ok && (mv_ends_with(path, ".tif") || mv_ends_with(path, ".tiff"))) {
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

bool mv_tiff_series_header(const char *folder, mv_header *header, char **other, mv_error *error) {
    header->format = "TIFF series";
    if (!list_slices(folder, header, other, error))
        return false;
    size_t files = header->payload.file_count;
    if (!files)
        return mv_fail(error, "a folder is read as a series of slices, but has no .tif files");
    mv_tiff_file first;
    bool ok = mv_tiff_open(&first, header->payload.files[0], true, error) &&
              describe(&first, header, error);
    mv_tiff_close(&first);
    if (!ok)
        return mv_context(error, "%s", header->payload.files[0]);
    /* Files that are each a whole stack make a series in time. */
    bool is_stack =
        mv_header_count(header, MV_AXIS_SPACE) > header->axes[1].size * header->axes[2].size;
    for (int a = 3; !is_stack && a < header->axis_count; a++)
        if (header->axes[a].role == MV_AXIS_SPACE)
            header->axes[a].role = MV_AXIS_CHANNEL;
    return mv_header_add_axis(header, (int64_t)files, is_stack ? MV_AXIS_TIME : MV_AXIS_SPACE,
                              error);
}
