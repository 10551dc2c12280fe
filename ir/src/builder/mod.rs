//! Builds a function one instruction at a time, with mutable variables that become SSA values.
//!
//! The builder infers result types and checks next to nothing, so that its calls nest. It does not panic
//! on misuse: a misused variable or block is an error of [`Builder::finish`], and the verifier finds the rest.

mod frontier;
mod instructions;
mod ssa;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{Block, Constant, Error, Function, Inst, InstData, Origin, Signature, SlotData, Symbol};
use crate::{Type, Value};
use ssa::{Mention, MentionKind};

/// A mutable variable. It holds zero until it is set.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

#[derive(Clone, Copy, Debug)]
struct VariableData {
    ty: Type,
    /// The block that mentioned the variable last, and the value that it had there.
    latest: Option<(Block, Value)>,
}

#[derive(Clone, Debug)]
pub struct Builder {
    function: Function,
    block: Block,
    origin: Origin,
    variables: PrimaryMap<Variable, VariableData>,
    mentions: Vec<Mention>,
    first_error: Option<Error>,
}

impl Builder {
    /// Starts in the entry block, which has the signature's parameters.
    pub fn new(signature: &Signature) -> Builder {
        let mut function = Function::with_room();
        let block = function.add_block();
        for param in &signature.params {
            function.add_param(block, param.ty);
        }
        Builder {
            function,
            block,
            origin: Origin::default(),
            variables: PrimaryMap::new(),
            mentions: Vec::new(),
            first_error: None,
        }
    }

    /// Turns the variables into block parameters. The result has yet to be verified.
    pub fn finish(mut self) -> Result<Function, Error> {
        if let Some(error) = self.first_error {
            return Err(error);
        }
        if !self.mentions.is_empty() {
            let types = self.variables.values().map(|variable| variable.ty).collect();
            ssa::resolve(&mut self.function, &types, self.mentions);
        }
        Ok(self.function)
    }

    /// Makes [`Builder::finish`] fail, unless an earlier error already does.
    pub fn fail(&mut self, cause: impl Into<String>) {
        self.first_error.get_or_insert_with(|| Error::at_origin(self.origin, cause));
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    /// The type of a value, or [`Type::UNIT`] if it is not one of this function's.
    pub fn ty(&self, value: Value) -> Type {
        self.function.values.get(value).map_or(Type::UNIT, |data| data.ty)
    }

    /// One of the function's parameters.
    pub fn param(&mut self, index: usize) -> Value {
        let params = self.function.params(Function::ENTRY);
        match params.get(index) {
            Some(&param) => param,
            None => self.missing(format!("there is no parameter {index}: the function has {}", params.len())),
        }
    }

    /// Gives the instructions that follow the embedder's own position. Zero means none.
    pub fn set_position(&mut self, position: u32) {
        self.origin.position = position;
    }

    /// Gives the instructions that follow a position and a place in some text.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    pub fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        if self.check_block(block) { self.function.add_param(block, ty) } else { self.unspecified(ty) }
    }

    /// Adds the instructions that follow to the end of `block`. Blocks may be filled in any order.
    pub fn enter(&mut self, block: Block) {
        if self.check_block(block) {
            self.block = block;
        }
    }

    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether the current block has its terminator.
    pub fn is_terminated(&self) -> bool {
        self.function.terminator(self.block).is_some()
    }

    /// Adds any instruction, with a result of each given type.
    pub fn append(&mut self, data: InstData, results: &[Type]) -> Inst {
        let inst = self.function.append(self.block, data, results, self.origin);
        if data.is_terminator() {
            let stray = self.function.edges(inst).find(|edge| !self.has_block(edge.block));
            if let Some(edge) = stray {
                self.check_block(edge.block);
            }
        }
        inst
    }

    /// Adds any instruction that has one result.
    pub fn append_value(&mut self, data: InstData, ty: Type) -> Value {
        let inst = self.append(data, &[ty]);
        self.function.result(inst)
    }

    fn has_block(&self, block: Block) -> bool {
        block.index() < self.function.block_count()
    }

    fn check_block(&mut self, block: Block) -> bool {
        if !self.has_block(block) {
            self.fail(format!("{block} belongs to another function"));
        }
        self.has_block(block)
    }

    /// Fails, and gives a stand-in for the value that was asked for.
    fn missing(&mut self, cause: String) -> Value {
        self.fail(cause);
        self.unspecified(Type::I1)
    }
}

