//! Values, the objects that some of them point to, and the collector.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::{fmt, ptr};

use crate::bytecode::Prototype;

/// An odd word is an integer. An even one is one of the constants below, or else the address of an [`Object`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Value(pub u64);

/// Compiled code reads the first three fields.
#[repr(C)]
pub struct Object {
    /// How many arguments it can be called with, or -1.
    pub arity: i64,
    pub code: *const (),
    pub captures: *const Cell<Value>,
    pub contents: Contents,
    is_marked: Cell<bool>,
}

pub enum Contents {
    Float(f64),
    Text(String),
    Closure(Arc<Prototype>, Vec<Cell<Value>>),
}

impl Value {
    pub const NIL: Value = Value(0);
    pub const FALSE: Value = Value(2);
    pub const TRUE: Value = Value(4);

    /// `None` if it needs all 64 bits.
    pub fn int(number: i64) -> Option<Value> {
        number.checked_mul(2).map(|doubled| Value(doubled as u64 | 1))
    }

    pub fn as_int(self) -> Option<i64> {
        (self.0 & 1 == 1).then_some(self.0 as i64 >> 1)
    }

    pub fn as_float(self) -> Option<f64> {
        match self.contents() {
            Some(&Contents::Float(number)) => Some(number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn contents(&self) -> Option<&Contents> {
        self.object().map(|object| &object.contents)
    }

    /// It must be a closure.
    pub fn closure(&self) -> (&Arc<Prototype>, &[Cell<Value>]) {
        let Some(Contents::Closure(prototype, captures)) = self.contents() else {
            panic!("{self} is no closure")
        };
        (prototype, captures)
    }

    fn object(&self) -> Option<&Object> {
        let is_object = self.as_int().is_none() && self.0 > Value::TRUE.0;
        // SAFETY: objects are freed only by an allocation, and every value that outlives one is a root.
        is_object.then(|| unsafe { &*ptr::with_exposed_provenance(self.0 as usize) })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        if truth { Value::TRUE } else { Value::FALSE }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.contents() {
            Some(Contents::Float(number)) => write!(f, "{number:?}"),
            Some(Contents::Text(text)) => f.write_str(text),
            Some(Contents::Closure(prototype, _)) => write!(f, "<fn {}>", prototype.func.name()),
            None if let Some(number) = self.as_int() => write!(f, "{number}"),
            None if *self == Value::NIL => f.write_str("nil"),
            None => write!(f, "{}", *self == Value::TRUE),
        }
    }
}

#[derive(Default)]
pub struct Heap {
    objects: Vec<Rc<Object>>,
    survivors: usize,
}

impl Heap {
    pub fn is_full(&self) -> bool {
        self.objects.len() > 2 * self.survivors + 1000
    }

    pub fn add(&mut self, contents: Contents) -> Result<Value, sedge::Error> {
        let (arity, code, captures) = match &contents {
            Contents::Closure(prototype, captures) => {
                let func = &prototype.func;
                (func.signature().params().len() as i64 - 1, func.as_ptr()?, captures.as_ptr())
            }
            _ => (-1, ptr::null(), ptr::null()),
        };
        let object = Rc::new(Object { arity, code, captures, contents, is_marked: Cell::new(false) });
        let value = Value(Rc::as_ptr(&object).expose_provenance() as u64);
        self.objects.push(object);
        Ok(value)
    }

    /// Frees all that the roots do not reach.
    pub fn collect(&mut self, mut roots: Vec<Value>) {
        while let Some(value) = roots.pop() {
            if let Some(Object { is_marked, contents, .. }) = value.object()
                && !is_marked.replace(true)
                && let Contents::Closure(_, captures) = contents
            {
                roots.extend(captures.iter().map(Cell::get));
            }
        }
        self.objects.retain(|object| object.is_marked.take());
        self.survivors = self.objects.len();
    }
}
