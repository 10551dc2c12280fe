//! Emits the SPU's instructions, by performing their meanings on vectors of the IR.

mod floats;
mod vectors;

use std::cell::RefCell;
use std::mem::offset_of;

use sedge_emulators::memory::{Access, Memory};
use sedge_emulators::operations::Described;
use sedge_emulators::spu::meanings::{self, Unit};
use sedge_emulators::spu::{self, Core, Routine};
use sedge_ir::{BinaryOp, IntCond, Type, Value};
use sedge_isa::spu::{INSTRUCTION_BYTES, Immediate, Instruction, Interrupts, LR, QUADWORD_BYTES, SP};
use smallvec::smallvec;

use self::vectors::{Emitting, Quadword, WORDS};
use super::path::{InstructionSet, Jump, Jumps, Path, Purpose};
use super::registers::Layout;

const QUADWORD: u32 = QUADWORD_BYTES as u32;
const _: () = assert!(offset_of!(Core, registers) == 0);

pub struct Spu;

impl InstructionSet for Spu {
    type Packet = Instruction;

    const REGISTERS: Layout = Layout { ty: WORDS, stride: QUADWORD, most_held: 11, most_carried: 8 };

    fn decode(&self, memory: &mut Memory, address: u32) -> Option<(Instruction, Described)> {
        // The last instruction of the local store is followed by the first.
        let is_last = spu::following(address) < address;
        let instruction = spu::fetch(memory, address).ok()?;
        let size = Described { bytes: INSTRUCTION_BYTES as u32, instructions: 1 };
        (instruction.interrupts == Interrupts::Unchanged && !is_last).then_some((instruction, size))
    }

    fn emit(&self, path: Path<'_>, instruction: &Instruction) -> Option<Jumps> {
        meanings::perform(&mut Emitter { path: &RefCell::new(path), instruction }, instruction)
    }
}

struct Emitter<'e, 'p> {
    path: &'e RefCell<Path<'p>>,
    instruction: &'e Instruction,
}

type Words<'e, 'p> = meanings::Words<Emitting<'e, 'p>>;

impl<'e, 'p> Emitter<'e, 'p> {
    /// Word 0, with only those bits that a function keeps.
    fn wrapped(&self, words: Words<'e, 'p>, wrap: fn(u32) -> u32) -> Value {
        let (word, draft) = (self.vectors().first_word(words.quadword), &mut *self.path.borrow_mut().draft);
        match draft.known(word) {
            Some(bits) => draft.bits(Type::I32, wrap(bits as u32).into()),
            None => draft.binary_with(BinaryOp::And, word, wrap(u32::MAX)),
        }
    }

    fn holds(&self, guard: Words<'e, 'p>) -> Value {
        let word = self.vectors().first_word(guard.quadword);
        self.path.borrow_mut().draft.compare_with(IntCond::Ne, word, 0)
    }

    /// A displacement is added after the wrapping, so that accesses can share a check. No window lies beyond the
    /// local store, so an address that should have wrapped is a miss.
    fn locate(&self, access: Access, address: Words<'e, 'p>) -> Value {
        let address = if self.instruction.row().immediate == Some(Immediate::Displacement) {
            let base = self.base_in(self.instruction.ra);
            self.path.borrow_mut().draft.binary_with(BinaryOp::Add, base, self.instruction.immediate)
        } else {
            self.wrapped(address, spu::quadword_address)
        };
        self.path.borrow_mut().locate(access, address, QUADWORD, None)
    }

    /// It is the same value for as long as the register's is.
    fn base_in(&self, register: u8) -> Value {
        let value = self.path.borrow_mut().read(register);
        if let Some(&(_, base)) = self.path.borrow().state.addresses.iter().find(|known| known.0 == value) {
            return base;
        }
        let base = self.wrapped(self.read(register), spu::quadword_address);
        let addresses = &mut self.path.borrow_mut().state.addresses;
        addresses.truncate(addresses.inline_size() - 1);
        addresses.insert(0, (value, base));
        base
    }

