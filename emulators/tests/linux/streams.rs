//! The console.

use sedge_emulators::memory::Permissions;

use crate::{DATA, DATA_SIZE, EBADF, EFAULT, EINVAL, Guest, READ, WRITE};

const READV: u32 = 65;
const WRITEV: u32 = 66;

fn vectors(guest: &mut Guest, parts: [(u32, u32); 2]) -> u32 {
    guest
        .put(parts.map(|(address, size)| [address, size].map(u32::to_le_bytes)).as_flattened().as_flattened())
}

#[test]
fn each_stream_is_captured_apart() {
    let mut guest = Guest::new();
    let text = guest.put("one two");
    let parts = vectors(&mut guest, [(text + 4, 3), (text, 3)]);
    assert_eq!(guest.call(WRITEV, &[1, parts, 2]), 6);
    assert_eq!(guest.call(WRITE, &[2, text, 4]), 4);
    assert_eq!(guest.linux.console.stdout.take(), b"twoone");
    assert_eq!(guest.linux.console.stderr.take(), b"one ");
}

#[test]
fn input_is_shared_out_among_the_buffers() {
    let mut guest = Guest::new();
    guest.linux.console.stdin = Box::new(&b"abcde"[..]);
    let buffer = guest.put("........");
    let parts = vectors(&mut guest, [(buffer + 6, 2), (buffer, 5)]);
    assert_eq!(guest.call(READV, &[0, parts, 2]), 5);
    assert_eq!(&guest.get(buffer), b"cde...ab");
    assert_eq!(guest.call(READ, &[0, buffer, 8]), 0);
}

#[test]
fn bad_arguments_move_nothing() {
    let mut guest = Guest::new();
    guest.linux.console.stdin = Box::new(&b"x"[..]);
    guest.memory.map(0x1000, 4, Permissions::READ).unwrap();
    assert_eq!(guest.call(READ, &[0, 0x1000, 1]), EFAULT);
    assert_eq!(guest.call(WRITE, &[1, DATA + DATA_SIZE - 1, 2]), EFAULT);
    assert_eq!(guest.call(WRITE, &[0, DATA, 1]), EBADF);
    assert_eq!(guest.call(WRITE, &[3, DATA, 1]), EBADF);
    assert_eq!(guest.call(WRITEV, &[1, DATA, u32::MAX]), EINVAL);
    assert_eq!(guest.linux.console.stdout.take(), b"");
    assert_eq!(guest.call(READ, &[0, DATA, 1]), 1);
}

#[test]
fn capture_is_bounded_and_paid_for() {
    const ENOSPC: i32 = -28;
    let mut guest = Guest::new();
    let results: Vec<_> = (0..2000).map(|_| guest.call(WRITE, &[1, DATA, u32::MAX])).collect();
    assert_eq!(results.last(), Some(&ENOSPC));
    let captured = guest.linux.console.stdout.take().len();
    assert_eq!(captured, 64 << 20);
    assert!(guest.cost >= captured as u64 / 8);
}
