//! Threads, synchronisers and locks.

use crate::{Case, Guest};

pub const CASES: &[Case] = &[
    Case {
        name: "a master and two slaves meet and join",
        program: "
            getr r7, 3; ldc r6, 2
            1: getst r5, res[r7]; ldap r11, slave; init t[r5]:pc, r11; ldaw r11, dp[0]; init t[r5]:dp, r11
            set t[r5]:r0, r6; sub r6, r6, 1; bt r6, 1b
            msync res[r7]
            msync res[r7]; ldw r0, dp[1]; ldw r1, dp[2]
            msync res[r7]
            mjoin res[r7]; ldw r2, dp[1]; ldw r3, dp[2]
            getst r4, res[r7]; bu done
            slave: get r11, id; ldaw r1, dp[0]; stw r11, r1[r0]; ssync; ssync
            shl r11, r11, 4; stw r11, r1[r0]; ssync",
        results: &[2, 1, 0x20, 0x10, 0x104, 0x204],
    },
    Case {
        name: "a slave gets its pointers and sets its master's registers",
        program: "
            getr r7, 3; getst r6, res[r7]; ldap r11, slave; init t[r6]:pc, r11
            ldc r11, 100; init t[r6]:sp, r11; ldc r11, 200; init t[r6]:cp, r11; ldap r11, last; init t[r6]:lr, r11
            msync res[r7]; mjoin res[r7]; freer res[r7]; bu done
            slave: ldaw r5, sp[0]; tsetmr r0, r5; ldaw r11, cp[0]; tsetmr r1, r11; retsp 0
            last: ssync",
        results: &[100, 200],
    },
    Case {
        name: "a thread with no synchroniser frees itself",
        program: "
            getr r0, 4; ldap r11, other; init t[r0]:pc, r11; ldaw r11, dp[0]; init t[r0]:dp, r11; start t[r0]
            1: ldw r1, dp[0]; bf r1, 1b
            ldc r7, 2000
            2: sub r7, r7, 1; bt r7, 2b
            getr r2, 4; bu done
            other: ldc r0, 9; stw r0, dp[0]; freet",
        results: &[0x104, 9, 0x104],
    },
    Case {
        name: "resources run out, and come back",
        program: "
            1: getr r7, 1; bf r7, 2f; add r0, r0, 1; bu 1b
            2: getr r7, 2; bf r7, 3f; add r1, r1, 1; bu 2b
            3: getr r7, 4; bf r7, 4f; add r2, r2, 1; bu 3b
            4: getr r7, 5; bf r7, 5f; add r3, r3, 1; bu 4b
            5: ldc r7, 0x205; freer res[r7]; getr r4, 5; getr r5, 0; getr r6, 6",
        results: &[10, 32, 7, 4, 0x205, 0, 0],
    },
    Case {
        name: "eight threads count under a lock",
        program: "
            getr r7, 3; getr r6, 5
            1: getst r5, res[r7]; bf r5, 2f
            ldap r11, slave; init t[r5]:pc, r11; ldaw r11, dp[0]; init t[r5]:dp, r11; set t[r5]:r6, r6; bu 1b
            2: msync res[r7]; bl count; mjoin res[r7]; ldw r0, dp[0]; bu done
            slave: bl count; ssync
            count: ldc r1, 50
            3: in r2, res[r6]; ldw r0, dp[0]; add r0, r0, 1; bu 4f
            4: stw r0, dp[0]; out res[r6], r6; sub r1, r1, 1; bt r1, 3b; retsp 0",
        results: &[400],
    },
    Case {
        name: "a lock goes to the thread that waits, not back to its holder",
        program: "
            getr r6, 5; in r0, res[r6]
            getr r5, 4; ldap r11, other; init t[r5]:pc, r11; ldaw r11, dp[0]; init t[r5]:dp, r11
            set t[r5]:r6, r6; start t[r5]
            1: out res[r6], r6; in r2, res[r6]; ldw r1, dp[0]; bf r1, 1b; bu done
            other: in r0, res[r6]; stw r6, dp[0]; out res[r6], r6; freet",
        results: &[5, 5],
    },
];

#[test]
fn cases() {
    CASES.iter().for_each(Case::check);
}

#[test]
fn there_are_seven_synchronisers() {
    assert_eq!(Guest::new("1: getr r7, 3; bf r7, done; add r0, r0, 1; bu 1b").finish()[0], 7);
}

#[test]
fn without_a_lock_a_small_quantum_loses_counts() {
    let program = "
        getr r7, 3; getst r5, res[r7]; ldap r11, slave; init t[r5]:pc, r11; ldaw r11, dp[0]; init t[r5]:dp, r11
        msync res[r7]; bl count; mjoin res[r7]; ldw r0, dp[0]; bu done
        slave: bl count; ssync
        count: ldc r1, 50
        1: ldw r0, dp[0]; add r0, r0, 1; stw r0, dp[0]; sub r1, r1, 1; bt r1, 1b; retsp 0";
    // In lockstep both threads load the same count every time.
    assert_eq!([1, 1000].map(|quantum| Guest::new(program).with_quantum(quantum).finish()[0]), [50, 100]);
}
