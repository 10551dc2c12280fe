//! The printf family against the C standard, Rust's formatting and glibc.

use std::fmt::Write;
use std::process::Command;

use sedge_ir::text;

use crate::{CONFIGS, Guest, LITTLE_32, LITTLE_64, Random};

impl Guest {
    /// Calls a variadic function. The extra arguments are IR text, and `@text` is "hello".
    fn call_variadic(&mut self, name: &str, named: &[u64], extra: &str) -> i32 {
        let params = "ptr, ".repeat(named.len());
        let args: String = named.iter().map(|arg| format!("{arg}, ")).collect();
        let source = format!(
            "import func @{name}({params}...) -> i32
            local const @text = [\"hello\\0\"]
            func @test() -> i32 {{
                %count = call @{name}({args}{extra})
                ret %count
            }}"
        );
        self.load(text::parse(&source, self.layout).unwrap());
        self.call("test", &[]) as i32
    }

    fn printf(&mut self, format: &str, args: &str) -> String {
        let address = self.string(format);
        let count = self.call_variadic("printf", &[address], args);
        let text = self.take_output(1);
        assert_eq!(count, text.len() as i32, "{format}");
        text
    }
}

#[test]
fn follows_the_standard() {
    let cases = [
        ("100%% %c|%-3c|", "i32 65, i32 66", "100% A|B  |"),
        ("%s|%7s|%-7.2s|%.0s|", "ptr @text, ptr @text, ptr @text, ptr @text", "hello|  hello|he     ||"),
        ("%d %i %u", "i32 -2147483648, i32 0, i32 -1", "-2147483648 0 4294967295"),
        ("%+d|% d|%+ d|%05d|%-05d|", "i32 1, i32 1, i32 1, i32 -1, i32 -1", "+1| 1|+1|-0001|-1   |"),
        ("%.0d|%06.3d|%#.0o|%#o|%#x", "i32 0, i32 7, i32 0, i32 8, i32 0", "|   007|0|010|0"),
        ("%#06x %#X", "i32 255, i32 255", "0x00ff 0XFF"),
        ("%hhd %hhu %hd %hx", "i32 255, i32 257, i32 65535, i32 -1", "-1 1 -1 ffff"),
        (
            "%d %lld %jo",
            "i32 1, i64 -9223372036854775808, i64 -1",
            "1 -9223372036854775808 1777777777777777777777",
        ),
        ("%ld %zu %td %p %p", "ptr -1, ptr 2, ptr -3, ptr 0xabc, ptr null", "-1 2 -3 0xabc (nil)"),
        (
            "%*d|%*d|%.*f|%.*f",
            "i32 3, i32 1, i32 -3, i32 1, i32 1, f64 0.25, i32 -1, f64 1",
            "  1|1  |0.2|1.000000",
        ),
        ("%.0f %.0f %.0f %#.0f %f", "f64 0.5, f64 1.5, f64 2.5, f64 9.5, f64 -0.0", "0 2 2 10. -0.000000"),
        ("%e %.1E %.0e", "f64 0, f64 9.96e99, f64 5e-324", "0.000000e+00 1.0E+100 5e-324"),
        (
            "%g %g %g %g %g",
            "f64 0, f64 100000, f64 999999.5, f64 0.0001, f64 0.00001",
            "0 100000 1e+06 0.0001 1e-05",
        ),
        ("%#g %.0g %#.3G %+08.2f", "f64 1, f64 25, f64 999.5, f64 1.005", "1.00000 2e+01 1.00E+03 +0001.00"),
        ("%06f|%-5E|%+g", "f64 -inf, f64 nan, f64 inf", "  -inf|NAN  |+inf"),
        ("%.2147483647g", "f64 0.0625", "0.0625"),
    ];
    for mut guest in CONFIGS.map(Guest::new) {
        for (format, args, expected) in cases {
            assert_eq!(guest.printf(format, args), expected);
        }
    }
}

#[test]
fn every_digit_of_a_float_is_exact() {
    let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
    // The second has the most digits of any float.
    let mut cases = vec![(f64::MAX, 2), ((2.0 * f64::MIN_POSITIVE).next_down(), 1080)];
    for _ in 0..150 {
        let value = random.bits(53) as f64 * 2_f64.powi(random.below(100) as i32 - 80);
        cases.push((value, random.below(30) as usize));
    }
    for (value, precision) in cases {
        let scientific = format!("{value:.precision$e}");
        let (digits, exponent) = scientific.split_once('e').unwrap();
        let expected = format!("{value:.precision$} {digits}e{:+03}", exponent.parse::<i32>().unwrap());
        let args = format!("f64 {value:e}, f64 {value:e}");
        assert_eq!(guest.printf(&format!("%.{precision}f %.{precision}e"), &args), expected);
    }
}

#[test]
fn strings_are_cut_and_terminated() {
    for mut guest in CONFIGS.map(Guest::new) {
        let format = guest.string("%d");
        for (capacity, expected) in
            [(0, b"....."), (1, b"\0...."), (3, b"12\0.."), (4, b"123\0."), (5, b"123\0.")]
        {
            let buffer = guest.place(b".....");
            assert_eq!(guest.call_variadic("snprintf", &[buffer, capacity, format], "i32 123"), 3);
            assert_eq!(guest.read(buffer, expected.len()), expected);
        }
        assert_eq!(guest.call_variadic("snprintf", &[0, 0, format], "i32 -10"), 3);
        let buffer = guest.place(b"...");
        assert_eq!(guest.call_variadic("sprintf", &[buffer, format], "i32 42"), 2);
        assert_eq!(guest.read(buffer, 3), b"42\0");
    }
}

#[test]
fn a_precision_bounds_what_is_read() {
    let mut guest = Guest::new(LITTLE_32);
    let unterminated = guest.place(b"abc");
    assert_eq!(guest.printf("%.3s", &format!("ptr {unterminated}")), "abc");
}

#[test]
fn failures_give_a_negative_count() {
    let mut guest = Guest::new(LITTLE_32);
    for (stream, format, count) in
        [(2, "%300d", 300), (9, "%300d", -1), (2, "%", -1), (2, "%n", -1), (2, "%ls", -1)]
    {
        let address = guest.string(format);
        assert_eq!(guest.call_variadic("fprintf", &[stream, address], "i32 1"), count, "{format}");
    }
}

/// A conversion, with its argument in IR and in C.
fn random_conversion(random: &mut Random) -> (String, String, String) {
    let flags: String = "-+ #0".chars().filter(|_| random.below(4) == 0).collect();
    let width = random.pick(&["", "", "1", "9", "24"]);
    let precision = random.pick(&["", "", ".", ".1", ".3", ".17", ".25"]);
    let (conversion, ir, c) = if random.below(2) == 0 {
        let (length, bits) = random.pick(&[("hh", 32), ("h", 32), ("", 32), ("ll", 64), ("j", 64)]);
        let (letter, value) = (random.pick(b"diuoxX") as char, random.bits(bits));
        (format!("{length}{letter}"), format!("i{bits} {value}"), format!("(uint{bits}_t){value}u"))
    } else {
        let value =
            (random.bits(20) as f64 - 1000.0) * random.pick(&[0.0, 1e-30, 1e-8, 0.001, 0.125, 1.0, 1e20]);
        ((random.pick(b"efgEFG") as char).into(), format!("f64 {value:e}"), format!("{value:e}"))
    };
    (format!("%{flags}{width}{precision}{conversion}|"), ir, c)
}

/// The output of these statements, or `None` if there is no C compiler that uses glibc.
fn run_with_glibc(statements: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("printf.c"), folder.path().join("printf"));
    let head = "#include <gnu/libc-version.h>\n#include <stdint.h>\n#include <stdio.h>";
    std::fs::write(&source, format!("{head}\nint main(void) {{\n{statements}}}\n")).unwrap();
    let compiler = Command::new("cc").arg("-w").arg(&source).arg("-o").arg(&program).output().ok()?;
    let complaint = String::from_utf8_lossy(&compiler.stderr);
    if complaint.contains("libc-version.h") {
        return None;
    }
    assert!(compiler.status.success(), "{complaint}");
    Some(String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap())
}

#[test]
fn agrees_with_glibc() {
    let mut random = Random::new();
    let cases: Vec<_> = (0..800).map(|_| random_conversion(&mut random)).collect();
    let mut statements = String::new();
    for (format, _, c) in &cases {
        writeln!(statements, "printf(\"{format}\\n\", {c});").unwrap();
    }
    let Some(output) = run_with_glibc(&statements) else {
        return println!("skipped: there is no C compiler that uses glibc");
    };
    assert_eq!(output.lines().count(), cases.len());
    let mut guest = Guest::new(LITTLE_64);
    for ((format, argument, _), expected) in cases.iter().zip(output.lines()) {
        assert_eq!(guest.printf(format, argument), expected, "{format} of {argument}");
    }
}
