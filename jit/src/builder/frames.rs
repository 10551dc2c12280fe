//! What unwinders and nested functions need.

use sedge_ir as ir;

use super::{Builder, Operand, Value};

/// Frames and trampolines. Only XCore has these, and each is a mistake on any other target.
impl Builder {
    /// The address of this function's frame.
    pub fn frame_address(&self) -> Value {
        self.value(|s| s.ir.frame_address())
    }

    /// The address that this function returns to.
    pub fn return_address(&self) -> Value {
        self.value(|s| s.ir.return_address())
    }

    /// The stack pointer as it was at this function's entry.
    pub fn entry_stack(&self) -> Value {
        self.value(|s| s.ir.entry_stack())
    }

    /// Has this function keep every callee-saved register in its frame, where an unwinder can change them.
    pub fn save_all_registers(&self) {
        self.with(|s| s.ir.save_all_registers());
    }

    /// Ends the block: frees the frame, sets the stack pointer to its value at entry plus an `i32`, and jumps
    /// to a handler.
    pub fn eh_return(&self, offset: impl Into<Operand>, handler: Value) {
        let offset = offset.into();
        self.with(|s| {
            let (offset, handler) = (s.typed(offset, ir::Type::I32), s.own(handler));
            s.ir.eh_return(offset, handler);
        });
    }

    /// Writes code into five aligned words at an address. A call of that address is then a call of `callee`,
    /// with `chain` as its [static chain](crate::Param::static_chain).
    pub fn init_trampoline(&self, address: Value, callee: Value, chain: Value) {
        self.with(|s| {
            let [address, callee, chain] = [address, callee, chain].map(|value| s.own(value));
            s.ir.init_trampoline(address, callee, chain);
        });
    }
}
