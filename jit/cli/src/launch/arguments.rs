//! A kernel's arguments, as the command line gives them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use sedge::{Buffer, Engine};

use crate::files::{self, READ_WRITE_FOR_ALL};
use crate::{Failure, parse_size};

/// A file is copied in pieces of this size, so that it is never in memory twice.
const PIECE_SIZE: usize = 1 << 20;

#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Input(PathBuf),
    Output(PathBuf, usize),
}

/// An argument that is ready on the GPU.
pub struct Passed<'a> {
    pub bytes: Vec<u8>,
    buffer: Option<Buffer<u8>>,
    output: Option<&'a Path>,
}

impl FromStr for Argument {
    type Err = String;

    fn from_str(text: &str) -> Result<Argument, String> {
        match text.split_once(':') {
            Some(("in", path)) => Ok(Argument::Input(path.into())),
            Some(("out", rest)) => {
                let (path, size) = rest.rsplit_once(':').ok_or("expected out:FILE:BYTES")?;
                Ok(Argument::Output(path.into(), parse_size(size)? as usize))
            }
            _ => Ok(Argument::Value(text.split(',').map(number).collect::<Result<Vec<_>, _>>()?.concat())),
        }
    }
}

/// The bytes of a number such as `u32:5`.
fn number(text: &str) -> Result<Vec<u8>, String> {
    let (ty, digits) = text.split_once(':').unwrap_or_default();
    macro_rules! parse {
        ($type:ty) => {
            digits.parse::<$type>().ok().map(|number| number.to_le_bytes().to_vec())
        };
    }
    let bytes =
        match ty {
            "u8" => parse!(u8),
            "u16" => parse!(u16),
            "u32" => parse!(u32),
            "u64" => parse!(u64),
            "s8" => parse!(i8),
            "s16" => parse!(i16),
            "s32" => parse!(i32),
            "s64" => parse!(i64),
            "f32" => parse!(f32),
            "f64" => parse!(f64),
            _ => return Err(
                "expected in:FILE, out:FILE:BYTES, or u8 to u64, s8 to s64, f32 or f64, a colon and a number"
                    .into(),
            ),
        };
    bytes.ok_or_else(|| format!("`{digits}` is not a number of type {ty}"))
}

impl Argument {
    pub fn pass(&self, engine: &Engine) -> Result<Passed<'_>, Failure> {
        let (buffer, output) = match self {
            Argument::Value(bytes) => return Ok(Passed { bytes: bytes.clone(), buffer: None, output: None }),
            Argument::Input(path) => {
                let unreadable = |cause| Failure::io("read", path, cause);
                let mut buffer = engine.allocate(file_size(path).map_err(unreadable)?)?;
                File::open(path).and_then(|file| fill(&mut buffer, file)).map_err(unreadable)?;
                (buffer, None)
            }
            Argument::Output(path, size) => {
                let mut buffer = engine.allocate(*size)?;
                fill(&mut buffer, io::repeat(0)).expect("there are zeros enough");
                (buffer, Some(path.as_path()))
            }
        };
        Ok(Passed { bytes: buffer.ptr().address().to_le_bytes().into(), buffer: Some(buffer), output })
    }
}

impl Passed<'_> {
    pub fn save(&self) -> Result<(), Failure> {
        let (Some(buffer), Some(path)) = (&self.buffer, self.output) else { return Ok(()) };
        let mut bytes = vec![0; PIECE_SIZE];
        let written = files::replace(path, READ_WRITE_FOR_ALL, |file| {
            pieces(buffer.len()).try_for_each(|piece| {
                let bytes = &mut bytes[..piece.len()];
                buffer.read_at(piece.start, bytes).map_err(io::Error::other)?;
                file.write_all(bytes)
            })
        });
        written.map_err(|cause| Failure::io("write", path, cause))
    }
}

fn file_size(path: &Path) -> io::Result<usize> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        Ok(metadata.len() as usize)
    } else {
        Err(io::Error::other("it is not a plain file"))
    }
}

fn fill(buffer: &mut Buffer<u8>, mut input: impl Read) -> io::Result<()> {
    let mut bytes = vec![0; PIECE_SIZE];
    pieces(buffer.len()).try_for_each(|piece| {
        let bytes = &mut bytes[..piece.len()];
        input.read_exact(bytes)?;
        buffer.write_at(piece.start, bytes).map_err(io::Error::other)
    })
}

fn pieces(size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..size).step_by(PIECE_SIZE).map(move |start| start..size.min(start + PIECE_SIZE))
}
