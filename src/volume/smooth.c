/* Smoothing the outlines of a label grid.
 *
 * Each label's indicator function is blurred, and a voxel of the result takes the label with the
 * highest score, so no gap opens between two. The background's score is what the others leave of 1.
 * A blur alone would shrink what is curved and erase what is thin. So a wider blur is subtracted
 * (unsharp masking), and a label's score is raised where its local maximum is low. The wider blur
 * also gives the normals. The work is done in tiles, and only for the labels near each. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/filter.h"
#include "volume/grid.h"

enum { TILE_SIDE = 40, MOST_UPSAMPLING = 8 };

/* With twice the width, subtracting a quarter cancels the shrinking of a curved surface. */
#define WIDER 2.0
#define SUBTRACTED 0.25f
/* A thin part has its outline at this fraction of its local maximum, unless that is below the
 * second number. */
#define OUTLINE_OF_PEAK 0.62f
#define LEAST_PEAK 0.13f
#define LEAST_GRADIENT 0.004f

/* A label near a tile, and the box of its voxels there. */
typedef struct {
    size_t label;
    mv_span span[3];
} nearby_label;

/* The contest for one voxel of a tile. */
typedef struct {
    float best, second, background;
    uint32_t label;
    uint16_t normal;
} ballot;

typedef struct {
    nearby_label *labels;
    size_t label_count, label_capacity;
    uint32_t *places; /* for each label of the grid, 1 + its place in `labels`, or 0 */
    size_t *wins;     /* for each label of the grid, how many voxels it has got */
    ballot *ballots;
    mv_patch indicator, narrow, wide, peak, spare;
} workspace;

typedef struct {
    const mv_grid *labels;
    mv_grid *smooth, *normals;
    mv_filter narrow[3], wide[3], peak[3];
    size_t tiles[3];
    workspace *workspaces; /* one for each worker */
} smooth_job;

static size_t label_at(const mv_grid *grid, size_t index) {
    return grid->type == MV_UINT8    ? grid->voxels[index]
           : grid->type == MV_UINT16 ? ((const uint16_t *)grid->voxels)[index]
                                     : ((const uint32_t *)grid->voxels)[index];
}

static size_t index_in(const mv_grid *grid, size_t x, size_t y, size_t z) {
    return (z * grid->size[1] + y) * grid->size[0] + x;
}

static bool add_run(workspace *space, nearby_label run, mv_error *error) {
    if (!space->places[run.label]) {
        if (!mv_reserve(&space->labels, &space->label_capacity, space->label_count + 1, sizeof run,
                        error))
            return false;
        space->labels[space->label_count++] = run;
        space->places[run.label] = (uint32_t)space->label_count;
    }
    mv_span *span = space->labels[space->places[run.label] - 1].span;
    for (int a = 0; a < 3; a++) {
        span[a].first = run.span[a].first < span[a].first ? run.span[a].first : span[a].first;
        span[a].end = run.span[a].end > span[a].end ? run.span[a].end : span[a].end;
    }
    return true;
}

/* Lists the labels within a box of the grid, the background included. */
static bool find_labels(const mv_grid *grid, const mv_span span[3], workspace *space,
                        mv_error *error) {
    while (space->label_count)
        space->places[space->labels[--space->label_count].label] = 0;
    for (size_t z = span[2].first; z < span[2].end; z++) {
        for (size_t y = span[1].first; y < span[1].end; y++) {
            size_t row = index_in(grid, 0, y, z);
            for (size_t x = span[0].first, end; x < span[0].end; x = end) {
                end = mv_grid_run_end(grid, row + x, row + span[0].end) - row;
                if (!add_run(
                        space,
                        (nearby_label){label_at(grid, row + x), {{x, end}, {y, y + 1}, {z, z + 1}}},
                        error))
                    return false;
            }
        }
    }
    return true;
}

static bool fill_indicator(const mv_grid *grid, const nearby_label *near, mv_patch *patch,
                           mv_error *error) {
    if (!mv_patch_resize(patch, near->span, error))
        return false;
    float *value = patch->values;
    for (size_t z = near->span[2].first; z < near->span[2].end; z++)
        for (size_t y = near->span[1].first; y < near->span[1].end; y++)
            for (size_t i = index_in(grid, near->span[0].first, y, z),
                        end = i + mv_span_length(near->span[0]);
                 i < end; i++)
                *value++ = (float)(label_at(grid, i) == near->label);
    return true;
}

/* The packed direction in which a label rises at a voxel, or 0 if it is flat. In the wide blur a
 * thin part merges with its neighbours, so the lower the `peak`, the more the narrow one counts. */
