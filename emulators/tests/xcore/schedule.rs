//! Turns, deadlocks and snapshots.

use sedge_emulators::Processor;
use sedge_emulators::processor::{Exception, Exit};
use sedge_emulators::xcore::XCore;

use crate::{Guest, channels, events, threads};

#[test]
fn threads_take_turns_of_one_quantum() {
    let program = "
        getr r7, 3; ldap r11, spin; getst r6, res[r7]; init t[r6]:pc, r11; getst r6, res[r7]; init t[r6]:pc, r11
        msync res[r7]
        spin: bu spin";
    for (quantum, turns) in [(1, [0, 1, 2, 0, 1, 2, 0, 1]), (3, [0, 0, 0, 1, 1, 1, 2, 2])] {
        let mut guest = Guest::new(program).with_quantum(quantum);
        while guest.processor.pc() != guest.label("spin") {
            guest.run(1);
        }
        for thread in turns {
            assert_eq!(guest.processor.thread(), thread);
            guest.run(1);
        }
    }
}

#[test]
fn steps_on_restored_processors_do_what_one_run_does() {
    for case in [channels::CASES, events::CASES, threads::CASES].into_iter().flatten() {
        let [mut whole, mut stepped] = [(); 2].map(|()| Guest::new(case.program).with_quantum(70));
        whole.finish();
        while stepped.run(1) == Exit::Budget {
            let state = stepped.processor.save();
            stepped.processor = XCore::default();
            stepped = stepped.with_quantum(70);
            stepped.processor.restore(&*state);
        }
        assert_eq!((stepped.registers(), stepped.counts), (whole.registers(), whole.counts), "{}", case.name);
    }
}

#[test]
fn a_deadlock_says_what_each_thread_waits_for() {
    let program = "
        getr r7, 3; getr r0, 5; in r1, res[r0]; getr r1, 2; getr r2, 2; setd res[r2], r2; getr r3, 2
        ldap r11, locks; bl fork; ldap r11, reads; bl fork; ldap r11, floods; bl fork
        ldap r11, listens; bl fork; ldap r11, syncs; bl fork; getr r6, 4
        msync res[r7]
        joins: mjoin res[r7]
        fork: getst r6, res[r7]; init t[r6]:pc, r11
        set t[r6]:r0, r0; set t[r6]:r1, r1; set t[r6]:r2, r2; set t[r6]:r3, r3; retsp 0
        locks: in r0, res[r0]
        reads: in r0, res[r1]
        floods: outt res[r2], r2; bu floods
        listens: eeu res[r3]
        sleeps: waiteu
        syncs: ssync";
    let mut guest = Guest::new(program);
    let waits = [
        (guest.label("joins"), "thread 1 and thread 2 and thread 3 and thread 4 to reach synchroniser 0x3"),
        (guest.label("locks"), "lock 0x5, which thread 0 holds"),
        (guest.label("reads"), "a word on channel end 0x2"),
        (guest.label("floods"), "room to send a token from channel end 0x102"),
        (guest.label("sleeps"), "an event from channel end 0x202"),
        (guest.label("syncs"), "the master of synchroniser 0x3"),
        (0, "its start"),
    ];
    let describe = |(thread, (pc, what))| format!("thread {thread} waits at {pc:#010x} for {what}");
    let waits: Vec<String> = waits.into_iter().enumerate().map(describe).collect();
    assert_eq!(guest.stop(), (Exception::Deadlock, format!("deadlock: {}", waits.join("; "))));
    assert_eq!((guest.processor.thread(), guest.processor.pc()), (0, guest.label("joins")));

    guest.processor.set_pc(guest.label("done"));
    assert_eq!(guest.finish()[0], 5);
}

#[test]
fn nothing_left_to_run_is_a_deadlock() {
    assert_eq!(Guest::new("freet").stop().1, "deadlock: every thread has ended");
    let unheeded_timer = "getr r0, 1; ldc r1, 999; setd res[r0], r1; setc res[r0], 9; waiteu";
    assert!(Guest::new(unheeded_timer).stop().1.ends_with("for an event, with none enabled"));
}
