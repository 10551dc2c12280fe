//! Static executables, and the start of a process.

use sedge_emulators::linux::{Served, push_arguments};
use sedge_emulators::memory::{Access, Permissions};

use crate::files::{self, CODE, DATA, DATA_SIZE, RETURN};
use crate::{emulator, load};

#[test]
fn segments_fill_whole_pages_with_their_permissions() {
    let mut guest = emulator();
    load(&mut guest, &files::executable()).unwrap();
    assert_eq!(guest.read_int(CODE, 4), Ok(RETURN.into()));
    assert_eq!(guest.read_int(DATA, 8), Ok(7));
    assert!(guest.memory.check(Access::Fetch, 0x2_0000, 0x1000).is_ok());
    assert!(guest.memory.check(Access::Store, CODE, 1).is_err());
    assert!(guest.memory.check(Access::Store, DATA, 0x2000).is_ok());
    assert!(guest.memory.check(Access::Load, DATA + 0x2000, 1).is_err());
    assert_eq!(
        [CODE, CODE + 6].map(|address| guest.label(address)),
        ["0x00020010", "0x00020016 <_start+0x2>"]
    );
}

#[test]
fn an_executable_that_does_not_fit_maps_nothing() {
    let mut guest = emulator();
    guest.memory.map(DATA + DATA_SIZE - 1, 1, Permissions::READ).unwrap();
    let message = load(&mut guest, &files::executable()).unwrap_err().to_string();
    assert_eq!(message, "the segment at 0x00030000 cannot be loaded: the addresses are already in use");
    assert!(guest.read_int(CODE, 1).is_err() && guest.symbol("_start").is_none());
}

#[test]
fn the_break_starts_after_the_data_and_moves_both_ways() {
    const BRK: u32 = 214;
    let (mut guest, start) = (emulator(), DATA + 0x2000);
    load(&mut guest, &files::executable()).unwrap();
    for (wanted, got) in
        [(0, start), (start + 5000, start + 5000), (0xf000_0000, start + 5000), (start + 1, start + 1)]
    {
        let served = guest.linux.serve(&mut guest.memory, BRK, [wanted, 0, 0, 0, 0]);
        assert!(
            matches!(served, Served::Returned { result, .. } if result == got),
            "{wanted:#x}: {served:?}"
        );
        let end = got.next_multiple_of(4096);
        assert_eq!([end - 1, end].map(|address| guest.read_int(address, 1).is_ok()), [true, false]);
    }
}

#[test]
fn the_stack_holds_the_arguments_and_the_auxiliary_vector() {
    const AT_PHDR: u32 = 3;
    const AT_PAGESZ: u32 = 6;
    let mut guest = emulator();
    guest.add_stack().unwrap();
    push_arguments(&mut guest, &[b"a", b"bc"], Some((0x1_0034, 2))).unwrap();
    let words: Vec<_> =
        (0..17).map(|index| guest.read_int(guest.stack_pointer() + 4 * index, 4).unwrap() as u32).collect();
    let [2, first, second, 0, 0, ref auxiliary @ ..] = words[..] else { panic!("{words:x?}") };
    assert_eq!([guest.read_int(first, 2), guest.read_int(second, 3)], [Ok(0x61), Ok(0x6362)]);
    let (pairs, _) = auxiliary.as_chunks();
    assert!(pairs.contains(&[AT_PHDR, 0x1_0034]) && pairs.contains(&[AT_PAGESZ, 4096]));
    assert_eq!(pairs.last(), Some(&[0, 0]));
}
