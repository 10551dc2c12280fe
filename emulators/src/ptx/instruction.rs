//! Instructions as they are decoded: typed, with names resolved to rows and addresses.
//!
//! Each activation of a function has a *frame* of [rows](super::lanes). It starts with a [`header`], and then has
//! the parameters and registers. `.param` variables are rows too, so a call copies rows, and special registers are
//! rows that are filled when the function is entered.

use std::ops::Range;

use sedge_isa::ptx::syntax::{Position, Span};
use sedge_isa::ptx::{Error, Type};

use super::lanes::WORD_BYTES;
use super::memory::{Strength, address};
use super::operation::{Atomic, Collective, Operation};

/// The first rows of each frame.
pub mod header {
    /// The local address of the function's variables. With the next row, it can be read as a wide value.
    pub const LOCAL_BASE: u32 = 0;
    /// Two rows of zeros.
    pub const ZERO: u32 = 1;
    /// The end of the thread's local stack, which `alloca` moves.
    pub const STACK_TOP: u32 = 3;
    pub const CALLER: u32 = 4;
    /// The index of the call, in the caller. With the row before, it can be read as a wide value.
    pub const CALL_SITE: u32 = 5;
    pub const CARRY: u32 = 6;
    /// Two rows for results that nobody wants.
    pub const SINK: u32 = 7;
    pub const ROWS: u32 = 9;
}

/// A register plus a constant. That covers an immediate, an address with its offset and, as only a predicate's
/// lowest bit counts, `!p`. So reading an operand takes no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub row: u32,
    pub is_wide: bool,
    pub constant: u64,
}

impl Source {
    pub const ZERO: Source = Source::constant(0, false);

    pub const fn constant(constant: u64, is_wide: bool) -> Source {
        Source { row: header::ZERO, is_wide, constant }
    }

    pub const fn register(row: u32, is_wide: bool) -> Source {
        Source { row, is_wide, constant: 0 }
    }

    pub fn plus(self, constant: u64) -> Source {
        Source { constant: self.constant.wrapping_add(constant), ..self }
    }

    pub fn negated(self) -> Source {
        self.plus(1)
    }

    pub fn immediate(self) -> Option<u64> {
        (self.row == header::ZERO).then_some(self.constant)
    }

    pub fn rows(self) -> Range<u32> {
        self.row..self.row + 1 + u32::from(self.is_wide)
    }

    /// Whether adding the constant can change the high word by way of the low one.
    pub fn may_carry(self) -> bool {
        self.is_wide && self.row != header::ZERO && self.constant as u32 != 0
    }

