#include "volume/cache.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

/* An item that only one scene has used is evicted after this many more leases, so that a batch over
 * thousands of subjects takes no more memory than one over a few. */
enum { LEASES_UNTIL_EVICTION = 8 };

typedef enum { HEADER, VOXELS, GRID_SET, DERIVED, COMPUTED } item_kind;

/* Keys are compared with memcmp. */
typedef struct {
    size_t kind, parent; /* an item_kind, and the parent item's serial or 0 */
    /* For a header: the file's identity; that of its folder, against which its data files are
     * named; and the read options. For a grid set: the pick and the form. */
    size_t words[12];
} item_key;

typedef struct item {
    item_key key; /* must come first: the search tree compares items as keys */
    size_t serial;
    struct item *next;     /* the next older item */
    struct item *holds[2]; /* keeps alive its parent, and the voxels that a grid set points into */
    size_t users, last_lease;  /* the cache's lock guards these and the three flags */
    bool is_listed, is_reused; /* it is in the search tree; more than one lease has used it */

    pthread_mutex_t build_lock; /* held while the item is built; other threads wait for it */
    bool is_built;
    size_t bytes;
    uint64_t stamp; /* a hash of the inodes, sizes and change times of a header's files */
    mv_dataset dataset;
    mv_grid_set set;
    void *computed;
} item;

struct mv_volume_cache {
    pthread_mutex_t lock;
    void *tree;   /* the tsearch tree of the items that can still be found */
    item *newest; /* the head of the list of all items */
    /* `serials` and `leases` are the last numbers given out. */
    size_t budget, bytes, serials, leases;
};

struct mv_cache_lease {
    mv_volume_cache *cache;
    mv_file_guard *guard;
    size_t number;
    item **items;
    size_t count, capacity;
};

#define ITEM_OF(pointer, member) ((item *)((char *)(pointer)-offsetof(item, member)))

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(item_key));
}

static void unlist(mv_volume_cache *cache, item *it) {
    if (it->is_listed)
        tdelete(it, &cache->tree, compare_keys);
    it->is_listed = false;
}

static void discard(mv_volume_cache *cache, item *it) {
    unlist(cache, it);
    if (it->key.kind == VOXELS)
        mv_buffer_release(&it->holds[0]->dataset.voxels.buffer);
    for (size_t i = 0; i < MV_COUNT(it->holds); i++)
        if (it->holds[i])
            it->holds[i]->users--;
    cache->bytes -= it->bytes;
    free(it->computed);
    mv_grid_set_release(&it->set);
    mv_dataset_release(&it->dataset);
    pthread_mutex_destroy(&it->build_lock);
    free(it);
}

/* Discards the unused items that were last acquired before lease `before_lease`. Discarding one may
 * leave the items that it held unused, so this repeats until nothing changes. */
static void discard_unused(mv_volume_cache *cache, size_t before_lease, bool keeps_reused) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (item **link = &cache->newest; *link;) {
            item *it = *link;
            if (it->users || it->last_lease >= before_lease ||
                (keeps_reused && it->is_reused && it->is_built)) {
                link = &it->next;
            } else {
                *link = it->next;
                discard(cache, it);
                has_changed = true;
            }
        }
    }
}

/* Evicts the least recently used items until `wanted` more bytes fit, or only items in use are
 * left. The caller holds the cache's lock. */
static void evict(mv_volume_cache *cache, size_t wanted) {
    if (cache->leases > LEASES_UNTIL_EVICTION)
        discard_unused(cache, cache->leases - LEASES_UNTIL_EVICTION, true);
    for (size_t age = cache->leases; cache->bytes + wanted > cache->budget; age /= 2) {
        discard_unused(cache, cache->leases + 1 - age, false);
        if (!age)
            break;
    }
}

static item *add_item(mv_volume_cache *cache, const item_key *key, item *parent, mv_error *error) {
    item *it = mv_alloc(1, sizeof *it, error);
    if (!it)
        return NULL;
    *it = (item){*key, ++cache->serials, cache->newest, {parent}, .is_listed = true};
    if (!tsearch(it, &cache->tree, compare_keys)) {
        free(it);
        mv_fail_memory(error, sizeof *it);
        return NULL;
    }
    pthread_mutex_init(&it->build_lock, NULL);
    if (parent)
        parent->users++;
    return cache->newest = it;
}

/* Finds or adds the item with this key, adds it to the lease, and returns it with its `build_lock`
 * held. The item may not be built yet. *is_first is set unless this lease was also the last to
 * acquire the item. */
