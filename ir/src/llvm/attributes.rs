//! The words around functions, parameters and globals. The few that change meaning are kept or
//! refused, and all others are skipped, whatever their name.

use smallvec::SmallVec;

use super::constants::starts_value;
use super::opcodes::Opcode;
use super::type_syntax::starts_type;
use super::{Importer, Result, error, unsupported};
use crate::{Align, CallHints, Convention, Linkage, Passing, space};

/// What comes before the type of a function, a call or a global.
pub struct Prefix {
    pub linkage: Linkage,
    /// The definition, if there is one here, is only a copy of one in another module.
    pub is_import: bool,
    pub convention: Convention,
    /// How the result is passed.
    pub passing: Passing,
    pub space: u8,
}

/// What comes after the parameters of a function or the arguments of a call.
#[derive(Clone, Default)]
pub struct Suffix {
    pub hints: CallHints,
    pub align: Option<Align>,
    /// The attribute groups, which the end of the text defines.
    pub groups: SmallVec<[u32; 2]>,
}

/// What is said of one parameter or argument.
#[derive(Clone, Copy)]
pub struct ParamAttributes {
    pub passing: Passing,
    pub align: Option<Align>,
    /// What `alignstack` asks of its place, if that is on the stack.
    pub stack_align: u64,
    /// Whether nothing writes what the function reads through this pointer, while it runs.
    pub is_unchanging: bool,
}

fn is_foreign_convention(word: &str) -> bool {
    const FAMILIES: [&str; 7] = ["cc", "ptx_", "spir_", "amdgpu_", "intel_", "aarch64_", "riscv_"];
    word.ends_with("cc") || FAMILIES.iter().any(|family| word.starts_with(family))
}

