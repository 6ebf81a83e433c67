#include "volume/shelf.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hashes.h"
#include "base/memory.h"
#include "base/text.h"

/* What only one scene has used goes after this many more, so that a run over thousands of subjects
 * takes no more memory than one over a few. */
enum { LOANS_TO_PROVE = 8 };

typedef enum { HEADER, VOXELS, STACK, DERIVED, COMPUTED } item_kind;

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
    struct item *next;       /* the one made before it */
    struct item *holds[2];   /* its parent, and the voxels that a stack points into */
    size_t users, last_loan; /* these, and the three flags, are under the shelf's lock */
    bool is_listed, is_reused;
    unsigned told;

    pthread_mutex_t making;
    bool is_made;
    size_t bytes;
    uint64_t stamp; /* of a header's files */
    mv_dataset dataset;
    mv_stack stack;
    void *computed;
} item;

struct mv_volume_cache {
    pthread_mutex_t lock;
    void *tree;
    item *newest;
    size_t budget, bytes, serials, loans;
};

struct mv_cache_lease {
    mv_volume_cache *shelf;
    mv_file_guard *guard;
    size_t number;
    item **items;
    size_t count, capacity;
};

#define ITEM_OF(pointer, member) ((item *)((char *)(pointer)-offsetof(item, member)))

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(item_key));
}

static void unlist(mv_volume_cache *shelf, item *it) {
    if (it->is_listed)
        tdelete(it, &shelf->tree, compare_keys);
    it->is_listed = false;
}

static void discard(mv_volume_cache *shelf, item *it) {
    unlist(shelf, it);
    if (it->key.kind == VOXELS)
        mv_buffer_release(&it->holds[0]->dataset.voxels.buffer);
    for (size_t i = 0; i < MV_COUNT(it->holds); i++)
        if (it->holds[i])
            it->holds[i]->users--;
    shelf->bytes -= it->bytes;
    free(it->computed);
    mv_stack_release(&it->stack);
    mv_dataset_release(&it->dataset);
    pthread_mutex_destroy(&it->making);
    free(it);
}

/* An item that goes may leave those that it held unused, so this sweeps until none does. */
static void discard_unused(mv_volume_cache *shelf, size_t before_loan, bool spares_reused) {
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (item **link = &shelf->newest; *link;) {
            item *it = *link;
            if (it->users || it->last_loan >= before_loan ||
                (spares_reused && it->is_reused && it->is_made)) {
                link = &it->next;
            } else {
                *link = it->next;
                discard(shelf, it);
                goes_on = true;
            }
        }
    }
}

/* Under the lock. Leaves room for `wanted` bytes more, the longest unused going first. */
static void tidy(mv_volume_cache *shelf, size_t wanted) {
    if (shelf->loans > LOANS_TO_PROVE)
        discard_unused(shelf, shelf->loans - LOANS_TO_PROVE, true);
    for (size_t age = shelf->loans; shelf->bytes + wanted > shelf->budget; age /= 2) {
        discard_unused(shelf, shelf->loans + 1 - age, false);
        if (!age)
            break;
    }
}

static item *add_item(mv_volume_cache *shelf, const item_key *key, item *parent, mv_error *error) {
    item *it = mv_alloc(1, sizeof *it, error);
    if (!it)
        return NULL;
    *it = (item){*key, ++shelf->serials, shelf->newest, {parent}, .is_listed = true};
    if (!tsearch(it, &shelf->tree, compare_keys)) {
        free(it);
        mv_fail_memory(error, sizeof *it);
        return NULL;
    }
    pthread_mutex_init(&it->making, NULL);
    if (parent)
        parent->users++;
    return shelf->newest = it;
}

/* The item, made or not, with its `making` locked. *is_first says whether this loan is new to it.
 */
