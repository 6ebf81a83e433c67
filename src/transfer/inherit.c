#include "transfer/inherit.h"

#include "base/exact.h"

#include "transfer/presets.h"

static void make_relative(mv_curve *curve, mv_range range, bool is_log) {
    if (!curve->count || curve->is_relative)
        return;
    is_log = is_log && range.low > 0 && curve->stops[0].value > 0;
    double low = is_log ? mv_ln(range.low) : range.low;
    double width = (is_log ? mv_ln(range.high) : range.high) - low;
    for (size_t i = 0; i < curve->count; i++) {
        double *value = &curve->stops[i].value;
        *value =
            width > 0 ? ((is_log ? mv_ln(*value) : *value) - low) / width : *value >= range.high;
    }
    curve->is_relative = true;
}

/* Makes both curves relative to the base's own range, so that they can be stretched over another
 * range. */
static void make_curves_relative(mv_transfer *base) {
    mv_range range = mv_stated_range(base);
    if (mv_range_needs_data(base))
        return;
    make_relative(&base->color, range, base->scale.kind == MV_SCALE_LOG);
    make_relative(&base->opacity, range, base->scale.kind == MV_SCALE_LOG);
}

static void inherit_curve(mv_curve *own, mv_curve *base) {
    if (own->count)
        return;
    *own = *base;
    *base = (mv_curve){0};
}

/* Inherits the opacity, its unit distance and the shading, which apply only to a medium and not to
 * a surface or an image. */
static void inherit_medium(mv_import *read, mv_import *import) {
    mv_transfer *own = &read->transfer, *base = &import->transfer;
    inherit_curve(&own->opacity, &base->opacity);
    if (!own->gradient_opacity.count)
        own->is_gradient_per_voxel = base->is_gradient_per_voxel;
    inherit_curve(&own->gradient_opacity, &base->gradient_opacity);
    if (own->distance == 0 && base->distance > 0) {
        own->distance = base->distance;
        own->measure = base->measure;
    }
    read->shading = import->shading;
}

static void inherit_all(mv_import *read, mv_import *import, mv_transfer_use use, bool has_scale) {
    mv_transfer *own = &read->transfer, *base = &import->transfer;
    if (own->range.is_given)
        make_curves_relative(base);
    else
        own->range = use == MV_FOR_MEDIUM ? base->range : mv_stated_range(base);
    if (!has_scale)
        own->scale = base->scale;
    inherit_curve(&own->color, &base->color);
    if (use == MV_FOR_MEDIUM)
        inherit_medium(read, import);
    read->has_interpolation = import->has_interpolation;
    read->interpolation = import->interpolation;
}

bool mv_transfer_inherit(mv_file_guard *guard, mv_import *own, mv_transfer_use use, bool has_scale,
                         mv_error *error) {
    const mv_transfer *transfer = &own->transfer;
    mv_import base = {0};
    bool ok = true;
    if (transfer->preset)
        ok = mv_preset_load(&base, transfer->preset, use == MV_FOR_IMAGE, error);
    else if (transfer->file)
        ok = mv_import_transfer(guard, &base, transfer->file, transfer->name_in_file, error) ||
             mv_error_context(error, "%s", transfer->file);
    if (ok)
        inherit_all(own, &base, use, has_scale);
    mv_transfer_release(&base.transfer);
    return ok;
}
