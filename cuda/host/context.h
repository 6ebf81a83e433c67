/* The CUDA context of one GPU, and the accounting of its memory against a budget. */
#ifndef MV_HOST_CONTEXT_H
#define MV_HOST_CONTEXT_H

#include "host/driver.h"

typedef struct {
    mv_driver driver;
    CUdevice device;
    CUcontext context;
    mv_gpu_info info;
    size_t budget, used, peak; /* bytes of device memory */
    bool ran_out;              /* the driver refused memory that the budget allowed */
} mv_gpu;

/* Memory that the kernel can address: device memory, or else page-locked host memory. */
typedef struct {
    void *address;
    size_t size;
    bool is_on_host;
} mv_gpu_buffer;

/* Close the GPU whether or not this worked. */
bool mv_gpu_open(mv_gpu *gpu, int index, mv_error *error);
void mv_gpu_close(mv_gpu *gpu);

/* Records an allocation of device memory for which the driver returned `result`. Success adds
 * `bytes` to `used`. Running out of memory sets `ran_out`. */
bool mv_gpu_account(mv_gpu *gpu, CUresult result, size_t bytes, mv_error *error);

/* As MV_CALL, but sets `ran_out` if memory runs out. This is for driver functions that allocate an
 * unknown amount of device memory, such as loading a module. */
bool mv_gpu_check(mv_gpu *gpu, CUresult result, const char *call, mv_error *error);
#define MV_ALLOCATING_CALL(gpu, error, function, ...)                                              \
    mv_gpu_check(gpu, (gpu)->driver.function(__VA_ARGS__), #function, error)

/* Makes the buffer at least `size` bytes long; growing it loses its contents. New memory is on the
 * host if `on_host` is set, or if the budget has no room. */
bool mv_gpu_reserve(mv_gpu *gpu, mv_gpu_buffer *buffer, size_t size, bool on_host, mv_error *error);
bool mv_gpu_write(mv_gpu *gpu, const mv_gpu_buffer *buffer, size_t offset, const void *bytes,
                  size_t size, mv_error *error);
void mv_gpu_free(mv_gpu *gpu, mv_gpu_buffer *buffer);

#endif
