//! The POSIX calls of `stop 0x2101`, with the numbers in newlib's `jsre.h`.

use std::fs;

use sedge::machine::{Image, Machine, Stop};
use sedge::{Error, Target};

use super::{STORE_SIZE, entered, executable};
use crate::BUDGET;

const CLOSE: u32 = 2;
const KILL: u32 = 8;
const LSEEK: u32 = 9;
const OPEN: u32 = 15;
const READ: u32 = 16;
const UNLINK: u32 = 24;
const WRITE: u32 = 27;

const O_RDWR_CREAT: u32 = 2 | 64;
const EBADF: u32 = 9;
const EACCES: u32 = 13;
const EFAULT: u32 = 14;
const ENOSYS: u32 = 38;

const ARGUMENTS: u32 = 0x1000;
const TEXT: u32 = 0x2000;

fn machine(text: &[u8]) -> Machine {
    let mut machine = entered("stop 0x2101\nrequest: .long 0\n bi $lr", &[]);
    machine.write(TEXT, text).unwrap();
    machine
}

/// Gives the result, or `errno`.
fn call(machine: &mut Machine, number: u32, arguments: &[u32]) -> Result<u32, u32> {
    machine.write(machine.symbol("request").unwrap(), &(number << 24 | ARGUMENTS).to_be_bytes()).unwrap();
    for (address, argument) in (ARGUMENTS..).step_by(16).zip(arguments) {
        machine.write(address, &argument.to_be_bytes()).unwrap();
    }
    machine.enter("f", &[1]).unwrap();
    assert_eq!(machine.run(BUDGET).unwrap(), Stop::Returned(1));
    let mut reply = [[0; 4]; 4];
    machine.read(ARGUMENTS, reply.as_flattened_mut()).unwrap();
    match reply.map(u32::from_be_bytes) {
        [u32::MAX, .., errno] => Err(errno),
        [result, ..] => Ok(result),
    }
}

#[test]
fn the_console_is_read_and_written() {
    let mut machine = machine(b"....!");
    machine.set_stdin(&b"echo"[..]);
    assert_eq!(call(&mut machine, READ, &[0, TEXT, 100]), Ok(4));
    assert_eq!(call(&mut machine, WRITE, &[1, TEXT, 5]), Ok(5));
    assert_eq!(machine.take_stdout(), b"echo!");
}

#[test]
fn a_bad_call_gives_its_errno() {
    let mut machine = machine(b"file\0");
    assert_eq!(call(&mut machine, WRITE, &[7, TEXT, 1]), Err(EBADF));
    assert_eq!(call(&mut machine, WRITE, &[1, STORE_SIZE - 1, 2]), Err(EFAULT));
    assert_eq!(call(&mut machine, OPEN, &[TEXT, O_RDWR_CREAT]), Err(EACCES));
    assert_eq!(call(&mut machine, KILL, &[1, 9]), Err(ENOSYS));
}

#[test]
fn files_are_in_the_granted_folder() {
    let (folder, mut machine) = (tempfile::tempdir().unwrap(), machine(b"file\0"));
    machine.grant(&folder).unwrap();
    let file = call(&mut machine, OPEN, &[TEXT, O_RDWR_CREAT]).unwrap();
    assert_eq!(call(&mut machine, WRITE, &[file, TEXT, 4]), Ok(4));
    assert_eq!(call(&mut machine, LSEEK, &[file, -1_i32 as u32, 1]), Ok(3));
    assert_eq!(call(&mut machine, WRITE, &[file, TEXT + 2, 1]), Ok(1));
    assert_eq!(call(&mut machine, CLOSE, &[file]), Ok(0));
    assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"fill");
    assert_eq!(call(&mut machine, UNLINK, &[TEXT]), Ok(0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

/// Its `main` gives `argc`, plus 100 if there is room on the stack.
#[test]
fn an_executable_starts_with_or_without_a_stack() -> Result<(), Error> {
    let text = ".globl main\nmain: rotqbyi $4,$sp,4\n cgti $4,$4,500\n andi $4,$4,100\n a $3,$3,$4\n bi $lr";
    let image = Image::from_bytes("test.elf", &executable(text))?;
    for (has_stack, status) in [(true, 102), (false, 100)] {
        let mut machine = Machine::new(Target::Spu)?;
        machine.load(&image)?;
        assert!(machine.start(["long".repeat(70_000)]).is_err());
        machine.start(["test", "argument"])?;
        if !has_stack {
            machine.set_register("sp", 0)?;
        }
        assert_eq!(machine.run(BUDGET)?, Stop::Exited(status));
    }
    Ok(())
}
