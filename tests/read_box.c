/* Writes the voxels of a box of a chunked file to standard output, for test_zarr.py and
 * test_hdf5.py: read_box FILE LEVEL FIRST SIZE [FIRST SIZE]..., with a pair for each axis. */
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "format/dataset.h"

int main(int count, char **arguments) {
    if (count < 3 || count > 3 + 2 * MV_MAX_AXES)
        return 1;
    mv_box box = {.level = strtoul(arguments[2], NULL, 10)};
    for (int i = 3; i < count; i++)
        (i % 2 ? box.first : box.size)[(i - 3) / 2] = strtoul(arguments[i], NULL, 10);

    mv_error error;
    mv_context context = {{mv_thread_pool_create(&error), .guard = mv_guard_create(&error)},
                          .threads = 4};
    mv_dataset dataset;
    mv_voxels voxels = {0};
    bool ok = mv_dataset_open(&context, &dataset, arguments[1], &(mv_read_options){0}, &error) &&
              mv_dataset_load_box(&dataset, &box, &context, &voxels, &error);
    if (ok)
        fwrite(voxels.first, 1, voxels.buffer.size, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    mv_buffer_release(&voxels.buffer);
    mv_dataset_release(&dataset);
    mv_guard_destroy(context.shared.guard);
    mv_thread_pool_destroy(context.shared.pool);
    return ok ? 0 : (int)error.fault;
}
