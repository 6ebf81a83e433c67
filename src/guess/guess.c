#include "guess/guess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "guess/looks.h"
#include "plan/overview.h"
#include "scene/keys.h"
#include "scene/overrides.h"
#include <strings.h>

/* The remark of a quick look names no more volumes than this. */
enum { MAX_NAMED = 4 };

/* Sets `is_surveyed` for the volumes that leave something open and are drawn in some way. */
static mv_subject *list_subjects(const mv_scene *scene, mv_error *error) {
    mv_subject *subjects = mv_alloc(scene->volume_count, sizeof *subjects, error);
    if (!subjects)
        return NULL;
    const cJSON *stated = scene->volume_count ? mv_member(scene->tree, "volumes")->child : NULL;
    for (size_t v = 0; v < scene->volume_count; v++, stated = stated->next) {
        const mv_scene_volume *volume = subjects[v].volume = &scene->volumes[v];
        subjects[v].stated = stated;
        subjects[v].unit_mm = scene->unit_mm;
        subjects[v].is_surveyed |= volume->is_visible;
        if (volume->is_visible && volume->color_by.volume.name)
            subjects[volume->color_by.volume.index].is_surveyed = true;
    }
    for (size_t g = 0; g < scene->geometry_count; g++)
        if (scene->geometry[g].is_visible && scene->geometry[g].color_by.volume.name)
            subjects[scene->geometry[g].color_by.volume.index].is_surveyed = true;
    for (size_t s = 0; s < scene->slice_count; s++) {
        size_t v = scene->slices[s].volume.index;
        subjects[v].is_surveyed |= scene->volumes[v].mode == MV_MODE_AUTO;
    }
    for (size_t v = 0; v < scene->volume_count; v++)
        subjects[v].is_surveyed &= mv_leaves_looks_open(&scene->volumes[v]);
    return subjects;
}

static void read_metadata(mv_subject *subject, const mv_asset *asset) {
    const mv_header *header = &asset->dataset->header;
    size_t channels = mv_header_count(header, MV_AXIS_CHANNEL);
    const mv_format_reader *reader = asset->dataset->reader;
    subject->modality = header->modality;
    subject->is_label_map = header->is_label_map;
    subject->is_color = header->is_color && !subject->volume->selection.has_channel &&
                        mv_pickable_channels(header) >= 3;
    subject->is_inverted = header->is_inverted;
    subject->has_label_colors = header->segment_count || header->label_text;
    subject->is_medical = reader && reader->origin == MV_FROM_MEDICINE;
    subject->is_electron_map = reader && reader->origin == MV_FROM_ELECTRON_MICROSCOPY;
    subject->is_microscopy =
        header->is_microscopy ||
        (!header->is_color && !header->may_be_vector && !asset->pick.is_magnitude && channels > 1 &&
         channels <= MV_MAX_COLOR_CHANNELS);
    subject->has_unit = mv_header_has_unit(header);
    if (!asset->pick.is_magnitude && asset->pick.channel < header->display_count)
        subject->display = header->displays[asset->pick.channel];
}

static void read_resolution(mv_subject *subject, const mv_asset *asset, const mv_grid *surveyed) {
    const mv_multiblock *multiblock = asset->dataset->multiblock;
    subject->size = asset->size;
    subject->surveyed = mv_grid_extent(asset, surveyed);
    subject->voxel_side = mv_cbrt(fabs(mv_determinant(&asset->box_to_world)));
    subject->is_drawn_from_blocks =
        (multiblock && !multiblock->is_uniform) || mv_asset_has_finer_levels(asset);
}

typedef struct {
    const mv_scene *scene;
    mv_subject *subjects;
    mv_cache_lease *lease;
    const mv_context *context;
    bool merges; /* the scene is a further frame, whose surveys widen those that are there */
} survey_job;

static bool measure_colors(mv_subject *subject, const mv_asset *asset, const survey_job *job,
                           mv_error *error) {
    const mv_grid_set *set = mv_cache_acquire_grids(job->lease, asset->dataset, asset->pick,
                                                    MV_FORM_COLORS, job->context, error);
    for (int c = 0; set && set->grids->type == MV_UINT8 && c < 3; c++)
        subject->brightest_byte = fmax(subject->brightest_byte, mv_grid_range(&set->grids[c]).high);
    return set != NULL;
}

