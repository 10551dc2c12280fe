//! Signatures of every kind, and calls and tail calls by them.

use sedge_ir::{Address, Align, Convention, InstData, Param, Passing, Signature, Symbol, Type, Value};

use super::addresses::Need;
use super::function::Writer;
use super::style::{self, Style};
use crate::fuzz::dice::Dice;

/// What a pointer parameter points to, unless that is a struct by value.
pub const POINTEE: Need = Need { size: 16, align: Align::dividing(4), writes: true };
/// The least that any target has. A tail call passes no struct that needs more.
const STACK_ALIGN: Align = Align::dividing(4);
const MOST_RESULTS: u32 = 6;

#[derive(Clone)]
pub struct Callee {
    pub symbol: Symbol,
    /// As it is called, and so with the extra arguments that a variadic one reads.
    pub signature: Signature,
}

/// The entry takes only what `sedge verify` can make up. Some signatures allow a tail call of an earlier function.
pub fn signature(dice: &mut Dice, style: &Style, earlier: &[Callee], is_entry: bool) -> Signature {
    let model = earlier.last().filter(|_| dice.one_in(2)).map(|callee| &callee.signature);
    if let Some(model) = model.filter(|it| it.convention == Convention::C && !is_entry) {
        return model.clone();
    }
    let most = if !is_entry && dice.one_in(3) { style.variables.max(20) } else { style.variables.min(6) };
    let mut params: Vec<_> = (0..dice.between(1..=most)).map(|_| number(dice, style)).collect();
    let most = dice.pick(&[1, 1, 2, MOST_RESULTS]).min(style.variables);
    let results = (0..dice.between(0..=most)).map(|_| number(dice, style)).collect();
    let (results, convention) = match model {
        Some(model) if model.convention == Convention::Tail => (model.results.clone(), Convention::Tail),
        _ if !is_entry && dice.one_in(4) => (results, Convention::Tail),
        _ => (results, Convention::C),
    };
    if dice.one_in(3) {
        params.push(Param::new(Type::PTR));
    }
    let mut signature = Signature { params, results, convention, variadic_after: None };
    if !is_entry {
        add_rare_parameters(dice, &mut signature);
    }
    signature
}

fn number(dice: &mut Dice, style: &Style) -> Param {
    let ty = if dice.one_in(8) { style::scalar_type(dice) } else { dice.pick(&style.types) };
    let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < u64::BITS;
    let passings = [Passing::Plain, Passing::Plain, Passing::SignExtended, Passing::ZeroExtended];
    Param { ty, passing: if is_narrow { dice.pick(&passings) } else { Passing::Plain } }
}

fn add_rare_parameters(dice: &mut Dice, signature: &mut Signature) {
    let pointer = |passing| Param { ty: Type::PTR, passing };
    while dice.one_in(4) {
        let align = Align::dividing(1 << dice.below(5));
        let align = if signature.convention == Convention::Tail { align.min(STACK_ALIGN) } else { align };
        let most = dice.pick(&[8, 24, 100]);
        let size = dice.between(1..=most).next_multiple_of(align.bytes());
        let place = dice.between(0..=signature.params.len() as u32) as usize;
        signature.params.insert(place, pointer(Passing::ByValue { size, align }));
    }
    if dice.one_in(8) {
        signature.params.insert(0, pointer(Passing::StructReturn));
    }
    if signature.convention == Convention::C && dice.one_in(5) {
        signature.variadic_after = Some(signature.params.len() as u32);
        let extra =
            (0..dice.below(12)).map(|_| Param::new(dice.pick(&[Type::I32, Type::I64, Type::F64, Type::PTR])));
        signature.params.extend(extra);
    }
}

impl Writer<'_> {
    pub fn call(&mut self) {
        let callee = &self.callees[self.dice.below(self.callees.len() as u32) as usize];
        for result in self.invoke(callee, false) {
            if !self.dice.one_in(4) {
                self.observe(result);
            }
            self.known.push(result);
        }
    }

    /// Ends the block with a tail call, or with a call that may become one, if some function allows that.
    pub fn try_tail_call(&mut self) -> bool {
        let allows = |Callee { signature, .. }: &&Callee| match signature.convention {
            Convention::Tail => {
                self.signature.convention == Convention::Tail && signature.results == self.signature.results
            }
            // The extra arguments of a variadic function are not its own to replace.
            _ => signature == self.signature && signature.variadic_after.is_none(),
        };
        if self.signature.params.iter().any(|&param| pointee(param).align > STACK_ALIGN) {
            return false;
        }
        let Some(callee) = self.callees.iter().rfind(allows) else { return false };
        if self.dice.one_in(3) {
            let results = self.invoke(callee, true);
            self.b.ret(&results);
        } else {
            let (args, address) = (self.arguments(callee, true), self.callee_address(callee));
            self.b.tail_call(address, self.module.intern(&callee.signature), &args);
        }
        true
    }

    fn invoke(&mut self, callee: &Callee, may_tail: bool) -> Vec<Value> {
        let (args, address) = (self.arguments(callee, may_tail), self.callee_address(callee));
        let call = self.b.call(address, self.module.intern(&callee.signature), &callee.signature, &args);
        if let InstData::Call { hints, .. } = self.b.function_mut().inst_mut(call) {
            (hints.may_tail, hints.cold) = (may_tail, self.dice.one_in(5));
        }
        self.b.function().results(call).collect()
    }

    fn callee_address(&mut self, &Callee { symbol, .. }: &Callee) -> Value {
        let direct = self.b.symbol(symbol, 0);
        match self.dice.below(8) {
            0 => self.through_memory(direct),
            1 => self.through_data(Address::Symbol { symbol, offset: 0 }),
            _ => direct,
        }
    }

    fn arguments(&mut self, callee: &Callee, frees_frame: bool) -> Vec<Value> {
        let argument = |param: &Param| match param.passing {
            _ if !param.ty.is_pointer() && self.dice.one_in(4) => self.value_or_constant(param.ty),
            _ if !param.ty.is_pointer() => self.leaf(param.ty),
            _ if frees_frame => self.address_in(self.memory(), pointee(*param)),
            _ => self.address(pointee(*param)),
        };
        callee.signature.params.iter().map(argument).collect()
    }
}

pub fn pointee(param: Param) -> Need {
    match param.passing {
        Passing::ByValue { size, align } => Need { size, align, writes: false },
        _ => POINTEE,
    }
}
