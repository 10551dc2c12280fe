//! PTX's instructions over virtual registers. All but the jumps are text with holes for their operands.

use sedge_ir::{AssemblyPiece, TrapCode, Type, assembly_pieces};

use crate::Callee;
use crate::mir::{BlockId, ClobberSet, Constraint, JumpTable, MachineInst, RegClass, Role, VReg};

/// The type and the prefix of the registers of each class. Floats share those of the integers.
pub const CLASSES: [(&str, &str); 4] = [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd")];

pub fn class(ty: Type) -> RegClass {
    RegClass((ty.bits() / u8::BITS).checked_ilog2().unwrap_or(0) as u8)
}

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    /// `$0` stands for the first operand, as in inline assembly.
    Text { text: String, operands: Vec<Operand> },
    OpenScope,
    CloseScope,
    Jump { target: BlockId },
    Branch { predicate: VReg, if_true: BlockId, if_false: BlockId },
    JumpTable { table: JumpTable, index: VReg },
    Trap { predicate: Option<VReg>, code: TrapCode, position: u32 },
}

#[derive(Clone, Debug)]
pub enum Operand {
    Register(VReg),
    /// A number, or a name that the function has declared.
    Literal(String),
    Symbol(Callee),
}

/// There is no allocator to tell.
impl MachineInst for Inst {
    fn visit_operands(&mut self, _: &mut impl FnMut(&mut VReg, Role, Constraint)) {}

    fn clobbers(&self) -> ClobberSet {
        ClobberSet::NONE
    }

    fn text(&self, callee_name: &dyn Fn(Callee) -> String) -> Option<String> {
        let Inst::Text { text, operands } = self else { return None };
        let filled = assembly_pieces(text).map(|piece| match piece {
            AssemblyPiece::Text(text) => text.to_owned(),
            AssemblyPiece::Operand(index) => match &operands[index] {
                Operand::Register(vreg) => vreg.to_string(),
                Operand::Literal(text) => text.clone(),
                Operand::Symbol(callee) => callee_name(*callee),
            },
            AssemblyPiece::Stray => unreachable!("the text is verified"),
        });
        Some(filled.collect())
    }
}
