//! Decodes a function's syntax into [instructions](super::instruction), and lays out its frame.
//!
//! An instruction that cannot be decoded becomes [`Action::Unsupported`], and the rest go on.

mod collective;
mod convert;
mod float;
mod flow;
mod frame;
mod integer;
mod memory;
mod modifiers;
mod moves;
mod names;
mod operands;
mod packed;

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::{Error, syntax};

use self::frame::Frame;
use self::modifiers::Modifiers;
use self::names::{Labels, Names};
use super::instruction::{Action, Computation, Destination, Instruction, Source};
use super::operation::{Integer, Operation};
use super::program::{Body, Linker};

type Result<T> = std::result::Result<T, Error>;
type Operands<'a> = &'a [syntax::Operand<'a>];

const UNSIGNED: &[Type] = &[U16, U32, U64];
const SIGNED: &[Type] = &[S16, S32, S64];
const BITS: &[Type] = &[B16, B32, B64];
const BYTES: &[Type] = &[B8, U8, S8];
const FLOATS: &[Type] = &[F32, F64];
const HALVES: &[Type] = &[F16, F16x2, Bf16, Bf16x2];

struct Decoder<'a, 'l, 'd> {
    linker: &'l mut Linker<'a, 'd>,
    function: &'a syntax::Function<'a>,
    names: Names<'a>,
    labels: Labels<'a>,
    frame: Frame,
    /// By where their names are defined, so that many jumps can share one.
    jump_tables: FxHashMap<u32, Arc<[u32]>>,
    /// That of the instruction being decoded.
    span: syntax::Span,
    computations: Vec<Computation>,
}

pub fn decode<'a>(
    function: &'a syntax::Function<'a>,
    statements: &'a [syntax::Statement<'a>],
    linker: &mut Linker<'a, '_>,
) -> Result<Body> {
    let (names, frame, jump_tables, computations) = Default::default();
    let (labels, span) = (Labels::gather(statements)?, function.name.span);
    let mut decoder = Decoder { linker, function, names, labels, frame, jump_tables, span, computations };
    decoder.declare_parameters(statements)?;

    let (mut instructions, mut position) = (Vec::new(), None);
    for statement in statements {
        decoder.labels.follow(statement);
        match statement {
            syntax::Statement::OpenScope => decoder.names.open(),
            syntax::Statement::CloseScope => decoder.close_scope(),
            syntax::Statement::Variable(variable) => decoder.declare(variable)?,
            syntax::Statement::Position(given) => position = Some(*given).filter(|given| given.line != 0),
            syntax::Statement::Instruction(instruction) => {
                let decoded = decoder.instruction(instruction);
                let (guard, action) = decoded.unwrap_or_else(|error| (None, Action::Unsupported(error)));
                instructions.push(Instruction { guard, action, span: instruction.span, position });
            }
            syntax::Statement::Label(_) | syntax::Statement::BranchTargets { .. } => {}
        }
    }
    // Control may fall off the end.
    instructions.push(Instruction {
        guard: None,
        action: Action::Return,
        span: function.name.span,
        position,
    });
    Ok(Body { instructions, layout: decoder.frame.layout })
}

impl<'a> Decoder<'a, '_, '_> {
    fn instruction(&mut self, instruction: &'a syntax::Instruction<'a>) -> Result<(Option<Source>, Action)> {
        self.span = instruction.span;
        self.computations.clear();
        self.frame.free_temporaries();
        let mut modifiers = Modifiers::of(instruction);
        let operands =
            instruction.operands.as_ref().map_err(|error| modifiers.unsupported(&error.message))?;
        let action = self.action(&mut modifiers, operands)?;
        modifiers.finish()?;
        Ok((instruction.guard.as_ref().map(|guard| self.source(guard, Pred)).transpose()?, action))
    }

    fn action(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        match m.mnemonic {
            "mov" => return self.mov(m, operands),
            "ld" | "ldu" => return self.load(m, operands),
            "st" => return self.store(m, operands),
            "atom" | "red" => return self.atomic(m, operands),
            "cp" => return self.copy(m, operands),
            "alloca" | "stackrestore" => return self.stack(m, operands),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => return self.flow(m, operands),
            "bar" | "barrier" => return self.barrier(m, operands),
            "shfl" | "vote" | "match" | "redux" | "activemask" => return self.exchange(m, operands),
            "mma" | "ldmatrix" | "movmatrix" => return self.matrix(m, operands),
            "nanosleep" => return m.ty(&[&[U32]]).map(|_| Action::Sleep),
            "membar" | "fence" => {
                m.ignore_rest();
                return Ok(Action::Fence);
            }
            "prefetch" | "prefetchu" | "applypriority" | "discard" | "createpolicy" | "pmevent"
            | "griddepcontrol" => {
                m.ignore_rest();
            }
            "cvt" => self.convert(m, operands)?,
            "cvta" | "isspacep" | "stacksave" => self.address_arithmetic(m, operands)?,
            "setp" | "set" => self.compare(m, operands)?,
            "selp" | "slct" => self.select(m, operands)?,
            video if video.starts_with('v') => self.packed(m, operands)?,
            _ if m.is_float() => self.float(m, operands)?,
            _ => self.integer(m, operands)?,
        }
        Ok(self.computed())
    }

    fn computed(&mut self) -> Action {
        Action::Compute(self.take_computations())
    }

    fn take_computations(&mut self) -> Vec<Computation> {
        let mut computations = mem::take(&mut self.computations);
        computations.shrink_to_fit();
        computations
    }

    fn compute(&mut self, operation: Operation, result: Destination, given: &[Source]) {
        let mut sources = [Source::ZERO; 4];
        for (source, &given) in sources.iter_mut().zip(given) {
            *source = if given.may_carry() { self.sum_of(given) } else { given };
        }
        self.computations.push(Computation { operation, result, sources });
    }

    fn sum_of(&mut self, source: Source) -> Source {
        let terms = [Source::register(source.row, true), Source::constant(source.constant, true)];
        self.intermediate(Operation::Integer(Integer::Add, U64), U64, &terms)
    }

    /// Computes a value that lasts until the end of the instruction.
    fn intermediate(&mut self, operation: Operation, ty: Type, sources: &[Source]) -> Source {
        let result = Destination { row: self.frame.temporary(), is_wide: ty.bits() == 64 };
        self.compute(operation, result, sources);
        result.source()
    }

    /// An instruction that is one operation, given the types of its result and its sources.
    fn simple(&mut self, operation: Operation, types: &[Type], operands: Operands<'a>) -> Result<()> {
        self.check_count(operands, types.len())?;
        let mut sources = [Source::ZERO; 4];
        for ((source, operand), &ty) in sources.iter_mut().zip(&operands[1..]).zip(&types[1..]) {
            *source = self.source(operand, ty)?;
        }
        let result = self.destination(&operands[0], types[0])?;
        self.compute(operation, result, &sources);
        Ok(())
    }

    fn exactly<const N: usize>(&self, operands: Operands<'a>) -> Result<&'a [syntax::Operand<'a>; N]> {
        self.check_count(operands, N)?;
        Ok(operands.first_chunk().expect("they were counted"))
    }

    fn check_count(&self, operands: Operands<'a>, count: usize) -> Result<()> {
        if operands.len() != count {
            return Err(self.span.error(format!("expected {count} operands, found {}", operands.len())));
        }
        Ok(())
    }
}
