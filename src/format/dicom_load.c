/* DICOM: decoding the slices of a series into its volume. Files are shared among the threads, and
 * so are the frames of each file. No header is parsed again, unless it has a palette or a LUT. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/dicom.h"
#include <unistd.h>

enum { PLANE_LOCKS = 64, LARGEST_READ = 4 << 20 };

typedef struct {
    const mv_header *header;
    const mv_dicom_layout *layout;
    const char *path;
    const mv_context *context;
    uint8_t *voxels;
    size_t size[3], row_length, plane_bytes; /* a row's length counts each channel of colour */
    pthread_mutex_t locks[PLANE_LOCKS];      /* for planes that several segments are merged into */
    atomic_bool has_overlaps;
    double *places; /* the `z` of each position, when resampling */
} load_job;

typedef struct {
    load_job *job;
    const mv_dicom_source *sources; /* those of one file */
    size_t count;
    mv_dicom_file file;
    mv_dicom_table tables[3];
} file_job;

static uint8_t *plane_of(const load_job *job, const mv_dicom_source *source) {
    return job->voxels + source->plane * job->plane_bytes;
}

static void convert_row(const file_job *part, const mv_dicom_source *source, const uint8_t *from,
                        uint8_t *to) {
    const load_job *job = part->job;
    mv_type stored_type = source->encoding.type, type = job->header->type;
    if (source->encoding.colors == MV_DICOM_PALETTE) {
        for (size_t i = 0; i < job->row_length; i++)
            to[i] = (uint8_t)mv_dicom_look_up(&part->tables[i % 3],
                                              mv_voxel_at(from, stored_type, i / 3));
    } else if (job->layout->is_rescaled) {
        for (size_t i = 0; i < job->row_length; i++) {
            double value = mv_voxel_at(from, stored_type, i);
            value = source->has_lut ? mv_dicom_look_up(part->tables, value) : value;
            mv_set_voxel(to, type, i, source->slope * value + source->intercept);
        }
    } else {
        memcpy(to, from, job->row_length * mv_types[type].bytes);
    }
}

static void convert_tile(const file_job *part, const mv_dicom_source *source,
                         const uint8_t *samples) {
    const load_job *job = part->job;
    size_t pixel_bytes = source->encoding.samples * mv_types[source->encoding.type].bytes;
    size_t left = source->tile % source->tiles_across * job->size[0];
    size_t top = source->tile / source->tiles_across * job->size[1];
    for (size_t y = 0; y < job->size[1]; y++)
        convert_row(part, source,
                    samples + ((top + y) * source->encoding.columns + left) * pixel_bytes,
                    plane_of(job, source) + y * (job->plane_bytes / job->size[1]));
}

/* The frames of a segmentation may share a plane. There the highest value wins. */
static void merge_segment(load_job *job, const mv_dicom_source *source, const uint8_t *samples) {
    mv_type type = job->header->type;
    uint8_t *plane = plane_of(job, source);
    bool has_overlaps = false;
    pthread_mutex_lock(&job->locks[source->plane % PLANE_LOCKS]);
    for (size_t i = 0, count = job->size[0] * job->size[1]; i < count; i++) {
        unsigned stored =
            source->encoding.type == MV_UINT8 ? samples[i] : ((const uint16_t *)samples)[i];
        if (!stored)
            continue;
        double value = job->layout->kind == MV_DICOM_BINARY ? floor(source->segment) : stored;
        double other = mv_voxel_at(plane, type, i);
        has_overlaps |= other != 0 && other != value;
        mv_set_voxel(plane, type, i, mv_max(value, other));
    }
    pthread_mutex_unlock(&job->locks[source->plane % PLANE_LOCKS]);
    if (has_overlaps)
        job->has_overlaps = true;
}

/* Decodes the frame of source `index`, whose span holds `stored`. */
static bool decode_frame(const file_job *part, size_t index, mv_bytes stored, mv_error *error) {
    load_job *job = part->job;
    const mv_dicom_source *source = &part->sources[index];
    const mv_dicom_encoding *encoding = &source->encoding;
    bool is_segment = job->layout->kind >= MV_DICOM_BINARY;
    bool is_direct = !is_segment && !job->layout->is_rescaled && source->tiles_across == 1 &&
                     encoding->colors != MV_DICOM_PALETTE;
    uint8_t *samples = is_direct ? plane_of(job, source)
                                 : mv_alloc(mv_dicom_sample_count(encoding),
                                            mv_types[encoding->type].bytes, error);
    bool ok = samples &&
              mv_dicom_decode(job->layout->module, encoding, stored, source->frame, samples, error);
    /* A large file would otherwise stay in memory beside its voxels. */
    if (part->count > 1 && source->tiles_across == 1)
        mv_buffer_evict(&part->file.mapped, mv_dicom_frame_bytes(encoding, stored, source->frame));
    if (is_direct)
        return ok;
    if (ok && is_segment)
        merge_segment(job, source, samples);
    for (size_t i = index;
         ok && !is_segment && i < part->count && part->sources[i].frame == source->frame; i++)
        convert_tile(part, &part->sources[i], samples);
    free(samples);
    return ok;
}

/* Loads the frame of source `index`, unless an earlier source is a tile of the same frame. */
static bool load_frame(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const file_job *part = user;
    const mv_dicom_source *source = &part->sources[index];
    if (index && source[-1].frame == source->frame)
        return true;
    if (source->span.start + source->span.size > part->file.data.size)
        return mv_input_fail_changed(error);
    mv_bytes stored = {part->file.data.bytes + source->span.start, source->span.size};
    return decode_frame(part, index, stored, error);
}

