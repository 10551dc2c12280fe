//! The directive that launches a kernel.

use super::directives::{name_after_at, split_values, trap_kind};
use super::values::all_match;
use crate::gpu::Extent;
use crate::internals::{lay_out, parse_extent};
use crate::types::{F32, F64, I8, I16, I32, I64};
use crate::{Engine, Error, Module, TrapKind, Type, Val};

/// Bounds what a repeat or a range can ask for.
const MOST_ELEMENTS: usize = 1 << 20;

/// `; launch: @k(i32[0..4], i32 2) grid 1 block 4 == [0, 2, 4, 6]`
pub struct Launch {
    pub line: usize,
    pub kernel: Box<str>,
    arguments: Vec<Argument>,
    grid: Extent,
    block: Extent,
    shared: u32,
    outcome: Outcome,
}

enum Argument {
    /// A number, or the fields of a struct.
    Value(Vec<Val>),
    Buffer(Type, Vec<Val>),
}

enum Outcome {
    /// What each buffer holds afterwards, if that matters.
    Contents(Vec<Option<Vec<Val>>>),
    Trap(TrapKind),
}

impl Launch {
    pub fn read(line: usize, text: &str) -> Result<Launch, String> {
        let call = name_after_at(text)
            .and_then(|(kernel, rest)| Some((kernel, rest.strip_prefix('(')?.split_once(')')?)));
        let (kernel, (arguments, rest)) =
            call.ok_or("expected a launch such as `@k(i32[0, 0]) grid 1 block 2`")?;
        let arguments: Vec<_> =
            split_values(arguments).into_iter().map(argument).collect::<Result<_, _>>()?;

        let (words, results) =
            rest.split_once("==").map_or((rest, None), |(words, results)| (words, Some(results)));
        let words: Vec<_> = words.split_whitespace().collect();
        let ["grid", grid, "block", block, ref words @ ..] = words[..] else {
            return Err("expected `grid X block X` after the arguments".into());
        };
        let (shared, words) = match words {
            ["shared", bytes, words @ ..] if let Ok(bytes) = bytes.parse() => (bytes, words),
            _ => (0, words),
        };
        let outcome = match (words, results) {
            ([], Some(results)) => Outcome::Contents(contents(&arguments, results)?),
            (["traps", kind @ ..], None) if let Some(kind) = trap_kind(kind) => Outcome::Trap(kind),
            _ => return Err("expected `== CONTENTS` or `traps KIND` after the shape".into()),
        };
        Ok(Launch {
            line,
            kernel,
            arguments,
            grid: parse_extent(grid)?,
            block: parse_extent(block)?,
            shared,
            outcome,
        })
    }

    pub fn check(&self, engine: &Engine, module: &Module) -> Result<(), String> {
        let complaint = match (self.run(engine, module), &self.outcome) {
            (Ok(found), Outcome::Contents(wanted)) => {
                let difference = |(number, (wanted, found)): (usize, (&Option<Vec<Val>>, Vec<Val>))| {
                    let mut pairs = wanted.as_ref()?.chunks(1).zip(found.chunks(1)).enumerate();
                    let (index, (wanted, found)) =
                        pairs.find(|(_, (wanted, found))| !all_match(wanted, found))?;
                    Some(format!(
                        "expected {} at index {index} of buffer {number}, found {}",
                        wanted[0], found[0]
                    ))
                };
                (1..).zip(wanted.iter().zip(found)).find_map(difference)
            }
            (Err(Error::Trap(trap)), Outcome::Trap(kind)) if trap.kind() == *kind => None,
            (Ok(_), Outcome::Trap(kind)) => Some(format!("expected trap: {kind}, but it finished")),
            (Err(error), _) => Some(error.to_string()),
        };
        complaint.map_or(Ok(()), Err)
    }

    /// Gives what each buffer holds afterwards.
    fn run(&self, engine: &Engine, module: &Module) -> Result<Vec<Vec<Val>>, Error> {
        let (mut buffers, mut passed) = (Vec::new(), Vec::new());
        for argument in &self.arguments {
            passed.push(match argument {
                Argument::Value(fields) => lay_out(fields.iter().map(to_bytes).collect()),
                Argument::Buffer(ty, elements) => {
                    let buffer = engine.buffer(&elements.iter().flat_map(to_bytes).collect::<Vec<_>>())?;
                    let address = buffer.ptr().address().to_le_bytes();
                    buffers.push((*ty, buffer));
                    address.into()
                }
            });
        }
        let passed: Vec<_> = passed.iter().map(Vec::as_slice).collect();
        module
            .kernel_dyn(&self.kernel)?
            .grid(self.grid)
            .block(self.block)
            .shared(self.shared)
            .launch(&passed)?;
        Ok(buffers.iter().map(|(ty, buffer)| from_bytes(*ty, &buffer.read())).collect())
    }
}

