#include "guess/looks.h"

#include <stdio.h>
#include <string.h>

#include "base/exact.h"
#include "guess/media.h"
#include "scene/complete.h"
#include "scene/keys.h"
#include "scene/overrides.h"

static bool states(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key) != NULL;
}

/* Whether the scene gives a transfer function that guessed keys would only disturb. */
static bool states_curves(const mv_subject *subject) {
    const mv_transfer *transfer = &subject->volume->transfer;
    return transfer->is_given &&
           (subject->volume->mode != MV_MODE_AUTO || transfer->preset || transfer->file ||
            transfer->opacity.count || (transfer->color.count && !transfer->color.is_relative) ||
            transfer->scale.kind != MV_SCALE_LINEAR);
}

mv_mode mv_mode_by_keys(const mv_subject *subject) {
    const cJSON *keys = subject->stated;
    if (subject->volume->mode != MV_MODE_AUTO)
        return subject->volume->mode;
    if (states(keys, "isovalue") || states(keys, "caps"))
        return MV_MODE_ISOSURFACE;
    if (states(keys, "blend") || states(keys, "signed") || states(keys, "attenuation"))
        return MV_MODE_MIP;
    return states(keys, "labels") ? MV_MODE_LABELS : MV_MODE_AUTO;
}

/* Whether the values fall over several decades from a narrow peak. */
static bool needs_logarithm(const mv_survey *survey) {
    return survey->peak > 30 && !survey->is_signed && survey->levels.low >= 0;
}

/* A single-particle map has a particle in a quiet box, whereas a tomogram is noise throughout. */
static bool is_solid_throughout(const mv_subject *subject) {
    return subject->kind == MV_DATA_EM && (subject->survey.faces > 0.1 || mv_is_flat(subject));
}

static mv_mode mode_for(const mv_subject *subject) {
    const mv_scene_volume *volume = subject->volume;
    mv_mode mode = mv_mode_by_keys(subject);
    if (mode != MV_MODE_AUTO)
        return mode;
    if (subject->kind == MV_DATA_RGB)
        return MV_MODE_RGB;
    if (subject->kind == MV_DATA_LABELS && !volume->transfer.color.count &&
        !volume->transfer.opacity.count && !volume->transfer.range.is_given)
        return MV_MODE_LABELS;
    if (volume->is_contour)
        return MV_MODE_ISOSURFACE;
    bool wants_medium = volume->transfer.opacity.count || volume->transfer.gradient_opacity.count ||
                        volume->transfer.distance > 0 || volume->shading.is_on;
    if (wants_medium || !volume->is_visible)
        return MV_MODE_COMPOSITE;
    if (subject->kind == MV_DATA_FLUORESCENCE)
        return MV_MODE_MIP;
    if (subject->role.is_beside_others)
        return MV_MODE_COMPOSITE;
    if (subject->kind == MV_DATA_PET ||
        (subject->kind == MV_DATA_FIELD && needs_logarithm(&subject->survey)))
        return MV_MODE_MIP;
    bool has_cuts = volume->clipping.crop.is_given || states(subject->stated, "clip") ||
                    volume->color_by.volume.name;
    return is_solid_throughout(subject) && subject->survey.roughness > 0.3 &&
                   subject->role.may_cut && !has_cuts
               ? MV_MODE_AVERAGE
               : MV_MODE_COMPOSITE;
}

/* The file's display range, unless that is only the limits of its type. */
static mv_value_range window_of_fluorescence(const mv_subject *subject) {
    const mv_levels *at = &subject->survey.levels;
    const double *range = subject->display.range;
    bool suits = subject->display.has_range && range[1] - range[0] < 3 * (at->high - range[0]) &&
                 range[1] > at->split;
    /* Such a range is set on one slice, and a projection raises the noise far above its low end. */
    bool is_veiled =
        at->projected[0] - range[0] > 0.15 * (range[1] - range[0]) && at->projected[0] < range[1];
    return suits ? (mv_value_range){is_veiled ? at->projected[0] : range[0], range[1]}
                 : (mv_value_range){at->projected[0], at->projected[1]};
}

static void guess_fluorescence(const mv_subject *subject, mv_key_writer volume) {
    const double *color = subject->display.color;
    if (subject->display.has_color && color[0] + color[1] + color[2] > 0)
        mv_put_item(volume, "transfer.color",
                    mv_color_to_json((double[]){color[0], color[1], color[2], 1}));
    else
        mv_put_text(volume, "transfer.color", mv_tint_of(subject));
    mv_value_range window = window_of_fluorescence(subject);
    mv_put_range(volume, "transfer.range", window.low, window.high);
    if (subject->survey.filled < 0.005 && !subject->display.has_range)
        mv_put(volume, "transfer.gamma", "0.6");
}

