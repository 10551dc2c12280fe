//! Anonymous mappings.

use sedge_emulators::memory::Access;

use crate::{DATA, DATA_SIZE, EINVAL, ENOMEM, Guest, HEAP};

const MUNMAP: u32 = 215;
const MMAP2: u32 = 222;
const MPROTECT: u32 = 226;
const PROT_READ: u32 = 1;
const PROT_READ_WRITE: u32 = 3;
const PRIVATE_ANONYMOUS: u32 = 0x22;
const FIXED: u32 = 0x10;

fn map(guest: &mut Guest, size: u32) -> i32 {
    guest.call(MMAP2, &[0, size, PROT_READ_WRITE, PRIVATE_ANONYMOUS, u32::MAX])
}

#[test]
fn mappings_are_whole_pages_that_can_be_protected_and_unmapped() {
    let mut guest = Guest::new();
    let address = map(&mut guest, 4097) as u32;
    assert!(guest.memory.check(Access::Store, address, 8192).is_ok());
    assert!(guest.memory.check(Access::Load, address, 8193).is_err());

    assert_eq!(guest.call(MPROTECT, &[address, 1, PROT_READ]), 0);
    assert!(guest.memory.check(Access::Store, address + 4095, 1).is_err());
    assert_eq!(guest.call(MUNMAP, &[address + 1, 1]), EINVAL);
    assert_eq!(guest.call(MUNMAP, &[address, 1]), 0);
    assert!(guest.memory.check(Access::Load, address, 1).is_err());
    assert!(guest.memory.check(Access::Store, address + 4096, 4096).is_ok());
}

#[test]
fn a_fixed_mapping_replaces_what_was_there() {
    let mut guest = Guest::new();
    let address = guest.put("old");
    assert_eq!(guest.call(MMAP2, &[address, 1, PROT_READ, PRIVATE_ANONYMOUS | FIXED]), DATA as i32);
    assert_eq!(guest.get(address), [0; 3]);
}

#[test]
fn room_that_was_given_back_is_found_again() {
    let mut guest = Guest::new();
    let half = (HEAP.end - HEAP.start) / 2;
    let [first, second, third] = [(); 3].map(|()| map(&mut guest, half));
    assert_eq!([first as u32, second as u32], [HEAP.start, HEAP.start + half]);
    assert_eq!(third, ENOMEM);
    assert_eq!(guest.call(MUNMAP, &[first as u32, half]), 0);
    assert_eq!(map(&mut guest, half), first);
}

#[test]
fn the_limit_holds() {
    let mut guest = Guest::new();
    guest.memory.set_limit(u64::from(DATA_SIZE) + 8192);
    assert_eq!(map(&mut guest, 8193), ENOMEM);
    assert!(map(&mut guest, 8192) > 0);
    assert_eq!(map(&mut guest, u32::MAX), ENOMEM);
}
