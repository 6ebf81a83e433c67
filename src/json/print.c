#include "json/print.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Prints the number with the fewest digits that read back as the same double. */
static void print_number(FILE *out, double number) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number + 0.0);
        if (strtod(text, NULL) == number)
            break;
    }
    fputs(text, out);
}

static void print_string(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' ? "\\u%04x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    fputc('"', out);
}

/* A vector, a point of a curve and a small object each stay on one line. */
static bool fits_line(const cJSON *item) {
    enum { MAX_MEMBERS = 4 };
    if (cJSON_IsObject(item) && cJSON_GetArraySize(item) > MAX_MEMBERS)
        return false;
    for (const cJSON *child = item->child; child; child = child->next)
        if (cJSON_IsObject(child) ||
            (child->child &&
             (child->child->child || (cJSON_IsArray(item) && child == item->child))))
            return false;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void print_value(FILE *out, const cJSON *item, int indent) {
    if (cJSON_IsNumber(item)) {
        print_number(out, item->valuedouble);
    } else if (cJSON_IsString(item)) {
        print_string(out, item->valuestring);
    } else if (cJSON_IsArray(item) || cJSON_IsObject(item)) {
        bool is_object = cJSON_IsObject(item), is_short = fits_line(item);
        fputc(is_object ? '{' : '[', out);
        for (const cJSON *child = item->child; child; child = child->next) {
            if (!is_short)
                fprintf(out, "\n%*s", indent + 2, "");
            if (is_object) {
                print_string(out, child->string);
                fputs(": ", out);
            }
            print_value(out, child, indent + 2);
            fputs(!child->next ? "" : is_short ? ", " : ",", out);
        }
        if (!is_short)
            fprintf(out, "\n%*s", indent, "");
        fputc(is_object ? '}' : ']', out);
    } else {
        fputs(cJSON_IsTrue(item) ? "true" : cJSON_IsFalse(item) ? "false" : "null", out);
    }
}

char *mv_json_print(const cJSON *tree, mv_error *error) {
    mv_string_builder printer;
    if (!mv_string_builder_open(&printer, error))
        return NULL;
    print_value(printer.stream, tree, 0);
    fputc('\n', printer.stream);
    return mv_string_builder_close(&printer, error);
}
