/* The kernel's lanes as the threads of a warp; kernel/backend.h lists what they must offer. All the
 * kernel's branches are uniform across a warp, so every thread takes part in every vote. */
#ifndef MV_DEVICE_LANES_CUH
#define MV_DEVICE_LANES_CUH

#define MV_LANES 32
#define MV_ALL_LANES 0xffffffffU
#define MV_INLINE static __device__ __forceinline__
#define MV_NOINLINE MV_INLINE /* a kernel has only the code that its scene needs */
#define MV_UNROLL _Pragma("unroll")
#define MV_NO_UNROLL _Pragma("unroll 1")

/* An array stays in registers only if all its indices are constants. The empty asm keeps each case
 * behind its own branch. */
#define MV_AVOIDS_ARRAYS 1
#define MV_INDEX_CASE(index, constant, statement)                                                  \
    case constant: {                                                                               \
        const int index = constant;                                                                \
        statement;                                                                                 \
        asm volatile("// " #constant);                                                             \
    } break;
#define MV_THREE_INDEX_CASES(index, a, b, c, statement)                                            \
    MV_INDEX_CASE(index, a, statement)                                                             \
    MV_INDEX_CASE(index, b, statement) MV_INDEX_CASE(index, c, statement)
#define MV_WITH_INDEX(index, value, statement)                                                     \
    switch (value) {                                                                               \
        MV_THREE_INDEX_CASES(index, 0, 1, 2, statement)                                            \
        MV_THREE_INDEX_CASES(index, 3, 4, 5, statement)                                            \
        MV_THREE_INDEX_CASES(index, 6, 7, 8, statement)                                            \
    default:                                                                                       \
        __builtin_unreachable();                                                                   \
    }

typedef float lane_f;
typedef int lane_i;
typedef bool lane_mask;

MV_INLINE lane_f lane_of(float x) {
    return x;
}

MV_INLINE lane_i lane_of_int(int x) {
    return x;
}

MV_INLINE lane_i lane_index(void) {
    return threadIdx.x % MV_LANES;
}

MV_INLINE lane_f lane_select(lane_mask mask, lane_f a, lane_f b) {
    return mask ? a : b;
}

/* lane_min and lane_max differ from the CPU's only in the sign of a zero and for a NaN in `b`.
 * Neither difference reaches a pixel. */
MV_INLINE lane_f lane_min(lane_f a, lane_f b) {
    return fminf(a, b);
}

MV_INLINE lane_f lane_max(lane_f a, lane_f b) {
    return fmaxf(a, b);
}

MV_INLINE lane_f lane_saturate(lane_f x) {
    return __saturatef(x);
}

MV_INLINE lane_f lane_abs(lane_f x) {
    return fabsf(x);
}

MV_INLINE lane_f lane_sqrt(lane_f x) {
    return sqrtf(x);
}

MV_INLINE lane_mask lane_not(lane_mask mask) {
    return !mask;
}

MV_INLINE lane_i lane_truncate(lane_f x) {
    return (int)x;
}

MV_INLINE lane_f lane_to_float(lane_i x) {
    return (float)x;
}

MV_INLINE lane_i lane_to_bits(lane_f x) {
    return __float_as_int(x);
}

MV_INLINE lane_f lane_from_bits(lane_i bits) {
    return __int_as_float(bits);
}

MV_INLINE lane_i lane_count(lane_mask mask) {
    return mask;
}

MV_INLINE bool lane_any(lane_mask mask) {
    return __any_sync(MV_ALL_LANES, mask);
}

MV_INLINE bool lane_any_in_walk(lane_mask mask) {
    return mask;
}

MV_INLINE lane_f lane_product(lane_f a, lane_f b) {
    return __fmul_rn(a, b);
}

MV_INLINE lane_f lane_product_sum(lane_f a, lane_f b, lane_f c) {
#ifdef MV_FAST_MATHS
    return __fmaf_rn(a, b, c);
#else
    return a * b + c;
#endif
}

MV_INLINE unsigned lane_ballot(lane_mask mask) {
    return __ballot_sync(MV_ALL_LANES, mask);
}

MV_INLINE int lane_bit_count(unsigned bits) {
    return __popc(bits);
}

MV_INLINE int lane_lowest_bit(unsigned bits) {
    return __ffs(bits) - 1;
}

/* This uses shuffles, not redux.sync. If that instruction is under a condition that is uniform
 * across the warp, ptxas 13.0 may give it the wrong predicate, and rays then never end. */
MV_INLINE float lane_reduce_min(lane_f x) {
    MV_UNROLL
    for (int distance = MV_LANES / 2; distance; distance /= 2)
        x = fminf(x, __shfl_xor_sync(MV_ALL_LANES, x, distance));
    return __shfl_sync(MV_ALL_LANES, x, 0); /* tells the compiler that all lanes agree */
}

MV_INLINE float lane_reduce_max(lane_f x) {
    return -lane_reduce_min(-x);
}

MV_INLINE lane_f lane_shuffle(lane_f x, lane_i lanes) {
    return __shfl_sync(MV_ALL_LANES, x, lanes);
}

MV_INLINE float lane_extract(lane_f x, int lane) {
    return __shfl_sync(MV_ALL_LANES, x, lane);
}

MV_INLINE lane_f lane_load(const float *from) {
    return from[lane_index()];
}

MV_INLINE void lane_store(float *to, lane_f x) {
    __syncwarp();
    to[lane_index()] = x;
    __syncwarp();
}

MV_INLINE void lane_store_one(float *to, float x) {
    __syncwarp();
    if (lane_index() == 0)
        *to = x;
    __syncwarp();
}

#ifdef MV_FAST_MATHS

MV_INLINE lane_f mv_exp2(lane_f x) {
    return exp2f(x);
}

MV_INLINE lane_f mv_log2(lane_f x) {
    return __log2f(x);
}

#endif

#endif
