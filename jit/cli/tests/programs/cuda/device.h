// What these programs need of CUDA's headers, and the kernel that runs each one's `check`.
// It is launched as 2 blocks of 64 threads, with 256 bytes of dynamic shared memory.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __noinline__ __attribute__((noinline))
#include <__clang_cuda_builtin_vars.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef __SIZE_TYPE__ size_t;

extern "C" __device__ void __assertfail(const char *, const char *, u32, const char *, size_t);
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, 1))

const int THREADS = 64;
const u32 ALL = ~0u;

// Keeps the compiler from working a result out itself.
template <typename T> __device__ T opaque(T value) {
    volatile T copy = value;
    return copy;
}

__device__ void check(int thread);

extern "C" __global__ __attribute__((launch_bounds(THREADS, 1))) void test(u8 *finished) {
    check(threadIdx.x);
    finished[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
