/* The keyframes of one path: a list of [frame, value] points. */
#ifndef MV_SCENE_KEYFRAMES_H
#define MV_SCENE_KEYFRAMES_H

#include "json/json.h"

bool mv_check_keyframes(const mv_json *points, mv_error *error);

/* Returns a new item with the value that checked keyframes have at this frame, or NULL if memory
 * ran out. The value is constant before the first keyframe and after the last. Numbers move along
 * straight lines, or with `is_smooth` along a spline that starts and ends at rest and never
 * overshoots a keyframe. */
cJSON *mv_keyframes_value(const cJSON *points, int frame, bool is_smooth);

#endif
