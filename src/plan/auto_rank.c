/* Prepares the volumes that have no transfer function: chooses an automatic one for each grid, and
 * ranks the volumes so that each gets its own tint. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/appearance.h"

typedef struct {
    const mv_scene_volume *volume;
    size_t voxels;
    size_t index;
} auto_volume;

/* Sorts the volume with the most voxels first. Reordering a scene's volumes must not change its
 * picture, so their order in the scene plays no part. */
static int compare_auto_volumes(const void *left, const void *right) {
    const auto_volume *a = left, *b = right;
    const mv_selection *first = &a->volume->selection, *second = &b->volume->selection;
    const int orders[] = {
        MV_COMPARE(b->voxels, a->voxels),
        strcmp(a->volume->name, b->volume->name),
        strcmp(a->volume->file, b->volume->file),
        MV_COMPARE(a->volume->read_options.series, b->volume->read_options.series),
        MV_COMPARE(first->channel, second->channel),
        MV_COMPARE(first->time, second->time)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

static bool is_automatic(const mv_scene_volume *volume, const mv_asset *asset) {
    return volume->is_visible && !volume->transfer.is_given && asset->mode < MV_MODE_LABELS;
}

static void rank_volumes(const mv_scene *scene, const mv_assets *assets, bool data_changes,
                         auto_volume *volumes_by_rank, mv_auto_rank *auto_ranks) {
    size_t visible = 0, automatic = 0;
    for (size_t v = 0; v < scene->volume_count; v++) {
        auto_ranks[v].visible_count = 1;
        if (!data_changes && mv_asset_is_blank(&assets->volumes[v]))
            continue;
        visible += scene->volumes[v].is_visible;
        if (is_automatic(&scene->volumes[v], &assets->volumes[v]))
            volumes_by_rank[automatic++] =
                (auto_volume){&scene->volumes[v], mv_grid_count(assets->volumes[v].grid), v};
    }
    qsort(volumes_by_rank, automatic, sizeof *volumes_by_rank, compare_auto_volumes);
    for (size_t i = 0, rank = 0; i < automatic; i++) {
        rank += i && compare_auto_volumes(&volumes_by_rank[i - 1], &volumes_by_rank[i]) != 0;
        auto_ranks[volumes_by_rank[i].index] = (mv_auto_rank){NULL, rank, automatic, visible};
    }
}

typedef struct {
    const mv_scene *scene;
    const mv_assets *assets;
    mv_auto_rank *auto_ranks;
} auto_transfer_job;

/* The grid to choose an automatic transfer function or isovalue from; NULL if the volume needs
 * neither. */
static const mv_grid *grid_needing_choice(const auto_transfer_job *job, size_t v) {
    const mv_scene_volume *volume = &job->scene->volumes[v];
    const mv_asset *asset = &job->assets->volumes[v];
    bool needs_one = asset->mode == MV_MODE_ISOSURFACE
                         ? !volume->isovalues.count
                         : asset->mode == MV_MODE_COMPOSITE && is_automatic(volume, asset);
    return needs_one ? asset->grid : NULL;
}

static bool choose_transfer(const void *grid, void *auto_transfer, mv_error *error) {
    return mv_choose_auto_transfer(auto_transfer, grid, error);
}

static bool choose_for_volume(void *user, size_t v, int worker, mv_error *error) {
    (void)worker;
    const auto_transfer_job *job = user;
    const mv_grid *grid = grid_needing_choice(job, v);

    mv_computation wanted = {choose_transfer, grid, sizeof(mv_auto_transfer),
                             grid ? grid->serial : 0};
    return !grid || (job->auto_ranks[v].auto_transfer =
                         mv_cache_compute(job->assets->lease, &wanted, NULL, error));
}

mv_auto_rank *mv_rank_auto_volumes(const mv_scene *scene, const mv_assets *assets,
                                   bool data_changes, const mv_context *context, mv_error *error) {
    size_t count = scene->volume_count;
    auto_volume *volumes_by_rank = mv_alloc(count, sizeof *volumes_by_rank, error);
    auto_transfer_job job = {scene, assets,
                             .auto_ranks = mv_alloc(count, sizeof(mv_auto_rank), error)};

    bool ok = volumes_by_rank && job.auto_ranks;
    if (ok) {
        rank_volumes(scene, assets, data_changes, volumes_by_rank, job.auto_ranks);
        ok = mv_parallel_for(context, count, choose_for_volume, &job, error);
    }
    if (!ok)
        free(job.auto_ranks);

    free(volumes_by_rank);
    return ok ? job.auto_ranks : NULL;
}
