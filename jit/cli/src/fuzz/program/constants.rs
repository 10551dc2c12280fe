//! Constants, mostly at the edges of types and of instructions' fields.

use sedge_ir::builder::int_constant;
use sedge_ir::{Type, Value};

use super::function::Writer;

const SPECIAL_FLOATS: [f64; 12] = [
    0.0,
    1.0,
    0.5,
    2.5,
    0.1,
    f64::INFINITY,
    f64::NAN,
    f64::MAX,
    f64::MIN_POSITIVE,
    f32::MAX as f64,
    f32::MIN_POSITIVE as f64,
    f64::from_bits(1),
];

impl Writer<'_> {
    pub fn constant(&mut self, ty: Type) -> Value {
        self.in_each_lane(ty, Self::scalar_constant)
    }

    /// A constant that is below the width of a lane.
    pub fn shift_count(&mut self, ty: Type) -> Value {
        self.in_each_lane(ty, |w, element| {
            let count = w.bit_number(element.bits());
            w.b.int(element, count.into())
        })
    }

    pub fn bit_number(&mut self, width: u32) -> u32 {
        match self.dice.below(3) {
            0 => self.dice.pick(&[1, 2, 3, 8, 16, 24, 32, width / 2, width - 1]) % width,
            _ => self.dice.below(width),
        }
    }

    fn in_each_lane(&mut self, ty: Type, mut scalar: impl FnMut(&mut Self, Type) -> Value) -> Value {
        let first = scalar(self, ty.element());
        if !ty.is_vector() {
            return first;
        }
        let is_splat = !self.dice.one_in(3);
        let mut lanes = vec![first; ty.lanes() as usize];
        for lane in lanes.iter_mut().filter(|_| !is_splat) {
            *lane = if self.dice.one_in(100) {
                self.b.unspecified(ty.element())
            } else {
                scalar(self, ty.element())
            };
        }
        self.b.vector(&lanes)
    }

    fn scalar_constant(&mut self, ty: Type) -> Value {
        match ty {
            Type::F32 => {
                let number = self.float_near_edge();
                self.b.f32(number as f32)
            }
            Type::F64 => {
                let number = self.float_near_edge();
                self.b.f64(number)
            }
            _ if ty.bits() <= u128::BITS || self.dice.one_in(2) => {
                let number = self.integer_near_edge(ty.bits().min(u128::BITS));
                self.b.int(ty, number)
            }
            _ => {
                let widths = (0..ty.bits()).step_by(u64::BITS as usize).map(|start| ty.bits() - start);
                let words: Vec<_> =
                    widths.map(|left| self.integer_near_edge(left.min(u64::BITS)) as u64).collect();
                int_constant(self.b.function_mut(), ty, words.into_iter())
            }
        }
    }

    /// Only the low `width` bits matter.
    pub fn integer_near_edge(&mut self, width: u32) -> i128 {
        let (power, other_power) = (1_i128 << self.bit_number(width), 1_i128 << self.bit_number(width));
        let (nudge, noise) = (self.dice.pick(&[0, 0, -1, -1, 1, -2, -4]), self.dice.bits() as i128);
        let number = match self.dice.below(16) {
            0 | 1 => self.dice.pick(&[0, 0, 1, -1]),
            2 | 3 => self.dice.below(14).into(),
            4 => noise as i8 as i128,
            5 | 6 => power.wrapping_add(nudge),
            7 => power.wrapping_neg().wrapping_add(nudge),
            8 => (1_i128 << (width - 1)).wrapping_add(nudge),
            9 => power.wrapping_sub(other_power),
            10 => !power.wrapping_sub(other_power),
            11 => i128::from_ne_bytes([noise as u8; _]),
            12 => noise & power.wrapping_sub(1),
            13 => (noise as i16 as i128).wrapping_mul(power),
            14 => self.last_constant.wrapping_add(nudge),
            _ => noise,
        };
        self.last_constant = number;
        number
    }

    fn float_near_edge(&mut self) -> f64 {
        let magnitude = match self.dice.below(5) {
            0 | 1 => self.dice.pick(&SPECIAL_FLOATS),
            2 => f64::from(self.dice.below(100)) / 4.0,
            3 => (1_u128 << self.dice.pick(&[7, 8, 23, 24, 31, 32, 52, 53, 63, 64, 127])) as f64 - 0.5,
            _ if self.dice.one_in(2) => f32::from_bits(self.dice.bits() as u32).into(),
            _ => f64::from_bits(self.dice.bits() as u64),
        };
        // Converting a NaN could give another on another machine.
        let magnitude = if magnitude.is_nan() { f64::NAN } else { magnitude };
        if self.dice.one_in(3) { -magnitude } else { magnitude }
    }
}
