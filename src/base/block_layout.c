#include "base/block_layout.h"

#include <limits.h>
#include <stdlib.h>

#include "base/exact.h"
#include "base/group.h"
#include "base/memory.h"

/* Where a cell has no end. A ray's t at this coordinate is still finite. */
#define UNBOUNDED 1e15
/* Voxels whose volumes differ by less than this factor have one resolution. */
#define SAME_RESOLUTION 1.05

/* The limits on a partition: the blocks that may own one point, and for each block the nodes and
 * the times that it may be sorted into a cell. */
enum { MAX_CANDIDATES = 64, NODES_PER_BLOCK = 256, VISITS_PER_BLOCK = 4096, SPARE_BLOCKS = 1024 };

/* A number that belongs to a block: one of its faces, or the volume of its voxels. */
typedef struct {
    double value, tolerance;
    double *face;
    size_t block;
} sort_item;

static int by_value(const void *left, const void *right) {
    const sort_item *a = left, *b = right;
    return a->value != b->value ? MV_COMPARE(a->value, b->value) : MV_COMPARE(a->block, b->block);
}

static void measure_place(mv_block_place *place, mv_vec size) {
    mv_affine to_box = mv_invert(&place->box_to_block);
    place->bounds = mv_map_bounds(&to_box, place->own);
    place->fills_bounds = true;
    double side = INFINITY;
    for (int a = 0; a < 3; a++) {
        mv_vec axis = to_box.axis[a];
        double longest = fmax(fmax(fabs(axis.x), fabs(axis.y)), fabs(axis.z)),
               slant = fabs(axis.x) + fabs(axis.y) + fabs(axis.z) - longest;
        place->fills_bounds &=
            slant * (place->own.high.at[a] - place->own.low.at[a]) <= MV_FACE_TOLERANCE;
        if (size.at[a] > 1)
            side = fmin(side, 1 / mv_length(place->box_to_block.axis[a]));
    }
    place->voxel_side = isfinite(side) ? (float)mv_power_of_two_below(fmax(side * 1.1, 1)) : 1;
}

static void rank_places(mv_block_layout *layout, sort_item *items) {
    for (size_t i = 0; i < layout->count; i++)
        items[i] =
            (sort_item){1 / fabs(mv_determinant(&layout->places[i].box_to_block)), .block = i};
    qsort(items, layout->count, sizeof *items, by_value);
    int rank = 0;
    for (size_t i = 0, first = 0; i < layout->count; i++) {
        if (items[i].value > SAME_RESOLUTION * items[first].value) {
            first = i;
            rank++;
        }
        layout->places[items[i].block].rank = rank;
    }
}

/* Moves faces that almost coincide into one plane, which is a voxel's face if one is that near. */
static void align_faces(mv_block_layout *layout, int axis, sort_item *items) {
    for (size_t i = 0; i < 2 * layout->count; i++) {
        mv_block_place *place = &layout->places[i / 2];
        double *face = &(i % 2 ? &place->bounds.high : &place->bounds.low)->at[axis];
        double tolerance = MV_FACE_TOLERANCE / mv_length(place->box_to_block.axis[axis]);
        bool is_whole = fabs(*face - round(*face)) <= fmin(tolerance, 0.25);
        items[i] = (sort_item){is_whole ? round(*face) : *face, tolerance, face, i};
    }
    qsort(items, 2 * layout->count, sizeof *items, by_value);
    for (size_t i = 0, first = 0; i < 2 * layout->count; i++) {
        if (items[i].value - items[first].value > fmin(items[i].tolerance, items[first].tolerance))
            first = i;
        double plane = items[first].value, end = layout->size.at[axis];
        *items[i].face = plane <= items[i].tolerance         ? 0
                         : plane >= end - items[i].tolerance ? end
                                                             : (float)plane;
    }
}

static bool covers(const mv_block_place *place, mv_bounds cell) {
    bool is_covered = place->fills_bounds;
    for (int a = 0; a < 3; a++)
        is_covered &= place->bounds.low.at[a] <= cell.low.at[a] &&
                      place->bounds.high.at[a] >= cell.high.at[a];
    return is_covered;
}

