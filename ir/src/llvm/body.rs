//! The function being built, with shorthands for adding constants and instructions to it.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::types::Ty;
use crate::fold::{low_mask, sign_extend};
use crate::{
    Align, BinaryOp, Block, Constant, Convention, ConvertOp, DataLayout, Function, Inst, InstData, IntCond,
    IntrinsicName, Origin, SlotData, Symbol, Type, Value, ValueData, ValueDef,
};

const CONSTANT_CACHE_SIZE: usize = 256;

pub type Values = SmallVec<[Value; 8]>;

/// An LLVM value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Single(Value),
    /// A struct, an array or nothing: a run of [`Body::parts`].
    Flattened {
        ty: Ty,
        start: u32,
        end: u32,
    },
}

impl Operand {
    pub const VOID: Operand = Operand::Flattened { ty: Ty::Void, start: 0, end: 0 };
}

pub struct Body {
    /// Its memory serves every function in turn. The module gets copies of just the right size.
    pub function: Function,
    /// `None` in an initialiser.
    pub symbol: Option<Symbol>,
    pub result: Ty,
    pub convention: Convention,
    /// Where instructions go.
    pub block: Block,
    /// The offset of the LLVM instruction being read.
    pub at: u32,
    /// How many values there were before that instruction.
    earlier_values: usize,
    /// Whether the block has yet to get its terminator.
    pub is_open: bool,
    /// A value in this block and the bits that `llvm.expect` says it has.
    pub expectation: Option<(Value, u64)>,
    /// The products in this block that an addition may be contracted with, in order.
    pub contractible: Vec<Value>,
    /// Held back until the end, so that the constant expressions in phis can go before it.
    entry_terminator: Option<(InstData, Origin)>,
    parts: Vec<Value>,
    /// An entry counts only if the value that it names is the constant wanted, so none is ever cleared.
    recent_constants: [Value; CONSTANT_CACHE_SIZE],
    /// Likewise. These are not hashed, so that a body does not depend on how symbols are numbered.
    recent_symbols: SecondaryMap<Symbol, Value>,
    pub layout: DataLayout,
}

impl Body {
    pub fn new(layout: DataLayout) -> Body {
        Body {
            function: Function::default(),
            symbol: None,
            result: Ty::Void,
            convention: Convention::C,
            block: Function::ENTRY,
            at: 0,
            earlier_values: 0,
            is_open: false,
            expectation: None,
            contractible: Vec::new(),
            entry_terminator: None,
            parts: Vec::new(),
            recent_constants: [Value::new(0); CONSTANT_CACHE_SIZE],
            recent_symbols: SecondaryMap::with_default(Value::new(0)),
            layout,
        }
    }

    pub fn start(&mut self, symbol: Option<Symbol>, at: u32) {
        self.function.clear();
        self.parts.clear();
        (self.symbol, self.at) = (symbol, at);
        self.open_block();
    }

    pub fn start_instruction(&mut self, at: u32) {
        (self.at, self.earlier_values) = (at, self.function.values.len());
    }

