/* The baseline of a reference picture: JSON in the PNG that holds what was chosen automatically
 * when it was drawn, and a few figures of each volume. A test draws with the same choices, so that
 * ranges and the camera cannot follow changed data and hide the change. docs/regression.md has the
 * format. */
#ifndef MV_BATCH_REGRESS_BASELINE_H
#define MV_BATCH_REGRESS_BASELINE_H

#include <cjson/cJSON.h>

#include "batch/sequence.h"

/* The baseline of a figure, which the caller frees. `stated` has the scene of each subfigure before
 * any guess. It is the same on every machine. */
char *mv_baseline_of(const mv_figure *figure, const mv_scene *stated, mv_error *error);

/* The part of a baseline that is about one subfigure, or NULL if it has none. */
const cJSON *mv_baseline_part(const cJSON *baseline, size_t subfigure);

/* Says that the baseline is damaged, and returns false. */
bool mv_baseline_fail_damaged(mv_error *error);

/* Free the tree with cJSON_Delete. */
cJSON *mv_baseline_parse(char *text, mv_error *error);

/* Reads the choices, which point into a part of a baseline, if they suit the stated scene, and says
 * so in *suit. They do not if the scene now leaves other things to the data, or asks for other
 * percentiles or another fit. Release `choices->appearances` whether or not this worked. */
bool mv_baseline_choices(const cJSON *baseline, const mv_scene *scene, mv_auto_choices *choices,
                         bool *suit, mv_error *error);

/* Copies a list of exactly `count` numbers of a baseline. False if it is anything else. */
bool mv_baseline_numbers(const cJSON *object, const char *key, double *numbers, int count);

#endif
