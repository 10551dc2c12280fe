//! Compiles a step for AVX2, as well as for the vectors that every host has.

use super::{Failure, Run};
use crate::ptx::lanes::{Mask, Row};
use crate::ptx::memory::Spaces;

/// The closure must be marked `#[inline(always)]`.
pub fn specialise<const W: usize>(
    run: impl Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Send + Sync + 'static,
) -> Run<W> {
    #[cfg(target_arch = "x86_64")]
    if const { W > 1 }
        && let Some(simd) = fearless_simd::Level::new().as_avx2()
    {
        return Box::new(move |frame, mask, spaces| {
            fearless_simd::Simd::vectorize(
                simd,
                #[inline(always)]
                || run(frame, mask, spaces),
            )
        });
    }
    Box::new(run)
}
