//! A guest's address space.

mod model;

use std::sync::{Arc, Mutex};

use sedge_emulators::memory::Access::{Fetch, Load, Store};
use sedge_emulators::memory::FaultKind::{Misaligned, Protected, Unmapped};
use sedge_emulators::memory::{Device, Fault, MapError, Memory, PAGE_SIZE, Permissions, Transfer};

const START: u32 = 0x1_0000;

fn mapped(size: u32, permissions: Permissions) -> Memory {
    let mut memory = Memory::default();
    memory.map(START, size, permissions).unwrap();
    memory
}

#[test]
fn a_region_ends_at_its_last_byte() {
    let mut memory = mapped(7, Permissions::READ_WRITE);
    assert_eq!(memory.store(START + 4, [1, 2]), Ok(()));
    assert_eq!(memory.load(START + 4), Ok([1, 2]));
    assert_eq!(memory.load::<4>(START + 4), Err(Fault { kind: Unmapped, access: Load, address: START + 7 }));
    assert_eq!(
        memory.store(START + 6, [3, 4]),
        Err(Fault { kind: Unmapped, access: Store, address: START + 7 })
    );
    assert_eq!(memory.load(START + 6), Ok([0]));
}

#[test]
fn the_guest_needs_permission_and_alignment_but_the_host_does_not() {
    let mut memory = mapped(16, Permissions::READ);
    assert_eq!(memory.write(START + 1, &[1, 2, 3, 4]), Ok(()));
    assert_eq!(memory.load(START), Ok([0, 1, 2, 3]));
    assert_eq!(
        memory.load::<2>(START + 1),
        Err(Fault { kind: Misaligned, access: Load, address: START + 1 })
    );
    assert_eq!(memory.store(START, [9]), Err(Fault { kind: Protected, access: Store, address: START }));
    let fault = memory.fetch::<4>(START).unwrap_err();
    assert_eq!(fault, Fault { kind: Protected, access: Fetch, address: START });
    assert_eq!(fault.to_string(), "jump to non-executable address 0x00010000");
}

#[test]
fn mapping_is_refused_for_a_reason() {
    let mut memory = mapped(16, Permissions::READ);
    assert_eq!(memory.map(START + 15, 2, Permissions::READ), Err(MapError::Overlap));
    assert_eq!(memory.map(u32::MAX, 2, Permissions::READ), Err(MapError::NoRoom));
    assert_eq!(memory.protect(START, 17, Permissions::ALL), Err(MapError::Unmapped));
    memory.set_limit(20);
    assert_eq!(memory.map(0, 5, Permissions::READ), Err(MapError::Limit(20)));
    memory.unmap(START, 1);
    assert_eq!(memory.map(0, 5, Permissions::READ), Ok(()));
}

#[test]
fn the_last_address_is_usable_and_nothing_wraps_past_it() {
    let mut memory = Memory::default();
    memory.map(0, 8, Permissions::ALL).unwrap();
    memory.map(u32::MAX - 7, 8, Permissions::ALL).unwrap();
    memory.store(u32::MAX - 7, [7; 8]).unwrap();
    assert_eq!(memory.load(u32::MAX), Ok([7]));
    assert!(memory.read(u32::MAX, &mut [0; 2]).is_err() && memory.write(u32::MAX, &[0; 2]).is_err());
}

#[test]
fn room_starts_at_a_page() {
    let mut memory = mapped(1, Permissions::READ);
    memory.map(START + 2 * PAGE_SIZE, 1, Permissions::READ).unwrap();
    let within = || u64::from(START)..u64::from(START + 5 * PAGE_SIZE);
    assert_eq!(memory.find_room(within(), PAGE_SIZE), Some(START + PAGE_SIZE));
    assert_eq!(memory.find_room(within(), PAGE_SIZE + 1), Some(START + 3 * PAGE_SIZE));
    assert_eq!(memory.find_room(within(), 2 * PAGE_SIZE + 1), None);
}

