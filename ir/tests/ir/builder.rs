//! Checks that variables keep their meaning as SSA values, and cost no needless block parameters.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use sedge_ir::builder::{Builder, Variable};
use sedge_ir::interpreter::{Config, Interpreter, NoHost};
use sedge_ir::verify::verify_module;
use sedge_ir::{
    Access, Align, AtomicOp, BinaryOp, Block, BulkOp, Constant, ConvertOp, FloatCond, Function, VaList,
};
use sedge_ir::{
    IntCond, Module, Ordering, OverflowOp, Signature, SlotData, TernaryOp, TrapCode, Type, UnaryOp,
};

use crate::{LAYOUT, load, module_of, seeded};

const VARIABLES: usize = 5;
const FUEL: u64 = 40;

fn verified(signature: &Signature, b: Builder) -> Module {
    let module = module_of(signature, b.finish().unwrap());
    verify_module(&module, LAYOUT).unwrap();
    module
}

fn added_params(module: &Module) -> usize {
    let function = module.definitions().next().unwrap().body;
    function.blocks().skip(1).map(|block| function.params(block).len()).sum()
}

/// `variables[to] = variables[from] + addend`, where no `from` stands for zero.
type Assignment = (usize, Option<usize>, u64);

/// A block of a random program. It adds a variable to a checksum, and the fuel left picks its successor.
#[derive(Clone, Debug)]
struct Step {
    assignments: Vec<Assignment>,
    observed: Option<usize>,
    targets: Vec<usize>,
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    (1..14_usize).prop_flat_map(|size| {
        let variable = || proptest::option::of(0..VARIABLES);
        let step = (vec((0..VARIABLES, variable(), 0..3_u64), 0..3), variable(), vec(0..size, 1..4));
        vec(step.prop_map(|(assignments, observed, targets)| Step { assignments, observed, targets }), size)
    })
}

fn simulate(program: &[Step]) -> u64 {
    let (mut variables, mut checksum, mut step) = ([0; VARIABLES], 0_u64, &program[0]);
    for fuel in (0..FUEL).rev() {
        for &(to, from, addend) in &step.assignments {
            variables[to] = from.map_or(0, |from| variables[from]) + addend;
        }
        if let Some(observed) = step.observed {
            checksum = checksum.rotate_left(3) ^ variables[observed];
        }
        step = &program[step.targets[fuel as usize % step.targets.len()]];
    }
    checksum
}

fn build(program: &[Step]) -> Module {
    let signature = Signature::new([], [Type::I64]);
    let mut b = Builder::new(&signature);
    let variables: Vec<_> = (0..VARIABLES).map(|_| b.declare(Type::I64)).collect();
    let blocks: Vec<_> = program.iter().map(|_| b.add_block()).collect();
    let (checksum, fuel, exit) = (b.declare(Type::I64), b.declare(Type::I64), b.add_block());
    // Filling blocks backwards makes most reads come before the writes that they see.
    b.enter(exit);
    let result = b.get(checksum);
    b.ret(&[result]);
    for (step, &block) in program.iter().zip(&blocks).rev() {
        b.enter(block);
        build_effects(&mut b, step, &variables, checksum);
        let targets: Vec<_> = step.targets.iter().map(|&target| blocks[target]).collect();
        build_dispatch(&mut b, fuel, exit, &targets);
    }
    b.enter(Function::ENTRY);
    let full = b.bits(Type::I64, FUEL);
    b.set(fuel, full);
    b.jump(blocks[0]);
    verified(&signature, b)
}

fn build_effects(b: &mut Builder, step: &Step, variables: &[Variable], checksum: Variable) {
    for &(to, from, addend) in &step.assignments {
        let constant = b.bits(Type::I64, addend);
        let value = match from.map(|from| b.get(variables[from])) {
            None => constant,
            Some(copy) if addend == 0 => copy,
            Some(old) => b.binary(BinaryOp::Add, old, constant),
        };
        b.set(variables[to], value);
    }
    if let Some(observed) = step.observed {
        let (old, three, value) = (b.get(checksum), b.int(Type::I64, 3), b.get(variables[observed]));
        let rotated = b.binary(BinaryOp::RotateLeft, old, three);
        let new = b.binary(BinaryOp::Xor, rotated, value);
        b.set(checksum, new);
    }
}

fn build_dispatch(b: &mut Builder, fuel: Variable, exit: Block, targets: &[Block]) {
    let (old, zero, one) = (b.get(fuel), b.int(Type::I64, 0), b.int(Type::I64, 1));
    let left = b.binary(BinaryOp::Sub, old, one);
    b.set(fuel, left);
    let (count, no_case) = (b.bits(Type::I64, targets.len() as u64), b.int(Type::I64, -1));
    let (choice, is_empty) = (b.binary(BinaryOp::URem, left, count), b.int_compare(IntCond::Eq, left, zero));
    let choice = b.select(is_empty, no_case, choice);
    let cases: Vec<_> =
        targets.iter().zip(0..).map(|(&target, key)| (b.int(Type::I64, key), target)).collect();
    b.switch(choice, exit, cases);
}

fn run(module: Module) -> u64 {
    let mut interpreter = Interpreter::new(Config::new(LAYOUT, VaList::Pointer));
    interpreter.load(Arc::new(module), &mut NoHost).unwrap();
    interpreter.set_budget(Some(100 * FUEL));
    let address = interpreter.address_of("f").unwrap();
    interpreter.call(address, &[], &mut NoHost).unwrap()[0].low_u64()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn variables_keep_their_meaning_in_any_control_flow(program in programs()) {
        prop_assert_eq!(run(build(&program)), simulate(&program));
    }
}

