/* A volume of the format READER, from its header to surveyed grids. The input's second part is the
 * data file that the header may name, or the second slice of a folder. */
#include <stdlib.h>

#include "sandbox.h"
#include "transfer/label_table.h"
#include "volume/grid_set.h"
#include "volume/summary.h"

enum { MAX_BYTES_SURVEYED = 1 << 18, MAX_LAYERS_SURVEYED = 64 };

static const mv_context *context(void) {
    static mv_context one_thread = {.threads = 1};
    one_thread.shared.guard = guard;
    return &one_thread;
}

static void read_labels(const mv_header *header) {
    mv_error error = {0};
    mv_label_table table = {0};
    if (header->segment_count)
        checked(mv_label_table_of_segments(&table, header->segments, header->segment_count,
                                           header->has_layers, &error),
                &error);
    else if (header->label_text)
        checked(mv_label_table_parse(&table, header->label_text, &error), &error);
    mv_label_table_release(&table);
}

static void survey(mv_dataset *dataset) {
    mv_error error = {0};
    mv_summary summary;
    mv_dataset_unload(dataset); /* the summary loads it again */
    if (!checked(mv_summarise(dataset, (mv_summary_options){0}, context(), &summary, &error),
                 &error))
        return;
    mv_pick pick;
    if (!checked(mv_resolve_pick(&dataset->header, &(mv_selection){0}, &pick, &error), &error))
        return;
    mv_grid_set set = {0};
    mv_grid_form form = dataset->header.is_label_map ? MV_FORM_LABELS : MV_FORM_VALUES;
    checked(mv_grid_set_pick(&set, dataset, pick, form, context(), &error), &error);
    mv_grid_set_release(&set);
}

static void read_volume(const char *path) {
    mv_error error = {0};
    mv_dataset dataset;
    if (checked(mv_dataset_open(context(), &dataset, path, &(mv_read_options){0}, &error),
                &error) &&
        dataset.reader == &READER) {
        read_labels(&dataset.header);
        if (checked(mv_dataset_load(&dataset, context(), &error), &error) &&
            mv_header_bytes(&dataset.header) <= MAX_BYTES_SURVEYED &&
            mv_header_channels(&dataset.header) <= MAX_LAYERS_SURVEYED)
            survey(&dataset);
    }
    mv_dataset_release(&dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mv_bytes input = {bytes, size};
    bool is_tiff = &READER == &mv_tiff_reader, is_png = &READER == &mv_png_reader;
    const char *name = is_tiff ? "a1.tif" : is_png ? "a1.png" : "a.hdr";
    put_file(name, take_part(&input));
    put_file(is_tiff                       ? "a2.tif"
             : is_png                      ? "a2.png"
             : &READER == &mv_nifti_reader ? "a.img"
                                           : "a1.raw",
             input);
    read_volume((is_tiff || is_png) && input.size ? "." : name);
    return 0;
}
