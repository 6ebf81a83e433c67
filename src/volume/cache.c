#include "volume/cache.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "base/array_table.h"
#include "base/hash.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/chunk_files.h"

/* An item that only one figure has used is evicted after this many more uses, so that a batch over
 * thousands of subjects takes no more memory than one over a few. */
enum { USES_UNTIL_EVICTION = 8 };

enum { FILES_PER_TASK = 128 }; /* how many mapped files a thread checks at a time */

typedef enum { HEADER, VOXELS, GRID_SET, KEYED_SET, DERIVED, COMPUTED } item_kind;

/* Keys are compared with memcmp. */
typedef struct {
    size_t kind, parent; /* an item_kind, and the parent item's serial or 0 */
    /* For a header: the file's identity; that of its folder, against which its data files are
     * named; and the read options. For a grid set: the pick and the form. */
    size_t words[6];
} item_key;

/* Hashes of inodes, sizes and change times: of a dataset's files, and of its folder if it is one.
 */
typedef struct {
    uint64_t files, folder;
} dataset_stamp;

typedef struct item {
    item_key key; /* must come first: the search tree compares items as keys */
    size_t serial;
    TAILQ_ENTRY(item) links; /* its place in a queue, while it has no users */
    struct item *holds[2];  /* keeps alive its parent, and the voxels that a grid set points into */
    size_t users, last_use; /* the cache's lock guards these and the three flags */
    bool is_listed, is_reused; /* it is in the search tree; it has had more than one use */
    size_t last_checker;       /* for voxels, the last lease to count them among its mapped files */

    pthread_mutex_t build_lock; /* held while the item is built; other threads wait for it */
    pthread_mutex_t sets_lock;  /* for a header: that of mv_cache_lock_dataset */
    bool is_built;
    size_t bytes;
    dataset_stamp stamp; /* for a header, from before its voxels are read */
    /* For a header: the hash of its chunk files. It is 0 until its voxels are first read, since a
     * header alone must not cost a visit to each chunk. */
    _Atomic uint64_t chunk_stamp;
    mv_dataset dataset;
    mv_grid_set set;
    void *computed;
    void (*release_computed)(void *result);
} item;

typedef TAILQ_HEAD(item_queue, item) item_queue;

struct mv_volume_cache {
    pthread_mutex_t lock;
    void *tree; /* the tsearch tree of the items that can still be found */
    /* The items without users, the least recently used first. Those that are built and reused are
     * kept while there is room, and the others are on probation. */
    item_queue kept, on_probation;
    /* `serials`, `leases` and `uses` are the last numbers given out. */
    size_t budget, bytes, serials, leases, uses;
    size_t grown_budget; /* what mv_volume_cache_grow raises the budget to */
};

