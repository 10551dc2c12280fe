//! Channel ends: words, tokens, routes and buffers.

use crate::Case;

pub const CASES: &[Case] = &[
    Case {
        name: "a thread sends squares, and another sums them",
        program: "
            getr r4, 2; getr r5, 2; setd res[r4], r5; setd res[r5], r4
            getr r7, 3; getst r6, res[r7]; ldap r11, squares; init t[r6]:pc, r11; set t[r6]:r0, r5; msync res[r7]
            1: testct r1, res[r4]; bt r1, 2f; in r1, res[r4]; add r0, r0, r1; bu 1b
            2: chkct res[r4], 1; mjoin res[r7]; freer res[r4]; freer res[r5]; bu done
            squares: ldc r1, 100
            3: mul r2, r1, r1; out res[r0], r2; sub r1, r1, 1; bt r1, 3b
            outct res[r0], 1; ssync",
        results: &[338_350],
    },
    Case {
        name: "a word is four tokens, the highest first",
        program: "
            getr r7, 2; setd res[r7], r7; ldc r6, 0x1234; out res[r7], r6
            int r0, res[r7]; int r0, res[r7]; int r1, res[r7]
            outt res[r7], r1; outt res[r7], r0; outt res[r7], r6; in r2, res[r7]; getd r3, res[r7]",
        results: &[0, 0x12, 0x3412_0034, 2],
    },
    Case {
        name: "control tokens are found and taken",
        program: "
            getr r7, 2; setd res[r7], r7; out res[r7], r7; outt res[r7], r7; ldc r6, 0x42; outct res[r7], r6
            testwct r0, res[r7]; in r5, res[r7]; testwct r1, res[r7]; testct r2, res[r7]
            int r5, res[r7]; testct r3, res[r7]; inct r4, res[r7]",
        results: &[0, 2, 0, 1, 0x42],
    },
    Case {
        name: "a pause closes the route unseen",
        program: "
            getr r5, 2; getr r6, 2; getr r7, 2; setd res[r5], r7; setd res[r6], r7
            outt res[r5], r5; outct res[r5], 2; freer res[r5]
            outct res[r6], 5; int r0, res[r7]; inct r1, res[r7]",
        results: &[2, 5],
    },
    Case {
        name: "tokens for an end that is not in use are dropped",
        program: "
            getr r6, 2; ldc r7, 0x102; setd res[r6], r7; out res[r6], r6; out res[r6], r6; out res[r6], r6
            getr r7, 2; outt res[r6], r6; outct res[r6], 1; outct res[r6], 7; inct r0, res[r7]",
        results: &[7],
    },
    Case {
        name: "a buffer holds two words",
        program: "
            getr r4, 2; getr r5, 2; setd res[r5], r4
            getr r6, 4; ldap r11, flood; init t[r6]:pc, r11; ldaw r11, dp[0]; init t[r6]:dp, r11
            set t[r6]:r0, r5; set t[r6]:r1, r0; start t[r6]
            bl dawdle; ldw r0, dp[0]; in r2, res[r4]; bl dawdle; ldw r1, dp[0]; bu done
            dawdle: ldc r7, 1000
            1: sub r7, r7, 1; bt r7, 1b; retsp 0
            flood: out res[r0], r1; add r1, r1, 1; stw r1, dp[0]; bu flood",
        results: &[2, 3, 0],
    },
    Case {
        name: "two senders neither mix their packets nor starve",
        program: "
            getr r4, 2; ldc r7, 2
            1: getr r5, 2; setd res[r5], r4; getr r6, 4; ldap r11, sender; init t[r6]:pc, r11
            set t[r6]:r0, r5; set t[r6]:r1, r7; start t[r6]; sub r7, r7, 1; bt r7, 1b
            ldc r7, 20
            2: in r5, res[r4]; in r6, res[r4]; chkct res[r4], 1
            eq r6, r5, r6; add r0, r0, r6; or r1, r1, r5; sub r7, r7, 1; bt r7, 2b; bu done
            sender: out res[r0], r1; out res[r0], r1; outct res[r0], 1; bu sender",
        results: &[20, 3],
    },
];

#[test]
fn cases() {
    CASES.iter().for_each(Case::check);
}

#[test]
fn an_end_knows_its_network_and_whether_it_is_aimed_at_this_tile() {
    let program = "
        getr r7, 2; ldc r6, 3; setn res[r7], r6; getn r0, res[r7]
        setd res[r7], r7; testlcl r1, res[r7]
        shl r6, r6, 16; or r6, r6, r7; setd res[r7], r6; testlcl r2, res[r7]";
    Case { name: "networks", program, results: &[3, 1, 0] }.check();
}
