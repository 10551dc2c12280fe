//! `.xe` files, which these tests put together from the format's description.

use sedge::machine::{FaultKind, Image, Machine, Stop};
use sedge::{Engine, Error, Language, Target};

use super::fault_of;
use crate::BUDGET;

const ELF: u16 = 2;
const DESCRIPTION: u16 = 3;
const GOTO: u16 = 5;
const CALL: u16 = 6;

type Sector = (u16, Vec<u8>);

/// `exit` ends with the status in r1, and `done` ends one stage.
fn program(code: &str) -> Vec<u8> {
    let ends = "exit: ldc r0, 0; bl _DoSyscall\ndone: ldc r0, 7; bl _DoSyscall";
    let text = format!(".globl _start\n_start: {code}\n{ends}");
    let source = Engine::new(Target::XCore).unwrap().parse(Language::Assembly, "test.s", text);
    source.unwrap().to_executable().unwrap()
}

fn for_core(kind: u16, core: u8, contents: &[u8]) -> Sector {
    (kind, [&[0, 0, core, 0], &[0; 8][..], contents].concat())
}

fn load(code: &str) -> Sector {
    for_core(ELF, 0, &program(code))
}

fn run(kind: u16) -> Sector {
    for_core(kind, 0, &[])
}

fn describe(ram: &str) -> Sector {
    let tile = format!("<Processor number='0'><MemoryController><Ram {ram}/></MemoryController></Processor>");
    (DESCRIPTION, format!("<XSystem><System><Nodes><Node>{tile}</Node></Nodes></System></XSystem>").into())
}

fn file(sectors: &[Sector]) -> Vec<u8> {
    let mut bytes = b"XMOS\x02\0\0\0".to_vec();
    for (kind, data) in sectors {
        let padding = data.len().wrapping_neg() % 4;
        let body = [&[padding as u8, 0, 0, 0], &data[..], &vec![0; padding + 4]].concat();
        bytes.extend(u32::from(*kind).to_le_bytes());
        bytes.extend((body.len() as u64).to_le_bytes());
        bytes.extend(body);
    }
    bytes.extend([0x55, 0x55].into_iter().chain([0; 10]));
    bytes
}

fn start(bytes: &[u8]) -> Result<Machine, Error> {
    let mut machine = Machine::new(Target::XCore)?;
    machine.load(&Image::from_bytes("test.xe", bytes)?)?;
    machine.start(["test.xe"])?;
    Ok(machine)
}

fn started(sectors: &[Sector]) -> Machine {
    start(&file(sectors)).unwrap()
}

/// Reads upwards until memory ends.
const SCAN: &str = "ldc r1, 1; shl r1, r1, 16; ldc r2, 0x8000\n1: ldw r0, r1[0]; add r1, r1, r2; bu 1b";

#[test]
fn memory_is_the_chips_unless_the_description_says() {
    let larger = describe("base='0x10000' size='262144'");
    for (description, end) in [(None, 0x2_0000), (Some(larger), 0x5_0000)] {
        let sectors: Vec<_> = [load(SCAN), run(GOTO)].into_iter().chain(description).collect();
        let fault = fault_of(&mut started(&sectors));
        assert_eq!((fault.kind(), fault.address()), (FaultKind::Unmapped, end));
    }
}

#[test]
fn an_elf_file_has_16_mib_unless_the_user_says() {
    for (limit, size) in [(None, 16 << 20), (Some(1 << 17), 1 << 17)] {
        let mut machine = Machine::new(Target::XCore).unwrap();
        limit.into_iter().for_each(|limit| machine.set_memory_limit(limit));
        machine.load(&Image::from_bytes("test.elf", &program(SCAN)).unwrap()).unwrap();
        machine.start(["test.elf"]).unwrap();
        assert_eq!(fault_of(&mut machine).address(), 0x1_0000 + size);
    }
}

/// Points r2 at the last word of the chip's memory.
const TOP: &str = "ldc r2, 2; shl r2, r2, 16; sub r2, r2, 4";

#[test]
fn each_call_runs_before_loading_goes_on() {
    let add = load(&format!("{TOP}; ldw r1, r2[0]; add r1, r1, 9; stw r1, r2[0]; bu done"));
    let report = load(&format!("{TOP}; ldw r1, r2[0]; bu exit"));
    let mut machine = started(&[add, run(CALL), run(CALL), report, run(GOTO)]);
    let before = machine.snapshot();
    for _ in 0..2 {
        assert_eq!(machine.run(BUDGET).unwrap(), Stop::Exited(18));
        machine.restore(&before).unwrap();
    }
}

#[test]
fn a_call_that_fails_ends_the_program() {
    let sectors = [load("ldc r1, 3; bu exit"), run(CALL), load("bu done"), run(GOTO)];
    assert_eq!(started(&sectors).run(BUDGET).unwrap(), Stop::Exited(3));
    assert_eq!(started(&sectors[2..]).run(BUDGET).unwrap(), Stop::Exited(0));
}

#[test]
fn a_file_that_cannot_run_says_why() {
    let idle = || load("bu done");
    for (sectors, cause) in [
        (vec![idle(), run(GOTO), for_core(GOTO, 1, &[])], "needs several tiles, and only one is emulated"),
        (vec![idle(), run(GOTO), run(CALL)], "it follows a goto"),
        (vec![run(GOTO)], "in the sector at 0x8: it runs a tile that no ELF file has loaded"),
        (vec![idle()], "has run nothing"),
        (vec![(ELF, vec![0; 11])], "too short to name a tile"),
        (vec![for_core(ELF, 0, b"text")], "in its ELF file, at its start: this is not an ELF file"),
        (vec![describe("base='0x10000'")], "`Ram` needs a base, and a size"),
        (vec![describe("base=0")], "in the system's description"),
        (vec![load(".space 65536"), run(GOTO)], "do not fit the memory, which is 65536 bytes at 0x00010000"),
    ] {
        let message = start(&file(&sectors)).unwrap_err().to_string();
        assert!(message.starts_with("test.xe: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_runs_within_its_budget() {
    let stage = load("bu done");
    let whole = file(&[stage.clone(), run(CALL), stage, run(GOTO), describe("base='65536' size='65536'")]);
    for length in "XMOS".len()..whole.len() {
        let message = start(&whole[..length]).unwrap_err().to_string();
        assert!(message.starts_with("test.xe: in the sector at 0x"), "{message}");
    }
    for (index, change) in (0..whole.len()).flat_map(|index| [(index, 0x01), (index, 0xff)]) {
        let mut bytes = whole.clone();
        bytes[index] ^= change;
        match start(&bytes) {
            Ok(mut machine) => assert!(machine.run(100).is_ok() && machine.counts().instructions <= 100),
            Err(error) => assert!(error.to_string().starts_with("test.xe: "), "{error}"),
        }
    }
}
