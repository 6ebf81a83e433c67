/* Writing the items of `volumes` and `slices`. */
#include <inttypes.h>

#include "scene/put.h"

static void put_source(FILE *out, const mv_scene_volume *volume) {
    const mv_raw_layout *raw = &volume->reading.raw;
    mv_put_string(out, "\n      \"file\": ", volume->file);
    if (*volume->name)
        mv_put_string(out, MV_MEMBER("name"), volume->name);
    if (volume->reading.is_raw) {
        fprintf(out,
                MV_MEMBER("raw") "{\"size\": [%zu, %zu, %zu], \"type\": \"%s\", \"endian\": \"%s\"",
                raw->size[0], raw->size[1], raw->size[2], mv_types[raw->type].name,
                raw->big_endian ? "big" : "little");
        if (raw->has_offset)
            fprintf(out, ", \"offset\": %zu", raw->offset);
        if (raw->channels > 1)
            fprintf(out, ", \"channels\": %zu", raw->channels);
        fputc('}', out);
    }
    if (volume->reading.has_series)
        fprintf(out, MV_MEMBER("series") "%zu", volume->reading.series);
    if (volume->selection.is_magnitude)
        mv_put_string(out, MV_MEMBER("channel"), "magnitude");
    else if (volume->selection.has_channel)
        fprintf(out, MV_MEMBER("channel") "%zu", volume->selection.channel);
    if (volume->selection.has_time)
        fprintf(out, MV_MEMBER("time") "%zu", volume->selection.time);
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
        mv_put_numbers(out, r ? ",\n        " : MV_MEMBER("transform") "{\"matrix\": [\n        ",
                       rows[r], 4);
    fputs(",\n        [0, 0, 0, 1]\n      ]}", out);
}

static void put_plane(FILE *out, const char *before, const mv_plane *plane) {
    fputs(before, out);
    mv_put_numbers(out, "{\"normal\": ", plane->normal.at, 3);
    mv_put_vec(out, ", \"point\": ", plane->point);
    fputc('}', out);
}

void mv_put_clip(FILE *out, const char *before, const mv_clip *clip) {
    if (!clip->count)
        return;
    fprintf(out, "%s[", before);
    bool is_in_wedge = false;
    for (size_t i = 0; i < clip->count; i++) {
        const mv_plane *plane = &clip->planes[i];
        fputs(i ? ",\n        " : "", out);
        put_plane(out, plane->joins_next && !is_in_wedge ? "{\"all\": [" : "", plane);
        fputs(is_in_wedge && !plane->joins_next ? "]}" : "", out);
        is_in_wedge = plane->joins_next;
    }
    fputc(']', out);
}

static void put_reference(FILE *out, const char *before, const mv_reference *reference) {
    if (reference->is_by_index)
        fprintf(out, "%s%zu", before, reference->index);
    else
        mv_put_string(out, before, reference->name);
}

static void put_label_list(FILE *out, const char *before, const mv_label_keys *labels) {
    if (!labels->count)
        return;
    fputs(before, out);
    for (size_t i = 0; i < labels->count; i++) {
        if (labels->keys[i].name)
            mv_put_string(out, i ? ", " : "[", labels->keys[i].name);
        else
            fprintf(out, "%s%" PRId64, i ? ", " : "[", labels->keys[i].number);
    }
    fputc(']', out);
}

static void put_labels(FILE *out, const mv_scene_labels *labels) {
    mv_put_number(out, MV_MEMBER("labels") "{\n        \"opacity\": ", labels->opacity);
    mv_put_string(out, ",\n        \"table\": ", labels->table);
    put_label_list(out, ",\n        \"show\": ", &labels->show);
    for (size_t i = 0; i < labels->colors.count; i++) {
        const mv_label_key *label = &labels->colors.keys[i];
        fputs(i ? ",\n          " : ",\n        \"colors\": {\n          ", out);
        if (label->name)
            mv_put_string(out, "", label->name);
        else
            fprintf(out, "\"%" PRId64 "\"", label->number);
        mv_put_color(out, ": ", label->color);
    }
    fputs(labels->colors.count ? "\n        }\n      }" : "\n      }", out);
}

