#include "scene/put.h"

#include <stdlib.h>
#include <string.h>

void mv_put_bool(FILE *out, const char *before, bool value) {
    fprintf(out, "%s%s", before, value ? "true" : "false");
}

void mv_put_number(FILE *out, const char *before, double number) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number + 0.0);
        if (strtod(text, NULL) == number)
            break;
    }
    fprintf(out, "%s%s", before, text);
}

void mv_put_numbers(FILE *out, const char *before, const double *numbers, int count) {
    fputs(before, out);
    for (int i = 0; i < count; i++)
        mv_put_number(out, i ? ", " : "[", numbers[i]);
    fputc(']', out);
}

void mv_put_vec(FILE *out, const char *before, mv_optional_vec vec) {
    if (vec.is_given)
        mv_put_numbers(out, before, vec.value.at, 3);
}

void mv_put_string(FILE *out, const char *before, const char *text) {
    if (!text)
        return;
    fprintf(out, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' ? "\\u%04x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    fputc('"', out);
}

void mv_put_color(FILE *out, const char *before, const double color[4]) {
    int count = color[3] < 1 ? 4 : 3;
    char hex[16] = "#";
    for (int c = 0; c < count; c++) {
        if (round(color[c] * 255) / 255 != color[c]) {
            mv_put_numbers(out, before, color, count);
            return;
        }
        snprintf(hex + strlen(hex), 3, "%02x", (unsigned char)round(color[c] * 255));
    }
    mv_put_string(out, before, hex);
}
