//! Runs the passes in order, over memory that is kept from one function to the next.

use sedge_ir::{Align, Definition, Module};

use crate::build::{BuildContext, Outline, declare_slots};
use crate::dag::{Dag, DagFormat, DagPrinter};
use crate::lower::{LowerContext, Source};
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile};
use crate::regalloc::{self, Allocator};
use crate::select::{Lowered, Select, SelectContext};
use crate::target::Target;
use crate::{Code, Environment, Machine, Unsupported};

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
    pub fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported> {
        self.0.dag(module, definition, format)
    }
}

/// What a target with registers adds to lowering and selection.
pub trait Backend: Target + Select<Inst: Send> + Send {
    type Emitter: Default + Send;

    fn registers(frame: &FrameNeeds) -> &'static RegisterFile;

    fn register_name(reg: PReg) -> &'static str;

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

    fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported>;
}

pub struct Passes<B: Backend> {
    backend: B,
    environment: Environment,
    builder: BuildContext,
    outline: Outline,
    built: Dag,
    lowerer: LowerContext,
    lowered: Dag,
    selector: SelectContext,
    function: MachineFunction<B::Inst>,
    allocator: Allocator,
    emitter: B::Emitter,
}

impl<B: Backend> Passes<B> {
    pub fn new(backend: B, environment: Environment) -> Passes<B> {
        Passes {
            backend,
            environment,
            builder: BuildContext::default(),
            outline: Outline::default(),
            built: Dag::default(),
            lowerer: LowerContext::default(),
            lowered: Dag::default(),
            selector: SelectContext::default(),
            function: MachineFunction::default(),
            allocator: Allocator::default(),
            emitter: B::Emitter::default(),
        }
    }

    fn build_and_lower(&mut self, module: &Module, definition: Definition<'_>) -> Result<(), Unsupported> {
        let frame = &mut self.function.frame;
        let mut slots = std::mem::take(&mut frame.slots);
        slots.clear();
        *frame = FrameNeeds { slots, ..FrameNeeds::default() };
        declare_slots(definition.body, self.backend.shape().layout, frame)?;
        self.builder.build(&self.backend, module, definition, &mut self.built, &mut self.outline);
        let source = Source { module, definition, outline: &self.outline, built: &self.built };
        self.lowerer.lower(&self.backend, source, &mut self.lowered, frame)
    }
}

impl<B: Backend> Pipeline for Passes<B> {
    fn compile(&mut self, module: &Module, definition: Definition<'_>) -> Result<Code, Unsupported> {
        self.build_and_lower(module, definition)?;
        let (outline, dag, known) = (&self.outline, &self.lowered, &self.lowerer.known[..]);
        self.selector.select(
            &self.backend,
            Lowered { module, function: definition.body, outline, dag, known },
            &mut self.function,
        );
        let registers = B::registers(&self.function.frame);
        let allocation = self.allocator.allocate(&self.function.body, registers);
        if cfg!(debug_assertions)
            && let Err(fault) = regalloc::check(&self.function.body, registers, allocation)
        {
            panic!("register allocation is wrong: {fault}");
        }
        let mut code = self.backend.emit(&mut self.emitter, &self.function, allocation, self.environment)?;
        code.align = code.align.max(definition.body.align.unwrap_or(Align::BYTE));
        Ok(code)
    }

    fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported> {
        self.build_and_lower(module, definition)?;
        let stages = [("built", &self.built), ("lowered", &self.lowered)];
        let (function, cfg) = (definition.name, &self.outline.cfg);
        Ok(DagPrinter { format, module, function, cfg, stages, register_name: B::register_name }.to_string())
    }
}
