//! What every correct target must do, according to the interpreter.
//!
//! The interpreter tracks unspecified bits, but not addresses. So two of them run side by side with their memory
//! arranged differently, and whatever they disagree on is taken to be an address.

use std::rc::Rc;
use std::sync::Arc;

use sedge_ir::interpreter::{Config, Datum, Host, Import, Interpreter, Lane, LibcHost, Memory, Reason, Stop};
use sedge_ir::interpreter::{Place, Usage};
use sedge_ir::text::symbol_name;
use sedge_ir::{Signature, Symbol, TrapCode, Type};

use super::compare::{Bytes, Ending, Expected, Line};
use super::plan::{Call, Plan, Role};
use crate::interpreted::to_data;
use crate::{TrapKind, intrinsics};

const PROGRAM_BUDGET: u64 = 1_000_000_000;
const SAMPLE_BUDGET: u64 = 100_000;
const DEPENDS_ON_ADDRESSES: &str = "what it does depends on addresses";

#[derive(Default)]
pub struct Reference {
    /// The calls that were made, by their index in the plan.
    pub calls: Vec<(usize, Expected)>,
    pub skipped: usize,
    /// In instructions.
    pub longest_call: u64,
}

/// An error says why there is no reference.
pub fn run(plan: &Plan) -> Result<Reference, String> {
    run_on(plan, [Twin::new(plan, false)?, Twin::new(plan, true)?])
}

/// It finds no addresses.
#[cfg(feature = "internals")]
pub fn run_without_twin(plan: &Plan) -> Result<Reference, String> {
    run_on(plan, [Twin::new(plan, false)?])
}

fn run_on<const COUNT: usize>(plan: &Plan, mut twins: [Twin; COUNT]) -> Result<Reference, String> {
    let (mut reference, mut first_doubt, mut has_exited) = (Reference::default(), None, false);
    for (index, call) in plan.calls.iter().enumerate() {
        if has_exited && call.role != Role::Destructor {
            continue;
        }
        let before = (call.role == Role::Sample)
            .then(|| twins.each_ref().map(|twin| twin.interpreter.memory().clone()));
        let mut expected = match (call_all(&mut twins, call), before) {
            (Ok(expected), _) => expected,
            (Err(doubt), None) => return Err(format!("in {}, {doubt}", plan.describe(call))),
            (Err(doubt), Some(before)) => {
                twins
                    .iter_mut()
                    .zip(before)
                    .for_each(|(twin, memory)| *twin.interpreter.memory_mut() = memory);
                first_doubt.get_or_insert_with(|| format!("in {}, {doubt}", plan.describe(call)));
                reference.skipped += 1;
                continue;
            }
        };
        reference.calls.last().into_iter().for_each(|(_, last)| expected.share_with(last));
        reference.longest_call = reference.longest_call.max(twins[0].executed);
        let ends_program = call.role != Role::Sample && !matches!(expected.ending, Ending::Returned(_));
        has_exited |= ends_program;
        let runs_destructors = call.role == Role::Program && matches!(expected.ending, Ending::Exited(_));
        reference.calls.push((index, expected));
        if ends_program && !runs_destructors {
            break;
        }
    }
    match reference.calls.is_empty() {
        true => Err(first_doubt.unwrap_or_else(|| "the module has no function to call".into())),
        false => Ok(reference),
    }
}

fn call_all(twins: &mut [Twin], call: &Call) -> Result<Expected, String> {
    let word = twins[0].interpreter.memory().layout().size_of(Type::PTR) as usize;
    let first = twins[0].call(call)?;
    twins[1..].iter_mut().try_fold(first, |shared, twin| {
        shared.shared_with(&twin.call(call)?, word).ok_or_else(|| DEPENDS_ON_ADDRESSES.into())
    })
}

struct Twin<'p> {
    plan: &'p Plan,
    interpreter: Interpreter,
    library: Library,
    /// By the last call.
    executed: u64,
}

