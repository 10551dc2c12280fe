//! Steps that apply a meaning to each lane.

use super::Run;
use crate::ptx::instruction::Computation;
use crate::ptx::lanes::{Mask, Row, Value, blend, each, read_lane, rows_of, value_in, write_lane};
use crate::ptx::meanings::{Lanewise, Scalar, canonical, describe};
use crate::ptx::vectors::Vectors;

pub fn run<const W: usize>(computation: &Computation) -> Run<W> {
    describe(computation.operation, Loop(*computation))
}

struct Loop<const W: usize>(Computation);

/// Makes the step for a meaning, given a name and a type for each of its sources.
macro_rules! over_lanes {
    ($computation:expr, $meaning:ident, $($source:ident: $T:ident),*) => {{
        let Computation { result, sources: [$($source,)* ..], .. } = $computation;
        let (row, vectors) = (result.row as usize, Vectors::of_host());
        let all_at_once = vectors.step(
            #[inline(always)]
            move |frame, mask, _| {
                $(let $source = (rows_of(frame, $source, $T::IS_WIDE), $source);)*
                let (mut low, mut high) = ([0; W], [0; W]);
                for lane in 0..W {
                    let value = $meaning($(value_in($source.0, $source.1, lane)),*).to_halves();
                    (low[lane], high[lane]) = (value.low, value.high);
                }
                blend(&mut frame[row], mask, &low);
                if R::IS_WIDE {
                    blend(&mut frame[row + 1], mask, &high);
                }
                if R::IS_CANONICAL && vectors.has_nan(&low) {
                    make_canonical(&mut frame[row], mask);
                }
                Ok(())
            },
        );
        all_at_once.unwrap_or_else(|| {
            Box::new(move |frame, mask, _| {
                for lane in each(if W == 1 { 1 } else { mask }) {
                    let value = $meaning($(value_in(rows_of(frame, $source, $T::IS_WIDE), $source, lane)),*);
                    frame[row][lane] = value.to_halves().low;
                    if R::IS_WIDE {
                        frame[row + 1][lane] = value.to_halves().high;
                    }
                    if R::IS_CANONICAL && f32::from_bits(frame[row][lane]).is_nan() {
                        make_canonical(&mut frame[row], 1 << lane);
                    }
                }
                Ok(())
            })
        })
    }};
}

#[cold]
#[inline(never)]
fn make_canonical<const W: usize>(row: &mut Row<W>, mask: Mask) {
    blend(row, mask, &row.map(|word| canonical(f32::from_bits(word)).to_bits()));
}

impl<const W: usize> Lanewise for Loop<W> {
    type Output = Run<W>;

    fn is_result_wide(&self) -> bool {
        self.0.result.is_wide
    }

    fn swapped(mut self) -> Self {
        self.0.sources.swap(0, 1);
        self
    }

    fn unary<A: Value, R: Value>(self, meaning: impl Fn(A) -> R + Copy + Send + Sync + 'static) -> Run<W> {
        over_lanes!(self.0, meaning, a: A)
    }

    fn binary<A: Value, B: Value, R: Value>(
        self,
        meaning: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
    ) -> Run<W> {
        over_lanes!(self.0, meaning, a: A, b: B)
    }

    fn ternary<A: Value, B: Value, C: Value, R: Value>(
        self,
        meaning: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Run<W> {
        over_lanes!(self.0, meaning, a: A, b: B, c: C)
    }

    fn quaternary<R: Value>(
        self,
        meaning: impl Fn(u32, u32, u32, u32) -> R + Copy + Send + Sync + 'static,
    ) -> Run<W> {
        over_lanes!(self.0, meaning, a: u32, b: u32, c: u32, d: u32)
    }

    fn scalar(self, meaning: Scalar) -> Run<W> {
        let Computation { result, sources, .. } = self.0;
        Box::new(move |frame, mask, _| {
            for lane in each(mask) {
                let value = meaning(sources.map(|source| read_lane(frame, source, lane)));
                write_lane(frame, result, lane, value);
            }
            Ok(())
        })
    }
}
