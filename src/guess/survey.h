/* The statistics of a volume from which its kind and its looks are guessed. Values are true ones,
 * lengths are in world units, and axes are those of guess/sample.h. */
#ifndef MV_GUESS_SURVEY_H
#define MV_GUESS_SURVEY_H

#include "base/bounds.h"
#include "guess/sample.h"

enum { MV_MAX_TABLE_PLANES = 16, MV_MAX_ENCLOSING_LABELS = 3 };

/* The values that divide a volume's histogram. They must all be doubles. */
typedef struct {
    double low, high; /* of all values but padding */
    double dark;      /* the median of the background */
    double noise_top; /* where the background's noise ends */
    double split;     /* between the background and the foreground */
    double body;      /* the median of the foreground */

    double dense;             /* between the foreground's two classes */
    double top;               /* above all but the brightest few */
    double median, window[2]; /* of all values; the window leaves out half a percent at each end */
    double strong;       /* nine tenths of the values that are not 0 are nearer to 0 than this */
    double projected[2]; /* a window for the maximum along the thinnest axis */
    double averaged[2];  /* a window for the mean over the middle `slab` voxels of that axis */
} mv_levels;

typedef struct {
    mv_levels levels;
    bool has_padding;
    size_t size[3];
    int stored_axis[3]; /* which of the grid's axes each is */
    mv_affine voxel_to_world;
    int thinnest; /* the axis along which the volume is shortest, or has far thicker slices */
    size_t slab;

    /* Shares of the samples. */
    double filled;  /* in the foreground */
    double at_zero; /* exactly 0, or NaN */
    double faces;   /* of those on the box's faces, in the foreground */
    /* Relative to the foreground's number of samples. */
    double solid; /* with foreground on all sides */
    double halo;  /* in the background, but well above its median */
    /* Relative to the contrast between `body` and `dark`. */
    double spread;    /* the shortest range that holds a third of the foreground */
    double roughness; /* the mean second difference between neighbouring voxels of the foreground */
    double peak;      /* of the brightest samples */

    bool is_binary, is_whole; /* there are two values; all values are whole numbers */
    bool has_regions;         /* neighbouring voxels are mostly equal, as in a label map */
    bool is_signed;           /* there are strong values on both sides of a background of 0 */
    bool is_thresholded;      /* values that vary smoothly end abruptly in 0 or NaN */
    bool is_hounsfield;
    double water; /* the value of water, if `is_hounsfield` */

    mv_vec centre;    /* of the foreground's mass */
    mv_bounds bounds; /* of the foreground, in the world */
    /* For CT: planes around the body that cut off the table. */
    struct {
        mv_vec point, normal;
    } table_planes[MV_MAX_TABLE_PLANES];
    size_t table_plane_count;
    /* For a label map: the labels that hide most of the others, outermost first. */
    double enclosing[MV_MAX_ENCLOSING_LABELS];
    size_t enclosing_count;
} mv_survey;

/* Surveys one of an asset's grids, or takes the result from the cache. */
bool mv_survey_grid(mv_survey *survey, const mv_asset *asset, const mv_grid *grid,
                    mv_cache_lease *lease, mv_error *error);

/* Widens a survey to suit another frame of the same volume too. */
void mv_survey_merge(mv_survey *survey, const mv_survey *other);

static inline double mv_spacing_of(const mv_survey *survey, int axis) {
    return mv_length(survey->voxel_to_world.axis[axis]);
}

static inline double mv_extent_of(const mv_survey *survey, int axis) {
    return mv_spacing_of(survey, axis) * (double)survey->size[axis];
}

/* Whether a CT in Hounsfield units is of bone without soft tissue, as of a specimen or a phantom.
 */
static inline bool mv_is_bare_bone(const mv_survey *survey) {
    return survey->levels.body > survey->water + 80;
}

/* These two fill in their fields of a survey whose other fields are known. */
bool mv_find_table_planes(mv_survey *survey, const mv_coarse_sample *sample, mv_error *error);
void mv_find_enclosing_labels(mv_survey *survey, const mv_coarse_sample *sample);

#endif
