//! Turns bytecode into Sedge IR, guessing that arithmetic is on small integers until that proves wrong.

use std::collections::HashMap;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sedge::types::{I64, PTR, REF};
use sedge::{Block, Builder, Error, Var};

use crate::bytecode::{Op, Operator, Place, Prototype};
use crate::heap::{Object, Value};
use crate::runtime::{RUNTIME, Runtime, signature};

/// A [`Value`] in the IR.
type Word = sedge::Value;

/// Drops any code that the function has, and has its next call compile it with what is known by then.
pub fn when_called(prototype: &Arc<Prototype>) -> Result<(), Error> {
    let weak = Arc::downgrade(prototype);
    prototype.func.define_on_demand(move |b| {
        let prototype = weak.upgrade().expect("its function is being called");
        RUNTIME.with(|runtime| Compiler::new(runtime, &b, &prototype).function());
        // SAFETY: only values are passed, each access follows a check of its object, and live values are roots.
        unsafe { b.finish_unchecked() }
    })
}

struct Compiler<'a> {
    runtime: &'a Runtime,
    b: &'a Builder,
    prototype: &'a Prototype,
    /// A variable for each place in the frame. As references, they are in the stack maps.
    frame: Vec<Var>,
    /// By the index of each instruction that is jumped to.
    blocks: HashMap<usize, Block>,
}

impl<'a> Compiler<'a> {
    fn new(runtime: &'a Runtime, b: &'a Builder, prototype: &'a Prototype) -> Compiler<'a> {
        let depth = prototype.code.iter().map(|instruction| instruction.depth).max().unwrap_or(0);
        let targets = prototype.code.iter().filter_map(|instruction| match instruction.op {
            Op::Jump(target) | Op::JumpUnless(target) => Some(target),
            _ => None,
        });
        let mut blocks = HashMap::new();
        targets.for_each(|target| _ = blocks.entry(target).or_insert_with(|| b.block()));
        Compiler { runtime, b, prototype, frame: (0..depth).map(|_| b.declare_var(REF)).collect(), blocks }
    }

    fn function(&self) {
        let b = self.b;
        (0..self.prototype.func.signature().params().len()).for_each(|slot| self.set(slot, b.param(slot)));
        for (index, instruction) in self.prototype.code.iter().enumerate() {
            if let Some(&block) = self.blocks.get(&index) {
                if !b.is_terminated() {
                    b.jump(block);
                }
                b.enter(block);
            }
            b.position(instruction.line);
            let first = instruction.depth - instruction.op.effect().0;
            self.instruction(index, first).inspect(|&result| self.set(first, result));
        }
    }

    /// The operands are in the frame from `first` on.
    fn instruction(&self, index: usize, first: usize) -> Option<Word> {
        let (b, instruction) = (self.b, &self.prototype.code[index]);
        let nil = b.constant(I64, Value::NIL.0);
        match instruction.op {
            Op::Push(value) => return Some(b.constant(I64, value.0)),
            Op::Get(Place::Local(slot)) => return Some(self.get(slot)),
            Op::Get(Place::Captured(index)) => {
                return Some(b.load(I64, self.captured(self.get(0), index), 0));
            }
            Op::Get(Place::Global(ref global)) => return Some(b.get(global)),
            Op::Float(_) | Op::Text(_) => return Some(self.perform(index, nil, nil)),
            Op::Print => return Some(self.perform(index, self.get(first), nil)),
            Op::Closure(_, count) => {
                let made = self.perform(index, nil, nil);
                (0..count).for_each(|index| b.store(self.get(first + index), self.captured(made, index), 0));
                return Some(made);
            }
            Op::Binary(operator) => {
                let (x, y) = (self.get(first), self.get(first + 1));
                let is_generic =
                    instruction.is_generic.load(Ordering::Relaxed) || matches!(operator, Operator::Divide);
                return Some(if is_generic {
                    self.perform(index, x, y)
                } else {
                    self.on_integers(index, operator, x, y)
                });
            }
            Op::Call(count) => return Some(self.call(index, first, count)),
            Op::Slide(count) => return Some(self.get(first + count)),
            Op::Set(Place::Local(slot)) => self.set(slot, self.get(first)),
            Op::Set(Place::Captured(index)) => b.store(self.get(first), self.captured(self.get(0), index), 0),
            Op::Set(Place::Global(ref global)) => b.set(global, self.get(first)),
            Op::Jump(target) => b.jump(self.blocks[&target]),
            Op::JumpUnless(target) => {
                let (is_false, next) =
                    (b.eq(b.or(self.get(first), Value::FALSE.0), Value::FALSE.0), b.block());
                b.branch(is_false, self.blocks[&target], next);
                b.enter(next);
            }
            Op::Return => b.ret(self.get(first)),
        }
        None
    }

    /// An integer `n` is the word `2n + 1`.
    fn on_integers(&self, index: usize, operator: Operator, x: Word, y: Word) -> Word {
        let b = self.b;
        self.guard(index, b.ne(b.and(b.and(x, y), 1), 0));
        let truth = |holds| b.select(holds, b.constant(I64, Value::TRUE.0), Value::FALSE.0);
        let (even, overflows) = match operator {
            Operator::Less => return truth(b.slt(x, y)),
            Operator::Equal => return truth(b.eq(x, y)),
            Operator::Add => b.sadd_overflow(b.sub(x, 1), b.sub(y, 1)),
            Operator::Subtract => b.ssub_overflow(x, y),
            _ => b.smul_overflow(b.ashr(x, 1), b.sub(y, 1)),
        };
        self.guard(index, b.eq(overflows, false));
        b.add(even, 1)
    }

    fn call(&self, index: usize, first: usize, count: usize) -> Word {
        let (b, callee) = (self.b, self.get(first));
        self.guard(index, b.and(b.eq(b.and(callee, 1), 0), b.ugt(callee, Value::TRUE.0)));
        let object = b.inttoptr(PTR, callee);
        self.guard(index, b.eq(b.load(I64, object, offset_of!(Object, arity) as i32), count as u64));
        let code = b.load(PTR, object, offset_of!(Object, code) as i32);
        let args: Vec<_> = (first..=first + count).map(|slot| self.get(slot)).collect();
        b.call_indirect(&signature(count), code, args)[0]
    }

    /// Unless the condition holds, the interpreter gets the frame and does this instruction again.
    fn guard(&self, index: usize, holds: Word) {
        let frame: Vec<_> = (0..self.prototype.code[index].depth).map(|slot| self.get(slot)).collect();
        self.b.guard(holds, &self.runtime.exit, index as u32, &frame);
    }

    fn perform(&self, index: usize, x: Word, y: Word) -> Word {
        self.b.call(&self.runtime.perform, (self.get(0), index as u32, x, y))[0]
    }

    fn captured(&self, closure: Word, index: usize) -> Word {
        let b = self.b;
        let captures = b.load(PTR, b.inttoptr(PTR, closure), offset_of!(Object, captures) as i32);
        b.ptr_add(captures, index as u64, size_of::<Value>() as u32)
    }

    fn get(&self, slot: usize) -> Word {
        self.b.ptrtoint(I64, self.b.get(self.frame[slot]))
    }

    fn set(&self, slot: usize, value: Word) {
        self.b.set(self.frame[slot], self.b.inttoptr(REF, value));
    }
}
