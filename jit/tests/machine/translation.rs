//! Translated code does what the interpreter does, to the instruction.

use std::num::NonZero;
use std::ops::ControlFlow;

use sedge::machine::{Device, Image, Machine, Permissions, Stop};
use sedge::{Error, Target, Translation};

use crate::{BUFFER, FUNCTIONS, Log, assert_at};

const BUDGET: u64 = 100_000_000;
const PAGE: u32 = 4096;

/// Each adds the numbers from its argument down to 1, in three instructions for each.
const SUMS: [(Target, &str); 3] = [
    (Target::Hexagon, FUNCTIONS),
    (
        Target::XCore,
        "sum: ldc r1, 0\n again: add r1, r1, r0; sub r0, r0, 1; bt r0, again; add r0, r1, 0; retsp 0",
    ),
    (Target::Spu, "sum: il $4,0\n again: a $4,$4,$3\n ai $3,$3,-1\n brnz $3,again\n ori $3,$4,0\n bi $lr"),
];

fn machine(target: Target, translation: Translation, text: &str) -> Machine {
    let mut machine = Machine::new(target).unwrap();
    machine.set_translation(translation);
    machine.load(&Image::assemble(target, "test.s", text).unwrap_or_else(|error| panic!("{error}"))).unwrap();
    machine
}

fn eager(text: &str) -> Machine {
    machine(Target::Hexagon, Translation::Eager, text)
}

fn call(machine: &mut Machine, function: &str, arguments: &[u32]) -> Stop {
    machine.enter(function, arguments).unwrap();
    machine.run(BUDGET).unwrap()
}

fn triangle(n: u32) -> u32 {
    (u64::from(n) * u64::from(n + 1) / 2) as u32
}

fn state(machine: &Machine) -> impl PartialEq + std::fmt::Debug + use<> {
    let registers: Vec<_> = machine.registers().map(|name| machine.register(name).unwrap()).collect();
    (machine.thread(), machine.counts(), registers)
}

#[track_caller]
fn assert_mostly_translated(machine: &Machine) {
    let (translated, all) = (machine.translated_instructions(), machine.counts().instructions);
    assert!(translated > all / 2, "{translated} of {all}");
}

#[test]
fn only_a_long_run_is_translated_and_only_if_that_is_on() {
    for (target, text) in SUMS {
        for (translation, n, is_translated) in [
            (Translation::Hot, 10_000, false),
            (Translation::Hot, 2_000_000, true),
            (Translation::Off, 700_000, false),
        ] {
            let mut machine = machine(target, translation, text);
            assert_eq!(call(&mut machine, "sum", &[n]), Stop::Returned(triangle(n)));
            assert_eq!(machine.counts().instructions, 3 * u64::from(n) + 3);
            assert_eq!(
                machine.translated_instructions() > 0,
                is_translated,
                "{target}, {translation:?}, {n}"
            );
        }
    }
}

#[test]
fn every_budget_ends_at_the_same_place() {
    for (target, text) in SUMS {
        let mut machines = [Translation::Off, Translation::Eager].map(|it| machine(target, it, text));
        machines.iter_mut().for_each(|machine| machine.enter("sum", &[u32::MAX]).unwrap());
        for budget in 1..300 {
            let [plain, translated] =
                machines.each_mut().map(|machine| (machine.run(budget).unwrap(), state(machine)));
            assert_eq!(plain, translated, "{target}, {budget}");
        }
        assert_mostly_translated(&machines[1]);
    }
}

