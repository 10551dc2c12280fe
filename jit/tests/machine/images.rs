//! Reading and loading. The emulators' own tests cover the forms of ELF.

use sedge::machine::{Image, Stop};
use sedge::{Error, Target};

use crate::{BUDGET, FUNCTIONS, image, machine};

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
        message(Image::from_elf("a.o", b"\x7fELF\x01")),
        "a.o: in the ELF header: the file ends after 5 bytes"
    );
    assert_eq!(message(Image::read("Cargo.toml")), "Cargo.toml: at its start: this is not an ELF file");
    assert_eq!(message(Image::read("/dev/zero")), "/dev/zero: at its start: this is not an ELF file");
    assert!(message(Image::read("missing.elf")).starts_with("cannot read missing.elf"));
}
