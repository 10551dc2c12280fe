//! The names of the control registers and the layout of a set of registers, which the table's compiler shares.

/// The bits of a set that stand for c0 and p0. The general registers come first.
pub const FIRST_CONTROL: u8 = 32;
pub const FIRST_PREDICATE: u8 = 64;

/// By number. One that does not exist has no name.
#[rustfmt::skip]
pub const CONTROL_NAMES: [&str; 32] = [
    "sa0", "lc0", "sa1", "lc1", "p3:0", "c5", "m0", "m1",
    "usr", "pc", "ugp", "gp", "cs0", "cs1", "upcyclelo", "upcyclehi",
    "framelimit", "framekey", "pktcountlo", "pktcounthi", "", "", "", "",
    "", "", "", "", "", "", "utimerlo", "utimerhi",
];

pub fn control_number(name: &str) -> Option<u8> {
    (0..).zip(CONTROL_NAMES).find(|&(_, known)| !known.is_empty() && known == name).map(|(number, _)| number)
}
