//! Loaded modules and their functions.

mod link;
mod problems;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sedge_isa::ptx::syntax::{Constant, Span};
use sedge_isa::ptx::{Error, Space, Type, WARP_SIZE};

pub use self::link::{Linker, imports, load};
use super::instruction::{Argument, Instruction, Special, header};
use super::meanings::format::Format;
use super::operation::Style;
use super::report::{Location, SourceLine};
use super::steps::Step;
use super::translation::Translator;

#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    origin: Arc<Origin>,
    functions: Vec<Function>,
    /// Each also has the index of its function, if it is one.
    symbols: FxHashMap<String, (Symbol, Option<usize>)>,
    problems: Vec<Error>,
    /// The generic addresses of its variables, until it is unloaded.
    variables: parking_lot::Mutex<Vec<u64>>,
}

/// What a report needs of a module.
pub struct Origin {
    pub text: String,
    files: FxHashMap<u32, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// It is generic.
    pub address: u64,
    pub bytes: u64,
    /// A function has none.
    pub space: Option<Space>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub bytes: u32,
    pub align: u32,
    /// An array, which is how a struct is passed, has none.
    pub scalar: Option<Type>,
}

/// A kernel or a device function.
#[derive(Clone)]
pub struct Function(pub(super) Arc<Definition>);

pub struct Definition {
    pub name: String,
    pub address: u64,
    pub is_kernel: bool,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
    pub largest_block: Option<[u32; 3]>,
    pub required_block: Option<[u32; 3]>,
    /// Of the shared variables that it declares or names.
    pub shared_bytes: u64,
    /// One that it can reach.
    pub problem: Option<Error>,
    pub origin: Arc<Origin>,
    pub body: Body,
    /// Each is made when the function first runs that way.
    pub warp_steps: OnceLock<Box<[Step<WARP_SIZE>]>>,
    pub lone_steps: OnceLock<Box<[Step<1>]>>,
    pub translator: Option<Arc<dyn Translator>>,
}

pub struct Body {
    /// The last is an unguarded return.
    pub instructions: Vec<Instruction>,
    pub layout: Layout,
}

pub struct Layout {
    pub rows: u32,
    pub local_bytes: u32,
    pub local_align: u32,
    /// A device function's.
    pub parameters: Vec<Formal>,
    pub results: Vec<Formal>,
    /// A kernel's, in the parameter space.
    pub parameter_offsets: Vec<u32>,
    pub specials: Vec<(Special, u32)>,
    /// In the order of their rows.
    pub registers: Vec<Register>,
}

impl Default for Layout {
    fn default() -> Layout {
        let (local_bytes, parameters, results, parameter_offsets, specials, registers) = Default::default();
        Layout {
            rows: header::ROWS,
            local_bytes,
            local_align: 1,
            parameters,
            results,
            parameter_offsets,
            specials,
            registers,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Formal {
    pub rows: Argument,
    /// Its offset among the local variables, if the function takes its address.
    pub home: Option<u32>,
}

pub struct Register {
    pub row: u32,
    pub ty: Type,
    pub name: Span,
}

/// What a name with a fixed address stands for. The address is within its own space.
#[derive(Clone, Copy)]
pub struct Binding {
    pub address: u64,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    Variable { space: Space, element: Type },
    Function,
}

impl Binding {
    pub fn space(self) -> Option<Space> {
        match self.target {
            Target::Variable { space, .. } => Some(space),
            Target::Function => None,
        }
    }
}

impl Module {
    /// What could not be decoded or resolved, in the order of the text. A kernel that can reach one is refused.
    pub fn problems(&self) -> &[Error] {
        &self.0.problems
    }

    pub fn text(&self) -> &str {
        &self.0.origin.text
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.0.symbols.get(name).map(|&(symbol, _)| symbol)
    }

    /// All that it defines outside its functions, in no order.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, Symbol)> {
        self.0.symbols.iter().map(|(name, &(symbol, _))| (name.as_str(), symbol))
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        Some(&self.0.functions[self.0.symbols.get(name)?.1?])
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.0.functions.iter()
    }

    pub(super) fn take_variables(&self) -> Vec<u64> {
        std::mem::take(&mut self.0.variables.lock())
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Function {
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    pub fn is_kernel(&self) -> bool {
        self.0.is_kernel
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    pub fn results(&self) -> &[Parameter] {
        &self.0.results
    }
}

impl Definition {
    pub fn text(&self, span: Span) -> &str {
        &self.origin.text[span.range()]
    }

    pub fn location(&self, index: u32) -> Location {
        let Instruction { span, position, .. } = self.body.instructions[index as usize];
        let source = position.map(|position| {
            let file = self.origin.files.get(&position.file).cloned();
            let file = file.unwrap_or_else(|| format!("file {}", position.file));
            SourceLine { file, line: position.line, column: position.column }
        });
        Location {
            function: self.name.clone(),
            address: self.address,
            line: span.line,
            span: span.range(),
            source,
        }
    }
}

/// A literal as a value of a type. A float's bits are kept if the type is not a float's.
pub fn constant_bits(constant: Constant, ty: Type) -> u64 {
    let as_float = |value: f64| match ty {
        Type::F64 => value.to_bits(),
        _ => Format::of(ty).narrow(value, Style::default()).into(),
    };
    match constant {
        Constant::Integer(value) if ty == Type::Pred => (value != 0).into(),
        Constant::Integer(value) if matches!(ty, Type::F32 | Type::F64) => as_float(value as f64),
        Constant::Integer(value) => value as u64,
        Constant::Single(value) if ty.bits() == 32 || !ty.is_float() => value.to_bits().into(),
        Constant::Single(value) => as_float(value.into()),
        Constant::Double(value) if ty.bits() == 64 => value.to_bits(),
        Constant::Double(value) => as_float(value),
    }
}
