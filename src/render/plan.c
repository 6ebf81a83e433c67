#include "render/plan.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"

/* An error of this share of the extinction moves a pixel by about a quarter of an 8-bit step. */
#define TOLERANCE_8_BIT 2.5e-3
#define TOLERANCE_16_BIT 5e-5
#define FADE_SHARE 0.002 /* of the range: the gradient from which shading is full */

/* What a layer is made from. */
typedef struct {
    size_t volume;
    mv_company company;
    const mv_grid *grid;
    mv_table table;
} source;

typedef struct {
    mv_plan *plan;
    source *sources;
    const size_t *same_cells;
} building;

/* Whether floats can interpolate the stored values as they are. */
static bool is_plain(const mv_grid *grid, const mv_table *table) {
    double largest = fmax(fabs(grid->finite.low), fabs(grid->finite.high));
    return mv_grid_is_narrow(grid) && !grid->has_nan && !grid->has_infinity && grid->size[0] > 1 &&
           grid->size[1] > 1 && grid->size[2] > 1 && fmax(largest, fabs(table->offset)) < 1e30 &&
           table->scale < 1e25 && table->scale > 1e-30 &&
           (largest + fabs(table->offset)) * table->scale < MV_LEVEL_LIMIT;
}

static void describe_voxels(mv_layer *layer, const mv_grid *grid, const mv_table *table) {
    layer->type = (int)grid->type;
    layer->guarded_offset = table->offset;
    layer->guarded_scale = table->scale;
    if (is_plain(grid, table)) {
        if (grid->type == MV_UINT32)
            layer->type = MV_INT32; /* the same bits */
        layer->level_offset = (float)table->offset;
        layer->level_scale = (float)table->scale;
    } else {
        layer->flags |= MV_GUARDED;
    }
    layer->cell_size = (float)grid->cells.side;
    layer->inverse_cell_size = 1 / layer->cell_size;
    for (int a = 0, stride = 1; a < 3; stride *= (int)grid->cells.count[a++])
        layer->axis[a] = (mv_layer_axis){.size = (float)grid->size[a], .cell_stride = stride};
}

static void describe_look(mv_layer *layer, const mv_look *look, const source *from) {
    const mv_table *table = &from->table;
    layer->flags |= (table->channels > 1 ? MV_COLORED : 0) | (look->shading.is_on ? MV_SHADED : 0);
    memcpy(layer->color, table->color, sizeof layer->color);
    layer->search_depth = mv_table_depth(table);
    layer->ambient = (float)look->shading.ambient;
    layer->diffuse = (float)look->shading.diffuse;
    layer->specular = (float)look->shading.specular;
    layer->shininess = (float)look->shading.shininess;
    double levels = (look->range.high - look->range.low) / fabs(from->grid->slope) * table->scale;
    layer->gradient_gain = (float)(1 / fmax(FADE_SHARE * levels, 1e-12));
}

static bool make_layer(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const building *job = context;
    const mv_plan *plan = job->plan;
    source *from = &job->sources[index];
    const mv_scene_volume *volume = &plan->scene->volumes[from->volume];
    const mv_asset *asset = &plan->assets->volumes[from->volume];
    double tolerance = plan->scene->image.bit_depth == 8 ? TOLERANCE_8_BIT : TOLERANCE_16_BIT;
    mv_look *look = &plan->looks[from->volume];
    bool ok = mv_look_resolve(look, volume, asset, from->company, error) &&
              mv_table_build(&from->table, look, from->grid, tolerance, error);
    if (ok) {
        mv_plan_layer *made = &plan->layers[index];
        *made = (mv_plan_layer){
            .layer = {.flags = volume->is_nearest ? MV_NEAREST : 0,
                      .grid = (int)(from->grid - plan->assets->grids)},
            .box_to_world = asset->box_to_world,
            .size = asset->size,
            .distance = look->distance,
            .densest = from->table.densest / look->distance,
            .has_hard_edge = !mv_table_hides(&from->table, from->grid->faces),
        };
        mv_inverse_rows(&made->box_to_world, made->rows);
        describe_voxels(&made->layer, from->grid, &from->table);
        describe_look(&made->layer, look, from);
    }
    return ok;
}

static size_t rows_of(const mv_table *table) {
    return table->count * (size_t)table->channels;
}

static int compare_pieces(const void *context, size_t left, size_t right) {
    const source *sources = context;
    const mv_table *a = &sources[left].table, *b = &sources[right].table;
    int order =
        a->channels != b->channels ? a->channels - b->channels : MV_ORDER(a->count, b->count);
    return order ? order : memcmp(a->pieces, b->pieces, rows_of(a) * sizeof *a->pieces);
}

