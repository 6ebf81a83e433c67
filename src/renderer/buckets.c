#include "renderer/buckets.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rect.h"
#include "view/levels.h"

#define DEFAULT_BUCKET_BYTES 1e9

/* A bucket stays whole if its halves together would need this many times its voxels. Most of its
 * blocks then lie in both, and would be read twice for little gain. */
#define MOST_OVERLAP 1.5

/* The share of the cache that blocks fill. The rest is for what is computed from them. */
#define SHARE_OF_CACHE 0.75

/* The blocks of all the world's pyramids are numbered together, one volume after another. */
typedef struct {
    size_t *numbers; /* ascending */
    size_t count;
    double bytes;
} block_list;

typedef struct {
    mv_bucket place;
    block_list blocks;
} listed_bucket;

struct mv_buckets {
    mv_world *world;
    mv_detail *details; /* for each volume, all that the panels need */
    size_t block_count;
    size_t *block_bytes;
    listed_bucket *all; /* neighbours in the list lie close together in the picture */
    size_t count, capacity;
};

static size_t volume_count(const mv_buckets *buckets) {
    return buckets->world->assets.volume_count;
}

static void free_details(mv_detail *details, size_t count) {
    for (size_t v = 0; details && v < count; v++)
        free(details[v].parts);
    free(details);
}

void mv_buckets_destroy(mv_buckets *buckets) {
    if (!buckets)
        return;
    for (size_t i = 0; i < buckets->count; i++)
        free(buckets->all[i].blocks.numbers);
    free(buckets->all);
    free(buckets->block_bytes);
    free_details(buckets->details, volume_count(buckets));
    free(buckets);
}

size_t mv_bucket_count(const mv_buckets *buckets) {
    return buckets ? buckets->count : 0;
}

/* The state of dividing one panel. */
typedef struct {
    mv_buckets *buckets;
    const mv_rect *rects; /* for each block, the pixels that may sample it */
    double most_bytes;
    bool is_flat; /* a slice is drawn in whole rows */
    mv_error *error;
} division;

/* Counts those of the blocks that a rectangle needs, and lists them unless `numbers` is NULL. */
static block_list blocks_within(const division *job, block_list blocks, mv_rect rect,
                                size_t *numbers) {
    block_list found = {numbers, .count = 0};
    for (const size_t *number = blocks.numbers; number < blocks.numbers + blocks.count; number++) {
        if (mv_rect_is_empty(mv_rect_intersect(job->rects[*number], rect)))
            continue;
        if (numbers)
            numbers[found.count] = *number;
        found.count++;
        found.bytes += (double)job->buckets->block_bytes[*number];
    }
    return found;
}

