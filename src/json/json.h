/* Checked reading of a JSON tree. Every error starts with the key path of the value at fault. */
#ifndef MV_JSON_JSON_H
#define MV_JSON_JSON_H

#include <cjson/cJSON.h>

#include "base/guard.h"
#include "base/linear.h"
#include "base/text.h"

/* Receives an error after which reading continues, so that one run can list every problem. */
typedef void mv_problem_fn(void *user, const mv_error *error);

struct mv_key;

/* The file that a tree comes from, and the callbacks that are used while the tree is read. */
typedef struct mv_json_source {
    mv_file_guard *guard;  /* checks each file that the tree names, when that file is opened */
    const char *path;      /* the JSON file; paths in the tree are relative to its folder */
    mv_problem_fn *report; /* NULL: the first error ends the reading */
    /* Unless NULL, this is called after an object has been read without an error, once for each row
     * of its key table, whether or not the object has that key. */
    bool (*visit)(const cJSON *object, const struct mv_key *key, const void *field,
                  mv_error *error);
    void *user;         /* passed to `report` */
    bool is_for_slices; /* the scene is a slice panel's, so presets give their look for images */
} mv_json_source;

/* A node of the tree, with its chain of parents, from which an error's key path is built. A node
 * must not outlive its parent. */
typedef struct mv_json {
    const cJSON *item; /* NULL after a list's last item, or for a key that is absent */
    const struct mv_json *parent;
    size_t index;                 /* the node's position in its parent, counted by mv_json_next */
    const mv_json_source *source; /* set only in the root, and may be NULL */
} mv_json;

/* The source of the node's root, or an empty source if the root has none. Never NULL. */
const mv_json_source *mv_json_source_of(const mv_json *node);

/* A flag in a cJSON number's `type`, set if the number was interpolated between keyframes. Where a
 * whole number is required, a flagged number is rounded in the tree itself instead of refused. */
enum { MV_JSON_INTERPOLATED = 1 << 12 };
void mv_json_round_if_interpolated(const mv_json *node);

/* Navigation: a node's first child, its next sibling, and an object's member by its exact key. */
mv_json mv_json_first(const mv_json *parent);
mv_json mv_json_next(mv_json node);
mv_json mv_json_member(const mv_json *object, const char *key);

/* Puts the node's key path before the error's message. */
void mv_json_locate(const mv_json *node, mv_error *error);

#define mv_json_fail(node, error, ...)                                                             \
    (mv_error_set(error, MV_BAD_INPUT, __VA_ARGS__), mv_json_locate(node, error), false)

/* Takes `ok`, the result of reading one of several independent parts, and clears *all_ok if it is
 * false. Returns whether to read the next part. An error that was passed to the source's `report`
 * is left with an empty message, so that it is reported only once. */
bool mv_json_should_continue(const mv_json *node, bool ok, bool *all_ok, mv_error *error);

/* Fails with "expected WHAT, found ...". */
bool mv_json_expected(const mv_json *node, const char *what, mv_error *error);

/* The strings that a key may have as its value. */
typedef struct {
    const char *kind;      /* what messages call the value, such as "projection" */
    const char *names[12]; /* NULL after the last */
} mv_choices;

mv_names mv_choice_names(const mv_choices *choices);

/* An object's member in a plain tree, or NULL. The object may be NULL too. */
static inline cJSON *mv_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* One row of the table that describes an object's keys. `read` parses the key's value into `field`,
 * which lies `offset` bytes into the object's struct. */
typedef struct mv_key {
    const char *name;
    bool (*read)(const mv_json *node, const struct mv_key *key, void *field, mv_error *error);
    size_t offset;
    double low, high; /* the bounds of a number, inclusive */
    bool is_required;
    bool has_no_default;       /* the field is unset if the key is absent; --print-scene omits it */
    const char *alternative;   /* a key that may stand in for a required one; or NULL */
    const mv_choices *choices; /* for mv_read_choice and mv_read_either */
} mv_key;

/* Reads an object by a table of mv_key. Unknown and repeated keys are errors. */
bool mv_json_object(const mv_json *node, mv_names keys, void *target, mv_error *error);

/* Checks that the node is a list of `fewest` to `most` items, and gives their number. `what` names
 * the items in the message. */
bool mv_json_count(const mv_json *node, size_t fewest, size_t most, const char *what, size_t *count,
                   mv_error *error);

/* Reads each item of a list with `key->read` into the next element of `array`. If `item_bytes` is
 * 0, every call gets `array` itself, for readers that append. */
bool mv_json_items(const mv_json *node, const mv_key *key, void *array, size_t item_bytes,
                   mv_error *error);

/* Checks the list as mv_json_count does, and allocates a zeroed array for mv_json_items. The caller
 * frees it. *count is nonzero only if the array exists. */
void *mv_json_new_array(const mv_json *node, size_t fewest, size_t most, const char *what,
                        size_t item_bytes, size_t *count, mv_error *error);

/* These two read a number, or a whole number, from `low` to `high` inclusive. */
bool mv_json_number(const mv_json *node, double low, double high, double *number, mv_error *error);
bool mv_json_whole(const mv_json *node, double low, double high, size_t *number, mv_error *error);

/* Checks that the node is a list of `count` items, which `what` describes. */
bool mv_json_list_of(const mv_json *node, int count, const char *what, mv_error *error);
/* Reads a list of exactly `count` numbers, each within MV_HUGE of 0. */
bool mv_json_numbers(const mv_json *node, int count, double *numbers, mv_error *error);
/* Reads a list of three whole numbers from `low` to `high`. `what` describes it in the message. */
bool mv_json_three_wholes(const mv_json *node, const char *what, double low, double high,
                          size_t numbers[3], mv_error *error);

/* Finds the node's string in `names`, and gives its row. `kind` names the value in the message. */
bool mv_json_choice(const mv_json *node, const char *kind, mv_names names, int *row,
                    mv_error *error);

/* Declares a function with the signature of mv_key's `read`. */
#define MV_KEY_READER(name)                                                                        \
    bool name(const mv_json *node __attribute__((unused)),                                         \
              const mv_key *key __attribute__((unused)), void *field __attribute__((unused)),      \
              mv_error *error __attribute__((unused)))

/* Readers for mv_key, each named after the type of the field that it fills. */
MV_KEY_READER(mv_read_nothing); /* accepts any value and ignores it */
MV_KEY_READER(mv_read_bool);
MV_KEY_READER(mv_read_int);
MV_KEY_READER(mv_read_choice); /* an enum: the index of one of the key's choices */
MV_KEY_READER(mv_read_either); /* a bool: whether it is the second of two choices */
MV_KEY_READER(mv_read_double);
MV_KEY_READER(mv_read_positive); /* a double above 0 */
MV_KEY_READER(mv_read_string);   /* a copy, which the caller frees */
MV_KEY_READER(mv_read_path);     /* a string that is resolved against the JSON file's folder */
MV_KEY_READER(mv_read_vec);
MV_KEY_READER(mv_read_optional_vec);

/* The limit on any length or coordinate, so that products of a few of them stay finite. */
#define MV_HUGE 1e30

/* The limit on whole numbers, well within the range that a double holds exactly. */
#define MV_LARGEST_WHOLE 1e15

#endif
