//! Hooks, and the trace, which is one more observer.
//!
//! ```text
//! (0,0,0) w0 0000000f scale:21 ld.global.f32 %f1, [%rd4];  %f1=0x0,0x3f800000,0x0,0x0 [0x2001000000]->0x0 ...
//! ```

use std::io::{self, Write};
use std::ops::ControlFlow;

use sedge_isa::ptx::WARP_SIZE;
use smallvec::SmallVec;

use super::instruction::Instruction;
use super::lanes::{Mask, each};
use super::launch::coordinates;
use super::program::{Definition, Register};
use crate::memory::Access;

/// To break stops the launch.
pub trait Observer {
    /// Runs before each warp instruction.
    fn instruction(&mut self, _event: &Event<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Runs after an instruction, for each load and store of each of its threads.
    fn transfer(&mut self, _event: &Event<'_>, _transfer: &Transfer) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub lane: u32,
    pub access: Access,
    /// It is generic.
    pub address: u64,
    pub bytes: SmallVec<[u8; 16]>,
}

/// Some lanes of a warp, at an instruction.
pub struct Event<'a> {
    pub(super) function: &'a Definition,
    pub(super) index: u32,
    pub(super) block: [u32; 3],
    pub(super) block_size: [u32; 3],
    pub(super) warp: u32,
    pub(super) lanes: Mask,
    /// The rows of the frame, each of `width` words.
    pub(super) frame: &'a [u32],
    pub(super) width: usize,
}

impl Event<'_> {
    pub fn function(&self) -> &str {
        &self.function.name
    }

    pub fn line(&self) -> u32 {
        self.instruction().span.line
    }

    pub fn location(&self) -> super::Location {
        self.function.location(self.index)
    }

    pub fn text(&self) -> &str {
        let is_last = self.index as usize + 1 == self.function.body.instructions.len();
        if is_last { "}" } else { self.function.text(self.instruction().span) }
    }

    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    pub fn warp(&self) -> u32 {
        self.warp
    }

    /// Those that have reached the instruction, whether or not its guard holds for them.
    pub fn lanes(&self) -> u32 {
        self.lanes
    }

    pub fn thread(&self, lane: u32) -> [u32; 3] {
        coordinates(u64::from(self.warp) * WARP_SIZE as u64 + u64::from(lane), self.block_size)
    }

    /// Of registers that share a name, this reads the one that is first used.
    pub fn register(&self, name: &str, lane: u32) -> Option<u64> {
        let register =
            self.function.body.layout.registers.iter().find(|each| self.function.text(each.name) == name)?;
        ((lane as usize) < self.width).then(|| self.value(register, lane as usize))
    }

    fn value(&self, register: &Register, lane: usize) -> u64 {
        let word = |row: u32| u64::from(self.frame[row as usize * self.width + lane]);
        match register.ty.bits() {
            bits @ ..=32 => word(register.row) & !(u64::MAX << bits),
            _ => word(register.row) | word(register.row + 1) << 32,
        }
    }

    fn instruction(&self) -> &Instruction {
        &self.function.body.instructions[self.index as usize]
    }

    /// Writes the instruction's line. A value that all lanes have is given once.
    pub(super) fn trace<'t>(
        &self,
        output: &mut dyn Write,
        is_done: bool,
        transfers: impl Iterator<Item = &'t Transfer>,
    ) -> io::Result<()> {
        let ([x, y, z], mut effects) = (self.block, Vec::new());
        let registers = &self.function.body.layout.registers;
        for row in self.instruction().action.results().into_iter().filter(|_| is_done) {
            let Ok(index) = registers.binary_search_by_key(&row, |register| register.row) else { continue };
            let mut values: Vec<_> =
                each(self.lanes).map(|lane| format!("{:#x}", self.value(&registers[index], lane))).collect();
            if values.iter().all(|value| *value == values[0]) {
                values.truncate(1);
            }
            effects.push(format!("{}={}", self.function.text(registers[index].name), values.join(",")));
        }
        for transfer in transfers {
            let arrow = if transfer.access == Access::Store { "<-" } else { "->" };
            let digits: String = transfer.bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            effects.push(format!("[{:#x}]{arrow}0x{digits}", transfer.address));
        }
        let text = self.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let (place, gap) =
            (format!("{}:{}", self.function(), self.line()), if effects.is_empty() { "" } else { "  " });
        let line = format!(
            "({x},{y},{z}) w{} {:08x} {place} {text}{gap}{}\n",
            self.warp,
            self.lanes,
            effects.join(" ")
        );
        output.write_all(line.as_bytes())
    }
}
