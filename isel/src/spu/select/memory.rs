//! The address forms of a quadword: absolute, displacement and indexed. The last four bits are ignored.

use sedge_isa::spu::Immediate;
use sedge_isa::spu::Opcode::{self, *};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::dag::NodeId;
use crate::mir::op::Arg::{self, Frame, Imm, Symbol, Use};
use crate::spu::QUAD_BYTES;

impl Selector<'_> {
    pub(super) fn load(&mut self, id: NodeId, address: NodeId) {
        let (opcode, place) = self.address_form(address, [Lqa, Lqd, Lqx]);
        self.define(id, opcode, place);
    }

    pub(super) fn store(&mut self, address: NodeId, value: NodeId) {
        let value = Use(self.reg(value));
        let (opcode, place) = self.address_form(address, [Stqa, Stqd, Stqx]);
        self.op(opcode, [value].into_iter().chain(place));
    }

    fn address_form(&mut self, address: NodeId, forms: [Opcode; 3]) -> (Opcode, SmallVec<[Arg; 2]>) {
        let [absolute, displaced, indexed] = forms;
        match self.in_frame(address, 0).or(self.immediate(address)) {
            Some(Frame(region, offset)) => {
                return (displaced, smallvec![Frame(region, offset & -(QUAD_BYTES as i32))]);
            }
            Some(place @ Symbol(callee, offset)) if self.is_in_store(callee, offset) => {
                return (absolute, smallvec![place]);
            }
            Some(place @ Imm(number)) if Immediate::Address.holds(number) => {
                return (absolute, smallvec![place]);
            }
            _ => {}
        }
        match (self.base_and_offset(address), self.sum(address)) {
            ((base, offset), _) if base != address && Immediate::Displacement.holds(offset) => {
                (displaced, smallvec![Imm(offset), Use(self.reg(base))])
            }
            // A small constant is cheaper to add than to hold.
            (_, Some((base, index)))
                if !self.number(index).is_some_and(|it| Immediate::Signed10.holds(it)) =>
            {
                (indexed, smallvec![Use(self.reg(base)), Use(self.reg(index))])
            }
            _ => (displaced, smallvec![Imm(0), Use(self.reg(address))]),
        }
    }
}
