#include "base/label.h"

#include <math.h>

#include "base/group.h"
#include "base/xml.h"

int mv_compare_label_numbers(const void *left, const void *right) {
    return MV_COMPARE(((const mv_label *)left)->number, ((const mv_label *)right)->number);
}

bool mv_label_set_color(mv_label *label, const double components[4], double full) {
    label->has_color = true;
    for (int c = 0; c < 4; c++)
        label->has_color &= components[c] >= 0 && components[c] <= full;
    for (int c = 0; c < 4; c++)
        label->color[c] = fmin(fmax(components[c] / full, 0), 1);
    return label->has_color;
}

bool mv_label_from_xml(mv_label *label, const char **attributes) {
    /* Early files call the key an index. */
    double key = mv_xml_number(attributes, "Key", mv_xml_number(attributes, "Index", NAN));
    const double rgba[] = {
        mv_xml_number(attributes, "Red", -1), mv_xml_number(attributes, "Green", -1),
        mv_xml_number(attributes, "Blue", -1), mv_xml_number(attributes, "Alpha", 1)};
    bool has_key = fabs(key) < 1e15;
    *label = (mv_label){.number = has_key ? (int64_t)key : 0};
    mv_label_set_color(label, rgba, 1);
    return has_key;
}
