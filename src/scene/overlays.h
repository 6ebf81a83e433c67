/* A scene's `overlays`: what is written and drawn over the picture. */
#ifndef MV_SCENE_OVERLAYS_H
#define MV_SCENE_OVERLAYS_H

#include <stdio.h>

#include "base/error.h"

typedef struct {
    bool is_given;
} mv_scene_overlays;

/* Writes the member `"overlays": {...},` and a line end, if there are any. */
void mv_overlays_write(FILE *out, const mv_scene_overlays *overlays);
void mv_overlays_release(mv_scene_overlays *overlays);

#endif
