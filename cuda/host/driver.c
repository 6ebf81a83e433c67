#include "host/driver.h"

#include <stdatomic.h>
#include <unistd.h>

enum { OLDEST_DRIVER = 12000 };
#define GET_A_DRIVER "install NVIDIA's driver, version 525 or later"

#define MV_FUNCTION_TABLE mv_driver
static const mv_symbol required[] = {MV_DRIVER_FUNCTIONS(MV_SYMBOL)};
static const mv_symbol for_references[] = {MV_REFERENCE_FUNCTIONS(MV_SYMBOL)};

static atomic_bool is_lost;

/* Sticky errors: after one of these, says cuda.h, the process must be restarted before it can use
 * CUDA again. They are given by number, since older headers lack some of the names. */
static bool is_sticky(CUresult result) {
    static const int sticky[] = {226, 700, 702, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (size_t i = 0; i < MV_COUNT(sticky); i++)
        if ((int)result == sticky[i])
            return true;
    return false;
}

bool mv_cuda_is_lost(void) {
    return is_lost;
}

bool mv_driver_check(const mv_driver *driver, CUresult result, const char *call, mv_error *error) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *reason = NULL;
    driver->cuGetErrorString(result, &reason);
    if (is_sticky(result))
        is_lost = true;
    return mv_fail_machine(error, "%s: %s (CUDA error %d)%s", call, reason ? reason : "failed",
                           (int)result,
                           is_sticky(result) ? "; only a new process can use CUDA again" : "");
}

static bool load(mv_driver *driver, mv_error *error) {
    mv_error why;
    void *library = mv_library_open("", "libcuda.so.1", &why);
    if (!library)
        return mv_fail_machine(
            error,
            "no NVIDIA driver is installed (%s); " GET_A_DRIVER
            ", or start this container with its GPUs, as by docker run --gpus all",
            why.message);
    driver->has_references =
        mv_library_bind(library, for_references, MV_COUNT(for_references), driver, &why);
    return mv_library_bind(library, required, MV_COUNT(required), driver, &why) ||
           mv_fail_machine(error, "the NVIDIA driver is too old (%s); " GET_A_DRIVER, why.message);
}

static bool check_version(mv_driver *driver, mv_error *error) {
    return MV_CALL(driver, error, cuDriverGetVersion, &driver->version) &&
           (driver->version >= OLDEST_DRIVER ||
            mv_fail_machine(error,
                            "the NVIDIA driver is too old (it is for CUDA %d.%d); " GET_A_DRIVER,
                            driver->version / 1000, driver->version % 1000 / 10));
}

static bool start(const mv_driver *driver, mv_error *error) {
    CUresult result = driver->cuInit(0);
    const char *advice =
        result == CUDA_ERROR_NO_DEVICE ? "the driver finds no GPU; see what nvidia-smi lists, and "
                                         "whether CUDA_VISIBLE_DEVICES hides it"
        : result == CUDA_ERROR_STUB_LIBRARY ? "libcuda.so.1 is the toolkit's stub; take its folder "
                                              "out of LD_LIBRARY_PATH, and " GET_A_DRIVER
        : result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
            ? "the driver's library and its kernel module differ; after an update, reboot"
            : NULL;
    return advice ? mv_fail_machine(error, "%s (CUDA error %d)", advice, (int)result)
                  : mv_driver_check(driver, result, "cuInit", error);
}

bool mv_driver_open(mv_driver *driver, mv_error *error) {
    return load(driver, error) && start(driver, error) && check_version(driver, error) &&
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
    gpu->driver_version = driver->version;
    return MV_CALL(driver, error, cuDeviceGet, device, index) &&
           MV_CALL(driver, error, cuDeviceGetName, gpu->name, sizeof gpu->name, *device) &&
           MV_CALL(driver, error, cuDeviceTotalMem, &gpu->bytes, *device) &&
           MV_CALL(driver, error, cuDeviceGetAttribute, &gpu->multiprocessors,
                   CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, *device) &&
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
    return true;
}