static item *acquire_item(mv_cache_lease *lease, item_key key, item *parent, bool *is_first,
                          mv_error *error) {
    mv_volume_cache *cache = lease->cache;
    key.parent = parent ? parent->serial : 0;
    pthread_mutex_lock(&cache->lock);
    item *const *found = tfind(&key, &cache->tree, compare_keys), *it = NULL;
    if (mv_reserve((void *)&lease->items, &lease->capacity, lease->count + 1, sizeof(item *),
                   error))
        it = found ? *found : add_item(cache, &key, parent, error);
    if (it) {
        *is_first = it->last_lease != lease->number;
        it->is_reused |= it->last_lease && *is_first;
        it->last_lease = lease->number;
        it->users++;
        lease->items[lease->count++] = it;
    }
    pthread_mutex_unlock(&cache->lock);
    if (it)
        pthread_mutex_lock(&it->build_lock);
    return it;
}

/* Records whether the item was built, and releases its `build_lock`. Returns `is_built`. */
static bool finish_item(mv_volume_cache *cache, item *it, bool is_built, size_t bytes) {
    pthread_mutex_lock(&cache->lock);
    if (is_built && !it->is_built) {
        it->is_built = true;
        cache->bytes += it->bytes = bytes + sizeof *it;
    }
    pthread_mutex_unlock(&cache->lock);
    pthread_mutex_unlock(&it->build_lock);
    return is_built;
}

static uint64_t stamp_with(uint64_t stamp, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    const uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size,
                              (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return MV_HASH(stamp, facts);
}

static uint64_t stamp_of(const mv_dataset *dataset) {
    uint64_t stamp = stamp_with(0, dataset->path);
    if (dataset->header.metadata_file)
        stamp = stamp_with(stamp, dataset->header.metadata_file);
    for (size_t i = 0; i < dataset->header.payload.file_count; i++)
        stamp = stamp_with(stamp, dataset->header.payload.files[i]);
    return stamp;
}

static bool make_header_key(const char *path, const mv_read_options *options, item_key *key,
                            mv_error *error) {
    char *folder = mv_path_beside(path, ".", error);
    struct stat of_file = {0}, of_folder = {0};
    /* All missing files get the same key, but their item is never built. */
    if (folder && stat(path, &of_file) == 0)
        stat(folder, &of_folder);
    mv_raw_layout layout = options->raw;
    *key = (item_key){HEADER,
                      .words = {of_file.st_dev, of_file.st_ino, of_folder.st_dev, of_folder.st_ino,
                                layout.size[0], layout.size[1], layout.size[2], layout.type,
                                layout.big_endian, layout.has_offset + layout.offset,
                                layout.channels, options->has_series + options->series}};
    if (options->memory.voxels) {
        const size_t words[4] = {SIZE_MAX, (size_t)options->memory.voxels, options->memory.size,
                                 options->memory.version};
        memcpy(key->words, words, sizeof words);
    }
    free(folder);
    return folder != NULL;
}

const mv_dataset *mv_cache_acquire_dataset(mv_cache_lease *lease, const char *path,
                                           const mv_read_options *options, mv_error *error) {
    item_key key;
    if (!make_header_key(path, options, &key, error))
        return NULL;
    bool is_first;
    item *it = acquire_item(lease, key, NULL, &is_first, error);
    while (it && it->is_built && is_first && stamp_of(&it->dataset) != it->stamp) {
        pthread_mutex_lock(&lease->cache->lock);
        unlist(lease->cache, it);
        it->is_reused = false;
        pthread_mutex_unlock(&lease->cache->lock);
        pthread_mutex_unlock(&it->build_lock);
        it = acquire_item(lease, key, NULL, &is_first, error);
    }
    if (!it)
        return NULL;
    bool ok = it->is_built;
    if (!ok) {
        mv_dataset_release(&it->dataset);
        ok = mv_dataset_open(lease->guard, &it->dataset, path, options, error);
        it->stamp = ok ? stamp_of(&it->dataset) : 0;
    }
    return finish_item(lease->cache, it, ok, 0) ? &it->dataset : NULL;
}

static item *acquire_voxels(mv_cache_lease *lease, item *header, const mv_context *context,
                            mv_error *error) {
    bool is_first;
    item *it = acquire_item(lease, (item_key){.kind = VOXELS}, header, &is_first, error);
    if (!it)
        return NULL;
    size_t bytes = mv_header_bytes(&header->dataset.header);
    bool ok = it->is_built;
    if (!ok) {
        pthread_mutex_lock(&lease->cache->lock);
        if (lease->cache->budget)
            evict(lease->cache, bytes);
        pthread_mutex_unlock(&lease->cache->lock);
        mv_buffer_release(&header->dataset.voxels.buffer);
        ok = mv_dataset_load(&header->dataset, context, error);
    }
    return finish_item(lease->cache, it, ok, bytes) ? it : NULL;
}

/* Finishes the item of a grid set that was built from `voxels`, which may be NULL. The item keeps
 * `voxels` alive if any of its grids points into them. */
static const mv_grid_set *store_grid_set(mv_volume_cache *cache, item *it, item *voxels, bool ok) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; ok && i < it->set.count; i++) {
        it->set.grids[i].serial = ++cache->serials;
        if (voxels && !it->set.grids[i].copy.bytes && !it->holds[1])
            (it->holds[1] = voxels)->users++;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!ok)
        mv_grid_set_release(&it->set);
    return finish_item(cache, it, ok, mv_grid_set_bytes(&it->set)) ? &it->set : NULL;
}

