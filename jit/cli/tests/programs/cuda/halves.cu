// The 16-bit floats that clang has as types.
#include "device.h"

typedef _Float16 half;
typedef _Float16 half2 __attribute__((ext_vector_type(2)));
typedef __fp16 storage2 __attribute__((ext_vector_type(2)));

struct Weight { half scale; __bf16 bias; };

__device__ half table[3] = {1, -0.5, 65504};
__device__ Weight weight = {0.25, (__bf16)3};
__device__ half2 pairs[2] = {{1, 2}, {3, 4}};

template <typename T> __device__ u16 bits(T value) { return __builtin_bit_cast(u16, value); }
template <typename T> __device__ __noinline__ T twice(T value) { return value + value; }

__device__ void scalars(int thread) {
    half own = thread, third = opaque<half>(1) / 3;
    assert(bits(third) == 0x3555 && bits(-third) == 0xb555 && (int)(own * table[1]) == -thread / 2);
    assert(twice(own) == 2 * thread && own < table[2] && bits(twice(table[2])) == 0x7c00);
    assert((thread & 1 ? own : third) > 0 && (double)weight.scale == 0.25 && (u64)table[2] == 65504);
    // Rounding to a float first would make this a tie.
    assert(bits((half)opaque(1 + 0x1p-11 + 0x1p-40)) == 0x3c01 && bits((half)opaque(2049)) == 0x6800);
    assert(__builtin_fabsf16(table[1]) == 0.5 && __builtin_sqrtf16(opaque<half>(9)) == 3);
    assert(__builtin_fmaxf16(own, 10) == (thread > 10 ? thread : 10) && __builtin_floorf16(table[1]) == -1);
    assert(__builtin_fmaf16(own, 2, weight.scale) == 2 * thread + 0.25 && !__builtin_isnan(own));

    __bf16 brain = (__bf16)opaque(1 + 0x1p-8f + 0x1p-20f);
    assert(bits(brain) == 0x3f81 && (float)twice(weight.bias) == 6 && brain < weight.bias);
}

__device__ void vectors(int thread) {
    half2 sum = twice(pairs[thread & 1]).yx + pairs[0];
    assert(sum.x == (thread & 1 ? 9 : 5) && sum[opaque(1)] == (thread & 1 ? 8 : 4));
    storage2 packed = __nvvm_ff2f16x2_rn(thread, 0.5f);
    assert(packed.x == 0.5f && packed.y == thread);
    assert(__nvvm_f2h_rn(opaque(-2.0f)) == 0xc000 && bits(__nvvm_f2bf16_rz(opaque(1.999f))) == 0x3fff);
}

__device__ void atomics(int thread) {
    __shared__ half total;
    if (thread == 0) total = 0;
    __syncthreads();
    __atomic_fetch_add(&total, (half)0.5, __ATOMIC_RELAXED);
    __syncthreads();
    assert(total == 32);
}

__device__ void check(int thread) {
    scalars(thread);
    vectors(thread);
    atomics(thread);
}
