/* A world is a scene with its data loaded and its plan built: all that does not depend on the
 * camera or the picture's size. It never changes, so any number of figures, threads and devices may
 * share it. To change a scene, make a new world. The context's cache then supplies the voxels, and
 * whatever was computed from them that the change does not affect. */
#ifndef MV_RENDERER_WORLD_H
#define MV_RENDERER_WORLD_H

#include <stdatomic.h>

#include "base/remarks.h"
#include "view/camera.h"

typedef struct mv_world {
    mv_scene scene;
    mv_assets assets;
    mv_plan plan;
    mv_remarks remarks; /* the warnings that its making gave, which hold for all its pictures */
    size_t serial;      /* unique among the worlds of one context, and above 0 */
    double load_ms;     /* how long the data took to load */
    /* If this world was made by mv_world_refine, the one that holds its scene and its remarks. */
    struct mv_world *coarse;
    atomic_int references;
} mv_world;

/* All zeros is right for a single picture. The pointers are read only while the world is made. */
typedef struct {
    bool never_skips; /* marches through empty space too, to show that no pixel changes */
    /* For a later frame of an animation, the first frame's world. Guessed keys, automatic ranges
     * and the centre are copied from it, so that they do not flicker. */
    const mv_world *first;
    /* Without `first`: a guess and appearances to take automatic values from, such as those that
     * suit a whole animation, and the centre for clip planes. Each may be left as zeros. */
    const struct cJSON *guess;
    mv_animation_appearances animation;
    const mv_vec *centre;
    /* What an animation does to the scene's camera: degrees to add to its azimuth, and its orbit.
     */
    double turn;
    mv_orbit orbit;
    const mv_world *sibling; /* the world of another panel of the same figure, or NULL */
} mv_world_options;

/* Takes ownership of the scene and zeroes *scene, even on failure, when it returns NULL. The caller
 * holds the only reference. Error messages omit the scene's path. */
mv_world *mv_world_create(const mv_context *context, mv_scene *scene,
                          const mv_world_options *options, mv_error *error);

/* Makes a world whose pyramids have the blocks in `details`, of which there is one for each volume.
 * It takes its ranges and its shadows from `coarse`. `sibling` is as for mv_lease_open_with. NULL
 * on failure. */
mv_world *mv_world_refine(mv_world *coarse, const mv_detail *details, const mv_cache_lease *sibling,
                          const mv_context *context, mv_error *error);

mv_world *mv_world_retain(mv_world *world);
void mv_world_release(mv_world *world); /* takes NULL too */

#endif
