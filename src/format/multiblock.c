#include "format/multiblock.h"

#include <stdlib.h>

#include "base/group.h"
#include "base/memory.h"

static bool has_same_channels(const mv_header *a, const mv_header *b) {
    return mv_header_count(a, MV_AXIS_CHANNEL) == mv_header_count(b, MV_AXIS_CHANNEL) &&
           mv_header_count(a, MV_AXIS_TIME) == mv_header_count(b, MV_AXIS_TIME);
}

static bool check_alike(const mv_dataset *block, const mv_dataset *first, mv_error *error) {
    const mv_header *own = &block->header, *other = &first->header;
    if (!has_same_channels(own, other))
        return mv_fail(error,
                       "its channels and times are %zu x %zu, but those of %s are %zu x %zu; the "
                       "blocks of a volume must agree",
                       mv_header_count(own, MV_AXIS_CHANNEL), mv_header_count(own, MV_AXIS_TIME),
                       first->path, mv_header_count(other, MV_AXIS_CHANNEL),
                       mv_header_count(other, MV_AXIS_TIME));
    return mv_header_has_unit(own) == mv_header_has_unit(other) ||
           mv_fail(error,
                   "it states %s unit of length, and %s states %s; the blocks of a volume must "
                   "agree in their units",
                   mv_header_has_unit(own) ? "a" : "no", first->path,
                   mv_header_has_unit(own) ? "none" : "one");
}

/* Finds the map from a block's box to the scene's world, and the part that its crop leaves. */
static bool place_block(const mv_header *header, const mv_block_source *source,
                        const mv_read_options *options, mv_affine *to_world, mv_bounds *own,
                        mv_error *error) {
    mv_header staged = *header;
    if (header->stage_position.is_given)
        staged.placement.origin = header->stage_position.value;
    mv_placement keys = source->placement;
    if (!keys.spacing.is_given)
        keys.spacing = options->block_spacing;
    size_t size[3];
    mv_header_size(header, size);
    for (int a = 0; a < 3; a++) {
        const mv_crop *crop = &source->crop;
        own->low.at[a] = crop->is_given ? (double)crop->first[a] : 0;
        own->high.at[a] = (double)(crop->is_given ? mv_smaller(crop->end[a], size[a]) : size[a]);
        if (own->low.at[a] >= own->high.at[a])
            return mv_fail(error, "its crop leaves none of its %zu x %zu x %zu voxels", size[0],
                           size[1], size[2]);
    }
    return mv_place_box(&staged, &keys, options->unit_mm ? options->unit_mm : 1, to_world, error);
}

/* Extends the finest block's lattice over all blocks. Along an axis on which that takes no whole
 * number of voxels, they shrink a little, so that the box ends where the blocks do. */
static bool find_lattice(mv_block_layout *layout, const mv_affine *to_world, mv_affine *lattice,
                         mv_error *error) {
    *lattice = to_world[0];
    for (size_t i = 1; i < layout->count; i++)
        if (fabs(mv_determinant(&to_world[i])) < 0.999 * fabs(mv_determinant(lattice)))
            *lattice = to_world[i];
    mv_bounds all = mv_no_bounds;
    for (size_t i = 0; i < layout->count; i++) {
        mv_affine map = mv_box_to_box(to_world[i], *lattice);
        mv_bounds_join(&all, mv_map_bounds(&map, layout->places[i].own));
    }
    mv_affine cells = {0};
    for (int a = 0; a < 3; a++) {
        double low = all.low.at[a], high = all.high.at[a];
        low = fabs(low - round(low)) <= MV_FACE_TOLERANCE ? round(low) : low;
        high = fabs(high - round(high)) <= MV_FACE_TOLERANCE ? round(high) : high;
        layout->size.at[a] = ceil(high - low - MV_FACE_TOLERANCE);
        if (!(layout->size.at[a] <= MV_MAX_SIDE))
            return mv_fail(error,
                           "its blocks spread over %.3g of the finest one's voxels, and the limit "
                           "is %d; check their origins and units",
                           high - low, MV_MAX_SIDE);
        cells.origin.at[a] = low;
        cells.axis[a].at[a] = (high - low) / layout->size.at[a];
    }
    *lattice = mv_compose(lattice, &cells);
    return true;
}

/* If a block's voxels are those of the lattice, this makes its map an exact shift. */
static bool snap_to_lattice(mv_block_place *place) {
    mv_affine to_box = mv_invert(&place->box_to_block), shift = mv_scaling(mv_vec_of(1, 1, 1));
    for (int a = 0; a < 3; a++)
        shift.origin.at[a] = -round(to_box.origin.at[a]);
    mv_affine there_and_back = mv_compose(&shift, &to_box);
    mv_vec corners[8], moved[8];
    mv_affine identity = mv_scaling(mv_vec_of(1, 1, 1));
    mv_box_corners(&identity, place->own.low, place->own.high, corners);
    mv_box_corners(&there_and_back, place->own.low, place->own.high, moved);
    for (int c = 0; c < 8; c++)
        if (mv_length(mv_sub(moved[c], corners[c])) > 2 * MV_FACE_TOLERANCE)
            return false;
    place->box_to_block = shift;
    return true;
}

