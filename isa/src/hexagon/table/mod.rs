//! The instruction table. The `.rows` files beside this one are the only place where an instruction's
//! bits and syntax appear, and the build script compiles them into the constants included here.
//!
//! ```text
//! @ memory slots=01 loads
//! L2_loadri_io  10010ii1 100sssss PPiiiiii iiiddddd  Rd = memw(Rs+#s11:2x)
//! ```
//!
//! A heading gives the [`Class`], the slots, the [`Traits`] and any implicit `reads=` and `writes=` of the
//! rows below it. A row has a tag, the bits from 31 down, and the syntax. `PP` are the parse bits, and any
//! other letter marks the field of the operand with that letter.
//!
//! | Operand | Is |
//! |---|---|
//! | `Rs`, `Rss`, `Ps`, `Cs`, `Css`, `Mu` | A register, pair, predicate, control register or pair, or modifier |
//! | `Nt.new` | A register that the same packet writes |
//! | `s t u v`, `d e`, `x y` | Read, written, both |
//! | `#s11:2`, `#u5`, `#r9:2` | Signed, unsigned or pc-relative bits in field `i`, with a scale; `#S8` and `#U5` are in `I` |
//! | `#s16x`, `##u6` | An extender may, or must, come before the instruction |
//!
//! Guards, addressing modes, branch conditions and related forms are read from the syntax. So is the meaning of a
//! sub-instruction, or of a compound's part: it is the first full instruction that is written the same way.
//! A row that leaves a bit unexplained, or matches the same word as another, stops the build.

use super::family::*;
use super::operand::{Extension, Immediate, Kind, Operand};
use super::pattern::{Pattern, Source};
use super::registers::Registers;
use super::row::{Accumulation, Class, Group, Guard, Row, SubRow, Traits};
use std::fmt;
use std::ops::Range;

include!(concat!(env!("OUT_DIR"), "/hexagon.rs"));

/// The start and the length of a list in one of the pools.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(u32, u8);

/// How the assembler recognises a row.
pub(super) struct Spelling {
    pub opcode: Opcode,
    shape: Span,
    arguments: Span,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + usize::from(self.1)
    }
}

impl Opcode {
    pub const COUNT: usize = ROWS.len();

    pub fn all() -> &'static [Opcode] {
        &BY_NAME
    }

    pub fn named(tag: &str) -> Option<Opcode> {
        BY_NAME.binary_search_by_key(&tag, |opcode| opcode.row().name()).ok().map(|index| BY_NAME[index])
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The compounds and the new-value jumps.
    pub(super) fn fused_jumps() -> &'static [Opcode] {
        &FUSED_JUMPS
    }

    /// The rows whose fixed bits a word has. There are two only where an extender tells them apart.
    pub(super) fn matching(word: u32) -> impl Iterator<Item = Opcode> {
        let candidates = &OPCODES[BY_TOP_BITS[(word >> (u32::BITS - INDEX_BITS)) as usize].range()];
        candidates.iter().copied().filter(move |opcode| word & opcode.row().mask == opcode.row().bits)
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.row().name())
    }
}

impl Row {
    /// The architecture's tag.
    pub fn name(&self) -> &'static str {
        &TEXT[self.name.range()]
    }

    /// With `$` and a digit for each operand, as in `$0 += mpy($1.h,$2.l):<<1:sat`.
    pub fn syntax(&self) -> &'static str {
        &TEXT[self.syntax.range()]
    }

    /// In the order of their first appearance in the syntax.
    #[inline]
    pub fn operands(&self) -> &'static [Operand] {
        &OPERANDS[self.operands.range()]
    }

    /// This instruction, and those that differ from it only in guard, hint or the use of a new value.
    #[inline]
    pub fn forms(&self) -> &'static [Opcode] {
        &OPCODES[self.forms.range()]
    }

    /// The sub-instructions that stand for this instruction with certain operands.
    #[inline]
    pub(super) fn subs(&self) -> &'static [SubRow] {
        &SUB_ROWS[self.subs.range()]
    }
}

impl Spelling {
    /// The rows that are written with a shape such as `R=add(R,#)`. Compounds have none.
    pub fn of_shape(shape: &str) -> &'static [Spelling] {
        let start = SPELLINGS.partition_point(|spelling| spelling.shape() < shape);
        let count = SPELLINGS[start..].iter().take_while(|spelling| spelling.shape() == shape).count();
        &SPELLINGS[start..][..count]
    }

    pub fn of_opcode(opcode: Opcode) -> Option<&'static Spelling> {
        SPELLINGS.iter().find(|spelling| spelling.opcode == opcode)
    }

    fn shape(&self) -> &'static str {
        &TEXT[self.shape.range()]
    }

    /// What each placeholder of the shape is.
    pub fn arguments(&self) -> &'static [Source] {
        &SOURCES[self.arguments.range()]
    }
}

impl SubRow {
    pub(super) fn all() -> &'static [SubRow] {
        &SUB_ROWS
    }

    pub(super) fn operands(&self) -> &'static [Operand] {
        &OPERANDS[self.operands.range()]
    }
}
