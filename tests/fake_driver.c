/* Stands in for libcuda.so.1, to test the host's clean-up and messages without a GPU. It draws
 * nothing. Every handle is an allocation, so what is leaked or freed twice shows.
 *
 * FAKE_FAIL_AT   the call that fails, counted from 1; "fake: failed" is printed if it is reached.
 *                Calls that clean up are not counted
 * FAKE_STICKY    if set, all later calls fail too, as after a fault in a kernel
 * FAKE_FAIL      a function that always fails
 * FAKE_ERROR     the number that they fail with
 * FAKE_MEMORY    the bytes that it grants, though it reports a gibibyte as free
 * FAKE_TRACE     if set, it prints a line for each call
 * FAKE_IMAGE     a file for the text, or the first bytes, of what is loaded as a module
 * FAKE_DRIVER    its version: 12040 is CUDA 12.4
 * FAKE_ARCHITECTURE  the compute capability: 86 is 8.6 */
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONSTANT_BYTES = 64 << 10 };

enum { HEADER_WORDS = 2 }; /* before each block, which stays aligned to 16 bytes */

static atomic_long calls, live;
static atomic_size_t used;
/* With this model its first use allocates nothing, which fault_injection.c might refuse. */
static _Thread_local CUcontext current __attribute__((tls_model("initial-exec")));

static long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static CUresult answer(const char *name, long call) {
    if (getenv("FAKE_TRACE"))
        fprintf(stderr, "fake: call %ld %s\n", call, name);
    long at = setting("FAKE_FAIL_AT", LONG_MAX);
    const char *failing = getenv("FAKE_FAIL");
    if (call != at && !(calls >= at && getenv("FAKE_STICKY")) &&
        !(failing && strcmp(failing, name) == 0))
        return CUDA_SUCCESS;
    fprintf(stderr, "fake: failed %s\n", name);
    return (CUresult)setting("FAKE_ERROR", CUDA_ERROR_UNKNOWN);
}

#define step() answer(__func__, ++calls)
#define uncounted() answer(__func__, 0)

/* `handle` is the address of a pointer, or of an integer as wide. */
static CUresult take(CUresult result, void *handle, size_t bytes, size_t device_bytes) {
    if (result != CUDA_SUCCESS)
        return result;
    if (used + device_bytes > (size_t)setting("FAKE_MEMORY", 1L << 30))
        return CUDA_ERROR_OUT_OF_MEMORY;
    size_t *block = calloc(1, HEADER_WORDS * sizeof *block + bytes);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    used += *block = device_bytes;
    live++;
    block += HEADER_WORDS;
    memcpy(handle, (void *)&block, sizeof block);
    return CUDA_SUCCESS; // NOLINT(clang-analyzer-unix.Malloc): the handle holds it
}

static void *pointer(unsigned long long handle) {
    void *address;
    memcpy((void *)&address, &handle, sizeof address);
    return address;
}

static CUresult give(CUresult result, void *handle) {
    size_t *block = (size_t *)handle - HEADER_WORDS;
    used -= *block;
    live--;
    free(block);
    return result;
}

static CUresult retain(CUresult result, CUcontext *context) {
    if (result == CUDA_SUCCESS) {
        live++;
        *context = (CUcontext)&live;
    }
    return result;
}

__attribute__((destructor)) static void report(void) {
    if (live)
        fprintf(stderr, "fake: leaked %ld\n", live);
}

CUresult cuGetErrorString(CUresult result, const char **text) {
    *text = "a fake failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    int architecture = (int)setting("FAKE_ARCHITECTURE", 90);
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? architecture / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? architecture % 10
             : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 10
                                                                         : 16384;
    return step();
}

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    size_t bytes =
        shape->Format == CU_AD_FORMAT_UNSIGNED_INT8                                          ? 1
        : shape->Format == CU_AD_FORMAT_UNSIGNED_INT16 || shape->Format == CU_AD_FORMAT_HALF ? 2
                                                                                             : 4;
    bytes *= shape->Width * shape->Height * shape->Depth * shape->NumChannels;
    return take(step(), (void *)array, bytes, bytes);
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *copy) {
    bool is_from_host = copy->srcMemoryType == CU_MEMORYTYPE_HOST;
    const char *from = is_from_host ? copy->srcHost : pointer(copy->srcDevice);
    for (size_t z = 0; z < copy->Depth; z++)
        for (size_t y = 0; y < copy->Height; y++)
            memcpy((char *)copy->dstArray +
                       ((copy->dstZ + z) * copy->Height + y) * copy->WidthInBytes,
                   from + (z * copy->srcHeight + y) * copy->srcPitch, copy->WidthInBytes);
    return is_from_host ? step() : answer("cuMemcpy3D on the device", ++calls);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
    for (size_t y = 0; y < copy->Height; y++)
        memcpy((char *)copy->dstHost + y * copy->dstPitch,
               (char *)pointer(copy->srcDevice) + y * copy->srcPitch, copy->WidthInBytes);
    return step();
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    const char *path = getenv("FAKE_IMAGE");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fputs(image, file);
        fclose(file);
    }
    return take(step(), (void *)module, CONSTANT_BYTES, 0);
}

