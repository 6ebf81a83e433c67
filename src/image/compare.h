/* Measures how two pictures differ. Samples are scaled to 0..255 at any bit depth, and colours are
 * premultiplied by alpha. A picture without alpha counts as opaque. */
#ifndef MV_IMAGE_COMPARE_H
#define MV_IMAGE_COMPARE_H

#include "image/png_picture.h"

/* The limits for a comparison. Each is NaN if it is not given. If none is given, the pictures must
 * be equal. */
typedef struct {
    double difference;  /* a pixel whose channels differ by no more than this counts as equal */
    double pixels;      /* how many pixels may exceed `difference` */
    bool is_percentage; /* `pixels` is a percentage of all pixels */
    double psnr, ssim;  /* the lowest values that pass */
} mv_tolerance;

typedef struct {
    int sizes[2][2];   /* the width and height of each picture */
    bool is_same_size; /* if false, the measurements below are NaN */
    double largest;    /* the largest difference in any channel of any pixel */
    double pixels;     /* how many pixels differ at all */
    double psnr;       /* in dB; infinite for equal pictures */
    double ssim;
    bool passes; /* the pictures are within the tolerance */
} mv_comparison;

bool mv_compare(const mv_picture *a, const mv_picture *b, const mv_tolerance *tolerance,
                const mv_context *context, mv_comparison *result, mv_error *error);

/* Writes the measurements as a sentence, without its full stop. */
enum { MV_COMPARISON_TEXT_BYTES = 192 };
void mv_comparison_describe(const mv_comparison *result, char text[MV_COMPARISON_TEXT_BYTES]);

/* Draws `a` in dim grey, and colours the differing pixels from red (a small difference) to yellow
 * (the largest). Pixels that only one picture has are yellow. Release `difference` even if this
 * fails. */
bool mv_difference_picture(const mv_picture *a, const mv_picture *b, const mv_comparison *result,
                           mv_picture *difference, mv_error *error);

#endif
