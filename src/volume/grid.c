#include "volume/grid.h"

#include <stdlib.h>

#include "base/memory.h"

bool mv_has_vector_for_time(const mv_header *header) {
    return header->may_be_vector && mv_header_channels(header) == 3;
}

/* Copies the header, and gives its axes the roles that the keys `channel` and `time` see. A single
 * non-spatial axis counts as channels, except that no magnitude is taken over time. If there are
 * several and none is marked as time, the last is time. */
static void effective_axes(const mv_header *header, bool is_magnitude, mv_header *effective) {
    *effective = *header;
    int further = 0, last = 0;
    for (int a = 0; a < header->axis_count; a++) {
        if (header->axes[a].role != MV_AXIS_SPACE && header->axes[a].size > 1) {
            further++;
            last = a;
        }
    }
    if (further == 1 && (!is_magnitude || mv_has_vector_for_time(header)))
        effective->axes[last].role = MV_AXIS_CHANNEL;
    else if (further > 1 && mv_header_count(header, MV_AXIS_TIME) == 1)
        effective->axes[last].role = MV_AXIS_TIME;
}

size_t mv_pickable_channels(const mv_header *header) {
    mv_header axes;
    effective_axes(header, false, &axes);
    return mv_header_count(&axes, MV_AXIS_CHANNEL);
}

static bool check_index(const char *key, size_t index, size_t count, mv_error *error) {
    return index < count ||
           mv_fail(error, "%s is %zu, but the file has only 0 to %zu", key, index, count - 1);
}

bool mv_resolve_pick(const mv_header *header, const mv_selection *selection, mv_pick *pick,
                     mv_error *error) {
    mv_header axes;
    effective_axes(header, selection->is_magnitude, &axes);
    size_t channels = mv_header_count(&axes, MV_AXIS_CHANNEL);
    size_t times = mv_header_count(&axes, MV_AXIS_TIME);
    *pick = (mv_pick){selection->channel, selection->time, selection->is_magnitude,
                      .is_all_layers =
                          header->has_layers && !selection->has_channel && !selection->has_time};
    if (times > 1 || !pick->time)
        return check_index("channel", pick->channel, channels, error) &&
               check_index("time", pick->time, times, error);
    if (pick->channel || pick->is_magnitude)
        return mv_fail(error, "the file has no separate channel and time axes; give only one key");
    *pick = (mv_pick){.channel = selection->time};
    return check_index("time", pick->channel, channels, error);
}

/* The offset and the strides of one channel within the dataset, counted in voxels. */
typedef struct {
    size_t first, stride[3];
} channel_layout;

static channel_layout layout_of(const mv_header *axes, size_t channel, size_t time) {
    channel_layout place = {0};
    size_t stride = 1;
    for (int a = 0, spatial = 0; a < axes->axis_count; a++) {
        mv_axis axis = axes->axes[a];
        size_t *index = axis.role == MV_AXIS_TIME ? &time : &channel;
        if (axis.role == MV_AXIS_SPACE) {
            place.stride[spatial++] = stride;
        } else {
            place.first += *index % axis.size * stride;
            *index /= axis.size;
        }
        stride *= axis.size;
    }
    return place;
}

static bool is_contiguous(const mv_grid *grid, channel_layout place) {
    size_t stride = 1;
    for (int a = 0; a < 3; stride *= grid->size[a++])
        if (grid->size[a] > 1 && place.stride[a] != stride)
            return false;
    return true;
}

static size_t row_start(const mv_grid *grid, channel_layout place, size_t row) {
    return place.first + row % grid->size[1] * place.stride[1] +
           row / grid->size[1] * place.stride[2];
}

static void gather(mv_grid *grid, const uint8_t *all, channel_layout place) {
    size_t bytes = mv_types[grid->type].bytes;
    uint8_t *to = grid->copy.bytes;
    for (size_t row = 0; row < grid->size[1] * grid->size[2]; row++) {
        const uint8_t *from = all + row_start(grid, place, row) * bytes;
        for (size_t x = 0; x < grid->size[0]; x++, from += place.stride[0] * bytes)
            for (size_t b = 0; b < bytes; b++)
                *to++ = from[b];
    }
}

