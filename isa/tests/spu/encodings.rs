//! Words that were worked out from the architecture's formats, and the round trip of every row.

use crate::{code, samples};
use sedge_isa::spu::{Instruction, Opcode, decode};

/// One for each format, each kind of immediate, and each flag.
pub const KNOWN: [(&str, u32); 32] = [
    ("a $3,$4,$5", 0x0c0 << 21 | 5 << 14 | 4 << 7 | 3),
    ("clz $127,$126", 0x2a5 << 21 | 126 << 7 | 127),
    ("shufb $3,$4,$5,$6", 0xb << 28 | 3 << 21 | 5 << 14 | 4 << 7 | 6),
    ("ai $sp,$sp,-32", 0x1c << 24 | 0x3e0 << 14 | 1 << 7 | 1),
    ("lr $3,$4", 0x04 << 24 | 4 << 7 | 3),
    ("stqd $lr,16($sp)", 0x24 << 24 | 1 << 14 | 1 << 7),
    ("lqd $3,-8192($4)", 0x34 << 24 | 0x200 << 14 | 4 << 7 | 3),
    ("cwd $3,-4($sp)", 0x1f6 << 21 | 0x7c << 14 | 1 << 7 | 3),
    ("shli $3,$4,127", 0x07b << 21 | 127 << 14 | 4 << 7 | 3),
    ("rotmi $3,$4,-64", 0x079 << 21 | 0x40 << 14 | 4 << 7 | 3),
    ("rotqmbyi $3,$4,-4", 0x1fd << 21 | 0x7c << 14 | 4 << 7 | 3),
    ("cflts $3,$4,0", 0x3b0 << 21 | 173 << 14 | 4 << 7 | 3),
    ("cuflt $3,$4,127", 0x3b6 << 21 | 28 << 14 | 4 << 7 | 3),
    ("il $3,-1", 0x204 << 21 | 0xffff << 7 | 3),
    ("ilhu $3,0x8000", 0x208 << 21 | 0x8000 << 7 | 3),
    ("ila $3,262143", 0x210 << 21 | 0x3ffff << 7 | 3),
    ("lqa $3,0x3fff0", 0x184 << 21 | 0xfffc << 7 | 3),
    ("brnz $3,-4", 0x108 << 21 | 0xffff << 7 | 3),
    ("bi $lr", 0x1a8 << 21),
    ("bid $2", 0x1a8 << 21 | 1 << 19 | 2 << 7),
    ("bislede $3,$4", 0x1ab << 21 | 1 << 18 | 4 << 7 | 3),
    ("hbrr +1020,-8", 0x090 << 21 | 1 << 23 | 0xfffe << 7 | 0x7f),
    ("hbra -1024,0x100", 0x080 << 21 | 2 << 23 | 0x40 << 7),
    ("hbr -4,$5", 0x1ac << 21 | 3 << 14 | 5 << 7 | 0x7f),
    ("hbrp", 0x1ac << 21 | 1 << 20),
    ("syncc", 0x002 << 21 | 1 << 20),
    ("stop 0x2000", 0x2000),
    ("heqi $2,$3,-1", 0x3f8 << 21 | 0x3ff << 14 | 3 << 7 | 2),
    ("wrch $MFC_Cmd,$3", 0x10d << 21 | 21 << 7 | 3),
    ("rchcnt $3,$ch127", 0x00f << 21 | 127 << 7 | 3),
    ("mfspr $3,$sp9", 0x00c << 21 | 9 << 7 | 3),
    ("nop", 0x201 << 21),
];

#[test]
fn known_words_are_assembled_and_printed() {
    for (text, word) in KNOWN {
        assert_eq!(code(text), [word], "{text}");
        assert_eq!(decode(word).unwrap().to_string(), text);
    }
}

#[test]
fn every_row_comes_back_from_its_word_and_its_text() {
    for sample in samples(20) {
        let word = sample.encode().unwrap();
        let decoded = decode(word).unwrap();
        // Some values have several spellings, of which decoding gives one.
        assert_eq!(Instruction { immediate: sample.immediate, ..decoded }, sample);
        assert_eq!(decoded.encode(), Ok(word), "{sample}");
        assert_eq!(code(&format!("{sample}; {decoded}")), [word; 2], "{sample}");
    }
}

#[test]
fn unused_bits_are_ignored_but_reserved_words_are_not_instructions() {
    assert_eq!(decode(0x201 << 21 | 0x1f_ffff), Some(Instruction::new(Opcode::Nop)));
    assert_eq!(decode(0x2a5 << 21 | 127 << 14), Some(Instruction::new(Opcode::Clz)));
    assert_eq!(decode(0x004 << 21), None);
    assert_eq!(decode(0x1a8 << 21 | 3 << 18), None, "it both enables and disables interrupts");
}

#[test]
fn an_operand_that_does_not_fit_is_not_encoded() {
    let load = Instruction::new(Opcode::Lqd);
    for (instruction, cause) in [
        (Instruction { ra: 128, ..load }, "there is no register $128"),
        (Instruction { immediate: 8, ..load }, "the operand must be a multiple of 16, not 8"),
        (Instruction { immediate: 8192, ..load }, "the operand must be from -8192 to 8191, not 8192"),
        (
            Instruction { hinted: 1024, ..Instruction::new(Opcode::Hbr) },
            "the distance must be from -1024 to 1023, not 1024",
        ),
    ] {
        assert_eq!(instruction.encode().unwrap_err().to_string(), cause);
    }
}

#[test]
fn targets_wrap_around_the_local_store() {
    let first = |text| decode(code(text)[0]).unwrap();
    assert_eq!(first("br .-8").target(4), Some(0x3fffc));
    assert_eq!(first("bra -4").target(0x100), Some(0x3fffc));
    assert_eq!(first("ila $3,4").target(0), None);
    assert_eq!(first("hbrr .+8,.+32").display_at(0x3fff0).to_string(), "hbrr 0x3fff8,0x10");
    assert_eq!(first("hbra .+8,32").display_with(Some("f")).to_string(), "hbra +8,f");
    assert_eq!(first("lqd $3,0($4)").display_with(Some("x")).to_string(), "lqd $3,x($4)");
}

#[test]
fn rows_say_how_they_use_rt() {
    let facts = |opcode: Opcode| (opcode.row().reads_rt, opcode.row().writes_rt);
    assert_eq!(facts(Opcode::Addx), (true, true));
    assert_eq!(facts(Opcode::Fma), (false, true));
    assert_eq!(facts(Opcode::Heq), (false, false));
    assert_eq!(facts(Opcode::Shufb), (false, true));
    assert_eq!(facts(Opcode::Stqx), (true, false));
}
