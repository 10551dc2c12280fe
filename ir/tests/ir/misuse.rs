//! Mistakes that only IR built in memory can have. Each must be an error, and not a panic.

use sedge_ir::builder::{Builder, Variable};
use sedge_ir::verify::verify_module;
use sedge_ir::{
    BinaryOp, Block, Constant, Function, InstData, IntCond, Sig, Signature, Slot, Symbol, Type, Value,
};

use crate::{LAYOUT, module_of};

const FOREIGN: u32 = 99;

/// Makes a mistake at position 7 of a function that takes an `i32`, and then returns.
#[track_caller]
fn check<T>(cause: &str, mistake: impl FnOnce(&mut Builder, Value) -> T) {
    let signature = Signature::new([Type::I32], []);
    let mut b = Builder::new(&signature);
    let param = b.param(0);
    b.set_position(7);
    mistake(&mut b, param);
    if !b.is_terminated() {
        b.ret(&[]);
    }
    let error = b.finish().and_then(|body| verify_module(&module_of(&signature, body), LAYOUT)).unwrap_err();
    assert!(error.cause.contains(cause), "{error}");
    assert_eq!(error.position, if error.cause.starts_with('@') { 0 } else { 7 }, "{error}");
}

#[track_caller]
fn check_constant(cause: &str, ty: Type, constant: impl FnOnce(&mut Function, Value) -> Constant) {
    check(cause, |b, a| {
        let (constant, cond) = (constant(b.function_mut(), a), b.int(Type::I1, 1));
        let value = b.constant(ty, constant);
        b.select(cond, value, value)
    });
}

#[test]
fn things_from_another_function_are_refused() {
    check("a value of another function", |b, a| b.binary(BinaryOp::Add, a, Value::from_u32(FOREIGN)));
    check("not a type of the IR", |b, a| b.binary(BinaryOp::Add, Value::from_u32(FOREIGN), a));
    check("block99 belongs to another", |b, _| b.enter(Block::from_u32(FOREIGN)));
    check("block99 belongs to another", |b, _| b.jump(Block::from_u32(FOREIGN)));
    check("block99 belongs to another", |b, _| b.add_param(Block::from_u32(FOREIGN), Type::I8));
    check("var99 belongs to another", |b, _| b.get(Variable::from_u32(FOREIGN)));
    check("var99 belongs to another", |b, a| b.set(Variable::from_u32(FOREIGN), a));
    check("a signature of another module", |b, _| {
        let callee = b.bits(Type::PTR, 0);
        b.tail_call(callee, Sig::from_u32(FOREIGN), &[]);
    });
    check_constant("slot99", Type::PTR, |_, _| Constant::Slot(Slot::from_u32(FOREIGN)));
    check_constant("block99", Type::PTR, |_, _| Constant::BlockAddress(Block::from_u32(FOREIGN)));
    check_constant("another module", Type::PTR, |_, _| Constant::Symbol {
        symbol: Symbol::from_u32(FOREIGN),
        offset: 0,
    });
}

#[test]
fn wrong_types_are_refused() {
    check("no parameter 1", |b, _| b.param(1));
    check("f32 is not an integer type", |b, _| b.int(Type::F32, 1));
    check("no vector of 0 lanes", |b, a| b.splat(a, 0));
    check("`ret` passes the wrong number of values: 1 instead of 0", |b, a| b.ret(&[a]));
    check("`icmp` needs i32, but is given i64", |b, a| {
        let wide = b.int(Type::I64, 1);
        b.int_compare(IntCond::Eq, a, wide)
    });
    check("`jump` needs f32, but is given i32", |b, a| {
        let block = b.add_block();
        b.add_param(block, Type::F32);
        let edge = b.edge(block, &[a]);
        b.jump(edge);
        b.enter(block);
    });
    check("a variable of type i8 is set to a value of type i32", |b, a| {
        let variable = b.declare(Type::I8);
        b.set(variable, a);
    });
    let add = |a| InstData::Binary { op: BinaryOp::Add, lhs: a, rhs: a };
    check("gives i32, but its result is i8", |b, a| b.append(add(a), &[Type::I8]));
    check("has 0 results, but should have 1", |b, a| b.append(add(a), &[]));
}

#[test]
fn constants_must_fit_their_types() {
    check_constant("0x100, which does not fit in i8", Type::I8, |_, _| Constant::Bits(256));
    check_constant("a scalar constant of type <2 x i8>", Type::I8.by(2), |_, _| Constant::Bits(0));
    check_constant("not a type of the IR", Type::int(1025), |_, _| Constant::Unspecified);
    check_constant("do not match i65", Type::int(65), |f, _| Constant::Wide(f.wide_ints.push([0, 2].into())));
    check_constant("do not match i128", Type::I128, |f, _| Constant::Wide(f.wide_ints.push([1].into())));
    check_constant("with 1 lanes", Type::I32.by(2), |f, a| Constant::Vector(f.add_list(&[a])));
    check_constant("a lane that is not a constant", Type::I32.by(1), |f, a| {
        Constant::Vector(f.add_list(&[a]))
    });
}

#[test]
fn broken_structure_is_refused() {
    check("no instructions in block1", |b, _| b.add_block());
    check("differ from its signature's", |b, _| b.add_param(Function::ENTRY, Type::I8));
    check("has no definition here", |b, a| {
        let placeholder = b.function_mut().add_placeholder(Type::I32);
        b.binary(BinaryOp::Add, a, placeholder)
    });
    check("is set after the end of block0", |b, a| {
        b.ret(&[]);
        b.declare_with(a)
    });
    check("leads to the entry block", |b, a| {
        b.declare_with(a);
        b.jump(Function::ENTRY);
    });
}

#[test]
fn a_wide_key_may_not_repeat_a_narrow_one() {
    check("two equal keys", |b, _| {
        let wide = b.function_mut().wide_ints.push([5, 0].into());
        let keys = [b.constant(Type::I128, Constant::Wide(wide)), b.int(Type::I128, 5)];
        let target = b.add_block();
        b.switch(keys[0], target, keys.map(|key| (key, target)));
        b.enter(target);
    });
}

#[test]
fn unwinding_and_trampolines_take_pointers() {
    check("needs ptr, but is given i32", |b, a| b.eh_return(a, a));
    check("needs i32, but is given ptr", |b, _| {
        b.save_all_registers();
        let (stack, caller) = (b.entry_stack(), b.return_address());
        b.eh_return(stack, caller);
    });
    check("needs ptr, but is given i32", |b, a| {
        let frame = b.frame_address();
        b.init_trampoline(frame, frame, a);
    });
}
