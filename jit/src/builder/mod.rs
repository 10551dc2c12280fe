//! Builds one function through the public API.
//!
//! This wraps the IR's builder. It adds shared access, so that calls nest; literals, which take their type
//! from their place; handles that know their builder; and references to other functions and to globals.

mod arithmetic;
mod calls;
mod cleanup;
mod context;
mod control;
mod define;
mod frames;
mod gpu;
mod handles;
mod memory;
mod speculation;
mod structs;
mod variables;
mod variadic;

pub use gpu::Axis;
pub use handles::{Block, Edge, Operand, Operands, Value};
pub use memory::Access;
pub use speculation::SideExit;
pub use variables::{Var, Variable};

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::{self as ir, Constant, Symbol};

use crate::handle::Handle;
use crate::{Type, Val, types};
use handles::OperandKind;

/// Builds one definition of a [`Func`](crate::Func). `docs/ir.md` gives the meaning of each instruction.
///
/// It starts in the entry block. Its methods take `&self` and never fail, so calls to them nest:
/// [`define`](Builder::define) reports the first mistake. Wherever the type of an [`Operand`] follows from
/// its place, it can be a literal.
pub struct Builder {
    state: RefCell<Box<State>>,
}

struct State {
    /// Tells this builder's handles from those of others.
    id: u64,
    ir: ir::builder::Builder,
    function: Handle,
    /// The function, and then its shared memory and one import for each of `callees`.
    module: ir::Module,
    callees: Vec<(Symbol, Handle)>,
    symbols_by_address: FxHashMap<usize, Symbol>,
    globals: Vec<Arc<AtomicU64>>,
    /// Instructions of our own, such as the accesses to those globals, which are safe though they look raw.
    trusted: FxHashSet<ir::Inst>,
    cleanup_record: Option<ir::Value>,
    cleanup_blocks: Vec<ir::Block>,
    is_marked_inline: bool,
    source_file: Option<Box<str>>,
    /// If the function's signature states structs.
    planned: Option<Box<structs::Planned>>,
}

impl Builder {
    pub(crate) fn new(function: Handle) -> Builder {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut module = ir::Module::default();
        function.declare_in(&mut module);
        let mut state = Box::new(State {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            ir: ir::builder::Builder::new(&function.signature.0),
            function,
            module,
            callees: Vec::new(),
            symbols_by_address: FxHashMap::default(),
            globals: Vec::new(),
            trusted: FxHashSet::default(),
            cleanup_record: None,
            cleanup_blocks: Vec::new(),
            is_marked_inline: false,
            source_file: None,
            planned: None,
        });
        state.receive_parameters();
        Builder { state: RefCell::new(state) }
    }

    /// One of the function's parameters.
    pub fn param(&self, index: usize) -> Value {
        self.value(|s| s.param(index))
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.with(|s| {
            let value = s.own(value);
            Type(s.ir.ty(value))
        })
    }

    /// Marks the instructions that follow with any number but zero, such as a line of the embedder's source.
    /// Traps and mistakes report it.
    pub fn position(&self, position: u32) {
        self.with(|s| s.ir.set_position(position));
    }

    /// Names the file of which this function's positions are lines, for [gdb](crate::Options::gdb).
    pub fn source_file(&self, path: &str) {
        self.with(|s| s.source_file = Some(path.into()));
    }

    /// Gives a literal a type. A vector has it in every lane, and a pointer has it as its address.
    pub fn constant(&self, ty: Type, literal: impl Into<Operand>) -> Value {
        let literal = literal.into();
        self.value(|s| s.exactly(literal, ty.0, format_args!("a constant")))
    }

    /// A constant of any width or number of lanes.
    pub fn constant_val(&self, value: &Val) -> Value {
        self.value(|s| s.constant(value))
    }

    /// Some value of the type, which may differ between targets and between uses.
    pub fn unspecified(&self, ty: Type) -> Value {
        self.value(|s| s.ir.unspecified(ty.0))
    }

    /// The bytes that `measured` takes on the target, as an integer of type `ty`.
    pub fn size_of(&self, ty: Type, measured: Type) -> Value {
        self.value(|s| s.ir.constant(ty.0, Constant::SizeOf(measured.0)))
    }

    /// `work` must not run the embedder's code, which might use the builder.
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.state.borrow_mut())
    }

    fn value(&self, make: impl FnOnce(&mut State) -> ir::Value) -> Value {
        self.with(|s| Value { builder: s.id, value: make(s) })
    }

    fn pair(&self, make: impl FnOnce(&mut State) -> (ir::Value, ir::Value)) -> (Value, Value) {
        self.with(|s| {
            let (first, second) = make(s);
            (Value { builder: s.id, value: first }, Value { builder: s.id, value: second })
        })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.state.borrow().function.name()).finish()
    }
}

