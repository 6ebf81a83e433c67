#include "batch/production.h"

#include "base/clock.h"
#include "base/memory.h"

enum { STRIP_BYTES = 16 << 20 };

bool mv_production_load(mv_production *work, mv_error *error) {
    double start = mv_now_ms();
    bool ok = mv_assets_load(&work->assets, &work->scene, work->threads, work->note, error);
    work->load_ms = mv_now_ms() - start;
    mv_camera camera;
    return ok &&
           mv_plan_build(&work->plan, &work->scene, &work->assets, work->skips, work->threads,
                         error) &&
           mv_camera_resolve(&camera, &work->scene, &work->assets, 0, error) &&
           mv_shot_create(&work->shot, &work->plan, error);
}

mv_png_format mv_production_format(const mv_production *work) {
    const mv_scene_image *image = &work->scene.image;
    return (mv_png_format){image->size[0], image->size[1], image->background[3] < 1 ? 4 : 3,
                           image->bit_depth, MV_PIXEL_REVISION};
}

bool mv_production_draw(mv_production *work, mv_engine *engine, double extra_azimuth,
                        mv_rows_fn *take, void *context, mv_error *error) {
    mv_camera camera;
    if (!mv_camera_resolve(&camera, &work->scene, &work->assets, extra_azimuth, error))
        return false;
    mv_shot_aim(&work->shot, &camera);
    const mv_frame *frame = &work->shot.frame;
    int rows = (int)mv_round_up(STRIP_BYTES / mv_row_bytes(frame), MV_TILE);
    for (int top = 0; top < frame->height; top += rows) {
        int end = top + rows < frame->height ? top + rows : frame->height;
        const uint8_t *pixels =
            mv_engine_render(engine, &work->shot, (mv_rect){{0, top}, {frame->width, end}}, error);
        if (!pixels || !take(context, pixels, end - top, error))
            return false;
    }
    return true;
}

void mv_production_release(mv_production *work) {
    mv_shot_release(&work->shot);
    mv_plan_release(&work->plan);
    mv_assets_release(&work->assets);
    mv_scene_release(&work->scene);
}
