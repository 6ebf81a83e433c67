/* TIFF: ImageJ's description. */
#include <string.h>

#include "base/units.h"
#include "base/words.h"
#include "format/tiff.h"

typedef struct {
    char text[64];
} short_text;

/* The rest of the line that starts with `key`; "" if there is none. */
static short_text value_of(const char *description, const char *key) {
    short_text found = {""};
    const char *at = strstr(description, key);
    if (at) {
        at += strlen(key);
        snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(at, "\r\n"), at);
    }
    return found;
}

static double number_of(const char *description, const char *key, double otherwise) {
    double number;
    return mv_parse_numbers(value_of(description, key).text, &number, 1) == 1 && isfinite(number)
               ? number
               : otherwise;
}

/* The unit of TIFF's own resolution, in mm; 0 where it has none, or only the usual 72 dpi. */
static double resolution_unit(TIFF *tiff, float resolution) {
    uint16_t unit = RESUNIT_NONE;
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    return unit == RESUNIT_CENTIMETER ? 10 : unit == RESUNIT_INCH && resolution != 72 ? 25.4 : 0;
}

static void read_placement(TIFF *tiff, const char *text, mv_header *header) {
    static const char *const units[] = {"\nunit=", "\nyunit=", "\nzunit="};
    static const char *const origins[] = {"\nxorigin=", "\nyorigin=", "\nzorigin="};
    float resolution[2] = {1, 1};
    bool has_resolution = TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &resolution[0]);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &resolution[1]);
    short_text common = value_of(text, units[0]);
    double tiff_mm = has_resolution ? resolution_unit(tiff, resolution[0]) : 0;
    double common_mm = *common.text ? mv_unit_in_mm(common.text) : tiff_mm;
    /* With the unit "um", ImageJ writes the resolution in pixels per centimetre. The same is
     * assumed for other spellings of that unit, if a pixel would otherwise be under a nanometre. */
    bool is_per_cm = tiff_mm == 10 && common_mm == 1e-3 &&
                     (strcmp(common.text, "um") == 0 || resolution[0] > 1000);
    double pixel = is_per_cm ? 1e4 : 1;
    /* A unit that comes only with the resolution says nothing of the slices. */
    double slice =
        number_of(text, "\nspacing=", !*common.text && tiff_mm > 0 ? 1.0 / resolution[0] : 1);
    for (int a = 0; a < 3; a++) {
        short_text own = value_of(text, units[a]);
        mv_tiff_place_axis(header, a, a < 2 ? pixel / resolution[a] : slice,
                           *own.text ? mv_unit_in_mm(own.text) : common_mm);
        header->placement.origin.at[a] =
            0 - number_of(text, origins[a], 0) * header->placement.axis[a].at[a];
    }
}

bool mv_tiff_read_imagej(const mv_tiff_file *file, const char *text, mv_tiff_axes *axes,
                         mv_header *header, mv_error *error) {
    read_placement(file->tiff, text, header);
    if (number_of(text, "\ncf=", -1) == 0 && number_of(text, "\nc1=", 0) != 0) {
        header->slope = number_of(text, "\nc1=", 1);
        header->intercept = number_of(text, "\nc0=", 0);
    }
    double channels = number_of(text, "\nchannels=", 1), frames = number_of(text, "\nframes=", 1);
    double images =
        number_of(text, "\nimages=", channels * frames * number_of(text, "\nslices=", 1));
    double slices = number_of(text, "\nslices=", floor(images / (channels * frames)));
    if (channels * slices * frames != images) {
        mv_tiff_append_axis(axes, 'Z', images);
        return mv_header_add_warning(
            header, error,
            "the channels, slices and frames in its description do not make "
            "its number of images, so those are taken as plain slices");
    }
    mv_tiff_append_axis(axes, 'C', channels);
    mv_tiff_append_axis(axes, 'Z', slices);
    mv_tiff_append_axis(axes, 'T', frames);
    const double range[2] = {number_of(text, "\nmin=", 0), number_of(text, "\nmax=", 0)};
    bool is_colored = channels > 1 && !strstr(text, "\nmode=gray");
    return mv_tiff_read_imagej_displays(file->tiff, channels, range, is_colored, header, error);
}
