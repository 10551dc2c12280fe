//! The calls that a program makes through `_DoSyscall`.

use std::fs;
use std::time::SystemTime;

use sedge::machine::{Machine, Permissions, Stop};

use super::entered;
use crate::{BUDGET, BUFFER};

const OPEN: u32 = 3;
const CLOSE: u32 = 4;
const READ: u32 = 5;
const WRITE: u32 = 6;
const LSEEK: u32 = 8;
const RENAME: u32 = 9;
const TIME: u32 = 10;
const REMOVE: u32 = 11;
const SYSTEM: u32 = 12;
const ARGV: u32 = 13;

const READ_ONLY: u32 = 0x1;
const CREATE_TO_READ_AND_WRITE: u32 = 0x104;
const FAILED: u32 = u32::MAX;

/// Where two strings are put.
const FIRST: u32 = BUFFER;
const SECOND: u32 = BUFFER + 0x100;

/// The code of `_DoSyscall` would trap if it ran.
fn guest(first: &str, second: &str) -> Machine {
    let mut machine = entered(".globl _start, _DoSyscall\n_start: f: _DoSyscall: ecallt r0");
    machine.map(BUFFER, 0x200, Permissions::ReadWrite).unwrap();
    machine.write(FIRST, first.as_bytes()).unwrap();
    machine.write(SECOND, second.as_bytes()).unwrap();
    machine
}

#[track_caller]
fn call(machine: &mut Machine, arguments: &[u32]) -> u32 {
    machine.enter("_DoSyscall", arguments).unwrap();
    let Stop::Returned(result) = machine.run(BUDGET).unwrap() else { panic!("{}", machine.describe_place()) };
    result
}

fn bytes<const N: usize>(machine: &Machine, address: u32) -> [u8; N] {
    let mut bytes = [0; N];
    machine.read(address, &mut bytes).unwrap();
    bytes
}

#[test]
fn the_console_is_read_and_written() {
    let mut machine = guest("-----", "");
    machine.set_stdin(&b"abc"[..]);
    assert_eq!(call(&mut machine, &[READ, 0, FIRST + 1, 10]), 3);
    assert_eq!(call(&mut machine, &[WRITE, 1, FIRST, 5]), 5);
    assert_eq!(call(&mut machine, &[WRITE, 1, 0, 5]), FAILED);
    assert_eq!(machine.take_stdout(), b"-abc-");
}

#[test]
fn files_are_reached_only_in_a_granted_folder() {
    let (folder, mut machine) = (tempfile::tempdir().unwrap(), guest("one", "two"));
    assert_eq!(call(&mut machine, &[OPEN, FIRST, CREATE_TO_READ_AND_WRITE, 0o600]), FAILED);
    machine.grant(&folder).unwrap();
    let file = call(&mut machine, &[OPEN, FIRST, CREATE_TO_READ_AND_WRITE, 0o600]);
    assert_eq!(call(&mut machine, &[WRITE, file, SECOND, 3]), 3);
    assert_eq!(call(&mut machine, &[LSEEK, file, -2_i32 as u32, 2]), 1);
    assert_eq!(call(&mut machine, &[READ, file, SECOND + 8, 8]), 2);
    assert_eq!(&bytes(&machine, SECOND + 8), b"wo");
    assert_eq!([(); 2].map(|()| call(&mut machine, &[CLOSE, file])), [0, FAILED]);

    assert_eq!(call(&mut machine, &[RENAME, FIRST, SECOND]), 0);
    assert_eq!(fs::read(folder.path().join("two")).unwrap(), b"two");
    assert_eq!([FIRST, SECOND].map(|path| call(&mut machine, &[REMOVE, path])), [FAILED, 0]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn no_path_leads_out_and_no_command_runs() {
    let folder = tempfile::tempdir().unwrap();
    let (inner, made) = (folder.path().join("inner"), folder.path().join("made"));
    fs::create_dir(&inner).unwrap();
    fs::write(folder.path().join("outer"), "").unwrap();
    let mut machine = guest("../outer", &format!("touch '{}'", made.display()));
    machine.grant(inner).unwrap();
    assert_eq!(call(&mut machine, &[OPEN, FIRST, READ_ONLY]), FAILED);
    assert_eq!(call(&mut machine, &[SYSTEM, SECOND]), FAILED);
    assert!(!made.exists());
}

#[test]
fn the_arguments_follow_their_pointers() {
    let mut machine = guest("", "");
    machine.start(["ab", "c"]).unwrap();
    assert_eq!(call(&mut machine, &[ARGV, FIRST, 16]), -2_i32 as u32);
    assert_eq!(call(&mut machine, &[ARGV, FIRST, 17]), 2);
    assert_eq!(
        bytes::<12>(&machine, FIRST),
        [FIRST + 12, FIRST + 15, 0].map(u32::to_le_bytes).as_flattened()
    );
    assert_eq!(&bytes(&machine, FIRST + 12), b"ab\0c\0");
}

#[test]
fn the_time_is_given_and_stored() {
    let (mut machine, now) = (guest("", ""), || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as u32);
    let (before, time) = (now(), call(&mut machine, &[TIME, FIRST]));
    assert!((before..=now()).contains(&time));
    assert_eq!(bytes(&machine, FIRST), time.to_le_bytes());
}

#[test]
fn a_call_that_returns_to_itself_spends_the_budget() {
    let mut machine = guest("", "");
    machine.set_register("r0", SYSTEM.into()).unwrap();
    machine.set_register("lr", machine.pc().into()).unwrap();
    assert_eq!(machine.run(BUDGET).unwrap(), Stop::Budget);
}
