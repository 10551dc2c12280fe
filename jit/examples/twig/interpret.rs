//! Finishes a call whose compiled code has guessed wrong.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use sedge::{Error, Interrupter, TrapKind, Val};

use crate::bytecode::{Op, Place, Prototype};
use crate::compile;
use crate::heap::Value;
use crate::runtime::{Outcome, Runtime};

/// Goes on from an instruction, with the frame that compiled code had there.
pub fn take_over(runtime: &Runtime, index: usize, frame: &[Val]) -> Outcome<Vec<Val>> {
    let base = runtime.stack.borrow().len();
    runtime.stack.borrow_mut().extend(frame.iter().filter_map(Val::to_scalar).map(Value));
    let prototype = Arc::clone(runtime.stack.borrow()[base].closure().0);
    if !prototype.code[index].is_generic.swap(true, Ordering::Relaxed) {
        compile::when_called(&prototype)?;
    }
    let result = run(runtime, &prototype, index, base);
    runtime.stack.borrow_mut().truncate(base);
    Ok(vec![result?.0.into()])
}

fn run(runtime: &Runtime, prototype: &Prototype, mut next: usize, base: usize) -> Outcome<Value> {
    let closure = runtime.stack.borrow()[base];
    while !Interrupter::take_pending() {
        let op = &prototype.code[next].op;
        next += 1;
        // The operands stay on the stack meanwhile, where the collector sees them.
        let first = runtime.stack.borrow().len() - op.effect().0;
        let operands = runtime.stack.borrow()[first..].to_vec();
        let operand = |index: usize| operands.get(index).copied().unwrap_or(Value::NIL);
        let result = match *op {
            Op::Push(value) => value,
            Op::Get(Place::Local(slot)) => runtime.stack.borrow()[base + slot],
            Op::Get(Place::Captured(index)) => closure.closure().1[index].get(),
            Op::Get(Place::Global(ref global)) => Value(global.get()),
            Op::Set(ref place) => {
                match *place {
                    Place::Local(slot) => runtime.stack.borrow_mut()[base + slot] = operand(0),
                    Place::Captured(index) => closure.closure().1[index].set(operand(0)),
                    Place::Global(ref global) => global.set(operand(0).0),
                }
                operand(0)
            }
            Op::Closure(..) => {
                let made = runtime.perform(op, Value::NIL, Value::NIL)?;
                made.closure().1.iter().zip(&operands).for_each(|(cell, &value)| cell.set(value));
                made
            }
            Op::Call(_) => runtime.call(&operands)?,
            Op::Slide(count) => operand(count),
            // A plain jump has no operand, which reads as nil.
            Op::Jump(target) | Op::JumpUnless(target) => {
                next = if operand(0) == Value::NIL || operand(0) == Value::FALSE { target } else { next };
                runtime.stack.borrow_mut().truncate(first);
                continue;
            }
            Op::Return => return Ok(operand(0)),
            _ => runtime.perform(op, operand(0), operand(1))?,
        };
        runtime.stack.borrow_mut().splice(first.., [result]);
    }
    Err(Error::from(TrapKind::Interrupted).into())
}
