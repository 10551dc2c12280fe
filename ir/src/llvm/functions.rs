//! The definitions and declarations of functions, and their signatures.

use smallvec::SmallVec;

use super::attributes::{ParamAttributes, Prefix, Suffix};
use super::body::{Operand, Values};
use super::cursor::Name;
use super::symbols::Declaration;
use super::types::{Kind, Ty};
use super::{Importer, Result, unsupported};
use crate::{
    Access, Function, InstData, Linkage, Param, Passing, Sig, SymbolKind, TrapCode, Type, VaList, space,
};

/// What a table of virtual functions has in place of a missing one. A GPU has no library to define them.
const ABSENT_VIRTUALS: [&str; 2] = ["__cxa_pure_virtual", "__cxa_deleted_virtual"];

/// What a definition and a declaration of a function have in common.
struct Header<'t> {
    name: &'t str,
    at: u32,
    prefix: Prefix,
    result: Ty,
    /// Each with its name and its offset.
    params: SmallVec<[(Ty, Option<Name<'t>>, u32); 8]>,
    /// The places in the signature of the pointers whose memory does not change during a call.
    unchanging: SmallVec<[usize; 4]>,
    signature: Sig,
    suffix: Suffix,
}

impl<'t> Importer<'t> {
    pub(super) fn function_declaration(&mut self) -> Result<()> {
        self.function_metadata()?;
        let header = self.header(false)?;
        if self.is_for_gpu() && ABSENT_VIRTUALS.contains(&header.name) && self.signature.params.is_empty() {
            return self.define_as_trap(header);
        }
        self.declare_function(header, None)
    }

    fn define_as_trap(&mut self, mut header: Header<'t>) -> Result<()> {
        header.prefix.linkage = Linkage::Weak;
        self.body.start(None, header.at);
        self.body.terminate(InstData::Trap { code: TrapCode::Unreachable });
        self.body.close_entry();
        self.declare_function(header, Some(Box::new(self.body.function.clone())))
    }

    pub(super) fn function_definition(&mut self) -> Result<()> {
        let header = self.header(true)?;
        self.function_metadata()?;
        if header.prefix.is_import {
            self.cursor.skip_group()?;
            return self.declare_function(header, None);
        }
        self.raise_objection()?;
        let symbol = self.symbols.symbol(&mut self.module, header.name, header.at);
        self.body.start(Some(symbol), header.at);
        (self.body.result, self.body.convention) = (header.result, header.prefix.convention);
        self.locals.clear();
        for &(ty, name, at) in &header.params {
            let operand = self.receive(ty, at)?;
            self.define_value(name, operand, at)?;
        }
        if self.is_for_gpu() && !header.unchanging.is_empty() {
            let params = self.body.function.params(Function::ENTRY);
            self.kernels
                .add_unchanging(symbol, header.unchanging.iter().map(|&index| params[index]).collect());
        }
        self.cursor.expect(b'{')?;
        self.blocks()?;
        self.symbols.add_labels(symbol, self.locals.labels());
        self.declare_function(header, Some(Box::new(self.body.function.clone())))
    }

    /// Adds to the entry block what a parameter arrives as, and gives its value.
    fn receive(&mut self, ty: Ty, at: u32) -> Result<Operand> {
        if self.is_for_gpu() && matches!(ty, Ty::Other(_)) {
            let (_, align) = self.size_in_memory(ty, at)?;
            let copy = self.body.function.add_param(Function::ENTRY, Type::PTR);
            return self.load_parts(ty, copy, Access::plain(align));
        }
        let types = self.part_types(ty, at)?;
        let values: Values =
            types.iter().map(|&ty| self.body.function.add_param(Function::ENTRY, ty)).collect();
        Ok(self.body.assemble(ty, &values))
    }

    fn declare_function(&mut self, header: Header<'t>, body: Option<Box<Function>>) -> Result<()> {
        let Header { name, at, prefix, signature, suffix, .. } = header;
        let kind = self.raise_objection().and(Ok(SymbolKind::Function { signature, body }));
        self.symbols
            .declare(name, Declaration { at, linkage: prefix.linkage, space: prefix.space, kind, suffix })
    }

    fn function_metadata(&mut self) -> Result<()> {
        while self.cursor.peek() == b'!' {
            self.attachment()?;
        }
        Ok(())
    }

    fn header(&mut self, has_body: bool) -> Result<Header<'t>> {
        let prefix = self.prefix()?;
        let result_at = self.cursor.at();
        let result = self.ty()?;
        self.start_signature(&prefix, result, result_at);
        let at = self.cursor.at();
        let name = self.cursor.name_after(b'@')?;
        if name.starts_with("llvm.") {
            self.object(unsupported(at, "defining an intrinsic or taking its address"));
        }
        let (mut params, mut unchanging) = (SmallVec::new(), SmallVec::new());
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            if this.signature.variadic_after.is_some() {
                return Err(this.cursor.expected("no more parameters"));
            }
            if this.cursor.eat_word("...") {
                this.signature.variadic_after = Some(this.signature.params.len() as u32);
                return Ok(());
            }
            let at = this.cursor.at();
            let ty = this.ty()?;
            let attributes @ ParamAttributes { passing, is_unchanging, .. } = this.param_attributes()?;
            if is_unchanging && passing == Passing::Plain && matches!(ty, Ty::Value(_)) {
                unchanging.push(this.signature.params.len());
            }
            this.add_param(ty, attributes, at);
            let name = if this.cursor.peek() == b'%' { Some(this.cursor.local_name()?) } else { None };
            params.push((ty, name, at));
            Ok(())
        })?;
        let signature = self.module.intern(&self.signature);
        Ok(Header { name, at, prefix, result, params, unchanging, signature, suffix: self.suffix(has_body)? })
    }

    pub(super) fn start_signature(&mut self, prefix: &Prefix, result: Ty, at: u32) {
        if prefix.space != space::GENERIC {
            self.object(unsupported(at, format_args!("a function in address space {}", prefix.space)));
        }
        self.signature.params.clear();
        self.signature.results.clear();
        (self.signature.variadic_after, self.signature.convention) = (None, prefix.convention);
        match self.part_types(result, at) {
            Ok(types) => self.signature.results.extend(types.iter().map(|&ty| param(ty, prefix.passing))),
            Err(objection) => self.object(objection),
        }
    }

    pub(super) fn add_param(&mut self, ty: Ty, attributes: ParamAttributes, at: u32) {
        match ty {
            Ty::Value(ty) => self.signature.params.push(param(ty, attributes.passing)),
            Ty::Void => self.object(self.types.refuse(ty, at)),
            // A launch passes a struct as one argument, and any function may prove to be a kernel.
            Ty::Other(_) if self.is_for_gpu() => match self.size_in_memory(ty, at) {
                Ok((size, align)) => {
                    self.signature.params.push(param(Type::PTR, Passing::ByValue { size, align }))
                }
                Err(objection) => self.object(objection),
            },
            Ty::Other(_) => match self.part_types(ty, at) {
                Ok(types) => {
                    let later = if self.travels_whole(ty, &types) { Passing::Joined } else { Passing::Plain };
                    let passings = std::iter::once(Passing::Plain).chain(std::iter::repeat(later));
                    self.signature
                        .params
                        .extend(types.into_iter().zip(passings).map(|(ty, how)| param(ty, how)));
                }
                Err(objection) => self.object(objection),
            },
        }
        if attributes.stack_align > 1 && self.loses_stack_align(attributes.stack_align) {
            self.object(unsupported(at, "`alignstack` on an argument that may be on the stack"));
        }
    }

    /// The IR aligns an argument on the stack only for its type. clang asks for more for some of AArch64's floats.
    fn loses_stack_align(&self, wanted: u64) -> bool {
        const FLOAT_REGISTERS: usize = 8;
        const WORD_BYTES: u64 = 8;
        let mut floats =
            self.signature.params.iter().filter(|param| param.ty.is_float() || param.ty.is_vector());
        let is_lost = |last: &Param| wanted > self.types.alignments.of(last.ty).max(WORD_BYTES);
        self.signature.params.last().is_some_and(is_lost) && floats.nth(FLOAT_REGISTERS).is_some()
    }

    /// Whether an argument is one of the arrays that clang makes of AArch64's small structs.
    fn travels_whole(&self, ty: Ty, parts: &[Type]) -> bool {
        self.va_list == Some(VaList::AArch64)
            && matches!(self.types.kind(ty), Some(Kind::Array { .. }))
            && parts.array_windows().all(|[first, second]| first == second)
    }
}

/// Only a scalar integer can be extended.
fn param(ty: Type, passing: Passing) -> Param {
    match passing {
        Passing::SignExtended | Passing::ZeroExtended if !ty.is_int() || ty.is_vector() => Param::new(ty),
        _ => Param { ty, passing },
    }
}
