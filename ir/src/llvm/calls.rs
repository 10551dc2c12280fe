//! Calls of functions, of intrinsics and of the C library.

use super::assembly::Assembly;
use super::body::{Operand, Values};
use super::constants::PartTypes;
use super::cursor::Name;
use super::intrinsics::Intrinsic;
use super::nvvm::Half;
use super::types::{Kind, Ty};
use super::{Importer, Result, error, unsupported};
use crate::{Align, CallHints, Constant, Convention, InstData, IntrinsicName, Signature, Type, Value};

/// The word before `call`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    Unmarked,
    Never,
    May,
    Must,
}

enum Callee<'t> {
    Address(Value),
    Intrinsic(Intrinsic<'t>),
    HalfIntrinsic(Intrinsic<'t>, Half),
    TargetIntrinsic(IntrinsicName),
    /// One of NVIDIA's, with its offset.
    Nvvm(&'t str, u32),
    Assembly(Assembly<'t>),
}

#[derive(Default)]
pub struct Arguments {
    pub values: Values,
    /// What the `align` attributes promise of the first two.
    pub aligns: [Option<Align>; 2],
}

/// Those of LLVM's intrinsics for XCore that use no resource.
const XCORE_OPERATIONS: [&str; 6] = ["bitrev", "crc32", "crc8", "getid", "sext", "zext"];

/// `llvm.hexagon.A2.addsat` becomes `hexagon.A2_addsat`. Those of the vector coprocessor, `V6`, have no counterpart.
fn target_intrinsic(name: &str) -> Option<IntrinsicName> {
    if name.strip_prefix("llvm.xcore.").is_some_and(|operation| XCORE_OPERATIONS.contains(&operation)) {
        return IntrinsicName::new(name.trim_start_matches("llvm."));
    }
    let operation = name.strip_prefix("llvm.hexagon.").filter(|operation| !operation.starts_with("V6."))?;
    IntrinsicName::new(&format!("hexagon.{}", operation.replace('.', "_")))
}

impl<'t> Importer<'t> {
    pub(super) fn call(&mut self, tail: Tail, result_name: Option<Name<'t>>) -> Result<Operand> {
        if tail != Tail::Unmarked {
            self.cursor.expect_word("call")?;
        }
        let prefix = self.prefix()?;
        let at = self.cursor.at();
        let written = self.ty()?;
        let (result, declared) = match self.types.kind(written) {
            Some(&Kind::Function { named_params, variadic, result }) => {
                (result, Some((named_params, variadic)))
            }
            _ => (written, None),
        };
        self.start_signature(&prefix, result, at);
        self.raise_objection()?;
        let callee = self.callee()?;
        let arguments = self.arguments(declared)?;
        let suffix = self.suffix(false)?;
        if self.cursor.peek() == b'[' {
            if !matches!(callee, Callee::Intrinsic(Intrinsic::Nothing)) {
                return Err(unsupported(self.cursor.at(), "an operand bundle"));
            }
            self.cursor.skip_group()?;
        }
        self.raise_objection()?;

        let types: PartTypes = self.signature.results.iter().map(|result| result.ty).collect();
        let values = match callee {
            Callee::Address(callee) => {
                let signature = self.module.intern(&self.signature);
                let args = self.body.function.add_list(&arguments.values);
                if self.takes_over_return(tail, result, result_name)? {
                    self.body.terminate(InstData::TailCall { callee, signature, args });
                    types.iter().map(|&ty| self.body.constant(ty, Constant::Unspecified)).collect()
                } else {
                    let hints = CallHints { may_tail: tail == Tail::May, ..suffix.hints };
                    let call = self.body.append(InstData::Call { callee, signature, args, hints }, &types);
                    let caller = self.body.symbol.expect("instructions are in a function");
                    self.hints.add_call(caller, call, &suffix.groups);
                    self.body.function.results(call).collect()
                }
            }
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, &arguments, &types)?,
            Callee::HalfIntrinsic(intrinsic, half) => {
                self.half_intrinsic(intrinsic, half, &arguments, &types)?
            }
            Callee::TargetIntrinsic(name) => self.body.target_intrinsic(name, &arguments.values, &types),
            Callee::Nvvm(name, at) => self
                .nvvm_intrinsic(name, &arguments.values, &types)
                .ok_or_else(|| unsupported(at, format_args!("this call of @{name}")))?,
            Callee::Assembly(assembly) => self.call_assembly(&assembly, &arguments.values, &types)?,
        };
        if !values.iter().map(|&value| self.body.ty(value)).eq(types) {
            return Err(error(at, format!("this call cannot give {}", self.types.show(result))));
        }
        Ok(self.body.assemble(result, &values))
    }

    fn callee(&mut self) -> Result<Callee<'t>> {
        let at = self.cursor.at();
        if self.cursor.starts_with("@llvm.nvvm.") || self.cursor.starts_with("@__nvvm_reflect(") {
            return Ok(Callee::Nvvm(self.cursor.name_after(b'@')?, at));
        }
        if self.cursor.starts_with("@llvm.") || self.cursor.starts_with("@\"llvm.") {
            let name = self.cursor.name_after(b'@')?;
            let intrinsic = Intrinsic::from_name(name).map(|intrinsic| match self.is_for_gpu() {
                true if let Some(half) = Half::in_name(name) => Callee::HalfIntrinsic(intrinsic, half),
                _ => Callee::Intrinsic(intrinsic),
            });
            let intrinsic = intrinsic.or_else(|| target_intrinsic(name).map(Callee::TargetIntrinsic));
            return intrinsic.ok_or_else(|| unsupported(at, format_args!("@{name}")));
        }
        if !self.cursor.eat_word("asm") {
            return self.value(Type::PTR).map(Callee::Address);
        }
        self.assembly(at).map(Callee::Assembly)
    }

    /// Reads the arguments and adds them to the signature. `declared` is what the call's function type
    /// says, if it has one: how many parameters are named, and whether more may follow.
    fn arguments(&mut self, declared: Option<(u32, bool)>) -> Result<Arguments> {
        let at = self.cursor.at();
        let (mut arguments, mut count, mut named_values) = (Arguments::default(), 0, 0);
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            this.argument(&mut arguments, count)?;
            count += 1;
            if declared.is_some_and(|(named, _)| count <= named) {
                named_values = arguments.values.len() as u32;
            }
            Ok(())
        })?;
        match declared {
            Some((named, true)) if count >= named => self.signature.variadic_after = Some(named_values),
            Some((named, _)) if count != named => {
                return Err(error(at, format!("expected {named} arguments, but found {count}")));
            }
            _ => {}
        }
        Ok(arguments)
    }

    fn argument(&mut self, arguments: &mut Arguments, index: u32) -> Result<()> {
        if self.cursor.eat_word("metadata") {
            return self.skip_metadata_argument();
        }
        let at = self.cursor.at();
        let ty = self.operand_type(at)?;
        let attributes = self.param_attributes()?;
        self.add_param(ty, attributes, at);
        if let Some(align) = arguments.aligns.get_mut(index as usize) {
            *align = attributes.align;
        }
        match self.operand(ty)? {
            Operand::Single(value) => arguments.values.push(value),
            aggregate if self.is_for_gpu() => arguments.values.push(self.spill(aggregate)?),
            aggregate => arguments.values.extend(self.body.flatten(aggregate)),
        }
        Ok(())
    }

    /// Takes a node, or a value that is only described and so must not count as used.
    fn skip_metadata_argument(&mut self) -> Result<()> {
        if self.cursor.peek() == b'!' {
            return self.cursor.skip_metadata();
        }
        self.ty()?;
        self.cursor.skip_argument()
    }

    /// Whether this is a guaranteed tail call, in which case it takes the `ret` that follows too.
    fn takes_over_return(&mut self, tail: Tail, result: Ty, name: Option<Name<'t>>) -> Result<bool> {
        let is_guaranteed = [self.signature.convention, self.body.convention] == [Convention::Tail; 2];
        if !(tail == Tail::Must || tail == Tail::May && is_guaranteed) {
            return Ok(false);
        }
        let after_call = self.cursor;
        self.attachments()?;
        self.skip_debug_records()?;
        if self.cursor.eat_word("ret")
            && self.ty()? == result
            && result == self.body.result
            && (result == Ty::Void || name.is_some() && self.cursor.local_name().ok() == name)
        {
            return Ok(true);
        }
        self.cursor = after_call;
        match tail {
            Tail::Must => {
                Err(error(self.body.at, "a musttail call must be followed by a `ret` of its result"))
            }
            _ => Ok(false),
        }
    }

    /// Calls the `libm` function for the first argument's float type, lane by lane for vectors.
    pub(super) fn call_libm(&mut self, stem: &str, args: &[Value], result: Type) -> Result<Value> {
        self.require(args[0], Type::is_float, "floats")?;
        let at = self.body.at;
        let name =
            if self.body.ty(args[0]).element() == Type::F32 { format!("{stem}f") } else { stem.into() };
        let params = args.iter().map(|&arg| self.body.ty(arg).element());
        let signature = self.module.intern(&Signature::new(params, [result.element()]));
        let symbol = self.symbols.library_function(&mut self.module, name, signature, at);
        let callee = self.body.constant(Type::PTR, Constant::Symbol { symbol, offset: 0 });
        let mut lanes = Values::new();
        for lane in 0..result.lanes() {
            let args: Values = args.iter().map(|&arg| self.body.lane(arg, lane)).collect();
            let args = self.body.function.add_list(&args);
            let call = InstData::Call { callee, signature, args, hints: CallHints::default() };
            lanes.push(self.body.emit(call, result.element()));
        }
        Ok(if result.is_vector() { self.body.vector(result, &lanes) } else { lanes[0] })
    }
}
