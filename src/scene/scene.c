#include "scene/scene.h"

#include <stdlib.h>

#include "base/context.h"
#include "base/memory.h"
#include "base/units.h"
#include "scene/defaults.h"
#include "scene/keys.h"
#include "scene/overrides.h"

static MV_KEY_READER(read_picture_size) {
    mv_scene_image *image = field;
    if (!mv_json_list_of(node, 2, "[width, height]", error))
        return false;
    for (mv_json side = mv_json_first(node); side.item; side = mv_json_next(side))
        if (!mv_read_pixels(&side, 1, image->size + side.index, error))
            return false;
        else if (cJSON_IsString(side.item))
            image->dpi = mv_dpi_for(node);
    return true;
}

static MV_KEY_READER(read_bit_depth) {
    double bits = cJSON_GetNumberValue(node->item);
    *(int *)field = bits == 16 ? 16 : 8;
    return bits == 8 || bits == 16 || mv_json_expected(node, "8 or 16", error);
}

static MV_KEY_READER(read_image) {
    static const mv_key keys[] = {
        {"size", .read = read_picture_size},
        {"dpi", mv_read_double, offsetof(mv_scene_image, dpi), MV_LEAST_DPI, MV_MOST_DPI,
         .has_no_default = true},
        {"background", mv_read_color, .offset = offsetof(mv_scene_image, background)},
        {"bit_depth", read_bit_depth, .offset = offsetof(mv_scene_image, bit_depth)},
        {"supersample", mv_read_int, offsetof(mv_scene_image, supersample), 1, .high = 16},
    };
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

static const mv_choices qualities = {"quality", {"fast", "fine"}};

static MV_KEY_READER(read_render) {
    static const mv_key keys[] = {
        {"step", mv_read_double, offsetof(mv_scene_render, step), 0.001, .high = 100},
        {"quality", mv_read_either, .offset = offsetof(mv_scene_render, is_fine),
         .choices = &qualities},
        {"exact", mv_read_bool, .offset = offsetof(mv_scene_render, is_exact)},
        {"bucket_bytes", mv_read_double, offsetof(mv_scene_render, bucket_bytes), 1, 1e18,
         .has_no_default = true},
    };
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

static MV_KEY_READER(read_units) {
    static const char *const units[] = {"nm", "um", "mm", "m", "km", "angstrom"};
    mv_scene *scene = field;
    double *mm = &scene->unit_mm;
    scene->has_units = true;
    *mm = cJSON_IsString(node->item) ? mv_unit_in_mm(node->item->valuestring) : 0;
    int row;
    return *mm > 0 || mv_json_choice(node, "unit", MV_NAMES(units), &row, error);
}

static bool has_geometry(const mv_json *root) {
    return cJSON_GetArraySize(mv_json_member(root, "geometry").item) > 0;
}

static MV_KEY_READER(read_volumes) {
    static const mv_key volume = {.read = mv_read_volume};
    mv_scene *scene = field;
    size_t bytes = sizeof *scene->volumes;
    size_t fewest = has_geometry(node->parent) ? 0 : 1;
    scene->volumes = mv_json_new_array(node, fewest, MV_MAX_VOLUMES, "volumes", bytes,
                                       &scene->volume_count, error);
    return scene->volumes && mv_json_items(node, &volume, scene->volumes, bytes, error);
}

#define FIELD(member) .offset = offsetof(mv_scene, member)

static const mv_key keys[] = {
    {"volumes", read_volumes, .is_required = true, .alternative = "geometry"},
    {"image", read_image, FIELD(view.image)}, /* mv_view_from_json uses rows 1 to 3 */
    {"camera", mv_read_camera, FIELD(view.camera)},
    {"version", .read = mv_read_nothing},
    {"render", read_render, FIELD(render)},
    {"units", .read = read_units},
    {"$schema", .read = mv_read_nothing},
    {"clip", mv_read_clip, FIELD(clip)},
    /* scene/frames.c has removed this key; its row is here for spelling suggestions. */
    {"frames", .read = mv_read_nothing},
    /* This key is read before the others, and then removed. */
    {"defaults", .read = mv_read_nothing},
    {"geometry", .read = mv_read_geometry},
    {"slices", .read = mv_read_slices},
    {"lights", mv_read_lights, FIELD(lights)},
    {"overlays", mv_read_overlays, FIELD(overlays)},
    {"panels", .read = mv_read_panels},
    {"layout", mv_read_layout, FIELD(layout)},
};

/* The version is checked first, because a later version's keys would be reported as unknown. */
static bool check_version(const mv_json *root, mv_error *error) {
    mv_json node = mv_json_member(root, "version");
    size_t version = 1;
    if (node.item && !mv_json_whole(&node, 1, 1e9, &version, error))
        return false;
    return version <= MV_SCENE_VERSION ||
           mv_fail(
               error,
               "the scene is of version %zu, and this mvrender reads up to version %d; upgrade it",
               version, MV_SCENE_VERSION);
}

static const mv_scene default_scene = {
    .unit_mm = 1,
    .view.image = {.size = {1024, 1024},
                   .background = {0, 0, 0, 1},
                   .bit_depth = 8,
                   .supersample = 1},
    .view.camera = {.azimuth = 30, .elevation = 15, .zoom = 1, .fov = 30},
    .render.step = 0.5,
    .lights = {.headlight = 1, .resolution = 128},
};

static mv_scene scene_with_defaults(const mv_json *root) {
    mv_scene scene = default_scene;
    scene.render.is_fine = mv_defaults_for(root).is_fine;
    scene.view.camera.fits_content = mv_defaults_for(root).fits_content;
    return scene;
}

/* A panel may set the keys of `defaults`, so its scene needs the tree as it was `stated`. */
static bool keep_tree(mv_scene *scene, const mv_json *root, const cJSON *stated, mv_error *error) {
    bool is_needed = scene->panel_count > 0;
    for (size_t v = 0; v < scene->volume_count; v++)
        is_needed |= mv_leaves_looks_open(&scene->volumes[v]);
    const char *path = mv_json_source_of(root)->path;
    return !is_needed ||
           ((scene->path = mv_format(error, "%s", path ? path : "")) &&
            ((scene->tree = cJSON_Duplicate(scene->panel_count ? stated : root->item, true)) ||
             mv_fail_memory(error, sizeof *scene->tree)));
}

bool mv_scene_create(mv_scene *scene, size_t count, mv_error *error) {
    *scene = default_scene;
    scene->volumes = mv_alloc(count, sizeof *scene->volumes, error);
    return scene->volumes != NULL;
}

static bool read_keys(mv_scene *scene, const mv_json *root, const cJSON *stated, mv_error *error) {
    bool ok = true;
    return mv_json_should_continue(root, mv_json_object(root, MV_NAMES(keys), scene, error), &ok,
                                   error) &&
           (scene->volumes || scene->geometry_count ||
            (ok && mv_fail(error, "there is nothing to draw; give \"volumes\" or \"geometry\""))) &&
           mv_link_references(root, scene, ok, error) && ok &&
           keep_tree(scene, root, stated, error);
}

bool mv_scene_from_json(mv_scene *scene, const cJSON *tree, const mv_json_source *source,
                        mv_error *error) {
    MV_USE_C_LOCALE();
    mv_json root = {.item = tree, .source = source}, defaults = mv_json_member(&root, "defaults");
    *scene = scene_with_defaults(&root);
    if (!check_version(&root, error))
        return false;
    if (!defaults.item)
        return read_keys(scene, &root, tree, error);
    cJSON *filled = cJSON_Duplicate(tree, true);
    bool ok = (filled || mv_fail_memory(error, sizeof *filled)) &&
              mv_check_defaults(&defaults, NULL, NULL, error) && mv_apply_defaults(filled, error) &&
              read_keys(scene, &(mv_json){.item = filled, .source = source}, tree, error);
    cJSON_Delete(filled);
    return ok;
}

void mv_scene_inherit(mv_scene *scene, const mv_scene *from) {
    memcpy(scene->view.image.size, from->view.image.size, sizeof from->view.image.size);
    scene->view.planes = from->view.planes;
    scene->render.is_exact |= from->render.is_exact;
    scene->is_quick_look = from->is_quick_look;
}

bool mv_scene_read_again(mv_scene *scene, mv_file_guard *guard, mv_error *error) {
    mv_scene old = *scene;
    mv_json_source source = {guard, old.path, .is_for_slices = old.view.planes.is_given};
    bool ok = mv_scene_from_json(scene, old.tree, &source, error);
    mv_scene_inherit(scene, &old);
    mv_scene_release(&old);
    return ok;
}

bool mv_view_from_json(mv_view_params *view, const cJSON *tree, mv_error *error) {
    MV_USE_C_LOCALE();
    mv_json root = {.item = tree};
    mv_scene scene = scene_with_defaults(&root);
    bool ok = mv_json_object(&root, (mv_names){keys + 1, 3, sizeof *keys}, &scene, error);
    *view = scene.view;
    return ok;
}

void mv_scene_release(mv_scene *scene) {
    for (size_t i = 0; i < scene->volume_count; i++)
        mv_volume_release(&scene->volumes[i]);
    for (size_t i = 0; i < scene->slice_count; i++)
        mv_slice_release(&scene->slices[i]);
    free(scene->slices);
    for (size_t i = 0; i < scene->geometry_count; i++)
        mv_scene_geometry_release(&scene->geometry[i]);
    free(scene->geometry);
    for (size_t i = 0; i < scene->panel_count; i++)
        free(scene->panels[i].title);
    free(scene->panels);
    free(scene->clip.planes);
    mv_overlays_release(&scene->overlays);
    free(scene->volumes);
    cJSON_Delete(scene->tree);
    cJSON_Delete(scene->guess);
    free(scene->path);
    *scene = (mv_scene){0};
}
