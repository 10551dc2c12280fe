//! What a packet does, with values worked out by hand.

use crate::{CODE, DATA, Guest};

fn run(assembly: &str, registers: &[(&str, u32)]) -> Guest {
    Guest::new(assembly, registers).finish()
}

#[test]
fn instructions_read_the_state_from_before_the_packet() {
    let guest = run("{ r0 = r1; r1 = r2; r2 = r0; r3 = add(r0,r1) }", &[("r0", 1), ("r1", 2), ("r2", 3)]);
    assert_eq!(guest.get(["r0", "r1", "r2", "r3"]), [2, 3, 1, 3]);

    let code = "{ r2 += mpyi(r0,r1); r0 = memb(r3+r1<<#0); r1 = memb(r3+r0<<#1) }";
    let guest = run(code, &[("r0", 5), ("r1", 6), ("r3", DATA)]);
    assert_eq!(guest.get(["r0", "r1", "r2"]), [6, 10, 30]);
}

#[test]
fn a_jump_reads_the_old_register() {
    let guest = run("{ jumpr r0; r0 = #0 }\n{ r1 = #1 }\n{ r2 = #2 }", &[("r0", CODE + 12)]);
    assert_eq!(guest.get(["r0", "r1", "r2"]), [0, 0, 2]);

    let guest = run("{ callr r31 }\n{ r1 = #1 }", &[("lr", CODE + 8)]);
    assert_eq!(guest.get(["r1", "lr"]), [0, CODE + 4]);
}

#[test]
fn a_condition_is_bit_0() {
    let code = "{ p0 = r0; if (p0.new) jump:nt end }\n{ r1 = #1 }\nend:";
    assert_eq!([0xfe, 0x01].map(|predicate| run(code, &[("r0", predicate)]).get(["r1"])), [[1], [0]]);
}

#[test]
fn new_operands_see_this_packet() {
    let guest = run("{ if (p0.new) r0 = #1; if (p0) r1 = #1; p0 = cmp.eq(r2,#0) }", &[]);
    assert_eq!(guest.get(["r0", "r1", "p0"]), [1, 0, 0xff]);

    let guest = run("{ r0 = add(r0,#4); memw(r0+#0) = r0.new }", &[("r0", DATA)]);
    assert_eq!(guest.word_at(DATA), DATA + 4);
}

#[test]
fn writes_to_one_predicate_are_anded() {
    let guest = run("{ p0 = r0; p0 = r1; if (p0.new) r2 = #1 }", &[("r0", 0x1f3), ("r1", 0x3e)]);
    assert_eq!(guest.get(["p0", "r2", "p3:0"]), [0x32, 0, 0x32]);
}

#[test]
fn the_first_branch_that_is_taken_wins() {
    let code = "{ if (p0) jump first; jump second }\n{ r0 = #9 }\nfirst: { r0 = #1 }\nsecond: { r1 = #2 }";
    assert_eq!(run(code, &[("p0", 1)]).get(["r0", "r1"]), [1, 2]);
    assert_eq!(run(code, &[("p0", 0xfe)]).get(["r0", "r1"]), [0, 2]);
}

#[test]
fn a_load_sees_a_store_only_with_mem_noshuf() {
    let registers = [("r8", DATA), ("r9", 77)];
    assert_eq!(run("{ memb(r8+#5) = r9; r10 = memb(r8+#5) }", &registers).get(["r10"]), [5]);
    assert_eq!(run("{ memb(r8+#5) = r9; r10 = memb(r8+#5) }:mem_noshuf", &registers).get(["r10"]), [77]);
}

#[test]
fn the_later_of_two_stores_lands_last() {
    let guest =
        run("{ memw(r8+#0) = r9; memb(r8+#1) = r10 }", &[("r8", DATA), ("r9", 0x1111_1111), ("r10", 0x22)]);
    assert_eq!(guest.word_at(DATA), 0x1111_2211);
}

