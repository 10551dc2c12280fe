//! The IR through which Rust calls compiled code of any signature, and is called by it.
//!
//! Only the back end knows the calling convention. So each direction is a small IR function, which moves
//! values between [cells](crate::cells) and wherever the convention wants them. Whoever runs the code,
//! be it the host or an emulator, then deals only in calls that pass a few pointers.

use sedge_ir::builder::Builder;
use sedge_ir::{Access, Align, ConvertOp, DataLayout, InstData, Module, Param, Signature, SlotData};
use sedge_ir::{Symbol, SymbolData, SymbolKind, Type, Value};

use crate::cells::{self, Cell};
use crate::diagnostic::explain;
use crate::{Engine, Error, compile};

/// Enough for the `va_list` of any target.
const VA_LIST_CELLS: usize = 2;

/// A function under construction.
pub struct Bridge {
    pub builder: Builder,
    module: Module,
    cell_align: Align,
    /// The address of each symbol after the function's own.
    imports: Vec<usize>,
}

/// A verified module that defines such a function.
pub struct Bridged {
    pub module: Module,
    imports: Vec<usize>,
}

impl Bridged {
    /// The function is the module's first symbol.
    pub fn function() -> Symbol {
        Symbol::from_u32(0)
    }

    pub fn address_of(&self, import: Symbol) -> usize {
        self.imports[import.as_u32() as usize - 1]
    }
}

/// A function of one pointer. It loads the arguments from the cells there, calls, and stores the results.
pub fn adapter(
    engine: &Engine,
    name: &str,
    signature: &Signature,
    cell_align: Align,
    callee: usize,
) -> Result<Bridged, Error> {
    let mut bridge = Bridge::new(&format!("{name}.adapter"), &Signature::new([Type::PTR], []), cell_align);
    let cells = bridge.builder.param(0);
    let args = bridge.load(&signature.params, cells);
    let results = bridge.call(callee, signature, &args);
    bridge.store(&results, &signature.results, cells);
    bridge.builder.ret(&[]);
    bridge.finish(engine)
}

/// A function of this signature. It stores its arguments to cells, has `call_host` pass those on, and loads
/// its results from there. If it is variadic, a `va_list` follows the cells.
pub fn thunk(
    engine: &Engine,
    name: &str,
    signature: &Signature,
    cell_align: Align,
    call_host: impl FnOnce(&mut Bridge, Value),
) -> Result<Bridged, Error> {
    let mut bridge = Bridge::new(&format!("{name}.thunk"), signature, cell_align);
    let count = cells::count(signature);
    let spare = if signature.variadic_after.is_some() { VA_LIST_CELLS } else { 0 };
    let slot = SlotData { element: Type::I128, count: (count + spare).max(1) as u32, align: cell_align };
    let cells = bridge.builder.slot(slot);
    let args: Vec<_> = (0..signature.params.len()).map(|index| bridge.builder.param(index)).collect();
    bridge.store(&args, &signature.params, cells);
    if signature.variadic_after.is_some() {
        let list = bridge.cell(cells, count);
        bridge.builder.append(InstData::VaStart { list }, &[]);
    }
    call_host(&mut bridge, cells);
    let results = bridge.load(&signature.results, cells);
    bridge.builder.ret(&results);
    bridge.finish(engine)
}

impl Bridge {
    fn new(name: &str, signature: &Signature, cell_align: Align) -> Bridge {
        let (module, imports) = Default::default();
        let mut bridge = Bridge { builder: Builder::new(signature), module, cell_align, imports };
        bridge.declare(name, signature);
        bridge
    }

    pub fn call(&mut self, address: usize, signature: &Signature, args: &[Value]) -> Vec<Value> {
        let callee = self.declare(&format!("import {}", self.imports.len()), signature);
        self.imports.push(address);
        let callee = self.builder.symbol(callee, 0);
        let call = self.builder.call(callee, self.module.intern(signature), signature, args);
        self.builder.function().results(call).collect()
    }

    fn load(&mut self, params: &[Param], cells: Value) -> Vec<Value> {
        let load = |(ty, first): (Type, usize)| {
            let address = self.cell(cells, first);
            let value =
                self.builder.load(DataLayout::LITTLE_64.resolve(ty), address, Access::plain(self.cell_align));
            if ty.is_pointer() { self.builder.convert(ConvertOp::IntToPointer, value, ty) } else { value }
        };
        cells::placed(params).map(load).collect()
    }

    fn store(&mut self, values: &[Value], params: &[Param], cells: Value) {
        for (&(mut value), (ty, first)) in values.iter().zip(cells::placed(params)) {
            if ty.is_pointer() {
                value =
                    self.builder.convert(ConvertOp::PointerToInt, value, DataLayout::LITTLE_64.resolve(ty));
            }
            let address = self.cell(cells, first);
            self.builder.store(value, address, Access::plain(self.cell_align));
        }
    }

    fn cell(&mut self, cells: Value, index: usize) -> Value {
        self.builder.pointer_offset(cells, (index * size_of::<Cell>()) as i32)
    }

    fn declare(&mut self, name: &str, signature: &Signature) -> Symbol {
        let kind = SymbolKind::Function { signature: self.module.intern(signature), body: None };
        self.module.symbols.push(SymbolData::global(name, kind))
    }

    fn finish(self, engine: &Engine) -> Result<Bridged, Error> {
        let Bridge { builder, mut module, imports, .. } = self;
        if let SymbolKind::Function { body, .. } = &mut module.symbols[Bridged::function()].kind {
            *body = Some(Box::new(builder.finish().map_err(|fault| explain(fault, None))?));
        }
        // The signature is the embedder's, and nothing has checked it yet.
        compile::verify(engine, &module).map_err(|fault| explain(fault, None))?;
        Ok(Bridged { module, imports })
    }
}
