//! Tells the verified code that cannot have undefined behaviour from the code that needs someone's word.

use crate::text::symbol_name;
use crate::{Constant, Definition, Error, Function, Inst, InstData, Linkage, Module, Sig, Value};

/// Refuses a verified function that has an instruction with an [`unsafe_reason`].
pub fn verify_safe(module: &Module, definition: Definition<'_>) -> Result<(), Error> {
    let function = definition.body;
    for &inst in function.blocks().flat_map(|block| function.insts(block)) {
        if let Some(reason) = unsafe_reason(module, function, inst) {
            let (name, origin) = (symbol_name(definition.name), function.origin(inst));
            let cause = format!("in {name}, `{}` is unsafe: it {reason}", function.inst(inst).mnemonic());
            return Err(Error::at_origin(origin, cause));
        }
    }
    Ok(())
}

/// Why an instruction of a verified function could have undefined behaviour, as in "accesses raw memory".
///
/// This takes it that a function which is called as declared, with no pointers, is itself safe.
pub fn unsafe_reason(module: &Module, function: &Function, inst: Inst) -> Option<&'static str> {
    use InstData::*;
    match *function.inst(inst) {
        Load { .. } | Store { .. } | AtomicUpdate { .. } | CompareExchange { .. } | Bulk { .. } => {
            Some("accesses raw memory")
        }
        Alloca { .. } | StackRestore { .. } => Some("moves the stack pointer"),
        VaStart { .. } | VaCopy { .. } | VaArg { .. } => Some("uses a list of variadic arguments"),
        IndirectJump { .. } | EhReturn { .. } => Some("jumps to a raw address"),
        FrameAddress | ReturnAddress | EntryStack | SaveAllRegisters => Some("exposes the function's frame"),
        Assembly { .. } => Some("is inline assembly"),
        InitTrampoline { .. } => Some("writes code"),
        Call { hints, .. } if hints.returns_twice => Some("may return twice"),
        Call { callee, signature, .. } | TailCall { callee, signature, .. } => {
            unsafe_call_reason(module, function, callee, signature)
        }
        Intrinsic { args, .. } => {
            let takes_pointer = function.list(args).iter().any(|&arg| function.ty(arg).is_pointer());
            takes_pointer.then_some("takes a raw pointer")
        }
        // With no wildcard here, a new instruction is not safe until someone says so.
        Unary { .. } | Binary { .. } | Ternary { .. } | Overflow { .. } | Convert { .. } => None,
        IntCompare { .. } | FloatCompare { .. } | Select { .. } | PointerAdd { .. } => None,
        Splat { .. } | ExtractLane { .. } | InsertLane { .. } | Shuffle { .. } | Reduce { .. } => None,
        Fence { .. } | StackSave | TrapIf { .. } | Trap { .. } => None,
        Jump { .. } | Branch { .. } | Switch { .. } | Return { .. } => None,
    }
}

fn unsafe_call_reason(module: &Module, function: &Function, callee: Value, sig: Sig) -> Option<&'static str> {
    let Some(Constant::Symbol { symbol, offset: 0 }) = function.constant(callee) else {
        return Some("calls a raw address");
    };
    let signature = module.signature(sig);
    if module.function_sig(symbol) != Some(sig) {
        Some("does not match the callee's declaration")
    } else if module.symbols[symbol].linkage == Linkage::Weak {
        Some("calls a weak symbol")
    } else if signature.variadic_after.is_some() {
        Some("calls a variadic function")
    } else if signature.params.iter().any(|param| param.ty.is_pointer()) {
        // Whoever vouched for the callee did so for valid pointers, and safe code can make any.
        Some("passes a raw pointer")
    } else {
        None
    }
}
