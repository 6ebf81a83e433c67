/* Each level is divided into blocks. The search starts from the coarsest level, and replaces a
 * block that is too coarse by those of the next level that it overlaps. */
#include "view/levels.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/rect.h"
#include "plan/builder.h"
#include "view/viewport_bounds.h"
#include "volume/blocks.h"

/* A block has at least the first number of voxels along an axis, and as many as its chunks up to
 * the second. It grows to the second while its level has more than so many blocks. */
enum { LEAST_SIDE = 16, MOST_SIDE = 128, BLOCKS_IN_LEVEL = 512 };

/* How far a panel's samples reach beyond it, in pixels. Contours reach furthest. */
#define FRUSTUM_MARGIN 2.0
#define SLICE_MARGIN 10.0

/* A rounding error must not choose a finer level where a voxel is exactly a pixel. */
#define PIXEL_TOLERANCE 1.001

/* A layer that reads the volume, as its own or as its mask or colours, and one panel. */
typedef struct {
    const mv_plan *plan;
    const mv_plan_layer *layer;
    const mv_panel *panel;
    bool is_flat;
    double reach; /* how far from the layer's own points it reads, in world units */
} volume_use;

typedef struct {
    const mv_asset *asset;
    volume_use *uses;
    size_t use_count;
    mv_bounds cropped; /* around the crops of all uses, in the asset's box */
    mv_detail *detail;
    mv_hash_set visited;
    mv_error *error;
} level_search;

/* The range of a linear function over a box, which is given by its corners. */
static mv_value_range span_along(const mv_vec corners[8], mv_vec gradient, mv_vec zero) {
    mv_value_range span = {INFINITY, -INFINITY};
    for (int c = 0; c < 8; c++) {
        double value = mv_dot(gradient, mv_sub(corners[c], zero));
        span = (mv_value_range){mv_min(span.low, value), mv_max(span.high, value)};
    }
    return span;
}

static bool meets_plane(const mv_vec corners[8], mv_vec normal, mv_vec point) {
    mv_value_range span = span_along(corners, normal, point);
    return span.low <= 0 && span.high >= 0;
}

static double margin_of(const volume_use *use) {
    return use->is_flat ? SLICE_MARGIN : FRUSTUM_MARGIN;
}

static bool is_in_frustum(const volume_use *use, const mv_vec corners[8]) {
    const mv_camera *camera = &use->panel->camera;
    if (use->is_flat ? !meets_plane(corners, camera->forward, camera->position)
                     : span_along(corners, camera->forward, camera->position).high < 0)
        return false;
    for (int side = 0; side < 4; side++) {
        double pixels = (side / 2 ? use->panel->height : use->panel->width) / 2.0 + margin_of(use);
        mv_vec outward =
            mv_add(mv_scale(side / 2 ? camera->down : camera->right, side % 2 ? 1 : -1),
                   mv_scale(camera->forward, -pixels * camera->spread));
        if (span_along(corners, outward, camera->position).low > pixels * camera->pixel_size)
            return false;
    }
    return true;
}

/* Whether a box lies wholly outside a layer's box, or in what one of its planes or wedges removes.
 * A layer's own volume is not held to that box, which is only its overview's. */
static bool is_cut_away(const volume_use *use, const mv_asset *asset, const mv_vec corners[8]) {
    const mv_plan_layer *layer = use->layer;
    mv_vec in_box[8];
    mv_bounds bounds = mv_no_bounds;
    for (int c = 0; c < 8; c++) {
        for (int a = 0; a < 3; a++)
            in_box[c].at[a] =
                mv_dot(layer->world_to_box[a], mv_sub(corners[c], layer->box_to_world.origin));
        mv_bounds_include(&bounds, in_box[c]);
    }
    for (int a = 0; mv_asset_at(use->plan->assets, layer->volume) != asset && a < 3; a++)
        if (bounds.high.at[a] < -1 || bounds.low.at[a] > layer->size.at[a] + 1)
            return true;
    const mv_clip_plane *planes = use->plan->pools.clip_planes + layer->layer.clip_planes.first;
    bool is_removed = true;
    for (const mv_clip_plane *plane = planes; plane < planes + layer->layer.clip_planes.count;
         plane++) {
        mv_vec normal = mv_vec_of(plane->normal[0], plane->normal[1], plane->normal[2]);
        is_removed &= span_along(in_box, normal, (mv_vec){0}).low > plane->offset;
        if (!plane->joins_next && is_removed)
            return true;
        is_removed |= !plane->joins_next;
    }
    return false;
}

