#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "scene/keys.h"

static MV_KEY_READER(read_position) {
    static const struct {
        const char *name;
        mv_position position;
    } positions[] = {
        {"top-left", {-1, -1}}, {"top", {0, -1}},         {"top-right", {1, -1}},
        {"left", {-1, 0}},      {"right", {1, 0}},        {"bottom-left", {-1, 1}},
        {"bottom", {0, 1}},     {"bottom-right", {1, 1}},
    };
    int row;
    if (!mv_json_choice(node, "position", MV_NAMES(positions), &row, error))
        return false;
    *(mv_position *)field = positions[row].position;
    return true;
}

MV_KEY_READER(mv_read_text) {
    const char *text = cJSON_GetStringValue(node->item);
    if (!text)
        return mv_json_expected(node, "some text in double quotes", error);
    if (strlen(text) > MV_MAX_TEXT_BYTES)
        return mv_json_fail(node, error, "the text is longer than %d bytes; shorten it",
                            MV_MAX_TEXT_BYTES);
    *(char **)field = mv_format(error, "%s", text);
    return *(char **)field != NULL;
}

static MV_KEY_READER(read_optional_color) {
    mv_optional_color *color = field;
    color->is_given = true;
    return mv_read_color(node, key, color->value, error);
}

static MV_KEY_READER(read_volume_refs) {
    static const mv_key reference = {.read = mv_read_reference};
    mv_volume_refs *refs = field;
    bool is_list = cJSON_IsArray(node->item) && node->item->child;
    size_t count = is_list ? (size_t)cJSON_GetArraySize(node->item) : 1;
    refs->all = mv_alloc(count, sizeof *refs->all, error);
    if (!refs->all)
        return false;
    refs->count = count;
    return is_list ? mv_json_items(node, &reference, refs->all, sizeof *refs->all, error)
                   : mv_read_reference(node, key, refs->all, error);
}

/* Reads an overlay, which is true, false or an object. Any other value is shorthand for the value
 * of the first key in `keys`. */
static bool read_item(const mv_json *node, mv_names keys, void *item, bool *is_on,
                      mv_error *error) {
    const mv_key *first = keys.rows;
    *is_on = !cJSON_IsFalse(node->item);
    if (cJSON_IsBool(node->item))
        return true;
    if (cJSON_IsObject(node->item))
        return mv_json_object(node, keys, item, error);
    return first->read(node, first, (char *)item + first->offset, error);
}

/* Calls the key's reader for each item of a list, or once for any other value. The key's `high` is
 * the limit on the number of items, and its `name` is what the message calls them. */
static bool read_each(const mv_json *node, const mv_key *read, void *field, mv_error *error) {
    if (!cJSON_IsArray(node->item))
        return read->read(node, read, field, error);
    if (cJSON_GetArraySize(node->item) > read->high)
        return mv_json_fail(node, error, "there are more than %g %s; remove some", read->high,
                            read->name);
    bool ok = true;
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item))
        if (!mv_json_should_continue(node, read->read(&item, read, field, error), &ok, error))
            return false;
    return ok;
}

static MV_KEY_READER(read_tick) {
    mv_scene_ticks *ticks = field;
    return mv_json_number(node, -MV_LARGEST_VALUE, MV_LARGEST_VALUE,
                          &ticks->values[ticks->listed++], error);
}

static MV_KEY_READER(read_ticks) {
    static const mv_key each = {"ticks", read_tick, .high = MV_MAX_TICKS};
    mv_scene_ticks *ticks = field;
    ticks->wanted = 0;
    return cJSON_IsArray(node->item) ? read_each(node, &each, ticks, error)
                                     : mv_read_int(node, key, &ticks->wanted, error);
}

#define FIELD(type, member) .offset = offsetof(mv_scene_##type, member)

