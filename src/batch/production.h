/* A scene with all that its pictures need, and the drawing of one. */
#ifndef MV_BATCH_PRODUCTION_H
#define MV_BATCH_PRODUCTION_H

#include "batch/engine.h"
#include "overlay/overlays.h"

/* Start from zeros, and fill in the first part. It must not move once loaded. */
typedef struct mv_production {
    mv_scene scene;
    bool skips;
    int threads;
    mv_note_fn *note;
    mv_shelf *shelf; /* NULL: it shares no volumes with others */
    /* The loaded first frame, whose fit and automatic ranges it keeps; or NULL. It is only read,
     * and only while this one loads. */
    const struct mv_production *first;
    mv_film_looks film; /* for the first frame itself, likewise; or zeros */

    mv_assets assets;
    mv_plan plan; /* for mv_engine_prepare */
    mv_fit fit;
    mv_shot shot;
    double extra_azimuth; /* for which the next two are laid out; NaN if for none */
    mv_panel *panels;
    mv_overlays *overlays; /* NULL if the scene has none */
    double load_ms;
    uint8_t *strip; /* where views and overlays are put together */
    size_t strip_capacity;
    bool has_explained;
} mv_production;

/* Finds every error that drawing would. Messages omit the scene's path. */
bool mv_production_load(mv_production *work, mv_error *error);

/* Remarks on it if the picture is sure to be empty. */
void mv_production_review(const mv_production *work);

/* Takes a picture's rows from the top, as PNG has them. They are valid only during the call. */
typedef bool mv_rows_fn(void *context, const uint8_t *rows, int count, mv_error *error);

/* Draws with the camera `extra_azimuth` degrees further round. Remarks on the first picture that
 * turns out empty. */
bool mv_production_draw(mv_production *work, mv_engine *engine, double extra_azimuth,
                        mv_rows_fn *take, void *context, mv_error *error);

/* Whether or not loading worked; the scene too. */
void mv_production_release(mv_production *work);

#endif
