/* Each layer's opacity is queried on a lattice no coarser than its voxels, inwards from both ends
 * of each row. The first visible points are binned into columns along the world's x axis, and each
 * column keeps only its lowest and highest x. */
#include "plan/content.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "plan/geometry_layer.h"

enum { COLUMNS_ACROSS = 256, CHUNK = 32, MAX_PER_VOXEL = 16, SLICE_ROWS = 512 };

/* Along an axis of a layer with refined blocks there are no more points than this, unless its
 * coarsest voxels are more. */
enum { MOST_REFINED = 512 };

/* Anything fainter than these is not content. A medium's alpha is taken over the diagonal of its
 * box. */
#define FAINTEST_ALPHA (1.0 / 128)
#define FAINTEST_PROJECTION (1.0 / 16)

typedef struct {
    mv_affine map; /* from a point's indices to the layer's box */
    int count[3];
} lattice;

typedef struct {
    const mv_plan *plan;
    mv_bounds bounds;
    double spacing; /* the widest spacing of lattice points that is wanted, in world units */
    size_t parts;   /* how many tasks share the rows of each layer */
    mv_value_range (
        *columns)[COLUMNS_ACROSS * COLUMNS_ACROSS]; /* a set of columns for each worker */
} content_job;

mv_opacity_query mv_opacity_query_of(mv_vec first, const mv_vec sides[3], int count) {
    mv_opacity_query row = {.count = count};
    for (int a = 0; a < 3; a++) {
        row.first[a] = (float)mv_clamp(first.at[a], -1e12, 1e12);
        for (int s = 0; s < 3; s++)
            row.sides[s][a] = (float)mv_clamp(sides[s].at[a], -1e12, 1e12);
    }
    return row;
}

static lattice lattice_in_box(const content_job *job, const mv_plan_layer *layer) {
    lattice points = {0};
    for (int a = 0; a < 3; a++) {
        double width = layer->visible_bounds.high.at[a] - layer->visible_bounds.low.at[a];
        double per_voxel = ceil(mv_length(layer->box_to_world.axis[a]) / job->spacing);
        points.count[a] = (int)(width * mv_clamp(per_voxel, 1, MAX_PER_VOXEL));
        if (layer->layer.flags & MV_REFINED)
            points.count[a] =
                (int)fmin(points.count[a], fmax(width / layer->layer.coarsest, MOST_REFINED));
        points.map.axis[a].at[a] = width / points.count[a];
        points.map.origin.at[a] = layer->visible_bounds.low.at[a] + points.map.axis[a].at[a] / 2;
    }
    return points;
}

static lattice lattice_on_slice(const mv_plan_layer *layer) {
    mv_vec normal, point, offset = mv_sub(layer->slice_point, layer->box_to_world.origin);
    for (int a = 0; a < 3; a++) {
        normal.at[a] = mv_dot(layer->slice->plane.normal, layer->box_to_world.axis[a]);
        point.at[a] = mv_dot(layer->world_to_box[a], offset);
    }
    normal = mv_unit(normal);
    mv_vec centre = mv_bounds_centre(layer->visible_bounds);
    centre = mv_add(centre, mv_scale(normal, mv_dot(normal, mv_sub(point, centre))));
    mv_vec across =
        mv_unit(mv_cross(normal, mv_vec_of(fabs(normal.x) < 0.5, fabs(normal.x) >= 0.5, 0)));
    double spacing =
        mv_length(mv_sub(layer->visible_bounds.high, layer->visible_bounds.low)) / SLICE_ROWS;
    lattice points = {{{mv_scale(across, spacing), mv_scale(mv_cross(normal, across), spacing),
                        mv_scale(normal, spacing)},
                       centre},
                      {SLICE_ROWS, SLICE_ROWS, 1}};
    points.map.origin =
        mv_map_point(&points.map, mv_vec_of(-SLICE_ROWS / 2.0, -SLICE_ROWS / 2.0, 0));
    return points;
}

/* The result of an opacity query above which the layer counts as visible. */
static double faintest_in(const mv_plan_layer *layer) {
    if (layer->layer.flags & (MV_PROJECTED | MV_SURFACE))
        return layer->layer.flags & MV_PROJECTED ? FAINTEST_PROJECTION : FAINTEST_ALPHA;
    return FAINTEST_ALPHA * layer->appearance->distance /
           mv_length(mv_map_direction(&layer->box_to_world, layer->size));
}

typedef struct {
    const mv_plan *plan;
    mv_kernel_params params;
    mv_layer layer;
    lattice points;
    double faintest;
} layer_scan;

/* The first point of a row that shows, or with `is_backwards` the last; -1 if none does. */
static int find_end(const layer_scan *scan, int y, int z, bool is_backwards) {
    int length = scan->points.count[0], chunks = (length + CHUNK - 1) / CHUNK;
    for (int i = 0; i < chunks; i++) {
        int first = CHUNK * (is_backwards ? chunks - 1 - i : i);
        int count = length - first < CHUNK ? length - first : CHUNK;
        float amounts[CHUNK];
        mv_opacity_query row = mv_opacity_query_of(
            mv_map_point(&scan->points.map, mv_vec_of(first, y, z)), scan->points.map.axis, count);
        scan->plan->sample_opacity(&scan->params, &scan->layer, &row, amounts);
        for (int k = 0; k < count; k++) {
            int x = is_backwards ? count - 1 - k : k;
            if (amounts[x] > scan->faintest)
                return first + x;
        }
    }
    return -1;
}

