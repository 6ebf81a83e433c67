#include "format/dataset.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/context.h"
#include "base/glob.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/decompress.h"
#include "format/multiblock.h"
#include "format/named_array.h"
#include "format/slice_folder.h"

/* The order matters where two readers would take the same file or folder:
 * - Zarr comes first, so that no other reader searches the folders of a store.
 * - MRC comes before DICOM and NIfTI, because its first numbers, which are sizes, may be theirs.
 * - DICOM comes before NIfTI and TIFF, because its preamble may be the start of either's header.
 * - PNG comes last, because a folder of any other format may hold pictures too. */
static const mv_format_reader *const readers[] = {
    &mv_zarr_reader,       &mv_nrrd_reader, &mv_npy_reader,        &mv_mrc_reader, &mv_dicom_reader,
    &mv_nifti_reader,      &mv_tiff_reader, &mv_metaimage_reader,  &mv_mgh_reader, &mv_hdf5_reader,
    &mv_vtk_blocks_reader, &mv_vti_reader,  &mv_vtk_legacy_reader, &mv_png_reader};

/* Where files are read and not mapped, only the start is, unless the header needs all the file. */
static bool open_file_start(mv_file_start *file_start, mv_buffer *file, mv_error *error) {
    enum { HEADER_BYTES = 16 << 20 };
    mv_file_guard *guard = file_start->context->shared.guard;
    bool is_raw = file_start->options->is_raw;
    if (!mv_buffer_map_start(guard, file, file_start->path, is_raw ? SIZE_MAX : HEADER_BYTES,
                             error))
        return false;
    mv_read_file_start(file_start, file);
    if (is_raw || file->size != HEADER_BYTES ||
        !(mv_vti_reader.recognises(file_start) || mv_vtk_legacy_reader.recognises(file_start) ||
          mv_vtk_blocks_reader.recognises(file_start)))
        return true;
    mv_buffer_release(file);
    if (!mv_buffer_map(guard, file, file_start->path, error))
        return false;
    mv_read_file_start(file_start, file);
    return true;
}

static bool check_series(mv_header *header, const mv_read_options *options, mv_error *error) {
    if (header->entry_count <= 1)
        return mv_choose_series(header, options, 0, error);
    if (options->has_series)
        return true;
    const mv_series_entry *entry = &header->entries[header->series];
    const char *name = entry->name ? entry->name : "";
    return mv_header_add_warning(header, error,
                                 "holds %zu images; where a scene gives no \"series\", number %zu "
                                 "(%.80s%s%zu x %zu x %zu) is drawn",
                                 header->entry_count, header->series, name, *name ? ", " : "",
                                 entry->size[0], entry->size[1], entry->size[2]);
}

static bool read_header(mv_dataset *dataset, const mv_file_start *file_start, mv_error *error) {
    for (size_t i = 0; i < MV_COUNT(readers); i++) {
        if (readers[i]->recognises(file_start)) {
            dataset->reader = readers[i];
            dataset->header.format = readers[i]->name;
            return readers[i]->read_header(file_start, &dataset->header, error) &&
                   mv_header_check(&dataset->header, error);
        }
    }
    if (!mv_check_not_foreign(file_start, error) || !mv_check_not_empty(file_start, error))
        return false;
    return mv_fail(error, "not a DICOM, NRRD, NIfTI, MetaImage, TIFF, MGH, MRC, NumPy, Zarr, HDF5, "
                          "VTK or PNG file; for headerless data, a scene must give "
                          "\"raw\": {\"size\": [x, y, z], \"type\": \"uint8\"}");
}

/* The folder may be of a format that is recognised but not read, or hold files of one, as JPEG. */
static bool fail_unknown_folder(const mv_file_start *folder, mv_error *error) {
    mv_file_guard *guard = folder->context->shared.guard;
    mv_path_list files = {0};
    mv_buffer file = {0};
    mv_file_start first = {0};
    bool ok =
        mv_check_not_foreign(folder, error) && mv_list_files(guard, folder->path, &files, error);
    if (ok && files.count && mv_buffer_map(guard, &file, files.paths[0], error)) {
        first.path = files.paths[0];
        mv_read_file_start(&first, &file);
        ok = mv_check_not_foreign(&first, error);
    }
    mv_buffer_release(&file);
    mv_path_list_release(&files);
    return ok &&
           mv_fail(error, "the folder is no Zarr store, and has no DICOM images, no .tif files, "
                          "and no .png files that another program wrote; for one volume from "
                          "blocks in it, a scene must give them as \"files\"");
}

/* The first reader that finds files of its own in the folder takes it. */
static bool open_folder(mv_dataset *dataset, const mv_file_start *folder, mv_error *error) {
    for (size_t i = 0; i < MV_COUNT(readers); i++) {
        dataset->reader = readers[i];
        if (readers[i]->read_folder && !readers[i]->read_folder(folder, &dataset->header, error))
            return false;
        if (dataset->header.payload.file_count)
            return mv_header_check(&dataset->header, error);
    }
    return fail_unknown_folder(folder, error);
}

