/* Uses libmvrender through its header alone. tests/test_library.py runs each case, in a folder that
 * it has prepared, as `library CASE cpu|cuda`. */
#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <mvrender.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 8, STRIDE = 3 * SIDE + 7, UNTOUCHED = 0xa5, CUBE_BYTES = 64, SLACK = 16 };

static _Thread_local mvrender_error error;
static const char *backend;

#define EXPECT(fact) expect(fact, #fact, __LINE__)
static void expect(bool holds, const char *fact, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s (last error: %s)\n", line, fact, error.message);
    exit(1);
}

static bool says(const char *text) {
    return strstr(error.message, text) != NULL;
}

/* A red cube of 4 voxels a side, seen from above. A voxel of 100 absorbs half of the light. */
static mvrender_context *create_with_cube(void) {
    mvrender_context *context = mvrender_create(&(mvrender_options){backend, .threads = 3}, &error);
    EXPECT(context && mvrender_set_scene(
                          context,
                          "{\"image\": {\"size\": [8, 8]}, \"camera\": {\"view\": \"+z\", "
                          "\"projection\": \"orthographic\", \"height\": 1.5}, \"volumes\": [{"
                          "\"data\": \"cube\", \"transfer\": {\"color\": \"red\", \"distance\": 1, "
                          "\"opacity\": [[0, 0], [200, 1]]}}]}",
                          &error));
    return context;
}

/* The sanitizers would object to reading past the voxels, so some bytes follow them. */
typedef uint8_t cube[CUBE_BYTES + SLACK];

static bool set_cube(mvrender_context *context, cube voxels, int value, bool is_on_device) {
    memset(voxels, value, sizeof(cube));
    mvrender_array array = {voxels, "uint8", 3, {4, 4, 4}, .is_on_device = is_on_device};
    return mvrender_set_array(context, "cube", &array, &error);
}

static bool render(mvrender_context *context, uint8_t pixels[SIDE][STRIDE]) {
    return mvrender_render(
        context, 0, &(mvrender_picture){SIDE, SIDE, 3, 8, .stride = STRIDE, .pixels = pixels},
        &error);
}

static void expect_cube(mvrender_context *context, int value, double depth) {
    uint8_t pixels[SIDE][STRIDE];
    memset(pixels, UNTOUCHED, sizeof pixels);
    EXPECT(render(context, pixels));
    double red = 255 * (1 - pow(1 - value / 200.0, depth));
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < STRIDE; x++)
            EXPECT(x >= 3 * SIDE ? pixels[y][x] == UNTOUCHED
                                 : fabs(pixels[y][x] - (x % 3 ? 0 : red)) <= 1);
}

static void changes(void) {
    mvrender_context *context = create_with_cube();
    cube voxels;
    for (int value = 20; value <= 60; value += 20) {
        EXPECT(set_cube(context, voxels, value, false));
        expect_cube(context, value, 4);
    }
    EXPECT(mvrender_set(context, "volumes.cube.spacing", "[1, 1, 0.5]", &error));
    expect_cube(context, 60, 2);
    EXPECT(mvrender_set(context, "camera.view", "\"+x\"", &error));
    expect_cube(context, 60, 4);

    uint8_t value = 80, pixels[SIDE][STRIDE];
    mvrender_array repeated = {&value, "uint8", 3, {4, 4, 6}, .strides = (ptrdiff_t[3]){0}};
    EXPECT(mvrender_set_array(context, "cube", &repeated, &error));
    expect_cube(context, 80, 6);

    mvrender_picture picture;
    EXPECT(mvrender_prepare(context, 0, &picture, &error) && picture.stride == (size_t)3 * SIDE);
    picture.stride = STRIDE;
    picture.pixels = pixels;
    EXPECT(mvrender_render(context, 0, &picture, &error) &&
           mvrender_write_png(&picture, "written.png", &error) &&
           mvrender_render_png(context, 0, "rendered.png", &error));
    mvrender_destroy(context);
}

