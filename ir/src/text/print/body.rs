//! Writes a function's slots, blocks and instructions.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use super::{Printer, commas, optional, signature, table};
use crate::text::names::{INDEX_TYPE, INTRINSIC_TYPE, TRAP_NAMES, quoted};
use crate::text::number::write_scalar;
use crate::{
    Access, Block, BulkOp, CallHints, Constant, Definition, Edge, EdgeTableData, Function, Inst, InstData,
    LoadHint,
};
use crate::{Sig, SlotData, TrapCode, Type, Value, ValueList};

const INDENT: &str = "    ";

struct BodyPrinter<'p> {
    printer: &'p Printer<'p>,
    function: &'p Function,
    numbers: SecondaryMap<Value, u32>,
}

pub(super) fn write_function(
    f: &mut Formatter<'_>,
    printer: &Printer<'_>,
    definition: Definition<'_>,
) -> fmt::Result {
    let function = definition.body;
    let body = BodyPrinter { printer, function, numbers: number_values(function) };
    write!(f, "func {}{}", printer.symbol(definition.symbol, 0), signature(definition.signature, true))?;
    if let Some(align) = function.align {
        write!(f, " align {}", align.bytes())?;
    }
    writeln!(f, " {{")?;
    for (slot, SlotData { element, count, align }) in &function.slots {
        writeln!(f, "{INDENT}${slot} = slot {count} x {element}, align {}", align.bytes())?;
    }
    function.blocks().try_for_each(|block| body.write_block(f, block))?;
    writeln!(f, "}}")
}

fn number_values(function: &Function) -> SecondaryMap<Value, u32> {
    let definitions = function.blocks().flat_map(|block| {
        let results = function.insts(block).iter().flat_map(|&inst| function.results(inst));
        function.params(block).iter().copied().chain(results)
    });
    let mut numbers = SecondaryMap::with_default(u32::MAX);
    for (value, number) in definitions.zip(0..) {
        numbers[value] = number;
    }
    numbers
}

