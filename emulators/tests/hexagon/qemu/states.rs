//! The states from which packets are tried: random, but with addresses that lead somewhere.

use sedge_isa::hexagon::{Address, Family, Instruction, Kind, Opcode, Packet, Target, control};

use super::harness::{CONTROLS, SCRATCH, SCRATCH_WORDS, State};
use crate::random::Random;

const SCRATCH_BYTES: u32 = 4 * SCRATCH_WORDS as u32;

/// An aligned address in the scratch memory, with room for a frame below it.
fn pointer(random: &mut Random, bytes: u32) -> u32 {
    SCRATCH + 8 + random.below((SCRATCH_BYTES - 8) / bytes) * bytes
}

/// Points the immediates that are addresses at the scratch memory or, for code, at one of these distances.
pub fn aim(random: &mut Random, packet: &Packet, distances: [u32; 2]) -> Option<Packet> {
    let mut instructions = packet.instructions().to_vec();
    for instruction in &mut instructions {
        for (index, operand) in instruction.row().operands().iter().enumerate() {
            if matches!(operand.kind, Kind::Immediate(immediate) if immediate.is_pc_relative) {
                instruction.operands[index] = random.pick(&distances) as i32;
            }
        }
        if let Some(access) = instruction.row().access()
            && let Address::Absolute { address }
            | Address::AbsoluteSet { address, .. }
            | Address::Scaled { address, .. } = access.address
        {
            instruction.operands[usize::from(address)] = pointer(random, access.bytes.into()) as i32;
        }
    }
    Packet::new(&instructions, packet.marks()).ok()
}

/// `targets` are the addresses that a jump may go to.
pub fn choose(random: &mut Random, packets: &[Packet], targets: [u32; 2]) -> State {
    let mut state = State {
        general: [(); 32].map(|_| random.word()),
        control: [0; 32],
        scratch: [(); SCRATCH_WORDS].map(|_| random.word()),
        pc: 0,
    };
    CONTROLS.iter().for_each(|&number| state.control[usize::from(number)] = random.word());
    // The sticky flags mostly start clear, so that setting one shows.
    let flags = if random.one_in(8) { random.below(1 << 6) } else { 0 };
    let rounding = if random.one_in(2) { random.below(4) << 22 } else { 0 };
    state.set_control(control::USR, flags | random.below(4) << 8 | rounding);
    state.set_control(control::PREDICATES, random.bits());
    // QEMU ignores the limit, and scrambles fp with the key as well as lr.
    state.set_control(control::FRAMELIMIT, 0);
    state.set_control(control::FRAMEKEY, 0);
    for (start, target) in [control::SA0, control::SA1].into_iter().zip(targets) {
        state.set_control(start, target);
        state.set_control(start + 1, random.pick(&[0, 1, 2, !0]));
    }
    for instruction in packets.iter().flat_map(Packet::instructions) {
        choose_values(random, &mut state, instruction);
    }
    for instruction in packets.iter().flat_map(Packet::instructions) {
        let target = random.pick(&targets);
        choose_addresses(random, &mut state, instruction, target);
    }
    state
}

/// Floats where they are read, and often values that are equal.
fn choose_values(random: &mut Random, state: &mut State, instruction: &Instruction) {
    let mut previous = None;
    for (operand, number) in instruction.values().collect::<Vec<_>>().into_iter().rev() {
        let words = match operand.kind {
            Kind::Register | Kind::ShortRegister if operand.is_read => 1,
            Kind::Pair if operand.is_read => 2,
            Kind::Immediate(_) => {
                previous = Some(i64::from(number) as u64);
                continue;
            }
            _ => continue,
        };
        let value = match previous {
            Some(previous) if random.one_in(8) => previous ^ u64::from(random.one_in(4)) << (32 * words - 1),
            _ if instruction.row().traits.float && !random.one_in(8) => random.float(32 * words),
            _ => u64::from(random.word()) << 32 | u64::from(random.word()),
        };
        (0..words)
            .for_each(|word| state.general[number as usize + word as usize] = (value >> (32 * word)) as u32);
        previous = Some(value);
    }
}

fn choose_addresses(random: &mut Random, state: &mut State, instruction: &Instruction, target: u32) {
    let register = |index: u8| instruction.operands[usize::from(index)] as usize;
    match (instruction.row().family, instruction.opcode) {
        (Family::Memory(access), _) => {
            let address = pointer(random, access.bytes.into());
            lead_to(random, state, instruction, access.address, address);
        }
        (Family::Branch(branch), _) if let Target::Register(index) = branch.target => {
            state.general[register(index)] = target;
        }
        (Family::Branch(branch), _) if branch.target == Target::Frame => {
            let frame = pointer(random, 8);
            state.general[register(instruction.row().operands().len() as u8 - 1)] = frame;
            state.scratch[(frame - SCRATCH) as usize / 4 + 1] = target;
        }
        (_, Opcode::L2_deallocframe) => state.general[register(1)] = pointer(random, 8),
        (_, Opcode::S2_allocframe | Opcode::Y2_dczeroa) => state.general[register(0)] = pointer(random, 8),
        _ => {}
    }
}

fn lead_to(random: &mut Random, state: &mut State, instruction: &Instruction, mode: Address, address: u32) {
    let number = |index: u8| instruction.operands[usize::from(index)] as u32;
    let (register, value) = match mode {
        Address::Absolute { .. } | Address::AbsoluteSet { .. } => return,
        Address::Global { offset } => {
            return state.set_control(control::GP, address.wrapping_sub(number(offset)));
        }
        Address::Register { base } | Address::PostIncrement { base, .. } => (base, address),
        Address::Offset { base, offset } => (base, address.wrapping_sub(number(offset))),
        Address::Indexed { base, index, shift } => {
            (base, address.wrapping_sub(state.general[number(index) as usize] << number(shift)))
        }
        Address::Scaled { index, shift, address: start } => {
            (index, (address.wrapping_sub(number(start)) as i32 >> number(shift)) as u32)
        }
        Address::BitReversed { base, .. } => (base, address & !0xffff | address.reverse_bits() >> 16),
        Address::Circular { base, modifier, .. } | Address::CircularByModifier { base, modifier } => {
            let (length, k) = (random.below(40), if random.one_in(4) { random.below(16) } else { 0 });
            let step = if random.one_in(4) { random.bits() } else { random.below(16).wrapping_sub(8) };
            let fields = step >> 7 << 28 | k << 24 | (step & 0x7f) << 17 | length;
            state.set_control(control::M0 + number(modifier) as u8, fields);
            state.set_control(control::CS0 + number(modifier) as u8, address - random.below(40));
            (base, address)
        }
    };
    state.general[number(register) as usize] = value;
}