static mv_affine level_to_world(const mv_asset *asset, size_t level) {
    const mv_header *header = &asset->dataset->header;
    mv_affine to_box = mv_box_to_box(mv_part_box(header, &(mv_level_part){.level = level}),
                                     mv_part_box(header, &(mv_level_part){.level = header->level}));
    return mv_compose(&asset->box_to_world, &to_box);
}

/* Whether a use may sample a part of a level. `corners` are set to those around the part. */
static bool is_sampled(const level_search *search, const volume_use *use, const mv_affine *to_world,
                       mv_bounds part, mv_vec corners[8]) {
    mv_vec margin;
    for (int a = 0; a < 3; a++)
        margin.at[a] = MV_BLOCK_MARGIN + use->reach / mv_length(to_world->axis[a]);
    mv_box_corners(to_world, mv_sub(part.low, margin), mv_add(part.high, margin), corners);
    const mv_scene_slice *slice = use->layer->slice;
    return is_in_frustum(use, corners) && !is_cut_away(use, search->asset, corners) &&
           (!slice || meets_plane(corners, slice->plane.normal, use->layer->slice_point));
}

/* The smallest pixel, in world units, at which a part is seen; or infinity if it is not. */
static double smallest_pixel(const level_search *search, const mv_affine *to_world,
                             mv_bounds part) {
    double smallest = INFINITY;
    for (const volume_use *use = search->uses; use < search->uses + search->use_count; use++) {
        mv_vec corners[8];
        if (!is_sampled(search, use, to_world, part, corners))
            continue;
        const mv_camera *camera = &use->panel->camera;
        double depth = span_along(corners, camera->forward, camera->position).low;
        smallest = fmin(smallest, mv_pixel_size_at(camera, fmax(depth, 0)));
    }
    return smallest;
}

/* The longest side of a level's voxels, among the axes along which a finer level has more. */
static double voxel_side(const mv_header *header, size_t level, const mv_affine *to_world) {
    double side = 0;
    for (int a = 0; a < 3; a++)
        if (header->levels[level].size[a] < header->levels[header->level].size[a])
            side = fmax(side, mv_length(to_world->axis[a]));
    return side;
}

static void find_block_size(const mv_level *level, size_t size[3]) {
    for (int a = 0; a < 3; a++)
        for (size[a] = level->chunk_size[a] > MOST_SIDE ? MOST_SIDE : level->chunk_size[a];
             size[a] < LEAST_SIDE;)
            size[a] *= 2;
    for (;;) {
        double count = 1;
        int shortest = 0;
        for (int a = 0; a < 3; a++) {
            count *= (double)mv_divide_up(level->size[a], size[a]);
            bool can_grow = size[a] < level->size[a];
            if (can_grow && (size[a] < size[shortest] || size[shortest] >= level->size[shortest]))
                shortest = a;
        }
        if (count <= BLOCKS_IN_LEVEL || size[shortest] >= MOST_SIDE)
            return;
        size[shortest] *= 2;
    }
}

/* The level before this one that can be read. The finest always can. */
static size_t next_finer(const mv_header *header, size_t level) {
    while (!header->levels[--level].size[0])
        continue;
    return level;
}

/* One level, as the search sees it. Bounds are in its box coordinates. */
typedef struct {
    size_t number, block_size[3];
    mv_affine to_world;
    mv_bounds cropped;
} level_view;

static bool add_block(level_search *search, const level_view *level, mv_bounds own) {
    mv_level_part part = {.level = level->number};
    for (int a = 0; a < 3; a++) {
        part.first[a] = (size_t)own.low.at[a];
        part.size[a] = (size_t)(own.high.at[a] - own.low.at[a]);
    }
    return mv_detail_add(search->detail, part, search->error);
}

static level_view view_level(const level_search *search, size_t number) {
    const mv_level *level = &search->asset->dataset->header.levels[number];
    level_view view = {number, .to_world = level_to_world(search->asset, number)};
    find_block_size(level, view.block_size);
    mv_affine map = mv_box_to_box(search->asset->box_to_world, view.to_world);
    mv_bounds cropped = mv_map_bounds(&map, search->cropped);
    for (int a = 0; a < 3; a++) {
        double size = (double)level->size[a];
        view.cropped.low.at[a] = mv_clamp(floor(cropped.low.at[a]) - MV_BLOCK_MARGIN, 0, size - 1);
        view.cropped.high.at[a] = mv_clamp(ceil(cropped.high.at[a]) + MV_BLOCK_MARGIN, 1, size);
    }
    return view;
}

