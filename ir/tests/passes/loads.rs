use crate::{count, optimized};

/// Counts the plain loads of `i32` that are left. The statements give `%r`.
fn loads_left(statements: &str) -> usize {
    let module = optimized(&format!(
        "import func @g(ptr, ptr)
        import data @foreign
        data @a = [i32 0]
        data @b = [i32 0]
        weak data @weak = [i32 0]
        alias @also_a = @a
        func @f(%p: ptr, %q: ptr, %i: i32, %c: i1, %object: ptr64) -> i32 {{
            $s = slot i32
            $t = slot i32
            call @g($s, $t)
            {statements}
            ret %r
        }}"
    ));
    count(&module, "load")
}

/// Whether a load after these statements gets its value from a store before them.
fn is_forwarded(address: &str, between: &str) -> bool {
    loads_left(&format!("store i32 7, {address}\n{between}\n%r = load i32 {address}")) == 0
}

#[test]
fn a_store_is_forwarded_past_what_cannot_change_it() {
    let cases = [
        ("%p", "%next = ptradd %p, 4\nstore i32 1, %next"),
        ("%p", "%before = ptradd %p, i8 -1\nstore i8 1, %before"),
        ("%p", "trap.if %c, 1"),
        ("%p", "branch %c, side, join\nside:\ntrap.if %c, 1\njump join\njoin:"),
        ("$s", "store i32 1, $t\nstore i32 1, @foreign"),
        ("@a", "store i32 1, @b"),
    ];
    for (address, between) in cases {
        assert!(is_forwarded(address, between), "{between}");
    }
}

#[test]
fn a_store_is_not_forwarded_past_what_might() {
    let cases = [
        ("%p", "store i32 1, %q"),
        ("%p", "%last = ptradd %p, 3\nstore i8 1, %last"),
        ("%p", "%before = ptradd %p, -1\nstore i16 1, %before, align 1"),
        ("%p", "%same = ptradd %p, 0x1_0000_0000\nstore i32 1, %same"),
        ("%p", "memset %q, 0, 1"),
        ("%p", "branch %c, side, join\nside:\nstore i32 1, %p\njump join\njoin:"),
        ("$s", "store i32 1, %p"),
        ("$s", "call @g(null, null)"),
        ("@a", "store i32 1, @also_a"),
        ("@a", "store i32 1, @foreign"),
        ("@a", "store i32 1, @weak"),
        ("@a", "store i32 1, @b, volatile"),
        ("@a", "store i32 1, @b, release"),
        ("@a", "atomic add i32 @b, 1, relaxed"),
        ("@a", "fence"),
        ("@a", "intrinsic ptx.bar.sync(0)"),
    ];
    for (address, between) in cases {
        assert!(!is_forwarded(address, between), "{between}");
    }
}

#[test]
fn a_loop_sees_its_own_stores() {
    let statements =
        "store i32 7, %p\njump head\nhead:\n%r = load i32 %p\nstore i32 %i, %p\nbranch %c, head, exit\nexit:";
    assert_eq!(loads_left(statements), 1);
}

#[test]
fn an_address_that_is_computed_again_is_recognized() {
    let load =
        |n| format!("%w{n} = sext i32 %i to i64\n%e{n} = ptradd %p, %w{n} * 4\n%x{n} = load i32 %e{n}");
    let twice = |options| format!("{}\n{}{options}\n%r = add i32 %x1, %x2", load(1), load(2));
    assert_eq!(["", ", volatile", ", acquire"].map(|options| loads_left(&twice(options))), [1, 2, 2]);
}

#[test]
fn a_reference_gives_another_number_after_a_call() {
    let statements = |between| {
        format!(
            "%old = ptrtoint ptr64 %object to i64
            {between}
            %new = ptrtoint ptr64 %object to i64
            %old_card = ptradd %p, %old
            %new_card = ptradd %p, %new
            store i32 1, %old_card
            %r = load i32 %new_card"
        )
    };
    assert_eq!(["", "call @g(null, null)"].map(|between| loads_left(&statements(between))), [0, 1]);
}
