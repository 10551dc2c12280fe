//! The names inside one function, and the uses that come before their definitions.
//!
//! An early use of a value gets a placeholder. An edge first holds its label's index in place of a
//! block, and no arguments. Each phi adds to a list of arguments for every edge that it names. When the
//! function ends, [`Importer::resolve_locals`] puts the three together.

mod resolve;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use self::resolve::Incoming;
use super::body::{Operand, Values};
use super::cursor::Name;
use super::types::Ty;
use super::{Importer, Result, error_with_note};
use crate::dominance::Dominance;
use crate::{Block, Constant, Edge, Error, Function, Value};

/// Clearing a map takes time for all its room, so it keeps only this much for the next function.
const KEPT_CAPACITY: usize = 512;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Local(u32);
entity_impl!(Local);

#[derive(Clone, Copy)]
enum Meaning {
    Value(Operand),
    /// The block is the entry until the label is defined.
    Label(Block),
}

#[derive(Clone, Copy)]
struct LocalData<'t> {
    name: Name<'t>,
    meaning: Meaning,
    is_defined: bool,
    /// Whether the verifier cannot be relied on to check its uses.
    is_watched: bool,
    /// The label of the block that defines it.
    label: Local,
    /// The offset of the definition, or until then of the first use.
    at: u32,
}

/// A use whose dominance the verifier may not see.
///
/// Some LLVM instructions leave no instruction behind: an `alloca` becomes a constant, and a cast or an
/// `insertvalue` may only rename other values. So their uses are noted as they are read, and so is each use
/// that comes before its definition, which may prove to be of that kind.
#[derive(Clone, Copy)]
struct Use {
    local: Local,
    at: u32,
    /// The label of the block that holds the use, or for a phi, of the predecessor.
    label: Local,
    /// Whether it would run before the definition, if the two were in one block.
    comes_first: bool,
}

#[derive(Default)]
pub struct Locals<'t> {
    /// The label of the block being read.
    pub label: Local,
    /// Whether a placeholder may be anywhere but on an edge.
    pub has_early_operands: bool,
    data: PrimaryMap<Local, LocalData<'t>>,
    /// An entry counts only if the local that it names has that number, so none is ever cleared.
    by_number: Vec<Local>,
    /// Numbers from here up go with the names, so that the text's size bounds `by_number`.
    number_limit: usize,
    by_name: FxHashMap<Name<'t>, Local>,
    next_number: u32,
    undefined_count: usize,
    replacements: SecondaryMap<Value, PackedOption<Value>>,
    /// Keyed by the labels of the predecessor and of the block with the phis.
    incoming: FxHashMap<(Local, Local), Incoming<'t>>,
    /// Each label, with the block that holds its terminator.
    exits: Vec<(Local, Block)>,
    watched_uses: Vec<Use>,
    dominance: Dominance,
}

