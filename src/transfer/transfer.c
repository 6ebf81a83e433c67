#include "transfer/transfer.h"

#include <stdlib.h>

mv_range mv_range_of_points(const mv_transfer *transfer) {
    const mv_curve *curves[] = {&transfer->opacity, &transfer->color};
    for (size_t i = 0; i < MV_COUNT(curves); i++) {
        const mv_curve *curve = curves[i];
        if (!curve->is_relative && curve->count > 1)
            return (mv_range){true, curve->stops[0].value,
                              .high = curve->stops[curve->count - 1].value};
    }
    return (mv_range){0};
}

void mv_transfer_release(mv_transfer *transfer) {
    free(transfer->color.stops);
    free(transfer->opacity.stops);
    free(transfer->gradient_opacity.stops);
    free(transfer->file);
    free(transfer->name_in_file);
    *transfer = (mv_transfer){0};
}
