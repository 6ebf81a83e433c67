#include "plan/geometry_assets.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/exact.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/remarks.h"
#include "base/suggestions.h"
#include "base/text.h"

/* The default radii, as fractions of the diagonal of the volumes, or else of the geometry. Many
 * points get less, so that they stay apart. */
#define TUBE_RADIUS (1.0 / 1000)
#define SPHERE_RADIUS (1.0 / 150)
#define CROWDED_SPHERE_RADIUS 0.1

/* A file of geometry or of values, as the cache keeps it. */
typedef struct {
    mv_geometry geometry;
    mv_vertex_values values;
    mv_remarks remarks;
    uint64_t further_version;
} stored_file;

typedef struct {
    const char *path;
    bool holds_values;
    const mv_context *context;
} file_query;

static uint64_t add_version(uint64_t before, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return mv_hash_version(before, &status);
}

static const mv_path_list *further_files_of(const stored_file *file) {
    return file->values.format ? &file->values.further_files : &file->geometry.further_files;
}

static uint64_t further_version_of(const stored_file *file) {
    uint64_t version = 0;
    for (size_t i = 0; i < further_files_of(file)->count; i++)
        version = add_version(version, further_files_of(file)->paths[i]);
    return version;
}

static bool read_file(const void *user, void *result, mv_error *error) {
    const file_query *query = user;
    stored_file *file = result;
    const mv_context *context = MV_WITH_REMARKS(query->context, &file->remarks);
    uint64_t version = add_version(0, query->path);
    bool ok = query->holds_values
                  ? mv_vertex_values_read(context, query->path, 0, &file->values, error)
                  : mv_geometry_read(context, query->path, &file->geometry, error);
    file->further_version = further_version_of(file);
    return version == add_version(0, query->path) ? ok && mv_remarks_check(&file->remarks, error)
                                                  : mv_input_fail_changed(error);
}

static void release_file(void *result) {
    stored_file *file = result;
    mv_geometry_release(&file->geometry);
    mv_vertex_values_release(&file->values);
    mv_remarks_release(&file->remarks);
}

static size_t bytes_of_file(const void *result) {
    const stored_file *file = result;
    return mv_geometry_bytes(&file->geometry) + file->values.count * sizeof *file->values.values;
}

/* Only a file that has been read tells which others belong to it. If those have changed since, it
 * is read again under a key that has their versions too. */
static const stored_file *acquire_file(mv_cache_lease *lease, file_query query, size_t *serial,
                                       mv_error *error) {
    uint64_t hash = MV_HASH(add_version(mv_hash_text(query.path), query.path), query.holds_values);
    mv_computation wanted = {
        read_file, &query, sizeof(stored_file), hash, .release = release_file, bytes_of_file};
    const stored_file *file = mv_cache_compute(lease, &wanted, serial, error);
    uint64_t now = file ? further_version_of(file) : 0;
    if (file && now != file->further_version) {
        wanted.input_hash = MV_HASH(hash, now);
        file = mv_cache_compute(lease, &wanted, serial, error);
    }
    if (file)
        mv_remarks_log(&file->remarks, query.context);
    return file;
}

const mv_path_list *mv_further_geometry_files(mv_cache_lease *lease, const char *path,
                                              bool holds_values, const mv_context *context,
                                              mv_error *error) {
    const stored_file *file =
        acquire_file(lease, (file_query){path, holds_values, context}, NULL, error);
    return file ? further_files_of(file) : NULL;
}

typedef struct {
    mv_assets *assets;
    const mv_scene *scene;
    const mv_context *context;
    mv_bounds volumes; /* around all their boxes */
} geometry_job;

/* One item while it is loaded. */
typedef struct {
    const geometry_job *job;
    const mv_scene_geometry *item;
    mv_geometry_asset *loaded;
    uint64_t source; /* identifies its vertices, primitives and arrays */
} item_load;

static void view_listed(item_load *load) {
    const mv_listed_geometry *listed = &load->item->listed;
    load->loaded->geometry = (mv_geometry){.kind = listed->triangles     ? MV_GEOMETRY_MESH
                                                   : listed->line_starts ? MV_GEOMETRY_LINES
                                                                         : MV_GEOMETRY_POINTS,
                                           .vertex_count = listed->vertex_count,
                                           .positions = listed->positions,
                                           .triangle_count = listed->triangle_count,
                                           .triangles = listed->triangles,
                                           .line_count = listed->line_count,
                                           .line_starts = listed->line_starts};
    uint64_t hash = MV_HASH(0, load->loaded->geometry.kind);
    hash = mv_hash_bytes(hash, listed->positions, listed->vertex_count * sizeof(mv_vec));
    hash =
        mv_hash_bytes(hash, listed->triangles, listed->triangle_count * sizeof *listed->triangles);
    load->source = mv_hash_bytes(hash, listed->line_starts, listed->line_count * sizeof(uint32_t));
}

