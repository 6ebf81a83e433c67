#include "base/units.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

static const struct {
    const char *name;
    double mm;
} units[] = {
    {"nm", 1e-6},         {"nanometer", 1e-6},  {"nanometre", 1e-6}, {"um", 1e-3},
    {"\u00b5m", 1e-3},    {"\u03bcm", 1e-3},    {"\xb5m", 1e-3},     {"\\u00b5m", 1e-3},
    {"micrometer", 1e-3}, {"micrometre", 1e-3}, {"micron", 1e-3},    {"mm", 1},
    {"millimeter", 1},    {"millimetre", 1},    {"cm", 10},          {"centimeter", 10},
    {"centimetre", 10},   {"inch", 25.4},       {"m", 1e3},          {"meter", 1e3},
    {"metre", 1e3},       {"km", 1e6},          {"kilometer", 1e6},  {"kilometre", 1e6},
};

double mv_unit_in_mm(const char *name) {
    size_t length = strlen(name);
    if (length > 4 && mv_ends_with(name, "s"))
        length--;
    for (size_t i = 0; i < MV_COUNT(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(units[i].name, name, length) == 0)
            return units[i].mm;
    return 0;
}

const char *mv_unit_name(double mm) {
    size_t i = 0;
    while (i + 1 < MV_COUNT(units) && units[i].mm != mm)
        i++;
    return units[i].name;
}