static MV_KEY_READER(read_colorbar) {
    static const mv_key keys[] = {
        {"volume", read_volume_refs, FIELD(colorbar, volumes)},
        {"title", mv_read_text, FIELD(colorbar, title)},
        {"position", read_position, FIELD(colorbar, position)},
        {"ticks", read_ticks, FIELD(colorbar, ticks), 0, 12},
    };
    mv_scene_overlays *overlays = field;
    if (cJSON_IsFalse(node->item))
        return true;
    mv_scene_colorbar *bar = &overlays->colorbars[overlays->colorbar_count++];
    *bar = (mv_scene_colorbar){.position = {1, 0}, .ticks.wanted = 6};
    bool is_on;
    return read_item(node, MV_NAMES(keys), bar, &is_on, error);
}

static MV_KEY_READER(read_colorbars) {
    static const mv_key each = {"colour bars", read_colorbar, .high = MV_MAX_COLORBARS};
    mv_scene_overlays *overlays = field;
    overlays->colorbars = mv_alloc(MV_MAX_COLORBARS, sizeof *overlays->colorbars, error);
    if (!overlays->colorbars || !read_each(node, &each, overlays, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < overlays->colorbar_count; i++)
        count += overlays->colorbars[i].volumes.count;
    return count <= MV_MAX_COLORBARS ||
           mv_json_fail(node, error, "there are more than %d colour bars; remove some",
                        MV_MAX_COLORBARS);
}

static MV_KEY_READER(read_legend) {
    static const mv_key keys[] = {
        {"volume", read_volume_refs, FIELD(legend, volumes)},
        {"title", mv_read_text, FIELD(legend, title)},
        {"position", read_position, FIELD(legend, position)},
        {"columns", mv_read_int, FIELD(legend, columns), 1, 32},
    };
    mv_scene_legend *legend = field;
    return read_item(node, MV_NAMES(keys), legend, &legend->is_on, error);
}

static MV_KEY_READER(read_scale_bar) {
    static const mv_key keys[] = {
        {"length", mv_read_positive, FIELD(scale_bar, length)},
        {"position", read_position, FIELD(scale_bar, position)},
    };
    mv_scene_scale_bar *bar = field;
    return read_item(node, MV_NAMES(keys), bar, &bar->is_on, error);
}

static const mv_choices letters = {"set of letters", {"anatomical", "xyz"}};

static MV_KEY_READER(read_orientation) {
    static const mv_key keys[] = {
        {"letters", mv_read_either, FIELD(orientation, is_xyz), .choices = &letters},
        {"position", read_position, FIELD(orientation, position)},
    };
    mv_scene_orientation *marker = field;
    return read_item(node, MV_NAMES(keys), marker, &marker->is_on, error);
}

static MV_KEY_READER(read_caption) {
    static const mv_key keys[] = {
        {"text", mv_read_text, FIELD(caption, text), .is_required = true},
        {"position", read_position, FIELD(caption, position)},
    };
    mv_scene_overlays *overlays = field;
    if (cJSON_IsFalse(node->item))
        return true;
    mv_scene_caption *caption = &overlays->captions[overlays->caption_count++];
    caption->position = (mv_position){-1, -1};
    return cJSON_IsObject(node->item) ? mv_json_object(node, MV_NAMES(keys), caption, error)
                                      : mv_read_text(node, key, &caption->text, error);
}

static MV_KEY_READER(read_captions) {
    static const mv_key each = {"captions", read_caption, .high = MV_MAX_CAPTIONS};
    return read_each(node, &each, field, error);
}

static MV_KEY_READER(read_view_text) {
    mv_scene_view_captions *captions = field;
    return mv_read_text(node, key, &captions->texts[captions->count++], error);
}

static MV_KEY_READER(read_view_texts) {
    static const mv_key each = {"captions", read_view_text, .high = MV_MAX_VIEWS};
    mv_scene_view_captions *captions = field;
    captions->texts = (char **)mv_alloc(MV_MAX_VIEWS, sizeof *captions->texts, error);
    return captions->texts && read_each(node, &each, captions, error);
}

static MV_KEY_READER(read_view_captions) {
    static const mv_key keys[] = {
        {"text", .read = read_view_texts},
        {"position", read_position, FIELD(view_captions, position)},
    };
    mv_scene_view_captions *captions = field;
    return read_item(node, MV_NAMES(keys), captions, &captions->is_on, error);
}

static MV_KEY_READER(read_outlines) {
    static const mv_key keys[] = {
        {"volume", read_volume_refs, FIELD(outlines, volumes)},
        {"color", read_optional_color, FIELD(outlines, color)},
        {"width", mv_read_double, FIELD(outlines, width), 0.0001, 0.05},
    };
    mv_scene_outlines *outlines = field;
    return read_item(node, MV_NAMES(keys), outlines, &outlines->is_on, error);
}

static MV_KEY_READER(read_axis_texts) {
    return mv_json_list_of(node, 3, "three texts, for x, y and z", error) &&
           mv_json_items(node, &(mv_key){.read = mv_read_text}, field, sizeof(char *), error);
}

static MV_KEY_READER(read_axes) {
    static const mv_key keys[] = {
        {"volume", read_volume_refs, FIELD(axes, volumes)},
        {"titles", read_axis_texts, FIELD(axes, titles)},
        {"units", read_axis_texts, FIELD(axes, units)},
        {"ticks", mv_read_int, FIELD(axes, ticks), 0, 12},
    };
    mv_scene_axes *axes = field;
    return read_item(node, MV_NAMES(keys), axes, &axes->is_on, error);
}

static MV_KEY_READER(read_text_size) {
    mv_scene_overlays *overlays = field;
    overlays->has_text_size = true;
    if (!cJSON_IsString(node->item))
        return mv_read_double(node, key, &overlays->text_size, error);
    return mv_read_printed_length(node, &overlays->text_pixels, error) &&
           ((overlays->text_pixels >= 1 && overlays->text_pixels <= MV_MAX_TEXT_PIXELS) ||
            mv_json_fail(node, error, "at %g dpi that is %g pixels; expected 1 to %d",
                         mv_dpi_for(node), overlays->text_pixels, MV_MAX_TEXT_PIXELS));
}

static const mv_key keys[] = {
    {"colorbar", .read = read_colorbars},
    {"legend", read_legend, FIELD(overlays, legend)},
    {"scale_bar", read_scale_bar, FIELD(overlays, scale_bar)},
    {"orientation", read_orientation, FIELD(overlays, orientation)},
    {"caption", .read = read_captions},
    {"view_captions", read_view_captions, FIELD(overlays, view_captions)},
    {"outlines", read_outlines, FIELD(overlays, outlines)},
    {"axes", read_axes, FIELD(overlays, axes)},
    {"color", read_optional_color, FIELD(overlays, color)},
    {"text_size", read_text_size, .low = 0.002, .high = 0.2},
};

static const mv_scene_overlays defaults = {
    .is_given = true,
    .legend.position = {-1, -1},
    .scale_bar.position = {1, 1},
    .orientation.position = {-1, 1},
    .view_captions.position = {0, -1},
    .outlines.width = 0.0015,
    .axes.ticks = 6,
};

MV_KEY_READER(mv_read_overlays) {
    if (cJSON_IsFalse(node->item))
        return true;
    *(mv_scene_overlays *)field = defaults;
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

static void release_volume_refs(mv_volume_refs *refs) {
    for (size_t i = 0; i < refs->count; i++)
        free(refs->all[i].name);
    free(refs->all);
}

void mv_overlays_release(mv_scene_overlays *overlays) {
    for (size_t i = 0; i < overlays->colorbar_count; i++) {
        release_volume_refs(&overlays->colorbars[i].volumes);
        free(overlays->colorbars[i].title);
    }
    for (size_t i = 0; i < overlays->caption_count; i++)
        free(overlays->captions[i].text);
    for (size_t i = 0; i < overlays->view_captions.count; i++)
        free(overlays->view_captions.texts[i]);
    free(overlays->colorbars);
    free((void *)overlays->view_captions.texts);
    release_volume_refs(&overlays->legend.volumes);
    free(overlays->legend.title);
    release_volume_refs(&overlays->outlines.volumes);
    release_volume_refs(&overlays->axes.volumes);
    for (int a = 0; a < 3; a++) {
        free(overlays->axes.titles[a]);
        free(overlays->axes.units[a]);
    }
    *overlays = (mv_scene_overlays){0};
}