/// Turns what the embedder hands us into the IR's values.
impl State {
    /// Fails, and gives a stand-in for the value that was asked for.
    fn mistake(&mut self, cause: impl Into<String>) -> ir::Value {
        self.ir.fail(cause);
        self.ir.unspecified(ir::Type::I1)
    }

    fn own(&mut self, value: Value) -> ir::Value {
        if value.builder == self.id {
            value.value
        } else {
            self.mistake("a value belongs to another builder")
        }
    }

    /// The operand, with this type if it is a literal.
    fn typed(&mut self, operand: Operand, ty: ir::Type) -> ir::Value {
        match operand.0 {
            OperandKind::Value(value) => self.own(value),
            OperandKind::Bool(value) if ty.element() == ir::Type::I1 => self.ir.bits(ty, value.into()),
            OperandKind::Int(value) if ty.is_int() && fits(value, ty.element_bits()) => {
                self.ir.int(ty, value)
            }
            OperandKind::Int(value) if ty.is_pointer() && fits(value, u64::BITS) => {
                self.ir.bits(ty, value as u64)
            }
            OperandKind::Float(value) if ty.element() == ir::Type::F64 => self.ir.bits(ty, value.to_bits()),
            OperandKind::Float(value) if ty.element() == ir::Type::F32 => {
                self.ir.bits(ty, (value as f32).to_bits().into())
            }
            literal => self.mistake(format!("the literal {literal} is not a value of type {ty}")),
        }
    }

    /// The same where the verifier would not notice a value of another type.
    fn exactly(&mut self, operand: Operand, ty: ir::Type, place: fmt::Arguments) -> ir::Value {
        let value = self.typed(operand, ty);
        match self.ir.ty(value) {
            found if found == ty => value,
            found => self.mistake(format!("{place} of type {ty} is given a value of type {found}")),
        }
    }

    /// Operands of one type, which the literals take from the first value.
    fn alike<const N: usize>(&mut self, operands: [Operand; N]) -> [ir::Value; N] {
        let Some(value) = operands.iter().find_map(|operand| operand.as_value()) else {
            return [self.mistake("no operand gives the literals a type: use `constant` for one"); N];
        };
        let value = self.own(value);
        let ty = self.ir.ty(value);
        operands.map(|operand| self.typed(operand, ty))
    }

    /// Operands for places of these types. Any beyond those must be values.
    fn listed(
        &mut self,
        operands: &[Operand],
        ty: impl Fn(&State, usize) -> Option<ir::Type>,
    ) -> handles::List<ir::Value> {
        let convert = |(index, &operand)| match ty(self, index) {
            Some(ty) => self.typed(operand, ty),
            None => self.alike([operand])[0],
        };
        operands.iter().enumerate().map(convert).collect()
    }

    fn constant(&mut self, value: &Val) -> ir::Value {
        match *value {
            Val::I1(value) => self.ir.bits(ir::Type::I1, value.into()),
            Val::I8(value) => self.ir.int(ir::Type::I8, value.into()),
            Val::I16(value) => self.ir.int(ir::Type::I16, value.into()),
            Val::I32(value) => self.ir.int(ir::Type::I32, value.into()),
            Val::I64(value) => self.ir.int(ir::Type::I64, value.into()),
            Val::I128(value) => self.ir.int(ir::Type::I128, value),
            Val::Int(ref int) => {
                let bytes = int.to_le_bytes();
                let words =
                    bytes.chunks(size_of::<u64>()).map(|word| crate::cells::from_le_bytes(word) as u64);
                ir::builder::int_constant(self.ir.function_mut(), ir::Type::int(int.bits()), words)
            }
            Val::F32(value) => self.ir.f32(value),
            Val::F64(value) => self.ir.f64(value),
            Val::Ptr(address) => self.ir.bits(types::PTR.0, address),
            Val::Struct(_) => self.mistake("a struct is in memory, so it cannot be a constant"),
            Val::Vector(ref lanes) if lanes.iter().any(|lane| matches!(lane, Val::Vector(_))) => {
                self.mistake("a lane of a vector is itself a vector")
            }
            Val::Vector(ref lanes) => {
                let lanes: Vec<_> = lanes.iter().map(|lane| self.constant(lane)).collect();
                self.ir.vector(&lanes)
            }
        }
    }
}

/// Whether a number fits in so many bits, either signed or unsigned.
fn fits(value: i128, bits: u32) -> bool {
    bits >= i128::BITS || matches!(value >> (bits - 1), -1..=1)
}