/* The voxels of the blocks from `first` to `last`. Each starts a margin before its chunks, so that
 * with its margins it touches two along each axis, and not three. */
static mv_bounds bounds_of_blocks(const level_view *level, mv_bounds blocks) {
    mv_bounds own;
    for (int a = 0; a < 3; a++) {
        double side = (double)level->block_size[a], end = (blocks.high.at[a] + 1) * side;
        own.low.at[a] = fmax(blocks.low.at[a] * side - MV_BLOCK_MARGIN, level->cropped.low.at[a]);
        own.high.at[a] =
            end >= level->cropped.high.at[a] ? level->cropped.high.at[a] : end - MV_BLOCK_MARGIN;
    }
    return own;
}

/* The first and the last index, along each axis, of the blocks that meet a part of the level. */
static mv_bounds blocks_in(const level_view *level, mv_bounds part) {
    mv_bounds blocks;
    for (int a = 0; a < 3; a++) {
        double side = (double)level->block_size[a];
        double last = ceil(level->cropped.high.at[a] / side) - 1,
               first = fmin(floor((level->cropped.low.at[a] + MV_BLOCK_MARGIN) / side), last);
        blocks.low.at[a] = mv_clamp(floor((part.low.at[a] + MV_BLOCK_MARGIN) / side), first, last);
        blocks.high.at[a] =
            mv_clamp(ceil((part.high.at[a] + MV_BLOCK_MARGIN) / side) - 1, blocks.low.at[a], last);
    }
    return blocks;
}

static bool search_blocks(level_search *search, const level_view *level, mv_bounds blocks);

// NOLINTNEXTLINE(misc-no-recursion): the levels and the halvings of a side bound the depth
static bool refine_block(level_search *search, const level_view *level, mv_bounds own) {
    const mv_header *header = &search->asset->dataset->header;
    level_view finer = view_level(search, next_finer(header, level->number));
    mv_affine map = mv_box_to_box(level->to_world, finer.to_world);
    mv_bounds part = mv_map_bounds(&map, own);
    for (int a = 0; a < 3; a++) {
        part.low.at[a] = own.low.at[a] > level->cropped.low.at[a] ? part.low.at[a] : 0;
        part.high.at[a] = own.high.at[a] < level->cropped.high.at[a] ? part.high.at[a] : INFINITY;
    }
    return search_blocks(search, &finer, blocks_in(&finer, part));
}

/* Halves a range of blocks until it is out of sight, or is one block. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool search_blocks(level_search *search, const level_view *level, mv_bounds blocks) {
    const mv_header *header = &search->asset->dataset->header;
    mv_bounds own = bounds_of_blocks(level, blocks), other = blocks;
    double pixel = smallest_pixel(search, &level->to_world, own);
    if (isinf(pixel))
        return true;
    mv_vec more = mv_sub(blocks.high, blocks.low);
    int longest = more.x >= more.y && more.x >= more.z ? 0 : more.y >= more.z ? 1 : 2;
    if (more.at[longest] > 0) {
        blocks.high.at[longest] = floor(mv_bounds_centre(blocks).at[longest]);
        other.low.at[longest] = blocks.high.at[longest] + 1;
        return search_blocks(search, level, blocks) && search_blocks(search, level, other);
    }
    uint64_t hash = MV_HASH(level->number, blocks.low);
    if (mv_hash_set_has(&search->visited, hash))
        return true;
    if (search->visited.count == MV_MAX_BLOCKS)
        return mv_fail(search->error,
                       "this view needs more than %d blocks of it; draw less with \"crop\" or "
                       "\"clip\", or give a coarser \"level\"",
                       MV_MAX_BLOCKS);
    bool is_fine_enough =
        level->number == header->level ||
        voxel_side(header, level->number, &level->to_world) <= PIXEL_TOLERANCE * pixel;
    return mv_hash_set_add(&search->visited, hash, search->error) &&
           (is_fine_enough ? add_block : refine_block)(search, level, own);
}

/* Lists the uses of volume `v` by one layer. Only its own layers' crops bound what is read. */
static void add_uses(level_search *search, volume_use use, size_t v, size_t panel_count) {
    const mv_scene_clipping *clipping = mv_clipping_of(use.plan, use.layer);
    const mv_scene_color_by *color_by = mv_color_by_of(use.plan, use.layer);
    bool is_colors = mv_refers_to(&color_by->volume, v);
    bool is_other = is_colors || mv_refers_to(&clipping->mask.volume, v);
    if (!is_other && use.layer->volume != v)
        return;
    mv_bounds used = {.high = search->asset->size};
    if (!is_other)
        used = mv_cropped_bounds(search->asset, &clipping->crop);
    if (mv_bounds_are_empty(used))
        return;
    mv_bounds_join(&search->cropped, used);
    const mv_vec *axes = mv_asset_at(use.plan->assets, use.layer->volume)->box_to_world.axis;
    if (is_colors)
        use.reach = color_by->depth + mv_length(axes[0]) + mv_length(axes[1]) + mv_length(axes[2]);
    for (size_t p = 0; p < panel_count; p++, use.panel++)
        search->uses[search->use_count++] = use;
}

