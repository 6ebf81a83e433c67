/* How a volume looks, with everything that the scene left to the data worked out. */
#ifndef MV_RENDER_LOOK_H
#define MV_RENDER_LOOK_H

#include "render/assets.h"

typedef struct {
    mv_curve color, opacity; /* over true values; owned */
    mv_span range;
    double distance;
    mv_shading shading;
} mv_look;

/* A volume's place among the scene's visible ones, which an automatic look takes into account. */
typedef struct {
    size_t rank; /* among those without a transfer function; not the scene's order */
    size_t automatic_count, visible_count;
} mv_company;

/* One for each of the scene's volumes, for free(). */
mv_company *mv_companies(const mv_scene *scene, const mv_assets *assets, mv_error *error);

/* Release the look whether or not this worked. */
bool mv_look_resolve(mv_look *look, const mv_scene_volume *volume, const mv_asset *asset,
                     mv_company company, mv_error *error);
void mv_look_release(mv_look *look);

/* The look of a volume without a transfer function, chosen from its histogram. */
bool mv_look_choose(mv_look *look, const mv_asset *asset, mv_company company, mv_error *error);

#endif
