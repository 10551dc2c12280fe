//! The entry of a function and its returns, under any target's convention.

use sedge_ir::{Passing, Type};

use super::convention::{Plan, RESULT_STRIDE};
use super::{Lowerer, Val};
use crate::dag::{Base, Node};

impl Lowerer<'_> {
    pub(super) fn enter_function(&mut self) {
        let (built, signature) = (self.built, self.definition.signature);
        let prototype = signature.into();
        let Plan { arguments, placed_arguments, placed_results, .. } = self.plan(prototype);
        self.frame.incoming_bytes = placed_arguments.stack_bytes as u32;
        self.frame.reserved_bytes = placed_arguments.reserved_bytes;
        self.frame.pops_incoming = prototype.callee_pops;

        self.add(Node::Entry, Type::UNIT);
        let mut values =
            self.receive(&arguments, &placed_arguments.places, Base::IncomingArguments).into_iter();
        self.incoming = placed_arguments;
        if self.outline.starts_va_list {
            self.target.save_variadic_arguments(self);
        }
        if placed_results.is_none() {
            self.result_address = values.next();
        }
        for (&id, param) in built.list(built.blocks[0].params).iter().zip(&signature.params) {
            let mut value = self.assemble_from(built.ty(id), &mut values);
            match param.passing {
                Passing::StructReturn if signature.results.is_empty() => self.result_address = Some(value),
                Passing::ByValue { size, align } if self.shape.callee_copies => {
                    let copy = self.temporary(size, align);
                    self.copy_bytes(copy, value, size, align.min(self.shape.stack_align));
                    value = copy;
                }
                _ => {}
            }
            self.bind(id, value);
        }
    }

    pub(super) fn leave_function(&mut self, values: &[Val]) {
        let signature = self.definition.signature;
        let values = self.outgoing_parts(&signature.results, values);
        let Plan { results, placed_results, .. } = self.plan(signature.into());
        match placed_results {
            Some(placement) => self.send(&values, &results, &placement.places, Base::IncomingArguments),
            None => {
                let address = self.result_address.expect("results in memory have a hidden parameter");
                for (value, index) in values.into_iter().zip(0..) {
                    self.store_at(address, index * RESULT_STRIDE, value, self.stack_access(0));
                }
            }
        }
        if let (Some(value), Some(reg)) = (self.result_address, self.target.struct_return_register()) {
            self.add(Node::CopyToReg { reg, value }, Type::UNIT);
        }
        self.add(Node::Return, Type::UNIT);
    }
}
