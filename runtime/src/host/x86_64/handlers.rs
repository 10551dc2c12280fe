//! The ways out of compiled code. Each handler gives Rust the registers of its caller.

use std::arch::naked_asm;
use std::mem::offset_of;

use crate::Slot;
use crate::cleanup::{self, Cleanup};
use crate::frames::Activation;
use crate::interrupt::{self, INTERRUPTED};
use crate::outside::{self, HostFunction};
use crate::stop::{self, Stop};
use crate::thread::Thread;

/// The addresses that compiled code calls.
pub struct Handlers;

impl Handlers {
    /// `extern "C" fn(code: u32, position: u32, stack_pointer: usize) -> !`, which stops with [`Stop::Trap`].
    /// The stack pointer is the one that the caller's frame rule goes by.
    pub fn trap() -> usize {
        trap as *const () as usize
    }

    /// For a failed check of the stack. The caller pushes the pointer that it tested, which its frame rule goes by,
    /// and then a position. If the code can go on, this pops them and changes no register but the flags.
    pub fn poll() -> usize {
        poll as *const () as usize
    }

    /// `extern "C" fn(usize, usize, usize, HostFunction)`, which stops for the reason that the function gives.
    pub fn call_host() -> usize {
        call_host as *const () as usize
    }

    /// `extern "C" fn(*mut Cleanup) -> u32`, which gives 0. Until the clean-up is left, a stop makes it return
    /// again with 1.
    pub fn enter_cleanup() -> usize {
        enter_cleanup as *const () as usize
    }

    /// `extern "C" fn(*mut Cleanup)`, for the one that was entered last.
    pub fn leave_cleanup() -> usize {
        leave_cleanup as *const () as usize
    }

    /// `extern "C" fn(*mut Cleanup) -> !`, which has the stop that began the clean-up go on.
    pub fn resume() -> usize {
        resume as *const () as usize
    }

    /// `extern "C" fn(*mut Cleanup)`, which drops any stop that began the clean-up.
    pub fn forget_stop() -> usize {
        cleanup::forget_stop as *const () as usize
    }
}

/// The activation of a handler's caller, from where the return address is.
///
/// # Safety
/// That must be on the live stack.
unsafe fn caller(return_address: *const usize, frame_pointer: usize) -> Activation {
    // SAFETY: the caller promises it.
    let resume_at = unsafe { *return_address };
    Activation { resume_at, stack_pointer: return_address.addr() + size_of::<usize>(), frame_pointer }
}

#[unsafe(naked)]
unsafe extern "C" fn trap() -> ! {
    unsafe extern "C" fn body(
        code: u32,
        position: u32,
        stack_pointer: usize,
        resume_at: usize,
        frame_pointer: usize,
    ) -> ! {
        let activation = Activation { resume_at, stack_pointer, frame_pointer };
        // SAFETY: these are the registers of the handler's caller.
        unsafe { stop::begin(Stop::Trap { code }, Some(position), activation) }
    }
    naked_asm!("mov rcx, [rsp]", "mov r8, rbp", "jmp {}", sym body)
}

#[unsafe(naked)]
unsafe extern "C" fn call_host() {
    unsafe extern "C" fn body(
        a: usize,
        b: usize,
        c: usize,
        function: HostFunction,
        at: *const usize,
        rbp: usize,
    ) {
        // SAFETY: these are the registers of the handler's caller, who vouches for the function.
        unsafe { outside::call(function, [a, b, c], caller(at, rbp)) }
    }
    naked_asm!("mov r8, rsp", "mov r9, rbp", "jmp {}", sym body)
}

#[unsafe(naked)]
unsafe extern "C" fn resume() -> ! {
    unsafe extern "C" fn body(record: usize, at: *const usize, rbp: usize) -> ! {
        // SAFETY: these are the registers of the handler's caller.
        unsafe { cleanup::resume(record, caller(at, rbp)) }
    }
    naked_asm!("mov rsi, rsp", "mov rdx, rbp", "jmp {}", sym body)
}

