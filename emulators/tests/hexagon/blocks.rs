//! Caching code in blocks must not show: not in counts, budgets, snapshots, or code that changes.

use sedge_emulators::Processor;
use sedge_emulators::memory::Permissions;
use sedge_emulators::processor::{Counts, Exception, Exit};

use crate::{CODE, DATA, Guest, code};

/// One instruction, and then three in two packets for each turn.
const COUNTER: &str = "{ loop0(body,#100) }
    body: { r8 = add(r8,#1) }
    { r9 = add(r9,r8); r10 = r9 }:endloop0";

#[test]
fn a_compound_counts_once_a_duplex_twice_and_an_extender_never() {
    let code =
        "{ r0 = #1; r1 = #2 }\n{ r2 = ##123456 }\n{ p0 = cmp.eq(r0,#1); if (p0.new) jump:t end }\nend:";
    let guest = Guest::new(code, &[]).finish();
    assert_eq!(guest.processor.pc(), CODE + 20);
    assert_eq!(guest.counts, Counts { instructions: 5, packets: 4 });
}

#[test]
fn a_run_stops_at_the_first_packet_that_reaches_the_budget() {
    for budget in 1..=301_u64 {
        let mut guest = Guest::new(COUNTER, &[]);
        assert_eq!(guest.run(budget), Exit::Budget);
        let instructions = budget + u64::from(budget % 3 == 0);
        let packets = 1 + (instructions - 1) / 3 * 2 + (instructions - 1) % 3;
        assert_eq!(guest.counts, Counts { instructions, packets });
        let guest = guest.finish();
        assert_eq!((guest.get(["r9"]), guest.counts), ([5050], Counts { instructions: 302, packets: 202 }));
    }
}

#[test]
fn budgets_may_be_zero_or_boundless() {
    let mut guest = Guest::new(COUNTER, &[]);
    assert_eq!((guest.run(0), guest.counts.packets), (Exit::Budget, 0));
    guest.run(5);
    assert_eq!(guest.run(u64::MAX), Exit::SystemCall);
}

#[test]
fn an_endless_loop_ends_with_the_budget() {
    let mut guest = Guest::new("again: { jump again }", &[]);
    assert_eq!((guest.run(10_000), guest.counts.instructions), (Exit::Budget, 10_000));
}

#[test]
fn the_guest_may_rewrite_code_that_has_run() {
    let add_ten = u32::from_le_bytes(code("{ r8 = add(r8,#10) }").try_into().unwrap());
    let assembly = "{ loop0(body,#4) }\nbody: { r8 = add(r8,#1) }\n{ memw(r0+#4) = r1 }:endloop0";
    assert_eq!(Guest::new(assembly, &[("r0", CODE), ("r1", add_ten)]).finish().get(["r8"]), [31]);
}

#[test]
fn isync_lets_it_rewrite_the_next_packet() {
    let set_two = u32::from_le_bytes(code("{ r8 = #2 }").try_into().unwrap());
    let guest = Guest::new("{ memw(r0+#8) = r1 }\n{ isync }\n{ r8 = #1 }", &[("r0", CODE), ("r1", set_two)]);
    assert_eq!(guest.finish().get(["r8"]), [2]);
}

#[test]
fn the_host_may_rewrite_or_protect_it() {
    let mut guest = Guest::new("{ r8 = add(r8,#1) }", &[]).finish();
    guest.memory.write(CODE, &code("{ r8 = add(r8,#10) }")).unwrap();
    guest.processor.set_pc(CODE);
    let mut guest = guest.finish();
    assert_eq!(guest.get(["r8"]), [11]);

    guest.memory.protect(CODE, 4, Permissions::READ).unwrap();
    guest.processor.set_pc(CODE);
    assert!(matches!(guest.run(1000), Exit::Exception(Exception::Memory(_))));
}

#[test]
fn code_may_be_larger_than_the_cache() {
    // Each of these takes about 150 steps, and the cache holds a million.
    const PACKETS: u32 = 8000;
    let packet = code("{ r1:0 = vaddub(r1:0,r3:2):sat; r5:4 = vaddub(r5:4,r3:2):sat; r8 = add(r8,#1) }");
    let mut guest = Guest::with_code(&[]);
    let all = [packet.repeat(PACKETS as usize), code("{ trap0(#1) }")].concat();
    guest.memory.map(2 * DATA, all.len() as u32, Permissions::READ_EXECUTE).unwrap();
    guest.memory.write(2 * DATA, &all).unwrap();
    guest.processor.set_pc(2 * DATA);
    assert_eq!(guest.finish().get(["r8"]), [PACKETS]);
}

#[test]
fn a_saved_state_holds_what_no_register_shows() {
    let assembly = "{ p3 = sp3loop0(0,#9) }\n{ r1 = memw_locked(r0) }\n{ memw_locked(r0,p0) = r0 }";
    let (mut first, mut second) = (Guest::new(assembly, &[("r0", DATA)]), Guest::new(assembly, &[]));
    first.run(2);
    second.processor.restore(&*first.processor.save());
    assert_eq!(second.finish().get(["p0", "usr", "lc0"]), [0xff, 0x300, 9]);
}
