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

static mv_label_table *use(mv_cached_label_table *one, const char *path,
                           const mv_context *context) {
    if (!one->is_reported)
        warn_of_lines(&one->table, path, context);
    one->is_reported |= context->log_fn != NULL;
    return &one->table;
}

/* How much of the path's first `length` bytes is left without the last ending. */
static size_t without_ending(const char *path, size_t length) {
    const char *dot = memrchr(path, '.', length), *slash = memrchr(path, '/', length);
    return dot && (!slash || dot > slash) ? (size_t)(dot - path) : length;
}

/* As MRIcron looks: after "X.nii", the first `length` bytes, and then after "X". Nobody asked for
 * these files, so one that is something else is passed over. */
static bool find_beside(const char *path, size_t length, const char *ending, bool is_palette,
                        const mv_context *context, mv_label_table **found, mv_error *error) {
    const size_t lengths[] = {length, without_ending(path, length)};
    for (size_t i = 0; i < MV_COUNT(lengths) && !(*found)->count; i++) {
        char beside[PATH_MAX + sizeof ".txt"];
        snprintf(beside, sizeof beside, "%.*s%s", (int)lengths[i], path, ending);
        struct stat file;
        if (stat(beside, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        mv_cached_label_table *one = table_at(context, beside, error);
        if (!one)
            return mv_error_context(error, "%s", beside);
        if (one->table.is_recognised && !one->table.count)
            use(one, beside, context);
        else if ((one->table.is_recognised || (one->table.count && !one->table.bad_count)) &&
                 one->table.is_palette == is_palette)
            *found = use(one, beside, context);
    }
    return true;
}

static bool open_brought(mv_found_label_tables *tables, const mv_label_source *source,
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
    if (source->dataset->memory.bytes)
        return true;
    size_t length = strlen(path) - (mv_ends_with(path, ".gz") ? 3 : 0);
    return find_beside(path, length, ".txt", false, source->context, &tables->names, error) &&
           find_beside(path, length, ".lut", false, source->context, &tables->names, error) &&
           (tables->names->has_colors ||
            find_beside(path, length, ".lut", true, source->context, &tables->palette, error));
}

bool mv_find_label_tables(mv_found_label_tables *tables, const char *path,
                          const mv_label_source *source, mv_error *error) {
    *tables = (mv_found_label_tables){.names = &tables->none,
                                      .palette = &tables->none,
                                      .cache = source->context->shared.label_tables};
    mv_label_table_cache_lock(tables->cache);
    if (!path)
        return open_brought(tables, source, error);
    mv_cached_label_table *one = table_at(source->context, path, error);
    if (!one)
        return mv_error_context(error, "%s", path);
    if (one->table.is_faulty)
        return mv_fail(error, "%s: %s", path, one->table.bad_line);
    mv_label_table *given = use(one, path, source->context);
    if (given->is_palette) {
        tables->palette = given;
        tables->is_palette_given = true;
        return open_brought(tables, source, error);
    }
    tables->names = given;
    return given->has_colors || find_beside(path, without_ending(path, strlen(path)), ".lut", true,
                                            source->context, &tables->palette, error);
}

void mv_release_label_tables(mv_found_label_tables *tables) {
    mv_label_table_release(&tables->own);
    mv_label_table_cache_unlock(tables->cache);
}
