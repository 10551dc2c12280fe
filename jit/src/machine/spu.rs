//! What the rest of a Cell processor sees of an SPU.

use std::fmt;

use sedge_emulators::spu;

use super::Machine;
use crate::Error;

/// The other ends of an SPU's channels, and the memory that its DMA reaches.
///
/// A program that waits for one of them ends its run with [`Stop::Blocked`](super::Stop::Blocked), and the next
/// run tries again.
pub struct Spu<'a>(&'a mut spu::Spu);

/// One of an SPU's signal notification registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Signal {
    /// What the program reads from `SPU_RdSigNotify1`.
    One,
    /// What it reads from `SPU_RdSigNotify2`.
    Two,
}

impl Machine {
    /// Its mailboxes, signals and main memory. It is an error unless the target is [`Spu`](crate::Target::Spu).
    pub fn spu(&mut self) -> Result<Spu<'_>, Error> {
        let target = self.target();
        self.emulator
            .spu()
            .map(Spu)
            .ok_or_else(|| Error::invalid(format!("the machine is for {target}, not spu")))
    }
}

impl Spu<'_> {
    /// The bytes from effective address 0 on, of which there are none at first. DMA beyond them is a fault.
    /// Like the state of a device, they are not part of a snapshot.
    pub fn main_memory(&mut self) -> &mut Vec<u8> {
        &mut self.0.main_memory
    }

    /// Queues a word for `SPU_RdInMbox`. Returns false, and drops the word, if four are waiting already.
    #[must_use]
    pub fn write_mailbox(&mut self, word: u32) -> bool {
        self.0.write_mailbox(word)
    }

    /// Takes the word that the program has written to `SPU_WrOutMbox`, if there is one.
    pub fn read_mailbox(&mut self) -> Option<u32> {
        self.0.read_mailbox()
    }

    /// The same for `SPU_WrOutIntrMbox`.
    pub fn read_interrupt_mailbox(&mut self) -> Option<u32> {
        self.0.read_interrupt_mailbox()
    }

    /// Sends bits, which replace any that the program has not read, unless the signal accumulates.
    pub fn signal(&mut self, signal: Signal, bits: u32) {
        self.0.signal(signal.into_register(), bits);
    }

    /// Sets whether new bits join the unread ones, as in the hardware's OR mode. At first they do not.
    pub fn set_signal_accumulates(&mut self, signal: Signal, accumulates: bool) {
        self.0.set_signal_accumulates(signal.into_register(), accumulates);
    }
}

impl Signal {
    fn into_register(self) -> spu::Signal {
        match self {
            Signal::One => spu::Signal::One,
            Signal::Two => spu::Signal::Two,
        }
    }
}

impl fmt::Debug for Spu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spu").finish_non_exhaustive()
    }
}