static void put_cuts(FILE *out, const mv_scene_cuts *cuts) {
    const size_t *first = cuts->crop.first, *end = cuts->crop.end;
    if (cuts->crop.is_given)
        fprintf(out, MV_MEMBER("crop") "[[%zu, %zu, %zu], [%zu, %zu, %zu]]", first[0], first[1],
                first[2], end[0], end[1], end[2]);
    mv_put_clip(out, MV_MEMBER("clip"), &cuts->clip);
    if (cuts->mask.volume.name) {
        put_reference(out, MV_MEMBER("mask") "{\"volume\": ", &cuts->mask.volume);
        put_label_list(out, ", \"labels\": ", &cuts->mask.labels);
        mv_put_bool(out, ", \"invert\": ", cuts->mask.is_inverted);
        fputc('}', out);
    }
}

static void put_mode(FILE *out, const mv_scene_volume *volume) {
    mv_put_string(out, MV_MEMBER("mode"), mv_mode_name(volume->mode));
    if (volume->mode == MV_MODE_ISOSURFACE && !isnan(volume->isovalue))
        mv_put_number(out, MV_MEMBER("isovalue"), volume->isovalue);
    if (mv_mode_projects(volume->mode))
        mv_put_string(out, MV_MEMBER("blend"), volume->is_laid_over ? "over" : "add");
    if (volume->mode == MV_MODE_LABELS || volume->labels.is_given)
        put_labels(out, &volume->labels);
}

static void put_shading(FILE *out, const mv_scene_volume *volume) {
    const mv_shading *shading = &volume->shading;
    if (mv_mode_projects(volume->mode))
        return;
    if (shading->is_on) {
        mv_put_number(out, MV_MEMBER("shading") "{\"ambient\": ", shading->ambient);
        mv_put_number(out, ", \"diffuse\": ", shading->diffuse);
        mv_put_number(out, ", \"specular\": ", shading->specular);
        mv_put_number(out, ", \"shininess\": ", shading->shininess);
        fputc('}', out);
    } else if (shading->is_given ||
               (volume->transfer.is_given && volume->mode == MV_MODE_COMPOSITE)) {
        fputs(MV_MEMBER("shading") "false", out);
    }
}

void mv_put_volume(FILE *out, const char *before, const mv_scene_volume *volume) {
    fprintf(out, "%s{", before);
    put_source(out, volume);
    mv_put_vec(out, MV_MEMBER("spacing"), volume->spacing);
    mv_put_vec(out, MV_MEMBER("origin"), volume->origin);
    put_transform(out, &volume->transform);
    mv_put_string(out, MV_MEMBER("interpolation"), volume->is_nearest ? "nearest" : "linear");
    put_mode(out, volume);
    mv_put_transfer(out, MV_MEMBER("transfer"), &volume->transfer, mv_use_in_mode(volume->mode));
    put_shading(out, volume);
    put_cuts(out, &volume->cuts);
    if (volume->color_by.volume.name) {
        put_reference(out, MV_MEMBER("color_by") "{\"volume\": ", &volume->color_by.volume);
        mv_put_bool(out, ", \"by_opacity\": ", volume->color_by.by_opacity);
        fputc('}', out);
    }
    mv_put_bool(out, MV_MEMBER("visible"), volume->is_visible);
    fputs("\n    }", out);
}

void mv_put_slice(FILE *out, const char *before, const mv_scene_slice *slice) {
    fputs(before, out);
    put_reference(out, "{\n      \"volume\": ", &slice->volume);
    mv_put_numbers(out, MV_MEMBER("normal"), slice->plane.normal.at, 3);
    mv_put_vec(out, MV_MEMBER("point"), slice->plane.point);
    mv_put_transfer(out, MV_MEMBER("transfer"), &slice->transfer, MV_FOR_IMAGE);
    mv_put_number(out, MV_MEMBER("opacity"), slice->opacity);
    put_cuts(out, &slice->cuts);
    fputs("\n    }", out);
}
