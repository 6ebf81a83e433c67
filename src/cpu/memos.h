/* The paths that a packet remembers, so that it need not work them out again for each run. */
#ifndef MV_CPU_MEMOS_H
#define MV_CPU_MEMOS_H

#include "cpu/lanes.h"
#include "kernel/list.h"

enum { MEMOS = 16 };

/* Bounds on where a packet's rays are in a box, from t = `first` to `last`. */
typedef struct mv_beam {
    float first, last;
    float low[3], drift[3];      /* below them all, as a voxel index, and its change with t */
    float width[2], widening[2]; /* from there, along x or y, and along z */
} mv_beam;

typedef struct {
    mv_path path;
    lane_f enter, leave; /* before the path was narrowed */
    mv_beam beam;
} memo;

/* An entry of the list has one place, which it shares with every MEMOS-th. */
typedef struct mv_memos {
    int entries[MEMOS];
    memo kept[MEMOS];
} mv_memos;

MV_INLINE void mv_begin_ray(const mv_frame *frame, const mv_list *list, const mv_ray *ray) {
    (void)frame;
    (void)ray;
    memset(list->memos->entries, -1, sizeof list->memos->entries);
}

static __attribute__((noinline)) void write_memo(const mv_layer *layer, const mv_ray *ray,
                                                 memo *it) {
    it->path = mv_path_through(layer, ray);
    it->path.beam = &it->beam;
    it->enter = it->path.enter;
    it->leave = it->path.leave;
    it->beam.first = MV_NEVER;
}

MV_INLINE mv_path *mv_listed_path(const mv_list *list, int entry, const mv_layer *layer,
                                  const mv_ray *ray, mv_path *room) {
    (void)room;
    unsigned place = (unsigned)entry % MEMOS;
    memo *it = &list->memos->kept[place];
    if (list->memos->entries[place] != entry)
        write_memo(layer, ray, it);
    list->memos->entries[place] = entry;
    it->path.enter = it->enter;
    it->path.leave = it->leave;
    return &it->path;
}

#endif