impl<'p> Twin<'p> {
    fn new(plan: &'p Plan, is_scattered: bool) -> Result<Twin<'p>, String> {
        let target = plan.source.engine.target();
        let plain = Config {
            contracts: target == crate::Target::Ptx,
            ..Config::new(target.layout(), target.va_list())
        };
        let mut interpreter =
            Interpreter::new(Config { is_scattered, intrinsics: intrinsics::meaning(target), ..plain });
        let mut library = Library { host: LibcHost::new(Vec::new(), Vec::new()), vague: Default::default() };
        interpreter.load(Arc::clone(&plan.source.module), &mut library).map_err(|fault| fault.cause)?;
        Ok(Twin { plan, interpreter, library, executed: 0 })
    }

    fn address(&self, symbol: Symbol) -> u64 {
        self.interpreter.address_of(self.plan.name(symbol)).expect("the module defines it")
    }

    fn call(&mut self, call: &Call) -> Result<Expected, String> {
        let (function, layout) = (self.address(call.function), self.interpreter.memory().layout());
        let cells = self.plan.arguments(call, |symbol| self.address(symbol));
        let usual = if call.role == Role::Sample { SAMPLE_BUDGET } else { PROGRAM_BUDGET };
        self.interpreter.set_budget(Some(self.plan.source.engine.0.options.budget.unwrap_or(usual)));
        self.interpreter.forget_unspecified_use();

        let start = self.interpreter.executed_instructions();
        let arguments = to_data(&self.plan.signature(call).params, &cells, layout);
        let outcome = self.interpreter.call(function, &arguments, &mut self.library);
        self.executed = self.interpreter.executed_instructions() - start;
        let output = self.library.take_output();
        if let Some(used) = self.interpreter.unspecified_use() {
            let what = match used.usage {
                Usage::Branch => "a branch",
                Usage::Address => "an address or a size",
                Usage::Divisor => "a division",
                Usage::Output => "a function of the library",
            };
            return Err(format!(
                "{what} depends on an unspecified value{}",
                self.locate(used.place.as_ref())
            ));
        }
        let variable =
            |&(symbol, size)| Rc::new(contents(self.interpreter.memory(), self.address(symbol), size));
        Ok(Expected {
            ending: self.ending(outcome)?,
            output,
            variables: self.plan.variables.iter().map(variable).collect(),
        })
    }

    fn ending(&self, outcome: Result<Vec<Datum>, Stop>) -> Result<Ending, String> {
        let stop = match outcome {
            Ok(results) => return Ok(Ending::Returned(results)),
            Err(stop) => stop,
        };
        let place = self.locate(stop.place.as_ref());
        match stop.reason {
            Reason::Trap(TrapCode::StackOverflow) => Err(format!("the interpreter's stack overflows{place}")),
            Reason::Trap(code) => Ok(Ending::Trapped(TrapKind::from_code(code))),
            Reason::Exit(status) => Ok(Ending::Exited(status)),
            Reason::Abort => Ok(Ending::Aborted),
            other => Err(format!("{other}{place}")),
        }
    }

    fn locate(&self, place: Option<&Place>) -> String {
        match (place, &self.plan.source.text) {
            (Some(place), Some(text)) => format!(" at {}", text.locate(place.origin.text_offset)),
            (Some(place), None) => format!(" in {}", symbol_name(&place.function)),
            (None, _) => String::new(),
        }
    }
}

fn contents(memory: &Memory, address: u64, size: u64) -> Bytes {
    let parts = [memory.read(address, size), memory.unspecified_bits(address, size)];
    let [bytes, unspecified] = parts.map(|part| part.expect("a variable is never freed").to_vec());
    Bytes { bytes, unspecified }
}

/// The C library, which here goes on past an unspecified value if it only prints it or computes with it.
struct Library {
    host: LibcHost<Vec<u8>, Vec<u8>>,
    /// For each byte of each stream, whether it may come from such a value.
    vague: [Vec<bool>; 2],
}

impl Library {
    fn take_output(&mut self) -> [Vec<Line>; 2] {
        let streams = [&mut self.host.stdout, &mut self.host.stderr].map(std::mem::take);
        let vague = std::mem::take(&mut self.vague);
        [0, 1].map(|index| Line::split(&streams[index], &vague[index]))
    }
}

impl Host for Library {
    fn resolve(&mut self, name: &str, memory: &mut Memory) -> Option<Import> {
        self.host.resolve(name, memory)
    }

    fn call(
        &mut self,
        function: u32,
        signature: &Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        let was_decided = interpreter.unspecified_use().is_none();
        let mut results = self.host.call(function, signature, args, interpreter)?;
        let is_vague = was_decided && interpreter.unspecified_use().is_some();
        let mut has_printed = false;
        for (stream, vague) in [&self.host.stdout, &self.host.stderr].into_iter().zip(&mut self.vague) {
            has_printed |= stream.len() > vague.len();
            vague.resize(stream.len(), is_vague);
        }
        if is_vague && (has_printed || signature.params.iter().all(|param| param.ty.is_float())) {
            interpreter.forget_unspecified_use();
            results
                .iter_mut()
                .for_each(|result| *result = Datum::Scalar(Lane::any(result.lanes()[0].width())));
        }
        Ok(results)
    }
}
