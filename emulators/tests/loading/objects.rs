//! Object files, and the linker.

use object::write::SymbolSection;
use object::{SectionKind, elf as format};
use sedge_emulators::elf::{self, Contents};
use sedge_emulators::memory::Access;
use sedge_emulators::{Emulator, Stop, link};
use sedge_isa::object::Object;

use crate::files::{self, Builder, CALL, CODE, R_HEX_32, R_HEX_B22_PCREL, RETURN};
use crate::{emulator, load};

fn object(file: &[u8]) -> Object {
    let (_, Contents::Relocatable(object)) = elf::read(file).unwrap() else { panic!("it is an executable") };
    object
}

fn address(guest: &Emulator, name: &str) -> u32 {
    guest.symbol(name).unwrap().address
}

fn defining(value: u32, weak: bool) -> Object {
    let mut file = Builder::new();
    let data = file.section(".data", SectionKind::Data, &[value]);
    file.symbol("shared", SymbolSection::Section(data), 0, weak);
    object(&file.finish())
}

#[test]
fn an_object_uses_what_was_loaded_before() {
    let mut guest = emulator();
    assert_eq!(load(&mut guest, &files::caller()).unwrap_err().to_string(), "unknown symbol `callee`");
    load(&mut guest, &files::callee()).unwrap();
    load(&mut guest, &files::caller()).unwrap();
    let [caller, table, common] = ["caller", "table", "common"].map(|name| address(&guest, name));
    assert_eq!(guest.read_int(table, 8), Ok((caller + 4).into()));
    assert!(common.is_multiple_of(16) && guest.memory.check(Access::Store, common, 4).is_ok());

    guest.jump(caller);
    assert_eq!((guest.run(&mut 1), guest.pc()), (Stop::Budget, address(&guest, "callee")));
}

#[test]
fn a_call_reaches_any_distance() {
    let mut file = Builder::new();
    let text = file.section(".text", SectionKind::Text, &[CALL]);
    file.symbol("caller", SymbolSection::Section(text), 0, false);
    let far = file.symbol("_start", SymbolSection::Undefined, 0, false);
    file.relocate(text, 0, R_HEX_B22_PCREL, far, 0);
    let mut guest = emulator();
    load(&mut guest, &files::executable()).unwrap();
    load(&mut guest, &file.finish()).unwrap();

    let caller = address(&guest, "caller");
    guest.jump(caller);
    assert_eq!([guest.run(&mut 1), guest.run(&mut 1)], [Stop::Budget; 2]);
    assert_eq!((guest.pc(), guest.return_address()), (CODE + 4, caller + 4));
}

#[test]
fn a_bad_relocation_is_named_and_maps_nothing() {
    let mut file = Builder::new();
    let text = file.section(".text", SectionKind::Text, &[RETURN, RETURN]);
    let symbol = file.symbol("f", SymbolSection::Section(text), 0, false);
    file.relocate(text, 4, 200, symbol, 0);
    let mut guest = emulator();
    assert_eq!(
        load(&mut guest, &file.finish()).unwrap_err().to_string(),
        "at .text+0x4, in a relocation of type 200 to `f`: the relocation type is not supported"
    );
    assert!(guest.read_int(guest.platform.areas.code.start, 1).is_err());
}

#[test]
fn a_weak_definition_gives_way_in_either_order() {
    for [mut first, second] in
        [[defining(1, true), defining(2, false)], [defining(2, false), defining(1, true)]]
    {
        link::merge(&mut first, second).unwrap();
        let mut guest = emulator();
        guest.load_object(first).unwrap();
        assert_eq!(guest.read_int(address(&guest, "shared"), 4), Ok(2));
    }
    let twice = link::merge(&mut defining(1, false), defining(2, false));
    assert_eq!(twice.unwrap_err().to_string(), "`shared` is defined twice");
}

#[test]
fn constructors_go_by_priority_and_old_lists_go_backwards() {
    let array = SectionKind::Elf(format::SHT_INIT_ARRAY);
    let lists = [
        (".init_array", array, [5, 6]),
        (".init_array.200", array, [3, 4]),
        (".ctors.65435", SectionKind::Data, [2, 1]),
    ];
    let mut file = Builder::new();
    let zero = file.symbol("zero", SymbolSection::Absolute, 0, false);
    for (name, kind, pointers) in lists {
        let section = file.section(name, kind, &[0, 0]);
        (0..)
            .step_by(4)
            .zip(pointers)
            .for_each(|(offset, it)| file.relocate(section, offset, R_HEX_32, zero, it));
    }
    assert_eq!(
        emulator().load_object(object(&file.finish())).unwrap().image.constructors,
        [1, 2, 3, 4, 5, 6]
    );
}
