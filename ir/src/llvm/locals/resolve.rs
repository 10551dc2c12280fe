//! Gathers what the phis take, and at the end of a function settles its edges and its early uses.

use cranelift_entity::EntityRef;

use super::{Local, LocalData, Locals, block_of, replacement};
use crate::llvm::{Importer, Result, error, error_with_note};
use crate::{Block, Function, Value, ValueList};

/// What the phis of one block take from one predecessor.
pub(super) struct Incoming<'t> {
    args: ValueList,
    /// The text of the newest phi's value.
    written: &'t str,
    /// Where the first phi names the predecessor, until an edge is found that matches.
    unmatched: Option<u32>,
}

impl<'t> Importer<'t> {
    /// Notes what the newest phi, whose parameters end the block's, takes from a predecessor.
    pub(in crate::llvm) fn add_incoming(
        &mut self,
        from: Local,
        values: &[Value],
        written: &'t str,
        at: u32,
    ) -> Result<()> {
        if let Some(used) = self.locals.watched_uses.last_mut().filter(|used| used.at == at) {
            (used.label, used.comes_first) = (from, false);
        }
        let function = &mut self.body.function;
        let block = block_of(&self.locals.data[self.locals.label]);
        let earlier_params = function.params(block).len() - values.len();
        let fresh = Incoming { args: ValueList::new(), written, unmatched: Some(at) };
        let incoming = self.locals.incoming.entry((from, self.locals.label)).or_insert(fresh);
        let name = self.locals.data[from].name;
        match function.list(incoming.args).get(earlier_params..) {
            None => return Err(error(at, format!("an earlier phi of this block has no value for {name}"))),
            Some([]) => incoming.args.extend(values.iter().copied(), &mut function.lists),
            // A switch with two edges to this block is named twice.
            Some(_) if incoming.written == written => {}
            Some(_) => return Err(error(at, format!("this phi has two different values for {name}"))),
        }
        incoming.written = written;
        Ok(())
    }

    pub(in crate::llvm) fn resolve_locals(&mut self) -> Result<()> {
        let (locals, function) = (&mut self.locals, &mut self.body.function);
        if locals.undefined_count > 0
            && let Some(local) = locals.data.values().find(|local| !local.is_defined)
        {
            return Err(error(local.at, format!("{} is not defined", local.name)));
        }
        for index in 0..locals.exits.len() {
            locals.resolve_edges(function, locals.exits[index])?;
        }
        if let Some(at) = locals.incoming.values().filter_map(|incoming| incoming.unmatched).min() {
            return Err(error(at, "this phi names a block that does not lead to it"));
        }
        if locals.has_early_operands {
            function.replace_operands(|value| replacement(&mut locals.replacements, value));
        }
        locals.check_watched_uses(function)
    }
}

impl Locals<'_> {
    fn check_watched_uses(&mut self, function: &Function) -> Result<()> {
        self.watched_uses.retain(|used| self.data[used.local].is_watched);
        if self.watched_uses.is_empty() {
            return Ok(());
        }
        self.dominance.compute(function);
        let block = |label| block_of(&self.data[label]);
        for &used in &self.watched_uses {
            let LocalData { name, label, at, .. } = self.data[used.local];
            if !self.dominance.allows(block(label), block(used.label), used.comes_first) {
                let cause = format!("the definition of {name} does not dominate this use");
                return Err(error_with_note(used.at, cause, at, "it is defined here"));
            }
        }
        Ok(())
    }

    fn resolve_edges(&mut self, function: &mut Function, (from, block): (Local, Block)) -> Result<()> {
        let terminator = function.terminator(block).expect("an exit is recorded once it has a terminator");
        function.visit_edges_mut(terminator, |edge, pool| {
            let to = Local::new(edge.block.index());
            edge.block = block_of(&self.data[to]);
            if let Some(Incoming { args, unmatched, .. }) = self.incoming.get_mut(&(from, to)) {
                edge.args = if unmatched.take().is_some() { *args } else { args.deep_clone(pool) };
                for arg in edge.args.as_mut_slice(pool) {
                    *arg = replacement(&mut self.replacements, *arg);
                }
            }
        });
        let at = function.origin(terminator).text_offset;
        function.edges(terminator).try_for_each(|edge| {
            if edge.block == Function::ENTRY {
                Err(error(at, "no edge may lead to the entry block"))
            } else if function.list(edge.args).len() != function.params(edge.block).len() {
                let from = self.data[from].name;
                Err(error(at, format!("this leads to a phi that has no value for {from}")))
            } else {
                Ok(())
            }
        })
    }
}
