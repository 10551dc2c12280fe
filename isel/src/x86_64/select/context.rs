//! The pinned context register, which an address uses in place while it still holds the value that was read.

use super::Selector;
use crate::dag::{Node, NodeId};
use crate::machine::TargetNode;
use crate::x86_64::X86Node;
use crate::x86_64::inst::{Address, Base, Inst, Size};

/// How many writes may lie between a read of the register and a use that needs no copy.
const MOST_WRITES: usize = 32;

impl Selector<'_> {
    pub(super) fn copy_context(&mut self, id: NodeId) {
        let dst = self.def(id);
        self.emit(Inst::Lea { size: Size::Qword, dst, address: Address::new(Base::Context, 0) });
    }

    pub(super) fn set_context(&mut self, value: NodeId) {
        let src = self.reg(value);
        self.emit(Inst::SetContext { src });
    }

    /// Whether a node is a read of the register, which has not changed since.
    pub(super) fn is_context(&self, id: NodeId) -> bool {
        self.dag[id] == Node::Target(TargetNode::X86(X86Node::Context)) && self.keeps_context_since(id)
    }

    fn keeps_context_since(&self, read: NodeId) -> bool {
        if !self.frame().makes_calls && !self.frame().sets_context {
            return true;
        }
        let may_change = |write| {
            matches!(
                self.dag[write],
                Node::Call { .. } | Node::Target(TargetNode::X86(X86Node::SetContext { .. }))
            )
        };
        let mut between = self.earlier_writes().take_while(|&write| write > read);
        self.is_local(read) && !between.by_ref().take(MOST_WRITES).any(may_change) && between.next().is_none()
    }
}
