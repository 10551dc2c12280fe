//! Which bits of a result are unspecified, and which uses of such bits are recorded.

use sedge_ir::interpreter::Usage;

use crate::{BIG_32, LITTLE_64, Machine};

/// `%half` has an unspecified low nibble and 0x50 above it.
fn machine(body: &str) -> [Machine; 2] {
    let source = format!(
        "import func @putchar(i32) -> i32
        import func @puts(ptr) -> i32
        func @f() -> i32 {{
        entry:
            $cell = slot 2 x i32
            %low = and i32 unspecified, 0x0f
            %half = or i32 %low, 0x50
            {body}
            ret %r
        }}"
    );
    [LITTLE_64, BIG_32].map(|config| Machine::new(config, &source))
}

#[track_caller]
fn check_mask(body: &str, mask: u32) {
    for mut machine in machine(body) {
        let results = machine.call("f", &[]).unwrap();
        assert_eq!(results[0].lanes()[0].unspecified.low_u64(), mask.into());
        assert_eq!(machine.interpreter.unspecified_use(), None);
    }
}

#[track_caller]
fn check_use(body: &str, usage: Usage) {
    for mut machine in machine(body) {
        machine.call("f", &[]).unwrap();
        let noted = machine.interpreter.unspecified_use().unwrap();
        assert_eq!((noted.usage, noted.place.as_ref().unwrap().origin.position), (usage, 9));
    }
}

#[test]
fn masks_and_shifts_are_tracked_bit_by_bit() {
    check_mask("%r = and i32 %half, 0x33", 0x03);
    check_mask("%r = or i32 %half, 0x33", 0x0c);
    check_mask("%r = xor i32 %half, 0x33", 0x0f);
    check_mask("%r = shl i32 %half, 30", 0xc000_0000);
    check_mask("%r = rotr i32 %half, 2", 0xc000_0003);
    check_mask("%r = bswap i32 %half", 0x0f00_0000);
    check_mask("%n = trunc i32 %half to i4\n%r = zext i4 %n to i32", 0x0f);
    check_mask("%n = trunc i32 %half to i4\n%r = sext i4 %n to i32", u32::MAX);
    check_mask("%r = select i32 i1 unspecified, 6, 5", 0x03);
}

#[test]
fn arithmetic_spreads_to_the_whole_value() {
    check_mask("%r = add i32 %half, 1", u32::MAX);
    check_mask("%r = shl i32 1, %half", u32::MAX);
    check_mask("%c = icmp eq i32 %half, 0x51\n%r = zext i1 %c to i32", 1);
    check_mask("%c = icmp eq i32 %half, 0x61\n%r = zext i1 %c to i32", 0);
}

#[test]
fn unchecked_forms_are_unspecified_only_out_of_range() {
    check_mask("%r = shl.unchecked i32 1, 31", 0);
    check_mask("%r = shl.unchecked i32 1, 32", u32::MAX);
    check_mask("%r = fptoui.unchecked f64 -0.9 to i32", 0);
    check_mask("%r = fptoui.unchecked f64 -1.0 to i32", u32::MAX);
    check_mask("%r = extract <2 x i32> <1, unspecified>, 0", 0);
    check_mask("%r = extract <2 x i32> <1, 2>, 2", u32::MAX);
}

#[test]
fn a_signalling_nan_may_come_through_rounding_or_a_minimum_as_it_is() {
    check_mask("%nan = floor f32 nan(0x1)\n%r = bitcast f32 %nan to i32", 0xffff_ffff);
    check_mask("%nan = fmin f32 1.0, nan(0x1)\n%r = bitcast f32 %nan to i32", 0xffff_ffff);
    check_mask("%one = fminnum f32 1.0, nan(0x1)\n%r = bitcast f32 %one to i32", 0);
    check_mask("%nan = floor f32 nan\n%r = bitcast f32 %nan to i32", 0x803f_ffff);
}

#[test]
fn a_computed_nan_is_any_nan() {
    check_mask("%nan = fdiv f32 0.0, 0.0\n%r = bitcast f32 %nan to i32", 0x803f_ffff);
    check_mask("%nan = fdiv f32 0.0, 0.0\n%r = fptosi f32 %nan to i32", 0);
    check_mask("%nan = sqrt f32 -1.0\n%one = copysign f32 1.0, %nan\n%r = bitcast f32 %one to i32", 1 << 31);
}

#[test]
fn memory_keeps_the_mask() {
    check_mask("%r = load i32 $cell", u32::MAX);
    check_mask("store i32 %half, $cell\n%p = ptradd $cell, 4\nmemcpy %p, $cell, 4\n%r = load i32 %p", 0x0f);
    check_mask("store i3 0, $cell\n%byte = load i8 $cell\n%r = zext i8 %byte to i32", 0xf8);
}

#[test]
fn uses_are_recorded_and_the_run_goes_on() {
    check_use("switch i32 %half, next(1), [0x50: next(2)] !9\nnext(%r: i32):", Usage::Branch);
    check_use("%p = ptradd $cell, %low\n%r = load i32 %p !9", Usage::Address);
    check_use("%r = udiv i32 1, %low !9", Usage::Divisor);
    check_use("%r = call @putchar(%half) !9", Usage::Output);
    check_use("%r = call @puts($cell) !9", Usage::Output);
}
