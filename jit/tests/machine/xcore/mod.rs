//! XCore's threads and stops, its `.xe` files, and the system calls of its simulator.

mod calls;
mod xe;

use std::num::NonZero;
use std::ops::ControlFlow;

use sedge::Target;
use sedge::machine::{Fault, FaultKind, Image, Machine, Stop};

use crate::{BUDGET, Log, assert_at};

/// Stands at `f`.
fn entered(text: &str) -> Machine {
    let mut machine = Machine::new(Target::XCore).unwrap();
    let image = Image::assemble(Target::XCore, "test.s", text).unwrap_or_else(|error| panic!("{error}"));
    machine.load(&image).unwrap();
    machine.enter("f", &[]).unwrap();
    machine
}

#[track_caller]
fn fault_of(machine: &mut Machine) -> Fault {
    match machine.run(BUDGET).unwrap() {
        Stop::Fault(fault) => fault,
        stop => panic!("expected a fault, found {stop:?}"),
    }
}

/// Starts a second thread in five instructions, and then both count for ever.
const TWO_COUNTERS: &str = "
    f:      getr r0, 3; getst r1, res[r0]; ldap r11, count; init t[r1]:pc, r11; msync res[r0]
    count:  add r5, r5, 1; bu count";

#[test]
fn threads_take_turns_of_the_quantum() {
    for quantum in [1, 3, 20] {
        let (mut machine, (log, threads)) = (entered(TWO_COUNTERS), Log::pair());
        machine.set_quantum(NonZero::new(quantum as u32).unwrap());
        machine.run(50).unwrap();
        machine.hook_instructions(move |view| {
            log.push(view.thread());
            ControlFlow::Continue(())
        });
        machine.run(100).unwrap();
        let turns: Vec<_> = threads.take().chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        assert!(
            turns.len() > 3 && turns[1..turns.len() - 1].iter().all(|&turn| turn == quantum),
            "{turns:?}"
        );
    }
}

#[test]
fn a_trace_shows_each_threads_own_registers() {
    let (mut machine, (log, trace)) = (entered(TWO_COUNTERS), Log::pair());
    machine.set_quantum(NonZero::<u32>::MIN);
    machine.set_register("r5", 0x100).unwrap();
    machine.start_trace(log);
    machine.run(20).unwrap();
    let trace = String::from_utf8(trace.take()).unwrap();
    for (thread, counts) in [("t0 ", ["0x101", "0x102"]), ("t1 ", ["0x1", "0x2"])] {
        let own = trace.lines().filter(|line| line.starts_with(thread));
        let shown: Vec<_> = own.filter_map(|line| Some(line.split_once("  r5=")?.1)).take(2).collect();
        assert_eq!(shown, counts, "{trace}");
    }
}

#[test]
fn each_stop_has_its_kind_and_its_instruction() {
    for (code, kind, text) in [
        ("ldc r1, 0\nhere: divu r0, r0, r1", FaultKind::Arithmetic, "exception 7 (arithmetic) in thread 0"),
        ("ldc r1, 2\nhere: ldw r0, r1[0]", FaultKind::Misaligned, "exception 5 (load/store) in thread 0"),
        ("ldc r1, 1\nhere: ecallt r1", FaultKind::Trap, "exception 8 (ecall)"),
        ("ldc r1, 2\nhere: freer res[r1]", FaultKind::Exception(4), "exception 4 (illegal resource)"),
        ("ldc r1, 0\nhere: setpt res[r1], r1", FaultKind::Unsupported, "does not support ports"),
        ("getr r1, 2\nhere: in r0, res[r1]", FaultKind::Deadlock, "deadlock: thread 0 waits"),
        ("entsp 1\nhere: entsp 60000\n bu here", FaultKind::Unmapped, "(a stack overflow)"),
    ] {
        let mut machine = entered(&format!("f: {code}"));
        let (fault, (_, instruction)) = (fault_of(&mut machine), code.split_once("here: ").unwrap());
        let (message, place) = (fault.to_string(), format!("<here> {}", instruction.lines().next().unwrap()));
        assert!(fault.kind() == kind && message.contains(text) && message.contains(&place), "{fault:?}");
        assert_at(&machine, "here");
    }
}

#[test]
fn an_exception_that_a_handler_passes_on_stops_where_it_arose() {
    let text = "
        .globl _DoException
        f:      ldap r11, _DoException; set kep, r11; ldc r1, 6
        here:   ldw r0, r1[0]
                .balign 128
        _DoException: bu _DoException";
    let mut machine = entered(text);
    let fault = fault_of(&mut machine);
    assert_eq!(fault.kind(), FaultKind::Exception(5));
    assert!(fault.to_string().contains("with the data 0x6"), "{fault}");
    assert_at(&machine, "here");
}

#[test]
fn code_in_data_runs_and_is_seen_to_change() {
    // `ldc r0, u` is 0x6800 + u, and `retsp 0` is 0x77c0.
    let text = "
        f:      entsp 2
                ldaw r11, dp[code]; bla r11; stw r0, sp[1]
                ldw r1, dp[code]; add r1, r1, 4; stw r1, dp[code]
                bla r11; ldw r1, sp[1]; mul r0, r0, r1
                retsp 2
        .section .dp.data
        code:   .short 0x6803, 0x77c0";
    assert_eq!(entered(text).run(BUDGET).unwrap(), Stop::Returned(3 * 7));
}
