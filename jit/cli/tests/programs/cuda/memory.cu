// Every state space, casts between them, vectors, and the read-only cache.
#include "device.h"

typedef float float4 __attribute__((ext_vector_type(4)));
typedef double double2 __attribute__((ext_vector_type(2)));
typedef int int3 __attribute__((ext_vector_type(3)));
typedef char char4 __attribute__((ext_vector_type(4)));
typedef u16 ushort2 __attribute__((ext_vector_type(2)));
typedef long long long4 __attribute__((ext_vector_type(4)));

struct __attribute__((packed)) Packed { u8 tag; const int *to; u16 half; double wide; };
struct Node { const Node *next; int value; };

__constant__ int primes[5] = {2, 3, 5, 7, 11};
__constant__ const char *word = "sedge";
__device__ int squares[4] = {0, 1, 4, 9};
__device__ Packed packed = {7, &squares[3], 0xbeef, 2.5};
__device__ Node ring[2] = {{&ring[1], 10}, {&ring[0], 20}};
__device__ float4 floats[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
__device__ double2 doubles = {0.5, -0.25};
__device__ char4 bytes = {1, -2, 3, -4};
__device__ ushort2 shorts = {0x8001, 2};
__device__ bool flags[2][THREADS];
__device__ long4 longs[2][THREADS];
extern __shared__ int dynamic[];
extern __shared__ u8 dynamic_bytes[];

__device__ __noinline__ int read(const int *place) { return *place; }

template <typename T, int N> __device__ T from_opposite(int thread, T value) {
    __shared__ T tile[N];
    tile[thread] = value;
    __syncthreads();
    return tile[N - 1 - thread];
}

__device__ void spaces(int thread) {
    __shared__ int shared[THREADS];
    int local[3] = {thread, thread + 1, thread + 2};
    shared[thread] = 100 + thread;
    const int *places[] = {&local[thread % 3], &shared[thread], &primes[thread % 5], &squares[2]};
    assert(read(places[0]) == thread + thread % 3 && read(places[1]) == 100 + thread);
    assert(read(places[2]) == (thread % 5 == 4 ? 11 : thread % 5 ? 2 * (thread % 5) + 1 : 2));
    assert(*places[opaque(3)] == 4 && *(thread & 1 ? &shared[thread] : &local[0]) == thread + thread % 2 * 100);
    assert(__nvvm_isspacep_local(opaque(places[0])) && __nvvm_isspacep_shared(opaque(places[1])));
    assert(__nvvm_isspacep_const(opaque(places[2])) && __nvvm_isspacep_global(opaque(places[3])));
    assert(!__nvvm_isspacep_global(places[1]) && opaque(&shared[9]) - &shared[2] == 7);

    dynamic[thread] = thread << 8;
    __syncthreads();
    assert(dynamic_bytes[4 * (thread ^ 33) + 1] == (thread ^ 33));
    assert(from_opposite<double, THREADS>(thread, thread * 0.5) == (63 - thread) * 0.5);
    assert(from_opposite<u8, THREADS>(thread, thread) == 63 - thread);
    assert(from_opposite<float4, THREADS>(thread, floats[0] * (float)thread).w == 4 * (63 - thread));
}

__device__ void initialisers(int thread) {
    assert(word[opaque(3)] == 'g' && ring[0].next->next->next->value == 20);
    assert(packed.tag == 7 && *packed.to == 9 && packed.half == 0xbeef && packed.wide == 2.5);
    Packed copies[2] = {};
    copies[thread & 1] = packed;
    assert(copies[1].half == (thread & 1) * 0xbeef);
    char text[40] = "a local string";
    __builtin_memmove(text + 1, text, opaque(9));
    __builtin_memset(text, 'x', thread & 1);
    assert(text[0] == (thread & 1 ? 'x' : 'a') && text[3] == 'l' && text[10] == 'r' && !text[39]);
}

__device__ void vectors(int thread) {
    float4 sum = floats[thread & 1].wzyx + floats[0];
    assert(sum.x == (thread & 1 ? 9 : 5) && sum[thread & 3] == sum.x);
    int3 three = (int3){1, 2, 3} * thread;
    assert(three.x + three.y + three.z == 6 * thread);
    longs[blockIdx.x][thread] = __builtin_convertvector(bytes, long4) << (thread & 31);
    flags[blockIdx.x][thread] = thread % 3 == 0;
    __syncthreads();
    assert(longs[blockIdx.x][10].w == -4096 && flags[blockIdx.x][63 - thread] == (thread % 3 == 0));
}

__device__ void read_only(int thread) {
    assert(__nvvm_ldg_i(&squares[thread & 3]) == (thread & 3) * (thread & 3) && __nvvm_ldu_i(&squares[3]) == 9);
    assert(__nvvm_ldg_f4(&floats[1]).z == 7 && __nvvm_ldu_f4(&floats[0]).y == 2);
    assert(__nvvm_ldg_d2(&doubles).y == -0.25 && __nvvm_ldg_us2(&shorts).x == 0x8001);
    assert(__nvvm_ldg_c4(&bytes)[thread & 3] == (thread & 1 ? -1 : 1) * (thread % 4 + 1));
    assert(__nvvm_ldu_c4(&bytes).w == -4 && __nvvm_ldg_uc((u8 *)&bytes + 1) == 254);
}

__device__ void check(int thread) {
    spaces(thread);
    initialisers(thread);
    vectors(thread);
    read_only(thread);
}
