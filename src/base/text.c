#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/suggestions.h"

char *mv_format(mv_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        text = NULL;
        mv_fail_memory(error, strlen(format));
    }
    va_end(arguments);
    return text;
}

static ssize_t collect(void *user, const char *bytes, size_t size) {
    mv_string_builder *builder = user;
    mv_error ignored;
    if (!mv_reserve(&builder->text, &builder->capacity, builder->size + size + 1, 1, &ignored))
        return 0;
    memcpy(builder->text + builder->size, bytes, size);
    builder->text[builder->size += size] = '\0';
    return (ssize_t)size;
}

/* open_memstream would drop text in silence when memory runs out. */
bool mv_string_builder_open(mv_string_builder *builder, mv_error *error) {
    *builder = (mv_string_builder){0};
    builder->stream = fopencookie(builder, "w", (cookie_io_functions_t){.write = collect});
    return builder->stream || mv_fail_memory(error, 0);
}

char *mv_string_builder_close(mv_string_builder *builder, mv_error *error) {
    bool failed = ferror(builder->stream);
    if (fclose(builder->stream) == 0 && !failed)
        return builder->text ? builder->text : mv_alloc(1, 1, error);
    free(builder->text);
    mv_fail_memory(error, builder->size);
    return NULL;
}

const char *mv_name_at(mv_names names, size_t row) {
    return *(const char *const *)((const char *)names.rows + row * names.row_bytes);
}

int mv_names_find(mv_names names, const char *name) {
    for (size_t row = 0; row < names.count; row++)
        if (strcasecmp(mv_name_at(names, row), name) == 0)
            return (int)row;
    return -1;
}

enum { MAX_SUGGESTED = 6 };

const char *mv_names_nearest(mv_names names, const char *name) {
    const char *nearest = NULL;
    size_t best = strnlen(name, MV_LONGEST_COMPARED) * 2 / 5 + 1;
    for (size_t row = 0; row < names.count; row++) {
        size_t distance = mv_count_edits(name, mv_name_at(names, row), false);
        if (distance < best) {
            best = distance;
            nearest = mv_name_at(names, row);
        }
    }
    return nearest;
}

/* Whether a word of `name` starts with `part`: "hippo" in "Left-Hippocampus". */
static bool has_part(const char *name, const char *part) {
    if (strlen(part) < 2)
        return false;
    for (const char *at = strcasestr(name, part); at; at = strcasestr(at + 1, part))
        if (at == name || !isalpha((unsigned char)at[-1]))
            return true;
    return false;
}

/* Finds the names that are as near as the nearest, and then those with a word that starts with
 * `name`. It keeps one more than is shown, to tell that there are more. */
static size_t find_near(mv_names names, const char *name, const char *near[MAX_SUGGESTED + 1]) {
    const char *nearest = mv_names_nearest(names, name);
    size_t count = 0, least = nearest ? mv_count_edits(name, nearest, false) : 0;
    for (int by_part = !nearest; by_part < 2; by_part++) {
        for (size_t row = 0; row < names.count && count <= MAX_SUGGESTED; row++) {
            const char *other = mv_name_at(names, row);
            bool is_near =
                by_part ? has_part(other, name) : mv_count_edits(name, other, false) == least;
            if (is_near && mv_names_find((mv_names){near, count, sizeof *near}, other) < 0)
                near[count++] = other;
        }
        if (nearest && least == 0) /* only its letter case is wrong */
            break;
    }
    return count;
}

mv_listing mv_list_names(mv_names names, size_t bytes) {
    mv_listing list = {""};
    size_t row = 0, used = 0;
    for (; row < names.count && used < bytes; row++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%.200s",
                                 row ? ", " : "", mv_name_at(names, row));
    if (row < names.count)
        snprintf(list.text + used, sizeof list.text - used, " and %zu more", names.count - row);
    return list;
}

bool mv_fail_unknown(mv_error *error, const char *kind, const char *name, mv_names names) {
    const char *near[MAX_SUGGESTED + 1];
    size_t count = find_near(names, name, near);
    if (!count)
        return mv_fail(error, "unknown %s '%.80s'; use one of: %s", kind, name,
                       mv_list_names(names, MV_LISTED_BYTES).text);
    char list[2 * MV_LISTED_BYTES] = "";
    for (size_t i = 0, used = 0; i < count && i < MAX_SUGGESTED; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%.80s'",
                                 !i               ? ""
                                 : i + 1 == count ? " or "
                                                  : ", ",
                                 near[i]);
    return mv_fail(error, "unknown %s '%.80s'; did you mean %s%s?", kind, name, list,
                   count > MAX_SUGGESTED ? " or another like them" : "");
}

bool mv_names_choose(mv_names names, const char *kind, const char *name, int *row,
                     mv_error *error) {
    *row = mv_names_find(names, name);
    if (*row >= 0)
        return true;
    mv_fail_unknown(error, kind, name, names);
    return false;
}

bool mv_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcasecmp(text + length - ending_length, ending) == 0;
}

char *mv_path_beside(const char *neighbour, const char *path, mv_error *error) {
    const char *slash = strrchr(neighbour, '/');
    int folder_length = slash && path[0] != '/' ? (int)(slash + 1 - neighbour) : 0;
    return mv_format(error, "%.*s%s", folder_length, neighbour, path);
}

char *mv_path_in(const char *folder, const char *name, mv_error *error) {
    return mv_format(error, "%s%s%s", folder, !*folder || mv_ends_with(folder, "/") ? "" : "/",
                     name);
}

char *mv_path_stem(const char *path, mv_error *error) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    const char *slash = memrchr(path, '/', end), *name = slash ? slash + 1 : path;
    char *stem = mv_format(error, "%.*s", (int)(path + end - name), name);
    for (bool more = stem != NULL; more;) {
        more = mv_ends_with(stem, ".gz");
        char *dot = strrchr(stem, '.');
        if (!dot || dot == stem)
            break;
        *dot = '\0';
    }
    if (stem && strcmp(stem, "..") == 0) /* as part of an output's name, it would lead upwards */
        stem[1] = '\0';
    return stem;
}
