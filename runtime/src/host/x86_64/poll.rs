//! The handler for a failed check of the stack pointer. It lets code on another stack go on.

use std::arch::naked_asm;

const STACK_OVERFLOW: u32 = 3;

pub fn poll_handler() -> usize {
    handler as *const () as usize
}

/// Above the return address are the position and the pointer that was tested.
#[unsafe(naked)]
unsafe extern "C" fn handler() {
    naked_asm!(
        "push rax",
        "mov rax, [rip + sedge_stack_limit@gottpoff]",
        "cmp rsp, fs:[rax + 8]",
        "pop rax",
        "jae 2f",
        "ret 16",
        "2: mov rbx, rsp",
        "and rsp, -16",
        "call {trap_handler}",
        "mov edi, {code}",
        "mov esi, [rbx + 8]",
        "mov rdx, [rbx + 16]",
        "push qword ptr [rbx]",
        "jmp rax",
        trap_handler = sym trap_handler,
        code = const STACK_OVERFLOW,
    )
}

extern "C" fn trap_handler() -> usize {
    super::trap_handler()
}
