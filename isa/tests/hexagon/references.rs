//! Operands that are labels: their reach, and their relocations.

use crate::{Meaning, assemble, packets_of, words, words_of};
use sedge_isa::hexagon::{Packet, Relocation, relocate};
use sedge_isa::object::{Definition, RelocationError};

/// The offset, the type, the symbol and the addend of each relocation in the last section.
#[track_caller]
fn check(text: &str, expected: &[(u64, Relocation, &str, i64)]) {
    let object = assemble(text);
    let found = object.sections.last().unwrap().relocations.iter().map(|it| {
        (it.offset, Relocation::from_number(it.kind).unwrap(), object[it.symbol].name.as_str(), it.addend)
    });
    assert_eq!(found.collect::<Vec<_>>(), expected, "{text}");
}

#[test]
fn what_only_a_linker_knows_is_left_to_it() {
    use Relocation::*;
    check("f: call g; call f", &[(0, Branch22, "g", 0)]);
    check(".weak f; f: call f@PLT", &[(0, Branch22, "f", 0)]);
    check("{ r8 = r9; if (p0) jump g }", &[(4, RelativeExtender, "g", 4), (8, LowBranch15, "g", 8)]);
    check("{ r8 = r9; r9 = r8; r10 = r8; if (p0) jump g }", &[(12, Branch15, "g", 12)]);
    check("r0 = memw(r1+#table-8)", &[(0, Extender, "table", -8), (4, Low11, "table", -8)]);
    check("r0.h = #HI(x); r0.l = #LO(x)", &[(0, UpperHalf, "x", 0), (4, LowerHalf, "x", 0)]);
    check("r0 = memh(gp+#x)", &[(0, GlobalHalf, "x", 0)]);
    check("nop; r0 = add(pc,##x@PCREL)", &[(4, RelativeExtender, "x", 0), (8, LowRelative6, "x", 4)]);
    check(
        ".Lcase: .data; table: .word x+4, .Lcase-table",
        &[(0, Data32, "x", 4), (4, RelativeData32, ".Lcase", 4)],
    );
    check(".set other, x + 2; .half other", &[(0, Data16, "x", 2)]);
}

#[test]
fn a_relocated_operand_is_as_if_it_had_been_a_constant() {
    const PLACE: u32 = 0x1000;
    let link = |text: &str, value: u32| {
        let mut section = assemble(text).sections.remove(0);
        for it in &section.relocations {
            let (value, place) = (value.wrapping_add(it.addend as u32), PLACE + it.offset as u32);
            relocate(it.kind, &mut section.bytes[it.offset as usize..], value, place)?;
        }
        Ok(words_of(&section.bytes))
    };
    for text in [
        "r0 = ##@",
        "{ r0 = ##@; jumpr r31 }",
        "memb(r1+##@) = r2",
        "if (p0) r1 = memw(##@)",
        "p0 = cmp.gtu(r0,##@)",
    ] {
        assert_eq!(link(&text.replace('@', "x"), 0x8765_4321), Ok(words(&text.replace('@', "0x87654321"))));
    }
    for text in ["{ r8 = r9; call @ }", "loop0(##@,#3)", "if (r0!=#0) jump:t @"] {
        assert_eq!(link(&text.replace('@', "x"), PLACE - 64), Ok(words(&text.replace('@', "-64"))));
    }
    assert_eq!(link("call x", 1 << 24), Err(RelocationError::OutOfRange));
    assert_eq!(link("call x", 2), Err(RelocationError::Misaligned));
}

#[test]
fn a_branch_grows_exactly_when_it_must() {
    // The packet, how far it reaches forwards, and its words up to there and beyond.
    let cases = [
        ("{ if (p0) jump @ }", 65532, [1, 2]),
        ("{ loop0(@,r0) }", 252, [1, 2]),
        ("{ p0 = cmp.eq(r0,#0); if (p0.new) jump:t @ }", 1020, [1, 2]),
        ("{ r8 = r9; if (cmp.eq(r8.new,#0)) jump:t @ }", 1020, [2, 3]),
    ];
    for (packet, reach, [near, far]) in cases {
        for (gap, count) in [(reach - 4 * near, near), (reach - 4 * near + 4, far)] {
            let words = words(&format!("{}; .space {gap}; 1: nop", packet.replace('@', "1f")));
            let (decoded, used) = Packet::decode(&words).unwrap();
            assert_eq!(used, count, "{packet} over {gap}");
            let distance = (4 * count + gap).to_string();
            assert_eq!(Ok(Meaning::of(&decoded)), Meaning::of_text(&packet.replace('@', &distance)));
        }
    }
}

/// Each loop is just in reach until the next one grows, and the last is out of reach.
#[test]
fn a_long_chain_of_growing_branches_still_lands_on_its_labels() {
    const LINKS: usize = 200;
    let gap = |words: usize| "{ nop; nop; nop; nop };".repeat(words / 4) + &"nop;".repeat(words % 4);
    let link = |index| format!("loop0(to{},r0); {} to{index}: {}\n", index + 1, gap(20), gap(21));
    let text = (0..LINKS).map(link).collect::<String>() + &format!("{} to{LINKS}:", gap(100));
    let object = assemble(&text);
    let (mut offset, mut targets) = (0, Vec::new());
    for packet in packets_of(&words_of(&object.sections[0].bytes)) {
        if packet.instructions()[0].row().syntax().starts_with("loop0") {
            assert!(packet.instructions()[0].needs_extender());
            targets.push(offset + packet.instructions()[0].operands[0] as u64);
        }
        offset += packet.encode().size() as u64;
    }
    let label =
        |index| match object.symbols.iter().find(|it| it.name == format!("to{index}")).unwrap().definition {
            Definition::InSection { offset, .. } => offset,
            other => panic!("{other:?}"),
        };
    assert_eq!(targets, (1..=LINKS).map(label).collect::<Vec<_>>());
}

#[test]
fn code_is_padded_with_packets_that_do_nothing() {
    assert_eq!(words("trap0(#1); .p2align 5"), words("trap0(#1); { nop; nop; nop }; { nop; nop; nop; nop }"));
}
