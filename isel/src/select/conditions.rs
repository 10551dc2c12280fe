//! Truth values on a target with condition registers.
//!
//! A user may ask for a node as 0 or 1 in a general register, or as a condition, and the node's rule
//! makes whichever were asked for.

use cranelift_entity::EntityRef;

use super::{Select, Selector};
use crate::dag::{Node, NodeId};
use crate::mir::{VReg, VRegData};

impl<T: Select> Selector<'_, T> {
    /// Asks for a node as a condition.
    pub fn condition_reg(&mut self, id: NodeId) -> VReg {
        self.wanted_condition(id).unwrap_or_else(|| {
            let vreg = self.temp_condition();
            self.context.conditions[id.index()] = vreg.into();
            vreg
        })
    }

    /// The condition register that a node's rule must define, if one was asked for.
    #[inline]
    pub fn wanted_condition(&self, id: NodeId) -> Option<VReg> {
        T::CONDITIONS.and_then(|_| self.context.conditions[id.index()].expand())
    }

    pub fn temp_condition(&mut self) -> VReg {
        self.new_condition(false)
    }

    /// A register for a condition that is always true or always false.
    pub fn constant_condition(&mut self) -> VReg {
        self.new_condition(true)
    }

    fn new_condition(&mut self, is_constant: bool) -> VReg {
        let class = T::CONDITIONS.expect("the target has condition registers");
        self.out.body.vregs.push(VRegData { class, is_constant })
    }

    /// Whether a node is a block's parameter that arrives as a condition.
    #[inline]
    pub fn is_condition_param(&self, id: NodeId) -> bool {
        T::CONDITIONS.is_some() && matches!(self.dag[id], Node::Param(_)) && self.known(id).is_boolean()
    }

    /// The register that such a parameter arrives in. Its rule runs if it is also wanted as a number.
    pub(super) fn receive_condition(&mut self, param: NodeId) -> VReg {
        let vreg = self.condition_reg(param);
        if self.is_needed(param) {
            self.select_node(param);
        }
        vreg
    }
}
