/* An item of a scene's `volumes`. */
#include <stdlib.h>
#include <strings.h>

#include "scene/keys.h"
#include "scene/overrides.h"

static MV_KEY_READER(read_raw_size) {
    return mv_json_three_wholes(node, "[x, y, z] in voxels", 1, MV_MAX_SIDE, field, error);
}

static MV_KEY_READER(read_type) {
    int row;
    if (!mv_json_choice(node, "type", MV_NAMES(mv_types), &row, error))
        return false;
    *(mv_type *)field = (mv_type)row;
    return true;
}

static const mv_choices byte_orders = {"byte order", {"little", "big"}};

static MV_KEY_READER(read_offset) {
    mv_raw_layout *raw = field;
    raw->has_offset = true;
    return mv_json_whole(node, 0, MV_LARGEST_WHOLE, &raw->offset, error);
}

static MV_KEY_READER(read_raw_channels) {
    return mv_json_whole(node, 1, MV_MAX_SIDE, field, error);
}

static MV_KEY_READER(read_raw) {
    static const mv_key keys[] = {
        {"size", read_raw_size, offsetof(mv_raw_layout, size), .is_required = true},
        {"type", read_type, offsetof(mv_raw_layout, type), .is_required = true},
        {"endian", mv_read_either, .offset = offsetof(mv_raw_layout, big_endian),
         .choices = &byte_orders},
        {"offset", .read = read_offset},
        {"channels", read_raw_channels, .offset = offsetof(mv_raw_layout, channels)},
    };
    mv_read_options *reading = field;
    reading->is_raw = true;
    reading->raw.channels = 1;
    return mv_json_object(node, MV_NAMES(keys), &reading->raw, error);
}

static MV_KEY_READER(read_series) {
    mv_read_options *reading = field;
    reading->has_series = true;
    return mv_json_whole(node, 0, MV_LARGEST_WHOLE, &reading->series, error);
}

static MV_KEY_READER(read_level) {
    mv_read_options *reading = field;
    reading->has_level = !cJSON_IsString(node->item);
    if (reading->has_level)
        return mv_json_whole(node, 0, MV_LARGEST_WHOLE, &reading->level, error);
    return strcasecmp(node->item->valuestring, "auto") == 0 ||
           mv_json_expected(node, "a number or \"auto\"", error);
}

static const mv_choices uneven_choices = {"treatment of uneven slices", {"refuse", "resample"}};

static MV_KEY_READER(read_spacing) {
    const mv_vec *spacing = &((mv_optional_vec *)field)->value;
    return mv_read_optional_vec(node, key, field, error) &&
           (isnormal(spacing->x * spacing->y * spacing->z) ||
            mv_json_fail(node, error, "a spacing cannot be 0"));
}

#define BLOCK_FIELD(member) .offset = offsetof(mv_block_source, member)

static MV_KEY_READER(read_block) {
    static const mv_key keys[] = {
        {"file", mv_read_path, BLOCK_FIELD(file), .is_required = true},
        {"raw", read_raw, BLOCK_FIELD(options)},
        {"series", read_series, BLOCK_FIELD(options)},
        {"spacing", read_spacing, BLOCK_FIELD(placement.spacing)},
        {"origin", mv_read_optional_vec, BLOCK_FIELD(placement.origin)},
        {"transform", mv_read_transform, BLOCK_FIELD(placement.transform)},
        {"crop", mv_read_crop, BLOCK_FIELD(crop)},
    };
    mv_block_source *block = field;
    block->placement = mv_default_volume.placement;
    if (cJSON_IsObject(node->item))
        return mv_json_object(node, MV_NAMES(keys), block, error);
    return cJSON_IsString(node->item) ? mv_read_path(node, key, &block->file, error)
                                      : mv_json_expected(node, "a path or an object", error);
}

static MV_KEY_READER(read_files) {
    static const mv_key block = {.read = read_block};
    mv_read_options *reading = field;
    if (cJSON_IsString(node->item))
        return mv_read_path(node, key, &reading->pattern, error);
    if (!cJSON_IsArray(node->item))
        return mv_json_expected(node, "a pattern such as \"rank*.vti\", or a list", error);
    mv_block_sources *blocks = &reading->blocks;
    size_t bytes = sizeof *blocks->all;
    blocks->all = mv_json_new_array(node, 1, MV_MAX_BLOCKS, "blocks", bytes, &blocks->count, error);
    return blocks->all && mv_json_items(node, &block, blocks->all, bytes, error);
}

static MV_KEY_READER(read_channel) {
    mv_selection *selection = field;
    selection->has_channel = true;
    if (!cJSON_IsString(node->item))
        return mv_json_whole(node, 0, MV_LARGEST_WHOLE, &selection->channel, error);
    selection->is_magnitude = strcasecmp(node->item->valuestring, "magnitude") == 0;
    return selection->is_magnitude || mv_json_expected(node, "an index or \"magnitude\"", error);
}

