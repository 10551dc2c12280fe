//! Instructions and their halfwords.

use crate::{bytes_of, code, instructions, meaning, samples};
use sedge_isa::xcore::{Encoded, Illegal, Instruction};

/// One of each format, as LLVM's disassembler reads it.
pub const KNOWN: [(&str, &[u16]); 22] = [
    ("add r1, r6, r9", &[0x1559]),
    ("shl r0, r1, 24", &[0xa486]),
    ("ashr r0, r1, 32", &[0xf804, 0x97ec]),
    ("not r1, r2", &[0x8ec6]),
    ("mkmsk r11, 16", &[0xa7bd]),
    ("bau r11", &[0x27fb]),
    ("get r11, id", &[0x17ee]),
    ("stw r11, sp[0]", &[0x56c0]),
    ("ldw lr, sp[63]", &[0x5fff]),
    ("ldc r2, 267", &[0xf004, 0x688b]),
    ("bf r1, -3", &[0x7c43]),
    ("bu -64", &[0xf001, 0x7700]),
    ("retsp 2", &[0x77c2]),
    ("ldap r11, 5", &[0xd805]),
    ("bl -1025", &[0xf001, 0xd401]),
    ("mul r1, r6, r9", &[0xfd59, 0x3fec]),
    ("byterev r1, r2", &[0xfed6, 0x07ec]),
    ("ldaw r0, r1[-2]", &[0xf806, 0xa7ec]),
    ("maccu r1, r4, r2, r3", &[0xf81b, 0x07f4]),
    ("ladd r4, r1, r2, r3, r0", &[0xf81b, 0x0710]),
    ("lmul r1, r0, r2, r3, r1, r2", &[0xf81b, 0x0006]),
    ("init t[r2]:pc, r1", &[0x06c6]),
];

#[test]
fn known_instructions_have_their_halfwords() {
    for (text, halfwords) in KNOWN {
        let bytes = bytes_of(halfwords);
        assert_eq!(code(text), bytes, "{text}");
        let (instruction, size) = Instruction::decode(&bytes).unwrap();
        assert_eq!((&*instruction.to_string(), size as usize), (text, bytes.len()));
    }
}

#[test]
fn as_many_halfwords_are_instructions_as_for_llvm_and_axe() {
    let valid: Vec<_> =
        (0..0xf000_u16).filter_map(|bits| Instruction::decode(&bits.to_le_bytes()).ok()).collect();
    assert_eq!(valid.len(), 59247);
    for (instruction, _) in valid {
        let bytes: Vec<_> = instruction.encode().bytes().collect();
        assert_eq!(Instruction::decode(&bytes), Ok((instruction, 2)));
    }
}

#[test]
fn every_row_is_decoded_as_it_was_encoded() {
    let samples = samples(40);
    let bytes: Vec<_> = samples.iter().flat_map(|instruction| instruction.encode().bytes()).collect();
    let decoded = instructions(&bytes);
    assert_eq!(decoded.len(), samples.len());
    decoded.into_iter().zip(samples).for_each(|((_, decoded), sample)| assert_eq!(decoded, sample));
}

#[test]
fn what_is_printed_assembles_to_the_same_and_is_no_longer() {
    for sample in samples(40) {
        let bytes = code(&sample.to_string());
        let [(_, assembled)] = instructions(&bytes)[..] else { panic!("{sample} is not one instruction") };
        assert_eq!(meaning(&assembled), meaning(&sample));
        assert!(bytes.len() <= sample.encode().size() as usize, "{sample}");
    }
}

#[test]
fn a_prefix_of_zero_is_kept() {
    let bytes = bytes_of(&[0xf000, 0x7302]);
    let (branch, _) = Instruction::decode(&bytes).unwrap();
    assert_eq!(branch.encode().bytes().collect::<Vec<_>>(), bytes);
    assert_eq!(branch.display_at(0x100).to_string(), "bu 0x108");
}

#[test]
fn bytes_that_are_no_instruction_say_why() {
    for cut in [&[][..], &[0x59], &[0x04, 0xf0], &[0x04, 0xf0, 0x8b]] {
        assert_eq!(Instruction::decode(cut), Err(Illegal::Truncated));
    }
    // A prefix before `add`, two prefixes, a prefix with bit 10, and a long opcode that is unused.
    for (first, second) in [(0xf000, 0x1559), (0xf000, 0xf000), (0xf400, 0x6800), (0xf800, 0x57ec)] {
        let decoded = Instruction::decode(&bytes_of(&[first, second]));
        assert_eq!(decoded, Err(Illegal::Unknown(Encoded::Long(first, second))));
    }
}
