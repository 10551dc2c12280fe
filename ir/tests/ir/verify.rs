//! Text that parses but must not verify. A `^` marks where the error points.

use sedge_ir::verify::verify_safe;

use crate::{assert_refused, function_with, load};

#[test]
fn instructions_refuse_operands_and_options_that_make_no_sense() {
    for (instruction, cause) in [
        ("add f64 %x, %x", "in @f, `add` needs an integer, but is given f64"),
        ("add ptr %p, %p", "needs an integer"),
        ("fadd i32 %a, %a", "needs a float"),
        ("sqrt i32 %a", "needs a float"),
        ("fma i32 %a, %a, %a", "needs a float"),
        ("sadd.overflow f64 %x, %x", "needs an integer"),
        ("bswap i12 1", "needs whole bytes"),
        ("icmp eq f64 %x, %x", "needs an integer or a pointer"),
        ("fcmp oeq i32 %a, %a", "needs a float"),
        ("select i32 %a, 1, 2", "needs i1, but is given i32"),
        ("select <4 x i32> <2 x i1> 1, %v, %v", "needs <4 x i1>"),
        ("trunc i32 %a to i32", "cannot turn i32 into i32"),
        ("zext i32 %a to i32", "cannot turn"),
        ("sext i32 %a to <1 x i64>", "cannot turn"),
        ("fpext f64 %x to f32", "cannot turn"),
        ("fptrunc f32 1 to f64", "cannot turn"),
        ("sitofp f64 %x to f64", "cannot turn"),
        ("fptoui f64 %x to ptr", "cannot turn"),
        ("ptrtoint i32 %a to i64", "cannot turn"),
        ("inttoptr ptr %p to ptr", "cannot turn"),
        ("bitcast ptr %p to i64", "cannot turn"),
        ("bitcast i32 %a to f64", "cannot turn"),
        ("bitcast <1024 x i2> 0 to <256 x i8>", "packs <1024 x i2> into more than 1024 bits"),
        ("ptradd i32 %a, 1", "needs a pointer"),
        ("ptradd %p, %v", "needs i32, but is given <4 x i32>"),
        ("ptradd %p, %x", "needs an integer"),
        ("splat i32 %a", "gives a vector"),
        ("extract i32 %a, 0", "needs a vector"),
        ("insert <4 x i32> %v, %v, 0", "needs a scalar integer"),
        ("shuffle <4 x i32> %v, %v, [8]", "takes lane 8"),
        ("reduce sub <4 x i32> %v", "cannot use `sub`"),
        ("reduce fmin <4 x i32> %v", "needs a float"),
        ("load i32 %a", "needs a scalar pointer"),
        ("load <513 x i2> %p", "packs"),
        ("load i32 %p, release", "cannot be `release`"),
        ("store i32 %a, %p, acquire", "cannot be `acquire`"),
        ("store i32 %a, %p, acq_rel", "cannot be `acq_rel`"),
        ("load i32 %p, align 2, seq_cst", "needs an alignment of 4"),
        ("load i24 %p, relaxed", "not i24"),
        ("atomic add f64 %p, %x, relaxed", "needs a scalar integer"),
        ("cmpxchg i128 %p, 0, 1, relaxed", "not i128"),
        ("fence relaxed", "cannot be `relaxed`"),
        ("memset %p, %a, 4", "needs i8"),
        ("memcpy %p, %a, 4", "needs a scalar pointer"),
        ("memmove %p, %p, %x", "needs a scalar integer"),
        ("memcpy %p, %p, 4, seq_cst", "cannot be atomic"),
        ("alloca %p", "needs a scalar integer"),
        ("va.start %p", "needs a variadic function"),
        ("va.arg f32 %p", "not f32"),
        ("call (f64 sext) %p(%x)", "`sext` or `zext` on f64"),
        ("call (i32, ..., ptr static_chain) %p(%a, %p)", "`static_chain` after `...`"),
        ("add i2 0, sizeof(i64)", "does not fit in i2"),
    ] {
        assert_refused(&function_with(&format!("^{instruction}\nret")), cause);
    }
}

#[test]
fn control_flow_must_be_well_formed() {
    for (body, cause) in [
        ("^add i32 1, 2", "needs a terminator"),
        ("eh.return %a, %p\n^ret", "comes after the `eh.return`"),
        ("ret\n^add i32 1, 2\nret", "comes after the `ret`"),
        ("start:\n^jump start(%a, %x, %p, %c, %v)", "leads to the entry block"),
        ("start:\n^load i8 blockaddress(start)\nret", "address of the entry block"),
        ("^switch f64 %x, end, []\nend:\nret", "needs a scalar integer"),
        ("^switch i8 0, end, [-1: end, 2: end, 255: end]\nend:\nret", "two equal keys, with 255"),
        ("^switch i65 0, end, [-1: end, -1: end]\nend:\nret", "two equal keys"),
        ("^switch i8 0, end, [unspecified: end]\nend:\nret", "keys that are integer literals"),
        ("^jump.indirect %p, [end, end]\nend:\nret", "lists a block twice"),
        ("^jump.indirect %p, []", "at least one target"),
        ("^tailcall () -> i8 %p()", "its caller's results"),
        ("^tailcall () tail %p()", "its caller's convention"),
    ] {
        assert_refused(&function_with(body), cause);
    }
    load(&function_with("switch i65 0, end, [1: end, 0x1_0000000000000001: end]\nend:\nret")).unwrap();
}

