/* Out-of-core drawing. If a subfigure needs too many voxels of its pyramids to hold at once, its
 * panels are divided into rectangles, called buckets. Each is drawn from a refined world of its
 * own. The division depends on the scene and its files alone, so memory changes only how often a
 * block is read. */
#ifndef MV_RENDERER_BUCKETS_H
#define MV_RENDERER_BUCKETS_H

#include "renderer/world.h"

typedef struct {
    size_t panel;
    mv_rect rect; /* in the panel's pixels */
} mv_bucket;

/* The blocks of all the world's pyramids are numbered together, one volume after another. */
typedef struct {
    size_t *numbers; /* ascending */
    size_t count;
    double bytes;
} mv_block_list;

typedef struct {
    mv_bucket place;
    mv_block_list blocks;
} mv_listed_bucket;

typedef struct {
    mv_world *world;
    size_t volume_count;
    mv_detail *details; /* for each volume, all that the panels need */
    unsigned *forms;    /* for each volume, as mv_find_grid_forms gives them */
    size_t block_count;
    size_t *block_bytes;
    mv_listed_bucket *all; /* neighbours in the list lie close together in the picture */
    size_t count, capacity;
} mv_buckets;

/* Chooses the blocks that the panels need. If they fit one bucket, *drawn is a world that has them,
 * and *buckets is NULL. Otherwise *drawn is `world` itself, which must outlive the buckets. Either
 * way the caller gets a reference. */
bool mv_refine_or_divide(mv_world *world, const mv_view_params *view, const mv_panel *panels,
                         mv_world **drawn, mv_buckets **buckets, mv_error *error);
void mv_buckets_destroy(mv_buckets *buckets); /* takes NULL too */

/* `world` is valid only during the call, unless it is retained. */
typedef bool mv_bucket_fn(void *user, mv_bucket bucket, mv_world *world, mv_error *error);

/* Reads the blocks of each bucket that meets `area`, and calls `visit` with the part that does.
 * `area` is in the pixels of the whole picture. */
bool mv_visit_buckets(const mv_buckets *buckets, const mv_panel *panels, mv_rect area,
                      const mv_context *context, mv_bucket_fn *visit, void *user, mv_error *error);

#endif
