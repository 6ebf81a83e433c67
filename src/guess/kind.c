/* Tells kinds of data apart. What a file declares comes first, then the size of its voxels, and
 * then the statistics of its values. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "guess/subject.h"

static double finest_mm(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    return subject->unit_mm *
           fmin(mv_spacing_of(survey, 0), fmin(mv_spacing_of(survey, 1), mv_spacing_of(survey, 2)));
}

static double longest_mm(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    return subject->unit_mm *
           fmax(mv_extent_of(survey, 0), fmax(mv_extent_of(survey, 1), mv_extent_of(survey, 2)));
}

/* Whether it may be a scan of a body, by its format and its size. */
static bool is_body_sized(const mv_subject *subject) {
    return (subject->is_medical || subject->has_unit) && finest_mm(subject) > 0.05 &&
           finest_mm(subject) < 10 && longest_mm(subject) > 15 && longest_mm(subject) < 2500;
}

/* Whether its voxels are as large as those of PET or functional MR. */
static bool is_functional(const mv_subject *subject) {
    return is_body_sized(subject) && finest_mm(subject) > 1.4;
}

bool mv_is_flat(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    int along = survey->thinnest, u = (along + 1) % 3, v = (along + 2) % 3;
    double thickness =
        mv_extent_of(survey, along) / fmin(mv_extent_of(survey, u), mv_extent_of(survey, v));
    double stretch =
        mv_spacing_of(survey, along) / fmax(mv_spacing_of(survey, u), mv_spacing_of(survey, v));
    bool has_shapes = subject->kind == MV_DATA_CT || subject->kind == MV_DATA_LABELS ||
                      subject->kind == MV_DATA_PET;
    return survey->size[along] == 1 || thickness < (subject->kind == MV_DATA_CT ? 0.12 : 0.26) ||
           (stretch > 4.5 && survey->size[along] <= (has_shapes ? 12 : 48));
}

static bool looks_labelled(const mv_survey *survey) {
    return survey->is_whole && survey->levels.low == 0 &&
           (survey->is_binary || (survey->has_regions && survey->at_zero > 0.01));
}

/* Whether matter reaches the faces of the box everywhere, so that there is no background. */
static bool fills_box(const mv_survey *survey) {
    return survey->faces > 0.3 && survey->filled > 0.25 && survey->at_zero < 0.15;
}

static bool is_noisy(const mv_survey *survey) {
    return survey->roughness > 0.15;
}

/* Whether it is one body with a clear outline. */
static bool is_object(const mv_survey *survey) {
    return survey->filled > 0.08 && survey->halo < 1.3 &&
           (survey->solid > 0.25 || survey->filled > 0.14);
}

/* Without Hounsfield units, CT shows in materials of even density, or in a background that is not
 * black. */
static bool has_materials(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    return (survey->spread < 0.08 && survey->solid < 0.68) ||
           (at->dark > 0.3 * at->body && !is_noisy(survey));
}

static mv_data_kind kind_of_micrograph(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    if (subject->is_electron_map || (fills_box(survey) && !subject->display.has_color))
        return MV_DATA_EM;
    bool is_micro_ct = !subject->is_microscopy && !mv_is_flat(subject) && is_object(survey) &&
                       survey->solid > 0.4 && survey->halo < 0.5;
    return is_micro_ct ? MV_DATA_CT : MV_DATA_FLUORESCENCE;
}

static mv_data_kind kind_by_values(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    const mv_levels *at = &survey->levels;
    bool is_tiny = subject->has_unit && finest_mm(subject) < 0.02;
    if (survey->is_hounsfield && !is_tiny)
        return MV_DATA_CT;
    if (subject->is_electron_map || (is_tiny && fills_box(survey)))
        return kind_of_micrograph(subject);
    bool is_in_brain = is_body_sized(subject) && survey->at_zero > 0.15;
    if (survey->is_signed)
        return is_in_brain || (is_functional(subject) && is_noisy(survey)) ? MV_DATA_STAT
                                                                           : MV_DATA_FIELD;
    if (is_tiny || subject->is_microscopy)
        return kind_of_micrograph(subject);
    if (is_in_brain && survey->is_thresholded && survey->at_zero > 0.9 && !survey->is_whole &&
        survey->solid > 0.2)
        return MV_DATA_STAT;
    if (fills_box(survey))
        return is_body_sized(subject) && survey->roughness > 0.03 ? MV_DATA_MR
               : is_noisy(survey)                                 ? MV_DATA_EM
                                                                  : MV_DATA_FIELD;
    bool has_hot_spots = at->top - at->dark > 2.5 * (at->body - at->dark) || survey->filled < 0.03;
    if (is_functional(subject) && survey->roughness > 0.025 &&
        (survey->peak > 8 || (survey->filled < 0.25 && survey->halo > 0.8 && has_hot_spots)))
        return MV_DATA_PET;
    if (is_object(survey))
        return has_materials(survey)                          ? MV_DATA_CT
               : is_body_sized(subject) || survey->halo < 0.5 ? MV_DATA_MR
                                                              : MV_DATA_FIELD;
    if (survey->halo < 0.7 && survey->peak < 30 && (subject->is_medical || survey->solid > 0.3))
        return MV_DATA_CT;
    if (survey->peak > 30 || survey->roughness < 0.06)
        return MV_DATA_FIELD;
    /* What is left is sparse and detailed, as vessels and fibres are. */
    return subject->is_medical ? survey->solid < 0.45 ? MV_DATA_CT : MV_DATA_FIELD
           : survey->is_whole  ? MV_DATA_FLUORESCENCE
                               : MV_DATA_FIELD;
}

