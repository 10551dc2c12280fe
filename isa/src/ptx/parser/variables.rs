//! Declarations of variables, registers and parameters, with their initialisers.

use super::lexer::Token;
use super::{Parser, Result};
use crate::ptx::syntax::{Constant, Initial, Linkage, Variable};
use crate::ptx::{MAX_ALIGNMENT, MAX_NESTING, MAX_VARIABLE_BYTES, Space, Type};

/// What all the names of a declaration have in common.
#[derive(Clone, Copy)]
struct Head {
    linkage: Linkage,
    space: Space,
    ty: Type,
    vector: u32,
    align: Option<u32>,
}

impl<'a> Parser<'a> {
    pub(super) fn variables(&mut self, linkage: Linkage) -> Result<Vec<Variable<'a>>> {
        let head = self.head(linkage)?;
        let variables = self.separated(|parser| parser.declarator(head))?;
        self.expect(";")?;
        Ok(variables)
    }

    pub(super) fn parameter(&mut self) -> Result<Variable<'a>> {
        if !matches!(self.space(), Some(Space::Parameter | Space::Register)) {
            return Err(self.expected("`.param` or `.reg`"));
        }
        let head = self.head(Linkage::Internal)?;
        self.declarator(head)
    }

    pub(super) fn skip_attribute(&mut self) -> Result<()> {
        if self.eat_dotted("attribute") {
            self.skip_past(")")?;
            while self.eat(")") {}
        }
        Ok(())
    }

    fn head(&mut self, linkage: Linkage) -> Result<Head> {
        let space = self.space().ok_or_else(|| self.expected("a state space or an instruction"))?;
        self.advance();
        let (mut ty, mut vector, mut align, mut is_pointer) = (None, 1, None, false);
        loop {
            self.skip_attribute()?;
            let Token::Dotted(word) = self.token else { break };
            match word {
                "align" => {
                    // After `.ptr` it tells of what is pointed to.
                    let given = self.alignment()?;
                    align = if is_pointer { align } else { Some(given) };
                    continue;
                }
                "v2" => vector = 2,
                "v4" => vector = 4,
                "v8" => vector = 8,
                "ptr" => is_pointer = true,
                "texref" | "samplerref" | "surfref" => ty = Some(Type::B64),
                _ if is_pointer && self.space().is_some() => {}
                _ => ty = Some(Type::named(word).ok_or_else(|| self.expected("a type"))?),
            }
            self.advance();
        }
        Ok(Head { linkage, space, ty: ty.ok_or_else(|| self.expected("a type"))?, vector, align })
    }

    fn alignment(&mut self) -> Result<u32> {
        self.advance();
        let (span, align) = (self.span, self.count()?);
        if !align.is_power_of_two() || align > MAX_ALIGNMENT {
            return Err(
                span.error(format!("an alignment must be a power of two, and at most {MAX_ALIGNMENT}"))
            );
        }
        Ok(align)
    }

    fn declarator(&mut self, head: Head) -> Result<Variable<'a>> {
        let Head { linkage, space, ty, vector, align } = head;
        let (name, count) = (self.name()?, self.register_count()?);
        let mut extents = self.extents()?;
        let is_array = !extents.is_empty();
        extents.extend((vector > 1).then_some(u64::from(vector)));

        let too_large =
            || name.span.error(format!("`{}` is larger than {MAX_VARIABLE_BYTES} bytes", name.text));
        let most = u64::from(MAX_VARIABLE_BYTES / ty.bytes());
        let is_open = extents.first() == Some(&0);
        let inner = elements(extents.get(1..).unwrap_or_default()).max(1);
        if is_open {
            extents[0] = most / inner;
        }
        if elements(&extents) > most || inner > most {
            return Err(too_large());
        }
        let mut initialiser = Vec::new();
        let given = if self.eat("=") { self.initialiser(&extents, 0, &mut initialiser)? } else { 0 };
        if given > 0 && !matches!(space, Space::Global | Space::Constant) {
            return Err(name.span.error(format!("a {space} variable cannot have an initialiser")));
        }
        let length = if is_open { given.next_multiple_of(inner) } else { elements(&extents) };
        let (bytes, align) = (length as u32 * ty.bytes(), align.unwrap_or(ty.bytes() * vector));
        Ok(Variable { name, linkage, space, ty, vector, is_array, bytes, align, count, initialiser })
    }

    fn register_count(&mut self) -> Result<Option<u32>> {
        if !self.eat("<") {
            return Ok(None);
        }
        let count = self.count()?;
        self.expect(">")?;
        Ok(Some(count))
    }

    /// An extent that is left out is zero.
    fn extents(&mut self) -> Result<Vec<u64>> {
        let mut extents = Vec::new();
        while extents.len() < MAX_NESTING && self.eat("[") {
            extents.push(if self.token == Token::Punctuation("]") { 0 } else { self.integer()? as u64 });
            self.expect("]")?;
        }
        Ok(extents)
    }

    /// Fills an object of these extents, whose first element has the index `first`.
    /// Returns the number of elements that it got through.
    fn initialiser(
        &mut self,
        extents: &[u64],
        first: u64,
        given: &mut Vec<(u32, Initial<'a>)>,
    ) -> Result<u64> {
        if !self.eat("{") {
            given.push((first as u32, self.initial()?));
            return Ok(1);
        }
        let (inner, room, mut filled) = (extents.get(1..).unwrap_or_default(), elements(extents), 0);
        self.list("}", |parser| {
            let is_braced = parser.token == Token::Punctuation("{");
            let size = if is_braced { elements(inner) } else { 1 };
            if filled + size > room {
                return Err(parser.span.error("there are more values than the variable has elements"));
            }
            parser.nested(|parser| parser.initialiser(inner, first + filled, given))?;
            filled += size;
            Ok(())
        })?;
        Ok(filled)
    }

    fn initial(&mut self) -> Result<Initial<'a>> {
        match self.token {
            Token::Name(name) if name != "WARP_SZ" => self.initial_address(None),
            Token::Number(Constant::Integer(mask)) if self.peek() == Token::Punctuation("(") => {
                self.advance();
                self.advance();
                let initial = match self.token {
                    Token::Name(_) => self.initial_address(Some(mask as u64))?,
                    _ => {
                        let byte = (self.integer()? & mask) as u64;
                        Initial::Constant(Constant::Integer(byte.unbounded_shr(mask.trailing_zeros()) as i64))
                    }
                };
                self.expect(")")?;
                Ok(initial)
            }
            _ => Ok(Initial::Constant(self.constant()?)),
        }
    }

    fn initial_address(&mut self, mask: Option<u64>) -> Result<Initial<'a>> {
        let mut name = self.name()?;
        let is_generic = name.text == "generic" && self.eat("(");
        if is_generic {
            name = self.name()?;
            self.expect(")")?;
        }
        Ok(Initial::Address { name, is_generic, offset: self.offset()?, mask })
    }
}

fn elements(extents: &[u64]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent))
}
