//! From the name of an intrinsic to its instruction.

use sedge_isa::hexagon::Input::{Argument as Passed, Immediate, LowHalf, Nothing};
use sedge_isa::hexagon::{Argument, Input, Intrinsic, Opcode};

const FLAG: Argument = Argument { bits: 1, constant: None };
const WORD: Argument = Argument { bits: 32, constant: None };
const PAIR: Argument = Argument { bits: 64, constant: None };

const fn constant(value: i32) -> Argument {
    Argument { bits: 32, constant: Some(value) }
}

#[track_caller]
fn check(name: &str, arguments: &[Argument], results: &[u32], opcode: Opcode, inputs: &[Input]) {
    assert_eq!(Intrinsic::select(name, arguments, results), Ok(Intrinsic { opcode, inputs: inputs.into() }));
}

#[test]
fn arguments_come_in_the_order_of_the_syntax() {
    check("A2_addsat", &[WORD, constant(1)], &[32], Opcode::A2_addsat, &[Nothing, Passed(0), Passed(1)]);
    check("M2_maci", &[WORD; 3], &[32], Opcode::M2_maci, &[Passed(0), Passed(1), Passed(2)]);
    check("M4_mpyrr_addr", &[WORD; 3], &[32], Opcode::M4_mpyrr_addr, &[Passed(1), Passed(0), Passed(2)]);
    check(
        "A2_addi",
        &[WORD, constant(1 << 20)],
        &[32],
        Opcode::A2_addi,
        &[Nothing, Passed(0), Immediate(1 << 20)],
    );
}

#[test]
fn a_predicate_is_a_flag_or_a_word() {
    for predicate in [FLAG, WORD] {
        check("C2_not", &[predicate], &[predicate.bits], Opcode::C2_not, &[Nothing, Passed(0)]);
    }
    check(
        "A4_addp_c",
        &[PAIR, PAIR, FLAG],
        &[64, 1],
        Opcode::A4_addp_c,
        &[Nothing, Passed(0), Passed(1), Passed(2)],
    );
}

#[test]
fn aliases_are_right_at_their_edges() {
    let always = [Nothing, Passed(0), Passed(0)];
    check("C2_cmpgei", &[WORD, constant(5)], &[1], Opcode::C2_cmpgti, &[Nothing, Passed(0), Immediate(4)]);
    check("C2_cmpgei", &[WORD, constant(i32::MIN)], &[1], Opcode::C2_cmpeq, &always);
    check("C2_cmpgeui", &[WORD, constant(0)], &[1], Opcode::C2_cmpeq, &always);
    check("S2_asr_i_p_rnd_goodsyntax", &[PAIR, constant(0)], &[64], Opcode::A2_orp, &always);
    check("A2_tfrpi", &[constant(-3)], &[64], Opcode::A4_combineii, &[Nothing, Immediate(-1), Immediate(-3)]);
    check("A2_addsp", &[WORD, PAIR], &[64], Opcode::A2_addspl, &[Nothing, LowHalf(0), Passed(1)]);
}

#[test]
fn a_wrong_use_says_what_is_needed() {
    let cases: [(&str, &[Argument], &[u32], &str); 10] = [
        ("A2_nothing", &[], &[], "is not one of"),
        ("J2_jumpr", &[WORD], &[], "is not one of"),
        ("L2_loadri_io", &[WORD, constant(0)], &[32], "is not one of"),
        ("A2_paddt", &[FLAG, WORD, WORD], &[32], "is not one of"),
        ("A2_add", &[WORD], &[32], "takes 2 arguments"),
        ("A2_add", &[WORD, PAIR], &[32], "needs 32 bits as argument 2"),
        ("S2_asl_i_r", &[WORD, WORD], &[32], "needs a constant as argument 2"),
        ("S2_asl_i_r", &[WORD, constant(32)], &[32], "cannot have this constant as argument 2"),
        ("A2_add", &[WORD, WORD], &[64], "gives 32 bits"),
        ("F2_sfrecipa", &[WORD, WORD], &[32], "gives 32 bits and a predicate"),
    ];
    for (name, arguments, results, cause) in cases {
        let error = Intrinsic::select(name, arguments, results).unwrap_err();
        assert!(error.to_string().starts_with(cause), "{name} {error}");
    }
}
