//! A function's body: blocks, instructions and values in arenas.

use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap, entity_impl};

use crate::{Align, DataLayout, Edge, InstData, IntrinsicName, Sig, Symbol, Type, ValueList};

macro_rules! entities {
    ($($name:ident = $prefix:literal,)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    Value = "v",
    Inst = "inst",
    Block = "block",
    Slot = "slot",
    EdgeTable = "table",
    ShuffleMask = "mask",
    WideInt = "wide",
    Intrinsic = "intrinsic",
    AssemblyText = "assembly",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueData {
    pub ty: Type,
    pub def: ValueDef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    Param(Block),
    Result(Inst),
    /// Constants belong to no block, and may be used anywhere.
    Constant(Constant),
    /// Stands for a value that a builder or a parser has yet to learn. A valid function uses none.
    Placeholder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A scalar integer, float or pointer: its bits, zero-extended. An integer wider than 64 bits may
    /// be written so if it fits.
    Bits(u64),
    /// An integer wider than 64 bits.
    Wide(WideInt),
    /// One scalar constant for each lane.
    Vector(ValueList),
    /// Some value of its type.
    Unspecified,
    /// A pointer to a function or to data, in the address space of the symbol.
    Symbol { symbol: Symbol, offset: i32 },
    /// A `ptr` to a stack slot of this activation.
    Slot(Slot),
    /// A `ptr` that only an indirect jump in this function can use.
    BlockAddress(Block),
    /// An integer: the bytes that this type takes on the target.
    SizeOf(Type),
}

/// Stack memory for `count` values of a type. Its contents start unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub element: Type,
    pub count: u32,
    pub align: Align,
}

impl SlotData {
    pub fn size(self, layout: DataLayout) -> u64 {
        u64::from(layout.size_of(self.element)) * u64::from(self.count)
    }
}

/// The edges of a switch or an indirect jump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EdgeTableData {
    pub edges: Vec<Edge>,
    /// Distinct `Bits` or `Wide` constants. `keys[i]` leads to `edges[i + 1]`.
    pub keys: Vec<Value>,
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The embedder's own number, which a trap reports. Zero means none.
    pub position: u32,
    /// The byte offset of the instruction in the text that it was read from, for errors.
    pub text_offset: u32,
}

#[derive(Clone, Debug)]
struct InstRecord {
    data: InstData,
    first_result: Value,
    result_count: u32,
    origin: Origin,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    params: ValueList,
    insts: EntityList<Inst>,
}

