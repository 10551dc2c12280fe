//! The instructions that belong to no family and have no formula.

use sedge_isa::hexagon::Opcode::*;
use sedge_isa::hexagon::control;

use super::flow;
use super::state::Running;
use crate::processor::Exception;

/// The operand of `trap0` that asks for a system call.
const SYSTEM_CALL: i32 = 1;

const CACHE_LINE_BYTES: i32 = 32;

pub fn instruction(running: &Running) {
    let state = running.state;
    let raise = |exception| state.operations.raise(state.always.handle, exception);
    match running.instruction.opcode {
        S2_allocframe => flow::push_frame(running),
        L2_deallocframe => drop(flow::pop_frame(running)),
        J2_loop0i | J2_loop0r => flow::start_inner_loop(running, 0),
        J2_ploop1si | J2_ploop1sr => flow::start_inner_loop(running, 1),
        J2_ploop2si | J2_ploop2sr => flow::start_inner_loop(running, 2),
        J2_ploop3si | J2_ploop3sr => flow::start_inner_loop(running, 3),
        J2_loop1i | J2_loop1r => flow::start_loop(running, control::SA1),
        J2_trap0 if running.number(0) == SYSTEM_CALL => state.operations.system_call(),
        J2_trap0 => raise(Exception::Trap(running.number(0) as u32)),
        Y2_dczeroa => {
            let line = running.get(0) & -CACHE_LINE_BYTES;
            for offset in (0..CACHE_LINE_BYTES).step_by(8) {
                state.store(running.place(line + offset, 8), state.value(0));
            }
        }
        // A jump is where changed code is noticed.
        Y2_isync => state.operations.jump(state.always.handle, state.value(state.next as i32).handle),
        // There is one thread, and no cache that a guest can observe.
        A2_nop | J2_pause | Y2_barrier | Y2_syncht | Y4_trace | Y6_diag | Y6_diag0 | Y6_diag1 => {}
        Y2_icinva | Y2_dccleana | Y2_dccleaninva | Y2_dcinva | Y2_dcfetchbo | Y4_l2fetch | Y5_l2fetch => {}
        J2_trap1 => raise(Exception::Unsupported("a hypervisor")),
        Y2_break => raise(Exception::Unsupported("a hardware debugger")),
        // Only `memcpy` comes here. QEMU lacks it too, so nothing could check a guess at its meaning.
        _ => raise(Exception::Unsupported("this instruction")),
    }
}