struct mv_cache_lease {
    mv_volume_cache *cache;
    mv_context context; /* for reading headers */
    size_t number, use; /* the leases of one figure are one use of the cache */
    item **items;
    size_t count, capacity;
    size_t mapped_count; /* the first items are one grid set for each mapped file */
    size_t spare_bytes;  /* of the budget, which mv_cache_make_room frees too */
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

static item_queue *queue_of(mv_volume_cache *cache, const item *it) {
    return it->is_reused && it->is_built ? &cache->kept : &cache->on_probation;
}

static void retain(mv_volume_cache *cache, item *it) {
    if (!it->users++)
        TAILQ_REMOVE(queue_of(cache, it), it, links);
}

/* An item that `is_old` goes to the front of its queue, to be evicted next. */
static void release(mv_volume_cache *cache, item *it, bool is_old) {
    if (--it->users)
        return;
    item_queue *queue = queue_of(cache, it);
    if (is_old)
        TAILQ_INSERT_HEAD(queue, it, links);
    else
        TAILQ_INSERT_TAIL(queue, it, links);
}

static void free_computed(item *it) {
    if (it->computed && it->release_computed)
        it->release_computed(it->computed);
    free(it->computed);
}

static void discard_first(mv_volume_cache *cache, item_queue *queue) {
    item *it = TAILQ_FIRST(queue);
    TAILQ_REMOVE(queue, it, links);
    unlist(cache, it);
    if (it->key.kind == VOXELS)
        mv_dataset_unload(&it->holds[0]->dataset);
    for (size_t i = 0; i < MV_COUNT(it->holds); i++)
        if (it->holds[i])
            release(cache, it->holds[i], it->holds[i]->last_use <= it->last_use);
    cache->bytes -= it->bytes;
    free_computed(it);
    mv_grid_set_release(&it->set);
    mv_dataset_release(&it->dataset);
    pthread_mutex_destroy(&it->build_lock);
    pthread_mutex_destroy(&it->sets_lock);
    free(it);
}

/* Discards the least recently used item that has no users. False if there is none. */
static bool discard_oldest(mv_volume_cache *cache) {
    const item *kept = TAILQ_FIRST(&cache->kept), *other = TAILQ_FIRST(&cache->on_probation);
    if (!kept && !other)
        return false;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE changes the head
    bool is_kept_older = !other || (kept && kept->last_use < other->last_use);
    discard_first(cache, is_kept_older ? &cache->kept : &cache->on_probation);
    return true;
}

/* Evicts the least recently used items until `wanted` more bytes fit, or only items in use are
 * left. The caller holds the cache's lock. */
static void evict(mv_volume_cache *cache, size_t wanted) {
    for (const item *it; (it = TAILQ_FIRST(&cache->on_probation)) &&
                         // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): as in discard_oldest
                         it->last_use + USES_UNTIL_EVICTION < cache->uses;)
        discard_first(cache, &cache->on_probation);
    while (cache->bytes + wanted > cache->budget && discard_oldest(cache))
        continue;
}

/* The new item has one user. */
static item *add_item(mv_volume_cache *cache, const item_key *key, item *parent, mv_error *error) {
    item *it = mv_alloc(1, sizeof *it, error);
    if (!it)
        return NULL;
    *it = (item){*key, ++cache->serials, .holds = {parent}, .users = 1, .is_listed = true};
    if (!tsearch(it, &cache->tree, compare_keys)) {
        free(it);
        mv_fail_memory(error, sizeof *it);
        return NULL;
    }
    pthread_mutex_init(&it->build_lock, NULL);
    pthread_mutex_init(&it->sets_lock, NULL);
    if (parent)
        retain(cache, parent);
    return it;
}

/* Finds or adds the item with this key, adds it to the lease, and returns it with its `build_lock`
 * held. The item may not be built yet. *is_first is set unless the item was last acquired in this
 * lease's use. */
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
        if (found)
            retain(cache, it);
        *is_first = it->last_use != lease->use;
        it->is_reused |= it->last_use && *is_first;
        it->last_use = lease->use;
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

static void add_to_stamp(dataset_stamp *stamp, const struct stat *status) {
    uint64_t *hash = S_ISDIR(status->st_mode) ? &stamp->folder : &stamp->files;
    *hash = mv_hash_version(*hash, status);
}

static void add_path_to_stamp(dataset_stamp *stamp, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    add_to_stamp(stamp, &status);
}

static dataset_stamp stamp_of(const mv_dataset *dataset) {
    dataset_stamp stamp = {0};
    if (dataset->is_in_memory)
        return stamp;
    add_path_to_stamp(&stamp, dataset->path);
    if (dataset->header.metadata_file)
        add_path_to_stamp(&stamp, dataset->header.metadata_file);
    for (size_t i = 0; i < dataset->header.payload.file_count; i++)
        add_path_to_stamp(&stamp, dataset->header.payload.files[i]);
    return stamp;
}

static uint64_t version_of(void *user, const char *path, const struct stat *file) {
    (void)user;
    (void)path;
    return mv_hash_version(0, file);
}

static uint64_t stamp_chunks(const item *header) {
    return mv_hash_chunk_files(&header->dataset.header.payload, version_of, NULL);
}

static bool have_chunks_changed(const item *header) {
    return header->chunk_stamp && stamp_chunks(header) != header->chunk_stamp;
}

static bool is_stale(const item *header) {
    dataset_stamp now = stamp_of(&header->dataset);
    return now.files != header->stamp.files || now.folder != header->stamp.folder ||
           have_chunks_changed(header);
}

/* Reads a header and stamps it. `found` is the stamp that `path` had when the key was made. */
static bool read_header(const mv_context *context, item *it, const char *path,
                        const mv_read_options *options, dataset_stamp found, mv_error *error) {
    mv_dataset_release(&it->dataset);
    if (!mv_dataset_open(context, &it->dataset, path, options, error))
        return false;
    it->stamp = stamp_of(&it->dataset);
    dataset_stamp now = {0};
    add_path_to_stamp(&now, path);
    return options->array || now.files == found.files || mv_input_fail_changed(error);
}

/* The voxels must come from the files that the header was read from, so here a file that was
 * replaced by a rename is an error too. A folder may gain other files meanwhile, such as outputs.
 */
static bool load_voxels(item *header, const mv_context *context, mv_error *error) {
    mv_dataset_unload(&header->dataset);
    if (!header->chunk_stamp)
        header->chunk_stamp = stamp_chunks(header);
    bool ok = mv_dataset_load(&header->dataset, context, error);
    return stamp_of(&header->dataset).files == header->stamp.files && !have_chunks_changed(header)
               ? ok
               : mv_input_fail_changed(error);
}

static bool make_header_key(const mv_context *context, const char *path,
                            const mv_read_options *options, item_key *key, dataset_stamp *stamp,
                            mv_error *error) {
    char *folder = mv_path_beside(path, ".", error);
    struct stat of_file = {0}, of_folder = {0};
    /* All missing files get the same key, but their item is never built. */
    if (folder && stat(path, &of_file) == 0)
        stat(folder, &of_folder);
    add_to_stamp(stamp, &of_file);

    *key = (item_key){HEADER, .words = {of_file.st_dev, of_file.st_ino, of_folder.st_dev,
                                        of_folder.st_ino, mv_hash_read_options(0, options)}};
    if (options->array) {
        const mv_named_array *array = mv_array_table_find(context->shared.arrays, options->array);
        const size_t words[4] = {SIZE_MAX, array ? array->version : 0};
        memcpy(key->words, words, sizeof words);
    }
    free(folder);
    return folder != NULL;
}

const mv_dataset *mv_cache_acquire_dataset(mv_cache_lease *lease, const char *path,
                                           const mv_read_options *options, mv_error *error) {
    item_key key;
    dataset_stamp found = {0};
    if (!make_header_key(&lease->context, path, options, &key, &found, error))
        return NULL;
    bool is_first;
    item *it = acquire_item(lease, key, NULL, &is_first, error);
    while (it && it->is_built && is_first && is_stale(it)) {
        pthread_mutex_lock(&lease->cache->lock);
        unlist(lease->cache, it);
        it->is_reused = false;
        pthread_mutex_unlock(&lease->cache->lock);
        pthread_mutex_unlock(&it->build_lock);
        it = acquire_item(lease, key, NULL, &is_first, error);
    }
    if (!it)
        return NULL;
    bool ok = it->is_built || read_header(&lease->context, it, path, options, found, error);
    return finish_item(lease->cache, it, ok, 0) ? &it->dataset : NULL;
}

void mv_cache_make_room(mv_cache_lease *lease, size_t bytes) {
    pthread_mutex_lock(&lease->cache->lock);
    if (lease->cache->budget)
        evict(lease->cache, bytes + lease->spare_bytes);
    pthread_mutex_unlock(&lease->cache->lock);
}

void mv_lease_leave_room(mv_cache_lease *lease, size_t bytes) {
    lease->spare_bytes = bytes;
}

static item *acquire_voxels(mv_cache_lease *lease, item *header, const mv_context *context,
                            mv_error *error) {
    bool is_first;
    item *it = acquire_item(lease, (item_key){.kind = VOXELS}, header, &is_first, error);
    if (!it)
        return NULL;
    size_t bytes = mv_dataset_bytes(&header->dataset);
    bool ok = it->is_built;
    if (!ok) {
        mv_cache_make_room(lease, bytes);
        ok = load_voxels(header, context, error);
    }
    return finish_item(lease->cache, it, ok, bytes) ? it : NULL;
}

/* Finishes the item of a grid set that was built from `voxels`, which may be NULL. The item keeps
 * `voxels` alive if any of its grids points into them. */
static const mv_grid_set *store_grid_set(mv_volume_cache *cache, item *it, item *voxels, bool ok) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; ok && i < it->set.count; i++) {
        mv_grid *grid = &it->set.grids[i];
        grid->serial = ++cache->serials;
        for (size_t b = 0; !grid->borrows_blocks && b < grid->block_count; b++)
            grid->blocks[b].serial = ++cache->serials;
        if (voxels && grid->voxels && !grid->copy.bytes && !it->holds[1])
            retain(cache, it->holds[1] = voxels);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!ok)
        mv_grid_set_release(&it->set);
    return finish_item(cache, it, ok, mv_grid_set_bytes(&it->set)) ? &it->set : NULL;
}