/* Finds the halves of a rectangle that share the fewest voxels. False if it is to stay whole. */
static bool choose_halves(const division *job, block_list blocks, mv_rect rect, mv_rect best[2]) {
    double least = MOST_OVERLAP * blocks.bytes;
    for (int a = job->is_flat; a < 2; a++) {
        mv_rect halves[2] = {rect, rect};
        halves[0].end[a] = halves[1].first[a] = rect.first[a] + mv_rect_side(rect, a) / 2;
        double bytes = blocks_within(job, blocks, halves[0], NULL).bytes +
                       blocks_within(job, blocks, halves[1], NULL).bytes;
        if (mv_rect_side(rect, a) > 1 && bytes < least) {
            least = bytes;
            memcpy(best, halves, sizeof halves);
        }
    }
    return least < MOST_OVERLAP * blocks.bytes;
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves a side
static bool divide(const division *job, mv_bucket place, block_list candidates) {
    mv_buckets *buckets = job->buckets;
    size_t count = blocks_within(job, candidates, place.rect, NULL).count;
    size_t *numbers = mv_alloc(count, sizeof *numbers, job->error);
    if (!numbers)
        return false;
    block_list blocks = blocks_within(job, candidates, place.rect, numbers);
    mv_rect halves[2];
    bool ok;
    if (blocks.bytes > job->most_bytes && choose_halves(job, blocks, place.rect, halves)) {
        ok = divide(job, (mv_bucket){place.panel, halves[0]}, blocks) &&
             divide(job, (mv_bucket){place.panel, halves[1]}, blocks);
    } else if ((ok = mv_reserve(&buckets->all, &buckets->capacity, buckets->count + 1,
                                sizeof *buckets->all, job->error))) {
        buckets->all[buckets->count++] = (listed_bucket){place, blocks};
        return true;
    }
    free(numbers);
    return ok;
}

static bool divide_panels(mv_buckets *buckets, const mv_view_params *view, const mv_panel *panels,
                          double most_bytes, mv_error *error) {
    mv_rect *rects = mv_alloc(buckets->block_count, sizeof *rects, error);
    block_list all = {mv_alloc(buckets->block_count, sizeof *all.numbers, error),
                      .count = buckets->block_count};
    bool ok = rects && all.numbers;
    for (size_t i = 0; ok && i < all.count; i++)
        all.numbers[i] = i;
    division job = {buckets, rects, most_bytes, view->planes.is_given, error};
    for (size_t p = 0; ok && p < mv_panel_count(view); p++) {
        for (size_t v = 0, first = 0; ok && v < volume_count(buckets);
             first += buckets->details[v++].count)
            ok = mv_find_block_rects(rects + first, &buckets->details[v], &buckets->world->plan, v,
                                     view, &panels[p], error);
        ok = ok && divide(&job, (mv_bucket){p, {{0, 0}, {panels[p].width, panels[p].height}}}, all);
    }
    free(rects);
    free(all.numbers);
    return ok;
}

static bool choose_blocks(mv_buckets *buckets, const mv_view_params *view, const mv_panel *panels,
                          mv_error *error) {
    const mv_world *world = buckets->world;
    buckets->details = mv_alloc(volume_count(buckets), sizeof *buckets->details, error);
    for (size_t v = 0; buckets->details && v < volume_count(buckets); v++) {
        if (world->assets.volumes[v].has_levels &&
            !mv_choose_detail(&buckets->details[v], &world->plan, v, view, panels, error))
            return mv_volume_error_context(&world->scene, v, error);
        buckets->block_count += buckets->details[v].count;
    }
    return buckets->details && (buckets->block_bytes = mv_alloc(
                                    buckets->block_count, sizeof *buckets->block_bytes, error));
}

/* Fills in the blocks' bytes, and their sum. */
static bool measure_blocks(mv_buckets *buckets, bool looks_for_chunks, double *sum,
                           mv_error *error) {
    const mv_world *world = buckets->world;
    for (size_t v = 0, first = 0; v < volume_count(buckets); first += buckets->details[v++].count) {
        const mv_asset *asset = &world->assets.volumes[v];
        if (buckets->details[v].count &&
            !mv_measure_detail(buckets->block_bytes + first, asset->dataset, asset->pick,
                               mv_drawn_form(asset->mode), &buckets->details[v],
                               looks_for_chunks ? &world->plan.context : NULL, error))
            return mv_volume_error_context(&world->scene, v, error);
    }
    *sum = 0;
    for (size_t i = 0; i < buckets->block_count; i++)
        *sum += (double)buckets->block_bytes[i];
    return true;
}

static bool has_pyramid(const mv_world *world) {
    for (size_t v = 0; v < world->assets.volume_count; v++)
        if (world->assets.volumes[v].has_levels)
            return true;
    return false;
}

/* Where an overview is blank, a range is taken from the blocks, and so would differ between
 * buckets. */
static bool measures_blocks(const mv_world *world) {
    for (size_t v = 0; v < world->assets.volume_count; v++)
        if (world->assets.volumes[v].has_levels && world->plan.appearances[v].is_blank &&
            world->assets.volumes[v].mode != MV_MODE_LABELS)
            return true;
    return false;
}

bool mv_refine_or_divide(mv_world *world, const mv_view_params *view, const mv_panel *panels,
                         mv_world **drawn, mv_buckets **buckets, mv_error *error) {
    *buckets = NULL;
    if (!has_pyramid(world)) {
        *drawn = mv_world_retain(world);
        return true;
    }
    mv_buckets *made = mv_alloc(1, sizeof *made, error);
    if (!made)
        return false;
    made->world = world;
    double bytes, most = world->scene.render.bucket_bytes;
    most = measures_blocks(world) ? INFINITY : most > 0 ? most : DEFAULT_BUCKET_BYTES;
    /* Chunks that are not stored take no memory, but looking for them takes time. */
    bool ok = choose_blocks(made, view, panels, error) &&
              measure_blocks(made, false, &bytes, error) &&
              (bytes <= most || measure_blocks(made, true, &bytes, error)) &&
              (bytes <= most || divide_panels(made, view, panels, most, error));
    if (ok && made->count > 1)
        *buckets = made;
    *drawn = !ok ? NULL
             : *buckets || !made->block_count
                 ? mv_world_retain(world)
                 : mv_world_refine(world, made->details, NULL, &world->plan.context, error);
    if (!*buckets)
        mv_buckets_destroy(made);
    return *drawn != NULL;
}

/* The details of the blocks that are marked. They also get the first block of each level, so that
 * all buckets have the same resolutions, and thus the same steps. NULL on failure. */
static mv_detail *details_of(const mv_buckets *buckets, const bool *is_marked, mv_error *error) {
    mv_detail *details = mv_alloc(volume_count(buckets), sizeof *details, error);
    for (size_t v = 0; details && v < volume_count(buckets); v++) {
        const mv_detail *whole = details[v].whole = &buckets->details[v];
        bool has_level[MV_MAX_LEVELS] = {false};
        for (const mv_level_part *part = whole->parts; part < whole->parts + whole->count; part++) {
            if ((*is_marked++ || !has_level[part->level]) &&
                !mv_detail_add(&details[v], *part, error)) {
                free_details(details, volume_count(buckets));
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
    size_t read_end;       /* those of the buckets before this one have been */
} bucket_walk;

/* The part of a bucket that lies within the walk's area. */
static mv_bucket wanted_of(const bucket_walk *walk, size_t index) {
    mv_bucket place = walk->buckets->all[index].place;
    const mv_panel *panel = &walk->panels[place.panel];
    mv_rect area = {{walk->area.first[0] - panel->left, walk->area.first[1] - panel->top},
                    {walk->area.end[0] - panel->left, walk->area.end[1] - panel->top}};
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
        block_list blocks = buckets->all[b].blocks;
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
    bool ok =
        details && mv_assets_read_ahead(&world->assets, &world->scene, details, walk->lease, error);
    free_details(details, volume_count(walk->buckets));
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
    free_details(details, volume_count(walk->buckets));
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