static MV_KEY_READER(read_time) {
    mv_selection *selection = field;
    selection->has_time = true;
    return mv_json_whole(node, 0, MV_LARGEST_WHOLE, &selection->time, error);
}

static const mv_choices interpolations = {"interpolation", {"linear", "nearest", "cubic"}};

static MV_KEY_READER(read_smooth) {
    if (cJSON_IsBool(node->item))
        *(double *)field = cJSON_IsTrue(node->item) ? NAN : 0;
    else if (!cJSON_IsNumber(node->item))
        return mv_json_expected(node, "true, false or a length", error);
    return cJSON_IsBool(node->item) || mv_json_number(node, 0, MV_HUGE, field, error);
}

static const mv_choices modes = {
    "mode", {"composite", "mip", "minip", "average", "isosurface", "labels", "rgb", "auto"}};

const mv_choices mv_data_kinds = {
    "kind of data",
    {"auto", "ct", "mr", "em", "fluorescence", "rgb", "labels", "stat", "pet", "field"}};

const char *mv_mode_name(mv_mode mode) {
    return modes.names[mode];
}

static const mv_choices blends = {"blend", {"add", "over", "max"}};

MV_KEY_READER(mv_read_color_by) {
    static const mv_key keys[] = {
        {"volume", mv_read_reference, offsetof(mv_scene_color_by, volume), .is_required = true},
        {"by_opacity", mv_read_bool, .offset = offsetof(mv_scene_color_by, by_opacity)},
        {"depth", mv_read_double, offsetof(mv_scene_color_by, depth), 0, MV_HUGE,
         .has_no_default = true},
    };
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

/* The mode that the volume's JSON names, or -1. `transfer` needs it, and may come before `mode`
 * among the keys. */
static int stated_mode(const mv_json *volume) {
    const char *name = cJSON_GetStringValue(mv_json_member(volume, "mode").item);
    return name ? mv_names_find(mv_choice_names(&modes), name) : -1;
}

static MV_KEY_READER(read_transfer) {
    mv_scene_volume *volume = field;
    int mode = stated_mode(node->parent);
    mv_import read;
    mv_transfer_use use = mode < 0 ? MV_FOR_MEDIUM : mv_use_in_mode((mv_mode)mode);
    if (use == MV_FOR_MEDIUM && mv_json_source_of(node)->is_for_slices)
        use = MV_FOR_IMAGE;
    bool ok = mv_read_transfer(node, use, &read, error);
    volume->transfer = read.transfer;
    if (read.shading.is_given && !mv_json_member(node->parent, "shading").item)
        volume->shading = read.shading;
    if (read.has_interpolation && !mv_json_member(node->parent, "interpolation").item)
        volume->interpolation = read.interpolation;
    return ok;
}

MV_KEY_READER(mv_read_shading) {
    static const mv_key keys[] = {
        {"ambient", mv_read_double, offsetof(mv_shading, ambient), .high = 100},
        {"diffuse", mv_read_double, offsetof(mv_shading, diffuse), .high = 100},
        {"specular", mv_read_double, offsetof(mv_shading, specular), .high = 100},
        {"shininess", mv_read_double, offsetof(mv_shading, shininess), .high = 1e6},
    };
    mv_shading *shading = field;
    shading->is_given = true;
    shading->is_on = !cJSON_IsFalse(node->item);
    if (cJSON_IsObject(node->item))
        return mv_json_object(node, MV_NAMES(keys), shading, error);
    return cJSON_IsBool(node->item) || mv_json_expected(node, "true, false or an object", error);
}

#define FIELD(member) .offset = offsetof(mv_scene_volume, member)

static const mv_key keys[] = {
    {"file", mv_read_path, FIELD(file)},
    {"files", read_files, FIELD(read_options)},
    {"data", mv_read_string, FIELD(read_options.array)},
    {"name", mv_read_string, FIELD(name)},
    {"raw", read_raw, FIELD(read_options)},
    {"series", read_series, FIELD(read_options)},
    {"dataset", mv_read_string, FIELD(read_options.dataset)},
    {"level", read_level, FIELD(read_options)},
    {"suv", mv_read_bool, FIELD(read_options.wants_suv), .has_no_default = true},
    {"uneven", mv_read_either, FIELD(read_options.resamples_uneven), .choices = &uneven_choices,
     .has_no_default = true},
    {"grid", mv_read_path, FIELD(read_options.grid)},
    {"spacing", read_spacing, FIELD(placement.spacing)},
    {"origin", mv_read_optional_vec, FIELD(placement.origin)},
    {"channel", read_channel, FIELD(selection)},
    {"time", read_time, FIELD(selection)},
    {"transform", mv_read_transform, FIELD(placement.transform)},
    {"interpolation", mv_read_choice, FIELD(interpolation), .choices = &interpolations},
    {"smooth", read_smooth, FIELD(smooth)},
    {"mode", mv_read_choice, FIELD(mode), .choices = &modes},
    {"as", mv_read_choice, FIELD(kind), .choices = &mv_data_kinds, .has_no_default = true},

    {"hide_padding", mv_read_bool, FIELD(hides_padding), .has_no_default = true},
    {"transfer", .read = read_transfer},
    {"shading", mv_read_shading, FIELD(shading)},
    {"visible", mv_read_bool, FIELD(is_visible)},
    {"isovalue", mv_read_isovalues, FIELD(isovalues)},
    {"contour", mv_read_bool, FIELD(is_contour), .has_no_default = true},
    {"caps", mv_read_bool, FIELD(has_caps), .has_no_default = true},
    {"blend", mv_read_choice, FIELD(blend), .choices = &blends, .has_no_default = true},
    {"signed", mv_read_bool, FIELD(is_signed), .has_no_default = true},
    {"attenuation", mv_read_double, FIELD(attenuation), 0, MV_HUGE, .has_no_default = true},
    {"crop", mv_read_crop, FIELD(clipping.crop)},
    {"clip", mv_read_clip, FIELD(clipping.clip)},
    {"labels", mv_read_labels, FIELD(labels)},
    {"mask", mv_read_mask, FIELD(clipping.mask)},
    {"color_by", mv_read_color_by, FIELD(color_by)},
};

const mv_scene_volume mv_default_volume = {
    .placement.transform.axis = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}},
    .is_visible = true,
    .has_caps = true,
    .labels.opacity = 1,
    .shading = {.ambient = 0.2, .diffuse = 0.8, .specular = 0.2, .shininess = 20},
};

