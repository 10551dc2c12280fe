//! Puts what a module exports into a scope.
//!
//! All that can fail comes first: the names are [bound](super::bind), and the module is [split](super::split),
//! compiled and linked. Only then does anything change.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_ir::{self as ir, Address, DataItem, InstData, Symbol};

use super::bind::{Bindings, Change, Export, Misfit, Place, bind};
use super::split::{Split, is_linked, split};
use super::{Entry, Scope};
use crate::callable::Callable;
use crate::data::{self, Pointee};
use crate::definition::{switch_to, turn};
use crate::guest::Loaded;
use crate::instance::{Body, Instance};
use crate::source::{Import, Imports};
use crate::{Engine, Error, Func, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    Checked,
    Vouched,
}

impl Scope {
    /// Defines all the functions and data that a module of IR exports, or after an error none of them.
    ///
    /// Its imports are looked for in the scope first. A function that nothing has is declared, to be defined later.
    /// A function with the same name and signature is replaced for all its callers, and data of the same size gets
    /// the new contents where it is, unless the new definition is weak. Anything else with the name is an error.
    ///
    /// Constructors run last, so the definitions are in even if one fails. Destructors run when the last of the
    /// module's code is freed. On the host it refuses what [`Source::define`] does.
    pub fn define(&self, source: &Source) -> Result<(), Error> {
        self.define_as(source, Misfit::Refuse, Trust::Checked).map(drop)
    }

    /// The same without the refusals of what may be unsafe.
    ///
    /// # Safety
    /// As for [`Source::define_unchecked`]. A function that replaces one must be sound for all that one's callers,
    /// and the module must stay sound whatever replaces its own functions and data.
    pub unsafe fn define_unchecked(&self, source: &Source) -> Result<(), Error> {
        self.define_as(source, Misfit::Refuse, Trust::Vouched).map(drop)
    }

    /// Does as [`define`](Scope::define) does, but shadows what cannot be replaced in place, and gives those names.
    pub fn define_shadowing(&self, source: &Source) -> Result<Vec<String>, Error> {
        self.define_as(source, Misfit::Shadow, Trust::Checked)
    }

    /// The same without the refusals of what may be unsafe.
    ///
    /// # Safety
    /// As for [`Scope::define_unchecked`].
    pub unsafe fn define_shadowing_unchecked(&self, source: &Source) -> Result<Vec<String>, Error> {
        self.define_as(source, Misfit::Shadow, Trust::Vouched)
    }

    fn define_as(&self, source: &Source, misfit: Misfit, trust: Trust) -> Result<Vec<String>, Error> {
        if !source.engine.is(self.engine()) {
            return Err(Error::invalid("the source belongs to another engine than the scope"));
        }
        if !source.is_ir() {
            return Err(Error::invalid(
                "a scope takes only IR, since machine code's calls cannot be redirected",
            ));
        }
        let (mut ready, shadowed) = self.in_turn(|| {
            let mut bindings = bind(self, source, misfit)?;
            if trust == Trust::Checked {
                source.require_safety(&bindings.imports)?;
            }
            let entries = mem::take(&mut bindings.entries);
            let mut ready = Ready::new(source, bindings)?;
            ready.commit()?;
            Ok::<_, Error>((ready, self.add_all(entries)))
        })?;
        let outcome =
            mem::take(&mut ready.constructors).iter().try_for_each(|constructor| constructor.call());
        ready.release();
        outcome.map(|()| shadowed.into_iter().map(|(name, _)| name).collect())
    }

    /// Gives what is shadowed.
    fn add_all(&self, new: Vec<(Box<str>, Entry)>) -> Vec<(String, Entry)> {
        let mut entries = self.0.entries.write();
        let add = |(name, entry): (Box<str>, _)| Some((name.to_string(), entries.insert(name, entry)?));
        new.into_iter().filter_map(add).collect()
    }
}

/// A module that is in the target's memory, and that nothing refers to yet.
struct Ready {
    engine: Engine,
    exports: Vec<Export>,
    /// The address of each exported function's code.
    bodies: FxHashMap<Symbol, usize>,
    contents: FxHashMap<Symbol, Contents>,
    instance: Arc<Instance>,
    constructors: Vec<Func<fn()>>,
    destructors: Vec<Func<fn()>>,
}

/// What exported data will hold.
struct Contents {
    bytes: Vec<u8>,
    /// `None` for a pointer into the module itself.
    pointees: Vec<Pointee>,
}