const mv_grid_set *mv_cache_acquire_grids(mv_cache_lease *lease, const mv_dataset *dataset,
                                          mv_pick pick, mv_grid_form form,
                                          const mv_context *context, mv_error *error) {
    item_key key = {
        GRID_SET, .words = {pick.channel, pick.time, pick.is_magnitude, pick.is_all_layers, form}};
    bool is_first;
    item *header = ITEM_OF(dataset, dataset),
         *it = acquire_item(lease, key, header, &is_first, error);
    if (!it || it->is_built)
        return it && finish_item(lease->cache, it, true, 0) ? &it->set : NULL;
    item *voxels = acquire_voxels(lease, header, context, error);
    return store_grid_set(lease->cache, it, voxels,
                          voxels &&
                              mv_grid_set_pick(&it->set, dataset, pick, form, context, error));
}

const mv_grid_set *mv_cache_acquire_derived(mv_cache_lease *lease, const mv_grid_set *source,
                                            mv_derivation derivation, const mv_context *context,
                                            mv_error *error) {
    bool is_first;
    item *it = acquire_item(lease, (item_key){DERIVED, .words = {derivation}}, ITEM_OF(source, set),
                            &is_first, error);
    if (!it || it->is_built)
        return it && finish_item(lease->cache, it, true, 0) ? &it->set : NULL;
    return store_grid_set(lease->cache, it, NULL,
                          mv_grid_set_derive(&it->set, source, derivation, context, error));
}

const void *mv_cache_compute(mv_cache_lease *lease, const mv_computation *wanted, size_t *serial,
                             mv_error *error) {
    item_key key = {COMPUTED, .words = {(size_t)wanted->compute, wanted->size, wanted->input_hash}};
    bool is_first;
    item *it = acquire_item(lease, key, NULL, &is_first, error);
    if (!it)
        return NULL;
    bool ok = it->is_built;
    if (!ok) {
        free(it->computed);
        it->computed = mv_alloc(wanted->size + MV_BUFFER_SLACK, 1, error);
        ok = it->computed && wanted->compute(wanted->user, it->computed, error);
    }
    if (serial)
        *serial = it->serial;
    return finish_item(lease->cache, it, ok, wanted->size) ? it->computed : NULL;
}

size_t mv_lease_serial(const mv_cache_lease *lease) {
    return lease->number;
}

mv_cache_lease *mv_lease_open(const mv_context *context, mv_error *error) {
    mv_volume_cache *cache = context->shared.cache;
    mv_cache_lease *lease = mv_alloc(1, sizeof *lease, error);
    pthread_mutex_lock(&cache->lock);
    if (lease)
        *lease = (mv_cache_lease){cache, context->shared.guard, .number = ++cache->leases};
    pthread_mutex_unlock(&cache->lock);
    return lease;
}

static void release_items(mv_cache_lease *lease, bool only_voxels) {
    pthread_mutex_lock(&lease->cache->lock);
    size_t kept = 0;
    for (size_t i = 0; i < lease->count; i++) {
        if (only_voxels && lease->items[i]->key.kind != VOXELS)
            lease->items[kept++] = lease->items[i];
        else
            lease->items[i]->users--;
    }
    lease->count = kept;
    evict(lease->cache, 0);
    pthread_mutex_unlock(&lease->cache->lock);
}

void mv_lease_release_voxels(mv_cache_lease *lease) {
    release_items(lease, true);
}

void mv_lease_close(mv_cache_lease *lease) {
    if (!lease)
        return;
    release_items(lease, false);
    free((void *)lease->items);
    free(lease);
}

mv_volume_cache *mv_volume_cache_create(size_t budget, mv_error *error) {
    mv_volume_cache *cache = mv_alloc(1, sizeof *cache, error);
    if (cache)
        *cache = (mv_volume_cache){PTHREAD_MUTEX_INITIALIZER, .budget = budget};
    return cache;
}

void mv_volume_cache_destroy(mv_volume_cache *cache) {
    if (cache)
        discard_unused(cache, SIZE_MAX, false);
    free(cache);
}
