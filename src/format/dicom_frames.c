/* DICOM: where each frame of a file lies, and how its values are scaled. */
#include "base/memory.h"
#include "format/dicom.h"

/* The places that may describe a frame, in the order in which they count. */
typedef struct {
    mv_dicom_node own, shared, root;
    mv_dicom_node detector; /* only in NM tomography */
} frame_groups;

/* The node that has the element `tag`, whose functional group is `group`. */
static mv_dicom_node holder_of(const frame_groups *groups, mv_dicom_tag group, mv_dicom_tag tag) {
    const mv_dicom_node nodes[] = {mv_dicom_first(groups->own, group),
                                   mv_dicom_first(groups->shared, group), groups->detector};
    for (size_t i = 0; i < MV_COUNT(nodes); i++)
        if (mv_dicom_get(nodes[i], tag).size)
            return nodes[i];
    return groups->root;
}

static bool find_numbers(const frame_groups *groups, mv_dicom_tag group, mv_dicom_tag tag,
                         double *numbers, size_t count) {
    return mv_dicom_get_numbers(holder_of(groups, group, tag), tag, numbers, count);
}

static double find_number(const frame_groups *groups, mv_dicom_tag group, mv_dicom_tag tag,
                          double fallback) {
    return mv_dicom_get_number(holder_of(groups, group, tag), tag, fallback);
}

/* DICOM gives the distance between rows first. */
static void read_spacing(mv_dicom_slice *slice, const frame_groups *groups) {
    const mv_dicom_tag group = MV_TAG_PIXEL_MEASURES_SEQUENCE;
    const mv_dicom_tag tags[] = {MV_TAG_PIXEL_SPACING, MV_TAG_IMAGER_PIXEL_SPACING};
    double apart[2];
    for (size_t i = 0; i < MV_COUNT(tags) && !slice->has_spacing; i++)
        slice->has_spacing =
            find_numbers(groups, group, tags[i], apart, 2) && apart[0] > 0 && apart[1] > 0;
    for (int a = 0; a < 2; a++)
        slice->spacing[a] = slice->has_spacing ? apart[1 - a] : 1;
    slice->step = find_number(groups, group, MV_TAG_SPACING_BETWEEN_SLICES, 0);
    double thickness = find_number(groups, group, MV_TAG_SLICE_THICKNESS, 0);
    slice->thickness = thickness > 0 ? thickness : 1;
}

static bool read_place(mv_dicom_slice *slice, const frame_groups *groups, mv_error *error) {
    const double farthest = 1e30;
    slice->directions[0] = mv_vec_of(1, 0, 0);
    slice->directions[1] = mv_vec_of(0, 1, 0);
    mv_dicom_node holder =
        holder_of(groups, MV_TAG_PLANE_POSITION_SEQUENCE, MV_TAG_IMAGE_POSITION_PATIENT);
    slice->is_placed = *mv_dicom_get_text(holder, MV_TAG_IMAGE_POSITION_PATIENT).text;
    if (!slice->is_placed)
        return true;
    if (!mv_dicom_get_numbers(holder, MV_TAG_IMAGE_POSITION_PATIENT, slice->position.at, 3) ||
        mv_length(slice->position) > farthest)
        return mv_fail(error, "its ImagePositionPatient is not three numbers");
    holder = holder_of(groups, MV_TAG_PLANE_ORIENTATION_SEQUENCE, MV_TAG_IMAGE_ORIENTATION_PATIENT);
    if (!*mv_dicom_get_text(holder, MV_TAG_IMAGE_ORIENTATION_PATIENT).text)
        return true;
    double cosines[6];
    bool ok = mv_dicom_get_numbers(holder, MV_TAG_IMAGE_ORIENTATION_PATIENT, cosines, 6);
    for (size_t a = 0; ok && a < 2; a++)
        slice->directions[a] =
            mv_unit(mv_vec_of(cosines[3 * a], cosines[3 * a + 1], cosines[3 * a + 2]));
    return (ok && mv_length(mv_cross(slice->directions[0], slice->directions[1])) > 0.1) ||
           mv_fail(error, "its ImageOrientationPatient is not two directions that span a plane");
}

static void read_scaling(mv_dicom_source *source, mv_dicom_kind kind, const frame_groups *groups) {
    const mv_dicom_tag group = MV_TAG_PIXEL_VALUE_TRANSFORMATION_SEQUENCE;
    if (kind == MV_DICOM_FRACTIONAL) {
        source->slope =
            1 / fmax(mv_dicom_get_number(groups->root, MV_TAG_MAXIMUM_FRACTIONAL_VALUE, 255), 1);
    } else if (kind == MV_DICOM_DOSE) {
        source->slope = mv_dicom_get_number(groups->root, MV_TAG_DOSE_GRID_SCALING, 1);
    } else if (kind == MV_DICOM_IMAGE && !source->has_lut && mv_dicom_components(source) == 1) {
        source->slope = find_number(groups, group, MV_TAG_RESCALE_SLOPE, 1);
        source->intercept = find_number(groups, group, MV_TAG_RESCALE_INTERCEPT, 0);
    }
    if (source->slope == 0)
        source->slope = 1;
}

