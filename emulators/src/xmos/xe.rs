//! Reads XMOS's `.xe` files, which hold ELF executables and say in what order to run them.
//!
//! A file is a list of *sectors*. An ELF sector loads a tile. A call runs it until it has finished, and then
//! loading goes on. A goto runs it for good. Each run is a *stage* of the image that we make.

use std::fmt::Display;
use std::mem;
use std::ops::Range;

use sedge_isa::object::Architecture;
use xmlparser::{Token, Tokenizer};

use crate::elf::{self, Contents};
use crate::memory::Memory;
use crate::xcore::RAM_BASE;
use crate::{Image, Platform};

const MAGIC: &[u8] = b"XMOS";
/// The magic, a version and padding.
const HEADER_SIZE: usize = 8;
const CHECKSUM_SIZE: usize = 4;
const CHIP_RAM: Range<u32> = RAM_BASE..RAM_BASE + (64 << 10);
const MOST_STAGES: usize = 256;

mod sector {
    pub const ELF: u16 = 2;
    pub const DESCRIPTION: u16 = 3;
    pub const GOTO: u16 = 5;
    pub const CALL: u16 = 6;
    pub const END: u16 = 0x5555;
}

#[derive(Debug, thiserror::Error)]
#[error("in the sector at {offset:#x}: {cause}")]
pub struct XeError {
    offset: usize,
    cause: String,
}

pub fn is_xe(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The checksums are not read, since the versions of the format disagree on them.
pub fn read(bytes: &[u8]) -> Result<(&'static Platform, Image), XeError> {
    if !is_xe(bytes) {
        return Err(XeError { offset: 0, cause: "this is not an .xe file".into() });
    }
    let (mut boot, mut rest) = (Boot::default(), bytes.get(HEADER_SIZE..).unwrap_or_default());
    loop {
        let offset = bytes.len() - rest.len();
        let at_sector = |cause| XeError { offset, cause };
        let cut_short = || at_sector(format!("the file ends after {:#x} bytes", bytes.len()));
        let (kind, body) = take_sector(&mut rest).ok_or_else(cut_short)?;
        if kind == sector::END {
            let platform = Platform::of(Architecture::XCore).expect("XCore is emulated");
            return Ok((platform, boot.finish().map_err(at_sector)?));
        }
        boot.add(kind, body).map_err(at_sector)?;
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn take_sector<'f>(bytes: &mut &'f [u8]) -> Option<(u16, &'f [u8])> {
    let [low, high, _, _] = take(bytes)?;
    let length = u64::from_le_bytes(take(bytes)?).try_into().ok()?;
    Some((u16::from_le_bytes([low, high]), bytes.split_off(..length)?))
}

/// A sector's body is a count of padding, the data, the padding and a checksum.
fn data_of(mut body: &[u8]) -> Result<&[u8], String> {
    let data = take(&mut body).and_then(|[padding, _, _, _]| {
        body.get(..body.len().checked_sub(usize::from(padding) + CHECKSUM_SIZE)?)
    });
    data.ok_or_else(|| "it is too short for its padding and its checksum".into())
}

#[derive(Default)]
struct Boot {
    /// The node and the core that the sectors so far are for.
    tile: Option<[u16; 2]>,
    memory: Option<Range<u32>>,
    /// What has been loaded since the last run, with the latest entry point and names.
    loaded: Option<Image>,
    stages: Vec<Image>,
    has_gone: bool,
}

impl Boot {
    fn add(&mut self, kind: u16, body: &[u8]) -> Result<(), String> {
        match kind {
            sector::DESCRIPTION => self.memory = described_memory(data_of(body)?)?,
            sector::ELF => {
                let file = self.for_the_tile(body)?;
                self.load(file)?;
            }
            sector::CALL | sector::GOTO => {
                self.for_the_tile(body)?;
                self.run()?;
                self.has_gone = kind == sector::GOTO;
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives what follows the node, the core and an address, for which an ELF file has no use.
    fn for_the_tile<'f>(&mut self, body: &'f [u8]) -> Result<&'f [u8], String> {
        let mut data = data_of(body)?;
        let (Some(node), Some(core), Some(_)) = (take(&mut data), take(&mut data), take::<8>(&mut data))
        else {
            return Err("it is too short to name a tile".into());
        };
        let [node, core] = [node, core].map(u16::from_le_bytes);
        let [first_node, first_core] = *self.tile.get_or_insert([node, core]);
        if [node, core] != [first_node, first_core] {
            return Err(format!(
                "the program needs several tiles, and only one is emulated: this is for core {core} of node \
                 {node}, and the sectors before it for core {first_core} of node {first_node}"
            ));
        }
        if self.has_gone { Err("it follows a goto, which never comes back".into()) } else { Ok(data) }
    }

    fn load(&mut self, file: &[u8]) -> Result<(), String> {
        let (platform, contents) = elf::read(file).map_err(|error| format!("in its ELF file, {error}"))?;
        let (Architecture::XCore, Contents::Executable(mut image)) = (platform.architecture, contents) else {
            return Err("its ELF file is not an executable for XCore".into());
        };
        let mut segments = self.loaded.take().map(|earlier| earlier.segments).unwrap_or_default();
        segments.append(&mut image.segments);
        self.loaded = Some(Image { segments, ..image });
        Ok(())
    }

    fn run(&mut self) -> Result<(), String> {
        let loaded = self.loaded.as_mut().ok_or("it runs a tile that no ELF file has loaded")?;
        if self.stages.len() == MOST_STAGES {
            return Err(format!("the tile is run more than {MOST_STAGES} times"));
        }
        let segments = mem::take(&mut loaded.segments);
        self.stages.push(Image { segments, ..loaded.clone() });
        Ok(())
    }

    fn finish(self) -> Result<Image, String> {
        let memory = self.memory.unwrap_or(CHIP_RAM);
        let start = |entry: Option<u32>| entry.filter(|&entry| entry != 0).or(Some(memory.start));
        let mut stages = self.stages.into_iter().map(|stage| Image { entry: start(stage.entry), ..stage });
        let first = stages.next().ok_or("the file ends, and has run nothing")?;
        Ok(Image { later_stages: stages.collect(), memory: Some(memory), ..first })
    }
}

/// That of the first tile. All the tiles of an XS1 system have the same.
fn described_memory(description: &[u8]) -> Result<Option<Range<u32>>, String> {
    let malformed = |cause: &dyn Display| format!("in the system's description, {cause}");
    let text = str::from_utf8(description).map_err(|cause| malformed(&cause))?;
    let (mut is_in_ram, mut base, mut size) = (false, None, None);
    for token in Tokenizer::from(text.trim_end_matches('\0')) {
        match token.map_err(|cause| malformed(&cause))? {
            Token::ElementStart { local, .. } => is_in_ram = local == "Ram",
            Token::Attribute { local, value, .. } if is_in_ram && local == "base" => base = number(&value),
            Token::Attribute { local, value, .. } if is_in_ram && local == "size" => size = number(&value),
            Token::ElementEnd { .. } if is_in_ram => {
                let size = size.filter(|&size| (1..=Memory::DEFAULT_LIMIT).contains(&size.into()));
                let memory = base.zip(size).and_then(|(base, size)| Some(base..base.checked_add(size)?));
                return memory
                    .map(Some)
                    .ok_or_else(|| malformed(&"`Ram` needs a base, and a size up to 1 GiB"));
            }
            _ => {}
        }
    }
    Ok(None)
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}
