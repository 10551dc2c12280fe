//! Memory, branches, frames, and code that the guest writes.

use sedge_emulators::Processor;

use crate::{Case, Guest};

pub const CASES: &[Case] = &[
    Case {
        name: "parts of words",
        program: "
            ldaw r7, dp[1]; ldc r0, 0x8182; ldc r1, 1; ldc r2, 0
            st16 r0, r7[r1]; st8 r1, r7[r2]
            ld16s r0, r7[r1]; ldc r2, 3; ld8u r1, r7[r2]; ldw r2, cp[1]",
        results: &[0xffff_8182, 0x81, 0x8182_0001],
    },
    Case {
        name: "a loop",
        program: "
            ldc r1, 100
            1: add r0, r0, r1; sub r1, r1, 1; bt r1, 1b
            bf r0, done; bf r1, 2f; ldc r1, 9
            2: ldc r2, 1",
        results: &[5050, 0, 1],
    },
    Case {
        name: "jump tables count halfwords, either way",
        program: "
            ldc r7, 2; bru r7
            add r0, r0, 1; add r0, r0, 2; add r0, r0, 4
            ldc r7, 3; neg r7, r7; bu 1f
            ldc r1, 5; bu done
            1: bru r7",
        results: &[4, 5],
    },
    Case {
        name: "frames",
        program: "
            ldaw r7, sp[0]; bl outer; ldaw r1, sp[0]; sub r1, r7, r1; bu done
            outer: entsp 3; ldaw r0, sp[0]; sub r0, r7, r0; stw r0, sp[0]; bl leaf; ldw r2, sp[0]; retsp 3
            leaf: entsp 0; retsp 0",
        results: &[12, 0, 12],
    },
    Case {
        name: "calls through registers and tables",
        program: "
            ldap r11, count; stw r11, dp[2]
            bla r11; bla cp[2]; ldaw r11, cp[1]; blat 1
            ldap r11, done; bau r11
            count: add r0, r0, 1; retsp 0",
        results: &[3],
    },
    Case {
        name: "a trampoline that is written again",
        program: "
            ldap r11, template; ldaw r7, dp[0]; ldc r6, 3
            1: sub r6, r6, 1; ldw r5, r11[r6]; stw r5, r7[r6]; bt r6, 1b
            ldc r5, 41; stw r5, r7[3]; ldap r11, nested; stw r11, r7[4]
            bla r7; mov r1, r0
            ldc r5, 0x6807; ldc r6, 0; st16 r5, r7[r6]  # ldc r0, 7
            ldc r5, 0x77c0; ldc r6, 1; st16 r5, r7[r6]  # retsp 0
            bla r7; bu done
            nested: ldw r11, sp[0]; add r0, r11, 1; retsp 0
            .p2align 2
            template: .long 0x0a3cd805, 0xd80456c0, 0x27fb0a3c",
        results: &[7, 42],
    },
];

#[test]
fn cases() {
    CASES.iter().for_each(Case::check);
}

#[test]
fn a_run_stops_exactly_at_its_budget() {
    for budget in [1, 63, 64, 65, 1001] {
        let mut guest = Guest::new("1: add r0, r0, 1; bu 1b");
        guest.processor.set_pc(guest.label("start"));
        guest.run(budget);
        assert_eq!((guest.counts.instructions, guest.counts.packets), (budget, budget));
        assert_eq!(u64::from(guest.processor.word(0)), budget.div_ceil(2));
    }
}
