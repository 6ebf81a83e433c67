#include "host/passes.h"

#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"

enum { MAX_SAVED_BYTES = 64 << 20, MAX_HALVINGS = 64 };

typedef struct {
    mv_passes *passes;
    mv_arrays *arrays;
    mv_launcher *launcher;
    const mv_viewport *viewport;
    mv_kernel_params params; /* the viewport's, for the current sweep */
    size_t item_count;
    size_t room; /* bytes of the budget that are left for textures that are not resident */
} draw_job;

bool mv_passes_create(mv_passes *passes, const mv_texture_layout *layout, mv_error *error) {
    const mv_plan *plan = layout->plan;
    size_t most = 0;
    for (size_t i = 0; (layout->flags & MV_OTHER_PASS) && i < plan->layer_count; i++)
        most += layout->grids[plan->layers[i].layer.sampler.grid].count;
    *passes = (mv_passes){.items = mv_alloc(most, sizeof(mv_pass_item), error),
                          .by_depth = mv_alloc(most, sizeof(mv_pass_item *), error),
                          .rects = mv_alloc(plan->layer_count, sizeof(mv_rect), error),
                          .is_wanted = mv_alloc(layout->count, sizeof(bool), error)};
    return passes->items && passes->by_depth && passes->rects && passes->is_wanted;
}

void mv_passes_release(mv_passes *passes) {
    free(passes->items);
    free((void *)passes->by_depth);
    free(passes->rects);
    free(passes->is_wanted);
    *passes = (mv_passes){0};
}

/* The pixels and the range of t that one texture of a layer may affect. */
static mv_extent extent_of(const mv_viewport *viewport, size_t layer, const mv_texture *texture) {
    /* Subdivision looks at a whole run, even where a part of it lies outside the box. */
    const mv_visible_layer *visible = &viewport->visible[layer];
    double steps = MV_RUN * mv_longest_step_factor(&viewport->layers[layer]);
    double reach = viewport->layers[layer].flags & MV_SUBDIVIDED ? steps : steps / 4;
    double margin = reach * visible->step * visible->rate + 0.25;
    mv_bounds drawn;
    for (int a = 0; a < 3; a++) {
        drawn.low.at[a] = fmax(texture->own.low.at[a] - margin, 0);
        drawn.high.at[a] = fmin(texture->own.high.at[a] + margin, visible->planned->size.at[a]);
    }
    mv_extent extent = mv_screen_extent(&viewport->bounds, visible, drawn);
    extent.rect = viewport->params.flags & MV_FINE
                      ? mv_rect_grow(extent.rect, viewport->rects[layer])
                      : mv_rect_intersect(extent.rect, viewport->rects[layer]);
    /* The run in which a ray leaves the region may end this much later, and so belong to a later
     * pass. */
    extent.last += (float)steps * viewport->layers[layer].view.step;
    return extent;
}

static size_t list_items(const mv_texture_layout *layout, const mv_viewport *viewport,
                         mv_pass_item *items) {
    size_t count = 0;
    for (size_t i = 0; i < viewport->layer_count; i++) {
        const mv_grid_textures *textures = &layout->grids[viewport->layers[i].sampler.grid];
        for (size_t t = textures->first; t < textures->first + textures->count; t++)
            items[count++] = (mv_pass_item){i, t,
                                            layout->textures[t].is_resident
                                                ? (mv_extent){viewport->rects[i], 0, MV_T_INFINITY}
                                                : extent_of(viewport, i, &layout->textures[t])};
    }
    return count;
}

static bool overlaps(const mv_pass_item *item, mv_rect region) {
    return !mv_rect_is_empty(mv_rect_intersect(item->extent.rect, region));
}

/* Chooses the deepest slab from t = `begin` whose textures fit, flags them in `is_wanted`, and
 * returns the t at which the slab ends. If no slab fits, this returns `begin`, and *bytes is the
 * least room that would have got further. */
static float plan_slab(const draw_job *job, mv_rect region, float begin, size_t *bytes) {
    const mv_texture_layout *layout = job->arrays->layout;
    bool *is_wanted = job->passes->is_wanted;
    memset(is_wanted, 0, layout->count * sizeof *is_wanted);
    *bytes = 0;
    for (size_t i = 0; i < job->item_count; i++) {
        const mv_pass_item *item = job->passes->by_depth[i];
        if (item->extent.last <= begin || is_wanted[item->texture] ||
            layout->textures[item->texture].is_resident || !overlaps(item, region))
            continue;
        size_t more = mv_texture_bytes(&layout->textures[item->texture]);
        if (*bytes + more > job->room && item->extent.first > begin)
            return *bytes > job->room ? begin : item->extent.first;
        *bytes += more;
        is_wanted[item->texture] = true;
    }
    return *bytes > job->room ? begin : MV_T_INFINITY;
}

/* Gives a layer of the viewport the layout's sampler, and keeps the flags that the camera gave. */
static mv_layer layer_on_device(const draw_job *job, size_t index) {
    const mv_texture_layout *layout = job->arrays->layout;
    const mv_plan_layer *planned = job->viewport->visible[index].planned;
    mv_layer layer = job->viewport->layers[index];
    mv_flags changed = layer.flags ^ planned->layer.flags;
    layer.sampler =
        mv_arrays_bind_sampler(job->arrays, layout->samplers[planned - layout->plan->layers]);
    layer.flags ^= changed;
    mv_adapt_table(&layout->tables, &layer);
    return layer;
}

/* Draws the layers that have an item in the slab. Any other layer that splits rays is still listed,
 * as MV_OTHER_PASS, so that samples fall where they would in a single pass. */
