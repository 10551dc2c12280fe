//! What a guest may not do.

use sedge::machine::{Fault, FaultKind, Machine, Permissions, Stop};
use sedge::{Error, Target};

use crate::{BUDGET, BUFFER, assert_at, entered, machine};

fn fault(machine: &mut Machine) -> Fault {
    match machine.run(u64::MAX).unwrap() {
        Stop::Fault(fault) => fault,
        stop => panic!("{stop:?}"),
    }
}

#[test]
fn a_bad_access_names_the_address_and_the_packet() -> Result<(), Error> {
    for (address, kind, label, message) in [
        (0x2000, FaultKind::Unmapped, "swap", "load from unmapped address 0x00002000"),
        (0x1002, FaultKind::Misaligned, "swap", "load from misaligned address 0x00001002"),
        (0x1000, FaultKind::Protected, "store", "store to read-only address 0x00001000"),
    ] {
        let mut machine = entered("swap", &[address, 0]);
        machine.map(BUFFER, 8, Permissions::Read)?;
        let fault = fault(&mut machine);
        assert_at(&machine, label);
        assert_eq!((fault.kind(), fault.address()), (kind, address));
        let packet = if label == "swap" { "{ r2 = memw(r0+#0) }" } else { "{ memw(r0+#0) = r1 }" };
        assert_eq!(fault.to_string(), format!("{message} at {:#010x} <{label}> {packet}", machine.pc()));
    }
    Ok(())
}

#[test]
fn a_fault_can_be_mended() -> Result<(), Error> {
    let mut machine = entered("swap", &[BUFFER, 0]);
    assert_eq!(fault(&mut machine), fault(&mut machine));
    machine.map(BUFFER, 4, Permissions::ReadWrite)?;
    machine.write(BUFFER, &[8])?;
    assert_eq!((machine.run(BUDGET)?, machine.counts().packets), (Stop::Returned(8), 4));
    Ok(())
}

#[test]
fn an_illegal_packet_is_shown() -> Result<(), Error> {
    // `r0 = #1` and `r0 = #2` in one packet.
    let mut machine = machine("f: { nop }\n bad: .word 0x78004020, 0x7800c040");
    machine.enter("f", &[])?;
    let fault = fault(&mut machine);
    assert_at(&machine, "bad");
    assert_eq!((fault.kind(), fault.address()), (FaultKind::Illegal, machine.pc()));
    let message = fault.to_string();
    assert!(
        message.contains("<bad>") && (message.contains("r0 = #1") || message.contains("78004020")),
        "{message}"
    );
    Ok(())
}

#[test]
fn a_fault_names_the_callers() -> Result<(), Error> {
    let mut machine = machine(
        "outer: { allocframe(#0) }\n { call middle }\n { dealloc_return }
         middle: { allocframe(#8) }\n { call leaf }\n { dealloc_return }
         leaf: { trap0(#7) }",
    );
    machine.enter("outer", &[])?;
    let fault = fault(&mut machine);
    assert_eq!(fault.kind(), FaultKind::Trap);
    let message = fault.to_string();
    let names: Vec<_> = message.lines().filter_map(|line| line.split(['<', '>']).nth(1)).collect();
    assert_eq!(names, ["leaf", "middle+0x8", "outer+0x8"], "{message}");
    Ok(())
}

#[test]
fn the_machine_outlives_a_stack_overflow() -> Result<(), Error> {
    let mut machine = machine(
        "endless: { allocframe(#8192) }\n { call endless }
         fine: { allocframe(#8) }\n { r0 = #1; dealloc_return }",
    );
    machine.enter("endless", &[])?;
    let message = fault(&mut machine).to_string();
    assert!(message.contains("stack overflow") && message.lines().count() < 20, "{message}");
    machine.enter("fine", &[])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(1));
    Ok(())
}

#[test]
fn random_code_stops_within_its_budget() -> Result<(), Error> {
    const LAST_WORD: u32 = 0xc000;
    let mut state = 1_u64;
    let mut random = || {
        // Knuth's linear congruential generator.
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as u32
    };
    let mut machine = Machine::new(Target::Hexagon)?;
    machine.map(0, 0x1_0000, Permissions::ReadWriteExecute)?;
    machine.start_trace(std::io::sink());
    for round in 0..3000 {
        let words = [random() | if round % 2 == 0 { LAST_WORD } else { 0 }, random() | LAST_WORD, random()];
        machine.write(BUFFER, words.map(u32::to_le_bytes).as_flattened())?;
        machine.set_register(&format!("r{}", round % 32), (random() >> (round % 3 * 8) & !7).into())?;
        machine.set_pc(BUFFER);
        let before = machine.counts().packets;
        machine.run(20)?;
        assert!(machine.counts().packets - before <= 20);
    }
    assert!(machine.counts().packets > 300, "few of the words ran");
    Ok(())
}