#define FAKE(name, parameters, result)                                                             \
    CUresult name parameters {                                                                     \
        return result;                                                                             \
    }

/* clang-format off */
FAKE(cuInit, (unsigned flags), step())
FAKE(cuDriverGetVersion, (int *version), (*version = (int)setting("FAKE_DRIVER", 13000), step()))
FAKE(cuDeviceGetCount, (int *count), (*count = 1, step()))
FAKE(cuDeviceGet, (CUdevice *device, int index), (*device = index, step()))
FAKE(cuDeviceGetName, (char *name, int size, CUdevice device), (snprintf(name, (size_t)size, "Fake"), step()))
FAKE(cuDeviceTotalMem, (size_t *bytes, CUdevice device), (*bytes = 1 << 30, step()))
FAKE(cuCtxCreate_v2, (CUcontext *made, unsigned flags, CUdevice device), take(step(), (void *)made, 0, 0))
FAKE(cuCtxDestroy, (CUcontext context), give(uncounted(), context))
FAKE(cuCtxSetCurrent, (CUcontext context), (current = context, uncounted()))
FAKE(cuCtxGetCurrent, (CUcontext *context), (*context = current, uncounted()))
FAKE(cuCtxSynchronize, (void), step())
FAKE(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), retain(step(), context))
FAKE(cuDevicePrimaryCtxRelease, (CUdevice device), ((void)live--, uncounted()))
FAKE(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, CUdeviceptr address), (*(int *)value = 0, step()))
FAKE(cuMemHostAlloc, (void **address, size_t bytes, unsigned flags), take(step(), (void *)address, bytes, 0))
FAKE(cuMemcpyDtoH, (void *to, CUdeviceptr from, size_t bytes), (memcpy(to, pointer(from), bytes), step()))
FAKE(cuModuleUnload, (CUmodule module), give(uncounted(), module))
FAKE(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name), step())
FAKE(cuMemGetInfo, (size_t *free_bytes, size_t *total), (*free_bytes = *total = 1 << 30, step()))
FAKE(cuMemAlloc, (CUdeviceptr *address, size_t bytes), take(step(), address, bytes, bytes))
FAKE(cuMemFree, (CUdeviceptr address), give(uncounted(), pointer(address)))
FAKE(cuMemAllocHost, (void **address, size_t bytes), take(step(), (void *)address, bytes, 0))
FAKE(cuMemFreeHost, (void *address), give(uncounted(), address))
FAKE(cuMemcpyHtoD, (CUdeviceptr to, const void *from, size_t bytes), (memcpy(pointer(to), from, bytes), step()))
FAKE(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t bytes, CUstream stream), (memcpy(pointer(to), from, bytes), step()))
FAKE(cuModuleGetGlobal, (CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name), (*address = (CUdeviceptr)module, step()))
FAKE(cuArrayDestroy, (CUarray array), give(uncounted(), array))
FAKE(cuTexObjectCreate, (CUtexObject *object, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampler, const CUDA_RESOURCE_VIEW_DESC *view), take(step(), object, 0, 0))
FAKE(cuTexObjectDestroy, (CUtexObject object), give(uncounted(), pointer(object)))
FAKE(cuStreamCreate, (CUstream *stream, unsigned flags), take(step(), (void *)stream, 0, 0))
FAKE(cuStreamDestroy, (CUstream stream), give(uncounted(), stream))
FAKE(cuStreamSynchronize, (CUstream stream), step())
FAKE(cuLaunchKernel, (CUfunction function, unsigned x, unsigned y, unsigned z, unsigned i, unsigned j, unsigned k, unsigned shared, CUstream stream, void **parameters, void **extra), step())
#ifndef WITHOUT_REFERENCES
FAKE(cuModuleGetTexRef, (CUtexref *reference, CUmodule module, const char *name), (*reference = NULL, step()))
FAKE(cuTexRefSetArray, (CUtexref reference, CUarray array, unsigned flags), step())
FAKE(cuTexRefSetFilterMode, (CUtexref reference, CUfilter_mode mode), step())
FAKE(cuTexRefSetAddressMode, (CUtexref reference, int axis, CUaddress_mode mode), step())
FAKE(cuTexRefSetFlags, (CUtexref reference, unsigned flags), step())
#endif
/* clang-format on */
