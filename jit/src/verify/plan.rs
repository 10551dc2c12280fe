//! The calls that a module is verified by.

use std::sync::Arc;

use sedge_ir::text::symbol_name;
use sedge_ir::{
    Address, Align, Convention, Data, DataItem, Definition, Linkage, Module, Symbol, SymbolData, SymbolKind,
    Type, space,
};

use crate::cells::{self, Cells};
use crate::{Error, Source, Val};

const SAMPLES_PER_FUNCTION: usize = 16;
/// What each pointer of a sample call points to.
const SCRATCH_BYTES: usize = 256;
const DATA_ALIGN: Align = Align::dividing(16);

pub struct Plan {
    /// The module, with the data that the arguments point to.
    pub source: Source,
    pub calls: Vec<Call>,
    /// What is compared after each call.
    pub variables: Vec<(Symbol, u64)>,
}

pub struct Call {
    pub function: Symbol,
    pub role: Role,
    /// The arguments, but for the pointers.
    numbers: Cells,
    /// What each pointer points to.
    pointees: Vec<Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A constructor, or `main`.
    Program,
    /// It can be left out.
    Sample,
    Destructor,
}

impl Plan {
    pub fn new(source: &Source) -> Result<Plan, Error> {
        let mut module = Module::clone(&source.module);
        let hooks = |list: &[Symbol], role| -> Vec<_> {
            let call = |&function| Call { function, role, numbers: Cells::new(), pointees: Vec::new() };
            list.iter().map(call).collect()
        };
        let mut calls = hooks(&module.constructors, Role::Program);
        if source.module.definitions().any(|definition| definition.name == "main") {
            calls.push(main_call(&mut module, source.main()?.symbol));
        } else {
            let mut sampler = Sampler { module: &mut module, state: 0, scratch: Vec::new() };
            for definition in source.module.definitions().filter(|&it| can_sample(&source.module, it)) {
                // So that functions meet different values, and each the same ones whatever else the module has.
                sampler.state =
                    definition.name.bytes().fold(0, |state, byte| next_state(state ^ u64::from(byte)));
                let count = if definition.signature.params.is_empty() { 1 } else { SAMPLES_PER_FUNCTION };
                calls.extend((0..count).map(|round| sampler.call(definition, round < count / 2)));
            }
        }
        calls.extend(hooks(&module.destructors, Role::Destructor));

        let layout = source.engine.target().layout();
        let variable = |(symbol, declared): (Symbol, &SymbolData)| match &declared.kind {
            SymbolKind::Data(Some(data)) if data.mutable && declared.space != space::SHARED => {
                Some((symbol, data.size(layout)))
            }
            _ => None,
        };
        let variables = module.symbols.iter().filter_map(variable).collect();
        let mut source = source.clone();
        source.module = Arc::new(module);
        Ok(Plan { source, calls, variables })
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        &self.source.module.symbols[symbol].name
    }

    pub fn signature(&self, call: &Call) -> &sedge_ir::Signature {
        self.source.module.definition(call.function).expect("the module defines it").signature
    }

    pub fn arguments(&self, call: &Call, address: impl Fn(Symbol) -> u64) -> Cells {
        let (signature, mut cells) = (self.signature(call), call.numbers.clone());
        cells.resize(cells::count(signature), 0);
        let pointers = cells::placed(&signature.params).filter(|(ty, _)| ty.is_pointer());
        pointers
            .zip(&call.pointees)
            .for_each(|((_, first), &pointee)| cells[first] = address(pointee).into());
        cells
    }

    /// As in `@f(1, @scratch.0)`.
    pub fn describe(&self, call: &Call) -> String {
        let mut pointees = call.pointees.iter().map(|&pointee| symbol_name(self.name(pointee)).to_string());
        let show = |value: &Val| match value {
            Val::Ptr(_) => pointees.next().unwrap_or_default(),
            number => number.to_string(),
        };
        let values = Val::read_all(&self.signature(call).params, &self.arguments(call, |_| 0));
        let arguments: Vec<_> = values.iter().map(show).collect();
        format!("{}({})", symbol_name(self.name(call.function)), arguments.join(", "))
    }
}

