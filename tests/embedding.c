/* Uses the renderer as another program would, without the command line. tests/test_embedding.py
 * runs each case, in a folder that it has prepared, as `embedding CASE cpu|cuda`. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array_table.h"
#include "renderer/context.h"
#include "renderer/renderer.h"
#include "renderer/resolved_scene.h"
#include "scene/frames.h"
#include "json/json.h"
#include "json/text.h"

enum { SIDE = 8, PADDING = 7, STRIDE = 3 * SIDE + PADDING, UNTOUCHED = 0xa5 };

static _Thread_local mv_error error;
static mv_backend_choice backend;

#define EXPECT(fact) expect(fact, #fact, __LINE__)
static void expect(bool holds, const char *fact, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s (last error: %s)\n", line, fact, error.message);
    exit(1);
}

static mv_context create_context(void) {
    mv_context context;
    EXPECT(mv_context_create(&context, 1 << 30, &error));
    context.threads = 3;
    return context;
}

/* The text has single quotes for double ones. */
static cJSON *parse(const char *text) {
    char json[2048];
    snprintf(json, sizeof json, "%s", text);
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    cJSON *tree = mv_json_parse(json, strlen(json), &error);
    EXPECT(tree != NULL);
    return tree;
}

/* NULL on failure. */
static mv_figure *load(const mv_context *context, const char *text) {
    cJSON *tree = parse(text);
    mv_scene scene;
    EXPECT(mv_scene_from_json(&scene, tree, &(mv_json_source){context->shared.guard, .path = ""},
                              &error));
    cJSON_Delete(tree);
    mv_world *world = mv_world_create(context, &scene, &(mv_world_options){0}, &error);
    mv_figure *figure = world ? mv_figure_create(world, &world->scene.view, NULL, &error) : NULL;
    mv_world_release(world);
    return figure;
}

/* A red cube of 4 voxels a side, seen from above. A voxel of 100 absorbs half of the light. */
#define CUBE_OF(keys)                                                                              \
    "{'image': {'size': [8, 8]}, 'camera': {'view': '+z', 'projection': 'orthographic', "          \
    "'height': 2}, 'volumes': [{" keys                                                             \
    ", 'transfer': {'color': 'red', 'opacity': [[0, 0], [200, 1]]}}]}"
#define CUBE(file) CUBE_OF("'file': '" file "', 'raw': {'size': [4, 4, 4], 'type': 'uint8'}")

static mv_figure *load_cube(const mv_context *context, const uint8_t *voxels) {
    mv_named_array array = {voxels, MV_UINT8, 3, {4, 4, 4}, .strides = {16, 4, 1}};
    EXPECT(mv_array_table_put(context->shared.arrays, "cube", &array, &error));
    return load(context, CUBE_OF("'data': 'cube'"));
}

static void expect_cube(mv_renderer *renderer, const mv_figure *figure, int value) {
    uint8_t pixels[SIDE][STRIDE];
    memset(pixels, UNTOUCHED, sizeof pixels);
    EXPECT(figure && mv_renderer_draw_into(renderer, figure, pixels[0], STRIDE, &error));
    double red = 255 * (1 - pow(1 - value / 200.0, 4));
    int width = figure->view.image.size[0];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < STRIDE; x++)
            EXPECT(x >= 3 * width ? pixels[y][x] == UNTOUCHED
                                  : fabs(pixels[y][x] - (x % 3 ? 0 : red)) <= 1);
}

static void start(mv_renderer *renderer, const mv_context *context, int max_worlds) {
    mv_renderer_start(renderer, backend, &(mv_backend_options){.context = *context}, max_worlds);
}

static void voxels_in_memory(void) {
    mv_context context = create_context();
    mv_renderer renderer;
    start(&renderer, &context, 1);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *memory = aligned_alloc(page, page);
    EXPECT(memory != NULL);
    for (int version = 0; version < 4; version++) {
        bool has_slack = version % 2;
        uint8_t *voxels = has_slack ? memory : memory + page - 64;
        memset(memory, 20 * (version + 1), page);
        mv_figure *figure = load_cube(&context, voxels);
        expect_cube(&renderer, figure, *voxels);
        EXPECT((figure->subfigures->world->assets.volumes->grid->voxels == voxels) == has_slack);
        EXPECT(!mv_renderer_draw_into(&renderer, figure, voxels, 3 * SIDE - 1, &error));
        mv_figure_destroy(figure);
    }
    mv_renderer_stop(&renderer);
    mv_context_release(&context);
    free(memory);
}

static void several_worlds(void) {
    enum { COUNT = 3 };
    mv_context context = create_context();
    mv_renderer renderer;
    start(&renderer, &context, COUNT);
    uint8_t voxels[COUNT][64 + MV_BUFFER_SLACK] = {0};
    mv_figure *figures[COUNT];
    for (int i = 0; i < COUNT; i++) {
        memset(voxels[i], 30 * (i + 1), 64);
        figures[i] = load_cube(&context, voxels[i]);
        expect_cube(&renderer, figures[i], voxels[i][0]);
    }
    for (int turn = 0; turn < 2 * COUNT; turn++) {
        int i = turn % COUNT;
        const mv_loaded_world oldest = renderer.worlds[COUNT - 1];
        EXPECT(oldest.serial == figures[i]->subfigures->world->serial);
        mv_view_params view = figures[i]->view;
        view.image.size[0] = SIDE - turn;
        view.camera.zoom = 1 + turn;
        mv_figure *other = mv_figure_create(figures[i]->subfigures->world, &view, NULL, &error);
        expect_cube(&renderer, other, voxels[i][0]);
        EXPECT(renderer.worlds->on_device.handle == oldest.on_device.handle);
        mv_figure_destroy(other);
    }
    for (int i = 0; i < COUNT; i++)
        mv_figure_destroy(figures[i]);
    mv_renderer_stop(&renderer);
    mv_context_release(&context);
}