static bool view_file(item_load *load, mv_error *error) {
    size_t serial;
    const stored_file *file =
        acquire_file(load->job->assets->lease,
                     (file_query){load->item->file, false, load->job->context}, &serial, error);
    if (file) {
        load->loaded->geometry = file->geometry;
        load->source = MV_HASH(1, serial);
    }
    return file != NULL;
}

static bool check_count(const char *key, size_t count, const mv_geometry *geometry,
                        mv_error *error) {
    return count == geometry->vertex_count ||
           mv_fail(error, "%s: there are %zu, for %zu %s; give one for each", key, count,
                   geometry->vertex_count,
                   geometry->kind == MV_GEOMETRY_POINTS ? "points" : "vertices");
}

/* Checks the keys that depend on what the geometry turned out to be, and lays the scene's colours
 * and texts over the file's. */
static bool apply_keys(item_load *load, mv_error *error) {
    const mv_scene_geometry *item = load->item;
    mv_geometry *geometry = &load->loaded->geometry;
    if (item->is_colored_by_direction && geometry->kind != MV_GEOMETRY_LINES)
        return mv_fail(error, "color: only lines have a direction");
    if (item->radius > 0 && geometry->kind == MV_GEOMETRY_MESH)
        return mv_fail(error, "radius: this is a mesh, and only points and lines have a radius");
    if ((item->texts || item->shows_own_texts) && geometry->kind != MV_GEOMETRY_POINTS)
        return mv_fail(error, "text: only points have text");
    if ((item->colors && !check_count("colors", item->color_count, geometry, error)) ||
        (item->texts && !check_count("text", item->text_count, geometry, error)))
        return false;
    geometry->texts = item->shows_own_texts ? geometry->texts : item->texts;
    if (item->colors || item->color.is_given || item->is_colored_by_direction ||
        mv_has_scalars(item))
        geometry->colors = item->colors;
    load->loaded->colors_serial =
        mv_hash_bytes(load->source, item->colors, item->color_count * sizeof *item->colors);
    return true;
}

typedef struct {
    const double *values;
    size_t count;
    const mv_context *context;
} values_query;

static bool make_grid(const void *user, void *result, mv_error *error) {
    const values_query *query = user;
    mv_grid *grid = result;
    *grid =
        (mv_grid){{mv_larger(query->count, 1), 1, 1}, MV_FLOAT64, .slope = 1, .is_unpadded = true};
    if (!mv_grid_allocate(grid, error))
        return false;
    for (size_t i = 0; i < query->count; i++)
        ((double *)grid->copy.bytes)[i] = query->values[i];
    return mv_grid_scan(grid, 1, query->context, error);
}

static void release_grid(void *grid) {
    mv_grid_release(grid);
}

static size_t bytes_of_grid(const void *grid) {
    return mv_grid_count(grid) * sizeof(double);
}

/* The array that `scalars` names, if that is no file. A path may have been made of its name. */
static const mv_vertex_array *find_array(const mv_geometry *geometry,
                                         const mv_scene_scalars *scalars) {
    if (!scalars->name || (scalars->file && access(scalars->file, F_OK) == 0))
        return NULL;
    const mv_vertex_array *found = NULL;
    for (const mv_vertex_array *array = geometry->arrays + geometry->array_count;
         array-- > geometry->arrays;) {
        if (strcmp(array->name, scalars->name) == 0)
            return array;
        size_t length = strlen(scalars->name), own = strlen(array->name);
        bool ends_path = own < length && scalars->name[length - own - 1] == '/' &&
                         mv_ends_with(scalars->name, array->name);
        found = ends_path || strcasecmp(array->name, scalars->name) == 0 ? array : found;
    }
    return found;
}