/* Crops the volume to the slab in the middle of its thinnest axis, whose mean has less noise than
 * one slice. */
static void guess_slab(const mv_subject *subject, mv_key_writer volume) {
    const mv_survey *survey = &subject->survey;
    int axis = survey->stored_axis[survey->thinnest];
    size_t depth = survey->size[survey->thinnest], margin = (depth - survey->slab) / 2;
    double low = subject->surveyed.low.at[axis], high = subject->surveyed.high.at[axis],
           cut = (high - low) * (double)margin / (double)depth;
    mv_vec first = {0}, end = subject->size;
    first.at[axis] = floor(mv_clamp(low + cut + 0.5, 0, end.at[axis] - 1));
    end.at[axis] = mv_clamp(round(high - cut), first.at[axis] + 1, end.at[axis]);
    mv_put(volume, "crop", "[[%.0f, %.0f, %.0f], [%.0f, %.0f, %.0f]]", first.x, first.y, first.z,
           end.x, end.y, end.z);
    mv_put_text(volume, "transfer.color", "gray");
    mv_put_range(volume, "transfer.range", survey->levels.averaged[0], survey->levels.averaged[1]);
}

static void guess_projection(const mv_subject *subject, mv_mode mode, mv_key_writer volume) {
    const mv_levels *at = &subject->survey.levels;
    bool is_chosen = subject->volume->mode == MV_MODE_AUTO;
    if (subject->volume->is_signed)
        return;
    if (subject->volume->blend == MV_BLENDING_OVER)
        mv_put_text(volume, "transfer.color", "gray_r");
    else if (subject->kind == MV_DATA_FLUORESCENCE && mode == MV_MODE_MIP)
        guess_fluorescence(subject, volume);
    else if (is_chosen && mode == MV_MODE_AVERAGE)
        guess_slab(subject, volume);
    else if (subject->role.peers > 1)
        mv_put_text(volume, "transfer.color", mv_tint_of(subject));
    else if (is_chosen && subject->kind == MV_DATA_PET) {
        mv_put_text(volume, "transfer.color", "inferno");
        mv_put_range(volume, "transfer.range", fmin(at->dark, 0), fmax(at->projected[1], at->body));
    } else if (is_chosen && needs_logarithm(&subject->survey) &&
               !subject->volume->transfer.range.is_given) {
        mv_put(volume, "transfer",
               "{\"color\": \"inferno\", \"scale\": \"log\", \"range\": [%.2g, %.3g]}",
               mv_clamp(at->projected[0], at->high * 1e-5, at->high * 1e-2), at->high);
    }
}

static void guess_isosurface(const mv_subject *subject, mv_key_writer volume) {
    const mv_survey *survey = &subject->survey;
    const mv_levels *at = &survey->levels;
    mv_value_range statistic = mv_statistic_range(survey);
    double isovalue = at->low == at->high ? at->low == 0 ? 0.5 : at->low
                      : survey->is_hounsfield
                          ? survey->water + (at->high > survey->water + 300 ? 250 : -400)
                      : subject->kind == MV_DATA_LABELS && !survey->is_binary ? at->low + 0.5
                      : survey->is_signed || subject->kind == MV_DATA_STAT
                          ? fmax(statistic.low, 0.25 * statistic.high) * (at->high > 0 ? 1 : -1)
                      : subject->kind == MV_DATA_PET ? fmax(at->split, 0.4 * at->top)
                                                     : at->split;
    mv_put(volume, "isovalue", "%.17g", mv_rounded(isovalue, at->top - at->window[0]));
    if (!subject->volume->transfer.is_given && subject->volume->isovalues.count <= 1)
        mv_put_text(volume, "transfer.color", mv_tint_of(subject));
}

