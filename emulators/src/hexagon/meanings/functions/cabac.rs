//! One step of H.264's arithmetic decoder. The tables are that standard's rangeTabLPS and transIdxLPS.

use super::Group;
use crate::operations::Value;

pub const FUNCTIONS: Group = &[("decbin", |c| {
    let [result, bin] = Value::call(decode_bin, &[c[0], c[1]]);
    c.set_predicate(bin);
    result
})];

/// The range has nine bits, at the top of a word.
const RANGE_SHIFT: u32 = 23;
const LIKELY_BIN_SHIFT: u32 = 8;
const LAST_ADAPTIVE_STATE: usize = 62;

/// The share of the unlikely bin, for each quarter that the range may be in, by state.
#[rustfmt::skip]
const UNLIKELY_RANGES: [[u8; 64]; 4] = [
    [
        128, 128, 128, 123, 116, 111, 105, 100, 95, 90, 85, 81, 77, 73, 69, 66, 62, 59, 56, 53, 51, 48, 46,
        43, 41, 39, 37, 35, 33, 32, 30, 29, 27, 26, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 14, 13, 12,
        12, 11, 11, 10, 10, 9, 9, 8, 8, 7, 7, 7, 6, 6, 6, 2,
    ],
    [
        176, 167, 158, 150, 142, 135, 128, 122, 116, 110, 104, 99, 94, 89, 85, 80, 76, 72, 69, 65, 62, 59, 56,
        53, 50, 48, 45, 43, 41, 39, 37, 35, 33, 31, 30, 28, 27, 26, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15,
        14, 14, 13, 12, 12, 11, 11, 10, 9, 9, 9, 8, 8, 7, 7, 2,
    ],
    [
        208, 197, 187, 178, 169, 160, 152, 144, 137, 130, 123, 117, 111, 105, 100, 95, 90, 86, 81, 77, 73, 69,
        66, 63, 59, 56, 54, 51, 48, 46, 43, 41, 39, 37, 35, 33, 32, 30, 29, 27, 26, 25, 23, 22, 21, 20, 19,
        18, 17, 16, 15, 15, 14, 13, 12, 12, 11, 11, 10, 10, 9, 9, 8, 2,
    ],
    [
        240, 227, 216, 205, 195, 185, 175, 166, 158, 150, 142, 135, 128, 122, 116, 110, 104, 99, 94, 89, 85,
        80, 76, 72, 69, 65, 62, 59, 56, 53, 50, 48, 45, 43, 41, 39, 37, 35, 33, 31, 30, 28, 27, 25, 24, 23,
        22, 21, 20, 19, 18, 17, 16, 15, 14, 14, 13, 12, 12, 11, 11, 10, 9, 2,
    ],
];

#[rustfmt::skip]
const STATE_AFTER_UNLIKELY: [u8; 64] = [
    0, 0, 1, 2, 2, 4, 4, 5, 6, 7, 8, 9, 9, 11, 11, 12, 13, 13, 15, 15, 16, 16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24,
    24, 25, 26, 26, 27, 27, 28, 29, 29, 30, 30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37,
    37, 38, 38, 63,
];

/// The first pair holds the offset and the range. The second holds the context, and how far to shift them both.
fn decode_bin(decoder: i64, control: i64, _: i64, _: i64) -> (i64, i64) {
    let [range, offset] = [decoder, decoder >> 32].map(|word| (word as u32).wrapping_shl(control as u32));
    let context = (control >> 32) as u32;
    let (state, likely) = (context as usize % 64, context >> LIKELY_BIN_SHIFT & 1);
    let quarter = (range >> (RANGE_SHIFT + 6)) as usize % 4;
    let unlikely_range = u32::from(UNLIKELY_RANGES[quarter][state]) << RANGE_SHIFT;
    let likely_range = (range & !0 << RANGE_SHIFT).wrapping_sub(unlikely_range);
    let (bin, offset, range, state, likely) = if offset < likely_range {
        (likely, offset, likely_range, (state + usize::from(state < LAST_ADAPTIVE_STATE)) as u8, likely)
    } else {
        let flipped = likely ^ u32::from(state == 0);
        (likely ^ 1, offset - likely_range, unlikely_range, STATE_AFTER_UNLIKELY[state], flipped)
    };
    let low = range | likely << LIKELY_BIN_SHIFT | u32::from(state);
    (i64::from(offset) << 32 | i64::from(low), bin.into())
}
