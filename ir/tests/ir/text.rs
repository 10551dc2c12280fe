//! The text form: round trips, exact literals and syntax errors. A `^` marks where an error points.

use proptest::prelude::*;
use proptest::sample::Index;
use sedge_ir::text::{parse, parse_literal, print, print_function};
use sedge_ir::{Align, ByteOrder, DataItem, DataLayout, Module, Sig, SymbolKind, Type};

use crate::{LAYOUT, assert_refused, function_with, load, seeded};

const EVERYTHING: &str = include_str!("everything.sir");

/// All that a module holds, but for its offsets into the text.
fn contents(module: &Module) -> Vec<String> {
    let signatures: Vec<_> =
        (0..module.signature_count() as u32).map(|sig| module.signature(Sig::from_u32(sig))).collect();
    let all = format!("{:?}", (&module.symbols, signatures, &module.constructors, &module.destructors));
    all.split("text_offset: ").map(|part| part.trim_start_matches(char::is_numeric).to_owned()).collect()
}

#[test]
fn printing_loses_nothing() {
    let module = load(EVERYTHING).unwrap();
    assert_eq!(contents(&load(&print(&module)).unwrap()), contents(&module));
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let clean = contents(&load(EVERYTHING).unwrap());
    let saved = format!("\u{feff}{}", EVERYTHING.trim_end().replace('\n', " \r\n").replace("    ", "\t"));
    assert_eq!(contents(&load(&saved).unwrap()), clean);
}

#[test]
fn a_function_prints_as_one_would_write_it() {
    let source = "func @f(%0: i32) -> <2 x i32> {\n    %1 = mul i32 %0, -3 !4\n    ret <7, 7>\n}\n";
    let module = load(&source.replace("<7, 7>", "7")).unwrap();
    assert_eq!(print_function(&module, module.definitions().next().unwrap()), source);
}

#[test]
fn symbols_that_share_a_name_print_apart() {
    let mut module = load("import data @a\nimport data @b\nimport data @a.1").unwrap();
    module.symbols.values_mut().nth(1).unwrap().name = "a".into();
    assert_eq!(print(&module), "version 1\n\nimport data @a\nimport data @a.2\nimport data @a.1\n");
}