#[test]
fn data_beside_code_does_not_change_it() {
    let mut memory = mapped(64, Permissions::ALL);
    memory.fetch::<4>(START + 16).unwrap();
    memory.fetch::<4>(START + 32).unwrap();
    for offset in [12, 20, 0, 60] {
        memory.store(START + offset, [1; 4]).unwrap();
    }
    assert_eq!(memory.take_changed_code(), None);
    memory.store(START + 19, [1]).unwrap();
    assert_eq!(memory.take_changed_code(), Some(u64::from(START) + 16..u64::from(START) + 20));
}

#[test]
fn watching_records_every_access_by_the_guest() {
    let mut memory = mapped(8, Permissions::READ_WRITE);
    memory.store(START, [5]).unwrap();
    memory.watch(true);
    memory.write(START + 1, &[6]).unwrap();
    let store = Transfer { access: Store, address: START, bytes: vec![7] };
    let load = Transfer { access: Load, address: START, bytes: vec![7, 6] };
    for _ in 0..2 {
        memory.store(START, [7]).unwrap();
        memory.load::<2>(START).unwrap();
        memory.probe(Store, START, 4).unwrap();
        assert_eq!(memory.take_transfers(), [store.clone(), load.clone()]);
    }
}

/// A load gives the number of stores so far, plus its offset.
struct Counter(Arc<Mutex<Stores>>);

type Stores = Vec<(u32, Vec<u8>)>;

impl Device for Counter {
    fn load(&mut self, offset: u32, bytes: &mut [u8]) {
        bytes.fill(self.0.lock().unwrap().len() as u8 + offset as u8);
    }

    fn store(&mut self, offset: u32, bytes: &[u8]) {
        self.0.lock().unwrap().push((offset, bytes.to_vec()));
    }
}

#[test]
fn a_device_answers_each_access_by_the_guest_and_none_by_the_host() {
    let (mut memory, stores) = (mapped(8, Permissions::READ_WRITE), Arc::default());
    memory.map_device(START + 8, 8, Box::new(Counter(Arc::clone(&stores)))).unwrap();
    for count in 1..=2 {
        memory.store(START, [9]).unwrap();
        memory.store(START + 10, [count, 0]).unwrap();
        assert_eq!(memory.load(START + 12), Ok([count + 4]));
    }
    assert!(memory.write(START + 8, &[1]).is_err() && memory.read(START + 7, &mut [0; 2]).is_err());
    assert_eq!(*stores.lock().unwrap(), [(2, vec![1, 0]), (2, vec![2, 0])]);
}

#[test]
fn code_that_stops_being_executable_has_changed_even_if_it_was_never_fetched() {
    let mut memory = mapped(16, Permissions::READ_EXECUTE);
    memory.protect(START, 8, Permissions::READ).unwrap();
    assert_eq!(memory.take_changed_code(), Some(u64::from(START)..u64::from(START) + 8));
    memory.unmap(START, 16);
    assert_eq!(memory.take_changed_code(), Some(u64::from(START) + 8..u64::from(START) + 16));
}

#[test]
#[cfg(target_pointer_width = "64")]
fn flat_memory_leaves_behind_the_pages_that_were_unmapped() {
    const PAGES: u32 = 1500;
    let mut memory = mapped(PAGE_SIZE, Permissions::READ_WRITE);
    memory.store(START, [1, 2]).unwrap();
    let first_mapping = memory.flat().unwrap().as_mut_ptr();
    for address in (1..=PAGES).map(|page| START + page * PAGE_SIZE) {
        memory.map(address, PAGE_SIZE, Permissions::READ_WRITE).unwrap();
        memory.store(address, [3]).unwrap();
        memory.unmap(address, PAGE_SIZE);
    }
    assert_ne!(memory.flat().unwrap().as_mut_ptr(), first_mapping);
    assert_eq!(memory.load(START), Ok([1, 2]));
}
