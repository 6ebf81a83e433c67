/* Opacities are measured against the size of what is shown, so that the picture does not depend on
 * the resolution. */
#include "guess/media.h"

#include <stdio.h>

#include "base/exact.h"

enum { MAX_POINTS = 24 };

typedef struct {
    double value;
    const char *color; /* NULL where a colour map gives the colours */
    double opacity;
} point;

typedef struct {
    point points[MAX_POINTS];
    size_t count;
    const char *map; /* a colour map over `range`, or one colour, in place of the points' colours */
    mv_value_range range;
    double distance;     /* in world units */
    const char *shading; /* as JSON */
} medium;

#define POINTS(...) .points = {__VA_ARGS__}, .count = sizeof((point[]){__VA_ARGS__}) / sizeof(point)

static const char matte[] =
    "{\"ambient\": 0.26, \"diffuse\": 0.8, \"specular\": 0.08, \"shininess\": 12}";
static const char satin[] =
    "{\"ambient\": 0.32, \"diffuse\": 0.74, \"specular\": 0.16, \"shininess\": 30}";
static const char glass[] =
    "{\"ambient\": 0.5, \"diffuse\": 0.55, \"specular\": 0.12, \"shininess\": 24}";
static const char vivid[] =
    "{\"ambient\": 0.62, \"diffuse\": 0.45, \"specular\": 0.1, \"shininess\": 24}";

const char *mv_tint_of(const mv_subject *subject) {
    static const char *const tints[] = {"#73b8ff", "#ff731f", "#59eb59", "#f259d9",
                                        "#ffe033", "#8c66ff", "#26ebd9", "#ff404d"};
    static const char *const dyes[] = {"#00ff00", "#ff00ff", "#00c0ff", "#ffd000",
                                       "#ff4020", "#ffffff", "#8060ff", "#00ffc0"};
    if (subject->kind == MV_DATA_FLUORESCENCE)
        return subject->role.peers > 1 ? dyes[subject->role.rank % MV_COUNT(dyes)] : "#ffffff";
    return subject->role.peers > 1 ? tints[subject->role.rank % MV_COUNT(tints)] : "#f0e0c4";
}

/* The value at this fraction of the way from one to another. */
static double between(double from, double to, double fraction) {
    return from * (1 - fraction) + to * fraction;
}

/* The diagonal of what is shown, but no less than a few voxels. */
static double size_of(const mv_survey *survey) {
    double voxel = mv_cbrt(fabs(mv_determinant(&survey->voxel_to_world)));
    return fmax(mv_length(mv_sub(survey->bounds.high, survey->bounds.low)), 8 * voxel);
}

/* A thickness in which a surface should become opaque. */
static double skin_depth(const mv_survey *survey) {
    double finest =
        fmin(mv_spacing_of(survey, 0), fmin(mv_spacing_of(survey, 1), mv_spacing_of(survey, 2)));
    return fmin(size_of(survey) / 350, finest);
}

static medium bone(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    double water = survey->water;
    if (survey->levels.high < water + 300) /* there is no bone, so the surface is drawn */
        return (medium){POINTS({water - 600, "#b98a70", 0}, {water - 300, "#e8c8b0", 0.9}),
                        .distance = skin_depth(survey), .shading = matte};
    if (subject->role.is_beside_others)
        return (medium){POINTS({water + 130, "#a8a49c", 0}, {water + 300, "#dcd8d0", 0.2},
                               {water + 1000, "#f4f2ec", 0.35}),
                        .distance = 1 / subject->unit_mm, .shading = satin};
    /* Coarse voxels blur thin bone into lower values. */
    double voxel_mm = subject->unit_mm * mv_cbrt(fabs(mv_determinant(&survey->voxel_to_world)));
    double start =
        water + (mv_is_bare_bone(survey) ? -400 : mv_clamp(165 - 20 * voxel_mm, 105, 150));
    return (medium){POINTS({start, "#c09474", 0}, {start + 60, "#e6d0b0", 0.45},
                           {start + 170, "#f6ead2", 0.88}, {water + 700, "#fffaee", 0.97},
                           {water + 1900, "#fffcf4", 0.98}, {water + 2500, "#a8c4e0", 0.99}),
                    .distance = fmin(1 / subject->unit_mm, 2 * skin_depth(survey)),
                    .shading = satin};
}

/* For CT without Hounsfield units. Where dense parts stand in a haze of soft ones, only they show.
 */
