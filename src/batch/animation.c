#include "batch/animation.h"

#include <stdlib.h>
#include <string.h>

#include "guess/guess.h"
#include "plan/flat_scene.h"

int mv_sampled_frames(const mv_sequence *sequence, int frames[MV_MAX_SAMPLED_FRAMES]) {
    int all = sequence->frames.count;
    int count = all < MV_MAX_SAMPLED_FRAMES ? all : MV_MAX_SAMPLED_FRAMES;
    frames[0] = sequence->start;
    for (int i = 1; i < count; i++)
        frames[i] = mv_frame_at(&sequence->frames, (all - 1) * i / (count - 1));
    return count;
}

static uint64_t hash_scalars(const mv_scene_geometry *item) {
    const mv_scene_scalars *scalars = &item->scalars;
    if (!scalars->name)
        return mv_hash_bytes(0, scalars->values, scalars->count * sizeof *scalars->values);
    return mv_hash_bytes(mv_hash_text(item->file ? item->file : ""), scalars->name,
                         strlen(scalars->name));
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
                  mv_hash_read_options(0, &one->read_options) ==
                      mv_hash_read_options(0, &other->read_options);
    }
    is_same &= a->geometry_count == b->geometry_count;
    for (size_t g = 0; is_same && g < a->geometry_count; g++)
        is_same = hash_scalars(&a->geometry[g]) == hash_scalars(&b->geometry[g]);
    return is_same;
}

static bool find_appearances(mv_animation_appearances *found, mv_scene *scene, const cJSON *guess,
                             const mv_context *context, mv_error *error) {
    mv_assets assets = {.lease = mv_lease_open(context, error)};
    mv_plan plan = {scene, &assets, .context = *context};
    bool ok = assets.lease &&
              (!mv_needs_guess(scene) ||
               mv_complete_by_guess(scene, guess, assets.lease, context, error)) &&
              (!scene->view.planes.is_given || mv_flatten_scene(scene, assets.lease, error)) &&
              mv_assets_load(&assets, scene, assets.lease, context, error) &&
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

/* Reads the scenes of the first frame and of those sampled frames whose data differs from it. A
 * later frame with an error is left out. */
static bool read_scenes(const mv_sequence *sequence, size_t subfigure, mv_scene *scenes,
                        size_t *count, mv_error *error) {
    int frames[MV_MAX_SAMPLED_FRAMES], frame_count = mv_sampled_frames(sequence, frames);
    for (int i = 0; frame_count > 1 && i < frame_count; i++) {
        if (i && mv_sequence_shares_first_world(sequence, frames[i]))
            continue;
        mv_scene *scene = &scenes[*count];
        bool ok = mv_sequence_read_subfigure(sequence, frames[i], subfigure, scene, error);
        if (ok && (!i || !has_same_data(scenes, scene)))
            ++*count;
        else
            mv_scene_release(scene);
        if (!ok && (!i || error->fault != MV_BAD_INPUT))
            return false;
    }
    return true;
}

bool mv_sample_animation(mv_animation_appearances *animation, cJSON **guess,
                         const mv_sequence *sequence, size_t subfigure, mv_error *error) {
    mv_context context = sequence->options->options.context;
    context.log_fn = NULL;
    mv_scene scenes[MV_MAX_SAMPLED_FRAMES] = {0};
    mv_animation_appearances samples[MV_MAX_SAMPLED_FRAMES] = {{0}};
    size_t count = 0;
    *guess = NULL;
    bool ok = read_scenes(sequence, subfigure, scenes, &count, error) &&
              (count < 2 || !mv_needs_guess(scenes) ||
               (*guess = mv_guess_for_frames(scenes, count, &context, error)));
    for (size_t i = 0; ok && count > 1 && i < count && (!i || is_measured(samples)); i++)
        ok = find_appearances(&samples[i], &scenes[i], *guess, &context, error) ||
             error->fault == MV_BAD_INPUT;
    merge_samples(samples, count);
    *animation = samples[0];
    for (size_t i = 0; i < count; i++) {
        if (i)
            mv_animation_appearances_release(&samples[i]);
        mv_scene_release(&scenes[i]);
    }
    return ok || error->fault == MV_BAD_INPUT;
}

void mv_animation_appearances_release(mv_animation_appearances *animation) {
    for (size_t i = 0; i < animation->count; i++)
        mv_appearance_release(&animation->appearances[i]);
    free(animation->appearances);
    *animation = (mv_animation_appearances){0};
}
