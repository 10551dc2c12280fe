//! The cache of decoded blocks. It is emptied when it is full, or when any code that it holds changes.

use rustc_hash::FxHashMap;

use super::Describe;
use super::schedule::Schedule;
use super::step::{Action, Slot, Step};
use super::threaded::{Progress, Slots, Threads};
use crate::memory::Memory;
use crate::operations::graph::{Graph, Recorder};
use crate::processor::{Counts, Exception};

/// A block takes no further packet once it has this many instructions, or this many steps.
pub const MAX_BLOCK_INSTRUCTIONS: u8 = 64;
const MAX_BLOCK_STEPS: usize = 128;

/// Only a block this short goes on past a conditional jump, since what follows may never run.
const SHORT_BLOCK_INSTRUCTIONS: u8 = 12;

/// Of steps and packets together, which take 16 bytes each.
const CAPACITY: usize = 1 << 20;

const RECENT_BLOCKS: usize = 512;

pub struct Code {
    pub threads: Threads,
    /// Addresses and first steps, so that a jump finds its block without a search.
    recent: Box<[(u32, u32); RECENT_BLOCKS]>,
    blocks: FxHashMap<(u32, Reach), u32>,
    /// These two are in the order of their steps.
    packets: Vec<Packet>,
    replacements: Vec<Replacement>,
    recorder: Recorder,
    schedule: Schedule,
}

/// How far a block goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Packet,
    Block,
}

struct Packet {
    first_step: u32,
    address: u32,
    before: Progress,
}

/// A load that writes its register while the packet may still fault.
struct Replacement {
    step: u32,
    register: Slot,
    kept: Slot,
}

impl Default for Code {
    fn default() -> Code {
        let (blocks, replacements, recorder, schedule) = Default::default();
        let threads = Threads { steps: Vec::with_capacity(MAX_BLOCK_STEPS), details: Vec::new() };
        let packets = Vec::with_capacity(MAX_BLOCK_INSTRUCTIONS.into());
        // An address that belongs in another entry is never found.
        let mut recent = Box::new([(0, 0); RECENT_BLOCKS]);
        recent[recent_index(0)] = (u32::MAX, 0);
        Code { threads, recent, blocks, packets, replacements, recorder, schedule }
    }
}

impl Code {
    pub fn clear(&mut self) {
        *self = Code::default();
    }

    /// The first step of a whole block, if it is at hand.
    #[inline(always)]
    pub fn recent(&self, address: u32) -> Option<usize> {
        let (known, first_step) = self.recent[recent_index(address)];
        (known == address).then_some(first_step as usize)
    }

    /// The first step of a block, which is decoded if need be.
    pub fn find(
        &mut self,
        describe: Describe,
        memory: &mut Memory,
        address: u32,
        reach: Reach,
    ) -> Result<usize, Exception> {
        let first_step = match self.blocks.get(&(address, reach)) {
            Some(&first_step) => first_step,
            None => self.decode(describe, memory, address, reach)?,
        };
        if reach == Reach::Block {
            self.recent[recent_index(address)] = (address, first_step);
        }
        Ok(first_step as usize)
    }

    /// Undoes the packet in which a step failed, counts those before it, and gives its address.
    pub fn unwind(&self, steps_left: usize, slots: &mut Slots, counts: &mut Counts) -> u32 {
        let step = (self.threads.steps.len() - steps_left) as u32;
        let packet = &self.packets[self.packets.partition_point(|packet| packet.first_step <= step) - 1];
        let later =
            &self.replacements[self.replacements.partition_point(|load| load.step < packet.first_step)..];
        for load in later.iter().take_while(|load| load.step < step) {
            slots[usize::from(load.register.0)] = slots[usize::from(load.kept.0)];
        }
        packet.before.add_to(counts);
        packet.address
    }

    fn decode(
        &mut self,
        describe: Describe,
        memory: &mut Memory,
        start: u32,
        reach: Reach,
    ) -> Result<u32, Exception> {
        if self.threads.steps.len() + self.packets.len() > CAPACITY {
            self.clear();
        }
        let first_step = self.threads.steps.len();
        let (mut address, mut progress) = (start, Progress::default());
        let ending = loop {
            self.recorder.0.get_mut().clear();
            let described = match describe(memory, address, &self.recorder) {
                Ok(described) => described,
                Err(exception) if progress.packets == 0 => return Err(exception),
                // It starts a block of its own, if it is ever reached.
                Err(_) => break Action::Jump,
            };
            self.packets.push(Packet {
                first_step: self.threads.steps.len() as u32,
                address,
                before: progress,
            });
            address = address.wrapping_add(described.bytes);
            progress.instructions += described.instructions;
            progress.packets += 1;
            self.add_recorded_steps(progress);
            let graph = self.recorder.0.get_mut();
            if graph.calls_system {
                break Action::SystemCall;
            }
            let is_long = self.threads.steps.len() - first_step >= MAX_BLOCK_STEPS;
            if reach == Reach::Packet || is_long || progress.instructions >= instruction_limit(graph) {
                break Action::Jump;
            }
        };
        self.threads.push(&Step::new(ending, &[], address as i32), None, progress);
        self.blocks.insert((start, reach), first_step as u32);
        Ok(first_step as u32)
    }

    fn add_recorded_steps(&mut self, progress: Progress) {
        let steps = self.schedule.packet(self.recorder.0.get_mut());
        for (index, step) in steps.iter().enumerate() {
            if let Some([register, kept]) = step.replaced() {
                self.replacements.push(Replacement { step: self.threads.steps.len() as u32, register, kept });
            }
            self.threads.push(step, steps.get(index + 1), progress);
        }
    }
}

/// How long a block may be, and still go on after this packet.
fn instruction_limit(packet: &Graph) -> u8 {
    match packet.jumps.last() {
        None => MAX_BLOCK_INSTRUCTIONS,
        Some(&(guard, _)) if packet.always_holds(guard) => 0,
        Some(_) => SHORT_BLOCK_INSTRUCTIONS,
    }
}

/// Where instructions are halfwords, two blocks may start in one word. They go half the table apart.
#[inline(always)]
fn recent_index(address: u32) -> usize {
    let (word, half) = (address as usize / 4, address as usize / 2 % 2);
    (word + half * RECENT_BLOCKS / 2) % RECENT_BLOCKS
}
