//! Runs the same bytes here and on the AXE simulator, whose path is in `SEDGE_AXE`.

mod harness;
mod trials;

use sedge_isa::xcore::Opcode::{self, *};

use self::trials::RECORD_WORDS;
use crate::random::Random;
use crate::{Guest, channels, events, exceptions, flow, threads};

/// AXE drops tokens in place of a link error, and it crashes on an illegal instruction.
const UNCHECKED_EXCEPTIONS: [u32; 2] = [1, 3];

/// Those that go on to the next instruction, and use no more than the sixteen registers and memory.
fn plain_rows() -> impl Iterator<Item = Opcode> {
    let before_branches = Opcode::ALL.iter().copied().take_while(|&opcode| opcode != Ldap);
    before_branches.chain([Entsp, Extsp, Extdp, SetSp, SetDp, SetCp, GetId, Ecallf, Ecallt])
}

#[test]
#[ignore = "needs the AXE simulator"]
fn plain_instructions_agree() {
    let mut random = Random::new();
    for opcode in plain_rows() {
        let (mut guest, instructions) = trials::of(opcode, &mut random);
        let mut theirs = harness::run(&guest).unwrap_or_else(|why| panic!("{opcode:?}: {why}"));
        let ours = guest.finish();
        assert_eq!([ours.len(), theirs.len()], [instructions.len() * RECORD_WORDS; 2], "{opcode:?}");
        let records = ours.chunks(RECORD_WORDS).zip(theirs.chunks_mut(RECORD_WORDS));
        for (instruction, (ours, theirs)) in instructions.into_iter().zip(records) {
            if opcode == Lsub {
                // Its older versions give all ones for a borrow.
                theirs[instruction.operands[0] as usize] &= 1;
            }
            assert_eq!(ours, theirs, "{instruction}");
        }
    }
}

#[test]
#[ignore = "needs the AXE simulator"]
fn it_gives_the_results_that_were_worked_by_hand() {
    let cases = [channels::CASES, events::CASES, exceptions::CASES, flow::CASES, threads::CASES];
    let cases =
        cases.into_iter().flatten().map(|case| (case.name, case.program.into(), case.results.to_vec()));
    let faults = exceptions::FAULTS.iter().filter(|fault| !UNCHECKED_EXCEPTIONS.contains(&fault.number)).map(
        |fault| {
            let (program, results) = fault.handled();
            (fault.code, program, results.to_vec())
        },
    );
    let mut differences = Vec::new();
    for (name, program, results) in cases.chain(faults) {
        let theirs = harness::run(&Guest::new(&program));
        if !theirs.as_ref().is_ok_and(|theirs| theirs.starts_with(&results)) {
            differences.push(format!("{name}: {theirs:x?}, not {results:x?}"));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}
