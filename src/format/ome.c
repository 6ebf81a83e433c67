#include "format/ome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "base/xml.h"

/* Copies `text` into *copy, unless *copy is already set or the text is empty. */
static bool copy_once(char **copy, const char *text, mv_error *error) {
    return *copy || !text || !*text || (*copy = mv_format(error, "%s", text));
}

static bool start_image(mv_ome *ome, const char **attributes, mv_error *error) {
    if (!mv_reserve(&ome->images, &ome->image_capacity, ome->image_count + 1, sizeof *ome->images,
                    error))
        return false;
    mv_ome_image *image = &ome->images[ome->image_count++];
    *image = (mv_ome_image){.order = {OME_Z, OME_C, OME_T},
                            .spacing = {NAN, NAN, NAN},
                            .first_run = ome->run_count,
                            .end_run = ome->run_count,
                            .first_channel = ome->channel_count,
                            .end_channel = ome->channel_count};
    return copy_once(&image->name, mv_xml_attribute(attributes, "Name"), error);
}

static void read_pixels(mv_ome_image *image, const char **attributes) {
    static const char *const orders[] = {"XYZCT", "XYZTC", "XYCZT", "XYCTZ", "XYTZC", "XYTCZ"};
    const char *order = mv_xml_attribute(attributes, "DimensionOrder");
    int row = order ? mv_names_find(MV_NAMES(orders), order) : -1;
    for (int a = 0; row >= 0 && a < 3; a++)
        image->order[a] = (int)(strchr(MV_OME_LETTERS, orders[row][2 + a]) - MV_OME_LETTERS);
    for (int a = 0; a < OME_AXIS_COUNT; a++) {
        char name[32];
        snprintf(name, sizeof name, "Size%c", MV_OME_LETTERS[a]);
        image->size[a] = mv_xml_number(attributes, name, 1);
        if (a > OME_Z)
            continue;
        snprintf(name, sizeof name, "PhysicalSize%c", MV_OME_LETTERS[a]);
        image->spacing[a] = mv_xml_number(attributes, name, NAN);
        snprintf(name, sizeof name, "PhysicalSize%cUnit", MV_OME_LETTERS[a]);
        const char *unit = mv_xml_attribute(attributes, name);
        image->mm[a] = unit ? mv_unit_symbol_in_mm(unit) : 1e-3;
    }
}

static bool start_run(mv_ome *ome, const char **attributes, mv_error *error) {
    if (!mv_reserve(&ome->runs, &ome->run_capacity, ome->run_count + 1, sizeof *ome->runs, error))
        return false;
    double usual = mv_xml_attribute(attributes, "IFD") ? 1 : INFINITY;
    ome->runs[ome->run_count++] = (mv_ome_run){
        {0, 0, mv_xml_number(attributes, "FirstZ", 0), mv_xml_number(attributes, "FirstC", 0),
         mv_xml_number(attributes, "FirstT", 0)},
        .page = mv_xml_number(attributes, "IFD", 0),
        .count =
            mv_xml_number(attributes, "PlaneCount", mv_xml_number(attributes, "NumPlanes", usual)),
    };
    ome->images[ome->image_count - 1].end_run = ome->run_count;
    return true;
}

/* A colour is red, green, blue and alpha in 32 bits, written with or without a sign. */
static bool start_channel(mv_ome *ome, const char **attributes, mv_error *error) {
    if (!mv_reserve(&ome->channels, &ome->channel_capacity, ome->channel_count + 1,
                    sizeof *ome->channels, error))
        return false;
    double color = mv_xml_number(attributes, "Color", NAN);
    mv_channel_display *channel = &ome->channels[ome->channel_count++];
    *channel = (mv_channel_display){.has_color = color >= INT32_MIN && color <= UINT32_MAX};
    for (int c = 0; channel->has_color && c < 3; c++)
        channel->color[c] = ((uint32_t)(int64_t)color >> (24 - 8 * c) & 255) / 255.0;
    ome->images[ome->image_count - 1].end_channel = ome->channel_count;
    return copy_once(&channel->name, mv_xml_attribute(attributes, "Name"), error) &&
           copy_once(&channel->name, mv_xml_attribute(attributes, "Fluor"), error);
}

/* Reads the stage's position from attributes whose names start with `prefix`. A position without a
 * unit of length is taken to be in micrometres, as most programs write it. */
static void read_position(mv_ome_image *image, const char **attributes, const char *prefix) {
    for (int a = 0; a < 3; a++) {
        char name[32];
        snprintf(name, sizeof name, "%s%c", prefix, MV_OME_LETTERS[a]);
        double number = mv_xml_number(attributes, name, NAN);
        snprintf(name, sizeof name, "%s%cUnit", prefix, MV_OME_LETTERS[a]);
        const char *unit = mv_xml_attribute(attributes, name);
        double mm = unit ? mv_unit_symbol_in_mm(unit) : 0;
        if (isnan(number))
            continue;
        image->position.value.at[a] = number * (mm > 0 ? mm : 1e-3);
        image->position.is_given |= a != OME_Z;
    }
}

