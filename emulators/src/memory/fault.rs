//! Accesses that memory refuses.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub access: Access,
    /// The first byte that was refused.
    pub address: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Unmapped,
    /// The address is mapped, without permission for this access.
    Protected,
    Misaligned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Fetch,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (access, forbidden) = match self.access {
            Access::Load => ("load from", "unreadable"),
            Access::Store => ("store to", "read-only"),
            Access::Fetch => ("jump to", "non-executable"),
        };
        let kind = match self.kind {
            FaultKind::Unmapped => "unmapped",
            FaultKind::Protected => forbidden,
            FaultKind::Misaligned => "misaligned",
        };
        write!(f, "{access} {kind} address {:#010x}", self.address)
    }
}

impl std::error::Error for Fault {}
