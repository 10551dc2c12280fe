//! The part of an instruction that says where something is.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Four bytes that hold the distance from themselves.
    Displacement,
}

impl Field {
    /// The bytes are at `from`. If the field cannot lead to `to`, this gives `None` and leaves them alone.
    pub(crate) fn fill(self, bytes: &mut [u8; 4], from: usize, to: usize) -> Option<()> {
        *bytes = i32::try_from(to.wrapping_sub(from) as isize).ok()?.to_le_bytes();
        Some(())
    }
}
