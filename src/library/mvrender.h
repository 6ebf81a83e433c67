/* libmvrender draws scenes of volumes. docs/library.md is the manual, and docs/scene.md has the
 * keys of a scene.
 *
 * A function that can fail returns false or NULL, and fills `error`. The library prints nothing,
 * never exits and installs no signal handler. Each call leaves the thread's locale, floating-point
 * environment and CUDA context as they were. Strings are copied. */
#ifndef MVRENDER_H
#define MVRENDER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *mvrender_version(void);

typedef enum {
    MVRENDER_CANCELLED = 1,
    MVRENDER_BAD_INPUT = 2,      /* an argument, the scene or its data */
    MVRENDER_MACHINE_FAILED = 3, /* memory, device or disk */
} mvrender_fault;

typedef struct {
    mvrender_fault fault;
    char message[2048]; /* as the command would print it */
} mvrender_error;

/* A context holds one scene, its arrays, a device and threads. One thread at a time may use it, and
 * different contexts share nothing. It does not survive a fork. */
typedef struct mvrender_context mvrender_context;

/* Zeros give the defaults. */
typedef struct {
    const char *backend;     /* "auto", "cuda" or "cpu" */
    int device;              /* the number of the GPU */
    int threads;             /* by default, one for each usable core */
    bool exact;              /* the GPU draws the CPU's pixels */
    size_t max_device_bytes; /* a larger scene is drawn in passes */
    size_t cache_bytes;      /* memory for volumes that the scene has ceased to name */
    const char *root;        /* if given, no file outside this folder is read */
} mvrender_options;

mvrender_context *mvrender_create(const mvrender_options *options /* or NULL */,
                                  mvrender_error *error);
void mvrender_destroy(mvrender_context *context); /* takes NULL too */

/* These replace the scene. The first takes JSON, whose paths start at the working directory. The
 * second takes what the command does: one scene file, or the volumes for a quick look, which may be
 * the names of arrays too. The keys are checked when the scene is drawn. */
bool mvrender_set_scene(mvrender_context *context, const char *json, mvrender_error *error);
bool mvrender_open(mvrender_context *context, const char *const *paths, size_t count,
                   mvrender_error *error);

/* Changes the scene as --set does, such as "camera.azimuth" to "40". The value "null" removes a
 * key. After a failure the scene is as it was. */
bool mvrender_set(mvrender_context *context, const char *path, const char *json,
                  mvrender_error *error);

enum { MVRENDER_MAX_AXES = 8 };

/* Numbers in the machine's byte order. Axes are listed slowest first, so a volume is [z][y][x]. */
typedef struct {
    const void *values; /* the one whose indices are all 0 */
    const char *type;   /* "int8" to "int64", "uint8" to "uint64", "float32" or "float64" */
    int axis_count;
    size_t shape[MVRENDER_MAX_AXES];
    const ptrdiff_t *strides; /* in bytes, for each axis; or NULL if the values are packed */
    /* NULL, or three rows of four numbers that map a voxel's (x, y, z, 1) to RAS in millimetres.
     * The array is then taken as a medical scan. */
    const double *affine;
    bool is_on_device; /* `values` is CUDA memory */
    void *stream; /* the CUDA stream that writes it; NULL waits for all the runtime's streams */
} mvrender_array;

/* Lends an array to the context, for volumes with {"data": NAME}. Its values must stay valid until
 * it is replaced, or removed by an `array` of NULL, and no thread may write them during a call.
 * Call this again whenever they have changed. */
bool mvrender_set_array(mvrender_context *context, const char *name, const mvrender_array *array,
                        mvrender_error *error);

/* Whether some string in the scene is this name. If not, the array of that name may be removed. */
bool mvrender_names_array(const mvrender_context *context, const char *name);

/* Rows run from the top down. Colours are sRGB, and not multiplied by alpha. */
typedef struct {
    int width, height;
    int channels;  /* 3, or 4 if the background is not opaque */
    int bit_depth; /* 8, or 16 with the high byte first */
    double dpi;    /* 0 if the scene gives none */
    size_t stride; /* the bytes from the start of one row to that of the next */
    void *pixels;  /* the caller's */
} mvrender_picture;

/* The number of the scene's frames, which is 1 unless it has `frames`; 0 on failure. */
int mvrender_count_frames(mvrender_context *context, mvrender_error *error);

/* Loads a frame, counted from 0, and describes its picture, with the least stride and no pixels. */
bool mvrender_prepare(mvrender_context *context, int frame, mvrender_picture *picture,
                      mvrender_error *error);

/* These draw a frame, and load it first if need be. `picture` must be as mvrender_prepare describes
 * it, with pixels, and with any longer stride. A file appears whole or not at all. */
bool mvrender_render(mvrender_context *context, int frame, const mvrender_picture *picture,
                     mvrender_error *error);
bool mvrender_render_png(mvrender_context *context, int frame, const char *path,
                         mvrender_error *error);

/* A warning about the picture that was last prepared or drawn, or NULL if `index` is past the last.
 * It is valid until the next call of another function. */
const char *mvrender_remark(const mvrender_context *context, size_t index);

/* While a context is cancelled, loading and drawing stop early with MVRENDER_CANCELLED. Any thread
 * or signal handler may cancel it at any time. Undo that only between other calls. */
void mvrender_set_cancelled(mvrender_context *context, bool is_cancelled);

/* These encode a picture that has been drawn, to a file or to memory for mvrender_free. */
bool mvrender_write_png(const mvrender_picture *picture, const char *path, mvrender_error *error);
void *mvrender_encode_png(const mvrender_picture *picture, size_t *size, mvrender_error *error);
void mvrender_free(void *bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
