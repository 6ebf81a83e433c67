#include "image/compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "format/png_file.h"

/* Samples are widened to 16 bits, so that all sums are exact. */
enum { FULL = 65535, STEP = 257, WINDOW = 7, ALPHA = 3 };

static int64_t stored_sample(const mv_picture *picture, size_t pixel, int channel) {
    const mv_png_format *format = &picture->format;
    if (channel >= format->channels)
        return FULL;
    size_t at = pixel * (size_t)format->channels + (size_t)channel;
    return format->bit_depth == 8 ? picture->rows[at] * STEP
                                  : picture->rows[2 * at] << 8 | picture->rows[2 * at + 1];
}

/* Colours are premultiplied by alpha, so that each counts only as far as it shows. */
static int64_t sample(const mv_picture *picture, size_t pixel, int channel) {
    int64_t stored = stored_sample(picture, pixel, channel);
    if (channel == ALPHA || picture->format.channels <= ALPHA)
        return stored;
    return (stored * stored_sample(picture, pixel, ALPHA) + FULL / 2) / FULL;
}

static size_t pixel_count(const mv_picture *picture) {
    return (size_t)picture->format.width * (size_t)picture->format.height;
}

typedef struct {
    int64_t largest, squares;
} pixel_error;

static pixel_error error_between(const mv_picture *a, size_t in_a, const mv_picture *b,
                                 size_t in_b) {
    pixel_error it = {0};
    for (int channel = 0; channel <= ALPHA; channel++) {
        int64_t by = llabs(sample(a, in_a, channel) - sample(b, in_b, channel));
        it.largest = by > it.largest ? by : it.largest;
        it.squares += by * by;
    }
    return it;
}

/* An alpha that is opaque throughout is left out of PSNR and SSIM, since it would only inflate
 * them. */
static bool uses_alpha(const mv_picture *picture) {
    for (size_t pixel = 0; picture->format.channels > ALPHA && pixel < pixel_count(picture);
         pixel++)
        if (sample(picture, pixel, ALPHA) != FULL)
            return true;
    return false;
}

/* SSIM (Wang and others, 2004) with scikit-image's defaults: the mean over all whole windows of 7 x
 * 7, evenly weighted, with the sample covariance. */
typedef struct {
    const mv_picture *a, *b;
    double of_channel[ALPHA + 1];
} ssim_job;

typedef struct {
    int64_t a, b, squares, products;
} moments;

static void add_moments(moments *sum, moments more, int sign) {
    sum->a += sign * more.a;
    sum->b += sign * more.b;
    sum->squares += sign * more.squares;
    sum->products += sign * more.products;
}

static void add_row(const ssim_job *job, int channel, size_t y, int sign, moments *columns) {
    size_t width = (size_t)job->a->format.width;
    for (size_t x = 0; x < width; x++) {
        int64_t a = sample(job->a, y * width + x, channel);
        int64_t b = sample(job->b, y * width + x, channel);
        add_moments(&columns[x], (moments){a, b, a * a + b * b, a * b}, sign);
    }
}

static double window_ssim(moments sum, int64_t count) {
    const double c1 = 0.01 * FULL * 0.01 * FULL, c2 = 0.03 * FULL * 0.03 * FULL;
    double for_means = (double)(count * count), for_spread = fmax(1, (double)(count * (count - 1)));
    int64_t product = sum.a * sum.b, squares = sum.a * sum.a + sum.b * sum.b;
    double covariance = (double)(count * sum.products - product) / for_spread;
    double variances = (double)(count * sum.squares - squares) / for_spread;
    return (2 * (double)product / for_means + c1) * (2 * covariance + c2) /
           (((double)squares / for_means + c1) * (variances + c2));
}

static double row_ssim(const moments *columns, size_t width, size_t across, size_t down) {
    moments window = {0};
    double sum = 0;
    for (size_t x = 0; x < width; x++) {
        add_moments(&window, columns[x], 1);
        if (x >= across)
            add_moments(&window, columns[x - across], -1);
        if (x + 1 >= across)
            sum += window_ssim(window, (int64_t)(across * down));
    }
    return sum / (double)(width + 1 - across);
}

static bool channel_ssim(void *user, size_t channel, int worker, mv_error *error) {
    (void)worker;
    ssim_job *job = user;
    size_t width = (size_t)job->a->format.width, height = (size_t)job->a->format.height;
    size_t across = width < WINDOW ? width : WINDOW, down = height < WINDOW ? height : WINDOW;
    moments *columns = mv_alloc(width, sizeof *columns, error);
    if (!columns)
        return false;
    double sum = 0;
    for (size_t y = 0; y < height; y++) {
        add_row(job, (int)channel, y, 1, columns);
        if (y >= down)
            add_row(job, (int)channel, y - down, -1, columns);
        if (y + 1 >= down)
            sum += row_ssim(columns, width, across, down);
    }
    free(columns);
    job->of_channel[channel] = sum / (double)(height + 1 - down);
    return true;
}

