/* Large ranges of boxes are split level by level, and small ones then finished on one thread each.
 * Where a node is stored depends on the threads' timing, but the tree does not. */
#include "geometry/bvh.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"

enum {
    BINS = 16,
    SMALL_RANGE = 1 << 12,
    /* From this depth on, ranges are halved, so that no leaf lies deeper than MV_BVH_DEPTH. */
    HALVING_DEPTH = MV_BVH_DEPTH - MV_PRIMITIVE_BITS - 1,
};

/* The cost of a node, in intersections of a primitive. */
#define NODE_COST 1.0f

typedef int int_vector __attribute__((vector_size(sizeof(mv_float_vector))));

typedef struct {
    mv_primitive_box bounds;
    size_t first, count;
    int *link; /* the parent's reference to it */
    int depth;
} range;

typedef struct {
    mv_primitive_box *boxes;
    mv_bvh_node *nodes;
    atomic_size_t node_count;
    range *ranges, *halves; /* those of the current level, and room for two more for each */
} build_job;

static const mv_primitive_box no_box = {{INFINITY, INFINITY, INFINITY, 0},
                                        {-INFINITY, -INFINITY, -INFINITY, 0}};

static inline mv_float_vector pick(int_vector mask, mv_float_vector a, mv_float_vector b) {
    return (mv_float_vector)((mask & (int_vector)a) | (~mask & (int_vector)b));
}

/* The caller's value is dropped, since its bits may be those of a slow denormal number. */
static inline mv_float_vector without_index(mv_float_vector low) {
    return (mv_float_vector)((int_vector)low & (int_vector){-1, -1, -1, 0});
}

static inline void join(mv_primitive_box *box, mv_primitive_box other) {
    other.low = without_index(other.low);
    box->low = pick(other.low < box->low, other.low, box->low);
    box->high = pick(other.high > box->high, other.high, box->high);
}

static inline float half_area(mv_primitive_box box) {
    mv_float_vector side = box.high - box.low;
    return side[0] * side[1] + side[1] * side[2] + side[2] * side[0];
}

static mv_primitive_box bounds_of(const mv_primitive_box *boxes, size_t count) {
    mv_primitive_box all = no_box;
    for (size_t i = 0; i < count; i++)
        join(&all, boxes[i]);
    return all;
}

/* Bins along the axis on which the boxes' centres are spread most widely. */
typedef struct {
    int axis, count;
    float low, gain;
} binning;

static inline int bin_of(binning bins, const mv_primitive_box *box) {
    int bin = (int)((box->low[bins.axis] + box->high[bins.axis] - bins.low) * bins.gain);
    return bin < bins.count ? bin : bins.count - 1;
}

static binning choose_bins(const mv_primitive_box *boxes, size_t count) {
    mv_primitive_box centres = no_box;
    for (size_t i = 0; i < count; i++) {
        mv_float_vector sum = without_index(boxes[i].low) + boxes[i].high;
        join(&centres, (mv_primitive_box){sum, sum});
    }
    mv_float_vector side = centres.high - centres.low;
    int axis = side[0] >= side[1] && side[0] >= side[2] ? 0 : side[1] >= side[2] ? 1 : 2;
    int bins = count < BINS ? (int)count : BINS;
    return (binning){axis, bins, centres.low[axis],
                     side[axis] > 1e-20f ? (float)bins / side[axis] : 0};
}

/* Finds the cheapest split between two bins, and returns the first bin of the second half, or 0 if
 * a leaf is cheaper or there is no split. */
static int choose_split(const range *whole, const mv_primitive_box *boxes, binning bins,
                        range halves[2]) {
    mv_primitive_box bounds[BINS], from_bin[BINS + 1], before = no_box;
    size_t counts[BINS] = {0}, count = 0;
    for (int b = 0; b < bins.count; b++)
        bounds[b] = no_box;
    for (size_t i = 0; i < whole->count; i++) {
        int bin = bin_of(bins, &boxes[i]);
        join(&bounds[bin], boxes[i]);
        counts[bin]++;
    }
    from_bin[bins.count] = no_box;
    for (int b = bins.count; b-- > 0;) {
        from_bin[b] = from_bin[b + 1];
        join(&from_bin[b], bounds[b]);
    }
    float least = whole->count > MV_LEAF_SIZE
                      ? INFINITY
                      : ((float)whole->count - NODE_COST) * half_area(whole->bounds);
    int best = 0;
    for (int b = 1; b < bins.count; b++) {
        join(&before, bounds[b - 1]);
        count += counts[b - 1];
        if (!count || count == whole->count)
            continue;
        float cost = (float)count * half_area(before) +
                     (float)(whole->count - count) * half_area(from_bin[b]);
        if (cost >= least)
            continue;
        least = cost;
        best = b;
        halves[0].count = count;
        halves[0].bounds = before;
        halves[1].bounds = from_bin[b];
    }
    return best;
}

