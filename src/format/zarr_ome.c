/* OME-Zarr: an image's axes, its levels and their placement, and the looks of its channels and
 * labels. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "format/zarr.h"

typedef struct {
    const mv_zarr_node *node;
    mv_json multiscale;
    mv_header *header;
    mv_zarr_layout *layout;
    int axis_count;
    mv_vec unit;          /* for x, y and z, in mm; 1 if none is stated */
    size_t first_size[3]; /* of the first level that could be read */
} ome_image;

/* Before version 0.4 an axis is only a name, and before 0.3 the axes are always t, c, z, y, x. */
static bool read_letters(ome_image *image, mv_error *error) {
    if (mv_zarr_member(image->multiscale.item, "coordinateSystems"))
        return mv_fail(error, "it is of a version after 0.5, which mvrender does not read");
    mv_json axes = mv_json_member(&image->multiscale, "axes");
    char *letters = image->layout->axes.letters;
    if (!axes.item) {
        for (int i = 0; i < image->axis_count && image->axis_count <= 5; i++)
            letters[i] = "tczyx"[5 - image->axis_count + i];
        return true;
    }
    if (!mv_json_list_of(&axes, image->axis_count, "a list of as many axes as the array has",
                         error))
        return false;
    for (const cJSON *axis = axes.item->child; axis; axis = axis->next) {
        const char *name = cJSON_IsString(axis) ? axis->valuestring : mv_zarr_text(axis, "name");
        char by_type = mv_axis_letter(mv_zarr_text(axis, "type"));
        *letters++ = (char)(by_type ? by_type : mv_axis_letter(name));
    }
    return true;
}

/* A z without a unit takes that of x. */
static void read_units(ome_image *image) {
    const cJSON *axes = mv_zarr_member(image->multiscale.item, "axes");
    double mm[3] = {0};
    for (int i = 0; i < image->axis_count; i++) {
        const char *unit = mv_zarr_text(cJSON_GetArrayItem(axes, i), "unit");
        int a = image->layout->axes.header_axes[i];
        if (unit && a < 3)
            mm[a] = mv_unit_in_mm(unit);
    }
    mm[2] = mm[2] ? mm[2] : mm[0];
    for (int a = 0; a < 3; a++) {
        image->header->is_in_mm[a] = mm[a] != 0;
        image->unit.at[a] = mm[a] ? mm[a] : 1;
    }
}

/* Applies the object's coordinateTransformations after `placement`. */
static bool transform(const ome_image *image, const mv_json *object, mv_affine *placement,
                      mv_error *error) {
    static const char *const kinds[] = {"identity", "scale", "translation"};
    enum { IDENTITY, SCALE, TRANSLATION };
    mv_json list = mv_json_member(object, "coordinateTransformations");
    if (!list.item || cJSON_IsNull(list.item))
        return true;
    if (!cJSON_IsArray(list.item))
        return mv_json_expected(&list, "a list", error);
    for (mv_json item = mv_json_first(&list); item.item; item = mv_json_next(item)) {
        mv_json type, vector;
        double numbers[MV_MAX_AXES];
        int kind;
        if (!mv_zarr_require(&item, "type", &type, error) ||
            !mv_json_choice(&type, "transformation", MV_NAMES(kinds), &kind, error))
            return false;
        if (kind == IDENTITY)
            continue;
        if (!mv_zarr_require(&item, kinds[kind], &vector, error) ||
            !mv_json_numbers(&vector, image->axis_count, numbers, error))
            return false;
        mv_affine step = mv_scaling(mv_vec_of(1, 1, 1));
        for (int i = 0; i < image->axis_count; i++) {
            int a = image->layout->axes.header_axes[i];
            if (a < 3)
                (kind == SCALE ? &step.axis[a] : &step.origin)->at[a] = numbers[i];
        }
        *placement = mv_compose(&step, placement);
        image->header->has_spacing |= kind == SCALE;
    }
    return true;
}