/* Why a volume's key has no meaning in a mode, or NULL if it has one. */
static const char *why_not_in_mode(const cJSON *item, mv_mode mode, bool has_contour) {
    const struct {
        const char *key;
        bool applies;
        const char *why_not;
    } rules[] = {
        {"isovalue", mode == MV_MODE_ISOSURFACE || (has_contour && mode < MV_MODE_LABELS),
         "it needs \"mode\": \"isosurface\""},
        {"caps", mode == MV_MODE_ISOSURFACE, "it needs \"mode\": \"isosurface\""},
        {"signed", mode == MV_MODE_MIP, "it needs \"mode\": \"mip\""},
        {"attenuation", mode == MV_MODE_MIP, "it needs \"mode\": \"mip\""},
        {"blend", mv_mode_projects(mode), "it needs a projection: mip, minip or average"},
        {"shading", !mv_mode_projects(mode) || cJSON_IsFalse(item), "a projection is never shaded"},
        {"color_by", mode != MV_MODE_AVERAGE,
         "an average has no one place along the ray to take a colour from"},
    };
    for (size_t i = 0; i < MV_COUNT(rules); i++)
        if (!rules[i].applies && strcmp(item->string, rules[i].key) == 0)
            return rules[i].why_not;
    return NULL;
}

bool mv_key_suits_mode(const cJSON *item, const char *mode, bool has_contour) {
    int found = mv_names_find(mv_choice_names(&modes), mode);
    return found < 0 || found == MV_MODE_AUTO ||
           !why_not_in_mode(item, (mv_mode)found, has_contour);
}

/* Likewise, given the volume's other keys too. */
static const char *why_not_in_volume(const cJSON *item, const mv_scene_volume *volume) {
    if (strcmp(item->string, "contour") == 0 && volume->is_contour && !volume->isovalues.count &&
        volume->mode != MV_MODE_ISOSURFACE && volume->mode != MV_MODE_LABELS)
        return "it needs \"mode\": \"labels\", or an \"isovalue\"";
    if (strcmp(item->string, "smooth") == 0 && volume->smooth != 0 &&
        (volume->mode == MV_MODE_RGB || volume->interpolation == MV_INTERPOLATE_NEAREST))
        return "it needs a label map or a mask, and an \"interpolation\" other than \"nearest\"";
    return why_not_in_mode(item, volume->mode, volume->is_contour);
}

static bool check_keys_suit_mode(const mv_json *node, const mv_scene_volume *volume,
                                 mv_error *error) {
    bool ok = true;
    for (mv_json member = mv_json_first(node); member.item; member = mv_json_next(member)) {
        const char *why_not = why_not_in_volume(member.item, volume);
        bool suits = !why_not || mv_json_fail(&member, error, "this does not apply in mode %s: %s",
                                              modes.names[volume->mode], why_not);
        if (!mv_json_should_continue(node, suits, &ok, error))
            return false;
    }
    return ok;
}

