/* What the page is told about a figure, beside its pixels. These add members to `reply`. */
#ifndef MV_VIEWER_DESCRIPTIONS_H
#define MV_VIEWER_DESCRIPTIONS_H

#include "batch/sequence.h"

/* The names of the presets and of the colour maps. */
bool mv_describe_choices(cJSON *reply, mv_error *error);

/* The size, the frames, the placed camera, the bounds, and the volumes and geometry. One volume is
 * `selected`, and also gets its resolved keys, its histogram and the scene's guess. */
bool mv_describe_figure(cJSON *reply, const mv_figure *figure, const mv_sequence *sequence,
                        int position, size_t selected, mv_error *error);

/* The point that the picture shows at (x, y), and each volume's value there; or nothing. */
bool mv_describe_point(cJSON *reply, const mv_figure *figure, double x, double y, mv_error *error);

#endif
