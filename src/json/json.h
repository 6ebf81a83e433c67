/* Checked reading of a JSON tree. Every error starts with the key path of the value at fault. */
#ifndef MV_JSON_JSON_H
#define MV_JSON_JSON_H

#include <cjson/cJSON.h>

#include "base/guard.h"
#include "base/linear.h"
#include "base/text.h"

/* Takes an error after which the reading goes on. */
typedef void mv_problem_fn(void *user, const mv_error *error);

/* Where a tree comes from, and where its errors go. */
struct mv_key;
typedef struct mv_json_source {
    mv_file_guard *guard;  /* through which the files that it names are opened */
    const char *path;      /* files are named relative to this one */
    mv_problem_fn *report; /* NULL: the first error ends the reading */
    /* Unless NULL, this is called for each key of an object that has been read, given or not. */
    bool (*visit)(const cJSON *object, const struct mv_key *key, const void *field,
                  mv_error *error);
    void *user;
} mv_json_source;

/* A value, and the way to it. */
typedef struct mv_json {
    const cJSON *item; /* NULL after a list's last item, or for a key that is absent */
    const struct mv_json *parent;
    size_t index;
    const mv_json_source *source; /* of the root only, and may be NULL */
} mv_json;

const mv_json_source *mv_json_source_of(const mv_json *node);

/* A bit in a cJSON number's `type`: it was interpolated between keyframes. Where a whole number is
 * wanted, such a one is rounded, in the tree itself. */
enum { MV_JSON_INTERPOLATED = 1 << 12 };
void mv_json_round_if_interpolated(const mv_json *node);

mv_json mv_json_first(const mv_json *parent);
mv_json mv_json_next(mv_json node);
mv_json mv_json_member(const mv_json *object, const char *key);

/* Puts the node's key path before the error's message. */
void mv_json_locate(const mv_json *node, mv_error *error);

#define mv_json_fail(node, error, ...)                                                             \
    (mv_error_set(error, MV_BAD_INPUT, __VA_ARGS__), mv_json_locate(node, error), false)

/* Takes the result of reading one of several independent parts, and clears *all_ok if it failed.
 * Returns whether to go on to the next. An error that went to the source's `report` is left with an
 * empty message, so that it is reported once. */
bool mv_json_should_continue(const mv_json *node, bool ok, bool *all_ok, mv_error *error);

/* Fails with "expected WHAT, found ...". */
bool mv_json_expected(const mv_json *node, const char *what, mv_error *error);

/* The names that a key may have as its value, and what messages call such a name. */
typedef struct {
    const char *kind;
    const char *names[8]; /* NULL after the last */
} mv_choices;

mv_names mv_choice_names(const mv_choices *choices);

/* A key of an object. `read` gets the address `offset` bytes into the object's struct. */
typedef struct mv_key {
    const char *name;
    bool (*read)(const mv_json *node, const struct mv_key *key, void *field, mv_error *error);
    size_t offset;
    double low, high; /* the bounds of a number, inclusive */
    bool is_required;
    bool has_no_default;       /* its field means nothing unless the key is given */
    const mv_choices *choices; /* for mv_read_choice and mv_read_either */
} mv_key;

/* Reads an object by a table of mv_key. Unknown and repeated keys are errors. */
bool mv_json_object(const mv_json *node, mv_names keys, void *target, mv_error *error);

/* Checks that the node is a list of `fewest` to `most` of `what`. */
bool mv_json_count(const mv_json *node, size_t fewest, size_t most, const char *what, size_t *count,
                   mv_error *error);

/* Reads each item of a list, as `key` says, into the next element of an array. */
bool mv_json_items(const mv_json *node, const mv_key *key, void *array, size_t item_bytes,
                   mv_error *error);

/* Makes such an array, for free(), after mv_json_count. *count is set once there is one. */
void *mv_json_new_array(const mv_json *node, size_t fewest, size_t most, const char *what,
                        size_t item_bytes, size_t *count, mv_error *error);

bool mv_json_number(const mv_json *node, double low, double high, double *number, mv_error *error);
bool mv_json_whole(const mv_json *node, double low, double high, size_t *number, mv_error *error);

/* Checks that the node is a list of `count` items, which `what` describes. */
bool mv_json_list_of(const mv_json *node, int count, const char *what, mv_error *error);
bool mv_json_numbers(const mv_json *node, int count, double *numbers, mv_error *error);
bool mv_json_three_wholes(const mv_json *node, const char *what, double low, double high,
                          size_t numbers[3], mv_error *error);

/* The row of `names` that the node's string names. */
bool mv_json_choice(const mv_json *node, const char *kind, mv_names names, int *row,
                    mv_error *error);

/* The head of a key's `read`. */
#define MV_KEY_READER(name)                                                                        \
    bool name(const mv_json *node __attribute__((unused)),                                         \
              const mv_key *key __attribute__((unused)), void *field __attribute__((unused)),      \
              mv_error *error __attribute__((unused)))

/* Readers for keys, named by the field's type. */
MV_KEY_READER(mv_read_nothing);
MV_KEY_READER(mv_read_bool);
MV_KEY_READER(mv_read_int);
MV_KEY_READER(mv_read_choice); /* an enum: the index of one of the key's choices */
MV_KEY_READER(mv_read_either); /* a bool: whether it is the second of two choices */
MV_KEY_READER(mv_read_double);
MV_KEY_READER(mv_read_positive); /* a double above 0 */
MV_KEY_READER(mv_read_string);   /* a copy, for free() */
MV_KEY_READER(mv_read_path);     /* the same, as it opens from the working directory */
MV_KEY_READER(mv_read_vec);
MV_KEY_READER(mv_read_optional_vec);

/* No length or coordinate goes beyond this, so products of a few stay finite. */
#define MV_HUGE 1e30

/* Whole numbers stay well within those that a double holds exactly. */
#define MV_LARGEST_WHOLE 1e15

#endif
