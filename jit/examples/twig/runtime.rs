//! What running code needs from the host.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use sedge::types::I64;
use sedge::{Engine, Error, Func, Global, SideExit, Signature, Target};

use crate::bytecode::{Instruction, Op, Operator, Place, Prototype};
use crate::heap::{Contents, Heap, Value};
use crate::{compile, interpret, parse};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// [`Runtime::perform`], for a closure, an index in its code and two operands.
type Perform = fn(u64, u32, u64, u64) -> u64;

thread_local!(pub static RUNTIME: Runtime = Runtime::new().expect("this machine runs compiled code"));

pub struct Runtime {
    pub engine: Engine,
    pub perform: Func<Perform>,
    pub exit: SideExit,
    /// The frames of the interpreter.
    pub stack: RefCell<Vec<Value>>,
    /// What has been printed, and not yet shown.
    pub output: RefCell<String>,
    heap: RefCell<Heap>,
    globals: RefCell<HashMap<String, Global<u64>>>,
    /// A function may still be running when its closure dies, so its handle stays here until the input ends.
    prototypes: RefCell<Vec<Arc<Prototype>>>,
}

impl Runtime {
    fn new() -> Result<Runtime, Error> {
        let engine = Engine::new(Target::HOST)?;
        let perform = engine.import("perform", |closure: u64, index: u32, a: u64, b: u64| {
            let prototype = Arc::clone(Value(closure).closure().0);
            let op = &prototype.code[index as usize].op;
            RUNTIME.with(|runtime| runtime.perform(op, Value(a), Value(b))).map(|value| value.0)
        });
        let exit = engine.side_exit("interpret", |index, frame| {
            RUNTIME.with(|runtime| interpret::take_over(runtime, index as usize, frame))
        });
        let (stack, output, heap, globals, prototypes) = Default::default();
        Ok(Runtime { engine, perform, exit, stack, output, heap, globals, prototypes })
    }

    /// Runs some input, which starts on the given line.
    pub fn evaluate(&self, text: &str, line: u32) -> Outcome<Value> {
        self.prototypes.borrow_mut().retain(|prototype| Arc::strong_count(prototype) > 1);
        let closure = self.allocate(Contents::Closure(parse::parse(self, text, line)?, Vec::new()))?;
        self.call(&[closure])
    }

    pub fn add_prototype(&self, name: &str, arity: usize, code: Vec<Instruction>) -> Outcome<Arc<Prototype>> {
        let func = self.engine.declare_dyn(name, signature(arity));
        let prototype = Arc::new(Prototype { func, code });
        compile::when_called(&prototype)?;
        self.prototypes.borrow_mut().push(Arc::clone(&prototype));
        Ok(prototype)
    }

    pub fn global(&self, name: &str) -> Outcome<Place> {
        let fresh = self.engine.global(name, Value::NIL.0)?;
        Ok(Place::Global(self.globals.borrow_mut().entry(name.into()).or_insert(fresh).clone()))
    }

    /// Calls the first value with the others.
    pub fn call(&self, values: &[Value]) -> Outcome<Value> {
        let func = match values[0].contents() {
            Some(Contents::Closure(callee, _)) if callee.func.signature().params().len() == values.len() => {
                callee.func.clone()
            }
            _ => return self.fail(format!("{} is no function of {} arguments", values[0], values.len() - 1)),
        };
        let args: Vec<_> = values.iter().map(|value| value.0.into()).collect();
        Ok(Value(func.call(&args)?[0].to_scalar().expect("it is a word")))
    }

    /// The general case of an operation. A closure's captured values are left to be filled in.
    pub fn perform(&self, op: &Op, a: Value, b: Value) -> Outcome<Value> {
        match op {
            Op::Float(number) => self.allocate(Contents::Float(*number)),
            Op::Text(text) => self.allocate(Contents::Text(text.clone())),
            Op::Closure(inner, count) => {
                self.allocate(Contents::Closure(Arc::clone(inner), vec![Cell::new(Value::NIL); *count]))
            }
            Op::Binary(operator) => self.operate(*operator, a, b),
            _ => {
                *self.output.borrow_mut() += &format!("{a}\n");
                Ok(Value::NIL)
            }
        }
    }

    fn operate(&self, operator: Operator, a: Value, b: Value) -> Outcome<Value> {
        let exact = a.as_int().zip(b.as_int()).and_then(|(a, b)| match operator {
            Operator::Add => Value::int(a + b),
            Operator::Subtract => Value::int(a - b),
            Operator::Multiply => a.checked_mul(b).and_then(Value::int),
            Operator::Divide => None,
            Operator::Less => Some((a < b).into()),
            Operator::Equal => Some((a == b).into()),
        });
        match (operator, a.as_float().zip(b.as_float()), a.contents(), b.contents()) {
            _ if let Some(value) = exact => Ok(value),
            (Operator::Add, Some((a, b)), ..) => self.allocate(Contents::Float(a + b)),
            (Operator::Subtract, Some((a, b)), ..) => self.allocate(Contents::Float(a - b)),
            (Operator::Multiply, Some((a, b)), ..) => self.allocate(Contents::Float(a * b)),
            (Operator::Divide, Some((a, b)), ..) => self.allocate(Contents::Float(a / b)),
            (Operator::Less, Some((a, b)), ..) => Ok((a < b).into()),
            (Operator::Equal, Some((a, b)), ..) => Ok((a == b).into()),
            (Operator::Equal, _, Some(Contents::Text(a)), Some(Contents::Text(b))) => Ok((a == b).into()),
            (Operator::Equal, ..) => Ok((a == b).into()),
            (Operator::Add, _, Some(Contents::Text(_)), _) => {
                self.allocate(Contents::Text(format!("{a}{b}")))
            }
            _ => self.fail(format!("{operator:?} cannot take {a} and {b}")),
        }
    }

    fn allocate(&self, contents: Contents) -> Outcome<Value> {
        let mut heap = self.heap.borrow_mut();
        if heap.is_full() {
            let mut roots = self.stack.borrow().clone();
            roots.extend(self.globals.borrow().values().map(|global| Value(global.get())));
            // SAFETY: no reference changes.
            unsafe { self.engine.visit_roots(|root| roots.push(Value(*root))) };
            heap.collect(roots);
        }
        Ok(heap.add(contents)?)
    }

    fn fail(&self, cause: String) -> Outcome<Value> {
        let frames = self.engine.backtrace();
        Err(frames.iter().fold(cause, |message, frame| format!("{message}\n  in {frame}")).into())
    }
}

/// A function takes its own closure first.
pub fn signature(arity: usize) -> Signature {
    Signature::new(vec![I64; arity + 1], [I64])
}
