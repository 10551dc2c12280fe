// Arguments and results of every shape, callees that differ within a warp, and frames.
#include "device.h"

typedef float float2 __attribute__((ext_vector_type(2)));
typedef u8 uchar3 __attribute__((ext_vector_type(3)));
typedef double double4 __attribute__((ext_vector_type(4)));

struct Empty {};
struct Odd { char letters[3]; };
struct Mixed { bool flag; short small; double wide; Odd odd; int *place; };
struct alignas(16) Quad { float x, y, z, w; };
struct Large { int values[300]; };
struct Bits { u32 low : 5; int middle : 20; u64 high : 37; };
union Either { float number; u8 bytes[6]; };

template <typename T> __device__ __noinline__ T same(T value) {
    asm volatile("" ::: "memory");
    return value;
}

__device__ __noinline__ Mixed changed(Empty, Mixed mixed, signed char by) {
    mixed.flag = !mixed.flag;
    mixed.small += by;
    mixed.odd.letters[*mixed.place % 3] = 'z';
    return mixed;
}

__device__ void values(int thread) {
    assert(same<signed char>(-thread) == -thread && same<u16>(-1 - thread) == 0xffff - thread);
    assert(same(thread > 5) == (thread > 5) && same((__int128)thread << 100) >> 99 == 2 * thread);
    assert(same((float2){1, (float)thread}).y == thread && same((uchar3){1, 2, (u8)thread}).z == thread);
    assert(same((double4){1, 2, 3, (double)thread}).w == thread && same(Quad{1, 2, (float)thread, 4}).z == thread);
    assert(same(Odd{{1, 2, (char)thread}}).letters[2] == thread && same(Either{1.0f}).bytes[3] == 0x3f);
    Bits bits = same(Bits{(u32)thread, -thread, 1ull << 36});
    assert(bits.low == thread % 32 && bits.middle == -thread && bits.high == 1ull << 36);
    same(Empty{});

    Mixed before = {true, 100, 0.5, {{'a', 'b', 'c'}}, &thread}, after = changed({}, before, -3);
    assert(!after.flag && after.small == 97 && after.wide == 0.5 && after.odd.letters[thread % 3] == 'z');
    assert(before.flag && before.odd.letters[thread % 3] == 'a' + thread % 3);
}

__device__ void large_values(int thread) {
    Large large;
    for (int index = 0; index < 300; index++) large.values[index] = index * thread;
    assert(same(large).values[299 - thread] == (299 - thread) * thread);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Named { __device__ virtual char initial() const { return '?'; } };
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
struct Strip : Named, Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const override { return 2 * length; }
    __device__ char initial() const override { return 's'; }
};
__device__ void operator delete(void *) noexcept {}
__device__ void operator delete(void *, size_t) noexcept {}

__device__ int negated(int x) { return -x; }
__device__ int doubled(int x) { return 2 * x; }
__device__ int (*table[])(int) = {negated, doubled, same<int>};

__device__ void callees(int thread) {
    Square square(thread);
    Strip strip(thread);
    const Shape *shape = opaque(thread & 1 ? (Shape *)&square : &strip);
    assert((shape->*same(&Shape::area))() == thread * (thread & 1 ? thread : 2));
    assert(opaque<Named *>(&strip)->initial() == 's');
    assert(table[thread % 3](5) == (thread % 3 == 0 ? -5 : thread % 3 == 1 ? 10 : 5));
    auto add = [&](int more) { return thread + more; };
    assert(same(add)(4) == thread + 4);
}

__device__ int triangle(int n, int *depth) {
    int own = ++*depth;
    return n ? n + triangle(n - 1, &own) + (own - *depth - 1) : 0;
}

__device__ void frames(int thread) {
    int depth = 0, n = thread % 8;
    assert(triangle(n, &depth) == n * (n + 1) / 2);
}

__device__ void check(int thread) {
    values(thread);
    if (thread % 32 < 2) large_values(thread);
    callees(thread);
    frames(thread);
}
