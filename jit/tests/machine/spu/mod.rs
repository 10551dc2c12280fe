//! An SPU machine: its local store, its stack, its stops and its channels.

mod calls;
mod channels;

use std::ops::ControlFlow;

use sedge::machine::{FaultKind, Image, Machine, Permissions, Stop};
use sedge::{Engine, Error, Language, Target};

use crate::{BUDGET, Log, assert_at};

const STORE_SIZE: u32 = 256 << 10;

fn image(text: &str) -> Image {
    Image::assemble(Target::Spu, "test.s", text).unwrap_or_else(|error| panic!("{error}"))
}

fn executable(text: &str) -> Vec<u8> {
    Engine::new(Target::Spu)
        .unwrap()
        .parse(Language::Assembly, "test.s", text)
        .unwrap()
        .to_executable()
        .unwrap()
}

/// Stands at the start of the text.
pub fn entered(text: &str, arguments: &[u32]) -> Machine {
    let mut machine = Machine::new(Target::Spu).unwrap();
    machine.load(&image(&format!("f:\n{text}"))).unwrap();
    machine.enter("f", arguments).unwrap();
    machine
}

/// The stack pointer, and the space that is left.
fn stack(machine: &Machine) -> [u32; 2] {
    [96, 64].map(|shift| (machine.register("sp").unwrap() >> shift) as u32)
}

#[test]
fn arguments_and_the_result_are_in_the_preferred_slot() -> Result<(), Error> {
    let mut machine = entered("sf $3,$4,$3\n bi $lr", &[50, 8]);
    assert_eq!(machine.register("r4")?, 8 << 96);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(42));
    assert_eq!(machine.counts().instructions, 2);
    Ok(())
}

#[test]
fn the_stack_has_what_nothing_else_does() -> Result<(), Error> {
    let mut machine = Machine::new(Target::Spu)?;
    machine.load(&image(".section .bss\n.globl end\n.space 100000\nend:"))?;
    let ([pointer, room], end) = (stack(&machine), machine.symbol("end")?);
    assert_eq!(pointer, 0x3ffd0);
    assert!((end..end + 256).contains(&(pointer - room)), "{room} bytes");

    machine.map(0x3_0000, 0x100, Permissions::Read)?;
    assert_eq!(stack(&machine), [0x3ffd0, 0x3ffd0 - 0x3_0100]);
    for address in [end - 16, 0x3_00f0, 0x3_ff00, STORE_SIZE, u32::MAX] {
        assert!(machine.map(address, 16, Permissions::Read).is_err(), "{address:#x}");
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_with_its_sizes() -> Result<(), Error> {
    let large = |size: u64| image(&format!("nop\n.section .bss\n.space {size}"));
    let mut machine = Machine::new(Target::Spu)?;
    machine.load(&large(150_000))?;
    for size in [150_000, 1 << 30] {
        let error = machine.load(&large(size)).unwrap_err().to_string();
        assert!(
            error.contains(&format!("4 bytes of code and {size} of data do not fit the local store")),
            "{error}"
        );
    }
    machine.load(&large(100_000))
}

/// The code is at the very top, where a call from the host would return to.
#[test]
fn every_address_is_valid_and_wraps() -> Result<(), Error> {
    const IL_3_7: u32 = 0x204 << 21 | 7 << 7 | 3;
    const STQD_3_AT_4: u32 = 0x120 << 21 | 4 << 7 | 3;
    let mut machine = Machine::new(Target::Spu)?;
    machine.write(STORE_SIZE - 8, [IL_3_7, STQD_3_AT_4].map(u32::to_be_bytes).as_flattened())?;
    machine.set_register("r4", u128::from(STORE_SIZE + 0x25) << 96)?;
    machine.set_pc(STORE_SIZE - 8);
    assert_eq!((machine.run(2)?, machine.pc()), (Stop::Budget, 0));
    let mut word = [0; 4];
    machine.read(0x20, &mut word)?;
    assert_eq!(word, [0, 0, 0, 7]);
    Ok(())
}

#[test]
fn a_stop_of_the_programs_own_can_be_resumed() -> Result<(), Error> {
    let mut machine = entered("stop 0x123\nafter: stop 0x2007", &[]);
    assert_eq!(machine.run(BUDGET)?, Stop::Paused(0x123));
    assert_at(&machine, "after");
    assert_eq!([machine.run(BUDGET)?, machine.run(BUDGET)?], [Stop::Exited(7), Stop::Exited(7)]);
    Ok(())
}

#[test]
fn any_other_stop_and_a_halt_are_faults_at_the_instruction() -> Result<(), Error> {
    for (instruction, cause) in [
        (".long 0", "0x0"),
        ("stop 0x2100", "0x2100"),
        ("stop 0x3ffe", "a stack overflow"),
        ("heq $3,$3", "halt"),
    ] {
        let mut machine = entered(&format!("lnop\nhere: {instruction}"), &[]);
        let Stop::Fault(fault) = machine.run(BUDGET)? else { panic!("{instruction}") };
        assert_eq!((fault.kind(), machine.counts().instructions), (FaultKind::Trap, 1));
        assert!(fault.to_string().contains(cause), "{fault}");
        assert_at(&machine, "here");
    }
    Ok(())
}

#[test]
fn a_fault_shows_the_callers_on_the_back_chain() -> Result<(), Error> {
    let call = |callee| {
        format!("stqd $lr,16($sp)\n stqd $sp,-32($sp)\n ai $sp,$sp,-32\n brsl $lr,{callee}\n lnop\n")
    };
    let mut machine = entered(&format!("{}g: {}h: stopd $0,$0,$0", call("g"), call("h")), &[]);
    machine.run(BUDGET)?;
    let place = machine.describe_place();
    let names: Vec<_> = place.split(['<', '>']).skip(1).step_by(2).collect();
    assert_eq!(names, ["h", "g+0x10", "f+0x10"], "{place}");
    Ok(())
}

#[test]
fn recursion_that_never_checks_its_stack_stops_short_of_the_data() -> Result<(), Error> {
    let text = "
        stqd $lr,16($sp); stqd $sp,-64($sp); ai $sp,$sp,-64; brsl $lr,f
        .data; table: .fill 4096,1,7";
    let mut machine = entered(text, &[]);
    let Stop::Fault(fault) = machine.run(100_000)? else { panic!() };
    assert!(fault.to_string().contains("a stack overflow"), "{fault}");
    let mut table = [0; 4096];
    machine.read(machine.symbol("table")?, &mut table)?;
    assert_eq!(table, [7; 4096]);
    Ok(())
}

#[test]
fn hooks_and_the_trace_see_whole_quadwords() -> Result<(), Error> {
    let mut machine = entered("fsmbi $4,0x8001\n stqd $4,0($3)\n bi $lr", &[0x1004]);
    let ((transfers, seen), (trace, lines)) = (Log::pair(), Log::pair());
    machine.hook_memory(0x100f, 1, move |_, transfer| {
        transfers.push((transfer.address, transfer.size, transfer.value));
        ControlFlow::Continue(())
    });
    machine.start_trace(trace);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0x1004));
    let value = 0xff << 120 | 0xff_u128;
    assert_eq!(seen.take(), [(0x1000, 16, value)]);
    let text = String::from_utf8(lines.take()).unwrap();
    assert_eq!(text.lines().count(), 3);
    assert!(text.contains(&format!("<f+0x4> stqd $4,0($3)  [0x00001000]<-{value:#x}\n")), "{text}");
    Ok(())
}

