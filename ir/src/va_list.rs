//! The forms of C's `va_list`, and the offsets of their fields.
//!
//! The interpreter keeps its own account of the fields, so that it checks those who use this one.

/// The shape of a target's `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    /// `{ u32 gp_offset, u32 fp_offset, ptr overflow_arg_area, ptr reg_save_area }`
    X86_64SystemV,
    /// `{ ptr stack, ptr gr_top, ptr vr_top, i32 gr_offs, i32 vr_offs }`
    AArch64,
    /// `{ ptr next_saved_register, ptr end_of_saved_registers, ptr next_on_stack }`, for Hexagon with musl.
    HexagonMusl,
    /// A pointer to the next argument. Each takes whole words, and is naturally aligned.
    Pointer,
    /// A pointer to the next argument. Each takes whole words with no padding, and a struct is its address.
    XCore,
    /// `{ ptr next, ptr skip }`, each in a quadword of its own. Each argument takes whole quadwords.
    Spu,
    /// A pointer to the next argument. Each is naturally aligned, with no other padding.
    Ptx,
}

/// The fields of [`VaList::X86_64SystemV`].
pub mod system_v {
    /// How far the next register of each kind is into the save area.
    pub const GENERAL_OFFSET: u32 = 0;
    pub const XMM_OFFSET: u32 = 4;
    pub const STACK: u32 = 8;
    pub const SAVE_AREA: u32 = 16;
    pub const SIZE: u32 = 24;
}

/// The fields of [`VaList::AArch64`].
pub mod aapcs64 {
    /// The saved registers of one kind.
    pub struct Saved {
        /// The field that points to their end.
        pub top: u32,
        /// The field that says how far below that the next one is.
        pub offset: u32,
        pub register_bytes: u32,
    }

    pub const STACK: u32 = 0;
    pub const GENERAL: Saved = Saved { top: 8, offset: 24, register_bytes: 8 };
    pub const VECTOR: Saved = Saved { top: 16, offset: 28, register_bytes: 16 };
    pub const SIZE: u32 = 32;
}

/// The fields of [`VaList::Spu`].
pub mod spu {
    pub const NEXT: u32 = 0;
    /// Points to the end of the saved registers.
    pub const SKIP: u32 = 16;
    /// What lies between that and the stack arguments.
    pub const LINKAGE_BYTES: u32 = 32;
}
