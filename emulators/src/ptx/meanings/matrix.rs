//! Matrices that are spread over the registers of a warp.
//!
//! The lanes form eight groups of four. A group holds one row of an 8 × 8 tile, or one column of the second factor,
//! and each of its lanes holds as many neighbouring elements as fit a register.

use sedge_isa::ptx::{Type, WARP_SIZE};

use super::format::Format;
use super::number;
use super::warp::Words;
use crate::ptx::lanes::from_fn;
use crate::ptx::operation::{Product, Style};

pub const TILE: usize = 8;
const GROUP: usize = 4;
const MAX_ROWS: usize = 16;
const MAX_DEPTH: usize = 32;

/// Of a tile of 16-bit elements.
pub fn transpose(tile: &Words) -> Words {
    let element = |row: usize, column: usize| tile[row * GROUP + column / 2] >> (column % 2 * 16) & 0xffff;
    from_fn(|lane| {
        let (row, column) = (lane / GROUP, lane % GROUP * 2);
        element(column, row) | element(column + 1, row) << 16
    })
}

impl Product {
    /// How many elements each lane has of the first factor, of the second, and of a sum.
    pub fn elements(self) -> [u32; 3] {
        [self.rows * self.depth, self.depth * TILE as u32, self.rows * TILE as u32]
            .map(|all| all / WARP_SIZE as u32)
    }

    /// Takes the words of A, B and C. The manual leaves the order of the sum open, and here it is rounded once.
    pub fn apply(self, words: &[Words]) -> Vec<Words> {
        let [in_a, in_b, in_sum] = self.elements().map(|count| count as usize);
        let (a_words, rest) = words.split_at(in_a * self.a.bits() as usize / 32);
        let (b_words, c_words) = rest.split_at(in_b * self.b.bits() as usize / 32);
        let (together, tiles) = ((32 / self.a.bits() as usize).max(1), self.rows as usize / TILE);
        // Where an element of a factor is in the depth, given which of the lane's registers along it holds it.
        let depth_of = |register: usize, lane: usize, index: usize| {
            (register * GROUP + lane % GROUP) * together + index % together
        };

        let (mut a, mut b) = ([[0.0; MAX_DEPTH]; MAX_ROWS], [[0.0; TILE]; MAX_DEPTH]);
        for index in 0..in_a {
            let register = index / together;
            for (lane, value) in unpack(a_words, self.a, index).into_iter().enumerate() {
                a[register % tiles * TILE + lane / GROUP][depth_of(register / tiles, lane, index)] = value;
            }
        }
        for index in 0..in_b {
            for (lane, value) in unpack(b_words, self.b, index).into_iter().enumerate() {
                b[depth_of(index / together, lane, index)][lane / GROUP] = value;
            }
        }

        let place_of =
            |lane: usize, index: usize| (index / 2 * TILE + lane / GROUP, lane % GROUP * 2 + index % 2);
        let mut sum = [[0.0; TILE]; MAX_ROWS];
        for index in 0..in_sum {
            for (lane, value) in unpack(c_words, self.c, index).into_iter().enumerate() {
                let (row, column) = place_of(lane, index);
                sum[row][column] = value;
            }
        }
        for (sums, factors) in sum.iter_mut().zip(&a).take(self.rows as usize) {
            for (&factor, others) in factors.iter().zip(&b).take(self.depth as usize) {
                *sums = from_fn(|column| match self.a {
                    Type::F64 => factor.mul_add(others[column], sums[column]),
                    _ => factor * others[column] + sums[column],
                });
            }
        }

        let mut results = vec![Words::default(); in_sum * self.d.bits() as usize / 32];
        for index in 0..in_sum {
            let values = from_fn(|lane| sum[place_of(lane, index).0][place_of(lane, index).1]);
            self.pack(&mut results, index, &values);
        }
        results
    }

    fn pack(self, words: &mut [Words], index: usize, values: &[f64; WARP_SIZE]) {
        let (word, shift) = position(self.d, index);
        let format = Format::of(self.d);
        let bits: [u64; WARP_SIZE] = match self.d {
            Type::F64 => values.map(f64::to_bits),
            Type::F32 => values.map(|value| (value as f32).to_bits().into()),
            Type::S32 if self.saturates => values.map(|value| value as i32 as u64),
            Type::S32 => values.map(|value| value as i64 as u64),
            _ => values.map(|value| format.narrow(value, Style::default()).into()),
        };
        words[word] = from_fn(|lane| words[word][lane] | (bits[lane] as u32) << shift);
        if self.d == Type::F64 {
            words[word + 1] = bits.map(|bits| (bits >> 32) as u32);
        }
    }
}

/// The word that holds an element, and the bit at which it starts.
fn position(ty: Type, index: usize) -> (usize, u32) {
    let bit = index as u32 * ty.bits();
    ((bit / 32) as usize, bit % 32)
}

fn unpack(words: &[Words], ty: Type, index: usize) -> [f64; WARP_SIZE] {
    let ((word, shift), format) = (position(ty, index), Format::of(ty));
    let low = &words[word];
    match ty {
        Type::F64 => {
            from_fn(|lane| f64::from_bits(u64::from(low[lane]) | u64::from(words[word + 1][lane]) << 32))
        }
        Type::F32 => from_fn(|lane| f32::from_bits(low[lane]).into()),
        _ if ty.is_float() => from_fn(|lane| format.widen(low[lane] >> shift, false)),
        _ => from_fn(|lane| f64::from(number((low[lane] >> shift).into(), ty) as i32)),
    }
}