static bool load_scalars(const item_load *load, mv_error *error) {
    const mv_scene_scalars *scalars = &load->item->scalars;
    mv_geometry_asset *loaded = load->loaded;
    const mv_geometry *geometry = &loaded->geometry;
    mv_cache_lease *lease = load->job->assets->lease;
    const mv_vertex_array *array = geometry->array_count ? find_array(geometry, scalars) : NULL;
    values_query query = {scalars->values, scalars->count, load->job->context};
    uint64_t hash = mv_hash_bytes(0, scalars->values, scalars->count * sizeof(double));
    loaded->scalars_title = load->item->name;
    if (array) {
        query = (values_query){array->values, geometry->vertex_count, query.context};
        hash = MV_HASH(load->source, array->values);
        loaded->scalars_title = array->name;
    } else if (scalars->file) {
        size_t serial;
        const stored_file *file =
            acquire_file(lease, (file_query){scalars->file, true, query.context}, &serial, error);
        if (!file)
            return mv_error_context(error, "scalars: %s", scalars->file);
        if (file->values.count != geometry->vertex_count)
            return mv_fail(
                error,
                "scalars: %s has %zu values, for %zu vertices; it belongs to another surface",
                scalars->file, file->values.count, geometry->vertex_count);
        query = (values_query){file->values.values, file->values.count, query.context};
        hash = MV_HASH(2, serial);
        loaded->annotation = file->values.is_labels ? &file->values : NULL;
        const char *slash = strrchr(scalars->file, '/');
        loaded->scalars_title = slash ? slash + 1 : scalars->file;
    } else if (scalars->name) {
        if (geometry->array_count)
            mv_fail_unknown(error, "array", scalars->name,
                            (mv_names){geometry->arrays, geometry->array_count, sizeof *array});
        else
            mv_error_set(error, MV_BAD_INPUT, "it has no arrays; for a file, write \"./%.80s\"",
                         scalars->name);
        return mv_error_context(error, "scalars");
    }
    if (!check_count("scalars", query.count, geometry, error))
        return false;
    mv_computation wanted = {make_grid,    &query,        sizeof(mv_grid), hash,
                             release_grid, bytes_of_grid, .is_grid = true};
    loaded->asset.measured = loaded->asset.grid = mv_cache_compute(lease, &wanted, NULL, error);
    loaded->asset.grid_count = 1;
    return loaded->asset.grid != NULL;
}

static double diagonal_of(mv_bounds bounds) {
    return mv_bounds_are_empty(bounds) ? 0 : mv_length(mv_sub(bounds.high, bounds.low));
}

static double default_radius(const item_load *load) {
    const mv_geometry *geometry = &load->loaded->geometry;
    double diagonal = diagonal_of(load->job->volumes);
    if (diagonal == 0 && !mv_bounds_are_empty(mv_geometry_bounds(geometry)))
        diagonal =
            diagonal_of(mv_map_bounds(&load->loaded->to_world, mv_geometry_bounds(geometry)));
    if (!(diagonal > 0))
        return 1;
    double crowded = CROWDED_SPHERE_RADIUS / mv_cbrt((double)mv_larger(geometry->vertex_count, 1));
    return diagonal *
           (geometry->kind == MV_GEOMETRY_LINES ? TUBE_RADIUS : fmin(SPHERE_RADIUS, crowded));
}

/* The factor by which a map scales all lengths; or 0 if it stretches some more than others. */
static double uniform_scale_of(const mv_affine *map) {
    double square = mv_dot(map->axis[0], map->axis[0]);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b <= a; b++)
            if (fabs(mv_dot(map->axis[a], map->axis[b]) - (a == b ? square : 0)) > 1e-6 * square)
                return 0;
    return sqrt(square);
}

typedef struct {
    struct {
        uint64_t source;
        mv_affine placement;
        double radius;
    } inputs;
    const mv_geometry *geometry;
    const mv_context *context;
} shape_query;

static bool make_shape(const void *user, void *shape, mv_error *error) {
    const shape_query *query = user;
    return mv_shape_build(shape, query->geometry, &query->inputs.placement, query->inputs.radius,
                          query->context, error);
}

static void release_shape(void *shape) {
    mv_shape_release(shape);
}

static size_t bytes_of_shape(const void *shape) {
    return ((const mv_shape *)shape)->row_count * sizeof(mv_indexed_point);
}

/* A shape is built before the transform, so that it can move without being built again. But spheres
 * and tubes stay round, so a transform that would stretch them is applied to their vertices. */
