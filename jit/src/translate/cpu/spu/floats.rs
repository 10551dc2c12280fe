//! The SPU's floats. They are left to the interpreter's own routines, but for the shortcuts of sums and products.

use std::mem::offset_of;

use sedge_emulators::spu::meanings::{Words, floats};
use sedge_emulators::spu::{Core, Routine};
use sedge_ir::{BinaryOp, InstData, IntCond, Value};
use sedge_isa::spu::QUADWORD_BYTES;

use super::vectors::{Emitting, Quadword, WORDS};
use crate::translate::cpu::path::Path;
use crate::translate::draft::has_fused_multiply_add;

pub fn compute<'e, 'p>(
    vectors: Emitting<'e, 'p>,
    routine: Routine,
    operands: [Words<Emitting<'e, 'p>>; 3],
) -> Quadword {
    let core = vectors.0.borrow().frame.core;
    let status = vectors.0.borrow_mut().draft.load_at(WORDS, core, offset_of!(Core, status) as u32);
    let status = Words { vectors, quadword: Quadword::Computed(status) };
    let shortcut = has_fused_multiply_add().then(|| floats::shortcut(routine, operands, status)).flatten();
    let value = |words: Words<Emitting<'e, 'p>>| vectors.value(words.quadword, WORDS);
    let (shortcut, operands) = (shortcut.map(|it| [it.result, it.doubts].map(value)), operands.map(value));
    let path = &mut *vectors.0.borrow_mut();
    let Some([result, doubts]) = shortcut else {
        // No vector register outlives a call.
        path.state.registers.release(path.draft);
        return Quadword::Computed(call(path, routine, operands));
    };

    let draft = &mut *path.draft;
    let [slow, done] = [(); 2].map(|()| draft.add_block());
    let lanes = draft.compare_with(IntCond::Eq, doubts, 0);
    let (is_right, if_true) = (draft.reduce(BinaryOp::And, lanes), draft.edge(done, &[result]));
    draft
        .append(InstData::Branch { cond: is_right, if_true, if_false: slow.into(), likely: Some(true) }, &[]);
    draft.enter(slow);
    let result = call(path, routine, operands);
    let edge = path.draft.edge(done, &[result]);
    path.draft.jump(edge);
    path.draft.enter(done);
    Quadword::Computed(path.draft.add_param(done, WORDS))
}

fn call(path: &mut Path<'_>, routine: Routine, operands: [Value; 3]) -> Value {
    extern "C" fn compute(core: &mut Core, routine: &Routine, operands: &mut [[u8; QUADWORD_BYTES]; 3]) {
        core.compute_float(*routine, operands);
    }

    let draft = &mut *path.draft;
    let room = draft.scratch();
    for (operand, offset) in operands.into_iter().zip((0..).step_by(QUADWORD_BYTES)) {
        draft.store_at(operand, room, offset);
    }
    let (callee, routine) = (draft.address(compute as *const ()), draft.keep(routine));
    draft.call_address(callee, &[path.frame.core, routine, room], &[]);
    draft.load_at(WORDS, room, 0)
}
