use crate::{body, checked, count, optimized, outline};

#[test]
fn a_loop_keeps_its_variables_in_parameters() {
    let module = checked(
        "func @f(%n: i64) -> i64 {
            $i = slot i64
            $sum = slot i64
            store i64 %n, $i
            store i64 0, $sum
            jump test
        test:
            %i = load i64 $i
            %done = icmp eq i64 %i, 0
            branch %done, exit, step
        step:
            %sum = load i64 $sum
            %more = add i64 %sum, %i
            store i64 %more, $sum
            %less = sub i64 %i, 1
            store i64 %less, $i
            jump test
        exit:
            %r = load i64 $sum
            ret %r
        }",
        &[(0, 0), (10, 55)],
    );
    assert_eq!(outline(&module), "jump | icmp branch | ret | add sub jump");
    assert!(body(&module, "f").slots.is_empty());
}

#[test]
fn a_struct_is_followed_through_fills_and_copies() {
    let module = checked(
        "data @out = [zeros 16]
        func @f(%x: i64) -> i64 {
            $a = slot 16 x i8, align 8
            $temporary = slot 16 x i8, align 8
            $b = slot 16 x i8, align 8
            memset $a, 1, 16
            %a.wide = ptradd $a, sizeof(ptr)
            store i64 %x, %a.wide
            memcpy $temporary, $a, 16
            memcpy $b, $temporary, 16
            %b.narrow = ptradd $b, 1 * 2
            %narrow = load i16 %b.narrow
            memcpy @out, $b, 16
            %wide = load i64 @out+8, align 1
            %extended = zext i16 %narrow to i64
            %r = add i64 %wide, %extended
            ret %r
        }",
        &[(1, 0x102)],
    );
    assert!(body(&module, "f").slots.is_empty());
    assert_eq!(["memcpy", "memset", "load"].map(|name| count(&module, name)), [0; 3]);
}

#[test]
fn a_cell_may_be_read_as_another_type() {
    let module = checked(
        "func @f(%x: i64) -> i64 {
            $cell = slot i64
            %p = inttoptr i64 %x to ptr
            store ptr %p, $cell
            %float = load f64 $cell
            %negated = fneg f64 %float
            store f64 %negated, $cell
            %r = load i64 $cell
            ret %r
        }",
        &[(5, 5 | 1 << 63)],
    );
    assert!(body(&module, "f").slots.is_empty());
}

#[test]
fn a_slot_is_promoted_once_the_slot_with_its_address_is() {
    let module = checked(
        "func @f(%x: i64) -> i64 {
            $value = slot i64
            $pointer = slot ptr
            store ptr $value, $pointer
            %p = load ptr $pointer
            store i64 %x, %p
            %r = load i64 $value
            ret %r
        }",
        &[(4, 4)],
    );
    assert_eq!(outline(&module), "ret");
}

#[test]
fn a_slot_stays_if_values_cannot_stand_for_it() {
    let uses = [
        "call @g($s)",
        "store ptr $s, %p",
        "store <2 x ptr> <$s, null>, %p",
        "store i64 1, $s, volatile",
        "store i64 1, $s, relaxed",
        "store i32 1, $s",
        "%q = ptradd $s, %i\nstore i8 1, %q",
        "%q = ptradd $s, 16\nstore i64 1, %q",
        "%q = ptradd $s, -8\nstore i64 1, %q",
        "memcpy $s, %p, %i",
        "memcpy $s, %p, 4",
        "store ptr64 null, $s",
        "%q = ptradd $s, 8\nstore i1 true, %q\nmemcpy %p, $s, 16",
    ];
    for statements in uses {
        let module = optimized(&format!(
            "import func @g(ptr)
            func @f(%p: ptr, %i: i64) {{
                $s = slot 2 x i64
                store i64 %i, $s
                {statements}
                ret
            }}"
        ));
        assert_eq!(body(&module, "f").slots.len(), 1, "{statements}");
    }
}

#[test]
fn a_second_return_sees_later_stores() {
    let module = checked(
        "import func @setjmp(ptr) -> i32
        import func @longjmp(ptr, i32)
        data @buffer = [i32 0]
        func @f(%x: i64) -> i64 {
            $fixed = slot i64
            $changed = slot i64
            store i64 %x, $fixed
            store i64 0, $changed
            %status = call returns_twice @setjmp(@buffer)
            switch i32 %status, again, [0: first]
        first:
            store i64 10, $changed
            call @longjmp(@buffer, 1)
            trap unreachable
        again:
            %a = load i64 $fixed
            %b = load i64 $changed
            %r = add i64 %a, %b
            ret %r
        }",
        &[(3, 13)],
    );
    assert_eq!(body(&module, "f").slots.len(), 1);
}
