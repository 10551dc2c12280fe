//! NVIDIA's PTX.

mod intrinsics;

pub use intrinsics::{Intrinsic, IntrinsicType, intrinsic, intrinsic_names};
