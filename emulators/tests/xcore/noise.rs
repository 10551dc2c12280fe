//! Random code neither panics nor outruns its budget, and does the same in one run as in steps.

use sedge_emulators::Processor;
use sedge_emulators::processor::{Exception, Exit};
use sedge_emulators::xcore::RAM_BASE;
use sedge_isa::xcore::Opcode;

use crate::Guest;
use crate::random::Random;

const NOISE: u32 = RAM_BASE + 0x1000;
const NOISE_BYTES: u32 = 0x1000;

#[test]
fn every_row_has_a_meaning() {
    let (mut random, mut guest) = (Random::new(), Guest::new(""));
    for &opcode in Opcode::ALL {
        let instruction = random.instruction(opcode);
        guest.memory.write(NOISE, &Vec::from_iter(instruction.encode().bytes())).unwrap();
        guest.processor.set_pc(NOISE);
        assert!(!matches!(guest.run(1), Exit::Exception(Exception::Illegal(_))), "{instruction}");
    }
}

#[test]
fn random_bytes_stop_within_the_budget() {
    const BUDGET: u64 = 70;
    let mut random = Random::new();
    for _ in 0..2 {
        let code: Vec<u8> = (0..NOISE_BYTES).map(|_| random.bits() as u8).collect();
        let mut guest = Guest::new("").with_quantum(3);
        guest.memory.write(NOISE, &code).unwrap();
        for offset in (0..NOISE_BYTES).step_by(2) {
            for index in 0..guest.processor.description().registers.len() {
                let choices = [random.word(), NOISE + (random.below(NOISE_BYTES) & !3)];
                guest.processor.set_word(index, random.pick(&choices));
            }
            guest.processor.set_pc(NOISE + offset);
            let before = guest.counts.instructions;
            if let Exit::Exception(exception) = guest.run(BUDGET) {
                assert!(!guest.processor.explain(exception).is_empty());
            }
            assert!(guest.counts.instructions - before <= BUDGET);
            assert!(matches!(guest.processor.disassemble(&code[offset as usize..], NOISE + offset).1, 2 | 4));
        }
        assert!(guest.counts.instructions > NOISE_BYTES.into());
    }
}

/// Four threads with the same resources go to `noise`. Their handlers put the ids back and skip the fault.
const CROWD: &str = "
    getr r0, 1; getr r0, 5; getr r0, 2; getr r1, 2; setd res[r0], r1; setd res[r1], r0; getr r7, 3; ldc r5, 3
    1: getst r6, res[r7]; ldap r11, enter; init t[r6]:pc, r11; sub r5, r5, 1; bt r5, 1b
    msync res[r7]
    enter: ldap r11, kernel; set kep, r11; get r11, id; shl r11, r11, 8; ldc r0, 0x110; shl r0, r0, 8; add r11, r11, r0
    bl ids; bau r11
    ids: ldc r0, 1; ldc r1, 2; ldc r2, 0x102; ldc r3, 3; ldc r4, 0x104; ldc r5, 5; ldc r6, 2; ldc r7, 0x102; retsp 0
    .p2align 7
    kernel: ldap r11, words; set sp, r11; stw spc, sp[1]; ldw r11, sp[1]; add r11, r11, 2; bl ids; bau r11";

#[test]
fn threads_that_misuse_resources_do_the_same_in_one_run_as_in_steps() {
    const BUDGET: u64 = 150;
    let first = Opcode::ALL.iter().position(|&opcode| opcode == Opcode::GetId).unwrap();
    let (mut random, mut executed) = (Random::new(), 0);
    for _ in 0..10 {
        let mut code = Vec::new();
        while code.len() < NOISE_BYTES as usize {
            // A store might change code that a block has decoded, which is noticed only at a branch.
            let opcode = random.pick(&Opcode::ALL[first..]);
            if !opcode.row().syntax.contains("sp") {
                code.extend(random.instruction(opcode).encode().bytes());
            }
        }
        let quantum = random.pick(&[1, 5, 100]);
        let [mut whole, mut stepped] = [(); 2].map(|()| Guest::new(CROWD).with_quantum(quantum));
        whole.memory.write(NOISE, &code).unwrap();
        stepped.memory.write(NOISE, &code).unwrap();
        for _ in 0..40 {
            let exit = whole.run(BUDGET);
            let last = (0..BUDGET).map(|_| stepped.run(1)).find(|&exit| exit != Exit::Budget);
            assert_eq!((exit, whole.counts), (last.unwrap_or(Exit::Budget), stepped.counts));
            assert_eq!(whole.registers(), stepped.registers());
            if let Exit::Exception(exception) = exit {
                assert_eq!(whole.processor.explain(exception), stepped.processor.explain(exception));
                let elsewhere = NOISE + (random.below(NOISE_BYTES) & !1);
                whole.processor.set_pc(elsewhere);
                stepped.processor.set_pc(elsewhere);
            }
        }
        executed += whole.counts.instructions;
    }
    assert!(executed > 10_000, "only {executed} instructions ran");
}
