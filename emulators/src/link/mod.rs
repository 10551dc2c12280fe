//! The linker. [`merge`] joins objects by their symbols' names, and [`link`] gives one object addresses.
//!
//! In between, the caller says where the imports are, by making those symbols absolute.
//! A call that cannot reach such an address goes through a far jump, which follows the code.

mod merge;
mod place;

use std::ops::Range;

use sedge_isa::object::{Binding, Definition, Object, Relocation, RelocationError};
use sedge_isa::object::{Section, SectionId, SectionKind, SymbolId};

pub use self::merge::merge;
use self::place::Linker;
use crate::memory::{MapError, Permissions};
use crate::platform::Window;
use crate::{Image, Platform};

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("unknown symbol `{0}`")]
    Undefined(String),
    #[error("`{0}` is defined twice")]
    Duplicate(String),
    #[error("at {section}+{offset:#x}, in a relocation of type {kind} to `{symbol}`: {cause}")]
    Relocation { section: String, offset: u64, kind: u32, symbol: String, cause: RelocationError },
    #[error(
        "`{symbol}` is not in the {reach} bytes above `{base}`: that window is full, or its section is not for it"
    )]
    OutsideWindow { symbol: String, base: &'static str, reach: u32 },
    #[error("the segment at {address:#010x} cannot be loaded: {cause}")]
    Segment { address: u32, cause: MapError },
    #[error(
        "the {size} bytes at {address:#010x} do not fit the memory, which is {} bytes at {:#010x}", ram.len(), ram.start
    )]
    OutsideMemory { address: u32, size: u32, ram: Range<u32> },
    #[error("there is no room for the code and data: {0}")]
    Memory(#[from] MapError),
    #[error(
        "{code} bytes of code and {data} of data do not fit the local store, which has {room} bytes free"
    )]
    TooLarge { code: u64, data: u64, room: u32 },
}

impl LinkError {
    /// Says more if the object has found too little room in a local store, which had so much.
    pub fn with_sizes(self, object: &Object, room: Option<u32>) -> LinkError {
        let (LinkError::Memory(_), Some(room)) = (&self, room) else { return self };
        let size = |is_code: bool| {
            let sections = object.sections.iter().filter(|it| (it.kind == SectionKind::Code) == is_code);
            sections.map(Section::size).fold(0, u64::saturating_add)
        };
        LinkError::TooLarge { code: size(true), data: size(false), room }
    }
}

/// The undefined symbols that something refers to, each once. Those that the linker defines are left out.
pub fn imports(object: &Object) -> Vec<SymbolId> {
    let windows = Platform::of(object.architecture).map_or(&[][..], |platform| platform.windows);
    let targets = object.sections.iter().flat_map(|section| &section.relocations).map(|field| field.symbol);
    let mut imports: Vec<_> = targets.filter(|&id| object[id].definition == Definition::Undefined).collect();
    imports.sort_by_key(|id| id.0);
    imports.dedup();
    imports.retain(|&id| windows.iter().all(|window| window.symbol != object[id].name));
    imports
}

/// The pointers to the constructors or to the destructors, in the order in which those run.
pub fn listed(object: &Object, kind: SectionKind) -> Vec<Relocation> {
    let mut pointers = Vec::new();
    for (_, section) in in_order(object).into_iter().filter(|(_, section)| section.kind == kind) {
        let start = pointers.len();
        pointers.extend(&section.relocations);
        pointers[start..].sort_by_key(|field: &Relocation| field.offset);
    }
    if kind == SectionKind::Destructors {
        pointers.reverse();
    }
    pointers
}

/// What a segment needs.
#[derive(Clone, Copy)]
pub struct Request {
    pub size: u32,
    pub align: u32,
    pub permissions: Permissions,
    /// If it has one, it belongs as low as possible in that window's area. Anywhere else, it is a window by itself.
    pub window: Option<&'static Window>,
}

impl Request {
    pub fn new(size: u32, align: u32, permissions: Permissions) -> Request {
        Request { size, align, permissions, window: None }
    }
}

pub struct Linked {
    pub image: Image,
    /// Of each of the object's symbols.
    pub addresses: Vec<u32>,
}

/// `place` gives the address of each segment: the code, the constants, the variables and the data of each
/// window, unless they are empty.
pub fn link(
    platform: &Platform,
    object: &Object,
    place: impl FnMut(Request) -> Result<u32, MapError>,
) -> Result<Linked, LinkError> {
    if let Some(missing) = imports(object).into_iter().find(|&id| object[id].binding != Binding::Weak) {
        return Err(LinkError::Undefined(object[missing].name.clone()));
    }
    let mut linker = Linker::lay_out(platform, object, place)?;
    for (id, section) in (0..).map(SectionId).zip(&object.sections) {
        section.relocations.iter().try_for_each(|field| linker.relocate(id, field))?;
    }
    Ok(linker.finish())
}

/// The sections in the order of their addresses. Zeros come last, so that they need no bytes.
fn in_order(object: &Object) -> Vec<(usize, &Section)> {
    let mut sections: Vec<_> = object.sections.iter().enumerate().collect();
    sections.sort_by_key(|(_, section)| {
        let is_array = matches!(section.kind, SectionKind::Constructors | SectionKind::Destructors);
        // As in `.init_array.101`.
        let priority =
            section.name.rsplit('.').next().and_then(|last| last.parse().ok()).filter(|_| is_array);
        (section.bytes.is_empty(), priority.unwrap_or(u32::MAX))
    });
    sections
}
