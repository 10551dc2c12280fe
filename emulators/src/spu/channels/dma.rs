//! The commands of the DMA engine, and the moving of their data.

use std::ops::Range;

use sedge_isa::spu::{LOCAL_STORE_BYTES, QUADWORD_BYTES};

use crate::memory::{Access, Memory};
use crate::processor::Exception;

/// The number of the [`Exception::Other`] that a bad command raises.
pub const DMA_ERROR: u8 = 0;

/// What an atomic command moves.
pub const LINE_BYTES: u32 = 128;

const QUADWORD: u32 = QUADWORD_BYTES as u32;
const LARGEST_SIZE: u32 = 16 << 10;
const SIGNAL_BYTES: u32 = 4;
/// The host moves about this many in the time of an instruction or two.
const BYTES_PER_INSTRUCTION: u32 = 256;

/// An element of a list is a bit that stalls it, a size, and the low word of an address.
const ELEMENT_BYTES: u32 = 8;
const ELEMENT_SIZE_MASK: u32 = 0x7fff;

pub struct Storage<'a> {
    pub local: &'a mut Memory,
    pub main: &'a mut [u8],
    /// What the work so far takes from a budget of instructions.
    pub cost: u64,
}

/// What is written to the channels before a command.
#[derive(Clone, Copy, Default)]
pub struct Parameters {
    pub local: u32,
    pub high: u32,
    /// For a list, where that is in the local store.
    pub low: u32,
    pub size: u32,
    pub tag: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Get,
    Put,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Move(Direction),
    List(Direction),
    Signal,
    /// Puts a line, whatever is reserved.
    PutLine,
    /// Zeroes the lines of main memory that the command touches.
    Zero,
    /// There are no caches to advise or flush.
    Nothing,
}

/// Which commands keep their order with this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    None,
    /// It follows the earlier ones with its tag.
    Fence,
    /// The later ones with its tag also follow those.
    Barrier,
    /// A barrier for every tag.
    Total,
}

#[derive(Clone, Copy)]
pub struct Command {
    pub action: Action,
    pub order: Order,
    pub parameters: Parameters,
    pub is_stalled: bool,
}

pub fn error(cause: &'static str, data: u32) -> Exception {
    Exception::Other { number: DMA_ERROR, cause, data }
}

impl Command {
    /// One that goes through the queue.
    pub fn new(opcode: u16, parameters: Parameters) -> Result<Command, Exception> {
        const ORDER_MASK: u16 = 0b11;
        let order = [Some(Order::None), Some(Order::Barrier), Some(Order::Fence), None];
        let (action, order) = match (opcode, opcode & !ORDER_MASK, order[usize::from(opcode & ORDER_MASK)]) {
            // put and putr, then their lists; get and its list; sndsig.
            (_, 0x20 | 0x30, Some(order)) => (Action::Move(Direction::Put), order),
            (_, 0x24 | 0x34, Some(order)) => (Action::List(Direction::Put), order),
            (_, 0x40, Some(order)) => (Action::Move(Direction::Get), order),
            (_, 0x44, Some(order)) => (Action::List(Direction::Get), order),
            (_, 0xa0, Some(order)) => (Action::Signal, order),
            // sdcrt, sdcrtst, sdcrst and sdcrf; sdcrz; putqlluc; barrier; mfceieio and mfcsync.
            (0x80 | 0x81 | 0x8d | 0x8f, ..) => (Action::Nothing, Order::None),
            (0x89, ..) => (Action::Zero, Order::None),
            (0xb8, ..) => (Action::PutLine, Order::Fence),
            (0xc0, ..) => (Action::Nothing, Order::Total),
            (0xc8 | 0xcc, ..) => (Action::Nothing, Order::Barrier),
            _ => return Err(error("unknown DMA command", opcode.into())),
        };
        Ok(Command { action, order, parameters, is_stalled: false })
    }

    /// Runs it to its end, unless it is a list that stalls.
    pub fn run(&mut self, storage: &mut Storage) -> Result<(), Exception> {
        let parameters = self.parameters;
        match self.action {
            Action::Move(direction) => storage.transfer(direction, parameters),
            Action::List(direction) => self.run_list(direction, storage),
            Action::Signal if parameters.size == SIGNAL_BYTES => storage.transfer(Direction::Put, parameters),
            Action::Signal => Err(error("DMA of a signal with the size", parameters.size)),
            Action::PutLine => storage.transfer(Direction::Put, parameters.line()),
            Action::Zero => storage.zero(parameters),
            Action::Nothing => Ok(()),
        }
    }

