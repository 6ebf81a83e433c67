#include "plan/plan.h"

#include "base/hash.h"

mv_kernel_params mv_plan_kernel_params(const mv_plan *plan) {
    return (mv_kernel_params){.pools = plan->pools,
                              .grids = plan->host_grids,
                              .partitions = plan->nodes,
                              .blocks = plan->blocks,
                              .lighting = plan->lighting};
}

uint64_t mv_plan_opacity_hash(const mv_plan *plan, mv_flags only) {
    uint64_t hash = 0;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *planned = &plan->layers[i];
        mv_index_range planes = planned->layer.clip_planes;
        if (only && !(planned->layer.flags & only))
            continue;
        hash = MV_HASH(MV_HASH(hash, planned->opacity_hash), planned->visible_bounds);
        hash = mv_hash_bytes(hash, plan->pools.clip_planes + planes.first,
                             (size_t)planes.count * sizeof(mv_clip_plane));
    }
    return hash;
}

mv_bounds mv_plan_bounds(const mv_plan *plan) {
    mv_bounds all = mv_no_bounds;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *layer = &plan->layers[i];
        if (mv_bounds_are_empty(layer->visible_bounds))
            continue;
        mv_bounds_join(&all, mv_map_bounds(&layer->box_to_world, layer->visible_bounds));
    }
    return all;
}
