//! File descriptors. Every path is opened through `cap-std`, beneath the one folder that was granted.

use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, File, Metadata, OpenOptions, OpenOptionsExt};

use super::errno::{Errno, Outcome};
use super::{get, put};
use crate::memory::{Memory, PAGE_SIZE};

const MOST_OPEN: usize = 256;
const LONGEST_PATH: u32 = 4096;

pub const AT_FDCWD: u32 = -100_i32 as u32;
const AT_REMOVEDIR: u32 = 0x200;
const W_OK: u32 = 2;
const F_GETFD: u32 = 1;
const F_SETFD: u32 = 2;

const O_ACCMODE: u32 = 0o3;
const O_RDONLY: u32 = 0o0;
pub const O_WRONLY: u32 = 0o1;
pub const O_RDWR: u32 = 0o2;
pub const O_CREAT: u32 = 0o100;
const O_EXCL: u32 = 0o200;
pub const O_TRUNC: u32 = 0o1000;
pub const O_APPEND: u32 = 0o2000;

const SEEK_SET: u32 = 0;
const SEEK_CUR: u32 = 1;
const SEEK_END: u32 = 2;

/// The size of `struct statx`, and the offsets of the fields that we fill.
mod statx {
    pub const SIZE: usize = 256;
    pub const MASK: usize = 0;
    pub const BLOCK_SIZE: usize = 4;
    pub const MODE: usize = 28;
    pub const FILE_SIZE: usize = 40;

    /// The type, the mode and the size.
    pub const KNOWN: u64 = 0x203;
    pub const PIPE: u64 = 0o010_600;
    pub const FOLDER: u64 = 0o040_700;
    pub const FILE: u64 = 0o100_600;
}

pub enum Stream {
    Input,
    Output,
    Error,
    File(File),
}

pub struct Files {
    open: Vec<Option<Stream>>,
    root: Option<Dir>,
}

impl Default for Files {
    fn default() -> Files {
        Files { open: vec![Some(Stream::Input), Some(Stream::Output), Some(Stream::Error)], root: None }
    }
}

impl Files {
    pub fn grant(&mut self, folder: &Path) -> io::Result<()> {
        self.root = Some(Dir::open_ambient_dir(folder, cap_std::ambient_authority())?);
        Ok(())
    }

    pub fn get(&mut self, descriptor: u32) -> Result<&mut Stream, Errno> {
        self.open.get_mut(descriptor as usize).and_then(Option::as_mut).ok_or(Errno::BADF)
    }

    pub fn open(&mut self, memory: &Memory, base: u32, path: u32, flags: u32) -> Outcome {
        let (root, path) = self.locate(memory, base, path)?;
        // To open a pipe or a device could block for ever.
        if root.metadata(&path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Err(Errno::ACCES);
        }
        let descriptor = self.open.iter().position(Option::is_none).unwrap_or(self.open.len());
        if descriptor == MOST_OPEN {
            return Err(Errno::MFILE);
        }
        let (has, mode) = (|flag| flags & flag == flag, flags & O_ACCMODE);
        let mut options = OpenOptions::new();
        options.read(mode != O_WRONLY).write(mode != O_RDONLY).append(has(O_APPEND) && mode != O_RDONLY);
        // The portable options refuse some mixtures that Linux takes, such as creating a file in order to read it.
        let creation = [(O_CREAT, libc::O_CREAT), (O_CREAT | O_EXCL, libc::O_EXCL), (O_TRUNC, libc::O_TRUNC)];
        options.custom_flags(creation.iter().filter(|(guest, _)| has(*guest)).map(|(_, host)| host).sum());
        let file = root.open_with(path, &options)?;
        self.open.resize_with(self.open.len().max(descriptor + 1), || None);
        self.open[descriptor] = Some(Stream::File(file));
        Ok(descriptor as u32)
    }

    pub fn close(&mut self, descriptor: u32) -> Outcome {
        self.open.get_mut(descriptor as usize).and_then(Option::take).map(|_| 0).ok_or(Errno::BADF)
    }

