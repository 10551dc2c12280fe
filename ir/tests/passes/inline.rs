use sedge_ir::passes::{inline_from, optimize};
use sedge_ir::{Constant, Function, InstData, Module, Symbol, SymbolData, SymbolKind, TrapCode};

use crate::machine::Machine;
use crate::{LAYOUT, body, checked, count, load, optimized, outline, symbol, verified};

/// A function that adds `n` to its argument, in `n` steps.
fn adder(name: &str, n: usize) -> String {
    let steps: String = (0..n).map(|step| format!("%x{} = add i64 %x{step}, 1\n", step + 1)).collect();
    format!("func @{name}(%x0: i64) -> i64 {{\n{steps}ret %x{n}\n}}\n")
}

#[test]
fn small_and_marked_functions_are_inlined_up_to_their_limits() {
    for (name, n, calls) in [("g", 23, 0), ("g", 24, 1), ("marked", 999, 0), ("marked", 1000, 1)] {
        let source =
            format!("func @f(%x: i64) -> i64 {{\n%r = call @{name}(%x)\nret %r\n}}\n{}", adder(name, n));
        assert_eq!(count(&checked(&source, &[(1, 1 + n as u64)]), "call"), calls, "{name} {n}");
    }
}

#[test]
fn inlining_frees_the_callers_slots_and_settles_the_callees_branches() {
    let module = checked(
        "func @f(%x: i64) -> i64 {
            $out = slot i64
            call @put($out, %x)
            %r = load i64 $out
            ret %r
        }
        func @put(%out: ptr, %x: i64) {
            %is_null = icmp eq ptr %out, null
            branch %is_null, done, write
        write:
            store i64 %x, %out
            ret
        done:
            ret
        }",
        &[(8, 8)],
    );
    assert_eq!(outline(&module), "ret");
}

#[test]
fn a_struct_by_value_is_copied_anew_each_time_round() {
    let module = checked(
        "data @original = [i64 10]
        func @bump(%copy: ptr byval(8, align 8)) -> i64 {
            %old = load i64 %copy
            %new = add i64 %old, 1
            store i64 %new, %copy, volatile
            ret %new
        }
        func @f(%n: i64) -> i64 {
            jump head(%n)
        head(%i: i64):
            %r = call @bump(@original)
            %less = sub i64 %i, 1
            switch i64 %less, head(%less), [0: exit]
        exit:
            ret %r
        }",
        &[(3, 11)],
    );
    assert_eq!(count(&module, "call"), 0);
}

#[test]
fn functions_that_call_each_other_in_tail_position_still_take_no_stack() {
    let step = |name, other, result| {
        format!(
            "func @{name}(%n: i64) -> i64 {{
                switch i64 %n, again, [0: done]
            again:
                %less = sub i64 %n, 1
                tailcall @{other}(%less)
            done:
                ret {result}
            }}\n"
        )
    };
    let source = step("f", "odd", 1) + &step("odd", "f", 0);
    let module = checked(&source, &[(10, 1), (7, 0)]);
    assert_eq!([count(&module, "call"), count(&module, "tailcall")], [0, 1]);

    let hinted =
        optimized(&source.replace("tailcall", "%r = call may_tail").replace("(%less)", "(%less)\nret %r"));
    assert_eq!(count(&hinted, "sub"), 1, "merging them would lose a tail call");
}

#[test]
fn an_inlined_call_may_not_free_the_callers_frame() {
    for call in ["tailcall @use(%p)", "call may_tail @use(%p)\nret"] {
        let module = optimized(&format!(
            "import func @use(ptr)\nfunc @g(%p: ptr) {{\n{call}\n}}\nfunc @f() {{\n$s = slot i8\ncall @g($s)\nret\n}}"
        ));
        let f = body(&module, "f");
        let InstData::Call { callee, hints, .. } = *f.inst(f.insts(Function::ENTRY)[0]) else {
            panic!("{call}")
        };
        assert_eq!(f.constant(callee), Some(Constant::Symbol { symbol: symbol(&module, "use"), offset: 0 }));
        assert!(!hints.may_tail);
    }
}

