/* A Zarr store. The input's parts are a group's attributes, the metadata of its array "0" in either
 * version, and that array's first chunk. */
#include <sys/stat.h>
#include <unistd.h>

#include "format/dataset.h"
#include "sandbox.h"

enum { LARGEST_SIDE = 4, LONG_AXES = 5 };

/* A store may claim any number of chunks, so only a corner of each level is read. */
static void read_corners(const mv_dataset *dataset) {
    const mv_header *header = &dataset->header;
    const mv_context context = {.shared.guard = guard, .threads = 1};
    for (mv_box box = {0}; box.level < header->level_count; box.level++) {
        for (int a = 0; a < header->axis_count; a++) {
            size_t side = a < 3 ? header->levels[box.level].size[a] : header->axes[a].size;
            box.size[a] = a >= LONG_AXES ? 1 : side < LARGEST_SIDE ? side : LARGEST_SIDE;
        }
        mv_error error = {0};
        mv_voxels voxels;
        checked(mv_dataset_load_box(dataset, &box, &context, &voxels, &error), &error);
        mv_buffer_release(&voxels.buffer);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    put_file(".zattrs", take_part(&input));
    mkdir("0", 0700);
    unlink("0/zarr.json");
    mv_bytes array = take_part(&input);
    bool is_version_3 = memmem(array.bytes, array.size, "node_type", strlen("node_type"));
    put_file(is_version_3 ? "0/zarr.json" : "0/.zarray", array);
    put_file("0/0.0.0", input);

    mv_error error = {0};
    mv_dataset dataset;
    if (checked(mv_dataset_open(&(mv_context){.shared.guard = guard, .threads = 1}, &dataset, ".",
                                &(mv_read_options){0}, &error),
                &error))
        read_corners(&dataset);
    mv_dataset_release(&dataset);
    return 0;
}
