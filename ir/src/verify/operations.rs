//! The types that each instruction takes and gives.

use super::body::Body;
use super::control::KeySet;
use super::{Check, MAX_INTRINSIC_VALUES, fail, require};
use crate::{Access, AtomicOp, BulkOp, ConvertOp, Inst, InstData, LoadHint, Ordering, ShuffleMask, Type};
use crate::{AssemblyPiece, AssemblyText, UnaryOp, Value, ValueList, assembly_pieces};

/// A family of types that an operand may have.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// An integer or a vector of them. `Floats`, `Pointers` and `Comparable` take vectors too.
    Ints,
    Floats,
    Pointers,
    Comparable,
    ScalarInt,
    Address,
    Vector,
}

impl Kind {
    fn numbers(is_float: bool) -> Kind {
        if is_float { Kind::Floats } else { Kind::Ints }
    }

    #[inline]
    fn contains(self, ty: Type) -> bool {
        match self {
            Kind::Ints => ty.is_int(),
            Kind::Floats => ty.is_float(),
            Kind::Pointers => ty.is_pointer(),
            Kind::Comparable => !ty.is_float(),
            Kind::ScalarInt => ty.is_int() && !ty.is_vector(),
            Kind::Address => ty.is_pointer() && !ty.is_vector(),
            Kind::Vector => ty.is_vector(),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Kind::Ints => "an integer",
            Kind::Floats => "a float",
            Kind::Pointers => "a pointer",
            Kind::Comparable => "an integer or a pointer",
            Kind::ScalarInt => "a scalar integer",
            Kind::Address => "a scalar pointer",
            Kind::Vector => "a vector",
        }
    }
}

