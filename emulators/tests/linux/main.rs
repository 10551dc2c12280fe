//! Makes system calls as a guest does. The numbers are those of Linux's `asm-generic` headers.

mod files;
mod heap;
mod streams;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_emulators::Memory;
use sedge_emulators::linux::{Linux, Served};
use sedge_emulators::memory::Permissions;

const EBADF: i32 = -9;
const ENOMEM: i32 = -12;
const EACCES: i32 = -13;
const EFAULT: i32 = -14;
const EINVAL: i32 = -22;

const READ: u32 = 63;
const WRITE: u32 = 64;

const DATA: u32 = 0x1_0000;
const DATA_SIZE: u32 = 0x10_0000;
const HEAP: std::ops::Range<u32> = 0x1000_0000..0x1010_0000;

struct Guest {
    linux: Linux,
    memory: Memory,
    next_free: u32,
    /// The total of what its calls have cost.
    cost: u64,
}

impl Guest {
    fn new() -> Guest {
        let mut memory = Memory::default();
        memory.map(DATA, DATA_SIZE, Permissions::READ_WRITE).unwrap();
        Guest { linux: Linux::new(HEAP), memory, next_free: DATA, cost: 0 }
    }

    fn serve(&mut self, number: u32, arguments: &[u32]) -> Served {
        let arguments = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        self.linux.serve(&mut self.memory, number, arguments)
    }

    fn call(&mut self, number: u32, arguments: &[u32]) -> i32 {
        let Served::Returned { result, cost } = self.serve(number, arguments) else { panic!("it ended") };
        self.cost += cost;
        result as i32
    }

    /// A zero follows the bytes.
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> u32 {
        let address = self.next_free;
        self.memory.write(address, bytes.as_ref()).unwrap();
        self.next_free += bytes.as_ref().len() as u32 + 1;
        address
    }

    fn get<const N: usize>(&self, address: u32) -> [u8; N] {
        let mut bytes = [0; N];
        self.memory.read(address, &mut bytes).unwrap();
        bytes
    }
}

#[test]
fn an_exit_status_is_one_byte() {
    assert_eq!(Guest::new().serve(94, &[0x1ff]), Served::Exited(255));
}

#[test]
fn a_program_can_signal_only_itself() {
    let mut guest = Guest::new();
    let own = guest.call(178, &[]) as u32;
    assert_eq!(guest.serve(130, &[own, 6]), Served::Signalled(6));
    assert!(guest.call(130, &[own + 1, 6]) < 0);
}

#[test]
fn an_unknown_call_fails() {
    const ENOSYS: i32 = -38;
    const SOCKET: u32 = 198;
    assert_eq!(Guest::new().call(SOCKET, &[]), ENOSYS);
}

#[test]
fn the_calendar_is_the_hosts() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (mut guest, before) = (Guest::new(), now());
    assert_eq!(guest.call(403, &[0, DATA]), 0);
    assert!((before..=now()).contains(&u64::from_le_bytes(guest.get(DATA))));
    assert_eq!(guest.call(403, &[0, 0]), EFAULT);
}

#[test]
fn no_arguments_make_a_call_panic() {
    let edges =
        [0, 1, 2, 0x32, 0x1000, DATA, HEAP.start, 0x7fff_ffff, 0xffff_f000, -100_i32 as u32, u32::MAX];
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut guest = Guest::new();
    guest.memory.set_limit(1 << 22);
    let mut failures = 0;
    for number in (0..300).cycle().take(30_000) {
        let arguments = [(); 5].map(|()| edges[random.next_u32() as usize % edges.len()]);
        if let Served::Returned { result, .. } = guest.serve(number, &arguments) {
            failures += usize::from(result as i32 == EFAULT);
        }
    }
    assert!(failures > 0);
}