static bool read_frame(mv_dicom_slice *slice, const frame_groups *groups, mv_error *error) {
    read_spacing(slice, groups);
    read_scaling(&slice->source, slice->image->kind, groups);
    slice->time =
        find_number(groups, MV_TAG_FRAME_CONTENT_SEQUENCE, MV_TAG_TEMPORAL_POSITION_INDEX,
                    mv_dicom_get_number(groups->root, MV_TAG_TEMPORAL_POSITION_IDENTIFIER, 0));
    slice->echo = mv_dicom_get_number(groups->root, MV_TAG_ECHO_NUMBERS, 0);
    if (slice->image->kind >= MV_DICOM_BINARY)
        slice->source.segment = find_number(groups, MV_TAG_SEGMENT_IDENTIFICATION_SEQUENCE,
                                            MV_TAG_REFERENCED_SEGMENT_NUMBER, 1);
    return read_place(slice, groups, error);
}

static void move_along_normal(mv_dicom_slice *slice, double distance) {
    slice->position = mv_add(slice->position, mv_scale(mv_dicom_normal(slice), distance));
}

/* The offsets are relative or absolute. Taking them from the first serves both. */
static bool stack_dose(mv_dicom_image *image, mv_dicom_node root, mv_error *error) {
    mv_dicom_value offsets = mv_dicom_get(root, MV_TAG_GRID_FRAME_OFFSET_VECTOR);
    double first = mv_dicom_take_number(&offsets);
    for (size_t i = 1; i < image->slice_count; i++) {
        double offset = mv_dicom_take_number(&offsets) - first;
        if (!(fabs(offset) < 1e30))
            return mv_fail(error, "its GridFrameOffsetVector lacks a number for frame %zu", i + 1);
        move_along_normal(&image->slices[i], offset);
    }
    return true;
}

/* The step keeps its sign. In a gated study the SliceVector repeats its numbers for each time. */
static void stack_tomogram(mv_dicom_image *image, mv_dicom_node root) {
    mv_dicom_value numbers = mv_dicom_get(root, MV_TAG_SLICE_VECTOR);
    for (size_t i = 0; i < image->slice_count; i++) {
        mv_dicom_slice *slice = &image->slices[i];
        double number = mv_dicom_take_number(&numbers);
        double step = slice->step != 0 ? slice->step : slice->thickness;
        double distance = (isnan(number) ? (double)i : number - 1) * step;
        move_along_normal(slice, mv_clamp(distance, -1e30, 1e30));
    }
}

bool mv_dicom_read_frames(mv_dicom_image *image, mv_dicom_node root, mv_dicom_source common,
                          const mv_dicom_span *spans, size_t count, mv_error *error) {
    const mv_dicom_tag per_frame = MV_TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE;
    frame_groups groups = {mv_dicom_first(root, per_frame),
                           mv_dicom_first(root, MV_TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE),
                           .root = root};
    bool is_enhanced = groups.own.item != NULL;
    bool is_tomogram = mv_dicom_contains(root, MV_TAG_IMAGE_TYPE, "RECON TOMO") ||
                       mv_dicom_contains(root, MV_TAG_IMAGE_TYPE, "RECON GATED TOMO");
    if (is_tomogram)
        groups.detector = mv_dicom_first(root, MV_TAG_DETECTOR_INFORMATION_SEQUENCE);
    if (!(image->slices = mv_alloc(count, sizeof *image->slices, error)))
        return false;
    image->slice_count = count;
    for (size_t i = 0; i < count; i++) {
        mv_dicom_slice *slice = &image->slices[i];
        if (is_enhanced && !groups.own.item)
            return mv_fail(error, "it has %zu frames, but functional groups for only %zu", count,
                           i);
        *slice = i && !is_enhanced ? slice[-1] : (mv_dicom_slice){image, .source = common};
        if ((!i || is_enhanced) && !read_frame(slice, &groups, error))
            return false;
        slice->source.frame = i;
        slice->source.span = spans[i];
        groups.own = mv_dicom_next(root, per_frame, groups.own);
    }
    if (is_tomogram && !is_enhanced)
        stack_tomogram(image, root);
    return image->kind != MV_DICOM_DOSE || is_enhanced || stack_dose(image, root, error);
}
