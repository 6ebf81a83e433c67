/* What surrounds the subject of a volume: a CT's table, or a label around the others. */
#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "guess/survey.h"

/* In Hounsfield units: anything solid, and anything dense enough to be drawn as bone. */
enum { ABOVE_AIR = -500, DENSE = 100 };

/* Whether a sample lies deep in solid matter. A table is a thin shell around foam, and has no such
 * samples. */
static bool is_in_body(const mv_coarse_sample *sample, size_t index, double above_air) {
    bool is_deep = sample->values[index] > above_air;
    for (int side = 0; is_deep && side < 4; side++)
        is_deep = sample->values[mv_sample_neighbour(sample, index, side)] > above_air;
    return is_deep;
}

/* Marks the largest connected part of the body with 2, or any part of a tenth of its size. `marks`
 * starts as zeros, and `queue` has room for every sample. */
static void mark_body(const mv_coarse_sample *sample, double above_air, uint8_t *marks,
                      size_t *queue) {
    size_t count = mv_sample_count(sample), total = 0;
    for (size_t i = 0; i < count; i++)
        total += marks[i] = is_in_body(sample, i, above_air);
    for (size_t seed = 0; seed < count; seed++) {
        if (marks[seed] != 1)
            continue;
        size_t length = 1;
        marks[ *queue = seed] = 2;
        for (size_t next = 0; next < length; next++) {
            for (int side = 0; side < 6; side++) {
                size_t other = mv_sample_neighbour(sample, queue[next], side);
                if (marks[other] == 1)
                    marks[queue[length++] = other] = 2;
            }
        }
        for (size_t i = 0; 20 * length < total && i < length; i++)
            marks[queue[i]] = 0;
    }
}

/* How far something reaches from the survey's centre, along each of the normals. */
typedef struct {
    const mv_vec *normals;
    mv_vec centre;
    double along[MV_MAX_TABLE_PLANES];
} reach;

static void extend(reach *to, mv_vec position) {
    for (int p = 0; p < MV_MAX_TABLE_PLANES; p++)
        to->along[p] = mv_max(to->along[p], mv_dot(mv_sub(position, to->centre), to->normals[p]));
}

/* A table's shell may lie between the samples, so some rows and columns are read whole. */
static void extend_along_lines(reach *dense, const mv_coarse_sample *sample, double threshold) {
    enum { STRIDE = 6 };
    for (int a = 0; a < 2; a++)
        for (size_t z = STRIDE / 2; z < sample->count[2]; z += STRIDE)
            for (size_t line = STRIDE / 2; line < sample->count[!a]; line += STRIDE) {
                size_t voxel[3] = {0, 0, sample->voxel[2][z]};
                for (voxel[!a] = sample->voxel[!a][line]; voxel[a] < sample->size[a]; voxel[a]++)
                    if (mv_voxel_value(sample, voxel) > threshold)
                        extend(dense, mv_voxel_position(sample, voxel));
            }
}

/* Planes along the scanner's axis that touch the body are tried from all sides, and those that cut
 * off something dense are kept. */
bool mv_find_table_planes(mv_survey *survey, const mv_coarse_sample *sample, mv_error *error) {
    size_t count = mv_sample_count(sample), *queue = mv_alloc(count, sizeof *queue, error);
    uint8_t *marks = queue ? mv_alloc(count, 1, error) : NULL;
    if (marks)
        mark_body(sample, survey->water + ABOVE_AIR, marks, queue);
    mv_vec normals[MV_MAX_TABLE_PLANES];
    reach body = {.normals = normals, .centre = survey->centre}, dense = body;
    for (int p = 0; p < MV_MAX_TABLE_PLANES; p++) {
        double degrees = 360.0 * p / MV_MAX_TABLE_PLANES;
        normals[p] = mv_vec_of(mv_cos_degrees(degrees), mv_sin_degrees(degrees), 0);
        body.along[p] = dense.along[p] = -INFINITY;
    }
    double margin = 0, threshold = survey->water + (mv_is_bare_bone(survey) ? ABOVE_AIR : DENSE);
    for (int a = 0; a < 2; a++)
        margin = fmax(margin, 1.6 * mv_extent_of(survey, a) / (double)sample->count[a]);
    for (size_t i = 0; marks && i < count; i++)
        if (marks[i] == 2 || sample->values[i] > threshold)
            extend(marks[i] == 2 ? &body : &dense, mv_sample_position(sample, i));
    extend_along_lines(&dense, sample, threshold);
    for (int p = 0; p < MV_MAX_TABLE_PLANES; p++) {
        if (isinf(body.along[p]) || dense.along[p] <= body.along[p] + margin)
            continue;
        survey->table_planes[survey->table_plane_count].normal = normals[p];
        survey->table_planes[survey->table_plane_count++].point =
            mv_add(survey->centre, mv_scale(normals[p], body.along[p] + margin));
    }
    free(queue);
    free(marks);
    return marks != NULL;
}

static bool is_opaque(const mv_survey *survey, double label) {
    bool is_seen_through = !(label > survey->levels.low);
    for (size_t i = 0; i < survey->enclosing_count; i++)
        is_seen_through |= label == survey->enclosing[i];
    return !is_seen_through;
}

/* Counts over rays along the sample's axes. `label` is the one that most of them meet first, if any
 * label is met by a majority. */
typedef struct {
    double label;
    size_t lead;                /* for Boyer and Moore's majority vote */
    size_t rays, first, hiding; /* those that meet any label; that one first; another behind it */
} ray_counts;

static void cast_ray(const mv_survey *survey, const mv_coarse_sample *sample, size_t index,
                     int side, bool votes, ray_counts *counts) {
    double first = NAN;
    bool hides = false;
    for (size_t last = SIZE_MAX; index != last && !hides;
         last = index, index = mv_sample_neighbour(sample, index, side)) {
        if (!is_opaque(survey, sample->values[index]))
            continue;
        hides = !isnan(first) && sample->values[index] != first;
        first = isnan(first) ? sample->values[index] : first;
        if (votes)
            break;
    }
    if (isnan(first))
        return;
    if (votes) {
        counts->label = counts->lead ? counts->label : first;
        counts->lead = first == counts->label ? counts->lead + 1 : counts->lead - 1;
        return;
    }
    counts->rays++;
    counts->first += first == counts->label;
    counts->hiding += first == counts->label && hides;
}

void mv_find_enclosing_labels(mv_survey *survey, const mv_coarse_sample *sample) {
    while (!survey->is_binary && survey->enclosing_count < MV_MAX_ENCLOSING_LABELS) {
        ray_counts counts = {0};
        for (int pass = 0; pass < 2; pass++)
            for (size_t i = 0; i < mv_sample_count(sample); i++)
                for (int side = 0; side < 4; side++)
                    if (mv_sample_neighbour(sample, i, side ^ 1) == i)
                        cast_ray(survey, sample, i, side, !pass, &counts);
        /* It encloses the others if they are behind it more than twice as often as in front. */
        if (2 * counts.first <= counts.rays || counts.hiding <= 2 * (counts.rays - counts.first))
            return;
        survey->enclosing[survey->enclosing_count++] = counts.label;
    }
}
