//! Mappings and devices.

use sedge::Error;
use sedge::machine::{Device, Permissions, Stop};

use crate::{BUDGET, BUFFER, Log, entered};

struct Port(Log<(u32, u32, u128)>);

impl Device for Port {
    fn load(&mut self, offset: u32, size: u32) -> u128 {
        0xff_0102_0000 | u128::from(offset << 8 | size)
    }

    fn store(&mut self, offset: u32, size: u32, value: u128) {
        self.0.push((offset, size, value));
    }
}

#[test]
fn a_device_answers_loads_and_stores() -> Result<(), Error> {
    let (mut machine, (log, stores)) = (entered("swap", &[BUFFER + 8, 0x0a0b_0c0d]), Log::pair());
    machine.map_device(BUFFER, 16, Port(stores))?;
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0x0102_0804));
    assert_eq!(log.take(), [(8, 4, 0x0a0b_0c0d)]);
    let refusal = machine.read(BUFFER, &mut [0]).unwrap_err();
    assert_eq!(refusal.to_string(), "cannot read address 0x00001000: it belongs to a device");
    Ok(())
}

#[test]
fn the_host_is_held_to_what_is_mapped() -> Result<(), Error> {
    let mut machine = entered("sum", &[]);
    machine.map(BUFFER, 3, Permissions::Read)?;
    machine.write(BUFFER, b"abc")?;
    let refusal = machine.write(BUFFER, b"wxyz").unwrap_err();
    assert_eq!(refusal.to_string(), "cannot write address 0x00001003: it is not mapped");
    let mut bytes = [0; 3];
    machine.read(BUFFER, &mut bytes)?;
    assert_eq!(&bytes, b"abc");

    assert!(machine.map(BUFFER + 2, 4, Permissions::Read).is_err());
    assert!(machine.map(u32::MAX, 2, Permissions::Read).is_err());
    machine.set_memory_limit(16 << 20);
    assert!(machine.map(BUFFER + 3, 16 << 20, Permissions::Read).is_err());
    Ok(())
}

#[test]
fn code_that_has_run_can_be_changed() -> Result<(), Error> {
    /// `{ r1 = #5 }`, as `llvm-mc` encodes it.
    const START_FROM_FIVE: u32 = 0x7800_c0a1;
    let mut machine = entered("sum", &[3]);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(6));
    machine.enter("sum", &[3])?;
    machine.write(machine.pc(), &START_FROM_FIVE.to_le_bytes())?;
    let packet = machine.disassemble(machine.pc())?;
    assert_eq!((packet.text.as_str(), packet.size), ("{ r1 = #5 }", 4));
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(11));
    Ok(())
}
