//! Runs bytes as code. The first picks the processor.

#![no_main]

use sedge::machine::Permissions;
use sedge_fuzz::{PROCESSORS, accept, machine, run};

const START: u32 = 0x1_0000;
const SIZE: u32 = 0x2000;
/// How often a run goes on from the next word, after whatever stopped it.
const RESTARTS: u32 = 8;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, code)) = bytes.split_first() else { return };
    let mut machine = machine(PROCESSORS[usize::from(choice) % PROCESSORS.len()]);
    machine.map(START, SIZE, Permissions::ReadWriteExecute).expect("a new machine has room there");
    accept(machine.write(START, code));
    // So that most loads and stores reach memory.
    for (name, index) in machine.registers().take(usize::from(choice) / 16).zip(0..) {
        accept(machine.set_register(name, (START + index * 8).into()));
    }
    machine.set_pc(START);
    for _ in 0..RESTARTS {
        run(&mut machine);
        accept(machine.disassemble(machine.pc()));
        machine.set_pc(START + machine.pc().wrapping_add(4) % SIZE / 4 * 4);
    }
});