static mv_dataset empty_dataset(const mv_context *context) {
    return (mv_dataset){.header = {.placement = mv_scaling(mv_vec_of(1, 1, 1)),
                                   .slope = 1,
                                   .payload.guard = context->shared.guard}};
}

static bool open_path(const mv_context *context, mv_dataset *dataset, const char *path,
                      const mv_read_options *options, const mv_header *grid, mv_error *error) {
    *dataset = empty_dataset(context);
    const mv_raw_layout *raw = options->is_raw ? &options->raw : NULL;
    bool is_image_half = !raw && (mv_ends_with(path, ".img") || mv_ends_with(path, ".img.gz"));
    dataset->path = is_image_half ? mv_nifti_partner(path, ".img", ".hdr", error)
                                  : mv_format(error, "%s", path);
    if (!dataset->path)
        return false;
    if (options->array) {
        dataset->is_in_memory = true;
        dataset->reader = mv_named_array_header(context, options->array, &dataset->header, error);
        return dataset->reader != NULL;
    }
    mv_file_start file_start = {dataset->path, options, context, .grid = grid};
    struct stat status;
    if (!raw && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_folder(dataset, &file_start, error);
    mv_buffer file;
    if (!open_file_start(&file_start, &file, error)) {
        if (raw)
            mv_error_prefix(error, "%.0f bytes expected",
                            (double)(raw->size[0] * raw->size[1] * raw->size[2]) *
                                    (double)raw->channels * (double)mv_types[raw->type].bytes +
                                (double)raw->offset);
        if (!options->is_block && strpbrk(path, "*?") && stat(path, &status) != 0)
            return mv_fail(error, "no file has this name; for one volume from all that match it, "
                                  "a scene must give the pattern as \"files\"");
        return is_image_half ? mv_error_context(error, "its header %s", dataset->path) : false;
    }
    bool ok = raw ? mv_raw_header(&file_start, &dataset->header, error)
                  : read_header(dataset, &file_start, error);
    mv_buffer_release(&file);
    return ok;
}

/* A key that would do nothing is a mistake. The readers check those that they use. */
static bool check_options_apply(const mv_dataset *dataset, const mv_read_options *options,
                                mv_error *error) {
    bool is_dicom = dataset->reader == &mv_dicom_reader;
    const struct {
        bool is_given, applies;
        const char *key, *formats;
    } keys[] = {
        {options->dataset, dataset->reader && dataset->reader->names_arrays, "dataset",
         "Zarr, HDF5 and VTK"},
        {options->level, dataset->header.level_count, "level", "OME-Zarr and Imaris"},
        {options->is_raw, !dataset->is_in_memory, "raw", "headerless data"},
        {options->wants_suv, is_dicom, "suv", "PET in DICOM"},
        {options->resamples_uneven, is_dicom, "uneven", "DICOM"},
    };
    for (size_t i = 0; i < MV_COUNT(keys); i++)
        if (keys[i].is_given && !keys[i].applies)
            return mv_fail(error, "\"%s\" is for %s, and this file is none; leave it out",
                           keys[i].key, keys[i].formats);
    return true;
}

typedef struct {
    const mv_context *context;
    mv_dataset *blocks;
    const mv_block_source *sources;
    const mv_read_options *options;
} blocks_job;

static bool open_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const blocks_job *job = user;
    const mv_block_source *source = &job->sources[index];
    mv_read_options options = *job->options;
    if (source->options.is_raw)
        options.raw = source->options.raw;
    if (source->options.has_series)
        options.series = source->options.series;
    options.is_raw |= source->options.is_raw;
    options.has_series |= source->options.has_series;
    options.has_level = options.is_block = true;
    mv_dataset *block = &job->blocks[index];
    MV_USE_C_LOCALE();
    return (open_path(job->context, block, source->file, &options, NULL, error) &&
            (!block->header.block_sources.count ||
             mv_fail(error, "it lists blocks itself, so it cannot be one; name it in \"file\"")) &&
            (block->header.stage_position.is_given ||
             check_series(&block->header, &options, error)) &&
            check_options_apply(block, &options, error)) ||
           mv_error_context(error, "%s", source->file);
}

static bool open_blocks(const mv_context *context, mv_dataset *dataset,
                        const mv_block_sources *sources, const mv_read_options *options,
                        mv_error *error) {
    mv_multiblock *all = dataset->multiblock = mv_alloc(1, sizeof *all, error);
    if (!all || !(all->blocks = mv_alloc(sources->count, sizeof *all->blocks, error)))
        return false;
    all->count = sources->count;
    blocks_job job = {context, all->blocks, sources->all, options};
    return mv_parallel_for(context, all->count, open_block, &job, error) &&
           mv_describe_multiblock(dataset, sources->all, options, error);
}