static bool measure_ssim(const mv_picture *a, const mv_picture *b, size_t channels,
                         const mv_context *context, double *ssim, mv_error *error) {
    ssim_job job = {.a = a, .b = b};
    if (!mv_parallel_for(context, channels, channel_ssim, &job, error))
        return false;
    *ssim = 0;
    for (size_t channel = 0; channel < channels; channel++)
        *ssim += job.of_channel[channel] / (double)channels;
    return true;
}

/* `beyond` of the `all` pixels are off by more than the tolerated difference. */
static bool is_tolerated(const mv_comparison *result, const mv_tolerance *tolerance, double beyond,
                         double all) {
    bool counts_pixels = !isnan(tolerance->difference) || !isnan(tolerance->pixels) ||
                         (isnan(tolerance->psnr) && isnan(tolerance->ssim));
    double most = tolerance->is_percentage ? tolerance->pixels * all / 100 : tolerance->pixels;
    return (!counts_pixels || beyond <= fmax(most, 0)) && !(result->psnr < tolerance->psnr) &&
           !(result->ssim < tolerance->ssim);
}

bool mv_compare(const mv_picture *a, const mv_picture *b, const mv_tolerance *tolerance,
                const mv_context *context, mv_comparison *result, mv_error *error) {
    const mv_png_format *first = &a->format, *second = &b->format;
    *result = (mv_comparison){{{first->width, first->height}, {second->width, second->height}},
                              first->width == second->width && first->height == second->height,
                              .largest = NAN,
                              .pixels = NAN,
                              .psnr = NAN,
                              .ssim = NAN};
    if (!result->is_same_size)
        return true;
    double allowed = fmax(tolerance->difference, 0) * STEP, squares = 0;
    size_t count = pixel_count(a), differing = 0, beyond = 0;
    int64_t largest = 0;
    for (size_t pixel = 0; pixel < count; pixel++) {
        pixel_error it = error_between(a, pixel, b, pixel);
        largest = it.largest > largest ? it.largest : largest;
        differing += it.largest > 0;
        beyond += (double)it.largest > allowed;
        squares += (double)it.squares;
    }
    result->largest = (double)largest / STEP;
    result->pixels = (double)differing;
    result->psnr = INFINITY;
    result->ssim = 1;
    if (differing) {
        size_t channels = ALPHA + (uses_alpha(a) || uses_alpha(b));
        result->psnr = 10 * mv_ln((double)(count * channels) * FULL * FULL / squares) / M_LN10;
        if (!measure_ssim(a, b, channels, context, &result->ssim, error))
            return false;
    }
    result->passes = is_tolerated(result, tolerance, (double)beyond, (double)count);
    return true;
}

void mv_comparison_describe(const mv_comparison *result, char text[MV_COMPARISON_TEXT_BYTES]) {
    const int(*sizes)[2] = result->sizes;
    if (!result->is_same_size)
        snprintf(text, MV_COMPARISON_TEXT_BYTES, "the sizes differ: %d x %d and %d x %d",
                 sizes[0][0], sizes[0][1], sizes[1][0], sizes[1][1]);
    else
        snprintf(
            text, MV_COMPARISON_TEXT_BYTES,
            "%.0f of %.0f pixels differ; largest difference %.4g of 255, PSNR %.2f dB, SSIM %.6f",
            result->pixels, (double)sizes[0][0] * sizes[0][1], result->largest, result->psnr,
            result->ssim);
}

static bool contains(const mv_picture *picture, size_t x, size_t y, size_t *pixel) {
    *pixel = y * (size_t)picture->format.width + x;
    return x < (size_t)picture->format.width && y < (size_t)picture->format.height;
}

static uint8_t dim_grey(const mv_picture *picture, size_t pixel) {
    int64_t sum = sample(picture, pixel, 0) + sample(picture, pixel, 1) + sample(picture, pixel, 2);
    return (uint8_t)(sum / (9 * STEP));
}

bool mv_difference_picture(const mv_picture *a, const mv_picture *b, const mv_comparison *result,
                           mv_picture *difference, mv_error *error) {
    int width = a->format.width > b->format.width ? a->format.width : b->format.width;
    int height = a->format.height > b->format.height ? a->format.height : b->format.height;
    *difference = (mv_picture){.format = {width, height, 3, .bit_depth = 8}};
    if (!mv_png_check_size((size_t)width, (size_t)height, error))
        return mv_error_context(error, "the picture of the difference");
    if (!mv_buffer_create(&difference->storage, 3 * pixel_count(difference), error))
        return false;
    uint8_t *out = difference->storage.bytes;
    difference->rows = out;
    double most = result->is_same_size ? result->largest * STEP : FULL;
    for (size_t y = 0, in_a, in_b; y < (size_t)height; y++) {
        for (size_t x = 0; x < (size_t)width; x++, out += 3) {
            bool is_in_both = contains(a, x, y, &in_a) && contains(b, x, y, &in_b);
            int64_t by = is_in_both ? error_between(a, in_a, b, in_b).largest : FULL;
            uint8_t grey = by ? 0 : dim_grey(a, in_a);
            out[0] = by ? 255 : grey;
            out[1] = by ? (uint8_t)lround(255 * (double)by / most) : grey;
            out[2] = grey;
        }
    }
    return true;
}
