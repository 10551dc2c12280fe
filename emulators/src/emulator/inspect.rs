//! Names for addresses, disassembly, and the chain of callers.

use std::iter;

use super::{Emulator, WORD_SIZE};
use crate::cell::{QUADWORD_SIZE, STACK_OVERFLOW};
use crate::image::PlacedSymbol;
use crate::memory::{Access, Fault, FaultKind};
use crate::platform::{Frames, System};
use crate::processor::Exception;

/// Endless recursion leaves a great many.
const MOST_CALLERS_SHOWN: usize = 16;

impl Emulator {
    /// A local symbol is found only if no other has its name.
    pub fn symbol(&self, name: &str) -> Option<&PlacedSymbol> {
        self.symbols.values().filter_map(|symbols| symbols.named(name)).min_by_key(|symbol| symbol.is_local)
    }

    /// A global symbol of the image whose code is at an address.
    pub(crate) fn global_beside(&self, code: u32, name: &str) -> Option<&PlacedSymbol> {
        let (_, symbols) = self.symbols.range(..=code).next_back()?;
        symbols.named(name).filter(|symbol| !symbol.is_local)
    }

    fn symbol_around(&self, address: u32) -> Option<&PlacedSymbol> {
        self.symbols.values().find_map(|symbols| symbols.around(address))
    }

    /// An address as `name` or `name+0x1c`.
    pub fn name_of(&self, address: u32) -> Option<String> {
        let symbol = self.symbol_around(address)?;
        Some(match address - symbol.address {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset:#x}", symbol.name),
        })
    }

    /// An address as `0x30000004 <name+0x4>`.
    pub fn label(&self, address: u32) -> String {
        match self.name_of(address) {
            Some(name) => format!("{address:#010x} <{name}>"),
            None => format!("{address:#010x}"),
        }
    }

    /// The label of an address, and the packet there if it is mapped.
    pub fn describe(&self, address: u32) -> String {
        match self.disassemble(address) {
            Ok((packet, _)) => format!("{} {packet}", self.label(address)),
            Err(_) => self.label(address),
        }
    }

    /// Where the processor stands, with a further line for each caller that has a name.
    pub fn place(&self) -> String {
        let named = self.callers().take(MOST_CALLERS_SHOWN).filter(|&it| self.symbol_around(it).is_some());
        let callers: String = named.map(|caller| format!("\n  called from {}", self.label(caller))).collect();
        format!("at {}{callers}", self.describe(self.pc()))
    }

    /// The packet at an address, and its size.
    pub fn disassemble(&self, address: u32) -> Result<(String, u32), Fault> {
        let mut bytes = vec![0; self.description().longest_packet as usize];
        let count = self.read_available(address, &mut bytes)?;
        Ok(self.processor.disassemble(&bytes[..count], address))
    }

    /// Reads as far as memory is mapped, and says how far that is. Fails if it can read nothing.
    fn read_available(&self, address: u32, bytes: &mut [u8]) -> Result<usize, Fault> {
        match self.memory.read(address, bytes) {
            Ok(()) => Ok(bytes.len()),
            Err(fault) if fault.address == address => Err(fault),
            Err(fault) => {
                let count = fault.address.wrapping_sub(address) as usize;
                self.memory.read(address, &mut bytes[..count]).and(Ok(count))
            }
        }
    }

    /// Return addresses, innermost first, as far as the chain of frames shows them. A function with no frame has
    /// its own in a register.
    pub fn callers(&self) -> impl Iterator<Item = u32> {
        let word = |address: u32| self.read_int(address, WORD_SIZE).ok().map(|word| word as u32);
        let outer = move |&frame: &u32| word(frame).filter(|&next| next > frame);
        let (innermost, offset) = match self.platform.frames {
            Frames::Unchained => (None, 0),
            Frames::FramePointer => (Some(self.processor.word(self.description().frame_pointer)), WORD_SIZE),
            Frames::BackChain => (outer(&self.stack_pointer()), QUADWORD_SIZE),
        };
        let frames = iter::successors(innermost, outer);
        let mut saved = frames.map_while(move |frame| word(frame.wrapping_add(offset))).peekable();

        let held = self.return_address();
        let function = |address| self.symbol_around(address).map(|symbol| symbol.address);
        let is_frameless = function(held) != function(self.pc()) && saved.peek() != Some(&held);
        is_frameless.then_some(held).into_iter().chain(saved)
    }

    pub fn is_stack_overflow(&self, exception: Exception) -> bool {
        match exception {
            Exception::StackOverflow => true,
            Exception::Trap(code) => self.platform.system == System::Cell && code == STACK_OVERFLOW,
            Exception::Memory(Fault { kind: FaultKind::Unmapped, access, address }) => {
                access != Access::Fetch && self.platform.areas.stack.contains(&address)
            }
            _ => false,
        }
    }

    pub fn registers_of(&self, thread: usize) -> impl Iterator<Item = u128> {
        (0..self.description().registers.len()).map(move |index| self.processor.register_of(thread, index))
    }

    /// The index of the register with a name or an alias.
    pub fn register_named(&self, name: &str) -> Option<usize> {
        self.description().registers.iter().position(|it| it.name == name || it.alias == Some(name))
    }
}
