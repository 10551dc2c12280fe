//! A packet that faults stops the run at its own address, and changes nothing.

use sedge_emulators::Processor;
use sedge_emulators::memory::Access::{self, Fetch, Load, Store};
use sedge_emulators::memory::FaultKind::{self, Misaligned, Protected, Unmapped};
use sedge_emulators::memory::{Fault, Permissions};
use sedge_emulators::processor::{Counts, Exception, Exit};

use crate::{CODE, DATA, DATA_SIZE, Guest, code};

const END: u32 = DATA + DATA_SIZE;
const REGISTERS: [(&str, u32); 6] =
    [("r8", DATA), ("r9", END), ("r10", 10), ("r11", 11), ("sp", DATA), ("p0", 1)];

fn fault(kind: FaultKind, access: Access, address: u32) -> Exception {
    Exception::Memory(Fault { kind, access, address })
}

/// The packet is in the middle of a block, or is stepped.
#[track_caller]
fn assert_stops(packet: &str, exception: Exception) {
    let assembly = format!("{{ r20 = #1; r21 = #2 }}\n{packet}\n{{ r22 = #3 }}");
    let mut stepped = Guest::new(&assembly, &REGISTERS);
    assert_eq!(stepped.run(1), Exit::Budget);
    let before = stepped.everything();
    for mut guest in [stepped, Guest::new(&assembly, &REGISTERS)] {
        for budget in [1000, 1] {
            assert_eq!(guest.run(budget), Exit::Exception(exception));
            assert_eq!(guest.everything(), before);
            assert_eq!(guest.counts, Counts { instructions: 2, packets: 1 });
        }
    }
}

#[test]
fn a_load_faults() {
    assert_stops("{ r10 = add(r10,#1); r11 = memw(r9++#4) }", fault(Unmapped, Load, END));
    assert_stops("{ r11:10 = memd(r8+r11<<#2) }", fault(Misaligned, Load, DATA + 44));
    assert_stops("{ r10 = memh(r8+r11<<#0) }", fault(Misaligned, Load, DATA + 11));
}

#[test]
fn the_second_access_undoes_the_first() {
    assert_stops("{ r10 = memw(r8+#0); r11 = memw(r9+#0) }", fault(Unmapped, Load, END));
    assert_stops("{ r10 = memw(r9+#0); r11 = memw(r8+#0) }", fault(Unmapped, Load, END));
    assert_stops("{ r10 = memw(r8+#0); memw(r9+#0) = r10.new }", fault(Unmapped, Store, END));
    assert_stops("{ if (p0) r10 = memw(r8++#4); memw(r9+#0) = r11 }", fault(Unmapped, Store, END));
    assert_stops("{ memw(r8+#0) = r10; memw(r9+#0) = r11 }", fault(Unmapped, Store, END));
    assert_stops("{ memw(r8+#0) = r10; r11 = memw(r9+#0) }:mem_noshuf", fault(Unmapped, Load, END));
    assert_stops("{ memw(r8+#0) = r10; allocframe(#8) }", fault(Unmapped, Store, DATA - 8));
}

#[test]
fn a_fault_holds_back_jumps_loops_and_flags() {
    assert_stops("{ call 64; r10 = memw(r9+#0) }", fault(Unmapped, Load, END));
    assert_stops("{ loop0(64,#3); r10 = sfmpy(r10,r11); memb(r9+#0) += #1 }", fault(Unmapped, Load, END));
}

#[test]
fn an_access_whose_guard_fails_does_not_fault() {
    let guest =
        Guest::new("{ if (!p0) r10 = memw(r9++#4); if (!p0) memw(r11+#0) = r10 }", &REGISTERS).finish();
    assert_eq!(guest.get(["r9", "r10"]), [END, 10]);
}

#[test]
fn traps_and_illegal_packets_stop() {
    assert_stops("{ trap0(#0xdb) }", Exception::Trap(0xdb));
    // This is `r0 = #0` twice.
    assert_stops(".word 0x78004000, 0x7800c000", Exception::Illegal("the packet writes a register twice"));
    let nops = ".word 0x7f004000, 0x7f004000, 0x7f004000, 0x7f004000";
    assert_stops(nops, Exception::Illegal("the packet does not end within four words"));
}

#[test]
fn a_frame_may_not_pass_the_limit() {
    let run = |limit| Guest::new("{ allocframe(#16) }", &[("sp", END), ("framelimit", limit)]).run(10);
    assert_eq!(run(END - 24), Exit::SystemCall);
    assert!(matches!(run(END - 23), Exit::Exception(Exception::Illegal(_))));
}

#[test]
fn a_bad_target_faults_once_it_is_reached() {
    for (target, kind) in [(0, Unmapped), (!3, Unmapped), (DATA, Protected), (CODE + 2, Misaligned)] {
        let mut guest = Guest::new("{ callr r0 }", &[("r0", target)]);
        assert_eq!(guest.run(1000), Exit::Exception(fault(kind, Fetch, target)));
        assert_eq!((guest.get(["pc", "lr"]), guest.counts.packets), ([target, CODE + 4], 1));
    }
}

#[test]
fn a_packet_may_be_cut_off_by_the_end_of_memory() {
    let mut guest = Guest::with_code(&code("{ r8 = #1 }\n{ r9 = #2; r10 = #3 }")[..8]);
    assert_eq!(guest.run(1000), Exit::Exception(fault(Unmapped, Fetch, CODE + 8)));
    assert_eq!(guest.get(["pc", "r8", "r9"]), [CODE + 4, 1, 0]);
}

#[test]
fn a_run_resumes_once_the_cause_is_mended() {
    let mut guest = Guest::new("{ r10 = add(r10,#1); memw(r9++#4) = r10 }", &REGISTERS);
    assert_eq!(guest.run(1000), Exit::Exception(fault(Unmapped, Store, END)));
    guest.memory.map(END, 4, Permissions::READ_WRITE).unwrap();
    let guest = guest.finish();
    assert_eq!((guest.get(["r9", "r10"]), guest.word_at(END)), ([END + 4, 11], 10));
    assert_eq!(guest.processor.pc(), CODE + 12);
}
