/* The CUDA driver, loaded at run time. */
#ifndef MV_HOST_DRIVER_H
#define MV_HOST_DRIVER_H

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include "base/library.h"
#include "host/gpu.h"

/* Every driver exports this function, but CUDA 13's header declares only a newer form that older
 * drivers lack. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

#define MV_DRIVER_FUNCTIONS(ROW)                                                                   \
    ROW(cuInit)                                                                                    \
    ROW(cuGetErrorString)                                                                          \
    ROW(cuDriverGetVersion)                                                                        \
    ROW(cuDeviceGetCount)                                                                          \
    ROW(cuDeviceGet)                                                                               \
    ROW(cuDeviceGetName)                                                                           \
    ROW(cuDeviceGetAttribute)                                                                      \
    ROW(cuDeviceTotalMem)                                                                          \
    ROW(cuCtxCreate_v2)                                                                            \
    ROW(cuCtxDestroy)                                                                              \
    ROW(cuCtxSynchronize)                                                                          \
    ROW(cuDevicePrimaryCtxRetain)                                                                  \
    ROW(cuDevicePrimaryCtxRelease)                                                                 \
    ROW(cuPointerGetAttribute)                                                                     \
    ROW(cuMemHostAlloc)                                                                            \
    ROW(cuMemcpyDtoH)                                                                              \
    ROW(cuCtxSetCurrent)                                                                           \
    ROW(cuModuleLoadData)                                                                          \
    ROW(cuModuleUnload)                                                                            \
    ROW(cuModuleGetFunction)                                                                       \
    ROW(cuModuleGetGlobal)                                                                         \
    ROW(cuMemGetInfo)                                                                              \
    ROW(cuMemAlloc)                                                                                \
    ROW(cuMemFree)                                                                                 \
    ROW(cuMemAllocHost)                                                                            \
    ROW(cuMemFreeHost)                                                                             \
    ROW(cuMemcpyHtoD)                                                                              \
    ROW(cuMemcpyHtoDAsync)                                                                         \
    ROW(cuMemcpy2DAsync)                                                                           \
    ROW(cuMemcpy3D)                                                                                \
    ROW(cuArray3DCreate)                                                                           \
    ROW(cuArrayDestroy)                                                                            \
    ROW(cuTexObjectCreate)                                                                         \
    ROW(cuTexObjectDestroy)                                                                        \
    ROW(cuStreamCreate)                                                                            \
    ROW(cuStreamDestroy)                                                                           \
    ROW(cuStreamSynchronize)                                                                       \
    ROW(cuLaunchKernel)

/* The functions for texture references are deprecated, so a later driver may lack them. */
#define MV_REFERENCE_FUNCTIONS(ROW)                                                                \
    ROW(cuModuleGetTexRef)                                                                         \
    ROW(cuTexRefSetArray)                                                                          \
    ROW(cuTexRefSetFilterMode)                                                                     \
    ROW(cuTexRefSetAddressMode)                                                                    \
    ROW(cuTexRefSetFlags)

typedef struct {
    MV_DRIVER_FUNCTIONS(MV_FUNCTION_POINTER)
    MV_REFERENCE_FUNCTIONS(MV_FUNCTION_POINTER)
    bool has_references;       /* the driver has all the functions for texture references */
    int version, device_count; /* version 12040 is CUDA 12.4 */
} mv_driver;

/* Loads and starts the driver. Fails if there is no GPU. */
bool mv_driver_open(mv_driver *driver, mv_error *error);

/* Gets the handle and the description of GPU number `index`. */
bool mv_driver_describe(const mv_driver *driver, int index, CUdevice *device, mv_gpu_info *gpu,
                        mv_error *error);

/* Turns a failed `result` into an error whose message names `call`. */
bool mv_driver_check(const mv_driver *driver, CUresult result, const char *call, mv_error *error);

/* Calls a driver function. On failure this is false, and the error has the function's name and the
 * driver's reason. */
#define MV_CALL(driver, error, function, ...)                                                      \
    mv_driver_check(driver, (driver)->function(__VA_ARGS__), #function, error)

#endif
