//! Lays sections out in segments, and applies their relocations.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use sedge_isa::object::{Binding, Definition, Object, Relocation, RelocationError};
use sedge_isa::object::{Section, SectionId, SectionKind, Symbol, SymbolId, SymbolKind};

use super::{LinkError, Linked, Request, in_order, listed};
use crate::Platform;
use crate::image::{Image, PlacedSymbol, Segment, Symbols};
use crate::memory::{MapError, Memory, Permissions};
use crate::platform::{FAR_JUMP_SIZE, Window};

const JUMP_SIZE: u64 = FAR_JUMP_SIZE as u64;
/// One for each window follows these.
const SEGMENTS: [Permissions; 3] = [Permissions::READ_EXECUTE, Permissions::READ, Permissions::READ_WRITE];
const CODE: usize = 0;
const CONSTANTS: usize = 1;
const VARIABLES: usize = 2;

pub struct Linker<'a> {
    platform: &'a Platform,
    object: &'a Object,
    segments: Vec<Segment>,
    /// The segment of each section, and its offset there.
    homes: Vec<usize>,
    offsets: Vec<u32>,
    /// Where the code has room for a far jump to each absolute symbol that it branches to.
    jumps: FxHashMap<SymbolId, u32>,
}

/// The segment of each section.
fn choose_segments(platform: &Platform, object: &Object) -> Vec<usize> {
    let window =
        |fits: &dyn Fn(&Window) -> bool| Some(SEGMENTS.len() + platform.windows.iter().position(fits)?);
    let by_name = |section: &Section| match section.kind {
        SectionKind::Code => CODE,
        SectionKind::Constructors | SectionKind::Destructors => CONSTANTS,
        _ if let Some(segment) = window(&|it| (it.holds)(section)) => segment,
        SectionKind::Constant => CONSTANTS,
        SectionKind::Variable | SectionKind::Zeroed => VARIABLES,
    };
    let mut homes: Vec<_> = object.sections.iter().map(by_name).collect();
    // LLVM takes every variable to be in a window, even one that its own compiler left outside.
    for field in object.sections.iter().flat_map(|section| &section.relocations) {
        if let Some(segment) = window(&|it| it.permissions.write && it.relocations.contains(&field.kind))
            && let Definition::InSection { section, .. } = object[field.symbol].definition
            && let home @ &mut (CONSTANTS | VARIABLES) = &mut homes[section.0 as usize]
        {
            *home = segment;
        }
    }
    homes
}

impl Request {
    /// Makes room at the end, and gives its offset.
    fn extend(&mut self, size: u64, align: u64) -> Result<u32, MapError> {
        let offset = u64::from(self.size).checked_next_multiple_of(align).ok_or(MapError::NoRoom)?;
        if offset.saturating_add(size).max(align) > Memory::DEFAULT_LIMIT {
            return Err(MapError::Limit(Memory::DEFAULT_LIMIT));
        }
        (self.size, self.align) = ((offset + size) as u32, self.align.max(align as u32));
        Ok(offset as u32)
    }
}

impl<'a> Linker<'a> {
    pub fn lay_out(
        platform: &'a Platform,
        object: &'a Object,
        mut place: impl FnMut(Request) -> Result<u32, MapError>,
    ) -> Result<Linker<'a>, MapError> {
        let empty = |permissions| Request::new(0, 1, permissions);
        let near = platform.windows.iter().map(|it| Request { window: Some(it), ..empty(it.permissions) });
        let mut requests: Vec<_> = SEGMENTS.into_iter().map(empty).chain(near).collect();
        let homes = choose_segments(platform, object);
        let grain = u64::from(platform.section_grain);
        let (mut offsets, mut jumps) = (vec![0; object.sections.len()], FxHashMap::default());
        for (index, section) in in_order(object) {
            let (size, align) = (section.size().next_multiple_of(grain), section.align.max(grain));
            offsets[index] = requests[homes[index]].extend(size, align)?;
        }
        for field in object.sections.iter().flat_map(|section| &section.relocations) {
            if platform.branch_relocations.contains(&field.kind)
                && !matches!(object[field.symbol].definition, Definition::InSection { .. })
                && let Entry::Vacant(vacant) = jumps.entry(field.symbol)
            {
                vacant.insert(requests[CODE].extend(JUMP_SIZE, JUMP_SIZE)?);
            }
        }

