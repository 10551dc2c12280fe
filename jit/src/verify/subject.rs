//! Makes a plan's calls on the target.

use std::sync::Arc;
use std::{io, ptr, slice};

use sedge_ir::interpreter::libc;
use sedge_ir::{Symbol, SymbolKind, Type};
use sedge_runtime::isolate::{self, Child};

use super::Verdict;
use super::compare::{Ending, Observed};
use super::plan::{Call, Plan};
use super::reference::Reference;
use crate::define::Placed;
use crate::interpreted::to_data;
use crate::{Engine, Error, Func, Signature, Source, Translation, TrapKind, Val};

/// A call may take this many of a target's instructions for each of the interpreter's, and this many more.
const BUDGET_FACTOR: u64 = 200;
const LEAST_BUDGET: u64 = 100_000_000;
/// A target with little memory would differ only in running out of it.
const GUEST_MEMORY: u64 = 1 << 30;
/// What the host is taken to run in a second, at the least.
const HOST_INSTRUCTIONS_PER_SECOND: u64 = 10_000_000;

/// The first byte of a report from the child process. The rest is the call under way, or the verdict's text.
const RUNNING: u8 = b'R';
const AGREES: u8 = b'A';
const DIFFERS: u8 = b'D';
const UNDECIDED: u8 = b'U';

pub struct Subject<'p> {
    plan: &'p Plan,
    source: Source,
    placed: Placed,
    /// On the host, how long a call may take in a child process. With none, it is made in this one.
    seconds: Option<u32>,
}

/// How `exit` and `abort` leave the code.
#[derive(Debug, thiserror::Error)]
#[error("the program has ended")]
struct Ended(Option<i32>);

