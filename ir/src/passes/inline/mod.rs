//! Chooses the calls that give way to their callee's body.
//!
//! A callee is measured after its own calls were inlined, and what comes from it is not looked at again. So
//! neither recursion nor a deep chain of callers can make a function grow without bound.

mod splice;

use rustc_hash::FxHashMap;

use super::constants::direct_callee;
use super::flow::Flow;
use super::numbering::has_block_address;
use crate::verify::MAX_SLOT_BYTES;
use crate::{
    Align, DataLayout, Function, InstData, Linkage, Module, Param, Passing, Sig, SlotData, Symbol, Type,
};

/// The greatest size of a function that is inlined unasked, and of one that is marked.
pub const SMALL_SIZE: usize = 24;
const MARKED_SIZE: usize = 1000;
/// A caller may grow by this many times its size, and by so much more.
const GROWTH_FACTOR: usize = 4;
const GROWTH_ALLOWANCE: usize = 4000;
/// How much a caller's frame may grow. A recursive caller pays for it at every level.
const FRAME_GROWTH_BYTES: u64 = 1024;
/// A size is a count of instructions, unless long lists or vectors make the values and operands weigh more.
const VALUES_PER_INST: usize = 8;

/// A function that can be inlined.
pub(super) struct Callee {
    body: Function,
    flow: Flow,
    sig: Sig,
    params: Vec<Param>,
    size: usize,
    frame_bytes: u64,
    is_marked: bool,
    /// Whether it may free its frame before a call.
    ends_with_call: bool,
    /// Its offsets then belong to another text.
    is_foreign: bool,
}

impl Callee {
    pub fn of(module: &Module, symbol: Symbol, layout: DataLayout, is_marked: bool) -> Option<Callee> {
        let (definition, sig) = (module.definition(symbol)?, module.function_sig(symbol)?);
        let (body, params) = (definition.body, &definition.signature.params);
        let limit = if is_marked { MARKED_SIZE } else { SMALL_SIZE };
        let is_final = module.symbols[symbol].linkage != Linkage::Weak;
        let is_fit = is_final && definition.signature.variadic_after.is_none() && body.inst_count() <= limit;
        let size = (is_fit && !needs_own_frame(body)).then(|| size_of(body)).filter(|&size| size <= limit)?;
        let copies = params.iter().filter_map(|&param| struct_copy(param));
        Some(Callee {
            frame_bytes: frame_bytes(body.slots.values().copied().chain(copies), layout),
            ends_with_call: ends_with_call(body),
            flow: Flow::of(body),
            body: body.clone(),
            params: params.clone(),
            sig,
            size,
            is_marked,
            is_foreign: false,
        })
    }

    fn suits(&self, call: &InstData, sig: Sig) -> bool {
        let hints = match *call {
            InstData::Call { hints, .. } => hints,
            _ => return sig == self.sig,
        };
        // Two such calls in a row take no stack, but the one that they would become is no longer last in its block.
        let loses_tail_call = hints.may_tail && self.ends_with_call;
        sig == self.sig && !hints.returns_twice && !loses_tail_call && (self.is_marked || !hints.cold)
    }

    /// Makes the body refer to `to`'s symbols and signatures in place of `from`'s.
    fn translate(
        &mut self,
        from: &Module,
        to: &mut Module,
        mut map: impl FnMut(&mut Module, Symbol) -> Symbol,
    ) {
        let mut images = FxHashMap::default();
        self.body
            .visit_symbols_mut(|symbol| *symbol = *images.entry(*symbol).or_insert_with(|| map(to, *symbol)));
        self.body.replace_signatures(|signature| to.intern(from.signature(signature)));
        self.is_foreign = true;
    }
}

