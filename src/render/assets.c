#include "render/assets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"

/* What makes two of the scene's volumes the same data. Compared as bytes. */
typedef struct {
    /* The folder counts because a header names its data files from there. */
    size_t file[2], folder[2], raw[6];
    size_t pick[3];
} identity;

typedef struct {
    size_t volume; /* the first that names it */
    bool is_shown, is_viewed, is_ambiguous;
} dataset_use;

typedef struct {
    size_t volume;
    mv_pick pick;
} grid_use;

typedef struct {
    mv_assets *assets;
    const mv_scene *scene;
    int threads;
    identity *identities;
    dataset_use *datasets;
    grid_use *grids;
} loading;

static bool blame(const loading *job, size_t volume, mv_error *error) {
    if (job->scene->is_quick_look)
        return mv_context(error, "%s", job->scene->volumes[volume].file);
    return mv_context(error, "volumes[%zu]: %s", volume, job->scene->volumes[volume].file);
}

static bool identify(const mv_scene_volume *volume, size_t index, identity *id, mv_error *error) {
    char *folder = mv_path_beside(volume->file, ".", error);
    if (!folder)
        return false;
    struct stat of_file, of_folder;
    const mv_raw_layout *raw = &volume->raw;
    if (stat(volume->file, &of_file) != 0 || stat(folder, &of_folder) != 0)
        *id = (identity){.file = {SIZE_MAX, index}}; /* opening it will say why */
    else
        *id = (identity){.file = {of_file.st_dev, of_file.st_ino},
                         .folder = {of_folder.st_dev, of_folder.st_ino},
                         .raw = {raw->size[0], raw->size[1], raw->size[2], raw->type,
                                 raw->big_endian, raw->has_offset + raw->offset}};
    free(folder);
    return true;
}

static int compare_identities(const void *context, size_t a, size_t b) {
    const identity *ids = context;
    return memcmp(&ids[a], &ids[b], sizeof *ids);
}

static bool share_datasets(loading *job, mv_error *error) {
    mv_assets *assets = job->assets;
    size_t count = assets->volume_count;
    for (size_t v = 0; v < count; v++)
        if (!identify(&job->scene->volumes[v], v, &job->identities[v], error))
            return false;
    size_t *first = mv_first_alike(count, compare_identities, job->identities, error);
    for (size_t v = 0; first && v < count; v++) {
        if (first[v] == v) {
            job->datasets[assets->dataset_count].volume = v;
            assets->volumes[v].dataset = &assets->datasets[assets->dataset_count++];
        }
        assets->volumes[v].dataset = assets->volumes[first[v]].dataset;
    }
    free(first);
    return first != NULL;
}

static dataset_use *use_of(const loading *job, size_t volume) {
    return &job->datasets[job->assets->volumes[volume].dataset - job->assets->datasets];
}

static bool open_dataset(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const loading *job = context;
    size_t v = job->datasets[index].volume;
    const mv_scene_volume *volume = &job->scene->volumes[v];
    return mv_dataset_open(&job->assets->datasets[index], volume->file,
                           volume->is_raw ? &volume->raw : NULL, error) ||
           blame(job, v, error);
}

static bool place(const mv_scene_volume *volume, double unit_mm, mv_asset *asset, mv_error *error) {
    const mv_header *header = &asset->dataset->header;
    size_t size[3];
    mv_header_size(header, size);
    double to_units = header->is_in_mm ? 1 / unit_mm : 1;
    mv_affine map = {.origin = volume->origin.is_given
                                   ? volume->origin.value
                                   : mv_scale(header->placement.origin, to_units)};
    for (int a = 0; a < 3; a++) {
        mv_vec axis = header->placement.axis[a];
        map.axis[a] = volume->spacing.is_given
                          ? mv_scale(mv_unit(axis), volume->spacing.value.at[a])
                          : mv_scale(axis, to_units);
        asset->size.at[a] = (double)size[a];
        asset->spacing.at[a] = mv_length(map.axis[a]);
    }
    asset->origin = map.origin;
    map.origin = mv_map_point(&map, mv_vec_of(-0.5, -0.5, -0.5));
    asset->box_to_world = mv_compose(&volume->transform, &map);
    double voxel = fabs(mv_determinant(&asset->box_to_world));
    return (mv_is_invertible(&asset->box_to_world) && voxel > 1e-150 && voxel < 1e150) ||
           mv_fail(error, "with this spacing and transform its voxels are flat, or of a size "
                          "outside 1e-50 to 1e50");
}

