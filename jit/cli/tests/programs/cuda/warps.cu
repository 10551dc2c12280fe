// Indices, barriers, and what the threads of a warp do together.
#include "device.h"

struct uint3 { u32 x, y, z; };
__device__ __cuda_builtin_threadIdx_t::operator uint3() const { return {x, y, z}; }

__device__ void indices(int thread, int lane) {
    assert(uint3(threadIdx).x == thread);
    assert(blockDim.x == THREADS && blockDim.y == 1 && gridDim.x == 2 && gridDim.z == 1 && warpSize == 32);
    assert(threadIdx.y + threadIdx.z + blockIdx.y + blockIdx.z == 0 && __nvvm_read_ptx_sreg_laneid() == lane);
    assert(__nvvm_read_ptx_sreg_lanemask_lt() == (1u << lane) - 1);
    assert(__nvvm_read_ptx_sreg_lanemask_ge() == ALL << lane);
    long long start = __nvvm_read_ptx_sreg_clock64();
    assert(__nvvm_read_ptx_sreg_clock64() >= start);
}

__device__ void shuffles(int thread, int lane) {
    assert(__nvvm_shfl_sync_idx_i32(ALL, thread, 5, 31) == thread - lane + 5);
    assert(__nvvm_shfl_sync_bfly_f32(ALL, thread * 0.5f, 3, 31) == (thread ^ 3) * 0.5f);
    const int GROUPS_OF_8 = 24 << 8;
    assert(__nvvm_shfl_sync_down_i32(ALL, lane, 2, GROUPS_OF_8 | 31) == (lane % 8 < 6 ? lane + 2 : lane));
    int scan = lane;
    for (int distance = 1; distance < 32; distance *= 2) {
        int below = __nvvm_shfl_sync_up_i32(ALL, scan, distance, 0);
        if (lane >= distance) scan += below;
    }
    assert(scan == lane * (lane + 1) / 2);
    if (lane & 1) assert(__nvvm_shfl_sync_idx_i32(0xaaaaaaaa, lane, 7, 31) == 7);
    else assert(__nvvm_shfl_sync_bfly_i32(0x55555555, lane, 2, 31) == (lane ^ 2));
}

__device__ void votes(int thread, int lane) {
    assert(__nvvm_vote_ballot_sync(ALL, lane % 4 == 0) == 0x11111111);
    bool all = __nvvm_vote_all_sync(ALL, thread < 40), any = __nvvm_vote_any_sync(ALL, thread == 40);
    assert(all == (thread < 32) && any == !all);
    assert(__nvvm_vote_uni_sync(ALL, thread > 40) == (thread < 32));
    assert(__nvvm_match_any_sync_i32(ALL, lane / 8) == 0xffu << lane / 8 * 8);
    assert(__nvvm_match_any_sync_i64(ALL, (long long)(lane & 1) << 40) == 0x55555555u << (lane & 1));
    int agree;
    assert(__nvvm_match_all_sync_i32p(ALL, thread / 32, &agree) == ALL && agree);
    assert(__nvvm_match_all_sync_i64p(ALL, lane, &agree) == 0 && !agree);
    assert(__nvvm_redux_sync_add(lane, ALL) == 496);
    assert(__nvvm_redux_sync_min(lane - 3, ALL) == -3);
    assert(__nvvm_redux_sync_umax(lane - 3, ALL) == ALL);
    assert(__nvvm_redux_sync_xor(lane + 1, ALL) == 32);
    __nvvm_bar_warp_sync(ALL);
    assert(__nvvm_activemask() >> lane & 1);
}

__device__ void barriers(int thread) {
    __shared__ int mail[THREADS];
    assert(__nvvm_bar0_popc(thread % 3 == 0) == 22);
    assert(__nvvm_bar0_and(thread + 1));
    assert(!__nvvm_bar0_and(thread));
    assert(__nvvm_bar0_or(thread == 63));
    mail[thread] = thread;
    __nvvm_bar_warp_sync(ALL);
    assert(mail[thread ^ 1] == (thread ^ 1));
    __nvvm_barrier_sync_cnt(1 + thread / 32, 32);
    __nvvm_barrier_sync(3);
    assert(mail[thread ^ 32] == (thread ^ 32));
    __nvvm_bar_sync(4);
    __nvvm_membar_cta();
    __nvvm_membar_sys();
}

__device__ int source[THREADS / 4][4] __attribute__((aligned(16))) = {{1, 2, 3, 4}, {5, 6, 7, 8}};

__device__ void copies(int thread) {
    typedef __attribute__((address_space(3))) void *Shared;
    typedef __attribute__((address_space(1))) const void *Global;
    __shared__ int tile[THREADS][4] __attribute__((aligned(16)));
    __nvvm_cp_async_cg_shared_global_16((Shared)tile[thread], (Global)source[thread & 1], 8);
    __nvvm_cp_async_commit_group();
    __nvvm_cp_async_wait_group(0);
    assert(tile[thread][1] == (thread & 1 ? 6 : 2) && tile[thread][2] == 0);
}

__device__ void check(int thread) {
    indices(thread, thread % 32);
    shuffles(thread, thread % 32);
    votes(thread, thread % 32);
    barriers(thread);
    copies(thread);
}