/// Inlines a function of the module `kept`, as a marked one, wherever `module` calls `import`. Tells whether it did.
///
/// `map` is asked once for each symbol of `kept` that the body mentions. It gives a symbol of `module` with the
/// same address, and may add one. [`optimize`](super::optimize) should follow, to tidy up.
pub fn inline_from(
    module: &mut Module,
    layout: DataLayout,
    import: Symbol,
    kept: &Module,
    definition: Symbol,
    map: impl FnMut(&mut Module, Symbol) -> Symbol,
) -> bool {
    let Some(mut callee) = Callee::of(kept, definition, layout, true) else { return false };
    callee.sig = module.intern(kept.signature(callee.sig));
    let calls_it = |body: &Function| {
        body.all_insts().any(|inst| direct_callee(body, body.inst(inst)) == Some((import, callee.sig)))
    };
    let callers: Vec<_> =
        module.definitions().filter(|caller| calls_it(caller.body)).map(|caller| caller.symbol).collect();
    if !callers.is_empty() {
        callee.translate(kept, module, map);
    }
    let mut has_inlined = false;
    for caller in callers {
        let body = module.body_mut(caller).expect("a caller is defined");
        has_inlined |= inline_calls(body, layout, |symbol| (symbol == import).then_some(&callee));
    }
    has_inlined
}

/// Inlines calls in their order for as long as there is room. Tells whether there were any.
pub(super) fn inline_calls<'c>(
    function: &mut Function,
    layout: DataLayout,
    find: impl Fn(Symbol) -> Option<&'c Callee>,
) -> bool {
    let source = &*function;
    let callee_of = |inst| {
        let (symbol, sig) = direct_callee(source, source.inst(inst))?;
        find(symbol).filter(|callee| callee.suits(source.inst(inst), sig))
    };
    let mut code_room = GROWTH_FACTOR * source.inst_count() + GROWTH_ALLOWANCE;
    let frame_limit = MAX_SLOT_BYTES.saturating_sub(frame_bytes(source.slots.values().copied(), layout));
    let mut frame_room = FRAME_GROWTH_BYTES.min(frame_limit);
    let mut chosen = FxHashMap::default();
    for inst in source.all_insts() {
        if let Some(callee) =
            callee_of(inst).filter(|callee| callee.size <= code_room && callee.frame_bytes <= frame_room)
        {
            code_room -= callee.size;
            frame_room -= callee.frame_bytes;
            chosen.insert(inst, callee);
        }
    }
    if !chosen.is_empty() {
        *function = splice::splice(source, &chosen);
    }
    !chosen.is_empty()
}

/// Whether a body means something else inside another function, or twice in one.
fn needs_own_frame(body: &Function) -> bool {
    use InstData::*;
    let is_bound = |data: &InstData| match data {
        Call { hints, .. } => hints.returns_twice,
        Alloca { .. } | StackSave | StackRestore { .. } | IndirectJump { .. } | Assembly { .. } => true,
        FrameAddress | ReturnAddress | EntryStack | SaveAllRegisters | EhReturn { .. } => true,
        _ => false,
    };
    body.all_insts().any(|inst| is_bound(body.inst(inst))) || has_block_address(body)
}

fn ends_with_call(body: &Function) -> bool {
    body.blocks().flat_map(|block| body.insts(block).iter().rev().take(2)).any(|&inst| {
        match body.inst(inst) {
            InstData::Call { hints, .. } => hints.may_tail,
            data => matches!(data, InstData::TailCall { .. }),
        }
    })
}

fn size_of(body: &Function) -> usize {
    let mut values = body.values.len();
    body.all_insts().for_each(|inst| body.visit_operands(inst, |_| values += 1));
    body.inst_count().max(values / VALUES_PER_INST)
}

/// The most that some slots can take, with their padding.
fn frame_bytes(slots: impl Iterator<Item = SlotData>, layout: DataLayout) -> u64 {
    let padding = |align: Align| u64::from(align.bytes() - 1);
    slots.map(|slot| slot.size(layout) + padding(slot.align)).sum()
}

/// The slot that a struct by value needs.
fn struct_copy(param: Param) -> Option<SlotData> {
    match param.passing {
        Passing::ByValue { size, align } => Some(SlotData { element: Type::I8, count: size, align }),
        _ => None,
    }
}
