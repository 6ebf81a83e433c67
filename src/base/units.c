#include "base/units.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

typedef struct {
    const char *name;
    double mm;
} unit;

/* The first spelling of each unit is its name. ImageJ writes characters outside ASCII as
 * escapes. */
static const unit spellings[] = {
    {"pm", 1e-9},
    {"picometer", 1e-9},
    {"picometre", 1e-9},
    {"angstrom", 1e-7},
    {"\u00e5ngstr\u00f6m", 1e-7},
    {"\u00c5ngstr\u00f6m", 1e-7},
    {"\u00c5", 1e-7},
    {"\u00e5", 1e-7},
    {"\u212b", 1e-7},
    {"\xc5", 1e-7},
    {"\\u00c5", 1e-7},
    {"\\u212b", 1e-7},
    {"nm", 1e-6},
    {"nanometer", 1e-6},
    {"nanometre", 1e-6},
    {"um", 1e-3},
    {"\u00b5m", 1e-3},
    {"\u03bcm", 1e-3},
    {"\xb5m", 1e-3},
    {"\\u00b5m", 1e-3},
    {"\\u03bcm", 1e-3},
    {"micrometer", 1e-3},
    {"micrometre", 1e-3},
    {"micron", 1e-3},
    {"mm", 1},
    {"millimeter", 1},
    {"millimetre", 1},
    {"cm", 10},
    {"centimeter", 10},
    {"centimetre", 10},
    {"inch", 25.4},
    {"inches", 25.4},
    {"m", 1e3},
    {"meter", 1e3},
    {"metre", 1e3},
    {"km", 1e6},
    {"kilometer", 1e6},
    {"kilometre", 1e6},
};

/* The rest of the lengths in OME's schema. */
static const unit symbols[] = {
    {"ym", 1e-21},
    {"zm", 1e-18},
    {"am", 1e-15},
    {"fm", 1e-12},
    {"dm", 1e2},
    {"dam", 1e4},
    {"hm", 1e5},
    {"Mm", 1e9},
    {"Gm", 1e12},
    {"Tm", 1e15},
    {"Pm", 1e18},
    {"Em", 1e21},
    {"Zm", 1e24},
    {"Ym", 1e27},
    {"thou", 0.0254},
    {"pt", 25.4 / 72},
    {"li", 25.4 / 12},
    {"in", 25.4},
    {"ft", 304.8},
    {"yd", 914.4},
    {"mi", 1609344},
    {"ua", 1.495978707e14},
    {"ly", 9.4607304725808e18},
    {"pc", 3.0856775814913673e19},
};

double mv_unit_in_mm(const char *name) {
    size_t length = strlen(name), singular = length - (length > 4 && mv_ends_with(name, "s"));
    for (size_t i = 0; i < MV_COUNT(spellings); i++) {
        size_t own = strlen(spellings[i].name);
        if ((own == length || own == singular) && strncasecmp(spellings[i].name, name, own) == 0)
            return spellings[i].mm;
    }
    return 0;
}

double mv_unit_symbol_in_mm(const char *symbol) {
    for (size_t i = 0; i < MV_COUNT(symbols); i++)
        if (strcmp(symbols[i].name, symbol) == 0)
            return symbols[i].mm;
    return mv_unit_in_mm(symbol);
}

const char *mv_unit_name(double mm) {
    size_t i = 0;
    while (i + 1 < MV_COUNT(spellings) && spellings[i].mm != mm)
        i++;
    return spellings[i].name;
}

const char *mv_unit_symbol(double mm) {
    return mm == 1e-7 ? "\u00c5" : mm == 1e-3 ? "\u00b5m" : mv_unit_name(mm);
}
