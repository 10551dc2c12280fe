//! What a GPU's threads need: their place in a launch, shared memory, barriers and exchanges within a warp.

use sedge_ir::{self as ir, Constant, ConvertOp, Data, DataItem, Linkage, SymbolData, SymbolKind, space};

use super::{Builder, Operand, Operands, State, Value};
use crate::types::{F32, I1, I32};
use crate::{Target, Type};

/// The last lane of a warp, which is as far as a shuffle reaches.
const LAST_LANE: i32 = 31;

/// One of the three dimensions of a block of threads, or of a grid of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first, along which neighbouring threads lie.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

/// Threads of a GPU. These are mistakes on any target but [`Ptx`](crate::Target::Ptx).
///
/// `members` has a bit for each lane of the warp that takes part, so -1 is all of them. Each must make the same call.
impl Builder {
    /// This thread's place in its block, as an `i32`.
    pub fn thread_index(&self, axis: Axis) -> Value {
        self.dimension("tid", axis)
    }

    /// This block's place in the grid, as an `i32`.
    pub fn block_index(&self, axis: Axis) -> Value {
        self.dimension("ctaid", axis)
    }

    /// How many threads a block has, as an `i32`.
    pub fn block_size(&self, axis: Axis) -> Value {
        self.dimension("ntid", axis)
    }

    /// How many blocks the grid has, as an `i32`.
    pub fn grid_size(&self, axis: Axis) -> Value {
        self.dimension("nctaid", axis)
    }

    /// This thread's place in its warp, as an `i32` from 0 to 31.
    pub fn lane_index(&self) -> Value {
        self.ptx("laneid", (), I32)
    }

    /// Waits for every thread of the block that has not ended, and sees what they wrote before.
    pub fn barrier(&self) {
        self.intrinsic("ptx.bar.sync", 0, &[]);
    }

    /// The `i32` or `f32` that this lane passes.
    pub fn warp_shuffle(&self, value: Value, lane: impl Into<Operand>, members: impl Into<Operand>) -> Value {
        self.exchange("idx", value, lane.into(), LAST_LANE, members.into())
    }

    /// The `i32` or `f32` from so many lanes below this one, or its own if there is no such lane.
    pub fn warp_shuffle_up(
        &self,
        value: Value,
        distance: impl Into<Operand>,
        members: impl Into<Operand>,
    ) -> Value {
        self.exchange("up", value, distance.into(), 0, members.into())
    }

    /// The `i32` or `f32` from so many lanes above this one, or its own if there is no such lane.
    pub fn warp_shuffle_down(
        &self,
        value: Value,
        distance: impl Into<Operand>,
        members: impl Into<Operand>,
    ) -> Value {
        self.exchange("down", value, distance.into(), LAST_LANE, members.into())
    }

    /// The `i32` or `f32` from the lane whose index differs from this one's in these bits.
    pub fn warp_shuffle_xor(
        &self,
        value: Value,
        bits: impl Into<Operand>,
        members: impl Into<Operand>,
    ) -> Value {
        self.exchange("bfly", value, bits.into(), LAST_LANE, members.into())
    }

    /// Whether the condition holds in every member.
    pub fn warp_all(&self, cond: Value, members: impl Into<Operand>) -> Value {
        self.ptx("vote.sync.all.pred", (cond, members.into()), I1)
    }

    /// Whether the condition holds in any member.
    pub fn warp_any(&self, cond: Value, members: impl Into<Operand>) -> Value {
        self.ptx("vote.sync.any.pred", (cond, members.into()), I1)
    }

    /// An `i32` with a bit for each member in which the condition holds.
    pub fn warp_ballot(&self, cond: Value, members: impl Into<Operand>) -> Value {
        self.ptx("vote.sync.ballot.b32", (cond, members.into()), I32)
    }

    /// Inline PTX, with the types of its results. In the text `$0`, `$1` and so on stand for the results and then
    /// the arguments, and `$$` is a dollar. A literal is an `i32`.
    pub fn assembly(&self, text: &str, args: impl Operands, results: &[Type]) -> Vec<Value> {
        let (args, types): (_, Vec<_>) = (args.into_list(), results.iter().map(|ty| ty.0).collect());
        self.with(|s| {
            let args = s.listed(&args, |_, _| Some(ir::Type::I32));
            let inst = s.ir.assembly(text, &args, &types);
            s.ir.function().results(inst).map(|value| Value { builder: s.id, value }).collect()
        })
    }

    fn dimension(&self, register: &str, axis: Axis) -> Value {
        let axis = match axis {
            Axis::X => 'x',
            Axis::Y => 'y',
            Axis::Z => 'z',
        };
        self.ptx(&format!("{register}.{axis}"), (), I32)
    }

    fn exchange(&self, mode: &str, value: Value, lane: Operand, edge: i32, members: Operand) -> Value {
        let shuffle = |bits| self.ptx(&format!("shfl.sync.{mode}.b32"), (bits, lane, edge, members), I32);
        if self.ty(value) == F32 {
            self.bitcast(F32, shuffle(self.bitcast(I32, value)))
        } else {
            shuffle(value)
        }
    }

    fn ptx(&self, instruction: &str, args: impl Operands, result: Type) -> Value {
        self.intrinsic(&format!("ptx.{instruction}"), args, &[result])[0]
    }
}

/// Address spaces. A target that is not a GPU has one memory for all of them.
impl Builder {
    /// A [`SHARED_PTR`](crate::types::SHARED_PTR) to memory of which each block of threads has its own.
    /// Its contents start unspecified.
    pub fn shared_memory(&self, bytes: u32, align: u32) -> Value {
        self.value(|s| {
            let data =
                Data { items: vec![DataItem::Zeros(bytes.into())], align: s.align(align), mutable: true };
            s.shared_data(Linkage::Local, Some(data))
        })
    }

    /// The same for the memory whose size each launch chooses, which is aligned to 16 bytes. Only PTX has it.
    pub fn dynamic_shared_memory(&self) -> Value {
        self.value(|s| match s.function.engine.target() {
            Target::Ptx => s.shared_data(Linkage::Global, None),
            other => s.mistake(format!("only ptx has dynamic shared memory, and the target is {other}")),
        })
    }

    /// A pointer to the same place, from [`PTR`](crate::types::PTR) to another address space or back.
    pub fn space_cast(&self, to: Type, pointer: Value) -> Value {
        self.value(|s| {
            let pointer = s.own(pointer);
            s.ir.convert(ConvertOp::CastSpace, pointer, to.0)
        })
    }
}

impl State {
    /// The address of a new variable.
    fn shared_data(&mut self, linkage: Linkage, data: Option<Data>) -> ir::Value {
        let name = format!("{}.shared{}", self.function.name(), self.module.symbols.len()).into();
        let (kind, space) = (SymbolKind::Data(data), space::SHARED);
        let symbol = self.module.symbols.push(SymbolData { name, linkage, kind, space, text_offset: 0 });
        self.ir.constant(ir::Type::pointer_in(space), Constant::Symbol { symbol, offset: 0 })
    }
}
