#include "plan/label_table_search.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

static mv_cached_label_table *table_at(const mv_context *context, const char *path,
                                       mv_error *error) {
    return mv_label_table_cache_get(context->shared.label_tables, context->shared.guard, path,
                                    error);
}

static void warn_of_lines(const mv_label_table *table, const char *path,
                          const mv_context *context) {
    if (!table->count)
        mv_warn(context, "%s: %s; the table is not used", path, table->bad_line);
    else if (table->bad_count == 1)
        mv_warn(context, "%s: %s; the line is passed over", path, table->bad_line);
    else if (table->bad_count)
        mv_warn(context, "%s: %s; it and %zu more lines are passed over", path, table->bad_line,
                table->bad_count - 1);
}

/* Returns a cached table, and warns about its bad lines. */
static mv_label_table *use(mv_cached_label_table *cached, const char *path,
                           const mv_context *context) {
    warn_of_lines(&cached->table, path, context);
    return &cached->table;
}

/* The length of the path's first `length` bytes without their last file extension. */
static size_t without_extension(const char *path, size_t length) {
    const char *dot = memrchr(path, '.', length), *slash = memrchr(path, '/', length);
    return dot && (!slash || dot > slash) ? (size_t)(dot - path) : length;
}

/* As MRIcron does, this appends the ending to "X.nii", and then to "X". */
bool mv_table_beside(const char *path, int index, char beside[MV_TABLE_PATH_BYTES]) {
    size_t length = strlen(path) - (mv_ends_with(path, ".gz") ? 3 : 0);
    snprintf(beside, MV_TABLE_PATH_BYTES, "%.*s%s",
             (int)(index % 2 ? without_extension(path, length) : length), path,
             index < MV_FIRST_LUT_BESIDE ? ".txt" : ".lut");
    struct stat file;
    return stat(beside, &file) == 0 && S_ISREG(file.st_mode);
}

/* Looks at the two paths from `first` on. The scene did not ask for these files, so one that is not
 * a table is ignored. */
static bool find_beside(const char *path, int first, bool is_palette, const mv_context *context,
                        mv_label_table **found, mv_error *error) {
    for (int i = first; i < first + 2 && !(*found)->count; i++) {
        char beside[MV_TABLE_PATH_BYTES];
        if (!mv_table_beside(path, i, beside))
            continue;
        mv_cached_label_table *cached = table_at(context, beside, error);
        if (!cached)
            return mv_error_context(error, "%s", beside);
        if (cached->table.is_recognised && !cached->table.count)
            use(cached, beside, context);
        else if ((cached->table.is_recognised ||
                  (cached->table.count && !cached->table.bad_count)) &&
                 cached->table.is_palette == is_palette)
            *found = use(cached, beside, context);
    }
    return true;
}

/* Finds the tables that come with the volume: in its header, or in files beside it. */
static bool find_tables_of_volume(mv_found_label_tables *tables, const mv_label_source *source,
                                  mv_error *error) {
    const mv_header *header = &source->dataset->header;
    const char *path = source->path;
    tables->names = &tables->own;
    if (header->segment_count)
        return mv_label_table_of_segments(&tables->own, header->segments, header->segment_count,
                                          header->has_layers, error);
    mv_error ignored;
    if (header->label_text && mv_label_table_parse(&tables->own, header->label_text, &ignored) &&
        tables->own.is_recognised)
        warn_of_lines(&tables->own, path, source->context);
    else
        mv_label_table_release(&tables->own);
    if (source->dataset->is_in_memory)
        return true;
    return find_beside(path, 0, false, source->context, &tables->names, error) &&
           find_beside(path, MV_FIRST_LUT_BESIDE, false, source->context, &tables->names, error) &&
           (tables->names->has_colors ||
            find_beside(path, MV_FIRST_LUT_BESIDE, true, source->context, &tables->palette, error));
}

bool mv_find_label_tables(mv_found_label_tables *tables, const char *path,
                          const mv_label_source *source, mv_error *error) {
    *tables = (mv_found_label_tables){.names = &tables->none,
                                      .palette = &tables->none,
                                      .cache = source->context->shared.label_tables};
    mv_label_table_cache_lock(tables->cache);
    if (!path)
        return find_tables_of_volume(tables, source, error);
    mv_cached_label_table *cached = table_at(source->context, path, error);
    if (!cached)
        return mv_error_context(error, "%s", path);
    if (cached->table.has_fatal_line)
        return mv_fail(error, "%s: %s", path, cached->table.bad_line);
    mv_label_table *given = use(cached, path, source->context);
    if (given->is_palette) {
        tables->palette = given;
        tables->is_palette_given = true;
        return find_tables_of_volume(tables, source, error);
    }
    tables->names = given;
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)without_extension(path, strlen(path)), path);
    return given->has_colors ||
           find_beside(stem, MV_FIRST_LUT_BESIDE, true, source->context, &tables->palette, error);
}

void mv_release_label_tables(mv_found_label_tables *tables) {
    mv_label_table_release(&tables->own);
    mv_label_table_cache_unlock(tables->cache);
}
