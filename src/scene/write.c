/* A scene as JSON, laid out for people: cJSON would put every number on a line of its own, and
 * does not always keep a double's last bit. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "scene/keys.h"

static void put_number(FILE *out, const char *before, double number) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number + 0.0);
        if (strtod(text, NULL) == number)
            break;
    }
    fprintf(out, "%s%s", before, text);
}

static void put_numbers(FILE *out, const char *before, const double *numbers, int count) {
    fputs(before, out);
    for (int i = 0; i < count; i++)
        put_number(out, i ? ", " : "[", numbers[i]);
    fputc(']', out);
}

static void put_vec(FILE *out, const char *before, mv_optional_vec vec) {
    if (vec.is_given)
        put_numbers(out, before, vec.value.at, 3);
}

static void put_string(FILE *out, const char *before, const char *text) {
    fprintf(out, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' ? "\\u%04x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    fputc('"', out);
}

static void put_color(FILE *out, const char *before, const double color[4]) {
    int count = color[3] < 1 ? 4 : 3;
    char hex[16] = "#";
    for (int c = 0; c < count; c++) {
        if (round(color[c] * 255) / 255 != color[c]) {
            put_numbers(out, before, color, count);
            return;
        }
        snprintf(hex + strlen(hex), 3, "%02x", (unsigned char)round(color[c] * 255));
    }
    put_string(out, before, hex);
}

static void put_stop(FILE *out, const char *before, const mv_stop *stop, bool is_color) {
    if (is_color)
        put_color(out, before, stop->color);
    else
        put_number(out, before, stop->color[3]);
}

/* Writes a member and its comma, or nothing for a default ramp. */
static void put_curve(FILE *out, const mv_curve *curve, bool is_color) {
    if (!curve->count)
        return;
    fprintf(out, "\n        \"%s\": ", is_color ? "color" : "opacity");
    if (curve->map) {
        fprintf(out, "\"%s%s\"", curve->map, curve->is_reversed ? "_r" : "");
    } else if (curve->is_relative) {
        put_stop(out, "", curve->stops, is_color);
    } else {
        for (size_t i = 0; i < curve->count; i++) {
            put_number(out, i ? ",\n          [" : "[\n          [", curve->stops[i].value);
            put_stop(out, ", ", &curve->stops[i], is_color);
            fputc(']', out);
        }
        fputs("\n        ]", out);
    }
    fputc(',', out);
}

#define KEY(name) ",\n      \"" name "\": "

static void put_transfer(FILE *out, const mv_transfer *transfer) {
    fputs(KEY("transfer") "{", out);
    put_curve(out, &transfer->color, true);
    put_curve(out, &transfer->opacity, false);
    fputs("\n        \"scale\": \"linear\"", out);
    if (transfer->range.is_given)
        put_numbers(out,
                    ",\n        \"range\": ", (double[]){transfer->range.low, transfer->range.high},
                    2);
    if (transfer->distance > 0)
        put_number(out, ",\n        \"distance\": ", transfer->distance);
    fputs("\n      }", out);
}

static void put_source(FILE *out, const mv_scene_volume *volume) {
    const mv_raw_layout *raw = &volume->raw;
    put_string(out, "\n      \"file\": ", volume->file);
    if (*volume->name)
        put_string(out, KEY("name"), volume->name);
    if (volume->is_raw) {
        fprintf(out, KEY("raw") "{\"size\": [%zu, %zu, %zu], \"type\": \"%s\", \"endian\": \"%s\"",
                raw->size[0], raw->size[1], raw->size[2], mv_types[raw->type].name,
                raw->big_endian ? "big" : "little");
        if (raw->has_offset)
            fprintf(out, ", \"offset\": %zu", raw->offset);
        fputc('}', out);
    }
    if (volume->selection.is_magnitude)
        put_string(out, KEY("channel"), "magnitude");
    else if (volume->selection.has_channel)
        fprintf(out, KEY("channel") "%zu", volume->selection.channel);
    if (volume->selection.has_time)
        fprintf(out, KEY("time") "%zu", volume->selection.time);
}