static void take_magnitude(mv_grid *grid, const mv_dataset *dataset, const mv_header *axes,
                           const channel_layout *places) {
    size_t channels = mv_header_count(axes, MV_AXIS_CHANNEL), index = 0;
    for (size_t row = 0; row < grid->size[1] * grid->size[2]; row++) {
        size_t start = row_start(grid, places[0], row) - places[0].first;
        for (size_t x = 0; x < grid->size[0]; x++, index++) {
            double squares = 0;
            for (size_t c = 0; c < channels; c++) {
                size_t at = places[c].first + start + x * places[c].stride[0];
                double value = axes->slope * mv_voxel_at(dataset->voxels.first, axes->type, at) +
                               axes->intercept;
                squares += value * value;
            }
            if (grid->type == MV_FLOAT32)
                ((float *)grid->copy.bytes)[index] = (float)sqrt(squares);
            else
                ((double *)grid->copy.bytes)[index] = sqrt(squares);
        }
    }
}

bool mv_grid_allocate(mv_grid *grid, mv_error *error) {
    if (!mv_buffer_create(&grid->copy, mv_grid_count(grid) * mv_types[grid->type].bytes, error))
        return false;
    grid->voxels = grid->copy.bytes;
    return true;
}

static bool pick_magnitude(mv_grid *grid, const mv_dataset *dataset, const mv_header *axes,
                           size_t time, mv_error *error) {
    grid->type = axes->type <= MV_FLOAT32 ? MV_FLOAT32 : MV_FLOAT64;
    grid->slope = 1;
    grid->intercept = 0;
    size_t channels = mv_header_count(axes, MV_AXIS_CHANNEL);
    channel_layout *places = mv_alloc(channels, sizeof *places, error);
    bool ok = places && mv_grid_allocate(grid, error);
    for (size_t c = 0; ok && c < channels; c++)
        places[c] = layout_of(axes, c, time);
    if (ok)
        take_magnitude(grid, dataset, axes, places);
    free(places);
    return ok;
}

bool mv_grid_pick(mv_grid *grid, const mv_dataset *dataset, mv_pick pick, mv_error *error) {
    mv_header axes;
    effective_axes(&dataset->header, pick.is_magnitude, &axes);
    *grid = (mv_grid){.type = axes.type, .slope = axes.slope, .intercept = axes.intercept};
    mv_header_size(&axes, grid->size);
    if (pick.is_magnitude)
        return pick_magnitude(grid, dataset, &axes, pick.time, error);
    grid->has_padding = axes.has_padding;
    grid->padding = (mv_value_range){axes.padding[0], axes.padding[1]};
    channel_layout place = layout_of(&axes, pick.channel, pick.time);
    if (is_contiguous(grid, place)) {
        grid->voxels = dataset->voxels.first + place.first * mv_types[grid->type].bytes;
        return true;
    }
    if (!mv_grid_allocate(grid, error))
        return false;
    gather(grid, dataset->voxels.first, place);
    return true;
}

mv_box mv_box_of_pick(const mv_header *header, mv_pick pick) {
    mv_header axes;
    effective_axes(header, pick.is_magnitude, &axes);
    mv_box box = {.level = pick.part.level};
    memcpy(box.first, pick.part.first, sizeof pick.part.first);
    memcpy(box.size, pick.part.size, sizeof pick.part.size);
    for (int a = 3; a < axes.axis_count; a++) {
        size_t *index = axes.axes[a].role == MV_AXIS_TIME ? &pick.time : &pick.channel;
        bool is_whole = pick.is_magnitude && index == &pick.channel;
        box.first[a] = is_whole ? 0 : *index % axes.axes[a].size;
        box.size[a] = is_whole ? axes.axes[a].size : 1;
        *index /= axes.axes[a].size;
    }
    return box;
}

bool mv_grid_read_part(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                       const mv_context *context, mv_error *error) {
    mv_box box = mv_box_of_pick(&dataset->header, pick);
    mv_dataset part = {0};
    effective_axes(&dataset->header, pick.is_magnitude, &part.header);
    for (int a = 0; a < part.header.axis_count; a++)
        part.header.axes[a].size = box.size[a];
    bool ok = mv_dataset_load_box(dataset, &box, context, &part.voxels, error) &&
              mv_grid_pick(grid, &part, (mv_pick){.is_magnitude = pick.is_magnitude}, error);
    if (ok && !grid->copy.bytes)
        grid->copy = part.voxels.buffer;
    else
        mv_buffer_release(&part.voxels.buffer);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): a block has no blocks
void mv_grid_release(mv_grid *grid) {
    for (size_t i = 0; !grid->borrows_blocks && i < grid->block_count; i++)
        mv_grid_release(&grid->blocks[i]);
    free(grid->blocks);
    mv_buffer_release(&grid->copy);
    free(grid->labels);
    free(grid->macrocells.value_ranges);
    *grid = (mv_grid){0};
}