mv_data_kind mv_kind_of(const mv_subject *subject) {
    if (subject->volume->kind != MV_DATA_AUTO)
        return subject->volume->kind;
    if (subject->is_label_map)
        return MV_DATA_LABELS;
    if (subject->is_color)
        return MV_DATA_RGB;
    switch (subject->modality) {
    case MV_MODALITY_CT:
        return MV_DATA_CT;
    case MV_MODALITY_PET:
    case MV_MODALITY_NM:
        return MV_DATA_PET;
    case MV_MODALITY_DOSE:
        return MV_DATA_FIELD;
    case MV_MODALITY_MR:
    case MV_MODALITY_OTHER:
        return MV_DATA_MR;
    default:
        return looks_labelled(&subject->survey) ? MV_DATA_LABELS
               : subject->survey.is_binary      ? MV_DATA_CT
                                                : kind_by_values(subject);
    }
}

static bool is_anatomy(const mv_subject *subject) {
    return subject->kind == MV_DATA_CT || subject->kind == MV_DATA_MR ||
           subject->kind == MV_DATA_EM;
}

static bool is_shown(const mv_subject *subject) {
    const mv_levels *at = &subject->survey.levels;
    return subject->is_surveyed && subject->volume->is_visible && (at->low != 0 || at->high != 0);
}

static size_t voxels_of(const mv_subject *subject) {
    return subject->survey.size[0] * subject->survey.size[1] * subject->survey.size[2];
}

/* Reordering a scene's volumes must not change its picture, so their order plays no part. */
static int compare_subjects(const void *left, const void *right) {
    const mv_subject *a = *(const mv_subject *const *)left, *b = *(const mv_subject *const *)right;
    const mv_scene_volume *first = a->volume, *second = b->volume;
    const int orders[] = {MV_COMPARE(voxels_of(b), voxels_of(a)),
                          strcmp(first->name, second->name),
                          strcmp(first->file, second->file),
                          MV_COMPARE(first->read_options.series, second->read_options.series),
                          MV_COMPARE(first->selection.channel, second->selection.channel),
                          MV_COMPARE(first->selection.time, second->selection.time)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

static bool is_mask(const mv_subject *subject) {
    return subject->kind == MV_DATA_LABELS && subject->survey.is_binary;
}

static bool encloses(const mv_subject *outer, const mv_subject *inner) {
    mv_bounds a = outer->survey.bounds, b = inner->survey.bounds;
    bool is_around = mv_length(mv_sub(a.high, a.low)) > 1.3 * mv_length(mv_sub(b.high, b.low));
    for (int i = 0; i < 3; i++)
        is_around &= a.low.at[i] <= b.low.at[i] && a.high.at[i] >= b.high.at[i];
    return is_around;
}

/* Marks the mask that lies around all the other labels, if there is one. */
static void find_enclosing_mask(mv_subject **shown, size_t count) {
    mv_subject *widest = NULL;
    for (size_t i = 0; i < count; i++)
        if (is_mask(shown[i]) && (!widest || encloses(shown[i], widest)))
            widest = shown[i];
    size_t inside = 0, outside = 0;
    for (size_t i = 0; widest && i < count; i++)
        if (shown[i] != widest && !is_anatomy(shown[i]))
            ++*(encloses(widest, shown[i]) ? &inside : &outside);
    if (inside > outside)
        widest->role.is_background = true;
}

/* Beside finer anatomy, a coarse scan of unknown kind is taken for PET. */
static void find_functional_scans(mv_subject **shown, size_t count) {
    double finest = INFINITY;
    for (size_t i = 0; i < count; i++)
        finest = is_anatomy(shown[i]) ? fmin(finest, finest_mm(shown[i])) : finest;
    for (size_t i = 0; i < count; i++)
        if (shown[i]->kind == MV_DATA_MR && shown[i]->volume->kind == MV_DATA_AUTO &&
            shown[i]->modality == MV_MODALITY_UNKNOWN && is_functional(shown[i]) &&
            finest_mm(shown[i]) > 1.8 * finest)
            shown[i]->kind = MV_DATA_PET;
}

bool mv_assign_roles(mv_subject *subjects, size_t count, size_t visible, mv_error *error) {
    mv_subject **shown = (mv_subject **)mv_alloc(count, sizeof(mv_subject *), error);
    if (!shown)
        return false;
    size_t shown_count = 0, anatomy = 0, peers[MV_DATA_KIND_COUNT] = {0};
    for (size_t v = 0; v < count; v++) {
        if (is_shown(&subjects[v]))
            shown[shown_count++] = &subjects[v];
        else
            visible -= subjects[v].is_surveyed && subjects[v].volume->is_visible;
    }
    qsort((void *)shown, shown_count, sizeof(mv_subject *), compare_subjects);
    find_functional_scans(shown, shown_count);
    find_enclosing_mask(shown, shown_count);
    for (size_t i = 0; i < shown_count; i++) {
        size_t *group = &peers[is_anatomy(shown[i]) ? MV_DATA_CT : shown[i]->kind];
        bool is_repeated = i && compare_subjects((void *)&shown[i - 1], (void *)&shown[i]) == 0;
        shown[i]->role.rank = is_repeated ? shown[i - 1]->role.rank : *group;
        ++*group;
        anatomy += is_anatomy(shown[i]);
    }
    for (size_t i = 0; i < shown_count; i++) {
        mv_role *role = &shown[i]->role;
        role->is_beside_others = visible > 1;
        role->is_background |= is_anatomy(shown[i]) && anatomy < visible;
        role->peers = peers[is_anatomy(shown[i]) ? MV_DATA_CT : shown[i]->kind];
        role->may_cut =
            visible == 1 || (is_anatomy(shown[i]) && anatomy == 1 && mv_is_flat(shown[i]));
    }
    free((void *)shown);
    return true;
}