static void put_transform(FILE *out, const mv_affine *map) {
    double rows[3][4];
    bool is_identity = true;
    for (int r = 0; r < 3; r++) {
        for (int c = 0; c < 4; c++) {
            rows[r][c] = c < 3 ? map->axis[c].at[r] : map->origin.at[r];
            is_identity &= rows[r][c] == (r == c);
        }
    }
    if (is_identity)
        return;
    for (int r = 0; r < 3; r++)
        put_numbers(out, r ? ",\n        " : KEY("transform") "{\"matrix\": [\n        ", rows[r],
                    4);
    fputs(",\n        [0, 0, 0, 1]\n      ]}", out);
}

static void put_volume(FILE *out, const mv_scene_volume *volume) {
    const mv_shading *shading = &volume->shading;
    put_source(out, volume);
    put_vec(out, KEY("spacing"), volume->spacing);
    put_vec(out, KEY("origin"), volume->origin);
    put_transform(out, &volume->transform);
    put_string(out, KEY("interpolation"), volume->is_nearest ? "nearest" : "linear");
    if (volume->transfer.is_given)
        put_transfer(out, &volume->transfer);
    if (shading->is_on) {
        put_number(out, KEY("shading") "{\"ambient\": ", shading->ambient);
        put_number(out, ", \"diffuse\": ", shading->diffuse);
        put_number(out, ", \"specular\": ", shading->specular);
        put_number(out, ", \"shininess\": ", shading->shininess);
        fputc('}', out);
    } else if (volume->transfer.is_given || shading->is_given) {
        fputs(KEY("shading") "false", out);
    }
    fprintf(out, KEY("visible") "%s", volume->is_visible ? "true" : "false");
}

static void put_camera(FILE *out, const mv_scene_camera *camera) {
    put_string(out, "  \"camera\": {\n    \"projection\": ",
               camera->is_orthographic ? "orthographic" : "perspective");
    put_vec(out, ",\n    \"position\": ", camera->position);
    put_vec(out, ",\n    \"target\": ", camera->target);
    put_vec(out, ",\n    \"up\": ", camera->up);
    put_number(out, ",\n    \"azimuth\": ", camera->azimuth);
    put_number(out, ",\n    \"elevation\": ", camera->elevation);
    put_number(out, ",\n    \"fov\": ", camera->fov);
    if (camera->height > 0)
        put_number(out, ",\n    \"height\": ", camera->height);
    put_number(out, ",\n    \"zoom\": ", camera->zoom);
    fputs("\n  },\n", out);
}

char *mv_scene_write(const mv_scene *scene, mv_error *error) {
    const mv_scene_image *image = &scene->image;
    mv_printer printer;
    if (!mv_printer_open(&printer, error))
        return NULL;
    FILE *out = printer.stream;
    fprintf(out, "{\n  \"version\": %d,\n  \"units\": \"%s\",\n", MV_SCENE_VERSION,
            mv_unit_name(scene->unit_mm));
    fprintf(out, "  \"image\": {\"size\": [%d, %d]", image->size[0], image->size[1]);
    put_color(out, ", \"background\": ", image->background);
    fprintf(out, ", \"bit_depth\": %d, \"supersample\": %d},\n", image->bit_depth,
            image->supersample);
    put_camera(out, &scene->camera);
    mv_overlays_write(out, &scene->overlays);
    put_number(out, "  \"render\": {\"step\": ", scene->render.step);
    fprintf(out, ", \"exact\": %s},\n  \"volumes\": [", scene->render.is_exact ? "true" : "false");
    for (size_t v = 0; v < scene->volume_count; v++) {
        fputs(v ? ",\n    {" : "\n    {", out);
        put_volume(out, &scene->volumes[v]);
        fputs("\n    }", out);
    }
    fputs("\n  ]\n}\n", out);
    return mv_printer_close(&printer, error);
}
