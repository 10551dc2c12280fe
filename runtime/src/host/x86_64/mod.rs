//! Stubs, and the way into compiled code, for x86-64 with the System V ABI.
//!
//! `r10` and `r11` carry no argument and need not be kept. On the way in they hold the target and its slot.
//! On the way out `r11` holds the reason for stopping, or null.

mod field;
mod handlers;

use std::arch::{asm, naked_asm};
use std::io;
use std::mem::offset_of;
use std::ops::Range;

pub use self::field::Field;
pub use self::handlers::{SavedRegisters, call_host, enter_cleanup, poll, resume, return_again, trap};
use crate::thread::Thread;
use crate::{Arguments, Results, Slot, Stopped};

/// `int3`, which fills freed code.
pub const TRAP_BYTE: u8 = 0xcc;

pub const INTEGER_ARGUMENTS: usize = 6;

/// How far `call` and `jmp` go in each direction, which is across any image.
pub const CALL_REACH: u64 = 2 << 30;

/// `jmp *-14(%rip)`, through the word just before it.
pub const VENEER: [u8; 8] = [0xff, 0x25, 0xf2, 0xff, 0xff, 0xff, TRAP_BYTE, TRAP_BYTE];

#[rustfmt::skip]
pub fn slot_stub(slot: usize) -> Vec<u8> {
    let newest = stack_limit_offset() + offset_of!(Thread, shared.newest) as i32;
    let settle = handlers::settle as *const () as usize;
    let parts: [&[u8]; _] = [
        &[0x49, 0xbb], &slot.to_le_bytes(),                     // movabs $slot, %r11
        &[0x4d, 0x8b, 0x53, offset_of!(Slot, target) as u8],    // mov target(%r11), %r10
        &[0x4d, 0x8b, 0x5b, offset_of!(Slot, birth) as u8],     // mov birth(%r11), %r11
        &[0x64, 0x4c, 0x3b, 0x1c, 0x25], &newest.to_le_bytes(), // cmp %fs:newest, %r11
        &[0x77, 0x03],                                          // ja 1f
        &[0x41, 0xff, 0xe2],                                    // jmp *%r10
        &[0x49, 0xbb], &slot.to_le_bytes(),                     // 1: movabs $slot, %r11
        &[0x49, 0xba], &settle.to_le_bytes(),                   // movabs $settle, %r10
        &[0x41, 0xff, 0xe2],                                    // jmp *%r10
    ];
    parts.concat()
}

/// Instruction fetch sees every store to the same physical page, on all cores.
pub fn publish(_written_at: usize, _code: Range<usize>) -> io::Result<()> {
    Ok(())
}

/// The offset of each thread's stack limit from its thread pointer.
pub fn stack_limit_offset() -> i32 {
    let offset: i64;
    // SAFETY: this reads a word that the loader has filled.
    unsafe { asm!("mov {}, [rip + sedge_thread@gottpoff]", out(reg) offset, options(pure, nomem, nostack)) };
    offset.try_into().expect("thread-local storage is near the thread pointer")
}

#[inline]
pub fn thread() -> *const Thread {
    let thread;
    // SAFETY: this reads a word that the loader has filled, and the thread pointer's copy of itself.
    unsafe {
        asm!(
            "mov {0}, [rip + sedge_thread@gottpoff]",
            "add {0}, fs:[0]",
            out(reg) thread,
            options(readonly, nostack),
        )
    };
    thread
}

/// Reads a word that Rust may take to be uninitialised, or borrowed.
///
/// # Safety
/// It must be mapped.
#[inline]
pub unsafe fn peek(address: usize) -> usize {
    let word;
    // SAFETY: the caller promises it.
    unsafe { asm!("mov {}, [{}]", lateout(reg) word, in(reg) address, options(readonly, nostack)) };
    word
}

/// Without a target, the slot is asked again.
///
/// # Safety
/// As for [`Slot::call`].
#[inline(always)]
pub unsafe fn enter(
    slot: &Slot,
    target: Option<usize>,
    arguments: &Arguments,
) -> Result<Results, Box<Stopped>> {
    let Arguments { integers, floats } = arguments;
    let (integer, float, stopped): (u64, u64, *mut Stopped);
    // SAFETY: the caller vouches for the target. A stop restores only `rbx`, `rbp` and `rsp`, and every
    // other register is declared lost.
    unsafe {
        asm!(
            "call {gate}",
            gate = sym gate,
            in("r10") target.unwrap_or(handlers::settle as *const () as usize),
            inout("r11") std::ptr::from_ref(slot) => stopped,
            in("rdi") integers[0], in("rsi") integers[1], in("rdx") integers[2],
            in("rcx") integers[3], in("r8") integers[4], in("r9") integers[5],
            in("xmm0") floats[0], lateout("xmm0") float, in("xmm1") floats[1], in("xmm2") floats[2],
            in("xmm3") floats[3], in("xmm4") floats[4], in("xmm5") floats[5],
            in("xmm6") floats[6], in("xmm7") floats[7],
            lateout("rax") integer,
            lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
            clobber_abi("C"),
        );
    }
    // SAFETY: `r11` is null, or the box that `leave` was given.
    if stopped.is_null() { Ok(Results { integer, float }) } else { Err(unsafe { Box::from_raw(stopped) }) }
}

/// The offset in `gate` of the instruction after its call. The assembler checks it.
const GATE_RETURN: usize = 6;

/// Saves the two registers that `asm!` cannot give up, and calls `r10`.
#[unsafe(naked)]
unsafe extern "C" fn gate() {
    naked_asm!(
        "2: .cfi_startproc",
        "push rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbp, 0",
        "push rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbx, 0",
        "push rbx; .cfi_adjust_cfa_offset 8", // Aligns the stack.
        "call r10",
        ".org 2b + {gate_return}, 0xcc",
        "xor r11d, r11d",
        "add rsp, 24; .cfi_def_cfa_offset 8; .cfi_restore rbp; .cfi_restore rbx",
        "ret",
        ".cfi_endproc",
        gate_return = const GATE_RETURN,
    )
}

pub fn is_gate(return_address: usize) -> bool {
    return_address == gate as *const () as usize + GATE_RETURN
}

/// Returns from the `gate` that has this stack pointer.
#[unsafe(naked)]
pub unsafe extern "C" fn leave(stack_pointer: usize, stopped: Box<Stopped>) -> ! {
    naked_asm!("mov r11, rsi", "mov rsp, rdi", "pop rbx", "pop rbx", "pop rbp", "ret")
}