/* The version of all the chunks that a pick's part is read from. False if they cannot fit. */
static bool find_part_version(const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                              uint64_t *version, mv_error *error) {
    *version = MV_HASH(0, pick.part);
    for (size_t left = mv_grid_set_channels(&dataset->header, pick, form); left;
         left--, pick.channel++) {
        mv_box box = mv_box_of_pick(&dataset->header, pick);
        if (!mv_dataset_check_box(dataset, &box, error))
            return false;
        uint64_t own = mv_dataset_version_of_box(dataset, &box);
        *version = MV_HASH(*version, own);
    }
    return true;
}

/* A part is read straight into its grids, so it needs no item for the dataset's voxels. */
static bool read_part(item *it, const item *header, mv_pick pick, mv_grid_form form,
                      uint64_t version, const mv_context *context, mv_error *error) {
    bool ok = mv_grid_set_pick(&it->set, &header->dataset, pick, form, context, error);
    uint64_t now;
    mv_error ignored;
    bool is_same =
        !find_part_version(&header->dataset, pick, form, &now, &ignored) || now == version;
    return is_same && stamp_of(&header->dataset).files == header->stamp.files
               ? ok
               : mv_input_fail_changed(error);
}

const mv_grid_set *mv_cache_acquire_grids(mv_cache_lease *lease, const mv_dataset *dataset,
                                          mv_pick pick, mv_grid_form form,
                                          const mv_context *context, mv_error *error) {
    uint64_t version = 0;
    if (pick.part.size[0] && !find_part_version(dataset, pick, form, &version, error))
        return NULL;
    item_key key = {GRID_SET,
                    .words = {pick.channel, pick.time, pick.is_magnitude,
                              2U * pick.is_all_layers + pick.keeps_blocks, form, version}};
    bool is_first;
    item *header = ITEM_OF(dataset, dataset),
         *it = acquire_item(lease, key, header, &is_first, error);
    if (!it || it->is_built)
        return it && finish_item(lease->cache, it, true, 0) ? &it->set : NULL;
    if (pick.part.size[0])
        return store_grid_set(lease->cache, it, NULL,
                              read_part(it, header, pick, form, version, context, error));
    item *voxels = acquire_voxels(lease, header, context, error);
    bool ok = voxels && mv_grid_set_pick(&it->set, dataset, pick, form, context, error);
    if (voxels && !mv_dataset_check_files(dataset, error))
        ok = dataset->multiblock ? false : mv_input_fail_changed(error); /* the caller names it */
    return store_grid_set(lease->cache, it, voxels, ok);
}

