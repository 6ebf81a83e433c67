/* Another program's file, as a transfer function and as a table of labels. The input's second part
 * is the name to pick from it. */
#include <stdlib.h>
#include <string.h>

#include "sandbox.h"
#include "transfer/import.h"
#include "transfer/label_table.h"
#include <math.h>

static void expect_sound(const mv_curve *curve) {
    for (size_t i = 0; i < curve->count; i++) {
        const mv_stop *stop = &curve->stops[i];
        expect(isfinite(stop->value) && (!i || stop[-1].value <= stop->value),
               "a curve's values are finite and rise", "");
        for (int c = 0; c < 4; c++)
            expect(stop->color[c] >= 0 && stop->color[c] <= 1, "colours lie in 0..1", "");
    }
}

static void read_transfer(const char *name) {
    mv_error error = {0};
    mv_import import;
    if (checked(mv_import_transfer(guard, &import, "saved", *name ? name : NULL, &error), &error)) {
        expect_sound(&import.transfer.color);
        expect_sound(&import.transfer.opacity);
        expect_sound(&import.transfer.gradient_opacity);
    }
    mv_transfer_release(&import.transfer);
}

static void read_labels(const char *name) {
    mv_error error = {0};
    mv_label_table table = {0};
    size_t first, count;
    if (checked(mv_label_table_read(guard, &table, "saved", &error), &error)) {
        for (const mv_label *label = table.labels; label < table.labels + table.count; label++)
            expect(mv_label_table_find(&table, label->number, label->layer) == label,
                   "each label is found by its number", "");
        checked(mv_label_table_named(&table, name, &first, &count, &error), &error);
    }
    mv_label_table_release(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("saved", take_part(&input));
    char *name = strndup((const char *)input.bytes, input.size);
    read_transfer(name);
    read_labels(name);
    free(name);
    return 0;
}