#[test]
fn a_snapshot_gives_back_room_in_the_store() -> Result<(), Error> {
    let (mut machine, large) = (Machine::new(Target::Spu)?, image(".section .bss\n.space 200000"));
    let (empty, before) = (machine.snapshot(), stack(&machine));
    machine.load(&large)?;
    machine.restore(&empty)?;
    assert_eq!(stack(&machine), before);
    machine.load(&large)
}

#[test]
fn an_executable_may_be_anywhere_in_the_store_but_not_outside_it() -> Result<(), Error> {
    const ENTRY: usize = 24;
    const SEGMENT_ADDRESS: usize = 52 + 8;
    let original = executable(".globl _start\n_start: stop 0x2005");
    let moved = |address: u32| {
        let mut bytes = original.clone();
        [ENTRY, SEGMENT_ADDRESS]
            .iter()
            .for_each(|&at| bytes[at..][..4].copy_from_slice(&address.to_be_bytes()));
        Image::from_bytes("test.elf", &bytes).unwrap()
    };
    for address in [0, STORE_SIZE - 16] {
        let mut machine = Machine::new(Target::Spu)?;
        machine.load(&moved(address))?;
        assert!(machine.load(&moved(address)).unwrap_err().to_string().contains("already in use"));
        machine.start(["test"])?;
        assert_eq!(machine.run(BUDGET)?, Stop::Exited(5));
    }
    let error = Machine::new(Target::Spu)?.load(&moved(STORE_SIZE - 8)).unwrap_err().to_string();
    assert!(error.contains("do not fit the memory, which is 262144 bytes"), "{error}");
    Ok(())
}

#[test]
fn a_damaged_executable_is_refused_or_runs_within_its_budget() {
    let original = executable(".globl _start\n_start: lqr $3,word\n stop 0x2000\n.data\nword: .long 1");
    let run = |bytes: &[u8]| {
        let mut machine = Machine::new(Target::Spu)?;
        machine.load(&Image::from_bytes("test.elf", bytes)?)?;
        machine.start(["test"])?;
        machine.run(10)
    };
    assert_eq!(run(&original).unwrap(), Stop::Exited(0));
    let damaged = (0..original.len()).map(|index| {
        let mut bytes = original.clone();
        bytes[index] ^= 0xff;
        run(&bytes)
    });
    assert!(damaged.filter(Result::is_err).count() > 20);
    assert!((0..original.len()).step_by(7).all(|size| run(&original[..size]).is_err()));
}
