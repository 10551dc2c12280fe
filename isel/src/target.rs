//! What a target tells the passes that all targets share.

use sedge_ir::{Align, DataLayout, IntrinsicName, Passing, Signature, Type};

use crate::Routine;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::mir::PReg;

/// Which types fit a register.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub layout: DataLayout,
    /// The legal integer widths, which are powers of two, joined by `|`. The narrowest holds the
    /// 0 or 1 of a comparison.
    pub int_widths: u32,
    /// The width of a vector register, or 0 if there is none.
    pub vector_bits: u32,
    /// The alignment of the stack pointer at a call.
    pub stack_align: Align,
    /// Whether an access below its natural alignment is as good as any other.
    pub fast_unaligned: bool,
    /// Whether a loop should step a pointer through an array, in place of indexing it.
    pub steps_pointers: bool,
    /// How deeply the processor's own counted loops can nest.
    pub loop_levels: u8,
}

/// How an operation on a type is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Selection has a rule for it.
    Legal,
    /// In this wider integer type.
    Promote(Type),
    /// Through other operations, or lane by lane.
    Expand,
    /// By [`Target::lower`].
    Custom,
    LibCall(Routine),
}

/// One register's worth of an argument or a result.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// A legal type.
    pub ty: Type,
    pub passing: Passing,
    /// In the first part of a wide integer, the number of its parts. Otherwise 1.
    pub group: u32,
    /// Whether it is one of the extra arguments of a variadic call.
    pub is_extra: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(PReg),
    /// An offset in the stack arguments. A struct that is passed by value is itself there.
    Stack(u64),
}

/// Where a list of parts goes.
#[derive(Debug, Default)]
pub struct Placement {
    pub places: smallvec::SmallVec<[Place; 8]>,
    /// Where a further stack argument would begin.
    pub stack_bytes: u64,
}

impl Placement {
    pub fn push_on_stack(&mut self, size: u64, align: u64) {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.places.push(Place::Stack(offset));
        self.stack_bytes = offset + size;
    }
}

/// A target's say in lowering. Selection is in [`crate::select::Select`].
pub trait Target {
    fn shape(&self) -> Shape;

    /// Whether code always runs beside a C library, whose functions then serve in place of our routines.
    fn has_c_library(&self) -> bool {
        false
    }

    /// Asked of every node whose types are legal, after the combines. It is also asked before an
    /// illegal vector or wide integer is taken apart, and then only `Custom` and `LibCall` count.
    /// `ty` is the type of the result, or that of the operands for a comparison or a store.
    fn action(&self, node: &Node<Val>, ty: Type) -> Action;

    /// Lowers a `Custom` node of result type `ty`. `None` asks for the usual expansion.
    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val>;

    /// Lowers an intrinsic to its results, if it is this target's. An error reads on from the name.
    fn intrinsic(
        &self,
        _lowerer: &mut Lowerer<'_>,
        _name: &IntrinsicName,
        _args: &[Val],
        _results: &[Type],
    ) -> Option<Result<Vals, String>> {
        None
    }

    fn place_arguments(&self, parts: &[Part]) -> Placement;

    /// `None` if the results do not fit in registers, and so go through a hidden first argument.
    fn place_results(&self, parts: &[Part]) -> Option<Placement>;

    /// Whether a call with this signature surely has no stack argument, so a tail call costs nothing.
    fn passes_in_registers(&self, signature: &Signature) -> bool;

    /// The register in which a function hands back the address that it wrote its results to.
    fn struct_return_register(&self) -> Option<PReg> {
        None
    }

    /// A register and the constant that it must hold at a variadic call.
    fn variadic_marker(&self, _arguments: &Placement) -> Option<(PReg, u64)> {
        None
    }

    /// Called straight after the entry of a function that starts a `va_list`.
    fn save_variadic_arguments(&self, _lowerer: &mut Lowerer<'_>) {}
}
