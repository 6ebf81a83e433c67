#include "scene/variables.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/braces.h"
#include "base/memory.h"
#include "base/suggestions.h"
#include "base/text.h"
#include "scene/overrides.h"

enum { FRAME, INDEX, NAME, DIR, PATH, TIME };
static const char *const built_in[] = {"frame", "index", "name", "dir", "path", "time"};

typedef struct {
    const mv_variables *variables;
    enum { IN_TEXT, IN_INPUT, IN_OUTPUT } place;
    const char *pattern;
} expansion;

/* Finds the last name in the first `end` bytes of a path, going by the text alone. *ups counts the
 * ".." that are still to cancel a name. Returns the name's length, or 0 if no name is left. */
static size_t last_name(const char *path, size_t end, size_t *ups, const char **name) {
    while (end) {
        const char *slash = memrchr(path, '/', end);
        *name = slash ? slash + 1 : path;
        size_t length = (size_t)(path + end - *name);
        end = slash ? (size_t)(slash - path) : 0;
        if (length <= 2 && strspn(*name, ".") >= length)
            *ups += length == 2;
        else if (*ups)
            --*ups;
        else
            return length;
    }
    return 0;
}

/* The name of the folder that holds `path`, as it was typed. No link is followed, since its target
 * may have a name that the link is there to hide. The root's name is empty. */
static char *folder_name(const char *path, mv_error *error) {
    const char *slash = strrchr(path, '/'), *name = "";
    size_t ups = 0, length = last_name(path, slash ? (size_t)(slash - path) : 0, &ups, &name);
    if (length || *path == '/')
        return mv_format(error, "%.*s", (int)length, name);
    /* This is the shell's $PWD, with its links, if that still is the working directory. */
    char *working = get_current_dir_name();
    if (!working) {
        mv_error_set_errno(error, errno, "cannot find the working directory");
        return NULL;
    }
    length = last_name(working, strlen(working), &ups, &name);
    char *folder = mv_format(error, "%.*s", (int)length, name);
    free(working);
    return folder;
}

static char *folder_path(const char *path, mv_error *error) {
    const char *slash = strrchr(path, '/');
    return slash ? mv_format(error, "%.*s", (int)(slash - path) + (slash == path), path)
                 : mv_format(error, ".");
}

static bool fail_digits(mv_error *error) {
    return mv_fail(error, "only a number takes a count of digits, as in {frame:3}");
}

static char *built_in_value(const mv_variables *variables, int row, int digits, mv_error *error) {
    switch (row) {
    case FRAME:
        return mv_format(error, "%0*d", digits ? digits : MV_FRAME_DIGITS, variables->frame);
    case INDEX:
        return mv_format(error, "%0*d", digits, variables->index);
    case NAME:
        return mv_path_stem(strcmp(variables->input, "-") == 0 ? "stdin" : variables->input, error);
    case DIR:
        return folder_name(variables->input, error);
    case PATH:
        return folder_path(variables->input, error);
    default:
        return mv_format(error, "%s", variables->time);
    }
}

