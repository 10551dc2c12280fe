//! Puts a compiled module into executable memory.

use rustc_hash::FxHashMap;
use sedge_ir::{Address, Data, DataItem, DataLayout, Module, Symbol, SymbolKind};
use sedge_isel::{Callee, Code, FrameShape, RelocationKind};
use sedge_runtime::{Contents, FrameRule, Image, Linker, Place, Reach, Referent, Section, symbols};

use crate::compile::{BlockOffsets, Compiled};
use crate::diagnostic::{Text, explain};
use crate::{Engine, Error};

/// A module in memory, with the address of each of its symbols.
pub struct Linked {
    pub image: Image,
    symbols: Vec<Referent>,
}

impl Linked {
    /// Compiles and links a verified module. `import` gives the address of each symbol that it lacks.
    pub fn new(
        engine: &Engine,
        module: &Module,
        text: Option<&Text>,
        import: impl FnMut(Symbol) -> Result<usize, Error>,
    ) -> Result<Linked, Error> {
        let compilers = engine.compilers()?;
        let mut linker = Linker::default();
        let mut plan = Plan::new(module, compilers.machine.layout(), &mut linker, import)?;
        let compiled = compilers.compile(engine, module).map_err(|fault| explain(fault, text))?;
        plan.add_code(&compiled, &mut linker);
        let image = linker.finish(|contents| plan.write(contents)).map_err(Error::from_link)?;
        Ok(Linked { image, symbols: plan.symbols })
    }

    pub fn address(&self, symbol: Symbol) -> usize {
        match self.symbols[symbol.as_u32() as usize] {
            Referent::Inside(place) => self.image.address(place),
            Referent::Outside(address) => address,
        }
    }
}

fn frame_rule(shape: FrameShape) -> FrameRule {
    match shape {
        FrameShape::Linked => FrameRule::Linked,
        FrameShape::Unknown => unreachable!("a host's frames can be walked"),
        FrameShape::Fixed { return_address, frame_pointer } => {
            FrameRule::Fixed { return_address, frame_pointer }
        }
    }
}

/// Where everything goes.
struct Plan<'a> {
    module: &'a Module,
    layout: DataLayout,
    symbols: Vec<Referent>,
    data: Vec<(Place, &'a Data)>,
    code: FxHashMap<Callee, (Place, &'a Code)>,
    blocks: BlockOffsets,
}

impl<'a> Plan<'a> {
    /// Places the data and finds the imports.
    fn new(
        module: &'a Module,
        layout: DataLayout,
        linker: &mut Linker,
        mut import: impl FnMut(Symbol) -> Result<usize, Error>,
    ) -> Result<Plan<'a>, Error> {
        let symbols = vec![Referent::Outside(0); module.symbols.len()];
        let (data, code, blocks) = Default::default();
        let mut plan = Plan { module, layout, symbols, data, code, blocks };
        for (symbol, declared) in &module.symbols {
            if declared.is_import() {
                plan.define(symbol, Referent::Outside(import(symbol)?));
            } else if let SymbolKind::Data(Some(data)) = &declared.kind {
                let section = if data.mutable { Section::Variables } else { Section::Constants };
                // Empty data still has an address of its own.
                let place = linker.reserve(section, data.size(layout).max(1), data.align.bytes());
                plan.define(symbol, Referent::Inside(place));
                plan.data.push((place, data));
            }
        }
        Ok(plan)
    }

    fn add_code(&mut self, compiled: &'a Compiled, linker: &mut Linker) {
        self.blocks = compiled.block_offsets();
        for (callee, code) in &compiled.functions {
            let place = linker.reserve_function(code.bytes.len(), code.align.bytes(), frame_rule(code.frame));
            self.code.insert(*callee, (place, code));
            if let Callee::Symbol(symbol) = *callee {
                self.define(symbol, Referent::Inside(place));
            }
        }
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Alias { target, offset } = declared.kind {
                self.define(symbol, self.place_of(Address::Symbol { symbol: target, offset }));
            }
        }
        for (callee, code) in &compiled.functions {
            let (start, _) = self.code[callee];
            for relocation in &code.relocations {
                let reach = match relocation.kind {
                    RelocationKind::Relative32 => Reach::Itself,
                    RelocationKind::Call32 => Reach::Call,
                    RelocationKind::Indirect32 => Reach::Word,
                    RelocationKind::Elf(_) | RelocationKind::Name => {
                        unreachable!("a host's code is relative")
                    }
                };
                let field = start.plus(relocation.offset.into());
                linker.refer(field, reach, self.referent(relocation.target), relocation.addend);
            }
        }
    }

    fn write(&self, contents: &mut Contents) {
        for &(place, code) in self.code.values() {
            contents.bytes(place, code.bytes.len()).copy_from_slice(&code.bytes);
        }
        for &(start, data) in &self.data {
            data.write_constants(self.layout, contents.bytes(start, data.size(self.layout) as usize));
            for (offset, item) in data.placed_items(self.layout) {
                let address = |address| contents.address(self.place_of(address));
                let word = match *item {
                    DataItem::Pointer(target) => address(target),
                    DataItem::Difference { to, from, .. } => address(to).wrapping_sub(address(from)),
                    DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => continue,
                };
                let field = contents.bytes(start.plus(offset as i64), item.size(self.layout) as usize);
                self.layout.byte_order.write(word as u64, field);
            }
        }
    }

    fn define(&mut self, symbol: Symbol, referent: Referent) {
        self.symbols[symbol.as_u32() as usize] = referent;
    }

    fn referent(&self, callee: Callee) -> Referent {
        match callee {
            Callee::Symbol(symbol) => self.symbols[symbol.as_u32() as usize],
            Callee::Routine(_) => Referent::Inside(self.code[&callee].0),
            Callee::TrapHandler => Referent::Outside(sedge_runtime::trap_handler_address()),
            Callee::PollHandler => Referent::Outside(sedge_runtime::poll_handler_address()),
            Callee::Library(routine) => {
                let name = routine.c_name().expect("C has it");
                let address = symbols::linked(name).or_else(|| Some(symbols::math(name)?.address));
                Referent::Outside(address.expect("every library function is linked in"))
            }
        }
    }

    fn place_of(&self, address: Address) -> Referent {
        let (symbol, offset) = self.blocks.resolve(address);
        match self.referent(Callee::Symbol(symbol)) {
            Referent::Inside(place) => Referent::Inside(place.plus(offset)),
            Referent::Outside(address) => Referent::Outside(address.wrapping_add_signed(offset as isize)),
        }
    }
}
