//! A whole program, which runs as one thread of its engine's device.

use sedge_ir::{Signature, Symbol};

use super::Simulated;
use super::run::Ending;
use crate::callable::Callable;
use crate::cells::{self, Cell};
use crate::guest::Hold;
use crate::program::MAIN_PARAMS;
use crate::source::Imports;
use crate::{Buffer, Engine, Error, Source, types};

pub struct Process {
    constructors: Vec<Callable>,
    main: Callable,
    destructors: Vec<Callable>,
    _module: Hold,
}

impl Process {
    pub fn new(source: &Source, imports: &Imports) -> Result<Process, Error> {
        if !source.is_ir() {
            return Process::of_text(source);
        }
        let (main, placed) = (source.main()?.symbol, source.place(imports)?);
        let callable = |&symbol: &Symbol| {
            let name = &source.module.symbols[symbol].name;
            source.export(symbol, &placed).callable(&source.engine, name, None).expect("it is a function")
        };
        Ok(Process {
            constructors: source.module.constructors.iter().map(callable).collect(),
            main: callable(&main),
            destructors: source.module.destructors.iter().map(callable).collect(),
            _module: Box::new(placed),
        })
    }

    fn of_text(source: &Source) -> Result<Process, Error> {
        let (module, simulated) = (source.define()?, source.engine.simulated()?);
        let refuse = |cause| source.explain(sedge_ir::Error::at(0, cause));
        let address = module.export("main").and_then(|export| export.address);
        let main = address.and_then(|address| simulated.function_at(address as u64));
        let main = main.ok_or_else(|| refuse("the module does not define @main".into()))?.function;

        let params = MAIN_PARAMS.into_iter().take(main.parameters().len());
        let signature =
            crate::Signature::plain(Signature::new(params, main.results().first().map(|_| types::I32.0)));
        simulated.check_call(main.address(), &signature).map_err(|cause| refuse(format!("@main {cause}")))?;
        let main = module.callable("main", Some(&signature))?;
        Ok(Process { constructors: Vec::new(), main, destructors: Vec::new(), _module: Box::new(module) })
    }

    pub fn run(self, argv: &[&[u8]]) -> Result<i32, Error> {
        let engine = &self.main.engine;
        let (simulated, mut budget) = (engine.simulated()?, engine.0.options.budget.unwrap_or(u64::MAX));
        let (_strings, table) = copy_arguments(engine, argv)?;
        let environment = table.ptr().address() + (argv.len() * size_of::<u64>()) as u64;
        let arguments = [argv.len() as Cell, table.ptr().address().into(), environment.into()];

        let status = self.run_main(simulated, &arguments, &mut budget)?;
        for destructor in &self.destructors {
            if let Ending::Exited(status) = simulated.call_within(destructor, &mut [], &mut budget)? {
                return Ok(status);
            }
        }
        Ok(status)
    }

    fn run_main(&self, simulated: &Simulated, arguments: &[Cell], budget: &mut u64) -> Result<i32, Error> {
        for constructor in &self.constructors {
            if let Ending::Exited(status) = simulated.call_within(constructor, &mut [], budget)? {
                return Ok(status);
            }
        }
        let mut cells = cells::Cells::from_slice(arguments);
        Ok(match simulated.call_within(&self.main, &mut cells, budget)? {
            Ending::Exited(status) => status,
            Ending::Finished if self.main.signature.0.results.is_empty() => 0,
            Ending::Finished => cells[0] as i32,
        })
    }
}

/// Gives the strings, and a table of their addresses that ends in null. The null is also the whole environment.
fn copy_arguments(engine: &Engine, argv: &[&[u8]]) -> Result<(Vec<Buffer<u8>>, Buffer<u64>), Error> {
    let strings: Vec<_> =
        argv.iter().map(|arg| engine.buffer(&[arg, &[0][..]].concat())).collect::<Result<_, _>>()?;
    let addresses: Vec<_> = strings.iter().map(|string| string.ptr().address()).chain([0]).collect();
    Ok((strings, engine.buffer(&addresses)?))
}
