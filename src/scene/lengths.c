/* Lengths on the printed page, such as "180mm" or "8pt", which `image.dpi` turns into pixels. */
#include <stdlib.h>
#include <string.h>

#include "scene/keys.h"

#define DEFAULT_DPI 300

double mv_dpi_for(const mv_json *node) {
    while (node->parent)
        node = node->parent;
    mv_json image = mv_json_member(node, "image");
    double dpi = cJSON_GetNumberValue(mv_json_member(&image, "dpi").item);
    return dpi >= MV_LEAST_DPI && dpi <= MV_MOST_DPI ? dpi : DEFAULT_DPI;
}

bool mv_read_printed_length(const mv_json *node, double *pixels, mv_error *error) {
    static const struct {
        const char *name;
        double per_inch;
    } units[] = {{"mm", 25.4}, {"cm", 2.54}, {"in", 1}, {"pt", 72}};
    char *end;
    double number = strtod(node->item->valuestring, &end);
    int row = mv_names_find(MV_NAMES(units), end + strspn(end, " "));
    if (end == node->item->valuestring || row < 0 || !(number >= 0 && number <= MV_HUGE))
        return mv_json_expected(node, "a number, or a length in mm, cm, in or pt such as \"9mm\"",
                                error);
    *pixels = number * mv_dpi_for(node) / units[row].per_inch;
    return true;
}

bool mv_read_pixels(const mv_json *node, int fewest, int *pixels, mv_error *error) {
    if (!cJSON_IsString(node->item))
        return mv_read_int(node, &(mv_key){.low = fewest, .high = MV_MAX_PICTURE_SIDE}, pixels,
                           error);
    double length = 0;
    if (!mv_read_printed_length(node, &length, error))
        return false;
    length = round(length);
    if (length < fewest || length > MV_MAX_PICTURE_SIDE)
        return mv_json_fail(node, error, "at %g dpi that is %g pixels; expected %d to %d",
                            mv_dpi_for(node), length, fewest, MV_MAX_PICTURE_SIDE);
    *pixels = (int)length;
    return true;
}