static medium materials(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    bool has_haze = survey->halo > 0.8, is_sparse = survey->filled < 0.04 && survey->solid < 0.3;
    if (is_sparse && !has_haze)
        return (medium){POINTS({between(at->dark, at->split, 0.55), "#b0281c", 0},
                               {between(at->split, at->body, 0.2), "#f06040", 0.8},
                               {at->top, "#ffd8b0", 0.95}),
                        .distance = skin_depth(survey), .shading = satin};
    double start =
        has_haze ? between(at->split, at->body, 0.35) : between(at->dark, at->split, 0.85);
    double solid = has_haze ? between(at->body, at->top, 0.25) : between(at->split, at->body, 0.5);
    double dense = fmax(at->dense, solid);
    return (medium){POINTS({start, "#b08c68", 0}, {solid, "#e4cca4", 0.88},
                           {between(solid, dense, 0.6), "#ecd8b4", 0.92}, {dense, "#f4f4f0", 0.97},
                           {fmax(at->top, dense), "#e8f2ff", 0.99}),
                    .distance = skin_depth(survey), .shading = satin};
}

static medium surface(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    /* An extracted brain is cut off from 0 so sharply that its folds show only at higher values. */
    bool is_extracted = survey->halo < 0.1 && survey->solid > 0.7;
    double start =
        is_extracted ? between(at->split, at->body, 0.25) : between(at->noise_top, at->split, 0.35);
    double opaque =
        is_extracted ? between(at->split, at->body, 0.55) : between(at->noise_top, at->split, 0.9);
    return (medium){
        POINTS({start, "#8a8884", 0}, {opaque, "#c8c6c0", 0.9}, {at->body, "#e4e2dc", 0.98}),
        .distance = skin_depth(survey), .shading = matte};
}

/* Only the outline of anatomy, for other volumes to show through. */
static medium outline(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    return (medium){POINTS({between(at->dark, at->split, 0.6), NULL, 0}, {at->split, NULL, 0.11},
                           {between(at->split, at->body, 0.45), NULL, 0.002}),
                    .map = "#d8dade", .distance = size_of(survey) / 200, .shading = glass};
}

static medium regions(const mv_survey *survey) {
    double low = survey->levels.low, first = survey->is_binary ? survey->levels.high : low + 1;
    return (medium){
        POINTS({between(low, first, 0.3), NULL, 0}, {between(low, first, 0.7), NULL, 0.9}),
        .map = "#f2dcc0", .distance = skin_depth(survey), .shading = satin};
}

/* Beside anatomy, only uptake well above that of ordinary tissue shows. */
static medium uptake(const mv_subject *subject) {
    const mv_levels *at = &subject->survey.levels;
    double start = subject->role.is_beside_others ? fmax(between(at->dark, at->top, 0.3), at->split)
                                                  : between(at->dark, at->split, 0.2);
    medium glow = {
        POINTS({start, NULL, 0}, {between(start, at->top, 0.3), NULL, 0.05}, {at->top, NULL, 0.3}),
        .map = "inferno", .range = {fmin(at->dark, 0), at->top},
        .distance = size_of(&subject->survey) / 100, .shading = "false"};
    if (subject->role.is_beside_others) {
        glow.map = "hot";
        glow.range.high = fmin(at->high, 2 * at->top);
        glow.points[1].opacity = 0.12;
    }
    return glow;
}

mv_value_range mv_statistic_range(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    double peak = fmax(-at->low, at->high);
    /* In a map of t or z values, 3.1 is the usual threshold. */
    double threshold = fmin(fmax(1.3 * at->strong, peak > 4.5 && peak < 100 ? 3.1 : 0), 0.6 * peak);
    return (mv_value_range){survey->is_thresholded ? 0 : threshold, peak};
}

static medium statistic(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    double coarseness =
        mv_cbrt(fabs(mv_determinant(&survey->voxel_to_world))) / subject->voxel_side;
    mv_value_range span = mv_statistic_range(survey);
    double start = span.low > 0 ? span.low : 0.1 * span.high;
    return (medium){POINTS({-span.high, NULL, 0.8}, {-start, NULL, 0.45}, {-0.5 * start, NULL, 0},
                           {0.5 * start, NULL, 0}, {start, NULL, 0.45}, {span.high, NULL, 0.8}),
                    .map = "cold_hot", .range = {-1.25 * span.high, 1.25 * span.high},
                    .distance =
                        fmin(mv_spacing_of(survey, 0), mv_spacing_of(survey, 2)) / coarseness,
                    .shading = vivid};
}

static medium emission(const mv_subject *subject) {
    const mv_levels *at = &subject->survey.levels;
    double start = between(at->noise_top, at->split, 0.4);
    return (medium){
        POINTS({start, NULL, 0}, {at->body, NULL, 0.12}, {fmax(at->top, at->body), NULL, 0.4}),
        .map = mv_tint_of(subject), .distance = size_of(&subject->survey) / 150,
        .shading = "false"};
}

/* Adds nested shells from a field's background to one end of its values, each denser than the last.
 */
