//! Code and data that have been read, and their loading.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use sedge_emulators::Platform;
use sedge_emulators::elf::{self, Contents};
use sedge_emulators::xmos::xe;
use sedge_isa::assembler::assemble;

use super::Machine;
use crate::diagnostic::{Text, explain};
use crate::{Error, Target};

const MOST_FILE_BYTES: u64 = 1 << 30;

/// An executable, an object file or assembly that has been read. Any number of machines can load it.
#[derive(Clone)]
pub struct Image {
    platform: &'static Platform,
    /// For errors.
    pub(crate) name: String,
    pub(crate) contents: Contents,
}

/// Where an image starts as a process.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub address: u32,
    pub program_headers: Option<(u32, u32)>,
}

impl Image {
    /// Reads a static ELF executable, an ELF object or an `.xe` file for one tile, of up to 1 GiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Image, Error> {
        let path = path.as_ref();
        let bytes = read_file(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        Image::from_bytes(&path.display().to_string(), &bytes)
    }

    /// The same from such a file's bytes. Errors give `name` as the file.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Image, Error> {
        let refuse = |cause: &dyn fmt::Display| Error::invalid(format!("{name}: {cause}"));
        let (platform, contents) = if xe::is_xe(bytes) {
            let (platform, image) = xe::read(bytes).map_err(|cause| refuse(&cause))?;
            (platform, Contents::Executable(image))
        } else {
            elf::read(bytes).map_err(|cause| refuse(&cause))?
        };
        platform_of(Target::of_platform(platform))?;
        Ok(Image { platform, name: name.to_owned(), contents })
    }

    /// Assembles text, in the syntax that LLVM's assembler takes. Errors give `name` as its file.
    pub fn assemble(target: Target, name: &str, text: &str) -> Result<Image, Error> {
        let platform = platform_of(target)?;
        let object = assemble(platform.architecture, text).map_err(|error| {
            let fault = sedge_ir::Error::at(error.span.start as u32, error.message);
            explain(fault, Some(&Text { name: name.to_owned(), contents: text.to_owned() }))
        })?;
        Ok(Image { platform, name: name.to_owned(), contents: Contents::Relocatable(object) })
    }

    /// The target that it is for.
    pub fn target(&self) -> Target {
        Target::of_platform(self.platform)
    }
}

impl Machine {
    /// Loads an image whole, or not at all. An executable goes where it asks to be. Anything else goes where
    /// there is room, and may use the global symbols of the images before it, but not define them again.
    /// No constructor runs.
    pub fn load(&mut self, image: &Image) -> Result<(), Error> {
        self.check_target("image", image.target())?;
        let entry = match &image.contents {
            Contents::Executable(executable) => {
                self.emulator.load_executable(executable).map(|_| entry(executable))
            }
            Contents::Relocatable(object) => {
                self.emulator.load_object(object.clone()).map(|it| entry(&it.image))
            }
        };
        let entry = entry.map_err(|error| Error::invalid(format!("{}: {error}", image.name)))?;
        self.context.entry = entry.or(self.context.entry);
        Ok(())
    }
}

/// Reads little of what is neither ELF nor `.xe`, which may be a device that never ends.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(object::elf::ELFMAG.len() as u64).read_to_end(&mut bytes)?;
    if !elf::is_elf(&bytes) && !xe::is_xe(&bytes) {
        return Ok(bytes);
    }
    if file.metadata()?.len() > MOST_FILE_BYTES {
        let cause = format!("it is longer than {} GiB", MOST_FILE_BYTES >> 30);
        return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
    }
    file.take(MOST_FILE_BYTES).read_to_end(&mut bytes).and(Ok(bytes))
}

fn entry(image: &sedge_emulators::Image) -> Option<Entry> {
    image.entry.map(|address| Entry { address, program_headers: image.program_headers })
}

pub(super) fn platform_of(target: Target) -> Result<&'static Platform, Error> {
    target.platform().ok_or_else(|| Error::invalid(format!("there is no emulator for the target {target}")))
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("name", &self.name)
            .field("target", &self.target())
            .finish_non_exhaustive()
    }
}