/* A level without transformations, as before version 0.4, fills the same box as the first. */
static bool place_level(ome_image *image, const mv_json *dataset, mv_level *level,
                        mv_error *error) {
    bool is_placed = mv_zarr_member(dataset->item, "coordinateTransformations") != NULL;
    if (!image->first_size[0])
        memcpy(image->first_size, level->size, sizeof level->size);
    for (int a = 0; a < 3; a++) {
        double ratio = is_placed ? 1 : (double)image->first_size[a] / (double)level->size[a];
        level->placement.axis[a].at[a] = ratio;
        level->placement.origin.at[a] = (ratio - 1) / 2;
    }
    if (!transform(image, dataset, &level->placement, error) ||
        !transform(image, &image->multiscale, &level->placement, error))
        return false;
    mv_affine to_mm = mv_scaling(image->unit);
    level->placement = mv_compose(&to_mm, &level->placement);
    return true;
}

static bool read_array(const ome_image *image, const mv_json *dataset, mv_zarr_array *array,
                       mv_error *error) {
    const char *path = mv_zarr_text(dataset->item, "path");
    if (!path)
        return mv_json_fail(dataset, error, "\"path\" is missing, or is not a string");
    mv_zarr_node node;
    bool ok = mv_zarr_open(image->node->guard, &node, image->node->folder, path, error) &&
              mv_zarr_read_array(&node, array, image->header, error);
    mv_zarr_release(&node);
    return ok;
}

/* A level may differ from the chosen one only along x, y and z. */
static bool measure_level(const ome_image *image, const mv_chunked_array *array, mv_level *level,
                          mv_error *error) {
    bool is_alike = array->axis_count == image->axis_count && array->type == image->header->type;
    for (int i = 0; is_alike && i < array->axis_count; i++) {
        int a = image->layout->axes.header_axes[i];
        is_alike = a < 3 || array->size[i] == image->header->axes[a].size;
    }
    if (is_alike)
        mv_measure_level(array, image->layout->axes.header_axes, level);
    return is_alike || mv_fail(error, "its type, channels or times differ from the other levels'");
}

/* Only the chosen level must be readable, since people often copy just some levels of a store. */
static bool add_level(ome_image *image, const mv_json *dataset, bool is_chosen, mv_error *error) {
    mv_header *header = image->header;
    mv_zarr_array *array = &image->layout->levels[header->level_count];
    mv_level level = {0};
    if ((is_chosen || read_array(image, dataset, array, error)) &&
        measure_level(image, &array->chunks, &level, error) &&
        place_level(image, dataset, &level, error))
        return mv_header_add_level(header, level, error);
    return !is_chosen && error->fault == MV_BAD_INPUT &&
           mv_header_add_level(header, (mv_level){0}, error);
}

static bool read_levels(ome_image *image, const char *only_level, size_t level, mv_error *error) {
    mv_json list, datasets[MV_MAX_LEVELS];
    size_t count, kept = 0;
    if (!mv_zarr_require(&image->multiscale, "datasets", &list, error) ||
        !mv_json_count(&list, 1, MV_MAX_LEVELS, "levels", &count, error))
        return false;
    for (mv_json item = mv_json_first(&list); item.item; item = mv_json_next(item)) {
        const char *path = mv_zarr_text(item.item, "path");
        if (!only_level || (path && strcmp(path, only_level) == 0))
            datasets[kept++] = item;
    }
    mv_header *header = image->header;
    if (!mv_check_level(level, kept, error))
        return false;
    mv_zarr_layout *layout = mv_alloc(1, sizeof *layout + kept * sizeof *layout->levels, error);
    header->payload.layout = image->layout = layout;
    if (!layout || !read_array(image, &datasets[level], &layout->levels[level], error))
        return false;
    image->axis_count = layout->levels[level].chunks.axis_count;
    if (!read_letters(image, error) ||
        !mv_header_describe_array(header, &layout->levels[level].chunks, &layout->axes, error))
        return false;
    read_units(image);
    for (size_t i = 0; i < kept; i++)
        if (!add_level(image, &datasets[i], i == level, error))
            return false;
    return mv_choose_level(header, level, error);
}