static void add_shells(medium *field, double background, double end) {
    static const point shells[] = {{0.03, NULL, 0},     {0.08, NULL, 0.002}, {0.13, NULL, 0.05},
                                   {0.18, NULL, 0.003}, {0.3, NULL, 0.004},  {0.37, NULL, 0.16},
                                   {0.44, NULL, 0.01},  {0.6, NULL, 0.02},   {0.72, NULL, 0.5},
                                   {1, NULL, 0.7}};
    for (size_t i = 0; i < MV_COUNT(shells); i++) {
        point shell = shells[end > background ? i : MV_COUNT(shells) - 1 - i];
        field->points[field->count++] =
            (point){between(background, end, shell.value), NULL, shell.opacity};
    }
}

/* A field that fills its box would hide itself, so of that only the extremes show. */
static medium field(const mv_survey *survey) {
    const mv_levels *at = &survey->levels;
    medium made = {.map = survey->is_signed ? "coolwarm" : "turbo",
                   .range = {at->window[0], at->top},
                   .distance = size_of(survey) / 100,
                   .shading = vivid};
    bool is_full = survey->faces > 0.3 && survey->at_zero < 0.15;
    double background = survey->is_signed ? 0
                        : is_full         ? at->median
                                          : at->dark,
           inner = is_full ? 0.35 : 0;
    if (survey->is_signed) {
        double low = at->window[0] < 0.1 * at->low ? at->window[0] : at->low / 2;
        made.range.low = -(made.range.high = fmax(-low, at->top));
    }
    if (survey->is_signed || is_full)
        add_shells(&made, between(background, made.range.low, inner), made.range.low);
    add_shells(&made, between(background, made.range.high, inner), made.range.high);
    if (!survey->is_signed && !is_full)
        made.range.low -= 0.08 * (at->top - made.range.low) * (made.range.low != 0);
    return made;
}

static medium medium_for(const mv_subject *subject) {
    const mv_survey *survey = &subject->survey;
    if (survey->levels.low == survey->levels.high)
        return (medium){POINTS({survey->levels.low, NULL, survey->levels.low == 0 ? 0 : 0.02}),
                        .map = "#e6e6e6", .distance = size_of(survey) / 170, .shading = "false"};
    switch (subject->kind) {
    case MV_DATA_CT:
        return survey->is_hounsfield            ? bone(subject)
               : subject->role.is_beside_others ? outline(survey)
                                                : materials(survey);
    case MV_DATA_MR:
    case MV_DATA_EM:
        return subject->role.is_beside_others ? outline(survey) : surface(survey);
    case MV_DATA_LABELS:
        return regions(survey);
    case MV_DATA_PET:
        return uptake(subject);
    case MV_DATA_STAT:
        return statistic(subject);
    case MV_DATA_FLUORESCENCE:
        return emission(subject);
    default:
        return field(survey);
    }
}

/* Stretches the points over a range that the scene states. */
static void follow_stated_range(medium *made, mv_range stated) {
    mv_value_range own = made->range;
    if (!stated.is_given || stated.is_percentile[0] || stated.is_percentile[1] ||
        !(own.high > own.low))
        return;
    for (size_t i = 0; i < made->count; i++)
        made->points[i].value =
            between(stated.low, stated.high,
                    (made->points[i].value / 2 - own.low / 2) / (own.high / 2 - own.low / 2));
    made->range = (mv_value_range){stated.low, stated.high};
}

void mv_guess_medium(const mv_subject *subject, mv_key_writer volume) {
    medium made = medium_for(subject);
    if (made.range.low == made.range.high)
        made.range = (mv_value_range){made.points[0].value, made.points[made.count - 1].value};
    follow_stated_range(&made, subject->volume->transfer.range);
    if (subject->role.peers > 1 && subject->kind != MV_DATA_STAT)
        made.map = mv_tint_of(subject);
    if (made.map)
        mv_put_text(volume, "transfer.color", made.map);
    double value = -MV_LARGEST_VALUE, width = made.range.high - made.range.low;
    for (size_t i = 0; i < made.count; i++) {
        char path[32];
        value = mv_clamp(mv_rounded(made.points[i].value, width), value, MV_LARGEST_VALUE);
        snprintf(path, sizeof path, "transfer.color.%zu", i);
        if (!made.map)
            mv_put(volume, path, "[%.17g, \"%s\"]", value, made.points[i].color);
        snprintf(path, sizeof path, "transfer.opacity.%zu", i);
        mv_put(volume, path, "[%.17g, %g]", value, made.points[i].opacity);
    }
    mv_put_range(volume, "transfer.range", made.range.low, made.range.high);
    mv_put(volume, "transfer.distance", "%.3g", made.distance);
    double threshold = subject->kind == MV_DATA_STAT ? mv_statistic_range(&subject->survey).low : 0;
    if (threshold > 0)
        mv_put(volume, "transfer.threshold", "%.2g", threshold);
    mv_put(volume, "shading", "%s", made.shading);
}
