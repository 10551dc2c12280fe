//! Arbitrary words through both decoders, which shows up a missing row, or a bit that a row wrongly leaves free.

use super::{Differences, disassemble_each, is_misread};
use crate::samples::Random;
use crate::{Meaning, words};
use sedge_isa::hexagon::{Illegal, Kind, Packet};

const PARSE_BITS: u32 = 0b11 << 14;
const MORE: u32 = 0b01 << 14;
const EXTENDER: u32 = 0x0123_0567 | MORE;

/// The bits that tell most instructions apart.
const OPCODE_BITS: u32 = 0xffe0_20e0;
/// The top bytes of the moves to and from the system's and the guest's registers. Some crash LLVM's disassembler.
const SYSTEM_MOVES: [u32; 4] = [0x67, 0x6d, 0x6e, 0x6f];
const GUEST_MOVES: [u32; 4] = [0x620, 0x630, 0x682, 0x6a2];

/// How the instructions begin, or what they assign from, that user mode cannot run.
const PRIVILEGED: &str = "ciad crswap cswi ctlbw dccleanidx dccleaninvidx dcinvidx dckill dctag getimask iassign icdata
    icinvidx ickill ictag k0 l2cleanidx l2cleaninvidx l2g l2invidx l2kill l2locka l2tag l2unlocka memw_phys nmi resume
    rte setimask setprio siad start stop swi( tlbinvasid tlblock tlboc tlbp tlbr tlbunlock tlbw wait";

/// The words that may come before an instruction for it to be legal.
fn contexts() -> [Vec<u32>; 3] {
    let producer = |text: &str| words(text)[0] & !PARSE_BITS | MORE;
    [vec![], vec![EXTENDER], vec![producer("p0 = cmp.gtu(r8,r9)"), producer("r28 = xor(r8,r9)")]]
}

/// Whether LLVM decodes something that is no user-mode packet.
fn is_leniency(illegal: Illegal, words: &[u32], theirs: &str) -> bool {
    let last = theirs.rsplit("; ").nth(1).unwrap();
    match illegal {
        // It checks neither slots nor that an extender is used.
        Illegal::NoSlots => words.len() > 1,
        Illegal::StrayExtender => words[words.len() - 1] >> 28 == EXTENDER >> 28,
        // It ignores the low bit of the number of a pair.
        Illegal::BadOperand { opcode, index } => {
            opcode.row().operands()[usize::from(index)].kind == Kind::Pair
        }
        // It lets either half of a duplex be one that needs slot 0.
        Illegal::UnknownWord(word) if word & PARSE_BITS == 0 => {
            let high = theirs.rsplit("; ").nth(2).unwrap();
            ["allocframe", "dealloc_return", "jumpr"].iter().any(|only_low| high.contains(only_low))
        }
        Illegal::UnknownWord(word) => {
            let operation = last.rsplit(" = ").next().unwrap();
            GUEST_MOVES.contains(&(word >> 20 & !1))
                || PRIVILEGED.split_whitespace().any(|it| operation.starts_with(it))
        }
        _ => false,
    }
}

fn compare(mut packets: Vec<Vec<u32>>, least_legal: usize) {
    packets.retain(|words| {
        words.last().is_some_and(|last| last & PARSE_BITS == 0 || !SYSTEM_MOVES.contains(&(last >> 24)))
    });
    let (mut differences, mut legal) = (Differences::default(), 0);
    for (words, theirs) in packets.iter().zip(disassemble_each(&packets)) {
        match (Packet::decode(words), theirs) {
            (Err(_), Err(_)) => {}
            (Err(illegal), Ok(theirs)) if is_leniency(illegal, words, &theirs) => {}
            (Err(illegal), Ok(theirs)) => {
                let kind = theirs.replace(|letter: char| letter.is_ascii_digit() || letter == '-', "");
                differences.add(kind, format!("{words:08x?} is {theirs}, but {illegal}"));
            }
            (Ok((ours, _)), Ok(_)) if is_misread(&ours) => {}
            (Ok((ours, _)), Ok(theirs)) if read(&theirs) == Ok(Meaning::of(&ours)) => legal += 1,
            (Ok((ours, _)), theirs) => {
                let tag = ours.instructions().last().unwrap().row().name();
                differences.add(tag, format!("{words:08x?} is {ours}, not {theirs:?}"));
            }
        }
    }
    differences.assert_none();
    assert!(legal >= least_legal, "only {legal} were legal");
}

/// LLVM prints no `##` before a target, but one that is not aligned needs it.
fn read(text: &str) -> Result<Meaning, String> {
    Meaning::of_text(text).or_else(|_| Meaning::of_text(&text.replace("0x", "##0x")))
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_decoders_agree_on_every_opcode() {
    let (mut random, contexts) = (Random::new(), contexts());
    let next = |&bits: &u32| Some(bits.wrapping_sub(OPCODE_BITS) & OPCODE_BITS).filter(|&next| next != 0);
    let mut packets = Vec::new();
    for opcode in std::iter::successors(Some(PARSE_BITS), |bits| next(&(bits & OPCODE_BITS))) {
        packets.push(vec![opcode | PARSE_BITS]);
        for context in &contexts {
            // Unused fields must be zero, so most of the other bits are.
            let others = random.word() & random.word() & !OPCODE_BITS;
            packets.push([&context[..], &[opcode | others | PARSE_BITS]].concat());
        }
    }
    compare(packets, 20_000);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_decoders_agree_one_bit_away_from_each_row() {
    let mut packets = Random::new().packets_of_all_rows(1);
    packets.reverse();
    packets.dedup_by_key(|packet| packet.instructions().last().unwrap().opcode);
    let neighbours = packets.iter().flat_map(|packet| {
        let words = packet.encode().words().to_vec();
        let flips = (0..u32::BITS).map(|bit| 1 << bit).filter(|flip| flip & PARSE_BITS == 0);
        flips.map(move |flip| [&words[..words.len() - 1], &[words[words.len() - 1] ^ flip]].concat())
    });
    compare(neighbours.collect(), 25_000);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_decoders_agree_on_duplexes() {
    const CLASS_BITS: u32 = 0xe000_2000;
    const HALF_BITS: u32 = 13;
    let (mut random, contexts) = (Random::new(), contexts());
    let mut packets = Vec::new();
    // Every value of each half, beside random others.
    for (half, shift) in (0..1 << HALF_BITS).flat_map(|half| [(half, 0), (half, 16)]) {
        for context in &contexts {
            let others = random.word() & (random.word() | CLASS_BITS) & !(((1 << HALF_BITS) - 1) << shift);
            packets.push([&context[..], &[(others | half << shift) & !PARSE_BITS]].concat());
        }
    }
    compare(packets, 10_000);
}
