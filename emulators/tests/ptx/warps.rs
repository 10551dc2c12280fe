//! What the lanes of a warp do together.

use crate::{WARP, assert_results};

const TWO_WARPS: u32 = 2 * WARP;

#[test]
fn shuffles() {
    let check = |mode: &str, operands: &str, source: fn(u32) -> Option<u32>| {
        let body =
            format!("mov.b32 r, %t; shfl.sync.{mode}.b32 r|p, r, {operands}, -1; @!p add.u32 r, r, 100;");
        assert_results("", &body, TWO_WARPS, |t| {
            source(t % WARP).map_or(t + 100, |lane| t / WARP * WARP + lane)
        });
    };
    check("up", "3, 0", |lane| lane.checked_sub(3));
    check("down", "35, 31", |lane| (lane < 29).then_some(lane + 3));
    check("bfly", "5, 31", |lane| Some(lane ^ 5));
    check("idx", "7, 31", |_| Some(7));
    check("idx", "7, 6", |_| None);
    // In segments of eight lanes, which may look into an earlier segment but not into a later one.
    check("up", "3, 0x1800", |lane| (lane % 8 >= 3).then(|| lane - 3));
    check("down", "3, 0x181f", |lane| (lane % 8 < 5).then_some(lane + 3));
    check("bfly", "8, 0x181f", |lane| (lane & 8 != 0).then_some(lane ^ 8));
    check("idx", "10, 0x181f", |lane| Some(lane / 8 * 8 + 2));
}

#[test]
fn votes() {
    // It holds in all of the first warp, in the first eight lanes of the second, and nowhere in the third.
    let check = |vote: &str, expected: [u32; 3]| {
        let body = format!("setp.lt.u32 p, %t, 40; {vote}");
        assert_results("", &body, 3 * WARP, |t| expected[(t / WARP) as usize]);
    };
    check("vote.sync.ballot.b32 r, p, -1;", [u32::MAX, 0xff, 0]);
    check("vote.sync.ballot.b32 r, !p, -1;", [0, !0xff, u32::MAX]);
    check("vote.sync.all.pred p, p, -1; selp.b32 r, 1, 0, p;", [1, 0, 0]);
    check("vote.sync.any.pred p, p, -1; selp.b32 r, 1, 0, p;", [1, 1, 0]);
    check("vote.sync.uni.pred p, p, -1; selp.b32 r, 1, 0, p;", [1, 0, 1]);
}

#[test]
fn matches() {
    assert_results("", "and.b32 a, %t, 3; match.any.sync.b32 r, a, -1;", WARP, |t| 0x1111_1111 << (t % 4));
    assert_results("", "shr.u32 a, %t, 4; mov.b64 d, {b, a}; match.any.sync.b64 r, d, -1;", WARP, |t| {
        0xffff << (t & 16)
    });
    let body = "max.u32 a, %t, 40; match.all.sync.b32 r|p, a, -1; @!p add.u32 r, r, 7;";
    assert_results("", body, TWO_WARPS, |t| if t < WARP { u32::MAX } else { 7 });
}

#[test]
fn reductions() {
    for (operation, expected) in
        [("add.s32", 400), ("min.s32", -3), ("min.u32", 0), ("max.u32", -1), ("and.b32", 0), ("xor.b32", -32)]
    {
        let body = format!("sub.u32 a, %t, 3; redux.sync.{operation} r, a, -1;");
        assert_results("", &body, WARP, |_| expected as u32);
    }
}

#[test]
fn each_mask_is_a_group_of_its_own() {
    let body = "and.b32 a, %t, 24; shl.b32 a, 0xff, a; redux.sync.add.u32 r, %t, a;";
    assert_results("", body, WARP, |t| (t / 8 * 8..t / 8 * 8 + 8).sum());
}

#[test]
fn lanes_meet_at_different_instructions() {
    let body = "setp.lt.u32 p, %t, 16; @p bra low;
                add.u32 a, %t, 100; shfl.sync.bfly.b32 r, a, 16, 31, -1; bra done;
                low: add.u32 b, %t, 200; shfl.sync.bfly.b32 s, b, 16, 31, -1; mov.b32 r, s; done:";
    assert_results("", body, WARP, |t| (t ^ 16) + if t < 16 { 100 } else { 200 });
}

#[test]
fn nobody_waits_for_lanes_that_have_exited_or_never_were() {
    let body =
        "setp.ge.u32 p, %t, 5; @p bra leave; vote.sync.ballot.b32 r, !p, -1; bra done; leave: exit; done:";
    assert_results("", body, 20, |t| if t < 5 { 0x1f } else { 0 });
    assert_results("", "redux.sync.add.u32 r, 7, -1;", 1, |_| 7);
}

#[test]
fn lane_masks() {
    assert_results("", "mov.u32 r, %laneid;", TWO_WARPS, |t| t % WARP);
    assert_results("", "mov.u32 r, %warpid;", TWO_WARPS, |t| t / WARP);
    assert_results("", "mov.u32 r, %lanemask_eq;", WARP, |t| 1 << t);
    assert_results("", "mov.u32 r, %lanemask_lt;", WARP, |t| (1 << t) - 1);
    assert_results("", "mov.u32 r, %lanemask_le;", WARP, |t| u32::MAX >> (31 - t));
    assert_results("", "mov.u32 r, %lanemask_ge;", WARP, |t| u32::MAX << t);
    assert_results("", "mov.u32 r, %lanemask_gt;", WARP, |t| u32::MAX << t << 1);
}