/// Variables.
impl Builder {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.variables.push(VariableData { ty, latest: None })
    }

    /// Declares a variable of the value's type, and sets it.
    pub fn declare_with(&mut self, value: Value) -> Variable {
        let variable = self.declare(self.ty(value));
        self.set(variable, value);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        match self.variables.get(variable) {
            None => self.missing(format!("{variable} belongs to another function")),
            Some(&VariableData { latest: Some((block, value)), .. }) if block == self.block => value,
            Some(&VariableData { ty, .. }) => {
                let placeholder = self.function.add_placeholder(ty);
                self.mention(MentionKind::Get, variable, placeholder);
                placeholder
            }
        }
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        let Some(&VariableData { ty, latest }) = self.variables.get(variable) else {
            return self.fail(format!("{variable} belongs to another function"));
        };
        let found = self.ty(value);
        if found != ty {
            self.fail(format!("a variable of type {ty} is set to a value of type {found}"));
        } else if self.is_terminated() {
            self.fail(format!("a variable is set after the end of {}", self.block));
        } else if latest != Some((self.block, value)) {
            self.mention(MentionKind::Set, variable, value);
        }
    }

    fn mention(&mut self, kind: MentionKind, variable: Variable, value: Value) {
        self.variables[variable].latest = Some((self.block, value));
        self.mentions.push(Mention { kind, variable, value, block: self.block });
    }
}

/// Constants.
impl Builder {
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.function.add_constant(ty, constant)
    }

    /// An integer, sign-extended or truncated to its type. A vector has it in every lane.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        if !ty.is_int() {
            return self.missing(format!("{ty} is not an integer type"));
        }
        let sign = (value >> (i128::BITS - 1)) as u64;
        let words = [value as u64, (value >> u64::BITS) as u64].into_iter().chain(std::iter::repeat(sign));
        let scalar = int_constant(&mut self.function, ty.element(), words);
        fill_lanes(&mut self.function, ty, scalar)
    }

    /// An integer, a float or a pointer by its bits, zero-extended. A vector has them in every lane.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        bits_constant(&mut self.function, ty, bits)
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.bits(Type::F32, value.to_bits().into())
    }

    pub fn f64(&mut self, value: f64) -> Value {
        self.bits(Type::F64, value.to_bits())
    }

    /// A vector of scalar constants.
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        let element = lanes.first().map_or(Type::UNIT, |&lane| self.ty(lane));
        let ty = self.vector_type(element, lanes.len());
        let list = self.function.add_list(lanes);
        self.constant(ty, Constant::Vector(list))
    }

    pub fn unspecified(&mut self, ty: Type) -> Value {
        self.constant(ty, Constant::Unspecified)
    }

    pub fn symbol(&mut self, symbol: Symbol, offset: i32) -> Value {
        self.constant(Type::PTR, Constant::Symbol { symbol, offset })
    }

    /// Adds a stack slot, and gives its address.
    pub fn slot(&mut self, data: SlotData) -> Value {
        let slot = self.function.slots.push(data);
        self.constant(Type::PTR, Constant::Slot(slot))
    }

    fn vector_type(&mut self, element: Type, lanes: usize) -> Type {
        u32::try_from(lanes).ok().and_then(|lanes| element.checked_by(lanes)).unwrap_or_else(|| {
            self.fail(format!("there is no vector of {lanes} lanes of {element}"));
            element
        })
    }
}

/// A scalar integer from its words, low one first, truncated or zero-extended to its type.
pub fn int_constant(function: &mut Function, ty: Type, words: impl Iterator<Item = u64>) -> Value {
    let width = ty.bits();
    let words = words.chain(std::iter::repeat(0)).zip((0..width).step_by(u64::BITS as usize));
    let words: smallvec::SmallVec<[u64; 2]> =
        words.map(|(word, start)| word & (u64::MAX >> (start + u64::BITS).saturating_sub(width))).collect();
    let constant = match words[1..].iter().all(|&word| word == 0) {
        true => Constant::Bits(words[0]),
        false => Constant::Wide(function.wide_ints.push(words[..].into())),
    };
    function.add_constant(ty, constant)
}

fn bits_constant(function: &mut Function, ty: Type, bits: u64) -> Value {
    let scalar = function.add_constant(ty.element(), Constant::Bits(bits));
    fill_lanes(function, ty, scalar)
}

/// The constant of type `ty` that has `scalar` in every lane.
pub(crate) fn fill_lanes(function: &mut Function, ty: Type, scalar: Value) -> Value {
    if !ty.is_vector() {
        return scalar;
    }
    let lanes = function.add_list(&vec![scalar; ty.lanes() as usize]);
    function.add_constant(ty, Constant::Vector(lanes))
}