/* The folders that were searched count among the files, since a further block may appear there. */
static bool find_blocks(const char *pattern, mv_header *header, mv_error *error) {
    mv_path_list matches = {0}, folders = {0};
    bool ok = mv_glob(header->payload.guard, pattern, &matches, &folders, error) &&
              (matches.count || mv_fail(error, "no file matches this pattern"));
    for (size_t i = 0; ok && i < matches.count; i++)
        ok = mv_add_block_source(&header->block_sources, "", matches.paths[i], error) != NULL;
    for (size_t i = 0; ok && i < folders.count; i++)
        ok = mv_header_add_name(header, "", folders.paths[i], error);
    mv_path_list_release(&matches);
    mv_path_list_release(&folders);
    return ok;
}

static bool open_volume(const mv_context *context, mv_dataset *dataset, const char *path,
                        const mv_read_options *options, mv_error *error) {
    const mv_block_sources *listed = &dataset->header.block_sources;
    if (mv_lists_blocks(options)) {
        *dataset = empty_dataset(context);
        return (dataset->path = mv_format(error, "%s", path)) &&
               (!options->pattern || find_blocks(options->pattern, &dataset->header, error)) &&
               open_blocks(context, dataset, options->pattern ? listed : &options->blocks, options,
                           error);
    }
    if (!open_path(context, dataset, path, options, NULL, error))
        return false;
    return listed->count ? open_blocks(context, dataset, listed, options, error)
                         : check_series(&dataset->header, options, error) &&
                               check_options_apply(dataset, options, error);
}

/* Moves the paths of the grid's files to the end of the payload, where they count as inputs. */
static bool take_files(mv_payload *payload, mv_dataset *grid, mv_error *error) {
    mv_payload *from = &grid->header.payload;
    if (!mv_reserve((void *)&payload->files, &payload->file_capacity,
                    payload->file_count + from->file_count + 2, sizeof *payload->files, error))
        return false;
    while (from->file_count)
        payload->files[payload->file_count++] = from->files[--from->file_count];
    payload->files[payload->file_count++] = grid->path;
    if (grid->header.metadata_file)
        payload->files[payload->file_count++] = grid->header.metadata_file;
    grid->path = grid->header.metadata_file = NULL;
    return true;
}

/* Opens a structure set on the voxels of `grid`. The other options say how to read that volume. */
static bool open_on_grid(const mv_context *context, mv_dataset *dataset, const char *path,
                         const mv_read_options *options, mv_error *error) {
    mv_dataset grid;
    *dataset = (mv_dataset){0};
    bool ok =
        (open_volume(context, &grid, options->grid, options, error) ||
         mv_error_context(error, "grid: %s", options->grid)) &&
        open_path(context, dataset, path, &(mv_read_options){0}, &grid.header, error) &&
        (dataset->reader == &mv_dicom_reader ||
         mv_fail(error, "\"grid\" is for a DICOM RTSTRUCT, and this is none; leave it out")) &&
        take_files(&dataset->header.payload, &grid, error);
    mv_dataset_release(&grid);
    return ok;
}

bool mv_dataset_open(const mv_context *context, mv_dataset *dataset, const char *path,
                     const mv_read_options *options, mv_error *error) {
    MV_USE_C_LOCALE();
    return (options->grid ? open_on_grid : open_volume)(context, dataset, path, options, error);
}

bool mv_dataset_check_box(const mv_dataset *dataset, const mv_box *box, mv_error *error) {
    const mv_header *header = &dataset->header;
    double bytes = (double)mv_types[header->type].bytes;
    bool is_long = false;
    for (int a = 0; a < header->axis_count; a++) {
        bytes *= (double)box->size[a];
        is_long |= a < 3 && box->size[a] > MV_MAX_SIDE;
    }
    if (!is_long && mv_memory_suffices(bytes))
        return true;
    char why[64];
    if (is_long)
        snprintf(why, sizeof why, "a side may have at most %d", MV_MAX_SIDE);
    else
        snprintf(why, sizeof why, "%.3g GB of memory are free", (double)mv_available_bytes() / 1e9);
    mv_error_set(
        error, is_long ? MV_BAD_INPUT : MV_MACHINE_FAILED,
        "its %zu x %zu x %zu voxels take %.4g GB, but %s; draw a part with \"crop\" or a "
        "slice, or %s",
        box->size[0], box->size[1], box->size[2], bytes / 1e9, why,
        box->level + 1 < header->level_count
            ? "give a coarser \"level\" (with \"smooth\" or a magnitude, auto is the finest)"
            : "save it as OME-Zarr with coarser levels, by: ngff-zarr -i IN -o OUT.zarr "
              "(of the Python package ngff-zarr)");
    return false;
}

