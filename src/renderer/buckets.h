/* Out-of-core drawing. If a subfigure needs too many voxels of its pyramids to hold at once, its
 * panels are divided into rectangles, called buckets. Each is drawn from a refined world of its
 * own. The division depends on the scene and its files alone, so memory changes only how often a
 * block is read. */
#ifndef MV_RENDERER_BUCKETS_H
#define MV_RENDERER_BUCKETS_H

#include "renderer/world.h"

typedef struct mv_buckets mv_buckets;

typedef struct {
    size_t panel;
    mv_rect rect; /* in the panel's pixels */
} mv_bucket;

/* Chooses the blocks that the panels need, and sets *drawn to a new reference. If one bucket can
 * hold them all, that is to the world that has them, and *buckets is NULL. Otherwise it is to
 * `world`, which must outlive the buckets. A world without pyramids is its own refined one. */
bool mv_refine_or_divide(mv_world *world, const mv_view_params *view, const mv_panel *panels,
                         mv_world **drawn, mv_buckets **buckets, mv_error *error);

/* These take NULL too. */
void mv_buckets_destroy(mv_buckets *buckets);
size_t mv_bucket_count(const mv_buckets *buckets);

/* `world` is valid only during the call, unless it is retained. */
typedef bool mv_bucket_fn(void *user, mv_bucket bucket, mv_world *world, mv_error *error);

/* Reads the blocks of each bucket that meets `area`, and calls `visit` with the part that does.
 * `area` is in the pixels of the whole picture. */
bool mv_visit_buckets(const mv_buckets *buckets, const mv_panel *panels, mv_rect area,
                      const mv_context *context, mv_bucket_fn *visit, void *user, mv_error *error);

#endif
