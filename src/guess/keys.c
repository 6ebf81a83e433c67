#include "guess/keys.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "scene/overrides.h"

void mv_put_item(mv_key_writer to, const char *path, cJSON *item) {
    if (!*to.ok)
        cJSON_Delete(item);
    *to.ok = *to.ok && mv_override(to.object, path, item, to.error);
}

void mv_put(mv_key_writer to, const char *path, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    mv_put_item(to, path, cJSON_Parse(text));
}

void mv_put_text(mv_key_writer to, const char *path, const char *text) {
    mv_put_item(to, path, cJSON_CreateString(text));
}

void mv_put_vec(mv_key_writer to, const char *path, mv_vec vec, double scale) {
    mv_put(to, path, "[%.15g, %.15g, %.15g]", mv_rounded(vec.x, scale), mv_rounded(vec.y, scale),
           mv_rounded(vec.z, scale));
}

mv_key_writer mv_append_object(mv_key_writer to, const char *key) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(to.object, key), *object = cJSON_CreateObject();
    if (*to.ok &&
        !cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(to.object, key), object))
        *to.ok = mv_fail_memory(to.error, sizeof *object);
    if (!*to.ok)
        cJSON_Delete(object);
    return (mv_key_writer){*to.ok ? object : NULL, to.ok, to.error};
}

double mv_rounded(double value, double scale) {
    double unit = 1;
    while (unit > 1e-300 && unit * 1000 > scale)
        unit /= 10;
    while (unit < 1e300 && unit * 10000 <= scale)
        unit *= 10;
    return fabs(value) < 1e15 * unit ? round(value / unit) * unit + 0.0 : value;
}

void mv_put_range(mv_key_writer to, const char *path, double low, double high) {
    if (low < high)
        mv_put(to, path, "[%.17g, %.17g]", mv_rounded(low, high - low),
               mv_rounded(high, high - low));
}
