/* Works out why a picture is empty, for a warning. */
#ifndef MV_VIEW_EXPLAIN_H
#define MV_VIEW_EXPLAIN_H

#include "view/camera.h"

/* If the picture is sure to be empty, writes the reason into `why` and returns true. If that cannot
 * be told without drawing, writes the likeliest reason for an empty picture and returns false. */
bool mv_explain_emptiness(const mv_plan *plan, const mv_view_params *view, const mv_panel *panels,
                          mv_error *why);

#endif