#[test]
fn definitions_must_dominate_their_reachable_uses() {
    for body in [
        "^%r = add i32 %r, 1\nret",
        "^add i32 %r, 1\n%r = abs i32 1\nret",
        "branch %c, side, end\nside:\n%r = abs i32 1\njump end\nend:\n^abs i32 %r\nret",
        "^jump next(%r)\nnext(%r: i32):\nret",
        "^abs i32 %r\nret\ndead:\n%r = abs i32 1\nret",
    ] {
        assert_refused(&function_with(body), "does not dominate");
    }
    load(&function_with("ret\ndead:\n%r = add i32 %r, 1\nret")).unwrap();

    let source = function_with("abs i32 %r\n%r = mul i32 1, 2\nret");
    let note = (source.find("%r =").unwrap() as u32, "that value is defined here by `mul`".to_owned());
    assert_eq!(load(&source).unwrap_err().note, Some(note));
}

#[test]
fn symbols_must_be_well_formed() {
    for (source, cause) in [
        ("local import data ^@d", "@d is local, so it cannot be an import"),
        (r#"import data ^@"a\0b""#, "a zero byte"),
        ("import func ^@f(..., i32)", "only a call may do"),
        ("import func ^@f(...) tail", "the tail convention forbids"),
        ("import func ^@f(i64 sret)", "which is not ptr"),
        ("import func ^@f(ptr sret, ptr sret)", "more than one `sret`"),
        ("import func ^@f() -> ptr sret", "`sret` result"),
        ("import func ^@f(i32 static_chain)", "`static_chain` on i32"),
        ("import func ^@f(ptr static_chain, ptr static_chain)", "more than one `static_chain`"),
        ("import func ^@f() -> ptr static_chain", "`static_chain` result"),
        ("import func ^@f(ptr byval(16777217, align 1))", "more than 16777216 bytes"),
        ("func ^@f(%x: i32) {\n ret\n}\nconstructor @f", "no parameters or results"),
        ("weak import func ^@f()\nconstructor @f", "that the module defines"),
        ("import func ^@f()\ndestructor @f", "that the module defines"),
        ("data ^@d = []\ndestructor @d", "must be a C function"),
        ("alias ^@a = @a", "an import or an alias"),
        ("alias ^@a = @d\nimport data @d", "an import or an alias"),
        ("data ^@d = [i16 @d - @d]", "not i32 or i64"),
        ("data ^@d = [i32 @e - @d]\nimport data @e", "with the import @e"),
        ("data ^@d = [ptr blockaddress(@f, start)]\nfunc @f() {\nstart:\nret }", "an entry block"),
        ("data @d = [zeros 0x4000_0000]\ndata ^@e = [i8 0]", "past 1073741824 bytes"),
        ("data ^@d = [zeros 0xffffffffffffffff, i64 1]", "past 1073741824 bytes"),
        ("func ^@f() {\n$s = slot 4294967295 x <1024 x i64>\nret }", "bytes of slots"),
        ("func ^@f() {\n$s = slot <513 x i128>\nret }", "more than 65536 bits"),
        ("func ^@f() {\n$s = slot <5 x i1024>\nret }", "more than 4096 bits"),
    ] {
        assert_refused(source, cause);
    }
}

#[test]
fn only_code_that_needs_no_trust_is_safe() {
    let imports = "import func @g(i32)\nimport func @h(ptr)\nimport func @v(...)\nweak import func @w()";
    let verdict = |statement: &str| {
        let module =
            load(&format!("{imports}\n{}", function_with(&format!("{statement}\nend:\nret")))).unwrap();
        verify_safe(&module, module.definitions().next().unwrap()).map_err(|error| error.cause)
    };
    assert_eq!(
        verdict("%q = sdiv i32 1, %a\nptradd %p, %q\nintrinsic chip.op(%q)\ncall @g(%q)\ntailcall @g(1)"),
        Ok(())
    );
    for (statement, reason) in [
        ("load i8 %p\nret", "in @f, `load` is unsafe: it accesses raw memory"),
        ("memset %p, 0, 1\nret", "raw memory"),
        ("intrinsic chip.fetch(%p)\nret", "takes a raw pointer"),
        ("alloca 8\nret", "stack pointer"),
        ("va.arg i32 %p\nret", "variadic arguments"),
        ("jump.indirect %p, [end]", "raw address"),
        ("eh.return 0, %p", "raw address"),
        ("frame.address\nret", "frame"),
        ("return.address\nret", "frame"),
        ("stack.entry\nret", "frame"),
        ("registers.save\nret", "frame"),
        ("trampoline.init %p, @g, %p\nret", "writes code"),
        ("tailcall () %p()", "raw address"),
        ("tailcall @g+1(1)", "raw address"),
        ("tailcall (i64) @g(1)", "declaration"),
        ("tailcall @h(%p)", "raw pointer"),
        ("tailcall @v()", "variadic function"),
        ("tailcall @w()", "weak symbol"),
        ("call returns_twice @g(1)\nret", "twice"),
    ] {
        assert!(verdict(statement).is_err_and(|cause| cause.contains(reason)), "{statement}");
    }
}

#[test]
fn an_intrinsic_names_its_target_and_has_few_operands() {
    assert_refused(&function_with("intrinsic ^A2_addsat(%a, %a) -> i32\nret"), "a name such as");
    assert_refused(&function_with("intrinsic ^hexagon.(%a)\nret"), "a name such as");
    let with_operands = |count| function_with(&format!("^intrinsic chip.op({})\nret", "%a,".repeat(count)));
    assert!(load(&with_operands(256).replace('^', "")).is_ok());
    assert_refused(&with_operands(257), "more than 256 operands and results");
}
