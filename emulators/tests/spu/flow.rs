//! The local store, branches, stops and halts.

use sedge_emulators::Processor;
use sedge_emulators::memory::{Access, Fault, FaultKind, Permissions};
use sedge_emulators::processor::{Exception, Exit};

use crate::{Guest, code, quadword};

#[test]
fn every_form_of_address_wraps_and_drops_its_low_bits() {
    for (store, load) in [
        ("stqd $3,32($4)", "lqa $6,0x3fff0"),
        ("stqx $3,$4,$5", "lqr $6,.-28"),
        ("stqa $3,-4", "lqd $6,32($4)"),
        ("stqr $3,.-12", "lqx $6,$5,$4"),
    ] {
        let mut guest = Guest::new(&format!("il $4,-41; il $5,37; {store}; {load}"));
        let bytes = std::array::from_fn(|index| index as u8 + 1);
        guest.spu.set_register(3, u128::from_be_bytes(bytes));
        guest.stop();
        assert_eq!(guest.bytes(0x3fff0, 16), bytes, "{store}");
        assert_eq!(guest.spu.register(6), u128::from_be_bytes(bytes), "{load}");
    }
}

#[test]
fn code_runs_off_the_end_into_the_start() {
    let mut guest = Guest::new("ai $3,$3,1");
    guest.put(0x3fffc, "il $3,6");
    guest.spu.set_pc(u32::MAX);
    assert_eq!(guest.results(), [7]);
}

#[test]
fn a_branch_tests_only_the_preferred_slot() {
    for (word, taken) in [(0, ["z", "hz"]), (0x10000, ["nz", "hz"]), (0x100, ["nz", "hnz"])] {
        for condition in ["z", "nz", "hz", "hnz"] {
            for branch in [format!("br{condition} $3,.+8"), format!("bi{condition} $3,$4")] {
                let mut guest = Guest::new(&format!("ilhu $4,4; iohl $4,19; {branch}; stop 0; stop 1"));
                guest.spu.set_register(3, quadword([word, !word, 0, !0]));
                assert_eq!(guest.stop() == 1, taken.contains(&condition), "{branch} on {word:#x}");
            }
        }
    }
}

#[test]
fn a_call_reads_its_target_and_then_links() {
    for call in ["bisl $3,$3", "brsl $3,8", "brasl $3,12"] {
        let mut guest = Guest::new(&format!("il $3,12; {call}; stop 1; stop 2"));
        assert_eq!((guest.stop(), guest.spu.register(3)), (2, quadword([8, 0, 0, 0])), "{call}");
        guest.put(16, "bi $3");
        assert_eq!(guest.stop(), 1);
    }
}

#[test]
fn a_run_goes_on_after_a_stop() {
    let mut guest = Guest::new("stop 0x2005; stopd $0,$0,$0");
    assert_eq!((guest.stop(), guest.spu.pc(), guest.counts.instructions), (0x2005, 4, 1));
    assert_eq!(guest.stop(), 0x3fff);
}

#[test]
fn a_halt_stays_at_its_instruction() {
    for (holds, fails) in [
        ("heq $3,$3", "heq $3,$4"),
        ("heqi $3,-1", "heqi $3,1"),
        ("hgt $4,$3", "hgt $3,$4"),
        ("hgti $3,-2", "hgti $3,-1"),
        ("hlgt $3,$4", "hlgt $4,$3"),
        ("hlgti $3,5", "hlgti $4,-1"),
    ] {
        let mut guest = Guest::new(&format!("il $3,-1; {fails}; {holds}"));
        assert_eq!((guest.exception(), guest.spu.pc(), guest.counts.instructions), (Exception::Halt, 8, 2));
    }
}

#[test]
fn what_the_cell_lacks_is_illegal() {
    for instruction in [".long 0x08600000", "dfceq $3,$4,$5", "rdch $3,$ch99", "wrch $SPU_RdDec,$3"] {
        let mut guest = Guest::new(&format!("nop; {instruction}"));
        assert!(matches!(guest.exception(), Exception::Illegal(_)), "{instruction}");
        assert_eq!(guest.spu.pc(), 4);
    }
}

#[test]
fn a_store_changes_code_that_has_run() {
    let mut guest = Guest::new(
        "lqa $5,0x100; il $4,2; nop; nop
        1: ai $3,$3,1; nop; nop; nop
        stqa $5,16; ai $4,$4,-1; brnz $4,1b",
    );
    guest.memory.write(0x100, &code("ai $3,$3,100; nop; nop; ai $3,$3,10")).unwrap();
    assert_eq!(guest.results(), [111]);
}

#[test]
fn memory_that_is_held_back_faults() {
    for (instruction, access, pc) in
        [("bra 0x400", Access::Fetch, 0x400), ("stqa $3,0x400", Access::Store, 0)]
    {
        let mut guest = Guest::new(instruction);
        guest.memory.protect(0x400, 16, Permissions::READ).unwrap();
        let fault = Fault { kind: FaultKind::Protected, access, address: 0x400 };
        assert_eq!((guest.exception(), guest.spu.pc()), (fault.into(), pc));
    }
}

#[test]
fn a_stack_stops_before_it_reaches_the_data() {
    const FLOOR: u32 = 0x1000;
    for (frame, pc) in [
        ("stqd $sp,-48($sp); ai $sp,$sp,-48", 8),
        ("stqx $sp,$sp,$3; a $sp,$sp,$3", 8),
        ("ai $sp,$sp,-48; stqd $3,0($sp)", 8),
        ("il $4,-0x4000; a $sp,$sp,$4", 12),
    ] {
        let mut guest = Guest::new(&format!("il $sp,0x2000; il $3,-48; 1: {frame}; br 1b"));
        guest.spu.set_stack_floor(FLOOR);
        assert_eq!((guest.exception(), guest.spu.pc()), (Exception::StackOverflow, pc), "{frame}");
        assert!(guest.spu.word(1) > FLOOR);
        assert_eq!(guest.bytes(FLOOR - 256, 256), [0; 256]);
    }
}

#[test]
fn a_stack_within_the_data_and_a_count_in_its_register_are_left_alone() {
    for program in
        ["il $sp,0x1000; stqd $sp,-32($sp); ai $sp,$sp,-32", "il $1,0x1002; ai $1,$1,-1; ai $1,$1,-33"]
    {
        let mut guest = Guest::new(program);
        guest.spu.set_stack_floor(0x1000);
        guest.stop();
        assert_eq!(guest.spu.word(1), 0x1000 - 32);
    }
}

#[test]
fn a_budget_is_exact() {
    let mut guest = Guest::new("1: ai $3,$3,1; br 1b");
    assert_eq!(guest.run(1001), Exit::Budget);
    assert_eq!((guest.spu.word(3), guest.spu.pc(), guest.counts.instructions), (501, 4, 1001));
}