    /// One of the words of a constant, or of consecutive rows.
    pub fn word(self, index: u32) -> Source {
        match self.row {
            header::ZERO => {
                Source::constant(self.constant.unbounded_shr(index.saturating_mul(u32::BITS)), false)
            }
            row => Source {
                row: row + index,
                is_wide: false,
                constant: if index == 0 { self.constant } else { 0 },
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub row: u32,
    pub is_wide: bool,
}

impl Destination {
    pub const SINK: Destination = Destination::narrow(header::SINK);

    pub const fn narrow(row: u32) -> Destination {
        Destination { row, is_wide: false }
    }

    pub fn source(self) -> Source {
        Source::register(self.row, self.is_wide)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Computation {
    pub operation: Operation,
    pub result: Destination,
    /// Those that the operation does not take are zero, and none [may carry](Source::may_carry).
    pub sources: [Source; 4],
}

/// A generic address. A narrow source wraps around before the window is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub source: Source,
    pub window: u64,
    /// The instruction says `.global`.
    pub is_global: bool,
}

impl Address {
    /// Whether the instruction says `.local`.
    pub fn is_local(self) -> bool {
        self.window == address::LOCAL
    }
}

/// Bytes move between memory and whole rows, low byte first.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: Address,
    pub bytes: u32,
    pub strength: Strength,
}

#[derive(Debug)]
pub struct Instruction {
    pub guard: Option<Source>,
    pub action: Action,
    pub span: Span,
    pub position: Option<Position>,
}

#[derive(Debug)]
pub enum Action {
    /// In order. There are several for a vector, a carry or a second predicate, and none for a hint.
    Compute(Vec<Computation>),
    /// What is less than a word is extended with zeros. The computations then unpack and extend elements.
    Load {
        place: Place,
        rows: Vec<u32>,
        then: Vec<Computation>,
    },
    /// The computations first pack elements into words.
    Store {
        place: Place,
        first: Vec<Computation>,
        words: Vec<Source>,
    },
    /// A vector is atomic only in each of its elements.
    Atomic(Vec<Update>),
    /// `cp.async`, which reads as many bytes as `length` says and stores zeros for the rest.
    Copy {
        to: Place,
        from: Address,
        length: Source,
        is_ignored: Source,
        /// They hold the words on their way.
        rows: Vec<u32>,
    },
    Fence,
    Sleep,
    Clock(Destination),
    Alloca {
        result: Destination,
        bytes: Source,
        align: u32,
    },
    RestoreStack(Source),
    /// Branches name instructions by their index.
    Jump(u32),
    JumpTable {
        index: Source,
        targets: std::sync::Arc<[u32]>,
    },
    Call {
        callee: Source,
        arguments: Vec<Argument>,
        results: Vec<Argument>,
    },
    Return,
    Exit,
    Trap,
    Barrier(Barrier),
    /// The lanes of `members` wait for each other, and then exchange words.
    Collective {
        operation: Collective,
        members: Source,
        results: Vec<u32>,
        words: Vec<Source>,
    },
    Unsupported(Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub place: Place,
    pub operation: Atomic,
    pub ty: Type,
    pub result: Destination,
    pub sources: [Source; 2],
}

/// Some consecutive rows, or a constant.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub first: Source,
    pub bytes: u32,
}

impl Argument {
    pub fn words(self) -> u32 {
        self.bytes.div_ceil(WORD_BYTES)
    }

    pub fn rows(self) -> impl Iterator<Item = u32> {
        (0..self.words()).map(move |word| self.first.word(word).row)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub number: Source,
    /// Zero stands for the whole block.
    pub threads: Source,
    pub waits: bool,
    pub reduction: Option<Reduction>,
    pub predicate: Source,
    pub result: Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Count,
    All,
    Any,
}

/// A register that tells a thread where it is. The number is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Warp,
    /// The lanes that stand in some of these relations to the thread's own.
    LaneMask {
        below: bool,
        own: bool,
        above: bool,
    },
    DynamicSharedBytes,
    /// One word of the address of some memory, through which the blocks of a grid wait for each other.
    Workspace {
        shift: u32,
    },
}

impl Action {
    /// In order, each row that it reads, and each that a computation or a load of it writes, with whether it is written.
    pub fn row_accesses(&self) -> Vec<(u32, bool)> {
        let reads =
            |sources: &[Source]| sources.iter().flat_map(|it| it.rows()).map(|row| (row, false)).collect();
        let computed = |computations: &[Computation]| {
            let of_one = |it: &Computation| {
                [reads(&it.sources), it.result.source().rows().map(|row| (row, true)).collect()]
            };
            computations.iter().flat_map(of_one).collect::<Vec<Vec<_>>>().concat()
        };
        match self {
            Action::Compute(computations) => computed(computations),
            Action::Load { place, rows, then } => [
                reads(&[place.address.source]),
                rows.iter().map(|&row| (row, true)).collect(),
                computed(then),
            ]
            .concat(),
            Action::Store { place, first, words } => {
                [computed(first), reads(&[place.address.source]), reads(words)].concat()
            }
            Action::Atomic(updates) => updates
                .iter()
                .flat_map(|it| reads(&[it.place.address.source, it.sources[0], it.sources[1]]))
                .collect(),
            Action::Copy { to, from, length, is_ignored, .. } => {
                reads(&[to.address.source, from.source, *length, *is_ignored])
            }
            Action::Alloca { bytes: source, .. }
            | Action::RestoreStack(source)
            | Action::JumpTable { index: source, .. } => reads(&[*source]),
            Action::Call { callee, arguments, .. } => [
                reads(&[*callee]),
                arguments.iter().flat_map(|it| it.rows()).map(|row| (row, false)).collect(),
            ]
            .concat(),
            Action::Barrier(barrier) => reads(&[barrier.number, barrier.threads, barrier.predicate]),
            Action::Collective {
                operation: Collective::LoadMatrices { address, .. },
                members,
                words,
                ..
            } => [reads(&[*members, address.source]), reads(words)].concat(),
            Action::Collective { members, words, .. } => [reads(&[*members]), reads(words)].concat(),
            Action::Fence | Action::Sleep | Action::Clock(_) | Action::Jump(_) | Action::Return => Vec::new(),
            Action::Exit | Action::Trap | Action::Unsupported(_) => Vec::new(),
        }
    }

    /// The first row of each thing that it writes.
    pub fn results(&self) -> Vec<u32> {
        let of = |computations: &[Computation]| {
            computations.iter().map(|each| each.result.row).collect::<Vec<_>>()
        };
        match self {
            Action::Compute(computations) => of(computations),
            Action::Load { rows, then, .. } => [rows.clone(), of(then)].concat(),
            Action::Atomic(updates) => updates.iter().map(|update| update.result.row).collect(),
            Action::Clock(result) | Action::Alloca { result, .. } => vec![result.row],
            Action::Collective { results, .. } => results.clone(),
            _ => Vec::new(),
        }
    }
}
