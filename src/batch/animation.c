#include "batch/animation.h"

#include <stdlib.h>
#include <string.h>

int mv_sampled_frames(const mv_sequence *sequence, int frames[MV_MAX_SAMPLED_FRAMES]) {
    int all = sequence->frames.count;
    int count = all < MV_MAX_SAMPLED_FRAMES ? all : MV_MAX_SAMPLED_FRAMES;
    frames[0] = sequence->start;
    for (int i = 1; i < count; i++)
        frames[i] = sequence->start + (all - 1) * i / (count - 1);
    return count;
}

static bool has_same_data(const mv_scene *a, const mv_scene *b) {
    bool is_same = a->volume_count == b->volume_count;
    for (size_t v = 0; is_same && v < a->volume_count; v++) {
        const mv_scene_volume *one = &a->volumes[v], *other = &b->volumes[v];
        is_same = strcmp(one->file, other->file) == 0 &&
                  strcmp(one->labels.values ? one->labels.values : "",
                         other->labels.values ? other->labels.values : "") == 0 &&
                  one->selection.time == other->selection.time &&
                  one->selection.channel == other->selection.channel &&
                  one->read_options.series == other->read_options.series &&
                  one->read_options.raw.offset == other->read_options.raw.offset;
    }
    return is_same;
}

static bool find_appearances(mv_animation_appearances *found, const mv_scene *scene,
                             const mv_job_options *options, mv_error *error) {
    mv_assets assets;
    mv_plan plan = {scene, &assets, .context = options->options.context,
                    .animation.data_changes = true};
    plan.context.log_fn = NULL;
    bool ok = mv_assets_load(&assets, scene, &plan.context, error) &&
              mv_plan_resolve_appearances(&plan, error);
    if (ok) {
        *found = mv_plan_appearances(&plan);
        plan.appearances = NULL;
    }
    mv_plan_release(&plan);
    mv_assets_release(&assets);
    return ok;
}

/* Whether any range or isovalue depends on the voxels' values. */
static bool is_measured(const mv_animation_appearances *animation) {
    bool is_any = false;
    for (size_t i = 0; i < animation->count; i++)
        is_any |= animation->appearances[i].is_measured;
    return is_any;
}

/* Merges the ranges of all the samples into the first sample. */
static void merge_samples(mv_animation_appearances *samples, size_t count) {
    for (size_t i = 0; i < samples->count; i++) {
        mv_appearance *appearances[MV_MAX_SAMPLED_FRAMES];
        size_t found = 0;
        for (size_t s = 0; s < count; s++)
            if (samples[s].volume_count == samples->volume_count && i < samples[s].count)
                appearances[found++] = &samples[s].appearances[i];
        mv_appearance_merge_ranges(appearances, found);
    }
}

/* Adds a sample for the frame if its data differs from the first frame's. samples[0] is the first
 * frame's, and is taken only once another frame is known to differ. */
static bool sample_frame(const mv_sequence *sequence, const mv_scene *first, int frame,
                         mv_animation_appearances *samples, size_t *count, mv_error *error) {
    if (mv_sequence_shares_first_world(sequence, frame))
        return true;
    mv_scene scene = {0};
    bool ok = mv_sequence_read_scene(sequence, frame, &scene, error);
    if (ok && !has_same_data(first, &scene)) {
        if (!*count)
            ok = find_appearances(&samples[(*count)++], first, sequence->options, error);
        if (ok && is_measured(samples))
            ok = find_appearances(&samples[(*count)++], &scene, sequence->options, error);
    }
    mv_scene_release(&scene);
    return ok;
}

bool mv_sample_animation(mv_animation_appearances *animation, const mv_sequence *sequence,
                         mv_error *error) {
    *animation = (mv_animation_appearances){0};
    int frames[MV_MAX_SAMPLED_FRAMES], frame_count = mv_sampled_frames(sequence, frames);
    if (frame_count == 1)
        return true;
    mv_scene first = {0};
    mv_animation_appearances samples[MV_MAX_SAMPLED_FRAMES] = {{0}};
    size_t count = 0;
    bool ok = mv_sequence_read_scene(sequence, sequence->start, &first, error);
    for (int i = 1; ok && i < frame_count; i++)
        ok = sample_frame(sequence, &first, frames[i], samples, &count, error) ||
             error->fault == MV_BAD_INPUT;
    merge_samples(samples, count);
    *animation = samples[0];
    for (size_t s = 1; s < count; s++)
        mv_animation_appearances_release(&samples[s]);
    mv_scene_release(&first);
    return ok || error->fault == MV_BAD_INPUT;
}

void mv_animation_appearances_release(mv_animation_appearances *animation) {
    for (size_t i = 0; i < animation->count; i++)
        mv_appearance_release(&animation->appearances[i]);
    free(animation->appearances);
    *animation = (mv_animation_appearances){0};
}
