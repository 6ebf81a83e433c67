#include "render/regions_tables.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

enum { KEPT_TABLES = 8 };

/* Thousands of volumes, or of jobs, may name one long table, so the latest few stay parsed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t uses;
static struct kept_table {
    mv_label_table table;
    struct stat file;
    uint64_t last_use;
} kept[KEPT_TABLES];

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static mv_label_table *table_at(const char *path, mv_error *error) {
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;
    struct kept_table *oldest = kept;
    for (struct kept_table *one = kept; one < kept + KEPT_TABLES; one++) {
        if (exists && one->table.count && is_unchanged(&one->file, &file)) {
            one->last_use = ++uses;
            return &one->table;
        }
        oldest = one->last_use < oldest->last_use ? one : oldest;
    }
    mv_label_table table = {0};
    if (!mv_label_table_read(&table, path, error)) {
        mv_label_table_release(&table);
        return NULL;
    }
    mv_label_table_release(&oldest->table);
    *oldest = (struct kept_table){table, file, ++uses};
    return &oldest->table;
}

/* How much of the path's first `length` bytes is left without the last ending. */
static size_t without_ending(const char *path, size_t length) {
    const char *dot = memrchr(path, '.', length), *slash = memrchr(path, '/', length);
    return dot && (!slash || dot > slash) ? (size_t)(dot - path) : length;
}

/* As MRIcron looks: after "X.nii", the first `length` bytes, and then after "X". Nobody asked for
 * these files, so one that is something else is passed over. */
static void look_beside(const char *path, size_t length, bool is_palette, mv_label_table **found) {
    const size_t lengths[] = {length, without_ending(path, length)};
    for (size_t i = 0; i < MV_COUNT(lengths) && !(*found)->count; i++) {
        char beside[PATH_MAX + sizeof ".txt"];
        snprintf(beside, sizeof beside, "%.*s.%s", (int)lengths[i], path,
                 is_palette ? "lut" : "txt");
        struct stat file;
        mv_error ignored;
        bool is_file = stat(beside, &file) == 0 && S_ISREG(file.st_mode);
        mv_label_table *table = is_file ? table_at(beside, &ignored) : NULL;
        if (table && table->is_palette == is_palette)
            *found = table;
    }
}

static bool open_brought(mv_region_tables *tables, const mv_dataset *dataset, mv_error *error) {
    const mv_header *header = &dataset->header;
    tables->names = &tables->own;
    if (header->segment_count)
        return mv_label_table_of_segments(&tables->own, header->segments, header->segment_count,
                                          error);
    mv_error ignored;
    if (header->label_text && !mv_label_table_parse(&tables->own, header->label_text, &ignored))
        mv_label_table_release(&tables->own);
    size_t length = strlen(dataset->path) - (mv_ends_with(dataset->path, ".gz") ? 3 : 0);
    look_beside(dataset->path, length, false, &tables->names);
    if (!tables->names->has_colors)
        look_beside(dataset->path, length, true, &tables->palette);
    return true;
}

bool mv_region_tables_open(mv_region_tables *tables, const char *path, const mv_dataset *dataset,
                           mv_error *error) {
    *tables = (mv_region_tables){.names = &tables->none, .palette = &tables->none};
    pthread_mutex_lock(&lock);
    if (!path)
        return open_brought(tables, dataset, error);
    mv_label_table *given = table_at(path, error);
    if (!given)
        return mv_context(error, "%s", path);
    if (given->is_palette) {
        tables->palette = given;
        tables->is_palette_given = true;
        return open_brought(tables, dataset, error);
    }
    tables->names = given;
    if (!given->has_colors)
        look_beside(path, without_ending(path, strlen(path)), true, &tables->palette);
    return true;
}

void mv_region_tables_close(mv_region_tables *tables) {
    mv_label_table_release(&tables->own);
    pthread_mutex_unlock(&lock);
}
