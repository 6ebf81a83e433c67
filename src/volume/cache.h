/* The cache of loaded volumes, and of results computed from them, which all the scenes and threads
 * of a context share. A file, or a channel of one, is loaded once however often it is named, and
 * stays for the next scene while there is room. */
#ifndef MV_VOLUME_CACHE_H
#define MV_VOLUME_CACHE_H

#include "volume/grid_set.h"

typedef struct mv_volume_cache mv_volume_cache;

/* The cache holds up to `budget` bytes. Items in use count towards the budget, but are never
 * evicted. */
mv_volume_cache *mv_volume_cache_create(size_t budget, mv_error *error);
/* All the cache's leases must be closed first. Accepts NULL. */
void mv_volume_cache_destroy(mv_volume_cache *cache);

size_t mv_volume_cache_budget(mv_volume_cache *cache);

/* Sets the budget that the cache may grow to. Call this before the cache is used. */
void mv_volume_cache_allow_growth(mv_volume_cache *cache, size_t budget);
/* Raises the budget to that. It is for a run of pictures in buckets, which would otherwise read the
 * same blocks again for each. */
void mv_volume_cache_grow(mv_volume_cache *cache);

/* A lease holds everything that one scene has acquired from the cache, and keeps it valid until the
 * lease is closed. Several threads may acquire through one lease at once. Messages omit the
 * path. */
typedef struct mv_cache_lease mv_cache_lease;

/* `sibling` is another lease for the same picture, or NULL. What only siblings share
 * does not count as reused. */
mv_cache_lease *mv_lease_open_with(const mv_context *context, const mv_cache_lease *sibling,
                                   mv_error *error);

static inline mv_cache_lease *mv_lease_open(const mv_context *context, mv_error *error) {
    return mv_lease_open_with(context, NULL, error);
}

/* The context that the lease was opened with. */
const mv_context *mv_lease_context(const mv_cache_lease *lease);

/* A number above 0 that no other lease from the same cache has. */
size_t mv_lease_serial(const mv_cache_lease *lease);

/* Returns the dataset for a file, with only its header read. A file that has changed since it was
 * last acquired is read again. One that changes while it is read, here or for its grids, is an
 * error. */
const mv_dataset *mv_cache_acquire_dataset(mv_cache_lease *lease, const char *path,
                                           const mv_read_options *options, mv_error *error);
/* Returns the scanned grids for a pick of `dataset`, and loads the voxels if that is needed. The
 * dataset must come from mv_cache_acquire_dataset. */
const mv_grid_set *mv_cache_acquire_grids(mv_cache_lease *lease, const mv_dataset *dataset,
                                          mv_pick pick, mv_grid_form form,
                                          const mv_context *context, mv_error *error);
/* Returns the grids derived from `source`, a grid set that has been acquired from this cache. */
const mv_grid_set *mv_cache_acquire_derived(mv_cache_lease *lease, const mv_grid_set *source,
                                            mv_derivation derivation, const mv_context *context,
                                            mv_error *error);

/* These cache further grid sets of a dataset, under keys that the caller chooses. *found is NULL if
 * there is none. Adding takes over the set, and leaves zeros; it returns NULL on failure. Hold the
 * dataset's lock meanwhile, so that two threads do not read the same voxels. */
bool mv_cache_find_set(mv_cache_lease *lease, const mv_dataset *dataset, uint64_t key,
                       const mv_grid_set **found, mv_error *error);
const mv_grid_set *mv_cache_add_set(mv_cache_lease *lease, const mv_dataset *dataset, uint64_t key,
                                    mv_grid_set *set, mv_error *error);
void mv_cache_lock_dataset(const mv_dataset *dataset);
void mv_cache_unlock_dataset(const mv_dataset *dataset);

/* Evicts what is not in use, until so many more bytes fit the budget. */
void mv_cache_make_room(mv_cache_lease *lease, size_t bytes);
/* From now on, mv_cache_make_room frees these bytes of the budget as well. */
void mv_lease_leave_room(mv_cache_lease *lease, size_t bytes);

/* A computation to memoise. Its result has `size` bytes, and must depend only on the inputs that
 * were hashed into `input_hash`. Hash a grid by its serial. */
typedef struct {
    bool (*compute)(const void *user, void *result, mv_error *error); /* `result` starts as zeros */
    const void *user;
    size_t size;
    uint64_t input_hash;
    /* For a result that owns further memory: frees that, also after a failure; and measures it. */
    void (*release)(void *result);
    size_t (*bytes_of)(const void *result);
    bool is_grid; /* the result is an mv_grid, which gets its serial */
} mv_computation;

/* Returns the cached result, or computes and caches it. This is how a scene that differs a little
 * from an earlier one redoes only the work that the difference affects. Unless `serial` is NULL, it
 * gets a number that identifies the result, as a grid's serial identifies the grid. */
const void *mv_cache_compute(mv_cache_lease *lease, const mv_computation *wanted, size_t *serial,
                             mv_error *error);

/* Call this once everything is acquired. It releases the lease's hold on the files' voxels, so that
 * those that were only copied from can be evicted. */
void mv_lease_release_voxels(mv_cache_lease *lease);
/* Fails if a file that the lease's grids point into has been rewritten in place. Call this after
 * reading voxels, and before using the result. It costs a stat for each mapped file, and needs
 * mv_lease_release_voxels to have been called. The message names the file. */
bool mv_lease_check_files(const mv_cache_lease *lease, const mv_context *context, mv_error *error);
/* Accepts NULL. */
void mv_lease_close(mv_cache_lease *lease);

#endif
