//! Each intrinsic of clang's header is compiled alone in a function, to see which instruction gets which argument.

use super::{Differences, compile, output_of};
use crate::{assemble, packets_of, words_of};
use sedge_isa::hexagon::{Argument, Input, Instruction, Intrinsic, Kind, Opcode, Register};
use std::fs;

struct Prototype {
    name: String,
    result: String,
    /// Each with its C type.
    arguments: Vec<(String, Argument)>,
}

/// The passes that would replace an instruction with a cheaper one are turned off.
const FLAGS: &str =
    "--target=hexagon-unknown-elf -O1 -ffunction-sections -Xclang -target-feature -Xclang +audio
    -mllvm -hexagon-bit=false -mllvm -disable-hsdr";

/// These copy a value or make a constant, which the compiler does as it sees fit.
const MOVES: [&str; 3] = ["A2_tfr", "A2_tfrp", "A2_tfrpi"];

fn bits(ty: &str) -> u32 {
    if ty.ends_with("64") { 64 } else { 32 }
}

fn prototypes() -> Vec<Prototype> {
    let folder = String::from_utf8(output_of(&["clang-19", "-print-resource-dir"], "")).unwrap();
    let header = fs::read_to_string(format!("{}/include/hexagon_protos.h", folder.trim())).unwrap();
    let entries = header.split("C Intrinsic Prototype:").skip(1).filter_map(|entry| {
        let (result, rest) = entry.trim_start().split_once(' ')?;
        let parameters = rest.split_once('(')?.1.split_once(')')?.0;
        let name = rest.split_once("__builtin_HEXAGON_")?.1.split_whitespace().next()?;
        let uses_memory = result == "void" || parameters.contains("void") || parameters.contains("Address");
        let mut constants = [3, 5].into_iter();
        let argument = |parameter: &str| {
            let (ty, name) = parameter.trim().split_once(' ').unwrap();
            let scale = if name.ends_with("_2") { 2 } else { 0 };
            let constant = name.starts_with('I').then(|| constants.next().unwrap() << scale);
            (ty.to_owned(), Argument { bits: bits(ty), constant })
        };
        (!uses_memory && !name.starts_with('Y')).then(|| Prototype {
            name: name.into(),
            result: result.into(),
            arguments: parameters.split(',').map(argument).collect(),
        })
    });
    entries.collect()
}

/// Each function has a section of its own, under its name.
fn source(prototypes: &[Prototype]) -> String {
    let mut source = "typedef int Word32, UWord32, Byte; typedef long long Word64, UWord64;
                      typedef float Float32; typedef double Float64;\n"
        .to_owned();
    for Prototype { name, result, arguments } in prototypes {
        let (mut parameters, mut passed) = (Vec::new(), Vec::new());
        for (index, (ty, argument)) in arguments.iter().enumerate() {
            passed.push(argument.constant.map_or(format!("a{index}"), |constant| constant.to_string()));
            parameters.push(format!("{ty} a{index}"));
        }
        let (parameters, passed) = (parameters.join(", "), passed.join(", "));
        source +=
            &format!("{result} {name}({parameters}) {{ return __builtin_HEXAGON_{name}({passed}); }}\n");
    }
    source
}

/// The argument whose start each register holds.
struct Holders(Vec<(Register, usize)>);

impl Holders {
    fn on_entry(arguments: &[Argument]) -> Holders {
        let mut next = 0_u8;
        let holder = |(index, argument): (usize, &Argument)| {
            let count = (argument.bits / 32) as u8;
            next = next.next_multiple_of(count) + count;
            (Register::General(next - count), index)
        };
        Holders(arguments.iter().enumerate().map(holder).collect())
    }

    fn held_by(&self, instruction: &Instruction, operand: usize) -> Option<usize> {
        let register =
            instruction.row().operands()[operand].kind.registers(instruction.operands[operand]).first()?;
        self.0.iter().rfind(|&&(holder, _)| holder == register).map(|&(_, index)| index)
    }

    fn follow(&mut self, packet: &[Instruction]) {
        let copies = packet.iter().filter_map(|instruction| {
            let source = match instruction.opcode {
                Opcode::A2_tfr | Opcode::C2_tfrrp => 1,
                Opcode::A2_combinew => 2,
                _ => return None,
            };
            Some((instruction.writes().first()?, self.held_by(instruction, source)?))
        });
        self.0.extend(copies.collect::<Vec<_>>());
    }

    fn agrees(&self, ours: &Intrinsic, theirs: &Instruction) -> bool {
        let agrees = |(operand, input): (usize, &Input)| match *input {
            Input::Nothing => true,
            Input::Argument(index) => self.held_by(theirs, operand) == Some(index),
            Input::LowHalf(index) => {
                theirs.row().operands()[operand].kind == Kind::Pair
                    && self.held_by(theirs, operand) == Some(index)
            }
            Input::Immediate(value) => theirs.operands[operand] == value,
        };
        ours.opcode == theirs.opcode && ours.inputs.iter().enumerate().all(agrees)
    }
}

#[test]
#[ignore = "needs clang-19"]
fn each_intrinsic_becomes_the_instruction_that_clang_makes_of_it() {
    let prototypes = prototypes();
    assert!(prototypes.len() > 850, "only {} were found", prototypes.len());
    let object = assemble(&compile(&source(&prototypes), &FLAGS.split_whitespace().collect::<Vec<_>>()));
    let mut differences = Differences::default();
    for Prototype { name, result, arguments } in &prototypes {
        let arguments: Vec<Argument> = arguments.iter().map(|&(_, argument)| argument).collect();
        let ours = Intrinsic::select(name, &arguments, &[bits(result)])
            .unwrap_or_else(|error| panic!("{name} {error}"));
        let section = object.sections.iter().find(|section| section.name == format!(".text.{name}")).unwrap();
        let (theirs, mut holders) = (packets_of(&words_of(&section.bytes)), Holders::on_entry(&arguments));
        let is_there = theirs.iter().any(|packet| {
            let is_here = packet.instructions().iter().any(|instruction| holders.agrees(&ours, instruction));
            holders.follow(packet.instructions());
            is_here
        });
        if !is_there && !MOVES.contains(&name.as_str()) {
            let theirs: String = theirs.iter().map(ToString::to_string).collect();
            differences.add(name, format!("{ours:?} is not in {theirs}"));
        }
    }
    differences.assert_none();
}
