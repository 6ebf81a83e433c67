/* How two pictures differ. Samples count from 0 to 255 at any depth, and no alpha is opaque. */
#ifndef MV_IMAGE_COMPARE_H
#define MV_IMAGE_COMPARE_H

#include "image/png_picture.h"

/* Each is NaN where it is not given. With none, the pictures must be equal. */
typedef struct {
    double difference; /* a pixel that is off by no more than this does not count */
    double pixels;     /* how many may count */
    bool is_percentage;
    double psnr, ssim; /* the least */
} mv_tolerance;

typedef struct {
    int sizes[2][2];
    bool is_same_size; /* else the figures are NaN */
    double largest;
    double pixels; /* that differ at all */
    double psnr;   /* in dB; infinite for equal pictures */
    double ssim;
    bool passes;
} mv_comparison;

bool mv_compare(const mv_picture *a, const mv_picture *b, const mv_tolerance *tolerance,
                const mv_context *context, mv_comparison *result, mv_error *error);

/* The figures, as a sentence without its full stop. */
enum { MV_COMPARISON_TEXT_BYTES = 192 };
void mv_comparison_describe(const mv_comparison *result, char text[MV_COMPARISON_TEXT_BYTES]);

/* `a` in dim grey, with the pixels that differ from red (by little) to yellow (by most). Where
 * only one picture reaches, it is yellow. Release it whether or not this worked. */
bool mv_difference_picture(const mv_picture *a, const mv_picture *b, const mv_comparison *result,
                           mv_picture *difference, mv_error *error);

#endif
