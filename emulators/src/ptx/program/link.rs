//! Loads a module: gives its names their addresses, fills its variables and decodes its functions.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_isa::ptx::syntax::{self, Initial, Linkage, Name, Span, Variable};
use sedge_isa::ptx::{Error, Space, parse};

use super::problems::Problems;
use super::{
    Binding, Body, Definition, Function, Loaded, Module, Origin, Parameter, Symbol, Target, constant_bits,
};
use crate::ptx::Device;
use crate::ptx::decode::decode;
use crate::ptx::instruction::Action;
use crate::ptx::memory::address::{self, window_of};

type Result<T> = std::result::Result<T, Error>;
type Resolve<'r> = dyn FnMut(&str) -> Option<u64> + 'r;

#[derive(Clone, Copy)]
struct Item<'a> {
    /// An import may have none.
    binding: Option<Binding>,
    number: usize,
    declaration: Declaration<'a>,
    is_defined: bool,
}

#[derive(Clone, Copy)]
enum Declaration<'a> {
    Variable(&'a Variable<'a>),
    Function(&'a syntax::Function<'a>),
}

pub struct Linker<'a, 'd> {
    device: &'d Device,
    text: &'a str,
    items: FxHashMap<&'a str, Item<'a>>,
    problems: Problems,
    /// The item whose names are being resolved, and how much shared memory it has named.
    user: usize,
    shared_bytes: u64,
    /// They are freed if the load fails.
    variables: Vec<u64>,
}

/// The names that a module declares and does not define.
pub fn imports(text: &str) -> Result<Vec<String>> {
    let module = parse(text)?;
    let mut seen: FxHashSet<_> =
        declarations(&module).filter(|each| each.is_defined()).map(|each| each.name().text).collect();
    seen.extend(module.aliases.iter().map(|(alias, _)| alias.text));
    let names = declarations(&module).map(|each| each.name().text).filter(|&name| seen.insert(name));
    Ok(names.map(str::to_owned).collect())
}

pub fn load(device: &Device, text: &str, resolve: &mut Resolve<'_>) -> Result<Module> {
    let module = parse(text)?;
    let (items, problems, user, shared_bytes, variables) = Default::default();
    let mut linker = Linker { device, text, items, problems, user, shared_bytes, variables };
    linker.bind_names(&module, resolve)?;
    for variable in module.variables.iter().filter(|variable| !variable.initialiser.is_empty()) {
        let Item { binding, number, declaration, .. } = linker.items[variable.name.text];
        if let Some(binding) = binding.filter(|_| declaration.name() == variable.name) {
            linker.user = number;
            linker.initialise(variable, binding)?;
        }
    }
    let mut bodies = Vec::new();
    for function in &module.functions {
        if let Some(statements) = &function.body {
            bodies.push((function, linker.body(function, statements)?, linker.shared_bytes));
        }
    }
    let origin = Origin { text: text.to_owned(), files: module.files.iter().cloned().collect() };
    Ok(linker.finish(Arc::new(origin), bodies))
}

fn declarations<'a>(module: &'a syntax::Module<'a>) -> impl Iterator<Item = Declaration<'a>> {
    module
        .variables
        .iter()
        .map(Declaration::Variable)
        .chain(module.functions.iter().map(Declaration::Function))
}

impl<'a> Declaration<'a> {
    fn name(self) -> Name<'a> {
        match self {
            Declaration::Variable(variable) => variable.name,
            Declaration::Function(function) => function.name,
        }
    }

    /// An external shared array is the launch's dynamic memory.
    fn is_defined(self) -> bool {
        match self {
            Declaration::Variable(variable) => {
                variable.linkage != Linkage::External || variable.space == Space::Shared
            }
            Declaration::Function(function) => function.body.is_some(),
        }
    }

    fn at(self, generic_address: u64) -> Binding {
        match self {
            Declaration::Variable(&Variable { space, ty: element, .. }) => Binding {
                address: generic_address.wrapping_sub(window_of(space)),
                target: Target::Variable { space, element },
            },
            Declaration::Function(_) => Binding { address: generic_address, target: Target::Function },
        }
    }
}