static item *acquire_keyed_set(mv_cache_lease *lease, const mv_dataset *dataset, uint64_t key,
                               mv_error *error) {
    bool is_first;
    return acquire_item(lease, (item_key){KEYED_SET, .words = {key}}, ITEM_OF(dataset, dataset),
                        &is_first, error);
}

bool mv_cache_find_set(mv_cache_lease *lease, const mv_dataset *dataset, uint64_t key,
                       const mv_grid_set **found, mv_error *error) {
    item *it = acquire_keyed_set(lease, dataset, key, error);
    *found = it && finish_item(lease->cache, it, it->is_built, 0) ? &it->set : NULL;
    return it != NULL;
}

const mv_grid_set *mv_cache_add_set(mv_cache_lease *lease, const mv_dataset *dataset, uint64_t key,
                                    mv_grid_set *set, mv_error *error) {
    item *it = acquire_keyed_set(lease, dataset, key, error);
    if (!it || it->is_built) {
        mv_grid_set_release(set);
        return it && finish_item(lease->cache, it, true, 0) ? &it->set : NULL;
    }
    it->set = *set;
    *set = (mv_grid_set){0};
    return store_grid_set(lease->cache, it, NULL, true);
}

void mv_cache_lock_dataset(const mv_dataset *dataset) {
    pthread_mutex_lock(&ITEM_OF(dataset, dataset)->sets_lock);
}

void mv_cache_unlock_dataset(const mv_dataset *dataset) {
    pthread_mutex_unlock(&ITEM_OF(dataset, dataset)->sets_lock);
}

