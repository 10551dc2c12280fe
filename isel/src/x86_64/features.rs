//! The extensions to x86-64 that generated code may use.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub ssse3: bool,
    pub sse41: bool,
    pub sse42: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi1: bool,
    pub bmi2: bool,
    /// Only for its three-operand forms: vectors stay 128 bits wide.
    pub avx: bool,
    pub fma: bool,
}

impl Features {
    /// What every x86-64 processor has, which includes SSE2.
    pub const BASELINE: Features = Features::level(1);

    /// A micro-architecture level of the System V ABI, from 1 to 3.
    pub const fn level(level: u8) -> Features {
        let (v2, v3) = (level >= 2, level >= 3);
        Features {
            ssse3: v2,
            sse41: v2,
            sse42: v2,
            popcnt: v2,
            lzcnt: v3,
            bmi1: v3,
            bmi2: v3,
            avx: v3,
            fma: v3,
        }
    }

    /// Whether code for `other` runs where these are present.
    pub(crate) fn includes(self, other: Features) -> bool {
        let flags = |Features { ssse3, sse41, sse42, popcnt, lzcnt, bmi1, bmi2, avx, fma }| {
            [ssse3, sse41, sse42, popcnt, lzcnt, bmi1, bmi2, avx, fma]
        };
        flags(self).into_iter().zip(flags(other)).all(|(has, wants)| has || !wants)
    }

    /// What this processor has, or the baseline if it is not x86-64.
    pub fn detect() -> Features {
        cfg_select! {
            target_arch = "x86_64" => {
                Features {
                    ssse3: is_x86_feature_detected!("ssse3"),
                    sse41: is_x86_feature_detected!("sse4.1"),
                    sse42: is_x86_feature_detected!("sse4.2"),
                    popcnt: is_x86_feature_detected!("popcnt"),
                    lzcnt: is_x86_feature_detected!("lzcnt"),
                    bmi1: is_x86_feature_detected!("bmi1"),
                    bmi2: is_x86_feature_detected!("bmi2"),
                    avx: is_x86_feature_detected!("avx"),
                    fma: is_x86_feature_detected!("fma"),
                }
            }
            _ => { Features::BASELINE }
        }
    }
}
