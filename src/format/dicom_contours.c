/* DICOM: reading the structures of a structure set, and their contours. */
#include "format/dicom_contours.h"

#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"

/* The contours while they are read. */
typedef struct {
    mv_vec origin, to_index[3]; /* the inverse of the grid's placement */
    mv_dicom_contour *contours;
    mv_vec *points;
    size_t count, capacity, point_count, point_capacity;
    mv_vec thickness; /* the greatest extent of any contour along each of the grid's axes */
} contour_list;

static bool read_number(mv_dicom_node node, mv_dicom_tag tag, int64_t *number, mv_error *error) {
    double value = mv_dicom_get_number(node, tag, -1);
    if (value < 0 || value > INT32_MAX)
        return mv_fail(error, "a structure's ROINumber is missing or negative");
    *number = (int64_t)value;
    return true;
}

static bool read_structures(mv_dicom_node root, mv_header *header, mv_error *error) {
    size_t capacity = 0;
    MV_DICOM_FOR_EACH(structure, root, MV_TAG_STRUCTURE_SET_ROI_SEQUENCE) {
        mv_label label = {0};
        if (!read_number(structure, MV_TAG_ROI_NUMBER, &label.number, error) ||
            !mv_dicom_add_label(&header->segments, &header->segment_count, &capacity, label,
                                structure, MV_TAG_ROI_NAME, error))
            return false;
    }
    if (!header->segment_count || !mv_dicom_first(root, MV_TAG_ROI_CONTOUR_SEQUENCE).item)
        return mv_fail(error, "the RTSTRUCT has no structures, or is cut short before them");
    qsort(header->segments, header->segment_count, sizeof(mv_label), mv_compare_label_numbers);
    return true;
}

static void read_color(mv_dicom_node structure, int64_t number, mv_header *header) {
    mv_label *label = bsearch(&(mv_label){.number = number}, header->segments,
                              header->segment_count, sizeof *label, mv_compare_label_numbers);
    double bytes[3];
    if (!label || !mv_dicom_get_numbers(structure, MV_TAG_ROI_DISPLAY_COLOR, bytes, 3))
        return;
    for (int c = 0; c < 3; c++)
        label->color[c] = mv_clamp(bytes[c] / 255, 0, 1);
    label->color[3] = 1;
    label->has_color = true;
}

static bool take_point(contour_list *list, mv_dicom_value *data, mv_error *error) {
    mv_vec ras, index;
    for (int a = 0; a < 3; a++)
        ras.at[a] = mv_dicom_take_number(data) * (a < 2 ? -1 : 1);
    for (int a = 0; a < 3; a++)
        index.at[a] = mv_dot(list->to_index[a], mv_sub(ras, list->origin));
    if (!(mv_length(index) < 1e30))
        return mv_fail(error, "a contour's ContourData is not a list of points");
    if (!mv_reserve(&list->points, &list->point_capacity, list->point_count + 1, sizeof index,
                    error))
        return false;
    list->points[list->point_count++] = index;
    return true;
}

static bool add_contour(contour_list *list, mv_dicom_value data, int64_t number, mv_error *error) {
    mv_dicom_contour contour = {number, .first = list->point_count};
    for (; data.size; contour.count++) {
        if (!take_point(list, &data, error))
            return false;
        mv_vec offset = mv_sub(list->points[list->point_count - 1], list->points[contour.first]);
        for (int a = 0; a < 3; a++)
            list->thickness.at[a] = fmax(list->thickness.at[a], fabs(offset.at[a]));
    }
    if (contour.count < 3)
        return true;
    if (!mv_reserve(&list->contours, &list->capacity, list->count + 1, sizeof contour, error))
        return false;
    list->contours[list->count++] = contour;
    return true;
}

static bool read_contours(contour_list *list, mv_dicom_node root, mv_header *header,
                          mv_error *error) {
    MV_DICOM_FOR_EACH(structure, root, MV_TAG_ROI_CONTOUR_SEQUENCE) {
        int64_t number;
        if (!read_number(structure, MV_TAG_REFERENCED_ROI_NUMBER, &number, error))
            return false;
        read_color(structure, number, header);
        MV_DICOM_FOR_EACH(contour, structure, MV_TAG_CONTOUR_SEQUENCE) {
            if ((mv_dicom_is(contour, MV_TAG_CONTOUR_GEOMETRIC_TYPE, "CLOSED_PLANAR") ||
                 mv_dicom_is(contour, MV_TAG_CONTOUR_GEOMETRIC_TYPE, "CLOSEDPLANAR_XOR")) &&
                !add_contour(list, mv_dicom_get(contour, MV_TAG_CONTOUR_DATA), number, error))
                return false;
        }
    }
    return true;
}

