//! `sedge explore`. `docs/explore.md` is its manual, and `page/` is what runs in the browser.

mod counts;
mod html;
mod layout;
mod model;
mod run;
mod stages;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::hash::Hash;
use std::path::PathBuf;

use clap::Args;
use sedge::internals::{self, Explorer, Script};
use sedge::{Cpu, Engine, Floats, Options, Source, Target};
use sedge_ir::text::symbol_name;

use self::html::Page;
use self::model::{Function, Index, TargetSummary};
use self::run::{Ran, Work};
use self::stages::Sites;
use crate::Failure;
use crate::files::{self, READ_WRITE_FOR_ALL};

const EXAMPLES: &str = "\
Examples:
  sedge explore hello.sir -o hello.html
  sedge explore load.sir --target xcore --target spu --target x86_64 -o load.html
  sedge explore lua.ll --function luaV_execute --no-run -o lua.html";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explore {
    /// x86_64, aarch64, hexagon, xcore, spu or ptx. Repeat it to see several side by side [default: this machine]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<Target>,
    /// Show only this function. It may be repeated [default: all]
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// host, baseline, x86-64-v2, x86-64-v3 or armv8.1-a [default: host where the code can run, else baseline]
    #[arg(long)]
    cpu: Option<Cpu>,
    /// ieee, or native for the SPU's bare float instructions [default: what the file's tests say, or ieee]
    #[arg(long)]
    floats: Option<Floats>,
    /// Promote stack slots, inline small functions, and remove redundant loads and dead code
    #[arg(long)]
    optimize: bool,
    /// Run neither the file's tests nor its `main`
    #[arg(long)]
    no_run: bool,
    /// Stop a run on an emulated target after this many instructions
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    budget: u64,
    /// The HTML file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A .sir or .ll file
    file: PathBuf,
    /// The arguments for `main`
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl Explore {
    pub fn execute(self) -> Result<i32, Failure> {
        let text = self.read_text()?;
        files::keep_apart(&self.file, &self.output)?;
        let warn = |(line, cause)| {
            eprintln!("{}:{line}: warning: {cause}, so no test is run", self.file.display());
        };
        let script = Script::read(&text).map_err(warn).ok();
        let floats = self.floats.or(script.as_ref().map(Script::floats)).unwrap_or_default();
        let sources: Vec<_> =
            self.targets().map(|target| self.read(target, floats)).collect::<Result<_, _>>()?;
        let explorers: Vec<_> = sources.iter().map(|(_, it)| Explorer::new(it)).collect::<Result<_, _>>()?;
        let functions = self.chosen_functions(&explorers[0])?;

        let (mut page, mut sites, mut targets) = (Page::default(), Sites::default(), Vec::new());
        for (column, ((engine, source), explorer)) in sources.iter().zip(&explorers).enumerate() {
            let work = Work {
                engine,
                source,
                script: script.as_ref(),
                file: &self.file,
                args: &self.args,
                budget: self.budget,
            };
            let Ran { run, counts } = if self.no_run { Ran::default() } else { work.run()? };
            let symbols: HashMap<_, _> = explorer.functions().map(|(symbol, name)| (name, symbol)).collect();
            for (row, Function { name }) in functions.iter().enumerate() {
                // The optimiser may have inlined a function for one target, and kept it for another.
                let Some(&symbol) = symbols.get(&**name) else { continue };
                let explored = explorer.explore(symbol)?;
                let counts = counts.as_ref().map(|counts| counts.of(name, &explored));
                page.add_stages(row, column, &stages::describe(explorer, explored, counts, &mut sites));
            }
            targets.push(TargetSummary { name: engine.target().to_string(), run });
        }
        let file = self.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let html = page.finish(&Index { file, functions, targets, sites: sites.quotations });
        files::write_output(&self.output, READ_WRITE_FOR_ALL, html.as_bytes())?;
        Ok(0)
    }

    fn targets(&self) -> impl Iterator<Item = Target> {
        let targets = if self.targets.is_empty() { &[Target::HOST] } else { &self.targets[..] };
        without_repeats(targets.iter().copied()).into_iter()
    }

    fn read_text(&self) -> Result<String, Failure> {
        let has_extension = |wanted| internals::has_extension(&self.file, wanted);
        if !has_extension("sir") && !has_extension("ll") {
            return Err(Failure::Other(format!(
                "{}: only a .sir or .ll file has stages",
                self.file.display()
            )));
        }
        let bytes =
            internals::read_text(&self.file).map_err(|cause| Failure::io("read", &self.file, cause))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read(&self, target: Target, floats: Floats) -> Result<(Engine, Source), Failure> {
        // A signal ends a run that takes too long, so loops need not look for an interrupt.
        let options = Options::default().interruptible(false).budget(self.budget);
        let options = options.floats(floats).optimize(self.optimize);
        let engine = Engine::with_options(target, self.cpu.into_iter().fold(options, Options::cpu))?;
        let source = engine.read(&self.file)?;
        Ok((engine, source))
    }

    fn chosen_functions(&self, explorer: &Explorer) -> Result<Vec<Function>, Failure> {
        let file = self.file.display();
        let defined: Vec<_> = explorer.functions().map(|(_, name)| name).collect();
        let names = self.functions.iter().map(|name| match name.strip_prefix('@') {
            Some(bare) if !defined.contains(&name.as_str()) => bare,
            _ => name,
        });
        let wanted = without_repeats(names);
        match wanted.iter().find(|name| !defined.contains(name)) {
            Some(name) => Err(Failure::Other(format!("{file} defines no function {}", symbol_name(name)))),
            None if defined.is_empty() => Err(Failure::Other(format!("{file} defines no function"))),
            None => {
                let names = if wanted.is_empty() { defined } else { wanted };
                Ok(names.into_iter().map(|name| Function { name: name.into() }).collect())
            }
        }
    }
}

fn without_repeats<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|&item| seen.insert(item)).collect()
}