    /// Whether this is a result or a parameter that was made for the instruction being read.
    #[inline(always)]
    pub fn is_new(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Single(value) if value.index() >= self.earlier_values
            && matches!(self.function.values[value].def, ValueDef::Result(_) | ValueDef::Param(_)))
    }

    pub fn open_block(&mut self) -> Block {
        (self.block, self.is_open, self.expectation) = (self.function.add_block(), true, None);
        self.contractible.clear();
        self.block
    }

    /// The block that `open_block` will make next.
    pub fn next_block(&self) -> Block {
        Block::new(self.function.block_count())
    }

    pub fn terminate(&mut self, data: InstData) {
        self.is_open = false;
        if self.block == Function::ENTRY {
            self.entry_terminator = Some((data, self.origin()));
        } else {
            self.effect(data);
        }
    }

    pub fn close_entry(&mut self) {
        if let Some((data, origin)) = self.entry_terminator.take() {
            self.function.append(Function::ENTRY, data, &[], origin);
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn type_of(&self, operand: Operand) -> Ty {
        match operand {
            Operand::Single(value) => Ty::Value(self.ty(value)),
            Operand::Flattened { ty, .. } => ty,
        }
    }

    pub fn flatten(&self, operand: Operand) -> Values {
        match operand {
            Operand::Single(value) => Values::from_slice(&[value]),
            Operand::Flattened { start, end, .. } => {
                Values::from_slice(&self.parts[start as usize..end as usize])
            }
        }
    }

    /// The value of this type that flattens to `values`.
    pub fn assemble(&mut self, ty: Ty, values: &[Value]) -> Operand {
        if let Ty::Value(_) = ty {
            return Operand::Single(values[0]);
        }
        let start = self.parts.len() as u32;
        self.parts.extend_from_slice(values);
        Operand::Flattened { ty, start, end: self.parts.len() as u32 }
    }

    #[inline(always)]
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let recent = match constant {
            Constant::Bits(bits) => {
                &mut self.recent_constants[FxBuildHasher.hash_one((bits, ty)) as usize % CONSTANT_CACHE_SIZE]
            }
            Constant::Symbol { symbol, offset: 0 } => &mut self.recent_symbols[symbol],
            _ => return self.function.add_constant(ty, constant),
        };
        if self.function.values.get(*recent) != Some(&ValueData { ty, def: ValueDef::Constant(constant) }) {
            *recent = self.function.add_constant(ty, constant);
        }
        *recent
    }

    /// A constant with the same bits in every lane, cut to the lane's width or sign-extended to it.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        let width = self.layout.resolve(ty).element_bits();
        let scalar = if width > u64::BITS && number < 0 {
            let mut words = vec![u64::MAX; width.div_ceil(u64::BITS) as usize];
            words[0] = number as u64;
            self.wide_int(ty.element(), words)
        } else {
            self.constant(ty.element(), Constant::Bits(number as u64 & low_mask(width)))
        };
        self.splat(ty, scalar)
    }

    /// An integer of more than 64 bits from all its words, cut to its width.
    pub fn wide_int(&mut self, ty: Type, mut words: Vec<u64>) -> Value {
        let top = words.len() - 1;
        words[top] &= low_mask(ty.bits() - top as u32 * u64::BITS);
        let constant = match words[..] {
            [low, ref high @ ..] if high.iter().all(|&word| word == 0) => Constant::Bits(low),
            _ => Constant::Wide(self.function.wide_ints.push(words.into())),
        };
        self.constant(ty, constant)
    }

    /// Repeats a scalar to take the shape of `shape`. Anything else stays as it is.
    pub fn splat(&mut self, shape: Type, scalar: Value) -> Value {
        if !shape.is_vector() || self.ty(scalar).is_vector() {
            return scalar;
        }
        let ty = shape.with_element(self.ty(scalar));
        match self.function.constant(scalar) {
            Some(_) => self.vector(ty, &Values::from_elem(scalar, ty.lanes() as usize)),
            None => self.emit(InstData::Splat { scalar }, ty),
        }
    }

    /// A vector of these lanes, which is a constant if they all are.
    pub fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        if lanes.iter().all(|&lane| self.function.constant(lane).is_some()) {
            let lanes = self.function.add_list(lanes);
            return self.constant(ty, Constant::Vector(lanes));
        }
        let empty = self.constant(ty, Constant::Unspecified);
        lanes.iter().zip(0..).fold(empty, |vector, (&lane, index)| self.with_lane(vector, index, lane))
    }

    /// Replaces one lane of a vector, or the whole of a scalar.
    pub fn with_lane(&mut self, vector: Value, index: u32, scalar: Value) -> Value {
        let ty = self.ty(vector);
        if !ty.is_vector() {
            return scalar;
        }
        let index = self.int(Type::I32, index.into());
        self.emit(InstData::InsertLane { vector, index, scalar }, ty)
    }

    /// One lane of a vector. A scalar stands for each of its own lanes.
    pub fn lane(&mut self, vector: Value, index: u32) -> Value {
        let ty = self.ty(vector);
        match self.function.constant(vector) {
            _ if !ty.is_vector() => vector,
            Some(Constant::Vector(lanes))
                if let Some(&lane) = self.function.list(lanes).get(index as usize) =>
            {
                lane
            }
            _ => {
                let index = self.int(Type::I32, index.into());
                self.emit(InstData::ExtractLane { vector, index }, ty.element())
            }
        }
    }

    /// The bits of a constant of at most 64, which in a vector every lane must have.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.function.constant(value)? {
            Constant::Bits(bits) => Some(bits),
            Constant::Vector(lanes) => {
                let mut lanes = self.function.list(lanes).iter().map(|&lane| self.bits(lane));
                lanes.next()?.filter(|&first| lanes.all(|lane| lane == Some(first)))
            }
            _ => None,
        }
    }

    /// A constant as a signed number, modulo 2 to the 64.
    pub fn signed(&self, value: Value) -> Option<i64> {
        Some(sign_extend(self.bits(value)?, self.layout.resolve(self.ty(value)).element_bits()))
    }

    pub fn slot(&mut self, bytes: u32, align: Align) -> Value {
        let slot = self.function.slots.push(SlotData { element: Type::I8, count: bytes.max(1), align });
        self.constant(Type::PTR, Constant::Slot(slot))
    }

    /// A slot that holds one value.
    pub fn slot_for(&mut self, ty: Type) -> Value {
        self.slot(self.layout.size_of(ty), self.layout.natural_align(ty))
    }

    fn origin(&self) -> Origin {
        Origin { position: 0, text_offset: self.at }
    }

    #[inline(always)]
    pub fn append(&mut self, data: InstData, results: &[Type]) -> Inst {
        self.function.append(self.block, data, results, self.origin())
    }

    #[inline(always)]
    pub fn effect(&mut self, data: InstData) {
        self.append(data, &[]);
    }

    #[inline(always)]
    pub fn emit(&mut self, data: InstData, ty: Type) -> Value {
        let inst = self.append(data, &[ty]);
        self.function.result(inst)
    }

    pub fn emit_many(&mut self, data: InstData, results: &[Type]) -> Values {
        let inst = self.append(data, results);
        self.function.results(inst).collect()
    }

    pub fn target_intrinsic(&mut self, name: IntrinsicName, args: &[Value], results: &[Type]) -> Values {
        let (name, args) = (self.function.intrinsics.push(name), self.function.add_list(args));
        self.emit_many(InstData::Intrinsic { name, args }, results)
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.emit(InstData::Binary { op, lhs, rhs }, self.ty(lhs))
    }

    pub fn binary_with(&mut self, op: BinaryOp, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int(self.ty(lhs), rhs);
        self.binary(op, lhs, rhs)
    }

    pub fn compare(&mut self, cond: IntCond, lhs: Value, rhs: Value) -> Value {
        self.emit(InstData::IntCompare { cond, lhs, rhs }, self.ty(lhs).with_element(Type::I1))
    }

    pub fn select(&mut self, cond: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(InstData::Select { cond, if_true, if_false }, self.ty(if_true))
    }

    /// Converts, unless the value has that type already.
    pub fn convert(&mut self, op: ConvertOp, operand: Value, ty: Type) -> Value {
        if self.ty(operand) == ty { operand } else { self.emit(InstData::Convert { op, operand }, ty) }
    }

    /// Goes by way of the generic space.
    pub fn cast_space(&mut self, pointer: Value, ty: Type) -> Value {
        if self.ty(pointer) == ty {
            return pointer;
        }
        let generic = self.convert(ConvertOp::CastSpace, pointer, ty.with_element(Type::PTR));
        self.convert(ConvertOp::CastSpace, generic, ty)
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        let narrows = self.layout.resolve(self.ty(value)).element_bits() > ty.element_bits();
        self.convert(if narrows { ConvertOp::Truncate } else { ConvertOp::ZeroExtend }, value, ty)
    }

    pub fn pointer_add(&mut self, base: Value, index: Value, scale: u32) -> Value {
        let ty = self.ty(base);
        let index = self.splat(ty, index);
        self.emit(InstData::PointerAdd { base, index, scale }, ty)
    }

    /// Moves a pointer by a number of bytes, within the constant if it is one.
    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        let bytes = sign_extend(bytes as u64, self.layout.pointer_bits);
        match self.function.constant(base) {
            _ if bytes == 0 => base,
            Some(Constant::Bits(address)) => self.int(self.ty(base), bytes.wrapping_add(address as i64)),
            Some(Constant::Symbol { symbol, offset })
                if let Ok(offset) = bytes.wrapping_add(offset.into()).try_into() =>
            {
                self.constant(self.ty(base), Constant::Symbol { symbol, offset })
            }
            _ => {
                let index = self.int(self.layout.address_type(), bytes);
                self.pointer_add(base, index, 1)
            }
        }
    }
}
