// The functions that the driver supplies.
#include "device.h"

extern "C" __device__ int printf(const char *, ...);
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);

__device__ void check(int thread) {
    int *numbers = opaque((int *)malloc((thread + 1) * sizeof(int)));
    for (int index = 0; index <= thread; index++) numbers[index] = index;
    assert(numbers[thread / 2] == thread / 2 && (size_t)numbers % 16 == 0);
    free(numbers);
    if (thread == 33 && blockIdx.x == 1) {
        printf("plain\n");
        printf("%c %5d %.2f %s %llx %hd%%\n", 'a', -thread, thread * 0.5f, "text", 1ull << 40, (short)7);
    }
}
