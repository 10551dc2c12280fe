//! Each integer instruction against its definition in the manual, restated in plain arithmetic.

use sedge_emulators::spu::evaluate;
use sedge_isa::spu::Opcode::{self, *};

use crate::quadword;
use crate::random::Random;

const TRIALS: usize = 24;

/// Takes a, b, and c or the old t. Each is one lane, with its sign extended.
type LaneRule = fn(i128, i128, i128) -> i128;

/// Takes a, word 0 of b, and so on for a whole quadword.
type QuadwordRule = fn(u128, u32) -> u128;

fn unsigned(value: i128, bits: u32) -> i128 {
    value & ((1 << bits) - 1)
}

fn signed(value: i128, bits: u32) -> i128 {
    value << (i128::BITS - bits) >> (i128::BITS - bits)
}

fn mask(condition: bool) -> i128 {
    -i128::from(condition)
}

fn byte_sum(word: i128) -> i128 {
    (word as u32).to_be_bytes().map(i128::from).iter().sum()
}

/// An immediate stands for b.
const LANE_RULES: &[(&[Opcode], u32, LaneRule)] = &[
    (&[Il, Ila], 32, |_, b, _| b),
    (&[Ilh], 16, |_, b, _| b),
    (&[Ilhu], 32, |_, b, _| b << 16),
    (&[Iohl], 32, |_, b, t| t | unsigned(b, 16)),
    (&[A, Ai], 32, |a, b, _| a + b),
    (&[Ah, Ahi], 16, |a, b, _| a + b),
    (&[Sf, Sfi], 32, |a, b, _| b - a),
    (&[Sfh, Sfhi], 16, |a, b, _| b - a),
    (&[Cg], 32, |a, b, _| (unsigned(a, 32) + unsigned(b, 32)) >> 32),
    (&[Bg], 32, |a, b, _| (b as u32 >= a as u32).into()),
    (&[Addx], 32, |a, b, t| a + b + (t & 1)),
    (&[Cgx], 32, |a, b, t| (unsigned(a, 32) + unsigned(b, 32) + (t & 1)) >> 32),
    (&[Sfx], 32, |a, b, t| b - a - 1 + (t & 1)),
    (&[Bgx], 32, |a, b, t| (unsigned(b, 32) + (t & 1) > unsigned(a, 32)).into()),
    (&[Mpy, Mpyi], 32, |a, b, _| signed(a, 16) * signed(b, 16)),
    (&[Mpyu, Mpyui], 32, |a, b, _| unsigned(a, 16) * unsigned(b, 16)),
    (&[Mpyh], 32, |a, b, _| ((a >> 16) * unsigned(b, 16)) << 16),
    (&[Mpys], 32, |a, b, _| (signed(a, 16) * signed(b, 16)) >> 16),
    (&[Mpyhh, Mpyhha], 32, |a, b, t| (a >> 16) * (b >> 16) + t),
    (&[Mpyhhu, Mpyhhau], 32, |a, b, t| unsigned(a >> 16, 16) * unsigned(b >> 16, 16) + t),
    (&[Mpya], 32, |a, b, c| signed(a, 16) * signed(b, 16) + c),
    (&[Avgb], 8, |a, b, _| (unsigned(a, 8) + unsigned(b, 8) + 1) / 2),
    (&[Absdb], 8, |a, b, _| (a as u8).abs_diff(b as u8).into()),
    (&[Sumb], 32, |a, b, _| byte_sum(b) << 16 | byte_sum(a)),
    (&[Cntb], 8, |a, _, _| (a as u8).count_ones().into()),
    (&[Clz], 32, |a, _, _| (a as u32).leading_zeros().into()),
    (&[Xsbh], 16, |a, _, _| signed(a, 8)),
    (&[Xshw], 32, |a, _, _| signed(a, 16)),
    (&[Xswd], 64, |a, _, _| signed(a, 32)),
    (&[And, Andi], 32, |a, b, _| a & b),
    (&[Andhi], 16, |a, b, _| a & b),
    (&[Andbi], 8, |a, b, _| a & b),
    (&[Or, Ori], 32, |a, b, _| a | b),
    (&[Orhi], 16, |a, b, _| a | b),
    (&[Orbi], 8, |a, b, _| a | b),
    (&[Xor, Xori], 32, |a, b, _| a ^ b),
    (&[Xorhi], 16, |a, b, _| a ^ b),
    (&[Xorbi], 8, |a, b, _| a ^ b),
    (&[Nand], 32, |a, b, _| !a | !b),
    (&[Nor], 32, |a, b, _| !a & !b),
    (&[Eqv], 32, |a, b, _| a ^ !b),
    (&[Andc], 32, |a, b, _| a & !b),
    (&[Orc], 32, |a, b, _| a | !b),
    (&[Selb], 1, |a, b, c| if c == 0 { a } else { b }),
    (&[Shl, Shli], 32, |a, b, _| a << (b & 63)),
    (&[Shlh, Shlhi], 16, |a, b, _| a << (b & 31)),
    (&[Rot, Roti], 32, |a, b, _| (a as u32).rotate_left(b as u32).into()),
    (&[Roth, Rothi], 16, |a, b, _| (a as u16).rotate_left(b as u32).into()),
    (&[Rotm, Rotmi], 32, |a, b, _| unsigned(a, 32) >> (-b & 63)),
    (&[Rothm, Rothmi], 16, |a, b, _| unsigned(a, 16) >> (-b & 31)),
    (&[Rotma, Rotmai], 32, |a, b, _| a >> (-b & 63)),
    (&[Rotmah, Rotmahi], 16, |a, b, _| a >> (-b & 31)),
    (&[Ceq, Ceqi], 32, |a, b, _| mask(a == b)),
    (&[Ceqh, Ceqhi], 16, |a, b, _| mask(a == b)),
    (&[Ceqb, Ceqbi], 8, |a, b, _| mask(a == b)),
    (&[Cgt, Cgti], 32, |a, b, _| mask(a > b)),
    (&[Cgth, Cgthi], 16, |a, b, _| mask(a > b)),
    (&[Cgtb, Cgtbi], 8, |a, b, _| mask(a > b)),
    (&[Clgt, Clgti], 32, |a, b, _| mask(a as u32 > b as u32)),
    (&[Clgth, Clgthi], 16, |a, b, _| mask(a as u16 > b as u16)),
    (&[Clgtb, Clgtbi], 8, |a, b, _| mask(a as u8 > b as u8)),
];