static void errors(void) {
    EXPECT(!mvrender_create(&(mvrender_options){.backend = "cpus"}, &error) && says("'cpu'"));
    mvrender_context *context = mvrender_create(NULL, &error);
    uint8_t pixels[SIDE][STRIDE];
    EXPECT(!render(context, pixels) && says("no scene") && error.fault == MVRENDER_BAD_INPUT);
    EXPECT(!mvrender_set(context, "a", "1", &error) && says("no scene"));
    mvrender_destroy(context);

    context = create_with_cube();
    cube voxels;
    EXPECT(!render(context, pixels) && says("volumes[0]: cube: there is no such array"));
    EXPECT(set_cube(context, voxels, 0, false) && render(context, pixels));
    EXPECT(mvrender_remark(context, 0) && !mvrender_remark(context, 9));
    EXPECT(set_cube(context, voxels, 50, false));

    EXPECT(!mvrender_set_scene(context, "{\"volumes\": ", NULL));
    EXPECT(!mvrender_set(context, "camera.target.*", "1", &error) && says("there is no list"));
    EXPECT(!mvrender_set(context, "camera.zoom", "large", &error));
    static const struct {
        mvrender_array array;
        const char *message;
    } refused[] = {{{"", "float16", 3, .shape = {1, 1, 1}}, "unknown type"},
                   {{"", "uint8", 9, .shape = {1}}, "9 axes"},
                   {{"", "uint8", 3, .shape = {1, 0, 1}}, "empty"},
                   {{"", "uint8", 2, .shape = {SIZE_MAX, 2}}, "larger than any memory"},
                   {{NULL, "uint8", 2, .shape = {1, 1}}, "NULL"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        EXPECT(!mvrender_set_array(context, "cube", &refused[i].array, &error) &&
               says(refused[i].message));
    mvrender_picture small = {4, 4, 3, 8, .stride = STRIDE, .pixels = pixels};
    EXPECT(!mvrender_render(context, 0, &small, &error) && says("the buffer is for 4 x 4"));
    EXPECT(!mvrender_prepare(context, 1, &small, &error) && says("there is no frame 1"));
    expect_cube(context, 50, 4);
    EXPECT(!mvrender_remark(context, 0));

    EXPECT(mvrender_set_array(context, "cube", NULL, &error) && !render(context, pixels));
    mvrender_destroy(context);
}

static void *draw_cubes(void *first_value) {
    mvrender_context *context = create_with_cube();
    cube voxels;
    for (int value = *(int *)first_value; value < 100; value += 4) {
        EXPECT(set_cube(context, voxels, value, false));
        expect_cube(context, value, 4);
        EXPECT(mvrender_set(context, "camera.view", value % 8 < 4 ? "\"+x\"" : "\"-y\"", &error));
        expect_cube(context, value, 4);
    }
    EXPECT(mvrender_set(context, "image.size", "[96, 96]", &error) &&
           mvrender_set(context, "overlays.caption", "\"a cube\"", &error) &&
           mvrender_render_png(context, 0, *(int *)first_value % 2 ? "a.png" : "b.png", &error));
    mvrender_destroy(context);
    return NULL;
}

static void two_threads(void) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, draw_cubes, &(int){21}) == 0);
    draw_cubes(&(int){22});
    pthread_join(thread, NULL);
}

static void *cancel_soon(void *context) {
    usleep(50000);
    mvrender_set_cancelled(context, true);
    return NULL;
}

/* The picture would take hours. */
static void cancelling(void) {
    mvrender_context *context = create_with_cube();
    cube voxels;
    EXPECT(set_cube(context, voxels, 50, false) &&
           mvrender_set(context, "image.size", "[30000, 30000]", &error) &&
           mvrender_set(context, "image.supersample", "4", &error));
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, cancel_soon, context) == 0);
    EXPECT(!mvrender_render_png(context, 0, "huge.png", &error));
    EXPECT(error.fault == MVRENDER_CANCELLED && access("huge.png", F_OK) != 0);
    pthread_join(thread, NULL);
    mvrender_set_cancelled(context, false);
    EXPECT(mvrender_set(context, "image.size", "[8, 8]", &error));
    expect_cube(context, 50, 4);
    mvrender_destroy(context);
}

static void host_state(void) {
    EXPECT(setlocale(LC_ALL, "") && strcmp(localeconv()->decimal_point, ",") == 0);
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, NULL, &before[number]);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    int traps = fegetexcept();

    mvrender_context *context = create_with_cube();
    cube voxels;
    EXPECT(set_cube(context, voxels, 50, false) &&
           mvrender_set(context, "volumes.0.spacing", "[1, 1, 0.625]", &error));
    expect_cube(context, 50, 2.5);
    EXPECT(mvrender_set(context, "camera.zoom", "-0.5", &error) &&
           !mvrender_render_png(context, 0, "a.png", &error) && says("-0.5"));
    mvrender_destroy(context);

    EXPECT(strcmp(localeconv()->decimal_point, ",") == 0);
    EXPECT(fegetround() == FE_UPWARD && fegetexcept() == traps);
    for (int number = 1; number < SIGRTMIN; number++)
        EXPECT(sigaction(number, NULL, &after) != 0 ||
               after.sa_handler == before[number].sa_handler);
    fesetenv(FE_DFL_ENV);
}

/* For fake_driver.c, whose device memory is the host's, and whose pictures are black. */
static void device_arrays(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *current = NULL;
    EXPECT(driver != NULL);
    int (*set_current)(void *) = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
    int (*get_current)(void **) = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
    set_current(driver);
    mvrender_context *context = create_with_cube();
    cube voxels[3];
    uint8_t pixels[SIDE][STRIDE];
    for (int i = 0; i < 3; i++) {
        if (!set_cube(context, voxels[i], 30 * (i + 1), true))
            puts(error.message);
        else if (strcmp(backend, "cpu") == 0)
            expect_cube(context, 30 * (i + 1), 4);
        else
            EXPECT(render(context, pixels));
        EXPECT(get_current(&current) == 0 && current == driver);
    }
    mvrender_destroy(context);
    EXPECT(get_current(&current) == 0 && current == driver);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"changes", changes},         {"errors", errors},
                 {"two_threads", two_threads}, {"cancelling", cancelling},
                 {"host_state", host_state},   {"device_arrays", device_arrays}};
    EXPECT(argc == 3);
    backend = argv[2];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 1;
}