typedef struct {
    const char *root, *own_scene, *other_scene;
    int value, warnings;
} tenant;

static void count_warning(void *user, const char *message) {
    (void)message;
    ((tenant *)user)->warnings++;
}

static void *draw_within_root(void *user) {
    tenant *it = user;
    mv_context context = create_context();
    context.log_fn = count_warning;
    context.log_user = it;
    EXPECT(mv_guard_set_root(context.shared.guard, it->root, NULL, 0, &error));
    mv_renderer renderer;
    start(&renderer, &context, 1);
    for (int i = 0; i < 20; i++) {
        mv_figure *figure = load(&context, it->own_scene);
        expect_cube(&renderer, figure, it->value);
        mv_figure_destroy(figure);
        EXPECT(!load(&context, it->other_scene) && strstr(error.message, "outside --root"));
    }
    mv_renderer_stop(&renderer);
    mv_context_release(&context);
    return NULL;
}

/* Only the volume of zeros gives warnings. */
static void two_contexts(void) {
    tenant a = {"a", CUBE("a/v.raw"), CUBE("b/v.raw"), .value = 100};
    tenant b = {"b", CUBE("b/v.raw"), CUBE("a/v.raw"), .value = 0};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, draw_within_root, &a) == 0);
    draw_within_root(&b);
    pthread_join(thread, NULL);
    EXPECT(a.warnings == 0 && b.warnings > 0);
}

#define LIT(color, opacity, slice_color, from)                                                     \
    "{'lights': {'directional': [{'from': '" from                                                  \
    "'}], 'ambient_occlusion': true, 'resolution': 16},"                                           \
    " 'slices': [{'normal': 'axial', 'transfer': {'color': '" slice_color "'}}],"                  \
    " 'volumes': [{'file': 'a/v.raw', 'raw': {'size': [4, 4, 4], 'type': 'uint8'},"                \
    " 'transfer': {'color': '" color "', 'opacity': " opacity "}}]}"

static void reused_light(void) {
    static const struct {
        const char *scene;
        bool keeps_shadows, keeps_occlusion;
    } changes[] = {
        {LIT("blue", "0.5", "gray", "left"), true, true},
        {LIT("red", "0.5", "viridis", "left"), true, true},
        {LIT("red", "0.5", "gray", "right"), false, true},
        {LIT("red", "0.4", "gray", "left"), false, false},
    };
    mv_context context = create_context();
    mv_figure *first = load(&context, LIT("red", "0.5", "gray", "left"));
    for (size_t i = 0; i < MV_COUNT(changes); i++) {
        mv_figure *changed = load(&context, changes[i].scene);
        EXPECT(first && changed);
        const mv_grid *before = first->subfigures->world->plan.light_grids,
                      *after = changed->subfigures->world->plan.light_grids;
        EXPECT((before[0].voxels == after[0].voxels) == changes[i].keeps_shadows);
        EXPECT((before[1].voxels == after[1].voxels) == changes[i].keeps_occlusion);
        mv_figure_destroy(changed);
    }
    mv_figure_destroy(first);
    mv_context_release(&context);
}

static void shared_frames(void) {
    mv_frames frames;
    cJSON *tree = parse(
        "{'frames': {'count': 9, 'keys': {'camera.azimuth': [[0, 0], [8, 90]],"
        " 'image.size': [[0, [8, 8]], [8, [99, 9]]], 'volumes.0.isovalue': [[2, 1], [5, 4]]}}}");
    EXPECT(mv_frames_create(&frames, tree, "", NULL, 0, &error));
    for (int frame = 0; frame < 8; frame++)
        EXPECT(mv_frames_differ_only_in_view(&frames, frame, frame + 1) ==
               (frame < 2 || frame >= 5));
    mv_frames_release(&frames);
}

/* Prints the resolved scene, for the test to read. */
static void decimal_comma(void) {
    static const char text[] =
        "{'volumes': [{'file': 'v.nrrd', 'transfer': {'range': [0.25, '99.5%']}}]}";
    EXPECT(setlocale(LC_ALL, "") && strcmp(localeconv()->decimal_point, ",") == 0);
    mv_context context = create_context();
    mv_figure *figure = load(&context, text);
    cJSON *tree = parse(text);
    char *printed = figure ? mv_resolve_scene(tree, "", NULL, figure, &error) : NULL;
    EXPECT(printed && strcmp(localeconv()->decimal_point, ",") == 0);
    fputs(printed, stdout);
    free(printed);
    cJSON_Delete(tree);
    mv_figure_destroy(figure);
    mv_context_release(&context);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"voxels_in_memory", voxels_in_memory}, {"several_worlds", several_worlds},
                 {"two_contexts", two_contexts},         {"reused_light", reused_light},
                 {"shared_frames", shared_frames},       {"decimal_comma", decimal_comma}};
    int row = argc == 3 ? mv_names_find(MV_NAMES(cases), argv[1]) : -1;
    EXPECT(row >= 0);
    backend = strcmp(argv[2], "cuda") == 0 ? MV_USE_CUDA : MV_USE_CPU;
    cases[row].run();
    return 0;
}
