//! A processor with its memory, its system calls, the names of what is loaded, and whatever observes it.

mod calls;
mod inspect;
mod load;
mod probes;
mod run;
mod trace;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::calls::Caller;
pub use self::load::stack_size;
pub use self::probes::{HookId, PacketHook, Probes, TransferHook};
pub use self::run::Stop;
use crate::cell::LocalStore;
use crate::image::Symbols;
use crate::linux::{self, Linux};
use crate::memory::{self, Fault, Memory};
use crate::processor::{Counts, Description, State};
use crate::spu::Spu;
use crate::xmos::Board;
use crate::{Platform, Processor};

pub const WORD_SIZE: u32 = 4;

pub struct Emulator {
    pub platform: &'static Platform,
    pub processor: Box<dyn Processor>,
    pub memory: Box<Memory>,
    pub linux: Linux,
    pub probes: Probes,
    pub counts: Counts,
    pub(crate) board: Board,
    pub(crate) store: LocalStore,
    memory_size: u64,
    /// Those of each image, by the address of its first segment.
    symbols: BTreeMap<u32, Symbols>,
    /// Set once the program has ended, so that it does not run on past its end.
    ending: Option<Stop>,
}

/// Probes, devices, the console and open files are not part of it.
#[derive(Clone)]
pub struct Snapshot {
    pub platform: &'static Platform,
    processor: Arc<State>,
    memory: memory::Snapshot,
    heap: linux::Heap,
    board: Board,
    store: LocalStore,
    counts: Counts,
    symbols: BTreeMap<u32, Symbols>,
    ending: Option<Stop>,
}

impl Emulator {
    /// Nothing but a local store is mapped, standard input is empty, and output is captured.
    pub fn new(platform: &'static Platform) -> Emulator {
        let (memory, probes, counts, board, store, memory_size, symbols, ending) = Default::default();
        let (processor, linux) = ((platform.new_processor)(), Linux::new(platform.areas.heap.clone()));
        let mut emulator = Emulator {
            platform,
            processor,
            memory,
            linux,
            probes,
            counts,
            board,
            store,
            memory_size,
            symbols,
            ending,
        };
        emulator.set_memory_size(platform.memory_size);
        if platform.has_local_store() {
            emulator.map_local_store();
        }
        emulator.point_to_windows_of(platform.areas.code.start);
        emulator
    }

    /// Clears the registers, and ends every other thread.
    pub fn reset_processor(&mut self) {
        self.processor.restore(&*(self.platform.new_processor)().save());
    }

    /// Those of the thread that runs next.
    pub fn registers(&self) -> Vec<u128> {
        self.registers_of(self.processor.thread()).collect()
    }

    pub fn set_registers(&mut self, values: &[u128]) {
        values.iter().enumerate().for_each(|(index, &value)| self.processor.set_register(index, value));
    }

    pub fn description(&self) -> &'static Description {
        self.processor.description()
    }

    pub fn pc(&self) -> u32 {
        self.processor.pc()
    }

    /// Goes on from an address, even if the program has ended.
    pub fn jump(&mut self, address: u32) {
        self.processor.set_pc(address);
        self.ending = None;
        self.probes.forget_position();
    }

    /// The processor, if it is an SPU.
    pub fn spu(&mut self) -> Option<&mut Spu> {
        (&mut *self.processor as &mut dyn Any).downcast_mut()
    }

    /// Changes a number's bytes from little-endian to the guest's order, or back.
    pub fn reorder(&self, bytes: &mut [u8]) {
        if self.platform.big_endian {
            bytes.reverse();
        }
    }

    /// An integer of up to 8 bytes, in the guest's order.
    pub fn int_bytes(&self, value: u64, size: u32) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..size as usize].to_vec();
        self.reorder(&mut bytes);
        bytes
    }

    pub fn read_int(&self, address: u32, size: u32) -> Result<u64, Fault> {
        let mut bytes = [0; size_of::<u64>()];
        self.memory.read(address, &mut bytes[..size as usize])?;
        Ok(value_of(&bytes[..size as usize], self.platform.big_endian) as u64)
    }

    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot {
            platform: self.platform,
            processor: self.processor.save().into(),
            memory: self.memory.snapshot(),
            heap: self.linux.heap.clone(),
            board: self.board.clone(),
            store: self.store.clone(),
            counts: self.counts,
            symbols: self.symbols.clone(),
            ending: self.ending,
        }
    }

    /// The snapshot is of an emulator of the same platform.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.processor.restore(&*snapshot.processor);
        self.memory.restore(&snapshot.memory);
        self.linux.heap = snapshot.heap.clone();
        self.board.clone_from(&snapshot.board);
        self.store.clone_from(&snapshot.store);
        self.set_memory_size(self.memory_size);
        self.counts = snapshot.counts;
        self.symbols.clone_from(&snapshot.symbols);
        self.ending = snapshot.ending;
        self.probes.forget_position();
    }
}

/// The number that up to 16 bytes stand for.
pub fn value_of(bytes: &[u8], big_endian: bool) -> u128 {
    let append = |value: u128, &byte: &u8| value << u8::BITS | u128::from(byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
}
