//! The host's vector instructions. On x86-64 those are AVX2's, which are only known to exist at run time.

#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Level, f32x8, prelude::*, u32x8};

use super::lanes::{Mask, Row, mask_of};
use super::memory::Spaces;
use super::steps::{Failure, Run};

/// The closures that its functions take must be marked `#[inline(always)]`, or they are not compiled for AVX2.
#[derive(Clone, Copy)]
pub struct Vectors {
    #[cfg(target_arch = "x86_64")]
    avx2: Option<Avx2>,
}

impl Vectors {
    pub fn of_host() -> Vectors {
        Vectors {
            #[cfg(target_arch = "x86_64")]
            avx2: Level::new().as_avx2(),
        }
    }

    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            return avx2.vectorize(work);
        }
        work()
    }

    /// Makes a step, unless it would be no quicker than one that takes its lanes in turn.
    pub fn step<const W: usize>(
        self,
        run: impl Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Option<Run<W>> {
        if const { W == 1 } {
            return None;
        }
        cfg_select! {
            target_arch = "x86_64" => self.avx2.map(|avx2| step_with_avx2(avx2, run)),
            _ => Some(Box::new(run)),
        }
    }

    /// The lanes whose words are not zero. The compiler does not find the instruction for this by itself.
    #[inline(always)]
    pub fn nonzero<const W: usize>(self, row: &Row<W>) -> Mask {
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx2), (eights, [])) = (self.avx2, row.as_chunks::<8>()) {
            let mut zero = 0;
            for (nth, eight) in eights.iter().enumerate() {
                zero |= (u32x8::load_array_ref(avx2, eight).simd_eq(0).to_bitmask() as Mask) << (8 * nth);
            }
            return !zero;
        }
        mask_of::<W>(|lane| row[lane] != 0)
    }

    #[inline(always)]
    pub fn has_nan<const W: usize>(self, row: &Row<W>) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx2), ([a, b, c, d], [])) = (self.avx2, row.as_chunks::<8>()) {
            let are_numbers = |eight| {
                let floats: f32x8<_> = u32x8::load_array_ref(avx2, eight).bitcast();
                floats.simd_eq(floats)
            };
            return !(are_numbers(a) & are_numbers(b) & (are_numbers(c) & are_numbers(d))).all_true();
        }
        row.iter().fold(false, |any, &word| any | f32::from_bits(word).is_nan())
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// A closure has the instruction set of the function that it is written in.
    fn step_with_avx2<const W: usize>(
        _proof: Avx2,
        run: impl Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Run<W> {
        Box::new(move |frame, mask, spaces| run(frame, mask, spaces))
    }
);