/// The first block is the entry. Its parameters are the function's, and no edge leads to it.
/// Blocks that cannot be reached are allowed.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The alignment of its address, if it needs more than the target gives any function.
    pub align: Option<Align>,
    pub values: PrimaryMap<Value, ValueData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub tables: PrimaryMap<EdgeTable, EdgeTableData>,
    /// `None` leaves a lane unspecified.
    pub masks: PrimaryMap<ShuffleMask, Box<[Option<u16>]>>,
    /// The low word comes first, and the bits past the type's width are zero.
    pub wide_ints: PrimaryMap<WideInt, Box<[u64]>>,
    pub intrinsics: PrimaryMap<Intrinsic, IntrinsicName>,
    /// [`assembly_pieces`](crate::assembly_pieces) finds the operands in each.
    pub assembly_texts: PrimaryMap<AssemblyText, Box<str>>,
    pub lists: ListPool<Value>,
    insts: PrimaryMap<Inst, InstRecord>,
    blocks: PrimaryMap<Block, BlockData>,
    inst_lists: ListPool<Inst>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// An empty function, with room for a small one to be built without growing.
    pub fn with_room() -> Function {
        const LIST_WORDS: usize = 32;
        const VALUES: usize = 8;
        Function {
            values: PrimaryMap::with_capacity(VALUES),
            lists: ListPool::with_capacity(LIST_WORDS),
            inst_lists: ListPool::with_capacity(LIST_WORDS),
            ..Function::default()
        }
    }

    /// Empties the function, and keeps its memory for the next.
    pub fn clear(&mut self) {
        self.align = None;
        self.values.clear();
        self.slots.clear();
        self.tables.clear();
        self.masks.clear();
        self.wide_ints.clear();
        self.intrinsics.clear();
        self.assembly_texts.clear();
        self.lists.clear();
        self.insts.clear();
        self.blocks.clear();
        self.inst_lists.clear();
    }

    /// Makes room for as many blocks, instructions and values as another function has.
    pub(crate) fn reserve_like(&mut self, other: &Function) {
        self.values.reserve(other.values.len());
        self.insts.reserve(other.insts.len());
        self.blocks.reserve(other.blocks.len());
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: ValueDef::Param(block) });
        self.blocks[block].params.push(value, &mut self.lists);
        value
    }

    pub fn add_constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.values.push(ValueData { ty, def: ValueDef::Constant(constant) })
    }

    pub fn add_placeholder(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, def: ValueDef::Placeholder })
    }

    pub fn add_list(&mut self, values: &[Value]) -> ValueList {
        ValueList::from_slice(values, &mut self.lists)
    }

    /// Adds an instruction at the end of a block, with a new value for each result type.
    pub fn append(&mut self, block: Block, data: InstData, results: &[Type], origin: Origin) -> Inst {
        let first_result = self.values.next_key();
        let inst =
            self.insts.push(InstRecord { data, first_result, result_count: results.len() as u32, origin });
        for &ty in results {
            self.values.push(ValueData { ty, def: ValueDef::Result(inst) });
        }
        self.blocks[block].insts.push(inst, &mut self.inst_lists);
        inst
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The instructions of all blocks, in the order in which they were added.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + use<> {
        (0..self.insts.len()).map(Inst::new)
    }

    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        self.list(self.blocks[block].params)
    }

    #[inline]
    pub fn insts(&self, block: Block) -> &[Inst] {
        self.blocks[block].insts.as_slice(&self.inst_lists)
    }

    /// The block's last instruction, if that ends it.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.insts(block).last().copied().filter(|&inst| self.inst(inst).is_terminator())
    }

    #[inline]
    pub fn inst(&self, inst: Inst) -> &InstData {
        &self.insts[inst].data
    }

    pub fn inst_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst].data
    }

    #[inline]
    pub fn origin(&self, inst: Inst) -> Origin {
        self.insts[inst].origin
    }

    pub fn origin_mut(&mut self, inst: Inst) -> &mut Origin {
        &mut self.insts[inst].origin
    }

    #[inline]
    pub fn results(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        let InstRecord { first_result, result_count, .. } = self.insts[inst];
        (first_result.0..first_result.0 + result_count).map(Value)
    }

    /// The first result of an instruction that has one.
    #[inline]
    pub fn result(&self, inst: Inst) -> Value {
        debug_assert!(self.insts[inst].result_count > 0);
        self.insts[inst].first_result
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant> {
        match self.values[value].def {
            ValueDef::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    #[inline]
    pub fn list(&self, list: ValueList) -> &[Value] {
        list.as_slice(&self.lists)
    }

    /// The edges that leave an instruction.
    pub fn edges(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Edge> {
        let (inline, table): (_, &[Edge]) = match *self.inst(inst) {
            InstData::Jump { edge } => ([Some(edge), None], &[]),
            InstData::Branch { if_true, if_false, .. } => ([Some(if_true), Some(if_false)], &[]),
            InstData::Switch { table, .. } | InstData::IndirectJump { table, .. } => {
                ([None, None], &self.tables[table].edges)
            }
            _ => ([None, None], &[]),
        };
        inline.into_iter().flatten().chain(table.iter().copied())
    }

    /// Visits the edges that leave an instruction, with the pool that their arguments are in.
    pub fn visit_edges_mut(&mut self, inst: Inst, mut visit: impl FnMut(&mut Edge, &mut ListPool<Value>)) {
        match &mut self.insts[inst].data {
            InstData::Jump { edge } => visit(edge, &mut self.lists),
            InstData::Branch { if_true, if_false, .. } => {
                visit(if_true, &mut self.lists);
                visit(if_false, &mut self.lists);
            }
            InstData::Switch { table, .. } | InstData::IndirectJump { table, .. } => {
                self.tables[*table].edges.iter_mut().for_each(|edge| visit(edge, &mut self.lists));
            }
            _ => {}
        }
    }

    /// Visits every operand of an instruction, the arguments on its edges included.
    pub fn visit_operands(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        let mut data = *self.inst(inst);
        data.visit_inline_operands(|value| visit(*value));
        if let Some(list) = data.operand_list() {
            self.list(list).iter().copied().for_each(&mut visit);
        }
        if data.is_terminator() {
            self.edges(inst).for_each(|edge| self.list(edge.args).iter().copied().for_each(&mut visit));
        }
    }

    /// Visits the symbol of each constant that has one.
    pub(crate) fn visit_symbols_mut(&mut self, mut visit: impl FnMut(&mut Symbol)) {
        for value in self.values.values_mut() {
            if let ValueDef::Constant(Constant::Symbol { symbol, .. }) = &mut value.def {
                visit(symbol);
            }
        }
    }

    /// Replaces the signature of each call and tail call by its image.
    pub(crate) fn replace_signatures(&mut self, mut image: impl FnMut(Sig) -> Sig) {
        for inst in self.insts.values_mut() {
            if let InstData::Call { signature, .. } | InstData::TailCall { signature, .. } = &mut inst.data {
                *signature = image(*signature);
            }
        }
    }

    /// Replaces every operand of every instruction by its image, which is how placeholders go away.
    pub fn replace_operands(&mut self, mut image: impl FnMut(Value) -> Value) {
        for inst in self.insts.keys() {
            self.replace_operands_of(inst, &mut image);
        }
    }

    /// Replaces one instruction's operands by their images. Other instructions may share its lists.
    pub fn replace_operands_of(&mut self, inst: Inst, mut image: impl FnMut(Value) -> Value) {
        let mut replace = |value: &mut Value| *value = image(*value);
        let data = &mut self.insts[inst].data;
        data.visit_inline_operands(&mut replace);
        if let Some(mut list) = data.operand_list() {
            list.as_mut_slice(&mut self.lists).iter_mut().for_each(&mut replace);
        }
        self.visit_edges_mut(inst, |edge, pool| {
            edge.args.as_mut_slice(pool).iter_mut().for_each(&mut replace)
        });
    }
}
