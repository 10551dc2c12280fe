//! Gives declarations their rows and their local memory.

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_isa::ptx::syntax::{Name, Operand, Statement, Variable};
use sedge_isa::ptx::{Space, Type};

use super::names::Meaning;
use super::{Decoder, Result};
use crate::ptx::instruction::{Argument, Source, Special};
use crate::ptx::lanes::WORD_BYTES;
use crate::ptx::program::{Binding, Formal, Layout, Register, Target};
use crate::ptx::{MAX_PARAMETER_BYTES, MAX_STACK_BYTES};

const TEMPORARY_ROWS: u32 = 2;

#[derive(Default)]
pub struct Frame {
    pub layout: Layout,
    /// By declaration and number.
    register_rows: FxHashMap<(u32, u32), u32>,
    declarations: u32,
    /// The rows of `.param` variables whose scopes have closed, by how many they are.
    free_rows: FxHashMap<u32, Vec<u32>>,
    temporaries: Vec<u32>,
    temporaries_in_use: usize,
}

impl Frame {
    /// A frame that outgrows the stack overflows it when it is entered, so its rows are never touched.
    fn new_rows(&mut self, count: u32) -> u32 {
        let first = self.layout.rows;
        self.layout.rows = (first + count).min(MAX_STACK_BYTES);
        first
    }

    pub fn temporary(&mut self) -> u32 {
        if self.temporaries_in_use == self.temporaries.len() {
            let row = self.new_rows(TEMPORARY_ROWS);
            self.temporaries.push(row);
        }
        self.temporaries_in_use += 1;
        self.temporaries[self.temporaries_in_use - 1]
    }

    pub fn free_temporaries(&mut self) {
        self.temporaries_in_use = 0;
    }

    pub fn register(&mut self, name: Name<'_>, key: (u32, u32), ty: Type, vector: u32) -> u32 {
        if let Some(&row) = self.register_rows.get(&key) {
            return row;
        }
        let row = self.new_rows(rows_of(ty) * vector);
        self.register_rows.insert(key, row);
        self.layout.registers.push(Register { row, ty, name: name.span });
        row
    }

    pub fn special(&mut self, special: Special) -> u32 {
        if let Some(&(_, row)) = self.layout.specials.iter().find(|(own, _)| *own == special) {
            return row;
        }
        let row = self.new_rows(1);
        self.layout.specials.push((special, row));
        row
    }

    fn parameter_rows(&mut self, variable: &Variable<'_>) -> Result<Argument> {
        if variable.bytes > MAX_PARAMETER_BYTES {
            let message = format!("`{}` is larger than {MAX_PARAMETER_BYTES} bytes", variable.name.text);
            return Err(variable.name.span.error(message));
        }
        let count = variable.bytes.div_ceil(WORD_BYTES);
        let row = self.free_rows.get_mut(&count).and_then(Vec::pop).unwrap_or_else(|| self.new_rows(count));
        Ok(Argument { first: Source::register(row, false), bytes: variable.bytes })
    }

    fn local(&mut self, variable: &Variable<'_>) -> u32 {
        let offset = self.layout.local_bytes.next_multiple_of(variable.align);
        self.layout.local_bytes = offset.saturating_add(variable.bytes).min(MAX_STACK_BYTES);
        self.layout.local_align = self.layout.local_align.max(variable.align);
        offset
    }
}

pub fn rows_of(ty: Type) -> u32 {
    ty.bytes().div_ceil(WORD_BYTES)
}

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn declare_parameters(&mut self, body: &'a [Statement<'a>]) -> Result<()> {
        let function = self.function;
        if function.is_kernel {
            let mut end = 0_u32;
            for parameter in &function.parameters {
                let offset = end.next_multiple_of(parameter.align);
                end = offset.saturating_add(parameter.bytes);
                if end > MAX_PARAMETER_BYTES {
                    let message = format!("the parameters take more than {MAX_PARAMETER_BYTES} bytes");
                    return Err(parameter.name.span.error(message));
                }
                self.frame.layout.parameter_offsets.push(offset);
                let target = Target::Variable { space: Space::Parameter, element: parameter.ty };
                self.name(parameter, Meaning::Static(Binding { address: offset.into(), target }))?;
            }
        } else {
            let taken = addresses_taken(body);
            let mut formals = |variables: &'a [Variable<'a>]| -> Result<Vec<Formal>> {
                variables
                    .iter()
                    .map(|variable| self.formal(variable, taken.contains(variable.name.text)))
                    .collect()
            };
            (self.frame.layout.parameters, self.frame.layout.results) =
                (formals(&function.parameters)?, formals(&function.results)?);
        }
        self.names.open();
        Ok(())
    }

    fn formal(&mut self, variable: &'a Variable<'a>, is_address_taken: bool) -> Result<Formal> {
        if variable.space == Space::Register {
            self.declare(variable)?;
            return Ok(Formal { rows: self.argument(&Operand::Name(variable.name))?, home: None });
        }
        let (rows, element) = (self.frame.parameter_rows(variable)?, variable.ty);
        let home = is_address_taken.then(|| self.frame.local(variable));
        self.name(
            variable,
            home.map_or(Meaning::Rows { rows, element }, |offset| Meaning::Local { offset, element }),
        )?;
        Ok(Formal { rows, home })
    }

    pub(super) fn declare(&mut self, variable: &'a Variable<'a>) -> Result<()> {
        let element = variable.ty;
        let meaning = match variable.space {
            Space::Register => {
                self.frame.declarations += 1;
                Meaning::Register {
                    declaration: self.frame.declarations,
                    ty: element,
                    vector: variable.vector,
                }
            }
            Space::Parameter => Meaning::Rows { rows: self.frame.parameter_rows(variable)?, element },
            Space::Local => Meaning::Local { offset: self.frame.local(variable), element },
            Space::Shared | Space::Constant | Space::Global => {
                Meaning::Static(self.linker.define_inner(variable)?)
            }
        };
        self.name(variable, meaning)
    }

    fn name(&mut self, variable: &'a Variable<'a>, meaning: Meaning) -> Result<()> {
        let Name { text, span } = variable.name;
        if variable.count.is_some() && variable.space != Space::Register {
            return Err(span.error("only registers can be numbered"));
        }
        if !self.names.declare(text, variable.count, meaning) {
            return Err(span.error(format!("`{text}` is declared twice")));
        }
        Ok(())
    }

    pub(super) fn close_scope(&mut self) {
        for meaning in self.names.close() {
            if let Meaning::Rows { rows, .. } = meaning {
                self.frame.free_rows.entry(rows.words()).or_default().push(rows.first.row);
            }
        }
    }
}

/// A parameter among these needs a home in local memory.
fn addresses_taken<'a>(body: &'a [Statement<'a>]) -> FxHashSet<&'a str> {
    let taken = body.iter().filter_map(|statement| {
        let Statement::Instruction(instruction) = statement else { return None };
        match instruction.operands.as_deref() {
            _ if !matches!(instruction.mnemonic, "mov" | "cvta") => None,
            Ok([_, Operand::Name(name) | Operand::Offset(name, _) | Operand::Element(name, _)]) => {
                Some(name.text)
            }
            _ => None,
        }
    });
    taken.collect()
}
