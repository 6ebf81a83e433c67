/* Crops and clips, as planes in each layer's box. */
#include "base/memory.h"
#include "render/draft.h"

/* Writes them to `cuts` if that is not NULL. A face of the crop that is the box's is no cut. */
static int crop_planes(const mv_plan_layer *layer, const mv_crop *crop, mv_cut *cuts) {
    int count = 0;
    for (int face = 0; crop->is_given && face < 6; face++) {
        int a = face / 2;
        double place = (double)(face % 2 ? crop->end[a] : crop->first[a]), sign = face % 2 ? 1 : -1;
        if (face % 2 ? place >= layer->size.at[a] : place == 0)
            continue;
        if (cuts) {
            cuts[count] = (mv_cut){.offset = (float)(sign * place)};
            cuts[count].normal[a] = (float)sign;
        }
        count++;
    }
    return count;
}

static int clip_planes(const mv_plan *plan, const mv_plan_layer *layer, const mv_clip *clip,
                       mv_cut *cuts) {
    const mv_affine *box = &layer->box_to_world;
    for (size_t i = 0; i < clip->count; i++) {
        const mv_plane *plane = &clip->planes[i];
        mv_vec point = plane->point.is_given ? plane->point.value : plan->centre, normal;
        for (int a = 0; a < 3; a++)
            normal.at[a] = mv_dot(plane->normal, box->axis[a]);
        double length = mv_length(normal),
               offset = mv_dot(plane->normal, mv_sub(point, box->origin));
        cuts[i] = (mv_cut){.offset = (float)mv_clamp(offset / length, -1e9, 1e9),
                           .joins_next = plane->joins_next};
        for (int a = 0; a < 3; a++)
            cuts[i].normal[a] = (float)(normal.at[a] / length);
    }
    return (int)clip->count;
}

/* The scene's clip is for volumes: a slice may be there to show what it has cut through. */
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

bool mv_reserve_cuts(mv_plan *plan, mv_error *error) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_plan_layer *layer = &plan->layers[i];
        const mv_scene_cuts *own = mv_cuts_of(plan, layer);
        const mv_clip *common = common_clip(plan, layer);
        size_t count =
            (size_t)crop_planes(layer, &own->crop, NULL) + own->clip.count + common->count;
        layer->layer.cuts.first = (int)plan->cut_count;
        layer->layer.flags |=
            (count ? MV_CLIPPED : 0) | (has_wedge(&own->clip) || has_wedge(common) ? MV_WEDGED : 0);
        plan->cut_count += count;
    }
    plan->cuts = mv_alloc(plan->cut_count, sizeof *plan->cuts, error);
    return plan->cuts != NULL;
}

void mv_place_cuts(mv_plan *plan, bool clips) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_plan_layer *layer = &plan->layers[i];
        const mv_scene_cuts *own = mv_cuts_of(plan, layer);
        mv_cut *cuts = plan->cuts + layer->layer.cuts.first;
        int count = crop_planes(layer, &own->crop, cuts);
        if (clips) {
            count += clip_planes(plan, layer, &own->clip, cuts + count);
            count += clip_planes(plan, layer, common_clip(plan, layer), cuts + count);
        }
        layer->layer.cuts.count = count;
    }
}
