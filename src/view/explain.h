/* Why a picture is empty. */
#ifndef MV_VIEW_EXPLAIN_H
#define MV_VIEW_EXPLAIN_H

#include "view/camera.h"

/* Writes into `why` the reason that nothing would show, and returns true. If there is none to be
 * found without drawing, it returns false, and `why` has the likeliest that is left. */
bool mv_explain_emptiness(const mv_plan *plan, const mv_view_params *view, const mv_panel *panels,
                          mv_error *why);

#endif
