//! Steps that apply a meaning to each lane.

use super::Run;
use super::simd::specialise;
use crate::ptx::instruction::Computation;
use crate::ptx::lanes::{Value, each, read_lane, rows_of, value_in, write, write_lane};
use crate::ptx::meanings::{Lanewise, Scalar, describe};

pub fn run<const W: usize>(computation: &Computation) -> Run<W> {
    describe(computation.operation, Loop(*computation))
}

struct Loop<const W: usize>(Computation);

/// Makes the step for a meaning, given a name and a type for each of its sources.
macro_rules! over_lanes {
    ($computation:expr, $meaning:ident, $($source:ident: $T:ident),*) => {{
        let Computation { result, sources: [$($source,)* ..], .. } = $computation;
        specialise(
            #[inline(always)]
            move |frame, mask, _| {
                $(let $source = (rows_of(frame, $source, $T::IS_WIDE), $source);)*
                let mut values = [R::default(); W];
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = $meaning($(value_in($source.0, $source.1, lane)),*);
                }
                write(frame, result.row, mask, &values);
                Ok(())
            },
        )
    }};
}

impl<const W: usize> Lanewise for Loop<W> {
    type Output = Run<W>;

    fn is_result_wide(&self) -> bool {
        self.0.result.is_wide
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
