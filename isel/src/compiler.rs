//! Runs the passes in order, over memory that is kept from one function to the next.

use sedge_ir::{Align, Definition, Module};

use crate::build::{BuildContext, Outline, declare_slots};
use crate::dag::{Dag, DagFormat, DagPrinter};
#[cfg(feature = "explain")]
use crate::explain::{Explanation, Passed};
use crate::lower::{LowerContext, Source};
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile, framing};
use crate::regalloc::{self, Allocator};
use crate::select::{Lowered, Select, SelectContext};
use crate::target::Target;
use crate::{Code, Environment, Machine, Unsupported};

/// Checking an allocation takes more than linear time, so it is skipped if blocks times instructions exceed this.
const MOST_CHECKED: usize = 2_000_000;

/// Compiles verified functions for one machine.
pub struct Compiler(Box<dyn Pipeline>);

impl Compiler {
    pub fn new(machine: Machine, environment: Environment) -> Compiler {
        Compiler(machine.pipeline(environment))
    }

    pub fn compile(&mut self, module: &Module, definition: Definition<'_>) -> Result<Code, Unsupported> {
        self.0.compile(module, definition)
    }

    /// Shows a function's DAG before and after lowering.
    #[cfg(feature = "listing")]
    pub fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported> {
        self.0.dag(module, definition, format)
    }

    /// Gives the same code as [`Compiler::compile`], and says how each stage came from the one before.
    #[cfg(feature = "explain")]
    pub fn explain(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
    ) -> Result<Explanation, Unsupported> {
        self.0.explain(module, definition)
    }
}

/// What a target with registers adds to lowering and selection.
pub trait Backend: Target + Select<Inst: Send> + Send {
    type Emitter: Default + Send;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile;

    fn register_name(reg: PReg) -> String;

    fn emit(
        &self,
        emitter: &mut Self::Emitter,
        function: &MachineFunction<Self::Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported>;
}

/// The passes for some target.
pub trait Pipeline: Send {
    fn compile(&mut self, module: &Module, definition: Definition<'_>) -> Result<Code, Unsupported>;

    #[cfg(feature = "listing")]
    fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported>;

    #[cfg(feature = "explain")]
    fn explain(&mut self, module: &Module, definition: Definition<'_>) -> Result<Explanation, Unsupported>;
}

/// The passes that every target has, from the IR to instructions over virtual registers.
pub struct Selection<T: Select> {
    target: T,
    builder: BuildContext,
    outline: Outline,
    built: Dag,
    lowerer: LowerContext,
    lowered: Dag,
    selector: SelectContext,
    pub function: MachineFunction<T::Inst>,
}

impl<T: Target + Select> Selection<T> {
    pub fn new(target: T) -> Selection<T> {
        Selection {
            target,
            builder: BuildContext::default(),
            outline: Outline::default(),
            built: Dag::default(),
            lowerer: LowerContext::default(),
            lowered: Dag::default(),
            selector: SelectContext::default(),
            function: MachineFunction::default(),
        }
    }

    /// Leaves its result in `function`.
    pub fn select(&mut self, module: &Module, definition: Definition<'_>) -> Result<(), Unsupported> {
        self.build_and_lower(module, definition)?;
        let (outline, dag, known) = (&self.outline, &self.lowered, &self.lowerer.known[..]);
        let lowered = Lowered { module, function: definition.body, outline, dag, known };
        self.selector.select(&self.target, lowered, &mut self.function);
        Ok(())
    }

    #[cfg(feature = "listing")]
    pub fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
        register_name: fn(PReg) -> String,
    ) -> Result<String, Unsupported> {
        self.build_and_lower(module, definition)?;
        Ok(self.printer(module, definition.name, format, register_name).to_string())
    }

    #[cfg(feature = "listing")]
    fn printer<'a>(
        &'a self,
        module: &'a Module,
        function: &'a str,
        format: DagFormat,
        register_name: fn(PReg) -> String,
    ) -> DagPrinter<'a> {
        let stages = [("built", &self.built), ("lowered", &self.lowered)];
        DagPrinter { format, module, function, cfg: &self.outline.cfg, stages, register_name }
    }

    fn build_and_lower(&mut self, module: &Module, definition: Definition<'_>) -> Result<(), Unsupported> {
        let frame = &mut self.function.frame;
        let mut slots = std::mem::take(&mut frame.slots);
        slots.clear();
        *frame = FrameNeeds { slots, ..FrameNeeds::default() };
        declare_slots(definition.body, self.target.shape(), frame)?;
        self.builder.build(&self.target, module, definition, &mut self.built, &mut self.outline);
        let source = Source { module, definition, outline: &self.outline, built: &self.built };
        self.lowerer.lower(&self.target, source, &mut self.lowered, frame)
    }
}

#[cfg(feature = "explain")]
impl<T: Target + Select> Selection<T> {
    pub fn start_traces(&mut self) {
        (self.lowerer.trace, self.selector.trace) = (Some(Box::default()), Some(Box::default()));
    }

    /// Ends the traces, which are of the compilation that gave `code`.
    pub fn explain(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        code: Result<Code, Unsupported>,
        register_name: fn(PReg) -> String,
    ) -> Result<Explanation, Unsupported> {
        let traces = self.lowerer.trace.take().zip(self.selector.trace.take());
        let (lowering, selection) = traces.expect("the traces were started");
        let passed = Passed {
            printer: self.printer(module, definition.name, DagFormat::Text, register_name),
            definition,
            built: &self.built,
            lowered: &self.lowered,
            images: &self.lowerer.images,
            lowering: &lowering,
            selection: &selection,
            alias: T::alias,
        };
        Ok(passed.explain(&self.function, code?))
    }
}

/// Selection, then register allocation and emission.
pub struct Passes<B: Backend> {
    selection: Selection<B>,
    environment: Environment,
    allocator: Allocator,
    emitter: B::Emitter,
}

impl<B: Backend> Passes<B> {
    pub fn new(backend: B, environment: Environment) -> Passes<B> {
        let (allocator, emitter) = Default::default();
        Passes { selection: Selection::new(backend), environment, allocator, emitter }
    }
}

impl<B: Backend> Pipeline for Passes<B> {
    fn compile(&mut self, module: &Module, definition: Definition<'_>) -> Result<Code, Unsupported> {
        self.selection.select(module, definition)?;
        let Selection { target, function, .. } = &mut self.selection;
        let registers = target.registers(&function.frame);
        framing::plan(function);
        let allocation = self.allocator.allocate(&function.body, registers);
        if cfg!(debug_assertions)
            && function.body.blocks.len() * function.body.insts.len() <= MOST_CHECKED
            && let Err(fault) = regalloc::check(&function.body, registers, allocation)
        {
            panic!("{fault}");
        }
        framing::confirm(function, allocation, registers.callee_saved);
        let mut code = target.emit(&mut self.emitter, function, allocation, self.environment)?;
        code.align = code.align.max(definition.body.align.unwrap_or(Align::BYTE));
        Ok(code)
    }

    #[cfg(feature = "listing")]
    fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported> {
        self.selection.dag(module, definition, format, B::register_name)
    }

    #[cfg(feature = "explain")]
    fn explain(&mut self, module: &Module, definition: Definition<'_>) -> Result<Explanation, Unsupported> {
        self.selection.start_traces();
        let code = self.compile(module, definition);
        self.selection.explain(module, definition, code, B::register_name)
    }
}
