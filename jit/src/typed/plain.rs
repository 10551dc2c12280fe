//! The types that are nothing but their bytes.

/// Plain data, which a [`Ref`](crate::Ref), a [`Mut`](crate::Mut) or a [`Buffer`](crate::Buffer) can bring
/// to any target.
///
/// # Safety
/// The type must have no padding, and every pattern of bits must be a valid value.
pub unsafe trait Plain: Copy + 'static {
    /// The size of each number in it, if they all have one size. Only then can its byte order be changed.
    #[doc(hidden)]
    const NUMBER_SIZE: Option<usize> = None;
}

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const NUMBER_SIZE: Option<usize> = T::NUMBER_SIZE;
}

macro_rules! plain_numbers {
    ($($type:ty)*) => {$(
        // SAFETY: a number has no padding, and every pattern of bits is one.
        unsafe impl Plain for $type {
            const NUMBER_SIZE: Option<usize> = Some(size_of::<$type>());
        }
    )*};
}

plain_numbers!(i8 u8 i16 u16 i32 u32 i64 u64 i128 u128 f32 f64);
