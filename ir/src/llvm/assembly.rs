//! Inline assembly: empty for any target, or else PTX.
//!
//! In the IR each operand of assembly is a register of its own. So an immediate is written into the text,
//! and an input that is tied to an output is moved there first.

use smallvec::SmallVec;

use super::body::{Body, Values};
use super::cursor::unescape;
use super::{Importer, Result, error, unsupported};
use crate::{
    Access, Align, AssemblyPiece, Constant, ConvertOp, Error, InstData, Type, Value, assembly_pieces,
};

pub struct Assembly<'t> {
    text: String,
    constraints: &'t str,
}

/// The operands of PTX, as the IR will have them.
#[derive(Default)]
struct Operands {
    results: Vec<Type>,
    args: Values,
    /// What stands in the text for each of LLVM's operands.
    spellings: Vec<String>,
    /// The statements that fill tied outputs.
    moves: String,
}

fn operand_constraints(constraints: &str) -> impl Iterator<Item = &str> {
    constraints.split_terminator(',').filter(|constraint| !constraint.starts_with('~'))
}

fn mismatch(at: u32) -> Box<Error> {
    error(at, "the constraints of this assembly do not fit its operands")
}

fn register_type(constraint: &str, at: u32) -> Result<Type> {
    Ok(match constraint.trim_start_matches(['=', '&']) {
        "b" => Type::I1,
        "c" | "h" => Type::I16,
        "r" => Type::I32,
        "l" | "N" => Type::I64,
        "f" => Type::F32,
        "d" => Type::F64,
        _ => return Err(unsupported(at, format_args!("the constraint `{}`", constraint.escape_debug()))),
    })
}

impl<'t> Importer<'t> {
    /// Reads what follows the word `asm`, which is at `at`.
    pub(super) fn assembly(&mut self, at: u32) -> Result<Assembly<'t>> {
        while !self.cursor.word().is_empty() {}
        let text = String::from_utf8_lossy(unescape(self.cursor.string()?).trim_ascii()).into_owned();
        if !text.is_empty() && !self.is_for_gpu() {
            return Err(unsupported(at, "inline assembly that is not empty"));
        }
        self.cursor.expect(b',')?;
        Ok(Assembly { text, constraints: self.cursor.string()? })
    }

    pub(super) fn call_assembly(
        &mut self,
        assembly: &Assembly,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        if assembly.text.is_empty() {
            return self.barrier(assembly.constraints, args, results);
        }
        let at = self.body.at;
        let operands = self.body.assembly_operands(assembly.constraints, args, results.len())?;
        let mut text = operands.moves;
        // No other statement has this one's offset, which makes that the unique number that labels ask for.
        for piece in assembly_pieces(&assembly.text.replace("${:uid}", &at.to_string())) {
            text += match piece {
                AssemblyPiece::Text("$") => "$$",
                AssemblyPiece::Text(plain) => plain,
                AssemblyPiece::Operand(index) => operands.spellings.get(index).ok_or_else(|| mismatch(at))?,
                AssemblyPiece::Stray => return Err(unsupported(at, "a modifier on an operand of assembly")),
            };
        }
        let function = &mut self.body.function;
        let (text, args) = (function.assembly_texts.push(text.into()), function.add_list(&operands.args));
        let registers = self.body.emit_many(InstData::Assembly { text, args }, &operands.results);
        registers.iter().zip(results).map(|(&register, &ty)| self.body.reinterpret(register, ty)).collect()
    }

    /// Empty assembly leaves each output as the input that is tied to it, such as `0` in `"=r,0"`.
    fn barrier(&mut self, constraints: &str, args: &[Value], results: &[Type]) -> Result<Values> {
        enum Output {
            Result(usize),
            Memory(Value),
        }
        let at = self.body.at;
        let mismatch = || mismatch(at);
        let mut values: Values =
            results.iter().map(|&ty| self.body.constant(ty, Constant::Unspecified)).collect();
        let (mut args, mut result_indices) = (args.iter().copied(), 0..results.len());
        let mut outputs = SmallVec::<[Output; 4]>::new();
        for constraint in operand_constraints(constraints) {
            if constraint.starts_with("=*") {
                outputs.push(Output::Memory(args.next().ok_or_else(mismatch)?));
            } else if constraint.starts_with('=') {
                outputs.push(Output::Result(result_indices.next().ok_or_else(mismatch)?));
            } else {
                let value = args.next().ok_or_else(mismatch)?;
                let Some(tie) = constraint.split('|').find_map(|choice| choice.parse::<usize>().ok()) else {
                    continue;
                };
                match *outputs.get(tie).ok_or_else(mismatch)? {
                    Output::Result(index) => values[index] = value,
                    Output::Memory(address) => {
                        self.body.effect(InstData::Store {
                            address,
                            value,
                            access: Access::plain(Align::BYTE),
                        });
                    }
                }
            }
        }
        self.body.effect(InstData::Fence { ordering: None });
        Ok(values)
    }
}

impl Body {
    fn assembly_operands(
        &mut self,
        constraints: &str,
        args: &[Value],
        result_count: usize,
    ) -> Result<Operands> {
        let (at, mut operands) = (self.at, Operands::default());
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            operand_constraints(constraints).partition(|constraint| constraint.starts_with('='));
        for (index, constraint) in outputs.iter().enumerate() {
            operands.results.push(register_type(constraint, at)?);
            operands.spellings.push(format!("${{{index}}}"));
        }
        if (outputs.len(), inputs.len()) != (result_count, args.len()) {
            return Err(mismatch(at));
        }
        for (constraint, &arg) in inputs.into_iter().zip(args) {
            let register = format!("${{{}}}", result_count + operands.args.len());
            let spelling = if matches!(constraint, "n" | "i") {
                let number = self.signed(arg).filter(|_| self.ty(arg).is_int());
                number
                    .ok_or_else(|| error(at, "an immediate of this assembly is not an integer constant"))?
                    .to_string()
            } else if let Ok(output) = constraint.parse::<usize>() {
                let ty = *operands.results.get(output).ok_or_else(|| mismatch(at))?;
                let suffix = if ty == Type::I1 { "pred".into() } else { format!("b{}", ty.bits()) };
                operands.moves += &format!("mov.{suffix} ${output}, {register};\n\t");
                operands.args.push(self.reinterpret(arg, ty)?);
                operands.spellings[output].clone()
            } else {
                operands.args.push(self.reinterpret(arg, register_type(constraint, at)?)?);
                register
            };
            operands.spellings.push(spelling);
        }
        Ok(operands)
    }

    /// The low bits of a value as another type, which is how it goes into a register or comes out.
    fn reinterpret(&mut self, value: Value, to: Type) -> Result<Value> {
        let (from, layout) = (self.ty(value), self.layout);
        let bits_of = |ty| Type::checked_int(layout.resolve(ty).bits()).ok_or_else(|| mismatch(self.at));
        let (from_bits, to_bits) = (bits_of(from)?, bits_of(to)?);
        if from == to {
            return Ok(value);
        }
        let bits = self.convert(
            if from.is_pointer() { ConvertOp::PointerToInt } else { ConvertOp::Bitcast },
            value,
            from_bits,
        );
        let bits = self.resize(bits, to_bits);
        Ok(self.convert(if to.is_pointer() { ConvertOp::IntToPointer } else { ConvertOp::Bitcast }, bits, to))
    }
}