uint64_t mv_dataset_version_of_box(const mv_dataset *dataset, const mv_box *box) {
    return dataset->reader->version_of_box ? dataset->reader->version_of_box(&dataset->header, box)
                                           : 1;
}

bool mv_dataset_load_box(const mv_dataset *dataset, const mv_box *box, const mv_context *context,
                         mv_voxels *voxels, mv_error *error) {
    const mv_header *header = &dataset->header;
    *voxels = (mv_voxels){0};
    if (!mv_check_level(box->level, header->level_count, error))
        return false;
    if (!mv_dataset_check_box(dataset, box, error))
        return false;
    size_t bytes = mv_types[header->type].bytes;
    for (int a = 0; a < header->axis_count; a++) {
        size_t side = a < 3 ? header->levels[box->level].size[a] : header->axes[a].size;
        if (!box->size[a] || box->first[a] >= side || box->size[a] > side - box->first[a] ||
            __builtin_mul_overflow(bytes, box->size[a], &bytes))
            return mv_fail(error, "the box does not lie within level %zu", box->level);
    }
    if (!mv_buffer_create(&voxels->buffer, bytes, error))
        return false;
    voxels->first = voxels->buffer.bytes;
    return dataset->reader->read_box(header, dataset->path, box, context, voxels->buffer.bytes,
                                     error);
}

static bool load_level(mv_dataset *dataset, const mv_context *context, mv_error *error) {
    mv_box whole = {.level = dataset->header.level};
    for (int a = 0; a < dataset->header.axis_count; a++)
        whole.size[a] = dataset->header.axes[a].size;
    return mv_dataset_load_box(dataset, &whole, context, &dataset->voxels, error);
}

static bool load_file(mv_dataset *dataset, const mv_context *context, mv_error *error) {
    if (dataset->header.level_count)
        return load_level(dataset, context, error);
    return (dataset->reader ? dataset->reader->load : mv_payload_load)(
        &dataset->header, dataset->path, context, &dataset->voxels, error);
}

static bool load_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const blocks_job *job = user;
    MV_USE_C_LOCALE();
    return load_file(&job->blocks[index], job->context, error) ||
           mv_error_context(error, "%s", job->blocks[index].path);
}

bool mv_dataset_load(mv_dataset *dataset, const mv_context *context, mv_error *error) {
    const mv_multiblock *all = dataset->multiblock;
    if (!all)
        return load_file(dataset, context, error);
    int threads = (int)mv_divide_up((size_t)context->threads, all->count);
    return mv_parallel_for(context, all->count, load_block,
                           &(blocks_job){MV_WITH_THREADS(context, threads), .blocks = all->blocks},
                           error);
}

/* The datasets that hold the voxels: the blocks, or else the dataset itself. */
static mv_dataset *holders_of(const mv_dataset *dataset, size_t *count) {
    *count = dataset->multiblock ? dataset->multiblock->count : 1;
    return dataset->multiblock ? dataset->multiblock->blocks : (mv_dataset *)dataset;
}

void mv_dataset_unload(mv_dataset *dataset) {
    size_t count;
    mv_dataset *holders = holders_of(dataset, &count);
    for (size_t i = 0; i < count; i++)
        mv_buffer_release(&holders[i].voxels.buffer);
}

size_t mv_dataset_bytes(const mv_dataset *dataset) {
    size_t count, bytes = 0;
    const mv_dataset *holders = holders_of(dataset, &count);
    for (size_t i = 0; i < count; i++)
        bytes = mv_smaller(bytes + mv_header_bytes(&holders[i].header), SIZE_MAX / 2);
    return bytes;
}

bool mv_dataset_check_files(const mv_dataset *dataset, mv_error *error) {
    size_t count;
    const mv_dataset *holders = holders_of(dataset, &count);
    for (size_t i = 0; i < count; i++)
        if (!mv_buffer_check(&holders[i].voxels.buffer, error))
            return false;
    return true;
}

void mv_dataset_warn(const mv_dataset *dataset, const char *path, const mv_context *context) {
    for (size_t i = 0; i < dataset->header.warning_count; i++)
        mv_warn(context, "%s: %s", path, dataset->header.warnings[i]);
}

// NOLINTNEXTLINE(misc-no-recursion): a block has no blocks
void mv_dataset_release(mv_dataset *dataset) {
    mv_multiblock *all = dataset->multiblock;
    for (size_t i = 0; all && i < all->count; i++)
        mv_dataset_release(&all->blocks[i]);
    if (all) {
        free(all->blocks);
        mv_block_layout_release(&all->layout);
    }
    free(all);
    free(dataset->path);
    mv_header_release(&dataset->header);
    mv_buffer_release(&dataset->voxels.buffer);
    *dataset = (mv_dataset){0};
}
