//! Random code neither panics nor outruns its budget, and does the same in blocks as in steps.

use sedge_emulators::Processor;
use sedge_emulators::processor::{Exception, Exit};
use sedge_isa::hexagon::{MAX_INSTRUCTIONS, Marks, Opcode, Packet};

use crate::random::Random;
use crate::{CODE, DATA, DATA_SIZE, Guest};

fn scramble(guest: &mut Guest, random: &mut Random) {
    for index in 0..guest.processor.description().registers.len() {
        let value = if random.one_in(2) { random.word() } else { DATA + (random.below(DATA_SIZE) & !7) };
        guest.processor.set_word(index, value);
    }
    guest.processor.set_pc(CODE);
}

#[test]
fn every_row_has_a_meaning() {
    let mut random = Random::new();
    for &opcode in Opcode::all() {
        let mut attempts = std::iter::repeat_with(|| random.with_producers(opcode, 32)).take(100);
        let packet = attempts.find_map(|it| Packet::new(&it, Marks::NONE).ok()).unwrap();
        let exit = Guest::with_code(&Vec::from_iter(packet.encode().bytes())).run(1);
        let is_refused = matches!(opcode, Opcode::J2_trap1 | Opcode::Y2_break | Opcode::L6_memcpy);
        assert_eq!(matches!(exit, Exit::Exception(Exception::Unsupported(_))), is_refused, "{packet}");
    }
}

#[test]
fn random_words_stop_within_the_budget() {
    const WORDS: u32 = 2000;
    const BUDGET: u64 = 200;
    let mut random = Random::new();
    for _ in 0..10 {
        let code: Vec<u8> = (0..WORDS).flat_map(|_| random.bits().to_le_bytes()).collect();
        let mut guest = Guest::with_code(&code);
        for offset in (0..code.len()).step_by(4) {
            let (address, before) = (CODE + offset as u32, guest.counts.instructions);
            scramble(&mut guest, &mut random);
            guest.processor.set_pc(address);
            guest.run(BUDGET);
            assert!(guest.counts.instructions - before < BUDGET + MAX_INSTRUCTIONS as u64);
            assert!((4..=16).contains(&guest.processor.disassemble(&code[offset..], address).1));
        }
        assert!(guest.counts.packets > u64::from(WORDS) / 20);
    }
}

#[test]
fn blocks_do_what_steps_do_and_a_fault_changes_nothing() {
    let mut random = Random::new();
    for _ in 0..300 {
        let packets: Vec<Packet> = (0..10).map(|_| random.packet(Opcode::all())).collect();
        let encoded: Vec<Vec<u8>> = packets.iter().map(|packet| packet.encode().bytes().collect()).collect();
        let (mut whole, mut stepped) =
            (Guest::with_code(&encoded.concat()), Guest::with_code(&encoded.concat()));
        let mut start = CODE;
        for (packet, bytes) in packets.iter().zip(&encoded) {
            scramble(&mut whole, &mut random);
            whole.processor.set_pc(start);
            stepped.processor.restore(&*whole.processor.save());
            let end = whole.counts.instructions + 100;
            let (exit, mut last) = (whole.run(100), Exit::Budget);
            while last == Exit::Budget && stepped.counts.instructions < end {
                let before = stepped.everything();
                last = stepped.run(1);
                assert!(
                    !matches!(last, Exit::Exception(_)) || stepped.everything() == before,
                    "from {packet}"
                );
            }
            assert_eq!((exit, whole.counts), (last, stepped.counts), "from {packet}");
            assert_eq!(whole.everything(), stepped.everything(), "from {packet}");
            start += bytes.len() as u32;
        }
    }
}
