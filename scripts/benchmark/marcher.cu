/* The GPU's baseline: a plain ray marcher for one volume, which marcher_peer.py drives. It has a
 * thread for each pixel, skips nothing, and looks each segment up in a pre-integrated table. */
#include <cuda_runtime.h>

enum { TABLE_SIDE = 256, BATCH = 4 };

/* All positions are in voxels. A ray's direction is corner + x * right + y * up. */
struct view {
    float3 eye, corner, right, up, size;
    float step, scale, offset; /* a texel's place in the table is texel * scale + offset */
    int width, height, is_shaded;
};

static cudaTextureObject_t voxels, table;
static uchar4 *pixels;

static __device__ float3 along(float3 from, float t, float3 by) {
    return {from.x + t * by.x, from.y + t * by.y, from.z + t * by.z};
}

static __device__ float dot(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static __device__ float at(cudaTextureObject_t texture, float3 point) {
    return tex3D<float>(texture, point.x, point.y, point.z);
}

static __device__ float difference(cudaTextureObject_t texture, float3 point, float3 axis) {
    return at(texture, along(point, 1, axis)) - at(texture, along(point, -1, axis));
}

static __device__ void clip(float eye, float direction, float size, float *enter, float *leave) {
    float low = -eye / direction, high = (size - eye) / direction;
    *enter = fmaxf(*enter, fminf(low, high));
    *leave = fminf(*leave, fmaxf(low, high));
}

static __global__ void march(view v, cudaTextureObject_t volume, cudaTextureObject_t segments,
                             uchar4 *out) {
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= v.width || y >= v.height)
        return;
    float3 ray = along(along(v.corner, x, v.right), y, v.up), color = {0, 0, 0};
    ray = along({0, 0, 0}, rsqrtf(dot(ray, ray)), ray);
    float t = 0, leave = 1e30f, transmittance = 1;
    clip(v.eye.x, ray.x, v.size.x, &t, &leave);
    clip(v.eye.y, ray.y, v.size.y, &t, &leave);
    clip(v.eye.z, ray.z, v.size.z, &t, &leave);
    float last = at(volume, along(v.eye, t, ray)) * v.scale + v.offset;
    while (t < leave && transmittance > 0.002f) {
        float places[BATCH];
        for (int i = 0; i < BATCH; i++)
            places[i] = at(volume, along(v.eye, t + (i + 1) * v.step, ray)) * v.scale + v.offset;
        for (int i = 0; i < BATCH; last = places[i++], t += v.step) {
            float4 segment = tex2D<float4>(segments, last, places[i]);
            if (segment.w <= 0 || t >= leave)
                continue;
            float tint = 1, highlight = 0;
            if (v.is_shaded) {
                float3 middle = along(v.eye, t + v.step / 2, ray);
                float3 gradient = {difference(volume, middle, {1, 0, 0}),
                                   difference(volume, middle, {0, 1, 0}),
                                   difference(volume, middle, {0, 0, 1})};
                float facing = fabsf(dot(gradient, ray)) * rsqrtf(dot(gradient, gradient) + 1e-30f);
                tint = 0.2f + 0.8f * facing;
                highlight = 0.2f * __powf(facing, 20) * segment.w;
            }
            color = along(
                color, transmittance,
                along({highlight, highlight, highlight}, tint, {segment.x, segment.y, segment.z}));
            transmittance *= 1 - segment.w;
        }
    }
    out[y * v.width + x] =
        make_uchar4(255 * __saturatef(color.x) + 0.5f, 255 * __saturatef(color.y) + 0.5f,
                    255 * __saturatef(color.z) + 0.5f, 255);
}

/* A `depth` of 0 makes a two-dimensional texture. */
static cudaTextureObject_t texture_of(void *texels, cudaChannelFormatDesc format, size_t width,
                                      size_t height, size_t depth) {
    cudaResourceDesc resource = {};
    cudaMalloc3DArray(&resource.res.array.array, &format, {width, height, depth});
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {texels, width * (format.x + format.y + format.z + format.w) / 8, width, height};
    copy.dstArray = resource.res.array.array;
    copy.extent = {width, height, depth ? depth : 1};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    cudaTextureDesc sampling = {};
    for (cudaTextureAddressMode &mode : sampling.addressMode)
        mode = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModeLinear;
    sampling.readMode = format.f == cudaChannelFormatKindFloat ? cudaReadModeElementType
                                                               : cudaReadModeNormalizedFloat;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, NULL);
    return texture;
}

/* The voxels are int16, or else float32. The table has half-precision premultiplied RGBA. Both
 * functions return CUDA's error code. */
extern "C" int load(const view *v, void *values, int are_int16, void *segments, void *picture) {
    voxels = texture_of(values,
                        are_int16 ? cudaCreateChannelDesc<short>() : cudaCreateChannelDesc<float>(),
                        v->size.x, v->size.y, v->size.z);
    table = texture_of(segments, cudaCreateChannelDescHalf4(), TABLE_SIDE, TABLE_SIDE, 0);
    cudaMalloc(&pixels, sizeof *pixels * v->width * v->height);
    cudaHostRegister(picture, sizeof *pixels * v->width * v->height, cudaHostRegisterDefault);
    return cudaGetLastError();
}

extern "C" int draw(const view *v, void *picture) {
    march<<<dim3((v->width + 7) / 8, (v->height + 7) / 8), dim3(8, 8)>>>(*v, voxels, table, pixels);
    cudaMemcpy(picture, pixels, sizeof *pixels * v->width * v->height, cudaMemcpyDeviceToHost);
    return cudaGetLastError();
}