static uint16_t normal_at(const workspace *space, const size_t at[3], float peak) {
    const mv_span *span = space->wide.span;
    size_t centre = mv_patch_index(&space->wide, at[0], at[1], at[2]);
    float gradient[3], thinness = peak < 0.9f ? 2 * (0.9f - peak) : 0;
    for (size_t a = 0, stride = 1; a < 3; stride *= mv_span_length(span[a++])) {
        size_t after = at[a] + 1 < span[a].end ? centre + stride : centre,
               before = at[a] > span[a].first ? centre - stride : centre;
        gradient[a] = space->wide.values[after] - space->wide.values[before] +
                      thinness * (space->narrow.values[after] - space->narrow.values[before]);
    }
    return fabsf(gradient[0]) + fabsf(gradient[1]) + fabsf(gradient[2]) < LEAST_GRADIENT
               ? 0
               : mv_pack_normal(gradient);
}

/* Enters a label's score at a voxel. The gain makes it equal to the rest, 1 - score, on the
 * outline. */
static void vote(const workspace *space, size_t label, const size_t at[3], float score, float peak,
                 ballot *contest) {
    contest->background -= score;
    if (score <= 0)
        return;
    float outline = OUTLINE_OF_PEAK * (peak > LEAST_PEAK ? peak : LEAST_PEAK);
    float raised = outline < 0.5f ? score * (1 - outline) / outline : score;
    if (raised <= contest->best) {
        contest->second = raised > contest->second ? raised : contest->second;
        return;
    }
    *contest = (ballot){raised, contest->best, contest->background, (uint32_t)label,
                        raised > 0.2f && score < 0.99f ? normal_at(space, at, peak) : 0};
}

/* Scores one label over a tile. `around` is the tile with the voxels that its local maxima need. */
static bool score_label(const smooth_job *job, const nearby_label *near, const mv_span tile[3],
                        const mv_span around[3], workspace *space, mv_error *error) {
    mv_span span[3], own[3];
    for (int a = 0; a < 3; a++) {
        span[a] = mv_filter_outputs(&job->wide[a], near->span[a], around[a]);
        own[a] = mv_filter_outputs(&job->wide[a], near->span[a], tile[a]);
        if (!mv_span_length(own[a]))
            return true;
    }
    if (!fill_indicator(job->labels, near, &space->indicator, error) ||
        !mv_patch_filter(&space->narrow, &space->indicator, job->narrow, span, &space->spare,
                         error) ||
        !mv_patch_filter(&space->wide, &space->indicator, job->wide, span, &space->spare, error))
        return false;
    float *scores = space->narrow.values;
    for (size_t i = 0,
                count = mv_span_length(span[0]) * mv_span_length(span[1]) * mv_span_length(span[2]);
         i < count; i++)
        scores[i] = (scores[i] - SUBTRACTED * space->wide.values[i]) / (1 - SUBTRACTED);
    if (!mv_patch_filter(&space->peak, &space->narrow, job->peak, own, &space->spare, error))
        return false;
    const float *peak = space->peak.values;
    size_t at[3];
    for (at[2] = own[2].first; at[2] < own[2].end; at[2]++) {
        for (at[1] = own[1].first; at[1] < own[1].end; at[1]++) {
            const float *score =
                scores + mv_patch_index(&space->narrow, own[0].first, at[1], at[2]);
            ballot *contest =
                space->ballots +
                ((at[2] - tile[2].first) * TILE_SIDE + at[1] - tile[1].first) * TILE_SIDE +
                own[0].first - tile[0].first;
            for (at[0] = own[0].first; at[0] < own[0].end; at[0]++)
                vote(space, near->label, at, *score++, *peak++, contest++);
        }
    }
    return true;
}

/* `margin` is from 0 to 1. */
static void put_voxel(mv_grid *smooth, size_t index, size_t label, float margin) {
    size_t steps = (size_t)(1 / smooth->slope), step = (size_t)(margin * (float)(steps - 1) + 0.5f),
           stored = label * steps + (step ? step : 1);
    if (smooth->type == MV_UINT16)
        ((uint16_t *)smooth->copy.bytes)[index] = (uint16_t)stored;
    else
        ((uint32_t *)smooth->copy.bytes)[index] = (uint32_t)stored;
}

static void put_winner(const smooth_job *job, size_t index, ballot contest, size_t *wins) {
    float background = contest.background > 0 ? contest.background : 0;
    if (background >= contest.best)
        contest = (ballot){.best = background, .second = contest.best};
    else if (background > contest.second)
        contest.second = background;
    put_voxel(job->smooth, index, contest.label,
              (contest.best - contest.second) / (contest.best + contest.second + 1e-30f));
    if (contest.normal)
        ((uint16_t *)job->normals->copy.bytes)[index] = contest.normal;
    wins[contest.label]++;
}