static bool resolve_volume(loading *job, size_t v, mv_error *error) {
    const mv_scene_volume *volume = &job->scene->volumes[v];
    mv_asset *asset = &job->assets->volumes[v];
    mv_pick *pick = &job->grids[v].pick;
    if (!place(volume, job->scene->unit_mm, asset, error) ||
        !mv_resolve_pick(&asset->dataset->header, &volume->selection, pick, error))
        return blame(job, v, error);
    size_t key[3] = {pick->channel, pick->time, pick->is_magnitude + 2U * volume->is_visible};
    memcpy(job->identities[v].pick, key, sizeof key);
    dataset_use *use = use_of(job, v);
    use->is_shown |= volume->is_visible;
    use->is_ambiguous |=
        volume->is_visible && !volume->selection.has_channel && !volume->selection.has_time;
    return true;
}

static bool share_grids(loading *job, mv_error *error) {
    mv_assets *assets = job->assets;
    for (size_t v = 0; v < assets->volume_count; v++)
        if (!resolve_volume(job, v, error))
            return false;
    size_t *first =
        mv_first_alike(assets->volume_count, compare_identities, job->identities, error);
    for (size_t v = 0; first && v < assets->volume_count; v++) {
        if (first[v] == v && job->scene->volumes[v].is_visible) {
            job->grids[assets->grid_count] = (grid_use){v, job->grids[v].pick};
            assets->volumes[v].grid = &assets->grids[assets->grid_count++];
        }
        assets->volumes[v].grid = assets->volumes[first[v]].grid;
    }
    free(first);
    return first != NULL;
}

static bool load_dataset(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const loading *job = context;
    int threads = (int)mv_divide_up((size_t)job->threads, job->assets->dataset_count);
    return !job->datasets[index].is_shown ||
           mv_dataset_load(&job->assets->datasets[index], threads, error) ||
           blame(job, job->datasets[index].volume, error);
}

static bool pick_grid(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const loading *job = context;
    const grid_use *use = &job->grids[index];
    return mv_grid_pick(&job->assets->grids[index], job->assets->volumes[use->volume].dataset,
                        use->pick, error) ||
           blame(job, use->volume, error);
}

static void drop_copied_datasets(const loading *job) {
    mv_assets *assets = job->assets;
    for (size_t g = 0; g < assets->grid_count; g++)
        use_of(job, job->grids[g].volume)->is_viewed |= !assets->grids[g].copy.bytes;
    for (size_t d = 0; d < assets->dataset_count; d++)
        if (!job->datasets[d].is_viewed)
            mv_buffer_release(&assets->datasets[d].voxels.buffer);
}

static void remark(const loading *job, mv_note_fn *note) {
    for (size_t d = 0; d < job->assets->dataset_count; d++) {
        const mv_dataset *dataset = &job->assets->datasets[d];
        size_t volumes = mv_header_channels(&dataset->header);
        mv_dataset_remark(dataset, note);
        if (volumes > 1 && job->datasets[d].is_ambiguous)
            mv_remark(note,
                      "%s: holds %zu volumes; where a scene gives no \"channel\" or \"time\", "
                      "the first (0) is drawn",
                      dataset->path, volumes);
    }
}

static bool load(loading *job, mv_note_fn *note, mv_error *error) {
    mv_assets *assets = job->assets;
    if (!share_datasets(job, error) ||
        !mv_parallel_for(job->threads, assets->dataset_count, open_dataset, job, error) ||
        !share_grids(job, error) ||
        !mv_parallel_for(job->threads, assets->dataset_count, load_dataset, job, error) ||
        !mv_parallel_for(job->threads, assets->grid_count, pick_grid, job, error))
        return false;
    drop_copied_datasets(job);
    mv_assets_fit(assets);
    remark(job, note);
    return mv_grids_survey(assets->grids, assets->grid_count, job->threads, error);
}

bool mv_assets_load(mv_assets *assets, const mv_scene *scene, int threads, mv_note_fn *note,
                    mv_error *error) {
    size_t count = scene->volume_count;
    *assets = (mv_assets){.volumes = mv_alloc(count, sizeof(mv_asset), error),
                          .volume_count = count,
                          .datasets = mv_alloc(count, sizeof(mv_dataset), error),
                          .grids = mv_alloc(count, sizeof(mv_grid), error)};
    loading job = {.assets = assets,
                   .scene = scene,
                   .threads = threads,
                   .identities = mv_alloc(count, sizeof(identity), error),
                   .datasets = mv_alloc(count, sizeof(dataset_use), error),
                   .grids = mv_alloc(count, sizeof(grid_use), error)};
    bool ok = assets->volumes && assets->datasets && assets->grids && job.identities &&
              job.datasets && job.grids && load(&job, note, error);
    free(job.identities);
    free(job.datasets);
    free(job.grids);
    return ok;
}

void mv_assets_release(mv_assets *assets) {
    for (size_t i = 0; i < assets->grid_count; i++)
        mv_grid_release(&assets->grids[i]);
    for (size_t i = 0; i < assets->dataset_count; i++)
        mv_dataset_release(&assets->datasets[i]);
    free(assets->volumes);
    free(assets->datasets);
    free(assets->grids);
    *assets = (mv_assets){0};
}
