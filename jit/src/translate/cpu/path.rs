//! What an instruction set needs in order to turn a packet into IR.

use sedge_emulators::memory::Memory;
use sedge_emulators::operations::Described;
use sedge_emulators::processor::Counts;
use sedge_ir::{Block, Type, Value};
use smallvec::SmallVec;

use super::accesses::Checks;
use super::linkage::{self, Exit, Reason};
use super::registers::{Layout, Registers};
use crate::translate::draft::Draft;

pub trait InstructionSet {
    type Packet;

    const REGISTERS: Layout;

    fn decode(&self, memory: &mut Memory, address: u32) -> Option<(Self::Packet, Described)>;

    /// Adds all that a packet does but its jumps, of which the first whose guard holds is taken.
    /// It is `None` for a packet that only the interpreter can run.
    fn emit(&self, path: Path<'_>, packet: &Self::Packet) -> Option<Jumps>;

    /// What a register holds at present, if a jump's target can be that alone.
    fn target_in(&self, _register: u8) -> Option<u32> {
        None
    }
}

pub type Jumps = SmallVec<[Jump; 2]>;

pub struct Jump {
    /// An `i1`, unless it is always taken.
    pub guard: Option<Value>,
    /// An `i32`.
    pub target: Value,
    pub purpose: Purpose,
}

/// What a jump seems to be for. A wrong guess costs only time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Branch,
    /// A branch to the address in this register, as at the end of a hardware loop.
    BranchThrough(u8),
    Call,
    Return,
}

/// A region's parameters, and what all its paths share.
#[derive(Clone, Copy)]
pub struct Frame {
    pub core: Value,
    pub memory: Value,
    pub pc: Value,
    pub depth: Value,
    /// It returns its parameters, which are the fuel and an [`Exit`].
    pub leave: Block,
}

/// What is known along one path through a region.
#[derive(Clone)]
pub struct State {
    pub fuel: Value,
    /// What has run since `fuel` was worked out.
    pub unpaid: Counts,
    pub registers: Registers,
    pub checks: Checks,
    /// The last few register values that have been turned into addresses, each with its address.
    pub addresses: SmallVec<[(Value, Value); 4]>,
}

impl Frame {
    /// Starts a region.
    pub fn new(registers: Layout) -> (Draft, Frame, State) {
        let mut draft = Draft::new(linkage::signature());
        let [core, memory, fuel, pc, depth] = std::array::from_fn(|index| draft.param(index));
        let (entry, leave) = (draft.current_block(), draft.add_block());
        let outcome = [Type::I64; 2].map(|ty| draft.add_param(leave, ty));
        draft.enter(leave);
        draft.ret(&outcome);
        draft.enter(entry);
        let (unpaid, checks, addresses) = Default::default();
        let state = State { fuel, unpaid, registers: Registers::new(core, registers), checks, addresses };
        (draft, Frame { core, memory, pc, depth, leave }, state)
    }
}

/// The end of a path, where a packet is added.
pub struct Path<'a> {
    pub draft: &'a mut Draft,
    pub frame: &'a Frame,
    pub state: &'a mut State,
    /// The packet's.
    pub address: u32,
    /// Whether later packets may widen its checks.
    pub shares_checks: bool,
}

impl Path<'_> {
    pub fn read(&mut self, register: u8) -> Value {
        self.state.registers.read(self.draft, register)
    }

    /// A packet writes only after all its reads, and after anything that may stop it.
    pub fn write(&mut self, register: u8, value: Value) {
        self.state.registers.write(self.draft, register, value);
    }

    /// Leaves the whole packet to the interpreter, if a condition holds. Gives the constant that has the [`Exit`].
    pub fn stop_if(&mut self, condition: Value) -> Value {
        self.state.registers.save(self.draft);
        let exit = Exit { pc: self.address, unpaid: linkage::fuel(self.state.unpaid), reason: Reason::Stop };
        let exit = self.draft.bits(Type::I64, exit.to_bits());
        let edge = self.draft.edge(self.frame.leave, &[self.state.fuel, exit]);
        self.draft.branch_off(condition, edge, Some(false));
        exit
    }
}
