// Every thread updates the same cells, in shared and in global memory, and then looks at the totals.
#include "device.h"

struct Cells {
    int sum, difference, least, most, bits, mask, flips, swapped, counted;
    u32 unsigned_most, up, down;
    long long wide_sum, wide_least;
    u64 wide_bits;
    float real;
    double wide_real;
};

#define UPDATE(scope)                                                                               \
    __device__ void update##scope(Cells &cells, int thread) {                                       \
        __nvvm_atom##scope##_add_gen_i(&cells.sum, thread);                                         \
        __nvvm_atom_sub_gen_i(&cells.difference, thread);                                           \
        __nvvm_atom##scope##_min_gen_i(&cells.least, 5 - thread);                                   \
        __nvvm_atom##scope##_max_gen_i(&cells.most, 5 - thread);                                    \
        __nvvm_atom##scope##_or_gen_i(&cells.bits, 1 << thread % 20);                               \
        __nvvm_atom##scope##_and_gen_i(&cells.mask, ~(1 << thread % 20));                           \
        __nvvm_atom##scope##_xor_gen_i(&cells.flips, thread + 1);                                   \
        __nvvm_atom##scope##_xchg_gen_i(&cells.swapped, 7);                                         \
        __nvvm_atom_max_gen_ui(&cells.unsigned_most, 5 - thread);                                   \
        __nvvm_atom##scope##_inc_gen_ui(&cells.up, 9);                                              \
        __nvvm_atom##scope##_dec_gen_ui(&cells.down, 9);                                            \
        __nvvm_atom##scope##_add_gen_ll(&cells.wide_sum, (long long)thread << 30);                  \
        __nvvm_atom##scope##_min_gen_ll(&cells.wide_least, -(1ll << thread % 50));                  \
        __nvvm_atom##scope##_or_gen_ll((long long *)&cells.wide_bits, 1ull << thread);              \
        __nvvm_atom##scope##_add_gen_f(&cells.real, 0.5f);                                          \
        __nvvm_atom##scope##_add_gen_d(&cells.wide_real, 0.25);                                     \
        for (int old = 0, seen; (seen = __nvvm_atom##scope##_cas_gen_i(&cells.counted, old, old + 1)) != old;) \
            old = seen;                                                                             \
    }
UPDATE()
UPDATE(_cta)
UPDATE(_sys)

__device__ void check_updates(Cells &cells, int thread, void update(Cells &, int)) {
    if (thread == 0) cells = {.mask = -1};
    __syncthreads();
    update(cells, thread);
    __syncthreads();
    assert(cells.sum == 2016 && cells.difference == -2016 && cells.least == -58 && cells.most == 5);
    assert(cells.bits == 0xfffff && cells.mask == ~0xfffff && cells.flips == 64 && cells.swapped == 7);
    assert(cells.unsigned_most == ALL && cells.up == 4 && cells.down == 6 && cells.counted == THREADS);
    assert(cells.wide_sum == 2016ll << 30 && cells.wide_least == -(1ll << 49) && cells.wide_bits == ~0ull);
    assert(cells.real == 32 && cells.wide_real == 16);
    __syncthreads();
}

// PTX has no instruction for any of these. The last byte has no neighbours in its word.
__device__ void check_loops(int thread) {
    __shared__ u8 bytes[5];
    __shared__ short halves[3];
    __shared__ float most;
    __shared__ u64 inverted;
    if (thread < 5) bytes[thread] = halves[thread % 3] = most = inverted = 0;
    __syncthreads();
    __atomic_fetch_add(&bytes[thread % 5], 1, __ATOMIC_RELAXED);
    __atomic_fetch_min(&halves[thread % 3], -thread, __ATOMIC_ACQ_REL);
    __atomic_fetch_max(&most, thread * 0.5f, __ATOMIC_SEQ_CST);
    __atomic_fetch_nand(&inverted, ~0ull, __ATOMIC_RELEASE);
    __syncthreads();
    assert(bytes[0] == 13 && bytes[3] == 13 && bytes[4] == 12 && halves[0] == -63 && halves[2] == -62);
    assert(most == 31.5f && inverted == 0);
}

__device__ u8 lock, guarded[3];
__device__ int arrivals;

// The lanes of one warp contend, and so do the blocks.
__device__ void check_lock(int thread) {
    if (thread % 8) return;
    for (u8 free = 0; !__atomic_compare_exchange_n(&lock, &free, 1, true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);)
        free = 0;
    guarded[2]++;
    __nvvm_membar_gl();
    assert(__atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST) == guarded[2]);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
}

__device__ Cells global[2];

__device__ void check(int thread) {
    __shared__ Cells shared;
    check_updates(shared, thread, update);
    check_updates(shared, thread, update_cta);
    check_updates(global[blockIdx.x], thread, update);
    check_updates(global[blockIdx.x], thread, update_sys);
    check_loops(thread);
    check_lock(thread);
    int own = thread;
    assert(__atomic_fetch_add(&own, 2, __ATOMIC_RELAXED) == thread && own == thread + 2);
}
