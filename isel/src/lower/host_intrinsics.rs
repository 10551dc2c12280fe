//! The intrinsics that each host has: those for the pinned context register, and one that looks up bytes.

use sedge_ir::{InstData, IntrinsicName, Type};

use super::{Lowerer, Val, Vals};
use crate::JitOptions;
use crate::dag::Node;

impl Lowerer<'_> {
    pub fn look_up_intrinsic(
        &mut self,
        args: &[Val],
        results: &[Type],
        instruction: fn(&mut Lowerer<'_>, Val, Val) -> Val,
    ) -> Result<Vals, String> {
        const BYTES: Type = Type::I8.by(16);
        match (args, results) {
            (&[table, indices], [BYTES]) if [table.ty, indices.ty] == [BYTES; 2] => {
                Ok([instruction(self, table, indices)].into_iter().collect())
            }
            _ => Err(format!("takes two of {BYTES} and gives one")),
        }
    }

    /// Any other name is an error.
    pub fn context_intrinsic(
        &mut self,
        name: &IntrinsicName,
        args: &[Val],
        options: JitOptions,
    ) -> Result<Vals, String> {
        let mut results = Vals::new();
        match (name.operation(), self.pointer_counts()) {
            ("context.get" | "context.set", _) if !options.pins_context => {
                return Err("needs an engine that pins the context register".into());
            }
            ("context.get", Some((0, 1))) => {
                results.push(self.add(Node::Context, self.shape.layout.address_type()));
            }
            ("context.set", Some((1, 0))) => {
                self.frame.sets_context = true;
                self.add(Node::SetContext { value: args[0] }, Type::UNIT);
            }
            ("context.get", _) => return Err("takes nothing and gives a ptr".into()),
            ("context.set", _) => return Err("takes a ptr and gives nothing".into()),
            _ => return Err(format!("is no intrinsic of {}", name.target())),
        }
        Ok(results)
    }

    /// How many operands and results the intrinsic has, if all are pointers. Only the IR still tells those from
    /// integers, and it is the pointer that keeps `context.set` out of safe code.
    fn pointer_counts(&self) -> Option<(usize, usize)> {
        let (function, inst) = (self.definition.body, self.dag.origin.expand()?);
        let InstData::Intrinsic { args, .. } = *function.inst(inst) else { return None };
        let (args, results) = (function.list(args), function.results(inst));
        let counts = (args.len(), results.len());
        args.iter().copied().chain(results).all(|value| function.ty(value) == Type::PTR).then_some(counts)
    }
}
