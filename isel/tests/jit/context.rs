//! The pinned context register.

use iced_x86::{Formatter, IntelFormatter};
use sedge_isel::JitOptions;

use crate::{compile, decode, try_compile};

const GET: &str = "intrinsic x86_64.context.get() -> ptr";

fn pinning() -> JitOptions {
    JitOptions { pins_context: true, ..JitOptions::default() }
}

fn function(body: &str) -> String {
    format!("import func @g()\nfunc @f(%p: ptr, %i: i64) -> i64 {{\n{body}\n}}")
}

/// The instructions that name r15.
fn uses(body: &str, options: JitOptions) -> Vec<String> {
    let lines = decode(&compile(&function(body), options)).into_iter().map(|instruction| {
        let mut line = String::new();
        IntelFormatter::new().format(&instruction, &mut line);
        line
    });
    lines.filter(|line| line.contains("r15")).collect()
}

#[test]
fn an_address_uses_the_register_in_place() {
    let body = format!(
        "call @g()
        %context = {GET}
        %field = ptradd %context, 8
        store i64 1, %field
        %element = ptradd %context, %i
        %r = load i8 %element
        %wide = zext i8 %r to i64
        ret %wide"
    );
    let lines = uses(&body, pinning());
    assert!(lines.len() == 2 && lines.iter().all(|line| line.contains("[r15+")), "{lines:?}");
}

#[test]
fn a_value_that_outlives_a_change_is_copied() {
    for change in ["call @g()", "intrinsic x86_64.context.set(%p)"] {
        let body = format!(
            "%old = {GET}
            {change}
            %new = {GET}
            store i64 1, %old
            %r = load i64 %new
            ret %r"
        );
        let lines = uses(&body, pinning());
        assert!(lines[0].starts_with("mov r") && lines[0].ends_with(",r15"), "{lines:?}");
        let addresses: Vec<_> = lines.iter().filter(|line| line.contains('[')).collect();
        assert_eq!(addresses, ["mov rax,[r15]"]);
    }
}

#[test]
fn the_register_is_neither_allocated_nor_saved() {
    let loads: String = (0..8).map(|n| format!("%v{n} = load i64 %p, volatile\n")).collect();
    let stores: String = (0..8).map(|n| format!("store i64 %v{n}, %p, volatile\n")).collect();
    let body = format!("{loads} call @g()\n {stores} ret 0");
    assert!(!uses(&body, JitOptions::default()).is_empty());
    assert!(uses(&body, pinning()).is_empty());
    assert_eq!(uses("intrinsic x86_64.context.set(%p)\n ret 0", pinning()), ["mov r15,rdi"]);
}

#[test]
fn misuse_is_refused() {
    let cause =
        |line, options| try_compile(&function(&format!("{line}\n ret 0")), options).unwrap_err().cause;
    assert!(cause(GET, JitOptions::default()).contains("pins the context register"));
    assert!(cause("intrinsic x86_64.context.set(%i)", pinning()).contains("takes a ptr"));
    assert!(cause("intrinsic x86_64.context.get() -> i64", pinning()).contains("gives a ptr"));
    assert!(cause("intrinsic x86_64.pause()", pinning()).contains("is no intrinsic of x86_64"));
}