const QUADWORD_RULES: &[(&[Opcode], QuadwordRule)] = &[
    (&[Shlqbi, Shlqbii], |a, b| a << (b & 7)),
    (&[Shlqby, Shlqbyi], |a, b| a.unbounded_shl(8 * (b & 31))),
    (&[Shlqbybi], |a, b| a.unbounded_shl(b & 0xf8)),
    (&[Rotqbi, Rotqbii], |a, b| a.rotate_left(b & 7)),
    (&[Rotqby, Rotqbyi], |a, b| a.rotate_left(8 * (b & 15))),
    (&[Rotqbybi], |a, b| a.rotate_left(b & 0x78)),
    (&[Rotqmbi, Rotqmbii], |a, b| a >> (b.wrapping_neg() & 7)),
    (&[Rotqmby, Rotqmbyi], |a, b| a.unbounded_shr(8 * (b.wrapping_neg() & 31))),
    (&[Rotqmbybi], |a, b| a.unbounded_shr(8 * ((b >> 3).wrapping_neg() & 31))),
    (&[Cbd, Cbx], |a, b| insertion_mask(a, b, &[3])),
    (&[Chd, Chx], |a, b| insertion_mask(a, b, &[2, 3])),
    (&[Cwd, Cwx], |a, b| insertion_mask(a, b, &[0, 1, 2, 3])),
    (&[Cdd, Cdx], |a, b| insertion_mask(a, b, &[0, 1, 2, 3, 4, 5, 6, 7])),
    (&[Fsm], |a, _| expand(a >> 96, 32)),
    (&[Fsmh], |a, _| expand(a >> 96, 16)),
    (&[Fsmb], |a, _| expand(a >> 96, 8)),
    (&[Fsmbi], |_, b| expand(b.into(), 8)),
    (&[Gb], |a, _| gather(a, 32)),
    (&[Gbh], |a, _| gather(a, 16)),
    (&[Gbb], |a, _| gather(a, 8)),
    (&[Orx], |a, _| (a | a >> 32 | a >> 64 | a >> 96) << 96),
];