static bool has_tables(const mv_dicom_source *source) {
    return source->has_lut || source->encoding.colors == MV_DICOM_PALETTE;
}

static bool map_frames(file_job *part, const char *path, mv_error *error) {
    const load_job *job = part->job;
    return mv_dicom_open(job->context->shared.guard, &part->file, path, error) &&
           (!has_tables(part->sources) ||
            (mv_dicom_parse(&part->file, job->layout->module, error) &&
             mv_dicom_read_tables(part->file.root, &part->sources->encoding, part->tables,
                                  error))) &&
           mv_parallel_for(job->context, part->count, load_frame, part, error);
}

/* A file of one small frame is read and not mapped, since threads that map and unmap wait for each
 * other. */
static bool read_frame(const file_job *part, const char *path, mv_error *error) {
    mv_dicom_span span = part->sources->span;
    size_t size;
    int descriptor = mv_input_file(part->job->context->shared.guard, path, &size, error);
    if (descriptor < 0)
        return false;
    uint8_t *bytes = mv_alloc(span.size, 1, error);
    bool ok = bytes &&
              mv_input_read_at(descriptor, bytes, span.size, part->sources->data_start + span.start,
                               error) &&
              decode_frame(part, 0, (mv_bytes){bytes, span.size}, error);
    free(bytes);
    close(descriptor);
    return ok;
}

/* Loads the file of source `index`, unless an earlier source is in the same file. */
static bool load_file(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    load_job *job = user;
    const mv_dicom_source *first = &job->layout->sources[index];
    if (index && first[-1].file == first->file)
        return true;
    file_job part = {job, first, .count = 1};
    while (index + part.count < job->layout->count && first[part.count].file == first->file)
        part.count++;
    const char *path = job->header->payload.files[first->file];
    bool is_small = part.count == 1 && first->span.size <= LARGEST_READ;
    bool ok = is_small && !first->is_deflated && !has_tables(first)
                  ? read_frame(&part, path, error)
                  : map_frames(&part, path, error);
    ok = (ok || mv_dicom_error_context(error, job->path, path)) &&
         mv_buffer_check(&part.file.mapped, error);
    mv_dicom_close(&part.file);
    return ok;
}

/* Interpolates row `y` of every plane, in place: the row is first copied from all the slices. */
static bool resample_row(void *user, size_t y, int worker, mv_error *error) {
    (void)worker;
    const load_job *job = user;
    mv_type type = job->header->type;
    size_t levels = job->layout->resampled_levels, row_bytes = job->plane_bytes / job->size[1];
    uint8_t *first = job->voxels + y * row_bytes;
    uint8_t *rows = mv_alloc(job->layout->count, row_bytes, error);
    if (!rows)
        return false;
    for (size_t i = 0; i < job->layout->count; i++)
        memcpy(rows + i * row_bytes, first + i * job->plane_bytes, row_bytes);
    double rounding = job->layout->is_rescaled ? 0 : 0.5;
    for (size_t time = 0; time < job->layout->count / levels; time++) {
        for (size_t z = 0, level = 0; z < job->size[2]; z++) {
            while (level + 2 < levels && job->places[level + 1] <= (double)z)
                level++;
            const double *place = &job->places[level];
            double weight = mv_clamp(((double)z - place[0]) / (place[1] - place[0]), 0, 1);
            const uint8_t *below = rows + (time * levels + level) * row_bytes;
            uint8_t *to = first + (time * job->size[2] + z) * job->plane_bytes;
            for (size_t i = 0; i < job->row_length; i++)
                mv_set_voxel(to, type, i,
                             (1 - weight) * mv_voxel_at(below, type, i) +
                                 weight * mv_voxel_at(below + row_bytes, type, i) + rounding);
        }
    }
    free(rows);
    return true;
}

static bool resample(load_job *job, mv_error *error) {
    const mv_dicom_layout *layout = job->layout;
    if (!(job->places = mv_alloc(layout->resampled_levels, sizeof *job->places, error)))
        return false;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->sources[i].plane < layout->resampled_levels)
            job->places[layout->sources[i].plane] = layout->sources[i].z;
    bool ok = mv_parallel_for(job->context, job->size[1], resample_row, job, error);
    free(job->places);
    return ok;
}

bool mv_dicom_load_slices(const mv_header *header, const char *path, const mv_context *context,
                          mv_voxels *voxels, mv_error *error) {
    const mv_dicom_layout *layout = header->payload.layout;
    load_job job = {header, layout, path, .context = context};
    mv_header_size(header, job.size);
    job.row_length = job.size[0] * mv_dicom_components(layout->sources);
    job.plane_bytes = job.row_length * job.size[1] * mv_types[header->type].bytes;
    size_t bytes = mv_header_bytes(header);
    if (layout->resampled_levels && layout->count * job.plane_bytes > bytes)
        bytes = layout->count * job.plane_bytes;
    if (!mv_buffer_create(&voxels->buffer, bytes, error))
        return false;
    voxels->first = job.voxels = voxels->buffer.bytes;
    for (size_t i = 0; i < PLANE_LOCKS; i++)
        pthread_mutex_init(&job.locks[i], NULL);
    bool ok = mv_parallel_for(context, layout->count, load_file, &job, error) &&
              (!layout->resampled_levels || resample(&job, error));
    for (size_t i = 0; i < PLANE_LOCKS; i++)
        pthread_mutex_destroy(&job.locks[i]);
    if (ok && job.has_overlaps)
        mv_warn(context, "%s: its segments overlap; there the highest number is drawn", path);
    return ok;
}
