//! How regions call each other, and what they tell the Rust code that has entered them.
//!
//! A region is a C function. It runs until the guest returns, or until something is left to the interpreter, and
//! gives the address to go on from. A guest's call is a call on the host, after which the caller goes on if that
//! address is the one it expects, and otherwise returns it in turn. So the host predicts the guest's returns, and
//! nothing depends on a guest's calls and returns being paired.

use sedge_emulators::processor::Counts;
use sedge_ir::{BinaryOp, Signature, Type, Value};

use crate::translate::draft::Draft;

pub type Region =
    unsafe extern "C" fn(registers: *mut u8, memory: *mut u8, fuel: u64, pc: u32, depth: u32) -> Outcome;

pub fn signature() -> Signature {
    Signature::new([Type::PTR, Type::PTR, Type::I64, Type::I32, Type::I32], [Type::I64; 2])
}

/// So many calls may nest on the host's stack. A deeper one unwinds them all first.
pub const MOST_DEPTH: u32 = 128;

/// Fuel is a count of packets in so many bits, with a count of instructions above it.
const COUNT_BITS: u32 = 21;
pub const MOST_BUDGET: u64 = (1 << COUNT_BITS) - 1;
/// What an [`Exit`] can owe.
const UNPAID_BITS: u32 = 30;
pub const MOST_UNPAID_INSTRUCTIONS: u64 = (1 << (UNPAID_BITS - COUNT_BITS)) - 1;

pub fn fuel(counts: Counts) -> u64 {
    counts.instructions << COUNT_BITS | counts.packets
}

pub fn counts(fuel: u64) -> Counts {
    Counts { instructions: fuel >> COUNT_BITS, packets: fuel & MOST_BUDGET }
}

#[repr(C)]
pub struct Outcome {
    pub fuel: u64,
    pub exit: u64,
}

/// It is one constant, so a way out of a region costs no IR. One with only an address has the bits of that address.
pub struct Exit {
    pub pc: u32,
    /// Fuel that has been used, and not yet taken off.
    pub unpaid: u64,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// Another region may go on from there.
    Jump,
    /// The interpreter must.
    Stop,
    /// The same, since a check for several accesses has failed.
    SharedCheck,
}

impl Exit {
    const REASON_SHIFT: u32 = u32::BITS + UNPAID_BITS;

    pub fn to_bits(&self) -> u64 {
        (self.reason as u64) << Exit::REASON_SHIFT | self.unpaid << u32::BITS | u64::from(self.pc)
    }

    pub fn from_bits(bits: u64) -> Exit {
        let reason = [Reason::Jump, Reason::Stop, Reason::SharedCheck][(bits >> Exit::REASON_SHIFT) as usize];
        Exit { pc: bits as u32, unpaid: (bits >> u32::BITS) % (1 << UNPAID_BITS), reason }
    }
}

/// The host's address of the region for each guest address, or zero. Distant addresses share an entry, so a region
/// checks that it is the one that was meant. The system supplies only the parts that are touched.
pub struct Links(Vec<usize>);

impl Links {
    const COUNT: u32 = 1 << 20;
    /// No instruction is shorter than two bytes.
    const IGNORED_BITS: u32 = 1;

    pub fn new() -> Links {
        Links(vec![0; Links::COUNT as usize])
    }

    pub fn set(&mut self, pc: u32, region: usize) {
        self.0[Links::index(pc)] = region;
    }

    /// Has translated code load an entry.
    pub fn load(&self, draft: &mut Draft, pc: Value) -> Value {
        let entry = if let Some(pc) = draft.known(pc) {
            draft.address(self.0.as_ptr().wrapping_add(Links::index(pc as u32)))
        } else {
            let (start, number) =
                (draft.address(self.0.as_ptr()), draft.binary_with(BinaryOp::LShr, pc, Links::IGNORED_BITS));
            let index = draft.binary_with(BinaryOp::And, number, Links::COUNT - 1);
            draft.element(start, index, size_of::<usize>() as u32)
        };
        draft.load_at(Type::PTR, entry, 0)
    }

    fn index(pc: u32) -> usize {
        ((pc >> Links::IGNORED_BITS) % Links::COUNT) as usize
    }
}
