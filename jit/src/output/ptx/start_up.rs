//! The kernels that do what a loader would on any other target. Each is to be launched as one thread.

use std::fmt::{self, Write};

use sedge_ir::Symbol;

use super::data::{Computed, Place, Variable};
use super::{Writer, state_space};

/// Fills in the data that no initialiser can, and runs the constructors.
pub const START: &str = "sedge$start";
/// Runs the destructors.
pub const FINISH: &str = "sedge$finish";

impl Writer<'_> {
    pub(super) fn start(&mut self, variables: &[Variable], constructors: &[Symbol]) -> fmt::Result {
        if constructors.is_empty() && variables.iter().all(|variable| variable.computed.is_empty()) {
            return Ok(());
        }
        writeln!(self.out, "\n.visible .entry {START}()\n{{\n    .reg .b64 %to, %from;")?;
        for variable in variables {
            variable.computed.iter().try_for_each(|item| self.compute(variable.symbol, item))?;
        }
        self.call_and_return(constructors)
    }

    pub(super) fn finish(&mut self, destructors: &[Symbol]) -> fmt::Result {
        if destructors.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "\n.visible .entry {FINISH}()\n{{")?;
        self.call_and_return(destructors)
    }

    /// It stores bytes, since an item need not be aligned.
    fn compute(&mut self, variable: Symbol, item: &Computed) -> fmt::Result {
        self.address("%to", item.to)?;
        self.address("%from", item.from)?;
        writeln!(self.out, "    sub.s64 %to, %to, %from;")?;
        for offset in item.offset..item.offset + item.size {
            writeln!(self.out, "    st.global.u8 [{}+{offset}], %to;", self.name(variable))?;
            writeln!(self.out, "    shr.u64 %to, %to, {};", u8::BITS)?;
        }
        Ok(())
    }

    fn address(&mut self, register: &str, Place { base, offset }: Place) -> fmt::Result {
        let Some(symbol) = base else { return writeln!(self.out, "    mov.s64 {register}, {offset};") };
        writeln!(self.out, "    mov.u64 {register}, {};", self.name(symbol))?;
        if self.is_variable(symbol) {
            let space = state_space(self.module.symbols[symbol].space);
            writeln!(self.out, "    cvta.{space}.u64 {register}, {register};")?;
        }
        writeln!(self.out, "    add.s64 {register}, {register}, {offset};")
    }

    fn call_and_return(&mut self, functions: &[Symbol]) -> fmt::Result {
        for &function in functions {
            writeln!(self.out, "    call.uni {}, ();", self.name(function))?;
        }
        writeln!(self.out, "    ret;\n}}")
    }
}
