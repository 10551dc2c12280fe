//! The DAG nodes that only one target has. Each target's own are in its folder.

use std::fmt;

use crate::dag::{Dag, Effect, NodeId};

/// What the shared passes ask of one target's nodes.
pub trait OwnNode: fmt::Display {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId));

    fn effect(&self) -> Effect {
        Effect::None
    }

    /// Whether two nodes differ only in which list holds their operands. It may miss some that do.
    fn is_twin_of(&self, _other: &Self, _dag: &Dag) -> bool {
        false
    }
}

/// A row has a target's Cargo feature, the word that its nodes are shown under, and their type.
macro_rules! target_nodes {
    ($($feature:literal, $prefix:literal => $variant:ident($node:ty),)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TargetNode {
            $(#[cfg(feature = $feature)] $variant($node),)*
        }

        impl TargetNode {
            pub fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
                match *self {
                    $(#[cfg(feature = $feature)] Self::$variant(node) => node.visit_operands(dag, visit),)*
                }
            }

            pub fn effect(&self) -> Effect {
                match *self {
                    $(#[cfg(feature = $feature)] Self::$variant(node) => node.effect(),)*
                }
            }

            pub fn is_twin_of(&self, other: &TargetNode, dag: &Dag) -> bool {
                match (self, other) {
                    $(#[cfg(feature = $feature)] (Self::$variant(a), Self::$variant(b)) => a.is_twin_of(b, dag),)*
                    _ => false,
                }
            }
        }

        impl fmt::Display for TargetNode {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(#[cfg(feature = $feature)] Self::$variant(node) => write!(f, "{}.{node}", $prefix),)*
                }
            }
        }
    };
}

target_nodes! {
    "x86_64", "x86" => X86(crate::x86_64::X86Node),
    "aarch64", "aarch64" => AArch64(crate::aarch64::AArch64Node),
    "hexagon", "hexagon" => Hexagon(crate::hexagon::HexagonNode),
    "xcore", "xcore" => XCore(crate::xcore::XCoreNode),
    "spu", "spu" => Spu(crate::spu::SpuNode),
    "ptx", "ptx" => Ptx(crate::ptx::PtxNode),
}
