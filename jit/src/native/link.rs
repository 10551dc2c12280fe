//! Puts compiled modules into executable memory.

use rustc_hash::FxHashMap;
use sedge_ir::{Address, Data, DataItem, DataLayout, Module, Symbol, SymbolKind};
use sedge_isel::{Callee, Code};
use sedge_runtime::{Contents, Handlers, Linker, Place, Reach, Reference, Referent, Section, symbols};
use smallvec::SmallVec;

use super::Resident;
use super::describe::Mapped;
use super::relocations::meaning;
use super::tools;
use crate::compile::{BlockOffsets, Compiled, link_name};
use crate::diagnostic::{Text, explain};
use crate::{Engine, Error};

/// A function of an image.
pub struct Placed<'a> {
    pub name: String,
    pub file: &'a str,
    /// From the start of the image.
    pub offset: usize,
    pub code: &'a Code,
}

/// One for each part, of which there is seldom a second.
type Each<T> = SmallVec<[T; 1]>;

/// A verified module that is to be linked.
pub struct Part<'a> {
    pub module: &'a Module,
    pub text: Option<&'a Text>,
    /// What its positions are lines of, unless that goes by the name of the text.
    pub source_file: Option<&'a str>,
    /// Whether it is Sedge's own, and so is left out of backtraces.
    pub is_bridge: bool,
}

impl Part<'_> {
    pub fn new(module: &Module) -> Part<'_> {
        Part { module, text: None, source_file: None, is_bridge: false }
    }
}

/// Modules in memory, with the address of each of their symbols.
pub struct Linked {
    resident: Resident,
    addresses: Each<Vec<usize>>,
}

impl Linked {
    /// Compiles and links a module. `import` gives the address of each symbol that it lacks.
    pub fn new(
        engine: &Engine,
        part: Part<'_>,
        import: impl Fn(Symbol) -> Result<usize, Error>,
    ) -> Result<Linked, Error> {
        Linked::together(engine, &[part], |_, symbol| import(symbol), |_, _| None)
    }

