/* Builds the layer of an item of geometry, and the auxiliary layer with its vertices' colours. */
#include "plan/geometry_layer.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "plan/curves.h"
#include "plan/layer_tables.h"

mv_flags mv_geometry_flags(const mv_scene_geometry *item, const mv_geometry_asset *loaded) {
    static const mv_flags kinds[] = {[MV_GEOMETRY_MESH] = MV_TRIANGLES,
                                     [MV_GEOMETRY_LINES] = MV_TUBES,
                                     [MV_GEOMETRY_POINTS] = MV_SPHERES};
    const mv_geometry *geometry = &loaded->geometry;
    mv_flags colors = loaded->annotation   ? MV_VERTEX_LABELS
                      : loaded->asset.grid ? MV_VERTEX_SCALARS
                      : geometry->colors   ? MV_VERTEX_COLORS
                                           : 0;
    bool has_none = !colors && !item->color.is_given && !item->color_by.volume.name;
    bool is_lines = geometry->kind == MV_GEOMETRY_LINES;
    return kinds[geometry->kind] | colors |
           (item->is_colored_by_direction || (is_lines && has_none) ? MV_DIRECTION_COLORS : 0) |
           (is_lines && (item->opacity < 1 || item->color.value[3] < 1 || geometry->colors)
                ? MV_SEE_THROUGH
                : 0);
}

/* The style of a vertex's label, or NULL. */
static const mv_label_style *style_of(const mv_label_styles *styles, double number) {
    size_t first = 0;
    for (size_t end = styles->count; first < end;) {
        size_t middle = (first + end) / 2;
        if ((double)styles->all[middle].number < number)
            first = middle + 1;
        else
            end = middle;
    }
    return first < styles->count && (double)styles->all[first].number == number
               ? &styles->all[first]
               : NULL;
}

void mv_color_of_vertex(const mv_plan_layer *planned, size_t vertex, double color[4]) {
    const mv_geometry_asset *loaded = planned->geometry_asset;
    const mv_appearance *appearance = planned->appearance;
    const mv_label_style *style =
        loaded->annotation ? style_of(&appearance->styles, loaded->annotation->values[vertex])
                           : NULL;
    for (int c = 0; c < 4; c++)
        color[c] = style ? style->color[c]
                   : loaded->geometry.colors
                       ? loaded->geometry.colors[vertex][c] / (double)UINT8_MAX
                       : 0;
    if (!(planned->layer.flags & MV_VERTEX_SCALARS))
        return;
    double value = mv_grid_value(loaded->asset.grid, vertex), opacity = 1;
    if (isnan(value))
        memcpy(color, appearance->nan_color, sizeof appearance->nan_color);
    else
        opacity = mv_appearance_at(appearance, value, color);
    color[3] *= opacity;
}

typedef struct {
    const mv_plan_layer *planned;
    const mv_tf_table *table;
} words_query;

static bool write_words(const void *user, void *result, mv_error *error) {
    (void)error;
    const words_query *query = user;
    const mv_geometry_asset *loaded = query->planned->geometry_asset;
    for (size_t v = 0; v < loaded->geometry.vertex_count; v++) {
        if (query->planned->layer.flags & MV_VERTEX_SCALARS) {
            ((float *)result)[v] =
                (float)mv_tf_table_tf_coord(query->table, mv_grid_value(loaded->asset.grid, v));
            continue;
        }
        double color[4];
        mv_color_of_vertex(query->planned, v, color);
        for (size_t c = 0; c < 4; c++)
            ((uint8_t *)result)[4 * v + c] = (uint8_t)(color[c] * UINT8_MAX + 0.5);
    }
    return true;
}

/* Gives a slot a grid of plain bytes. */
static void set_bytes(const mv_plan_builder *builder, size_t slot, mv_grid *grid, const void *bytes,
                      size_t count, size_t serial) {
    *grid = (mv_grid){{count, 1, 1}, MV_UINT8, bytes, .slope = 1, .serial = serial};
    builder->grids[slot] = grid;
    mv_sampler_in(builder, slot)->flags |= MV_NEEDS_RAW_VOXELS | MV_NEVER_INTERPOLATED;
}

static bool fill_vertex_words(const mv_plan_builder *builder, size_t index, mv_error *error) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    const mv_geometry_asset *loaded = planned->geometry_asset;
    const mv_tf_table *table = &builder->tables[index];
    uint64_t hash =
        loaded->asset.grid ? MV_HASH(0, loaded->asset.grid->serial) : loaded->colors_serial;
    size_t bytes = 4 * mv_round_up(loaded->geometry.vertex_count, 4), serial;
    mv_computation wanted = {write_words, &(words_query){planned, table}, bytes,
                             .input_hash = MV_HASH(MV_HASH(hash, table->offset), table->scale)};
    const void *words = mv_cache_compute(builder->plan->assets->lease, &wanted, &serial, error);
    size_t slot = mv_slot_of(builder, planned->layer.geometry.vertex_aux);
    set_bytes(builder, slot, &planned->byte_grids[1], words, bytes, serial);
    mv_sampler_in(builder, slot)->flags |= planned->layer.flags & MV_GEOMETRY;
    return words != NULL;
}

bool mv_fill_geometry_slot(const mv_plan_builder *builder, size_t index, mv_error *error) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    const mv_geometry_asset *loaded = planned->geometry_asset;
    const mv_shape *shape = loaded->shape;
    const mv_appearance *appearance = planned->appearance;
    mv_layer *layer = &planned->layer;
    mv_tf_table *table = &builder->tables[index];
    if (!(planned->byte_grids = mv_alloc(2, sizeof *planned->byte_grids, error)) ||
        ((layer->flags & MV_VERTEX_SCALARS) &&
         !mv_tf_table_build(table, MV_TABLE_OF_RGBA, appearance, loaded->asset.grid,
                            mv_tolerance_for(builder, MV_TABLE_OF_RGBA), error)))
        return false;
    set_bytes(builder, index, planned->byte_grids, shape->rows,
              shape->row_count * sizeof *shape->rows, loaded->shape_serial);
    int vertex_aux = layer->geometry.vertex_aux;
    layer->geometry = shape->layout;
    layer->geometry.vertex_aux = vertex_aux;
    layer->opacity = (float)(planned->geometry->opacity * appearance->surface_color[3]);
    layer->coarsest = layer->most_steps = 1;
    layer->flags |=
        (layer->flags & MV_VERTEX_SCALARS) && appearance->nan_color[3] > 0 ? MV_NAN_COLOR : 0;
    for (int a = 0; a < 3; a++) {
        layer->view.axis[a].size = (float)shape->size.at[a];
        table->color[a] = (float)appearance->surface_color[a];
    }
    for (int c = 0; c < 4; c++)
        layer->tf.nan_color[c] = (float)appearance->nan_color[c];
    planned->is_all_transparent = layer->opacity == 0;
    planned->visible_bounds =
        planned->is_all_transparent ? mv_no_bounds : (mv_bounds){.high = shape->size};
    return !(layer->flags & MV_VERTEX_WORDS) || fill_vertex_words(builder, index, error);
}
