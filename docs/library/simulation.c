/* A simulation that draws itself as it runs: heat spreads through a block from a moving source. It
 * writes heat-0.png to heat-5.png. */
#include <math.h>
#include <mvrender.h>
#include <stdio.h>

enum { SIDE = 40, PICTURES = 6, STEPS_PER_PICTURE = 20 };

typedef float field[SIDE][SIDE][SIDE];

/* The range and the fit are stated, so that they do not follow the data. */
static const char scene[] =
    "{\"version\": 2, \"image\": {\"size\": [320, 240]}, \"camera\": {\"fit\": \"bounds\"},"
    " \"volumes\": [{\"data\": \"heat\", \"mode\": \"mip\","
    "                \"transfer\": {\"color\": \"inferno\", \"range\": [0, 1]}}]}";

static void advance(field next, field heat, int step) {
    double angle = 0.05 * step;
    heat[10 + step / 6][(int)(20 + 11 * sin(angle))][(int)(20 + 11 * cos(angle))] += 40;
    for (int z = 1; z < SIDE - 1; z++)
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++)
                next[z][y][x] = 0.4F * heat[z][y][x] +
                                0.1F * (heat[z - 1][y][x] + heat[z + 1][y][x] + heat[z][y - 1][x] +
                                        heat[z][y + 1][x] + heat[z][y][x - 1] + heat[z][y][x + 1]);
}

static bool draw(mvrender_context *context, field heat, int number, mvrender_error *error) {
    mvrender_array array = {heat, "float32", .axis_count = 3, .shape = {SIDE, SIDE, SIDE}};
    char azimuth[16], path[32];
    snprintf(azimuth, sizeof azimuth, "%d", 10 * number);
    snprintf(path, sizeof path, "heat-%d.png", number);
    if (!mvrender_set_array(context, "heat", &array, error) ||
        !mvrender_set(context, "camera.azimuth", azimuth, error) ||
        !mvrender_render_png(context, 0, path, error))
        return false;
    for (size_t i = 0; mvrender_remark(context, i); i++)
        fprintf(stderr, "%s: %s\n", path, mvrender_remark(context, i));
    return true;
}

int main(void) {
    static field fields[2];
    mvrender_error error;
    mvrender_context *context = mvrender_create(NULL, &error);
    bool ok = context && mvrender_set_scene(context, scene, &error);
    for (int step = 1; ok && step <= PICTURES * STEPS_PER_PICTURE; step++) {
        advance(fields[step % 2], fields[1 - step % 2], step);
        if (step % STEPS_PER_PICTURE == 0)
            ok = draw(context, fields[step % 2], step / STEPS_PER_PICTURE - 1, &error);
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    mvrender_destroy(context);
    return !ok;
}
