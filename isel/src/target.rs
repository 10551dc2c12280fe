//! What a target tells the passes that all targets share.

use sedge_ir::{Align, AssemblyText, DataLayout, Intrinsic, Param, Passing, Signature, Type};

use crate::Routine;
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Prototype, Val, Vals, routine_for};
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
    /// Whether there are no float instructions, so that a float is held as an integer.
    pub soft_float: bool,
    pub stepping: Stepping,
    /// How deeply the processor's own counted loops can nest.
    pub loop_levels: u8,
    pub structs: Structs,
    /// Whether an `i1` is passed as 0 or 1 even if its signature does not ask for that.
    pub extends_booleans: bool,
    /// The least alignment of a stack slot.
    pub slot_align: Align,
    /// Whether a call's stack arguments lie between [`Node::CallStart`] and [`Node::CallEnd`].
    pub marks_calls: bool,
    /// Whether a misaligned load that only feeds a misaligned store had better be a `memmove`.
    pub moves_misaligned: bool,
    /// Whether it has `eh_return`, trampolines, and the addresses of its frame.
    pub exposes_frames: bool,
    /// Whether a frame pointer points just below the stack arguments, at the caller's and the return address.
    pub links_frames: bool,
    /// Whether a multiply and an add that may be contracted should be.
    pub contracts: bool,
    /// Whether a pointer into an address space differs from the generic pointer to the same place.
    pub has_spaces: bool,
    /// Whether the code is text for another compiler, in which a block has no address.
    pub is_text: bool,
}

impl Shape {
    /// A 32-bit target with nothing special, for others to differ from.
    pub const PLAIN: Shape = Shape {
        layout: DataLayout::LITTLE_32,
        int_widths: 32,
        vector_bits: 0,
        stack_align: Align::dividing(4),
        fast_unaligned: false,
        soft_float: false,
        stepping: Stepping::Never,
        loop_levels: 0,
        structs: Structs::OnStack,
        extends_booleans: false,
        slot_align: Align::BYTE,
        marks_calls: false,
        moves_misaligned: false,
        exposes_frames: false,
        links_frames: false,
        contracts: false,
        has_spaces: false,
        is_text: false,
    };
}

/// When a loop should step a pointer through an array, in place of indexing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stepping {
    Never,
    /// Unless the counter counts elements, which an access can scale for nothing.
    OverElements,
    Always,
}

/// How a struct is passed by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structs {
    OnStack,
    /// As its address, and the callee makes the copy.
    ByAddress,
    /// As values of this type, which may be read past its end. One that needs more of them is on the stack.
    InParts {
        part: Type,
        most: u32,
    },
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

impl Action {
    /// A call of the operation's routine if it has one, and otherwise an expansion.
    pub fn by_routine(node: &Node<Val>, ty: Type) -> Action {
        routine_for(node, ty).map_or(Action::Expand, Action::LibCall)
    }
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
    /// How much of the stack the parts take. Results are there straight after the arguments.
    pub stack_bytes: u64,
    /// How many bytes the callee must leave alone, from where it would otherwise start its frame.
    pub reserved_bytes: u32,
    /// How many general registers, and how many others, are taken or passed over, if variadic calls must know.
    pub registers_used: [u8; 2],
}

impl Placement {
    pub fn push_on_stack(&mut self, size: u64, align: u64) {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.places.push(Place::Stack(offset));
        self.stack_bytes = offset + size;
    }
}

/// How a target passes arguments and results.
#[derive(Clone, Copy)]
pub enum Calls<'t> {
    Placed(&'t dyn Placing),
    Own(&'t dyn OwnCalls),
}

/// A convention that puts each part in a register or on the stack.
pub trait Placing {
    fn place_arguments(&self, parts: &[Part]) -> Placement;

    /// `None` if the results go through a hidden first argument.
    fn place_results(&self, parts: &[Part]) -> Option<Placement>;

    /// Whether a call with this signature surely has no stack argument, so a tail call costs nothing.
    fn passes_in_registers(&self, signature: &Signature) -> bool;
}

/// Whether each parameter and result is a scalar of at most a word, and there are registers enough for the
/// integer parameters, the float parameters and the results.
pub fn fits_word_registers(signature: &Signature, layout: DataLayout, available: [usize; 3]) -> bool {
    let is_one_word = |param: &Param| {
        let by_address = matches!(param.passing, Passing::ByValue { .. } | Passing::StructReturn);
        !by_address && !param.ty.is_vector() && layout.size_of(param.ty) <= layout.address_type().bytes()
    };
    let floats = signature.params.iter().filter(|param| param.ty.is_float()).count();
    let needed = [signature.params.len() - floats, floats, signature.results.len()];
    signature.params.iter().chain(&signature.results).all(is_one_word)
        && needed.into_iter().zip(available).all(|(needed, available)| needed <= available)
}

/// A convention that has neither registers nor a stack, and so no tail call.
pub trait OwnCalls {
    /// Gives the function's arguments.
    fn enter(&self, lowerer: &mut Lowerer<'_>) -> Vals;

    /// Hands over the results, before a return.
    fn leave(&self, lowerer: &mut Lowerer<'_>, results: &[Val]);

    fn call(&self, lowerer: &mut Lowerer<'_>, callee: Val, prototype: Prototype<'_>, args: &[Val]) -> Vals;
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
        _id: Intrinsic,
        _args: &[Val],
        _results: &[Type],
    ) -> Option<Result<Vals, String>> {
        None
    }

    /// Lowers inline assembly to its results. An error reads on from those two words.
    fn assembly(
        &self,
        _lowerer: &mut Lowerer<'_>,
        _text: AssemblyText,
        _args: &[Val],
        _results: &[Type],
    ) -> Result<Vals, String> {
        Err("is not for this target".into())
    }

    /// The address of a symbol, a slot or a block.
    fn address(&self, lowerer: &mut Lowerer<'_>, base: Base) -> Val {
        lowerer.address(base, 0)
    }

    fn calls(&self) -> Calls<'_>;

    /// The type, with the same bits, that a value is passed as.
    fn passed_as(&self, ty: Type) -> Type {
        ty
    }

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
