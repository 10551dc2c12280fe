//! Exceptions with a handler and without one, and what is not emulated.

use sedge_emulators::Processor;
use sedge_emulators::processor::Exception;
use sedge_emulators::xcore::GATES;

use crate::{Case, Guest, load};

/// The last instruction of `code` raises an exception with this type and data.
pub struct Fault {
    pub code: &'static str,
    pub number: u32,
    pub data: u32,
}

const fn fault(code: &'static str, number: u32, data: u32) -> Fault {
    Fault { code, number, data }
}

const ILLEGAL_PC: u32 = 2;
const KCALL: u32 = 15;

pub const FAULTS: &[Fault] = &[
    fault("getr r4, 2; out res[r4], r4", 1, 2),
    fault("ldc r4, 0x100; bau r4", 2, 0x100),
    fault("ldc r4, 0x100; shl r4, r4, 8; add r4, r4, 1; bla r4", 2, 0x1_0001),
    fault("ldc r4, 6; stw r4, sp[1]; retsp 1", 2, 6),
    fault("ldc r4, 0; .short 0xec00", 3, 0),
    fault("ldc r4, 0x102; in r5, res[r4]", 4, 0x102),
    fault("getr r4, 1; out res[r4], r4", 4, 1),
    fault("getr r4, 5; eeu res[r4]", 4, 5),
    fault("getr r4, 2; setc res[r4], 9", 4, 2),
    fault("getr r4, 2; getr r5, 1; setd res[r4], r5", 4, 2),
    fault("getr r4, 2; setd res[r4], r4; outt res[r4], r4; setd res[r4], r4", 4, 2),
    fault("getr r4, 2; setd res[r4], r4; outct res[r4], 1; freer res[r4]", 4, 2),
    fault("getr r4, 2; setd res[r4], r4; outct res[r4], 1; in r5, res[r4]", 4, 2),
    fault("getr r4, 2; setd res[r4], r4; outct res[r4], 3; chkct res[r4], 1", 4, 2),
    fault("getr r4, 2; setd res[r4], r4; outt res[r4], r4; inct r5, res[r4]", 4, 2),
    fault("getr r4, 3; getst r5, res[r4]; start t[r5]", 4, 0x104),
    fault("ldc r4, 0; ldw r4, r4[1]", 5, 4),
    fault("ldc r4, 0x180; shl r4, r4, 8; add r4, r4, 2; stw r4, r4[0]", 5, 0x1_8002),
    fault("ldc r4, 0x180; shl r4, r4, 8; add r4, r4, 1; ld16s r4, r4[r0]", 5, 0x1_8001),
    fault("ldc r4, 0x200; shl r4, r4, 8; st8 r4, r4[r0]", 5, 0x2_0000),
    fault("ldc r4, 0x20c; get r5, ps[r4]", 6, 0x20c),
    fault("ldc r4, 1; remu r4, r4, r0", 7, 0),
    fault("ldc r4, 1; bitrev r4, r4; mkmsk r5, 32; divs r4, r4, r5", 7, 0),
    fault("ldc r4, 1; bitrev r4, r4; mkmsk r5, 32; rems r4, r4, r5", 7, 0),
    fault("ldc r4, 5; ldivu r5, r6, r4, r0, r4", 7, 0),
    fault("ecallt r0; ecallf r0", 8, 0),
    fault("ldc r4, 1; ecallf r4; ecallt r4", 8, 0),
    fault("ldc r4, 77; kcall r4", 15, 77),
];

impl Fault {
    fn labelled(&self) -> String {
        let (before, last) = self.code.rsplit_once(';').unwrap();
        format!("{before}; here: {last}; bu done")
    }

