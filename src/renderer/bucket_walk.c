/* Reading the blocks of one bucket after another. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/rect.h"
#include "renderer/buckets.h"

/* The share of the cache that blocks fill. The rest is for what is computed from them. */
#define SHARE_OF_CACHE 0.75

/* The details of the blocks that are marked. They also get the first block of each level, so that
 * all buckets have the same resolutions, and thus the same steps. NULL on failure. */
static mv_detail *details_of(const mv_buckets *buckets, const bool *is_marked, mv_error *error) {
    mv_detail *details = mv_alloc(buckets->volume_count, sizeof *details, error);
    for (size_t v = 0; details && v < buckets->volume_count; v++) {
        const mv_detail *whole = details[v].whole = &buckets->details[v];
        bool has_level[MV_MAX_LEVELS] = {false};
        for (const mv_level_part *part = whole->parts; part < whole->parts + whole->count; part++) {
            if ((*is_marked++ || !has_level[part->level]) &&
                !mv_detail_add(&details[v], *part, error)) {
                mv_details_destroy(details, buckets->volume_count);
                return NULL;
            }
            has_level[part->level] = true;
        }
    }
    return details;
}

typedef struct {
    const mv_buckets *buckets;
    const mv_panel *panels;
    mv_rect area;
    const mv_context *context;
    bool *is_marked;       /* for each block */
    mv_cache_lease *lease; /* holds the blocks that have been read ahead */
    size_t read_end;       /* the first bucket whose blocks have not been read */
} bucket_walk;

/* The part of a bucket that lies within the walk's area. */
static mv_bucket wanted_of(const bucket_walk *walk, size_t index) {
    mv_bucket place = walk->buckets->all[index].place;
    mv_rect area = mv_rect_in_panel(&walk->panels[place.panel], walk->area);
    return (mv_bucket){place.panel, mv_rect_intersect(place.rect, area)};
}

/* Marks only the blocks of bucket `first`, and of as many after it as fit within `room` bytes.
 * Returns the first bucket that is left out. */
static size_t mark_blocks(const bucket_walk *walk, size_t first, double room) {
    const mv_buckets *buckets = walk->buckets;
    memset(walk->is_marked, 0, buckets->block_count * sizeof *walk->is_marked);
    for (size_t b = first; b < buckets->count; b++) {
        if (mv_rect_is_empty(wanted_of(walk, b).rect))
            continue;
        mv_block_list blocks = buckets->all[b].blocks;
        for (size_t i = 0; i < blocks.count; i++)
            if (!walk->is_marked[blocks.numbers[i]])
                room -= (double)buckets->block_bytes[blocks.numbers[i]];
        if (room < 0 && b > first)
            return b;
        for (size_t i = 0; i < blocks.count; i++)
            walk->is_marked[blocks.numbers[i]] = true;
    }
    return buckets->count;
}

/* Reads the blocks of as many buckets as the cache has room for, since a chunk is decoded only once
 * for all that are read together. */
static bool read_ahead(bucket_walk *walk, size_t first, mv_error *error) {
    const mv_world *world = walk->buckets->world;
    double budget = (double)mv_volume_cache_budget(walk->context->shared.cache);
    walk->read_end = mark_blocks(walk, first, SHARE_OF_CACHE * budget);
    mv_lease_close(walk->lease);
    walk->lease = mv_lease_open(walk->context, error);
    mv_detail *details = walk->lease ? details_of(walk->buckets, walk->is_marked, error) : NULL;
    if (details)
        mv_lease_leave_room(walk->lease, (size_t)((1 - SHARE_OF_CACHE) * budget));
    bool ok = details != NULL;
    for (size_t v = 0; ok && v < walk->buckets->volume_count; v++) {
        const mv_asset *asset = &world->assets.volumes[v];
        for (unsigned forms = walk->buckets->forms[v]; ok && forms && details[v].count;
             forms &= forms - 1)
            ok = mv_read_detail(walk->lease, asset->dataset, asset->pick,
                                (mv_grid_form)__builtin_ctz(forms), &details[v], error) ||
                 mv_volume_error_context(&world->scene, v, error);
    }
    mv_details_destroy(details, walk->buckets->volume_count);
    return ok;
}

static mv_world *world_of_bucket(bucket_walk *walk, size_t index, mv_error *error) {
    if (index >= walk->read_end && !read_ahead(walk, index, error))
        return NULL;
    mark_blocks(walk, index, -1);
    mv_detail *details = details_of(walk->buckets, walk->is_marked, error);
    mv_world *world =
        details ? mv_world_refine(walk->buckets->world, details, walk->lease, walk->context, error)
                : NULL;
    mv_details_destroy(details, walk->buckets->volume_count);
    return world;
}

bool mv_visit_buckets(const mv_buckets *buckets, const mv_panel *panels, mv_rect area,
                      const mv_context *context, mv_bucket_fn *visit, void *user, mv_error *error) {
    MV_USE_C_LOCALE();
    mv_context silent = {context->shared, .threads = context->threads};
    silent.shared.reading_fn = NULL; /* progress is reported by buckets instead */
    bucket_walk walk = {buckets, panels, area, &silent,
                        .is_marked = mv_alloc(buckets->block_count, sizeof(bool), error)};
    bool ok = walk.is_marked != NULL;
    for (size_t b = 0; ok && b < buckets->count; b++) {
        mv_bucket wanted = wanted_of(&walk, b);
        if (mv_rect_is_empty(wanted.rect))
            continue;
        mv_report_reading(context, b, buckets->count);
        mv_world *world = world_of_bucket(&walk, b, error);
        ok = world && visit(user, wanted, world, error);
        mv_world_release(world);
    }
    mv_report_reading(context, 0, 0);
    mv_lease_close(walk.lease);
    free(walk.is_marked);
    return ok;
}