impl BodyPrinter<'_> {
    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        match self.function.params(block) {
            _ if block == Function::ENTRY => {}
            [] => writeln!(f, "{block}:")?,
            params => {
                let param = |&param| format!("{}: {}", self.value(param), self.function.ty(param));
                writeln!(f, "{block}({}):", commas(params.iter().map(param)))?;
            }
        }
        for &inst in self.function.insts(block) {
            f.write_str(INDENT)?;
            let results: Vec<_> = self.function.results(inst).collect();
            if !results.is_empty() {
                write!(f, "{} = ", self.values(&results))?;
            }
            f.write_str(self.function.inst(inst).mnemonic())?;
            self.write_operands(
                f,
                inst,
                results.first().map_or(Type::UNIT, |&result| self.function.ty(result)),
            )?;
            match self.function.origin(inst).position {
                0 => writeln!(f)?,
                position => writeln!(f, " !{position}")?,
            }
        }
        Ok(())
    }

    /// Writes what follows the mnemonic. `ty` is the type of the first result.
    fn write_operands(&self, f: &mut Formatter<'_>, inst: Inst, ty: Type) -> fmt::Result {
        let (value, typed) = (|value| self.value(value), |value| self.typed(value));
        let (pointer, index) = (|value| self.open(value, Type::PTR), |value| self.open(value, INDEX_TYPE));
        match *self.function.inst(inst) {
            InstData::Unary { operand, .. } => write!(f, " {}", typed(operand)),
            InstData::Binary { lhs, rhs, .. } | InstData::Overflow { lhs, rhs, .. } => {
                write!(f, " {}, {}", typed(lhs), value(rhs))
            }
            InstData::Ternary { operands, .. } => write!(f, " {ty} {}", self.values(&operands)),
            InstData::IntCompare { cond, lhs, rhs } => write!(f, " {cond} {}, {}", typed(lhs), value(rhs)),
            InstData::FloatCompare { cond, lhs, rhs } => write!(f, " {cond} {}, {}", typed(lhs), value(rhs)),
            InstData::Convert { operand, .. } => write!(f, " {} to {ty}", typed(operand)),
            InstData::Select { cond, if_true, if_false } => {
                let cond = self.open(cond, ty.with_element(Type::I1));
                write!(f, " {ty} {cond}, {}, {}", value(if_true), value(if_false))
            }
            InstData::PointerAdd { base, index, scale } => {
                let index = self.open(index, ty.with_element(INDEX_TYPE));
                write!(f, "{} {}, {index}", optional(" ", (ty != Type::PTR).then_some(ty)), value(base))?;
                optional(" * ", (scale != 1).then_some(scale)).fmt(f)
            }

            InstData::Splat { scalar } => write!(f, " {ty} {}", value(scalar)),
            InstData::ExtractLane { vector, index: lane } => write!(f, " {}, {}", typed(vector), index(lane)),
            InstData::InsertLane { vector, index: lane, scalar } => {
                write!(f, " {}, {}, {}", typed(vector), index(lane), value(scalar))
            }
            InstData::Shuffle { lhs, rhs, mask } => {
                let lanes =
                    self.function.masks[mask].iter().map(|lane| lane.map_or("_".into(), |n| n.to_string()));
                write!(f, " {}, {}, [{}]", typed(lhs), value(rhs), commas(lanes))
            }
            InstData::Reduce { op, vector } => write!(f, " {op} {}", typed(vector)),

            InstData::Load { address, access } => write!(f, " {ty} {}{}", pointer(address), options(access)),
            InstData::Store { address, value, access } => {
                write!(f, " {}, {}{}", typed(value), pointer(address), options(access))
            }
            InstData::AtomicUpdate { op, address, value: operand, ordering } => {
                write!(f, " {op} {ty} {}, {}, {ordering}", pointer(address), value(operand))
            }
            InstData::CompareExchange { address, expected, replacement, ordering } => {
                write!(
                    f,
                    " {ty} {}, {}, {}, {ordering}",
                    pointer(address),
                    value(expected),
                    value(replacement)
                )
            }
            InstData::Fence { ordering } => optional(" ", ordering).fmt(f),
            InstData::Bulk { op, destination, source, size, access } => {
                let source = self.open(source, if op == BulkOp::Fill { Type::I8 } else { Type::PTR });
                write!(f, " {}, {source}, {}{}", pointer(destination), index(size), options(access))
            }
            InstData::Alloca { size, align } => write!(f, " {}, align {}", index(size), align.bytes()),
            InstData::StackSave => Ok(()),
            InstData::StackRestore { saved: operand } | InstData::VaStart { list: operand } => {
                write!(f, " {}", value(operand))
            }
            InstData::VaCopy { destination, source } => {
                write!(f, " {}, {}", value(destination), value(source))
            }
            InstData::VaArg { list } => write!(f, " {ty} {}", value(list)),

            InstData::FrameAddress
            | InstData::ReturnAddress
            | InstData::EntryStack
            | InstData::SaveAllRegisters => Ok(()),
            InstData::InitTrampoline { address, callee, chain } => {
                write!(f, " {}", self.values(&[address, callee, chain]))
            }
            InstData::EhReturn { offset, handler } => write!(f, " {}", self.values(&[offset, handler])),

            InstData::Call { callee, signature, args, hints } => {
                self.write_call(f, hints, callee, signature, args)
            }
            InstData::TailCall { callee, signature, args } => {
                self.write_call(f, CallHints::default(), callee, signature, args)
            }
            InstData::Intrinsic { name, args } => {
                write!(f, " {}", self.function.intrinsics[name])?;
                self.write_arguments_and_results(f, inst, args)
            }
            InstData::Assembly { text, args } => {
                write!(f, " {}", quoted(self.function.assembly_texts[text].as_bytes()))?;
                self.write_arguments_and_results(f, inst, args)
            }
            InstData::TrapIf { cond, code } => write!(f, " {}, {}", value(cond), trap_code(code)),
            InstData::Trap { code } => write!(f, " {}", trap_code(code)),
            InstData::Jump { edge } => write!(f, " {}", self.edge(edge)),
            InstData::Branch { cond, if_true, if_false, likely } => {
                let hint = optional(" ", likely.map(|likely| if likely { "likely" } else { "unlikely" }));
                write!(f, "{hint} {}, {}, {}", value(cond), self.edge(if_true), self.edge(if_false))
            }
            InstData::Switch { value, table } => self.write_switch(f, value, &self.function.tables[table]),
            InstData::IndirectJump { address, table: targets } => {
                let edges =
                    self.function.tables[targets].edges.iter().map(|&edge| self.edge(edge).to_string());
                write!(f, " {}, {}", value(address), table(INDENT, edges))
            }
            InstData::Return { values } if values.is_empty() => Ok(()),
            InstData::Return { values } => write!(f, " {}", self.values(self.function.list(values))),
        }
    }

    fn write_call(
        &self,
        f: &mut Formatter<'_>,
        hints: CallHints,
        callee: Value,
        sig: Sig,
        args: ValueList,
    ) -> fmt::Result {
        let CallHints { returns_twice, may_tail, cold } = hints;
        for (is_given, hint) in [(cold, "cold"), (may_tail, "may_tail"), (returns_twice, "returns_twice")] {
            optional(" ", is_given.then_some(hint)).fmt(f)?;
        }
        let module = self.printer.module;
        let is_as_declared = matches!(self.function.constant(callee), Some(Constant::Symbol { symbol, .. })
            if module.function_sig(symbol) == Some(sig));
        let stated = optional(" ", (!is_as_declared).then(|| signature(module.signature(sig), false)));
        write!(f, "{stated} {}({})", self.value(callee), self.values(self.function.list(args)))
    }

    fn write_arguments_and_results(&self, f: &mut Formatter<'_>, inst: Inst, args: ValueList) -> fmt::Result {
        let args = self.function.list(args).iter().map(|&arg| self.open(arg, INTRINSIC_TYPE));
        write!(f, "({})", commas(args))?;
        let results: Vec<Type> = self.function.results(inst).map(|result| self.function.ty(result)).collect();
        match results[..] {
            [] => Ok(()),
            [ty] => write!(f, " -> {ty}"),
            _ => write!(f, " -> ({})", commas(results.iter())),
        }
    }

    fn write_switch(&self, f: &mut Formatter<'_>, value: Value, data: &EdgeTableData) -> fmt::Result {
        let cases = data.keys.iter().zip(&data.edges[1..]);
        let cases = cases.map(|(&key, &edge)| format!("{}: {}", self.value(key), self.edge(edge)));
        write!(f, " {}, {}, {}", self.typed(value), self.edge(data.edges[0]), table(INDENT, cases))
    }

    fn edge(&self, Edge { block, args }: Edge) -> impl Display {
        fmt::from_fn(move |f| match self.function.list(args) {
            [] => write!(f, "{block}"),
            args => write!(f, "{block}({})", self.values(args)),
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        commas(values.iter().map(|&value| self.value(value)))
    }

    fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.function.ty(value), self.value(value)))
    }

    /// An operand whose type the instruction leaves open. A constant states its own, if that is unusual.
    fn open(&self, value: Value, usual: Type) -> impl Display {
        let needs_type = self.function.constant(value).is_some() && self.function.ty(value) != usual;
        fmt::from_fn(move |f| if needs_type { self.typed(value).fmt(f) } else { self.value(value).fmt(f) })
    }

    fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| self.write_value(f, value))
    }

    fn write_value(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let ty = self.function.ty(value);
        match self.function.constant(value) {
            None => write!(f, "%{}", self.numbers[value]),
            Some(Constant::Bits(bits)) => write_scalar(f, ty, &[bits]),
            Some(Constant::Wide(wide)) => write_scalar(f, ty, &self.function.wide_ints[wide]),
            Some(Constant::Vector(lanes)) => write!(f, "<{}>", self.values(self.function.list(lanes))),
            Some(Constant::Unspecified) => f.write_str("unspecified"),
            Some(Constant::Symbol { symbol, offset }) => self.printer.symbol(symbol, offset).fmt(f),
            Some(Constant::Slot(slot)) => write!(f, "${slot}"),
            Some(Constant::BlockAddress(block)) => write!(f, "blockaddress({block})"),
            Some(Constant::SizeOf(measured)) => write!(f, "sizeof({measured})"),
        }
    }
}

fn options(Access { align, volatile, ordering, hint }: Access) -> impl Display {
    let hint = match hint {
        LoadHint::None => "",
        LoadHint::ReadOnly => ", readonly",
        LoadHint::Uniform => ", uniform",
    };
    let (volatile, ordering) = (optional(", ", volatile.then_some("volatile")), optional(", ", ordering));
    fmt::from_fn(move |f| write!(f, ", align {}{volatile}{ordering}{hint}", align.bytes()))
}

fn trap_code(code: TrapCode) -> impl Display {
    fmt::from_fn(move |f| match code {
        TrapCode::User(number) => write!(f, "{number}"),
        _ => {
            TRAP_NAMES.iter().filter(|(named, _)| *named == code).try_for_each(|(_, name)| f.write_str(name))
        }
    })
}
