//! Instructions that lowering has chosen.

use sedge_isa::hexagon::Opcode::C2_tfrpr;
use sedge_isa::hexagon::{Kind, Operand};

use super::Selector;
use crate::dag::NodeId;
use crate::hexagon::HexagonNode;
use crate::hexagon::inst::{Inst, Op};
use crate::hexagon::intrinsics::is_predicate;
use crate::mir::VReg;
use crate::mir::op::Arg::*;

impl Selector<'_> {
    pub(super) fn named(&mut self, id: NodeId, HexagonNode { opcode, result, operands }: HexagonNode) {
        let gives_predicate = is_predicate(self.dag, id);
        let own = if gives_predicate { self.condition_reg(id) } else { self.def(id) };
        let mut inputs = self.dag.list(operands).iter().copied();
        let mut input = || inputs.next().expect("a node for each operand that is read");
        let mut op = Op::new(opcode, []);
        for (&Operand { kind, is_read, is_written, .. }, index) in opcode.row().operands().iter().zip(0..) {
            let dst = is_written.then(|| if index == result { own } else { self.register_for(kind) });
            op.args.push(match (dst, kind) {
                (Some(dst), Kind::Predicate) if is_read => Update { dst, src: self.whole_predicate(input()) },
                (Some(dst), _) if is_read => Update { dst, src: self.local_reg(input()) },
                (Some(dst), _) => Def(dst),
                (None, Kind::Immediate(_)) => {
                    self.immediate(input()).expect("lowering has made it a constant")
                }
                (None, Kind::Predicate) => Use(self.whole_predicate(input())),
                (None, _) => self.any(input()),
            });
        }
        self.emit(Inst::Op(op));
        if gives_predicate && self.is_needed(id) {
            self.define(id, C2_tfrpr, [Use(own)]);
        }
    }

    /// The eight bits of another instruction's predicate, or a truth value in all of them.
    fn whole_predicate(&mut self, id: NodeId) -> VReg {
        if is_predicate(self.dag, id) { self.condition_reg(id) } else { self.predicate(id) }
    }
}
