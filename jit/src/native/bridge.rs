//! Calls of any signature between Rust and compiled code.
//!
//! Only the back end knows the calling convention. So each direction is a small IR function, which moves
//! values between [cells](crate::cells) and wherever the convention wants them.

use sedge_ir::builder::Builder;
use sedge_ir::{Access, Align, IntCond, Linkage, Module, Param, Signature, SlotData, Symbol};
use sedge_ir::{SymbolData, SymbolKind, TrapCode, Type, Value};
use sedge_runtime::{Arguments, Image, Slot, Stop};

use super::Linked;
use crate::callable::Closure;
use crate::cells::{self, Cell};
use crate::diagnostic::explain;
use crate::{Engine, Error, compile};

const CELL_ALIGN: Align = Align::dividing(align_of::<Cell>() as u64);

/// Lets Rust call a function: it loads the arguments from cells, and stores the results there.
pub struct Adapter {
    entry: Slot,
    _image: Image,
}

impl Adapter {
    pub fn new(engine: &Engine, name: &str, signature: &Signature, callee: usize) -> Result<Adapter, Error> {
        let own_signature = Signature::new([Type::PTR], []);
        let mut bridge = Bridge::new(&own_signature);
        let cells = bridge.builder.param(0);
        let args = bridge.load(&signature.params, cells);
        let results = bridge.call(name, callee, signature, &args);
        bridge.store(&results, &signature.results, cells);
        bridge.builder.ret(&[]);

        let (_image, address) = bridge.link(engine, name, &own_signature)?;
        let entry = Slot::new(name);
        entry.set(address);
        Ok(Adapter { entry, _image })
    }

    /// # Safety
    /// The cells must be enough for the signature, and the callee sound to call with what they hold.
    pub unsafe fn call(&self, cells: &mut [Cell]) -> Result<(), Error> {
        let mut arguments = Arguments::default();
        arguments.integers[0] = cells.as_mut_ptr().expose_provenance() as u64;
        // SAFETY: the adapter takes one pointer, and the caller promises the rest.
        unsafe { self.entry.call(&arguments) }.map(drop).map_err(|stop| Error::from_stop(*stop))
    }
}

/// Lets compiled code call a closure: it stores the arguments to cells, and loads the results from there.
pub struct Thunk {
    pub address: usize,
    _image: Image,
}

impl Thunk {
    /// The thunk works while the closure is neither moved nor dropped.
    pub fn new(
        engine: &Engine,
        name: &str,
        signature: &Signature,
        closure: &Closure,
    ) -> Result<Thunk, Error> {
        let mut bridge = Bridge::new(signature);
        let count = cells::count(signature).max(1) as u32;
        let cells = bridge.builder.slot(SlotData { element: Type::I128, count, align: CELL_ALIGN });
        let args: Vec<_> = (0..signature.params.len()).map(|index| bridge.builder.param(index)).collect();
        bridge.store(&args, &signature.params, cells);

        let closure = bridge.builder.bits(Type::PTR, std::ptr::from_ref(closure).expose_provenance() as u64);
        let count = bridge.builder.bits(Type::I32, count.into());
        let run_signature = Signature::new([Type::PTR, Type::PTR, Type::I32], [Type::PTR]);
        let run = run_closure as *const () as usize;
        let stop = bridge.call("run_closure", run, &run_signature, &[closure, cells, count])[0];
        bridge.raise_unless_null(stop);

        let results = bridge.load(&signature.results, cells);
        bridge.builder.ret(&results);
        let (_image, address) = bridge.link(engine, name, signature)?;
        Ok(Thunk { address, _image })
    }
}

/// # Safety
/// `cells` must point to `count` cells that nothing else uses.
unsafe extern "C" fn run_closure(closure: &Closure, cells: *mut Cell, count: u32) -> Option<Box<Stop>> {
    // SAFETY: the caller promises it.
    closure.run_caught(unsafe { std::slice::from_raw_parts_mut(cells, count as usize) }).err().map(Box::new)
}

/// A function under construction, with the addresses of its imports in their order.
struct Bridge {
    builder: Builder,
    module: Module,
    imports: Vec<usize>,
}

impl Bridge {
    fn new(signature: &Signature) -> Bridge {
        Bridge { builder: Builder::new(signature), module: Module::default(), imports: Vec::new() }
    }

    fn load(&mut self, params: &[Param], cells: Value) -> Vec<Value> {
        let load = |(ty, first)| {
            let address = self.cell(cells, first);
            self.builder.load(ty, address, Access::plain(CELL_ALIGN))
        };
        cells::placed(params).map(load).collect()
    }

    fn store(&mut self, values: &[Value], params: &[Param], cells: Value) {
        for (&value, (_, first)) in values.iter().zip(cells::placed(params)) {
            let address = self.cell(cells, first);
            self.builder.store(value, address, Access::plain(CELL_ALIGN));
        }
    }

    fn cell(&mut self, cells: Value, index: usize) -> Value {
        self.builder.pointer_offset(cells, (index * size_of::<Cell>()) as i32)
    }

    fn call(&mut self, name: &str, address: usize, signature: &Signature, args: &[Value]) -> Vec<Value> {
        let sig = self.module.intern(signature);
        let callee = add_symbol(&mut self.module, name, SymbolKind::Function { signature: sig, body: None });
        self.imports.push(address);
        let callee = self.builder.symbol(callee, 0);
        let call = self.builder.call(callee, sig, signature, args);
        self.builder.function().results(call).collect()
    }

    fn raise_unless_null(&mut self, stop: Value) {
        let (failed, succeeded) = (self.builder.add_block(), self.builder.add_block());
        let null = self.builder.bits(Type::PTR, 0);
        let is_null = self.builder.int_compare(IntCond::Eq, stop, null);
        self.builder.branch(is_null, succeeded, failed);
        self.builder.enter(failed);
        self.call("raise", sedge_runtime::raise_address(), &Signature::new([Type::PTR], []), &[stop]);
        self.builder.trap(TrapCode::Unreachable);
        self.builder.enter(succeeded);
    }

    fn link(self, engine: &Engine, name: &str, signature: &Signature) -> Result<(Image, usize), Error> {
        let Bridge { builder, mut module, imports } = self;
        let body = Some(Box::new(builder.finish().map_err(|fault| explain(fault, None))?));
        let kind = SymbolKind::Function { signature: module.intern(signature), body };
        let function = add_symbol(&mut module, &format!("{name}.bridge"), kind);
        // The signature is the embedder's, and nothing has checked it yet.
        compile::verify(engine, &module).map_err(|fault| explain(fault, None))?;
        let linked = Linked::new(engine, &module, None, |import| Ok(imports[import.as_u32() as usize]))?;
        let address = linked.address(function);
        Ok((linked.image, address))
    }
}

fn add_symbol(module: &mut Module, name: &str, kind: SymbolKind) -> Symbol {
    module.symbols.push(SymbolData { name: name.into(), linkage: Linkage::Global, kind, text_offset: 0 })
}
