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
    bool is_told; /* of its bad lines */
} kept[KEPT_TABLES];

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* A file that cannot be read is kept too, with the reason as its bad line. */
static struct kept_table *table_at(const char *path, mv_error *error) {
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;
    struct kept_table *oldest = kept;
    for (struct kept_table *one = kept; one < kept + KEPT_TABLES; one++) {
        if (exists && one->last_use && is_unchanged(&one->file, &file)) {
            one->last_use = ++uses;
            return one;
        }
        oldest = one->last_use < oldest->last_use ? one : oldest;
    }
    mv_label_table table = {0};
    if (!mv_label_table_read(&table, path, error)) {
        bool is_recognised = table.is_recognised;
        mv_label_table_release(&table);
        table.is_recognised = is_recognised;
        if (!mv_label_table_pass_over(&table, true, error))
            return NULL;
    }
    mv_label_table_release(&oldest->table);
    *oldest = (struct kept_table){table, file, .last_use = ++uses};
    return oldest;
}

static void remark_on_lines(const mv_label_table *table, const char *path, mv_note_fn *note) {
    if (!table->count)
        mv_remark(note, "%s: %s; the table is not used", path, table->bad_line);
    else if (table->bad_count == 1)
        mv_remark(note, "%s: %s; the line is passed over", path, table->bad_line);
    else if (table->bad_count)
        mv_remark(note, "%s: %s; it and %zu more lines are passed over", path, table->bad_line,
                  table->bad_count - 1);
}

static mv_label_table *use(struct kept_table *one, const char *path, mv_note_fn *note) {
    if (!one->is_told)
        remark_on_lines(&one->table, path, note);
    one->is_told |= note != NULL;
    return &one->table;
}

/* How much of the path's first `length` bytes is left without the last ending. */
static size_t without_ending(const char *path, size_t length) {
    const char *dot = memrchr(path, '.', length), *slash = memrchr(path, '/', length);
    return dot && (!slash || dot > slash) ? (size_t)(dot - path) : length;
}

/* As MRIcron looks: after "X.nii", the first `length` bytes, and then after "X". Nobody asked for
 * these files, so one that is something else is passed over. */
static bool look_beside(const char *path, size_t length, const char *ending, bool is_palette,
                        mv_note_fn *note, mv_label_table **found, mv_error *error) {
    const size_t lengths[] = {length, without_ending(path, length)};
    for (size_t i = 0; i < MV_COUNT(lengths) && !(*found)->count; i++) {
        char beside[PATH_MAX + sizeof ".txt"];
        snprintf(beside, sizeof beside, "%.*s%s", (int)lengths[i], path, ending);
        struct stat file;
        if (stat(beside, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        struct kept_table *one = table_at(beside, error);
        if (!one)
            return mv_context(error, "%s", beside);
        if (one->table.is_recognised && !one->table.count)
            use(one, beside, note);
        else if ((one->table.is_recognised || (one->table.count && !one->table.bad_count)) &&
                 one->table.is_palette == is_palette)
            *found = use(one, beside, note);
    }
    return true;
}

static bool open_brought(mv_region_tables *tables, const mv_label_source *source, mv_error *error) {
    const mv_header *header = &source->dataset->header;
    const char *path = source->path;
    tables->names = &tables->own;
    if (header->segment_count)
        return mv_label_table_of_segments(&tables->own, header->segments, header->segment_count,
                                          header->has_layers, error);
    mv_error ignored;
    if (header->label_text && mv_label_table_parse(&tables->own, header->label_text, &ignored) &&
        tables->own.is_recognised)
        remark_on_lines(&tables->own, path, source->note);
    else
        mv_label_table_release(&tables->own);
    size_t length = strlen(path) - (mv_ends_with(path, ".gz") ? 3 : 0);
    return look_beside(path, length, ".txt", false, source->note, &tables->names, error) &&
           look_beside(path, length, ".lut", false, source->note, &tables->names, error) &&
           (tables->names->has_colors ||
            look_beside(path, length, ".lut", true, source->note, &tables->palette, error));
}

bool mv_region_tables_open(mv_region_tables *tables, const char *path,
                           const mv_label_source *source, mv_error *error) {
    *tables = (mv_region_tables){.names = &tables->none, .palette = &tables->none};
    pthread_mutex_lock(&lock);
    if (!path)
        return open_brought(tables, source, error);
    struct kept_table *one = table_at(path, error);
    if (!one)
        return mv_context(error, "%s", path);
    if (one->table.is_faulty)
        return mv_fail(error, "%s: %s", path, one->table.bad_line);
    mv_label_table *given = use(one, path, source->note);
    if (given->is_palette) {
        tables->palette = given;
        tables->is_palette_given = true;
        return open_brought(tables, source, error);
    }
    tables->names = given;
    return given->has_colors || look_beside(path, without_ending(path, strlen(path)), ".lut", true,
                                            source->note, &tables->palette, error);
}

void mv_region_tables_close(mv_region_tables *tables) {
    mv_label_table_release(&tables->own);
    pthread_mutex_unlock(&lock);
}