static int by_slice(const void *left, const void *right) {
    const mv_dicom_contour *a = left, *b = right;
    const int orders[] = {MV_COMPARE(a->slice, b->slice), MV_COMPARE(a->number, b->number),
                          MV_COMPARE(a->depth, b->depth)};
    return mv_first_nonzero(orders, MV_COUNT(orders));
}

/* Adds a contour to the layout, if a slice of the grid is nearest to it. */
static void assign_slice(mv_dicom_contours *layout, mv_dicom_contour contour, size_t slices) {
    for (size_t i = 0; i < contour.count; i++)
        contour.depth += layout->points[contour.first + i].at[layout->axis] / (double)contour.count;
    double nearest = floor(contour.depth + 0.5);
    if (nearest < 0 || nearest >= (double)slices)
        return;
    contour.slice = (size_t)nearest;
    layout->contours[layout->count++] = contour;
}

static bool make_layout(const contour_list *list, mv_header *header, mv_error *error) {
    size_t contour_bytes = list->count * sizeof(mv_dicom_contour);
    mv_dicom_contours *layout = header->payload.layout =
        mv_alloc(1, sizeof *layout + contour_bytes + list->point_count * sizeof(mv_vec), error);
    if (!layout)
        return false;
    *layout = (mv_dicom_contours){MV_DICOM_STRUCTURE_SET, 2, .contours = (void *)(layout + 1)};
    layout->points = (void *)(layout->contours + list->count);
    if (list->point_count)
        memcpy(layout->points, list->points, list->point_count * sizeof(mv_vec));
    for (int a = 2; a-- > 0;)
        if (list->thickness.at[a] < list->thickness.at[layout->axis])
            layout->axis = a;
    if (list->thickness.at[layout->axis] > 1)
        return mv_fail(error, "its contours cut across the slices of the grid; give as \"grid\" "
                              "the series that they were drawn on");
    for (size_t i = 0; i < list->count; i++)
        assign_slice(layout, list->contours[i], header->axes[layout->axis].size);
    qsort(layout->contours, layout->count, sizeof(mv_dicom_contour), by_slice);
    return layout->count == list->count ||
           mv_header_add_warning(header, error,
                                 "%zu of its %zu contours lie beyond the slices of the grid, and "
                                 "are left out",
                                 list->count - layout->count, list->count);
}

static bool choose_type(mv_header *header, mv_error *error) {
    const mv_dicom_contours *layout = header->payload.layout;
    int64_t lowest = 1, highest = 0;
    for (size_t i = 0; i < layout->count; i++) {
        int64_t number = layout->contours[i].number;
        lowest = number < lowest ? number : lowest;
        highest = number > highest ? number : highest;
    }
    header->type = highest <= UINT8_MAX ? MV_UINT8 : highest <= UINT16_MAX ? MV_UINT16 : MV_INT32;
    return lowest > 0 || mv_header_add_warning(header, error,
                                               "one structure has ROINumber 0, which is the "
                                               "background, so it is not drawn");
}

static bool take_grid(const mv_header *grid, mv_header *header, mv_error *error) {
    size_t size[3];
    mv_header_size(grid, size);
    header->placement = grid->placement;
    header->has_spacing = header->is_label_map = true;
    header->modality = MV_MODALITY_OTHER;
    header->title = "RTSTRUCT";
    for (int a = 0; a < 3; a++) {
        header->is_in_mm[a] = grid->is_in_mm[a];
        if (!mv_header_add_axis(header, (int64_t)size[a], MV_AXIS_SPACE, error))
            return false;
    }
    return true;
}

bool mv_dicom_read_contours(const char *path, const mv_dicom_module *module, const mv_header *grid,
                            mv_header *header, mv_error *error) {
    contour_list list = {.origin = grid->placement.origin};
    mv_inverse_rows(&grid->placement, list.to_index);
    mv_dicom_file file;
    bool ok = mv_dicom_open(header->payload.guard, &file, path, error) &&
              mv_dicom_parse(&file, module, error) && take_grid(grid, header, error) &&
              read_structures(file.root, header, error) &&
              read_contours(&list, file.root, header, error) && make_layout(&list, header, error) &&
              choose_type(header, error);
    mv_dicom_close(&file);
    free(list.contours);
    free(list.points);
    return ok;
}