/* Every box is swapped, since a branch would be mispredicted half of the time. */
static void partition(mv_primitive_box *boxes, size_t count, binning bins, int second_bin) {
    for (size_t i = 0, placed = 0; i < count; i++) {
        mv_primitive_box box = boxes[i];
        boxes[i] = boxes[placed];
        boxes[placed] = box;
        placed += bin_of(bins, &box) < second_bin;
    }
}

static void write_child(mv_bvh_node *node, int side, mv_primitive_box bounds) {
    for (int a = 0; a < 3; a++) {
        node->corners[side][0].at[a] = bounds.low[a];
        node->corners[side][1].at[a] = bounds.high[a];
    }
}

/* Splits a range into two and returns true, or else makes it a leaf. */
static bool split(const build_job *job, const range *whole, range halves[2]) {
    mv_primitive_box *boxes = job->boxes + whole->first;
    int second_bin = 0;
    if (whole->count > 1 && whole->depth < HALVING_DEPTH) {
        binning bins = choose_bins(boxes, whole->count);
        if ((second_bin = choose_split(whole, boxes, bins, halves)))
            partition(boxes, whole->count, bins, second_bin);
    }
    if (!second_bin && whole->count <= MV_LEAF_SIZE) {
        *whole->link = MV_LEAF_OF((int)whole->first, (int)whole->count);
        return false;
    }
    if (!second_bin) {
        halves[0].count = whole->count / 2;
        halves[0].bounds = bounds_of(boxes, halves[0].count);
        halves[1].bounds = bounds_of(boxes + halves[0].count, whole->count - halves[0].count);
    }
    halves[0].first = whole->first;
    halves[1].first = whole->first + halves[0].count;
    halves[1].count = whole->count - halves[0].count;
    return true;
}

static void write_node(mv_bvh_node *nodes, size_t index, const range *whole, range halves[2]) {
    *whole->link = (int)index;
    for (int side = 0; side < 2; side++) {
        write_child(&nodes[index], side, halves[side].bounds);
        halves[side].depth = whole->depth + 1;
        halves[side].link = &nodes[index].corners[side][0].index;
    }
}

/* Appends a range's nodes to a subtree, depth first. */
// NOLINTNEXTLINE(misc-no-recursion): MV_BVH_DEPTH bounds the depth
static void build_subtree(const build_job *job, const range *whole, mv_bvh *subtree) {
    range halves[2];
    if (!split(job, whole, halves))
        return;
    write_node(subtree->nodes, subtree->node_count++, whole, halves);
    build_subtree(job, &halves[0], subtree);
    build_subtree(job, &halves[1], subtree);
}

static bool build_small_range(build_job *job, const range *whole, mv_error *error) {
    mv_bvh subtree = {mv_alloc(whole->count, sizeof *subtree.nodes, error), 0};
    if (!subtree.nodes)
        return false;
    build_subtree(job, whole, &subtree);
    size_t first = atomic_fetch_add(&job->node_count, subtree.node_count);
    *whole->link += subtree.node_count ? (int)first : 0;
    for (size_t i = 0; i < subtree.node_count; i++) {
        job->nodes[first + i] = subtree.nodes[i];
        for (int side = 0; side < 2; side++) {
            int *child = &job->nodes[first + i].corners[side][0].index;
            *child += *child >= 0 ? (int)first : 0;
        }
    }
    free(subtree.nodes);
    return true;
}

static bool build_range(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    build_job *job = user;
    const range *whole = &job->ranges[index];
    range *halves = &job->halves[2 * index];
    halves[0].count = halves[1].count = 0;
    if (whole->count <= SMALL_RANGE)
        return build_small_range(job, whole, error);
    if (split(job, whole, halves))
        write_node(job->nodes, atomic_fetch_add(&job->node_count, 1), whole, halves);
    return true;
}

bool mv_bvh_build(mv_bvh *bvh, mv_primitive_box *boxes, size_t count, const mv_context *context,
                  mv_error *error) {
    size_t most_ranges = 2 * mv_divide_up(count, SMALL_RANGE);
    build_job job = {boxes, mv_alloc(count, sizeof *job.nodes, error), 0,
                     mv_alloc(most_ranges, sizeof(range), error),
                     mv_alloc(2 * most_ranges, sizeof(range), error)};
    bool ok = job.nodes && job.ranges && job.halves;
    int root = 0;
    mv_primitive_box all = bounds_of(boxes, count);
    if (ok)
        job.ranges[0] = (range){all, 0, count, &root, 0};
    for (size_t left = 1, level = left; ok && level; level = left) {
        ok = mv_parallel_for(context, level, build_range, &job, error);
        left = 0;
        for (size_t i = 0; i < 2 * level; i++)
            if (job.halves[i].count)
                job.ranges[left++] = job.halves[i];
    }
    *bvh = (mv_bvh){job.nodes, job.node_count};
    /* A lone leaf is both children of the root. */
    for (int side = 0; ok && root < 0 && side < 2; side++) {
        write_child(bvh->nodes, side, all);
        bvh->nodes->corners[side][0].index = root;
        bvh->node_count = 1;
    }
    free(job.ranges);
    free(job.halves);
    return ok;
}
