//! Memory against a plain map of bytes, through random histories. Its pages and windows must never show.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_emulators::memory::{Access, Memory, PAGE_SIZE, Permissions};

/// Each area straddles two pages, and the second shares its windows with the first.
const AREAS: [u32; 2] = [PAGE_SIZE - 16, (1 << 24) + PAGE_SIZE - 16];
const AREA_SIZE: u32 = 32;

const PERMISSIONS: [Permissions; 4] =
    [Permissions::ALL, Permissions::ALL, Permissions::READ_WRITE, Permissions::READ_EXECUTE];

type Model = BTreeMap<u32, (u8, Permissions)>;

/// The bytes of a word, if the guest may so access it.
fn word(model: &Model, access: Access, address: u32) -> Option<[u8; 4]> {
    let byte = |address| model.get(&address).filter(|(_, permissions)| permissions.allow(access));
    let bytes: Option<Vec<u8>> = (address..address + 4).map(|address| Some(byte(address)?.0)).collect();
    bytes.filter(|_| address.is_multiple_of(4))?.try_into().ok()
}

fn put(model: &mut Model, address: u32, bytes: &[u8]) {
    (address..).zip(bytes).for_each(|(address, &byte)| model.get_mut(&address).unwrap().0 = byte);
}

#[test]
fn memory_is_a_map_of_bytes() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let (mut memory, mut model) = (Memory::default(), Model::new());
    let mut snapshots = vec![(memory.snapshot(), model.clone())];
    let (mut fetched, mut successes) = (BTreeSet::new(), 0);
    for _ in 0..50_000 {
        let start = AREAS[random.random_range(0..AREAS.len())] + random.random_range(0..AREA_SIZE);
        let address = if random.random_ratio(1, 8) { start } else { start & !3 };
        let (size, bytes): (u32, [u8; 4]) = (random.random_range(0..AREA_SIZE), random.random());
        let permissions = PERMISSIONS[random.random_range(0..PERMISSIONS.len())];
        let mapped = model.range(address..address + size).count() as u32;
        match random.random_range(0..40) {
            0..8 => {
                assert_eq!(memory.map(address, size, permissions).is_ok(), mapped == 0);
                model.extend(
                    (address..address + size).filter(|_| mapped == 0).map(|at| (at, (0, permissions))),
                );
            }
            8 => {
                memory.unmap(address, size);
                model.retain(|at, _| !(address..address + size).contains(at));
            }
            9 | 10 => {
                assert_eq!(memory.protect(address, size, permissions).is_ok(), mapped == size);
                let changed = model.range_mut(address..address + size).filter(|_| mapped == size);
                changed.for_each(|(_, entry)| entry.1 = permissions);
            }
            11 => snapshots.push((memory.snapshot(), model.clone())),
            12 => {
                let (snapshot, saved) = &snapshots[random.random_range(0..snapshots.len())];
                memory.restore(snapshot);
                model = saved.clone();
            }
            13..16 => {
                let bytes = vec![bytes[0]; size as usize];
                assert_eq!(memory.write(address, &bytes).is_ok(), mapped == size);
                put(&mut model, address, if mapped == size { &bytes } else { &[] });
            }
            16..18 => {
                let mut found = vec![0; size as usize];
                let held = model.range(address..address + size).map(|(_, entry)| entry.0).collect();
                assert_eq!(
                    memory.read(address, &mut found).ok().map(|()| found),
                    (mapped == size).then_some(held)
                );
            }
            18..21 => {
                let expected = word(&model, Access::Fetch, address);
                assert_eq!(memory.fetch(address).ok(), expected);
                fetched.extend(expected.map(|bytes| (address, bytes)));
            }
            21..30 => assert_eq!(memory.load(address).ok(), word(&model, Access::Load, address)),
            _ => {
                let is_allowed = word(&model, Access::Store, address).is_some();
                assert_eq!(memory.probe(Access::Store, address, 4).is_ok(), is_allowed);
                assert_eq!(memory.store(address, bytes).is_ok(), is_allowed);
                put(&mut model, address, if is_allowed { &bytes } else { &[] });
                successes += u32::from(is_allowed);
            }
        }
        // Whatever was fetched is still there, unless it is reported to have changed.
        let changed = memory.take_changed_code().unwrap_or_default();
        fetched.retain(|&(address, _)| !changed.contains(&address.into()));
        assert!(fetched.iter().all(|&(address, bytes)| word(&model, Access::Fetch, address) == Some(bytes)));
    }
    assert!(successes > 2000, "only {successes} stores were allowed");
}
