//! Calls, under any target's convention.
//!
//! Stores to the stack come first. The copies to registers are glued to the call, and so are those from them.

use cranelift_entity::EntityRef;
use sedge_ir::{AssemblyText, Intrinsic, IntrinsicName, Param, Passing, Sig, Type};
use smallvec::SmallVec;

use super::convention::{Plan, Prototype, RESULT_STRIDE};
use super::trace::{Operation, Treatment};
use super::{Lowerer, Val, Vals};
use crate::Routine;
use crate::dag::{Base, Node, NodeId, NodeList};
use crate::target::{Calls, Part, Structs};

impl<'a> Lowerer<'a> {
    pub(super) fn invoke(&mut self, id: NodeId, operands: NodeList, signature: Sig) {
        let operands = self.images(operands);
        let results = self.call(operands[0], self.module.signature(signature).into(), &operands[1..]);
        self.bind_results(id, results);
    }

    pub(super) fn intrinsic(&mut self, id: NodeId, name: Intrinsic, operands: NodeList) {
        let (args, types) = (self.images(operands), self.result_types(id));
        let lowered = self.target.intrinsic(self, name, &args, &types);
        let lowered = lowered.unwrap_or_else(|| Err("is for another target".into()));
        self.bind_or_refuse(id, lowered.map_err(|cause| format!("`{}` {cause}", self.intrinsic_name(name))));
    }

    pub(super) fn assembly(&mut self, id: NodeId, text: AssemblyText, operands: NodeList) {
        let (args, types) = (self.images(operands), self.result_types(id));
        let lowered = self.target.assembly(self, text, &args, &types);
        self.bind_or_refuse(id, lowered.map_err(|cause| format!("inline assembly {cause}")));
    }

