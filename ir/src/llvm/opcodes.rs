//! The word that starts an instruction, and the flags after it.

use super::calls::Tail;
use super::cursor::Cursor;
use super::{Importer, Result};
use crate::{BinaryOp, ConvertOp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode<'t> {
    Binary(BinaryOp),
    Cast(ConvertOp),
    Call(Tail),
    FloatRemainder,
    FloatNegate,
    IntCompare,
    FloatCompare,
    Select,
    Freeze,
    Phi,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
    GetElementPtr,
    Alloca,
    Load,
    Store,
    Fence,
    AtomicUpdate,
    CompareExchange,
    VaArg,
    Branch,
    Switch,
    IndirectBranch,
    Return,
    Unreachable,
    Resume,
    Unsupported(&'t str),
}

impl<'t> Opcode<'t> {
    /// Tries the commonest opcodes first, since comparing costs less than finding a word's end.
    #[inline]
    pub fn read(cursor: &mut Cursor<'t>) -> Result<Opcode<'t>> {
        Ok(match cursor.peek() {
            b'l' if cursor.eat_word("load") => Opcode::Load,
            b'g' if cursor.eat_word("getelementptr") => Opcode::GetElementPtr,
            b'b' if cursor.eat_word("br") => Opcode::Branch,
            b'i' if cursor.eat_word("icmp") => Opcode::IntCompare,
            b's' if cursor.eat_word("store") => Opcode::Store,
            b'p' if cursor.eat_word("phi") => Opcode::Phi,
            _ => {
                let word = cursor.peek_word();
                let opcode = Opcode::from_name(word).ok_or_else(|| cursor.expected("an instruction"))?;
                cursor.advance(word.len());
                opcode
            }
        })
    }

    #[inline(always)]
    pub fn is_float_arithmetic(self) -> bool {
        matches!(self, Opcode::FloatRemainder | Opcode::FloatNegate)
            || matches!(self, Opcode::Binary(op) if op.is_float())
    }

    pub fn from_name(name: &'t str) -> Option<Opcode<'t>> {
        use Opcode::*;
        Some(match name {
            "load" => Load,
            "store" => Store,
            "br" => Branch,
            "getelementptr" => GetElementPtr,
            "icmp" => IntCompare,
            "phi" => Phi,
            "call" => Call(Tail::Unmarked),
            "notail" => Call(Tail::Never),
            "tail" => Call(Tail::May),
            "musttail" => Call(Tail::Must),
            "add" => Binary(BinaryOp::Add),
            "sub" => Binary(BinaryOp::Sub),
            "mul" => Binary(BinaryOp::Mul),
            "and" => Binary(BinaryOp::And),
            "or" => Binary(BinaryOp::Or),
            "xor" => Binary(BinaryOp::Xor),
            "shl" => Binary(BinaryOp::ShlUnchecked),
            "lshr" => Binary(BinaryOp::LShrUnchecked),
            "ashr" => Binary(BinaryOp::AShrUnchecked),
            "sdiv" => Binary(BinaryOp::SDiv),
            "udiv" => Binary(BinaryOp::UDiv),
            "srem" => Binary(BinaryOp::SRem),
            "urem" => Binary(BinaryOp::URem),
            "fadd" => Binary(BinaryOp::FAdd),
            "fsub" => Binary(BinaryOp::FSub),
            "fmul" => Binary(BinaryOp::FMul),
            "fdiv" => Binary(BinaryOp::FDiv),
            "zext" => Cast(ConvertOp::ZeroExtend),
            "sext" => Cast(ConvertOp::SignExtend),
            "trunc" => Cast(ConvertOp::Truncate),
            "fpext" => Cast(ConvertOp::FloatExtend),
            "fptrunc" => Cast(ConvertOp::FloatTruncate),
            "sitofp" => Cast(ConvertOp::SignedToFloat),
            "uitofp" => Cast(ConvertOp::UnsignedToFloat),
            "fptosi" => Cast(ConvertOp::FloatToSignedUnchecked),
            "fptoui" => Cast(ConvertOp::FloatToUnsignedUnchecked),
            "ptrtoint" | "ptrtoaddr" => Cast(ConvertOp::PointerToInt),
            "inttoptr" => Cast(ConvertOp::IntToPointer),
            "bitcast" => Cast(ConvertOp::Bitcast),
            "addrspacecast" => Cast(ConvertOp::CastSpace),
            "frem" => FloatRemainder,
            "fneg" => FloatNegate,
            "fcmp" => FloatCompare,
            "select" => Select,
            "freeze" => Freeze,
            "extractelement" => ExtractElement,
            "insertelement" => InsertElement,
            "shufflevector" => ShuffleVector,
            "extractvalue" => ExtractValue,
            "insertvalue" => InsertValue,
            "alloca" => Alloca,
            "fence" => Fence,
            "atomicrmw" => AtomicUpdate,
            "cmpxchg" => CompareExchange,
            "va_arg" => VaArg,
            "switch" => Switch,
            "indirectbr" => IndirectBranch,
            "ret" => Return,
            "unreachable" => Unreachable,
            "resume" => Resume,
            "invoke" | "landingpad" | "callbr" => Unsupported(name),
            "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => Unsupported(name),
            _ => return None,
        })
    }
}

fn eat_rare_flag(cursor: &mut Cursor) -> bool {
    let word = cursor.peek_word();
    let is_flag = matches!(word, "nusw" | "nneg" | "exact" | "disjoint" | "samesign")
        || matches!(word, "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc");
    if is_flag {
        cursor.advance(word.len());
    }
    is_flag
}

pub fn allows_contraction(opcode_and_flags: &str) -> bool {
    opcode_and_flags.split_ascii_whitespace().any(|flag| matches!(flag, "contract" | "fast"))
}

impl Importer<'_> {
    /// Takes the flags that only allow optimisations.
    #[inline(always)]
    pub(super) fn skip_flags(&mut self) -> Result<()> {
        let cursor = &mut self.cursor;
        loop {
            let is_flag = match cursor.peek() {
                b'i' if cursor.eat_word("inrange") => return cursor.skip_group(),
                b'i' => cursor.eat_word("inbounds"),
                b'n' if cursor.eat_word("nuw") || cursor.eat_word("nsw") => true,
                b'a' | b'c' | b'd' | b'e' | b'f' | b'n' | b'r' | b's' => eat_rare_flag(cursor),
                _ => false,
            };
            if !is_flag {
                return Ok(());
            }
        }
    }
}