static void add_point(const content_job *job, int worker, mv_vec point) {
    size_t column = 0;
    for (int a = 2; a > 0; a--) {
        double fraction = (point.at[a] - job->bounds.low.at[a]) /
                          (job->bounds.high.at[a] - job->bounds.low.at[a]);
        column = column * COLUMNS_ACROSS +
                 (size_t)(fraction > 0 ? fmin(fraction * COLUMNS_ACROSS, COLUMNS_ACROSS - 1) : 0);
    }
    mv_value_range *span = &job->columns[worker][column];
    *span = (mv_value_range){mv_min(span->low, point.x), mv_max(span->high, point.x)};
}

typedef struct {
    const content_job *job;
    int worker;
} surface_scan;

static void add_surface_point(void *user, mv_vec point, double area) {
    (void)area;
    const surface_scan *scan = user;
    add_point(scan->job, scan->worker, point);
}

static bool scan_part(void *user, size_t index, int worker, mv_error *error) {
    (void)error;
    const content_job *job = user;
    const mv_plan_layer *layer = &job->plan->layers[index / job->parts];
    if (mv_bounds_are_empty(layer->visible_bounds))
        return true;
    if (layer->geometry) {
        if (index % job->parts == 0)
            mv_sample_surface(job->plan, layer, job->spacing, add_surface_point,
                              &(surface_scan){job, worker});
        return true;
    }
    layer_scan scan = {job->plan, mv_plan_kernel_params(job->plan), mv_layer_for_queries(layer),
                       layer->slice ? lattice_on_slice(layer) : lattice_in_box(job, layer),
                       faintest_in(layer)};
    mv_affine to_world = mv_compose(&layer->box_to_world, &scan.points.map);
    size_t rows = (size_t)scan.points.count[1] * (size_t)scan.points.count[2];
    for (size_t row = index % job->parts; row < rows; row += job->parts) {
        int y = (int)(row % (size_t)scan.points.count[1]),
            z = (int)(row / (size_t)scan.points.count[1]);
        for (int end = 0, x = 0; end < 2 && x >= 0; end++)
            if ((x = find_end(&scan, y, z, end)) >= 0)
                add_point(job, worker, mv_map_point(&to_world, mv_vec_of(x, y, z)));
    }
    return true;
}

typedef struct {
    mv_content_hull content;
    mv_vec points[2 * COLUMNS_ACROSS * COLUMNS_ACROSS];
} stored_content;

static void list_points(const content_job *job, int workers, stored_content *stored) {
    mv_content_hull *content = &stored->content;
    content->points = stored->points;
    mv_vec pitch = mv_scale(mv_sub(job->bounds.high, job->bounds.low), 1.0 / COLUMNS_ACROSS);
    mv_bounds found = mv_no_bounds;
    for (size_t column = 0; column < MV_COUNT(job->columns[0]); column++) {
        mv_value_range span = job->columns[0][column];
        for (int worker = 1; worker < workers; worker++)
            span = (mv_value_range){mv_min(span.low, job->columns[worker][column].low),
                                    mv_max(span.high, job->columns[worker][column].high)};
        size_t y = column % COLUMNS_ACROSS, z = column / COLUMNS_ACROSS;
        for (int end = 0; end < 2 && span.low <= span.high; end++) {
            mv_vec point = mv_vec_of(end ? span.high : span.low,
                                     job->bounds.low.y + ((double)y + 0.5) * pitch.y,
                                     job->bounds.low.z + ((double)z + 0.5) * pitch.z);
            mv_bounds_include(&found, stored->points[content->count++] = point);
        }
    }
    content->reach = job->spacing;
    content->centre = mv_bounds_centre(found);
}

static bool compute_content(const void *user, void *stored, mv_error *error) {
    enum { MAX_WORKERS = 32 };
    const mv_plan *plan = user;
    content_job job = {plan, .bounds = mv_plan_bounds(plan)};
    if (mv_bounds_are_empty(job.bounds))
        return true;
    int workers = plan->context.threads < MAX_WORKERS ? plan->context.threads : MAX_WORKERS;
    job.spacing = mv_length(mv_sub(job.bounds.high, job.bounds.low)) / COLUMNS_ACROSS;
    job.parts = mv_divide_up(4 * (size_t)workers, plan->layer_count);
    job.columns = mv_alloc((size_t)workers, sizeof *job.columns, error);
    bool ok = job.columns != NULL;
    for (int worker = 0; ok && worker < workers; worker++)
        for (size_t column = 0; column < MV_COUNT(job.columns[0]); column++)
            job.columns[worker][column] = (mv_value_range){INFINITY, -INFINITY};
    ok = ok && mv_parallel_for(MV_WITH_THREADS(&plan->context, workers),
                               plan->layer_count * job.parts, scan_part, &job, error);
    if (ok)
        list_points(&job, workers, stored);
    free(job.columns);
    return ok;
}

bool mv_content_find(mv_content_hull *content, const mv_plan *plan, mv_error *error) {
    mv_computation wanted = {compute_content, plan, sizeof(stored_content),
                             .input_hash = mv_plan_opacity_hash(plan, 0)};
    const stored_content *stored = mv_cache_compute(plan->assets->lease, &wanted, NULL, error);
    *content = stored ? stored->content : (mv_content_hull){0};
    return stored != NULL;
}
