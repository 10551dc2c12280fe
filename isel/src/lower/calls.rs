//! Calls, returns and the entry of a function, under any target's convention.
//!
//! Values are taken apart into legal parts, and the target says where each part goes. Stores to the
//! stack come first. The copies to registers are glued to the call, and so are those from them.

use cranelift_entity::EntityRef;
use sedge_ir::{Access, BulkOp, Convention, Intrinsic, Param, Passing, Sig, Signature, Type};
use smallvec::SmallVec;

use super::{Lowerer, Val, Vals};
use crate::Routine;
use crate::dag::{Base, Node, NodeId, NodeList};
use crate::target::{Part, Place, Placement};

/// Offsets in the frame must fit a machine's displacements.
const MOST_STACK_BYTES: u64 = 1 << 28;
/// Results that go through memory are laid out at this stride, which suits every legal type.
const RESULT_STRIDE: u32 = 16;

type Parts = SmallVec<[Part; 8]>;

/// What a call needs of a signature.
#[derive(Clone, Copy)]
struct Prototype<'s> {
    params: &'s [Param],
    results: &'s [Param],
    variadic_after: Option<u32>,
    callee_pops: bool,
}

impl<'s> From<&'s Signature> for Prototype<'s> {
    fn from(signature: &'s Signature) -> Prototype<'s> {
        Prototype {
            params: &signature.params,
            results: &signature.results,
            variadic_after: signature.variadic_after,
            callee_pops: signature.convention == Convention::Tail,
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn enter_function(&mut self) {
        let (built, prototype) = (self.built, Prototype::from(self.definition.signature));
        let has_hidden_param = self.target.place_results(&self.result_parts(prototype.results)).is_none();
        let parts = self.argument_parts(prototype, has_hidden_param);
        self.incoming = self.place_arguments(&parts);
        self.frame.incoming_bytes = self.incoming.stack_bytes as u32;
        self.frame.pops_incoming = prototype.callee_pops;

        self.add(Node::Entry, Type::UNIT);
        let places = self.incoming.places.clone();
        let mut values = self.receive(&parts, &places).into_iter();
        if self.outline.starts_va_list {
            self.target.save_variadic_arguments(self);
        }
        if has_hidden_param {
            self.result_address = values.next();
        }
        for (&id, param) in built.list(built.blocks[0].params).iter().zip(prototype.params) {
            let value = self.assemble_from(built.ty(id), &mut values);
            self.bind(id, value);
            if param.passing == Passing::StructReturn && prototype.results.is_empty() {
                self.result_address = Some(value);
            }
        }
    }

    pub(super) fn leave_function(&mut self, values: NodeList) {
        let results = &self.definition.signature.results;
        let values = self.images(values);
        let values = self.outgoing_parts(results, &values);
        match self.target.place_results(&self.result_parts(results)) {
            Some(placement) => self.copy_to_registers(&values, &placement.places),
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

    pub(super) fn invoke(&mut self, id: NodeId, operands: NodeList, signature: Sig) {
        let operands = self.images(operands);
        let results = self.call(operands[0], self.module.signature(signature).into(), &operands[1..]);
        self.bind_results(id, results);
    }

    pub(super) fn intrinsic(&mut self, id: NodeId, name: Intrinsic, operands: NodeList) {
        let (built, name, args) = (self.built, &self.definition.body.intrinsics[name], self.images(operands));
        let following = (id.index() + 1..built.node_count()).map(NodeId::new);
        let types: Vec<_> =
            following.take_while(|&next| built[next] == Node::Result).map(|it| built.ty(it)).collect();
        let lowered = self.target.intrinsic(self, name, &args, &types);
        let results =
            lowered.unwrap_or_else(|| Err("is for another target".into())).unwrap_or_else(|cause| {
                self.refuse(format!("`{name}` {cause}"));
                types.iter().map(|&ty| self.int(ty, 0)).collect()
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
        let in_memory = self.target.place_results(&self.result_parts(prototype.results)).is_none();
        let stack_bytes = self.send(prototype, self.result_address.filter(|_| in_memory), &operands[1..]);
        if !prototype.callee_pops && stack_bytes > self.frame.incoming_bytes {
            let available = self.frame.incoming_bytes;
            self.refuse(format!(
                "this tail call passes {stack_bytes} bytes on the stack, but its caller got only {available}; \
                 give both functions the `tail` convention"
            ));
        }
        let limit = self.shape.stack_align;
        let is_overaligned =
            |param: &Param| matches!(param.passing, Passing::ByValue { align, .. } if align > limit);
        if prototype.params.iter().any(is_overaligned) {
            self.refuse(format!(
                "a tail call cannot pass a struct that is aligned to more than {} bytes",
                limit.bytes()
            ));
        }
        self.add(Node::TailCall { callee: operands[0], stack_bytes }, Type::UNIT);
    }

    /// Calls a routine with the operands of a node.
    pub(super) fn call_routine_for(&mut self, routine: Routine, node: Node<Val>, result: Type) -> Val {
        let mut args = Vals::new();
        node.map(|operand| args.push(operand));
        self.call_routine(routine, &args, result)
    }

    pub fn call_routine(&mut self, routine: Routine, args: &[Val], result: Type) -> Val {
        let callee = match routine.c_name() {
            Some(_) if self.target.has_c_library() => Base::Library(routine),
            _ => Base::Routine(routine),
        };
        let params: SmallVec<[Param; 4]> = args.iter().map(|arg| Param::new(arg.ty)).collect();
        let results = [Param::new(result)];
        let callee = self.address(callee, 0);
        self.call(
            callee,
            Prototype { params: &params, results: &results, variadic_after: None, callee_pops: false },
            args,
        )[0]
    }

    fn call(&mut self, callee: Val, prototype: Prototype<'_>, args: &[Val]) -> Vals {
        let parts = self.result_parts(prototype.results);
        let placement = self.target.place_results(&parts);
        let buffer_size = parts.len() as u32 * RESULT_STRIDE;
        let buffer = placement.is_none().then(|| self.temporary(buffer_size, self.shape.stack_align));
        let stack_bytes = self.send(prototype, buffer, args);
        self.frame.makes_calls = true;
        self.context.callers.push(self.dag.current);
        // Such a callee leaves the stack pointer where its last tail call put it, so a trap needs the frame pointer.
        self.frame.is_dynamic |= prototype.callee_pops;
        self.add(
            Node::Call { callee, popped_bytes: if prototype.callee_pops { stack_bytes } else { 0 } },
            Type::UNIT,
        );

        let values = match (placement, buffer) {
            (Some(placement), _) => self.receive(&parts, &placement.places),
            (None, buffer) => {
                let buffer = buffer.expect("results in memory have a buffer");
                let load = |(part, index): (&Part, u32)| {
                    self.load_at(part.ty, buffer, index * RESULT_STRIDE, self.stack_access(0))
                };
                parts.iter().zip(0..).map(load).collect()
            }
        };
        let (layout, mut values) = (self.shape.layout, values.into_iter());
        prototype
            .results
            .iter()
            .map(|result| self.assemble_from(layout.resolve(result.ty), &mut values))
            .collect()
    }

    /// Puts the arguments in their places, and gives the number of bytes on the stack.
    fn send(&mut self, prototype: Prototype<'_>, hidden: Option<Val>, args: &[Val]) -> u32 {
        let parts = self.argument_parts(prototype, hidden.is_some());
        let placement = self.place_arguments(&parts);
        let mut values = self.outgoing_parts(prototype.params, args);
        if let Some(hidden) = hidden {
            values.insert(0, hidden);
        }
        for ((&value, part), &place) in values.iter().zip(&parts).zip(&placement.places) {
            let Place::Stack(offset) = place else { continue };
            let destination = self.address(Base::OutgoingArguments, offset as i32);
            if let Passing::ByValue { size, align } = part.passing {
                self.frame.outgoing_align = self.frame.outgoing_align.max(align);
                let size = self.int(destination.ty, size.into());
                self.bulk(
                    BulkOp::Copy,
                    [destination, value, size],
                    align.min(self.stack_access(offset).align),
                    false,
                );
            } else {
                self.store(destination, value, self.stack_access(offset));
            }
        }
        self.copy_to_registers(&values, &placement.places);
        if let Some((reg, marker)) =
            self.target.variadic_marker(&placement).filter(|_| prototype.variadic_after.is_some())
        {
            let value = self.int(Type::I32, marker);
            self.add(Node::CopyToReg { reg, value }, Type::UNIT);
        }
        self.frame.outgoing_bytes = self.frame.outgoing_bytes.max(placement.stack_bytes as u32);
        placement.stack_bytes as u32
    }

    fn copy_to_registers(&mut self, values: &[Val], places: &[Place]) {
        for (&value, &place) in values.iter().zip(places) {
            if let Place::Register(reg) = place {
                self.add(Node::CopyToReg { reg, value }, Type::UNIT);
            }
        }
    }

    /// Takes parts from their places, the registers first, since their copies are glued.
    fn receive(&mut self, parts: &[Part], places: &[Place]) -> Vals {
        let from_register = |(part, &place): (&Part, &Place)| match place {
            Place::Register(reg) => Ok(self.add(Node::CopyFromReg { reg }, part.ty)),
            Place::Stack(offset) => Err(offset),
        };
        let copies: SmallVec<[Result<Val, u64>; 8]> = parts.iter().zip(places).map(from_register).collect();
        let finish = |(part, copy): (&Part, Result<Val, u64>)| {
            copy.unwrap_or_else(|offset| {
                let address = self.address(Base::IncomingArguments, offset as i32);
                match part.passing {
                    Passing::ByValue { .. } => address,
                    _ => self.load(part.ty, address, self.stack_access(offset)),
                }
            })
        };
        parts.iter().zip(copies).map(finish).collect()
    }

    fn assemble_from(&mut self, ty: Type, parts: &mut impl Iterator<Item = Val>) -> Val {
        self.assemble(ty, &mut |_, ty| parts.next().expect("a value for each part").retyped(ty))
    }

    fn outgoing_parts(&mut self, params: &[Param], values: &[Val]) -> Vals {
        let mut parts = Vals::new();
        for (param, &value) in params.iter().zip(values) {
            let value = match param.passing {
                Passing::SignExtended => self.sign_extended(value),
                Passing::ZeroExtended => self.zero_extended(value),
                _ => value,
            };
            self.take_apart(value, &mut parts);
        }
        parts.iter_mut().for_each(|part| *part = self.whole(*part));
        parts
    }

    fn stack_access(&self, offset: u64) -> Access {
        Access::plain(self.shape.stack_align.at_offset(offset))
    }

    fn argument_parts(&self, prototype: Prototype<'_>, has_hidden_param: bool) -> Parts {
        let mut parts = Parts::new();
        if has_hidden_param {
            self.add_parts(&mut parts, Param { ty: Type::PTR, passing: Passing::StructReturn }, false);
        }
        for (&param, index) in prototype.params.iter().zip(0..) {
            self.add_parts(&mut parts, param, prototype.variadic_after.is_some_and(|named| index >= named));
        }
        parts
    }

    fn result_parts(&self, results: &[Param]) -> Parts {
        let mut parts = Parts::new();
        results.iter().for_each(|&result| self.add_parts(&mut parts, result, false));
        parts
    }

    fn add_parts(&self, parts: &mut Parts, Param { ty: whole, passing }: Param, is_extra: bool) {
        let (ty, count) = self.part_types(self.shape.layout.resolve(whole));
        let group = |index| if index == 0 && !whole.is_vector() { count } else { 1 };
        parts.extend((0..count).map(|index| Part { ty, passing, group: group(index), is_extra }));
    }

    fn place_arguments(&mut self, parts: &[Part]) -> Placement {
        let placement = self.target.place_arguments(parts);
        if placement.stack_bytes > MOST_STACK_BYTES {
            self.refuse(format!("the arguments take more than {MOST_STACK_BYTES} bytes of stack"));
        }
        placement
    }
}
