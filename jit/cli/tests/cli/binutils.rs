//! GNU binutils for `spu-elf` must agree with what the command writes for the SPU.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use object::read::elf::{ElfFile32, ElfSection32, ElfSymbol32};
use object::{BigEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolSection, elf};

use crate::Folder;
use crate::compile::{OUTPUT, PROGRAM};

/// The file tests that between them have each kind of code and data. The others only repeat it for more types.
const SUITES: [&str; 5] = ["calls", "control", "llvm", "memory", "spu"];

/// What a linker would take from an object, as lines that can be compared.
fn contents(path: &Path) -> Vec<String> {
    let bytes = fs::read(path).unwrap();
    let file = ElfFile32::<BigEndian>::parse(&*bytes).unwrap();
    let is_loaded = |section: &ElfSection32<'_, '_, BigEndian>| {
        section.size() > 0 && section.elf_section_header().sh_flags.get(BigEndian) & elf::SHF_ALLOC != 0
    };
    let sections: BTreeMap<_, _> =
        file.sections().filter(is_loaded).map(|section| (section.name().unwrap(), section)).collect();
    let mut lines = vec![format!("machine {}", file.elf_header().e_machine.get(BigEndian))];
    for (name, section) in sections {
        let (words, rest) = section.data().unwrap().as_chunks::<4>();
        lines.extend(words.iter().zip((0..).step_by(4)).map(|(word, at)| format!("{name}+{at} {word:02x?}")));
        lines.push(format!("{name} ends with {rest:02x?} at {}", section.size()));
        let relocations: BTreeMap<_, _> = section.relocations().collect();
        lines.extend(relocations.into_iter().map(|(at, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { panic!("{relocation:?}") };
            let symbol = file.symbol_by_index(index).unwrap();
            let target = match symbol.is_undefined() {
                true => format!("{}{:+}", symbol.name().unwrap(), relocation.addend()),
                false => place(&file, &symbol, relocation.addend()),
            };
            format!("{name}+{at} {:?} {target}", relocation.flags())
        }));
    }
    let globals: BTreeMap<_, _> = file
        .symbols()
        .filter(|it| it.is_global() && !it.is_undefined())
        .map(|it| (it.name().unwrap(), it))
        .collect();
    lines.extend(globals.into_iter().map(|(name, symbol)| {
        format!("{name} is at {}, weak: {}", place(&file, &symbol, 0), symbol.is_weak())
    }));
    lines
}

/// One object may name a place by a symbol, and another by an offset in its section.
fn place(file: &ElfFile32<'_, BigEndian>, symbol: &ElfSymbol32<'_, '_, BigEndian>, addend: i64) -> String {
    let section = match symbol.section() {
        SymbolSection::Section(index) => file.section_by_index(index).unwrap().name().unwrap(),
        _ => "",
    };
    format!("{section}{:+}", symbol.address() as i64 + addend)
}

impl Folder {
    #[track_caller]
    fn runs_quietly(&self, line: &str) {
        assert_eq!(self.run(line).prints(0, "").stderr, "", "{line}");
    }

    /// Makes `gnu.o` of some assembly, which must be the same as each of our objects.
    #[track_caller]
    fn assembles_alike(&self, source: &str, objects: &[&str]) {
        self.runs_quietly(&format!("spu-elf-as {source} -o gnu.o"));
        let theirs = contents(&self.0.path().join("gnu.o"));
        for object in objects {
            let ours = contents(&self.0.path().join(object));
            let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
            assert_eq!((difference, ours.len()), (None, theirs.len()), "{object} and GNU's of {source}");
        }
    }

    /// The compiler, our assembler and GNU's must make the same object of a module, and GNU's linker must take it.
    #[track_caller]
    fn compiles_alike(&self, module: &str) {
        let listing = format!("{module}.s");
        self.runs_quietly(&format!("sedge compile --target spu --emit asm {module} -o {listing}"));
        self.runs_quietly(&format!("sedge compile --target spu --emit obj {module} -o compiled.o"));
        self.runs_quietly(&format!("sedge compile --target spu --emit obj {listing} -o assembled.o"));
        self.assembles_alike(&listing, &["compiled.o", "assembled.o"]);
        self.runs_quietly("spu-elf-ld -e0 --unresolved-symbols=ignore-all compiled.o -o linked");
    }
}

fn file_tests() -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    SUITES.iter().flat_map(move |suite| fs::read_dir(root.join(suite)).unwrap()).map(|it| it.unwrap().path())
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-ld"]
fn every_kind_of_symbol_and_data_is_assembled_alike() {
    let folder = Folder::with("a.sir", PROGRAM);
    folder.compiles_alike("a.sir");
    folder.run("sedge run gnu.o").prints(42, OUTPUT);
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-ld"]
fn names_that_look_like_syntax_stay_names() {
    let names = ["sp", "lr", "$3", "$lr", "ch0", "h", "x@h", "a#b", "a;b", "1f", "né"];
    let item = |(index, name)| {
        format!("data @\"{name}\" = [i32 {index}]\nfunc @get{index}() -> ptr {{\n ret @\"{name}\"\n}}\n")
    };
    Folder::with("a.sir", names.iter().enumerate().map(item).collect::<String>()).compiles_alike("a.sir");
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-ld"]
fn the_file_tests_are_assembled_alike() {
    let mut count = 0;
    for path in file_tests() {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let targets = text.lines().find_map(|line| line.strip_prefix("; targets:"));
        if targets.is_none_or(|targets| targets.contains("spu")) {
            Folder::with(name, text).compiles_alike(name);
            count += 1;
        }
    }
    assert!(count > SUITES.len());
}

#[test]
#[ignore = "needs spu-elf-as and spu-elf-ld"]
fn what_gnu_s_linker_makes_of_our_objects_runs() {
    let module = "
local const @squares = [i32 0, i32 1, i32 4, i32 9]
data @chosen = [ptr @square]
local func @square(%n: i32) -> i32 {
    %offset = shl i32 %n, 2
    %address = ptradd @squares, %offset
    %square = load i32 %address
    ret %square
}
func @main() -> i32 {
    %function = load ptr @chosen, volatile
    %nine = call (i32) -> i32 %function(3)
    ret %nine
}";
    // It exits with 42 if `main` returns 9, and otherwise with 1.
    let start = "
        .globl  _start
_start: ila     $sp,__stack-32
        hbrr    1f,main
1:      brsl    $lr,main
        ceqi    $3,$3,9
        brz     $3,2f
        stop    0x2000+42
2:      stop    0x2000+1
        .section .note.GNU-stack
";
    let folder = Folder::with("a.sir", module);
    folder.write("start.s", start);
    folder.runs_quietly("sedge compile --target spu --emit obj a.sir -o a.o");
    folder.runs_quietly("sedge compile --target spu --emit obj start.s -o start.o");
    folder.assembles_alike("start.s", &["start.o"]);
    for start in ["start.o", "gnu.o"] {
        folder.runs_quietly(&format!("spu-elf-ld {start} a.o -o linked"));
        folder.run("sedge run linked").prints(42, "");
    }
}
