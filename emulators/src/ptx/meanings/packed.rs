//! Video instructions, which work on the bytes or the halves of a word.

use super::{number, range};
use crate::ptx::operation::{Elementwise, Packed};

impl Packed {
    pub(super) fn apply(self, [a, b, c, _]: [u64; 4]) -> u64 {
        let [to, a_type, b_type] = self.types;
        let (mut result, (least, greatest)) = (if self.accumulates { c } else { 0 }, range(to));
        for shift in (0..u32::BITS).step_by(to.bits() as usize) {
            let exact = self.operation.apply(number(a >> shift, a_type), number(b >> shift, b_type));
            let element = if self.saturates { exact.clamp(least, greatest) } else { exact } as u64;
            let term = if self.accumulates { element } else { (element % (1 << to.bits())) << shift };
            result = result.wrapping_add(term);
        }
        result
    }
}

impl Elementwise {
    fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Elementwise::Add => a + b,
            Elementwise::Subtract => a - b,
            // A half rounds away from zero.
            Elementwise::Average => (a + b + i128::from(a + b >= 0)) >> 1,
            Elementwise::Difference => (a - b).abs(),
            Elementwise::Minimum => a.min(b),
            Elementwise::Maximum => a.max(b),
            Elementwise::Compare(holds) => {
                (holds.less && a < b || holds.equal && a == b || holds.greater && a > b).into()
            }
        }
    }
}