    /// Its handler gives et, ed, the distance of spc from the instruction, and which entry it took.
    pub fn handled(&self) -> (String, [u32; 4]) {
        let program = format!(
            "ldap r11, kernel; set kep, r11; {}
            .p2align 7
            kernel: bu 1f
            .p2align 6
            ldc r3, 1
            1: get r11, et; mov r0, r11; get r11, ed; mov r1, r11
            stw spc, sp[1]; ldw r2, sp[1]; ldap r11, here; sub r2, r2, r11",
            self.labelled()
        );
        let is_call = u32::from(self.number == KCALL);
        (program, [self.number, self.data, 2 * is_call, is_call])
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "a kernel call changes stacks and returns",
        program: "
            ldap r11, kernel; add r11, r11, 6; set kep, r11; get r11, kep; mov r0, r11; ldap r11, kernel; sub r0, r0, r11
            ldaw r7, sp[0]; ldaw sp, dp[8]; stw r7, sp[0]; krestsp 0
            kcall 9; ldaw r4, sp[0]; sub r4, r4, r7; getsr r11, 0x10; mov r5, r11; bu done
            .p2align 7
            kernel: bu done
            .p2align 6
            kentsp 5; ldaw r1, sp[0]; ldaw r11, dp[0]; sub r1, r1, r11; get r11, ed; mov r2, r11
            getsr r11, 0xff; mov r3, r11; krestsp 5; kret",
        results: &[0, 12, 9, 0x10, 0, 0],
    },
    Case {
        name: "the reference clock can be started",
        program: "ldc r0, 6; setc res[r0], 8; setc res[r0], 15",
        results: &[6],
    },
    Case {
        name: "state registers",
        program: "ldc r7, 0xb; get r0, ps[r7]; ldc r7, 0x10b; shl r1, r0, 1; set ps[r7], r1; get r2, ps[r7]",
        results: &[0x1_0000, 0x2_0000, 0x2_0000],
    },
];

#[test]
fn cases() {
    CASES.iter().for_each(Case::check);
}

#[test]
fn a_handler_sees_the_type_the_data_and_the_place() {
    for fault in FAULTS {
        let (program, results) = fault.handled();
        assert_eq!(Guest::new(&program).finish()[..results.len()], results, "{}", fault.code);
    }
}

#[test]
fn a_handler_can_step_over_the_fault_and_gets_the_status_back() {
    let program = "
        ldap r11, kernel; set kep, r11; setsr 3; ecallf r0; getsr r11, 0xff; mov r2, r11; bu done
        .p2align 7
        kernel: getsr r11, 0xff; mov r0, r11; stw ssr, sp[2]; ldw r1, sp[2]
        stw spc, sp[1]; ldw r7, sp[1]; add r7, r7, 2; stw r7, sp[1]; ldw spc, sp[1]; kret";
    assert_eq!(Guest::new(program).finish()[..3], [0x10, 3, 3]);
}

#[test]
fn with_no_handler_the_run_stops_and_nothing_has_changed() {
    for fault in FAULTS {
        let mut guest = Guest::new(&fault.labelled());
        while guest.processor.pc() != guest.label("here") {
            guest.run(1);
        }
        let before = (guest.registers(), guest.counts);
        let (_, why) = guest.stop();
        assert!(why.starts_with(&format!("exception {} (", fault.number)), "{}: {why}", fault.code);
        match fault.number {
            ILLEGAL_PC => assert_eq!(guest.processor.pc(), fault.data),
            _ => assert_eq!((guest.registers(), guest.counts), before, "{}", fault.code),
        }
        assert_eq!(guest.stop().1, why);
    }
}

#[test]
fn the_words_name_the_thread_and_the_cause() {
    let program = "
        getr r6, 4; ldap r11, other; init t[r6]:pc, r11; start t[r6]; waiteu
        other: ldc r0, 0x305; in r0, res[r0]";
    let why = "exception 4 (illegal resource) in thread 1: no resource in use has the id 0x305";
    assert_eq!(Guest::new(program).stop().1, why);
}

#[test]
fn a_handler_sees_neither_gates_nor_what_is_not_emulated() {
    let with_handler =
        |code: &str| Guest::new(&format!("ldap r11, 1f; set kep, r11; {code}; .p2align 7; 1:"));
    let mut guest = with_handler(&format!("{} bla r0", load("r0", GATES.start + 8)));
    guest.stop();
    assert_eq!(guest.processor.pc(), GATES.start + 8);

    for (id, instruction, part) in [
        (0x1_0200, "out res[r0], r1", "ports"),
        (0x1_0200, "peek r1, res[r0]", "ports"),
        (0x106, "setc res[r0], 8", "clock blocks"),
        (
            0x1_0002,
            "getr r1, 2; setd res[r1], r0; outt res[r1], r1",
            "channels to other tiles or to the switch",
        ),
        (0, "dcall", "debug mode"),
    ] {
        let mut guest = with_handler(&format!("{} {instruction}; after:", load("r0", id)));
        assert_eq!(guest.stop().0, Exception::Unsupported(part));
        assert_eq!(guest.processor.pc(), guest.label("after") - 2);
    }
}

#[test]
fn a_handler_that_faults_spends_the_budget() {
    let mut guest = Guest::new("ldap r11, 1f; set kep, r11; bu 1f; .p2align 7; 1: ecallf r0");
    guest.run(1000);
    assert_eq!(guest.counts.instructions, 1000);
}
