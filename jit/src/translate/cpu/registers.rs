//! Keeps a guest's registers in values, and so in the host's registers.
//!
//! What is written goes to the core before each branch. That costs a store, but a way out of the region then needs
//! no code of its own, and a value can be forgotten at any time.

use sedge_ir::{Type, Value};
use smallvec::SmallVec;

use crate::translate::draft::Draft;

/// A bit for each register.
pub type RegisterSet = u128;

/// How an instruction set's registers lie at the start of its core.
#[derive(Clone, Copy)]
pub struct Layout {
    pub ty: Type,
    pub stride: u32,
    /// More would only be spilled.
    pub most_held: usize,
    /// How many of those may stay held all round a loop.
    pub most_carried: usize,
}

#[derive(Clone)]
pub struct Registers {
    core: Value,
    layout: Layout,
    /// The one that was used longest ago is first.
    held: SmallVec<[Held; 16]>,
    /// Those that have been loaded from the core.
    pub loaded: RegisterSet,
}

#[derive(Clone, Copy)]
pub struct Held {
    pub register: u8,
    pub value: Value,
    /// The core has an older value.
    pub is_unsaved: bool,
}

impl Registers {
    pub fn new(core: Value, layout: Layout) -> Registers {
        Registers { core, layout, held: SmallVec::new(), loaded: 0 }
    }

    pub fn held(&self) -> &[Held] {
        &self.held
    }

    pub fn read(&mut self, draft: &mut Draft, register: u8) -> Value {
        let held = self.take(register).unwrap_or_else(|| {
            self.loaded |= 1 << register;
            Held { register, value: self.load(draft, register), is_unsaved: false }
        });
        self.hold(draft, held);
        held.value
    }

    /// Reads a register, and leaves all that is held as it is.
    pub fn peek(&self, draft: &mut Draft, register: u8) -> Value {
        let held = self.held.iter().find(|held| held.register == register);
        held.map_or_else(|| self.load(draft, register), |held| held.value)
    }

    pub fn write(&mut self, draft: &mut Draft, register: u8, value: Value) {
        self.take(register);
        self.hold(draft, Held { register, value, is_unsaved: true });
    }

    /// Holds a value that the core has too.
    pub fn assume(&mut self, draft: &mut Draft, register: u8, value: Value) {
        self.hold(draft, Held { register, value, is_unsaved: false });
    }

    pub fn save(&mut self, draft: &mut Draft) {
        for index in 0..self.held.len() {
            self.store(draft, self.held[index]);
            self.held[index].is_unsaved = false;
        }
    }

    /// Saves them, and holds none.
    pub fn release(&mut self, draft: &mut Draft) {
        self.save(draft);
        self.held.clear();
    }

    fn take(&mut self, register: u8) -> Option<Held> {
        let position = self.held.iter().position(|held| held.register == register)?;
        Some(self.held.remove(position))
    }

    fn hold(&mut self, draft: &mut Draft, held: Held) {
        if self.held.len() == self.layout.most_held {
            let oldest = self.held.remove(0);
            self.store(draft, oldest);
        }
        self.held.push(held);
    }

    fn load(&self, draft: &mut Draft, register: u8) -> Value {
        draft.load_at(self.layout.ty, self.core, self.offset(register))
    }

    fn store(&self, draft: &mut Draft, held: Held) {
        if held.is_unsaved {
            draft.store_at(held.value, self.core, self.offset(held.register));
        }
    }

    fn offset(&self, register: u8) -> u32 {
        assert!(u32::from(register) < RegisterSet::BITS, "every core has room for so many registers");
        u32::from(register) * self.layout.stride
    }
}
