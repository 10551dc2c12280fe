//! Comparisons with GNU binutils for `spu-elf`.

use crate::common::{Random, output_of, run};
use crate::encodings::KNOWN;
use crate::relocations::{CASES, PLACE};
use crate::text::SPELLINGS;
use crate::{code, samples, words_of};
use object::{Object, ObjectSection, RelocationFlags};
use sedge_isa::assembler::assemble;
use sedge_isa::object::Architecture;
use sedge_isa::spu::{Channel, INSTRUCTION_BYTES, Immediate, Instruction, Opcode, Operand, decode};
use std::collections::BTreeMap;
use tempfile::{NamedTempFile, TempPath};

/// What one of the tools wrote.
struct Elf(TempPath);

impl Elf {
    #[track_caller]
    fn made_by(command: &[&str], input: &str) -> Elf {
        let elf = Elf(NamedTempFile::new().unwrap().into_temp_path());
        output_of(&[command, &["-o", elf.path()]].concat(), input);
        elf
    }

    #[track_caller]
    fn assembled(text: &str) -> Elf {
        Elf::made_by(&["spu-elf-as", "--no-warn"], &format!("{text}\n"))
    }

    fn path(&self) -> &str {
        self.0.to_str().unwrap()
    }

    fn with_text<T>(&self, read: impl FnOnce(object::Section<'_, '_>) -> T) -> T {
        let bytes = std::fs::read(&self.0).unwrap();
        read(object::File::parse(&*bytes).unwrap().section_by_name(".text").unwrap())
    }

    fn code(&self) -> Vec<u32> {
        self.with_text(|section| words_of(section.data().unwrap()))
    }
}

/// Both assemblers must make the same word of each line.
fn compare(lines: &[String]) {
    let text = lines.join("\n");
    let (ours, theirs) = (code(&text), Elf::assembled(&text).code());
    assert_eq!((ours.len(), theirs.len()), (lines.len(), lines.len()));
    for ((line, ours), theirs) in lines.iter().zip(ours).zip(theirs) {
        assert_eq!(ours, theirs, "{line}");
    }
}

/// The mnemonic and the number in each operand, whichever way they are spelled.
fn gist(text: &str) -> (String, Vec<i64>) {
    let text = text.split(['#', '<']).next().unwrap();
    let mut tokens = text.split([' ', '\t', ',', '(', ')']).filter(|token| !token.is_empty());
    let number = |token: &str| match token.trim_start_matches('$') {
        "lr" => 0,
        "sp" => 1,
        name if let Some(&channel) = Channel::ALL.iter().find(|it| it.name() == name) => channel as i64,
        hex if let Some(digits) = hex.strip_prefix("0x") => i64::from_str_radix(digits, 16).unwrap(),
        other => other.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    };
    (tokens.next().unwrap().into(), tokens.map(number).collect())
}

/// What objdump should print for an instruction, with its faults.
fn as_objdump_prints(mut instruction: Instruction, address: u32) -> (String, Vec<i64>) {
    match instruction.row().immediate {
        Some(Immediate::Unsigned7) => instruction.immediate = instruction.immediate << 25 >> 25,
        Some(Immediate::Distance) if instruction.immediate == 0 => instruction.immediate = -(address as i32),
        _ => {}
    }
    gist(&instruction.display_at(address).to_string())
}

