//! Packets to words and to text, and back.

use crate::samples::Random;
use crate::{Meaning, words};
use sedge_isa::hexagon::{Illegal, Opcode, Packet, Register};

/// The words are llvm-mc's.
#[test]
fn known_packets_have_their_known_words() {
    for (text, known) in include_str!("encodings.txt").lines().map(|line| line.split_once(" | ").unwrap()) {
        let known: Vec<u32> = known.split(' ').map(|word| u32::from_str_radix(word, 16).unwrap()).collect();
        assert_eq!(words(text), known, "{text}");
    }
}

#[test]
fn every_row_survives_its_words_and_its_text() {
    for packet in Random::new().packets_of_all_rows(2) {
        let meaning = Ok(Meaning::of(&packet));
        assert_eq!(Meaning::of_words(packet.encode().words()), meaning, "{packet}");
        assert_eq!(Meaning::of_text(&packet.to_string()), meaning, "{packet}");
    }
}

#[test]
fn what_is_decoded_from_arbitrary_words_can_be_printed_and_assembled() {
    let (mut random, mut legal) = (Random::new(), 0);
    for _ in 0..40_000 {
        let words = [(); 4].map(|()| random.word() & (random.word() | 0xffe0_c000));
        let Ok((packet, _)) = Packet::decode(&words) else { continue };
        assert_eq!(Meaning::of_text(&packet.to_string()), Ok(Meaning::of(&packet)), "{words:08x?}");
        legal += 1;
    }
    assert!(legal > 4000, "only {legal} were legal");
}

#[test]
fn words_that_are_no_packet_say_why() {
    const NOP_THEN_MORE: u32 = 0x7f00_4000;
    const EXTENDER_THEN_MORE: u32 = 0x0000_4001;
    let cases: [(&[u32], Illegal); 7] = [
        (&[NOP_THEN_MORE], Illegal::Truncated),
        (&[NOP_THEN_MORE; 5], Illegal::TooManyWords),
        (&[u32::MAX], Illegal::UnknownWord(u32::MAX)),
        (&[EXTENDER_THEN_MORE, 0x7f00_c000], Illegal::StrayExtender),
        (&[0x7800_4020, 0x7800_c040], Illegal::WrittenTwice(Register::General(0))),
        (&[NOP_THEN_MORE, 0x5400_c004], Illegal::Solo(Opcode::J2_trap0)),
        (&[0xa1a0_d200], Illegal::BadNewValueDistance),
    ];
    for (words, illegal) in cases {
        assert_eq!(Packet::decode(words), Err(illegal), "{words:08x?}");
    }
}