static void guess_labels(const mv_subject *subject, mv_key_writer volume) {
    const mv_survey *survey = &subject->survey;
    const mv_scene_volume *stated = subject->volume;
    if (!stated->is_visible)
        return;
    if (stated->interpolation != MV_INTERPOLATE_NEAREST && !subject->role.is_sliced &&
        !subject->is_drawn_from_blocks)
        mv_put(volume, "smooth", "true");
    mv_put(volume, "shading",
           "{\"ambient\": 0.32, \"diffuse\": 0.72, \"specular\": 0.12, \"shininess\": 30}");
    if (stated->labels.is_given || !survey->is_whole || survey->levels.high > 1e14)
        return;
    /* A see-through region absorbs about a third of the light that crosses it. */
    double voxel = subject->voxel_side;
    double faint = fmin(
        0.9 * voxel / fmax(mv_length(mv_sub(survey->bounds.high, survey->bounds.low)), voxel), 0.2);
    char opacities[MV_MAX_ENCLOSING_LABELS * 40] = "";
    for (size_t i = 0, used = 0; i < survey->enclosing_count; i++, used = strlen(opacities))
        snprintf(opacities + used, sizeof opacities - used, "%s\"%.15g\": %.2g", i ? ", " : "",
                 survey->enclosing[i], faint);
    if (subject->role.is_sliced && subject->role.is_beside_others)
        mv_put(volume, "labels.opacity", "0.55");
    else if (*opacities && !subject->role.is_sliced)
        mv_put(volume, "labels.opacity", "{%s}", opacities);
    if (subject->role.is_background && !subject->role.is_sliced)
        mv_put(volume, "labels.opacity", "%.2g", faint);
    if (survey->is_binary && !subject->has_label_colors &&
        (subject->role.peers > 1 || !subject->role.is_beside_others))
        mv_put(volume, "labels.colors", "{\"%.0f\": \"%s\"}", survey->levels.high,
               mv_tint_of(subject));
}

/* Colours that would be too dark to show are stretched to white. */
static void guess_white(const mv_subject *subject, mv_key_writer to) {
    if (subject->brightest_byte > 0 && subject->brightest_byte < 64)
        mv_put_range(to, "transfer.range", 0, subject->brightest_byte);
}

/* Gives a slice the data's own greys. With `hides_air`, the air around an MR scan is left out. */
static void guess_window(const mv_subject *subject, bool hides_air, mv_key_writer slice) {
    const mv_survey *survey = &subject->survey;
    const mv_levels *at = &survey->levels;
    mv_value_range window = survey->is_hounsfield
                                ? (mv_value_range){survey->water - 200, survey->water + 400}
                                : (mv_value_range){at->window[0], at->window[1]};
    bool is_field = subject->kind == MV_DATA_FIELD || subject->kind == MV_DATA_STAT;
    if (is_field && survey->is_signed)
        window.low = -(window.high = fmax(-window.low, window.high));
    mv_put_text(slice, "transfer.color",
                is_field               ? survey->is_signed ? "coolwarm" : "viridis"
                : subject->is_inverted ? "gray_r"
                                       : "gray");
    mv_put_range(slice, "transfer.range", window.low, window.high);
    if (subject->kind != MV_DATA_MR || subject->is_inverted || survey->faces > 0.5)
        return;
    /* The gamma makes ordinary tissue a middle grey. */
    double place = mv_clamp((at->body - window.low) / (window.high - window.low), 0.1, 0.9);
    if (window.low < window.high)
        mv_put(slice, "transfer.gamma", "%.2g", mv_clamp(mv_ln(0.5) / mv_ln(place), 0.8, 2.2));
    /* A head has dark bone inside it that must show, but an extracted brain has none. */
    double air = survey->halo < 0.3 ? 0.6 * at->noise_top + 0.4 * at->split
                                    : fmax(at->noise_top, at->dark + 0.06 * (at->split - at->dark));
    if (hides_air && air > 0)
        mv_put(slice, "transfer.threshold", "%.3g", air);
}

static mv_key_writer add_slice(const mv_subject *subject, size_t index, mv_vec normal, mv_vec point,
                               mv_key_writer scene) {
    mv_key_writer slice = mv_append_object(scene, "slices");
    mv_put(slice, "volume", "%zu", index);
    mv_put_vec(slice, "normal", mv_unit(normal), 0.001);
    mv_put_vec(slice, "point", point, mv_spacing_of(&subject->survey, subject->survey.thinnest));
    if (subject->kind == MV_DATA_RGB)
        guess_white(subject, slice);
    else
        guess_window(subject, true, slice);
    return slice;
}