static bool is_first_plane(const char **attributes) {
    return mv_xml_number(attributes, "TheZ", 0) == 0 && mv_xml_number(attributes, "TheC", 0) == 0 &&
           mv_xml_number(attributes, "TheT", 0) == 0;
}

static bool start_element(void *user, const char *name, const char **attributes, mv_error *error) {
    mv_ome *ome = user;
    if (strcmp(name, "OME") == 0)
        return copy_once(&ome->uuid, mv_xml_attribute(attributes, "UUID"), error);
    if (strcmp(name, "BinaryOnly") == 0)
        return copy_once(&ome->metadata_file, mv_xml_attribute(attributes, "MetadataFile"), error);
    if (strcmp(name, "Image") == 0 && mv_xml_attribute(attributes, "ID"))
        return start_image(ome, attributes, error);
    if (strcmp(name, "Pixels") == 0) {
        bool has_image = ome->image_count && ome->images[ome->image_count - 1].size[OME_X] == 0;
        if (!has_image && !start_image(ome, attributes, error))
            return false;
        read_pixels(&ome->images[ome->image_count - 1], attributes);
        ome->is_in_pixels = true;
    }
    if (ome->image_count && strcmp(name, "StageLabel") == 0)
        read_position(&ome->images[ome->image_count - 1], attributes, "");
    if (ome->image_count && strcmp(name, "Plane") == 0 && is_first_plane(attributes))
        read_position(&ome->images[ome->image_count - 1], attributes, "Position");
    if (strcmp(name, "Channel") == 0 && ome->is_in_pixels)
        return start_channel(ome, attributes, error);
    if (strcmp(name, "TiffData") == 0 && ome->image_count)
        return start_run(ome, attributes, error);
    return strcmp(name, "UUID") != 0 || !ome->run_count ||
           copy_once(&ome->runs[ome->run_count - 1].file, mv_xml_attribute(attributes, "FileName"),
                     error);
}

/* A run whose UUID is this file's lies in this file, whatever file name it gives, since a file
 * keeps its UUID when it is renamed. */
static bool end_element(void *user, const char *name, char *text, mv_error *error) {
    (void)error;
    mv_ome *ome = user;
    ome->is_in_pixels &= strcmp(name, "Pixels") != 0;
    if (strcmp(name, "UUID") == 0 && ome->run_count && ome->uuid &&
        strcmp(mv_trim(text), ome->uuid) == 0) {
        free(ome->runs[ome->run_count - 1].file);
        ome->runs[ome->run_count - 1].file = NULL;
    }
    return true;
}

bool mv_ome_parse(mv_ome *ome, mv_bytes xml, const char *own_uuid, mv_error *error) {
    *ome = (mv_ome){0};
    return (!own_uuid || (ome->uuid = mv_format(error, "%s", own_uuid))) &&
           mv_xml_visit(xml, &(mv_xml_visitor){start_element, end_element, ome}, &ome->is_whole,
                        error);
}

bool mv_ome_is_mosaic(const mv_ome *ome) {
    const double least_coverage = 0.25;
    const mv_ome_image *first = ome->images;
    mv_bounds positions = mv_no_bounds;
    for (const mv_ome_image *image = first; image < first + ome->image_count; image++) {
        mv_vec here = image->position.value;
        if (!image->position.is_given || image->size[OME_C] != first->size[OME_C] ||
            image->size[OME_T] != first->size[OME_T] ||
            !(image->spacing[OME_X] * image->mm[OME_X] > 0) ||
            image->spacing[OME_X] != first->spacing[OME_X] ||
            (image > first && here.x == image[-1].position.value.x &&
             here.y == image[-1].position.value.y))
            return false;
        mv_bounds_include(&positions, here);
    }
    double tiles = 1; /* that would fill the area */
    for (int a = OME_X; ome->image_count && a <= OME_Y; a++)
        tiles *= 1 + (positions.high.at[a] - positions.low.at[a]) /
                         (first->size[a] * first->spacing[OME_X] * first->mm[OME_X]);
    return ome->image_count > 1 && (double)ome->image_count >= least_coverage * tiles;
}

void mv_ome_release(mv_ome *ome) {
    for (size_t i = 0; i < ome->image_count; i++)
        free(ome->images[i].name);
    for (size_t i = 0; i < ome->run_count; i++)
        free(ome->runs[i].file);
    for (size_t i = 0; i < ome->channel_count; i++)
        free(ome->channels[i].name);
    free(ome->channels);
    free(ome->images);
    free(ome->runs);
    free(ome->uuid);
    free(ome->metadata_file);
    *ome = (mv_ome){0};
}
