#include "host/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

#include "host/gpu.h"

/* Early releases of nvJitLink export only names with a version suffix, and later releases still
 * have those names. */
#define LINKER_SYMBOL_12(name) {"__" #name "_12_0", offsetof(mv_toolkit, name)},
#define LINKER_SYMBOL_13(name) {"__" #name "_13_0", offsetof(mv_toolkit, name)},

#define MV_FUNCTION_TABLE mv_toolkit
static const mv_symbol nvrtc_symbols[] = {MV_NVRTC_FUNCTIONS(MV_SYMBOL)};
static const mv_symbol linker_symbols_12[] = {MV_LINKER_FUNCTIONS(LINKER_SYMBOL_12)};
static const mv_symbol linker_symbols_13[] = {MV_LINKER_FUNCTIONS(LINKER_SYMBOL_13)};

typedef struct {
    int major, oldest_architecture;
    const char *nvrtc, *linker;
    const mv_symbol *linker_symbols;
    const char *packages; /* in NVIDIA's repositories */
} release;

static const release newest_first[] = {
    {13, 75, "libnvrtc.so.13", "libnvJitLink.so.13", linker_symbols_13,
     "cuda-nvrtc-13-0 and libnvjitlink-13-0"},
    {12, 50, "libnvrtc.so.12", "libnvJitLink.so.12", linker_symbols_12,
     "cuda-nvrtc-12-9 and libnvjitlink-12-9"},
};

enum { RELEASES = MV_COUNT(newest_first) };

const char *mv_toolkit_folders(void) {
    const char *chosen = getenv("MVRENDER_TOOLKIT");
    return chosen && *chosen ? chosen : MV_TOOLKIT_FOLDERS;
}

static bool has_dropped_gpu(const release *cuda, mv_target target) {
    return target.architecture && target.architecture < cuda->oldest_architecture;
}

static bool is_newer_than_driver(const release *cuda, mv_target target) {
    return target.driver_version && cuda->major > target.driver_version / 1000;
}

static bool load_nvrtc(mv_toolkit *toolkit, const release *cuda, mv_error *error) {
    void *library = mv_library_open(mv_toolkit_folders(), cuda->nvrtc, error);
    if (!library ||
        !mv_library_bind(library, nvrtc_symbols, MV_COUNT(nvrtc_symbols), toolkit, error))
        return false;
    int major, minor;
    if (toolkit->nvrtcVersion(&major, &minor) != NVRTC_SUCCESS)
        return mv_fail_machine(error, "%s does not tell its version", cuda->nvrtc);
    toolkit->version = 1000 * major + 10 * minor;
    /* NVRTC loads its builtins library from the system's search path, to which some releases do not
     * add their own folder. Loading the library here first lets NVRTC find it. */
    char builtins[64];
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
    mv_error ignored;
    mv_library_open(mv_toolkit_folders(), builtins, &ignored);
    return true;
}

static bool choose_architecture(mv_toolkit *toolkit, int wanted, mv_error *error) {
    int count = 0, known[256] = {0};
    if (toolkit->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS ||
        count > (int)MV_COUNT(known) || toolkit->nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return mv_fail_machine(error, "NVRTC does not list its architectures");
    toolkit->architecture = known[0];
    for (int i = 0; i < count && known[i] <= wanted; i++)
        toolkit->architecture = known[i];
    return true;
}

/* Releases before 12.3 do not report their version, and count as the first release of their major
 * version. */
static int linker_version(void *library, const release *cuda) {
    static const mv_symbol symbol = {"nvJitLinkVersion", 0};
    nvJitLinkResult (*get_version)(unsigned *major, unsigned *minor);
    unsigned major, minor;
    mv_error ignored;
    return mv_library_bind(library, &symbol, 1, (void *)&get_version, &ignored) &&
                   get_version(&major, &minor) == NVJITLINK_SUCCESS
               ? (int)(1000 * major + 10 * minor)
               : 1000 * cuda->major;
}

/* Returns mv_toolkit's why_not_linked. A driver runs cubins of its own major version or older, and
 * nvJitLink reads no PTX that is newer than itself. */
static const char *load_linker(mv_toolkit *toolkit, const release *cuda, mv_target target) {
    if (toolkit->architecture != target.architecture)
        return "the GPU is newer than NVRTC";
    if (is_newer_than_driver(cuda, target))
        return "it is older than NVRTC";
    mv_error ignored;
    void *library = mv_library_open(mv_toolkit_folders(), cuda->linker, &ignored);
    if (!library || !mv_library_bind(library, cuda->linker_symbols, MV_COUNT(linker_symbols_12),
                                     toolkit, &ignored))
        return "nvJitLink is not installed";
    return linker_version(library, cuda) < toolkit->version ? "nvJitLink is older than NVRTC"
                                                            : NULL;
}

/* The index of the newest release that is no newer than the driver and still supports the GPU; or
 * else of the oldest release. */
static size_t best_release(mv_target target) {
    size_t best = 0;
    while (best < RELEASES - 1 && (is_newer_than_driver(&newest_first[best], target) ||
                                   has_dropped_gpu(&newest_first[best], target)))
        best++;
    return best;
}

bool mv_toolkit_open(mv_toolkit *toolkit, mv_target target, mv_error *error) {
    size_t first = best_release(target);
    const release *best = &newest_first[first];
    if (has_dropped_gpu(best, target))
        return mv_fail_machine(
            error, "a GPU of compute capability %d.%d is too old: mvrender needs %d.0 or later",
            target.architecture / 10, target.architecture % 10, best->oldest_architecture / 10);
    mv_error why, ignored;
    for (size_t i = 0; i < RELEASES; i++) {
        const release *cuda = &newest_first[(first + i) % RELEASES];
        if (has_dropped_gpu(cuda, target) || !load_nvrtc(toolkit, cuda, i ? &ignored : &why))
            continue;
        if (!choose_architecture(toolkit, target.architecture, error))
            return false;
        toolkit->why_not_linked = load_linker(toolkit, cuda, target);
        return true;
    }
    return mv_fail_machine(
        error,
        "compiling the kernel needs NVRTC (%s); install CUDA Toolkit %d, or just "
        "NVIDIA's packages %s, or set MVRENDER_TOOLKIT to the folder that has %s",
        why.message, best->major, best->packages, best->nvrtc);
}

bool mv_cuda_find_compiler(const mv_gpu_info *gpu, mv_compiler_info *compiler, mv_error *error) {
    mv_toolkit toolkit;
    if (!mv_toolkit_open(&toolkit, (mv_target){10 * gpu->major + gpu->minor, gpu->driver_version},
                         error))
        return false;
    *compiler = (mv_compiler_info){toolkit.version, toolkit.why_not_linked};
    return true;
}
