//! Random programs for an emulated processor. Each is a loop of a few packets, which jump among themselves.
//!
//! Registers often hold addresses of data, and sometimes of the code, which a program may so overwrite.

use std::fmt::Write;
use std::ops::{Range, RangeInclusive};

use sedge::machine::{Machine, Permissions, Snapshot};
use sedge::{Target, Translation, internals};
use sedge_emulators::{Emulator, Stop, memory};

use super::{Difference, Twins};
use crate::fuzz::dice::Dice;

/// What a program leaves of it is data.
const CODE: Range<u32> = 0x1_0000..0x1_0400;
/// Small numbers point here too. It starts and ends at odd places, and spans pages.
const DATA: Range<u32> = 3..0x2ffd;
const PACKETS: RangeInclusive<u32> = 3..=10;
const PACKETS_IF_LONG: RangeInclusive<u32> = 11..=30;
const ROUNDS: u32 = 4;
/// Translated code is not offered a budget much below this.
const BUDGETS: RangeInclusive<u32> = 70..=250;
/// A round goes on past so many faults.
const MOST_STOPS: u32 = 12;

/// A packet's bytes, given the distance from its start to where it is to jump.
pub type Packet = Box<dyn Fn(i32) -> Vec<u8>>;

pub struct Dialect {
    pub packet: fn(&mut Dice) -> Packet,
    pub jump: fn(i32) -> Vec<u8>,
    /// The indices of the registers that its packets use most.
    pub registers: &'static [usize],
    /// Those that should mostly hold an address of code.
    pub targets: &'static [usize],
}

pub struct Pair {
    dialect: &'static Dialect,
    machines: [Machine; 2],
    blank: Snapshot,
}

impl Pair {
    pub fn new(target: Target, dialect: &'static Dialect) -> Pair {
        let mut machines = [Translation::Off, Translation::Eager].map(|translation| {
            let mut machine = Machine::new(target).expect("it has an emulator");
            machine.set_translation(translation);
            machine
        });
        let (first, mut dice) = (&mut machines[0], Dice::new(0));
        for (area, permissions) in [(DATA, Permissions::ReadWrite), (CODE, Permissions::ReadWriteExecute)] {
            first.map(area.start, area.len() as u32, permissions).expect("a new machine has room");
        }
        let data: Vec<_> = DATA
            .step_by(size_of::<u32>())
            .flat_map(|_| word(&mut dice, &[CODE.start]).to_le_bytes())
            .collect();
        let skipped = DATA.start as usize % size_of::<u32>();
        first.write(DATA.start, &data[skipped..][..DATA.len() - skipped]).expect("it is mapped");
        Pair { dialect, blank: first.snapshot(), machines }
    }

    fn emulators(&mut self) -> [&mut Emulator; 2] {
        self.machines.each_mut().map(internals::emulator)
    }

    /// Gives the address of each packet.
    fn load(&mut self, dice: &mut Dice) -> Vec<u32> {
        let lengths = if dice.one_in(16) { PACKETS_IF_LONG } else { PACKETS };
        let mut packets: Vec<_> = (0..dice.between(lengths)).map(|_| (self.dialect.packet)(dice)).collect();
        packets.push(Box::new(self.dialect.jump));
        let place =
            |next: &mut u32, packet: &Packet| Some(std::mem::replace(next, *next + packet(0).len() as u32));
        let starts: Vec<_> = packets.iter().scan(CODE.start, place).collect();
        let mut bytes = Vec::new();
        for (index, (packet, &start)) in packets.iter().zip(&starts).enumerate() {
            let target = if index + 1 == packets.len() { CODE.start } else { dice.pick(&starts) };
            bytes.extend(packet(target.wrapping_sub(start).cast_signed()));
        }
        for machine in &mut self.machines {
            machine.restore(&self.blank).expect("they have one target");
            machine.write(CODE.start, &bytes).expect("it is mapped");
        }
        starts
    }

    fn register_values(&self, dice: &mut Dice, starts: &[u32]) -> Vec<(usize, u128)> {
        let Dialect { registers, targets, .. } = self.dialect;
        let mut values = Vec::new();
        for &index in registers.iter().chain(*targets) {
            let is_target = targets.contains(&index) && !dice.one_in(8);
            let first = if is_target { dice.pick(starts) } else { word(dice, starts) };
            // A narrow register takes the last of these words, and a quadword has its scalar in the first.
            let words = [first, word(dice, starts), word(dice, starts), first];
            values
                .push((index, words.into_iter().fold(0, |bits, word| bits << u32::BITS | u128::from(word))));
        }
        values
    }

