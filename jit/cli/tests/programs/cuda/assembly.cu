// Inline PTX with each constraint.
#include "device.h"

template <int COUNT> __device__ u32 rotated(u32 x) {
    asm("shf.l.wrap.b32 %0, %0, %0, %1;" : "+r"(x) : "n"(COUNT));
    return x;
}

// Once it is inlined twice, only the braces or `%=` keep its labels apart.
__device__ __attribute__((always_inline)) int at_least(int x, int limit) {
    asm("{ .reg .pred %%p1; setp.ge.s32 %%p1, %0, %1; @%%p1 bra done; mov.s32 %0, %1; done: }" : "+r"(x) : "r"(limit));
    asm("bra over%=; trap; over%=:" ::);
    return x;
}

// Registers of the assembly's own may have the names of the compiler's.
__device__ u64 shadowing(u64 x, u32 y) {
    u64 result;
    asm("{ .reg .b64 t; .reg .b32 r1; not.b32 r1, %2; cvt.u64.u32 t, r1; add.u64 %0, %1, t; }" : "=l"(result) : "l"(x), "r"(y));
    return result;
}

__device__ void registers(int thread) {
    short half;
    asm("mul.lo.s16 %0, %1, %2;" : "=h"(half) : "h"((short)thread), "h"((short)-3));
    assert(half == -3 * thread);
    char byte;
    asm("add.s16 %0, %1, 1;" : "=c"(byte) : "c"((char)thread));
    assert(byte == thread + 1);
    float single;
    double wide;
    asm("add.rn.f32 %0, %2, %3; cvt.f64.f32 %1, %0;" : "=&f"(single), "=d"(wide) : "f"(thread * 1.0f), "f"(0.5f));
    assert(single == thread + 0.5f && wide == single);
    u32 bits, lane;
    asm("mov.b32 %0, %1;" : "=r"(bits) : "r"(1.0f));
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    assert(bits == 0x3f800000 && lane == thread % 32);
    assert(rotated<8>(0x12345600 + thread) == 0x34560012 + (thread << 8) && shadowing(1ull << 40, ~thread) == (1ull << 40) + thread);
    assert(at_least(thread, 10) + at_least(thread, 20) == (thread < 10 ? 30 : thread < 20 ? thread + 20 : 2 * thread));
}

// The carry flag lives from one statement to the next.
__device__ void carries(int thread) {
    u32 low = ALL - 9, high = 1;
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(low) : "r"(thread));
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(high));
    u64 whole;
    asm("mov.b64 %0, {%1, %2};" : "=l"(whole) : "r"(low), "r"(high));
    assert(whole == 0x1fffffff6 + thread);
}

// A register that one statement declares serves the later ones.
__device__ __noinline__ void declarations(int thread) {
    int chosen;
    asm volatile(".reg .pred is_odd;");
    asm volatile("setp.ne.s32 is_odd, %0, 0;" ::"r"(thread & 1));
    asm volatile("selp.s32 %0, 10, 20, is_odd;" : "=r"(chosen));
    assert(chosen == (thread & 1 ? 10 : 20));
}

extern "C" { __device__ int named[4] __attribute__((aligned(16))) = {1, 2, 3, 4}; }

__device__ void memory(int thread) {
    __shared__ int tile[THREADS];
    int x, y, last;
    asm volatile("ld.global.nc.v2.s32 {%0, %1}, [%2+%3];" : "=r"(x), "=r"(y) : "l"(named), "n"(8));
    asm volatile("ld.global.s32 %0, [named+4];" : "=r"(last));
    assert(x == 3 && y == 4 && last == 2);
    u32 offset = (size_t)(__attribute__((address_space(3))) int *)&tile[thread];
    asm volatile("st.shared.s32 [%0], %1; // a comment" ::"r"(offset), "r"(thread) : "memory");
    assert(tile[thread] == thread);
}

__device__ void check(int thread) {
    registers(thread);
    carries(thread);
    declarations(thread);
    memory(thread);
}