static void guess_middle_slice(const mv_subject *subject, size_t index, mv_key_writer volume,
                               mv_key_writer scene) {
    const mv_survey *survey = &subject->survey;
    const mv_affine *map = &survey->voxel_to_world;
    mv_vec middle =
        mv_vec_of(floor((double)survey->size[0] / 2), floor((double)survey->size[1] / 2),
                  floor((double)survey->size[2] / 2));
    add_slice(
        subject, index,
        mv_cross(map->axis[(survey->thinnest + 1) % 3], map->axis[(survey->thinnest + 2) % 3]),
        mv_map_point(map, middle), scene);
    mv_put(volume, "visible", "false");
}

/* Cuts away the octant that faces the default camera, and lays a slice on each of its faces. The
 * corner lies a little past the centre, where it opens a brain's ventricles. */
static void guess_cutaway(const mv_subject *subject, size_t index, mv_key_writer volume,
                          mv_key_writer scene) {
    static const char *const outwards[] = {"left", "anterior", "superior"}, *const inwards[] = {
                                                                                "right",
                                                                                "posterior",
                                                                                "inferior"};
    const mv_survey *survey = &subject->survey;
    mv_vec size = mv_sub(survey->bounds.high, survey->bounds.low);
    mv_vec corner = mv_add(survey->centre, mv_vec_of(0.08 * size.x, -0.12 * size.y, 0.03 * size.z));
    double scale = mv_spacing_of(survey, survey->thinnest);
    mv_key_writer wedge = mv_append_object(volume, "clip");
    for (int a = 0; a < 3; a++) {
        mv_key_writer plane = mv_append_object(wedge, "all"),
                      slice = add_slice(subject, index, mv_vec_of(a == 0, a == 1, a == 2), corner,
                                        scene);
        mv_put_text(plane, "normal", outwards[a]);
        mv_put_vec(plane, "point", corner, scale);
        for (int other = 1; other < 3; other++) {
            plane = mv_append_object(slice, "clip");
            mv_put_text(plane, "normal", inwards[(a + other) % 3]);
            mv_put_vec(plane, "point", corner, scale);
        }
    }
}

static void guess_table_planes(const mv_survey *survey, mv_key_writer volume) {
    for (size_t i = 0; i < survey->table_plane_count; i++) {
        mv_key_writer plane = mv_append_object(volume, "clip");
        mv_put_vec(plane, "normal", survey->table_planes[i].normal, 1);
        mv_put_vec(plane, "point", survey->table_planes[i].point, mv_extent_of(survey, 0));
    }
}

/* Whether a medium or an rgb volume shows as one slice, or is cut open. Either overrules a transfer
 * function, so neither happens if the scene states one. */
static bool may_cut(const mv_subject *subject) {
    const mv_scene_volume *volume = subject->volume;
    return subject->role.may_cut && volume->mode == MV_MODE_AUTO && !volume->transfer.is_given &&
           !states(subject->stated, "visible") && !states(subject->stated, "clip") &&
           !volume->clipping.crop.is_given && !volume->clipping.mask.volume.name &&
           !volume->color_by.volume.name;
}

static void guess_cuts(const mv_subject *subject, size_t index, mv_key_writer volume,
                       mv_key_writer scene) {
    if (may_cut(subject) &&
        (mv_is_flat(subject) || (is_solid_throughout(subject) && subject->survey.roughness > 0.3)))
        guess_middle_slice(subject, index, volume, scene);
    else if (may_cut(subject) && (subject->kind == MV_DATA_MR || is_solid_throughout(subject)))
        guess_cutaway(subject, index, volume, scene);
    else if (subject->kind == MV_DATA_CT && subject->volume->mode == MV_MODE_AUTO)
        guess_table_planes(&subject->survey, volume);
}

/* Whether a solid object has a second, denser material, such as a tooth's enamel. The values on its
 * surface are the same everywhere, so its colour must come from just below. */
static bool has_dense_coat(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    return subject->kind == MV_DATA_CT && !survey->is_hounsfield && subject->volume->is_visible &&
           !subject->role.is_beside_others && !subject->volume->color_by.volume.name &&
           survey->solid > 0.4 && survey->levels.dense > survey->levels.body &&
           survey->levels.low >= 0;
}

/* For a hidden volume that colours another. */
static void guess_color_map(const mv_survey *survey, mv_key_writer volume) {
    const mv_levels *at = &survey->levels;
    mv_put_text(volume, "transfer.color",
                -at->low > at->high / 4 && at->high > 0 ? "coolwarm" : "viridis");
}