static bool load_shape(const item_load *load, mv_error *error) {
    mv_geometry_asset *loaded = load->loaded;
    const mv_geometry *geometry = &loaded->geometry;
    double unit = geometry->is_in_mm ? 1 / load->job->scene->unit_mm : 1;
    double sideways = load->item->is_lps && !geometry->has_space ? -unit : unit;
    mv_affine to_scene = mv_scaling(mv_vec_of(sideways, sideways, unit)),
              identity = mv_scaling(mv_vec_of(1, 1, 1));
    loaded->to_world = mv_compose(&load->item->transform, &to_scene);
    double scale = 1;
    if (geometry->kind != MV_GEOMETRY_MESH) {
        loaded->radius = load->item->radius > 0 ? load->item->radius : default_radius(load);
        scale = uniform_scale_of(&loaded->to_world);
    }
    shape_query query = {{load->source, scale > 0 ? identity : loaded->to_world,
                          scale > 0 ? (float)(loaded->radius / scale) : loaded->radius},
                         geometry,
                         load->job->context};
    mv_computation wanted = {
        make_shape,    &query, sizeof(mv_shape), MV_HASH(0, query.inputs), .release = release_shape,
        bytes_of_shape};
    loaded->shape =
        mv_cache_compute(load->job->assets->lease, &wanted, &loaded->shape_serial, error);
    if (!loaded->shape)
        return false;
    loaded->is_lone_mesh = geometry->kind == MV_GEOMETRY_MESH &&
                           load->job->scene->volume_count + load->job->scene->geometry_count == 1;
    loaded->asset.size = loaded->shape->size;
    loaded->asset.box_to_world =
        mv_compose(scale > 0 ? &loaded->to_world : &identity, &loaded->shape->box_to_geometry);
    return true;
}

static bool load_item(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const geometry_job *job = user;
    item_load load = {job, &job->scene->geometry[index], &job->assets->geometry[index], 0};
    load.loaded->asset = (mv_asset){load.item->file, .title = load.item->name};
    if (!load.item->file)
        view_listed(&load);
    return ((!load.item->file || view_file(&load, error)) && apply_keys(&load, error) &&
            (!mv_has_scalars(load.item) || load_scalars(&load, error)) &&
            load_shape(&load, error)) ||
           mv_geometry_error_context(job->scene, index, error);
}

static bool meets_a_volume(const mv_assets *assets, mv_bounds own) {
    for (const mv_asset *volume = assets->volumes; volume < assets->volumes + assets->volume_count;
         volume++) {
        mv_bounds box = mv_asset_bounds(volume);
        if (!mv_bounds_are_empty((mv_bounds){own.low, box.high}) &&
            !mv_bounds_are_empty((mv_bounds){box.low, own.high}))
            return true;
    }
    return false;
}

static void remark_on_item(const geometry_job *job, size_t index) {
    const mv_geometry_asset *loaded = &job->assets->geometry[index];
    const mv_shape *shape = loaded->shape;
    char place[32];
    snprintf(place, sizeof place, "geometry[%zu]", index);
    const char *name = loaded->asset.path ? loaded->asset.path : place;
    if (shape->left_out)
        mv_warn(job->context, "%s: left out %zu %s", name, shape->left_out,
                shape->kind == MV_GEOMETRY_MESH
                    ? "of its triangles, for having no area or a vertex that is no number"
                    : "of its points, for being no numbers");
    if (!shape->primitive_count)
        mv_warn(job->context, "%s: holds nothing to draw", name);
    else if (job->assets->volume_count && job->scene->geometry[index].is_visible &&
             !meets_a_volume(job->assets, mv_asset_bounds(&loaded->asset)))
        mv_warn(job->context, "%s: lies outside every volume; %s", name,
                loaded->geometry.has_space
                    ? "its file states its \"space\", so check the units and \"transform\""
                : job->scene->geometry[index].is_lps
                    ? "try \"space\": \"ras\", or check the units and \"transform\""
                    : "try \"space\": \"lps\", or check the units and \"transform\"");
}

bool mv_load_geometry(mv_assets *assets, const mv_scene *scene, const mv_context *context,
                      mv_error *error) {
    if (!scene->geometry_count)
        return true;
    assets->geometry = mv_alloc(scene->geometry_count, sizeof *assets->geometry, error);
    geometry_job job = {assets, scene, context, mv_no_bounds};
    for (size_t v = 0; v < assets->volume_count; v++)
        mv_bounds_join(&job.volumes, mv_asset_bounds(&assets->volumes[v]));
    if (!assets->geometry ||
        !mv_parallel_for(context, scene->geometry_count, load_item, &job, error))
        return false;
    assets->geometry_count = scene->geometry_count;
    for (size_t g = 0; g < scene->geometry_count; g++)
        remark_on_item(&job, g);
    return true;
}

bool mv_geometry_error_context(const mv_scene *scene, size_t index, mv_error *error) {
    const char *file = scene->geometry[index].file;
    return !file                  ? mv_error_context(error, "geometry[%zu]", index)
           : scene->is_quick_look ? mv_error_context(error, "%s", file)
                                  : mv_error_context(error, "geometry[%zu]: %s", index, file);
}
