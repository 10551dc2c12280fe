//! A whole program, in an emulator of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use sedge_emulators::linux::{self, Arguments};
use sedge_emulators::{Emulator, Image, Stop};

use super::interrupts::Interrupts;
use super::loader::Space;
use super::services::{Event, Services};
use super::traps;
use crate::callable::{Callable, Kind};
use crate::machine::{Host, Machine};
use crate::source::{Import, Imports};
use crate::{Engine, Error, Source};

/// Nothing in its space is ever reclaimed, so no lease need be kept.
pub struct Process {
    engine: Engine,
    space: Space,
    start: Start,
    program_headers: Option<(u32, u32)>,
    closures: Vec<Arc<Callable>>,
}

enum Start {
    /// It has start-up code of its own.
    Entry(u32),
    Steps(VecDeque<Step>),
}

#[derive(Clone, Copy)]
enum Step {
    Constructor(u32),
    Main { address: u32, gives_status: bool },
    Destructor(u32),
}

/// Answers a program's calls, and starts each step when the one before has returned.
#[derive(Clone)]
struct Supervisor {
    services: Services,
    /// The first is under way.
    steps: VecDeque<Step>,
    arguments: Arguments,
    stack_pointer: u32,
    status: i32,
    _closures: Vec<Arc<Callable>>,
}

impl Process {
    pub fn new(source: &Source, imports: &Imports) -> Result<Process, Error> {
        let engine = &source.engine;
        let mut space = Space::new(engine.target(), &engine.0.options)?;
        let (image, start, closures) = match &source.image {
            Some(binary) => {
                let (image, _, closures) = binary.load(source, &mut space, closure_entry)?;
                let main = image.symbols.named("main").map(|main| steps(&image, main.address, true));
                let start = image.entry.map(Start::Entry).or(main);
                (
                    image,
                    start.ok_or_else(|| binary.refuse("it defines neither `main` nor `_start`"))?,
                    closures,
                )
            }
            None => {
                let main = source.main()?;
                let (loaded, image) = source.as_unit(0, imports, |unit| space.load(unit, closure_entry))?;
                let start = steps(&image, loaded.addresses[main.symbol.as_u32() as usize], main.gives_status);
                (image, start, imports.values().filter_map(Import::callable).cloned().collect())
            }
        };
        Ok(Process { engine: engine.clone(), space, start, program_headers: image.program_headers, closures })
    }

    pub fn run(self, argv: &[&[u8]]) -> Result<i32, Error> {
        let engine = self.engine.clone();
        let (mut emulator, mut supervisor) = self.start(argv)?;
        let outcome = supervisor.run(&mut emulator, &mut engine.0.options.budget.unwrap_or(u64::MAX));
        let (counts, translated) = (emulator.counts, emulator.processor.turns().translated());
        engine.0.stats.lock().add_executed(counts.instructions, counts.packets, translated);
        outcome.map_err(|error| error.through(supervisor.services.backtrace(&emulator)))
    }

    pub fn into_machine(self, argv: &[&[u8]]) -> Result<Machine, Error> {
        self.start(argv).map(|(emulator, supervisor)| Machine::with_host(emulator, Box::new(supervisor)))
    }

    /// Stands at the program's first instruction.
    fn start(self, argv: &[&[u8]]) -> Result<(Emulator, Supervisor), Error> {
        let (mut emulator, services) = (self.space.machine.emulator, self.space.services);
        let arguments = linux::push_arguments(&mut emulator, argv, self.program_headers)
            .ok_or_else(|| Error::invalid("the arguments do not fit the stack"))?;
        let (steps, stack_pointer) = (VecDeque::new(), emulator.stack_pointer());
        let mut supervisor =
            Supervisor { services, steps, arguments, stack_pointer, status: 0, _closures: self.closures };
        match self.start {
            Start::Entry(entry) => emulator.jump(entry),
            Start::Steps(steps) => {
                supervisor.steps = steps;
                supervisor.begin_step(&mut emulator);
            }
        }
        Ok((emulator, supervisor))
    }
}

fn steps(image: &Image, main: u32, gives_status: bool) -> Start {
    let constructors = image.constructors.iter().copied().map(Step::Constructor);
    let destructors = image.destructors.iter().copied().map(Step::Destructor);
    Start::Steps(
        constructors.chain([Step::Main { address: main, gives_status }]).chain(destructors).collect(),
    )
}

fn closure_entry(space: &mut Space, callable: &Arc<Callable>) -> Result<u32, Error> {
    let Kind::Closure(_) = callable.kind else {
        let cause = "is not a closure, so a program, which has memory of its own, cannot import it";
        return Err(Error::invalid(format!("@{} {cause}", callable.name())));
    };
    Ok(space.open_closure(callable)?.0)
}

impl Supervisor {
    fn run(&mut self, emulator: &mut Emulator, budget: &mut u64) -> Result<i32, Error> {
        let mut interrupts = Interrupts::default();
        loop {
            match interrupts.run(emulator, &self.services.frames, budget, &mut None)? {
                Stop::Exited(status) => return Ok(status),
                stop if self.services.is_asked(emulator, stop) => {
                    self.serve(emulator, emulator.pc(), budget)?
                }
                stop => return Err(traps::explain(emulator, &self.services.blocks, stop)),
            }
        }
    }

    fn begin_step(&mut self, emulator: &mut Emulator) {
        let Some(&(Step::Constructor(address) | Step::Main { address, .. } | Step::Destructor(address))) =
            self.steps.front()
        else {
            emulator.end(Stop::Exited(self.status));
            return;
        };
        emulator.set_stack_pointer(self.stack_pointer);
        self.arguments.iter().enumerate().for_each(|(index, &word)| emulator.set_argument(index, word));
        emulator.enter(address);
    }
}

impl Host for Supervisor {
    fn serve(&mut self, emulator: &mut Emulator, _: u32, budget: &mut u64) -> Result<(), Error> {
        match self.services.answer(emulator, budget)? {
            None => return Ok(()),
            Some(Event::Closure(mut call)) => {
                return call.run().and_then(|()| call.finish(emulator));
            }
            Some(Event::Cleanup(_)) => return Err(Error::invalid("a program has no clean-ups")),
            Some(Event::Returned) => {
                if let Some(Step::Main { gives_status: true, .. }) = self.steps.pop_front() {
                    self.status = emulator.argument(0) as i32;
                }
            }
            Some(Event::Exited(status)) => {
                let is_ending = matches!(self.steps.front(), Some(Step::Destructor(_)));
                self.steps.retain(|step| matches!(step, Step::Destructor(_)) && !is_ending);
                // The destructors may still use what is on the stack.
                (self.status, self.stack_pointer) = (status, emulator.stack_pointer());
            }
        }
        self.begin_step(emulator);
        Ok(())
    }

    fn duplicate(&self) -> Box<dyn Host> {
        Box::new(self.clone())
    }
}
