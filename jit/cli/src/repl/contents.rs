//! Shows what data holds, in the syntax that would define it.

use sedge::{Data, Error, Plain, Target, Val};
use sedge_ir::text::tokens;

/// No more elements than this are shown.
const MOST_SHOWN: usize = 256;

/// What data is taken to be a list of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Ptr,
    Character,
}

pub const TYPES: [(&str, Element); 7] = [
    ("i8", Element::I8),
    ("i16", Element::I16),
    ("i32", Element::I32),
    ("i64", Element::I64),
    ("f32", Element::F32),
    ("f64", Element::F64),
    ("ptr", Element::Ptr),
];

impl Element {
    pub fn named(word: &str) -> Option<Element> {
        TYPES.iter().find(|&&(name, _)| name == word).map(|&(_, element)| element)
    }

    /// The one type of the items in the first list of some IR, or else bytes.
    pub fn of_definition(ir: &str) -> Element {
        let items = tokens(ir).skip_while(|&token| token != "[").take_while(|&token| token != "]");
        let mut elements = items
            .filter_map(|it| if it.starts_with('"') { Some(Element::Character) } else { Element::named(it) });
        elements.next().filter(|&first| elements.all(|it| it == first)).unwrap_or(Element::I8)
    }
}

pub fn show(data: &Data, element: Element, target: Target) -> Result<String, Error> {
    let (values, size) = match element {
        Element::Character => {
            let bytes = first_of::<u8>(data)?;
            return Ok(format!("[{}{}]", sedge_ir::text::quoted(&bytes), rest(data, bytes.len())));
        }
        Element::I8 => values(data, Val::I8)?,
        Element::I16 => values(data, Val::I16)?,
        Element::I32 => values(data, Val::I32)?,
        Element::I64 => values(data, Val::I64)?,
        Element::F32 => values(data, Val::F32)?,
        Element::F64 => values(data, Val::F64)?,
        Element::Ptr if target.pointer_size() == size_of::<u64>() => values(data, Val::Ptr)?,
        Element::Ptr => values(data, |address: u32| Val::Ptr(address.into()))?,
    };
    let (ty, _) = TYPES.iter().find(|&&(_, it)| it == element).expect("the others have names");
    Ok(format!("[{ty} {}{}]", list(&values), rest(data, size)))
}

pub fn list(values: &[Val]) -> String {
    values.iter().map(Val::to_string).collect::<Vec<_>>().join(", ")
}

/// With the bytes that they take.
fn values<T: Plain + Default>(data: &Data, to_val: fn(T) -> Val) -> Result<(Vec<Val>, usize), Error> {
    let elements = first_of::<T>(data)?;
    Ok((elements.iter().copied().map(to_val).collect(), size_of_val(&*elements)))
}

/// It is an error if the data is too short for one, unless that is a byte.
fn first_of<T: Plain + Default>(data: &Data) -> Result<Vec<T>, Error> {
    let least = usize::from(size_of::<T>() > 1);
    let mut elements = vec![T::default(); (data.size() / size_of::<T>()).clamp(least, MOST_SHOWN)];
    data.read_slice(0, &mut elements).map(|()| elements)
}

fn rest(data: &Data, shown: usize) -> String {
    match data.size() - shown {
        0 => String::new(),
        1 => ", and 1 more byte".into(),
        more => format!(", and {more} more bytes"),
    }
}
