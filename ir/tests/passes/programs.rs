//! Seeded random programs that compute, trap, call each other, and use slots and other memory in every way.

use sedge_ir::{
    Access, Align, BinaryOp, BulkOp, ConvertOp, DataLayout, Module, OverflowOp, SlotData, TrapCode,
};
use sedge_ir::{Type, Value};

use crate::machine::MEMORY_BYTES;
use crate::random::{Random, Writer};
use crate::{load, verified};

/// Each may call those before it.
const FUNCTIONS: [&str; 4] = ["leaf", "copying", "middle", "f"];
/// Every object has at least this many bytes.
const OBJECT_BYTES: u64 = 16;
const ACCESS: Access = Access::plain(Align::BYTE);
const TYPES: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::F32, Type::I64, Type::F64, Type::I16.by(4)];

pub fn random_program(seed: u64, layout: DataLayout) -> Module {
    let mut module = load(&format!(
        "import func @observe(i64)
         import func @leaf(i64, i64, ptr) -> i64
         import func @copying(i64, i64, ptr byval({OBJECT_BYTES}, align 8)) -> i64
         import func @middle(i64, i64, ptr) -> i64
         import func @f(i64, i64) -> i64
         data @memory align 8 = [zeros {MEMORY_BYTES}]"
    ));
    let mut random = Random::new(seed);
    for (index, name) in FUNCTIONS.into_iter().enumerate() {
        let mut w = Writer::new(&mut random, &mut module, name);
        let scope = Scope::new(&mut w, &FUNCTIONS[..index]);
        w.write(|w| scope.statement(w), |w| scope.exit(w));
    }
    verified(module, layout)
}

#[derive(Clone, Copy)]
struct Object {
    address: Value,
    /// Most accesses have this size, so that many slots can be promoted.
    field_bytes: u32,
}

struct Scope {
    callees: &'static [&'static str],
    objects: Vec<Object>,
    /// A slot that holds the address of an object.
    pointer: Value,
}

