//! Timers, events and interrupts.

use crate::{Case, Guest};

pub const CASES: &[Case] = &[
    Case {
        name: "a timer waits until after its time",
        program: "
            getr r7, 1; in r6, res[r7]; ldc r5, 5000; add r6, r6, r5; setd res[r7], r6; setc res[r7], 9
            in r5, res[r7]; sub r5, r5, r6; lss r0, r0, r5; ldc r1, 5; lss r1, r5, r1; getd r2, res[r7]; eq r2, r2, r6",
        results: &[1, 1, 1],
    },
    Case {
        name: "a token comes before a timeout, and then does not",
        program: "
            getr r4, 2; setd res[r4], r4; ldap r11, token; setv res[r4], r11; eeu res[r4]
            getr r5, 1; in r6, res[r5]; ldc r7, 9000; add r6, r6, r7; setd res[r5], r6; setc res[r5], 9
            ldap r11, timeout; setv res[r5], r11; ldc r11, 0x44; setev res[r5], r11; eeu res[r5]
            outt res[r4], r4; waiteu
            token: get r11, ed; mov r0, r11; getsr r11, 0xff; mov r1, r11; int r7, res[r4]; waiteu
            timeout: get r11, ed; mov r2, r11",
        results: &[2, 0, 0x1_0044],
    },
    Case {
        name: "another thread's token wakes a thread that waits for events",
        program: "
            getr r4, 2; getr r5, 2; setd res[r5], r4; ldap r11, token; setv res[r4], r11; eet r4, res[r4]
            getr r6, 4; ldap r11, other; init t[r6]:pc, r11; set t[r6]:r0, r5; start t[r6]
            waitet r0; waitef r4; ldc r1, 1; waitef r0
            token: in r0, res[r4]; bu done
            other: out res[r0], r0; freet",
        results: &[0x102, 1],
    },
    Case {
        name: "a resource that is disabled does not fire",
        program: "
            getr r4, 1; ldap r11, wrong; setv res[r4], r11
            eeu res[r4]; edu res[r4]; setsr 1; clrsr 1; add r0, r0, 1
            eeu res[r4]; eef r4, res[r4]; setsr 1; clrsr 1; add r0, r0, 1
            eeu res[r4]; clre; setsr 1; add r0, r0, 1
            eeu res[r4]; add r0, r0, 1
            wrong:",
        results: &[3],
    },
    Case {
        name: "a timer interrupts a loop three times",
        program: "
            getr r4, 1; in r5, res[r4]; setc res[r4], 9; setc res[r4], 10; ldap r11, tick; setv res[r4], r11
            bl later; eeu res[r4]; clre; setsr 2
            1: eq r7, r0, 3; bf r7, 1b
            getsr r11, 0xff; mov r2, r11; clrsr 2; bu done
            tick: add r0, r0, 1; getsr r11, 0xff; mov r1, r11; bl later; kret
            later: ldc r6, 300; add r5, r5, r6; setd res[r4], r5; retsp 0",
        results: &[3, 0x18, 2],
    },
    Case {
        name: "an input that is interrupted is tried again",
        program: "
            getr r3, 2; setd res[r3], r3
            getr r4, 1; in r5, res[r4]; ldc r6, 500; add r5, r5, r6; setd res[r4], r5; setc res[r4], 9
            setc res[r4], 10; ldap r11, tick; setv res[r4], r11; eeu res[r4]; setsr 2
            in r0, res[r3]; bu done
            tick: stw ssr, sp[2]; ldw r1, sp[2]; edu res[r4]; out res[r3], r6; kret",
        results: &[500, 2],
    },
];

#[test]
fn cases() {
    CASES.iter().for_each(Case::check);
}

#[test]
fn an_instruction_takes_one_tick() {
    let program =
        "getr r7, 1; in r6, res[r7]; ldc r1, 10; 1: sub r1, r1, 1; bt r1, 1b; in r0, res[r7]; sub r0, r0, r6";
    assert_eq!(Guest::new(program).finish()[0], 22);
}

#[test]
fn time_skips_ahead_and_wraps() {
    // Five waits of 2^30 ticks, each ending one tick late.
    let program = "
        getr r7, 1; in r6, res[r7]; mov r0, r6; setc res[r7], 9; ldc r5, 64; shl r5, r5, 24; ldc r4, 5
        1: add r0, r0, r5; setd res[r7], r0; in r0, res[r7]; sub r4, r4, 1; bt r4, 1b
        sub r0, r0, r6";
    let mut guest = Guest::new(program);
    assert_eq!(guest.finish()[0], (1 << 30) + 5);
    assert!(guest.counts.instructions < 100);
}
