//! Bad text gets an error that names its place and its cause.

use sedge_isa::ptx::{MAX_NESTING, parse};

use crate::HEADER;

#[test]
fn each_names_the_text_at_fault() {
    for (text, culprit, message) in [
        (".address_size 32", "32", "only 64-bit addresses"),
        ("add.u32 a, b, c;", "add", "expected a function, a variable or a directive"),
        (".global .u33 a;", ".u33", "expected a type"),
        (".global .align 3 .u8 a;", "3", "a power of two"),
        (".global .u8 a[2] = {1, 2, 7};", "7", "more values than"),
        (".global .u8 a = 1 / 0;", "/", "has no result"),
        (".global .u8 a = 0x;", "0x", "a malformed number"),
        (".global .u8 a = 99999999999999999999;", "99999999999999999999", "a malformed number"),
        (".global .u64 huge[65536][65536];", "huge", "is larger than"),
        (".global .u8 negative[-1];", "negative", "is larger than"),
        (".shared .u8 tile = 1;", "tile", "cannot have an initialiser"),
        (".entry k(.global .u32 a) {}", ".global", "expected `.param` or `.reg`"),
        (".entry k() { ret;", "", "found the end of the text"),
        (".entry k() { 5; }", "5", "expected an instruction"),
        (".section .debug_info { .b8 1", "", "expected `}`"),
        (".file 1 \"a.cu", "\"a.cu", "a string that never ends"),
        ("/* open", "/* open", "a comment that never ends"),
    ] {
        let text = format!("{HEADER}{text}");
        let error = parse(&text).unwrap_err();
        assert_eq!((&text[error.span], error.line), (culprit, 2), "{text}");
        assert!(error.message.contains(message), "{text}: {}", error.message);
    }
}

#[test]
fn other_text_is_refused_at_once() {
    for text in ["", "define i32 @main() {}", ".version VERSION"] {
        let error = parse(text).unwrap_err();
        assert!(error.line == 1 && error.message.contains("version"), "{error}");
    }
}

#[test]
fn nesting_is_limited() {
    for (start, open, middle, close, end) in [
        (".entry k() {", "{", "", "}", "}"),
        (".global .u8 a = ", "(", "1", ")", ";"),
        (".global .u8 a = ", "-", "1", "", ";"),
        (".global .u8 a = ", "(.u64)", "1", "", ";"),
        (".global .u8 a = ", "1 ? 1 : ", "1", "", ";"),
        (".global .u8 a = ", "{", "1", "}", ";"),
    ] {
        let text =
            |depth| format!("{HEADER}{start}{}{middle}{}{end}", open.repeat(depth), close.repeat(depth));
        assert!(parse(&text(MAX_NESTING)).is_ok(), "{open}");
        assert!(parse(&text(100_000)).unwrap_err().message.contains("nested more than"), "{open}");
    }
}
