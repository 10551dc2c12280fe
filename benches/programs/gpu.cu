// Two textbook kernels, and the same work in plain C. Compiled as C, only that is left.

enum { TILE = 16, THREADS = 256 };

#ifdef __CUDA__
#include <__clang_cuda_builtin_vars.h>
#define KERNEL extern "C" __attribute__((global))
#define SHARED __attribute__((shared))

// For blocks of TILE by TILE threads, one for each element of c.
KERNEL void multiply(const float *a, const float *b, float *c, int n) {
    SHARED float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// Each thread adds up its share, and then each block adds up its threads' sums in a tree.
KERNEL void reduce(const float *values, float *sums, int n) {
    SHARED float partial[THREADS];
    int thread = threadIdx.x;
    float sum = 0;
    for (int i = blockIdx.x * THREADS + thread; i < n; i += gridDim.x * THREADS) sum += values[i];
    partial[thread] = sum;
    __syncthreads();
    for (int step = THREADS / 2; step > 0; step /= 2) {
        if (thread < step) partial[thread] += partial[thread + step];
        __syncthreads();
    }
    if (thread == 0) sums[blockIdx.x] = partial[0];
}

#else

void multiply(const float *a, const float *b, float *c, int n) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
}

void reduce(const float *values, float *sums, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += values[i];
    sums[0] = sum;
}

#endif
