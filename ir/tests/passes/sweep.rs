//! Constant branches and dead code.

use crate::{body, checked, count, optimized, outline};

fn outline_of(statements: &str) -> String {
    outline(&optimized(&format!("func @f(%x: i32, %p: ptr) {{\n{statements}\nret\n}}")))
}

#[test]
fn unused_results_go_but_traps_and_effects_stay() {
    let dead = "%y = mul i32 %x, %x\nudiv i32 %y, -1\nsrem i32 %x, -1\nload i32 %p\ntrap.if false, 1";
    assert_eq!(outline_of(dead), "ret");
    let kept = [
        "udiv i32 1, %x",
        "urem i32 1, 0",
        "sdiv i32 %x, -1",
        "sdiv i32 -0x8000_0000, -1",
        "udiv <2 x i32> 1, <1, 0>",
        "trap.if true, 1",
        "load i32 %p, volatile",
        "load i32 %p, relaxed",
        "alloca %x",
    ];
    for statement in kept {
        assert_eq!(outline_of(statement), format!("{} ret", statement.split(' ').next().unwrap()));
    }
}

#[test]
fn a_value_that_only_feeds_itself_goes() {
    let module = checked(
        "func @f(%n: i64) -> i64 {
            jump head(%n, 0, %n)
        head(%i: i64, %unused: i64, %fixed: i64):
            %more = add i64 %unused, %i
            %less = lshr i64 %i, 1
            %done = icmp eq i64 %less, 0
            branch %done, exit, head(%less, %more, %fixed)
        exit:
            ret %fixed
        }",
        &[(9, 9)],
    );
    assert_eq!(outline(&module), "jump | lshr icmp branch | ret");
    let f = body(&module, "f");
    assert_eq!(f.blocks().map(|block| f.params(block).len()).collect::<Vec<_>>(), [1, 1, 0]);
}

#[test]
fn constants_settle_one_branch_after_another() {
    let module = checked(
        "func @f(%x: i64) -> i64 {
            %sum, %wraps = sadd.overflow i8 127, 1
            branch %wraps, join(%sum), spin
        spin:
            %stay = trunc i64 %x to i1
            branch %stay, spin, join(0)
        join(%narrow: i8):
            %wide = sext i8 %narrow to i32
            switch i32 %wide, wrong, [128: wrong, -128: right]
        wrong:
            trap 1
        right:
            ret %x
        }",
        &[(5, 5)],
    );
    assert_eq!(outline(&module), "ret");
}

#[test]
fn a_loop_with_two_entries_survives_the_loss_of_either() {
    for (taken, wanted) in [(true, 4), (false, 5)] {
        let source = format!(
            "func @f(%x: i64) -> i64 {{
                branch {taken}, a(%x), b(%x)
            a(%i: i64):
                %halved = lshr i64 %i, 1
                jump b(%halved)
            b(%j: i64):
                %done = icmp ult i64 %j, 6
                %less = sub i64 %j, 1
                branch %done, exit, a(%less)
            exit:
                ret %j
            }}"
        );
        checked(&source, &[(if taken { 20 } else { 24 }, wanted)]);
    }
}

#[test]
fn a_constant_condition_skips_its_test() {
    let module = checked(
        "func @f(%x: i64) -> i64 {
            %first = icmp ugt i64 %x, 2
            branch %first, second, both(false)
        second:
            %small = icmp ult i64 %x, 7
            jump both(%small)
        both(%holds: i1):
            branch %holds, yes, no
        yes:
            ret 1
        no:
            ret 0
        }",
        &[(1, 0), (5, 1), (9, 0)],
    );
    assert_eq!(outline(&module), "icmp branch | icmp branch | ret | ret");
}

#[test]
fn empty_blocks_are_bypassed_but_an_empty_loop_stays() {
    let statements = "%c = trunc i32 %x to i1\nbranch %c, a, spin
        a:\njump b
        spin:\njump spin
        b:\nswitch i32 %x, c, [1: d]
        c:\njump d
        d:";
    assert_eq!(outline_of(statements), "trunc branch | switch | ret | jump");
}

#[test]
fn blocks_whose_addresses_are_in_data_keep_them() {
    let module = checked(
        "const @table = [ptr blockaddress(@f, one), ptr blockaddress(@f, two)]
        func @f(%x: i64) -> i64 {
            branch true, go, dead
        dead:
            ret 0
        go:
            %entry = ptradd @table, %x * 8
            %target = load ptr %entry
            jump.indirect %target, [two, one]
        one:
            jump two_or_one(1)
        two:
            jump two_or_one(2)
        two_or_one(%r: i64):
            ret %r
        }",
        &[(0, 1), (1, 2)],
    );
    assert_eq!(count(&module, "ret"), 1);
}