/* The blocks that reach into a cell, the finest first. */
typedef struct {
    int *blocks;
    size_t count;
} block_list;

/* Shortens the list to the blocks that may own a point of the cell, and returns whether one of them
 * covers it. */
static bool drop_hidden(const mv_block_layout *layout, mv_bounds cell, block_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const mv_block_place *place = &layout->places[list->blocks[i]];
        if (!covers(place, cell))
            continue;
        size_t end = i + 1;
        while (end < list->count && layout->places[list->blocks[end]].rank == place->rank)
            end++;
        *list = layout->is_seamless ? (block_list){list->blocks + i, 1}
                                    : (block_list){list->blocks, end};
        return true;
    }
    return false;
}

/* The planes that divide a cell along one axis. `plane` and `width` are for mv_partition_node. */
typedef struct {
    int axis, count;
    double plane, width;
} division;

static int by_coordinate(const void *a, const void *b) {
    return MV_COMPARE(*(const double *)a, *(const double *)b);
}

/* Lists the different faces within a cell in rising order, and returns how many. Without seams and
 * gaps, the low faces are enough. */
static size_t list_faces(const mv_block_layout *layout, mv_bounds cell, block_list list, int axis,
                         double *faces) {
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < 2 * list.count; i += 1 + layout->is_seamless) {
        const mv_bounds *bounds = &layout->places[list.blocks[i / 2]].bounds;
        double face = (i % 2 ? bounds->high : bounds->low).at[axis];
        if (face > cell.low.at[axis] && face < cell.high.at[axis])
            faces[count++] = face;
    }
    qsort(faces, count, sizeof *faces, by_coordinate);
    for (size_t i = 0; i < count; i++)
        if (!kept || faces[i] != faces[kept - 1])
            faces[kept++] = faces[i];
    return kept;
}

/* Finds the plane from which children of this width meet at the faces, once their ends are rounded
 * up to whole voxels. False if there is none, or only by so little that floats might miss it. */
static bool fit_width(const double *faces, size_t count, double width, division *by) {
    double low = -INFINITY, high = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (faces[i] != floor(faces[i]))
            return false;
        high = fmin(high, faces[i] - (double)(i + 1) * width);
        low = fmax(low, faces[i] - (double)(i + 1) * width - 1);
    }
    if (high - low < 0x1p-20 * faces[count - 1])
        return false;
    *by = (division){by->axis, (int)count, low / 2 + high / 2, width};
    return true;
}

/* Divides the axis with the most faces: at all of them if they are evenly spaced to within a voxel,
 * and else at the median. There are no planes if no face lies within the cell. */
static division choose_division(const mv_block_layout *layout, mv_bounds cell, block_list list,
                                double *faces) {
    division best = {0};
    size_t most = 0;
    for (int a = 0; a < 3; a++) {
        size_t count = list_faces(layout, cell, list, a, faces);
        if (count <= most)
            continue;
        most = count;
        best = (division){a, 1, faces[count / 2], 0};
        double inner = faces[count - 1] - faces[0], whole = cell.high.at[a] - cell.low.at[a];
        if (count > 1 && !fit_width(faces, count, inner / (double)(count - 1), &best))
            fit_width(faces, count, whole / (double)(count + 1), &best);
    }
    return best;
}

typedef struct {
    mv_block_layout *layout;
    double *faces; /* scratch space for two of each block */
    size_t visits_left;
    mv_error *error;
} partition_job;

static bool fail_overlap(mv_error *error) {
    return mv_fail(error, "its blocks overlap too much to be one field; check that they all belong "
                          "to one time step, and that each has an origin of its own");
}

