//! Comparisons with LLVM 19's disassembler. It has no assembler for XCore.

use crate::common::run;
use crate::encodings::KNOWN;
use crate::{bytes_of, code, instructions, meaning, samples};
use sedge_isa::xcore::{BIT_POSITIONS, Instruction, Opcode};
use std::collections::{BTreeMap, HashSet};

/// What llvm-mc prints for each encoding, if it takes it for an instruction.
fn disassemble_each(encodings: &[Vec<u8>]) -> Vec<Option<String>> {
    let input: String = encodings.iter().map(|bytes| format!("{bytes:?}\n")).collect();
    let output = run(&["llvm-mc-19", "--disassemble", "-triple=xcore"], &input);
    assert!(output.status.code().is_some(), "llvm-mc crashed");
    let [printed, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let line_number = |line: &str| line.strip_prefix("<stdin>:")?.split_once(':')?.0.parse().ok();
    let refused: HashSet<usize> = messages.lines().filter_map(line_number).collect();
    let mut lines = printed.lines().map(str::trim).filter(|line| *line != ".text");
    let text = |number| (!refused.contains(&number)).then(|| lines.next().unwrap().to_owned());
    let texts = (1..=encodings.len()).map(text).collect();
    assert_eq!(lines.next(), None);
    texts
}

/// What LLVM prints for an instruction, with its faults.
pub fn as_llvm_prints(instruction: &Instruction) -> String {
    let [first, second, third, ..] = instruction.operands;
    match instruction.opcode {
        Opcode::AddImm => format!("add r{first}, r{second}, {third}"),
        // A control token is a plain literal, but LLVM reads this one as a bit position.
        Opcode::ChkctImm => format!("chkct res[r{first}], {}", BIT_POSITIONS[second as usize]),
        _ => instruction.to_string(),
    }
}

/// Both must refuse the same encodings and print the others alike, and LLVM's text must assemble to the same.
fn compare(encodings: &[Vec<u8>]) {
    let mut differences = BTreeMap::new();
    for (bytes, theirs) in encodings.iter().zip(disassemble_each(encodings)) {
        let ours = Instruction::decode(bytes).ok().map(|(instruction, _)| instruction);
        if ours.as_ref().map(as_llvm_prints) != theirs {
            let mnemonic = theirs.as_ref().map(|text| text.split(' ').next().unwrap().to_owned());
            let example =
                format!("{bytes:02x?}: {:?}, but {theirs:?} for LLVM", ours.map(|it| it.to_string()));
            differences.insert((mnemonic, ours.map(|it| it.row().syntax)), example);
        } else if let Some((ours, theirs)) = ours.zip(theirs).filter(|(it, _)| it.opcode != Opcode::ChkctImm)
        {
            assert_eq!(meaning(&instructions(&code(&theirs))[0].1), meaning(&ours));
        }
    }
    assert!(differences.is_empty(), "{:#?}", differences.values());
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_short_halfword_is_read_alike() {
    compare(&(0..0xf000).map(|halfword| bytes_of(&[halfword])).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_second_halfword_is_read_alike() {
    // A prefix, three fields, and two fields with each value of the bit between them.
    for first in [0xf2a5, 0xfd59, 0xfec6, 0xfed6] {
        compare(&(0..=u16::MAX).map(|second| bytes_of(&[first, second])).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_first_halfword_of_two_is_read_alike() {
    // `ldc`, `bl`, and those that end the formats with two or three fields, four, five and six.
    for second in [0x688b, 0xd401, 0x07ec, 0x07f4, 0x0710, 0x0006] {
        compare(&(0xf000..=u16::MAX).map(|first| bytes_of(&[first, second])).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_row_is_read_as_it_was_encoded() {
    let samples = samples(200);
    let encodings: Vec<Vec<_>> = samples.iter().map(|sample| sample.encode().bytes().collect()).collect();
    for (sample, theirs) in samples.iter().zip(disassemble_each(&encodings)) {
        assert_eq!(Some(as_llvm_prints(sample)), theirs);
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_known_encodings_are_llvm_s() {
    let texts = disassemble_each(&KNOWN.map(|(_, halfwords)| bytes_of(halfwords)));
    assert_eq!(texts, KNOWN.map(|(text, _)| Some(text.to_owned())));
}
