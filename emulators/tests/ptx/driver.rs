//! The functions that a GPU's driver supplies.

use sedge_emulators::ptx::{Fault, Launch, MemoryError};

use crate::{Gpu, WARP, assert_results, checked, shape};

const PROTOTYPES: &str = ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 buffer); \
    .extern .func (.param .b64 block) malloc(.param .b64 size); .extern .func free(.param .b64 block); \
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);";

fn string(name: &str, text: &str) -> String {
    let bytes: Vec<_> = text.bytes().map(|byte| byte.to_string()).collect();
    format!(".global .u8 {name}[{}] = {{{}}};", bytes.len() + 1, bytes.join(", "))
}

/// Each argument is a type and a value. The name `text` is a string.
fn print(format: &str, arguments: &[&str], threads: u32) -> String {
    let (mut body, mut offset) = (".local .align 8 .b8 buffer[64];".to_owned(), 0_u32);
    for (ty, value) in arguments.iter().map(|argument| argument.split_once(' ').unwrap()) {
        let (size, register) = if ty.ends_with("64") { (8, "d") } else { (4, "r") };
        offset = offset.next_multiple_of(size) + size;
        body +=
            &format!("mov.{ty} {register}, {value}; st.local.{ty} [buffer+{}], {register};", offset - size);
    }
    body +=
        "mov.u64 d, format; cvta.local.u64 e, buffer; call (r), vprintf, (d, e); st.global.u32 [%own], r;";
    let (gpu, mut output) = (
        Gpu::new(&[PROTOTYPES, &string("format", format), &string("text", "größe")].concat(), &body),
        Vec::new(),
    );
    let results =
        gpu.run(Launch { output: Some(&mut output), ..checked(1, threads) }, &vec![0; threads as usize]);
    assert_eq!(results[0] as usize, arguments.len());
    String::from_utf8(output).unwrap()
}

#[test]
fn formats_are_those_of_c() {
    let rows: [(&str, &[&str], &str); 12] = [
        ("%d %u %lld%%", &["s32 -1", "s32 -1", "s64 -5000000000"], "-1 4294967295 -5000000000%"),
        (
            "[%5d|%-5d|%05d|%+d|% d]",
            &["s32 42", "s32 42", "s32 -42", "s32 42", "s32 42"],
            "[   42|42   |-0042|+42| 42]",
        ),
        ("%x %#X %#o %.3d|%.0d|", &["u32 255", "u32 255", "u32 8", "u32 7", "u32 0"], "ff 0XFF 010 007||"),
        ("%hhd %hu %zu", &["u32 0x1ff", "u32 0x10001", "u64 -1"], "-1 1 18446744073709551615"),
        ("%*d|%.*f", &["s32 -4", "s32 1", "s32 1", "f64 0.25"], "1   |0.2"),
        ("%c%s|%.2s|%s", &["u32 65", "u64 text", "u64 text", "u64 0"], "Agröße|gr|(null)"),
        ("%p %p", &["u64 0x1234", "u64 0"], "0x1234 (nil)"),
        ("%f %8.3f %#.0f", &["f64 1.5", "f64 -3.14159", "f64 2.5"], "1.500000   -3.142 2."),
        ("%e %.1E", &["f64 12345.678", "f64 1e-100"], "1.234568e+04 1.0E-100"),
        ("%g %g %g %g", &["f64 100000.0", "f64 1e6", "f64 0.0001", "f64 0.0"], "100000 1e+06 0.0001 0"),
        ("%a %.1a", &["f64 0.75", "f64 1.0"], "0x1.8p-1 0x1.0p+0"),
        ("%05f %F", &["f64 0dFFF0000000000000", "f64 0d7FF8000000000000"], " -inf NAN"),
    ];
    for (format, arguments, expected) in rows {
        assert_eq!(print(format, arguments, 1), expected);
    }
}

#[test]
fn each_thread_prints() {
    assert_eq!(print("<%d>", &["u32 %t"], 3), "<0><1><2>");
}

#[test]
fn each_thread_gets_a_block_of_its_own() {
    let body = "call (d), malloc, (8); st.u32 [d+4], %t; bar.sync 0; ld.u32 r, [d+4]; call free, (d); \
        call free, (0);";
    assert_results(PROTOTYPES, body, WARP + 1, |t| t);
}

#[test]
fn a_request_that_is_too_large_gives_null() {
    assert_results(PROTOTYPES, "call (d), malloc, (-1); setp.eq.u64 p, d, 0; selp.b32 r, 1, 0, p;", 1, |_| 1);
}

#[test]
fn misuse_of_the_heap_stops() {
    let fault = |misuse| {
        let Fault::Memory(error) =
            Gpu::new(PROTOTYPES, &format!("call (d), malloc, (8); st.u32 [d], 1; {misuse}"))
                .fault(shape(1, 1))
        else {
            panic!()
        };
        error
    };
    assert!(matches!(fault("st.u32 [d+8], 1;"), MemoryError::OutOfBounds { offset: 8, size: 8, .. }));
    assert!(matches!(fault("call free, (d); ld.u32 r, [d];"), MemoryError::Unmapped { .. }));
    assert!(matches!(fault("call free, (d); call free, (d);"), MemoryError::NotAllocated { .. }));
    assert!(matches!(fault("call free, (%data);"), MemoryError::NotAllocated { .. }));
    assert!(matches!(fault("call (r), vprintf, (64, 0);"), MemoryError::Unmapped { address: 64 }));
}

#[test]
fn a_failed_assertion_says_which() {
    let strings = [string("condition", "i < 5"), string("file", "a.cu"), string("function", "k()")].concat();
    let body = "setp.lt.u32 p, %i, 5; @p ret; mov.u64 d, condition; mov.u64 e, file; mov.u64 f, function;
                call __assertfail, (d, e, 12, f, 1);";
    let report = Gpu::new(&format!("{PROTOTYPES}{strings}"), body).stop(shape(2, 4));
    let expected = "kernel k, block (1,0,0), thread (1,0,0): a.cu:12: k(): assertion `i < 5` failed\n  in k at PTX line 4";
    assert_eq!(report.to_string(), expected);
}