impl Ready {
    fn new(source: &Source, Bindings { mut imports, exports, .. }: Bindings) -> Result<Ready, Error> {
        let (engine, mut source) = (source.engine.clone(), source.clone());
        let split =
            split(Arc::make_mut(&mut source.module), engine.target().layout(), &exports, &mut imports);
        let Split { bodies, contents, table } = split.map_err(|fault| source.explain(fault))?;
        let mut placed = source.with_fuel()?.place(&imports)?;
        placed.instance.makes_tail_calls = source.module.definitions().any(|it| may_tail_call(it.body));

        let address = |symbol: Symbol| placed.addresses[symbol.as_u32() as usize];
        let mut linked = Vec::new();
        if let Some((table, size)) = table {
            linked.resize(size as usize, 0);
            // SAFETY: the table is a constant of the module that has just been placed.
            unsafe { data::load(&engine, address(table) as u64, &mut linked) };
        }
        let mut linked = &linked[..];
        let fill = |(symbol, data)| (symbol, Contents::new(&engine, &data, &mut linked, &imports));
        let contents = contents.into_iter().map(fill).collect();
        let bodies = bodies.into_iter().map(|(symbol, body)| (symbol, address(body))).collect();
        let hook = |&symbol: &Symbol| {
            source.export(symbol, &placed).hook(&engine, &source.module.symbols[symbol].name)
        };
        let [constructors, destructors] = [&source.module.constructors, &source.module.destructors]
            .map(|list| list.iter().map(hook).collect());
        let instance = Arc::new(placed.instance);
        Ok(Ready { engine, exports, bodies, contents, instance, constructors, destructors })
    }

    /// Fails only before anything has changed.
    fn commit(&mut self) -> Result<(), Error> {
        let changed = self.exports.iter().filter(|export| export.change != Change::Nothing);
        let changed: Vec<_> = changed.map(|export| export.place.callable().clone()).collect();
        if changed.is_empty() {
            return self.change_all();
        }
        turn::take(changed.iter().map(|it| &**it), || false, |_| self.change_all())
    }

    fn change_all(&mut self) -> Result<(), Error> {
        let instance = Arc::get_mut(&mut self.instance).expect("nothing refers to it yet");
        instance.destructors = mem::take(&mut self.destructors);
        let ticket = self.engine.new_id();
        for Export { symbol, place, .. } in self.exports.iter().filter(|it| it.change != Change::Nothing) {
            match place {
                Place::Func(func) => self.switch(&func.callable, self.bodies[symbol], ticket)?,
                Place::Data(data) => {
                    let Contents { bytes, pointees } = self.contents.remove(symbol).expect("it has contents");
                    let module =
                        Arc::new(data::place_in(&self.engine, data.name(), 0, Arc::clone(&self.instance)));
                    let or_module =
                        |(offset, it): Pointee| (offset, it.or_else(|| Some(Arc::clone(&module))));
                    data.refill(&bytes, pointees.into_iter().map(or_module).collect());
                }
            }
        }
        Ok(())
    }

    fn switch(&self, function: &Callable, address: usize, ticket: u64) -> Result<(), Error> {
        let guest = self.engine.guest();
        if let Some(guest) = guest {
            guest.redirect(function, &Loaded { addresses: vec![address as u64], hold: None })?;
        }
        let body = Body::Shared(Arc::clone(&self.instance), 0);
        switch_to(function, guest.is_none().then_some(address), body, Some(ticket));
        Ok(())
    }

    /// Leaves the module to whatever refers to it.
    fn release(self) {
        self.engine.lifetimes().release_shared(self.instance);
        self.engine.lifetimes().tidy();
    }
}

impl Contents {
    /// Takes the addresses from the start of `linked`.
    fn new(engine: &Engine, data: &ir::Data, linked: &mut &[u8], imports: &Imports) -> Contents {
        let layout = engine.target().layout();
        let (mut bytes, mut pointees) = (vec![0; data.size(layout) as usize], Vec::new());
        data.write_constants(layout, &mut bytes);
        for (offset, item) in data.placed_items(layout).filter(|(_, item)| is_linked(item)) {
            let word = linked.split_off(..item.size(layout) as usize).expect("the table has each address");
            bytes[offset as usize..][..word.len()].copy_from_slice(word);
            let import = match item {
                DataItem::Pointer(Address::Symbol { symbol, .. }) => imports.get(symbol),
                _ => None,
            };
            pointees.push((offset, import.and_then(Import::callable).cloned()));
        }
        Contents { bytes, pointees }
    }
}

fn may_tail_call(body: &ir::Function) -> bool {
    body.all_insts().any(|inst| match body.inst(inst) {
        InstData::Call { hints, .. } => hints.may_tail,
        other => matches!(other, InstData::TailCall { .. }),
    })
}