impl Scope {
    fn new(w: &mut Writer<'_>, callees: &'static [&'static str]) -> Scope {
        let memory = w.address_of("memory");
        let has_pointer = callees.len() < FUNCTIONS.len() - 1;
        let mut addresses =
            vec![memory, if has_pointer { w.b.param(2) } else { w.b.pointer_offset(memory, 4) }];
        let align = Align::dividing(8);
        for _ in 0..3 {
            let slot = w.b.slot(SlotData { element: Type::I8, count: OBJECT_BYTES as u32, align });
            let (byte, size) = (w.b.bits(Type::I8, w.random.below(3)), w.b.bits(Type::I64, OBJECT_BYTES));
            w.b.bulk(BulkOp::Fill, slot, byte, size, ACCESS);
            addresses.push(slot);
        }
        let pointer = w.b.slot(SlotData { element: Type::PTR, count: 1, align });
        w.b.store(w.random.pick(&addresses), pointer, ACCESS);
        let object = |address| Object { address, field_bytes: w.random.pick(&[2, 4, 8]) };
        Scope { callees, objects: addresses.into_iter().map(object).collect(), pointer }
    }

    fn statement(&self, w: &mut Writer<'_>) {
        match w.random.below(20) {
            0..4 => arithmetic(w),
            4..9 => self.load(w),
            9..13 => self.store(w),
            13 | 14 => self.bulk(w),
            15 => w.b.store(w.random.pick(&self.objects).address, self.pointer, ACCESS),
            16 | 17 if !self.callees.is_empty() => {
                let (callee, args) =
                    (w.random.pick(self.callees), [w.number(), w.number(), self.object(w).address]);
                let result = w.call_for_value(callee, &args);
                w.assign(result);
            }
            18 if w.random.below(4) == 0 => {
                let (first, second) = (w.condition(), w.condition());
                let cond = w.b.binary(BinaryOp::And, first, second);
                w.b.trap_if(cond, TrapCode::User(1));
            }
            _ => {
                let digest = w.digest();
                w.call("observe", &[digest]);
            }
        }
    }

    fn exit(&self, w: &mut Writer<'_>) {
        let digest = w.digest();
        if self.callees.is_empty() || w.random.below(3) > 0 {
            return w.b.ret(&[digest]);
        }
        let (callee, args) = (w.random.pick(self.callees), [digest, w.number(), w.address_of("memory")]);
        w.tail_call(callee, &args);
    }

    fn object(&self, w: &mut Writer<'_>) -> Object {
        let object = w.random.pick(&self.objects);
        match w.random.below(8) {
            0 => Object { address: w.b.load(Type::PTR, self.pointer, ACCESS), ..object },
            _ => object,
        }
    }

    fn field(&self, w: &mut Writer<'_>) -> (Value, Type, Access) {
        let Object { address, field_bytes } = self.object(w);
        let is_odd = w.random.below(10) == 0;
        let types: Vec<_> = TYPES.into_iter().filter(|ty| is_odd || ty.bytes() == field_bytes).collect();
        let ty = w.random.pick(&types);
        let index =
            if w.random.below(8) == 0 { w.number_below(2) } else { w.b.bits(Type::I8, w.random.below(2)) };
        let scale = if is_odd { 3 } else { field_bytes };
        (w.b.pointer_add(address, index, scale), ty, Access { volatile: w.random.below(30) == 0, ..ACCESS })
    }

    fn load(&self, w: &mut Writer<'_>) {
        let (address, ty, access) = self.field(w);
        let value = w.b.load(ty, address, access);
        let bits = cast(w, ConvertOp::Bitcast, value, Type::int(ty.bits()));
        let number = cast(w, ConvertOp::ZeroExtend, bits, Type::I64);
        w.assign(number);
    }

    fn store(&self, w: &mut Writer<'_>) {
        let ((address, ty, access), number) = (self.field(w), w.digest());
        let bits = cast(w, ConvertOp::Truncate, number, Type::int(ty.bits()));
        let value = cast(w, ConvertOp::Bitcast, bits, ty);
        w.b.store(value, address, access);
    }

    fn bulk(&self, w: &mut Writer<'_>) {
        let size = w.random.pick(&[0, 4, 8, 8, OBJECT_BYTES, OBJECT_BYTES]);
        let [to, from] = [(); 2].map(|()| {
            let (address, offset) = (self.object(w).address, w.random.pick(&[0, OBJECT_BYTES - size]));
            w.b.pointer_offset(address, offset as i32)
        });
        let (size, number) = (w.b.bits(Type::I32, size), w.number());
        let byte = w.b.convert(ConvertOp::Truncate, number, Type::I8);
        let (op, source) = w.random.pick(&[(BulkOp::Fill, byte), (BulkOp::Move, from), (BulkOp::Move, from)]);
        w.b.bulk(op, to, source, size, ACCESS);
    }
}

fn arithmetic(w: &mut Writer<'_>) {
    use BinaryOp::*;
    let ty = w.random.pick(&[Type::I64, Type::I64, Type::I32, Type::int(7)]);
    let [lhs, rhs] = [w.number(), w.number()].map(|number| cast(w, ConvertOp::Truncate, number, ty));
    let result = match w.random.below(12) {
        0 => w.b.binary(w.random.pick(&[SDiv, UDiv, SRem, URem]), lhs, rhs),
        1 => {
            let (wrapped, wraps) = w.b.overflow(w.random.pick(OverflowOp::ALL), lhs, rhs);
            w.b.select(wraps, lhs, wrapped)
        }
        _ => w.b.binary(w.random.pick(&[Add, Sub, Mul, Xor, Or, Shl, AShr, RotateLeft, UMin]), lhs, rhs),
    };
    let extension = w.random.pick(&[ConvertOp::SignExtend, ConvertOp::ZeroExtend]);
    let number = cast(w, extension, result, Type::I64);
    w.assign(number);
}

fn cast(w: &mut Writer<'_>, op: ConvertOp, value: Value, to: Type) -> Value {
    if w.b.ty(value) == to { value } else { w.b.convert(op, value, to) }
}
