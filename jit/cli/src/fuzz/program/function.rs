//! One function's entry and exits, and what its statements share.

use sedge_ir::builder::{Builder, Variable};
use sedge_ir::{Access, Align, Block, Function, InstData, Module, Param, Signature, SlotData, Symbol};
use sedge_ir::{Type, Value, space};

use super::addresses::{Counter, Need, Object};
use super::calls::{self, Callee};
use super::style::Style;
use super::{Globals, MEMORY_ALIGN, MEMORY_BYTES};
use crate::fuzz::dice::Dice;

/// With more, all stay live to the end, even those that are never set.
const FEW_VARIABLES: usize = 3;
const VA_LIST: SlotData = SlotData { element: Type::I64, count: 4, align: Align::dividing(8) };

pub struct Writer<'w> {
    pub dice: &'w mut Dice,
    pub style: &'w Style,
    pub module: &'w mut Module,
    pub globals: &'w mut Globals,
    pub callees: &'w [Callee],
    pub symbol: Symbol,
    /// As it is called.
    pub signature: &'w Signature,
    pub b: Builder,
    /// There is at least one, and none is a pointer.
    pub variables: Vec<(Variable, Type)>,
    /// Values that dominate the place being written.
    pub known: Vec<Value>,
    /// The global memory and the table, and then the others.
    pub objects: Vec<Object>,
    pub counters: Vec<Counter>,
    /// The latches and the exits of the loops that are being written.
    pub ways_out: Vec<Block>,
    /// How many more operations on a word there may be.
    pub budget: u32,
    /// Of the expression being written.
    pub depth: u32,
    /// Of the statement being written.
    pub nesting: u32,
    pub last_constant: i128,
}

impl Writer<'_> {
    pub fn write(mut self) -> Function {
        self.add_global_objects();
        self.take_parameters();
        for _ in self.variables.len() as u32..self.dice.between(1..=self.style.variables) {
            let ty = self.dice.pick(&self.style.types);
            let value = if self.dice.one_in(3) { self.value(ty) } else { self.load(ty) };
            self.add_variable(value);
        }
        while self.dice.below(30) < self.budget.min(12) {
            self.add_slot();
        }
        let starts: Vec<_> = self.variables.iter().map(|&(variable, _)| self.b.get(variable)).collect();
        self.statement();
        while self.budget > 0 {
            self.statement();
        }
        let is_large = self.variables.len() > FEW_VARIABLES;
        for ((variable, _), start) in self.variables.clone().into_iter().zip(starts) {
            let value = self.b.get(variable);
            if value != start || is_large {
                self.observe(value);
            }
        }
        self.finish();
        self.b.finish().expect("the generator uses its builder rightly")
    }

    fn add_global_objects(&mut self) {
        for (symbol, is_writable) in [(self.globals.memory, true), (self.globals.table, false)] {
            let (start, size, align) = (self.b.symbol(symbol, 0), MEMORY_BYTES, MEMORY_ALIGN);
            self.objects.push(Object { start, size, align, is_writable, space: space::GLOBAL });
        }
    }

    pub fn memory(&self) -> Object {
        self.objects[0]
    }

    pub fn table(&self) -> Object {
        self.objects[1]
    }

    fn take_parameters(&mut self) {
        let params = &self.signature.params;
        let (named, extra) =
            params.split_at(self.signature.variadic_after.map_or(params.len(), |it| it as usize));
        for (index, &param) in named.iter().enumerate() {
            let value = self.b.param(index);
            self.receive(param, value);
        }
        if extra.is_empty() {
            return;
        }
        let mut list = self.b.slot(VA_LIST);
        self.b.append(InstData::VaStart { list }, &[]);
        for &param in extra {
            if self.dice.one_in(8) {
                let copy = self.b.slot(VA_LIST);
                self.b.append(InstData::VaCopy { destination: copy, source: list }, &[]);
                list = copy;
            }
            let value = self.b.append_value(InstData::VaArg { list }, param.ty);
            self.receive(param, value);
        }
    }

    fn receive(&mut self, param: Param, value: Value) {
        if !param.ty.is_pointer() {
            return self.add_variable(value);
        }
        let Need { size, align, .. } = calls::pointee(param);
        self.objects
            .extend([Object { start: value, size, align, is_writable: true, space: space::GENERIC }; 2]);
    }

    fn add_variable(&mut self, value: Value) {
        self.variables.push((self.b.declare_with(value), self.b.ty(value)));
    }

    /// Stores a value where nothing else does, so that it is compared.
    pub fn observe(&mut self, value: Value) {
        let size = self.b.ty(value).bytes();
        let align = Align::dividing(size.next_power_of_two().into()).min(MEMORY_ALIGN);
        let offset = self.globals.observed_bytes.next_multiple_of(align.bytes());
        self.globals.observed_bytes = offset + size;
        let address = self.b.symbol(self.globals.observed, offset as i32);
        self.b.store(value, address, Access::plain(align));
    }

    /// Leaves the function.
    pub fn finish(&mut self) {
        if self.dice.one_in(4) || !self.try_tail_call() {
            let results: Vec<_> = self.signature.results.iter().map(|result| self.value(result.ty)).collect();
            self.b.ret(&results);
        }
    }
}
