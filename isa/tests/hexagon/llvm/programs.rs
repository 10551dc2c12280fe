//! What clang writes, through our assembler and relocations, beside the same through llvm-mc and lld.

use super::{MC, compile, output_of};
use crate::{Meaning, assemble, packets_of, words_of};
use object::{Object as _, ObjectSection, ObjectSymbol};
use sedge_isa::hexagon::relocate;
use sedge_isa::object::{Definition, Object, SectionKind};
use std::fs;

/// Sections, and then imports, are put this far apart.
const SPACING: u32 = 0x4_0000;

fn address(index: usize) -> u32 {
    SPACING * (index as u32 + 1)
}

/// Gives the executable. Imports come after the sections, a word for each symbol.
fn link_with_lld(text: &str, ours: &Object) -> Vec<u8> {
    let mut script = String::from("SECTIONS {\n");
    for (index, section) in ours.sections.iter().enumerate() {
        script += &format!("{0} {1} : {{ *({0}) }}\n", section.name, address(index));
    }
    for (index, symbol) in
        ours.symbols.iter().enumerate().filter(|(_, it)| it.definition == Definition::Undefined)
    {
        script += &format!("{} = {};\n", symbol.name, address(ours.sections.len()) + 4 * index as u32);
    }
    let folder = tempfile::tempdir().unwrap();
    let [object, layout, executable] =
        ["a.o", "a.ld", "a.out"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&layout, script + "}").unwrap();
    output_of(&[&MC[..], &["-filetype=obj", "-gpsize=0", "-o", &object]].concat(), text);
    output_of(&["ld.lld-19", "-O0", "-z", "norelro", "-T", &layout, &object, "-o", &executable], "");
    fs::read(executable).unwrap()
}

fn compare(text: &str) {
    // LLVM pads code by adding to earlier packets, which would move their labels.
    let is_code_alignment = |line: &&str| line.trim().starts_with(".p2align\t4");
    let text = text.lines().filter(|line| !is_code_alignment(line)).collect::<Vec<_>>().join("\n") + "\n";
    let ours = assemble(&text);
    let executable = link_with_lld(&text, &ours);
    let theirs = object::File::parse(&*executable).unwrap();
    let value = |index: usize| match ours.symbols[index].definition {
        Definition::InSection { section, offset } => address(section.0 as usize) + offset as u32,
        Definition::Absolute(value) => value as u32,
        Definition::Undefined => address(ours.sections.len()) + 4 * index as u32,
    };
    for (index, section) in ours.sections.iter().enumerate().filter(|(_, section)| section.size() > 0) {
        let (mut bytes, name) = (section.bytes.clone(), &section.name);
        for relocation in &section.relocations {
            let value = value(relocation.symbol.0 as usize).wrapping_add(relocation.addend as u32);
            let place = address(index) + relocation.offset as u32;
            relocate(relocation.kind, &mut bytes[relocation.offset as usize..], value, place).unwrap();
        }
        bytes.resize(section.size() as usize, 0);
        let linked = theirs.section_by_name(name).unwrap();
        match section.kind {
            SectionKind::Code => compare_code(&bytes, linked.data().unwrap()),
            SectionKind::Zeroed => assert_eq!(section.size(), linked.size(), "{name}"),
            _ => assert_eq!(bytes, linked.data().unwrap(), "{name}"),
        }
    }
    for (index, symbol) in
        ours.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.name.starts_with(".L"))
    {
        let linked = theirs.symbol_by_name(&symbol.name).unwrap();
        assert_eq!(u64::from(value(index)), linked.address(), "{}", symbol.name);
        assert_eq!(symbol.size, linked.size(), "{}", symbol.name);
    }
}

fn compare_code(ours: &[u8], theirs: &[u8]) {
    let [our_packets, their_packets] = [ours, theirs].map(|bytes| packets_of(&words_of(bytes)));
    for (ours, theirs) in our_packets.iter().zip(&their_packets) {
        assert_eq!(Meaning::of(ours), Meaning::of(theirs));
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
#[ignore = "needs clang-19, llvm-mc-19 and ld.lld-19"]
fn what_clang_writes_links_to_the_same_program() {
    for target in ["--target=hexagon-unknown-elf", "--target=hexagon-unknown-linux-musl"] {
        for level in ["-O0", "-O2", "-Os"] {
            compare(&compile(
                include_str!("../../common/program.c"),
                &[target, level, "-g", "-fuse-init-array"],
            ));
        }
    }
}
