//! The cache of decoded blocks. It is emptied when it is full, or when any code that it holds changes.

use rustc_hash::FxHashMap;

use super::Describe;
use super::graph::Recorder;
use super::schedule::Program;
use super::step::{Action, Step};
use crate::memory::Memory;
use crate::processor::Exception;

/// A block takes no further packet once it has this many instructions.
pub const MAX_BLOCK_INSTRUCTIONS: u16 = 64;

/// Of steps and sites together, which take 16 bytes each at most.
const CAPACITY: usize = 1 << 20;

const RECENT_BLOCKS: usize = 512;

pub struct Code {
    pub program: Program,
    /// Lets a jump find its block without a search. None of these was cut short at one packet.
    recent: [Block; RECENT_BLOCKS],
    blocks: FxHashMap<(u32, Reach), Block>,
    /// In the order of their steps.
    sites: Vec<Site>,
    recorder: Recorder,
}

/// Where a block ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Packet,
    Branch,
}

#[derive(Clone, Copy)]
pub struct Block {
    /// Wider than any address, to leave room for one that is no block's.
    address: u64,
    pub first_step: u32,
    pub instructions: u16,
    pub packets: u16,
}

/// A packet, and what is left of its block when it starts.
pub struct Site {
    first_step: u32,
    pub address: u32,
    pub instructions_left: u16,
    pub packets_left: u16,
}

impl Default for Code {
    fn default() -> Code {
        let no_block = Block { address: u64::MAX, first_step: 0, instructions: 0, packets: 0 };
        let (program, blocks, sites, recorder) = Default::default();
        Code { program, recent: [no_block; RECENT_BLOCKS], blocks, sites, recorder }
    }
}

impl Code {
    pub fn clear(&mut self) {
        *self = Code::default();
    }

    #[inline(always)]
    pub fn recent_block(&self, address: u32) -> Option<&Block> {
        Some(&self.recent[recent_index(address)]).filter(|block| block.address == address.into())
    }

    pub fn block(
        &mut self,
        describe: Describe,
        memory: &mut Memory,
        address: u32,
        reach: Reach,
    ) -> Result<Block, Exception> {
        let block = match self.blocks.get(&(address, reach)) {
            Some(&block) => block,
            None => self.decode(describe, memory, address, reach)?,
        };
        if reach == Reach::Branch {
            self.recent[recent_index(address)] = block;
        }
        Ok(block)
    }

    /// The packet that a step belongs to.
    pub fn site(&self, step: usize) -> &Site {
        &self.sites[self.sites.partition_point(|site| site.first_step as usize <= step) - 1]
    }

    fn decode(
        &mut self,
        describe: Describe,
        memory: &mut Memory,
        start: u32,
        reach: Reach,
    ) -> Result<Block, Exception> {
        if self.program.steps.len() + self.sites.len() > CAPACITY {
            self.clear();
        }
        let first_step = self.program.steps.len() as u32;
        let mut block = Block { address: start.into(), first_step, instructions: 0, packets: 0 };
        let mut address = start;
        let ending = loop {
            self.recorder.0.get_mut().clear();
            let packet = match describe(memory, address, &self.recorder) {
                Ok(packet) => packet,
                Err(exception) if block.packets == 0 => return Err(exception),
                // It starts a block of its own, if it is ever reached.
                Err(_) => break Action::Jump,
            };
            let (first_step, instructions_left) = (self.program.steps.len() as u32, packet.instructions);
            self.sites.push(Site { first_step, address, instructions_left, packets_left: 1 });
            let graph = self.recorder.0.get_mut();
            self.program.add_packet(graph);
            address = address.wrapping_add(packet.bytes);
            block.instructions += packet.instructions;
            block.packets += 1;
            if graph.calls_system {
                break Action::SystemCall;
            }
            let is_full = reach == Reach::Packet || block.instructions >= MAX_BLOCK_INSTRUCTIONS;
            if is_full || !graph.jumps.is_empty() {
                break Action::Jump;
            }
        };
        self.program.steps.push(Step::new(ending, &[], address as i32));
        self.total_sites(block.packets);
        self.blocks.insert((start, reach), block);
        Ok(block)
    }

    /// Adds to each of the last sites the counts of those after it.
    fn total_sites(&mut self, count: u16) {
        let mut instructions = 0;
        for (site, packets) in self.sites.iter_mut().rev().zip(1..=count) {
            instructions += site.instructions_left;
            (site.instructions_left, site.packets_left) = (instructions, packets);
        }
    }
}

#[inline(always)]
fn recent_index(address: u32) -> usize {
    (address >> 2) as usize % RECENT_BLOCKS
}
