#include "host/compiler.h"

#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "host/library.h"

enum { TOOLKIT_MAJOR = CUDA_VERSION / 1000 };

#define NVRTC_FUNCTIONS(ROW)                                                                       \
    ROW(nvrtcGetErrorString)                                                                       \
    ROW(nvrtcGetNumSupportedArchs)                                                                 \
    ROW(nvrtcGetSupportedArchs)                                                                    \
    ROW(nvrtcCreateProgram)                                                                        \
    ROW(nvrtcDestroyProgram)                                                                       \
    ROW(nvrtcCompileProgram)                                                                       \
    ROW(nvrtcGetProgramLogSize)                                                                    \
    ROW(nvrtcGetProgramLog)                                                                        \
    ROW(nvrtcGetPTXSize)                                                                           \
    ROW(nvrtcGetPTX)

#define LINKER_FUNCTIONS(ROW)                                                                      \
    ROW(nvJitLinkCreate)                                                                           \
    ROW(nvJitLinkDestroy)                                                                          \
    ROW(nvJitLinkAddData)                                                                          \
    ROW(nvJitLinkComplete)                                                                         \
    ROW(nvJitLinkGetErrorLogSize)                                                                  \
    ROW(nvJitLinkGetErrorLog)                                                                      \
    ROW(nvJitLinkGetLinkedCubinSize)                                                               \
    ROW(nvJitLinkGetLinkedCubin)

typedef struct {
    NVRTC_FUNCTIONS(MV_FUNCTION_POINTER)
    LINKER_FUNCTIONS(MV_FUNCTION_POINTER)
} toolkit;

/* Early releases of nvJitLink export only names with a version, and every release has these. */
#if CUDA_VERSION < 13000
#define LINKER_SYMBOL(name) {"__" #name "_12_0", offsetof(toolkit, name)},
#else
#define LINKER_SYMBOL MV_SYMBOL
#endif

/* Later toolkits would start the driver, to keep a second cache of their own; and they can make the
 * switch over textures one jump, in place of a tree of comparisons. */
#if CUDA_VERSION < 13000
#define UNCACHED
#define JUMP_TABLES
#else
#define UNCACHED "-no-cache",
#define JUMP_TABLES "--jump-table-density=10",
#endif

#define MV_TABLE toolkit
static const mv_symbol nvrtc_symbols[] = {NVRTC_FUNCTIONS(MV_SYMBOL)};
static const mv_symbol linker_symbols[] = {LINKER_FUNCTIONS(LINKER_SYMBOL)};

static bool load(const char *stem, const mv_symbol *symbols, size_t count, toolkit *tools,
                 mv_error *error) {
    char name[64];
    snprintf(name, sizeof name, "lib%s.so.%d", stem, TOOLKIT_MAJOR);
    void *library = mv_library_open(name, error);
    return (library && mv_library_bind(library, symbols, count, tools, error)) ||
           mv_context(error, "compiling the kernel needs the libraries of CUDA Toolkit %d",
                      TOOLKIT_MAJOR);
}

static bool load_nvrtc(toolkit *tools, mv_error *error) {
    return load("nvrtc", nvrtc_symbols, MV_COUNT(nvrtc_symbols), tools, error);
}

static bool load_linker(toolkit *tools, mv_error *error) {
    return load("nvJitLink", linker_symbols, MV_COUNT(linker_symbols), tools, error);
}

bool mv_compiler_is_present(mv_error *error) {
    toolkit tools;
    return load_nvrtc(&tools, error) && load_linker(&tools, error);
}

/* Exact code keeps NVRTC's defaults: denormals, and correctly rounded division and roots. */
static const char *maths_option(const mv_recipe *recipe) {
    return recipe->is_exact ? "--fmad=false" : "--use_fast_math";
}

char *mv_recipe_key(const mv_recipe *recipe, mv_error *error) {
    return mv_format(error, "mvrender " MV_VERSION " CUDA %d sm_%d %s\n%s", CUDA_VERSION,
                     recipe->architecture, maths_option(recipe), recipe->source);
}

