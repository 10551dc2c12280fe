//! Declares and defines a module's variables.

use std::fmt::{self, Write};

use sedge_ir::{Linkage, SymbolKind, space};

use super::data::{self, POINTER_SIZE, Place, Variable};
use super::{Writer, linkage};

const ELEMENTS_PER_LINE: usize = 16;
/// Dynamic shared memory is aligned for the widest access.
const SHARED_IMPORT_ALIGN: u32 = 16;

impl Writer<'_> {
    pub(super) fn import_variable(&mut self, name: &str, address_space: u8) -> fmt::Result {
        let align = if address_space == space::SHARED { SHARED_IMPORT_ALIGN } else { 1 };
        writeln!(self.out, ".extern .{} .align {align} .u8 {name}[];", state_space(address_space))
    }

    pub(super) fn variables(&mut self, variables: &[Variable]) -> fmt::Result {
        let (order, early) = data::in_order(variables);
        for variable in variables.iter().filter(|it| early.contains(&it.symbol)) {
            writeln!(self.out, ".extern {};", self.declarator(variable))?;
        }
        for variable in order {
            // Only a variable that other modules see can be declared before it is defined.
            let seen = match self.module.symbols[variable.symbol].linkage {
                Linkage::Local if early.contains(&variable.symbol) => Linkage::Global,
                own => own,
            };
            write!(self.out, "{}{}", linkage(seen), self.declarator(variable))?;
            self.initialiser(variable)?;
            writeln!(self.out, ";")?;
        }
        Ok(())
    }

    fn declarator(&self, variable: &Variable) -> String {
        let (space, element) =
            (state_space(self.module.symbols[variable.symbol].space), element_size(variable));
        let (align, bits, count) =
            (variable.align.bytes(), element * u8::BITS as usize, variable.size / element as u64);
        format!(".{space} .align {align} .u{bits} {}[{count}]", self.name(variable.symbol))
    }

    fn initialiser(&mut self, variable: &Variable) -> fmt::Result {
        if variable.bytes.is_empty() {
            return Ok(());
        }
        let (size, mut pointers) = (element_size(variable), variable.pointers.iter().peekable());
        self.out += " = {";
        for (index, element) in variable.bytes.chunks(size).enumerate() {
            let offset = index * size;
            self.out += match index {
                0 => "",
                _ if index % ELEMENTS_PER_LINE == 0 => ",\n\t",
                _ => ", ",
            };
            pointers.next_if(|&&(start, _)| start + POINTER_SIZE <= offset);
            match pointers.peek().filter(|&&&(start, _)| start <= offset) {
                Some(&&(_, place)) if size == POINTER_SIZE => self.out += &self.pointer(place),
                Some(&&(start, place)) => {
                    let mask = u64::from(u8::MAX) << ((offset - start) as u32 * u8::BITS);
                    write!(self.out, "{mask:#X}({})", self.pointer(place))?;
                }
                None => write!(self.out, "{}", crate::cells::from_le_bytes(element))?,
            }
        }
        self.out += "}";
        Ok(())
    }

    fn pointer(&self, place: Place) -> String {
        let symbol = place.base.expect("a plain number is among the bytes");
        match (self.name(symbol), place.offset) {
            (name, _) if !matches!(self.module.symbols[symbol].kind, SymbolKind::Data(_)) => name.to_owned(),
            (name, 0) => format!("generic({name})"),
            (name, offset) => format!("generic({name})+{offset}"),
        }
    }
}

/// A table of aligned pointers has an element for each. Anywhere else an address is written a byte at a time.
fn element_size(variable: &Variable) -> usize {
    let sizes = [variable.size as usize, variable.align.bytes() as usize];
    let mut offsets = variable.pointers.iter().map(|&(offset, _)| offset).chain(sizes);
    let is_table = !variable.pointers.is_empty() && offsets.all(|offset| offset % POINTER_SIZE == 0);
    if is_table { POINTER_SIZE } else { 1 }
}

/// Where a variable of an address space lives.
fn state_space(address_space: u8) -> &'static str {
    match address_space {
        space::SHARED => "shared",
        space::CONSTANT => "const",
        _ => "global",
    }
}