static bool survey_volume(void *user, size_t v, int worker, mv_error *error) {
    (void)worker;
    const survey_job *job = user;
    mv_subject *subject = &job->subjects[v];
    if (!subject->is_surveyed)
        return true;
    mv_asset asset = {0};
    mv_survey survey;
    const mv_grid_set *set =
        mv_asset_open(&asset, job->scene, v, job->lease, error) &&
                mv_narrow_overview(&asset, job->scene, v, job->lease, job->context, error)
            ? mv_cache_acquire_grids(job->lease, asset.dataset, asset.pick, MV_FORM_VALUES,
                                     job->context, error)
            : NULL;
    if (!set || !mv_survey_grid(&survey, &asset, set->grids, job->lease, error))
        return mv_volume_error_context(job->scene, v, error);
    if (job->merges) {
        mv_survey_merge(&subject->survey, &survey);
    } else {
        subject->survey = survey;
        read_metadata(subject, &asset);
        read_resolution(subject, &asset, set->grids);
    }
    return !subject->is_color || subject->volume->mode != MV_MODE_AUTO ||
           measure_colors(subject, &asset, job, error) ||
           mv_volume_error_context(job->scene, v, error);
}

static bool survey_scene(survey_job job, mv_error *error) {
    return mv_parallel_for(job.context, job.scene->volume_count, survey_volume, &job, error);
}

/* A short text that changes with the keys of a volume that its guess depends on. */
static void describe_request(const mv_subject *subject, char text[24]) {
    static const char *const keys[] = {"labels",      "isovalue", "caps", "blend", "signed",
                                       "attenuation", "crop",     "clip", "mask",  "color_by"};
    const mv_scene_volume *volume = subject->volume;
    const mv_transfer *transfer = &volume->transfer;
    const double facts[] = {volume->mode,
                            volume->kind,
                            volume->blend,
                            volume->interpolation,
                            volume->shading.is_on,
                            transfer->is_given,
                            transfer->scale.kind,
                            transfer->distance > 0,
                            transfer->color.count > 0,
                            transfer->opacity.count > 0,
                            transfer->range.low,
                            transfer->range.high};
    uint64_t hash = MV_HASH(0, facts);
    for (size_t i = 0; i < MV_COUNT(keys); i++)
        hash = mv_member(subject->stated, keys[i]) ? MV_HASH(hash, i) : hash;
    snprintf(text, 24, "%016" PRIx64, hash);
}

static bool answers_request(const cJSON *keys, const mv_subject *subject) {
    char request[24];
    describe_request(subject, request);
    const char *answered = cJSON_GetStringValue(mv_member(keys, "//"));
    return answered && strcmp(answered, request) == 0;
}

static const cJSON *first_volume(const cJSON *guess) {
    return cJSON_IsArray(mv_member(guess, "volumes")) ? mv_member(guess, "volumes")->child : NULL;
}

static bool answers_all(const cJSON *guess, const mv_subject *subjects, size_t count) {
    const cJSON *keys = first_volume(guess);
    for (size_t v = 0; v < count; v++, keys = keys->next) {
        bool is_open = subjects[v].is_surveyed || subjects[v].volume->mode == MV_MODE_AUTO;
        if (!keys ||
            (mv_member(keys, "//") || subjects[v].is_surveyed ? !answers_request(keys, &subjects[v])
                                                              : is_open != (keys->child != NULL)))
            return false;
    }
    return !keys;
}

/* The visible volume that decides the view: anatomy if there is any, and else the first in rank. It
 * is NULL unless all visible volumes have automatic modes. */
static const mv_subject *main_subject(const mv_subject *subjects, size_t count) {
    const mv_subject *chosen = NULL;
    for (const mv_subject *one = subjects; one < subjects + count; one++) {
        if (!one->volume->is_visible)
            continue;
        if (one->volume->mode != MV_MODE_AUTO)
            return NULL;
        if (one->role.peers && !one->role.rank && (!chosen || one->kind < chosen->kind))
            chosen = one;
    }
    return chosen;
}