    pub fn intrinsic_name(&self, id: Intrinsic) -> &'a IntrinsicName {
        &self.definition.body.intrinsics[id]
    }

    fn result_types(&self, id: NodeId) -> Vec<Type> {
        self.built.results(id).map(|result| self.built.ty(result)).collect()
    }

    fn bind_or_refuse(&mut self, id: NodeId, lowered: Result<Vals, String>) {
        let results = lowered.unwrap_or_else(|cause| {
            self.refuse(cause);
            self.result_types(id).into_iter().map(|ty| self.int(ty, 0)).collect()
        });
        self.bind_results(id, results);
    }

    fn bind_results(&mut self, id: NodeId, results: Vals) {
        for (result, index) in results.into_iter().zip(id.index() + 1..) {
            self.bind(NodeId::new(index), result);
        }
    }

    pub(super) fn tail_invoke(&mut self, operands: NodeList, signature: Sig) {
        let operands = self.images(operands);
        let prototype = Prototype::from(self.module.signature(signature));
        let Calls::Placed(placing) = self.target.calls() else {
            return self.call_and_return(prototype, &operands);
        };
        let plan = self.plan(placing, prototype);
        if self.needs_its_frame(prototype, &plan) {
            if prototype.callee_pops {
                self.refuse("a tail call under the `tail` convention cannot pass a static chain");
            }
            return self.call_and_return(prototype, &operands);
        }
        let hidden = self.results.address.filter(|_| plan.placed_results.is_none());
        self.pass_to_call(prototype, &plan, hidden, &operands[1..]);
        let stack_bytes = plan.placed_arguments.stack_bytes as u32;
        if !prototype.callee_pops && stack_bytes > self.frame.incoming_bytes {
            let available = self.frame.incoming_bytes;
            self.refuse(format!(
                "this tail call passes {stack_bytes} bytes on the stack, but its caller got only {available}; \
                 give both functions the `tail` convention"
            ));
        }
        let limit = self.shape.stack_align;
        let is_overaligned =
            |part: &Part| matches!(part.passing, Passing::ByValue { align, .. } if align > limit);
        if plan.arguments.iter().any(is_overaligned) {
            self.refuse(format!(
                "a tail call cannot pass a struct that is aligned to more than {} bytes",
                limit.bytes()
            ));
        }
        self.add(Node::TailCall { callee: operands[0], stack_bytes }, Type::UNIT);
    }

    fn call_and_return(&mut self, prototype: Prototype<'_>, operands: &[Val]) {
        let results = self.call(operands[0], prototype, &operands[1..]);
        self.leave_function(&results);
    }

    /// Whether the convention leaves something of a call with the caller, so that it can be no tail call.
    fn needs_its_frame(&self, prototype: Prototype<'_>, plan: &Plan) -> bool {
        let is_by_value = |param: &Param| matches!(param.passing, Passing::ByValue { .. });
        self.shape.structs == Structs::ByAddress
            && !prototype.callee_pops
            && prototype.params.iter().any(is_by_value)
            || plan.has_results_on_stack() && plan.placed_arguments.stack_bytes != self.incoming.stack_bytes
            || plan.placed_arguments.reserved_bytes > 0
    }

    /// Calls a routine with the operands of a node.
    pub(super) fn call_routine_for(&mut self, routine: Routine, node: Node<Val>, result: Type) -> Val {
        let mut args = Vals::new();
        node.map(|operand| args.push(operand));
        self.call_routine(routine, &args, result)
    }

    #[track_caller]
    pub fn call_routine(&mut self, routine: Routine, args: &[Val], result: Type) -> Val {
        self.call_routine_with(routine, args, &[Param::new(result)])[0]
    }

    /// Calls a routine that has no result.
    #[track_caller]
    pub fn call_procedure(&mut self, routine: Routine, args: &[Val]) {
        self.call_routine_with(routine, args, &[]);
    }

    #[track_caller]
    fn call_routine_with(&mut self, routine: Routine, args: &[Val], results: &[Param]) -> Vals {
        let callee = match routine.c_name() {
            Some(_) if self.target.has_c_library() => Base::Library(routine),
            _ => Base::Routine(routine),
        };
        let params: SmallVec<[Param; 4]> = args.iter().map(|arg| Param::new(arg.ty)).collect();
        let callee = self.address(callee, 0);
        let prototype = Prototype { params: &params, results, variadic_after: None, callee_pops: false };
        self.begin_step(|| Operation::Call(routine));
        let values = self.call(callee, prototype, args);
        self.end_step(Treatment::Call, values.first().copied());
        values
    }

    fn call(&mut self, callee: Val, prototype: Prototype<'_>, args: &[Val]) -> Vals {
        self.context.callers.push(self.dag.current);
        let plan = match self.target.calls() {
            Calls::Placed(placing) => self.plan(placing, prototype),
            Calls::Own(calls) => return calls.call(self, callee, prototype, args),
        };
        let buffer_size = plan.results.len() as u32 * RESULT_STRIDE;
        let buffer =
            plan.placed_results.is_none().then(|| self.temporary(buffer_size, self.shape.stack_align));
        self.pass_to_call(prototype, &plan, buffer, args);
        self.frame.makes_calls = true;
        // Such a callee leaves the stack pointer where its last tail call put it, so a trap needs the frame pointer.
        self.frame.is_dynamic |= prototype.callee_pops;
        let popped_bytes = if prototype.callee_pops { plan.stack_bytes() } else { 0 };
        self.add(Node::Call { callee, popped_bytes }, Type::UNIT);

        let values = match (&plan.placed_results, buffer) {
            (Some(placement), _) => self.receive(&plan.results, &placement.places, Base::OutgoingArguments),
            (None, buffer) => {
                let buffer = buffer.expect("results in memory have a buffer");
                let load = |(part, index): (&Part, u32)| {
                    self.load_at(part.ty, buffer, index * RESULT_STRIDE, self.stack_access(0))
                };
                plan.results.iter().zip(0..).map(load).collect()
            }
        };
        if self.shape.marks_calls && plan.stack_bytes() > 0 {
            self.add(Node::CallEnd { bytes: plan.stack_bytes() }, Type::UNIT);
        }
        let mut values = values.into_iter();
        prototype.results.iter().map(|&result| self.assemble_from(result, &mut values)).collect()
    }

    fn pass_to_call(&mut self, prototype: Prototype<'_>, plan: &Plan, hidden: Option<Val>, args: &[Val]) {
        let mut values = self.outgoing_parts(prototype.params, args);
        if let Some(hidden) = hidden {
            values.insert(0, hidden);
        }
        if self.shape.marks_calls && plan.stack_bytes() > 0 {
            self.add(Node::CallStart { bytes: plan.stack_bytes() }, Type::UNIT);
        }
        self.send(&values, &plan.arguments, &plan.placed_arguments.places, Base::OutgoingArguments);
        if prototype.variadic_after.is_some()
            && let Some((reg, marker)) = self.target.variadic_marker(&plan.placed_arguments)
        {
            let value = self.int(Type::I32, marker);
            self.add(Node::CopyToReg { reg, value }, Type::UNIT);
        }
        self.frame.outgoing_bytes = self.frame.outgoing_bytes.max(plan.stack_bytes());
    }
}
