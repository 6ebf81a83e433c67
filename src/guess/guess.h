/* Guessing what a scene leaves to the data: a volume's mode, transfer function or isovalue, and
 * where all modes are automatic also the camera and the lights. A guess is JSON in the shape of a
 * scene, with plain keys, and fills only the keys that the scene lacks. */
#ifndef MV_GUESS_GUESS_H
#define MV_GUESS_GUESS_H

#include <cjson/cJSON.h>

#include "scene/scene.h"
#include "volume/cache.h"

/* A file with more channels than this holds samples of one quantity, such as diffusion directions,
 * so its channels are not drawn as separate colours. */
enum { MV_MAX_COLOR_CHANNELS = 8 };

/* Whether the scene leaves anything to be guessed. */
static inline bool mv_needs_guess(const mv_scene *scene) {
    return scene->tree && !scene->guess && scene->volume_count;
}

/* Makes one guess for several frames of a film, of which the first is the one to be drawn first.
 * The others may fail to load. The caller frees the result. NULL on failure. */
cJSON *mv_guess_for_frames(const mv_scene *scenes, size_t count, const mv_context *context,
                           mv_error *error);

/* Replaces a scene by the one that its guessed keys complete. Those of an `earlier` guess, which
 * may be NULL, are kept for each volume that asks for the same. Data is loaded through the lease.
 */
bool mv_complete_by_guess(mv_scene *scene, const cJSON *earlier, mv_cache_lease *lease,
                          const mv_context *context, mv_error *error);

/* Whether a remark is the one that says what a quick look took its files for. */
bool mv_is_remark_on_kinds(const char *remark);

/* Adds a guess's keys to the JSON of its scene. */
bool mv_apply_guess(cJSON *tree, const cJSON *guess, mv_error *error);

#endif
