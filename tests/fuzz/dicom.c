/* A folder of two DICOM files, through the module. The first is also read as a structure set on the
 * grid of the second. */
#include "format/dataset.h"
#include "sandbox.h"

enum { MAX_BYTES_LOADED = 1 << 22 };

static void read_volume(const char *path, mv_read_options options) {
    const mv_context context = {.shared.guard = guard, .threads = 1};
    mv_error error = {0};
    mv_dataset dataset;
    if (checked(mv_dataset_open(&context, &dataset, path, &options, &error), &error) &&
        mv_header_bytes(&dataset.header) <= MAX_BYTES_LOADED)
        checked(mv_dataset_load(&dataset, &context, &error), &error);
    mv_dataset_release(&dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file("a", take_part(&input));
    put_file("b", input);
    read_volume(".", (mv_read_options){.resamples_uneven = true});
    read_volume("a", (mv_read_options){.wants_suv = true});
    read_volume("a", (mv_read_options){.grid = "b"});
    return 0;
}