/* Gives a node `count` children or candidates. */
static bool add_nodes(const partition_job *job, size_t parent, size_t count) {
    mv_block_layout *layout = job->layout;
    if (layout->node_count + count > NODES_PER_BLOCK * (layout->count + SPARE_BLOCKS))
        return fail_overlap(job->error);
    if (!mv_reserve(&layout->nodes, &layout->node_capacity, layout->node_count + count,
                    sizeof *layout->nodes, job->error))
        return false;
    layout->nodes[parent].first = (int)layout->node_count;
    layout->nodes[parent].count = (int)count;
    for (size_t i = 0; i < count; i++)
        layout->nodes[layout->node_count++] = (mv_partition_node){MV_LEAF, .block = MV_NO_BLOCK};
    return true;
}

static bool make_leaf(const partition_job *job, size_t index, block_list list, bool is_covered) {
    mv_block_layout *layout = job->layout;
    mv_partition_node *leaf = &layout->nodes[index];
    layout->has_gaps |= !is_covered;
    leaf->voxel_side = layout->coarsest;
    for (size_t i = 0; i < list.count; i++)
        leaf->voxel_side = fminf(leaf->voxel_side, layout->places[list.blocks[i]].voxel_side);
    if (is_covered && list.count == 1)
        leaf->block = list.blocks[0];
    if (!list.count || leaf->block != MV_NO_BLOCK)
        return true;
    if (list.count > MAX_CANDIDATES)
        return fail_overlap(job->error);
    if (!add_nodes(job, index, list.count))
        return false;
    for (size_t i = 0; i < list.count; i++)
        layout->nodes[layout->node_count - list.count + i].block = list.blocks[i];
    return true;
}

/* A gap suits any step, so it does not count as a resolution of its own. */
static float common_voxel_side(const mv_partition_node *children, int count) {
    float side = -1;
    for (const mv_partition_node *child = children; child < children + count; child++)
        if (child->count || child->block != MV_NO_BLOCK)
            side = side < 0 || side == child->voxel_side ? child->voxel_side : 0;
    return side < 0 ? children->voxel_side : side;
}

static double face_after(division by, int child) {
    return by.count > 1 ? ceil(by.plane + (child + 1) * by.width) : by.plane;
}

static bool build_node(partition_job *job, size_t index, mv_bounds cell, block_list list);

