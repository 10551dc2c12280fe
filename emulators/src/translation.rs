//! How an interpreter shares a run with a [`Translator`], which compiles the guest's hot code for the host.
//!
//! Translated code does only what is quick and cannot fail. It stops before any packet that needs more, so faults,
//! devices, system calls and the last instructions of a budget are always the interpreter's.

use crate::memory::{Memory, Span};
use crate::operations::Describe;
use crate::processor::Counts;
use crate::spu;

/// A smaller budget is not offered, which keeps single steps cheap.
const LEAST_BUDGET: u64 = 64;

pub trait Translator: Send + Sync {
    /// Runs what it can from where the core stands, within the budget. That may be nothing.
    /// The interpreter has run so many instructions since the last turn.
    fn take_turn(&mut self, core: Core<'_>, memory: &mut Memory, interpreted: u64, budget: u64) -> Turn;

    /// This code has changed.
    fn forget(&mut self, code: &Span);
}

/// A processor's registers, as its interpreter holds them.
pub enum Core<'a> {
    /// Its meanings are written in [`Operations`](crate::operations::Operations).
    Words {
        pc: &'a mut u32,
        registers: &'a mut [i64; crate::operations::MAX_REGISTERS],
        describe: Describe<'a>,
    },
    Spu(&'a mut spu::Core),
}

pub struct Turn {
    pub executed: Counts,
    /// The next turn comes at the first jump after the interpreter has run so many instructions.
    pub patience: u64,
}

/// Says whose turn it is. By default there is no translator.
pub struct Turns {
    translator: Option<Box<dyn Translator>>,
    patience: u64,
    interpreted: u64,
    translated: u64,
}

impl Default for Turns {
    fn default() -> Turns {
        Turns { translator: None, patience: u64::MAX, interpreted: 0, translated: 0 }
    }
}

impl Turns {
    pub fn set_translator(&mut self, translator: Option<Box<dyn Translator>>) {
        self.patience = if translator.is_some() { 0 } else { u64::MAX };
        (self.translator, self.interpreted) = (translator, 0);
    }

    /// How many instructions have run as translated code.
    pub fn translated(&self) -> u64 {
        self.translated
    }

    /// How many more instructions the interpreter is to run.
    #[inline]
    pub(crate) fn patience(&self) -> u64 {
        self.patience.saturating_sub(self.interpreted)
    }

    #[inline]
    pub(crate) fn is_due(&self, budget: u64) -> bool {
        self.patience() == 0 && budget >= LEAST_BUDGET
    }

    #[inline]
    pub(crate) fn count_interpreted(&mut self, instructions: u64) {
        self.interpreted += instructions;
    }

    pub(crate) fn give(&mut self, core: Core<'_>, memory: &mut Memory, budget: u64) -> Counts {
        let translator = self.translator.as_mut().expect("a turn is due only to a translator");
        let Turn { executed, patience } = translator.take_turn(core, memory, self.interpreted, budget);
        (self.patience, self.interpreted) = (patience.max(1), 0);
        self.translated += executed.instructions;
        executed
    }

    pub(crate) fn forget(&mut self, code: &Span) {
        if let Some(translator) = &mut self.translator {
            translator.forget(code);
        }
    }
}