#[test]
fn threads_keep_their_order() {
    // Each thread shifts its number into one shared word, for ever.
    let text = "
        f:      getr r0, 3; getst r1, res[r0]; ldap r11, mix; init t[r1]:pc, r11; msync res[r0]
        mix:    ldc r1, 0x1000; ldc r3, 31
        again:  ldw r2, r1[0]; mul r2, r2, r3; get r11, id; add r2, r2, r11; stw r2, r1[0]; bu again";
    for quantum in [70, 333, 1000] {
        let [plain, translated] = [Translation::Off, Translation::Eager].map(|translation| {
            let (mut machine, mut word) = (machine(Target::XCore, translation, text), [0; 4]);
            machine.map(BUFFER, 4, Permissions::ReadWrite).unwrap();
            machine.set_quantum(NonZero::new(quantum).unwrap());
            machine.enter("f", &[]).unwrap();
            machine.run(20_000).unwrap();
            machine.read(BUFFER, &mut word).unwrap();
            assert_eq!(machine.translated_instructions() > 0, translation == Translation::Eager);
            (word, state(&machine))
        });
        assert_eq!(plain, translated, "{quantum}");
    }
}

#[test]
fn a_fault_is_at_the_first_bad_access_of_several_that_share_a_check() -> Result<(), Error> {
    let mut machine = eager(
        "fill:   { memw(r0+#0) = r1 }
         second: { memw(r0+#4) = r1; r1 = add(r1,#1) }
                 { r0 = add(r0,#8); jump fill }",
    );
    // It ends one byte short of a second word.
    let pairs = 3 * PAGE / 8 - 5;
    machine.map(BUFFER, 8 * pairs + 7, Permissions::ReadWrite)?;
    assert!(matches!(call(&mut machine, "fill", &[BUFFER, 0]), Stop::Fault(_)));
    assert_at(&machine, "second");
    let mut last = [0; 4];
    machine.read(BUFFER + 8 * pairs, &mut last)?;
    assert_eq!((machine.register("r1")?, u32::from_le_bytes(last)), (pairs.into(), pairs));
    assert_eq!(machine.counts().instructions, 5 * u64::from(pairs) + 1);
    assert_mostly_translated(&machine);
    Ok(())
}

#[test]
fn accesses_to_two_mappings_from_one_base_stay_translated() -> Result<(), Error> {
    let mut machine = eager(
        "f:     { r2 = memw(r0+#0); r1 = add(r1,#-1) }
                { r3 = memw(r0+#4096-8) }
                { r4 += add(r2,r3); if (r1 != #0) jump:t f }
                { r0 = r4; jumpr r31 }",
    );
    for (address, word) in [(BUFFER + 8, 3_u32), (BUFFER + PAGE, 4)] {
        machine.map(address, 4, Permissions::ReadWrite)?;
        machine.write(address, &word.to_le_bytes())?;
    }
    assert_eq!(call(&mut machine, "f", &[BUFFER + 8, 1000]), Stop::Returned(7000));
    assert_mostly_translated(&machine);
    Ok(())
}

#[test]
fn a_store_changes_the_very_next_packet() -> Result<(), Error> {
    let text = "
        f:      { r2 = #0; r3 = memw(r1+#0) }
        again:  { p0 = cmp.eq(r0,#100); r0 = add(r0,#-1) }
                { if (p0) memw(r1+#-8) = r3 }
                { r2 = add(r2,#1) }
                { if (r0 != #0) jump:t again }
                { r2 = add(r2,#1000) }
                { r0 = r2; jumpr r31 }";
    for translation in [Translation::Off, Translation::Eager] {
        let mut machine = machine(Target::Hexagon, translation, text);
        let (start, mut code) = (machine.symbol("f")?, [0; 40]);
        machine.read(start, &mut code)?;
        machine.map(BUFFER, PAGE, Permissions::ReadWriteExecute)?;
        machine.write(BUFFER, &code)?;
        let packets =
            std::iter::successors(Some(BUFFER), |&at| Some(at + machine.disassemble(at).ok()?.size));
        let replacement = packets.take(6).last().unwrap();
        machine.enter("f", &[500, replacement])?;
        machine.set_pc(BUFFER);
        // The trips from 500 down to 101 add 1, and the hundred that are left add 1000, as does the ending.
        assert_eq!(machine.run(BUDGET)?, Stop::Returned(400 + 101 * 1000), "{translation:?}");
    }
    Ok(())
}

#[test]
fn the_host_and_a_snapshot_change_translated_code() -> Result<(), Error> {
    let mut machine = eager(
        "f:     { r1 = #0 }
         again: { r1 = add(r1,#2) }
                { r0 = add(r0,#-1) }
                { if (r0 != #0) jump:t again }
                { r0 = r1; jumpr r31 }
         other: { r1 = add(r1,#5) }",
    );
    assert_eq!(call(&mut machine, "f", &[1000]), Stop::Returned(2000));
    let (snapshot, mut word) = (machine.snapshot(), [0; 4]);
    machine.read(machine.symbol("other")?, &mut word)?;
    machine.write(machine.symbol("again")?, &word)?;
    assert_eq!(call(&mut machine, "f", &[1000]), Stop::Returned(5000));
    machine.restore(&snapshot)?;
    assert_eq!(call(&mut machine, "f", &[1000]), Stop::Returned(2000));
    assert_mostly_translated(&machine);
    Ok(())
}

#[test]
fn a_snapshot_sees_the_stores_of_translated_code() -> Result<(), Error> {
    let mut machine =
        eager("f: { memw(r0+#0) += #1; r1 = add(r1,#-1) }\n { if (r1 != #0) jump:t f }\n { jumpr r31 }");
    machine.map(BUFFER, 4, Permissions::ReadWrite)?;
    let snapshots = [(); 3].map(|()| {
        call(&mut machine, "f", &[BUFFER, 500]);
        machine.snapshot()
    });
    for (snapshot, count) in snapshots.iter().zip([500_u32, 1000, 1500]) {
        let mut word = [0; 4];
        machine.restore(snapshot)?;
        machine.read(BUFFER, &mut word)?;
        assert_eq!(word, count.to_le_bytes());
    }
    assert_mostly_translated(&machine);
    Ok(())
}

#[test]
fn breakpoints_hooks_and_devices_miss_nothing() -> Result<(), Error> {
    struct Counter(u128);

    impl Device for Counter {
        fn load(&mut self, _: u32, _: u32) -> u128 {
            self.0 += 1;
            self.0
        }

        fn store(&mut self, _: u32, _: u32, _: u128) {}
    }

    let mut machine = eager(
        "f:     { r3 = #0 }
         again: { r1 = add(r1,#-1) }
                { r2 = memw(r0+#0) }
         add:   { r3 = add(r3,r2); if (r1 != #0) jump:t again }
                { r0 = r3; jumpr r31 }",
    );
    machine.map_device(BUFFER, 4, Counter(0))?;
    assert_eq!(call(&mut machine, "f", &[BUFFER, 300]), Stop::Returned(triangle(300)));
    assert!(machine.translated_instructions() > 0);

    let (log, seen) = Log::pair();
    let hook = machine.hook_instructions(move |view| {
        log.push(view.pc());
        ControlFlow::Continue(())
    });
    call(&mut machine, "f", &[BUFFER, 100]);
    assert_eq!(seen.take().len(), 3 * 100 + 2);
    machine.remove_hook(hook);
    machine.add_breakpoint(machine.symbol("add")?);
    assert_eq!(call(&mut machine, "f", &[BUFFER, 100]), Stop::Breakpoint);
    assert_eq!(machine.register("r1")?, 99);
    Ok(())
}

#[test]
fn calls_may_nest_deeply_and_need_not_return_where_they_came_from() {
    let mut machine = eager(
        "sum:   { p0 = cmp.eq(r0,#0); if (p0.new) jumpr:nt r31 }
                { allocframe(#8) }
                { memw(r29+#0) = r0; r0 = add(r0,#-1) }
                { call skip }
                { r0 = #0 }
                { call sum }
                { r1 = memw(r29+#0) }
                { r0 = add(r0,r1); dealloc_return }
         skip:  { r31 = add(r31,#4) }
                { jumpr r31 }",
    );
    for _ in 0..3 {
        assert_eq!(call(&mut machine, "sum", &[5000]), Stop::Returned(triangle(5000)));
    }
    assert_mostly_translated(&machine);
}