/// Calls `{body}` with `r11`, the address of the return address, and the caller's `rbp`. It keeps every register
/// that compiled code uses but the flags, and `r10`, which gets the result.
macro_rules! call_keeping_registers {
    () => {
        r"push rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbp, 0
        mov rbp, rsp; .cfi_def_cfa_register rbp
        .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r11
            push \register
        .endr
        sub rsp, 16 * 16; and rsp, -16
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps [rsp + 16 * \n], xmm\n
        .endr
        mov rdi, r11; lea rsi, [rbp + 8]; mov rdx, [rbp]
        call {body}
        mov r10, rax
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps xmm\n, [rsp + 16 * \n]
        .endr
        lea rsp, [rbp - 8 * 8]
        .irp register, r11, r9, r8, rdi, rsi, rdx, rcx, rax
            pop \register
        .endr
        pop rbp; .cfi_def_cfa_register rsp; .cfi_adjust_cfa_offset -8; .cfi_restore rbp"
    };
}

/// Stands in for the target of the slot in `r11`, and jumps there once it can.
#[unsafe(naked)]
pub unsafe extern "C" fn settle() {
    unsafe extern "C" fn body(slot: &Slot, at: *const usize, rbp: usize) -> usize {
        // SAFETY: these are the registers of the handler's caller.
        slot.settle().unwrap_or_else(|stop| unsafe { stop::begin(stop, None, caller(at, rbp)) })
    }
    naked_asm!(".cfi_startproc", call_keeping_registers!(), "jmp r10", ".cfi_endproc", body = sym body)
}

/// What is on the stack once [`poll`] has saved `r10`.
#[repr(C)]
struct Check {
    r10: usize,
    resume_at: usize,
    position: u32,
    tested: usize,
}

/// On a stack below the thread's own every check fails, so that case has a short way.
#[unsafe(naked)]
unsafe extern "C" fn poll() {
    unsafe extern "C" fn body(_: usize, check: &Check, frame_pointer: usize) {
        let activation =
            Activation { resume_at: check.resume_at, stack_pointer: check.tested, frame_pointer };
        // SAFETY: these are the registers of the handler's caller.
        unsafe { interrupt::failed_check(check.position, activation) }
    }
    naked_asm!(
        ".cfi_startproc",
        "push r10; .cfi_adjust_cfa_offset 8",
        "mov r10, [rip + sedge_thread@gottpoff]",
        "cmp qword ptr fs:[r10], {interrupted}; je 2f",
        "cmp rsp, fs:[r10 + {floor}]; jb 3f",
        "2:",
        call_keeping_registers!(),
        "3: pop r10; .cfi_adjust_cfa_offset -8",
        "ret 16",
        ".cfi_endproc",
        interrupted = const INTERRUPTED as isize,
        floor = const offset_of!(Thread, floor),
        body = sym body,
    )
}

/// `rbx`, `rbp`, `r12` to `r15`, `rsp`, and where to go on.
#[repr(C)]
pub struct SavedRegisters([usize; 8]);

#[unsafe(naked)]
unsafe extern "C" fn enter_cleanup() {
    naked_asm!(
        "mov rax, [rip + sedge_thread@gottpoff]",
        "mov rcx, fs:[rax + {innermost}]; mov [rdi + {outer}], rcx",
        "mov fs:[rax + {innermost}], rdi",
        "add rdi, {registers}",
        "mov [rdi], rbx; mov [rdi + 8], rbp",
        "mov [rdi + 16], r12; mov [rdi + 24], r13; mov [rdi + 32], r14; mov [rdi + 40], r15",
        "lea rcx, [rsp + 8]; mov [rdi + 48], rcx",
        "mov rcx, [rsp]; mov [rdi + 56], rcx",
        "xor eax, eax",
        "ret",
        innermost = const offset_of!(Thread, innermost_cleanup),
        outer = const offset_of!(Cleanup, outer),
        registers = const offset_of!(Cleanup, registers),
    )
}

extern "C" fn leave_cleanup(record: &Cleanup) {
    Thread::current().innermost_cleanup.set(record.outer);
}

/// # Safety
/// The frame that saved them must be live, and no frame within it may own anything.
#[unsafe(naked)]
pub unsafe extern "C" fn return_again(registers: &SavedRegisters) -> ! {
    naked_asm!(
        "mov rbx, [rdi]; mov rbp, [rdi + 8]",
        "mov r12, [rdi + 16]; mov r13, [rdi + 24]; mov r14, [rdi + 32]; mov r15, [rdi + 40]",
        "mov rsp, [rdi + 48]",
        "mov eax, 1",
        "jmp [rdi + 56]",
    )
}
