#include "renderer/buckets.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/rect.h"
#include "view/levels.h"

#define DEFAULT_BUCKET_BYTES 1.5e9

/* A bucket stays whole if its halves together would need this many times its voxels. Most of its
 * blocks then lie in both, and would be read twice for little gain. */
#define MOST_OVERLAP 1.5

void mv_buckets_destroy(mv_buckets *buckets) {
    if (!buckets)
        return;
    for (size_t i = 0; i < buckets->count; i++)
        free(buckets->all[i].blocks.numbers);
    free(buckets->all);
    free(buckets->block_bytes);
    free(buckets->forms);
    mv_details_destroy(buckets->details, buckets->volume_count);
    free(buckets);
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
static mv_block_list blocks_within(const division *job, mv_block_list blocks, mv_rect rect,
                                   size_t *numbers) {
    mv_block_list found = {numbers, .count = 0};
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
static bool choose_halves(const division *job, mv_block_list blocks, mv_rect rect,
                          mv_rect best[2]) {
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
static bool divide(const division *job, mv_bucket place, mv_block_list candidates) {
    mv_buckets *buckets = job->buckets;
    size_t count = blocks_within(job, candidates, place.rect, NULL).count;
    size_t *numbers = mv_alloc(count, sizeof *numbers, job->error);
    if (!numbers)
        return false;
    mv_block_list blocks = blocks_within(job, candidates, place.rect, numbers);
    mv_rect halves[2];
    bool ok;
    if (blocks.bytes > job->most_bytes && choose_halves(job, blocks, place.rect, halves)) {
        ok = divide(job, (mv_bucket){place.panel, halves[0]}, blocks) &&
             divide(job, (mv_bucket){place.panel, halves[1]}, blocks);
    } else if ((ok = mv_reserve(&buckets->all, &buckets->capacity, buckets->count + 1,
                                sizeof *buckets->all, job->error))) {
        buckets->all[buckets->count++] = (mv_listed_bucket){place, blocks};
        return true;
    }
    free(numbers);
    return ok;
}

static bool divide_panels(mv_buckets *buckets, const mv_view_params *view, const mv_panel *panels,
                          double most_bytes, mv_error *error) {
    mv_rect *rects = mv_alloc(buckets->block_count, sizeof *rects, error);
    mv_block_list all = {mv_alloc(buckets->block_count, sizeof *all.numbers, error),
                         .count = buckets->block_count};
    bool ok = rects && all.numbers;
    for (size_t i = 0; ok && i < all.count; i++)
        all.numbers[i] = i;
    division job = {buckets, rects, most_bytes, view->planes.is_given, error};
    for (size_t p = 0; ok && p < mv_panel_count(view); p++) {
        for (size_t v = 0, first = 0; ok && v < buckets->volume_count;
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
    buckets->details = mv_alloc(buckets->volume_count, sizeof *buckets->details, error);
    buckets->forms = mv_alloc(buckets->volume_count, sizeof *buckets->forms, error);
    bool ok = buckets->details && buckets->forms &&
              mv_find_grid_forms(buckets->forms, &world->assets, &world->scene, error);
    for (size_t v = 0; ok && v < buckets->volume_count; v++) {
        ok = !world->assets.volumes[v].has_levels ||
             mv_choose_detail(&buckets->details[v], &world->plan, v, view, panels, error) ||
             mv_volume_error_context(&world->scene, v, error);
        buckets->block_count += buckets->details[v].count;
    }
    return ok && (buckets->block_bytes =
                      mv_alloc(buckets->block_count, sizeof *buckets->block_bytes, error));
}

/* Fills in the blocks' bytes, and their sum. */
static bool measure_blocks(mv_buckets *buckets, bool looks_for_chunks, double *sum,
                           mv_error *error) {
    const mv_world *world = buckets->world;
    for (size_t i = 0; i < buckets->block_count; i++)
        buckets->block_bytes[i] = 0;
    for (size_t v = 0, first = 0; v < buckets->volume_count; first += buckets->details[v++].count) {
        const mv_asset *asset = &world->assets.volumes[v];
        for (unsigned forms = buckets->forms[v]; forms && buckets->details[v].count;
             forms &= forms - 1)
            if (!mv_measure_detail(buckets->block_bytes + first, asset->dataset, asset->pick,
                                   (mv_grid_form)__builtin_ctz(forms), &buckets->details[v],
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
static bool takes_range_from_blocks(const mv_world *world) {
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
    *made = (mv_buckets){world, .volume_count = world->assets.volume_count};
    double bytes = 0, most = world->scene.render.bucket_bytes;
    most = takes_range_from_blocks(world) ? INFINITY : most > 0 ? most : DEFAULT_BUCKET_BYTES;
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
