//! Stubs, and the way into compiled code, for AArch64 with the AAPCS64.
//!
//! `x9`, `x10`, `x16` and `x17` carry no argument and need not be kept. On the way in the first two hold the target
//! and its slot, since any linker's veneer may change the others. On the way out `x10` holds the reason for
//! stopping, or null.

mod field;
mod handlers;
mod publish;

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

pub use self::field::Field;
pub use self::handlers::{SavedRegisters, call_host, enter_cleanup, poll, resume, return_again, trap};
pub use self::publish::publish;
use crate::thread::Thread;
use crate::{Arguments, Results, Slot, Stopped};

/// Four make `udf #0`, which fills freed code.
pub const TRAP_BYTE: u8 = 0;

pub const INTEGER_ARGUMENTS: usize = 8;

/// How far `b` and `bl` go in each direction.
pub const CALL_REACH: u64 = 128 << 20;

/// `ldr x16, .-8; br x16`, through the word just before it.
pub const VENEER: [u8; 8] = 0xd61f_0200_58ff_ffd0_u64.to_le_bytes();

#[rustfmt::skip]
pub fn slot_stub(slot: usize) -> Vec<u8> {
    const { assert!(offset_of!(Slot, target) == 0 && offset_of!(Slot, birth) == 8) };
    let instructions: [u32; _] = [
        0xd53b_d049, //    mrs x9, tpidr_el0
        0x5800_0170, //    ldr x16, newest
        0xf870_6929, //    ldr x9, [x9, x16]
        0x5800_016a, //    ldr x10, slot
        0xc8df_fd50, //    ldar x16, [x10]
        0x9100_2151, //    add x17, x10, #8
        0xc8df_fe31, //    ldar x17, [x17]
        0xeb09_023f, //    cmp x17, x9
        0x5400_0048, //    b.hi 1f
        0xd61f_0200, //    br x16
        0x5800_00d0, // 1: ldr x16, settle
        0xd61f_0200, //    br x16
    ];
    let newest = stack_limit_offset() as usize + offset_of!(Thread, shared.newest);
    let literals = [newest, slot, handlers::settle as *const () as usize];
    [instructions.map(u32::to_le_bytes).as_flattened(), literals.map(usize::to_ne_bytes).as_flattened()].concat()
}

/// The offset of each thread's stack limit from its thread pointer.
#[inline]
pub fn stack_limit_offset() -> i32 {
    thread_offset().try_into().expect("thread-local storage is near the thread pointer")
}

#[inline]
fn thread_offset() -> usize {
    let offset;
    // SAFETY: this reads a word that the loader has filled.
    unsafe {
        asm!(
            "adrp {0}, :gottprel:sedge_thread",
            "ldr {0}, [{0}, :gottprel_lo12:sedge_thread]",
            out(reg) offset,
            options(pure, nomem, nostack, preserves_flags),
        )
    };
    offset
}

#[inline]
pub fn thread() -> *const Thread {
    let thread_pointer: *const Thread;
    // SAFETY: this only reads a register.
    unsafe { asm!("mrs {}, tpidr_el0", out(reg) thread_pointer, options(nomem, nostack, preserves_flags)) };
    thread_pointer.wrapping_byte_add(thread_offset())
}

/// Reads a word that Rust may take to be uninitialised, or borrowed. A return address that a foreign frame has signed
/// loses its signature.
///
/// # Safety
/// It must be mapped.
#[inline]
pub unsafe fn peek(address: usize) -> usize {
    let word;
    // SAFETY: the caller promises it. Without pointer authentication, `xpaclri` is a hint that does nothing.
    unsafe {
        asm!("ldr x30, [{}]", "xpaclri", in(reg) address, lateout("x30") word, options(readonly, nostack))
    };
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
    // SAFETY: the caller vouches for the target. A stop restores only `x19`, `x29` and `sp`, and every other
    // register is declared lost. For this ABI that includes `v8` to `v15`.
    unsafe {
        asm!(
            "bl {gate}",
            gate = sym gate,
            in("x9") target.unwrap_or(handlers::settle as *const () as usize),
            inout("x10") std::ptr::from_ref(slot) => stopped,
            in("x0") integers[0], lateout("x0") integer, in("x1") integers[1], in("x2") integers[2],
            in("x3") integers[3], in("x4") integers[4], in("x5") integers[5],
            in("x6") integers[6], in("x7") integers[7],
            in("v0") floats[0], lateout("v0") float, in("v1") floats[1], in("v2") floats[2],
            in("v3") floats[3], in("v4") floats[4], in("v5") floats[5],
            in("v6") floats[6], in("v7") floats[7],
            lateout("x20") _, lateout("x21") _, lateout("x22") _, lateout("x23") _, lateout("x24") _,
            lateout("x25") _, lateout("x26") _, lateout("x27") _, lateout("x28") _,
            clobber_abi("C"),
        );
    }
    // SAFETY: `x10` is null, or the box that `leave` was given.
    if stopped.is_null() { Ok(Results { integer, float }) } else { Err(unsafe { Box::from_raw(stopped) }) }
}

/// The offset in `gate` of the instruction after its call. The assembler checks it.
const GATE_RETURN: usize = 16;

/// Saves the two registers that `asm!` cannot give up, and calls `x9`.
#[unsafe(naked)]
unsafe extern "C" fn gate() {
    naked_asm!(
        "2: .cfi_startproc",
        "stp x29, x30, [sp, #-32]!; .cfi_def_cfa_offset 32; .cfi_rel_offset x29, 0; .cfi_rel_offset x30, 8",
        "str x19, [sp, #16]; .cfi_rel_offset x19, 16",
        "mov x29, sp",
        "blr x9",
        ".org 2b + {gate_return}",
        "mov x10, #0",
        "ldp x29, x30, [sp], #32; .cfi_def_cfa_offset 0; .cfi_restore x19; .cfi_restore x29; .cfi_restore x30",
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
    naked_asm!("mov x10, x1", "mov sp, x0", "ldr x19, [sp, #16]", "ldp x29, x30, [sp], #32", "ret")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only a processor with pointer authentication changes the address.
    #[test]
    fn a_signed_return_address_is_read_as_the_plain_one() {
        let plain = gate as *const () as usize;
        let mut signed = plain;
        // SAFETY: the signed address is only read.
        unsafe {
            asm!("paciasp", inout("x30") signed, options(nomem, nostack));
            assert_eq!(peek((&raw const signed).expose_provenance()), plain);
        }
    }
}