impl<'a> Linker<'a, '_> {
    fn bind_names(&mut self, module: &'a syntax::Module<'a>, resolve: &mut Resolve<'_>) -> Result<()> {
        for declaration in declarations(module).filter(|each| each.is_defined()) {
            let Name { text, span } = declaration.name();
            let address = match declaration {
                Declaration::Variable(variable) if is_dynamic(variable) && self.items.contains_key(text) => {
                    continue;
                }
                _ if self.items.contains_key(text) => {
                    return Err(span.error(format!("`{text}` is defined twice")));
                }
                Declaration::Variable(variable) => self.allocate(variable)?,
                Declaration::Function(_) => self.device.new_function_address(),
            };
            self.add_item(declaration, Some(address));
        }
        for &(alias, target) in &module.aliases {
            let item = self
                .items
                .get(target.text)
                .ok_or_else(|| target.span.error(format!("`{}` is not defined", target.text)))?;
            let item = *item;
            self.items.entry(alias.text).or_insert(item);
        }
        for declaration in declarations(module) {
            let name = declaration.name().text;
            if !self.items.contains_key(name) {
                self.add_item(declaration, resolve(name).or_else(|| self.device.service_address(name)));
            }
        }
        Ok(())
    }

    fn add_item(&mut self, declaration: Declaration<'a>, address: Option<u64>) {
        let (binding, number) = (address.map(|address| declaration.at(address)), self.problems.add_item());
        self.items.insert(
            declaration.name().text,
            Item { binding, number, declaration, is_defined: declaration.is_defined() },
        );
    }

    fn allocate(&mut self, variable: &Variable<'_>) -> Result<u64> {
        if is_dynamic(variable) {
            return Ok(address::slot_start(address::SHARED, address::DYNAMIC_SHARED_SLOT));
        }
        let Variable { name, space, bytes, align, .. } = *variable;
        let address = self.device.memory().define(name.text, space, bytes, align);
        let address = address.map_err(|error| {
            name.span.error(format!("`{}` does not fit in {space} memory: {error}", name.text))
        })?;
        self.variables.push(address);
        Ok(address)
    }

    fn initialise(&mut self, variable: &Variable<'a>, binding: Binding) -> Result<()> {
        let (start, size) = (binding.address.wrapping_add(window_of(variable.space)), variable.ty.bytes());
        let failure = |error| {
            variable.name.span.error(format!("`{}` cannot be initialised: {error}", variable.name.text))
        };
        let allocation = self.device.memory().find(start).map_err(failure)?;
        for (index, initial) in &variable.initialiser {
            match self.initial(initial, variable) {
                Ok(value) => {
                    let offset =
                        allocation.locate(start + u64::from(index * size), size.into()).map_err(failure)?;
                    allocation.write(offset, &u128::from(value).to_le_bytes()[..size as usize]);
                }
                Err(problem) => self.problems.add(self.user, problem),
            }
        }
        Ok(())
    }

    fn initial(&mut self, initial: &Initial<'a>, variable: &Variable<'_>) -> Result<u64> {
        match *initial {
            Initial::Constant(constant) => Ok(constant_bits(constant, variable.ty)),
            Initial::Address { name, is_generic, offset, mask } => {
                let binding = self
                    .refer(name)?
                    .ok_or_else(|| name.span.error(format!("`{}` is not declared", name.text)))?;
                let window = binding.space().filter(|_| is_generic).map_or(0, window_of);
                let (address, mask) = (
                    binding.address.wrapping_add(window).wrapping_add_signed(offset),
                    mask.unwrap_or(u64::MAX),
                );
                Ok((address & mask).unbounded_shr(mask.trailing_zeros()))
            }
        }
    }

    fn body(
        &mut self,
        function: &'a syntax::Function<'a>,
        statements: &'a [syntax::Statement<'a>],
    ) -> Result<Body> {
        (self.user, self.shared_bytes) = (self.items[function.name.text].number, 0);
        let body = decode(function, statements, self)?;
        for instruction in &body.instructions {
            if let Action::Unsupported(problem) = &instruction.action {
                self.problems.add(self.user, problem.clone());
            }
        }
        Ok(body)
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// Defines a variable that a function declares.
    pub fn define_inner(&mut self, variable: &'a Variable<'a>) -> Result<Binding> {
        let binding = Declaration::Variable(variable).at(self.allocate(variable)?);
        if variable.space == Space::Shared {
            self.shared_bytes += u64::from(variable.bytes);
        } else {
            self.initialise(variable, binding)?;
        }
        Ok(binding)
    }

    /// Looks up one of the module's names, and notes that the present item uses it.
    pub fn refer(&mut self, name: Name<'_>) -> Result<Option<Binding>> {
        let Some(item) = self.items.get(name.text) else { return Ok(None) };
        if self.problems.add_use(self.user, item.number)
            && let Declaration::Variable(&Variable { space: Space::Shared, bytes, .. }) = item.declaration
        {
            self.shared_bytes += u64::from(bytes);
        }
        item.binding
            .map(Some)
            .ok_or_else(|| name.span.error(format!("`{}` is declared, but nothing defines it", name.text)))
    }

    pub fn check_call(&self, name: Name<'_>, arguments: usize, results: usize) -> Result<()> {
        let reason = match self.items.get(name.text).map(|item| item.declaration) {
            Some(Declaration::Function(function)) if function.is_kernel => {
                "is a kernel, and cannot be called".to_owned()
            }
            Some(Declaration::Function(function)) if function.parameters.len() != arguments => {
                format!("takes {} arguments, but is given {arguments}", function.parameters.len())
            }
            Some(Declaration::Function(function)) if function.results.len() < results => {
                format!("has {} results, but {results} are taken", function.results.len())
            }
            Some(Declaration::Function(_)) => return Ok(()),
            _ => "is not a function".to_owned(),
        };
        Err(name.span.error(format!("`{}` {reason}", name.text)))
    }

    fn finish(mut self, origin: Arc<Origin>, bodies: Vec<(&syntax::Function<'_>, Body, u64)>) -> Module {
        let (problems, reached) = std::mem::take(&mut self.problems).spread();
        let (mut functions, mut indices) = (Vec::new(), FxHashMap::default());
        for (function, body, shared_bytes) in bodies {
            let item = self.items[function.name.text];
            indices.insert(item.number, functions.len());
            functions.push(Function(Arc::new(Definition {
                name: function.name.text.to_owned(),
                address: item.binding.expect("it is defined").address,
                is_kernel: function.is_kernel,
                parameters: function.parameters.iter().map(parameter).collect(),
                results: function.results.iter().map(parameter).collect(),
                largest_block: function.largest_block,
                required_block: function.required_block,
                shared_bytes,
                problem: reached[item.number].map(|index| problems[index].clone()),
                origin: origin.clone(),
                body,
                warp_steps: Default::default(),
                lone_steps: Default::default(),
                translator: self.device.translator.clone(),
            })));
        }
        let symbols = self.items.iter().filter(|(_, item)| item.is_defined).filter_map(|(&name, item)| {
            let bytes = if let Declaration::Variable(variable) = item.declaration {
                variable.bytes.into()
            } else {
                0
            };
            let space = item.binding?.space();
            let symbol = Symbol { address: item.binding?.address + space.map_or(0, window_of), bytes, space };
            Some((name.to_owned(), (symbol, indices.get(&item.number).copied())))
        });
        let (symbols, variables) = (symbols.collect(), std::mem::take(&mut self.variables).into());
        Module(Arc::new(Loaded { origin, functions, symbols, problems, variables }))
    }
}

impl Drop for Linker<'_, '_> {
    fn drop(&mut self) {
        self.variables.iter().for_each(|&address| self.device.memory().release(address));
    }
}

fn is_dynamic(variable: &Variable<'_>) -> bool {
    variable.space == Space::Shared && variable.linkage == Linkage::External
}

fn parameter(variable: &Variable<'_>) -> Parameter {
    let scalar = (!variable.is_array && variable.vector == 1).then_some(variable.ty);
    Parameter { name: variable.name.text.to_owned(), bytes: variable.bytes, align: variable.align, scalar }
}