impl Body<'_> {
    pub(super) fn check_operation(&self, inst: Inst, keys: &mut KeySet) -> Check {
        let flags = |ty: Type| ty.with_element(Type::I1);
        let result = match *self.function.inst(inst) {
            InstData::Unary { op, operand } => {
                let ty = self.of_kind(operand, Kind::numbers(op.is_float()))?;
                require!(
                    op != UnaryOp::SwapBytes || has_whole_bytes(ty),
                    "needs whole bytes, but is given {ty}"
                );
                ty
            }
            InstData::Binary { op, lhs, rhs } => self.pair(lhs, rhs, Kind::numbers(op.is_float()))?,
            InstData::Ternary { op, operands: [a, b, c] } => {
                self.of_type(c, self.pair(a, b, Kind::numbers(op.is_float()))?)?
            }
            InstData::Overflow { lhs, rhs, .. } => {
                let ty = self.pair(lhs, rhs, Kind::Ints)?;
                return self.gives(inst, [ty, flags(ty)]);
            }
            InstData::IntCompare { lhs, rhs, .. } => flags(self.pair(lhs, rhs, Kind::Comparable)?),
            InstData::FloatCompare { lhs, rhs, .. } => flags(self.pair(lhs, rhs, Kind::Floats)?),
            InstData::Convert { op, operand } => {
                return check_conversion(op, self.function.ty(operand), self.chosen_result(inst)?);
            }
            InstData::Select { cond, if_true, if_false } => {
                let ty = self.of_type(if_false, self.function.ty(if_true))?;
                self.of_type(cond, if self.function.ty(cond).is_vector() { flags(ty) } else { Type::I1 })?;
                ty
            }
            InstData::PointerAdd { base, index, .. } => {
                let ty = self.of_kind(base, Kind::Pointers)?;
                self.of_type(index, ty.with_element(self.of_kind(index, Kind::Ints)?))?;
                ty
            }

            InstData::Splat { scalar } => {
                let ty = self.chosen_result(inst)?;
                require!(ty.is_vector(), "gives a vector, not {ty}");
                return self.of_type(scalar, ty.element()).map(drop);
            }
            InstData::ExtractLane { vector, index } => {
                self.of_kind(index, Kind::ScalarInt)?;
                self.of_kind(vector, Kind::Vector)?.element()
            }
            InstData::InsertLane { vector, index, scalar } => {
                let ty = self.of_kind(vector, Kind::Vector)?;
                self.of_kind(index, Kind::ScalarInt)?;
                self.of_type(scalar, ty.element())?;
                ty
            }
            InstData::Shuffle { lhs, rhs, mask } => {
                self.shuffled(self.pair(lhs, rhs, Kind::Vector)?, mask)?
            }
            InstData::Reduce { op, vector } => {
                require!(op.can_reduce(), "cannot use `{op}`, since the order of the lanes would matter");
                self.of_kind(vector, Kind::Vector)?;
                self.of_kind(vector, Kind::numbers(op.is_float()))?.element()
            }

            InstData::Load { address, access } => {
                require!(
                    access.hint == LoadHint::None || access.is_plain(),
                    "is volatile or atomic, so it takes no hint"
                );
                return self.check_access(self.chosen_result(inst)?, address, access, Ordering::Release);
            }
            InstData::AtomicUpdate { op, address, value, .. } => {
                self.of_kind(address, Kind::Address)?;
                if op != AtomicOp::Exchange {
                    self.of_kind(value, Kind::ScalarInt)?;
                }
                atomic_type(self.function.ty(value))?
            }
            InstData::CompareExchange { address, expected, replacement, .. } => {
                self.of_kind(address, Kind::Address)?;
                let ty = atomic_type(self.pair(expected, replacement, Kind::Comparable)?)?;
                return self.gives(inst, [ty, Type::I1]);
            }
            InstData::Alloca { size, .. } => self.of_kind(size, Kind::ScalarInt).map(|_| Type::PTR)?,
            InstData::StackSave | InstData::FrameAddress | InstData::ReturnAddress | InstData::EntryStack => {
                Type::PTR
            }
            InstData::VaArg { list } => {
                let ty = self.chosen_result(inst)?;
                let is_promoted = matches!(ty, Type::I32 | Type::I64 | Type::F64 | Type::PTR);
                require!(is_promoted, "gives i32, i64, f64 or ptr, not {ty}");
                return self.of_type(list, Type::PTR).map(drop);
            }
            InstData::Call { callee, signature, args, .. } => {
                let signature = self.check_call(callee, signature, args)?;
                return self.gives(inst, signature.results.iter().map(|result| result.ty));
            }
            InstData::Intrinsic { name, args } => {
                require!(self.function.intrinsics.is_valid(name), "uses another function's {name}");
                return self.count_values(inst, args).map(drop);
            }
            InstData::Assembly { text, args } => {
                return self.check_assembly(text, self.count_values(inst, args)?);
            }
            ref data => {
                self.check_effect(data, keys)?;
                return self.gives(inst, []);
            }
        };
        self.gives(inst, [result])
    }

    /// The number of operands and results of an intrinsic or of assembly.
    fn count_values(&self, inst: Inst, args: ValueList) -> Check<usize> {
        let count = self.function.list(args).len() + self.function.results(inst).len();
        require!(count <= MAX_INTRINSIC_VALUES, "has more than {MAX_INTRINSIC_VALUES} operands and results");
        Ok(count)
    }

    fn check_assembly(&self, text: AssemblyText, count: usize) -> Check {
        let Some(text) = self.function.assembly_texts.get(text) else {
            fail!("uses another function's {text}")
        };
        for piece in assembly_pieces(text) {
            match piece {
                AssemblyPiece::Text(_) => {}
                AssemblyPiece::Operand(index) => {
                    require!(index < count, "names ${index}, but has {count} results and operands")
                }
                AssemblyPiece::Stray => fail!("has a `$` that names no operand: a dollar is written `$$`"),
            }
        }
        Ok(())
    }

    /// Checks an instruction that has no results.
    fn check_effect(&self, data: &InstData, keys: &mut KeySet) -> Check {
        match *data {
            InstData::Store { access, .. } | InstData::Bulk { access, .. }
                if access.hint != LoadHint::None =>
            {
                fail!("has a hint that only a load may have")
            }
            InstData::Store { address, value, access } => {
                self.check_access(self.function.ty(value), address, access, Ordering::Acquire)?;
            }
            InstData::Fence { ordering } => {
                require!(ordering != Some(Ordering::Relaxed), "cannot be `relaxed`")
            }
            InstData::Bulk { op, destination, source, size, access } => {
                require!(access.ordering.is_none(), "cannot be atomic");
                self.of_kind(destination, Kind::Address)?;
                match op {
                    BulkOp::Fill => self.of_type(source, Type::I8)?,
                    BulkOp::Copy | BulkOp::Move => self.of_kind(source, Kind::Address)?,
                };
                self.of_kind(size, Kind::ScalarInt)?;
            }
            InstData::StackRestore { saved } => _ = self.of_type(saved, Type::PTR)?,
            InstData::VaStart { list } => {
                require!(self.signature.variadic_after.is_some(), "needs a variadic function");
                self.of_type(list, Type::PTR)?;
            }
            InstData::VaCopy { destination, source } => {
                self.of_type(destination, Type::PTR)?;
                self.of_type(source, Type::PTR)?;
            }
            InstData::SaveAllRegisters => {}
            InstData::InitTrampoline { address, callee, chain } => {
                for pointer in [address, callee, chain] {
                    self.of_type(pointer, Type::PTR)?;
                }
            }
            InstData::TrapIf { cond, .. } => _ = self.of_type(cond, Type::I1)?,
            _ => self.check_terminator(data, keys)?,
        }
        Ok(())
    }

    /// `opposite` is the one-sided ordering that belongs to accesses in the other direction.
    fn check_access(&self, ty: Type, address: Value, access: Access, opposite: Ordering) -> Check {
        self.of_kind(address, Kind::Address)?;
        check_packing(ty)?;
        if let Some(ordering) = access.ordering {
            require!(ordering != opposite && ordering != Ordering::AcquireRelease, "cannot be `{ordering}`");
            let size = self.layout.size_of(atomic_type(ty)?);
            require!(access.align.bytes() >= size, "of {ty} is atomic, so it needs an alignment of {size}");
        }
        Ok(())
    }

    /// The type that a shuffle of two vectors of type `ty` gives.
    fn shuffled(&self, ty: Type, mask: ShuffleMask) -> Check<Type> {
        let Some(lanes) = self.function.masks.get(mask) else { fail!("uses another function's {mask}") };
        let available = 2 * ty.lanes();
        for &lane in lanes.iter().flatten() {
            require!(
                u32::from(lane) < available,
                "takes lane {lane}, but its operands have {available} lanes"
            );
        }
        let result = u32::try_from(lanes.len()).ok().and_then(|lanes| ty.element().checked_by(lanes));
        let Some(result) = result else { fail!("needs a mask of 1 to {} lanes", Type::MAX_LANES) };
        Ok(result)
    }

    #[inline]
    pub(super) fn of_type(&self, operand: Value, wanted: Type) -> Check<Type> {
        let found = self.function.ty(operand);
        require!(found == wanted, about operand, "needs {wanted}, but is given {found}");
        Ok(found)
    }

    #[inline]
    pub(super) fn of_kind(&self, operand: Value, kind: Kind) -> Check<Type> {
        let found = self.function.ty(operand);
        require!(kind.contains(found), about operand, "needs {}, but is given {found}", kind.description());
        Ok(found)
    }

    #[inline]
    fn pair(&self, lhs: Value, rhs: Value, kind: Kind) -> Check<Type> {
        self.of_type(rhs, self.of_kind(lhs, kind)?)
    }

    /// The type of the one result, where the operands do not decide it.
    #[inline]
    fn chosen_result(&self, inst: Inst) -> Check<Type> {
        let count = self.function.results(inst).len();
        require!(count == 1, "gives one result, but has {count}");
        Ok(self.function.ty(self.function.result(inst)))
    }

    #[inline]
    fn gives(&self, inst: Inst, types: impl IntoIterator<Item = Type, IntoIter: ExactSizeIterator>) -> Check {
        let (types, results) = (types.into_iter(), self.function.results(inst));
        let (wanted, found) = (types.len(), results.len());
        require!(wanted == found, "has {found} results, but should have {wanted}");
        for (wanted, result) in types.zip(results) {
            let found = self.function.ty(result);
            require!(found == wanted, "gives {wanted}, but its result is {found}");
        }
        Ok(())
    }
}

