#include "host/context.h"

#include <string.h>

bool mv_gpu_open(mv_gpu *gpu, int index, mv_error *error) {
    const mv_driver *driver = &gpu->driver;
    return mv_driver_open(&gpu->driver, error) &&
           mv_driver_describe(driver, index, &gpu->device, &gpu->info, error) &&
           MV_CALL(driver, error, cuCtxCreate_v2, &gpu->context, 0, gpu->device);
}

void mv_gpu_close(mv_gpu *gpu) {
    if (gpu->context)
        gpu->driver.cuCtxDestroy(gpu->context);
    gpu->context = NULL;
}

bool mv_gpu_check(mv_gpu *gpu, CUresult result, const char *call, mv_error *error) {
    gpu->ran_out |= result == CUDA_ERROR_OUT_OF_MEMORY;
    return mv_driver_check(&gpu->driver, result, call, error);
}

bool mv_gpu_account(mv_gpu *gpu, CUresult result, size_t bytes, mv_error *error) {
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        size_t free_bytes = 0, total_bytes;
        gpu->driver.cuMemGetInfo(&free_bytes, &total_bytes);
        gpu->ran_out = true;
        return mv_fail_machine(error,
                               "out of device memory: %zu more bytes were needed, and %zu "
                               "were free",
                               bytes, free_bytes);
    }
    if (!mv_driver_check(&gpu->driver, result, "allocating device memory", error))
        return false;
    gpu->used += bytes;
    gpu->peak = gpu->used > gpu->peak ? gpu->used : gpu->peak;
    return true;
}

bool mv_gpu_reserve(mv_gpu *gpu, mv_gpu_buffer *buffer, size_t size, bool on_host,
                    mv_error *error) {
    if (size <= buffer->size)
        return true;
    size += buffer->size ? size / 2 : 0;
    mv_gpu_free(gpu, buffer);
    mv_gpu_buffer made = {.size = size, .is_on_host = on_host || gpu->used + size > gpu->budget};
    CUdeviceptr address = 0;
    if (made.is_on_host && !MV_CALL(&gpu->driver, error, cuMemAllocHost, &made.address, size))
        return mv_error_context(error, "%zu bytes of pinned memory were needed", size);
    if (!made.is_on_host) {
        if (!mv_gpu_account(gpu, gpu->driver.cuMemAlloc(&address, size), size, error))
            return false;
        memcpy(&made.address, &address, sizeof made.address);
    }
    *buffer = made;
    return true;
}

bool mv_gpu_write(mv_gpu *gpu, const mv_gpu_buffer *buffer, size_t offset, const void *bytes,
                  size_t size, mv_error *error) {
    if (!buffer->is_on_host)
        return MV_CALL(&gpu->driver, error, cuMemcpyHtoD, (CUdeviceptr)buffer->address + offset,
                       bytes, size);
    memcpy((char *)buffer->address + offset, bytes, size);
    return true;
}

void mv_gpu_free(mv_gpu *gpu, mv_gpu_buffer *buffer) {
    if (buffer->is_on_host) {
        gpu->driver.cuMemFreeHost(buffer->address);
    } else if (buffer->address) {
        gpu->driver.cuMemFree((CUdeviceptr)buffer->address);
        gpu->used -= buffer->size;
    }
    *buffer = (mv_gpu_buffer){0};
}
