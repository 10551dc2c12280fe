//! No path through a function goes round for ever, or into a tail call, without passing a check.

use std::fmt::Write;

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sedge_isel::JitOptions;

use crate::{compile, decode};

fn polling(source: &str) -> Vec<Instruction> {
    decode(&compile(source, JitOptions { polls: true, ..JitOptions::default() }))
}

fn is_check(instruction: &Instruction) -> bool {
    instruction.segment_prefix() == Register::FS
}

fn check_count(code: &[Instruction]) -> usize {
    code.iter().filter(|it| is_check(it)).count()
}

/// Whether direct jumps make a cycle with no check in it.
fn has_unchecked_cycle(code: &[Instruction]) -> bool {
    let successors = |index: usize| {
        let instruction = &code[index];
        let is_jump =
            instruction.op0_kind() == OpKind::NearBranch64 && instruction.mnemonic() != Mnemonic::Call;
        let target = code.iter().position(|it| is_jump && it.ip() == instruction.near_branch64());
        let goes_on = !matches!(instruction.mnemonic(), Mnemonic::Jmp | Mnemonic::Ret);
        target.into_iter().chain(goes_on.then_some(index + 1))
    };
    let mut ends: Vec<bool> = code.iter().map(is_check).collect();
    while let Some(index) = (0..code.len()).rfind(|&it| !ends[it] && successors(it).all(|next| ends[next])) {
        ends[index] = true;
    }
    ends.contains(&false)
}

#[test]
fn every_cycle_of_any_graph_polls() {
    const BLOCKS: usize = 6;
    let config = Config { cases: 100, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&prop::collection::vec((0..=BLOCKS, 0..=BLOCKS), BLOCKS), |edges| {
        let mut source = String::from("func @f(%p: ptr) {\nentry:\n jump b0\n");
        for (block, (one, other)) in edges.iter().enumerate() {
            writeln!(
                source,
                "b{block}:\n %c{block} = load i1 %p, volatile\n branch %c{block}, b{one}, b{other}"
            )?;
        }
        writeln!(source, "b{BLOCKS}:\n ret\n}}")?;
        prop_assert!(!has_unchecked_cycle(&polling(&source)));
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_loop_polls_only_when_asked() {
    let source = "func @f() {\nentry:\n jump again\nagain:\n jump again\n}";
    assert!(has_unchecked_cycle(&decode(&compile(source, JitOptions::default()))));
    assert!(!has_unchecked_cycle(&polling(source)));
}

#[test]
fn a_cycle_of_indirect_jumps_polls() {
    let source = "
        func @f(%p: ptr) {
        entry:
            jump again
        again:
            %to = load ptr %p, volatile
            jump.indirect %to, [again, done]
        done:
            ret
        }";
    assert_eq!(check_count(&polling(source)), 1);
}

/// The cases of an interpreter that poll, where 0 is its entry. Each case is the instruction that gives the next `%pc`,
/// and stores its own number as a mark.
fn checked_cases(cases: &[&str], through_latch: bool) -> Vec<u64> {
    let labels: Vec<_> = (1..=cases.len()).map(|number| format!("case{number}")).collect();
    let mut source = format!(
        "func @f(%start: ptr, %out: ptr, %offset: i64) {{
        entry:
            store i8 0, %out, volatile
            jump fetch(%start)
        latch(%merged: ptr):
            jump fetch(%merged)
        fetch(%pc: ptr):
            %to = load ptr %pc
            jump.indirect %to, [{}]\n",
        labels.join(", ")
    );
    let next = if through_latch { "latch" } else { "fetch" };
    for (number, case) in (1..).zip(cases) {
        let line = format!("%pc{number} = {case}\n store i8 {number}, %out, volatile");
        writeln!(source, "case{number}:\n {line}\n jump {next}(%pc{number})").unwrap();
    }
    let code = polling(&(source + "}"));
    let is_mark = |it: &&Instruction| it.code() == iced_x86::Code::Mov_rm8_imm8;
    let checks = code.iter().enumerate().filter(|(_, it)| is_check(it));
    let mut marks: Vec<_> =
        checks.map(|(index, _)| code[..index].iter().rfind(is_mark).unwrap().immediate(1)).collect();
    marks.sort_unstable();
    marks
}

#[test]
fn an_interpreter_polls_unless_it_steps_forwards() {
    let (step, wide_step) = ("ptradd %pc, 8", "ptradd %pc, 24");
    for other in
        ["ptradd %pc, %offset", "ptradd %pc, -8", "ptradd %pc, 4096", "ptradd %start, 8", "load ptr %out"]
    {
        for through_latch in [false, true] {
            assert_eq!(checked_cases(&[step, other, wide_step], through_latch), [0, 2], "{other}");
        }
    }
    assert_eq!(checked_cases(&[step, "ptradd %pc, 0", wide_step], false), [0, 2]);
}

#[test]
fn a_tail_call_passes_one_check() {
    for call in ["", "call @f()"] {
        assert_eq!(check_count(&polling(&format!("func @f() {{\n {call}\n tailcall @f()\n}}"))), 1);
    }
    assert_eq!(check_count(&polling("func @f() {\n ret\n}")), 0);
}

#[test]
fn a_function_that_polls_keeps_nothing_below_the_stack_pointer() {
    let code = polling(
        "func @f() {
        entry:
            $flag = slot i8
            jump again
        again:
            store i8 1, $flag, volatile
            jump again
        }",
    );
    let store = code.iter().find(|it| it.memory_base() == Register::RSP).unwrap();
    assert!(store.memory_displacement32().cast_signed() >= 0);
}
