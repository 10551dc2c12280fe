//! Calls, returns, jumps and traps, and text that is passed on.

use sedge_ir::Type;
use sedge_isa::ptx::IntrinsicType;

use super::memory::Place;
use super::{Selector, literal};
use crate::dag::{Node, NodeId};
use crate::ptx::inst::{CLASSES, Inst, Operand, class};
use crate::ptx::node::{self, Operation};
use crate::ptx::params::{Buffer, Layout};

/// A dollar in a name must not be taken for an operand.
fn escaped(text: String) -> String {
    text.replace('$', "$$")
}

impl Selector<'_> {
    pub(super) fn control(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::CallStart { .. } => Inst::OpenScope,
            Node::CallEnd { .. } => Inst::CloseScope,
            Node::Return => return self.put("ret", []),
            Node::Intrinsic { name, operands } => {
                let name = self.function().intrinsics[name].operation();
                let known = sedge_isa::ptx::intrinsic(name).expect("lowering has found it");
                return self.pass_on(id, known.text, self.dag.list(operands), &known.operands);
            }
            Node::Assembly { text, operands } => {
                let text = self.function().assembly_texts[text].to_string();
                return self.pass_on(id, text, self.dag.list(operands), &[]);
            }
            Node::Branch { cond } => Inst::Branch {
                predicate: self.predicate(cond),
                if_true: self.successors()[0],
                if_false: self.successors()[1],
            },
            Node::JumpTable { index, table } => {
                let wide = self.register(index);
                Inst::JumpTable {
                    table: self.jump_table(table),
                    index: self.step(Type::I32, "cvt.u32.u64", [wide]),
                }
            }
            Node::TrapIf { cond, code } => {
                Inst::Trap { predicate: Some(self.predicate(cond)), code, position: self.position(id) }
            }
            Node::Trap { code } => Inst::Trap { predicate: None, code, position: self.position(id) },
            node => unreachable!("{node:?} is not legal"),
        };
        self.emit(inst);
    }

    pub(super) fn in_scope(&mut self, contents: impl FnOnce(&mut Self)) {
        self.emit(Inst::OpenScope);
        contents(self);
        self.emit(Inst::CloseScope);
    }

    fn pass_on(&mut self, id: NodeId, text: String, args: &[NodeId], types: &[IntrinsicType]) {
        let mut operands: Vec<_> = self.results(id).into_iter().map(|result| self.result(result)).collect();
        for (index, &arg) in args.iter().enumerate() {
            let is_immediate = types.get(index) == Some(&IntrinsicType::Immediate);
            operands.push(match self.dag[id] {
                Node::Assembly { .. } => self.own_copy(arg),
                _ if is_immediate => self.operand(arg),
                _ => self.register(arg),
            });
        }
        self.put_text(text, operands);
    }

    /// A register that assembly is free to overwrite.
    fn own_copy(&mut self, id: NodeId) -> Operand {
        let (ty, value) = (self.dag.ty(id), self.register(id));
        let (kind, _) = CLASSES[usize::from(class(ty).0)];
        Operand::Register(self.step(ty, &format!("mov.{kind}"), [value]))
    }

    pub(super) fn part_of_call(&mut self, id: NodeId, operation: Operation, operands: &[NodeId]) {
        match operation {
            Operation::LoadParam { buffer, bytes } => {
                self.load_lanes("ld.param", &self.results(id), Some(bytes), self.in_param(buffer, operands));
            }
            Operation::StoreParam { buffer, bytes } => {
                self.store_lanes("st.param", &operands[2..], Some(bytes), self.in_param(buffer, operands));
            }
            Operation::Call { is_direct } => self.call_declared(id, operands[0], is_direct),
            _ => {
                let (_, name, layout) = self.declared(id).expect("what is left is a declaration");
                self.put_text(escaped(layout.declaration(&name)) + ";", []);
            }
        }
    }

    fn in_param(&self, buffer: Buffer, operands: &[NodeId]) -> Place {
        let [number, offset] = [0, 1].map(|index| self.dag.constant(operands[index]).unwrap_or_default());
        Place { space: "", base: literal(buffer.name(number)), offset: offset as i32 }
    }

    fn declared(&self, id: NodeId) -> Option<(Buffer, String, Layout)> {
        let (Operation::DeclareParam { buffer, align }, &[number, size]) = node::view(self.dag, id)? else {
            return None;
        };
        Some((
            buffer,
            buffer.name(self.dag.constant(number)?),
            Layout { size: self.dag.constant(size)? as u32, align },
        ))
    }

    fn call_declared(&mut self, id: NodeId, callee: NodeId, is_direct: bool) {
        let earlier = std::iter::successors(Some(id), |&node| self.dag.chain(node));
        let scope = earlier.take_while(|&node| !matches!(self.dag[node], Node::CallStart { .. }));
        let mut declared: Vec<_> = scope.filter_map(|node| self.declared(node)).collect();
        declared.reverse();
        let list = |wanted: Buffer, show: fn(&str, Layout) -> String| {
            let items = declared.iter().filter(|(buffer, ..)| *buffer == wanted);
            items.map(|(_, name, layout)| escaped(show(name, *layout))).collect::<Vec<_>>().join(", ")
        };
        let [returned, arguments] =
            [Buffer::Returned, Buffer::Argument].map(|it| list(it, |name, _| name.into()));
        let returned = if returned.is_empty() { returned } else { format!("({returned}), ") };
        if let (true, Node::Address { base, .. }) = (is_direct, self.dag[callee]) {
            let callee = base.callee().map(Operand::Symbol);
            return self.put_text(format!("call.uni {returned}$0, ({arguments});"), callee);
        }
        // Lanes may have different callees, so this call is not uniform.
        let [result, params] =
            [Buffer::Returned, Buffer::Argument].map(|it| list(it, |_, layout| layout.declaration("_")));
        let callee = self.register(callee);
        self.put_text(format!("$$prototype: .callprototype ({result}) _ ({params});"), []);
        self.put_text(format!("call {returned}$0, ({arguments}), $$prototype;"), [callee]);
    }
}
