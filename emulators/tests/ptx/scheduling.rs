//! Lanes that diverge meet again, and every thread makes progress whatever the others wait for.

use sedge_emulators::ptx::Launch;

use crate::{Gpu, WARP, assert_results, checked, shape};

#[test]
fn lanes_meet_after_branches_and_loops() {
    for body in [
        "setp.lt.u32 p, %t, 7; @p bra on; add.u32 a, a, 1; on:",
        "mov.u32 a, %t; again: sub.s32 a, a, 3; setp.gt.s32 p, a, 0; @p bra again;",
        // The rare block comes last in the text.
        "bra start; on: bra end; start: setp.eq.u32 p, %t, 9; @p bra rare; bra on; rare: add.u32 a, a, 1; \
         bra on; end:",
        "setp.lt.u32 p, %t, 7; @p call nothing;",
    ] {
        assert_results(".func nothing() { ret; }", &format!("{body} activemask.b32 r;"), WARP, |_| u32::MAX);
    }
    let body = "mov.b32 r, 0; setp.ge.u32 p, %t, 8; @p bra on; activemask.b32 r; on:";
    assert_results("", body, WARP, |t| if t < 8 { 0xff } else { 0 });
}

#[test]
fn each_lane_keeps_its_own_count() {
    let body = "add.u32 a, %t, 1; mov.u32 r, 0;
                again: setp.eq.u32 p, a, 1; @p bra done; add.u32 r, r, 1; and.b32 b, a, 1; setp.eq.u32 p, b, 0;
                @p bra.uni even; mad.lo.u32 a, a, 3, 1; bra again; even: shr.u32 a, a, 1; bra again; done:";
    let collatz = |&n: &u32| (n > 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    assert_results("", body, 40, |t| std::iter::successors(Some(t + 1), collatz).count() as u32 - 1);
}

#[test]
fn a_jump_table_splits_a_warp() {
    let body = "rem.u32 a, %t, 3; mov.u32 r, 0; list: .branchtargets A, B, C; brx.idx a, list;
                C: add.u32 r, r, 100; B: add.u32 r, r, 10; A: add.u32 r, r, 1;";
    assert_results("", body, WARP, |t| [1, 11, 111][t as usize % 3]);
}

const LOCKED_INCREMENT: &str = "
    spin: atom.cas.b32 a, [lock], 0, 1; setp.ne.u32 p, a, 0; @p bra spin;
    membar.gl; ld.u32 r, [count]; add.u32 r, r, 1; st.u32 [count], r; membar.gl; atom.exch.b32 a, [lock], 0;";

#[test]
fn a_lock_that_is_contended_within_a_warp() {
    let body = format!(
        "setp.eq.u32 p, %t, 0; @p st.shared.u32 [lock], 0; @p st.shared.u32 [count], 0; bar.sync 0;
         {LOCKED_INCREMENT} bar.sync 0; ld.shared.u32 r, [count];"
    );
    assert_results(".shared .u32 lock, count;", &body, 40, |_| 40);
}

#[test]
fn a_lock_that_is_contended_by_the_hosts_threads() {
    let gpu = Gpu::new(".global .u32 lock, count;", &format!("{LOCKED_INCREMENT} st.global.u32 [%own], r;"));
    let mut tickets = gpu.run(Launch { threads: 2, budget: u64::MAX, ..shape(8, 8) }, &[0; 64]);
    tickets.sort();
    assert_eq!(tickets, (1..=64).collect::<Vec<_>>());
}

#[test]
fn threads_take_turns_from_the_last_to_the_first() {
    let wait = "wait: ld.volatile.global.u32 r, [turn]; add.u32 a, r, %t; setp.ne.u32 p, a, 39; @p bra wait;";
    let pass_on = "add.u32 a, r, 1; st.volatile.global.u32 [turn], a;";
    assert_results(".global .u32 turn;", &format!("{wait} {pass_on}"), 40, |t| 39 - t);
}

#[test]
fn even_a_wait_with_plain_loads_ends() {
    let body = "setp.eq.u32 p, %t, 1; @p bra set;
                wait: ld.global.u32 r, [%data]; setp.eq.u32 q, r, 0; @q bra wait; \
                set: st.global.u32 [%data], 1;";
    assert_eq!(Gpu::new("", body).run(shape(1, 2), &[0]), [1]);
}

#[test]
fn blocks_wait_for_blocks_that_have_not_started() {
    // Each block keeps its number in shared memory while it waits.
    let body = "setp.eq.u32 p, %t, 0; @!p bra gathered; mov.u32 a, %ctaid.x; st.shared.u32 [own], a;
                mov.u32 a, %envreg2; mov.u32 b, %envreg1; mov.b64 d, {a, b}; red.add.u32 [d+4], 1;
                wait: ld.acquire.gpu.u32 a, [d+4]; setp.lt.u32 p, a, 3; @p bra wait;
                gathered: bar.sync 0; ld.shared.u32 r, [own]; st.global.u32 [%own], r;";
    for launch in [shape(3, 1), shape(3, 40), checked(3, 40)] {
        let threads = launch.block[0];
        let expected: Vec<_> = (0..3 * threads).map(|index| index / threads).collect();
        assert_eq!(Gpu::new(".shared .u32 own;", body).run(launch, &vec![9; expected.len()]), expected);
    }
}

#[test]
fn the_clock_advances() {
    let body = "mov.u64 d, %clock64; wait: nanosleep.u32 10; mov.u64 e, %clock64; sub.u64 e, e, d;
                setp.lt.u64 p, e, 100; @p bra wait; mov.u32 r, 1;";
    assert_results("", body, 2, |_| 1);
}