fn insertion_mask(base: u128, offset: u32, slot: &[u8]) -> u128 {
    let address = ((base >> 96) as u32).wrapping_add(offset) as usize;
    let mut bytes = std::array::from_fn(|index| 16 + index as u8);
    bytes[address % 16 / slot.len() * slot.len()..][..slot.len()].copy_from_slice(slot);
    u128::from_be_bytes(bytes)
}

fn expand(bits: u128, width: u32) -> u128 {
    (0..128).map(|bit| (bits >> (bit / width) & 1) << bit).sum()
}

fn gather(lanes: u128, width: u32) -> u128 {
    (0..128 / width).map(|lane| (lanes >> (lane * width) & 1) << lane).sum::<u128>() << 96
}

impl Random {
    pub fn quadword(&mut self) -> u128 {
        quadword([(); 4].map(|()| self.word()))
    }

    /// One that the word can hold.
    pub fn immediate(&mut self, opcode: Opcode) -> Option<i32> {
        let kind = opcode.row().immediate?;
        let any = self.within(kind.range());
        Some(self.pick(&[any, any, any, any % 40]) & -kind.step())
    }
}

/// Checks an instruction on random operands, given what it makes of a, b, c or t, and its immediate.
fn check(random: &mut Random, opcode: Opcode, expect: impl Fn([u128; 3], Option<i32>) -> u128) {
    let row = opcode.row();
    let is_read = [row.reads_ra, row.reads_rb, row.reads_rc || row.reads_rt];
    for _ in 0..TRIALS {
        let mut operands = is_read.map(|is_read| if is_read { random.quadword() } else { 0 });
        let immediate = random.immediate(opcode);
        if random.one_in(6) {
            operands[0] = immediate.map_or(operands[1], |it| quadword([it as u32; 4]));
        }
        let read: Vec<u128> = (0..3).filter(|&at| is_read[at]).map(|at| operands[at]).collect();
        let found = evaluate(opcode, immediate.unwrap_or(0), &read);
        assert_eq!(found, Some(expect(operands, immediate)), "{opcode:?} {read:032x?} {immediate:?}");
    }
}

#[test]
fn lanes_follow_the_manual() {
    let mut random = Random::new();
    for &(opcodes, bits, rule) in LANE_RULES {
        for &opcode in opcodes {
            check(&mut random, opcode, |operands, immediate| {
                let lane = |shift: u32| {
                    let [a, b, c] = operands.map(|operand| signed((operand >> shift) as i128, bits));
                    let b = immediate.map_or(b, |immediate| signed(immediate.into(), bits));
                    (unsigned(rule(a, b, c), bits) as u128) << shift
                };
                (0..u128::BITS).step_by(bits as usize).map(lane).sum()
            });
        }
    }
}

#[test]
fn quadwords_follow_the_manual() {
    let mut random = Random::new();
    for &(opcodes, rule) in QUADWORD_RULES {
        for &opcode in opcodes {
            check(&mut random, opcode, |[a, b, _], immediate| {
                rule(a, immediate.map_or((b >> 96) as u32, i32::cast_unsigned))
            });
        }
    }
}

#[test]
fn every_control_byte_of_a_shuffle() {
    let counting = |from: u8| std::array::from_fn::<u8, 16, _>(|index| from + index as u8);
    for first in (0..=u8::MAX).step_by(16) {
        let expected = counting(first).map(|control| match control {
            0x80..0xc0 => 0,
            0xc0..0xe0 => 0xff,
            0xe0.. => 0x80,
            _ => 100 + control % 32,
        });
        let operands = [100, 116, first].map(|from| u128::from_be_bytes(counting(from)));
        assert_eq!(evaluate(Shufb, 0, &operands), Some(u128::from_be_bytes(expected)));
    }
}

#[test]
fn only_an_instruction_on_registers_is_evaluated() {
    assert_eq!(evaluate(Ai, 1, &[0]), Some(quadword([1; 4])));
    for (opcode, immediate, count) in [(Ai, 1, 0), (Ai, 1, 2), (Ai, 512, 1), (Lqa, 0, 0), (Brsl, 0, 0)] {
        assert_eq!(evaluate(opcode, immediate, &vec![0; count]), None, "{opcode:?}");
    }
    assert_eq!([evaluate(Fscrrd, 0, &[]), evaluate(Dfceq, 0, &[0, 0])], [None; 2]);
}
