/* DICOM: the header of the chosen series. */
#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"
#include "format/dicom.h"

static int by_place_in_files(const void *left, const void *right) {
    const mv_dicom_source *a = left, *b = right;
    return a->file != b->file ? MV_COMPARE(a->file, b->file) : MV_COMPARE(a->frame, b->frame);
}

/* The stored type is kept if one slope and intercept serve all slices. */
static bool choose_type(const mv_dicom_series *series, mv_dicom_layout *layout, mv_header *header,
                        mv_error *error) {
    const mv_dicom_source *first = &series->slices[0]->source;
    header->type = first->encoding.colors == MV_DICOM_PALETTE ? MV_UINT8 : first->encoding.type;
    if (mv_dicom_components(first) > 1)
        return true;
    layout->is_rescaled = layout->resampled_levels > 0;
    for (size_t i = 0; i < series->count; i++) {
        const mv_dicom_source *source = &series->slices[i]->source;
        if (!(fabs(source->slope) > 1e-30 && fabs(source->slope) < 1e28 &&
              fabs(source->intercept) < 1e28))
            return mv_fail(error, "the slope or the intercept of its values is out of range");
        layout->is_rescaled |=
            layout->kind < MV_DICOM_BINARY && (source->has_lut || source->slope != first->slope ||
                                               source->intercept != first->intercept);
    }
    if (layout->is_rescaled) {
        header->type = header->type == MV_FLOAT64 ? MV_FLOAT64 : MV_FLOAT32;
    } else {
        header->slope = first->slope;
        header->intercept = first->intercept;
    }
    return true;
}

static void find_padding(const mv_dicom_series *series, bool is_rescaled, mv_header *header) {
    header->padding[0] = INFINITY;
    header->padding[1] = -INFINITY;
    for (size_t i = 0; i < series->count; i++) {
        const mv_dicom_slice *slice = series->slices[i];
        for (int end = 0; slice->image->has_padding && end < 2; end++) {
            double value =
                slice->source.slope * slice->image->padding[end] + slice->source.intercept;
            value = is_rescaled ? (float)value : value;
            header->padding[0] = fmin(header->padding[0], value);
            header->padding[1] = fmax(header->padding[1], value);
            header->has_padding = true;
        }
    }
}

static bool add_axes(const mv_dicom_source *source, mv_dicom_stack stack, mv_header *header,
                     mv_error *error) {
    mv_header_mark_color(header, mv_dicom_components(source));
    return (!header->is_color || mv_header_add_axis(header, 3, MV_AXIS_CHANNEL, error)) &&
           mv_header_add_axis(header, (int64_t)mv_dicom_columns(source), MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, (int64_t)mv_dicom_rows(source), MV_AXIS_SPACE, error) &&
           mv_header_add_axis(header, (int64_t)stack.planes, MV_AXIS_SPACE, error) &&
           (stack.times == 1 ||
            mv_header_add_axis(header, (int64_t)stack.times, MV_AXIS_TIME, error));
}

static bool warn_of_text(const mv_dicom_series *series, mv_header *header, mv_error *error) {
    for (size_t i = 0; i < series->count; i++)
        if (series->slices[i]->image->has_burned_in_text)
            return mv_header_add_warning(header, error,
                                         "BurnedInAnnotation is YES, so its pixels may show text "
                                         "that identifies the patient");
    return true;
}

bool mv_dicom_describe(const mv_dicom_series *series, const mv_dicom_module *module,
                       const mv_read_options *options, mv_header *header, mv_error *error) {
    const mv_dicom_slice *first = series->slices[0];
    mv_dicom_stack stack;
    if (!mv_dicom_place(series, options->resamples_uneven, header, &stack, error) ||
        (options->wants_suv && !mv_dicom_convert_to_suv(series, error)))
        return false;
    mv_dicom_layout *layout = header->payload.layout =
        mv_alloc(1, sizeof *layout + series->count * sizeof *layout->sources, error);
    if (!layout)
        return false;
    *layout = (mv_dicom_layout){first->image->kind, module,
                                .resampled_levels = stack.is_resampled ? series->levels : 0,
                                .count = series->count};
    if (!choose_type(series, layout, header, error) ||
        !add_axes(&first->source, stack, header, error) ||
        (layout->kind >= MV_DICOM_BINARY &&
         !mv_dicom_describe_segments(series, stack.planes, header, error)))
        return false;
    for (size_t i = 0; i < series->count; i++)
        layout->sources[i] = series->slices[i]->source;
    qsort(layout->sources, layout->count, sizeof *layout->sources, by_place_in_files);
    header->modality = first->image->modality->modality;
    header->title = first->image->modality->name;
    header->is_inverted = first->source.encoding.colors == MV_DICOM_MONOCHROME1;
    header->entries[header->series].size[2] = stack.planes;
    if (layout->kind < MV_DICOM_BINARY)
        find_padding(series, layout->is_rescaled, header);
    return warn_of_text(series, header, error);
}
