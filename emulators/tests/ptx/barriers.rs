//! A block's barriers, and the deadlocks that they can make.

use sedge_emulators::ptx::Fault;

use crate::{Gpu, WARP, assert_results, shape};

const TILE: &str = ".shared .u32 tile[128];";
const WRITE_OWN: &str = "mov.u32 c, tile; mad.lo.u32 a, %t, 4, c; st.shared.u32 [a], %t;";

fn read_mirror(last: u32) -> String {
    format!("sub.u32 a, {last}, %t; mad.lo.u32 a, a, 4, c; ld.shared.u32 r, [a];")
}

#[test]
fn a_barrier_orders_a_block() {
    for barrier in ["bar.sync 0;", "barrier.sync.aligned 15;", "mov.u32 b, 3; bar.cta.sync b, 96;"] {
        assert_results(TILE, &format!("{WRITE_OWN} {barrier} {}", read_mirror(69)), 70, |t| 69 - t);
    }
}

#[test]
fn threads_that_have_exited_are_not_waited_for() {
    let body = format!("setp.ge.u32 p, %t, 40; @p exit; {WRITE_OWN} bar.sync 0; {}", read_mirror(39));
    assert_results(TILE, &body, 128, |t| 39_u32.saturating_sub(t));
}

#[test]
fn threads_may_arrive_at_different_instructions() {
    let body = format!(
        "{WRITE_OWN} and.b32 b, %t, 1; setp.eq.u32 p, b, 0; @p bra even; barrier.sync 0; bra on; \
         even: barrier.sync 0; on: {}",
        read_mirror(63)
    );
    assert_results(TILE, &body, 64, |t| 63 - t);
}

#[test]
fn a_producer_need_not_wait() {
    // The third warp has no part in it.
    let body = format!(
        "mov.b32 r, 0; setp.ge.u32 p, %t, 64; @p bra done; {WRITE_OWN} setp.ge.u32 p, %t, 32; @p bra produce;
         bar.sync 1, 64; {} bra done; produce: bar.arrive 1, 64; done: bar.sync 0;",
        read_mirror(63)
    );
    assert_results(TILE, &body, 96, |t| if t < WARP { 63 - t } else { 0 });
}

#[test]
fn reductions() {
    for (reduction, expected) in [
        ("bar.red.popc.u32 r, 0, p;", 40),
        ("bar.red.popc.u32 r, 0, !p;", 30),
        ("bar.red.and.pred q, 0, p; selp.b32 r, 1, 0, q;", 0),
        ("bar.red.or.pred q, 0, p; bar.red.and.pred q, 0, q; selp.b32 r, 1, 0, q;", 1),
    ] {
        assert_results("", &format!("setp.lt.u32 p, %t, 40; {reduction}"), 70, |_| expected);
    }
}

#[test]
fn a_deadlock_names_both_sides() {
    for (split, first, second, awaited) in [
        (32, "bar.sync 0;", "bar.sync 1;", "other warps at barrier 0"),
        (16, "barrier.sync 0;", "barrier.sync 1;", "the rest of its warp at barrier 0"),
        (16, "bar.warp.sync -1;", "barrier.sync 0;", "the lanes 0xffffffff of its warp"),
    ] {
        let body =
            format!("setp.ge.u32 p, %t, {split}; @p bra other;\n{first} bra done;\nother: {second} done:");
        let report = Gpu::new("", &body).stop(shape(1, 64));
        let Fault::Deadlock { awaited: found, other: Some(other) } = Gpu::new("", &body).fault(shape(1, 64))
        else {
            panic!()
        };
        let mut sides = [(report.thread[0], report.frames[0].line), (other.thread[0], other.location.line)];
        sides.sort();
        assert_eq!(sides, [(0, 4), (split, 5)]);
        assert!(report.thread[0] != 0 || found == awaited, "{report}");
    }
}

#[test]
fn a_barrier_for_more_threads_than_there_are_deadlocks() {
    assert!(matches!(
        Gpu::new("", "bar.sync 0, 96;").fault(shape(1, 64)),
        Fault::Deadlock { other: None, .. }
    ));
}

#[test]
fn bad_operands_stop() {
    let message = |body| Gpu::new("", body).fault(shape(1, 64)).to_string();
    assert_eq!(message("mov.u32 a, 16; bar.sync a;"), "there is no barrier 16");
    assert!(message("mov.u32 a, 33; bar.sync 0, a;").contains("not a whole number of warps"));
}
