//! NVIDIA's intrinsics, `llvm.nvvm.*`. Each becomes the IR's own instruction if there is one, or else PTX's.

mod arithmetic;
mod halves;
mod memory;
mod threads;

use smallvec::smallvec;

pub use self::halves::Half;
use super::Importer;
use super::body::{Body, Values};
use crate::{BinaryOp, Constant, ConvertOp, InstData, IntrinsicName, Type, UnaryOp, Value, ValueDef};

/// What `__CUDA_ARCH__` is for `sm_80`, the GPU that Sedge writes PTX for.
const CUDA_ARCH: i64 = 800;
const HALF_BITS: i64 = 32;

impl Importer<'_> {
    /// `None` if there is no such intrinsic with these arguments. The caller checks the types of the results.
    pub(super) fn nvvm_intrinsic(&mut self, name: &str, args: &[Value], results: &[Type]) -> Option<Values> {
        let words: Vec<_> = name.trim_start_matches("llvm.nvvm.").split('.').collect();
        let body = &mut self.body;
        match words[..] {
            ["reflect" | "__nvvm_reflect", ..] => Some(smallvec![self.reflect(*args.first()?)?]),
            ["read", "ptx", "sreg", ref register @ ..] => body.special_register(register, results),
            ["bar" | "barrier" | "barrier0", ..] => body.barrier(&words, args, results),
            ["shfl" | "vote" | "match" | "redux", ..] => body.warp_exchange(&words, args, results),
            ["ldg" | "ldu" | "ptr" | "isspacep" | "atomic" | "cp" | "ldmatrix", ..] => {
                body.gpu_memory(&words, args, results)
            }
            ["membar", _] | ["exit"] => body.ptx(&words.join("."), args, results),
            ["activemask"] => body.ptx("activemask.b32", args, results),
            ["nanosleep"] => body.ptx("nanosleep.u32", args, results),
            _ if let Some(value) = body.portable_intrinsic(&words, args, *results.first()?) => {
                Some(smallvec![value])
            }
            _ => Some(smallvec![body.ptx_on_pairs(&arithmetic::instruction(&words)?, args, results[0])?]),
        }
    }

    /// Answers a library's question about how it is being compiled. Every option, such as `__CUDA_FTZ`, is off.
    fn reflect(&mut self, mut question: Value) -> Option<Value> {
        let function = &self.body.function;
        if let ValueDef::Result(inst) = function.values[question].def
            && let InstData::Convert { op: ConvertOp::CastSpace, operand } = *function.inst(inst)
        {
            question = operand;
        }
        let Constant::Symbol { symbol, offset: 0 } = function.constant(question)? else { return None };
        let is_arch = self.symbols.leading_bytes(&self.module.symbols[symbol].name)? == b"__CUDA_ARCH\0";
        Some(self.body.int(Type::I32, if is_arch { CUDA_ARCH } else { 0 }))
    }
}

impl Body {
    /// `None` if the instruction's name cannot be an intrinsic's.
    fn ptx(&mut self, instruction: &str, args: &[Value], results: &[Type]) -> Option<Values> {
        Some(self.target_intrinsic(IntrinsicName::new(&format!("ptx.{instruction}"))?, args, results))
    }

    fn portable_intrinsic(&mut self, words: &[&str], args: &[Value], ty: Type) -> Option<Value> {
        Some(match (words, args) {
            (["bitcast", _], &[value]) => self.convert(ConvertOp::Bitcast, value, ty),
            (["fabs", "f" | "d" | "f32" | "f64"], &[operand]) => {
                self.emit(InstData::Unary { op: UnaryOp::FAbs, operand }, ty)
            }
            (["fmin", "f" | "d"], &[a, b]) => self.binary(BinaryOp::FMinNum, a, b),
            (["fmax", "f" | "d"], &[a, b]) => self.binary(BinaryOp::FMaxNum, a, b),
            (["mulhi", "s" | "i" | "ll"], &[a, b]) => self.binary(BinaryOp::SMulHigh, a, b),
            (["mulhi", "us" | "ui" | "ull"], &[a, b]) => self.binary(BinaryOp::UMulHigh, a, b),
            (["d2i", half @ ("lo" | "hi")], &[double]) => {
                let bits = self.convert(ConvertOp::Bitcast, double, Type::I64);
                let bits = self.binary_with(BinaryOp::LShr, bits, if *half == "hi" { HALF_BITS } else { 0 });
                self.resize(bits, Type::I32)
            }
            (["lohi", "i2d"], &[low, high]) => {
                let [low, high] = [low, high].map(|half| self.resize(half, Type::I64));
                let high = self.binary_with(BinaryOp::Shl, high, HALF_BITS);
                let bits = self.binary(BinaryOp::Or, high, low);
                self.convert(ConvertOp::Bitcast, bits, Type::F64)
            }
            _ => return None,
        })
    }
}
