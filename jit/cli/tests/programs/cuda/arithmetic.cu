// Builtins for integers and floats.
#include "device.h"

__device__ void integers() {
    u32 word = opaque(0x00f01234);
    u64 wide = opaque(0x0000123400005600);
    assert(__builtin_clz(word) == 8 && __builtin_ctzll(wide) == 9 && __builtin_popcountll(wide) == 9);
    assert(__builtin_ffs(word) == 3 && __builtin_bitreverse32(word) == 0x2c480f00);
    assert(__builtin_bswap64(wide) == 0x0056000034120000 && __builtin_rotateleft64(wide, opaque(24)) == 0x3400005600000012);
    assert(__nvvm_mulhi_ui(word, 1 << 24) == 0xf012 && __nvvm_mulhi_ll(-wide, 1ll << 32) == -0x1235);
    assert(__nvvm_mul24_i(word, 2) == -0x1fdb98 && __nvvm_sad_ui(word, 0xf01230, 1) == 5);
    assert(__nvvm_prmt(word, 0xaabbccdd, 0x7401) == 0xaadd3412 && __nvvm_fns(word, 0, 2) == 4);
    unsigned __int128 square = (unsigned __int128)wide * wide;
    assert(square / opaque(wide) == wide && (square + 7) % opaque(wide) == 7 && (double)(square >> 80) == 0x14b5a90 >> 16);
    int product;
    assert(__builtin_mul_overflow((int)word, 256, &product) && product == (int)0xf0123400);
}

__device__ void roundings() {
    float one = opaque(1.0f), tiny = opaque(0x1p-30f), half = opaque(-2.5f);
    assert(__nvvm_add_rp_f(one, tiny) == 1 + 0x1p-23f && __nvvm_add_rz_f(one, -tiny) == 1 - 0x1p-24f);
    assert(__nvvm_div_rm_d(one, 3) == 0x1.5555555555555p-2 && __nvvm_rcp_rp_d(3 * one) == 0x1.5555555555556p-2);
    assert(__nvvm_fma_rm_f(one, one, tiny) == 1 && __nvvm_sqrt_rp_f(2 * one) == 0x1.6a09e8p0f);
    assert(__nvvm_f2i_rn(half) == -2 && __nvvm_f2ll_rm(half) == -3 && __nvvm_d2ui_rp(-half) == 3);
    assert(__nvvm_i2f_rp(opaque(0x1000001)) == 0x1000002 && __nvvm_d2f_rz(opaque(0.1)) == 0x1.999998p-4f);
    assert(__nvvm_floor_f(half) == -3 && __nvvm_ceil_d(half) == -2 && __nvvm_saturate_f(half) == 0);
    assert(__builtin_rintf(half) == -2 && __builtin_roundf(half) == -3 && __builtin_round(-half) == 3);
    assert(__builtin_trunc(half) == -2 && __builtin_roundf(opaque(0x1.fffffep-2f)) == 0);
    assert(__nvvm_mul_rn_ftz_f(opaque(0x1p-130f), 4) == 0 && opaque(0x1p-130f) * 4 == 0x1p-128f);
    assert(__nvvm_d2i_hi(one) == 0x3ff00000 && __nvvm_lohi_i2d(0, opaque(0x40000000)) == 2);
}

__device__ bool is_near(float found, float wanted) { return __builtin_fabsf(found - wanted) < 1e-5f; }

__device__ void floats() {
    float four = opaque(4.0f), nan = opaque(__builtin_nanf(""));
    assert(is_near(__nvvm_ex2_approx_f(four), 16) && is_near(__nvvm_lg2_approx_ftz_f(four), 2));
    assert(is_near(__nvvm_sin_approx_f(four), -0.7568025f) && is_near(__nvvm_cos_approx_f(four), -0.6536436f));
    assert(is_near(__nvvm_rsqrt_approx_d(four), 0.5f) && is_near(__nvvm_div_approx_f(1, four), 0.25f));
    assert(__builtin_sqrt(four) == 2 && __builtin_copysignf(four, -1) == -4 && __builtin_fmodf(four, 1.5f) == 1);
    assert(__builtin_fminf(nan, four) == 4 && __builtin_isnan(__nvvm_fmax_nan_f(nan, four)));
    assert(__builtin_isinf(four / 0) && __builtin_signbit(-four) && !__builtin_isnormal(nan));
    // The product is rounded only if it is not contracted.
    float almost = opaque(1 + 0x1p-12f);
    assert(almost * almost - 1 == 0x1p-11f + 0x1p-24f && __nvvm_mul_rn_f(almost, almost) - 1 == 0x1p-11f);
}

__device__ void check(int) {
    integers();
    roundings();
    floats();
}
