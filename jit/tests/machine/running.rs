//! Calls, processes, budgets and snapshots.

use sedge::machine::{Machine, Permissions, Stop};
use sedge::{Error, Target};

use crate::{BUDGET, BUFFER, Log, assert_at, entered, machine};

/// Copies the first three bytes of its first argument and then its input to its output, and exits with `argc`.
const ECHO: &str = "
    .globl _start
    _start:
        { r0 = #1; r1 = memw(r29+#8); r2 = #3; r6 = #64 }
        { trap0(#1) }
        { r0 = #0; r1 = add(r29,#-64); r2 = #64; r6 = #63 }
        { trap0(#1) }
        { r0 = #1; r2 = r0; r6 = #64 }
        { trap0(#1) }
        { r0 = memw(r29+#0); r6 = #94 }
        { trap0(#1) }
";

#[test]
fn a_function_returns_and_is_counted() -> Result<(), Error> {
    let mut machine = entered("sum", &[10]);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(55));
    assert_eq!((machine.counts().instructions, machine.counts().packets), (3 + 3 * 10, 3 + 2 * 10));
    machine.enter("sum", &[100])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(5050));
    Ok(())
}

#[test]
fn a_run_can_be_cut_anywhere() -> Result<(), Error> {
    for budget in 1..33 {
        let mut machine = entered("sum", &[10]);
        assert_eq!(machine.run(budget)?, Stop::Budget);
        assert!((budget..=budget + 1).contains(&machine.counts().instructions));
        assert_eq!(machine.run(BUDGET)?, Stop::Returned(55));
    }
    assert_eq!(entered("sum", &[10]).run(33)?, Stop::Returned(55));
    Ok(())
}

#[test]
fn a_step_is_one_packet() -> Result<(), Error> {
    let mut machine = entered("sum", &[7]);
    assert_eq!(machine.run(0)?, Stop::Budget);
    for label in ["sum", "again", "test", "again"] {
        assert_at(&machine, label);
        assert_eq!(machine.step()?, Stop::Budget);
    }
    assert_eq!((machine.register("r0")?, machine.register("r1")?), (5, 7 + 6));
    Ok(())
}

#[test]
fn registers_are_set_by_name() -> Result<(), Error> {
    let mut machine = entered("sum", &[7]);
    machine.set_register("r1", 1 << 32 | 9)?;
    machine.set_register("pc", machine.symbol("done")?.into())?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(9));
    assert_eq!(machine.register("sp")?, machine.register("r29")?);
    assert!(machine.registers().any(|name| name == "r31"));
    assert_eq!(machine.register("r32").unwrap_err().to_string(), "Hexagon has no register `r32`");
    Ok(())
}

#[test]
fn mistakes_are_errors() {
    let mut machine = entered("sum", &[]);
    assert_eq!(machine.enter("product", &[]).unwrap_err().to_string(), "unknown symbol `product`");
    assert!(machine.enter("sum", &[0; 7]).is_err());
    assert!(machine.start(["sum"]).is_err());
    assert!(Machine::new(Target::Interpreter).is_err());
}

#[test]
fn a_process_has_arguments_and_a_console() -> Result<(), Error> {
    let mut machine = machine(ECHO);
    assert!(machine.start(["echo", "a\0"]).is_err());
    assert!(machine.start(["a".repeat(9 << 20)]).is_err());
    machine.set_stdin(&b"input"[..]);
    machine.start(["echo", "argument", "another"])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Exited(3));
    assert_eq!(machine.take_stdout(), b"arginput");

    let counts = machine.counts();
    assert_eq!(
        (machine.run(BUDGET)?, machine.step()?, machine.counts()),
        (Stop::Exited(3), Stop::Exited(3), counts)
    );

    let (log, output) = Log::pair();
    machine.set_stdout(output);
    machine.start(["echo", "again"])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Exited(2));
    assert_eq!((log.take(), machine.take_stdout()), (b"aga".to_vec(), Vec::new()));
    Ok(())
}

#[test]
fn system_calls_spend_the_budget() -> Result<(), Error> {
    let mut machine = machine(
        "flood: { r0 = #1; r1 = ##0x1000; r6 = #64 }\n { r2 = #-1 }\n { trap0(#1) }\n { jump flood }",
    );
    machine.map(BUFFER, 1 << 20, Permissions::Read)?;
    machine.enter("flood", &[])?;
    assert_eq!(machine.run(100_000)?, Stop::Budget);
    assert!((1..1 << 20).contains(&machine.take_stdout().len()));
    Ok(())
}

#[test]
fn a_snapshot_is_gone_back_to_by_any_machine() -> Result<(), Error> {
    let mut first = entered("swap", &[BUFFER, 5]);
    first.map(BUFFER, 4, Permissions::ReadWrite)?;
    first.write(BUFFER, &[9])?;
    let snapshot = first.snapshot();
    assert_eq!(first.run(BUDGET)?, Stop::Returned(9));
    first.unmap(BUFFER, 4);

    for mut machine in [first, Machine::new(Target::Hexagon)?] {
        machine.restore(&snapshot)?;
        assert_at(&machine, "swap");
        assert_eq!(machine.run(BUDGET)?, Stop::Returned(9));
        assert_eq!(machine.counts().packets, 4);
    }
    Ok(())
}

#[test]
fn a_snapshot_undoes_an_exit() -> Result<(), Error> {
    let mut machine = machine(ECHO);
    machine.start(["echo", "abc"])?;
    let snapshot = machine.snapshot();
    for _ in 0..2 {
        assert_eq!((machine.run(BUDGET)?, machine.take_stdout()), (Stop::Exited(2), b"abc".to_vec()));
        machine.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn a_machine_moves_between_threads() {
    let mut machine = entered("sum", &[4]);
    assert_eq!(std::thread::spawn(move || machine.run(BUDGET).unwrap()).join().unwrap(), Stop::Returned(10));
}
