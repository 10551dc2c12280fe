//! The registers and memory as a packet's instructions see them, and what the packet will change.

use std::cell::RefCell;

use sedge_isa::hexagon::{Instruction, Kind, control};

use crate::hexagon::registers::{
    COUNTDOWN, FIRST_PREDICATE, PREDICATES, USR, control_word, usr, writable_bits,
};
use crate::memory::Access;
use crate::operations::{IntoValue, Operations, Place, Unary, Value};

pub struct State<'a> {
    pub operations: &'a dyn Operations,
    pub address: u32,
    /// The address of the packet that follows.
    pub next: u32,
    /// The condition that always holds.
    pub always: Value<'a>,
    written: RefCell<Vec<(usize, Value<'a>)>>,
    /// These wait until nothing else can fault.
    stores: RefCell<Vec<(Place, Value<'a>)>>,
    sticky_flags: RefCell<Option<Value<'a>>>,
}

/// An instruction of the packet, whose effects happen only if its guard holds.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub state: &'a State<'a>,
    pub instruction: Instruction,
    pub guard: Value<'a>,
}

impl<'a> State<'a> {
    pub fn new(operations: &'a dyn Operations, address: u32, next: u32) -> State<'a> {
        let (written, stores, sticky_flags) = Default::default();
        State {
            operations,
            address,
            next,
            always: (-1).into_value(operations),
            written,
            stores,
            sticky_flags,
        }
    }

    pub fn value(&self, value: impl IntoValue<'a>) -> Value<'a> {
        value.into_value(self.operations)
    }

    /// A word as it was before the packet.
    pub fn old(&self, word: impl Into<usize>) -> Value<'a> {
        Value { handle: self.operations.read(word.into()), ..self.always }
    }

    /// A word as the packet has left it so far.
    pub fn latest(&self, word: usize) -> Value<'a> {
        self.written(word).unwrap_or_else(|| self.old(word))
    }

    fn written(&self, word: usize) -> Option<Value<'a>> {
        self.written.borrow().iter().find(|(written, _)| *written == word).map(|&(_, value)| value)
    }

    pub fn set(&self, guard: Value<'a>, word: impl Into<usize>, value: Value<'a>) {
        let word = word.into();
        let mut value = value.signed(32);
        if guard.handle != self.always.handle {
            value = guard.select(value, self.latest(word));
        }
        let mut written = self.written.borrow_mut();
        written.retain(|(earlier, _)| *earlier != word);
        written.push((word, value));
    }

    /// The writes of one packet to one predicate are ANDed.
    pub fn set_predicate(&self, guard: Value<'a>, number: usize, value: Value<'a>) {
        let word = FIRST_PREDICATE + number;
        self.set(guard, word, self.written(word).map_or(value, |earlier| earlier & value));
    }

    pub fn control(&self, number: u8) -> Value<'a> {
        match number {
            control::PC => self.value(self.address as i32),
            control::USR => {
                let lpcfg = self.value(i64::BITS) - self.old(COUNTDOWN).unary(Unary::LeadingZeros);
                self.old(USR) | lpcfg << usr::LPCFG_SHIFT
            }
            control::PREDICATES => {
                let byte = |number| self.old(FIRST_PREDICATE + number).unsigned(8) << (8 * number as u8);
                (0..PREDICATES).map(byte).fold(self.value(0), |all, byte| all | byte).signed(32)
            }
            _ => self.old(control_word(number)),
        }
    }

    pub fn set_control(&self, number: u8, value: Value<'a>) {
        let (word, writable) = (control_word(number), writable_bits(number) as i32);
        match number {
            control::USR => {
                self.set(
                    self.always,
                    COUNTDOWN,
                    self.value(1) << value.field(usr::LPCFG_SHIFT, 2, false) >> 1,
                );
                self.set(self.always, USR, value & (writable & !usr::LPCFG as i32));
            }
            control::PREDICATES => {
                (0..PREDICATES).for_each(|at| self.set_predicate(self.always, at, value >> (8 * at as u8)));
            }
            _ => self.set(self.always, word, value & writable | self.old(word) & !writable),
        }
    }

    /// Sets sticky flags of usr.
    pub fn flag(&self, flags: Value<'a>) {
        let mut sticky = self.sticky_flags.borrow_mut();
        *sticky = Some(sticky.map_or(flags, |earlier| earlier | flags));
    }

    /// A load sees the stores of the words before it.
    pub fn load(&self, place: Place, is_signed: bool) -> Value<'a> {
        if !self.stores.borrow().is_empty() {
            self.operations.check(place, Access::Load);
            self.make_stores();
        }
        Value { handle: self.operations.load(place, is_signed), ..self.always }
    }

    pub fn store(&self, place: Place, value: Value<'a>) {
        self.stores.borrow_mut().push((place, value));
    }

    fn make_stores(&self) {
        let stores = self.stores.take();
        stores.iter().skip(1).for_each(|&(place, _)| self.operations.check(place, Access::Store));
        stores.iter().for_each(|&(place, value)| self.operations.store(place, value.handle));
    }

    pub fn finish(&self) {
        self.make_stores();
        if let Some(flags) = self.sticky_flags.take() {
            self.set(self.always, USR, self.latest(USR) | flags);
        }
        self.written.borrow().iter().for_each(|&(word, value)| self.operations.write(word, value.handle));
    }
}

