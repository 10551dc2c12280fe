//! The functions that clang and LLVM call for an atomic access on a target that has no instruction for it.
//!
//! Each is the IR's own atomic instruction, so it agrees with the code that Sedge compiles. All are sequentially
//! consistent, whatever order is asked for. Those with a size in their name take values. The others take the size
//! first and each value by its address, and trap unless the size is 1, 2, 4 or 8.

use sedge_ir::builder::Builder;
use sedge_ir::{Access, Align, AtomicOp, Module, Ordering, Passing, Signature, TrapCode, Type, Value};

const SIZES: [u8; 4] = [1, 2, 4, 8];
const ORDER: Type = Type::I32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Fetch(AtomicOp),
}

const OPERATIONS: [(&str, Operation); 10] = [
    ("load", Operation::Load),
    ("store", Operation::Store),
    ("exchange", Operation::Exchange),
    ("compare_exchange", Operation::CompareExchange),
    ("fetch_add", Operation::Fetch(AtomicOp::Add)),
    ("fetch_sub", Operation::Fetch(AtomicOp::Sub)),
    ("fetch_and", Operation::Fetch(AtomicOp::And)),
    ("fetch_nand", Operation::Fetch(AtomicOp::Nand)),
    ("fetch_or", Operation::Fetch(AtomicOp::Or)),
    ("fetch_xor", Operation::Fetch(AtomicOp::Xor)),
];

/// One of the `__atomic_*` functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AtomicFunction {
    operation: Operation,
    /// `None` if the size is an argument.
    bytes: Option<u8>,
}

impl AtomicFunction {
    pub(super) fn all() -> impl Iterator<Item = AtomicFunction> {
        OPERATIONS.into_iter().flat_map(|(_, operation)| {
            let any_size = (!matches!(operation, Operation::Fetch(_))).then_some(None);
            SIZES.map(Some).into_iter().chain(any_size).map(move |bytes| AtomicFunction { operation, bytes })
        })
    }

    pub(super) fn name(self) -> String {
        let (name, _) = OPERATIONS.iter().find(|(_, it)| *it == self.operation).expect("each is listed");
        match self.bytes {
            Some(bytes) => format!("__atomic_{name}_{bytes}"),
            None => format!("__atomic_{name}"),
        }
    }

    pub(super) fn module(self, size_type: Type) -> Module {
        let signature = match self.bytes {
            Some(bytes) => self.signature_by_value(integer(bytes)),
            None => self.signature_by_address(size_type),
        };
        let mut b = Builder::new(&signature);
        match self.bytes {
            Some(bytes) => self.perform(&mut b, bytes),
            None => self.choose_size(&mut b),
        }
        super::one_function(&self.name(), &signature, b)
    }

    fn signature_by_value(self, ty: Type) -> Signature {
        extend_result(match self.operation {
            Operation::Load => Signature::new([Type::PTR, ORDER], [ty]),
            Operation::Store => Signature::new([Type::PTR, ty, ORDER], []),
            Operation::Exchange | Operation::Fetch(_) => Signature::new([Type::PTR, ty, ORDER], [ty]),
            Operation::CompareExchange => {
                Signature::new([Type::PTR, Type::PTR, ty, ORDER, ORDER], [Type::I1])
            }
        })
    }

    fn signature_by_address(self, size: Type) -> Signature {
        const PTR: Type = Type::PTR;
        extend_result(match self.operation {
            Operation::Load | Operation::Store => Signature::new([size, PTR, PTR, ORDER], []),
            Operation::Exchange | Operation::Fetch(_) => Signature::new([size, PTR, PTR, PTR, ORDER], []),
            Operation::CompareExchange => Signature::new([size, PTR, PTR, PTR, ORDER, ORDER], [Type::I1]),
        })
    }

    fn choose_size(self, b: &mut Builder) {
        let (size, other, cases) = (b.param(0), b.add_block(), SIZES.map(|bytes| (bytes, b.add_block())));
        let keyed = cases.map(|(bytes, block)| (b.int(b.ty(size), bytes.into()), block));
        b.switch(size, other, keyed);
        for (bytes, block) in cases {
            b.enter(block);
            self.perform(b, bytes);
        }
        b.enter(other);
        b.trap(TrapCode::Unreachable);
    }

    fn perform(self, b: &mut Builder, bytes: u8) {
        let (ty, by_address, ordering) = (integer(bytes), self.bytes.is_none(), Ordering::Sequential);
        let atomic = Access { ordering: Some(ordering), ..Access::plain(Align::dividing(bytes.into())) };
        let mut arguments = Arguments { ty, by_address, taken: by_address.into() };
        let address = arguments.next(b);
        match self.operation {
            Operation::Load => {
                let found = b.load(ty, address, atomic);
                arguments.give(b, found);
            }
            Operation::Store => {
                let value = arguments.value(b);
                b.store(value, address, atomic);
                b.ret(&[]);
            }
            Operation::Exchange => arguments.update(b, AtomicOp::Exchange, address),
            Operation::Fetch(op) => arguments.update(b, op, address),
            Operation::CompareExchange => {
                let (expectation, value) = (arguments.next(b), arguments.value(b));
                let (expected, failed, done) =
                    (b.load(ty, expectation, UNALIGNED), b.add_block(), b.add_block());
                let (found, has_stored) = b.compare_exchange(address, expected, value, ordering);
                b.branch(has_stored, done, failed);
                // After a success, the expected value may belong to another thread.
                b.enter(failed);
                b.store(found, expectation, UNALIGNED);
                b.jump(done);
                b.enter(done);
                b.ret(&[has_stored]);
            }
        }
    }
}

/// A small struct may be less aligned than an integer of its size.
const UNALIGNED: Access = Access::plain(Align::BYTE);

/// Takes a function's arguments in order.
struct Arguments {
    ty: Type,
    by_address: bool,
    taken: usize,
}

impl Arguments {
    fn next(&mut self, b: &mut Builder) -> Value {
        self.taken += 1;
        b.param(self.taken - 1)
    }

    fn value(&mut self, b: &mut Builder) -> Value {
        let argument = self.next(b);
        if self.by_address { b.load(self.ty, argument, UNALIGNED) } else { argument }
    }

    fn update(&mut self, b: &mut Builder, op: AtomicOp, address: Value) {
        let value = self.value(b);
        let found = b.atomic_update(op, address, value, Ordering::Sequential);
        self.give(b, found);
    }

    fn give(&mut self, b: &mut Builder, result: Value) {
        if self.by_address {
            let destination = self.next(b);
            b.store(result, destination, UNALIGNED);
            b.ret(&[]);
        } else {
            b.ret(&[result]);
        }
    }
}

fn integer(bytes: u8) -> Type {
    Type::int(u32::from(bytes) * u8::BITS)
}

fn extend_result(mut signature: Signature) -> Signature {
    for result in signature.results.iter_mut().filter(|result| result.ty.bits() < i32::BITS) {
        result.passing = Passing::ZeroExtended;
    }
    signature
}