static bool run_pass(const draw_job *job, mv_rect region, float begin, float until,
                     mv_error *error) {
    const mv_viewport *viewport = job->viewport;
    mv_passes *passes = job->passes;
    mv_pass pass = {.params = job->params,
                    .layers = mv_launcher_layer_buffer(job->launcher, viewport->layer_count, error),
                    .rects = passes->rects};
    if (!pass.layers)
        return false;
    pass.params.table_texture = job->arrays->table_array.object;
    pass.params.partitions = job->arrays->nodes;
    pass.params.blocks = job->arrays->blocks;
    pass.params.region = region;
    pass.params.resumes = begin > 0;
    pass.params.pass_end_t = until;
    const mv_pass_item *item = passes->items, *end = item + job->item_count;
    for (size_t i = 0; i < viewport->layer_count; i++) {
        bool is_in_slab = !job->launcher->has_passes;
        for (; item < end && item->layer == i; item++)
            is_in_slab |=
                item->extent.last > begin && item->extent.first < until && overlaps(item, region);
        if (mv_rect_is_empty(mv_rect_intersect(viewport->rects[i], region)) ||
            !(is_in_slab || (viewport->layers[i].flags & MV_SPLITS_RAY)))
            continue;
        pass.layers[pass.count] = layer_on_device(job, i);
        pass.layers[pass.count].flags |= is_in_slab ? 0 : MV_OTHER_PASS;
        passes->rects[pass.count++] = viewport->rects[i];
    }
    return mv_launcher_run(job->launcher, &pass, error);
}

/* Whether the region's whole depth can be drawn in slabs that fit. If not, *bytes is what the slab
 * that failed needs. */
static bool is_feasible(const draw_job *job, mv_rect region, size_t *bytes) {
    for (float begin = 0; begin < MV_T_INFINITY;) {
        float until = plan_slab(job, region, begin, bytes);
        if (until <= begin ||
            (until < MV_T_INFINITY && mv_saved_bytes(&job->params, region) > MAX_SAVED_BYTES))
            return false;
        begin = until;
    }
    return true;
}

static bool draw_slabs(const draw_job *job, mv_rect region, mv_error *error) {
    for (float begin = 0; begin < MV_T_INFINITY; job->passes->count++) {
        size_t bytes;
        float until = plan_slab(job, region, begin, &bytes);
        if (!mv_arrays_require(job->arrays, job->passes->is_wanted, error) ||
            !run_pass(job, region, begin, until, error))
            return false;
        begin = until;
    }
    return true;
}

/* Draws the strip, halving any region along its longer side until its slabs fit. */
static bool draw_regions(const draw_job *job, mv_rect strip, mv_error *error) {
    mv_rect waiting[MAX_HALVINGS] = {strip};
    for (size_t count = 1, bytes = 0; count;) {
        mv_rect region = waiting[--count];
        if (is_feasible(job, region, &bytes)) {
            if (!draw_slabs(job, region, error))
                return false;
            continue;
        }
        int axis = mv_rect_side(region, 1) > mv_rect_side(region, 0);
        size_t budget = job->arrays->gpu->budget;
        job->passes->is_stuck = mv_rect_side(region, axis) == 1;
        if (job->passes->is_stuck)
            return mv_fail_machine(
                error,
                "out of device memory: a pass needs %zu bytes at the least, and "
                "the budget is %zu; raise --max-device-memory or use --backend cpu",
                bytes + budget - job->room, budget);
        waiting[count] = waiting[count + 1] = region;
        waiting[count].first[axis] = waiting[count + 1].end[axis] =
            region.first[axis] + mv_rect_side(region, axis) / 2;
        count += 2;
    }
    return true;
}

static bool draw_sweep(const draw_job *job, mv_rect strip, mv_error *error) {
    return job->launcher->has_passes ? draw_regions(job, strip, error)
                                     : run_pass(job, strip, 0, MV_T_INFINITY, error);
}

/* Runs the first sweep of a fine picture, and sets the parameters up for the second. */
static bool draw_preview(draw_job *job, mv_rect strip, mv_error *error) {
    job->params.preview_rect = strip;
    job->params.preview = mv_launcher_preview(
        job->launcher, (size_t)job->params.width * (size_t)mv_rect_side(strip, 1), error);
    bool ok = job->params.preview && draw_sweep(job, strip, error);
    job->params.antialiases = true;
    return ok;
}

static int compare_depths(const void *a, const void *b) {
    return MV_COMPARE((*(const mv_pass_item *const *)a)->extent.first,
                      (*(const mv_pass_item *const *)b)->extent.first);
}

bool mv_passes_draw(mv_passes *passes, mv_arrays *arrays, mv_launcher *launcher,
                    const mv_viewport *viewport, mv_rect strip, mv_error *error) {
    draw_job job = {.passes = passes,
                    .arrays = arrays,
                    .launcher = launcher,
                    .viewport = viewport,
                    .params = viewport->params};
    mv_rect covered = {{0}, {0}};
    for (size_t i = 0; i < viewport->layer_count; i++)
        covered = mv_rect_union(covered, viewport->rects[i]);
    if (!mv_launcher_begin_strip(launcher, &viewport->params, covered, &strip, error))
        return false;
    if (mv_rect_is_empty(strip))
        return true;
    if (launcher->has_passes) {
        job.item_count = list_items(arrays->layout, viewport, passes->items);
        job.room = arrays->gpu->budget - arrays->layout->resident_bytes -
                   (launcher->pools->memory.is_on_host ? 0 : launcher->pools->memory.size);
        for (size_t i = 0; i < job.item_count; i++)
            passes->by_depth[i] = &passes->items[i];
        qsort((void *)passes->by_depth, job.item_count, sizeof(mv_pass_item *), compare_depths);
    }
    return (!(job.params.flags & MV_FINE) || draw_preview(&job, strip, error)) &&
           draw_sweep(&job, strip, error);
}
