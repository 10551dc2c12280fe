//! The definitions and declarations of variables and aliases.

use super::attributes::Suffix;
use super::symbols::Declaration;
use super::{Importer, Result, error, unsupported};
use crate::{Align, Constant, Data, Symbol, SymbolKind, Type};

/// clang declares these empty objects, and leaves them for the back end to define.
const CUDA_INDICES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

impl Importer<'_> {
    /// `@name = ...`
    pub(super) fn global(&mut self) -> Result<()> {
        let at = self.cursor.at();
        let name = self.cursor.name_after(b'@')?;
        self.cursor.expect(b'=')?;
        self.body.start(None, at);
        let has_initializer = !matches!(self.cursor.peek_word(), "external" | "extern_weak");
        let mut prefix = self.prefix()?;
        let start = self.cursor;
        let kind = match self.cursor.word() {
            "global" | "constant" if name.starts_with("llvm.") => return self.special_variable(name, at),
            word @ ("global" | "constant") => {
                let data = self.variable(has_initializer, word == "global")?;
                if prefix.is_import && self.is_for_gpu() && CUDA_INDICES.contains(&name) {
                    SymbolKind::Data(Some(Data { items: Vec::new(), align: Align::BYTE, mutable: false }))
                } else {
                    SymbolKind::Data(data.filter(|_| !prefix.is_import))
                }
            }
            "alias" => self.alias(&mut prefix.space)?,
            "ifunc" => return Err(unsupported(start.at(), "`ifunc`")),
            _ => return Err(start.expected("`global`, `constant` or `alias`")),
        };
        if !prefix.is_import {
            self.raise_objection()?;
            self.symbols.symbol(&mut self.module, name, at);
        }
        let kind = self.raise_objection().and(Ok(kind));
        self.symbols.declare(
            name,
            Declaration { at, linkage: prefix.linkage, space: prefix.space, kind, suffix: Suffix::default() },
        )
    }

    fn variable(&mut self, has_initializer: bool, mutable: bool) -> Result<Option<Data>> {
        let at = self.cursor.at();
        let ty = self.ty()?;
        if !has_initializer {
            return self.variable_properties().and(Ok(None));
        }
        let extent = self.types.extent(ty, at)?;
        let items = self.initializer(ty, extent.size)?;
        // Where none is written, LLVM may count on a generous alignment for a large object.
        const GENEROUS: u64 = 16;
        let preferred = Align::dividing(extent.align.max(extent.size.next_power_of_two().min(GENEROUS)));
        Ok(Some(Data { items, align: self.variable_properties()?.unwrap_or(preferred), mutable }))
    }

    /// Reads what follows a variable's initialiser. Gives its alignment.
    fn variable_properties(&mut self) -> Result<Option<Align>> {
        /// The loader runs what these hold.
        const ACTIVE_SECTIONS: [&str; 5] =
            [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];
        let mut align = None;
        while self.cursor.eat_operand_comma() {
            let at = self.cursor.at();
            match self.cursor.peek_word() {
                "align" => {
                    self.cursor.word();
                    align = Some(self.storage_alignment()?);
                }
                "section" | "partition" | "code_model" => {
                    self.cursor.word();
                    let name = self.cursor.string()?;
                    if ACTIVE_SECTIONS.iter().any(|section| name.starts_with(section)) {
                        self.object(unsupported(at, format_args!("data in the section {name}")));
                    }
                }
                word => self.skip_attribute(word)?,
            }
        }
        self.attachments()?;
        self.suffix(false)?;
        Ok(align)
    }

    /// An alias is in the address space of what it names.
    fn alias(&mut self, space: &mut u8) -> Result<SymbolKind> {
        self.ty()?;
        self.cursor.expect(b',')?;
        let at = self.cursor.at();
        let is_typed = !matches!(self.cursor.peek_word(), "bitcast" | "getelementptr");
        let aliasee = if is_typed { self.typed_value()? } else { self.value(Type::PTR)? };
        self.variable_properties()?;
        *space = self.body.ty(aliasee).address_space().unwrap_or_default();
        match self.body.function.constant(aliasee) {
            Some(Constant::Symbol { symbol, offset }) => Ok(SymbolKind::Alias { target: symbol, offset }),
            _ => Err(error(at, "an alias names a place in a global")),
        }
    }

    /// The variables through which a module speaks to the linker.
    fn special_variable(&mut self, name: &str, at: u32) -> Result<()> {
        // They have appending linkage, which nothing else may.
        self.objection = None;
        match name {
            "llvm.global_ctors" => self.module.constructors = self.functions_by_priority()?,
            "llvm.global_dtors" => {
                self.module.destructors = self.functions_by_priority()?;
                self.module.destructors.reverse();
            }
            "llvm.used" | "llvm.compiler.used" | "llvm.global.annotations" => self.skip_constant()?,
            _ => return Err(unsupported(at, format_args!("@{name}"))),
        }
        self.variable_properties().map(drop)
    }

    /// Reads an array of `{ i32 priority, ptr function, ptr data }`. Gives the lowest priority first.
    fn functions_by_priority(&mut self) -> Result<Vec<Symbol>> {
        let ty = self.ty()?;
        let mut entries = Vec::new();
        if !self.cursor.eat_word("zeroinitializer") {
            self.members(ty, |this, entry, _| {
                let at = this.cursor.at();
                let entry = this.operand(entry)?;
                let fields = this.body.flatten(entry);
                let field = |index: usize| this.body.function.constant(*fields.get(index)?);
                match (field(0), field(1)) {
                    (Some(Constant::Bits(priority)), Some(Constant::Symbol { symbol, offset: 0 })) => {
                        entries.push((priority, symbol));
                        Ok(())
                    }
                    _ => Err(error(at, "expected a priority and a function")),
                }
            })?;
        }
        entries.sort_by_key(|&(priority, _)| priority);
        Ok(entries.into_iter().map(|(_, symbol)| symbol).collect())
    }
}
