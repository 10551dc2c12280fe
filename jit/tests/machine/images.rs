//! Reading and loading. The emulators' own tests cover the forms of ELF.

use sedge::machine::{Image, Machine, Stop};
use sedge::{Engine, Error, Language, Source, Target, TrapKind};

use crate::{BUDGET, FUNCTIONS, Log, image, machine};

#[test]
fn an_image_uses_the_global_symbols_before_it() -> Result<(), Error> {
    let mut machine = machine(FUNCTIONS);
    let refusal = machine.load(&image("f: { jump done }")).unwrap_err();
    assert_eq!(refusal.to_string(), "test.s: unknown symbol `done`");
    assert_eq!(machine.load(&image(FUNCTIONS)).unwrap_err().to_string(), "test.s: `sum` is defined twice");
    machine.load(&image("f: { r0 = memw(##count) }\n { jump sum }\n .data\n count: .word 4"))?;
    machine.enter("f", &[])?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(10));
    Ok(())
}

#[test]
fn a_bad_line_is_named() {
    let Err(Error::Invalid(fault)) =
        Image::assemble(Target::Hexagon, "bad.s", "{ nop }\r\n{ r0 = nothing(r1) }")
    else {
        panic!("it was not refused")
    };
    assert_eq!(fault.location().map(|it| (it.file(), it.line())), Some(("bad.s", 2)));
}

#[test]
fn a_bad_file_is_named() {
    let message = |result: Result<Image, Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(Image::from_bytes("a.o", b"\x7fELF\x01")),
        "a.o: in the ELF header: the file ends after 5 bytes"
    );
    assert_eq!(message(Image::read("Cargo.toml")), "Cargo.toml: at its start: this is not an ELF file");
    assert_eq!(message(Image::read("/dev/zero")), "/dev/zero: at its start: this is not an ELF file");
    assert!(message(Image::read("missing.elf")).starts_with("cannot read missing.elf"));
}

/// Prints the address of a new allocation, then divides 84 by its count of arguments less one.
const PROGRAM: &str = r#"
    import func @malloc(i32) -> ptr
    import func @printf(ptr, ...) -> i32
    local const @format = ["%p\0"]
    func @main(%argc: i32, %argv: ptr) -> i32 {
        %block = call @malloc(8)
        call @printf(@format, ptr %block)
        %count = sub i32 %argc, 1
        %share = udiv i32 84, %count
        ret %share
    }
"#;

fn source() -> Result<Source, Error> {
    Engine::new(Target::Hexagon)?.parse(Language::Sir, "share.sir", PROGRAM)
}

#[test]
fn an_executable_starts_as_a_process() -> Result<(), Error> {
    let image = Image::from_bytes("share", &source()?.to_executable()?)?;
    let mut machine = Machine::new(image.target())?;
    machine.load(&image)?;
    assert!(machine.load(&image).unwrap_err().to_string().starts_with("share: the segment at 0x"));
    machine.start(["share", "a", "b"])?;
    assert_eq!(machine.run(100 * BUDGET)?, Stop::Exited(42));
    assert!(machine.take_stdout().starts_with(b"0x"));
    Ok(())
}

#[test]
fn a_compiled_program_is_stepped_through_its_calls_to_the_host_and_restored() -> Result<(), Error> {
    let mut machine = source()?.import_process().program()?.into_machine(["share", "a", "b"])?;
    let (start, (log, output)) = (machine.snapshot(), Log::pair());
    machine.set_stdout(output);
    assert_eq!(machine.run(BUDGET)?, Stop::Exited(42));
    let address = log.take();
    assert!(address.starts_with(b"0x"));

    machine.restore(&start)?;
    while machine.step()? == Stop::Budget {
        machine.disassemble(machine.pc())?;
    }
    assert_eq!((machine.step()?, log.take()), (Stop::Exited(42), address));
    Ok(())
}

#[test]
fn a_compiled_programs_trap_is_an_error() -> Result<(), Error> {
    let mut machine = source()?.import_process().program()?.into_machine(["share"])?;
    machine.set_stdout(std::io::sink());
    let outcome = machine.run(BUDGET);
    assert!(
        matches!(&outcome, Err(Error::Trap(trap)) if trap.kind() == TrapKind::DivisionByZero),
        "{outcome:?}"
    );
    Ok(())
}
