//! A kernel's arguments, as the command line gives them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use sedge::internals::lay_out;
use sedge::{Buffer, Engine};

use crate::files::{self, READ_WRITE_FOR_ALL};
use crate::{Failure, parse_size};

/// A file is copied in pieces of this size, so that it is never in memory twice.
const PIECE_SIZE: usize = 1 << 20;
const KINDS: [&str; 13] =
    ["in", "out", "inout", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f32", "f64"];

/// The fields of a struct, or just one.
#[derive(Clone)]
pub struct Argument(Vec<Field>);

#[derive(Clone)]
enum Field {
    Number(Vec<u8>),
    Input(PathBuf),
    Output(PathBuf, usize),
    InputAndOutput(PathBuf),
}

/// The buffers that arguments point to, each with the file that it is to be saved in.
#[derive(Default)]
pub struct Buffers<'a>(Vec<(Buffer<u8>, Option<&'a Path>)>);

impl FromStr for Argument {
    type Err = String;

    /// A comma ends a field only if another field follows, so a file may have one in its name.
    fn from_str(text: &str) -> Result<Argument, String> {
        let starts_field = |rest: &str| rest.split_once(':').is_some_and(|(kind, _)| KINDS.contains(&kind));
        let commas = text.match_indices(',').map(|(at, _)| at).filter(|&at| starts_field(&text[at + 1..]));
        let (mut fields, mut start) = (Vec::new(), 0);
        for end in commas.chain([text.len()]) {
            fields.push(text[start..end].parse()?);
            start = end + 1;
        }
        Ok(Argument(fields))
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Field, String> {
        let (kind, rest) = text.split_once(':').unwrap_or_default();
        macro_rules! integer {
            ($type:ty) => {
                integer::<$type>(rest).map(|number| number.to_le_bytes().to_vec())
            };
        }
        let bytes = match kind {
            "in" => return Ok(Field::Input(rest.into())),
            "inout" => return Ok(Field::InputAndOutput(rest.into())),
            "out" => {
                let (path, size) = rest.rsplit_once(':').ok_or("expected out:FILE:BYTES")?;
                return Ok(Field::Output(path.into(), parse_size(size)? as usize));
            }
            "u8" => integer!(u8),
            "u16" => integer!(u16),
            "u32" => integer!(u32),
            "u64" => integer!(u64),
            "s8" => integer!(i8),
            "s16" => integer!(i16),
            "s32" => integer!(i32),
            "s64" => integer!(i64),
            "f32" => rest.parse().ok().map(|number: f32| number.to_le_bytes().into()),
            "f64" => rest.parse().ok().map(|number: f64| number.to_le_bytes().into()),
            _ => return Err(format!("expected one of {}, and then a colon", KINDS.join(", "))),
        };
        bytes.map(Field::Number).ok_or_else(|| format!("`{rest}` is not a number of type {kind}"))
    }
}

fn integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
    i128::from_str_radix(digits, radix).ok()?.try_into().ok()
}

impl<'a> Buffers<'a> {
    /// Makes the buffers that an argument needs, and gives its bytes.
    pub fn pass(&mut self, engine: &Engine, argument: &'a Argument) -> Result<Vec<u8>, Failure> {
        let fields = argument.0.iter().map(|field| self.pass_field(engine, field));
        fields.collect::<Result<Vec<_>, _>>().map(lay_out)
    }

    fn pass_field(&mut self, engine: &Engine, field: &'a Field) -> Result<Vec<u8>, Failure> {
        let (buffer, output) = match field {
            Field::Number(bytes) => return Ok(bytes.clone()),
            Field::Input(path) => (load(engine, path)?, None),
            Field::InputAndOutput(path) => (load(engine, path)?, Some(path.as_path())),
            Field::Output(path, size) => {
                let mut buffer = engine.uninit_buffer(*size)?;
                fill(&mut buffer, io::repeat(0)).expect("there are zeros enough");
                (buffer, Some(path.as_path()))
            }
        };
        let address = buffer.ptr().address();
        self.0.push((buffer, output));
        Ok(address.to_le_bytes().into())
    }

    pub fn save(&self) -> Result<(), Failure> {
        let mut outputs = self.0.iter().filter_map(|(buffer, path)| Some((buffer, (*path)?)));
        outputs.try_for_each(|(buffer, path)| {
            save(buffer, path).map_err(|cause| Failure::io("write", path, cause))
        })
    }
}

fn load(engine: &Engine, path: &Path) -> Result<Buffer<u8>, Failure> {
    let unreadable = |cause| Failure::io("read", path, cause);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(unreadable(io::Error::other("it is not a plain file")));
    }
    let mut buffer = engine.uninit_buffer(metadata.len() as usize)?;
    File::open(path).and_then(|file| fill(&mut buffer, file)).map_err(unreadable)?;
    Ok(buffer)
}

fn fill(buffer: &mut Buffer<u8>, mut input: impl Read) -> io::Result<()> {
    let mut bytes = vec![0; PIECE_SIZE];
    pieces(buffer.len()).try_for_each(|piece| {
        let bytes = &mut bytes[..piece.len()];
        input.read_exact(bytes)?;
        buffer.write_at(piece.start, bytes).map_err(io::Error::other)
    })
}

fn save(buffer: &Buffer<u8>, path: &Path) -> io::Result<()> {
    let mut bytes = vec![0; PIECE_SIZE];
    files::replace(path, READ_WRITE_FOR_ALL, |file| {
        pieces(buffer.len()).try_for_each(|piece| {
            let bytes = &mut bytes[..piece.len()];
            buffer.read_at(piece.start, bytes).map_err(io::Error::other)?;
            file.write_all(bytes)
        })
    })
}

fn pieces(size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..size).step_by(PIECE_SIZE).map(move |start| start..size.min(start + PIECE_SIZE))
}