static item *take(mv_cache_lease *loan, item_key key, item *parent, bool *is_first,
                  mv_error *error) {
    mv_volume_cache *shelf = loan->shelf;
    key.parent = parent ? parent->serial : 0;
    pthread_mutex_lock(&shelf->lock);
    item *const *found = tfind(&key, &shelf->tree, compare_keys), *it = NULL;
    if (mv_reserve((void *)&loan->items, &loan->capacity, loan->count + 1, sizeof(item *), error))
        it = found ? *found : add_item(shelf, &key, parent, error);
    if (it) {
        *is_first = it->last_loan != loan->number;
        it->is_reused |= it->last_loan && *is_first;
        it->last_loan = loan->number;
        it->users++;
        loan->items[loan->count++] = it;
    }
    pthread_mutex_unlock(&shelf->lock);
    if (it)
        pthread_mutex_lock(&it->making);
    return it;
}

/* Ends the making of an item, which may have failed. */
static bool put_back(mv_volume_cache *shelf, item *it, bool is_made, size_t bytes) {
    pthread_mutex_lock(&shelf->lock);
    if (is_made && !it->is_made) {
        it->is_made = true;
        shelf->bytes += it->bytes = bytes + sizeof *it;
    }
    pthread_mutex_unlock(&shelf->lock);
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

const mv_dataset *mv_borrow_dataset(mv_cache_lease *loan, const char *path,
                                    const mv_read_options *options, mv_error *error) {
    item_key key;
    if (!identify(path, options, &key, error))
        return NULL;
    bool is_first;
    item *it = take(loan, key, NULL, &is_first, error);
    while (it && it->is_made && is_first && stamp_of(&it->dataset) != it->stamp) {
        pthread_mutex_lock(&loan->shelf->lock);
        unlist(loan->shelf, it);
        it->is_reused = false;
        pthread_mutex_unlock(&loan->shelf->lock);
        pthread_mutex_unlock(&it->making);
        it = take(loan, key, NULL, &is_first, error);
    }
    if (!it)
        return NULL;
    bool ok = it->is_made;
    if (!ok) {
        mv_dataset_release(&it->dataset);
        ok = mv_dataset_open(loan->guard, &it->dataset, path, options, error);
        it->stamp = ok ? stamp_of(&it->dataset) : 0;
    }
    return put_back(loan->shelf, it, ok, 0) ? &it->dataset : NULL;
}

static item *borrow_voxels(mv_cache_lease *loan, item *header, const mv_context *context,
                           mv_error *error) {
    bool is_first;
    item *it = take(loan, (item_key){.kind = VOXELS}, header, &is_first, error);
    if (!it)
        return NULL;
    size_t bytes = mv_header_bytes(&header->dataset.header);
    bool ok = it->is_made;
    if (!ok) {
        pthread_mutex_lock(&loan->shelf->lock);
        if (loan->shelf->budget)
            tidy(loan->shelf, bytes);
        pthread_mutex_unlock(&loan->shelf->lock);
        mv_buffer_release(&header->dataset.voxels.buffer);
        ok = mv_dataset_load(&header->dataset, context, error);
    }
    return put_back(loan->shelf, it, ok, bytes) ? it : NULL;
}

/* Ends the making of a stack from `voxels`, which may be NULL. */
static const mv_stack *shelve_stack(mv_volume_cache *shelf, item *it, item *voxels, bool ok) {
    pthread_mutex_lock(&shelf->lock);
    for (size_t i = 0; ok && i < it->stack.count; i++) {
        it->stack.grids[i].serial = ++shelf->serials;
        if (voxels && !it->stack.grids[i].copy.bytes && !it->holds[1])
            (it->holds[1] = voxels)->users++;
    }
    pthread_mutex_unlock(&shelf->lock);
    if (!ok)
        mv_stack_release(&it->stack);
    return put_back(shelf, it, ok, mv_stack_bytes(&it->stack)) ? &it->stack : NULL;
}

const mv_stack *mv_borrow_stack(mv_cache_lease *loan, const mv_dataset *dataset, mv_pick pick,
                                mv_form form, const mv_context *context, mv_error *error) {
    item_key key = {
        STACK, .words = {pick.channel, pick.time, pick.is_magnitude, pick.is_all_layers, form}};
    bool is_first;
    item *header = ITEM_OF(dataset, dataset), *it = take(loan, key, header, &is_first, error);
    if (!it || it->is_made)
        return it && put_back(loan->shelf, it, true, 0) ? &it->stack : NULL;
    item *voxels = borrow_voxels(loan, header, context, error);
    return shelve_stack(loan->shelf, it, voxels,
                        voxels && mv_stack_pick(&it->stack, dataset, pick, form, context, error));
}

const mv_stack *mv_borrow_derived(mv_cache_lease *loan, const mv_stack *source,
                                  mv_derivation derivation, const mv_context *context,
                                  mv_error *error) {
    bool is_first;
    item *it = take(loan, (item_key){DERIVED, .words = {derivation}}, ITEM_OF(source, stack),
                    &is_first, error);
    if (!it || it->is_made)
        return it && put_back(loan->shelf, it, true, 0) ? &it->stack : NULL;
    return shelve_stack(loan->shelf, it, NULL,
                        mv_stack_derive(&it->stack, source, derivation, context, error));
}

const void *mv_cache_compute(mv_cache_lease *loan, const mv_computation *wanted, size_t *serial,
                             mv_error *error) {
    item_key key = {COMPUTED, .words = {(size_t)wanted->compute, wanted->size, wanted->input_hash}};
    bool is_first;
    item *it = take(loan, key, NULL, &is_first, error);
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
    return put_back(loan->shelf, it, ok, wanted->size) ? it->computed : NULL;
}

size_t mv_lease_serial(const mv_cache_lease *loan) {
    return loan->number;
}

bool mv_loan_is_news(mv_cache_lease *loan, const mv_dataset *dataset, int topic) {
    item *it = ITEM_OF(dataset, dataset);
    pthread_mutex_lock(&loan->shelf->lock);
    bool is_news = !(it->told >> topic & 1);
    it->told |= 1U << topic;
    pthread_mutex_unlock(&loan->shelf->lock);
    return is_news;
}

mv_cache_lease *mv_loan_open(const mv_context *context, mv_error *error) {
    mv_volume_cache *shelf = context->shared.cache;
    mv_cache_lease *loan = mv_alloc(1, sizeof *loan, error);
    pthread_mutex_lock(&shelf->lock);
    if (loan)
        *loan = (mv_cache_lease){shelf, context->shared.guard, .number = ++shelf->loans};
    pthread_mutex_unlock(&shelf->lock);
    return loan;
}

static void give_back(mv_cache_lease *loan, bool only_voxels) {
    pthread_mutex_lock(&loan->shelf->lock);
    size_t kept = 0;
    for (size_t i = 0; i < loan->count; i++) {
        if (only_voxels && loan->items[i]->key.kind != VOXELS)
            loan->items[kept++] = loan->items[i];
        else
            loan->items[i]->users--;
    }
    loan->count = kept;
    tidy(loan->shelf, 0);
    pthread_mutex_unlock(&loan->shelf->lock);
}

void mv_loan_settle(mv_cache_lease *loan) {
    give_back(loan, true);
}

void mv_loan_close(mv_cache_lease *loan) {
    if (!loan)
        return;
    give_back(loan, false);
    free((void *)loan->items);
    free(loan);
}

mv_volume_cache *mv_volume_cache_create(size_t budget, mv_error *error) {
    mv_volume_cache *shelf = mv_alloc(1, sizeof *shelf, error);
    if (shelf)
        *shelf = (mv_volume_cache){PTHREAD_MUTEX_INITIALIZER, .budget = budget};
    return shelf;
}

void mv_volume_cache_destroy(mv_volume_cache *shelf) {
    if (shelf)
        discard_unused(shelf, SIZE_MAX, false);
    free(shelf);
}