#[test]
fn data_has_the_bytes_and_alignment_that_it_says() {
    let layout = DataLayout { pointer_bits: 32, byte_order: ByteOrder::Big };
    let module = parse(r#"const @d = ["é\x41\n\0\"", ptr -1]"#, layout).unwrap();
    let SymbolKind::Data(Some(data)) = &module.symbols.values().next().unwrap().kind else { panic!() };
    let bytes = DataItem::Bytes([0xc3, 0xa9, 0x41, 0x0a, 0, 0x22].into());
    assert_eq!(data.items, [bytes, DataItem::Scalar { ty: Type::PTR, bits: 0xffff_ffff }]);
    assert_eq!((Some(data.align), data.mutable), (Align::new(4), false));
}

#[test]
fn literals_have_exact_bits() {
    for (text, ty, bytes) in [
        ("-5", Type::I16, &[0xfb, 0xff][..]),
        ("-128", Type::I8, &[0x80]),
        ("255", Type::I8, &[0xff]),
        ("-0", Type::I8, &[0]),
        ("-1", Type::int(12), &[0xff, 0x0f]),
        ("0x1_0000000000000002", Type::int(65), &[2, 0, 0, 0, 0, 0, 0, 0, 1]),
        ("-170141183460469231731687303715884105728", Type::I128, &i128::MIN.to_le_bytes()),
        ("<true, false, 1>", Type::I1.by(3), &[1, 0, 1]),
        ("3", Type::I8.by(2), &[3, 3]),
        ("null", Type::PTR, &[0; 8]),
        ("-0.0", Type::F32, &0x8000_0000_u32.to_le_bytes()),
        ("1.5e+0", Type::F32, &0x3fc0_0000_u32.to_le_bytes()),
        // Rounding to f64 first would make this a tie, and give 1.0.
        ("1.00000005960464477539062500001", Type::F32, &0x3f80_0001_u32.to_le_bytes()),
        ("nan", Type::F32, &0x7fc0_0000_u32.to_le_bytes()),
        ("-nan(0x5)", Type::F64, &0xfff0_0000_0000_0005_u64.to_le_bytes()),
        ("inf", Type::F64, &0x7ff0_0000_0000_0000_u64.to_le_bytes()),
    ] {
        assert_eq!(parse_literal(text, ty, LAYOUT).as_deref(), Ok(bytes), "{text}");
    }
    let bad_integers = ["256", "-129", "1.0", "0x", "", "1 2", "true", "<1>"].map(|text| (text, Type::I8));
    let bad_floats = ["1e39", "0x10", "nan(0)", "nan(0x800000)", "infinity"].map(|text| (text, Type::F32));
    for (text, ty) in bad_integers.into_iter().chain(bad_floats).chain([("<1, 2>", Type::I8.by(3))]) {
        assert!(parse_literal(text, ty, LAYOUT).is_err(), "{text}");
    }
}

#[test]
fn a_type_error_names_the_value_and_its_definition() {
    let source = "func @scale(%a: i32) {\n%p = mul i64 1, 2\n%r = sub i32 %a, %p\nret }";
    let error = load(source).unwrap_err();
    assert_eq!(error.cause, "in @scale, `sub` needs i32, but %p is i64");
    assert_eq!(error.text_offset as usize, source.rfind("%p").unwrap());
    assert_eq!(
        error.note,
        Some((source.find("%p").unwrap() as u32, "%p is defined here by `mul`".to_owned()))
    );
}

#[test]
fn mistakes_in_a_body_are_refused() {
    for (body, cause) in [
        ("^frob i32 %a", "there is no instruction `frob`"),
        ("add ^%a, %a", "expected a type"),
        ("add ^i1025 0, 0", "expected a type"),
        ("add ^<1025 x i8> 0, 0", "1 to 1024 lanes"),
        ("add i32 %a ^%a", "expected `,`, but found `%a`"),
        ("add i32 %a, ^i64 1", "needs i32, not i64"),
        ("add i32 %a, ^@f", "expected a value of type i32"),
        ("abs i32 %a^, %a", "expected the end of the line"),
        ("abs i32 ^%nothing", "uses %nothing, which is not defined"),
        ("abs i32 ^%later\n%later = abs i8 1", "needs i32, but %later is i8"),
        ("^%a = abs i32 1", "%a is defined twice"),
        ("^%r = sadd.overflow i32 1, 2", "wrong number of results: 1 instead of 2"),
        ("load i32 ^$nothing", "a slot of this function"),
        ("load i32 %p, align ^3", "a power of two"),
        ("call ^@nothing()", "@nothing is neither defined nor imported"),
        ("call ^%p()", "a signature such as"),
        ("call @f^(1)", "too few values: it needs 5"),
        ("call () %p(^1)", "too many values: it needs 0"),
        ("call @f^(1", "this `(` is never closed"),
        ("jump ^nowhere", "@f has no block `nowhere`"),
        ("jump end^\nend(%r: i8):\nret", "too few values"),
        ("ret\nend:\nret\n^end:\nret", "`end` is defined twice"),
        ("ret\n^end:", "`end` has no instructions"),
        ("start^(%r: i8):\nret", "the first block is the entry"),
        ("ret ^1", "too many values"),
        ("trap ^65536", "out of range for a trap code"),
    ] {
        assert_refused(&function_with(body), cause);
    }
}

#[test]
fn mistakes_in_a_module_are_refused() {
    for (source, cause) in [
        ("version ^2", "Sedge reads version 1"),
        ("^define i32 @main()", "expected `func`, `data`"),
        ("^\0", "a control character"),
        ("^}", "expected `func`"),
        ("func @f() { ret\n^", "expected `}`, but found the end of the text"),
        ("func @f() { ret\nfunc @g() ^{ ret }", "the `}` of the function before"),
        ("import data @d\ndata ^@d = []", "@d is defined twice"),
        ("data @d = [^\"open]", "never closed"),
        (r#"data @d = ["a^\q"]"#, "the escapes are"),
        ("data @d = [^i128 0]", "at most 64 bits"),
        ("data @d = [ptr @d^+2147483648]", "does not fit in i32"),
        (r#"import data ^@"\xff""#, "not UTF-8"),
    ] {
        assert_refused(source, cause);
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn floats_print_exactly(bits: u64, is_single: bool) {
        let (ty, bits) = if is_single { (Type::F32, bits >> 32) } else { (Type::F64, bits) };
        let mut module = load("data @d = []").unwrap();
        if let SymbolKind::Data(Some(data)) = &mut module.symbols.values_mut().next().unwrap().kind {
            data.items.push(DataItem::Scalar { ty, bits });
        }
        prop_assert_eq!(contents(&load(&print(&module)).unwrap()), contents(&module));
    }

    #[test]
    fn a_slip_is_an_error_with_a_place_or_else_round_trips(slip: Index, other: Index, is_deletion: bool) {
        let mut words: Vec<_> = EVERYTHING.split_inclusive([' ', '\n', ',', '(', ')']).collect();
        let slip = slip.index(words.len());
        words[slip] = if is_deletion { "" } else { words[other.index(words.len())] };
        let source = words.concat();
        match load(&source).as_ref().map(print) {
            Ok(text) => prop_assert_eq!(print(&load(&text).unwrap()), text),
            Err(error) => prop_assert!(source.is_char_boundary(error.text_offset as usize)),
        }
    }
}
