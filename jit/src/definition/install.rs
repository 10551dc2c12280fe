//! Compiles definitions, and sends their functions' calls to the new code.
//!
//! Each request has a ticket, so that one which was made earlier and finishes later changes nothing.

use std::borrow::Cow;
use std::slice;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_ir::InstData;
use smallvec::SmallVec;

use super::prepare::{self, Prepared};
use super::{Definition, Dependent, Draft, Lazy, turn};
use crate::Error;
use crate::callable::Callable;
use crate::guest::{Guest, Loaded, Unit};
use crate::instance::{Body, Instance};
use crate::native::{Linked, Part};
use crate::source::Import;

/// How some definitions go in.
#[derive(Default)]
pub struct Manner {
    /// None for code that does just what the function did before.
    pub ticket: Option<u64>,
    /// What the definition stands in for.
    pub lazy: Option<(Box<Lazy>, Vec<Arc<Callable>>)>,
}

pub fn define(definitions: &[Definition], ticket: u64) -> Result<(), Error> {
    define_as(definitions, Manner { ticket: Some(ticket), lazy: None })
}

pub fn define_as(definitions: &[Definition], manner: Manner) -> Result<(), Error> {
    let functions = definitions.iter().map(|definition| &*definition.function);
    let binds = || definitions.len() > 1 || prepare::has_inlinable_callee(&definitions[0]);
    turn::take(functions, binds, |may_inline| {
        // A group's ticket is the latest once it has its turn, so no member can have been overtaken.
        let ticket =
            if definitions.len() > 1 { Some(definitions[0].engine().new_id()) } else { manner.ticket };
        install(definitions, Manner { ticket, ..manner }, may_inline)
    })
}

/// Compiles a function again, so that it goes through the slots of all its callees.
pub fn unbind(definition: &Definition) -> Result<(), Error> {
    install(slice::from_ref(definition), Manner::default(), false)
}

/// Makes code that is already in memory a function's own.
pub fn switch_to(function: &Callable, address: Option<usize>, body: Body, ticket: Option<u64>) {
    let switch = || function.accept(ticket).then(|| function.slot.set(address));
    function.engine.lifetimes().replace(function, body, switch);
}

fn install(definitions: &[Definition], manner: Manner, may_inline: bool) -> Result<(), Error> {
    if definitions.iter().all(|definition| definition.function.has_passed(manner.ticket)) {
        return Ok(());
    }
    let mates = may_inline.then(|| definitions.iter().map(|it| (it.function.id, it)).collect());
    let prepare = |definition| prepare::prepare(definition, mates.as_ref());
    let prepared: SmallVec<[_; 1]> = definitions.iter().map(prepare).collect::<Result<_, _>>()?;
    match definitions[0].engine().guest() {
        Some(guest) => in_guest(guest, definitions, &prepared, manner),
        None => on_host(definitions, &prepared, manner.ticket),
    }
}

fn on_host(definitions: &[Definition], prepared: &[Prepared<'_>], ticket: Option<u64>) -> Result<(), Error> {
    let ids = definitions.iter().map(|definition| definition.function.id);
    let members: FxHashMap<_, _> =
        if definitions.len() > 1 { ids.zip(0..).collect() } else { FxHashMap::default() };
    let callee =
        |part: usize, symbol| prepared[part].definition.callee(symbol).expect("each import is a callee");
    let drafts = prepared.iter().map(|it| &it.definition.draft);
    let parts: SmallVec<[_; 1]> =
        drafts.map(|it| Part { source_file: it.source_file.as_deref(), ..Part::new(&it.module) }).collect();
    let linked = Linked::together(
        definitions[0].engine(),
        &parts,
        |part, symbol| callee(part, symbol).address(),
        |part, symbol| members.get(&callee(part, symbol).id).copied(),
    )?;
    let addresses: SmallVec<[_; 1]> =
        (0..parts.len()).map(|part| linked.address_in(part, Draft::own_symbol())).collect();

    if let [only] = definitions
        && only.callees.is_empty()
        && only.draft.globals.is_empty()
        && !prepare::is_inlinable(only)
    {
        switch_to(&only.function, Some(addresses[0]), Body::Bare(linked.into_resident()), ticket);
        return Ok(());
    }
    let is_member = |callee: &Callable| members.contains_key(&callee.id);
    let mut instance = holding(definitions, prepared, is_member);
    instance.image = Some(linked.into_resident());
    let instance = bound(instance, prepared, is_member);
    for ((definition, address), index) in definitions.iter().zip(addresses).zip(0..) {
        switch_to(&definition.function, Some(address), Body::Shared(Arc::clone(&instance), index), ticket);
    }
    Ok(())
}

/// The guest is locked, so nothing else happens between the steps.
fn in_guest(
    guest: &dyn Guest,
    definitions: &[Definition],
    prepared: &[Prepared<'_>],
    manner: Manner,
) -> Result<(), Error> {
    let load = |Prepared { definition, .. }: &Prepared<'_>| {
        // The imports that are no callees are a launch's shared memory and the steps of clean-ups.
        let import = |symbol| definition.callee(symbol).cloned().map_or(Import::BuiltIn, Import::Func);
        let (engine, module) = (definition.engine(), Cow::Borrowed(&definition.draft.module));
        guest.load(Unit {
            engine,
            module,
            text: None,
            id: definition.function.id,
            is_hidden: manner.lazy.is_some(),
            import: &import,
        })
    };
    let loaded: Vec<Loaded> = prepared.iter().map(load).collect::<Result<_, _>>()?;
    let mut lazy = manner.lazy;
    for ((definition, prepared), loaded) in definitions.iter().zip(prepared).zip(loaded) {
        guest.redirect(&definition.function, &loaded)?;
        let mut instance = holding(slice::from_ref(definition), slice::from_ref(prepared), |_| false);
        instance._hold = loaded.hold;
        if let Some((lazy, callees)) = lazy.take() {
            instance.lazy = Some(lazy);
            instance.callees.extend(callees);
        }
        let instance = bound(instance, slice::from_ref(prepared), |_| false);
        switch_to(&definition.function, None, Body::Shared(instance, 0), manner.ticket);
    }
    Ok(())
}

/// An instance that holds all that some definitions need, but for their code.
fn holding(
    definitions: &[Definition],
    prepared: &[Prepared<'_>],
    is_member: impl Fn(&Callable) -> bool,
) -> Instance {
    let mut instance = Instance::default();
    for Prepared { definition, .. } in prepared {
        instance.callees.extend(definition.shared_callees());
        instance._globals.extend(definition.draft.globals.iter().cloned());
        let body = definition.draft.body();
        let mut terminators = body.blocks().filter_map(|block| body.insts(block).last());
        instance.makes_tail_calls |=
            terminators.any(|&inst| matches!(body.inst(inst), InstData::TailCall { .. }));
    }
    let binds =
        prepared.iter().any(|it| !it.inlined.is_empty()) || instance.callees.iter().any(|it| is_member(it));
    if binds || definitions.iter().any(prepare::is_inlinable) {
        instance.kept = definitions.iter().map(Definition::keep).collect();
    }
    instance
}

/// Makes each definition a dependent of what it reaches without a slot.
fn bound(
    instance: Instance,
    prepared: &[Prepared<'_>],
    is_member: impl Fn(&Callable) -> bool,
) -> Arc<Instance> {
    let instance = Arc::new(instance);
    for Prepared { definition, inlined } in prepared {
        let called = definition.callees.iter().map(|(_, callee)| callee).filter(|callee| is_member(callee));
        called.chain(inlined).for_each(|callee| Dependent::add(callee, &definition.function, &instance));
    }
    instance
}