fn main_call(module: &mut Module, main: Symbol) -> Call {
    let null = DataItem::Scalar { ty: Type::PTR, bits: 0 };
    let name = add_data(module, "argv.0", vec![DataItem::Bytes(b"main\0".as_slice().into())]);
    let argv = add_data(
        module,
        "argv",
        vec![DataItem::Pointer(Address::Symbol { symbol: name, offset: 0 }), null.clone()],
    );
    let environment = add_data(module, "environment", vec![null]);
    Call {
        function: main,
        role: Role::Program,
        numbers: Cells::from_slice(&[1]),
        pointees: vec![argv, environment],
    }
}

fn add_data(module: &mut Module, name: &str, items: Vec<DataItem>) -> Symbol {
    let mut name = name.to_owned();
    while module.symbols.values().any(|declared| *declared.name == name) {
        name.push('_');
    }
    let kind = SymbolKind::Data(Some(Data { items, align: DATA_ALIGN, mutable: true }));
    module.symbols.push(SymbolData { linkage: Linkage::Local, ..SymbolData::global(&name, kind) })
}

fn can_sample(module: &Module, definition: Definition) -> bool {
    let takes_other_pointers =
        definition.signature.params.iter().any(|it| it.ty.is_pointer() && it.ty != Type::PTR);
    module.symbols[definition.symbol].linkage != Linkage::Local
        && definition.signature.variadic_after.is_none()
        && definition.signature.convention != Convention::Kernel
        && !takes_other_pointers
}

/// Makes up arguments, the same ones each time.
struct Sampler<'m> {
    module: &'m mut Module,
    state: u64,
    scratch: Vec<Symbol>,
}

impl Sampler<'_> {
    /// Small numbers also serve as counts and indices. The others are edge cases, or random bits.
    fn call(&mut self, definition: Definition, is_small: bool) -> Call {
        let (mut numbers, mut pointees) = (cells::for_call(definition.signature), Vec::new());
        for (ty, first) in cells::placed(&definition.signature.params) {
            if ty.is_pointer() {
                pointees.push(self.scratch(pointees.len()));
                continue;
            }
            for lane in 0..ty.lanes() {
                let width = ty.element_bits();
                let bytes =
                    if ty.is_float() { self.float(width, is_small) } else { self.integer(width, is_small) };
                cells::write(&mut numbers[first..], lane * width, width, &bytes);
            }
        }
        Call { function: definition.symbol, role: Role::Sample, numbers, pointees }
    }

    fn scratch(&mut self, index: usize) -> Symbol {
        if index == self.scratch.len() {
            let items = vec![DataItem::Bytes(self.bytes(SCRATCH_BYTES).into())];
            self.scratch.push(add_data(self.module, &format!("scratch.{index}"), items));
        }
        self.scratch[index]
    }

    fn integer(&mut self, width: u32, is_small: bool) -> Vec<u8> {
        let (size, sign) = (width.div_ceil(u8::BITS) as usize, 1 << ((width - 1) % u8::BITS));
        let (fill, low, high) = match is_small {
            true => (0, self.choose(&[0, 1, 2, 3, 4, 5, 7, 8, 13]), 0),
            // -1, the least, the greatest, and zero.
            false if self.choose(&[false, true]) => {
                self.choose(&[(0xff, 0, 0), (0, 0, sign), (0xff, 0, sign), (0, 0, 0)])
            }
            false => return self.bytes(size),
        };
        let mut bytes = vec![fill; size];
        bytes[0] ^= low;
        bytes[size - 1] ^= high;
        bytes
    }

    fn float(&mut self, width: u32, is_small: bool) -> Vec<u8> {
        let number = match is_small {
            true => self.choose(&[1.0, -1.5, 0.1, 2.5, 3.0, -7.75, 100.0]),
            false if self.choose(&[false, true]) => self.choose(&[
                0.0,
                -0.0,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
                1e-42,
                1e-310,
                4e9,
                -3e38,
            ]),
            false => return self.bytes((width / u8::BITS) as usize),
        };
        if width == u32::BITS { (number as f32).to_le_bytes().into() } else { number.to_le_bytes().into() }
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.byte()).collect()
    }

    fn byte(&mut self) -> u8 {
        self.state = next_state(self.state);
        self.state.to_be_bytes()[0]
    }
}

/// Knuth's linear congruential generator, whose high bits are the good ones.
fn next_state(state: u64) -> u64 {
    state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407)
}
