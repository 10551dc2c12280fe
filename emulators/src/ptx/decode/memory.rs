//! Loads, stores, atomics and addresses.

use sedge_isa::ptx::Space;
use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::syntax::Operand;

use super::frame::rows_of;
use super::names::Meaning;
use super::operands::Scalar;
use super::{BITS, BYTES, Decoder, FLOATS, HALVES, Modifiers, Operands, Result, SIGNED, UNSIGNED};
use crate::ptx::instruction::{Action, Address, Place, Source, Update, header};
use crate::ptx::lanes::WORD_BYTES;
use crate::ptx::memory::address::window_of;
use crate::ptx::memory::{MAX_ACCESS_WORDS, Strength};
use crate::ptx::operation::{Atomic, Operation};

const STORED: &[&[Type]] = &[BYTES, BITS, UNSIGNED, SIGNED, FLOATS, HALVES, &[B128]];

/// What `ld` and `st` say of their data.
struct Shape {
    space: Option<Space>,
    strength: Strength,
    count: u32,
    ty: Type,
}

impl Shape {
    fn bytes(&self) -> u32 {
        self.count * self.ty.bytes()
    }
}

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn load(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        let (shape, [to, from]) = self.shape(m, operands)?;
        let (ty, mut results) = (shape.ty, Vec::new());
        for element in self.elements(to, shape.count)? {
            results.push(self.written(element, ty)?);
        }
        if let Some((row, offset)) = self.parameter_rows(from, &shape)? {
            for (index, result) in (0..).zip(results) {
                self.extract(result, row, offset + index * ty.bytes(), ty);
            }
            return Ok(self.computed());
        }

        let (place, mut rows) = (self.place(from, &shape)?, Vec::new());
        for (index, result) in (0..).zip(results) {
            let offset = index * ty.bytes() % WORD_BYTES;
            let is_whole = ty.bytes() >= WORD_BYTES || shape.count == 1 && !ty.is_signed();
            if is_whole && (!result.is_wide || ty.bits() == 64) {
                rows.extend(result.row..result.row + rows_of(ty));
                continue;
            }
            if offset == 0 {
                rows.push(self.frame.temporary());
            }
            self.extract(result, rows[rows.len() - 1], offset, ty);
        }
        Ok(Action::Load { place, rows, then: self.take_computations() })
    }

    pub(super) fn store(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        let (shape, [to, from]) = self.shape(m, operands)?;
        let elements = self.elements(from, shape.count)?;
        if let Some((row, offset)) = self.parameter_rows(to, &shape)? {
            for (index, element) in (0..).zip(elements) {
                self.insert(element, row, offset + index * shape.ty.bytes(), shape.ty)?;
            }
            return Ok(self.computed());
        }
        let (place, words) = (self.place(to, &shape)?, self.pack(&elements, shape.ty)?);
        Ok(Action::Store { place, first: self.take_computations(), words })
    }

    fn shape(&self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<(Shape, &'a [Operand<'a>; 2])> {
        let (space, strength) = (m.space(), m.strength().unwrap_or(Strength::Weak));
        let operands = self.exactly(&operands[..operands.len().saturating_sub(m.cache_hints())])?;
        let shape = Shape { space, strength, count: m.vector(), ty: m.ty(STORED)? };
        if shape.bytes() > MAX_ACCESS_WORDS as u32 * WORD_BYTES {
            return Err(m.unsupported("the vector is too large"));
        }
        Ok((shape, operands))
    }

    /// The first row of a `.param` variable and the offset in it, if that is what an address names.
    fn parameter_rows(&self, operand: &Operand<'a>, shape: &Shape) -> Result<Option<(u32, u32)>> {
        let (Operand::Address(Some(name), index) | Operand::Element(name, index)) = *operand else {
            return Ok(None);
        };
        let Some((Meaning::Rows { rows, element }, _)) = self.names.find(name.text) else { return Ok(None) };
        let scale = if matches!(operand, Operand::Element(..)) { element.bytes() } else { 1 };
        // Compilers read a whole word of a parameter that ends within one.
        let room = i128::from(rows.words() * WORD_BYTES) - i128::from(shape.bytes());
        let offset = i128::from(index) * i128::from(scale);
        if !(0..=room).contains(&offset) || !(offset as u32).is_multiple_of(shape.ty.bytes().min(WORD_BYTES))
        {
            return Err(name.span.error(format!("the access is misaligned or outside `{}`", name.text)));
        }
        Ok(Some((rows.first.row, offset as u32)))
    }

    fn place(&mut self, operand: &Operand<'a>, shape: &Shape) -> Result<Place> {
        Ok(Place {
            address: self.address(operand, shape.space)?,
            bytes: shape.bytes(),
            strength: shape.strength,
        })
    }

    pub(super) fn address(&mut self, operand: &Operand<'a>, space: Option<Space>) -> Result<Address> {
        let base = match *operand {
            Operand::Address(None, address) => {
                Scalar::Address { source: Source::constant(address as u64, true), space }
            }
            Operand::Address(Some(name), offset) => {
                self.named(name, None).and_then(|base| self.displaced(base, offset))?
            }
            Operand::Element(..) => self.scalar(operand)?,
            _ => return Err(self.span.error("expected an address in brackets")),
        };
        let space = self.own_space(space);
        let (source, space) = match base {
            Scalar::Register { source, ty, .. } if matches!(ty.bits(), 32 | 64) => (source, space),
            Scalar::Address { source, space: own } if space.is_none() || space == own => (source, own),
            _ => return Err(self.span.error("the address is not one of the instruction's state space")),
        };
        Ok(Address { source, window: space.map_or(0, window_of), is_global: space == Some(Space::Global) })
    }

    /// A function's parameter that has an address is in local memory.
    fn own_space(&self, space: Option<Space>) -> Option<Space> {
        if space == Some(Space::Parameter) && !self.function.is_kernel { Some(Space::Local) } else { space }
    }

    pub(super) fn atomic(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        use Atomic::*;
        let operation = m.require(&[
            ("add", Add),
            ("min", Minimum),
            ("max", Maximum),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
            ("inc", Increment),
            ("dec", Decrement),
            ("exch", Exchange),
            ("cas", CompareAndSwap),
        ])?;
        let (space, strength) = (m.space(), m.strength().filter(|&given| given != Strength::Weak));
        let floats: &[Type] = if operation == Add { &[F16, F16x2, Bf16, Bf16x2, F32, F64] } else { &[] };
        let ty = m.ty(&[BITS, UNSIGNED, SIGNED, floats])?;
        m.take("noftz");
        let (results, inputs) =
            (usize::from(m.mnemonic == "atom"), 1 + usize::from(operation == CompareAndSwap));
        let (hints, count) = (m.cache_hints(), m.vector());
        m.finish()?;
        self.check_count(operands, results + 1 + inputs + hints)?;

        let shape = Shape { space, strength: strength.unwrap_or(Strength::Strong), count: 1, ty };
        let (mut place, mut updates) = (self.place(&operands[results], &shape)?, Vec::new());
        let olds = if results == 1 {
            self.elements(&operands[0], count)?
        } else {
            vec![Scalar::Sink; count as usize]
        };
        let replacement = if inputs == 2 { self.source(&operands[results + 2], ty)? } else { Source::ZERO };
        for (old, value) in olds.into_iter().zip(self.elements(&operands[results + 1], count)?) {
            let (result, sources) = (self.written(old, ty)?, [self.read(value, ty)?, replacement]);
            updates.push(Update { place, operation, ty, result, sources });
            place.address.source = place.address.source.plus(ty.bytes().into());
        }
        Ok(Action::Atomic(updates))
    }

    /// Each copy is done at once, so there is nothing to commit or to wait for.
    pub(super) fn copy(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        if !m.take("async") {
            return Err(m.unknown());
        }
        if m.take_any(&["commit_group", "wait_group", "wait_all"]) {
            return m.finish().map(|()| self.computed());
        }
        let operands = &operands[..operands.len().saturating_sub(m.cache_hints())];
        let spaces = (m.space(), m.space());
        m.finish()?;
        let ([to, from, size, rest @ ..], (Some(Space::Shared), Some(Space::Global))) = (operands, spaces)
        else {
            return Err(m.unsupported("it must copy from global to shared memory"));
        };
        let (size, mut is_ignored) = (self.source(size, U32)?, Source::ZERO);
        let (header::ZERO, bytes @ (4 | 8 | 16)) = (size.row, size.constant) else {
            return Err(m.unsupported("its size must be 4, 8 or 16"));
        };
        let length = match rest.first().map(|operand| self.scalar(operand)).transpose()? {
            Some(Scalar::Register { source, ty: Pred, .. }) => {
                is_ignored = source;
                size
            }
            Some(length) => self.read(length, U32)?,
            None => size,
        };
        let to =
            Place { address: self.address(to, spaces.0)?, bytes: bytes as u32, strength: Strength::Weak };
        let rows = (0..to.bytes / WORD_BYTES).map(|_| self.frame.temporary()).collect();
        Ok(Action::Copy { to, from: self.address(from, spaces.1)?, length, is_ignored, rows })
    }

    pub(super) fn address_arithmetic(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        if m.mnemonic == "stacksave" {
            let (ty, [to]) = (m.ty(&[&[U32, U64]])?, self.exactly(operands)?);
            let result = self.destination(to, ty)?;
            self.extract(result, header::STACK_TOP, 0, U32);
            return Ok(());
        }
        let space = self.own_space(m.space()).ok_or_else(|| m.unsupported("it needs a state space"))?;
        if m.mnemonic == "isspacep" {
            return self.simple(Operation::IsInSpace(space), &[Pred, U64], operands);
        }
        let change = if m.take("to") { window_of(space).wrapping_neg() } else { window_of(space) };
        let (ty, [to, from]) = (m.ty(&[&[U64]])?, self.exactly(operands)?);
        let (result, source) = (self.destination(to, ty)?, self.source(from, ty)?);
        self.compute(Operation::Move, result, &[source.plus(change)]);
        Ok(())
    }

    pub(super) fn stack(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        const DEFAULT_ALIGNMENT: u32 = 8;
        let ty = m.ty(&[&[U32, U64]])?;
        m.take("local");
        if m.mnemonic == "stackrestore" {
            let [top] = self.exactly(operands)?;
            return Ok(Action::RestoreStack(self.source(top, ty)?));
        }
        let [result, bytes] = self.exactly(&operands[..operands.len().min(2)])?;
        let align = match operands.get(2).map(|align| self.source(align, U32)).transpose()? {
            None | Some(Source::ZERO) => DEFAULT_ALIGNMENT,
            Some(Source { row: header::ZERO, constant, .. }) if (constant as u32).is_power_of_two() => {
                constant as u32
            }
            Some(_) => return Err(m.unsupported("its alignment must be a constant power of two")),
        };
        Ok(Action::Alloca { result: self.destination(result, ty)?, bytes: self.source(bytes, ty)?, align })
    }
}
