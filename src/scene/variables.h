/* Variables: names in braces, such as {name} or {frame:3}, in file names, captions and outputs. A
 * value is only ever text, so braces within it are not expanded again. */
#ifndef MV_SCENE_VARIABLES_H
#define MV_SCENE_VARIABLES_H

#include <cjson/cJSON.h>

#include "base/error.h"

/* The values for one picture. It owns nothing that it points to. */
typedef struct {
    const char *input; /* the path that {name}, {dir} and {path} are taken from, or "-" */
    int index, frame;
    const char *time; /* NULL unless the scene has `frames.time` */
    /* A row of --table. A column hides a built-in variable of the same name. */
    char *const *columns, *const *cells;
    size_t column_count, cell_count; /* missing cells are empty, or 0 if `cells` is NULL */
} mv_variables;

/* Variables with which any pattern expands that some job could expand. They have the columns of
 * `row`, which may be NULL. */
static inline mv_variables mv_variables_for_checks(const mv_variables *row) {
    return (mv_variables){"-", .time = "0", .columns = row ? row->columns : NULL,
                          .column_count = row ? row->column_count : 0};
}

/* Flags in a cJSON string's `type`. The first marks a file's real name, whose braces are text. The
 * second marks a name that, once it is expanded, is relative to the working directory. */
enum { MV_JSON_LITERAL = 1 << 13, MV_JSON_FROM_WORKING_DIRECTORY = 1 << 14 };

/* Adds a file's real name to an object. */
bool mv_add_file_name(cJSON *object, const char *key, const char *file, mv_error *error);

/* Expands the variables in a scene's file names, captions and titles. Braces that name no variable
 * stay text, unless there is a table, when they are an error. The name of a file that exists is
 * left as it is; it is relative to the file `scene`. */
bool mv_expand_variables(cJSON *tree, const char *scene, const mv_variables *variables,
                         mv_error *error);

/* These return an expanded path, for free(). In an output, braces that look like a mistyped
 * variable are an error too, and so is a cell that would lead out of the output's folder. */
char *mv_expand_input(const char *pattern, const mv_variables *variables, mv_error *error);
char *mv_expand_output(const char *pattern, const mv_variables *variables, mv_error *error);

/* Whether some string in the tree has an opening brace, followed by `name` in any letter case. */
bool mv_mentions_variable(const cJSON *tree, const char *name);

#endif