impl<'p> Subject<'p> {
    /// It gets an engine of its own, and on the host a child process.
    pub fn isolated(plan: &'p Plan, longest_call: u64) -> Result<Subject<'p>, Error> {
        let original = &plan.source.engine;
        let budget = longest_call.saturating_mul(BUDGET_FACTOR).saturating_add(LEAST_BUDGET);
        let options = original.0.options.clone().budget(budget).memory(GUEST_MEMORY);
        // A verdict on the compiler must not rest on the compiler.
        let options = options.translation(Translation::Off);
        let seconds = (budget / HOST_INSTRUCTIONS_PER_SECOND).try_into().unwrap_or(u32::MAX);
        Subject::new(plan, &Engine::with_options(original.target(), options)?, Some(seconds))
    }

    pub fn new(plan: &'p Plan, engine: &Engine, seconds: Option<u32>) -> Result<Subject<'p>, Error> {
        let original = &plan.source;
        let mut source = Source::from_verified(engine, original.module.clone(), None);
        if engine.0.options.optimizes {
            engine.optimize(Arc::make_mut(&mut source.module));
        }
        source.text = original.text.clone();
        for declared in original.module.symbols.values() {
            if let SymbolKind::Function { signature, body: None } = declared.kind
                && let Some(function) = stand_in(engine, &declared.name, original.module.signature(signature))
            {
                source.import(&function);
            }
        }
        let imports = source.import_process().resolve()?;
        Ok(Subject { plan, placed: source.place(&imports)?, source, seconds })
    }

    pub fn follow(&self, reference: &Reference) -> Verdict {
        let verdict = match (self.source.engine.guest(), self.seconds) {
            (None, Some(_)) => self.first_difference_in_child(reference),
            _ => self.first_difference(reference, None),
        };
        match verdict {
            Ok(Some(verdict)) => verdict,
            Ok(None) => Verdict::Agrees { calls: reference.calls.len(), skipped: reference.skipped },
            Err(cause) => Verdict::Undecided(format!("no child process can run it: {cause}")),
        }
    }

    fn first_difference_in_child(&self, reference: &Reference) -> io::Result<Option<Verdict>> {
        let outcome = isolate::isolate(|child| {
            let (tag, text) =
                match self.first_difference(reference, Some(child)).expect("the child's files work") {
                    Some(Verdict::Differs(text)) => (DIFFERS, text),
                    Some(Verdict::Undecided(text)) => (UNDECIDED, text),
                    _ => (AGREES, String::new()),
                };
            child.report(&[&[tag], text.as_bytes()].concat()).expect("the child's files work");
        })?;
        let (&tag, text) = outcome.report.split_first().unwrap_or((&RUNNING, &[]));
        let (text, target) = (String::from_utf8_lossy(text).into_owned(), self.source.engine.target());
        let end = match (outcome.ending, tag) {
            (isolate::Ending::Finished, AGREES) => return Ok(None),
            (isolate::Ending::Finished, DIFFERS) => return Ok(Some(Verdict::Differs(text))),
            (isolate::Ending::Finished, UNDECIDED) => return Ok(Some(Verdict::Undecided(text))),
            (isolate::Ending::TimedOut, _) => "does not finish".into(),
            (isolate::Ending::Signalled(signal), _) => format!("gets signal {signal}"),
            _ => "ends the process".into(),
        };
        Ok(Some(Verdict::Differs(format!("in {text}, it {end} on {target}, and not in the interpreter"))))
    }

    fn first_difference(
        &self,
        reference: &Reference,
        mut child: Option<&mut Child>,
    ) -> io::Result<Option<Verdict>> {
        for (index, expected) in &reference.calls {
            let call = &self.plan.calls[*index];
            let observed = match child.as_deref_mut() {
                Some(child) => self.observe_in_child(call, child)?,
                None if self.source.engine.guest().is_some() => self.observe_in_emulator(call),
                None => self.observe_on_host(call),
            };
            let tell = |what: &str| format!("in {}, {what}", self.plan.describe(call));
            if observed.ending == Ending::Trapped(TrapKind::StackOverflow) {
                let target = self.source.engine.target();
                return Ok(Some(Verdict::Undecided(tell(&format!("the stack overflows on {target}")))));
            }
            if let Some(difference) = expected.difference(&observed, self.plan, call) {
                return Ok(Some(Verdict::Differs(tell(&difference))));
            }
        }
        Ok(None)
    }

    fn observe_in_child(&self, call: &Call, child: &mut Child) -> io::Result<Observed> {
        child.report(&[&[RUNNING], self.plan.describe(call).as_bytes()].concat())?;
        self.seconds.into_iter().for_each(|seconds| child.limit_time(seconds));
        let observed = self.observe_on_host(call);
        Ok(Observed { output: child.take_output()?, ..observed })
    }

    fn observe_on_host(&self, call: &Call) -> Observed {
        let ending = self.call(call);
        let read = |&(symbol, size): &(Symbol, u64)| {
            let start = ptr::with_exposed_provenance(self.address(symbol) as usize);
            // SAFETY: the variable is mapped while the module is, and no code is running.
            unsafe { slice::from_raw_parts::<u8>(start, size as usize) }.to_vec()
        };
        Observed {
            ending,
            output: Default::default(),
            variables: self.plan.variables.iter().map(read).collect(),
        }
    }

    fn observe_in_emulator(&self, call: &Call) -> Observed {
        let engine = &self.source.engine;
        let (ending, output) = match engine.simulated() {
            Ok(simulated) => simulated.capture_output(|| self.call(call)),
            Err(_) => engine.emulated().expect("the target is emulated").capture_output(|| self.call(call)),
        };
        let read = |&(symbol, size): &(Symbol, u64)| {
            let mut bytes = vec![0; size as usize];
            engine.guest().expect("the target is emulated").read(self.address(symbol), &mut bytes);
            bytes
        };
        Observed { ending, output, variables: self.plan.variables.iter().map(read).collect() }
    }

    fn address(&self, symbol: Symbol) -> u64 {
        self.source.export(symbol, &self.placed).address.expect("machine code has addresses") as u64
    }

    fn call(&self, call: &Call) -> Ending {
        let (engine, export) = (&self.source.engine, self.source.export(call.function, &self.placed));
        let callable = export.callable(engine, self.plan.name(call.function), None);
        let function = Func::dynamic(callable.expect("it is a function"));
        let mut cells = self.plan.arguments(call, |symbol| self.address(symbol));
        // SAFETY: the interpreter has found nothing undefined in this call. On the host it is also made in
        // a child process, unless our caller is one.
        match unsafe { function.callable.call(&mut cells, &[]) } {
            Ok(()) => {
                Ending::Returned(to_data(&function.signature().0.results, &cells, engine.target().layout()))
            }
            Err(Error::Trap(trap)) if trap.kind().code().is_some() => Ending::Trapped(trap.kind()),
            Err(Error::Host(error)) if let Some(&Ended(status)) = error.downcast_ref() => {
                status.map_or(Ending::Aborted, Ending::Exited)
            }
            Err(error) => Ending::Failed(error.to_string()),
        }
    }
}

/// What takes the place of a function of the C library.
fn stand_in(engine: &Engine, name: &str, declared: &sedge_ir::Signature) -> Option<Func> {
    let (function, signature) = (libc::Function::named(name)?, Signature::plain(declared.clone()));
    match name {
        "exit" | "abort" => Some(engine.import_dyn(name, signature, {
            let has_status = name == "exit";
            move |args| match *args {
                [Val::I32(status), ..] if has_status => Err(Ended(Some(status)).into()),
                _ => Err(Ended(None).into()),
            }
        })),
        // The host's libm need not round as the interpreter's does.
        _ if engine.guest().is_none() && *declared == function.signature() => {
            let (formula, is_single) = (function.formula()?, declared.results[0].ty == Type::F32);
            let number = |value: &Val| match *value {
                Val::F32(number) => number.into(),
                Val::F64(number) => number,
                _ => unreachable!("a formula takes floats"),
            };
            Some(engine.import_dyn(name, signature, move |args| {
                let result = formula(number(&args[0]), args.get(1).map_or(0.0, number));
                Ok(vec![if is_single { Val::F32(result as f32) } else { Val::F64(result) }])
            }))
        }
        _ => None,
    }
}