    /// The same for several modules. A call of an import goes straight to the first symbol of the module that
    /// `member` names, if it names one.
    pub fn together(
        engine: &Engine,
        parts: &[Part<'_>],
        import: impl Fn(usize, Symbol) -> Result<usize, Error>,
        member: impl Fn(usize, Symbol) -> Option<usize>,
    ) -> Result<Linked, Error> {
        let compilers = engine.compilers()?;
        let layout = compilers.machine.layout();
        let mut compiled = Each::new();
        for part in parts {
            let explained = |fault| explain(fault, part.text);
            let mapped = Mapped::new(part, layout).map_err(explained)?;
            let code = compilers.compile(engine, &mapped.module).map_err(explained)?;
            compiled.push((mapped, code));
        }

        let (mut linker, mut plans) = (Linker::for_tools(engine.0.options.tools), Each::new());
        for (index, (mapped, compiled)) in compiled.iter().enumerate() {
            let mut plan = Plan::new(&mapped.module, layout);
            // A member needs a stub only if its address is taken, which the relocations tell.
            let address =
                |symbol| if member(index, symbol).is_some() { Ok(0) } else { import(index, symbol) };
            plan.place_data(&mut linker, address)?;
            plan.place_code(mapped, compiled, &mut linker);
            plans.push(plan);
        }
        for (index, plan) in plans.iter().enumerate() {
            plan.refer(&mut linker, |symbol, reach| match member(index, symbol) {
                Some(other) if reach == Reach::Call => Ok(Some(plans[other].symbols[0])),
                Some(_) => import(index, symbol).map(|address| Some(Referent::Outside(address))),
                None => Ok(None),
            })?;
        }

        let mut addresses = Each::new();
        let image =
            linker.finish(|contents| addresses = plans.iter().map(|plan| plan.write(contents)).collect());
        let image = image.map_err(Error::from_link)?;
        tools::describe_image(
            engine,
            &image,
            parts.iter().zip(&plans).flat_map(|(part, plan)| plan.placed(part)),
        )?;
        Ok(Linked { resident: Resident::new(engine, image, parts[0].is_bridge)?, addresses })
    }

    pub fn address(&self, symbol: Symbol) -> usize {
        self.address_in(0, symbol)
    }

    pub fn address_in(&self, part: usize, symbol: Symbol) -> usize {
        self.addresses[part][symbol.as_u32() as usize]
    }

    pub fn into_resident(self) -> Resident {
        self.resident
    }
}

/// Where everything of one module goes.
struct Plan<'a> {
    module: &'a Module,
    layout: DataLayout,
    symbols: Vec<Referent>,
    data: Vec<(Place, &'a Data)>,
    code: Each<(Callee, Place, &'a Code)>,
    routines: FxHashMap<Callee, Place>,
    blocks: BlockOffsets,
}

impl<'a> Plan<'a> {
    fn new(module: &'a Module, layout: DataLayout) -> Plan<'a> {
        let symbols = vec![Referent::Outside(0); module.symbols.len()];
        let (data, code, routines, blocks) = Default::default();
        Plan { module, layout, symbols, data, code, routines, blocks }
    }

    /// Also finds the imports.
    fn place_data(
        &mut self,
        linker: &mut Linker,
        import: impl Fn(Symbol) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        for (symbol, declared) in &self.module.symbols {
            if declared.is_import() {
                self.define(symbol, Referent::Outside(import(symbol)?));
            } else if let SymbolKind::Data(Some(data)) = &declared.kind {
                let section = if data.mutable { Section::Variables } else { Section::Constants };
                // Empty data still has an address of its own.
                let place = linker.reserve(section, data.size(self.layout).max(1), data.align.bytes());
                self.define(symbol, Referent::Inside(place));
                self.data.push((place, data));
            }
        }
        Ok(())
    }

    fn place_code(&mut self, mapped: &Mapped<'_>, compiled: &'a Compiled, linker: &mut Linker) {
        self.blocks = compiled.block_offsets();
        for (callee, code) in &compiled.functions {
            let (size, references) = (code.bytes.len(), code.relocations.len());
            let place =
                linker.reserve_function(size, code.align.bytes(), references, mapped.describe(*callee, code));
            self.code.push((*callee, place, code));
            match *callee {
                Callee::Symbol(symbol) => self.define(symbol, Referent::Inside(place)),
                routine => _ = self.routines.insert(routine, place),
            }
        }
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Alias { target, offset } = declared.kind {
                self.define(symbol, self.place_of(Address::Symbol { symbol: target, offset }));
            }
        }
    }

    /// `redirect` may have a reference to a symbol lead elsewhere.
    fn refer(
        &self,
        linker: &mut Linker,
        redirect: impl Fn(Symbol, Reach) -> Result<Option<Referent>, Error>,
    ) -> Result<(), Error> {
        for (_, start, code) in &self.code {
            for relocation in &code.relocations {
                let (field, reach) = meaning(relocation.kind);
                let referent = match relocation.target {
                    Callee::Symbol(symbol)
                        if self.module.symbols[symbol].is_import()
                            && let Some(other) = redirect(symbol, reach)? =>
                    {
                        other
                    }
                    callee => self.referent(callee),
                };
                let place = start.plus(relocation.offset.into());
                linker.refer(Reference { place, field, reach, referent, addend: relocation.addend });
            }
        }
        Ok(())
    }

    /// Gives the address of each symbol.
    fn write(&self, contents: &mut Contents) -> Vec<usize> {
        for &(_, place, code) in &self.code {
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
        self.symbols.iter().map(|&referent| contents.address(referent)).collect()
    }

    fn placed(&self, part: &Part<'a>) -> impl Iterator<Item = Placed<'a>> {
        let file = part.source_file.or(part.text.map(|text| &*text.name)).unwrap_or_default();
        self.code.iter().map(move |&(callee, place, code)| Placed {
            name: link_name(self.module, callee),
            file,
            offset: place.offset(),
            code,
        })
    }

    fn define(&mut self, symbol: Symbol, referent: Referent) {
        self.symbols[symbol.as_u32() as usize] = referent;
    }

    fn referent(&self, callee: Callee) -> Referent {
        match callee {
            Callee::Symbol(symbol) => self.symbols[symbol.as_u32() as usize],
            Callee::Routine(_) => Referent::Inside(self.routines[&callee]),
            Callee::TrapHandler => Referent::Outside(Handlers::trap()),
            Callee::PollHandler => Referent::Outside(Handlers::poll()),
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
