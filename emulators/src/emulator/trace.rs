//! Writes a line for each packet: where it is, its text, and what it changed.
//!
//! ```text
//! 0x30000004 <copy+0x4> { memw(r0++#4) = r2 }  r0=0x40000004 [0x40000000]<-0x7
//! ```

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use super::{Emulator, value_of};
use crate::memory::{Access, Transfer};

pub struct Trace {
    output: BufWriter<Box<dyn Write + Send>>,
    line: String,
    /// The one that runs the packet. Another may be next.
    thread: usize,
    /// As they were before the packet.
    registers: Vec<u128>,
}

impl Trace {
    pub fn new(output: Box<dyn Write + Send>) -> Trace {
        Trace { output: BufWriter::new(output), line: String::new(), thread: 0, registers: Vec::new() }
    }

    /// An output that fails here fails again for a later line, which ends the trace.
    pub fn flush(&mut self) {
        let _ = self.output.flush();
    }

    /// Reads the packet before it runs, since it may overwrite itself.
    pub fn begin(&mut self, guest: &Emulator) {
        (self.thread, self.line) = (guest.processor.thread(), guest.describe(guest.pc()));
        if guest.platform.has_threads {
            self.line.insert_str(0, &format!("t{} ", self.thread));
        }
        self.registers.clear();
        self.registers.extend(guest.registers_of(self.thread));
    }

    pub fn finish(&mut self, guest: &Emulator, transfers: &[Transfer]) -> io::Result<()> {
        let (description, mut effects) = (guest.description(), String::new());
        for (index, (new, &old)) in guest.registers_of(self.thread).zip(&self.registers).enumerate() {
            if new != old && index != description.program_counter {
                let _ = write!(effects, " {}={new:#x}", description.registers[index].name);
            }
        }
        for transfer in transfers {
            let arrow = if transfer.access == Access::Store { "<-" } else { "->" };
            let value = value_of(&transfer.bytes, guest.platform.big_endian);
            let _ = write!(effects, " [{:#010x}]{arrow}{value:#x}", transfer.address);
        }
        let gap = if effects.is_empty() { "" } else { " " };
        let _ = writeln!(self.line, "{gap}{effects}");
        self.output.write_all(self.line.as_bytes())
    }
}
