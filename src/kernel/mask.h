/* One volume as a mask on another. The voxels of the mask's auxiliary layers are labels, and their
 * tables have an alpha of 1 for the selected labels and 0 for the rest. */
#ifndef MV_KERNEL_MASK_H
#define MV_KERNEL_MASK_H

#include "kernel/labels.h"

/* Takes a point from a layer's box coordinates to those of one of its auxiliary layers. */
MV_INLINE mv_point mv_point_in_aux(const mv_aux_layer *aux, mv_point point) {
    return mv_transform_point(aux->box_to_aux, point);
}

/* Whether the mask lets the layer show at a point of the layer's box. */
MV_NOINLINE lane_mask mv_is_unmasked(const mv_kernel_params *params, const mv_layer *layer,
                                     mv_point point) {
    const mv_aux_layer *masks = &params->pools.aux_layers[layer->masks.first];
    point = mv_point_in_aux(masks, point);
    lane_f chosen = lane_of(0.0f);
    MV_NO_UNROLL
    for (int i = 0; i < layer->masks.count; i++) {
        lane_f label = mv_sample_nearest(params, &masks[i].sampler, point);
        chosen = chosen + mv_label_rgba(params, &masks[i].tf, label).alpha;
    }
    lane_mask is_chosen = (chosen > 0.0f) & mv_is_in_box(&masks->sampler, point);
    return layer->is_mask_inverted ? lane_not(is_chosen) : is_chosen;
}

/* The fraction of the segment from t = `from` to `to` that the mask lets show. The segment is split
 * at the first face of the mask's voxels along each axis. */
MV_NOINLINE lane_f mv_unmasked_fraction(const mv_kernel_params *params, const mv_layer *layer,
                                        const mv_box_ray *box_ray, lane_f from, lane_f to) {
    const mv_aux_layer *mask = &params->pools.aux_layers[layer->masks.first];
    mv_box_ray mask_ray = *box_ray;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        mask_ray.origin[a] =
            mv_dot_with(mask->box_to_aux[a], box_ray->origin) + mask->box_to_aux[a][3];
        mask_ray.direction[a] = mv_nonzero(mv_dot_with(mask->box_to_aux[a], box_ray->direction));
        mask_ray.inverse[a] = 1.0f / mask_ray.direction[a];
    }
    lane_f faces[3], shown = lane_of(0.0f), length = lane_max(to - from, lane_of(1e-30f));
    mv_next_faces(&mask->sampler, &mask_ray, from, to, faces);
    MV_NO_UNROLL
    for (int part = 0; part < 4; part++) {
        if (!lane_any(from < to))
            break;
        lane_f end = mv_first_face(faces, from, to);
        mv_point middle = mv_point_at(box_ray, 0.5f * (from + end));
        shown = shown + lane_keep(mv_is_unmasked(params, layer, middle), end - from);
        from = end;
    }
    return shown / length;
}

#endif
