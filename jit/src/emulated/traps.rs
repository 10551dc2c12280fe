//! Puts into words why a guest stopped, and where.

use std::fmt::Display;

use sedge_emulators::memory::Fault;
use sedge_emulators::processor::Exception;
use sedge_emulators::{Emulator, Stop};
use sedge_ir::TrapCode;
use sedge_ir::text::symbol_name;

use super::blocks::Blocks;
use crate::trap::Detail;
use crate::{Error, Trap, TrapKind};

/// For a stop that the host has no answer to.
pub fn explain(emulator: &Emulator, blocks: &Blocks, stop: Stop) -> Error {
    let (kind, cause, address) = match stop {
        Stop::Exception(Exception::Memory(fault)) => {
            let cause = emulator.processor.explain(fault.into());
            (kind_of(emulator, fault.into()), with_overrun(blocks, fault, cause), Some(fault.address))
        }
        Stop::Exception(exception) => {
            (kind_of(emulator, exception), emulator.processor.explain(exception), None)
        }
        Stop::Paused(code) => (TrapKind::Fault, format!("the program stopped with the code {code:#x}"), None),
        Stop::Budget => (TrapKind::OutOfBudget, "stopped".into(), None),
        Stop::Breakpoint | Stop::Hook => {
            (TrapKind::Fault, "a breakpoint or a hook ended the call".into(), None)
        }
        Stop::Signalled(signal) => {
            (TrapKind::Fault, format!("the program sent itself signal {signal}"), None)
        }
        Stop::Exited(status) => return Error::Trap(Trap::exited(status)),
    };
    let text = format!("{cause} {}", emulator.place());
    let detail = Detail { text, pc: Some(emulator.pc().into()), address: address.map(u64::from) };
    Error::Trap(Trap::new(kind, 0).with(detail))
}

pub fn describe_fault(blocks: &Blocks, fault: Fault) -> String {
    with_overrun(blocks, fault, fault.to_string())
}

fn with_overrun(blocks: &Blocks, fault: Fault, cause: String) -> String {
    blocks.overrun(fault.address).into_iter().fold(cause, |cause, overrun| format!("{cause} ({overrun})"))
}

/// For a guest that has come to the trap gate.
pub fn raised(emulator: &Emulator) -> Error {
    let Some(code) = TrapCode::from_bits(emulator.argument(0)) else {
        return in_host_function(emulator, "the trap handler", "there is no such trap");
    };
    // A call that never returns may be the last thing in its function.
    let place = emulator.name_of(emulator.return_address().wrapping_sub(1));
    let trap = Trap::new(TrapKind::from_code(code), emulator.argument(1));
    Error::Trap(match place.as_deref().and_then(|place| place.rsplit_once('+')) {
        Some((function, _)) => {
            trap.with(Detail { text: format!("in {}", symbol_name(function)), ..Detail::default() })
        }
        None => trap,
    })
}

pub fn in_host_function(emulator: &Emulator, name: &str, cause: impl Display) -> Error {
    // The first line would give the address of the gate.
    let place = emulator.place();
    let callers = place.find('\n').map_or("", |start| &place[start..]);
    Error::Trap(Trap::fault(format!("in {name}, {cause}{callers}"), 0))
}

/// For arguments or results that have no room on the stack.
pub fn refused_cells(emulator: &Emulator, fault: Fault) -> Error {
    let detail = Detail { text: fault.to_string(), pc: None, address: Some(fault.address.into()) };
    Error::Trap(Trap::new(kind_of(emulator, fault.into()), 0).with(detail))
}

fn kind_of(emulator: &Emulator, exception: Exception) -> TrapKind {
    if emulator.is_stack_overflow(exception) { TrapKind::StackOverflow } else { TrapKind::Fault }
}