        let segment =
            |it: &Request| Segment { address: 0, size: it.size, bytes: vec![], permissions: it.permissions };
        let mut segments: Vec<_> = requests.iter().map(segment).collect();
        for (segment, request) in segments.iter_mut().zip(requests).filter(|(_, request)| request.size != 0) {
            segment.address = place(request)?;
        }
        for (index, section) in object.sections.iter().enumerate() {
            put(&mut segments[homes[index]], offsets[index], &section.bytes);
        }
        Ok(Linker { platform, object, segments, homes, offsets, jumps })
    }

    fn section_address(&self, id: SectionId) -> u32 {
        self.segments[self.homes[id.0 as usize]].address + self.offsets[id.0 as usize]
    }

    /// Each window, with the value of its register.
    fn bases(&self) -> impl Iterator<Item = (&'static Window, u32)> {
        self.platform.windows.iter().zip(&self.segments[SEGMENTS.len()..]).map(|(window, segment)| {
            let is_shared = segment.size == 0 || window.area.contains(&segment.address);
            (window, if is_shared { window.area.start } else { segment.address })
        })
    }

    fn address(&self, symbol: &Symbol) -> u32 {
        match symbol.definition {
            Definition::Undefined => {
                self.bases().find(|(window, _)| window.symbol == symbol.name).map_or(0, |(_, base)| base)
            }
            Definition::Absolute(address) => address as u32,
            Definition::InSection { section, offset } => {
                self.section_address(section).wrapping_add(offset as u32)
            }
        }
    }

    pub fn relocate(&mut self, id: SectionId, field: &Relocation) -> Result<(), LinkError> {
        let window = self.bases().find(|(window, _)| window.relocations.contains(&field.kind));
        let target =
            self.address(&self.object[field.symbol]).wrapping_sub(window.map_or(0, |(_, base)| base));
        let applied = match (self.apply(id, field, target), self.jumps.get(&field.symbol).copied()) {
            (Err(RelocationError::OutOfRange), Some(offset)) if self.may_detour(id, field, target) => {
                let jump = self.segments[CODE].address + offset;
                put(&mut self.segments[CODE], offset, &(self.platform.far_jump)(jump, target));
                self.apply(id, field, jump)
            }
            (applied, _) => applied,
        };
        applied.map_err(|cause| {
            let (section, symbol) = (self.object[id].name.clone(), self.object[field.symbol].name.clone());
            match window {
                Some((window, _)) if cause == RelocationError::OutOfRange => {
                    LinkError::OutsideWindow { symbol, base: window.symbol, reach: window.reach }
                }
                _ => LinkError::Relocation { section, offset: field.offset, kind: field.kind, symbol, cause },
            }
        })
    }

    /// A small addend only makes up for the field's place in its packet. A larger one would miss the far jump.
    /// The far jump's address can stand for any function's, but not for the null of a missing weak one.
    fn may_detour(&self, id: SectionId, field: &Relocation, target: u32) -> bool {
        let code = self.object[id].bytes.get(field.offset as usize..).unwrap_or_default();
        let is_null = target == 0 && (self.platform.takes_address)(code);
        !is_null
            && self.platform.branch_relocations.contains(&field.kind)
            && field.addend.unsigned_abs() < JUMP_SIZE
    }

    fn apply(&mut self, id: SectionId, field: &Relocation, target: u32) -> Result<(), RelocationError> {
        let place = self.section_address(id).wrapping_add(field.offset as u32);
        let relocate = self.platform.relocate;
        let bytes =
            self.section_bytes(id).get_mut(field.offset as usize..).ok_or(RelocationError::BadField)?;
        relocate(field.kind, bytes, target.wrapping_add(field.addend as u32), place)
    }

    fn section_bytes(&mut self, id: SectionId) -> &mut [u8] {
        let (section, start) = (&self.object[id], self.offsets[id.0 as usize] as usize);
        self.segments[self.homes[id.0 as usize]]
            .bytes
            .get_mut(start..start + section.bytes.len())
            .unwrap_or_default()
    }

    pub fn finish(self) -> Linked {
        let target =
            |field: Relocation| self.address(&self.object[field.symbol]).wrapping_add(field.addend as u32);
        let [constructors, destructors] = [SectionKind::Constructors, SectionKind::Destructors]
            .map(|kind| listed(self.object, kind).into_iter().map(target).collect());
        let addresses: Vec<_> = self.object.symbols.iter().map(|symbol| self.address(symbol)).collect();
        let symbols = self.object.symbols.iter().zip(&addresses);
        let own = symbols.filter(|(symbol, _)| matches!(symbol.definition, Definition::InSection { .. }));
        let placed = own.map(|(symbol, &address)| PlacedSymbol {
            name: symbol.name.clone(),
            address,
            size: symbol.size as u32,
            kind: symbol.kind,
            is_local: symbol.binding == Binding::Local,
        });
        let own_bases = self.bases().filter(|&(window, base)| base != window.area.start);
        let own_bases = own_bases.map(|(window, address)| PlacedSymbol {
            name: window.symbol.into(),
            address,
            size: 0,
            kind: SymbolKind::Unknown,
            is_local: false,
        });
        let placed = own_bases.chain(placed).collect();
        let segments: Vec<_> = self.segments.into_iter().filter(|segment| segment.size != 0).collect();
        let symbols = Symbols::new(placed, &segments);
        let entry = symbols.named("_start").map(|symbol| symbol.address);
        let image = Image { segments, symbols, entry, constructors, destructors, ..Image::default() };
        Linked { image, addresses }
    }
}

fn put(segment: &mut Segment, offset: u32, bytes: &[u8]) {
    if !bytes.is_empty() {
        let end = offset as usize + bytes.len();
        segment.bytes.resize(segment.bytes.len().max(end), 0);
        segment.bytes[offset as usize..end].copy_from_slice(bytes);
    }
}