#[test]
fn only_variables_that_change_and_are_read_get_parameters() {
    let signature = Signature::new([Type::I32, Type::I1], [Type::I32]);
    let mut b = Builder::new(&signature);
    let (start, cond) = (b.param(0), b.param(1));
    let [fixed, rewritten, changed, dead] = [(); 4].map(|()| b.declare_with(start));
    let [body, exit] = [(); 2].map(|()| b.add_block());
    b.jump(body);
    b.enter(body);
    let same = b.get(rewritten);
    b.set(rewritten, same);
    let (lhs, rhs) = (b.get(changed), b.get(fixed));
    let sum = b.binary(BinaryOp::Add, lhs, rhs);
    b.set(changed, sum);
    b.set(dead, sum);
    b.branch(cond, body, exit);
    b.enter(exit);
    let result = b.get(dead);
    b.ret(&[result]);
    assert_eq!(added_params(&verified(&signature, b)), 1);
}

/// Listing these loops' dominance frontiers would take quadratic space, and recursion would overflow.
#[test]
fn deeply_nested_loops_get_one_parameter_for_each_counter() {
    const DEPTH: usize = 20_000;
    let signature = Signature::new([Type::I1], []);
    let mut b = Builder::new(&signature);
    let (cond, one) = (b.param(0), b.int(Type::I32, 1));
    let open_loop = |_| {
        let (counter, header) = (b.declare_with(one), b.add_block());
        b.jump(header);
        b.enter(header);
        (counter, header)
    };
    let loops: Vec<_> = (0..DEPTH).map(open_loop).collect();
    for &(counter, header) in loops.iter().rev() {
        let (count, after) = (b.get(counter), b.add_block());
        let next = b.binary(BinaryOp::Add, count, one);
        b.set(counter, next);
        b.branch(cond, header, after);
        b.enter(after);
    }
    b.ret(&[]);
    assert_eq!(added_params(&verified(&signature, b)), DEPTH);
}

#[test]
fn methods_build_what_the_text_says() {
    let source = "func @f(%a: i32, %x: f64) -> i32 {
        $s = slot 2 x i32
        %n = abs i32 %a !9
        %y = fma f64 %x, 1.5, %x
        %w, %o = usub.overflow i32 %n, -1
        %l = fcmp olt f32 0.5, unspecified
        %z = zext i1 %l to i200
        %m = and i200 %z, -2
        %v = splat <2 x i32> %w
        %u = insert <2 x i32> %v, %a, %n
        %t = shuffle <2 x i32> %u, <-1, -1>, [3, _, 0]
        %e = extract <2 x i32> <-1, -1>, %a
        %r = reduce xor <3 x i32> %t
        %q = ptradd $s, i32 4
        store i32 %r, %q
        %k = load i32 $s
        %g = atomic add i32 %q, %e, relaxed
        %h, %d = cmpxchg i32 %q, %g, %k, relaxed
        %b = alloca %a, align 4
        memcpy %b, %q, %a, align 4
        trap.if %d, 3
        %c = call @f(%h, %y)
        jump.indirect blockaddress(again), [again(%c), stop]
    again(%i: i32):
        tailcall @f(%i, %x)
    stop:
        trap unreachable
    }";
    let parsed = load(source).unwrap();
    let (symbol, signature) = parsed.definitions().map(|f| (f.symbol, f.signature)).next().unwrap();
    let mut b = Builder::new(signature);
    let (a, x, align) = (b.param(0), b.param(1), Align::dividing(4));
    let slot = b.slot(SlotData { element: Type::I32, count: 2, align });
    let (minus_one, minus_ones) = (b.int(Type::I32, -1), b.int(Type::I32.by(2), -1));
    let (factor, half, any, mask) =
        (b.f64(1.5), b.f32(0.5), b.unspecified(Type::F32), b.int(Type::int(200), -2));
    b.set_position(9);
    let n = b.unary(UnaryOp::Abs, a);
    b.set_position(0);
    let y = b.ternary(TernaryOp::Fma, [x, factor, x]);
    let (w, _) = b.overflow(OverflowOp::USub, n, minus_one);
    let less = b.float_compare(FloatCond::OLt, half, any);
    let z = b.convert(ConvertOp::ZeroExtend, less, Type::int(200));
    b.binary(BinaryOp::And, z, mask);
    let v = b.splat(w, 2);
    let u = b.insert_lane(v, a, n);
    let t = b.shuffle(u, minus_ones, &[Some(3), None, Some(0)]);
    let pair = b.vector(&[minus_one; 2]);
    let (e, r, q) = (b.extract_lane(pair, a), b.reduce(BinaryOp::Xor, t), b.pointer_offset(slot, 4));
    b.store(r, q, Access::plain(align));
    let k = b.load(Type::I32, slot, Access::plain(align));
    let g = b.atomic_update(AtomicOp::Add, q, e, Ordering::Relaxed);
    let ((h, swapped), area) = (b.compare_exchange(q, g, k, Ordering::Relaxed), b.alloca(a, align));
    b.bulk(BulkOp::Copy, area, q, a, Access::plain(align));
    b.trap_if(swapped, TrapCode::User(3));
    let (callee, sig) = (b.symbol(symbol, 0), Module::default().intern(signature));
    let call = b.call(callee, sig, signature, &[h, y]);
    let (c, again, stop) = (b.function().result(call), b.add_block(), b.add_block());
    let (i, address) = (b.add_param(again, Type::I32), b.constant(Type::PTR, Constant::BlockAddress(again)));
    let targets = [b.edge(again, &[c]), stop.into()];
    b.indirect_jump(address, targets);
    b.enter(again);
    b.tail_call(callee, sig, &[i, x]);
    b.enter(stop);
    b.trap(TrapCode::Unreachable);
    assert_eq!(sedge_ir::text::print(&verified(signature, b)), sedge_ir::text::print(&parsed));
}
