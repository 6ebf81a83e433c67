/* What a TIFF's pages are, by the description that ImageJ, OME or tifffile puts on the first. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "volume/tiff.h"

/* The axes that the pages run through, fastest first, each Z, C or T. */
typedef struct {
    char letters[MV_MAX_AXES + 1];
    double sizes[MV_MAX_AXES];
} page_order;

typedef struct {
    char text[64];
} short_text;

/* What follows `before` in the description, up to one of `ends`; "" if it is not there. */
static short_text text_after(const char *description, const char *before, const char *ends) {
    short_text found = {""};
    const char *at = strstr(description, before);
    if (at) {
        at += strlen(before);
        snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(at, ends), at);
    }
    return found;
}

static double number_after(const char *description, const char *before, double otherwise) {
    double number;
    short_text found = text_after(description, before, "\r\n\"");
    return mv_parse_numbers(found.text, &number, 1) == 1 && isfinite(number) ? number : otherwise;
}

static void place_axis(mv_header *header, int a, double spacing, double mm, double first_pixel) {
    spacing = (isnormal(spacing) ? fabs(spacing) : 1) * (mm > 0 ? mm : 1);
    header->is_in_mm |= mm > 0;
    header->placement.axis[a].at[a] = spacing;
    header->placement.origin.at[a] = 0 - first_pixel * spacing;
}

static page_order read_imagej(const mv_tiff_file *file, const char *text, mv_header *header) {
    static const char *const units[] = {"\nunit=", "\nyunit=", "\nzunit="};
    static const char *const origins[] = {"\nxorigin=", "\nyorigin=", "\nzorigin="};
    short_text common = text_after(text, units[0], "\r\n");
    float resolution[2] = {1, 1};
    TIFFGetField(file->tiff, TIFFTAG_XRESOLUTION, &resolution[0]);
    TIFFGetField(file->tiff, TIFFTAG_YRESOLUTION, &resolution[1]);
    for (int a = 0; *common.text && a < 3; a++) {
        short_text own = text_after(text, units[a], "\r\n");
        place_axis(header, a, a < 2 ? 1.0 / resolution[a] : number_after(text, "\nspacing=", 1),
                   mv_unit_in_mm(*own.text ? own.text : common.text),
                   number_after(text, origins[a], 0));
    }
    if (number_after(text, "\ncf=", -1) == 0 && number_after(text, "\nc1=", 0) != 0) {
        header->slope = number_after(text, "\nc1=", 1);
        header->intercept = number_after(text, "\nc0=", 0);
    }
    page_order order = {"CZT",
                        {number_after(text, "\nchannels=", 1), number_after(text, "\nslices=", 1),
                         number_after(text, "\nframes=", 1)}};
    return order;
}

static page_order read_ome(const mv_tiff_file *file, const char *text, mv_header *header) {
    page_order order = {"", {0}};
    short_text letters = text_after(text, " DimensionOrder=\"XY", "\"");
    for (int a = 0; a < 3; a++) {
        char size[16], spacing[32], unit[32];
        snprintf(size, sizeof size, " Size%c=\"", letters.text[a]);
        snprintf(spacing, sizeof spacing, " PhysicalSize%c=\"", "XYZ"[a]);
        snprintf(unit, sizeof unit, " PhysicalSize%cUnit=\"", "XYZ"[a]);
        order.letters[a] = letters.text[a];
        order.sizes[a] =
            number_after(text, size, 1) / (letters.text[a] == 'C' ? file->shape.samples : 1);
        /* Micrometres are the default, and the one unit that XML may spell with an entity. */
        double mm = mv_unit_in_mm(text_after(text, unit, "\"").text);
        if (strstr(text, " PhysicalSizeX=\""))
            place_axis(header, a, number_after(text, spacing, 1), mm > 0 ? mm : 1e-3, 0);
    }
    return order;
}

/* tifffile notes an array's shape, slowest axis first. Without names, the pages' fastest is z. */
static page_order read_shaped(const mv_tiff_file *file, const char *text) {
    page_order order = {"", {0}};
    double shape[MV_MAX_AXES];
    int count = mv_parse_numbers(text_after(text, "\"shape\": [", "]").text, shape, MV_MAX_AXES);
    short_text names = text_after(text, "\"axes\": \"", "\"");
    bool has_z = strchr(names.text, 'Z') != NULL;
    for (int a = count - 3 - (file->shape.samples > 1), used = 0; a >= 0; a--, used++) {
        char name = names.text[a];
        if (name != 'Z' && name != 'C' && name != 'T')
            name = has_z ? 'C' : 'Z';
        has_z |= name == 'Z';
        order.letters[used] = name;
        order.sizes[used] = shape[a];
    }
    return order;
}

/* How many pages the order accounts for; 0 if it makes no sense. */
static double pages_of(const page_order *order) {
    double pages = 1;
    for (int a = 0; order->letters[a]; a++)
        pages *=
            order->sizes[a] >= 1 && order->sizes[a] == floor(order->sizes[a]) ? order->sizes[a] : 0;
    return strchr(order->letters, 'Z') == strrchr(order->letters, 'Z') ? pages : 0;
}

bool mv_tiff_read_stack(const mv_tiff_file *file, mv_header *header, mv_error *error) {
    double pages = (double)file->page_count;
    const char *text = "";
    TIFFGetField(file->tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (!text) /* the only sign that libtiff could not copy it */
        return mv_fail_memory(error, 0);
    page_order order = {"", {0}};
    if (strncmp(text, "ImageJ=", 7) == 0) {
        order = read_imagej(file, text, header);
        /* Past 4 GB, ImageJ writes one directory, and the other planes straight after the first. */
        double images = number_after(text, "\nimages=", 1);
        if (pages == 1 && file->plain_start && images > 1 && images < 1e12)
            pages = floor(images);
        else if (images > pages)
            return mv_fail(error, "too short: expected %.0f pages, found %.0f", images, pages);
    } else if (strstr(text, "<OME")) {
        order = read_ome(file, text, header);
    } else if (strncmp(text, "{\"shape\"", 8) == 0) {
        order = read_shaped(file, text);
    }
    if (pages_of(&order) != pages) {
        if (pages_of(&order) > 1 && pages > 1 && strlen(order.letters) > 1)
            header->note = "its description does not fit its number of pages, so they are taken as "
                           "plain slices";
        order = (page_order){"Z", {pages}};
    }
    for (int a = 0; order.letters[a]; a++)
        if (!mv_header_add_axis(header, (int64_t)order.sizes[a],
                                order.letters[a] == 'Z'   ? MV_AXIS_SPACE
                                : order.letters[a] == 'T' ? MV_AXIS_TIME
                                                          : MV_AXIS_CHANNEL,
                                error))
            return false;
    return true;
}