/* Whether a slice panel shows the volume in greys, whatever it looks like in three dimensions. */
static bool is_sliced_scan(const mv_subject *subject) {
    return subject->role.is_sliced && !subject->role.rank &&
           (subject->kind == MV_DATA_CT || subject->kind == MV_DATA_MR ||
            subject->kind == MV_DATA_EM);
}

mv_mode mv_guess_looks(const mv_subject *subject, size_t index, mv_key_writer volume,
                       mv_key_writer scene) {
    const mv_scene_volume *stated = subject->volume;
    mv_mode mode = mode_for(subject);
    mv_put_text(volume, "mode", mv_mode_name(mode));

    if (mode == MV_MODE_ISOSURFACE)
        guess_isosurface(subject, volume);
    else if (mode == MV_MODE_LABELS)
        guess_labels(subject, volume);
    else if (mode == MV_MODE_RGB)
        guess_white(subject, volume);
    else if (states_curves(subject)) {
    } else if (mv_mode_projects(mode))
        guess_projection(subject, mode, volume);
    else if (!stated->is_visible)
        guess_color_map(&subject->survey, volume);
    else if (is_sliced_scan(subject))
        guess_window(subject, subject->role.is_on_light, volume);
    else
        mv_guess_medium(subject, volume);
    if (mode == MV_MODE_COMPOSITE && !states_curves(subject) && has_dense_coat(subject)) {
        mv_put(volume, "color_by.volume", "%zu", index);
        mv_put(volume, "color_by.depth", "%.2g", 3 * mv_spacing_of(&subject->survey, 0));
    }
    if (mode == MV_MODE_COMPOSITE || mode == MV_MODE_RGB)
        guess_cuts(subject, index, volume, scene);
    if (subject->survey.has_padding && mode < MV_MODE_LABELS &&
        (mode == MV_MODE_ISOSURFACE ? !stated->isovalues.count : !states_curves(subject)))
        mv_put(volume, "hide_padding", "true");
    return mode;
}

/* An image is seen with its rows running down, as in Fiji, and a patient as by a radiologist. */
static void look_along_thinnest(const mv_subject *subject, mv_key_writer scene) {
    static const char *const of_patient[] = {"left", "anterior", "inferior"}, *const of_image[] = {
                                                                                  "+x", "+y", "-z"};
    int along = subject->survey.thinnest;
    bool is_patient =
        subject->is_medical && subject->kind != MV_DATA_FLUORESCENCE && subject->kind != MV_DATA_EM;
    bool is_plot = subject->kind == MV_DATA_FIELD && !subject->is_medical && along == 2;
    mv_put_text(scene, "camera.view", is_plot ? "+z" : (is_patient ? of_patient : of_image)[along]);
    mv_put_text(scene, "camera.projection", "orthographic");
    if (along == 2 && !is_patient && !is_plot)
        mv_put(scene, "camera.up", "[0, -1, 0]");
}

bool mv_is_seen_flat(const mv_subject *subject) {
    return subject->kind == MV_DATA_FLUORESCENCE || mv_is_flat(subject) ||
           (is_solid_throughout(subject) && subject->survey.roughness > 0.3);
}

void mv_guess_staging(const mv_subject *subject, mv_key_writer scene) {
    mv_mode mode = mode_for(subject);
    if (mv_is_seen_flat(subject)) {
        look_along_thinnest(subject, scene);
    } else if (mv_mode_projects(mode)) {
        mv_put(scene, "camera", "{\"view\": \"anterior\", \"projection\": \"orthographic\"}");
    } else if (subject->kind == MV_DATA_MR || subject->kind == MV_DATA_STAT ||
               subject->kind == MV_DATA_EM) {
        mv_put(scene, "camera",
               subject->role.is_beside_others || subject->kind == MV_DATA_STAT
                   ? "{\"azimuth\": 170, \"elevation\": 40}"
                   : "{\"azimuth\": 35, \"elevation\": 28}");
    } else if (subject->kind == MV_DATA_CT && !subject->role.is_beside_others) {
        /* Cells that are smaller than the voxels would take longer and show nothing more. */
        const size_t *size = subject->survey.size;
        double side = mv_cbrt((double)(size[0] * size[1] * size[2]));
        mv_put(scene, "lights",
               "{\"directional\": [{\"from\": [0.35, 0.75, 0.8], \"color\": \"#fffaf2\", "
               "\"strength\": 0.6}], \"headlight\": 0.52, \"ambient_occlusion\": {\"strength\": "
               "0.7}, \"resolution\": %d}",
               (int)mv_clamp(round(side), 16, 128));
    }
}
