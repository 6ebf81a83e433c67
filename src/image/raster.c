#include "image/raster.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"

/* Fewer fragments than this are composited sooner than another thread wakes up. */
enum { FRAGMENTS_PER_THREAD = 32 << 10, PREFETCH_DISTANCE = 32 };

typedef struct {
    const mv_raster *raster;
    const mv_png_format *format;
    uint8_t *rows;
} composite_job;

static inline float load(const uint8_t *pixel, size_t channel, bool is_wide) {
    return (float)(is_wide ? pixel[2 * channel] << 8 | pixel[2 * channel + 1] : pixel[channel]);
}

static inline void store(uint8_t *pixel, size_t channel, bool is_wide, float value) {
    int level = (int)(value + 0.5f), most = is_wide ? UINT16_MAX : UINT8_MAX;
    level = level < most ? level : most;
    if (is_wide)
        pixel[2 * channel] = (uint8_t)(level >> 8);
    pixel[is_wide ? 2 * channel + 1 : channel] = (uint8_t)level;
}

/* The picture's colours are not premultiplied. */
static inline void composite_fragments(const mv_raster_band *band, uint8_t *rows, bool is_wide,
                                       bool has_alpha) {
    const float most = is_wide ? UINT16_MAX : UINT8_MAX, unit = 1.0f / UINT16_MAX;
    size_t pixel_bytes = (size_t)(3 + has_alpha) * (size_t)(1 + is_wide);
    const mv_fragment *end = band->fragments + band->count;
    for (const mv_fragment *over = band->fragments; over < end; over++) {
        if (end - over > PREFETCH_DISTANCE)
            __builtin_prefetch(rows + over[PREFETCH_DISTANCE].index * pixel_bytes, 1);
        uint8_t *pixel = rows + over->index * pixel_bytes;
        float alpha = (float)over->rgba[3] * unit;
        float below = (has_alpha ? load(pixel, 3, is_wide) / most : 1) * (1 - alpha);
        float gain = has_alpha ? 1 / (alpha + below) : 1;
        for (size_t c = 0; c < 3; c++)
            store(pixel, c, is_wide,
                  ((float)over->rgba[c] * (unit * most) + load(pixel, c, is_wide) * below) * gain);
        if (has_alpha)
            store(pixel, 3, is_wide, (alpha + below) * most);
    }
}

static bool composite_band(void *user, size_t index, int worker, mv_error *error) {
    (void)worker, (void)error;
    const composite_job *job = user;
    const mv_raster_band *band = &job->raster->bands[index];
    uint8_t *rows = job->rows + index * MV_RASTER_BAND_ROWS * mv_png_row_bytes(job->format);
    bool is_wide = job->format->bit_depth == 16, has_alpha = job->format->channels == 4;
    if (band->count && (is_wide || has_alpha))
        composite_fragments(band, rows, is_wide, has_alpha);
    else if (band->count) /* constants make the usual case quicker */
        composite_fragments(band, rows, false, false);
    return true;
}

void mv_raster_composite(const mv_raster *raster, const mv_png_format *format, uint8_t *rows,
                         const mv_context *context) {
    size_t fragments = 0;
    for (size_t i = 0; i < raster->band_count; i++)
        fragments += raster->bands[i].count;
    int threads = (int)mv_smaller(1 + fragments / FRAGMENTS_PER_THREAD, (size_t)context->threads);
    composite_job job = {raster, .format = format};
    job.rows = rows;
    mv_error unused;
    mv_parallel_for(MV_WITH_THREADS(context, threads), raster->band_count, composite_band, &job,
                    &unused);
}

void mv_raster_release(mv_raster *raster) {
    for (size_t i = 0; i < raster->band_count; i++)
        free(raster->bands[i].fragments);
    free(raster->bands);
    *raster = (mv_raster){0};
}
