/* A volume's `labels`, and the lists that name labels. */
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "scene/keys.h"

enum { MAX_LABELS = 1 << 20, MAX_DIGITS = 15 };

static bool parse_label(const char *text, mv_label_key *label, mv_error *error) {
    const char *digits = text + (*text == '-');
    size_t length = strspn(digits, "0123456789");
    if (length && length <= MAX_DIGITS && !digits[length]) {
        label->number = strtoll(text, NULL, 10);
        return true;
    }
    label->name = mv_format(error, "%s", text);
    return label->name != NULL;
}

static MV_KEY_READER(read_label) {
    mv_label_key *label = field;
    const char *text = cJSON_GetStringValue(node->item);
    if (text && *text)
        return parse_label(text, label, error);
    mv_json_round_if_interpolated(node);
    double number = cJSON_GetNumberValue(node->item);
    if (!(fabs(number) <= MV_LARGEST_WHOLE) || number != floor(number))
        return mv_json_expected(node, "a label's whole number or its name", error);
    label->number = (int64_t)number;
    return true;
}

static bool create_keys(mv_label_keys *labels, size_t count, mv_error *error) {
    labels->is_given = true;
    labels->keys = mv_alloc(count, sizeof *labels->keys, error);
    labels->count = labels->keys ? count : 0;
    return labels->keys != NULL;
}

MV_KEY_READER(mv_read_label_keys) {
    static const mv_key label = {.read = read_label};
    mv_label_keys *labels = field;
    if (!cJSON_IsArray(node->item))
        return create_keys(labels, 1, error) && read_label(node, key, labels->keys, error);
    size_t count;
    return mv_json_count(node, 1, MAX_LABELS, "labels", &count, error) &&
           create_keys(labels, count, error) &&
           mv_json_items(node, &label, labels->keys, sizeof *labels->keys, error);
}

static int compare_labels(const void *user, size_t first, size_t second) {
    const mv_label_key *labels = user, *a = &labels[first], *b = &labels[second];
    if (a->name && b->name)
        return strcmp(a->name, b->name);
    return a->name || b->name ? MV_COMPARE(!a->name, !b->name) : MV_COMPARE(a->number, b->number);
}

static bool check_no_duplicates(const mv_json *node, const mv_label_keys *labels, mv_error *error) {
    size_t *first = mv_first_equal(labels->count, compare_labels, labels->keys, error);
    bool ok = first != NULL;
    size_t i = 0;
    for (mv_json member = mv_json_first(node); ok && member.item; member = mv_json_next(member)) {
        if (strcmp(member.item->string, "//") == 0)
            continue;
        ok = first[i] == i || mv_json_fail(&member, error, "this key is given twice; remove one");
        i++;
    }
    free(first);
    return ok;
}

/* Reads an object whose keys are labels. `value` reads each member into a field of its label, and
 * its name describes the object in messages. */
static bool read_by_label(const mv_json *node, const mv_key *value, mv_label_keys *labels,
                          mv_error *error) {
    if (!cJSON_IsObject(node->item))
        return mv_json_expected(node, value->name, error);
    if (!create_keys(labels, (size_t)cJSON_GetArraySize(node->item), error))
        return false;
    labels->count = 0;
    bool ok = true;
    for (mv_json member = mv_json_first(node); member.item; member = mv_json_next(member)) {
        if (strcmp(member.item->string, "//") == 0)
            continue;
        mv_label_key *label = &labels->keys[labels->count++];
        bool is_read = parse_label(member.item->string, label, error) &&
                       value->read(&member, value, (char *)label + value->offset, error);
        if (!mv_json_should_continue(node, is_read, &ok, error))
            return false;
    }
    return ok && check_no_duplicates(node, labels, error);
}

MV_KEY_READER(mv_read_label_colors) {
    static const mv_key color = {"an object such as {\"37\": \"#ffcc00\"}", mv_read_color,
                                 .offset = offsetof(mv_label_key, color)};
    return read_by_label(node, &color, field, error);
}

static MV_KEY_READER(read_names) {
    static const mv_key name = {"an object such as {\"37\": \"Hippocampus\"}", mv_read_string,
                                .offset = offsetof(mv_label_key, new_name)};
    return read_by_label(node, &name, field, error);
}

MV_KEY_READER(mv_read_label_opacity) {
    static const mv_key opacity = {"a number from 0 to 1, or an object such as {\"37\": 0.1}",
                                   mv_read_double, offsetof(mv_label_key, opacity), .high = 1};
    mv_scene_labels *labels = field;
    return cJSON_IsNumber(node->item) ? mv_json_number(node, 0, 1, &labels->opacity, error)
                                      : read_by_label(node, &opacity, &labels->opacities, error);
}

#define FIELD(member) .offset = offsetof(mv_scene_labels, member)

static const mv_key keys[] = {
    {"table", mv_read_path, FIELD(table)},      {"show", mv_read_label_keys, FIELD(show)},
    {"opacity", .read = mv_read_label_opacity}, {"colors", mv_read_label_colors, FIELD(colors)},
    {"names", read_names, FIELD(names)},        {"values", mv_read_path, FIELD(values)},
};

MV_KEY_READER(mv_read_labels) {
    mv_scene_labels *labels = field;
    labels->is_given = true;
    return mv_json_object(node, MV_NAMES(keys), labels, error);
}

void mv_label_keys_release(mv_label_keys *labels) {
    for (size_t i = 0; i < labels->count; i++) {
        free(labels->keys[i].name);
        free(labels->keys[i].new_name);
    }
    free(labels->keys);
}

void mv_scene_labels_release(mv_scene_labels *labels) {
    free(labels->table);
    free(labels->values);
    mv_label_keys_release(&labels->show);
    mv_label_keys_release(&labels->colors);
    mv_label_keys_release(&labels->names);
    mv_label_keys_release(&labels->opacities);
}
