/* Writes a file's voxels to standard output, in their stored type and with x fastest.
 *   read_voxels FILE                                  the first channel at the first time
 *   read_voxels FILE LEVEL FIRST SIZE [FIRST SIZE]... a box of a chunked file; a pair for each axis
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "volume/grid.h"

static bool write_first_volume(mv_dataset *dataset, const mv_context *context, mv_error *error) {
    mv_grid grid = {0};
    bool ok = mv_dataset_load(dataset, context, error) &&
              mv_grid_pick(&grid, dataset, (mv_pick){0}, error);
    if (ok)
        fwrite(grid.voxels, mv_types[grid.type].bytes, grid.size[0] * grid.size[1] * grid.size[2],
               stdout);
    mv_grid_release(&grid);
    return ok;
}

static bool write_box(const mv_dataset *dataset, char **numbers, int count,
                      const mv_context *context, mv_error *error) {
    mv_box box = {.level = strtoul(numbers[0], NULL, 10)};
    for (int i = 1; i < count; i++)
        (i % 2 ? box.first : box.size)[(i - 1) / 2] = strtoul(numbers[i], NULL, 10);
    mv_voxels voxels;
    bool ok = mv_dataset_load_box(dataset, &box, context, &voxels, error);
    if (ok)
        fwrite(voxels.first, 1, voxels.buffer.size, stdout);
    mv_buffer_release(&voxels.buffer);
    return ok;
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3 + 2 * MV_MAX_AXES)
        return 1;
    mv_error error;
    mv_context context = {{mv_thread_pool_create(&error), .guard = mv_guard_create(&error)},
                          .threads = 4};
    mv_dataset dataset;
    bool ok = mv_dataset_open(&context, &dataset, arguments[1], &(mv_read_options){0}, &error) &&
              (count == 2 ? write_first_volume(&dataset, &context, &error)
                          : write_box(&dataset, arguments + 2, count - 2, &context, &error));
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    mv_dataset_release(&dataset);
    mv_guard_destroy(context.shared.guard);
    mv_thread_pool_destroy(context.shared.pool);
    return ok ? 0 : (int)error.fault;
}