#[test]
#[ignore = "needs spu-elf-as"]
fn every_row_and_channel_is_assembled_alike() {
    let channels = Channel::ALL.iter().map(|channel| format!("rchcnt $3,${}", channel.name()));
    compare(&samples(200).iter().map(Instruction::to_string).chain(channels).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs spu-elf-as"]
fn a_value_just_out_of_range_is_refused_by_both() {
    let is_number = |kind: &Immediate| {
        !matches!(kind, Immediate::Modular7 | Immediate::ChannelNumber | Immediate::SpecialRegister)
    };
    // GNU's assembler takes any value for `dftsv`.
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::Dftsv) {
        let Some(kind) = opcode.row().immediate.filter(is_number) else { continue };
        for value in [kind.range().start() - kind.step(), kind.range().end() + 1] {
            let text = format!("{}\n", Instruction::new(opcode).display_with(Some(value)));
            let output = NamedTempFile::new().unwrap().into_temp_path();
            let theirs = run(&["spu-elf-as", "-o", output.to_str().unwrap()], &text);
            assert!(String::from_utf8_lossy(&theirs.stderr).contains("out of range"), "{text}");
            assert!(!theirs.status.success() && assemble(Architecture::Spu, &text).is_err(), "{text}");
        }
    }
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-objdump"]
fn every_opcode_is_read_alike_with_random_bits_after_it() {
    // Far enough from zero that no hint is about a negative address.
    const START: u32 = 0x1000;
    let mut random = Random::new();
    let opcodes = (0..1 << 11).flat_map(|opcode| [opcode; 24]);
    let words: Vec<u32> = opcodes.map(|opcode| opcode << 21 | random.word() >> 11).collect();
    let elf = Elf::assembled(&words.iter().map(|word| format!(".long {word}\n")).collect::<String>());
    let start = format!("--adjust-vma={START}");
    let listing = output_of(&["spu-elf-objdump", "-dz", "--no-show-raw-insn", &start, elf.path()], "");
    let listing = String::from_utf8(listing).unwrap();
    let lines: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once(":\t")?.1)).collect();
    assert_eq!(lines.len(), words.len());

    let mut differences = BTreeMap::new();
    for ((word, line), address) in words.into_iter().zip(lines).zip((START..).step_by(INSTRUCTION_BYTES)) {
        let theirs = gist(line);
        if !agrees(decode(word), address, &theirs) {
            differences.insert(theirs.0, format!("{word:#010x} is {line}, not {:?}", decode(word)));
        }
    }
    assert!(differences.is_empty(), "{:#?}", differences.values());
}

fn agrees(ours: Option<Instruction>, address: u32, (mnemonic, operands): &(String, Vec<i64>)) -> bool {
    let Some(ours) = ours else { return mnemonic == ".long" || mnemonic.ends_with("de") };
    let (our_mnemonic, our_operands) = as_objdump_prints(ours, address);
    // It prints the flags `p`, `d` and `e` where they mean nothing, and is loose about unused operands.
    let has_flags =
        ours.row().sets_interrupts || our_mnemonic.starts_with("sync") || our_mnemonic.starts_with("hbr");
    let is_named = match has_flags {
        true if ours.row().sets_interrupts => mnemonic.replace('p', "") == our_mnemonic,
        true => mnemonic.trim_end_matches(['d', 'e']) == our_mnemonic,
        false => *mnemonic == our_mnemonic,
    };
    let is_loose = matches!(ours.row().operands, [] | [Operand::Value(Immediate::StopCode)]);
    is_named && (is_loose || *operands == our_operands)
}

#[test]
#[ignore = "needs spu-elf-as"]
fn the_known_words_and_the_spellings_are_gnu_s() {
    compare(&KNOWN.map(|(text, _)| text.to_owned()));
    for (text, plain) in SPELLINGS {
        assert_eq!(Elf::assembled(text).code(), code(plain), "{text}");
    }
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-ld"]
fn the_relocations_are_gnu_s() {
    for (text, r_type, value, linked) in CASES {
        let object = Elf::assembled(text);
        let flags = object.with_text(|section| section.relocations().next().unwrap().1.flags());
        assert_eq!((flags, object.code()), (RelocationFlags::Elf { r_type }, code(text)), "{text}");
        let (place, symbol) = (format!("-Ttext={PLACE:#x}"), format!("--defsym=x={value:#x}"));
        let program = Elf::made_by(&["spu-elf-ld", "-e0", &place, &symbol, object.path()], "");
        assert_eq!(program.code()[..1], code(linked), "{text}");
    }
}
