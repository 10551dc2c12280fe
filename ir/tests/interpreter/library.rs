//! The built-in C library, and whole programs. The expected text of `printf` is glibc's.

use crate::{BIG_32, LITTLE_64, Machine};

#[track_caller]
fn check_printf(format: &str, args: &str, expected: &str) {
    let source = format!(
        r#"import func @printf(ptr, ...) -> i32
        const @format = ["{format}\0"]
        const @word = ["sedge\0"]
        func @f() -> i32 {{
            %length = call @printf(@format, {args})
            ret %length
        }}"#
    );
    for config in [LITTLE_64, BIG_32] {
        let mut machine = Machine::new(config, &source);
        let length = machine.results("f");
        assert_eq!(String::from_utf8(machine.host.stdout).unwrap(), expected);
        assert_eq!(length, [expected.len() as u64]);
    }
}

#[test]
fn printf_converts_integers() {
    check_printf(
        "%d %u %x %hhd %hu",
        "i32 -1, i32 -1, i32 -1, i32 200, i32 -1",
        "-1 4294967295 ffffffff -56 65535",
    );
    check_printf(
        "%lld %#llX",
        "i64 0x8000000000000000, i64 0xabc00000000",
        "-9223372036854775808 0XABC00000000",
    );
    check_printf(
        "[%5d][%-5d][%05d][%+d][% d]",
        "i32 42, i32 42, i32 -42, i32 0, i32 7",
        "[   42][42   ][-0042][+0][ 7]",
    );
    check_printf(
        "[%.0d][%06.3d][%#o][%#x][%#.0o]",
        "i32 0, i32 5, i32 8, i32 0, i32 0",
        "[][   005][010][0][0]",
    );
    check_printf("[%*d][%.*d]", "i32 -3, i32 1, i32 -1, i32 0", "[1  ][0]");
}

#[test]
fn printf_converts_floats() {
    check_printf(
        "%f %.0f %.0f %#.0f %.2f",
        "f64 -0.0, f64 0.5, f64 1.5, f64 2.0, f64 2.675",
        "-0.000000 0 2 2. 2.67",
    );
    check_printf("%e %.0E %+010.1e", "f64 0.0, f64 2.5e100, f64 9.99e-5", "0.000000e+00 2E+100 +001.0e-04");
    check_printf(
        "%g %g %g %g",
        "f64 100000.0, f64 999999.5, f64 0.0001, f64 0.00001",
        "100000 1e+06 0.0001 1e-05",
    );
    check_printf("%.17g %#g %.0g", "f64 0.1, f64 1.0, f64 15.0", "0.10000000000000001 1.00000 2e+01");
    check_printf("%05f %F %g", "f64 inf, f64 -inf, f64 nan", "  inf -INF nan");
}

#[test]
fn printf_converts_text() {
    check_printf("[%7s][%-4.2s][%c]%%", "ptr @word, ptr @word, i32 0x141", "[  sedge][se  ][A]%");
    check_printf("%p %p", "ptr null, ptr 0xbeef", "(nil) 0xbeef");
}

#[test]
fn a_bad_format_is_a_fault() {
    for (format, cause) in
        [("%d", "another argument"), ("%n", "`n`"), ("%5", "ends inside"), ("%99999999999d", "limit")]
    {
        let source = format!(
            "import func @printf(ptr, ...) -> i32
            const @format = [\"{format}\\0\"]
            func @f() -> i32 {{ tailcall @printf(@format) }}"
        );
        Machine::new(LITTLE_64, &source).assert_stops("f", cause);
    }
}

#[test]
fn strings_live_on_the_heap() {
    let source = r#"
import func @calloc(i32, i32) -> ptr
import func @realloc(ptr, i32) -> ptr
import func @snprintf(ptr, i32, ptr, ...) -> i32
import func @strcat(ptr, ptr) -> ptr
import func @strrchr(ptr, i32) -> ptr
import func @strncmp(ptr, ptr, i32) -> i32
import func @fputs(ptr, ptr) -> i32
import data @stderr
const @format = ["n=%d\0"]
func @f() -> (i32, i32, i1, i1) {
    %short = call @calloc(2, 3)
    %length = call @snprintf(%short, 6, @format, i32 12345)
    %long = call @realloc(%short, 16)
    call @strcat(%long, @format)
    %file = load ptr @stderr
    call @fputs(%long, %file)
    %last = call @strrchr(%long, 110)
    %same = call @strncmp(%last, @format, 99)
    %order = call @strncmp(%long, @format, 3)
    %after = icmp sgt i32 %order, 0
    %huge = call @calloc(-1, -1)
    %refused = icmp eq ptr %huge, null
    ret %length, %same, %after, %refused
}"#;
    let mut machine = Machine::new(BIG_32, source);
    assert_eq!(machine.results("f"), [7, 0, 1, 1]);
    assert_eq!(machine.host.stderr, b"n=123n=%d");
}

#[test]
fn math_has_both_precisions() {
    let source = "
import func @pow(f64, f64) -> f64
import func @fmodf(f32, f32) -> f32
import func @frexp(f64, ptr) -> f64
func @f() -> (f64, f32, f64, i32) {
    $exponent = slot i32
    %power = call @pow(2.0, 10.0)
    %rest = call @fmodf(-7.5, 2.0)
    %fraction = call @frexp(48.0, $exponent)
    %exponent = load i32 $exponent
    ret %power, %rest, %fraction, %exponent
}";
    let expected = [1024_f64.to_bits(), (-1.5_f32).to_bits().into(), 0.75_f64.to_bits(), 6];
    assert_eq!(Machine::new(BIG_32, source).results("f"), expected);
}

#[test]
fn longjmp_returns_to_a_live_setjmp() {
    let source = "
import func @setjmp(ptr) -> i32
import func @longjmp(ptr, i32)
data @buffer align 8 = [zeros 200]
func @throw() {
    call @longjmp(@buffer, 0)
    trap unreachable
}
func @catch() -> i32 {
entry:
    %status = call returns_twice @setjmp(@buffer)
    switch i32 %status, caught, [0: attempt]
attempt:
    call @throw()
    trap unreachable
caught:
    ret %status
}";
    let mut machine = Machine::new(LITTLE_64, source);
    assert_eq!(machine.results("catch"), [1]);
    machine.assert_stops("throw", "a function that has returned");
}

#[test]
fn a_program_runs_between_its_constructors_and_destructors() {
    let source = r#"
import func @puts(ptr) -> i32
import func @exit(i32)
const @words = ["up\0down\0"]
constructor @up
destructor @down
local func @up() {
    call @puts(@words)
    ret
}
local func @down() {
    call @puts(@words+3)
    ret
}
func @main(%argc: i32, %argv: ptr) -> i32 {
    %second = ptradd %argv, sizeof(ptr)
    %argument = load ptr %second
    call @puts(%argument)
    call @exit(%argc)
    trap unreachable
}"#;
    for config in [LITTLE_64, BIG_32] {
        let mut machine = Machine::empty(config);
        let module = machine.load(source);
        let status = machine.interpreter.run_main(&module, &[b"program", b"argument"], &mut machine.host);
        assert_eq!(status.unwrap(), 2);
        assert_eq!(machine.host.stdout, b"up\nargument\ndown\n");
    }
}