    /// Leaves the parameters at what is left of the list, which the program may change while it is stalled.
    fn run_list(&mut self, direction: Direction, storage: &mut Storage) -> Result<(), Exception> {
        let list = &mut self.parameters;
        if !list.size.is_multiple_of(ELEMENT_BYTES) || list.size > LARGEST_SIZE {
            return Err(error("DMA list with the bad size", list.size));
        }
        if !list.low.is_multiple_of(ELEMENT_BYTES) {
            return Err(error("DMA list at the misaligned address", list.low));
        }
        while list.size > 0 && !self.is_stalled {
            let mut element = [0; ELEMENT_BYTES as usize];
            storage.local.read(list.low % LOCAL_STORE_BYTES, &mut element)?;
            storage.cost += 1;
            let element = i64::from_be_bytes(element);
            let (size, low) = ((element >> u32::BITS) as u32 & ELEMENT_SIZE_MASK, element as u32);
            // Each element starts in a new quadword, at the same place as in main memory.
            let local = list.local - list.local % QUADWORD + low % QUADWORD;
            if size > 0 {
                storage.transfer(direction, Parameters { local, low, size, ..*list })?;
            }
            list.local = list.local.wrapping_add(size.next_multiple_of(QUADWORD));
            list.low = list.low.wrapping_add(ELEMENT_BYTES);
            list.size -= ELEMENT_BYTES;
            self.is_stalled = element < 0;
        }
        Ok(())
    }
}

impl Parameters {
    /// Those of an atomic command, which ignores the size and the low bits of its addresses.
    pub fn line(self) -> Parameters {
        let start = |address| address - address % LINE_BYTES;
        Parameters { local: start(self.local), low: start(self.low), size: LINE_BYTES, ..self }
    }

    /// Where the data is in a main memory.
    pub fn range_in(self, main: &[u8]) -> Result<Range<usize>, Exception> {
        let start = u64::from(self.high) << u32::BITS | u64::from(self.low);
        match start.checked_add(self.size.into()) {
            Some(end) if end <= main.len() as u64 => Ok(start as usize..end as usize),
            _ if self.high == 0 => Err(error("DMA outside main memory at", self.low)),
            _ => Err(error("DMA outside main memory, at an address with the high word", self.high)),
        }
    }

    fn check(self) -> Result<(), Exception> {
        let alignment = match self.size {
            1 | 2 | 4 | 8 => self.size,
            size if size.is_multiple_of(QUADWORD) && size <= LARGEST_SIZE => QUADWORD,
            size => return Err(error("DMA with the bad size", size)),
        };
        if !self.low.is_multiple_of(alignment) {
            return Err(error("DMA at the misaligned effective address", self.low));
        }
        if self.local % QUADWORD != self.low % QUADWORD {
            return Err(error("DMA at the misaligned local address", self.local));
        }
        Ok(())
    }
}

impl Storage<'_> {
    pub fn transfer(&mut self, direction: Direction, parameters: Parameters) -> Result<(), Exception> {
        parameters.check()?;
        let (range, local) = (parameters.range_in(self.main)?, parameters.local % LOCAL_STORE_BYTES);
        let before_end = parameters.size.min(LOCAL_STORE_BYTES - local);
        let (first, wrapped) = self.main[range].split_at_mut(before_end as usize);
        let access = if direction == Direction::Get { Access::Store } else { Access::Load };
        self.local.check(access, local, first.len())?;
        self.local.check(access, 0, wrapped.len())?;
        self.cost += u64::from(parameters.size / BYTES_PER_INSTRUCTION);
        for (address, bytes) in [(local, first), (0, wrapped)] {
            match direction {
                Direction::Get => self.local.write(address, bytes)?,
                Direction::Put => self.local.read(address, bytes)?,
            }
        }
        Ok(())
    }

    fn zero(&mut self, parameters: Parameters) -> Result<(), Exception> {
        if parameters.size > LARGEST_SIZE {
            return Err(error("DMA with the bad size", parameters.size));
        }
        let size = (parameters.low % LINE_BYTES + parameters.size).next_multiple_of(LINE_BYTES);
        let range = Parameters { size, ..parameters.line() }.range_in(self.main)?;
        self.main[range].fill(0);
        self.cost += u64::from(size / BYTES_PER_INSTRUCTION);
        Ok(())
    }
}
