//! Breakpoints, hooks and the trace.

use std::ops::ControlFlow::{Break, Continue};

use sedge::Error;
use sedge::machine::{Permissions, Stop};

use crate::{BUDGET, BUFFER, Log, assert_at, entered};

#[test]
fn a_breakpoint_stops_each_time_it_is_reached() -> Result<(), Error> {
    let mut machine = entered("sum", &[3]);
    let again = machine.symbol("again")?;
    machine.add_breakpoint(again);
    for left in [3, 2] {
        assert_eq!(
            (machine.run(BUDGET)?, machine.pc(), machine.register("r0")?),
            (Stop::Breakpoint, again, left)
        );
    }
    assert_eq!([machine.remove_breakpoint(again), machine.remove_breakpoint(again)], [true, false]);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(6));
    Ok(())
}

#[test]
fn a_breakpoint_is_not_lost_where_a_budget_ends_or_a_call_starts() -> Result<(), Error> {
    let mut machine = entered("sum", &[3]);
    machine.add_breakpoint(machine.symbol("sum")?);
    machine.add_breakpoint(machine.symbol("again")?);
    assert_eq!(machine.run(1)?, Stop::Breakpoint);
    machine.enter("sum", &[3])?;
    assert_eq!(
        [machine.run(1)?, machine.run(1)?, machine.run(1)?],
        [Stop::Breakpoint, Stop::Budget, Stop::Breakpoint]
    );
    assert_at(&machine, "again");
    Ok(())
}

#[test]
fn a_step_goes_over_a_breakpoint() -> Result<(), Error> {
    let mut machine = entered("sum", &[3]);
    machine.add_breakpoint(machine.pc());
    assert_eq!(machine.step()?, Stop::Budget);
    assert_at(&machine, "again");
    Ok(())
}

#[test]
fn a_hook_sees_each_packet_once_however_often_the_run_stops() -> Result<(), Error> {
    let (mut machine, (log, seen)) = (entered("sum", &[2]), Log::pair());
    let [sum, again, test, done] =
        ["sum", "again", "test", "done"].map(|label| machine.symbol(label).unwrap());
    machine.add_breakpoint(done);
    let hook = machine.hook_instructions(move |view| {
        seen.push((view.pc(), view.register("r0").unwrap()));
        if view.pc() == test { Break(()) } else { Continue(()) }
    });
    for stop in [Stop::Hook, Stop::Hook, Stop::Breakpoint, Stop::Returned(3)] {
        assert_eq!(machine.run(BUDGET)?, stop);
    }
    assert_eq!(
        log.take(),
        [(sum, 2), (again, 2), (test, 1), (again, 1), (test, 0), (done, 0), (done + 4, 3)]
    );

    machine.remove_hook(hook);
    machine.remove_breakpoint(done);
    machine.enter("sum", &[2])?;
    assert_eq!((machine.run(BUDGET)?, log.take()), (Stop::Returned(3), vec![]));
    Ok(())
}

#[test]
fn a_memory_hook_sees_what_touches_its_range() -> Result<(), Error> {
    let (mut machine, (log, seen)) = (entered("swap", &[BUFFER, 0x1234]), Log::pair());
    machine.map(BUFFER, 8, Permissions::ReadWrite)?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0));

    machine.hook_memory(BUFFER + 3, 1, move |_, it| {
        seen.push((it.pc, it.is_store, it.address, it.size, it.value));
        if it.is_store { Break(()) } else { Continue(()) }
    });
    machine.enter("swap", &[BUFFER + 4, 1])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0));
    machine.enter("swap", &[BUFFER, 0x5678])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Hook);
    assert_at(&machine, "stored");
    let (load, store) = (machine.symbol("swap")?, machine.symbol("store")?);
    assert_eq!(log.take(), [(load, false, BUFFER, 4, 0x1234), (store, true, BUFFER, 4, 0x5678)]);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0x1234));
    Ok(())
}

#[test]
fn the_trace_shows_what_each_packet_did() -> Result<(), Error> {
    let (mut machine, (log, output)) = (entered("swap", &[BUFFER, 5]), Log::pair());
    machine.map(BUFFER, 4, Permissions::ReadWrite)?;
    machine.write(BUFFER, &[9])?;
    machine.start_trace(output);
    machine.run(3)?;
    let [swap, store, stored] = [0, 4, 8].map(|offset| machine.symbol("swap").unwrap() + offset);
    let expected = [
        format!("{swap:#010x} <swap> {{ r2 = memw(r0+#0) }}  r2=0x9 [0x00001000]->0x9\n"),
        format!("{store:#010x} <store> {{ memw(r0+#0) = r1 }}  [0x00001000]<-0x5\n"),
        format!("{stored:#010x} <stored> {{ r0 = r2 }}  r0=0x9\n"),
    ];
    assert_eq!(String::from_utf8(log.take()).unwrap(), expected.concat());
    machine.end_trace();
    assert_eq!((machine.run(BUDGET)?, log.take()), (Stop::Returned(9), vec![]));
    Ok(())
}