impl<'a> Running<'a> {
    pub fn new(state: &'a State<'a>, instruction: Instruction) -> Running<'a> {
        let guard = instruction.row().guard.map_or(state.always, |guard| {
            let word = FIRST_PREDICATE + instruction.operands[0] as usize;
            let predicate = if guard.is_new { state.latest(word) } else { state.old(word) };
            if guard.sense { predicate } else { !predicate }
        });
        Running { state, instruction, guard }
    }

    pub fn kind(&self, index: u8) -> Kind {
        self.instruction.row().operands()[usize::from(index)].kind
    }

    /// An immediate's value, or a register's number.
    pub fn number(&self, index: u8) -> i32 {
        self.instruction.operands[usize::from(index)]
    }

    pub fn bits(&self, index: u8) -> u8 {
        match self.kind(index) {
            Kind::Pair | Kind::ShortPair | Kind::ControlPair => 64,
            Kind::Predicate => 8,
            _ => 32,
        }
    }

    /// The value of an operand. That of a predicate is in its low byte.
    pub fn get(&self, index: u8) -> Value<'a> {
        let (state, number) = (self.state, self.number(index) as u8);
        match self.kind(index) {
            Kind::Register | Kind::ShortRegister => state.old(number),
            Kind::Pair | Kind::ShortPair => state.old(number).join(state.old(number + 1)),
            Kind::NewValue => state.latest(number.into()),
            Kind::Predicate => state.old(FIRST_PREDICATE + usize::from(number)),
            Kind::Control => state.control(number),
            Kind::ControlPair => state.control(number).join(state.control(number + 1)),
            Kind::Modifier => state.control(control::M0 + number),
            Kind::Immediate(immediate) if immediate.is_pc_relative => {
                state.value(state.address.wrapping_add_signed(self.number(index)) as i32)
            }
            Kind::Immediate(_) => state.value(self.number(index)),
        }
    }

    pub fn set(&self, index: u8, value: Value<'a>) {
        let (state, number) = (self.state, self.number(index) as u8);
        match self.kind(index) {
            Kind::Pair | Kind::ShortPair => {
                (number..).zip(value.split()).for_each(|(number, word)| state.set(self.guard, number, word));
            }
            Kind::Predicate => state.set_predicate(self.guard, number.into(), value),
            Kind::Control => state.set_control(number, value),
            Kind::ControlPair => {
                state.set_control(number, value);
                state.set_control(number + 1, value >> 32);
            }
            _ => state.set(self.guard, number, value),
        }
    }

    pub fn place(&self, address: Value<'a>, bytes: u8) -> Place {
        Place { guard: self.guard.handle, address: address.handle, bytes }
    }
}
