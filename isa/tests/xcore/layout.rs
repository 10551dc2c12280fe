//! Branches are as short as they can be, and they and jump tables lead where their labels are.

use crate::common::Random;
use crate::{assemble, bytes_of, code, instructions, offset_of};
use sedge_isa::object::Object;
use sedge_isa::xcore::{Instruction, Opcode};

#[track_caller]
fn instruction_at(object: &Object, offset: u32) -> Instruction {
    Instruction::decode(&object.sections[0].bytes[offset as usize..]).unwrap().0
}

#[track_caller]
fn target_at(object: &Object, offset: u32) -> u32 {
    instruction_at(object, offset).target(offset).unwrap()
}

#[test]
fn a_branch_gets_a_prefix_only_past_its_short_reach() {
    for (branch, bits) in [("bu", 6), ("bt r3,", 6), ("bf r11,", 6), ("bl", 10), ("ldap r11,", 10)] {
        let (short, long) = ((1 << bits) - 1, (1 << (bits + 10)) - 1);
        for (gap, size) in [(0, 2), (short, 2), (short + 1, 4), (long, 4)] {
            let object = assemble(&format!("{branch} there; .space 2 * {gap}; there:"));
            assert_eq!(
                (offset_of(&object, "there"), target_at(&object, 0)),
                (size + 2 * gap, size + 2 * gap)
            );
        }
        // Going back, a branch also passes over itself.
        for (gap, size) in [(0, 2), (short - 1, 2), (short, 4), (long - 2, 4)] {
            let object = assemble(&format!("there: .space 2 * {gap}; {branch} there; end:"));
            assert_eq!((offset_of(&object, "end"), target_at(&object, 2 * gap)), (size + 2 * gap, 0));
        }
    }
}

#[test]
fn a_value_that_is_defined_later_is_as_short_as_one_defined_before() {
    let later = "entsp words; add r0, r1, words; ldc r2, big; .set words, 3; .set big, 267";
    assert_eq!(code(later), code("entsp 3; add r0, r1, 3; ldc r2, 267"));
}

#[test]
fn r11_is_loaded_from_the_constant_pool_with_ten_bits() {
    assert_eq!(code("ldw r11, cp[1023]; ldw r10, cp[64]"), bytes_of(&[0xe7ff, 0xf001, 0x6e80]));
}

#[test]
fn tangled_branches_reach_their_labels() {
    const COUNT: usize = 500;
    let mut random = Random::new();
    let targets: Vec<_> =
        (0..COUNT).map(|index| (index + random.below(120)).saturating_sub(60) % COUNT).collect();
    let line = |(index, target)| format!("a{index}: bt r0, a{target}; .p2align {}\n", random.below(20) / 8);
    let object = assemble(&targets.iter().enumerate().map(line).collect::<String>());
    for (index, target) in targets.into_iter().enumerate() {
        let [from, to] = [index, target].map(|label| offset_of(&object, &format!("a{label}")));
        assert_eq!(target_at(&object, from), to);
    }
}

#[test]
fn a_chain_that_settles_too_slowly_gets_prefixes_throughout() {
    // Each branch just reaches over the next, until that one grows.
    let link = |index| format!("a{index}: bu b{index}; .space 2 * 20; b{}: .space 2 * 22\n", index - 1);
    let chain: String = (1..=40).map(link).collect();
    let object = assemble(&format!("{chain} .space 200; b40: table: .jmptable a1, b40; near: bu near"));
    for index in 1..=40 {
        let [from, to] = ["a", "b"].map(|label| offset_of(&object, &format!("{label}{index}")));
        assert_eq!(target_at(&object, from), to);
    }
    let table = offset_of(&object, "table");
    assert_eq!([target_at(&object, target_at(&object, table)), target_at(&object, table + 2)], [0, table]);
    assert!(instruction_at(&object, offset_of(&object, "near")).is_prefixed);
}

#[test]
fn entries_that_do_not_reach_go_through_stubs_after_their_table() {
    let text = "back: .space 200; table: .jmptable near, far, back, near; near: .space 200; far:";
    let object = assemble(text);
    let [table, near, far] = ["table", "near", "far"].map(|name| offset_of(&object, name));
    assert_eq!(near, table + 4 * 2 + 2 * 4);
    let targets = [0, 2, 4, 6, 8, 12].map(|offset| target_at(&object, table + offset));
    assert_eq!(targets, [near, table + 8, table + 12, near, far, 0]);
}

#[test]
fn every_entry_of_the_longest_short_table_reaches_its_stub() {
    let object = assemble(&format!(".jmptable {}; .space 200; far:", ["far"; 32].join(",")));
    for entry in (0..64).step_by(2) {
        assert_eq!(target_at(&object, target_at(&object, entry)), offset_of(&object, "far"));
    }
}

#[test]
fn each_entry_of_a_long_table_takes_a_word() {
    let bytes = code("back: .jmptable32 near, back, far; near: .space 200; far:");
    assert_eq!(bytes[..12], bytes_of(&[0xf000, 0x7304, 0xf000, 0x7704, 0xf001, 0x7324]));
}

#[test]
fn code_is_padded_with_what_does_nothing() {
    let padded = instructions(&code("clre; .p2align 3; clre"));
    let (clre, nop) = (Instruction::new(Opcode::Clre, []), Instruction::new(Opcode::AddImm, [0, 0, 0]));
    assert_eq!(padded, [(0, clre), (2, nop), (4, nop), (6, nop), (8, clre)]);
}