fn check_conversion(op: ConvertOp, from: Type, to: Type) -> Check {
    use ConvertOp::*;
    let both_ints = from.is_int() && to.is_int();
    let is_possible = match op {
        Truncate => both_ints && to.element_bits() < from.element_bits(),
        ZeroExtend | SignExtend => both_ints && to.element_bits() > from.element_bits(),
        FloatExtend => (from.element(), to.element()) == (Type::F32, Type::F64),
        FloatTruncate => (from.element(), to.element()) == (Type::F64, Type::F32),
        SignedToFloat | UnsignedToFloat => from.is_int() && to.is_float(),
        FloatToSigned | FloatToUnsigned | FloatToSignedUnchecked | FloatToUnsignedUnchecked => {
            from.is_float() && to.is_int()
        }
        PointerToInt => from.is_pointer() && to.is_int(),
        IntToPointer => from.is_int() && to.is_pointer(),
        CastSpace => {
            let is_generic = |ty: Type| ty.element() == Type::PTR;
            from.is_pointer() && to.is_pointer() && is_generic(from) != is_generic(to)
        }
        Bitcast => {
            check_packing(from)?;
            check_packing(to)?;
            !from.is_pointer() && !to.is_pointer() && from.bits() == to.bits()
        }
    };
    let keeps_shape = op == Bitcast || from.with_element(to) == to;
    require!(is_possible && keeps_shape, "cannot turn {from} into {to}");
    Ok(())
}

fn has_whole_bytes(ty: Type) -> bool {
    ty.is_pointer() || ty.element_bits().is_multiple_of(u8::BITS)
}

/// Lanes that are not whole bytes are packed into one integer, which must exist.
#[inline]
fn check_packing(ty: Type) -> Check {
    const LIMIT: u32 = Type::MAX_INT_BITS;
    require!(has_whole_bytes(ty) || ty.bits() <= LIMIT, "packs {ty} into more than {LIMIT} bits");
    Ok(())
}

fn atomic_type(ty: Type) -> Check<Type> {
    let is_atomic = !ty.is_vector() && (ty.is_pointer() || matches!(ty.bits(), 8 | 16 | 32 | 64));
    require!(is_atomic, "is atomic, so it needs a pointer or a scalar of 8, 16, 32 or 64 bits, not {ty}");
    Ok(ty)
}
