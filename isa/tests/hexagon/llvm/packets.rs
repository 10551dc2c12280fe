//! Which random groups of instructions are packets.

use super::{Differences, assemble_each};
use crate::Meaning;
use crate::samples::{Choice, Random, with_producers};
use sedge_isa::hexagon::{FP, Instruction, Kind, Opcode, SP, control};
use std::collections::BTreeMap;

const GROUPS: usize = 30_000;

/// The rows, grouped by all that matters to a packet, so that the rare kinds are drawn as often as the common.
fn kinds() -> Vec<Vec<Opcode>> {
    let mut kinds: BTreeMap<String, Vec<Opcode>> = BTreeMap::new();
    for &opcode in Opcode::all() {
        let row = opcode.row();
        let written: Vec<_> = row.operands().iter().filter(|it| it.is_written).map(|it| it.kind).collect();
        let key = (
            row.class,
            row.slots,
            row.traits,
            row.branches(),
            row.guard.is_some(),
            row.implicit_writes,
            written,
        );
        kinds.entry(format!("{key:?}")).or_default().push(opcode);
    }
    kinds.into_values().collect()
}

/// Steers clear of what LLVM gets wrong. It makes a duplex of a frame instruction whatever its registers, makes a
/// compound of a jump however far it goes, and overlooks the predicates in c5:4.
fn tame(mut instruction: Instruction) -> Instruction {
    let row = instruction.row();
    for (value, operand) in instruction.operands.iter_mut().zip(row.operands()) {
        *value = match operand.kind {
            Kind::Register | Kind::Pair if row.syntax().contains("dealloc") => FP.into(),
            Kind::Register if row.syntax().contains("allocframe") => SP.into(),
            Kind::Immediate(immediate) if immediate.is_pc_relative => *value % 256,
            Kind::ControlPair if *value == control::PREDICATES.into() => control::M0.into(),
            _ => *value,
        };
    }
    instruction
}

fn packet(random: &mut Random, kinds: &[Vec<Opcode>]) -> String {
    let (count, mut group) = (2 + random.below(3), Vec::new());
    while group.len() < count {
        let kind = if random.below(2) == 0 { &kinds[random.below(kinds.len())] } else { Opcode::all() };
        let (opcode, choice) =
            (random.pick(kind), random.pick(&[Choice::Common, Choice::Common, Choice::Any]));
        let instruction = tame(random.instruction(opcode, choice));
        group.extend(if random.below(2) == 0 { with_producers(instruction) } else { vec![instruction] });
    }
    // The order of memory is a matter only for plain loads and stores, which may take either slot.
    let is_plain = |it: &Instruction| it.row().access().is_some() && it.row().slots == 0b11;
    let has_order = group.iter().all(|it| is_plain(it) || !(it.row().traits.loads || it.row().traits.stores));
    let marks =
        random.pick(&["", "", "", ":endloop0", ":endloop1", if has_order { ":mem_noshuf" } else { "" }]);
    format!("{{ {} }}{marks}", group.iter().map(Instruction::to_string).collect::<Vec<_>>().join("; "))
}

/// LLVM lets a return that is half of a duplex take slot 1 beside a store, although it allows no other return there.
fn is_return_with_store(text: &str) -> bool {
    text.contains("dealloc_return") && (text.contains(") = ") || text.contains("allocframe("))
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_assemblers_agree_on_what_is_a_packet() {
    let (mut random, kinds) = (Random::new(), kinds());
    let texts: Vec<String> = (0..GROUPS).map(|_| packet(&mut random, &kinds)).collect();
    let (mut differences, mut legal) = (Differences::default(), 0);
    for (text, theirs) in texts.iter().zip(assemble_each(&texts)) {
        match (Meaning::of_text(text), theirs) {
            (Err(_), Err(_)) => {}
            (Err(_), Ok(_)) if is_return_with_store(text) => {}
            (Ok(ours), Ok(theirs)) if Meaning::of_words(&theirs).as_ref() == Ok(&ours) => legal += 1,
            (Ok(_), Ok(theirs)) => differences.add("another meaning", format!("{text} is {theirs:08x?}")),
            (Ok(_), Err(cause)) => differences.add(format!("only LLVM says {cause}"), text.clone()),
            (Err(cause), Ok(_)) => differences.add(format!("LLVM does not say {cause}"), text.clone()),
        }
    }
    differences.assert_none();
    assert!((GROUPS / 5..GROUPS * 4 / 5).contains(&legal), "{legal} were legal");
}
