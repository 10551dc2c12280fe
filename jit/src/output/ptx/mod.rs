//! Writes a compiled module as PTX.
//!
//! PTX wants each name declared before it is used. So imports and prototypes come first, then the variables, each
//! after those that it points to, and last the functions.

mod data;
mod names;
mod variables;

use std::fmt::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::{Convention, Error, Linkage, Module, Signature, Symbol, SymbolData, SymbolKind, Type};
use sedge_isel::ptx::declaration;
use sedge_isel::{Callee, Environment, Machine, listing};

use self::data::{Place, Variable};
pub use self::names::Names;
use crate::Engine;
use crate::compile::{Compiled, Compilers};

const HEADER: &str = ".version 7.8\n.target sm_80\n.address_size 64\n\n";
/// PTX has no loader, so these kernels run the constructors and the destructors. Each is for one thread.
const START: &str = "sedge$start";
const FINISH: &str = "sedge$finish";

/// A module's text, and what each thing is called in it.
pub struct Assembly {
    pub text: String,
    pub names: Names,
    /// The line on which each function's definition begins, counted from 1.
    #[cfg_attr(not(feature = "internals"), expect(dead_code))]
    pub first_lines: FxHashMap<Callee, u32>,
}

pub fn compile(engine: &Engine, compilers: &Compilers, module: &Module) -> Result<Assembly, Error> {
    let compiled = compilers.compile(engine, module)?;
    let (names, variables) =
        (Names::new(module, &compiled), data::variables(module, &compiled.block_offsets())?);
    let stands_alone = compilers.environment == Environment::Object;
    let mut writer =
        Writer { out: HEADER.into(), module, names: &names, stands_alone, first_lines: FxHashMap::default() };
    writer.module(&compiled, &variables).expect("a string takes any text");
    Ok(Assembly { text: writer.out, first_lines: writer.first_lines, names })
}

struct Writer<'m> {
    out: String,
    module: &'m Module,
    names: &'m Names,
    /// If not, an engine loads it, which knows the aliases and runs the constructors itself.
    stands_alone: bool,
    first_lines: FxHashMap<Callee, u32>,
}

impl<'m> Writer<'m> {
    fn module(&mut self, compiled: &Compiled, variables: &[Variable]) -> fmt::Result {
        let module = self.module;
        let [constructors, destructors] = [&module.constructors, &module.destructors]
            .map(|list| if self.stands_alone { &list[..] } else { &[] });

        let in_code = compiled.functions.iter().flat_map(|(_, code)| &code.relocations).map(|it| it.target);
        let in_data = variables.iter().flat_map(|it| &it.pointers).filter_map(|(_, place)| place.base);
        let hooks = constructors.iter().chain(destructors).copied();
        let mut declared = FxHashSet::default();
        for callee in in_code.chain(in_data.chain(hooks).map(Callee::Symbol)) {
            let callee = self.without_alias(callee);
            if declared.insert(callee) {
                self.declare(callee)?;
            }
        }
        self.variables(variables)?;

        let mut line_count = self.out.lines().count();
        for (callee, code) in &compiled.functions {
            let seen = match *callee {
                Callee::Symbol(symbol) => module.symbols[symbol].linkage,
                _ => Linkage::Local,
            };
            let text = listing(Machine::Ptx, code, self.names.of(*callee), &|callee| self.mention(callee));
            write!(self.out, "\n{}{text}", linkage(seen))?;
            // A blank line comes before each.
            line_count += 1;
            self.first_lines.insert(*callee, line_count as u32 + 1);
            line_count += text.text.len();
        }
        if self.stands_alone {
            module.symbols.keys().try_for_each(|symbol| self.alias(symbol))?;
        }
        self.kernel_that_calls(START, constructors)?;
        self.kernel_that_calls(FINISH, destructors)
    }

    fn kernel_that_calls(&mut self, name: &str, functions: &[Symbol]) -> fmt::Result {
        if functions.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "\n.visible .entry {name}()\n{{")?;
        for &function in functions {
            writeln!(self.out, "    call.uni {}, ();", self.mention(Callee::Symbol(function)))?;
        }
        writeln!(self.out, "    ret;\n}}")
    }

    /// Declares anything but a variable that the module defines.
    fn declare(&mut self, callee: Callee) -> fmt::Result {
        let name = self.names.of(callee);
        match callee {
            Callee::Symbol(symbol) => {
                let declared = &self.module.symbols[symbol];
                let prefix = if declared.is_import() { ".extern " } else { linkage(declared.linkage) };
                self.prototype(prefix, name, self.module, declared)
            }
            Callee::Routine(routine) | Callee::Library(routine) => {
                let (module, own_name) = (routine.module(Machine::Ptx.layout()), routine.name());
                let declared = module.symbols.values().find(|it| *it.name == *own_name);
                let declared = declared.expect("a routine's module defines it");
                match (callee, &declared.kind) {
                    (_, SymbolKind::Data(_)) => self.import_variable(name, declared.space),
                    (Callee::Library(_), _) => self.prototype(".extern ", name, &module, declared),
                    _ => self.prototype("", name, &module, declared),
                }
            }
            Callee::PollHandler => unreachable!("only the host's code polls"),
            Callee::TrapHandler => {
                let code_and_position = Signature::new([Type::I32, Type::I32], []);
                writeln!(self.out, ".extern {};", declaration(name, &code_and_position))
            }
        }
    }

    fn prototype(&mut self, prefix: &str, name: &str, module: &Module, declared: &SymbolData) -> fmt::Result {
        match declared.kind {
            SymbolKind::Function { signature, .. } => {
                writeln!(self.out, "{prefix}{};", declaration(name, module.signature(signature)))
            }
            SymbolKind::Data(None) => self.import_variable(name, declared.space),
            SymbolKind::Data(Some(_)) | SymbolKind::Alias { .. } => Ok(()),
        }
    }

    /// PTX has aliases only for the start of a function that is neither weak nor a kernel.
    fn alias(&mut self, symbol: Symbol) -> fmt::Result {
        let declared = &self.module.symbols[symbol];
        if let SymbolKind::Alias { target, offset: 0 } = declared.kind
            && declared.linkage != Linkage::Local
            && self.module.symbols[target].linkage != Linkage::Weak
            && let Some(function) = self.module.definition(target)
            && function.signature.convention != Convention::Kernel
        {
            let name = self.name(symbol);
            writeln!(self.out, "\n{}{};", linkage(declared.linkage), declaration(name, function.signature))?;
            writeln!(self.out, ".alias {name}, {};", self.name(target))?;
        }
        Ok(())
    }

    fn name(&self, symbol: Symbol) -> &'m str {
        self.names.of(Callee::Symbol(symbol))
    }

    fn without_alias(&self, callee: Callee) -> Callee {
        match callee {
            Callee::Symbol(symbol) => Place::of(self.module, symbol).base.map_or(callee, Callee::Symbol),
            _ => callee,
        }
    }

    /// How code refers to something.
    fn mention(&self, callee: Callee) -> String {
        let name = self.names.of(self.without_alias(callee));
        let offset =
            if let Callee::Symbol(symbol) = callee { Place::of(self.module, symbol).offset } else { 0 };
        if offset == 0 { name.to_owned() } else { format!("{name}+{offset}") }
    }
}

fn linkage(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Local => "",
        Linkage::Global => ".visible ",
        Linkage::Weak => ".weak ",
    }
}