/* Where the blocks state their places, the volume's `spacing` is that of those that state none. */
static void pass_spacing_to_blocks(mv_scene_volume *volume) {
    mv_read_options *reading = &volume->read_options;
    for (size_t i = 0; i < reading->blocks.count && volume->placement.spacing.is_given; i++) {
        const mv_placement *own = &reading->blocks.all[i].placement;
        if (own->origin.is_given || own->spacing.is_given || mv_length(own->transform.origin) > 0) {
            reading->block_spacing = volume->placement.spacing;
            volume->placement.spacing.is_given = false;
        }
    }
}

static bool check_names_data(const mv_json *node, mv_error *error) {
    bool has_file = mv_json_member(node, "file").item,
         has_files = mv_json_member(node, "files").item;
    if (has_file && has_files)
        return mv_json_fail(node, error, "give either file or files");
    bool has_array = mv_json_member(node, "data").item;
    if (has_array && (has_file || has_files))
        return mv_json_fail(node, error, "give either data or a file");
    return has_file || has_files || has_array || !cJSON_IsObject(node->item) ||
           mv_json_fail(node, error, "the key 'file' is missing");
}

/* Gives the volume its `file` if it has blocks or an array, and its `name` if it has none. */
static bool name_volume(mv_scene_volume *volume, mv_error *error) {
    const mv_read_options *reading = &volume->read_options;
    const char *first = reading->blocks.count ? reading->blocks.all->file : reading->pattern;
    first = first ? first : reading->array;
    if (first && !volume->file && !(volume->file = mv_format(error, "%s", first)))
        return false;
    return !volume->file || volume->name ||
           (volume->name = mv_default_name(volume->file, reading->pattern, error));
}

MV_KEY_READER(mv_check_defaults) {
    mv_scene_volume volume = mv_default_volume;
    bool ok = mv_json_object(node, MV_NAMES(keys), &volume, error);
    mv_volume_release(&volume);
    return ok;
}

MV_KEY_READER(mv_read_volume) {
    mv_scene_volume *volume = field;
    *volume = mv_default_volume;
    volume->mode = mv_defaults_for(node).mode;
    bool ok = true;
    if (!mv_json_should_continue(node, mv_json_object(node, MV_NAMES(keys), volume, error), &ok,
                                 error) ||
        (ok && !mv_json_should_continue(node, check_names_data(node, error), &ok, error)))
        return false;
    volume->has_contour = mv_json_member(node, "contour").item != NULL;
    volume->has_name = volume->name != NULL;
    pass_spacing_to_blocks(volume);
    if (!name_volume(volume, error))
        return false;
    /* After an error, `mode` may be absent only because of a typo, so the keys are not checked
     * against the default mode. An automatic mode is checked once it has been guessed. */
    if ((ok || stated_mode(node) >= 0) && volume->mode != MV_MODE_AUTO)
        ok = check_keys_suit_mode(node, volume, error) && ok;
    volume->has_error = !ok;
    return ok;
}

bool mv_leaves_looks_open(const mv_scene_volume *volume) {
    if (volume->mode == MV_MODE_AUTO ||
        (volume->mode == MV_MODE_ISOSURFACE && !volume->isovalues.count))
        return true;
    return !volume->transfer.is_given && volume->mode < MV_MODE_LABELS && !volume->is_signed &&
           volume->isovalues.count <= 1;
}

static bool fills_read_options(const mv_key *key) {
    return key->offset >= offsetof(mv_scene_volume, read_options) &&
           key->offset < offsetof(mv_scene_volume, read_options) + sizeof(mv_read_options);
}

bool mv_is_read_option(const char *path) {
    for (const mv_key *key = keys; key < keys + MV_COUNT(keys); key++)
        if (fills_read_options(key) &&
            (strcmp(path, key->name) == 0 || mv_path_below(path, key->name)))
            return true;
    return false;
}

bool mv_read_options_from_json(mv_read_options *options, const cJSON *volume,
                               const char *scene_path, mv_error *error) {
    mv_json root = {volume, .source = &(mv_json_source){.path = scene_path}};
    mv_scene_volume read = {0};
    bool ok = true;
    for (const mv_key *key = keys; ok && key < keys + MV_COUNT(keys); key++) {
        mv_json node = mv_json_member(&root, key->name);
        if (node.item && (fills_read_options(key) || key->read == read_spacing))
            ok = key->read(&node, key, (char *)&read + key->offset, error);
    }
    pass_spacing_to_blocks(&read);
    *options = read.read_options;
    return ok;
}

void mv_volume_release(mv_scene_volume *volume) {
    free(volume->file);
    free(volume->name);

    mv_read_options_release(&volume->read_options);
    mv_scene_labels_release(&volume->labels);
    mv_transfer_release(&volume->transfer);
    mv_clipping_release(&volume->clipping);
    free(volume->color_by.volume.name);
}