    /// The guest cannot start a program, so it does not matter what is closed when it does.
    pub fn control(&mut self, descriptor: u32, command: u32) -> Outcome {
        self.get(descriptor)?;
        if matches!(command, F_GETFD | F_SETFD) { Ok(0) } else { Err(Errno::INVAL) }
    }

    pub fn seek(&mut self, descriptor: u32, offset: i64, from: u32) -> Result<u64, Errno> {
        let Stream::File(file) = self.get(descriptor)? else { return Err(Errno::SPIPE) };
        Ok(file.seek(match from {
            SEEK_SET => SeekFrom::Start(offset as u64),
            SEEK_CUR => SeekFrom::Current(offset),
            SEEK_END => SeekFrom::End(offset),
            _ => return Err(Errno::INVAL),
        })?)
    }

    pub fn status(&mut self, memory: &mut Memory, base: u32, path: u32, result: u32) -> Outcome {
        let describe = |it: Metadata| (if it.is_dir() { statx::FOLDER } else { statx::FILE }, it.len());
        let (mode, size) = if get(memory, path)? != [0] {
            let (root, path) = self.locate(memory, base, path)?;
            describe(root.metadata(path)?)
        } else if let Stream::File(file) = self.get(base)? {
            describe(file.metadata()?)
        } else {
            (statx::PIPE, 0)
        };
        let mut record = [0; statx::SIZE];
        for (offset, size, value) in [
            (statx::MASK, 4, statx::KNOWN),
            (statx::BLOCK_SIZE, 4, PAGE_SIZE.into()),
            (statx::MODE, 2, mode),
            (statx::FILE_SIZE, 8, size),
        ] {
            record[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        put(memory, result, &record)
    }

    pub fn make_folder(&self, memory: &Memory, base: u32, path: u32) -> Outcome {
        let (root, path) = self.locate(memory, base, path)?;
        root.create_dir(path)?;
        Ok(0)
    }

    pub fn remove(&self, memory: &Memory, base: u32, path: u32, flags: u32) -> Outcome {
        let (root, path) = self.locate(memory, base, path)?;
        if flags & AT_REMOVEDIR != 0 { root.remove_dir(path) } else { root.remove_file(path) }?;
        Ok(0)
    }

    /// Each side is a descriptor and a path.
    pub fn rename(&self, memory: &Memory, from: (u32, u32), to: (u32, u32)) -> Outcome {
        let ((root, from), (_, to)) =
            (self.locate(memory, from.0, from.1)?, self.locate(memory, to.0, to.1)?);
        root.rename(from, root, to)?;
        Ok(0)
    }

    pub fn access(&self, memory: &Memory, base: u32, path: u32, mode: u32) -> Outcome {
        let (root, path) = self.locate(memory, base, path)?;
        let is_read_only = root.metadata(path)?.permissions().readonly();
        if mode & W_OK != 0 && is_read_only { Err(Errno::ACCES) } else { Ok(0) }
    }

    /// The granted folder, and the guest's path within it.
    fn locate(&self, memory: &Memory, base: u32, address: u32) -> Result<(&Dir, PathBuf), Errno> {
        let root = self.root.as_ref().ok_or(Errno::ACCES)?;
        let path = String::from_utf8(read_path(memory, address)?).map_err(|_| Errno::INVAL)?;
        match path.strip_prefix('/') {
            Some(absolute) => Ok((root, format!("./{absolute}").into())),
            None if base == AT_FDCWD => Ok((root, path.into())),
            None => Err(Errno::NOTDIR),
        }
    }
}

fn read_path(memory: &Memory, address: u32) -> Result<Vec<u8>, Errno> {
    let mut path = Vec::new();
    for offset in 0..LONGEST_PATH {
        match get(memory, address.wrapping_add(offset))? {
            [0] => return Ok(path),
            [byte] => path.push(byte),
        }
    }
    Err(Errno::NAMETOOLONG)
}