// NOLINTNEXTLINE(misc-no-recursion): each level halves the faces along one axis
static bool build_children(partition_job *job, size_t index, mv_bounds cell, block_list list,
                           division by) {
    mv_block_layout *layout = job->layout;
    block_list inner = {mv_alloc(list.count, sizeof *inner.blocks, job->error), 0};
    bool ok = inner.blocks && add_nodes(job, index, (size_t)by.count + 1);
    for (int i = 0; ok && i <= by.count; i++) {
        mv_bounds part = cell;
        double *low = &part.low.at[by.axis], *high = &part.high.at[by.axis];
        *low = i ? face_after(by, i - 1) : *low;
        *high = i < by.count ? face_after(by, i) : *high;
        inner.count = 0;
        for (size_t b = 0; b < list.count; b++) {
            const mv_bounds *bounds = &layout->places[list.blocks[b]].bounds;
            if (bounds->low.at[by.axis] < *high && bounds->high.at[by.axis] > *low)
                inner.blocks[inner.count++] = list.blocks[b];
        }
        ok = build_node(job, (size_t)layout->nodes[index].first + (size_t)i, part, inner);
    }
    free(inner.blocks);
    if (!ok)
        return false;
    mv_partition_node *node = &layout->nodes[index];
    node->axis = by.axis;
    node->plane = (float)by.plane;
    node->inverse_width = by.count > 1 ? (float)(1 / by.width) : 0;
    node->voxel_side = common_voxel_side(layout->nodes + node->first, node->count);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool build_node(partition_job *job, size_t index, mv_bounds cell, block_list list) {
    mv_block_layout *layout = job->layout;
    if (list.count > job->visits_left)
        return fail_overlap(job->error);
    job->visits_left -= list.count;
    for (int a = 0; a < 3; a++) {
        layout->nodes[index].low[a] = (float)(cell.low.at[a] > 0 ? cell.low.at[a] : -UNBOUNDED);
        layout->nodes[index].high[a] =
            (float)(cell.high.at[a] < layout->size.at[a] ? cell.high.at[a] : UNBOUNDED);
    }
    bool is_covered = drop_hidden(layout, cell, &list);
    division by = choose_division(layout, cell, list, job->faces);
    return by.count ? build_children(job, index, cell, list, by)
                    : make_leaf(job, index, list, is_covered);
}

/* Completes the places, and lists those that reach into the box, the finest first. */
static void prepare_places(mv_block_layout *layout, sort_item *items, block_list *list) {
    layout->coarsest = 1;
    for (size_t i = 0; i < layout->count; i++) {
        measure_place(&layout->places[i], layout->size);
        layout->coarsest = fmaxf(layout->coarsest, layout->places[i].voxel_side);
    }
    rank_places(layout, items);
    for (int a = 0; a < 3; a++)
        align_faces(layout, a, items);
    for (size_t i = 0; i < layout->count; i++)
        items[i] = (sort_item){layout->places[i].rank, .block = i};
    qsort(items, layout->count, sizeof *items, by_value);
    for (size_t i = 0; i < layout->count; i++) {
        mv_bounds bounds = layout->places[items[i].block].bounds;
        mv_vec sides = mv_sub(bounds.high, bounds.low);
        if (sides.x > 0 && sides.y > 0 && sides.z > 0)
            list->blocks[list->count++] = (int)items[i].block;
    }
}

bool mv_block_layout_build(mv_block_layout *layout, mv_error *error) {
    sort_item *items = mv_alloc(2 * layout->count, sizeof *items, error);
    block_list list = {mv_alloc(layout->count, sizeof *list.blocks, error), 0};
    partition_job job = {layout, mv_alloc(2 * layout->count, sizeof *job.faces, error),
                         VISITS_PER_BLOCK * (layout->count + SPARE_BLOCKS), error};
    bool ok = items && list.blocks && job.faces &&
              mv_reserve(&layout->nodes, &layout->node_capacity, 1, sizeof *layout->nodes, error);
    if (ok) {
        layout->nodes[layout->node_count++] = (mv_partition_node){MV_LEAF, .block = MV_NO_BLOCK};
        prepare_places(layout, items, &list);
        ok = build_node(&job, 0, (mv_bounds){.high = layout->size}, list);
    }
    free(items);
    free(list.blocks);
    free(job.faces);
    return ok;
}

void mv_block_layout_release(mv_block_layout *layout) {
    free(layout->places);
    free(layout->nodes);
    *layout = (mv_block_layout){0};
}

const mv_partition_node *mv_leaf_at(const mv_block_layout *layout, mv_vec point) {
    const mv_partition_node *node = layout->nodes;
    while (node->axis != MV_LEAF) {
        double at = point.at[node->axis];
        double child =
            node->count == 2 ? at >= node->plane : (floor(at) - node->plane) * node->inverse_width;
        node = layout->nodes + node->first + (int)mv_clamp(child, 0, node->count - 1);
    }
    return node;
}

int mv_owner_at(const mv_block_layout *layout, const mv_partition_node *leaf, mv_vec point) {
    int owner = leaf->block;
    double best_depth = 0;
    for (int i = 0; i < leaf->count; i++) {
        int block = layout->nodes[leaf->first + i].block;
        const mv_block_place *place = &layout->places[block];
        if (owner != MV_NO_BLOCK && place->rank > layout->places[owner].rank)
            break;
        mv_vec local = mv_map_point(&place->box_to_block, point);
        double least = INFINITY, sum = 0;
        for (int a = 0; a < 3; a++) {
            double depth =
                mv_min(local.at[a] - place->own.low.at[a], place->own.high.at[a] - local.at[a]);
            least = mv_min(least, depth);
            sum += depth;
        }
        double depth = least + MV_DEPTH_TIE_WEIGHT * sum;
        if (least >= -MV_BLOCK_EPSILON && (owner == MV_NO_BLOCK || depth > best_depth)) {
            owner = block;
            best_depth = depth;
        }
    }
    return owner;
}
