/* The scenes of a figure's panels. */
#ifndef MV_SCENE_PANELS_H
#define MV_SCENE_PANELS_H

#include <cjson/cJSON.h>

#include "base/guard.h"
#include "scene/scene.h"

/* A figure has a subfigure for each item of `panels`, or else just one. */
static inline size_t mv_subfigure_count(const mv_scene *scene) {
    return scene->panel_count ? scene->panel_count : 1;
}

/* Gives the scene of one subfigure. That of a panel is the figure's with the panel's keys applied.
 * A scene without panels is its own subfigure, and is moved, which leaves zeros. Release the
 * subfigure's scene even if this fails. */
bool mv_subfigure_scene(mv_scene *subfigure, mv_scene *scene, size_t index, mv_file_guard *guard,
                        mv_error *error);

/* Puts the panel's key before the error's message, if the scene has panels. Returns false. */
bool mv_subfigure_error_context(const mv_scene *scene, size_t index, mv_error *error);

/* Turns the JSON of a scene into that of a check sheet (--sheet). */
bool mv_make_sheet(cJSON *tree, mv_error *error);

#endif
