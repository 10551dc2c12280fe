//! Copies, fills and comparisons at every alignment.

use crate::{CONFIGS, Guest, LITTLE_32};

const SIZES: [usize; 12] = [0, 1, 3, 4, 7, 8, 9, 14, 15, 16, 23, 37];

fn pattern(size: usize) -> Vec<u8> {
    (0..size).map(|index| (index * 7 + 1) as u8).collect()
}

/// Tries each size at each pair of offsets, and takes turns with the layouts.
fn for_each_case(offsets: usize, mut test: impl FnMut(&mut Guest, usize, usize, usize)) {
    let mut guests = CONFIGS.map(Guest::new);
    for (first, second) in (0..offsets).flat_map(|first| (0..offsets).map(move |second| (first, second))) {
        for (index, size) in SIZES.into_iter().enumerate() {
            test(&mut guests[(first + index) % CONFIGS.len()], first, second, size);
        }
    }
}

#[test]
fn memcpy_touches_only_its_ranges() {
    for_each_case(8, |guest, to, from, size| {
        let (source, mut expected) = (pattern(from + size), vec![0; to + size]);
        let (input, output) = (guest.place(&source), guest.place(&expected));
        expected[to..].copy_from_slice(&source[from..]);
        let start = output + to as u64;
        assert_eq!(guest.call("memcpy", &[start, input + from as u64, size as u64]), start);
        assert_eq!(guest.read(output, to + size), expected, "{size} bytes from {from} to {to}");
    });
}

#[test]
fn memmove_allows_any_overlap() {
    for_each_case(13, |guest, to, from, size| {
        let mut expected = pattern(to.max(from) + size);
        let buffer = guest.place(&expected);
        expected.copy_within(from..from + size, to);
        let start = buffer + to as u64;
        assert_eq!(guest.call("memmove", &[start, buffer + from as u64, size as u64]), start);
        assert_eq!(guest.read(buffer, expected.len()), expected, "{size} bytes from {from} to {to}");
    });
}

#[test]
fn memset_uses_the_low_byte() {
    for_each_case(8, |guest, before, after, size| {
        let mut expected = pattern(before + size + after);
        let buffer = guest.place(&expected);
        expected[before..][..size].fill(0xa5);
        let start = buffer + before as u64;
        assert_eq!(guest.call("memset", &[start, 0x1234_56a5, size as u64]), start);
        assert_eq!(guest.read(buffer, expected.len()), expected, "{size} bytes at {before}");
    });
}

#[test]
fn memcmp_goes_by_the_first_difference() {
    for_each_case(5, |guest, a_offset, b_offset, size| {
        for differs_at in [0, size / 2, size.saturating_sub(1), size] {
            // The later bytes differ the other way.
            let (mut a, mut b) = (pattern(size), pattern(size));
            a[differs_at..].fill(0);
            b[differs_at..].fill(1);
            a.iter_mut().skip(differs_at).take(1).for_each(|byte| *byte = 0x80);
            let [a_address, b_address] = [(a_offset, &a), (b_offset, &b)]
                .map(|(offset, bytes)| guest.place(&[&vec![0; offset][..], bytes].concat()) + offset as u64);
            let mut order = |name, x, y| (guest.call(name, &[x, y, size as u64]) as i32).cmp(&0);
            assert_eq!(order("memcmp", a_address, b_address), a.cmp(&b));
            assert_eq!(order("memcmp", b_address, a_address), b.cmp(&a));
            assert_eq!(order("bcmp", a_address, b_address).is_eq(), a == b);
        }
    });
}

#[test]
fn a_misaligned_word_is_four_bytes_at_any_address() {
    const WORD: u32 = 0x89ab_cdef;
    let mut guest = Guest::new(LITTLE_32);
    for offset in 0..4 {
        let mut expected = pattern(offset + 4);
        let buffer = guest.place(&expected);
        expected[offset..].copy_from_slice(&WORD.to_le_bytes());
        guest.call("__misaligned_store", &[buffer + offset as u64, WORD.into()]);
        assert_eq!(guest.read(buffer, expected.len()), expected);
        assert_eq!(guest.call("__misaligned_load", &[buffer + offset as u64]), WORD.into());
    }
}