impl<'t> Locals<'t> {
    pub fn new(text_length: usize) -> Locals<'t> {
        Locals { number_limit: text_length, ..Locals::default() }
    }

    pub fn clear(&mut self) {
        self.data.clear();
        self.by_name.clear();
        self.by_name.shrink_to(KEPT_CAPACITY);
        self.incoming.clear();
        self.incoming.shrink_to(KEPT_CAPACITY);
        self.replacements.clear();
        self.exits.clear();
        self.watched_uses.clear();
        (self.next_number, self.has_early_operands) = (0, false);
    }

    #[inline(always)]
    fn find(&self, name: Name<'t>) -> Option<Local> {
        match name {
            Name::Number(number) if (number as usize) < self.number_limit => {
                let local = *self.by_number.get(number as usize)?;
                matches!(self.data.get(local)?.name, Name::Number(known) if known == number).then_some(local)
            }
            _ => self.find_by_name(name),
        }
    }

    #[inline(never)]
    fn find_by_name(&self, name: Name<'t>) -> Option<Local> {
        self.by_name.get(&name).copied()
    }

    /// The value with this number, if it is no aggregate and is not watched.
    #[inline(always)]
    pub fn defined_value(&self, number: u32) -> Option<Value> {
        match self.data[self.find(Name::Number(number))?] {
            LocalData { meaning: Meaning::Value(Operand::Single(value)), is_watched: false, .. } => {
                Some(value)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn add(&mut self, data: LocalData<'t>) -> Local {
        self.undefined_count += usize::from(!data.is_defined);
        let local = self.data.push(data);
        match data.name {
            Name::Number(number) if (number as usize) < self.number_limit => {
                if self.by_number.len() <= number as usize {
                    self.by_number.resize((number as usize + 1).next_power_of_two(), local);
                }
                self.by_number[number as usize] = local;
            }
            name => _ = self.by_name.insert(name, local),
        }
        local
    }

    /// Defines a name, or else the next number. Gives what earlier uses took it for, if there were any.
    #[inline(always)]
    fn define(
        &mut self,
        name: Option<Name<'t>>,
        meaning: Meaning,
        is_watched: bool,
        at: u32,
    ) -> Result<(Local, Option<LocalData<'t>>)> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        let data = LocalData { name, meaning, is_defined: true, is_watched, label: self.label, at };
        let Some(local) = self.find(name) else { return Ok((self.add(data), None)) };
        let earlier = std::mem::replace(&mut self.data[local], data);
        if earlier.is_defined {
            return Err(error_with_note(at, format!("{name} is defined twice"), earlier.at, "first here"));
        }
        self.undefined_count -= 1;
        Ok((local, Some(earlier)))
    }

    fn add_undefined(&mut self, name: Name<'t>, meaning: Meaning, at: u32) -> Local {
        self.add(LocalData { name, meaning, is_defined: false, is_watched: true, label: self.label, at })
    }

    fn note_use(&mut self, local: Local, at: u32) {
        if let LocalData { is_watched: true, is_defined, .. } = self.data[local] {
            self.watched_uses.push(Use { local, at, label: self.label, comes_first: !is_defined });
        }
    }

    pub fn record_exit(&mut self, block: Block) {
        self.exits.push((self.label, block));
    }

    pub fn labels(&self) -> impl Iterator<Item = (Name<'t>, Block)> {
        self.exits.iter().map(|&(label, _)| (self.data[label].name, block_of(&self.data[label])))
    }
}

fn block_of(label: &LocalData) -> Block {
    match label.meaning {
        Meaning::Label(block) => block,
        Meaning::Value(_) => unreachable!("a label's uses and its definition are checked to agree"),
    }
}

/// Follows a chain of placeholders to its end, and halves it on the way.
fn replacement(replacements: &mut SecondaryMap<Value, PackedOption<Value>>, mut value: Value) -> Value {
    while let Some(next) = replacements[value].expand() {
        let after = replacements[next].expand().unwrap_or(next);
        replacements[value] = after.into();
        value = after;
    }
    value
}

impl<'t> Importer<'t> {
    /// Looks up a name that is written to have this type.
    pub(super) fn local_operand(&mut self, name: Name<'t>, ty: Ty, at: u32) -> Result<Operand> {
        let Some(local) = self.locals.find(name) else { return self.early_operand(name, ty, at) };
        match &self.locals.data[local] {
            &LocalData { meaning: Meaning::Value(operand), is_defined, .. }
                if self.body.type_of(operand) == ty =>
            {
                self.locals.has_early_operands |= !is_defined;
                self.locals.note_use(local, at);
                Ok(operand)
            }
            known => Err(self.misuse(at, &self.types.show(ty), known)),
        }
    }

    fn early_operand(&mut self, name: Name<'t>, ty: Ty, at: u32) -> Result<Operand> {
        let types = self.part_types(ty, at)?;
        let values: Values = types.iter().map(|&ty| self.body.function.add_placeholder(ty)).collect();
        let operand = self.body.assemble(ty, &values);
        let local = self.locals.add_undefined(name, Meaning::Value(operand), at);
        self.locals.note_use(local, at);
        self.locals.has_early_operands = true;
        Ok(operand)
    }

    #[inline(always)]
    pub(super) fn define_value(&mut self, name: Option<Name<'t>>, operand: Operand, at: u32) -> Result<()> {
        let only_renames = !self.body.is_new(operand);
        // What the entry defines serves everything that comes later in the text.
        let is_watched = only_renames && self.body.block != Function::ENTRY;
        match self.locals.define(name, Meaning::Value(operand), is_watched, at)? {
            (_, None) => Ok(()),
            (local, Some(earlier)) => {
                self.locals.data[local].is_watched = only_renames;
                self.replace_placeholders(&earlier, local, operand)
            }
        }
    }

    fn replace_placeholders(&mut self, earlier: &LocalData, local: Local, operand: Operand) -> Result<()> {
        let placeholders = match earlier.meaning {
            Meaning::Value(used) if self.body.type_of(used) == self.body.type_of(operand) => used,
            used => return Err(self.misuse(earlier.at, &self.describe(used), &self.locals.data[local])),
        };
        for (placeholder, value) in
            self.body.flatten(placeholders).into_iter().zip(self.body.flatten(operand))
        {
            let mut value = replacement(&mut self.locals.replacements, value);
            // A value may be defined by itself where it cannot be reached.
            if value == placeholder {
                value = self.body.constant(self.body.ty(value), Constant::Unspecified);
            }
            self.locals.replacements[placeholder] = value.into();
        }
        Ok(())
    }

    /// Reads the `%name` of a block.
    pub(super) fn label(&mut self) -> Result<Local> {
        let at = self.cursor.at();
        let name = self.cursor.local_name()?;
        let meaning = Meaning::Label(Function::ENTRY);
        let local = self.locals.find(name).unwrap_or_else(|| self.locals.add_undefined(name, meaning, at));
        match &self.locals.data[local] {
            LocalData { meaning: Meaning::Label(_), .. } => Ok(local),
            known => Err(self.misuse(at, "a label", known)),
        }
    }

    /// Reads `label %name`.
    pub(super) fn edge(&mut self) -> Result<Edge> {
        self.cursor.expect_word("label")?;
        Ok(Edge::to(Block::new(self.label()?.index())))
    }

    pub(super) fn define_label(&mut self, name: Option<Name<'t>>, at: u32) -> Result<()> {
        let (local, earlier) = self.locals.define(name, Meaning::Label(self.body.block), false, at)?;
        self.locals.label = local;
        match earlier {
            Some(LocalData { meaning: used @ Meaning::Value(_), at, .. }) => {
                Err(self.misuse(at, &self.describe(used), &self.locals.data[local]))
            }
            _ => Ok(()),
        }
    }

    fn describe(&self, meaning: Meaning) -> String {
        match meaning {
            Meaning::Value(operand) => self.types.show(self.body.type_of(operand)),
            Meaning::Label(_) => "a label".into(),
        }
    }

    #[cold]
    fn misuse(&self, at: u32, written: &str, known: &LocalData) -> Box<Error> {
        let cause = format!("{} is used as {written}, but is {}", known.name, self.describe(known.meaning));
        let note = if known.is_defined { "it is defined here" } else { "it is first used here" };
        error_with_note(at, cause, known.at, note)
    }
}
