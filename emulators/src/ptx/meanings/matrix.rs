//! Matrices that are spread over the registers of a warp.
//!
//! The lanes form eight groups of four. A group holds one row of an 8 × 8 tile, or one column of the second factor,
//! and each of its lanes holds as many neighbouring elements as fit a register.

use sedge_isa::ptx::{Type, WARP_SIZE};

use super::format::Format;
use super::half::{Brain, Half, Ieee};
use super::number;
use super::warp::Words;
use crate::ptx::lanes::from_fn;
use crate::ptx::operation::{Product, Style};
use crate::ptx::vectors::Vectors;

const TILE: usize = 8;
const GROUP: usize = 4;
const MAX_TILES: usize = 2;
const MAX_STEPS: usize = 8;

/// One element of each lane.
type Elements = [f64; WARP_SIZE];

/// Of a tile of 16-bit elements.
#[inline(always)]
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

    /// Takes the words of A, B and C, and an empty list for those of D.
    /// The manual leaves the order of the sum open, and here it is rounded once.
    #[inline(always)]
    pub fn apply(self, words: &[Words], results: &mut Vec<Words>) {
        let [in_a, in_b, in_sum] = self.elements().map(|count| count as usize);
        let (a_words, rest) = words.split_at(in_a * self.a.bits() as usize / 32);
        let (b_words, c_words) = rest.split_at(in_b * self.b.bits() as usize / 32);
        let (together, tiles) = ((32 / self.a.bits() as usize).max(1), self.rows as usize / TILE);

        // The order of the depth does not matter so long as the factors agree, so it follows the second's elements.
        // Each of those is a step of four places, one for each lane of a group.
        let mut a = [[[0.0; WARP_SIZE]; MAX_STEPS]; MAX_TILES];
        for index in 0..in_a {
            let register = index / together;
            a[register % tiles][register / tiles * together + index % together] =
                unpack(a_words, self.a, index);
        }
        let mut b = [[[0.0; TILE]; GROUP]; MAX_STEPS];
        for (index, step) in b.iter_mut().enumerate().take(in_b) {
            let values = unpack(b_words, self.b, index);
            // A lane has two neighbouring columns of a sum, so the even ones go first and then the odd ones.
            *step = from_fn(|place| from_fn(|nth| values[(nth % GROUP * 2 + nth / GROUP) * GROUP + place]));
        }

        results.resize(in_sum * self.d.bits() as usize / 32, Words::default());
        for (tile, a) in a.iter().enumerate().take(tiles) {
            let mut sums = [unpack(c_words, self.c, 2 * tile), unpack(c_words, self.c, 2 * tile + 1)];
            accumulate(&mut sums, &a[..in_b], &b);
            for (half, values) in sums.iter().enumerate() {
                self.pack(results, 2 * tile + half, values);
            }
        }
    }

    #[inline(always)]
    fn pack(self, words: &mut [Words], index: usize, values: &Elements) {
        let (word, shift) = position(self.d, index);
        let format = Format::of(self.d);
        let bits: [u64; WARP_SIZE] = match self.d {
            Type::F64 => from_fn(|lane| values[lane].to_bits()),
            Type::F32 => from_fn(|lane| (values[lane] as f32).to_bits().into()),
            Type::S32 if self.saturates => from_fn(|lane| values[lane] as i32 as u64),
            Type::S32 => from_fn(|lane| values[lane] as i64 as u64),
            _ => from_fn(|lane| format.narrow(values[lane], Style::default()).into()),
        };
        words[word] = from_fn(|lane| words[word][lane] | (bits[lane] as u32) << shift);
        if self.d == Type::F64 {
            words[word + 1] = bits.map(|bits| (bits >> 32) as u32);
        }
    }
}

/// Inlined, its vectors would be shuffled to suit the loops around it.
#[inline(never)]
fn accumulate([even, odd]: &mut [Elements; 2], a: &[Elements], b: &[[[f64; TILE]; GROUP]]) {
    Vectors::of_host().run(
        #[inline(always)]
        || {
            let rows = even.as_chunks_mut::<GROUP>().0.iter_mut().zip(odd.as_chunks_mut::<GROUP>().0);
            for (row, (even, odd)) in rows.enumerate() {
                let mut sums = [*even, *odd];
                for (a, b) in a.iter().zip(b) {
                    for place in 0..GROUP {
                        let (factor, others) = (a[row * GROUP + place], &b[place]);
                        sums = from_fn(|half| {
                            from_fn(|nth| factor.mul_add(others[half * GROUP + nth], sums[half][nth]))
                        });
                    }
                }
                [*even, *odd] = sums;
            }
        },
    );
}

/// The word that holds an element, and the bit at which it starts.
#[inline(always)]
fn position(ty: Type, index: usize) -> (usize, u32) {
    let bit = index as u32 * ty.bits();
    ((bit / 32) as usize, bit % 32)
}

#[inline(always)]
fn unpack(words: &[Words], ty: Type, index: usize) -> Elements {
    let ((word, shift), format) = (position(ty, index), Format::of(ty));
    let low = &words[word];
    match ty {
        Type::F64 => {
            from_fn(|lane| f64::from_bits(u64::from(low[lane]) | u64::from(words[word + 1][lane]) << 32))
        }
        Type::F32 => from_fn(|lane| f32::from_bits(low[lane]).into()),
        Type::F16 => from_fn(|lane| Ieee::widen(low[lane] >> shift).into()),
        Type::Bf16 => from_fn(|lane| Brain::widen(low[lane] >> shift).into()),
        _ if ty.is_float() => from_fn(|lane| format.widen(low[lane] >> shift, false)),
        _ => from_fn(|lane| f64::from(number((low[lane] >> shift).into(), ty) as i32)),
    }
}