/* The caller frees the uses, which are NULL on failure. */
static level_search begin_search(const mv_plan *plan, size_t v, const mv_view_params *view,
                                 const mv_panel *panels, size_t panel_count, mv_error *error) {
    level_search search = {&plan->assets->volumes[v],
                           mv_alloc(plan->layer_count * panel_count, sizeof(volume_use), error),
                           .cropped = mv_no_bounds, .error = error};
    for (size_t i = 0; search.uses && i < plan->layer_count; i++)
        add_uses(&search,
                 (volume_use){plan, &plan->layers[i], panels, .is_flat = view->planes.is_given}, v,
                 panel_count);
    return search;
}

bool mv_choose_detail(mv_detail *detail, const mv_plan *plan, size_t v, const mv_view_params *view,
                      const mv_panel *panels, mv_error *error) {
    level_search search = begin_search(plan, v, view, panels, mv_panel_count(view), error);
    search.detail = detail;
    for (const volume_use *use = search.uses; use < search.uses + search.use_count; use++)
        detail->fills_box |= use->is_flat || use->layer->slice;
    bool ok = search.uses != NULL;
    if (search.use_count) {
        const mv_header *header = &search.asset->dataset->header;
        level_view coarsest = view_level(&search, next_finer(header, header->level_count));
        ok = search_blocks(&search, &coarsest, blocks_in(&coarsest, coarsest.cropped));
    }
    /* The overview of a small pyramid is its finest level, which a close view can draw as it is. */
    bool is_overview = !mv_asset_has_finer_levels(search.asset);
    for (size_t i = 0; i < detail->count; i++)
        is_overview &= detail->parts[i].level == search.asset->dataset->header.level;
    detail->count = is_overview ? 0 : detail->count;
    free(search.uses);
    mv_hash_set_release(&search.visited);
    return ok;
}

/* The pixels whose samples may lie within a box. One that reaches behind the camera has them all.
 */
static mv_rect rect_around(const volume_use *use, const mv_vec corners[8]) {
    const mv_camera *camera = &use->panel->camera;
    const mv_rect whole = {{0, 0}, {use->panel->width, use->panel->height}};
    mv_rect rect = {{whole.end[0], whole.end[1]}, {0, 0}};
    for (int c = 0; c < 8; c++) {
        mv_vec offset = mv_sub(corners[c], camera->position);
        double pixel = mv_pixel_size_at(camera, mv_dot(offset, camera->forward));
        if (!(pixel > 0))
            return whole;
        for (int a = 0; a < 2; a++) {
            double at =
                whole.end[a] / 2.0 + mv_dot(offset, a ? camera->down : camera->right) / pixel;
            rect.first[a] = (int)mv_clamp(floor(at - margin_of(use)), 0, rect.first[a]);
            rect.end[a] = (int)mv_clamp(ceil(at + margin_of(use)), rect.end[a], whole.end[a]);
        }
    }
    return rect;
}

bool mv_find_block_rects(mv_rect *rects, const mv_detail *detail, const mv_plan *plan, size_t v,
                         const mv_view_params *view, const mv_panel *panel, mv_error *error) {
    if (!detail->count)
        return true;
    level_search search = begin_search(plan, v, view, panel, 1, error);
    bool ok = search.uses != NULL;
    for (size_t i = 0; ok && i < detail->count; i++) {
        const mv_level_part *part = &detail->parts[i];
        mv_affine to_world = level_to_world(search.asset, part->level);
        mv_vec first = mv_vec_of_size(part->first), corners[8];
        mv_bounds own = {first, mv_add(first, mv_vec_of_size(part->size))};
        rects[i] = (mv_rect){{0}, {0}};
        for (const volume_use *use = search.uses; use < search.uses + search.use_count; use++)
            if (is_sampled(&search, use, &to_world, own, corners))
                rects[i] = mv_rect_union(rects[i], rect_around(use, corners));
    }
    free(search.uses);
    return ok;
}
