//! Stubs, the way into compiled code and the ways out of it, for x86-64 with the System V ABI.
//!
//! `r11` carries no argument and need not be kept, so it holds the slot's address on the way in, and the
//! reason for stopping, or null, on the way out.

use std::arch::{asm, global_asm, naked_asm};

use crate::{Arguments, Results, Slot, Stop, call, heap};

/// `int3`, which fills freed code.
pub const TRAP_BYTE: u8 = 0xcc;

/// `jmp *-14(%rip)`, through the word just before it.
pub const IMPORT_STUB: [u8; 8] = [0xff, 0x25, 0xf2, 0xff, 0xff, 0xff, TRAP_BYTE, TRAP_BYTE];

/// `movabs $slot, %r11; jmp *(%r11)`
pub fn slot_stub(slot: usize) -> [u8; 13] {
    let mut code = [0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0x23];
    code[2..10].copy_from_slice(&slot.to_le_bytes());
    code
}

// In a shared library, Rust's own thread-locals have no fixed offset from the thread pointer.
// Reaching this one by `gottpoff` makes the loader give it one.
global_asm!(
    ".pushsection .tbss.sedge_stack_limit, \"awT\", @nobits",
    ".weak sedge_stack_limit",
    ".hidden sedge_stack_limit",
    ".balign 8",
    "sedge_stack_limit: .zero 8",
    ".popsection",
);

/// The offset of each thread's stack limit from its thread pointer.
pub fn stack_limit_offset() -> i32 {
    let offset: i64;
    // SAFETY: this reads a word that the loader has filled.
    unsafe { asm!("mov {}, [rip + sedge_stack_limit@gottpoff]", out(reg) offset, options(pure, nomem, nostack)) };
    offset.try_into().expect("thread-local storage is near the thread pointer")
}

pub fn replace_stack_limit(mut limit: usize) -> usize {
    let offset = i64::from(stack_limit_offset());
    // SAFETY: the word belongs to this thread.
    unsafe { asm!("xchg {}, fs:[{}]", inout(reg) limit, in(reg) offset, options(nostack)) };
    limit
}

/// # Safety
/// As for [`Slot::call`].
#[inline]
pub unsafe fn enter(slot: &Slot, arguments: &Arguments) -> Result<Results, Box<Stop>> {
    let Arguments { integers, floats } = arguments;
    let (integer, float, stop): (u64, u64, *mut Stop);
    // SAFETY: the caller vouches for the target. A stop restores only `rbx`, `rbp` and `rsp`, and every
    // other register is declared lost.
    unsafe {
        asm!(
            "call {gate}",
            gate = sym gate,
            inout("r11") std::ptr::from_ref(slot) => stop,
            in("rdi") integers[0], in("rsi") integers[1], in("rdx") integers[2],
            in("rcx") integers[3], in("r8") integers[4], in("r9") integers[5],
            inout("xmm0") floats[0] => float, in("xmm1") floats[1], in("xmm2") floats[2],
            in("xmm3") floats[3], in("xmm4") floats[4], in("xmm5") floats[5],
            in("xmm6") floats[6], in("xmm7") floats[7],
            lateout("rax") integer,
            lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
            clobber_abi("C"),
        );
    }
    // SAFETY: `r11` is null, or the box that `leave` was given.
    if stop.is_null() { Ok(Results { integer, float }) } else { Err(unsafe { Box::from_raw(stop) }) }
}

/// The offset in `gate` of the instruction after its call. The assembler checks it.
const GATE_RETURN: usize = 9;

/// Makes the frame that a stop returns to, and calls through the slot in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn gate() {
    naked_asm!(
        "2: push rbp",
        "mov rbp, rsp",
        "push rbx",
        "push rbx", // Aligns the stack.
        "call [r11]",
        ".org 2b + {gate_return}, 0xcc",
        "xor r11d, r11d",
        "leave",
        "ret",
        gate_return = const GATE_RETURN,
    )
}

/// Returns from the `gate` that made this frame.
#[unsafe(naked)]
unsafe extern "C" fn leave(frame: *const Frame, stop: Box<Stop>) -> ! {
    naked_asm!("mov r11, rsi", "mov rbx, [rdi - 8]", "mov rbp, rdi", "leave", "ret")
}

/// What a frame pointer points to: where its function returns, and the frame pointer there.
#[derive(Clone, Copy)]
#[repr(C)]
struct Frame {
    outer: *const Frame,
    return_address: usize,
}

/// # Safety
/// `frame` must describe a live call to a handler.
unsafe extern "C" fn unwind(stop: Box<Stop>, mut frame: Frame) -> ! {
    while frame.return_address != gate as *const () as usize + GATE_RETURN {
        if !heap::is_code(frame.return_address) {
            call::abort(*stop);
        }
        // SAFETY: the function that is returned to is ours, so it keeps a frame pointer.
        frame = unsafe { *frame.outer };
    }
    // SAFETY: the frames that are skipped are compiled code's and the handler's, which own nothing.
    unsafe { leave(frame.outer, stop) }
}

/// Defines a function that gives the address of a handler. The handler moves its arguments to the first
/// two registers, and goes on in `$body` with its caller's [`Frame`] in the next two.
macro_rules! handler {
    ($name:ident, $moves:literal, $body:ident) => {
        pub fn $name() -> usize {
            #[unsafe(naked)]
            unsafe extern "C" fn handler() -> ! {
                naked_asm!($moves, "mov rdx, rbp", "mov rcx, [rsp]", "jmp {}", sym $body)
            }
            handler as *const () as usize
        }
    };
}

handler!(trap_handler, "", on_trap);
handler!(raise, "", on_raise);
handler!(undefined_function, "mov rdi, r11", on_undefined);

unsafe extern "C" fn on_trap(code: u32, position: u32, frame: Frame) -> ! {
    // SAFETY: the handler has just read the frame.
    unsafe { unwind(Box::new(Stop::Trap { code, position }), frame) }
}

unsafe extern "C" fn on_raise(stop: Box<Stop>, _: usize, frame: Frame) -> ! {
    // SAFETY: the handler has just read the frame.
    unsafe { unwind(stop, frame) }
}

unsafe extern "C" fn on_undefined(slot: *const Slot, _: usize, frame: Frame) -> ! {
    // SAFETY: the call came through the slot, so that is alive. The handler has just read the frame.
    unsafe { unwind(Box::new(Stop::Undefined((*slot).name().to_owned())), frame) }
}
