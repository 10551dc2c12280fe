//! Builds bodies by hand, and describes the register files that tests allocate for.

use sedge_ir::Align;
use sedge_ir::graph::Dominators;

use crate::mir::*;

pub const CALL: ClobberSet = ClobberSet(1);
pub const WORD: RegClass = RegClass(0);

const fn run<const N: usize>(first: u8, step: u8) -> [PReg; N] {
    let (mut regs, mut index) = ([PReg(0); N], 0);
    while index < N {
        regs[index] = PReg(first + step * index as u8);
        index += 1;
    }
    regs
}

const fn class(order: &'static [PReg], units: u8, bytes: u64) -> ClassInfo {
    ClassInfo { order, units, spill_size: Align::dividing(bytes) }
}

/// Five registers, and a sixth that only fixed operands use.
pub static TINY: RegisterFile = RegisterFile {
    classes: &[class(&run::<5>(0, 1), 1, 4)],
    callee_saved: RegSet(0b1_1100),
    clobber_sets: &[RegSet::EMPTY, RegSet(0b10_0011), RegSet(0b10)],
    takes_turns: false,
};

/// Like x86-64: two classes of different sizes share the vector registers, and calls destroy them all.
pub static TWO_BANKS: RegisterFile = RegisterFile {
    classes: &[
        class(&run::<14>(0, 1), 1, 8),
        class(&run::<16>(16, 1), 1, 8),
        class(&run::<16>(16, 1), 1, 16),
    ],
    callee_saved: RegSet(0x3e00),
    clobber_sets: &[RegSet::EMPTY, RegSet(0xffff_01ff), RegSet(0b101)],
    takes_turns: false,
};

/// Like Hexagon: pairs share units with single registers, and there are few predicates.
pub static PAIRS: RegisterFile = RegisterFile {
    classes: &[class(&run::<14>(0, 1), 1, 4), class(&run::<7>(0, 2), 2, 8), class(&run::<4>(32, 1), 1, 4)],
    callee_saved: RegSet(0x3fe0),
    clobber_sets: &[RegSet::EMPTY, RegSet(0x3_0000_001f), RegSet(0b100)],
    takes_turns: true,
};

pub static WIDE: RegisterFile = RegisterFile {
    classes: &[class(&run::<126>(2, 1), 1, 16)],
    callee_saved: RegSet(u128::MAX << 80),
    clobber_sets: &[RegSet::EMPTY, RegSet(!(u128::MAX << 80)), RegSet(1 << 127)],
    takes_turns: false,
};

pub fn def(vreg: VReg) -> Operand {
    Operand { vreg, role: Role::Def, constraint: Constraint::Register }
}

pub fn read(vreg: VReg) -> Operand {
    Operand { role: Role::Use, ..def(vreg) }
}

pub fn late(vreg: VReg) -> Operand {
    Operand { role: Role::LateUse, ..def(vreg) }
}

pub fn tied(operand: Operand) -> Operand {
    Operand { constraint: Constraint::Tied, ..operand }
}

pub fn fixed(operand: Operand, reg: u8) -> Operand {
    Operand { constraint: Constraint::Fixed(PReg(reg)), ..operand }
}

/// Blocks are added in order.
#[derive(Default)]
pub struct Builder {
    pub body: Body,
}

impl Builder {
    pub fn vreg(&mut self, class: RegClass) -> VReg {
        self.body.vregs.push(VRegData { class, is_constant: false })
    }

    pub fn words<const N: usize>(&mut self) -> [VReg; N] {
        std::array::from_fn(|_| self.vreg(WORD))
    }

    pub fn constant(&mut self, class: RegClass) -> VReg {
        let vreg = self.body.vregs.push(VRegData { class, is_constant: true });
        self.inst(&[def(vreg)]);
        vreg
    }

    pub fn block(&mut self, frequency: f32, params: &[VReg]) {
        let (start, params) = (self.body.insts.len() as u32, self.edge_regs(params));
        self.body.blocks.push(MachineBlock { insts: start..start, params, frequency, ..Default::default() });
    }

    pub fn inst(&mut self, operands: &[Operand]) {
        self.clobbering(operands, ClobberSet::NONE);
    }

    pub fn clobbering(&mut self, operands: &[Operand], clobbers: ClobberSet) {
        let start = self.body.operands.len() as u32;
        self.body.operands.extend(operands);
        self.body.insts.push(InstShape { operands: start..self.body.operands.len() as u32, clobbers });
        self.body.blocks.last_mut().unwrap().insts.end += 1;
    }

    pub fn jump(&mut self, target: BlockId, args: &[VReg]) {
        self.branch(&[], &[target]);
        self.body.blocks.last_mut().unwrap().args = self.edge_regs(args);
    }

    pub fn branch(&mut self, operands: &[Operand], targets: &[BlockId]) {
        self.inst(operands);
        self.body.successors.push(targets.iter().copied());
    }

    fn edge_regs(&mut self, vregs: &[VReg]) -> std::ops::Range<u32> {
        let start = self.body.edge_regs.len() as u32;
        self.body.edge_regs.extend(vregs);
        start..self.body.edge_regs.len() as u32
    }

    pub fn finish(self) -> Body {
        let mut body = self.body;
        body.predecessors.reverse_of(&body.successors);
        let mut dominators = Dominators::default();
        dominators.compute(&body.successors, &body.predecessors);
        // Outer loops come first, and inner ones overwrite them.
        for header in 0..body.blocks.len() as BlockId {
            let mut waiting = body.predecessors.targets(header).to_vec();
            waiting.retain(|&from| dominators.dominates(header, from));
            if !waiting.is_empty() {
                let data = &mut body.blocks[header as usize];
                data.outer_loop = data.loop_header.replace(header);
            }
            while let Some(block) = waiting.pop() {
                if body.blocks[block as usize].loop_header.replace(header) != Some(header) {
                    waiting.extend(body.predecessors.targets(block));
                }
            }
        }
        body
    }
}