const mv_grid_set *mv_cache_acquire_derived(mv_cache_lease *lease, const mv_grid_set *source,
                                            mv_derivation derivation, const mv_context *context,
                                            mv_error *error) {
    bool is_first;
    item *it = acquire_item(
        lease,
        (item_key){DERIVED, .words = {derivation.kind,
                                      MV_HASH(MV_HASH(0, derivation.sigma), derivation.kept)}},
        ITEM_OF(source, set), &is_first, error);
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
        free_computed(it);
        it->release_computed = wanted->release;
        it->computed = mv_alloc(wanted->size + MV_BUFFER_SLACK, 1, error);
        ok = it->computed && wanted->compute(wanted->user, it->computed, error);
        if (ok && wanted->is_grid)
            ((mv_grid *)it->computed)->serial = it->serial;
    }
    if (serial)
        *serial = it->serial;
    size_t bytes = wanted->size + (ok && wanted->bytes_of ? wanted->bytes_of(it->computed) : 0);
    return finish_item(lease->cache, it, ok, bytes) ? it->computed : NULL;
}

const mv_context *mv_lease_context(const mv_cache_lease *lease) {
    return &lease->context;
}

size_t mv_lease_serial(const mv_cache_lease *lease) {
    return lease->number;
}

mv_cache_lease *mv_lease_open_with(const mv_context *context, const mv_cache_lease *sibling,
                                   mv_error *error) {
    mv_volume_cache *cache = context->shared.cache;
    mv_cache_lease *lease = mv_alloc(1, sizeof *lease, error);
    pthread_mutex_lock(&cache->lock);
    if (lease)
        *lease = (mv_cache_lease){cache, *context, ++cache->leases,
                                  .use = sibling ? sibling->use : ++cache->uses};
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
            release(lease->cache, lease->items[i], false);
    }
    lease->count = kept;
    evict(lease->cache, 0);
    pthread_mutex_unlock(&lease->cache->lock);
}

static const mv_buffer *buffer_of(const item *voxels) {
    return &voxels->holds[0]->dataset.voxels.buffer;
}

/* Moves one grid set for each mapped file to the front of the lease's items. */
static void find_mapped_files(mv_cache_lease *lease) {
    pthread_mutex_lock(&lease->cache->lock);
    for (size_t i = lease->mapped_count; i < lease->count; i++) {
        item *it = lease->items[i], *voxels = it->holds[1];
        if (!voxels || !buffer_of(voxels)->file || voxels->last_checker == lease->number)
            continue;
        voxels->last_checker = lease->number;
        lease->items[i] = lease->items[lease->mapped_count];
        lease->items[lease->mapped_count++] = it;
    }
    pthread_mutex_unlock(&lease->cache->lock);
}

void mv_lease_release_voxels(mv_cache_lease *lease) {
    release_items(lease, true);
    find_mapped_files(lease);
}

static bool check_some_files(void *user, size_t task, int worker, mv_error *error) {
    (void)worker;
    const mv_cache_lease *lease = user;
    size_t first = task * FILES_PER_TASK;
    for (size_t i = first; i < first + FILES_PER_TASK && i < lease->mapped_count; i++)
        if (!mv_buffer_check(buffer_of(lease->items[i]->holds[1]), error))
            return false;
    return true;
}

bool mv_lease_check_files(const mv_cache_lease *lease, const mv_context *context, mv_error *error) {
    return mv_parallel_for(context, mv_divide_up(lease->mapped_count, FILES_PER_TASK),
                           check_some_files, (void *)lease, error);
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
    if (!cache)
        return NULL;
    *cache = (mv_volume_cache){PTHREAD_MUTEX_INITIALIZER, .budget = budget};
    TAILQ_INIT(&cache->kept);
    TAILQ_INIT(&cache->on_probation);
    return cache;
}

size_t mv_volume_cache_budget(mv_volume_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    size_t budget = cache->budget;
    pthread_mutex_unlock(&cache->lock);
    return budget;
}

void mv_volume_cache_allow_growth(mv_volume_cache *cache, size_t budget) {
    cache->grown_budget = budget;
}

void mv_volume_cache_grow(mv_volume_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    cache->budget = mv_larger(cache->budget, cache->grown_budget);
    pthread_mutex_unlock(&cache->lock);
}

void mv_volume_cache_destroy(mv_volume_cache *cache) {
    while (cache && discard_oldest(cache))
        continue;
    free(cache);
}