/* A quick look gets a key to its colours, and a scale where it is seen flat. */
static void guess_overlays(const mv_subject *subjects, size_t count, const mv_subject *main,
                           mv_key_writer scene) {
    size_t named = 0;
    for (size_t v = 0; v < count; v++) {
        const mv_subject *one = &subjects[v];
        bool has_scale =
            one->kind == MV_DATA_PET || one->kind == MV_DATA_STAT || one->kind == MV_DATA_FIELD;
        if (has_scale && one->role.peers == 1 && one->survey.levels.low < one->survey.levels.high &&
            mv_mode_by_keys(one) == MV_MODE_AUTO && one->volume->transfer.color.count != 1) {
            char path[40];
            snprintf(
                path, sizeof path, "overlays.colorbar.%d",
                cJSON_GetArraySize(mv_member(mv_member(scene.object, "overlays"), "colorbar")));
            mv_put(scene, path, "{\"volume\": %zu}", v);
        }
        named += one->role.peers > 1 && one->kind == MV_DATA_FLUORESCENCE &&
                 (one->display.name || strcmp(one->volume->name, subjects[!v].volume->name) != 0);
    }
    if (named)
        mv_put(scene, "overlays.legend", "true");
    if (mv_is_seen_flat(main) && (main->has_unit || main->kind == MV_DATA_FLUORESCENCE))
        mv_put(scene, "overlays.scale_bar", "true");
}

#define KINDS_REMARK_END "; --as overrules this"

bool mv_is_remark_on_kinds(const char *remark) {
    return mv_ends_with(remark, KINDS_REMARK_END);
}

static void remark_on_kinds(const mv_subject *subjects, size_t count, const mv_context *context) {
    static const char *const words[MV_DATA_KIND_COUNT] = {[MV_DATA_CT] = "CT",
                                                          [MV_DATA_MR] = "MR",
                                                          [MV_DATA_EM] = "EM",
                                                          [MV_DATA_PET] = "PET",
                                                          [MV_DATA_LABELS] = "labels",
                                                          [MV_DATA_STAT] = "a statistical map",
                                                          [MV_DATA_FLUORESCENCE] = "fluorescence",
                                                          [MV_DATA_FIELD] = "a field",
                                                          [MV_DATA_RGB] = "RGB colours"};
    char line[MV_MESSAGE_BYTES] = "";
    size_t named = 0;
    for (const mv_subject *one = subjects, *last = NULL; one < subjects + count; one++) {
        if (!one->role.peers || one->volume->mode != MV_MODE_AUTO ||
            (last && last->kind == one->kind && strcmp(last->volume->file, one->volume->file) == 0))
            continue;
        size_t used = strlen(line);
        if (named++ < MAX_NAMED)
            snprintf(line + used, sizeof line - used, "%s%.120s for %s", used ? ", " : "",
                     one->volume->file, words[one->kind]);
        last = one;
    }
    if (named)
        mv_warn(context, "took %s%s" KINDS_REMARK_END, line,
                named > MAX_NAMED ? ", and so on" : "");
}

/* Whether the scene's camera has a direction of its own. */
static bool aims_camera(const mv_scene *scene) {
    static const char *const keys[] = {"position", "view", "views", "up"};
    bool aims = false;
    for (size_t i = 0; i < MV_COUNT(keys); i++)
        aims |= mv_member(mv_member(scene->tree, "camera"), keys[i]) != NULL;
    return aims;
}

static void guess_scene_keys(const mv_scene *scene, const mv_subject *subjects, mv_key_writer to) {
    const mv_subject *main = main_subject(subjects, scene->volume_count);
    if (!main || scene->view.planes.is_given)
        return;
    mv_guess_staging(main, to);
    if (aims_camera(scene))
        cJSON_DeleteItemFromObjectCaseSensitive(to.object, "camera");
    if (scene->lights.is_given)
        cJSON_DeleteItemFromObjectCaseSensitive(to.object, "lights");
    if (scene->is_quick_look)
        guess_overlays(subjects, scene->volume_count, main, to);
}

