//! Runs one instruction from many states, each kept in a *record* that also takes the outcome.

use sedge_emulators::xcore::RAM_BASE;
use sedge_isa::xcore::{Instruction, Opcode, REGISTER_NAMES};

use crate::random::Random;
use crate::{Guest, load};

const TRIALS: u32 = 128;
const RECORDS: u32 = RAM_BASE + 0x8000;

/// A record has the registers, where to go after an exception, and then some memory for the instruction.
pub const RECORD_WORDS: usize = 48;
const RESUME: usize = 16;
const MEMORY: u32 = 28;

/// Puts ed, spc and et in the record that is noted at `words`.
const HANDLER: &str = "
    .p2align 7
    kernel: ldap r11, words; ldw r11, r11[0]; set sp, r11
    get r11, ed; stw r11, sp[0]; stw spc, sp[1]; stw et, sp[4]; ldw r11, sp[16]; bau r11";

/// A guest that writes out its records, and the instruction of each.
pub fn of(opcode: Opcode, random: &mut Random) -> (Guest, Vec<Instruction>) {
    let mut program = String::from("ldap r11, kernel; set kep, r11\n");
    let (mut records, mut instructions) = (Vec::new(), Vec::new());
    for _ in 0..TRIALS {
        let address = RECORDS + records.len() as u32;
        let (instruction, base) = choose(opcode, random);
        program += &trial(instruction, base, address);
        records.extend(record(instruction, address, random).map(u32::to_le_bytes).as_flattened());
        instructions.push(instruction);
    }
    program += &format!("{} {} bu write {HANDLER}", load("r2", RECORDS), load("r3", records.len() as u32));
    let mut guest = Guest::new(&program);
    guest.memory.write(RECORDS, &records).unwrap();
    (guest, instructions)
}

/// An instruction, and a register that it leaves free to point at the record.
fn choose(opcode: Opcode, random: &mut Random) -> (Instruction, &'static str) {
    loop {
        let mut instruction = random.instruction(opcode);
        if opcode.row().format.short_bits().is_some() && !touches_memory(opcode) {
            let last = opcode.row().operands().len() - 1;
            instruction.operands[last] = (random.word() & 0xffff) as i32;
        }
        let has_one_destination_twice = opcode.row().operands().len() > 3 && {
            let [first, second, ..] = instruction.operands;
            first == second
        };
        let base = ["dp", "sp"].into_iter().find(|name| !instruction.to_string().contains(name));
        if let Some(base) = base.filter(|_| !has_one_destination_twice) {
            return (instruction, base);
        }
    }
}

fn touches_memory(opcode: Opcode) -> bool {
    ["ldw", "ld16s", "ld8u", "st", "entsp"].iter().any(|start| opcode.row().syntax.starts_with(start))
}

fn trial(instruction: Instruction, base: &str, address: u32) -> String {
    let for_each_register = |mnemonic| {
        let others = REGISTER_NAMES.iter().enumerate().filter(|(_, name)| **name != base);
        others.map(|(slot, name)| format!("{mnemonic} {name}, {base}[{slot}]\n")).collect::<String>()
    };
    let (point, fill, dump) = (load("r0", address), for_each_register("ldw"), for_each_register("stw"));
    format!(
        "{point} set {base}, r0; ldap r11, words; stw r0, r11[0]; ldap r11, 1f; stw r11, {base}[{RESUME}]
        {fill} {instruction}
        {dump} 1:\n"
    )
}

fn record(instruction: Instruction, address: u32, random: &mut Random) -> [u32; RECORD_WORDS] {
    let mut record = [(); RECORD_WORDS].map(|()| random.word());
    if touches_memory(instruction.opcode) {
        // An index is near zero, if perhaps only once it has wrapped. A base is mostly good.
        for index in &mut record[..12] {
            *index = random.below(16).wrapping_sub(4) ^ random.pick(&[0, 0, 0, 1 << 31]);
        }
        let pointer = address + 4 * MEMORY + random.pick(&[0, 0, 0, 0, 1, 2, 3, 1 << 20]);
        record[12..15].fill(pointer);
        if instruction.row().syntax.contains("B[") {
            let [value, base, index] = [0, 1, 2].map(|at| instruction.operands[at] as usize);
            record[value] = if value == index { record[value] } else { random.word() };
            record[base] = pointer;
        }
    }
    record
}
