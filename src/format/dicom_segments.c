/* DICOM: the segments of a segmentation (SEG). */
#include <stdlib.h>

#include "base/lab.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/dicom.h"

/* DICOM spreads L from 0 to 100, and a and b from -128 to 127, over 16 bits. */
static void read_color(mv_label *label, mv_dicom_node segment) {
    double lab[3];
    if (!mv_dicom_get_numbers(segment, MV_TAG_RECOMMENDED_DISPLAY_CIE_LAB_VALUE, lab, 3))
        return;
    for (int c = 0; c < 3; c++)
        lab[c] = mv_clamp(lab[c] / UINT16_MAX, 0, 1);
    mv_vec rgb = mv_rgb_of_lab(mv_vec_of(100 * lab[0], 255 * lab[1] - 128, 255 * lab[2] - 128));
    memcpy(label->color, rgb.at, sizeof rgb.at);
    label->color[3] = 1;
    label->has_color = true;
}

static const mv_label *find_segment(const mv_dicom_image *image, double number) {
    if (!image->segment_count || number < 1 || number > UINT16_MAX)
        return NULL;
    return bsearch(&(mv_label){.number = (int64_t)number}, image->segments, image->segment_count,
                   sizeof(mv_label), mv_compare_label_numbers);
}

bool mv_dicom_read_segments(mv_dicom_image *image, mv_dicom_node root, mv_error *error) {
    size_t capacity = 0;
    MV_DICOM_FOR_EACH(segment, root, MV_TAG_SEGMENT_SEQUENCE) {
        double number = mv_dicom_get_number(segment, MV_TAG_SEGMENT_NUMBER, 0);
        if (number < 1 || number > UINT16_MAX) /* 0 is a label map's background */
            continue;
        mv_label label = {.number = (int64_t)number};
        read_color(&label, segment);
        if (!mv_dicom_add_label(&image->segments, &image->segment_count, &capacity, label, segment,
                                MV_TAG_SEGMENT_LABEL, error))
            return false;
    }
    if (image->segment_count)
        qsort(image->segments, image->segment_count, sizeof(mv_label), mv_compare_label_numbers);
    return true;
}

static bool copy_labels(const mv_dicom_image *image, mv_header *header, mv_error *error) {
    header->is_label_map = true;
    if (!(header->segments = mv_alloc(image->segment_count, sizeof(mv_label), error)))
        return false;
    for (size_t i = 0; i < image->segment_count; i++) {
        mv_label label = image->segments[i];
        if (label.name && !(label.name = mv_format(error, "%s", label.name)))
            return false;
        header->segments[header->segment_count++] = label;
    }
    return true;
}

/* The channels get no names, since `info` would print them. */
static bool add_channels(const mv_dicom_image *image, mv_header *header, mv_error *error) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const mv_label *label = &image->segments[i];
        mv_channel_display display = {.has_color = label->has_color};
        memcpy(display.color, label->color, sizeof display.color);
        if (!mv_header_add_display(header, display, error))
            return false;
    }
    return image->segment_count == 1 ||
           mv_header_add_axis(header, (int64_t)image->segment_count, MV_AXIS_CHANNEL, error);
}

bool mv_dicom_describe_segments(const mv_dicom_series *series, size_t planes, mv_header *header,
                                mv_error *error) {
    const mv_dicom_image *image = series->slices[0]->image;
    if (image->kind == MV_DICOM_BINARY)
        header->type = MV_UINT8;
    for (size_t i = 0; image->kind != MV_DICOM_LABELMAP && i < series->count; i++) {
        mv_dicom_source *source = &series->slices[i]->source;
        const mv_label *segment = find_segment(image, source->segment);
        if (!segment)
            return mv_fail(error, "frame %zu shows a segment that its SegmentSequence lacks",
                           source->frame + 1);
        if (image->kind == MV_DICOM_FRACTIONAL)
            source->plane += (size_t)(segment - image->segments) * planes;
        else if (segment->number > UINT8_MAX)
            header->type = MV_UINT16;
    }
    return image->kind == MV_DICOM_FRACTIONAL ? add_channels(image, header, error)
                                              : copy_labels(image, header, error);
}
