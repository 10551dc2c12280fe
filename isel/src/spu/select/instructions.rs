//! One instruction on nodes, in its immediate form if an operand allows.

use sedge_isa::spu::Opcode::{self, *};
use sedge_isa::spu::Operand;

use super::Selector;
use crate::dag::NodeId;
use crate::mir::op::Arg::{Def, Imm, Update, Use};
use crate::spu::constants::Quad;
use crate::spu::node::source;

/// The forms whose immediate takes the place of rb, each with the width of the lanes that it fills.
fn immediate_forms(opcode: Opcode) -> &'static [(Opcode, u32)] {
    match opcode {
        And => &[(Andi, 32), (Andhi, 16), (Andbi, 8)],
        Or => &[(Ori, 32), (Orhi, 16), (Orbi, 8)],
        Xor => &[(Xori, 32), (Xorhi, 16), (Xorbi, 8)],
        A => &[(Ai, 32)],
        Ah => &[(Ahi, 16)],
        Sf => &[(Sfi, 32)],
        Sfh => &[(Sfhi, 16)],
        Mpy => &[(Mpyi, 32)],
        Mpyu => &[(Mpyui, 32)],
        Shl => &[(Shli, 32)],
        Shlh => &[(Shlhi, 16)],
        Rot => &[(Roti, 32)],
        Roth => &[(Rothi, 16)],
        Rotm => &[(Rotmi, 32)],
        Rothm => &[(Rothmi, 16)],
        Rotma => &[(Rotmai, 32)],
        Rotmah => &[(Rotmahi, 16)],
        Shlqbi => &[(Shlqbii, 32)],
        Shlqby => &[(Shlqbyi, 32)],
        Rotqby => &[(Rotqbyi, 32)],
        Rotqmbi => &[(Rotqmbii, 32)],
        Rotqmby => &[(Rotqmbyi, 32)],
        Ceq => &[(Ceqi, 32)],
        Ceqh => &[(Ceqhi, 16)],
        Ceqb => &[(Ceqbi, 8)],
        Cgt => &[(Cgti, 32)],
        Cgth => &[(Cgthi, 16)],
        Cgtb => &[(Cgtbi, 8)],
        Clgt => &[(Clgti, 32)],
        Clgth => &[(Clgthi, 16)],
        Clgtb => &[(Clgtbi, 8)],
        _ => &[],
    }
}

/// The form of an instruction that has a constant in place of rb, and its immediate.
pub fn immediate_form(opcode: Opcode, constant: Quad) -> Option<(Opcode, i32)> {
    immediate_forms(opcode).iter().find_map(|&(form, lane_bits)| {
        let value = constant.in_every_lane(lane_bits)? as i32;
        // Assemblers let any count pass where only its low bits matter, but would print it otherwise.
        let is_short = i8::try_from(value).is_ok_and(|it| it.checked_mul(2).is_some());
        let kind = form.row().immediate?;
        (kind.holds(value) && (is_short || !kind.holds(i32::MAX))).then_some((form, value))
    })
}

impl Selector<'_> {
    pub(super) fn quad(&self, id: NodeId) -> Option<Quad> {
        Quad::of(self.dag, source(self.dag, id))
    }

    /// The operands are as for [`Operation::Instruction`](crate::spu::node::Operation::Instruction).
    pub(super) fn instruction(&mut self, id: NodeId, opcode: Opcode, operands: &[NodeId]) {
        if let &[first, second] = operands {
            let commutes = matches!(opcode, And | Or | Xor | A | Ah | Mpy | Mpyu | Ceq | Ceqh | Ceqb);
            let orders = [Some((first, second)), commutes.then_some((second, first))];
            for (register, constant) in orders.into_iter().flatten() {
                if let Some((form, value)) = self.quad(constant).and_then(|it| immediate_form(opcode, it)) {
                    return self.with(id, form, register, value);
                }
            }
        }
        let (mut args, mut inputs) = (Vec::new(), operands.iter().copied());
        let mut next = || inputs.next().expect("a node for each operand");
        for operand in opcode.row().operands {
            match operand {
                Operand::Ignored => {}
                Operand::Out => args.push(Def(self.def(id))),
                Operand::InOut => {
                    args.push(Update {
                        dst: self.def(id),
                        src: self.local_reg(operands[operands.len() - 1]),
                    });
                }
                Operand::In | Operand::Ra | Operand::Rb | Operand::Rc => args.push(Use(self.reg(next()))),
                Operand::Value(_) | Operand::Indexed(_) => {
                    args.push(Imm(self.number(next()).expect("an immediate is a constant")));
                    args.extend(matches!(operand, Operand::Indexed(_)).then(|| Use(self.reg(next()))));
                }
            }
        }
        self.op(opcode, args);
    }
}
