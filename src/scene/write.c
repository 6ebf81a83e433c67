/* A whole scene as JSON. */
#include "base/units.h"
#include "scene/put.h"

static void put_views(FILE *out, const mv_scene_camera *camera) {
    if (camera->view_count == 1)
        mv_put_string(out, ",\n    \"view\": ", mv_view_name(camera->views[0]));
    if (camera->view_count <= 1)
        return;
    for (size_t i = 0; i < camera->view_count; i++)
        mv_put_string(out, i ? ", " : ",\n    \"views\": [", mv_view_name(camera->views[i]));
    fputc(']', out);
}

static void put_camera(FILE *out, const mv_scene_camera *camera) {
    mv_put_string(out, ",\n  \"camera\": {\n    \"projection\": ",
                  camera->is_orthographic ? "orthographic" : "perspective");
    mv_put_vec(out, ",\n    \"position\": ", camera->position);
    put_views(out, camera);
    mv_put_string(out, ",\n    \"fit\": ", camera->fits_content ? "content" : "bounds");
    mv_put_vec(out, ",\n    \"target\": ", camera->target);
    mv_put_vec(out, ",\n    \"up\": ", camera->up);
    mv_put_number(out, ",\n    \"azimuth\": ", camera->azimuth);
    mv_put_number(out, ",\n    \"elevation\": ", camera->elevation);
    mv_put_number(out, ",\n    \"fov\": ", camera->fov);
    if (camera->height > 0)
        mv_put_number(out, ",\n    \"height\": ", camera->height);
    mv_put_number(out, ",\n    \"zoom\": ", camera->zoom);
    fputs("\n  }", out);
}

static void put_lights(FILE *out, const mv_scene_lights *lights) {
    if (!lights->is_given)
        return;
    fputs(",\n  \"lights\": {\n    \"directional\": [", out);
    for (size_t i = 0; i < lights->count; i++) {
        const mv_scene_light *light = &lights->directional[i];
        fputs(i ? ",\n      " : "\n      ", out);
        mv_put_numbers(out, "{\"from\": ", light->from.at, 3);
        mv_put_color(out, ", \"color\": ", light->color);
        mv_put_number(out, ", \"strength\": ", light->strength);
        mv_put_bool(out, ", \"shadows\": ", light->casts_shadows);
        fputc('}', out);
    }
    fputs(lights->count ? "\n    ]" : "]", out);
    mv_put_number(out, ",\n    \"headlight\": ", lights->headlight);
    fputs(",\n    \"ambient_occlusion\": ", out);
    if (lights->occlusion > 0) {
        mv_put_number(out, "{\"strength\": ", lights->occlusion);
        if (lights->occlusion_radius > 0)
            mv_put_number(out, ", \"radius\": ", lights->occlusion_radius);
    }
    fputs(lights->occlusion > 0 ? "}" : "false", out);
    fprintf(out, ",\n    \"resolution\": %d\n  }", lights->resolution);
}

static void put_image(FILE *out, const mv_scene_image *image) {
    fprintf(out, ",\n  \"image\": {\"size\": [%d, %d]", image->size[0], image->size[1]);
    mv_put_color(out, ", \"background\": ", image->background);
    fprintf(out, ", \"bit_depth\": %d, \"supersample\": %d}", image->bit_depth, image->supersample);
}

char *mv_scene_write(const mv_scene *scene, mv_error *error) {
    mv_printer printer;
    if (!mv_printer_open(&printer, error))
        return NULL;
    FILE *out = printer.stream;
    fprintf(out, "{\n  \"version\": %d", MV_SCENE_VERSION);
    if (scene->has_units)
        fprintf(out, ",\n  \"units\": \"%s\"", mv_unit_name(scene->unit_mm));
    put_image(out, &scene->image);
    put_camera(out, &scene->camera);
    put_lights(out, &scene->lights);
    mv_put_clip(out, ",\n  \"clip\": ", &scene->clip);
    fputs(",\n", out);
    mv_overlays_write(out, &scene->overlays);
    mv_put_number(out, "  \"render\": {\"step\": ", scene->render.step);
    mv_put_bool(out, ", \"exact\": ", scene->render.is_exact);
    fputs("},\n  \"volumes\": [", out);
    for (size_t v = 0; v < scene->volume_count; v++)
        mv_put_volume(out, v ? ",\n    " : "\n    ", &scene->volumes[v]);
    for (size_t s = 0; s < scene->slice_count; s++)
        mv_put_slice(out, s ? ",\n    " : "\n  ],\n  \"slices\": [\n    ", &scene->slices[s]);
    fputs("\n  ]\n}\n", out);
    return mv_printer_close(&printer, error);
}
