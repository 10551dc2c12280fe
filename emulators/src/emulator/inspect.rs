//! Names for addresses, disassembly, and the chain of callers.

use std::iter;

use super::{Emulator, WORD_SIZE};
use crate::image::PlacedSymbol;
use crate::memory::Fault;

impl Emulator {
    /// A local symbol is found only if no other has its name.
    pub fn symbol(&self, name: &str) -> Option<&PlacedSymbol> {
        self.symbols.values().filter_map(|symbols| symbols.named(name)).min_by_key(|symbol| symbol.is_local)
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

    /// The packet at an address, and its size.
    pub fn disassemble(&self, address: u32) -> Result<(String, u32), Fault> {
        let mut bytes = vec![0; self.description().longest_packet as usize];
        if let Err(fault) = self.memory.read(address, &mut bytes) {
            bytes.truncate(fault.address.wrapping_sub(address) as usize);
            if bytes.is_empty() {
                return Err(fault);
            }
            self.memory.read(address, &mut bytes)?;
        }
        Ok(self.processor.disassemble(&bytes, address))
    }

    /// Return addresses, innermost first, as far as frame pointers show them.
    ///
    /// Each frame starts with its caller's frame pointer and its return address. A function with no frame has
    /// the latter in a register.
    pub fn callers(&self) -> impl Iterator<Item = u32> {
        let word = |address: u32| self.read_int(address, WORD_SIZE).ok().map(|word| word as u32);
        let innermost = self.processor.word(self.description().frame_pointer);
        let frames =
            iter::successors(Some(innermost), move |&frame| word(frame).filter(|&next| next > frame));
        let mut saved = frames.map_while(move |frame| word(frame.wrapping_add(WORD_SIZE))).peekable();

        let held = self.return_address();
        let function = |address| self.symbol_around(address).map(|symbol| symbol.address);
        let is_frameless = function(held) != function(self.pc()) && saved.peek() != Some(&held);
        is_frameless.then_some(held).into_iter().chain(saved)
    }

    /// The index of the register with a name or an alias.
    pub fn register_named(&self, name: &str) -> Option<usize> {
        self.description().registers.iter().position(|it| it.name == name || it.alias == Some(name))
    }

    /// The number that up to 16 bytes of the guest stand for.
    pub fn value_of(&self, bytes: &[u8]) -> u128 {
        let mut value = [0; size_of::<u128>()];
        value[..bytes.len()].copy_from_slice(bytes);
        self.reorder(&mut value[..bytes.len()]);
        u128::from_le_bytes(value)
    }
}
