//! Stubs, the way into compiled code and the ways out of it, for x86-64 with the System V ABI.
//!
//! `r11` carries no argument and need not be kept, so it holds the slot's address on the way in, and the
//! reason for stopping, or null, on the way out.

#[path = "x86_64/poll.rs"]
mod poll;

use std::arch::{asm, global_asm, naked_asm};

use crate::frames::Activation;
use crate::stack::StackBounds;
use crate::{Arguments, Results, Slot, Stop, call, heap};
pub use poll::poll_handler;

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
    "sedge_stack_limit: .zero {size}",
    ".popsection",
    size = const size_of::<StackBounds>(),
);

/// The offset of each thread's stack limit from its thread pointer. The stack's lowest address follows it.
pub fn stack_limit_offset() -> i32 {
    let offset: i64;
    // SAFETY: this reads a word that the loader has filled.
    unsafe {
        asm!("mov {}, [rip + sedge_stack_limit@gottpoff]", out(reg) offset, options(pure, nomem, nostack))
    };
    offset.try_into().expect("thread-local storage is near the thread pointer")
}

#[inline]
pub fn stack_bounds() -> *mut StackBounds {
    let bounds;
    // SAFETY: this reads a word that the loader has filled, and the thread pointer's copy of itself.
    unsafe {
        asm!(
            "mov {0}, [rip + sedge_stack_limit@gottpoff]",
            "add {0}, fs:[0]",
            out(reg) bounds,
            options(readonly, nostack),
        )
    };
    bounds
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
const GATE_RETURN: usize = 6;

/// Saves the two registers that `asm!` cannot give up, and calls through the slot in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn gate() {
    naked_asm!(
        "2: push rbp",
        "push rbx",
        "push rbx", // Aligns the stack.
        "call [r11]",
        ".org 2b + {gate_return}, 0xcc",
        "xor r11d, r11d",
        "add rsp, 24",
        "ret",
        gate_return = const GATE_RETURN,
    )
}

/// Returns from the `gate` that has this stack pointer.
#[unsafe(naked)]
unsafe extern "C" fn leave(stack_pointer: usize, stop: Box<Stop>) -> ! {
    naked_asm!("mov r11, rsi", "mov rsp, rdi", "pop rbx", "pop rbx", "pop rbp", "ret")
}

/// Defines a function that gives the address of a handler. The handler runs `$moves`, which leave two
/// arguments and its caller's stack pointer in the first three registers. `$stop` turns the two into a reason.
macro_rules! handler {
    ($name:ident, $moves:literal, |$first:ident: $first_type:ty, $second:tt| $stop:expr) => {
        pub fn $name() -> usize {
            #[unsafe(naked)]
            unsafe extern "C" fn handler() -> ! {
                naked_asm!($moves, "mov rcx, [rsp]", "mov r8, rbp", "jmp {}", sym body)
            }

            unsafe extern "C" fn body(
                $first: $first_type,
                $second: u32,
                stack_pointer: usize,
                resume_at: usize,
                frame_pointer: usize,
            ) -> ! {
                let stop = $stop;
                // SAFETY: these are the registers of the handler's caller.
                unsafe { unwind(stop, Activation { resume_at, stack_pointer, frame_pointer }) }
            }

            handler as *const () as usize
        }
    };
}

handler!(trap_handler, "", |code: u32, position| Box::new(Stop::Trap { code, position }));
handler!(raise, "lea rdx, [rsp + 8]", |stop: Box<Stop>, _| stop);
handler!(undefined_function, "mov rdi, r11; lea rdx, [rsp + 8]", |slot: &Slot, _| {
    Box::new(Stop::Undefined(slot.name().to_owned()))
});

/// # Safety
/// The activation must be that of the handler's caller.
unsafe fn unwind(stop: Box<Stop>, activation: Activation) -> ! {
    // SAFETY: the caller promises it.
    let outermost = heap::with_frames(|frames| unsafe { frames.first_foreign(activation) });
    if outermost.resume_at != gate as *const () as usize + GATE_RETURN {
        call::abort(*stop);
    }
    // SAFETY: the frames that are skipped are compiled code's and the handler's, which own nothing.
    unsafe { leave(outermost.stack_pointer, stop) }
}
