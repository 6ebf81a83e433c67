#include "volume/cache.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

/* What only one scene has used goes after this many more, so that a run over thousands of subjects
 * takes no more memory than one over a few. */
enum { LEASES_UNTIL_EVICTION = 8 };

typedef enum { HEADER, VOXELS, GRID_SET, DERIVED, COMPUTED } item_kind;

/* Compared as bytes. */
typedef struct {
    size_t kind, parent; /* the parent's serial */
    /* Of a header: the file; its folder, from which it names its data files; how it is read. Of a
     * stack: the pick and the form. */
    size_t words[12];
} item_key;

typedef struct item {
    item_key key; /* first, for the tree */
    size_t serial;
    struct item *next;        /* the one made before it */
    struct item *holds[2];    /* its parent, and the voxels that a stack points into */
    size_t users, last_lease; /* these, and the three flags, are under the shelf's lock */
    bool is_listed, is_reused;
    unsigned reported;

    pthread_mutex_t making;
    bool is_made;
    size_t bytes;
    uint64_t stamp; /* of a header's files */
    mv_dataset dataset;
    mv_grid_set set;
    void *computed;
} item;

struct mv_volume_cache {
    pthread_mutex_t lock;
    void *tree;
    item *newest;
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
    pthread_mutex_destroy(&it->making);
    free(it);
}

/* An item that goes may leave those that it held unused, so this sweeps until none does. */
static void discard_unused(mv_volume_cache *cache, size_t before_lease, bool spares_reused) {
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (item **link = &cache->newest; *link;) {
            item *it = *link;
            if (it->users || it->last_lease >= before_lease ||
                (spares_reused && it->is_reused && it->is_made)) {
                link = &it->next;
            } else {
                *link = it->next;
                discard(cache, it);
                goes_on = true;
            }
        }
    }
}

/* Under the lock. Leaves room for `wanted` bytes more, the longest unused going first. */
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
    pthread_mutex_init(&it->making, NULL);
    if (parent)
        parent->users++;
    return cache->newest = it;
}

/* The item, made or not, with its `making` locked. *is_first says whether this loan is new to it.
 */
static item *take(mv_cache_lease *lease, item_key key, item *parent, bool *is_first,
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
        pthread_mutex_lock(&it->making);
    return it;
}

/* Ends the making of an item, which may have failed. */
static bool finish_item(mv_volume_cache *cache, item *it, bool is_made, size_t bytes) {
    pthread_mutex_lock(&cache->lock);
    if (is_made && !it->is_made) {
        it->is_made = true;
        cache->bytes += it->bytes = bytes + sizeof *it;
    }
    pthread_mutex_unlock(&cache->lock);
    pthread_mutex_unlock(&it->making);
    return is_made;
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
    for (size_t i = 0; i < dataset->header.payload.file_count; i++)
        stamp = stamp_with(stamp, dataset->header.payload.files[i]);
    return stamp;
}

static bool identify(const char *path, const mv_read_options *options, item_key *key,
                     mv_error *error) {
    char *folder = mv_path_beside(path, ".", error);
    struct stat of_file = {0}, of_folder = {0};
    /* Files that are not there share a key, but never get made. */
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
    if (!identify(path, options, &key, error))
        return NULL;
    bool is_first;
    item *it = take(lease, key, NULL, &is_first, error);
    while (it && it->is_made && is_first && stamp_of(&it->dataset) != it->stamp) {
        pthread_mutex_lock(&lease->cache->lock);
        unlist(lease->cache, it);
        it->is_reused = false;
        pthread_mutex_unlock(&lease->cache->lock);
        pthread_mutex_unlock(&it->making);
        it = take(lease, key, NULL, &is_first, error);
    }
    if (!it)
        return NULL;
    bool ok = it->is_made;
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
    item *it = take(lease, (item_key){.kind = VOXELS}, header, &is_first, error);
    if (!it)
        return NULL;
    size_t bytes = mv_header_bytes(&header->dataset.header);
    bool ok = it->is_made;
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

/* Ends the making of a stack from `voxels`, which may be NULL. */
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
    item *header = ITEM_OF(dataset, dataset), *it = take(lease, key, header, &is_first, error);
    if (!it || it->is_made)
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
    item *it = take(lease, (item_key){DERIVED, .words = {derivation}}, ITEM_OF(source, set),
                    &is_first, error);
    if (!it || it->is_made)
        return it && finish_item(lease->cache, it, true, 0) ? &it->set : NULL;
    return store_grid_set(lease->cache, it, NULL,
                          mv_grid_set_derive(&it->set, source, derivation, context, error));
}

const void *mv_cache_compute(mv_cache_lease *lease, const mv_computation *wanted, size_t *serial,
                             mv_error *error) {
    item_key key = {COMPUTED, .words = {(size_t)wanted->compute, wanted->size, wanted->input_hash}};
    bool is_first;
    item *it = take(lease, key, NULL, &is_first, error);
    if (!it)
        return NULL;
    bool ok = it->is_made;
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

bool mv_lease_first_report(mv_cache_lease *lease, const mv_dataset *dataset, int topic) {
    item *it = ITEM_OF(dataset, dataset);
    pthread_mutex_lock(&lease->cache->lock);
    bool is_first = !(it->reported >> topic & 1);
    it->reported |= 1U << topic;
    pthread_mutex_unlock(&lease->cache->lock);
    return is_first;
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

void mv_lease_release_sources(mv_cache_lease *lease) {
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