static int compare_places(const void *user, size_t left, size_t right) {
    const mv_block_place *a = (const mv_block_place *)user + left,
                         *b = (const mv_block_place *)user + right;
    int order = MV_COMPARE(a->rank, b->rank);
    for (int i = 0; !order && i < 6; i++)
        order = MV_COMPARE((i % 2 ? a->bounds.high : a->bounds.low).at[i / 2],
                           (i % 2 ? b->bounds.high : b->bounds.low).at[i / 2]);
    return order;
}

static bool warn_of_twins(mv_dataset *dataset, mv_error *error) {
    const mv_multiblock *all = dataset->multiblock;
    size_t *first = mv_first_equal(all->count, compare_places, all->layout.places, error), i = 0;
    while (first && i < all->count && (first[i] == i || !all->layout.places[i].fills_bounds))
        i++;
    bool ok = first && (i == all->count ||
                        mv_header_add_warning(&dataset->header, error,
                                              "%s lies in the same place as %s, which hides it; "
                                              "blocks need origins of their own",
                                              all->blocks[i].path, all->blocks[first[i]].path));
    free(first);
    return ok;
}

/* The header takes over what the first block says about the values. */
static bool inherit_header(mv_header *header, mv_header *first, mv_vec size, mv_error *error) {
    mv_header own = *header;
    *header = *first;
    header->format = own.format ? own.format : first->format;
    header->payload = own.payload;
    header->metadata_file = own.metadata_file;
    header->entries = own.entries;
    header->entry_count = own.entry_count;
    header->entry_capacity = own.entry_capacity;
    header->block_sources = own.block_sources;
    header->levels = NULL;
    header->axis_count = 0;
    header->level = header->level_count = header->level_capacity = header->series = 0;
    first->displays = own.displays;
    first->display_count = own.display_count;
    first->warnings = own.warnings;
    first->warning_count = own.warning_count;
    first->segments = NULL;
    first->segment_count = 0;
    first->label_text = NULL;
    bool ok = true;
    for (int a = 0; ok && a < 3; a++)
        ok = mv_header_add_axis(header, (int64_t)size.at[a], MV_AXIS_SPACE, error);
    for (int a = 0; ok && a < first->axis_count; a++)
        ok = first->axes[a].role == MV_AXIS_SPACE ||
             mv_header_add_axis(header, (int64_t)first->axes[a].size, first->axes[a].role, error);
    return ok;
}

static void place_header(mv_header *header, mv_affine lattice, const mv_read_options *options) {
    lattice.origin = mv_map_point(&lattice, mv_vec_of(0.5, 0.5, 0.5));
    header->placement = lattice;
    mv_vec factors;
    for (int a = 0; a < 3; a++) {
        factors.at[a] = header->is_in_mm[a] && options->unit_mm ? options->unit_mm : 1;
        header->has_spacing |= fabs(mv_length(lattice.axis[a]) - 1) > 0.1;
    }
    mv_header_scale_world(header, factors);
}

static bool add_files(mv_header *header, const mv_dataset *block, mv_error *error) {
    const mv_payload *payload = &block->header.payload;
    bool ok = mv_header_add_name(header, "", block->path, error) &&
              (!block->header.metadata_file ||
               mv_header_add_name(header, "", block->header.metadata_file, error));
    for (size_t i = 0; ok && i < payload->file_count; i++)
        ok = mv_header_add_name(header, "", payload->files[i], error);
    for (size_t i = 0; ok && i < payload->chunk_folders.count; i++)
        ok = mv_path_list_add(&header->payload.chunk_folders, "", payload->chunk_folders.paths[i],
                              error);
    return ok;
}

bool mv_describe_multiblock(mv_dataset *dataset, const mv_block_source *sources,
                            const mv_read_options *options, mv_error *error) {
    mv_multiblock *all = dataset->multiblock;
    mv_block_layout *layout = &all->layout;
    layout->count = all->count;
    layout->places = mv_alloc(all->count, sizeof *layout->places, error);
    mv_affine *to_world = mv_alloc(all->count, sizeof *to_world, error), lattice;
    bool ok = layout->places && to_world;
    for (size_t i = 0; ok && i < all->count; i++) {
        const mv_dataset *block = &all->blocks[i];
        ok = (check_alike(block, all->blocks, error) &&
              place_block(&block->header, &sources[i], options, &to_world[i],
                          &layout->places[i].own, error) &&
              add_files(&dataset->header, block, error)) ||
             mv_error_context(error, "%s", block->path);
    }
    ok = ok && find_lattice(layout, to_world, &lattice, error);
    all->is_uniform = true;
    for (size_t i = 0; ok && i < all->count; i++) {
        layout->places[i].box_to_block = mv_box_to_box(lattice, to_world[i]);
        all->is_uniform &= snap_to_lattice(&layout->places[i]);
    }
    free(to_world);
    if (!ok || !mv_block_layout_build(layout, error) ||
        !inherit_header(&dataset->header, &all->blocks->header, layout->size, error))
        return false;
    all->is_uniform &= !layout->has_gaps;
    dataset->reader = all->blocks->reader;
    place_header(&dataset->header, lattice, options);
    return warn_of_twins(dataset, error);
}