#[test]
fn hardware_loops_nest_and_a_count_of_zero_runs_once() {
    let code = "{ loop1(outer,#3) }
        outer: { loop0(inner,r1) }
        inner: { r0 = add(r0,#1) }:endloop0:endloop1";
    assert_eq!(run(code, &[("r1", 5)]).get(["r0", "lc0", "lc1"]), [15, 1, 1]);
    assert_eq!(run(code, &[("r1", 0)]).get(["r0"]), [3]);
}

#[test]
fn a_pipelined_loop_sets_p3_after_its_stages() {
    let code = "{ p3 = sp2loop0(body,#5) }\n{ r1 = usr }\nbody: { if (p3) r0 = add(r0,#1) }:endloop0";
    assert_eq!(run(code, &[("p3", 0xff)]).get(["r0", "r1", "usr"]), [3, 0x200, 0]);
}

#[test]
fn a_frame_scrambles_the_return_address() {
    let code = "{ allocframe(#16); r0 = r29 }\n{ r1 = r29; r31 = #0 }\n{ deallocframe }";
    let guest = run(code, &[("sp", DATA + 32), ("fp", 7), ("lr", 0x1234), ("framekey", 0xff)]);
    assert_eq!(guest.get(["r0", "r1", "sp", "fp", "lr"]), [DATA + 32, DATA + 8, DATA + 32, 7, 0x1234]);
    assert_eq!([DATA + 24, DATA + 28].map(|address| guest.word_at(address)), [7, 0x12cb]);
}

#[test]
fn addresses_wrap_and_reverse() {
    let circle = [("r0", DATA + 10), ("cs0", DATA + 6), ("m0", 6)];
    assert_eq!(run("{ r1 = memb(r0++#3:circ(m0)) }", &circle).get(["r0", "r1"]), [DATA + 7, 10]);
    // Reversed, 0x3001 is 0x800c.
    let guest = run("{ r1 = memb(r0++m1:brev) }", &[("r0", 0x3001), ("m1", 0x800)]);
    assert_eq!(guest.get(["r0", "r1"]), [0x3801, 12]);
}

#[test]
fn a_locked_store_needs_its_reservation() {
    let code = "{ r2 = memw_locked(r0) }\n{ memw_locked(r0,p0) = r0 }\n{ memw_locked(r0,p1) = r1 }";
    let guest = run(code, &[("r0", DATA), ("p1", 0xff)]);
    assert_eq!((guest.get(["r2", "p0", "p1"]), guest.word_at(DATA)), ([0x0302_0100, 0xff, 0], DATA));
}

#[test]
fn saturation_is_sticky() {
    let guest = run("{ r0 = add(r1,r1):sat }\n{ r2 = add(r3,r3):sat }", &[("r1", 1 << 30), ("r3", 1)]);
    assert_eq!(guest.get(["r0", "r2", "usr"]), [0x7fff_ffff, 2, 1]);
}

#[test]
fn older_encodings_mean_the_same() {
    let code = "{ r2 = add(r0,r1):sat:deprecated; r3 = sub(r0,r1):sat:deprecated }
        { r5:4 = packhl(r0,r1):deprecated; trace(r0) }";
    let guest = run(code, &[("r0", 0x7000_0005), ("r1", 0x2000_0001)]);
    assert_eq!(guest.get(["r2", "r3", "r4", "r5"]), [0x7fff_ffff, 0x5000_0004, 0x0005_0001, 0x7000_2000]);
}

#[test]
fn floats_follow_the_rounding_mode_and_set_flags() {
    let (inexact, overflow, invalid) = (1 << 5, 1 << 3, 1 << 1);
    let add = |lhs: f32, rhs: f32, mode: u32| {
        let guest = run(
            "{ r0 = sfadd(r1,r2) }",
            &[("r1", lhs.to_bits()), ("r2", rhs.to_bits()), ("usr", mode << 22)],
        );
        let [result, usr] = guest.get(["r0", "usr"]);
        (result, usr & 0x3f)
    };
    let (nearest, zero, down, up, one) = (0, 1, 2, 3, 1.0_f32.to_bits());
    assert_eq!(add(0.5, 0.5, nearest), (one, 0));
    assert_eq!(add(1.0, f32::EPSILON / 2.0, nearest), (one, inexact));
    assert_eq!(add(1.0, 1e-30, up), (one + 1, inexact));
    assert_eq!(add(1.0, -1e-30, zero), (one - 1, inexact));
    assert_eq!(add(1.0, -1.0, down), (1 << 31, 0));
    assert_eq!(add(f32::MAX, f32::MAX, zero), (f32::MAX.to_bits(), overflow | inexact));
    assert_eq!(add(f32::INFINITY, f32::NEG_INFINITY, nearest), (!0, invalid));
}

/// These two need more temporaries than there are slots.
#[test]
fn the_longest_meanings_share_a_packet() {
    let code = "{ r1:0 = vaddub(r1:0,r3:2):sat; r3:2 = vsubub(r1:0,r3:2):sat; r4 = memw(r4+#0) }";
    let guest =
        run(code, &[("r0", 0x01_80_ff_10), ("r2", 0x02_80_01_01), ("r1", 5), ("r3", 3), ("r4", DATA)]);
    assert_eq!(guest.get(["r0", "r1", "r2", "r3", "r4"]), [0x03_ff_ff_11, 8, 0x00_00_fe_0f, 2, 0x0302_0100]);
}