impl Importer<'_> {
    pub(super) fn prefix(&mut self) -> Result<Prefix> {
        let mut prefix = Prefix {
            linkage: Linkage::Global,
            is_import: false,
            convention: Convention::C,
            passing: Passing::Plain,
            space: space::GENERIC,
        };
        loop {
            let (at, word) = (self.cursor.at(), self.cursor.peek_word());
            match word {
                "" if self.cursor.peek() == b'"' => {}
                "" | "global" | "constant" | "alias" | "ifunc" => return Ok(prefix),
                _ if starts_type(word) => return Ok(prefix),
                "private" | "internal" => prefix.linkage = Linkage::Local,
                "linkonce" | "linkonce_odr" | "weak" | "weak_odr" | "common" => {
                    prefix.linkage = Linkage::Weak
                }
                "extern_weak" => (prefix.linkage, prefix.is_import) = (Linkage::Weak, true),
                "external" | "available_externally" => prefix.is_import = true,
                "signext" => prefix.passing = Passing::SignExtended,
                "zeroext" => prefix.passing = Passing::ZeroExtended,
                "ccc" | "fastcc" | "coldcc" | "ptx_device" => {}
                "ptx_kernel" => prefix.convention = Convention::Kernel,
                "tailcc" => prefix.convention = Convention::Tail,
                "addrspace" => {
                    let space = self.address_space()?;
                    match self.types.alignments.pointer_in(space) {
                        Some(_) => prefix.space = space as u8,
                        None => {
                            self.object(unsupported(at, format_args!("an object in address space {space}")))
                        }
                    }
                    continue;
                }
                "thread_local" | "appending" | "inreg" => self.object_to_word(),
                _ if is_foreign_convention(word) => {
                    self.object(unsupported(at, format_args!("the calling convention `{word}`")));
                }
                _ => {}
            }
            self.skip_attribute(word)?;
        }
    }

    /// Takes `addrspace(N)` where only space 0 is supported.
    pub(super) fn default_address_space(&mut self) -> Result<()> {
        let at = self.cursor.at();
        match self.address_space()? {
            0 => {}
            space => self.object(unsupported(at, format_args!("an object in address space {space}"))),
        }
        Ok(())
    }

    fn object_to_word(&mut self) {
        self.object(unsupported(self.cursor.at(), format_args!("`{}`", self.cursor.peek_word())));
    }

    /// Takes the attribute that starts with `word`, which is empty before a string, and its argument.
    pub(super) fn skip_attribute(&mut self, word: &str) -> Result<()> {
        if word.is_empty() {
            self.cursor.string()?;
        } else if word.starts_with(|first: char| first.is_ascii_alphabetic()) {
            self.cursor.advance(word.len());
        } else {
            return Err(self.cursor.expected("an attribute"));
        }
        match self.cursor.peek() {
            b'(' => self.cursor.skip_group()?,
            b'=' => {
                self.cursor.advance(1);
                if self.cursor.eat_number::<u64>().is_none() {
                    self.cursor.string()?;
                }
            }
            b'0'..=b'9' if matches!(word, "align" | "cc") => _ = self.cursor.number::<u64>()?,
            _ => {}
        }
        Ok(())
    }

    /// Reads from after a parameter's type to its name or value.
    pub(super) fn param_attributes(&mut self) -> Result<ParamAttributes> {
        let (mut passing, mut align, mut by_value) = (Passing::Plain, None, None);
        let (mut is_unaliased, mut is_only_read, mut stack_align) = (false, false, 1);
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') {
            // These are by far the most common.
            if self.cursor.eat_word("noundef") || self.cursor.eat_word("nonnull") {
                continue;
            }
            let word = self.cursor.peek_word();
            match word {
                "align" => {
                    self.cursor.advance(word.len());
                    align = Some(self.promised_alignment()?);
                    continue;
                }
                "byval" => {
                    let at = self.cursor.at();
                    self.cursor.advance(word.len());
                    self.cursor.expect(b'(')?;
                    by_value = Some((self.ty()?, at));
                    self.cursor.expect(b')')?;
                    continue;
                }
                "alignstack" => {
                    self.cursor.advance(word.len());
                    self.cursor.expect(b'(')?;
                    stack_align = self.cursor.number()?;
                    self.cursor.expect(b')')?;
                    continue;
                }
                "signext" => passing = Passing::SignExtended,
                "zeroext" => passing = Passing::ZeroExtended,
                "noalias" => is_unaliased = true,
                "readonly" => is_only_read = true,
                "sret" => passing = Passing::StructReturn,
                "nest" => passing = Passing::StaticChain,
                "inalloca" | "preallocated" | "inreg" | "swiftself" | "swiftasync" | "swifterror" => {
                    self.object_to_word();
                }
                _ if starts_value(word) => break,
                _ => {}
            }
            self.skip_attribute(word)?;
        }
        if let Some((ty, at)) = by_value {
            let copy = self.types.extent(ty, at).and_then(|extent| {
                let size = extent.size.try_into().map_err(|_| error(at, "this argument is too large"))?;
                Ok(Passing::ByValue { size, align: align.unwrap_or(Align::dividing(extent.align)) })
            });
            match copy {
                Ok(copy) => passing = copy,
                Err(objection) => self.object(objection),
            }
        }
        Ok(ParamAttributes { passing, align, stack_align, is_unchanging: is_unaliased && is_only_read })
    }

    /// Reads function attributes. With no brace after them, they end with their line, since a word on
    /// the next could as well be the start of something else.
    pub(super) fn suffix(&mut self, ends_at_brace: bool) -> Result<Suffix> {
        let mut suffix = Suffix::default();
        while ends_at_brace || !self.cursor.starts_line() {
            if let Some(group) = self.cursor.eat_prefixed_number(b'#') {
                suffix.groups.push(group);
                continue;
            }
            let word = self.cursor.peek_word();
            match word {
                "" if self.cursor.peek() == b'"' => {}
                "" | "define" | "declare" => break,
                "returns_twice" => suffix.hints.returns_twice = true,
                "cold" | "noreturn" => suffix.hints.cold = true,
                "addrspace" => {
                    self.default_address_space()?;
                    continue;
                }
                // Nothing unwinds, so a personality is never called and need not exist.
                "personality" | "prefix" | "prologue" => {
                    if word != "personality" {
                        self.object_to_word();
                    }
                    self.cursor.advance(word.len());
                    self.skip_constant()?;
                    continue;
                }
                "align" if ends_at_brace => {
                    self.cursor.advance(word.len());
                    self.cursor.eat(b'=');
                    suffix.align = Some(self.storage_alignment()?);
                    continue;
                }
                "gc" => self.object_to_word(),
                _ if Opcode::from_name(word).is_some() => break,
                _ => {}
            }
            self.skip_attribute(word)?;
        }
        Ok(suffix)
    }

    /// Takes a type and a constant without looking up what it names.
    pub(super) fn skip_constant(&mut self) -> Result<()> {
        self.ty()?;
        if self.cursor.peek() == b'@' {
            return self.cursor.name_after(b'@').map(drop);
        }
        let is_packed = self.cursor.eat(b'<');
        if matches!(self.cursor.word(), "" | "bitcast") {
            self.cursor.skip_group()?;
        }
        if is_packed { self.cursor.expect(b'>') } else { Ok(()) }
    }
}
