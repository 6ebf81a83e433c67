/* Turns the `crop` and `clip` keys into clip planes in each layer's box coordinates. A wedge is a
 * group of planes that removes only the points that all of them would remove. */
#include "base/memory.h"
#include "plan/builder.h"

/* Returns how many planes a crop needs, and writes them to `planes` unless that is NULL. A face of
 * the crop that is not inside the box needs no plane. */
static int crop_planes(const mv_plan_layer *layer, mv_clip_plane *planes) {
    int count = 0;
    for (int face = 0; face < 6; face++) {
        int a = face / 2;
        double place = (face % 2 ? layer->crop.high : layer->crop.low).at[a],
               sign = face % 2 ? 1 : -1;
        if (face % 2 ? place >= layer->size.at[a] : place == 0)
            continue;
        if (planes) {
            planes[count] = (mv_clip_plane){.offset = (float)(sign * place)};
            planes[count].normal[a] = (float)sign;
        }
        count++;
    }
    return count;
}

/* The points whose dot product with `normal` is at least `offset`. */
typedef struct {
    mv_vec normal;
    double offset;
} half_space;

static bool is_inside_all(const half_space *halves, size_t count, mv_vec point) {
    for (size_t i = 0; i < count; i++)
        if (mv_dot(halves[i].normal, point) < halves[i].offset - 1e-6)
            return false;
    return true;
}

/* Whether a wedge removes any of the box. The removed part is a convex polyhedron, which has a
 * vertex unless it is empty, so this tries the intersection of every three planes. */
static bool removes_anything(const mv_clip_plane *wedge, size_t planes, mv_vec size) {
    const double thinnest = 1e-4; /* in voxels */
    half_space halves[6 + MV_MAX_CLIP_PLANES] = {{{{0}}, 0}};
    size_t count = 0;
    for (; count < 6; count++) {
        halves[count].normal.at[count / 2] = count % 2 ? -1 : 1;
        halves[count].offset = count % 2 ? -size.at[count / 2] : 0;
    }
    for (const mv_clip_plane *plane = wedge; plane < wedge + planes; plane++)
        halves[count++] =
            (half_space){mv_vec_of(plane->normal[0], plane->normal[1], plane->normal[2]),
                         plane->offset + thinnest};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            for (size_t k = 0; k < j; k++) {
                mv_affine normals = {
                    .axis = {halves[i].normal, halves[j].normal, halves[k].normal}};
                if (!mv_is_invertible(&normals))
                    continue;
                mv_vec rows[3];
                mv_inverse_rows(&normals, rows);
                mv_vec corner = mv_add(mv_add(mv_scale(rows[0], halves[i].offset),
                                              mv_scale(rows[1], halves[j].offset)),
                                       mv_scale(rows[2], halves[k].offset));
                if (is_inside_all(halves, count, corner))
                    return true;
            }
        }
    }
    return false;
}

/* Drops the wedges that remove nothing, since they have no face to be lit. Returns how many planes
 * are left. */
static int drop_empty_wedges(mv_clip_plane *planes, size_t count, mv_vec size) {
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (planes[end++].joins_next)
            continue;
        if (end - first > 1 && !removes_anything(planes + first, end - first, size))
            continue;
        for (size_t i = first; i < end; i++)
            planes[kept++] = planes[i];
    }
    return (int)kept;
}

static int clip_planes(const mv_plan *plan, const mv_plan_layer *layer, const mv_clip *clip,
                       mv_clip_plane *planes) {
    const mv_affine *box = &layer->box_to_world;
    for (size_t i = 0; i < clip->count; i++) {
        const mv_plane *plane = &clip->planes[i];
        mv_vec point = plane->point.is_given ? plane->point.value : plan->centre, normal;
        for (int a = 0; a < 3; a++)
            normal.at[a] = mv_dot(plane->normal, box->axis[a]);
        double length = mv_length(normal),
               offset = mv_dot(plane->normal, mv_sub(point, box->origin));
        planes[i] = (mv_clip_plane){.offset = (float)mv_clamp(offset / length, -1e9, 1e9),
                                    .joins_next = plane->joins_next};
        for (int a = 0; a < 3; a++)
            planes[i].normal[a] = (float)(normal.at[a] / length);
    }
    return drop_empty_wedges(planes, clip->count, layer->size);
}

/* The scene-wide `clip` does not apply to slices, since a slice may be there to show the clipped
 * face. */
static const mv_clip *common_clip(const mv_plan *plan, const mv_plan_layer *layer) {
    static const mv_clip none;
    return layer->slice ? &none : &plan->scene->clip;
}

static bool has_wedge(const mv_clip *clip) {
    for (size_t i = 0; i < clip->count; i++)
        if (clip->planes[i].joins_next)
            return true;
    return false;
}

bool mv_reserve_clip_planes(mv_plan *plan, mv_error *error) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_plan_layer *layer = &plan->layers[i];
        const mv_scene_clipping *own = mv_clipping_of(plan, layer);
        const mv_clip *common = common_clip(plan, layer);
        size_t count = (size_t)crop_planes(layer, NULL) + own->clip.count + common->count;
        layer->layer.clip_planes.first = (int)plan->counts.clip_planes;
        layer->layer.flags |=
            (count ? MV_CLIPPED : 0) | (has_wedge(&own->clip) || has_wedge(common) ? MV_WEDGED : 0);
        plan->counts.clip_planes += count;
    }
    plan->pools.clip_planes =
        mv_alloc(plan->counts.clip_planes, sizeof *plan->pools.clip_planes, error);
    return plan->pools.clip_planes != NULL;
}

void mv_place_clip_planes(mv_plan *plan, bool clips) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_plan_layer *layer = &plan->layers[i];
        const mv_scene_clipping *own = mv_clipping_of(plan, layer);
        mv_clip_plane *planes = plan->pools.clip_planes + layer->layer.clip_planes.first;
        int count = crop_planes(layer, planes);
        if (clips) {
            count += clip_planes(plan, layer, &own->clip, planes + count);
            count += clip_planes(plan, layer, common_clip(plan, layer), planes + count);
        }
        layer->layer.clip_planes.count = count;
    }
}