static bool pool_tables(const building *job, const size_t *same, mv_error *error) {
    mv_plan *plan = job->plan;
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_layer *layer = &plan->layers[i].layer;
        const mv_layer *first = &plan->layers[same[i]].layer;
        if (same[i] == i) {
            layer->first_knot = (unsigned)plan->knot_count;
            layer->first_piece = (unsigned)plan->piece_count;
            plan->knot_count += (size_t)1 << layer->search_depth;
            plan->piece_count += rows_of(&job->sources[i].table);
        }
        layer->first_knot = first->first_knot;
        layer->first_piece = first->first_piece;
    }
    if (plan->piece_count > UINT_MAX / 2)
        return mv_fail(error, "the transfer functions have too many points in all");
    plan->knot_count += MV_POOL_PADDING;
    plan->piece_count += MV_POOL_PADDING;
    plan->knots = mv_alloc(plan->knot_count, sizeof *plan->knots, error);
    plan->pieces = mv_alloc(plan->piece_count, sizeof *plan->pieces, error);
    if (!plan->knots || !plan->pieces)
        return false;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_table *table = &job->sources[i].table;
        const mv_layer *layer = &plan->layers[i].layer;
        mv_table_write_knots(table, plan->knots + layer->first_knot);
        memcpy(plan->pieces + layer->first_piece, table->pieces, rows_of(table) * sizeof(mv_piece));
    }
    return true;
}

static int compare_cells(const void *context, size_t left, size_t right) {
    const source *sources = context;
    const mv_table *a = &sources[left].table, *b = &sources[right].table;
    const int orders[] = {MV_ORDER(sources[left].grid, sources[right].grid),
                          MV_ORDER(a->offset, b->offset), MV_ORDER(a->scale, b->scale),
                          MV_ORDER(a->clear_count, b->clear_count)};
    int order = mv_first_order(orders, MV_COUNT(orders));
    return order ? order : memcmp(a->clear, b->clear, a->clear_count * sizeof *a->clear);
}

static bool clear_layer(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const building *job = context;
    mv_plan_layer *made = &job->plan->layers[index];
    return job->same_cells[index] != index ||
           mv_find_clearances(job->sources[index].grid, &job->sources[index].table,
                              job->plan->clearances + made->layer.first_cell, &made->shown, error);
}

static bool pool_clearances(building *job, int threads, mv_error *error) {
    mv_plan *plan = job->plan;
    for (size_t i = 0; i < plan->layer_count; i++) {
        plan->layers[i].layer.first_cell = plan->cell_count;
        if (job->same_cells[i] == i)
            plan->cell_count += mv_cell_count(&job->sources[i].grid->cells);
    }
    plan->cell_count += MV_POOL_PADDING;
    plan->clearances = mv_alloc(plan->cell_count, 1, error);
    if (!plan->clearances || !mv_parallel_for(threads, plan->layer_count, clear_layer, job, error))
        return false;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *first = &plan->layers[job->same_cells[i]];
        plan->layers[i].layer.first_cell = first->layer.first_cell;
        plan->layers[i].shown = first->shown;
        plan->layers[i].is_partly_shown =
            mv_length(mv_sub(mv_sub(first->shown.high, first->shown.low), first->size)) > 0;
    }
    return true;
}

static void list_sources(mv_plan *plan, const mv_company *companies, source *sources) {
    for (size_t v = 0; v < plan->scene->volume_count; v++) {
        const mv_grid *grid = plan->assets->volumes[v].grid;
        if (grid)
            sources[plan->layer_count++] =
                (source){.volume = v, .company = companies[v], .grid = grid};
    }
}

static bool build(building *job, int threads, mv_error *error) {
    size_t count = job->plan->layer_count;
    if (!mv_parallel_for(threads, count, make_layer, job, error))
        return false;
    size_t *same_pieces = mv_first_alike(count, compare_pieces, job->sources, error);
    size_t *same_cells = mv_first_alike(count, compare_cells, job->sources, error);
    job->same_cells = same_cells;
    bool ok = same_pieces && same_cells && pool_tables(job, same_pieces, error) &&
              pool_clearances(job, threads, error);
    free(same_pieces);
    free(same_cells);
    return ok;
}

bool mv_plan_build(mv_plan *plan, const mv_scene *scene, const mv_assets *assets, bool skips,
                   int threads, mv_error *error) {
    *plan = (mv_plan){.scene = scene, .assets = assets, .skips = skips};
    plan->looks = mv_alloc(scene->volume_count, sizeof *plan->looks, error);
    plan->layers = mv_alloc(scene->volume_count, sizeof *plan->layers, error);
    building job = {.plan = plan, .sources = mv_alloc(scene->volume_count, sizeof(source), error)};
    mv_company *companies = mv_companies(scene, assets, threads, error);
    bool ok = plan->looks && plan->layers && job.sources && companies;
    if (ok) {
        list_sources(plan, companies, job.sources);
        ok = build(&job, threads, error);
        for (size_t i = 0; i < plan->layer_count; i++)
            mv_table_release(&job.sources[i].table);
    }
    free(companies);
    free(job.sources);
    return ok;
}

void mv_plan_release(mv_plan *plan) {
    for (size_t i = 0; plan->looks && i < plan->scene->volume_count; i++)
        mv_look_release(&plan->looks[i]);
    free(plan->looks);
    free(plan->layers);
    free(plan->knots);
    free(plan->pieces);
    free(plan->clearances);
    *plan = (mv_plan){0};
}
