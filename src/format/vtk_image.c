#include "format/vtk_image.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "format/array_list.h"

enum { MAX_ARRAYS = 1 << 20, MAX_OVERLAP = 64, NAME_BYTES = 81 };

/* A box of the volume's voxels, and the array that holds them. */
typedef struct {
    mv_vtk_array data;
    long first[3];
    size_t size[3];
} piece;

/* What this reader keeps in mv_payload's `layout`. */
typedef struct {
    char name[NAME_BYTES]; /* of the array, for messages */
    size_t count;
    piece pieces[];
} piece_list;

mv_vtk_image mv_vtk_empty_image(void) {
    return (mv_vtk_image){.spacing = {1, 1, 1}, .direction = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

bool mv_vtk_image_add(mv_vtk_image *image, mv_vtk_image_array array, mv_error *error) {
    if (image->array_count == MAX_ARRAYS)
        return mv_fail(error, "it has more than the limit of %d arrays", MAX_ARRAYS);
    if (!mv_reserve(&image->arrays, &image->array_capacity, image->array_count + 1, sizeof array,
                    error) ||
        !(array.name = mv_format(error, "%s", array.name ? array.name : "")))
        return false;
    image->arrays[image->array_count++] = array;
    return true;
}

void mv_vtk_image_release(mv_vtk_image *image) {
    for (size_t i = 0; i < image->array_count; i++)
        free(image->arrays[i].name);
    free(image->arrays);
}

bool mv_vtk_check_extent(const double extent[6], mv_error *error) {
    for (int i = 0; i < 6; i += 2) {
        double first = extent[i], last = extent[i + 1];
        if (!(fabs(first) <= INT32_MAX && first == floor(first) && last == floor(last) &&
              last >= first && last - first < MV_MAX_SIDE))
            return mv_fail(error,
                           "its points along %c run from %.15g to %.15g; there must be 1 to %d",
                           'x' + i / 2, first, last, MV_MAX_SIDE);
    }
    return true;
}

bool mv_vtk_fail_kind(const char *kind, mv_error *error) {
    return mv_fail(error,
                   "it holds VTK's %.40s, and not an image; apply ParaView's filter Resample To "
                   "Image, and save that as .vti",
                   kind);
}

/* Point data comes before cell data, and within each the scalars before the rest. The arrays
 * that VTK adds for its own bookkeeping come last of all. */
static int rank_of(const mv_vtk_image_array *array) {
    static const char *const bookkeeping[] = {"vtkGhostType",        "vtkGhostLevels",
                                              "vtkValidPointMask",   "vtkProcessId",
                                              "vtkOriginalPointIds", "vtkOriginalCellIds"};
    return 4 * (mv_names_find(MV_NAMES(bookkeeping), array->name) >= 0) + 2 * array->is_cell_data +
           !array->is_scalars;
}

static const mv_vtk_image_array *choose_array(const mv_vtk_image *image, const char *name,
                                              mv_header *header, mv_error *error) {
    const mv_vtk_image_array *chosen = NULL;
    size_t count = 0;
    for (; count < image->array_count && image->arrays[count].piece == 0; count++) {
        const mv_vtk_image_array *array = &image->arrays[count];
        if ((!name || strcmp(array->name, name) == 0) &&
            (!chosen || rank_of(array) < rank_of(chosen)))
            chosen = array;
    }
    const mv_names names = {image->arrays, count, sizeof *image->arrays};
    if (!count)
        mv_error_set(error, MV_BAD_INPUT, "it has no array of numbers for its points or cells");
    else if (!chosen)
        mv_fail_unknown(error, "dataset", name, names);
    else if (!name && !mv_warn_of_arrays(header, names, chosen->name, error))
        return NULL;
    return chosen;
}

static bool has_cells_along(const mv_vtk_image_array *array, size_t axis) {
    return array->is_cell_data && array->extent[2 * axis + 1] > array->extent[2 * axis];
}

/* Takes from each piece the first array that is like the chosen one. */
static bool list_pieces(const mv_vtk_image *image, const mv_vtk_image_array *chosen,
                        piece_list *list, mv_error *error) {
    for (const mv_vtk_image_array *array = chosen; array < image->arrays + image->array_count;
         array++) {
        if (array->piece != list->count || array->is_cell_data != chosen->is_cell_data ||
            strcmp(array->name, chosen->name) != 0 || array->data.type != chosen->data.type ||
            array->data.components != chosen->data.components)
            continue;
        piece *it = &list->pieces[list->count++];
        it->data = array->data;
        for (size_t a = 0; a < 3; a++) {
            it->first[a] = (long)array->extent[2 * a];
            it->size[a] = (size_t)(array->extent[2 * a + 1] - array->extent[2 * a]) +
                          !has_cells_along(array, a);
        }
    }
    return list->count == image->piece_count ||
           mv_fail(error, "piece %zu lacks it, or has it with another type", list->count + 1);
}

/* The volume is the box around the pieces. This makes their positions relative to that box. */
static bool place_pieces(const mv_vtk_image *image, const mv_vtk_image_array *chosen,
                         piece_list *list, mv_header *header, mv_error *error) {
    mv_vec first;
    for (size_t a = 0; a < 3; a++) {
        long low = LONG_MAX, high = LONG_MIN;
        for (const piece *it = list->pieces; it < list->pieces + list->count; it++) {
            long end = it->first[a] + (long)it->size[a];
            low = it->first[a] < low ? it->first[a] : low;
            high = end > high ? end : high;
        }
        for (size_t p = 0; p < list->count; p++)
            list->pieces[p].first[a] -= low;
        if (!mv_header_add_axis(header, high - low, MV_AXIS_SPACE, error))
            return false;
        double spacing = image->spacing[a];
        first.at[a] = (double)low + (has_cells_along(chosen, a) ? 0.5 : 0);
        if (spacing == 0 && high - low == 1) { /* as some programs write a flat image */
            spacing = 1;
            first.at[a] = 0;
        }
        const double *column = image->direction + a;
        header->placement.axis[a] = mv_scale(mv_vec_of(column[0], column[3], column[6]), spacing);
        header->placement.origin.at[a] = image->origin[a];
        header->has_spacing |= spacing != 1;
    }
    header->placement.origin = mv_map_point(&header->placement, first);
    return true;
}

static size_t voxels_in(const piece *it) {
    return it->size[0] * it->size[1] * it->size[2];
}

static bool covers_slice(const piece_list *list, const size_t size[3], size_t z, uint8_t *covered) {
    memset(covered, 0, size[0] * size[1]);
    for (const piece *it = list->pieces; it < list->pieces + list->count; it++)
        for (size_t y = 0;
             z >= (size_t)it->first[2] && z - (size_t)it->first[2] < it->size[2] && y < it->size[1];
             y++)
            memset(covered + ((size_t)it->first[1] + y) * size[0] + it->first[0], 1, it->size[0]);
    return !memchr(covered, 0, size[0] * size[1]);
}

/* Checks that the file holds each piece, and that together they fill the volume. */
static bool check_pieces(const piece_list *list, const mv_header *header, mv_bytes file,
                         mv_error *error) {
    double share = 0;
    for (size_t p = 0; p < list->count; p++) {
        const piece *it = &list->pieces[p];
        if (!mv_vtk_array_check(&it->data, file, voxels_in(it) * it->data.components, error))
            return list->count > 1 && mv_error_context(error, "piece %zu", p + 1);
        share += (double)voxels_in(it);
    }
    if (list->count == 1)
        return true;
    share /= (double)mv_header_count(header, MV_AXIS_SPACE);
    if (share > MAX_OVERLAP)
        return mv_fail(error, "its pieces cover the image more than %d times", MAX_OVERLAP);
    size_t size[3];
    mv_header_size(header, size);
    bool is_covered = share >= 1;
    mv_buffer covered = {0};
    if (is_covered && !mv_buffer_create(&covered, size[0] * size[1], error))
        return false;
    for (size_t z = 0; is_covered && z < size[2]; z++)
        is_covered = covers_slice(list, size, z, covered.bytes);
    mv_buffer_release(&covered);
    return is_covered || mv_fail(error, "its %zu pieces leave a gap in the image", list->count);
}

bool mv_vtk_image_fill_header(const mv_vtk_image *image, const mv_file_start *file,
                              mv_header *header, mv_error *error) {
    const mv_vtk_image_array *chosen = choose_array(image, file->options->dataset, header, error);
    piece_list *list = header->payload.layout =
        chosen ? mv_alloc(1, sizeof *list + image->piece_count * sizeof *list->pieces, error)
               : NULL;
    if (!list)
        return false;
    snprintf(list->name, sizeof list->name, "%s", chosen->name);
    size_t components = chosen->data.components;
    header->type = chosen->data.type;
    if (header->type == MV_UINT8 && !chosen->data.is_bits)
        mv_header_mark_color(header, components);
    if (!list_pieces(image, chosen, list, error) ||
        (components > 1 &&
         !mv_header_add_axis(header, (int64_t)components, MV_AXIS_CHANNEL, error)) ||
        !place_pieces(image, chosen, list, header, error) || !mv_header_check(header, error) ||
        !check_pieces(list, header, file->whole, error))
        return mv_error_context(error, "array '%s'", list->name);
    header->big_endian = chosen->data.big_endian;
    header->payload.is_excerpt = true;
    header->payload.byte_skip = list->count == 1 ? mv_vtk_array_plain_start(&chosen->data) : 0;
    return true;
}

/* A piece of whole slices is decoded in place. Any other is copied there a row at a time. */
static bool load_piece(const piece *it, const mv_header *header, const mv_buffer *file,
                       const mv_context *context, uint8_t *volume, mv_error *error) {
    size_t size[3], count = voxels_in(it) * it->data.components;
    mv_header_size(header, size);
    size_t voxel_bytes = it->data.components * mv_types[header->type].bytes,
           row_bytes = it->size[0] * voxel_bytes;
    uint8_t *corner = volume + (((size_t)it->first[2] * size[1] + (size_t)it->first[1]) * size[0] +
                                (size_t)it->first[0]) *
                                   voxel_bytes;
    if (it->size[0] == size[0] && it->size[1] == size[1])
        return mv_vtk_array_decode(&it->data, file, count, context, corner, error);
    mv_buffer rows = {0};
    bool ok = mv_buffer_create(&rows, voxels_in(it) * voxel_bytes, error) &&
              mv_vtk_array_decode(&it->data, file, count, context, rows.bytes, error);
    for (size_t z = 0; ok && z < it->size[2]; z++)
        for (size_t y = 0; y < it->size[1]; y++)
            memcpy(corner + (z * size[1] + y) * size[0] * voxel_bytes,
                   rows.bytes + (z * it->size[1] + y) * row_bytes, row_bytes);
    mv_buffer_release(&rows);
    return ok;
}

/* Pieces may overlap, so they load one after another, each on all threads. */
bool mv_vtk_image_load(const mv_header *header, const char *path, const mv_context *context,
                       mv_voxels *voxels, mv_error *error) {
    if (header->payload.byte_skip)
        return mv_payload_load(header, path, context, voxels, error);
    const piece_list *list = header->payload.layout;
    mv_buffer file;
    if (!mv_buffer_map(header->payload.guard, &file, path, error))
        return false;
    bool ok = mv_buffer_create(&voxels->buffer, mv_header_bytes(header), error);
    voxels->first = voxels->buffer.bytes;
    for (size_t p = 0; ok && p < list->count; p++)
        ok = load_piece(&list->pieces[p], header, &file, context, voxels->buffer.bytes, error) ||
             mv_error_context(error, "array '%s'", list->name);
    mv_buffer_release(&file);
    return ok;
}
