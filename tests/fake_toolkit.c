/* Stands in for libnvrtc and libnvJitLink of CUDA version MAJOR, and takes no time. Its PTX is a
 * head and the options; its cubin is the word "cubin" and that PTX.
 *
 * FAKE_FAIL          a function that always fails
 * FAKE_OLDER_LINKER  if set, nvJitLink 12 is a minor version behind NVRTC */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 1024, FAILURE = 6 };

static const char complaint[] = "a fake complaint";

static int step(const char *name) {
    const char *failing = getenv("FAKE_FAIL");
    if (!failing || strcmp(failing, name) != 0)
        return 0;
    fprintf(stderr, "fake: failed %s\n", name);
    return FAILURE;
}

static int create(char **text, int result) {
    *text = result ? NULL : calloc(1, TEXT_BYTES);
    return *text ? 0 : FAILURE;
}

static void append(char *text, const char *more) {
    size_t used = strlen(text);
    snprintf(text + used, TEXT_BYTES - used, "%s", more);
}

static void copy(char *to, const char *text) {
    memcpy(to, text, strlen(text) + 1);
}

static void compile(char *ptx, int count, const char *const *options) {
    append(ptx, MAJOR == 12 ? "//\n.version 8.4\n" : "//\n.version 9.0\n");
    append(ptx, ".address_size 64\n//");
    for (int i = 0; i < count; i++) {
        append(ptx, " ");
        append(ptx, options[i]);
    }
}

const char *nvrtcGetErrorString(int result) {
    return "a fake failure";
}

static const int architectures[] = {MAJOR == 12 ? 50 : 75, MAJOR == 12 ? 70 : 80, 86, 90};

#define FAKE(symbol, name, parameters, work)                                                       \
    int symbol parameters {                                                                        \
        int result = step(name);                                                                   \
        work;                                                                                      \
        return result;                                                                             \
    }
#define NVRTC(name, parameters, work) FAKE(name, #name, parameters, work)
#if MAJOR == 12
#define LINKER(name, parameters, work) FAKE(__##name##_12_0, #name, parameters, work)
#else
#define LINKER(name, parameters, work) FAKE(__##name##_13_0, #name, parameters, work)
#endif

/* clang-format off */
NVRTC(nvrtcVersion, (int *major, int *minor), (*major = MAJOR, *minor = MAJOR == 12 ? 4 : 0))
NVRTC(nvrtcGetNumSupportedArchs, (int *count), *count = sizeof architectures / sizeof(int))
NVRTC(nvrtcGetSupportedArchs, (int *known), memcpy(known, architectures, sizeof architectures))
NVRTC(nvrtcCreateProgram, (char **ptx, const char *source, const char *name, int count, void *headers, void *names), result = create(ptx, result))
NVRTC(nvrtcDestroyProgram, (char **ptx), free(*ptx))
NVRTC(nvrtcCompileProgram, (char *ptx, int count, const char *const *options), compile(ptx, count, options))
NVRTC(nvrtcGetProgramLogSize, (char *ptx, size_t *size), *size = sizeof complaint)
NVRTC(nvrtcGetProgramLog, (char *ptx, char *log), copy(log, complaint))
NVRTC(nvrtcGetPTXSize, (char *ptx, size_t *size), *size = strlen(ptx) + 1)
NVRTC(nvrtcGetPTX, (char *ptx, char *to), copy(to, ptx))
NVRTC(nvJitLinkVersion, (unsigned *major, unsigned *minor), (*major = MAJOR, *minor = MAJOR == 12 ? 4 - !!getenv("FAKE_OLDER_LINKER") : 0))
LINKER(nvJitLinkCreate, (char **cubin, unsigned count, const char **options), result = create(cubin, result))
LINKER(nvJitLinkDestroy, (char **cubin), free(*cubin))
LINKER(nvJitLinkAddData, (char *cubin, int kind, const char *ptx, size_t size, const char *name), (append(cubin, "cubin"), append(cubin, ptx)))
LINKER(nvJitLinkComplete, (char *cubin), )
LINKER(nvJitLinkGetErrorLogSize, (char *cubin, size_t *size), *size = sizeof complaint)
LINKER(nvJitLinkGetErrorLog, (char *cubin, char *log), copy(log, complaint))
LINKER(nvJitLinkGetLinkedCubinSize, (char *cubin, size_t *size), *size = strlen(cubin) + 1)
LINKER(nvJitLinkGetLinkedCubin, (char *cubin, char *to), copy(to, cubin))
/* clang-format on */