    /// The interpreter decides whether the stack has overflowed.
    fn stop_at_floor(&self, address: Words<'e, 'p>) {
        let (address, mut path) = (self.vectors().first_word(address.quadword), self.path.borrow_mut());
        let core = path.frame.core;
        let floor = path.draft.load_at(Type::I32, core, offset_of!(Core, stack_floor) as u32);
        let is_low = path.draft.int_compare(IntCond::SLe, address, floor);
        path.stop_if(is_low);
    }

    fn jump_with(&self, guard: Option<Value>, target: Words<'e, 'p>, is_call: bool) -> Jumps {
        let purpose = match self.instruction.row().reads_ra && self.instruction.ra == LR {
            _ if is_call => Purpose::Call,
            true => Purpose::Return,
            false => Purpose::Branch,
        };
        smallvec![Jump { guard, target: self.wrapped(target, spu::instruction_address), purpose }]
    }

    fn set_rt(&mut self, quadword: Quadword) -> Option<Jumps> {
        let value = self.vectors().value(quadword, WORDS);
        self.path.borrow_mut().write(self.instruction.rt, value);
        self.nothing()
    }
}

impl<'e, 'p> Unit<Emitting<'e, 'p>> for Emitter<'e, 'p> {
    type Outcome = Option<Jumps>;

    fn vectors(&self) -> Emitting<'e, 'p> {
        Emitting(self.path)
    }

    fn address(&self) -> u32 {
        self.path.borrow().address
    }

    fn read(&self, register: u8) -> Words<'e, 'p> {
        let value = self.path.borrow_mut().read(register);
        Words { vectors: self.vectors(), quadword: self.vectors().quadword(value) }
    }

    fn nothing(&mut self) -> Option<Jumps> {
        Some(Jumps::new())
    }

    fn write(&mut self, value: Words<'e, 'p>) -> Option<Jumps> {
        self.set_rt(value.quadword)
    }

    fn move_stack(&mut self, value: Words<'e, 'p>) -> Option<Jumps> {
        self.stop_at_floor(value);
        self.write(value)
    }

    fn float(&mut self, routine: Routine, operands: [Words<'e, 'p>; 3]) -> Option<Jumps> {
        self.set_rt(floats::compute(self.vectors(), routine, operands))
    }

    fn load(&mut self, address: Words<'e, 'p>) -> Option<Jumps> {
        let bytes = self.locate(Access::Load, address);
        let loaded = self.path.borrow_mut().draft.load_at(WORDS, bytes, 0);
        self.set_rt(self.vectors().reversed(Quadword::Computed(loaded)))
    }

    fn store(&mut self, address: Words<'e, 'p>) -> Option<Jumps> {
        if self.instruction.ra == SP {
            self.stop_at_floor(address);
        }
        let (bytes, vectors) = (self.locate(Access::Store, address), self.vectors());
        let stored = vectors.value(vectors.reversed(self.read(self.instruction.rt).quadword), WORDS);
        self.path.borrow_mut().draft.store_at(stored, bytes, 0);
        self.nothing()
    }

    fn jump(&mut self, target: Words<'e, 'p>) -> Option<Jumps> {
        Some(self.jump_with(None, target, false))
    }

    fn jump_if(&mut self, guard: Words<'e, 'p>, target: Words<'e, 'p>) -> Option<Jumps> {
        Some(self.jump_with(Some(self.holds(guard)), target, false))
    }

    fn call(&mut self, target: Words<'e, 'p>) -> Option<Jumps> {
        let jumps = self.jump_with(None, target, true);
        self.write(Words::splat(self.vectors(), spu::following(self.address()).cast_signed()).preferred());
        Some(jumps)
    }

    fn halt_if(&mut self, guard: Words<'e, 'p>) -> Option<Jumps> {
        let halts = self.holds(guard);
        self.path.borrow_mut().stop_if(halts);
        self.nothing()
    }

    fn system(&mut self) -> Option<Jumps> {
        None
    }
}