    /// After a fault it goes on with the next packet, so that each has its chance to run.
    fn run_round(&mut self, starts: &[u32], budget: u64) -> Result<(), Difference> {
        let mut start = CODE.start;
        for _ in 0..MOST_STOPS {
            let [plain, translated] = self.emulators().map(|emulator| {
                emulator.jump(start);
                let mut left = budget;
                ((emulator.run(&mut left), emulator.pc(), left, emulator.counts), emulator.registers())
            });
            if plain.0 != translated.0 {
                return Err(format!(
                    "the interpreter ends with {:x?}, and translation with {:x?}",
                    plain.0, translated.0
                ));
            }
            let mut registers = self.machines[0].registers().zip(plain.1.iter().zip(&translated.1));
            if let Some((name, (plain, translated))) =
                registers.find(|(_, (plain, translated))| plain != translated)
            {
                return Err(format!(
                    "{name} is {plain:#x} in the interpreter, and {translated:#x} with translation"
                ));
            }
            let (stop, pc, ..) = plain.0;
            if stop == Stop::Budget {
                break;
            }
            start = starts.iter().copied().find(|&start| start > pc).unwrap_or(CODE.start);
        }
        Ok(())
    }

    /// Takes away some of what translated code may have come to rely on.
    fn disturb_memory(&mut self, dice: &mut Dice) {
        let area = if dice.one_in(4) { CODE } else { DATA };
        let start = dice.between(area.start..=area.end - 1);
        let (size, is_unmapped) = (dice.between(1..=area.end - start), dice.one_in(2));
        for Emulator { memory, .. } in self.emulators() {
            match is_unmapped {
                true => memory.unmap(start, size),
                false => _ = memory.protect(start, size, memory::Permissions::READ),
            }
        }
    }

    fn compare_memory(&mut self) -> Result<(), Difference> {
        let [plain, translated] = self.emulators().map(|emulator| emulator.memory.snapshot());
        match plain.first_difference(&translated) {
            Some(address) => Err(format!("memory differs at {address:#x}")),
            None => Ok(()),
        }
    }
}

impl Twins for Pair {
    fn listing(&mut self, dice: &mut Dice) -> String {
        let mut listing = String::new();
        for address in self.load(dice) {
            let packet = self.machines[0].disassemble(address).expect("it is mapped");
            writeln!(listing, "{address:#x}: {}", packet.text).expect("a string takes any text");
        }
        listing
    }

    fn compare(&mut self, dice: &mut Dice) -> Result<bool, Difference> {
        let (starts, before) = (self.load(dice), self.machines[1].translated_instructions());
        let mut values = Vec::new();
        for round in 0..ROUNDS {
            // A second round with the same addresses finds their windows open.
            if round % 2 == 0 {
                values = self.register_values(dice, &starts);
            }
            if round > 0 && dice.one_in(16) {
                self.disturb_memory(dice);
            }
            for emulator in self.emulators() {
                values.iter().for_each(|&(index, value)| emulator.processor.set_register(index, value));
            }
            self.run_round(&starts, dice.between(BUDGETS).into())
                .map_err(|it| format!("in round {round}, {it}"))?;
        }
        self.compare_memory()?;
        Ok(self.machines[1].translated_instructions() > before)
    }
}

/// A number that is often an edge, or an address.
pub fn word(dice: &mut Dice, code: &[u32]) -> u32 {
    const EDGES: [u32; 8] = [0, 1, !0, 1 << 31, !0 >> 1, 0x8000_8000, 0x7fff, 0x3f80_0000];
    const ALIGNMENT: u32 = 16;
    let any = dice.bits() as u32;
    let choices = [
        (8, (any % DATA.end).next_multiple_of(ALIGNMENT)),
        (1, any % DATA.end),
        (1, DATA.end - any % ALIGNMENT),
        (3, (any % 80).wrapping_sub(8)),
        (2, dice.pick(&EDGES)),
        (4, any),
        (1, dice.pick(code)),
    ];
    dice.weigh(&choices)
}

/// A literal in a range, which is often small or at an end.
pub fn literal(dice: &mut Dice, range: RangeInclusive<i32>, step: i32) -> i32 {
    let (least, greatest) = range.into_inner();
    let any = least.wrapping_add_unsigned(dice.between(0..=greatest.abs_diff(least)));
    let small = (dice.below(12).cast_signed() * step).clamp(least, greatest);
    dice.pick(&[least, greatest, any, any, small, small, small]) / step * step
}
