#include "host/driver.h"

#include <unistd.h>

#include "host/compiler.h"

#define MV_TABLE mv_driver
static const mv_symbol required[] = {MV_DRIVER_FUNCTIONS(MV_SYMBOL)};
static const mv_symbol for_references[] = {MV_REFERENCE_FUNCTIONS(MV_SYMBOL)};

bool mv_driver_check(const mv_driver *driver, CUresult result, const char *call, mv_error *error) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *reason = NULL;
    driver->cuGetErrorString(result, &reason);
    return mv_fail_machine(error, "%s: %s (CUDA error %d)", call, reason ? reason : "failed",
                           (int)result);
}

static bool load(mv_driver *driver, mv_error *error) {
    void *library = mv_library_open("libcuda.so.1", error);
    if (!library)
        return mv_context(error, "no NVIDIA driver is installed");
    mv_error ignored;
    driver->has_references =
        mv_library_bind(library, for_references, MV_COUNT(for_references), driver, &ignored);
    return mv_library_bind(library, required, MV_COUNT(required), driver, error) ||
           mv_context(error, "the NVIDIA driver is too old");
}

bool mv_driver_open(mv_driver *driver, mv_error *error) {
    return load(driver, error) && MV_CALL(driver, error, cuInit, 0) &&
           MV_CALL(driver, error, cuDeviceGetCount, &driver->device_count) &&
           (driver->device_count > 0 || mv_fail_machine(error, "the driver finds no GPU"));
}

bool mv_cuda_has_device(void) {
    mv_driver driver;
    mv_error ignored;
    if (!load(&driver, &ignored))
        return access("/dev/nvidiactl", F_OK) == 0;
    CUresult result = driver.cuInit(0);
    return result != CUDA_ERROR_NO_DEVICE && result != CUDA_ERROR_STUB_LIBRARY;
}

bool mv_driver_describe(const mv_driver *driver, int index, CUdevice *device, mv_gpu_info *gpu,
                        mv_error *error) {
    if (index >= driver->device_count)
        return mv_fail(error, "--device %d: the GPUs here are numbered 0 to %d", index,
                       driver->device_count - 1);
    gpu->index = index;
    return MV_CALL(driver, error, cuDriverGetVersion, &gpu->driver_version) &&
           MV_CALL(driver, error, cuDeviceGet, device, index) &&
           MV_CALL(driver, error, cuDeviceGetName, gpu->name, sizeof gpu->name, *device) &&
           MV_CALL(driver, error, cuDeviceTotalMem, &gpu->bytes, *device) &&
           MV_CALL(driver, error, cuDeviceGetAttribute, &gpu->major,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, *device) &&
           MV_CALL(driver, error, cuDeviceGetAttribute, &gpu->minor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, *device);
}

bool mv_cuda_list_devices(void (*found)(const mv_gpu_info *gpu), mv_error *error) {
    mv_driver driver;
    if (!mv_driver_open(&driver, error))
        return false;
    for (int index = 0; index < driver.device_count; index++) {
        CUdevice device;
        mv_gpu_info gpu;
        if (!mv_driver_describe(&driver, index, &device, &gpu, error))
            return false;
        found(&gpu);
    }
    return mv_compiler_is_present(error);
}
