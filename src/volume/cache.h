/* Loaded volumes, shared by all the scenes and threads of a process. A file, or a channel of one,
 * is loaded once however often it is named, and stays for the next scene while there is room. */
#ifndef MV_VOLUME_CACHE_H
#define MV_VOLUME_CACHE_H

#include "volume/grid_set.h"

typedef struct mv_volume_cache mv_volume_cache;

/* It keeps up to `budget` bytes, counting what is in use; that, it keeps regardless. */
mv_volume_cache *mv_volume_cache_create(size_t budget, mv_error *error);
/* After all its loans are closed. Takes NULL too. */
void mv_volume_cache_destroy(mv_volume_cache *cache);

/* All that one scene has borrowed, which lasts until the loan is closed. Several threads may borrow
 * at once. Messages omit the path. */
typedef struct mv_cache_lease mv_cache_lease;

mv_cache_lease *mv_lease_open(const mv_context *context, mv_error *error);

/* A number above 0 that no other lease from the same cache has. */
size_t mv_lease_serial(const mv_cache_lease *lease);

/* Only its header is read. A file that has changed since it was last borrowed is read again. */
const mv_dataset *mv_cache_acquire_dataset(mv_cache_lease *lease, const char *path,
                                           const mv_read_options *options, mv_error *error);
const mv_grid_set *mv_cache_acquire_grids(mv_cache_lease *lease, const mv_dataset *dataset,
                                          mv_pick pick, mv_grid_form form,
                                          const mv_context *context, mv_error *error);
/* What is worked out from a stack that is on loan. */
const mv_grid_set *mv_cache_acquire_derived(mv_cache_lease *lease, const mv_grid_set *source,
                                            mv_derivation derivation, const mv_context *context,
                                            mv_error *error);

/* A result of `size` bytes that depends on nothing but what `input_hash` is the hash of. A grid
 * counts by its serial. */
typedef struct {
    bool (*compute)(const void *user, void *result, mv_error *error); /* `result` starts as zeros */
    const void *user;
    size_t size;
    uint64_t input_hash;
} mv_computation;

/* The result, from the cache if it is there. This is how a scene that differs a little from an
 * earlier one redoes only the work that the difference affects. *serial, unless NULL, is as a
 * grid's. */
const void *mv_cache_compute(mv_cache_lease *lease, const mv_computation *wanted, size_t *serial,
                             mv_error *error);

/* True the first time that anyone asks about this dataset with this `topic`, from 0 to 31. */
bool mv_lease_first_report(mv_cache_lease *lease, const mv_dataset *dataset, int topic);

/* When all is borrowed: gives back the voxels that were only copied from. */
void mv_lease_release_sources(mv_cache_lease *lease);
/* Takes NULL too. */
void mv_lease_close(mv_cache_lease *lease);

#endif