/* Makes the guess from surveyed subjects. */
static cJSON *write_guess(const mv_scene *scene, mv_subject *subjects, const cJSON *earlier,
                          const mv_context *context, mv_error *error) {
    size_t count = scene->volume_count, visible = 0;
    for (size_t v = 0; v < count; v++) {
        visible += scene->volumes[v].is_visible;
        if (subjects[v].is_surveyed)
            subjects[v].kind = mv_kind_of(&subjects[v]);
    }
    for (size_t g = 0; !scene->view.planes.is_given && g < scene->geometry_count; g++)
        visible += scene->geometry[g].is_visible;
    bool ok = mv_assign_roles(subjects, count, visible, error);
    mv_key_writer to = {cJSON_CreateObject(), &ok, error};
    const cJSON *kept = first_volume(earlier);
    for (size_t v = 0; ok && v < count; v++, kept = kept ? kept->next : NULL) {
        mv_subject *subject = &subjects[v];
        mv_key_writer volume = mv_append_object(to, "volumes");
        const double *background = scene->view.image.background;
        subject->role.is_sliced = scene->view.planes.is_given;
        subject->role.is_on_light = background[1] > 0.5 || background[3] < 1;
        subject->role.may_cut &=
            !scene->slice_count && !scene->clip.count && !subject->role.is_sliced;
        if (!subject->is_surveyed) {
            if (subject->volume->mode == MV_MODE_AUTO)
                mv_put_text(volume, "mode",
                            mv_mode_name(mv_mode_by_keys(subject) == MV_MODE_AUTO
                                             ? MV_MODE_COMPOSITE
                                             : mv_mode_by_keys(subject)));
            continue;
        }
        char request[24];
        describe_request(subject, request);
        mv_put_text(volume, "//", request);
        if (answers_request(kept, subject) && !mv_member(earlier, "slices"))
            ok = ok && mv_fill_absent_keys(volume.object, kept, error);
        else
            mv_guess_looks(subject, v, volume, to);
        if (scene->is_quick_look && subject->display.name && *subject->display.name)
            mv_put_text(volume, "name", subject->display.name);
    }
    guess_scene_keys(scene, subjects, to);
    if (ok && scene->is_quick_look && !scene->view.planes.is_given)
        remark_on_kinds(subjects, count, context);
    if (!ok)
        cJSON_Delete(to.object);
    return ok ? to.object : NULL;
}

cJSON *mv_guess_for_frames(const mv_scene *scenes, size_t count, const mv_context *context,
                           mv_error *error) {
    mv_subject *subjects = list_subjects(scenes, error);
    mv_cache_lease *first = subjects ? mv_lease_open(context, error) : NULL;
    bool ok = first && survey_scene((survey_job){scenes, subjects, first, context, false}, error);
    for (size_t i = 1; ok && i < count; i++) {
        if (scenes[i].volume_count != scenes->volume_count)
            continue;
        mv_cache_lease *lease = mv_lease_open(context, error);
        ok = (lease &&
              survey_scene((survey_job){&scenes[i], subjects, lease, context, true}, error)) ||
             error->fault == MV_BAD_INPUT;
        mv_lease_close(lease);
    }
    cJSON *guess = ok ? write_guess(scenes, subjects, NULL, context, error) : NULL;
    mv_lease_close(first);
    free(subjects);
    return guess;
}

bool mv_apply_guess(cJSON *tree, const cJSON *guess, mv_error *error) {
    const cJSON *keys = first_volume(guess);
    cJSON *volume;
    cJSON_ArrayForEach(volume, mv_member(tree, "volumes")) {
        if (!keys)
            break;
        const char *mode = cJSON_GetStringValue(mv_member(volume, "mode"));
        if (mode && strcasecmp(mode, mv_mode_name(MV_MODE_AUTO)) == 0)
            cJSON_DeleteItemFromObjectCaseSensitive(volume, "mode");
        if (!mv_fill_absent_keys(volume, keys, error))
            return false;
        keys = keys->next;
    }
    return mv_fill_absent_keys(tree, guess, error);
}

static cJSON *guess_for_scene(const mv_scene *scene, const cJSON *earlier, mv_cache_lease *lease,
                              const mv_context *context, mv_error *error) {
    mv_subject *subjects = list_subjects(scene, error);
    cJSON *guess = NULL;
    if (subjects && answers_all(earlier, subjects, scene->volume_count)) {
        if (!(guess = cJSON_Duplicate(earlier, true)))
            mv_fail_memory(error, sizeof *guess);
    } else if (subjects &&
               survey_scene((survey_job){scene, subjects, lease, context, false}, error)) {
        guess = write_guess(scene, subjects, earlier, context, error);
    }
    free(subjects);
    return guess;
}

bool mv_complete_by_guess(mv_scene *scene, const cJSON *earlier, mv_cache_lease *lease,
                          const mv_context *context, mv_error *error) {
    cJSON *guess = guess_for_scene(scene, earlier, lease, context, error);
    bool ok = guess && mv_apply_guess(scene->tree, guess, error) &&
              mv_scene_read_again(scene, context->shared.guard, error);
    scene->guess = guess;
    for (size_t v = 0; ok && v < scene->volume_count; v++)
        ok = scene->volumes[v].mode != MV_MODE_AUTO ||
             mv_fail(error, "volumes[%zu]: the stored guess gives it no mode", v);
    return ok;
}
