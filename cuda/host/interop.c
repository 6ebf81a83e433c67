#include "host/interop.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "host/driver.h"

static bool find_loaded_driver(mv_cuda_caller *caller) {
    static const mv_symbol symbols[] = {{"cuCtxGetCurrent", offsetof(mv_cuda_caller, get_current)},
                                        {"cuCtxSetCurrent", offsetof(mv_cuda_caller, set_current)}};
    if (caller->set_current)
        return true;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    mv_error ignored;
    return library && mv_library_bind(library, symbols, MV_COUNT(symbols), caller, &ignored);
}

void *mv_cuda_current_context(mv_cuda_caller *caller) {
    void *context = NULL;
    return find_loaded_driver(caller) && caller->get_current(&context) == CUDA_SUCCESS ? context
                                                                                       : NULL;
}

void mv_cuda_restore_context(mv_cuda_caller *caller, void *context) {
    if (mv_cuda_current_context(caller) != context)
        caller->set_current(context);
}

struct mv_mirror {
    mv_driver driver;
    CUdevice device;
    CUcontext primary; /* the device's, which CUDA's runtime works in; NULL until it is retained */
    uint8_t *bytes;
    size_t capacity;
};

static void free_bytes(mv_mirror *mirror) {
    if (mirror->bytes)
        mirror->driver.cuMemFreeHost(mirror->bytes);
    mirror->bytes = NULL;
    mirror->capacity = 0;
}

static void leave_device(mv_mirror *mirror) {
    if (!mirror->primary)
        return;
    mirror->driver.cuCtxSetCurrent(mirror->primary);
    free_bytes(mirror);
    mirror->driver.cuDevicePrimaryCtxRelease(mirror->device);
    mirror->primary = NULL;
}

/* Makes the primary context of the GPU that holds `address` current. */
static bool enter_device(mv_mirror *mirror, CUdeviceptr address, mv_error *error) {
    const mv_driver *driver = &mirror->driver;
    int index;
    CUdevice device;
    CUresult result =
        driver->cuPointerGetAttribute(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return mv_fail(error, "its values are said to be on a GPU, but CUDA does not know them");
    if (!mv_driver_check(driver, result, "cuPointerGetAttribute", error) ||
        !MV_CALL(driver, error, cuDeviceGet, &device, index))
        return false;
    if (device != mirror->device)
        leave_device(mirror);
    mirror->device = device;
    return (mirror->primary ||
            MV_CALL(driver, error, cuDevicePrimaryCtxRetain, &mirror->primary, device)) &&
           MV_CALL(driver, error, cuCtxSetCurrent, mirror->primary);
}

static bool reserve(mv_mirror *mirror, size_t size, mv_error *error) {
    if (size <= mirror->capacity)
        return true;
    free_bytes(mirror);
    void *bytes;
    if (!MV_CALL(&mirror->driver, error, cuMemHostAlloc, &bytes, size, CU_MEMHOSTALLOC_PORTABLE))
        return mv_error_context(error, "%zu bytes of pinned memory were needed", size);
    mirror->bytes = bytes;
    mirror->capacity = size;
    return true;
}

static mv_mirror *create_mirror(mv_error *error) {
    mv_mirror *mirror = mv_alloc(1, sizeof *mirror, error);
    if (mirror && mv_driver_open(&mirror->driver, error))
        return mirror;
    free(mirror);
    return NULL;
}

bool mv_mirror_fill(mv_mirror **mirror, mv_named_array *array, void *stream, mv_error *error) {
    if (!*mirror && !(*mirror = create_mirror(error)))
        return false;
    const mv_driver *driver = &(*mirror)->driver;
    ptrdiff_t first;
    size_t size = mv_array_span(array, &first);
    CUdeviceptr source = (uintptr_t)array->values + (uintptr_t)first;
    /* Voxels that end with a page would be copied again, so those start further into the mirror. */
    enum { SHIFT = 256, LEAST_PAGE = 4096 };
    size_t shift = (size - 1) % LEAST_PAGE + MV_BUFFER_SLACK < LEAST_PAGE ? 0 : SHIFT;
    if (!enter_device(*mirror, source, error) ||
        !reserve(*mirror, shift + size + MV_BUFFER_SLACK, error) ||
        !(stream
              ? MV_CALL(driver, error, cuStreamSynchronize, stream)
              : mv_driver_check(driver, driver->cuCtxSynchronize(), "cuCtxSynchronize", error)) ||
        !MV_CALL(driver, error, cuMemcpyDtoH, (*mirror)->bytes + shift, source, size))
        return false;
    array->device_values = (uintptr_t)array->values;
    array->values = (*mirror)->bytes + shift - first;
    return true;
}

void mv_mirror_destroy(mv_mirror *mirror) {
    if (mirror)
        leave_device(mirror);
    free(mirror);
}
