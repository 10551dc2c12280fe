//! Mailboxes, signals, the decrementer, events and interrupts.

use sedge_emulators::Processor;
use sedge_emulators::processor::{Exception, Exit};
use sedge_emulators::spu::{INSTRUCTIONS_PER_TICK, Signal};

use crate::{Guest, quadword, send};

const MAIL_EVENT: u32 = 0x10;
const TIMER_EVENT: u32 = 0x20;
const SIGNAL_1_EVENT: u32 = 0x200;

#[test]
fn a_blocked_mailbox_is_named_and_can_be_resumed() {
    let mut guest = Guest::new("1: rdch $3,$SPU_RdInMbox; a $3,$3,$3; wrch $SPU_WrOutMbox,$3; br 1b");
    assert_eq!(guest.exception().to_string(), "blocked on channel SPU_RdInMbox");
    assert_eq!((guest.spu.pc(), guest.counts.instructions), (0, 0));
    assert_eq!([1, 2, 3, 4, 5].map(|word| guest.spu.write_mailbox(word)), [true, true, true, true, false]);
    for doubled in [2, 4, 6] {
        assert_eq!(guest.exception(), Exception::Blocked("SPU_WrOutMbox"));
        assert_eq!([guest.spu.read_mailbox(), guest.spu.read_mailbox()], [Some(doubled), None]);
    }
    assert_eq!(guest.exception(), Exception::Blocked("SPU_RdInMbox"));
    assert_eq!(guest.spu.register(3), quadword([8, 0, 0, 0]));
}

#[test]
fn counts_say_what_would_not_block() {
    let mut guest = Guest::new(
        "rchcnt $3,$SPU_RdInMbox; rchcnt $4,$SPU_WrOutIntrMbox; wrch $SPU_WrOutIntrMbox,$3
        rchcnt $5,$SPU_WrOutIntrMbox; rchcnt $6,$MFC_Cmd; rchcnt $7,$SPU_RdDec; rchcnt $8,$ch99",
    );
    assert!(guest.spu.write_mailbox(7) && guest.spu.write_mailbox(7));
    assert_eq!(guest.results(), [2, 1, 0, 16, 1, 0]);
    assert_eq!(guest.spu.read_interrupt_mailbox(), Some(2));
}

#[test]
fn a_signal_replaces_or_joins_the_one_before() {
    let mut guest = Guest::new("rdch $3,$SPU_RdSigNotify1; rdch $4,$SPU_RdSigNotify2; stop 0; br .-12");
    guest.spu.set_signal_accumulates(Signal::Two, true);
    for (signal, bits) in [(Signal::One, 1), (Signal::One, 2), (Signal::Two, 4), (Signal::Two, 8)] {
        guest.spu.signal(signal, bits);
    }
    assert_eq!(guest.results(), [2, 12]);
    assert_eq!(guest.exception(), Exception::Blocked("SPU_RdSigNotify1"));
}

#[test]
fn the_decrementer_counts_instructions_and_wraps() {
    let turns = 5 * INSTRUCTIONS_PER_TICK / 2;
    let wait = format!("il $9,{turns}; 1: ai $9,$9,-1; brnz $9,1b");
    let program = format!("{} {wait}; rdch $3,$SPU_RdDec; {wait}; rdch $4,$SPU_RdDec", send("SPU_WrDec", 7));
    assert_eq!(Guest::new(&program).results(), [2, -3_i32 as u32]);
}

#[test]
fn a_wait_for_the_decrementer_skips_ahead() {
    let start = send("SPU_WrEventMask", TIMER_EVENT) + &send("SPU_WrDec", 1 << 30);
    let mut guest = Guest::new(&format!("{start} rdch $3,$SPU_RdEventStat; rdch $4,$SPU_RdDec"));
    assert_eq!(guest.results(), [TIMER_EVENT, u32::MAX]);
}

#[test]
fn an_event_waits_for_its_mask_and_lasts_until_it_is_acknowledged() {
    let mut guest = Guest::new(&format!(
        "rchcnt $3,$SPU_RdEventStat; {} rdch $4,$SPU_RdEventStat; {} rdch $5,$SPU_RdEventStat
        wrch $SPU_WrEventAck,$5; stop 0; rdch $3,$SPU_RdEventStat",
        send("SPU_WrEventMask", MAIL_EVENT | SIGNAL_1_EVENT),
        send("SPU_WrEventAck", MAIL_EVENT),
    ));
    guest.spu.write_mailbox(0);
    guest.spu.signal(Signal::One, 0);
    assert_eq!(guest.results(), [0, MAIL_EVENT | SIGNAL_1_EVENT, SIGNAL_1_EVENT]);
    assert_eq!(guest.exception(), Exception::Blocked("SPU_RdEventStat"));
}

#[test]
fn bisled_branches_only_for_an_event() {
    for has_mail in [false, true] {
        let mask = send("SPU_WrEventMask", MAIL_EVENT);
        let mut guest = Guest::new(&format!("{mask} il $3,24; bisled $3,$3; stop 0; stop 1"));
        if has_mail {
            guest.spu.write_mailbox(0);
        }
        assert_eq!((guest.stop(), guest.spu.word(3)), (has_mail.into(), 20));
    }
}

#[test]
fn the_decrementer_interrupts_at_the_same_instruction_whatever_the_budget() {
    for budget in [1, 7, 1000] {
        let mut guest = Guest::new(
            "rdch $4,$SPU_RdMachStat; rdch $5,$SPU_RdEventStat; wrch $SPU_WrEventAck,$5; rdch $6,$SPU_RdSRR0
            il $9,0x300; wrch $SPU_WrSRR0,$9; irete",
        );
        guest.put(0x100, &(send("SPU_WrEventMask", TIMER_EVENT) + "il $9,0x200; wrch $SPU_WrDec,$0; bie $9"));
        guest.put(0x200, "1: ai $3,$3,1; br 1b");
        guest.put(0x300, "rdch $7,$SPU_RdMachStat");
        guest.spu.set_pc(0x100);
        assert_eq!(
            (0..100).map(|_| guest.run(budget)).find(|&exit| exit != Exit::Budget),
            Some(Exit::SystemCall)
        );
        // The write and the branch take two instructions of the tick.
        let turns = (INSTRUCTIONS_PER_TICK as u32 - 2) / 2;
        assert_eq!([3, 4, 5, 6, 7].map(|index| guest.spu.word(index)), [turns, 0, TIMER_EVENT, 0x200, 1]);
    }
}

#[test]
fn a_saved_state_has_the_registers_and_the_channels() {
    let program = "ai $3,$3,1; stop 0; rdch $4,$SPU_RdInMbox; ai $3,$3,1";
    let (mut first, mut second) = (Guest::new(program), Guest::new(program));
    first.spu.write_mailbox(9);
    first.stop();
    let saved = first.spu.save();
    assert_eq!(first.results(), [2, 9]);
    for guest in [&mut first, &mut second] {
        guest.spu.restore(&*saved);
        assert_eq!(guest.results(), [2, 9]);
    }
}
