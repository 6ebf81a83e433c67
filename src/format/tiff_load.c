/* TIFF: decodes an image's planes in parallel, each into its place in the volume. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "format/tiff.h"

typedef struct {
    const mv_header *header;
    const char *path;
    const mv_tiff_layout *layout;
    mv_tiff_file *handles; /* one for each worker, since libtiff's handles are not thread-safe */
    uint8_t *out;
} decode_job;

static uint8_t *place_of(const decode_job *job, const mv_tiff_plane *plane) {
    return job->out + plane->place * job->layout->run * mv_tiff_page_bytes(&job->layout->shape);
}

static bool decode_plane(void *user, size_t index, int worker, mv_error *error) {
    const decode_job *job = user;
    const mv_tiff_plane *plane = &job->layout->planes[index];
    mv_tiff_file *own = &job->handles[worker];
    return ((own->tiff || mv_tiff_open(job->header->payload.guard, own, job->path, false, error)) &&
            mv_tiff_read_page(own, plane->offset, &job->layout->shape, place_of(job, plane),
                              error)) ||
           mv_error_context(error, "page %zu", plane->page + 1);
}

/* Removes the thumbnails from the pages of one of a folder's files, and checks that as many pages
 * remain as the first file has. */
static bool drop_thumbnails(mv_tiff_file *file, const mv_tiff_layout *layout, mv_error *error) {
    size_t kept = 0, alike = 0;
    for (size_t i = 0; i < file->page_count; i++)
        alike += mv_tiff_is_alike(&file->pages[i].shape, &layout->shape);
    if (!alike)
        return mv_tiff_check_page(file, 0, &layout->shape, error);
    for (size_t i = 0; i < file->page_count; i++)
        if (!mv_tiff_is_thumbnail(&file->pages[i], &layout->shape))
            file->pages[kept++] = file->pages[i];
    file->page_count = kept;
    return kept == layout->pages_per_file ||
           mv_fail(error, "it has %zu pages, and the first has %zu", kept, layout->pages_per_file);
}

static size_t first_plane_in(const mv_tiff_layout *layout, size_t file) {
    size_t low = 0;
    for (size_t high = layout->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (layout->planes[middle].file < file)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool decode_file(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const decode_job *job = user;
    const mv_tiff_layout *layout = job->layout;
    const mv_payload *payload = &job->header->payload;
    size_t first = first_plane_in(layout, index), end = first_plane_in(layout, index + 1);
    if (first == end)
        return true;
    mv_tiff_file file;
    bool ok = mv_tiff_open(job->header->payload.guard, &file,
                           payload->file_count ? payload->files[index] : job->path, true, error) &&
              (!layout->pages_per_file || drop_thumbnails(&file, layout, error));
    for (const mv_tiff_plane *plane = layout->planes + first; ok && plane < layout->planes + end;
         plane++)
        ok = mv_tiff_check_page(&file, plane->page, &layout->shape, error) &&
             (layout->run > 1 ? mv_tiff_read_run(&file, &file.pages[plane->page], layout->run,
                                                 place_of(job, plane), error)
                              : mv_tiff_read_page(&file, file.pages[plane->page].offset,
                                                  &layout->shape, place_of(job, plane), error));
    mv_tiff_close(&file);
    return ok || (payload->file_count && mv_error_context(error, "%s", payload->files[index]));
}

bool mv_tiff_load(const mv_header *header, const char *path, const mv_context *context,
                  mv_voxels *voxels, mv_error *error) {
    if (header->payload.byte_skip)
        return mv_payload_load(header, path, context, voxels, error);
    const mv_tiff_layout *layout = header->payload.layout;
    size_t files = header->payload.file_count;
    decode_job job = {header, path, layout,
                      .handles = mv_alloc((size_t)context->threads, sizeof *job.handles, error)};
    if (!job.handles)
        return false;
    bool ok = mv_buffer_create(&voxels->buffer, mv_header_bytes(header), error);
    voxels->first = job.out = voxels->buffer.bytes;
    ok = ok && (files || layout->run > 1
                    ? mv_parallel_for(context, files ? files : 1, decode_file, &job, error)
                    : mv_parallel_for(context, layout->count, decode_plane, &job, error));
    for (int i = 0; i < context->threads; i++)
        mv_tiff_close(&job.handles[i]);
    free(job.handles);
    return ok;
}
