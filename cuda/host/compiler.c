#include "host/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "host/toolkit.h"

/* From HAS_JUMP_TABLES on, NVRTC can compile the switch over textures to a jump table in place of a
 * tree of comparisons. From HAS_OWN_CACHE on, the toolkit starts the driver to keep a cache of its
 * own, unless it is given -no-cache. */
enum { HAS_JUMP_TABLES = 12040, HAS_OWN_CACHE = 12090 };

/* Exact code keeps NVRTC's defaults: denormals, and correctly rounded division and roots. */
static const char *maths_option(const mv_kernel_spec *spec) {
    return spec->is_exact ? "--fmad=false" : "--use_fast_math";
}

char *mv_kernel_spec_key(const mv_kernel_spec *spec, mv_error *error) {
    return mv_format(error, "mvrender " MV_VERSION " driver %d sm_%d %s toolkit %s\n%s",
                     spec->driver_version, spec->architecture, maths_option(spec),
                     mv_toolkit_folders(), spec->source);
}

static bool create_code(mv_kernel_image *code, size_t size, mv_error *error) {
    *code = (mv_kernel_image){mv_alloc(size + 1, 1, error), size};
    return code->bytes != NULL;
}

static bool fail_nvrtc(const mv_toolkit *tools, nvrtcProgram program, nvrtcResult result,
                       mv_error *error) {
    size_t size = 0;
    mv_kernel_image log;
    if (program)
        tools->nvrtcGetProgramLogSize(program, &size);
    if (!create_code(&log, size, error))
        return false;
    if (size)
        tools->nvrtcGetProgramLog(program, log.bytes);
    mv_error_set(error, MV_MACHINE_FAILED, "NVRTC: %s %s", tools->nvrtcGetErrorString(result),
                 log.bytes);
    free(log.bytes);
    return false;
}

static bool run_nvrtc(const mv_toolkit *tools, const mv_kernel_spec *spec, mv_kernel_image *ptx,
                      mv_error *error) {
    char target[32];
    snprintf(target, sizeof target, "-arch=compute_%d", tools->architecture);
    const char *options[] = {target, maths_option(spec), "-w", "--jump-table-density=10",
                             "-no-cache"};
    int count = 3 + (tools->version >= HAS_JUMP_TABLES) + (tools->version >= HAS_OWN_CACHE);
    nvrtcProgram program = NULL;
    size_t size = 0;
    nvrtcResult result =
        tools->nvrtcCreateProgram(&program, spec->source, "mvrender.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = tools->nvrtcCompileProgram(program, count, options);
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

/* CUDA C++ can no longer declare a texture reference, and NVRTC drops inline assembly at file
 * scope. PTX still has texture references, so their declarations are inserted into the PTX here. */
static bool declare_references(const char *bare, size_t count, mv_kernel_image *ptx,
                               mv_error *error) {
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

static bool make_ptx(mv_toolkit *tools, const mv_kernel_spec *spec, mv_kernel_image *ptx,
                     mv_error *error) {
    mv_kernel_image bare = {0};
    bool ok =
        mv_toolkit_open(tools, (mv_target){spec->architecture, spec->driver_version}, error) &&
        run_nvrtc(tools, spec, &bare, error) &&
        declare_references(bare.bytes, spec->reference_count, ptx, error);
    free(bare.bytes);
    return ok;
}

bool mv_compile_to_ptx(const mv_kernel_spec *spec, mv_kernel_image *ptx, mv_error *error) {
    mv_toolkit tools;
    return make_ptx(&tools, spec, ptx, error);
}

/* Pragmas are only hints, and an older driver may not know any but "nounroll". */
static void drop_new_pragmas(char *ptx) {
    static const char kept[] = ".pragma \"nounroll\"";
    for (char *at = strstr(ptx, ".pragma "); at; at = strstr(at + 1, ".pragma "))
        if (strncmp(at, kept, strlen(kept)) != 0)
            memset(at, ' ', strcspn(at, "\n"));
}

/* A driver refuses PTX that states a version newer than its own, even though the kernel needs no
 * new instruction. So the stated version is lowered to the driver's. The driver still checks each
 * instruction against that version. */
static bool lower_ptx_version(mv_kernel_image *ptx, int driver_version, mv_error *error) {
    static const char anchor[] = "\n.version ";
    char *stated = strstr(ptx->bytes, anchor);
    if (!stated)
        return mv_fail_machine(error, "NVRTC's PTX has no .version line");
    stated += strlen(anchor);
    /* CUDA 12.0 has PTX 8.0, and so on; but 12.6 brought no new version. */
    int major = driver_version / 1000 - 4, minor = driver_version % 1000 / 10;
    minor -= major == 8 && minor >= 6;
    char known[32];
    size_t length = (size_t)snprintf(known, sizeof known, "%d.%d", major, minor);
    size_t room = strcspn(stated, "\n");
    if (length <= room) {
        memset(stated, ' ', room);
        memcpy(stated, known, length);
    }
    drop_new_pragmas(ptx->bytes);
    return true;
}

static bool fail_linker(const mv_toolkit *tools, nvJitLinkHandle linker, nvJitLinkResult result,
                        mv_error *error) {
    size_t size = 0;
    mv_kernel_image log;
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

static bool assemble(const mv_toolkit *tools, const mv_kernel_image *ptx, mv_kernel_image *cubin,
                     mv_error *error) {
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", tools->architecture);
    const char *options[] = {target, "-no-cache"};
    nvJitLinkHandle linker = NULL;
    size_t size = 0;
    nvJitLinkResult result =
        tools->nvJitLinkCreate(&linker, 1 + (tools->version >= HAS_OWN_CACHE), options);
    if (result == NVJITLINK_SUCCESS)
        result = tools->nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, ptx->bytes, ptx->size + 1,
                                         "mvrender.ptx");
    if (result == NVJITLINK_SUCCESS)
        result = tools->nvJitLinkComplete(linker);
    if (result == NVJITLINK_SUCCESS)
        result = tools->nvJitLinkGetLinkedCubinSize(linker, &size);
    if (result == NVJITLINK_SUCCESS && create_code(cubin, size, error))
        result = tools->nvJitLinkGetLinkedCubin(linker, cubin->bytes);
    bool ok = result == NVJITLINK_SUCCESS ? cubin->bytes != NULL
                                          : fail_linker(tools, linker, result, error);
    if (linker)
        tools->nvJitLinkDestroy(&linker);
    return ok;
}

bool mv_compile(const mv_kernel_spec *spec, mv_kernel_image *code, mv_error *error) {
    mv_toolkit tools;
    if (!make_ptx(&tools, spec, code, error))
        return false;
    if (tools.why_not_linked)
        return tools.version <= spec->driver_version ||
               lower_ptx_version(code, spec->driver_version, error);
    mv_kernel_image ptx = *code;
    *code = (mv_kernel_image){0};
    bool ok = assemble(&tools, &ptx, code, error);
    free(ptx.bytes);
    return ok;
}