static bool leaves_folder(const char *cell) {
    for (const char *dots = cell; (dots = strstr(dots, "..")); dots++)
        if ((dots == cell || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
            return true;
    return *cell == '/';
}

static bool column_value(const expansion *job, size_t column, int digits, char **value,
                         mv_error *error) {
    const char *name = job->variables->columns[column], *cell = column < job->variables->cell_count
                                                                    ? job->variables->cells[column]
                                                                : job->variables->cells ? ""
                                                                                        : "0";
    size_t length = strlen(cell);
    bool is_whole_output = strlen(job->pattern) == strlen(name) + 2;
    if (digits == MV_BAD_DIGITS || (digits && strspn(cell, "0123456789") < length))
        return fail_digits(error);
    if (job->place != IN_TEXT && !length)
        return mv_fail(error, "the column '%.80s' is empty in this row", name);
    if (job->place == IN_OUTPUT && !is_whole_output && leaves_folder(cell))
        return mv_fail(error, "'%.80s' in the column '%.80s' would lead out of the output's folder",
                       cell, name);
    int zeros = (size_t)digits > length ? digits - (int)length : 0;
    return (*value = mv_format(error, "%.*s%s", zeros, "00000000000000000000", cell)) != NULL;
}

static mv_names column_names(const mv_variables *variables) {
    return (mv_names){variables->columns, variables->column_count, sizeof(char *)};
}

/* The column with exactly this name, or else with it as people may spell it; or -1. */
static int find_column(const mv_variables *variables, const char *name) {
    for (size_t c = 0; c < variables->column_count; c++)
        if (strcmp(variables->columns[c], name) == 0)
            return (int)c;
    for (size_t c = 0; c < variables->column_count; c++)
        if (mv_compare_loosely(variables->columns[c], name) == 0)
            return (int)c;
    return -1;
}

static bool value_of(const void *user, const char *name, int digits, char **value,
                     mv_error *error) {
    const expansion *job = user;
    const mv_variables *variables = job->variables;
    mv_names known = {built_in, variables->time ? TIME + 1 : TIME, sizeof *built_in};
    int column = *name ? find_column(variables, name) : -1, row = mv_names_find(known, name);
    if (column >= 0)
        return column_value(job, (size_t)column, digits, value, error);
    if (row < 0 && variables->column_count)
        return mv_fail(error, "{%.80s} names no variable; the table has %s, and there are also %s",
                       name, mv_list_names(column_names(variables), MV_LISTED_BYTES).text,
                       mv_list_names(known, MV_LISTED_BYTES).text);
    if (row < 0)
        return job->place != IN_OUTPUT || !mv_names_nearest(known, name) ||
               mv_fail_unknown(error, "variable", name, known);
    if (digits == MV_BAD_DIGITS || (digits && row > INDEX))
        return job->place != IN_OUTPUT || fail_digits(error);
    return (*value = built_in_value(variables, row, digits, error)) != NULL;
}

char *mv_expand_input(const char *pattern, const mv_variables *variables, mv_error *error) {
    return mv_expand_braces(pattern, value_of, &(expansion){variables, IN_INPUT, pattern}, error);
}

char *mv_expand_output(const char *pattern, const mv_variables *variables, mv_error *error) {
    return mv_expand_braces(pattern, value_of, &(expansion){variables, IN_OUTPUT, pattern}, error);
}

/* {path} starts from the working directory, whereas a scene's other paths start from its folder. */
static char *expand_file(const cJSON *item, const char *scene, const mv_variables *variables,
                         mv_error *error) {
    bool is_from_here = item->type & MV_JSON_FROM_WORKING_DIRECTORY;
    char *as_written = mv_path_beside(is_from_here ? "" : scene, item->valuestring, error);
    if (!as_written)
        return NULL;
    bool exists = access(as_written, F_OK) == 0;
    free(as_written);
    char *path = exists ? mv_format(error, "%s", item->valuestring)
                        : mv_expand_input(item->valuestring, variables, error);
    if (!path || !(is_from_here || (!exists && mv_starts_with_path_variable(item->valuestring) &&
                                    find_column(variables, built_in[PATH]) < 0)))
        return path;
    char *absolute = mv_absolute_path(path, "", error);
    free(path);
    return absolute;
}

/* `key` may be a path with dots, as in a panel's `set`. */
static bool holds_text(const char *key) {
    static const char *const keys[] = {"caption", "view_captions", "text", "title", "titles"};
    const char *dot = strrchr(key, '.');
    return mv_names_find(MV_NAMES(keys), dot ? dot + 1 : key) >= 0;
}

/* `key` is that of the item, or of the list that holds it. */
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static bool expand_below(cJSON *item, const cJSON *parent, const char *key, const char *scene,
                         const mv_variables *variables, mv_error *error) {
    for (cJSON *child = item->child; child; child = child->next)
        if (!expand_below(child, item, child->string ? child->string : key, scene, variables,
                          error))
            return false;
    const char *pattern = cJSON_GetStringValue(item);
    if (!pattern || (item->type & MV_JSON_LITERAL) || !strchr(pattern, '{') ||
        !(mv_names_file(item, parent) || holds_text(key)))
        return true;
    char *text =
        mv_names_file(item, parent)
            ? expand_file(item, scene, variables, error)
            : mv_expand_braces(pattern, value_of, &(expansion){variables, IN_TEXT, pattern}, error);
    if (!text)
        return mv_error_context(error, "%.80s: \"%.200s\"", key, pattern);
    cJSON_free(item->valuestring);
    item->valuestring = text;
    item->type |= MV_JSON_LITERAL;
    return true;
}

bool mv_add_file_name(cJSON *object, const char *key, const char *file, mv_error *error) {
    cJSON *name = cJSON_AddStringToObject(object, key, file);
    if (name)
        name->type |= MV_JSON_LITERAL;
    return name || mv_fail_memory(error, sizeof *name);
}

bool mv_expand_variables(cJSON *tree, const char *scene, const mv_variables *variables,
                         mv_error *error) {
    return expand_below(tree, NULL, "", scene, variables, error);
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
bool mv_mentions_variable(const cJSON *tree, const char *name) {
    if (!tree)
        return false;
    const char *brace = tree->type & MV_JSON_LITERAL ? NULL : cJSON_GetStringValue(tree);
    while (brace && (brace = strchr(brace, '{')))
        if (strncasecmp(++brace, name, strlen(name)) == 0)
            return true;
    for (const cJSON *item = tree->child; item; item = item->next)
        if (mv_mentions_variable(item, name))
            return true;
    return false;
}
