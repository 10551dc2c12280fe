//! Instructions that several threads execute together.

use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::syntax::Operand;

use super::frame::rows_of;
use super::{Decoder, Modifiers, Operands, Result};
use crate::ptx::instruction::{Action, Barrier, Destination, Reduction, Source};
use crate::ptx::lanes::Mask;
use crate::ptx::operation::{Atomic, Collective, Product, Shuffle, Vote};

const WHOLE_WARP: Source = Source::constant(Mask::MAX as u64, false);
/// The lanes that happen to run together, since a lane that is not a member waits only for its companions.
const THOSE_PRESENT: Source = Source::ZERO;

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn barrier(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        use Reduction::*;
        if m.take("warp") && m.take("sync") {
            let ([members], results, words) = (self.exactly(operands)?, Vec::new(), Vec::new());
            let members = self.source(members, B32)?;
            return Ok(Action::Collective { operation: Collective::Synchronise, members, results, words });
        }
        m.take("cta");
        m.take("aligned");
        let (waits, reduces) =
            m.require(&[("sync", (true, false)), ("arrive", (false, false)), ("red", (true, true))])?;
        let (mut reduction, mut result, mut predicate, mut rest) =
            (None, Destination::SINK, Source::ZERO, operands);
        if reduces && let [first, middle @ .., last] = operands {
            reduction = Some(m.require(&[("popc", Count), ("and", All), ("or", Any)])?);
            (result, predicate) =
                (self.destination(first, m.ty(&[&[U32, Pred]])?)?, self.source(last, Pred)?);
            rest = middle;
        }
        m.finish()?;
        let (number, threads) = match rest {
            [number] => (self.source(number, U32)?, Source::ZERO),
            [number, threads] => (self.source(number, U32)?, self.source(threads, U32)?),
            _ => return Err(m.unsupported("it takes a barrier, and may take a number of threads")),
        };
        Ok(Action::Barrier(Barrier { number, threads, waits, reduction, predicate, result }))
    }

    pub(super) fn exchange(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        let (members, operands) = match operands {
            [operands @ .., members] if m.take("sync") => (self.source(members, B32)?, operands),
            _ => (THOSE_PRESENT, operands),
        };
        let (operation, to, sources): (_, _, &[Type]) = match m.mnemonic {
            "activemask" => (Collective::ActiveMask, m.ty(&[&[B32]])?, &[]),
            "shfl" => {
                use Shuffle::*;
                let mode = m.require(&[("up", Up), ("down", Down), ("bfly", Butterfly), ("idx", Index)])?;
                (Collective::Shuffle(mode), m.ty(&[&[B32]])?, &[B32; 3])
            }
            "vote" => {
                use Vote::*;
                let mode = m.require(&[("all", All), ("any", Any), ("uni", Uniform), ("ballot", Ballot)])?;
                (Collective::Vote(mode), m.ty(&[&[if mode == Ballot { B32 } else { Pred }]])?, &[Pred])
            }
            "match" => {
                let operation = m.require(&[("any", Collective::MatchAny), ("all", Collective::MatchAll)])?;
                (operation, B32, &[m.ty(&[&[B32, B64]])?])
            }
            _ => {
                use Atomic::*;
                let choices = [
                    ("add", Add),
                    ("min", Minimum),
                    ("max", Maximum),
                    ("and", And),
                    ("or", Or),
                    ("xor", Xor),
                ];
                (Collective::Reduce(m.require(&choices)?, m.ty(&[&[U32, S32, B32]])?), B32, &[B32])
            }
        };
        self.check_count(operands, 1 + sources.len())?;
        let (first, second) = self.destinations(&operands[0], to)?;
        let results = [first].into_iter().chain(second).map(|result| result.row).collect();
        let mut words = Vec::new();
        for (operand, &ty) in operands[1..].iter().zip(sources) {
            words.extend(self.words(operand, 1, ty)?);
        }
        Ok(Action::Collective { operation, members, results, words })
    }

    pub(super) fn matrix(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        m.take("sync");
        m.take("aligned");
        if m.mnemonic == "mma" {
            return self.matrix_product(m, operands);
        }
        m.require(&[("m8n8", ())])?;
        m.ty(&[&[B16]])?;
        let (transposes, [to, from]) = (m.take("trans"), self.exactly(operands)?);
        let (operation, count, words) = if m.mnemonic == "movmatrix" {
            (Collective::Transpose, 1, self.words(from, 1, B32)?)
        } else {
            let (count, address) =
                (m.require(&[("x1", 1), ("x2", 2), ("x4", 4)])?, self.address(from, m.space())?);
            (Collective::LoadMatrices { count, transposes, address }, count, Vec::new())
        };
        Ok(Action::Collective { operation, members: WHOLE_WARP, results: self.rows(to, count, B32)?, words })
    }

    fn matrix_product(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        const SUMS: &[&[Type]] = &[&[F16, F32, F64, S32]];
        const FACTORS: &[&[Type]] = &[&[F16, Bf16, Tf32, F64, U8, S8, E4m3, E5m2]];
        let (rows, depth) = m.require(&[
            ("m8n8k4", (8, 4)),
            ("m8n8k16", (8, 16)),
            ("m16n8k4", (16, 4)),
            ("m16n8k8", (16, 8)),
            ("m16n8k16", (16, 16)),
            ("m16n8k32", (16, 32)),
        ])?;
        m.require(&[("row", ())])?;
        m.require(&[("col", ())])?;
        m.take("rn");
        let saturates = m.take("satfinite");
        let (d, a, b, c) = (m.ty(SUMS)?, m.ty(FACTORS)?, m.ty(FACTORS)?, m.ty(SUMS)?);
        m.finish()?;
        let product = Product { rows, depth, d, a, b, c, saturates };
        let [in_a, in_b, in_sum] = product.elements();
        if a.bits() != b.bits() || !(in_b * b.bits()).is_multiple_of(u32::BITS) {
            return Err(m.unsupported("that shape is not supported for these types"));
        }

        let registers = |elements: u32, ty: Type| {
            if ty == F64 { (elements, F64) } else { (elements * ty.bits() / u32::BITS, B32) }
        };
        let ([to, sources @ ..], mut words) = (self.exactly::<4>(operands)?, Vec::new());
        for (operand, (count, ty)) in
            sources.iter().zip([registers(in_a, a), registers(in_b, b), registers(in_sum, c)])
        {
            words.extend(self.words(operand, count, ty)?);
        }
        let (count, ty) = registers(in_sum, d);
        let results = self.rows(to, count, ty)?;
        Ok(Action::Collective {
            operation: Collective::MultiplyMatrices(product),
            members: WHOLE_WARP,
            results,
            words,
        })
    }

    fn words(&mut self, vector: &Operand<'a>, count: u32, ty: Type) -> Result<Vec<Source>> {
        let mut words = Vec::new();
        for element in self.elements(vector, count)? {
            let source = self.read(element, ty)?;
            words.extend((0..rows_of(ty)).map(|index| source.word(index)));
        }
        Ok(words)
    }

    fn rows(&mut self, vector: &Operand<'a>, count: u32, ty: Type) -> Result<Vec<u32>> {
        let mut rows = Vec::new();
        for element in self.elements(vector, count)? {
            let first = self.written(element, ty)?.row;
            rows.extend(first..first + rows_of(ty));
        }
        Ok(rows)
    }
}
