/* The order in which automatic looks get their tints. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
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

mv_company *mv_companies(const mv_scene *scene, const mv_assets *assets, mv_error *error) {
    member *members = mv_alloc(scene->volume_count, sizeof *members, error);
    mv_company *companies =
        members ? mv_alloc(scene->volume_count, sizeof *companies, error) : NULL;
    size_t visible = 0, automatic = 0;
    for (size_t v = 0; companies && v < scene->volume_count; v++) {
        visible += scene->volumes[v].is_visible;
        if (scene->volumes[v].is_visible && !scene->volumes[v].transfer.is_given)
            members[automatic++] =
                (member){&scene->volumes[v], mv_grid_count(assets->volumes[v].grid), v};
    }
    if (automatic)
        qsort(members, automatic, sizeof *members, compare_members);
    for (size_t i = 0, rank = 0; i < automatic; i++) {
        rank += i && compare_members(&members[i - 1], &members[i]) != 0;
        companies[members[i].index] = (mv_company){rank, automatic, visible};
    }
    free(members);
    return companies;
}