/* The newest architecture that NVRTC knows and the GPU runs. */
static bool choose_architecture(const toolkit *tools, int wanted, int *chosen, mv_error *error) {
    int count = 0, known[256] = {0};
    if (tools->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > (int)MV_COUNT(known) ||
        tools->nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return mv_fail_machine(error, "NVRTC does not list its architectures");
    *chosen = known[0];
    for (int i = 0; i < count && known[i] <= wanted; i++)
        *chosen = known[i];
    return !wanted || *chosen <= wanted ||
           mv_fail_machine(error, "CUDA %d has dropped GPUs of compute capability %d.%d",
                           TOOLKIT_MAJOR, wanted / 10, wanted % 10);
}

static bool create_code(mv_code *code, size_t size, mv_error *error) {
    *code = (mv_code){mv_alloc(size + 1, 1, error), size};
    return code->bytes != NULL;
}

static bool fail_nvrtc(const toolkit *tools, nvrtcProgram program, nvrtcResult result,
                       mv_error *error) {
    size_t size = 0;
    mv_code log;
    if (program)
        tools->nvrtcGetProgramLogSize(program, &size);
    if (!create_code(&log, size, error))
        return false;
    if (size)
        tools->nvrtcGetProgramLog(program, log.bytes);
    mv_error_set(error, MV_MACHINE_FAILED, "%s %s", tools->nvrtcGetErrorString(result), log.bytes);
    free(log.bytes);
    return false;
}

static bool run_nvrtc(const toolkit *tools, const mv_recipe *recipe, int architecture, mv_code *ptx,
                      mv_error *error) {
    char target[32];
    snprintf(target, sizeof target, "-arch=compute_%d", architecture);
    const char *options[] = {target, maths_option(recipe), UNCACHED JUMP_TABLES "-w"};
    nvrtcProgram program = NULL;
    size_t size = 0;
    nvrtcResult result =
        tools->nvrtcCreateProgram(&program, recipe->source, "mvrender.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = tools->nvrtcCompileProgram(program, MV_COUNT(options), options);
    if (result == NVRTC_SUCCESS)
        result = tools->nvrtcGetPTXSize(program, &size);
    if (result == NVRTC_SUCCESS && create_code(ptx, size, error))
        result = tools->nvrtcGetPTX(program, ptx->bytes);
    bool ok =
        result == NVRTC_SUCCESS ? ptx->bytes != NULL : fail_nvrtc(tools, program, result, error);
    if (program)
        tools->nvrtcDestroyProgram(&program);
    return ok;
}

/* CUDA C++ can no longer declare a texture reference, and NVRTC drops assembly at file scope. PTX
 * still has them, so they go in here. */
static bool declare_references(const char *bare, size_t count, mv_code *ptx, mv_error *error) {
    static const char anchor[] = ".address_size 64\n";
    const char *place = strstr(bare, anchor);
    if (!place)
        return mv_fail_machine(error, "NVRTC's PTX has no .address_size line");
    place += strlen(anchor);
    size_t room = strlen(bare) + 32 * count + 1;
    if (!create_code(ptx, room, error))
        return false;
    int used = snprintf(ptx->bytes, room, "%.*s", (int)(place - bare), bare);
    for (size_t i = 0; i < count; i++)
        used += snprintf(ptx->bytes + used, room - (size_t)used, ".global .texref tex%zu;\n", i);
    used += snprintf(ptx->bytes + used, room - (size_t)used, "%s", place);
    ptx->size = (size_t)used;
    return true;
}

static bool make_ptx(const mv_recipe *recipe, int *architecture, mv_code *ptx, mv_error *error) {
    toolkit tools;
    mv_code bare = {0};
    bool ok = load_nvrtc(&tools, error) &&
              choose_architecture(&tools, recipe->architecture, architecture, error) &&
              run_nvrtc(&tools, recipe, *architecture, &bare, error) &&
              declare_references(bare.bytes, recipe->reference_count, ptx, error);
    free(bare.bytes);
    return ok;
}

bool mv_compile_to_ptx(const mv_recipe *recipe, mv_code *ptx, mv_error *error) {
    int architecture;
    return make_ptx(recipe, &architecture, ptx, error);
}

static bool fail_linker(const toolkit *tools, nvJitLinkHandle linker, nvJitLinkResult result,
                        mv_error *error) {
    size_t size = 0;
    mv_code log;
    if (linker)
        tools->nvJitLinkGetErrorLogSize(linker, &size);
    if (!create_code(&log, size, error))
        return false;
    if (size)
        tools->nvJitLinkGetErrorLog(linker, log.bytes);
    mv_error_set(error, MV_MACHINE_FAILED, "nvJitLink error %d %s", (int)result, log.bytes);
    free(log.bytes);
    return false;
}

/* Done here because a driver refuses PTX from a toolkit newer than itself. */
static bool assemble(const mv_code *ptx, int architecture, mv_code *cubin, mv_error *error) {
    toolkit tools;
    if (!load_linker(&tools, error))
        return false;
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    const char *options[] = {UNCACHED target};
    nvJitLinkHandle linker = NULL;
    size_t size = 0;
    nvJitLinkResult result = tools.nvJitLinkCreate(&linker, MV_COUNT(options), options);
    if (result == NVJITLINK_SUCCESS)
        result = tools.nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, ptx->bytes, ptx->size + 1,
                                        "mvrender.ptx");
    if (result == NVJITLINK_SUCCESS)
        result = tools.nvJitLinkComplete(linker);
    if (result == NVJITLINK_SUCCESS)
        result = tools.nvJitLinkGetLinkedCubinSize(linker, &size);
    if (result == NVJITLINK_SUCCESS && create_code(cubin, size, error))
        result = tools.nvJitLinkGetLinkedCubin(linker, cubin->bytes);
    bool ok = result == NVJITLINK_SUCCESS ? cubin->bytes != NULL
                                          : fail_linker(&tools, linker, result, error);
    if (linker)
        tools.nvJitLinkDestroy(&linker);
    return ok;
}

bool mv_compile(const mv_recipe *recipe, mv_code *code, mv_error *error) {
    int architecture;
    if (!make_ptx(recipe, &architecture, code, error))
        return false;
    if (architecture != recipe->architecture)
        return true;
    mv_code ptx = *code;
    *code = (mv_code){0};
    bool ok = assemble(&ptx, architecture, code, error);
    free(ptx.bytes);
    return ok;
}
