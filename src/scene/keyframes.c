#include "scene/keyframes.h"

bool mv_check_keyframes(const mv_json *points, mv_error *error) {
    if (!cJSON_IsArray(points->item) || !points->item->child)
        return mv_json_expected(points, "a list of [frame, value] points", error);
    double last = -MV_HUGE;
    for (mv_json point = mv_json_first(points); point.item; point = mv_json_next(point)) {
        if (!mv_json_list_of(&point, 2, "[frame, value]", error))
            return false;
        mv_json at = mv_json_first(&point);
        double frame;
        if (!mv_json_number(&at, -MV_HUGE, MV_HUGE, &frame, error))
            return false;
        if (frame < last)
            return mv_json_fail(&point, error, "frame %g follows frame %g; put them in order",
                                frame, last);
        last = frame;
    }
    return true;
}

/* The keyframes around a frame, which lies between FROM and TO. */
enum { BEFORE, FROM, TO, AFTER, NEIGHBOURS };

typedef struct {
    double frame, at[NEIGHBOURS];
    bool is_smooth;
} interval;

static bool are_alike(const cJSON *a, const cJSON *b) {
    return (cJSON_IsNumber(a) && cJSON_IsNumber(b)) ||
           (cJSON_IsArray(a) && cJSON_IsArray(b) && cJSON_GetArraySize(a) == cJSON_GetArraySize(b));
}

/* The spline's slope at keyframe `k`: a weighted harmonic mean of the slopes on its two sides,
 * which keeps the spline monotone (Fritsch and Butland, 1984). It is 0 at an end or a turn. */
static double slope_at(const interval *span, const cJSON *const values[NEIGHBOURS], int k) {
    double before = span->at[k] - span->at[k - 1], after = span->at[k + 1] - span->at[k];
    if (!values[k - 1] || !values[k + 1] || before <= 0 || after <= 0)
        return 0;
    double in = (values[k]->valuedouble - values[k - 1]->valuedouble) / before,
           out = (values[k + 1]->valuedouble - values[k]->valuedouble) / after;
    return in * out > 0
               ? 3 * (before + after) / ((before + 2 * after) / in + (2 * before + after) / out)
               : 0;
}

static double number_between(const interval *span, const cJSON *const values[NEIGHBOURS]) {
    double from = values[FROM]->valuedouble, change = values[TO]->valuedouble - from;
    double elapsed = span->frame - span->at[FROM], duration = span->at[TO] - span->at[FROM];
    if (!span->is_smooth) /* dividing last keeps whole steps per frame exact */
        return from + change * elapsed / duration;
    double t = elapsed / duration;
    return from + change * t * t * (3 - 2 * t) +
           duration * t * (1 - t) *
               (slope_at(span, values, FROM) * (1 - t) - slope_at(span, values, TO) * t);
}

/* Replaces the numbers in `value`, which is a copy of given[FROM]. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void interpolate(cJSON *value, const cJSON *const given[NEIGHBOURS], const interval *span) {
    const cJSON *values[NEIGHBOURS];
    for (int k = 0; k < NEIGHBOURS; k++)
        values[k] = are_alike(value, given[k]) ? given[k] : NULL;
    if (!values[FROM] || !values[TO])
        return;
    if (cJSON_IsNumber(value)) {
        cJSON_SetNumberHelper(value, number_between(span, values));
        value->type |= MV_JSON_INTERPOLATED;
    }
    for (cJSON *item = value->child; item; item = item->next) {
        for (int k = 0; k < NEIGHBOURS; k++)
            values[k] = !values[k]             ? NULL
                        : item == value->child ? values[k]->child
                                               : values[k]->next;
        interpolate(item, values, span);
    }
}

static double frame_of(const cJSON *point) {
    return point->child->valuedouble;
}

cJSON *mv_keyframes_value(const cJSON *points, int frame, bool is_smooth) {
    const cJSON *before = NULL, *from = points->child;
    for (; from->next && frame_of(from->next) <= frame; from = from->next)
        before = from;
    const cJSON *to = from->next && frame > frame_of(from) ? from->next : from;
    const cJSON *neighbours[NEIGHBOURS] = {before, from, to, to->next}, *values[NEIGHBOURS];
    interval span = {frame, .is_smooth = is_smooth};
    for (int k = 0; k < NEIGHBOURS; k++) {
        values[k] = neighbours[k] ? neighbours[k]->child->next : NULL;
        span.at[k] = neighbours[k] ? frame_of(neighbours[k]) : 0;
    }
    if (to == from)
        span = (interval){.at[TO] = 1};
    cJSON *value = cJSON_Duplicate(values[FROM], true);
    interpolate(value, values, &span);
    return value;
}
