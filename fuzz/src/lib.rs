//! What the targets do with their input. Any error is fine, but no panic, hang or runaway memory is.

use sedge::machine::{Image, Machine, Stop};
use sedge::{Engine, Error, Language, Options, Target};

pub const PROCESSORS: [Target; 3] = [Target::Hexagon, Target::XCore, Target::Spu];
const BUDGET: u64 = 2_000;
const GUEST_MEMORY: u64 = 16 << 20;

pub fn engine(target: Target, optimizes: bool) -> Engine {
    let options = Options::default().budget(BUDGET).memory(GUEST_MEMORY).optimize(optimizes);
    Engine::with_options(target, options).expect("every target has an engine")
}

/// An error must also print.
pub fn accept<T>(outcome: Result<T, Error>) -> Option<T> {
    outcome.map_err(|error| error.to_string()).ok()
}

/// The text's length picks the target, so that the input stays a plain file.
pub fn compile(language: Language, bytes: &[u8]) -> Option<()> {
    let (target, optimizes) = (Target::ALL[bytes.len() % Target::ALL.len()], bytes.len().is_multiple_of(5));
    let engine = engine(target, optimizes);
    let source = accept(engine.parse(language, "input", str::from_utf8(bytes).ok()?))?;
    let printed = source.to_ir();
    if let Err(error) = engine.parse(Language::Sir, "printed", &printed) {
        panic!("what was printed cannot be read: {error}");
    }
    accept(source.to_assembly()).map(drop)
}

pub fn machine(target: Target) -> Machine {
    let mut machine = Machine::new(target).expect("the target has an emulator");
    machine.set_memory_limit(GUEST_MEMORY);
    machine
}

pub fn load_and_run(image: Result<Image, Error>) -> Option<()> {
    let image = accept(image)?;
    let mut machine = machine(image.target());
    accept(machine.load(&image))?;
    accept(machine.start(["guest"]))?;
    run(&mut machine);
    Some(())
}

pub fn run(machine: &mut Machine) {
    if let Some(Stop::Fault(fault)) = accept(machine.run(BUDGET)) {
        drop(fault.to_string());
    }
    machine.describe_place();
}
