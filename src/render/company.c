/* What automatic looks share: a design for each grid, and an order for their tints. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "render/look.h"

typedef struct {
    const mv_scene_volume *volume;
    size_t voxels;
    size_t index;
} member;

/* The one with the most voxels first. Reordering a scene must not change its picture, so its order
 * plays no part. */
static int compare_members(const void *left, const void *right) {
    const member *a = left, *b = right;
    const mv_selection *first = &a->volume->selection, *second = &b->volume->selection;
    const int orders[] = {MV_ORDER(b->voxels, a->voxels), strcmp(a->volume->name, b->volume->name),
                          strcmp(a->volume->file, b->volume->file),
                          MV_ORDER(first->channel, second->channel),
                          MV_ORDER(first->time, second->time)};
    return mv_first_order(orders, MV_COUNT(orders));
}

typedef struct {
    const mv_grid *grids;
    mv_design *designs; /* one for each; those with a count are wanted */
} designing;

static bool design_grid(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const designing *job = context;
    return !job->designs[index].count ||
           mv_design_choose(&job->designs[index], &job->grids[index], error);
}

static bool fill_companies(const mv_scene *scene, const mv_assets *assets, member *members,
                           mv_company *companies, int threads, mv_error *error) {
    designing job = {assets->grids, (mv_design *)(companies + scene->volume_count)};
    size_t visible = 0, automatic = 0;
    for (size_t v = 0; v < scene->volume_count; v++) {
        visible += scene->volumes[v].is_visible;
        if (scene->volumes[v].is_visible && !scene->volumes[v].transfer.is_given)
            members[automatic++] =
                (member){&scene->volumes[v], mv_grid_count(assets->volumes[v].grid), v};
    }
    qsort(members, automatic, sizeof *members, compare_members);
    for (size_t i = 0, rank = 0; i < automatic; i++) {
        size_t v = members[i].index;
        mv_design *design = &job.designs[assets->volumes[v].grid - assets->grids];
        design->count = 1;
        rank += i && compare_members(&members[i - 1], &members[i]) != 0;
        companies[v] = (mv_company){design, rank, automatic, visible};
    }
    return !automatic || mv_parallel_for(threads, assets->grid_count, design_grid, &job, error);
}

mv_company *mv_companies(const mv_scene *scene, const mv_assets *assets, int threads,
                         mv_error *error) {
    member *members = mv_alloc(scene->volume_count, sizeof *members, error);
    mv_company *companies = mv_alloc(
        1, scene->volume_count * sizeof(mv_company) + assets->grid_count * sizeof(mv_design),
        error);
    if (!members || !companies ||
        !fill_companies(scene, assets, members, companies, threads, error)) {
        free(companies);
        companies = NULL;
    }
    free(members);
    return companies;
}