fn argument(text: &str) -> Result<Argument, String> {
    if let Some(fields) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return split_values(fields).into_iter().map(number).collect::<Result<_, _>>().map(Argument::Value);
    }
    match text.find('[').map(|start| text.split_at(start)) {
        Some((name, items)) => {
            let ty = type_named(name)?;
            Ok(Argument::Buffer(ty, elements(ty, items)?))
        }
        None => Ok(Argument::Value(vec![number(text)?])),
    }
}

/// Reads a list for each buffer among the arguments.
fn contents(arguments: &[Argument], text: &str) -> Result<Vec<Option<Vec<Val>>>, String> {
    let buffer = |argument: &Argument| match argument {
        Argument::Buffer(ty, elements) => Some((*ty, elements.len())),
        Argument::Value(_) => None,
    };
    let (buffers, lists) = (arguments.iter().filter_map(buffer).collect::<Vec<_>>(), split_values(text));
    if buffers.len() != lists.len() {
        return Err(format!("the launch has {} buffers, and {} lists", buffers.len(), lists.len()));
    }
    let wanted = |((ty, len), list)| match list {
        "_" => Ok(None),
        _ => match elements(ty, list)? {
            values if values.len() == len => Ok(Some(values)),
            values => Err(format!("`{list}` has {} elements, and its buffer {len}", values.len())),
        },
    };
    buffers.into_iter().zip(lists).map(wanted).collect()
}

/// Reads `[1, 2 x 3, 4..7]`.
fn elements(ty: Type, list: &str) -> Result<Vec<Val>, String> {
    let items = list.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let mut values = Vec::new();
    for item in split_values(items.ok_or_else(|| format!("expected a list in brackets, found `{list}`"))?) {
        let integer = |text: &str| text.parse::<i32>().map_err(|_| format!("`{item}` is malformed"));
        let texts: Box<dyn Iterator<Item = String>> = match (item.split_once(" x "), item.split_once("..")) {
            (Some((text, count)), _) => Box::new((0..integer(count)?).map(move |_| text.to_owned())),
            (_, Some((start, end))) => Box::new((integer(start)?..integer(end)?).map(|it| it.to_string())),
            _ => Box::new([item.to_owned()].into_iter()),
        };
        if values.len() + texts.size_hint().0 > MOST_ELEMENTS {
            return Err(format!("a list may have up to {MOST_ELEMENTS} elements"));
        }
        texts.into_iter().try_for_each(|text| value(ty, &text).map(|value| values.push(value)))?;
    }
    Ok(values)
}

/// Reads `i32 7`.
fn number(text: &str) -> Result<Val, String> {
    let (name, literal) = text.split_once(' ').ok_or_else(|| format!("`{text}` needs a type and a value"))?;
    value(type_named(name)?, literal)
}

fn value(ty: Type, text: &str) -> Result<Val, String> {
    Val::parse(ty, text.trim()).map_err(|error| error.to_string())
}

fn type_named(name: &str) -> Result<Type, String> {
    let ty = [I8, I16, I32, I64, F32, F64].into_iter().find(|ty| ty.to_string() == name);
    ty.ok_or_else(|| format!("expected i8, i16, i32, i64, f32 or f64, found `{name}`"))
}

fn to_bytes(value: &Val) -> Vec<u8> {
    match *value {
        Val::I8(number) => number.to_le_bytes().to_vec(),
        Val::I16(number) => number.to_le_bytes().to_vec(),
        Val::I32(number) => number.to_le_bytes().to_vec(),
        Val::I64(number) => number.to_le_bytes().to_vec(),
        Val::F32(number) => number.to_le_bytes().to_vec(),
        Val::F64(number) => number.to_le_bytes().to_vec(),
        _ => unreachable!("a launch has no other types"),
    }
}

fn from_bytes(ty: Type, bytes: &[u8]) -> Vec<Val> {
    match ty.int_bits() {
        Some(bits) => bytes.chunks((bits / u8::BITS) as usize).filter_map(|it| Val::int(ty, it)).collect(),
        None if ty == F32 => bytes.as_chunks().0.iter().map(|&it| Val::F32(f32::from_le_bytes(it))).collect(),
        None => bytes.as_chunks().0.iter().map(|&it| Val::F64(f64::from_le_bytes(it))).collect(),
    }
}