static bool smooth_tile(void *user, size_t index, int worker, mv_error *error) {
    const smooth_job *job = user;
    workspace *space = &job->workspaces[worker];
    size_t label_count = job->labels->label_count, room = (size_t)TILE_SIDE * TILE_SIDE * TILE_SIDE;
    if (!space->ballots &&
        (!(space->places = mv_alloc(label_count, sizeof *space->places, error)) ||
         !(space->wins = mv_alloc(label_count, sizeof *space->wins, error)) ||
         !(space->ballots = mv_alloc(room, sizeof(ballot), error))))
        return false;
    mv_span tile[3], around[3], inputs[3];
    for (int a = 0; a < 3; index /= job->tiles[a++]) {
        size_t first = index % job->tiles[a] * TILE_SIDE, size = job->smooth->size[a];
        tile[a] = (mv_span){first, first + TILE_SIDE < size ? first + TILE_SIDE : size};
        around[a] = mv_filter_inputs(&job->peak[a], tile[a]);
        inputs[a] = mv_filter_inputs(&job->wide[a], around[a]);
    }
    if (!find_labels(job->labels, inputs, space, error))
        return false;
    bool is_mixed = space->label_count > 1;
    for (size_t i = 0; is_mixed && i < room; i++)
        space->ballots[i] = (ballot){.background = 1};
    for (size_t i = 0; is_mixed && i < space->label_count; i++)
        if (space->labels[i].label &&
            !score_label(job, &space->labels[i], tile, around, space, error))
            return false;
    ballot alone = {.best = 1, .label = (uint32_t)space->labels->label};
    for (size_t z = 0; z < mv_span_length(tile[2]); z++) {
        for (size_t y = 0; y < mv_span_length(tile[1]); y++) {
            size_t row = index_in(job->smooth, tile[0].first, tile[1].first + y, tile[2].first + z);
            for (size_t x = 0; x < mv_span_length(tile[0]); x++)
                put_winner(job, row + x,
                           is_mixed ? space->ballots[(z * TILE_SIDE + y) * TILE_SIDE + x] : alone,
                           space->wins);
        }
    }
    return true;
}

/* Gives each label that has won no voxel those in which its own voxels lie, but never the last of
 * another label. `wins` counts each label's voxels. */
static bool restore_lost_labels(const mv_grid *labels, mv_grid *smooth, size_t *wins,
                                mv_error *error) {
    bool *is_lost = mv_alloc(labels->label_count, sizeof *is_lost, error), is_any_lost = false;
    for (size_t i = 1; is_lost && i < labels->label_count; i++)
        is_any_lost |= is_lost[i] = !wins[i];
    for (size_t i = 0; is_any_lost && i < mv_grid_count(labels); i++) {
        size_t label = label_at(labels, i), at[3];
        if (!is_lost[label])
            continue;
        for (size_t a = 0, rest = i; a < 3; rest /= labels->size[a++])
            at[a] = (2 * (rest % labels->size[a]) + 1) * smooth->size[a] / (2 * labels->size[a]);
        size_t index = index_in(smooth, at[0], at[1], at[2]),
               owner = (size_t)mv_grid_value(smooth, index);
        if (owner && wins[owner] == 1)
            continue;
        wins[owner]--;
        wins[label]++;
        put_voxel(smooth, index, label, 1);
    }
    free(is_lost);
    return is_lost != NULL;
}

/* The result's voxels are about as large as the blur, unless the grid's own are near enough to
 * that. */
static size_t size_for(size_t size, double sigma) {
    double spacing = mv_clamp(sigma, 1.0 / MOST_UPSAMPLING, 1e9);
    if (size == 1 || (spacing > 0.6 && spacing < 1.5))
        return size;
    return (size_t)mv_clamp(round((double)size / (spacing > 1 ? spacing / 1.25 : spacing)),
                            fmin((double)size, 2), MV_MAX_SIDE);
}

