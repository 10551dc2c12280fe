//! Builds functions with seeded random control flow, irreducible loops included, which always end.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_ir::builder::{Builder, Variable};
use sedge_ir::{BinaryOp, Block, Inst, IntCond, Module, Sig, SymbolKind, Type, Value};

use crate::symbol;

/// How many times one call of a function may go back to an earlier block.
const TURNS: u64 = 6;

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Random {
        let seed = [seed, 1, 2, 3].map(u64::to_le_bytes);
        Random(TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened()))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// Writes the body of one function that a module declares.
pub struct Writer<'w> {
    pub random: &'w mut Random,
    pub b: Builder,
    module: &'w mut Module,
    name: &'w str,
    /// Variables of the type `i64`.
    numbers: Vec<Variable>,
    position: u32,
}

impl<'w> Writer<'w> {
    /// The function's first two parameters are `i64`.
    pub fn new(random: &'w mut Random, module: &'w mut Module, name: &'w str) -> Writer<'w> {
        let mut b = Builder::new(module.signature(signature_of(module, name)));
        let starts = [b.param(0), b.param(1), b.int(Type::I64, 3), b.int(Type::I64, -5)];
        let numbers = starts.map(|start| b.declare_with(start)).to_vec();
        Writer { random, b, module, name, numbers, position: 0 }
    }

    /// Fills blocks with statements. `exit` ends the last one.
    pub fn write(mut self, mut statement: impl FnMut(&mut Self), exit: impl FnOnce(&mut Self)) {
        let turns = self.b.bits(Type::I64, TURNS);
        let turns = self.b.declare_with(turns);
        let blocks: Vec<Block> = (0..2 + self.random.below(7)).map(|_| self.b.add_block()).collect();
        self.b.jump(blocks[0]);
        for passed in 1..blocks.len() {
            self.b.enter(blocks[passed - 1]);
            for _ in 0..self.random.below(7) {
                self.position += 1;
                self.b.set_position(self.position);
                statement(&mut self);
            }
            self.end_block(&blocks[..passed], &blocks[passed..], turns);
        }
        self.b.enter(blocks[blocks.len() - 1]);
        exit(&mut self);

        let function = symbol(self.module, self.name);
        let SymbolKind::Function { body, .. } = &mut self.module.symbols[function].kind else {
            unreachable!()
        };
        *body = Some(Box::new(self.b.finish().unwrap()));
    }

    fn end_block(&mut self, earlier: &[Block], later: &[Block], turns: Variable) {
        let (next, far) = (later[0], self.random.pick(later));
        match self.random.below(5) {
            0 => self.b.jump(next),
            1 | 2 => {
                let cond = self.condition();
                self.b.branch(cond, far, next);
            }
            3 => {
                let (number, keys) = (self.number_below(4), [0, 2].map(|key| self.b.bits(Type::I64, key)));
                self.b.switch(number, next, keys.into_iter().zip([far, self.random.pick(later)]));
            }
            _ => {
                let (before, one) = (self.b.get(turns), self.b.bits(Type::I64, 1));
                let left = self.b.binary(BinaryOp::Sub, before, one);
                self.b.set(turns, left);
                let (has_turns, wants) = (self.b.int_compare(IntCond::SGt, left, one), self.condition());
                let cond = self.b.binary(BinaryOp::And, has_turns, wants);
                self.b.branch(cond, self.random.pick(earlier), next);
            }
        }
    }

    /// A variable's value, or a small constant.
    pub fn number(&mut self) -> Value {
        match self.random.below(4) {
            0 => self.b.int(Type::I64, self.random.pick(&[0, 1, 2, 7, -1, -8])),
            _ => self.b.get(self.random.pick(&self.numbers)),
        }
    }

    /// `limit` is a power of two.
    pub fn number_below(&mut self, limit: u64) -> Value {
        let (number, mask) = (self.number(), self.b.bits(Type::I64, limit - 1));
        self.b.binary(BinaryOp::And, number, mask)
    }

    pub fn condition(&mut self) -> Value {
        let (lhs, rhs) = (self.number(), self.number());
        self.b.int_compare(self.random.pick(IntCond::ALL), lhs, rhs)
    }

    pub fn assign(&mut self, number: Value) {
        self.b.set(self.random.pick(&self.numbers), number);
    }

    /// A number that depends on all the variables.
    pub fn digest(&mut self) -> Value {
        let factor = self.b.bits(Type::I64, 31);
        self.numbers.iter().fold(factor, |digest, &variable| {
            let (scaled, number) = (self.b.binary(BinaryOp::Mul, digest, factor), self.b.get(variable));
            self.b.binary(BinaryOp::Add, scaled, number)
        })
    }

    pub fn address_of(&mut self, name: &str) -> Value {
        self.b.symbol(symbol(self.module, name), 0)
    }

    pub fn call(&mut self, name: &str, args: &[Value]) -> Inst {
        let (callee, sig) = (self.address_of(name), signature_of(self.module, name));
        self.b.call(callee, sig, self.module.signature(sig), args)
    }

    pub fn call_for_value(&mut self, name: &str, args: &[Value]) -> Value {
        let call = self.call(name, args);
        self.b.function().result(call)
    }

    pub fn tail_call(&mut self, name: &str, args: &[Value]) {
        let (callee, sig) = (self.address_of(name), signature_of(self.module, name));
        self.b.tail_call(callee, sig, args);
    }
}

fn signature_of(module: &Module, name: &str) -> Sig {
    module.function_sig(symbol(module, name)).unwrap()
}
