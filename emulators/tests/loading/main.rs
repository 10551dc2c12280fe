//! Reads ELF files that the `object` crate writes, and links and loads them.

mod executables;
mod files;
mod objects;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sedge_emulators::elf::{self, Contents};
use sedge_emulators::link::LinkError;
use sedge_emulators::{Emulator, Platform};
use sedge_isa::object::Architecture;

fn emulator() -> Emulator {
    Emulator::new(Platform::of(Architecture::Hexagon).unwrap())
}

fn load(guest: &mut Emulator, file: &[u8]) -> Result<(), LinkError> {
    match elf::read(file).unwrap().1 {
        Contents::Executable(image) => guest.load_executable(&image).map(drop),
        Contents::Relocatable(object) => guest.load_object(object).map(drop),
    }
}

fn refusal(file: &[u8]) -> String {
    elf::read(file).map(drop).unwrap_err().to_string()
}

fn samples() -> [Vec<u8>; 2] {
    [files::executable(), files::caller()]
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused_with_a_place() {
    for file in samples() {
        for size in 0..file.len() {
            let message = refusal(&file[..size]);
            assert!(message.starts_with("in ") || message.starts_with("at "), "{size}: {message}");
        }
    }
}

#[test]
fn a_file_for_another_machine_is_refused() {
    let mut file = files::executable();
    file[18..20].copy_from_slice(&object::elf::EM_X86_64.to_le_bytes());
    assert_eq!(refusal(&file), "in the ELF header: no emulator runs machine 62 (x86-64)");
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_loads_or_is_refused(
        sample in 0..2_usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![Just(0), Just(0xff), 0..16_u8, any::<u8>()]), 1..5),
    ) {
        let mut file = samples()[sample].clone();
        for (index, byte) in damage {
            *index.get_mut(&mut file) = byte;
        }
        let mut guest = emulator();
        load(&mut guest, &files::callee()).unwrap();
        let callee = guest.symbol("callee").unwrap().address;
        if elf::read(&file).is_ok() && load(&mut guest, &file).is_ok() {
            guest.place();
        }
        prop_assert_eq!(guest.read_int(callee, 4), Ok(files::RETURN.into()));
    }
}