#[test]
fn some_calls_are_never_inlined() {
    let cases = [
        ("weak func @marked() {", "@marked()"),
        ("func @marked(...) {", "@marked()"),
        ("func @marked() {\nalloca 8", "@marked()"),
        ("func @marked() {\nreturn.address", "@marked()"),
        ("func @marked() {\nasm \"here:\"()", "@marked()"),
        ("func @marked() {\ncall returns_twice @other(null)", "@marked()"),
        ("func @marked() {\ncall @other(blockaddress(end))\njump end\nend:", "@marked()"),
        ("func @marked() {\n$big = slot 2000 x i8\ncall @other($big)", "@marked()"),
        ("func @marked() {", "returns_twice @marked()"),
        ("func @marked() {", "(i32) @marked(1)"),
        ("func @small() {", "cold @small()"),
    ];
    for (callee, call) in cases {
        let source =
            format!("import func @other(ptr)\n{callee}\nfence\nret\n}}\nfunc @f() {{\ncall {call}\nret\n}}");
        assert_eq!(outline(&optimized(&source)), "call ret", "{callee}");
    }
}

#[test]
fn growth_is_bounded_where_it_could_double_at_each_level() {
    let level = |n| format!("func @marked{n}() {{\ncall @marked{0}()\ncall @marked{0}()\nret\n}}\n", n + 1);
    let levels: String = (0..40).map(level).collect();
    let module = optimized(&format!("{levels}func @marked40() {{\nfence\ncall @marked0()\nret\n}}"));
    assert!(module.definitions().all(|function| function.body.inst_count() <= 2000));

    let module = optimized(&format!(
        "func @f() {{\n{}ret\n}}\n{}",
        "call @marked(1)\n".repeat(20),
        adder("marked", 999)
    ));
    assert_eq!(count(&module, "call"), 16);
}

const KEPT: &str = "
    import func @unused(f64)
    import func @observe(i64)
    import data @memory
    func @divide(%x: i64) -> i64 {
        call @observe(%x)
        store i64 %x, @memory+8
        %r = udiv i64 100, %x !42
        ret %r
    }";

/// Imports one of `kept`'s symbols, unless the module has one of that name.
fn bring_over(module: &mut Module, kept: &Module, symbol: Symbol) -> Symbol {
    let data = &kept.symbols[symbol];
    if let Some((known, _)) = module.symbols.iter().find(|(_, known)| known.name == data.name) {
        return known;
    }
    let signature = module.intern(kept.signature(kept.function_sig(symbol).unwrap()));
    module.symbols.push(SymbolData { kind: SymbolKind::Function { signature, body: None }, ..data.clone() })
}

#[test]
fn a_body_from_another_module_brings_its_symbols_and_positions() {
    let kept = load(KEPT);
    let mut module = load(
        "data @memory align 8 = [zeros 32]
        import func @divide(i64) -> i64
        func @f(%x: i64) -> i64 {
            %r = call @divide(%x) !7
            ret %r
        }",
    );
    let (import, definition) = (symbol(&module, "divide"), symbol(&kept, "divide"));
    assert!(inline_from(&mut module, LAYOUT, import, &kept, definition, |module, s| bring_over(
        module, &kept, s
    )));
    let mut module = verified(module, LAYOUT);
    optimize(&mut module, LAYOUT, |_| false);
    assert_eq!((outline(&module).as_str(), module.symbols.len()), ("call store udiv ret", 4));

    let outcome = Machine::new(LAYOUT).run(&module, &[5]);
    assert_eq!((outcome.ending, outcome.observed, outcome.memory[8]), (Ok(vec![20]), vec![5], 5));
    assert_eq!(Machine::new(LAYOUT).run(&module, &[0]).ending, Err((TrapCode::DivisionByZero, 42)));
}

#[test]
fn an_import_of_another_signature_is_left_alone() {
    let (kept, mut module) =
        (load(KEPT), load("import func @divide(i32)\nfunc @f() {\ncall @divide(1)\nret\n}"));
    let (import, definition) = (symbol(&module, "divide"), symbol(&kept, "divide"));
    assert!(!inline_from(&mut module, LAYOUT, import, &kept, definition, |_, _| panic!("nothing is needed")));
}
