//! Random code neither panics nor outruns its budget, and does the same in one run as in steps.

use sedge_emulators::Processor;
use sedge_emulators::processor::Exit;
use sedge_isa::spu::{Channel, INSTRUCTION_BYTES, Instruction, Opcode, REGISTER_COUNT};

use crate::Guest;
use crate::random::Random;

const WORDS: u32 = 1024;
const BUDGET: u64 = 30;

/// Starts at each word in turn, with one register changed, and gives how many instructions ran.
fn run_everywhere(random: &mut Random, code: &[u32], mut value: impl FnMut(&mut Random) -> u128) -> u64 {
    let bytes: Vec<u8> = code.iter().flat_map(|word| word.to_be_bytes()).collect();
    let registers = [(); REGISTER_COUNT].map(|()| value(random));
    let [mut whole, mut stepped] = [(); 2].map(|()| Guest::new("nop"));
    for guest in [&mut whole, &mut stepped] {
        guest.memory.write(0, &bytes).unwrap();
        guest.spu.main_memory = bytes.clone();
        registers.iter().enumerate().for_each(|(index, &value)| guest.spu.set_register(index, value));
    }
    for address in (0..bytes.len()).step_by(INSTRUCTION_BYTES) {
        let (index, value) = (random.below(REGISTER_COUNT as u32) as usize, value(random));
        for guest in [&mut whole, &mut stepped] {
            guest.spu.set_register(index, value);
            guest.spu.set_pc(address as u32);
        }
        let exit = whole.run(BUDGET);
        let last = (0..BUDGET).map(|_| stepped.run(1)).find(|&exit| exit != Exit::Budget);
        assert_eq!((exit, whole.counts), (last.unwrap_or(Exit::Budget), stepped.counts));
        assert_eq!(whole.registers(), stepped.registers());
        assert_eq!(whole.spu.disassemble(&bytes[address..], address as u32).1, 4);
    }
    assert_eq!(whole.spu.main_memory, stepped.spu.main_memory);
    whole.counts.instructions
}

#[test]
fn random_bytes() {
    let mut random = Random::new();
    let code: Vec<u32> = (0..4 * WORDS).map(|_| random.bits()).collect();
    assert!(run_everywhere(&mut random, &code, Random::quadword) > WORDS.into());
}

#[test]
fn every_opcode_with_random_fields() {
    let mut random = Random::new();
    let with_noise = |&opcode: &Opcode| {
        // The shortest opcodes have 4 bits and the longest 11, so this keeps them all.
        Instruction::new(opcode).encode().unwrap() | random.bits() >> 11
    };
    let code: Vec<u32> = Opcode::ALL.iter().cycle().take(WORDS as usize).map(with_noise).collect();
    assert!(run_everywhere(&mut random, &code, Random::quadword) > WORDS.into());
}

#[test]
fn random_use_of_the_channels() {
    const COMMANDS: [u32; 14] =
        [0x20, 0x22, 0x24, 0x40, 0x41, 0x44, 0x46, 0x89, 0xa0, 0xb0, 0xb4, 0xb8, 0xc0, 0xd0];
    let mut random = Random::new();
    let instruction = |_| {
        let any = random.pick(Channel::ALL);
        let channel = random.pick(&[any, any, Channel::Command]);
        let is_read = channel.name().contains("_Rd");
        let opcode = if is_read { random.pick(&[Opcode::Rdch, Opcode::Rchcnt]) } else { Opcode::Wrch };
        let rt = random.below(REGISTER_COUNT as u32) as u8;
        Instruction { rt, immediate: channel as i32, ..Instruction::new(opcode) }.encode().unwrap()
    };
    let code: Vec<u32> = (0..4 * WORDS).map(instruction).collect();
    let value = |random: &mut Random| {
        let choices = [random.word(), random.pick(&COMMANDS), random.below(3) * 8, random.below(3), 0];
        u128::from(random.pick(&choices)) << 96
    };
    assert!(run_everywhere(&mut random, &code, value) > WORDS.into());
}
