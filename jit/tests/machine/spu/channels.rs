//! The other ends of the channels.

use sedge::machine::{FaultKind, Machine, Signal, Stop};
use sedge::{Error, Target};

use super::entered;
use crate::{BUDGET, assert_at};

#[test]
fn a_blocked_channel_is_named_and_resumed() -> Result<(), Error> {
    let text = "rdch $3,$SPU_RdInMbox\n a $3,$3,$3\nreply: wrch $SPU_WrOutMbox,$3\n br f";
    let mut machine = entered(text, &[]);
    assert_eq!((machine.run(BUDGET)?, machine.counts().instructions), (Stop::Blocked("SPU_RdInMbox"), 0));
    let mut spu = machine.spu()?;
    assert_eq!([1, 2, 3, 4, 5].map(|word| spu.write_mailbox(word)), [true, true, true, true, false]);
    for doubled in [2, 4, 6] {
        assert_eq!(machine.run(BUDGET)?, Stop::Blocked("SPU_WrOutMbox"));
        assert_at(&machine, "reply");
        assert_eq!(machine.spu()?.read_mailbox(), Some(doubled));
    }
    assert_eq!(machine.run(BUDGET)?, Stop::Blocked("SPU_RdInMbox"));
    let mut spu = machine.spu()?;
    assert_eq!([spu.read_mailbox(), spu.read_mailbox()], [Some(8), None]);
    Ok(())
}

#[test]
fn a_signal_replaces_or_joins_the_last() -> Result<(), Error> {
    let text = "rdch $4,$SPU_RdSigNotify1\n wrch $SPU_WrOutIntrMbox,$4\n rdch $3,$SPU_RdSigNotify2\n bi $lr";
    let mut machine = entered(text, &[]);
    let mut spu = machine.spu()?;
    spu.set_signal_accumulates(Signal::Two, true);
    for bits in [1, 4] {
        [Signal::One, Signal::Two].into_iter().for_each(|signal| spu.signal(signal, bits));
    }
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(5));
    assert_eq!(machine.spu()?.read_interrupt_mailbox(), Some(4));
    Ok(())
}

#[test]
fn a_snapshot_has_the_mailboxes_and_not_main_memory() -> Result<(), Error> {
    let mut machine = entered("rdch $3,$SPU_RdInMbox\n bi $lr", &[]);
    assert!(machine.spu()?.write_mailbox(9));
    let start = machine.snapshot();
    for _ in 0..2 {
        machine.spu()?.main_memory().push(1);
        assert_eq!(machine.run(BUDGET)?, Stop::Returned(9));
        machine.restore(&start)?;
    }
    assert_eq!(machine.spu()?.main_memory(), &[1, 1]);
    Ok(())
}

#[test]
fn dma_outside_main_memory_is_a_fault_that_more_memory_mends() -> Result<(), Error> {
    let text = "
        wrch $MFC_LSA,$3; wrch $MFC_EAL,$4; wrch $MFC_Size,$5
        command: wrch $MFC_Cmd,$6
        lqd $3,0($3); bi $lr";
    let mut machine = entered(text, &[0x1000, 0x20, 16, 0x40]);
    let Stop::Fault(fault) = machine.run(BUDGET)? else { panic!() };
    assert_eq!(fault.kind(), FaultKind::Dma);
    assert_at(&machine, "command");
    machine.spu()?.main_memory().extend(0..0x30);
    assert_eq!(machine.run(BUDGET)?, Stop::Returned(0x2021_2223));
    Ok(())
}

/// Each command moves a list of 64 elements of 16 KiB.
#[test]
fn dma_spends_the_budget_in_proportion_to_its_work() -> Result<(), Error> {
    const LIST: u32 = 0x1000;
    let text = "wrch $MFC_EAL,$3; wrch $MFC_Size,$4\n1: wrch $MFC_Cmd,$5; br 1b";
    let mut machine = entered(text, &[LIST, 64 * 8, 0x24]);
    machine.write(LIST, &(0x4000_u64 << 32).to_be_bytes().repeat(64))?;
    machine.spu()?.main_memory().resize(0x4000, 0);
    assert_eq!((machine.run(1000)?, machine.counts().instructions), (Stop::Budget, 3));
    Ok(())
}

#[test]
fn another_target_has_no_such_channels() -> Result<(), Error> {
    assert_eq!(
        Machine::new(Target::XCore)?.spu().unwrap_err().to_string(),
        "the machine is for xcore, not spu"
    );
    Ok(())
}