static bool create_results(const smooth_job *job, const double sigma[3], mv_error *error) {
    const mv_grid *labels = job->labels;
    int label_bits = 8;
    while (labels->label_count > (size_t)1 << label_bits)
        label_bits++;
    /* A float must hold the index with its margin. */
    int margin_bits = label_bits <= 11 ? 16 - label_bits : label_bits <= 16 ? 8 : 24 - label_bits;
    mv_grid *smooth = job->smooth, *normals = job->normals;
    *smooth = (mv_grid){.type = label_bits <= 11 ? MV_UINT16 : MV_INT32,
                        .slope = 1.0 / (1 << margin_bits),
                        .label_count = labels->label_count};
    *normals = (mv_grid){.type = MV_UINT16, .slope = 1, .finite = {0, UINT16_MAX}};
    /* Only an axis that is coarser than the others gets more voxels. */
    double finest = fmax(sigma[0], fmax(sigma[1], sigma[2]));
    for (int a = 0; a < 3; a++)
        smooth->size[a] = normals->size[a] =
            size_for(labels->size[a], sigma[a] * fmax(1, 0.75 / finest));
    if (!(smooth->labels = mv_alloc(labels->label_count, sizeof *labels->labels, error)) ||
        !mv_buffer_create(&smooth->copy, mv_grid_count(smooth) * mv_types[smooth->type].bytes,
                          error) ||
        !mv_buffer_create(&normals->copy, mv_grid_count(smooth) * sizeof(uint16_t), error))
        return false;
    memcpy(smooth->labels, labels->labels, labels->label_count * sizeof *labels->labels);
    smooth->voxels = smooth->copy.bytes;
    normals->voxels = normals->copy.bytes;
    return true;
}

static void release_workspace(workspace *space) {
    void *arrays[] = {space->labels,      space->places,           space->wins,
                      space->ballots,     space->indicator.values, space->narrow.values,
                      space->wide.values, space->peak.values,      space->spare.values};
    for (size_t i = 0; i < MV_COUNT(arrays); i++)
        free(arrays[i]);
}

bool mv_grid_smooth_labels(mv_grid *smooth, mv_grid *normals, const mv_grid *labels,
                           const double sigma[3], const mv_context *context, mv_error *error) {
    smooth_job job = {labels, smooth, normals,
                      .workspaces = mv_alloc((size_t)context->threads, sizeof(workspace), error)};
    size_t *wins = mv_alloc(labels->label_count, sizeof *wins, error);
    bool ok = job.workspaces && wins && create_results(&job, sigma, error);
    for (int a = 0; ok && a < 3; a++) {
        size_t inputs = labels->size[a], count = smooth->size[a];
        /* Linear interpolation blurs too, with a variance of 1/6. */
        double wider = sqrt(WIDER * WIDER * (sigma[a] * sigma[a] + 1.0 / 6) - 1.0 / 6);
        job.tiles[a] = mv_divide_up(count, TILE_SIDE);
        ok = mv_filter_gaussian(&job.narrow[a], inputs, count, sigma[a], error) &&
             mv_filter_gaussian(&job.wide[a], inputs, count, wider, error) &&
             mv_filter_maximum(&job.peak[a], count, 2, error);
    }
    ok = ok && mv_parallel_for(context, job.tiles[0] * job.tiles[1] * job.tiles[2], smooth_tile,
                               &job, error);
    for (int worker = 0; job.workspaces && worker < context->threads; worker++) {
        for (size_t i = 0; ok && job.workspaces[worker].wins && i < labels->label_count; i++)
            wins[i] += job.workspaces[worker].wins[i];
        release_workspace(&job.workspaces[worker]);
    }
    ok = ok && restore_lost_labels(labels, smooth, wins, error);
    for (int a = 0; a < 3; a++) {
        mv_filter_release(&job.narrow[a]);
        mv_filter_release(&job.wide[a]);
        mv_filter_release(&job.peak[a]);
    }
    free(job.workspaces);
    free(wins);
    return ok;
}

bool mv_grid_smooth_mask(mv_grid *smooth, const mv_grid *mask, const double sigma[3],
                         const mv_context *context, mv_error *error) {
    mv_grid labels = {{mask->size[0], mask->size[1], mask->size[2]},
                      mask->type,
                      mask->voxels,
                      .slope = mask->slope,
                      .intercept = mask->intercept},
            normals = {0};
    bool ok = mv_grid_index_labels(&labels, true, context, error) &&
              mv_grid_smooth_labels(smooth, &normals, &labels, sigma, context, error);
    mv_grid_release(&labels);
    mv_grid_release(&normals);
    if (!ok)
        return false;
    /* Outside, a stored value is a margin of up to 255, and inside it is 256 more. */
    uint16_t *voxels = (uint16_t *)smooth->copy.bytes;
    for (size_t i = 0; i < mv_grid_count(smooth); i++)
        voxels[i] = (uint16_t)(voxels[i] < 256 ? 255 - voxels[i] : voxels[i] - 1);
    free(smooth->labels);
    smooth->labels = NULL;
    smooth->label_count = 0;
    smooth->slope = (mv_grid_range(mask).low + mv_grid_range(mask).high) / 510;
    return true;
}