static bool read_hex_color(const char *text, double color[3]) {
    text += *text == '#';
    if (strspn(text, "0123456789abcdefABCDEF") != 6)
        return false;
    unsigned long bits = strtoul(text, NULL, 16);
    for (int i = 0; i < 3; i++)
        color[i] = (double)(bits >> (16 - 8 * i) & 255) / 255;
    return true;
}

/* Settings that make no sense are left out, since the voxels do not depend on them. */
static bool read_displays(const mv_zarr_node *node, mv_header *header, mv_error *error) {
    const cJSON *channels = mv_zarr_member(mv_zarr_member(node->ome, "omero"), "channels");
    for (const cJSON *channel = cJSON_IsArray(channels) ? channels->child : NULL;
         channel && header->display_count < mv_header_count(header, MV_AXIS_CHANNEL);
         channel = channel->next) {
        const cJSON *window = mv_zarr_member(channel, "window");
        const char *color = mv_zarr_text(channel, "color"), *name = mv_zarr_text(channel, "label");
        mv_channel_display display = {
            .name = name && *name ? (char *)name : NULL,
            .range = {cJSON_GetNumberValue(mv_zarr_member(window, "start")),
                      cJSON_GetNumberValue(mv_zarr_member(window, "end"))},
            .has_range = true,
            .is_hidden = cJSON_IsFalse(mv_zarr_member(channel, "active"))};
        display.has_color = color && read_hex_color(color, display.color);
        if (!mv_header_add_display(header, display, error))
            return false;
    }
    return true;
}

/* The same holds for a label's colour. Label 0 is the background, which is never drawn. */
static bool read_label(const cJSON *entry, mv_label *label) {
    double number = cJSON_GetNumberValue(mv_zarr_member(entry, "label-value"));
    const cJSON *rgba = mv_zarr_member(entry, "rgba");
    if (number == 0 || number != floor(number) || fabs(number) > MV_LARGEST_WHOLE)
        return false;
    *label = (mv_label){.number = (int64_t)number};
    double bytes[4];
    for (int i = 0; i < 4; i++)
        bytes[i] = cJSON_GetNumberValue(cJSON_GetArrayItem(rgba, i));
    return mv_label_set_color(label, bytes, 255);
}

/* A label image says that it is one, or lies in a group that lists label images. */
static bool read_labels(const mv_zarr_node *node, mv_header *header, mv_error *error) {
    const cJSON *label_image = mv_zarr_member(node->ome, "image-label");
    mv_zarr_node parent = {0};
    bool ok = label_image || mv_zarr_open(node->guard, &parent, node->folder, "..", error) ||
              error->fault == MV_BAD_INPUT;
    header->is_label_map = label_image || (cJSON_IsArray(mv_zarr_member(parent.ome, "labels")) &&
                                           !mv_zarr_multiscale(&parent));
    mv_zarr_release(&parent);
    const cJSON *colors = mv_zarr_member(label_image, "colors");
    if (!ok || !cJSON_GetArraySize(colors))
        return ok;
    header->segments = mv_alloc((size_t)cJSON_GetArraySize(colors), sizeof(mv_label), error);
    for (const cJSON *entry = colors->child; header->segments && entry; entry = entry->next)
        header->segment_count += read_label(entry, &header->segments[header->segment_count]);
    return header->segments != NULL;
}

bool mv_zarr_read_image(const mv_zarr_node *node, const char *only_level, size_t level,
                        mv_header *header, mv_error *error) {
    const mv_json root = {.item = node->ome}, multiscales = mv_json_member(&root, "multiscales");
    ome_image image = {node, mv_json_first(&multiscales), .header = header};
    header->format = "OME-Zarr";
    return read_levels(&image, only_level, level, error) && read_displays(node, header, error) &&
           read_labels(node, header, error);
}
