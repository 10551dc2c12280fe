//! The fields that hold distances, for the code buffer.

use std::convert::Infallible;

use sedge_ir::Align;
use sedge_isa::hexagon::Relocation;

use crate::emit::Encoding;

pub struct HexagonEncoding;

impl Encoding for HexagonEncoding {
    /// A jump's size is settled with its packet.
    type Jump = Infallible;
    type Field = Relocation;

    /// The processor fetches so many bytes at a time.
    const FUNCTION_ALIGN: Align = Align::dividing(16);
    const TABLE_ENTRY: Option<Relocation> = Some(Relocation::RelativeData32);

    fn jump_size(jump: Infallible, _: i32) -> u32 {
        match jump {}
    }

    fn write_jump(_: &mut Vec<u8>, jump: Infallible, _: u32, _: i32) {
        match jump {}
    }

    fn pad(_: &mut Vec<u8>, len: u32) {
        assert_eq!(len, 0, "only whole words are written, and nothing is aligned to more");
    }

    fn fill(bytes: &mut [u8], field: Relocation, distance: i32) {
        field.apply(bytes, distance as u32, 0).expect("the field was chosen for a greater distance");
    }
}
