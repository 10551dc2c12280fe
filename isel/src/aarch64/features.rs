//! The extensions to Armv8.0 that generated code may use.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// The Large System Extensions, with which most atomic updates are one instruction.
    pub lse: bool,
}

impl Features {
    /// What every processor that runs Linux has, which includes NEON.
    pub const BASELINE: Features = Features { lse: false };
    pub const ARMV8_1: Features = Features { lse: true };

    /// Whether code for `other` runs where these are present.
    pub(crate) fn includes(self, other: Features) -> bool {
        self.lse || !other.lse
    }

    /// What this processor has, or the baseline if it is not AArch64.
    pub fn detect() -> Features {
        cfg_select! {
            target_arch = "aarch64" => { Features { lse: std::arch::is_aarch64_feature_detected!("lse") } }
            _ => { Features::BASELINE }
        }
    }
}
