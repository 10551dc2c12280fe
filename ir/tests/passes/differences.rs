//! Programs do the same in the interpreter after `optimize` as before.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sedge_ir::interpreter::{Config, Datum, Int, Interpreter, Lane, LibcHost, Reason, Stop};
use sedge_ir::passes::optimize;
use sedge_ir::{Module, Type, VaList, llvm, text, verify};

use crate::machine::Machine;
use crate::programs::random_program;
use crate::{LAYOUT, LAYOUTS, verified};

#[test]
fn random_programs_keep_their_meaning() {
    for (seed, layout) in (0..100).zip(LAYOUTS.into_iter().cycle()) {
        let original = random_program(seed, layout);
        let mut module = original.clone();
        optimize(&mut module, layout, |_| seed % 3 != 0);
        let module = verified(module, layout);
        for args in [[seed, 9], [u64::MAX, seed]] {
            let [before, after] = [&original, &module].map(|module| Machine::new(layout).run(module, &args));
            assert_eq!(before, after, "seed {seed}");
        }
    }
}

#[test]
fn the_file_tests_keep_their_meaning() {
    let mut compared = 0;
    for path in entries(Path::new("../tests")).flat_map(|folder| entries(&folder)) {
        let source = std::fs::read_to_string(&path).unwrap();
        let read = if path.extension() == Some("ll".as_ref()) { llvm::import } else { text::parse };
        // Some files test errors, or need another layout.
        let is_valid = |module: &Module| verify::verify_module(module, LAYOUT).is_ok();
        let Some(original) = read(&source, LAYOUT).ok().filter(is_valid) else { continue };
        let mut module = original.clone();
        optimize(&mut module, LAYOUT, |_| true);

        let [mut before, mut after] = [original, verified(module, LAYOUT)].map(Program::load);
        for (name, args) in last_runs(&source) {
            let wanted = before.call(name, args);
            let found = after.call(name, args);
            match (&wanted, &found) {
                _ if before.interpreter.unspecified_use().is_some() => continue,
                (Ok(wanted), Ok(found)) => assert!(refines(found, wanted), "{path:?}: @{name}"),
                (Err(Reason::Trap(wanted)), Err(Reason::Trap(found))) => assert_eq!(found, wanted),
                (Err(Reason::Fault(_) | Reason::OutOfBudget), _) => continue,
                _ => panic!("{path:?}: @{name} gives {found:?}, and not {wanted:?}"),
            }
            compared += 1;
        }
    }
    assert!(compared > 1000, "{compared}");
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

/// Each function that a file runs, with the arguments that it gets last.
fn last_runs(source: &str) -> BTreeMap<&str, &str> {
    let calls = source.lines().filter_map(|line| line.strip_prefix("; run: @")?.split_once('('));
    let args = |rest| str::split_once(rest, ") ==").or(rest.split_once(") traps")).map(|(args, _)| args);
    calls.filter_map(|(name, rest)| Some((name, args(rest)?))).collect()
}

/// Whether each bit that was specified still is, and is the same.
fn refines(found: &[Datum], wanted: &[Datum]) -> bool {
    let agrees = |(found, wanted): (&Lane, &Lane)| {
        let doubtful = &(&found.bits ^ &wanted.bits) | &found.unspecified;
        (&doubtful & &!&wanted.unspecified).is_zero()
    };
    found.iter().flat_map(Datum::lanes).zip(wanted.iter().flat_map(Datum::lanes)).all(agrees)
}

struct Program {
    interpreter: Interpreter,
    host: LibcHost<Vec<u8>, Vec<u8>>,
}

impl Program {
    /// Keeps the test quick.
    const BUDGET: u64 = 20_000;

    fn load(module: Module) -> Program {
        let mut interpreter = Interpreter::new(Config::new(LAYOUT, VaList::X86_64SystemV));
        let mut host = LibcHost::new(Vec::new(), Vec::new());
        interpreter.load(Arc::new(module), &mut host).unwrap();
        Program { interpreter, host }
    }

    fn call(&mut self, name: &str, args: &str) -> Result<Vec<Datum>, Reason> {
        let address = self.interpreter.address_of(name).unwrap();
        let params = self.interpreter.signature_at(address).unwrap().params.clone();
        let mut is_in_vector = false;
        let literals = args.split(|letter| {
            is_in_vector = letter == '<' || is_in_vector && letter != '>';
            letter == ',' && !is_in_vector
        });
        let args: Vec<_> = params.iter().zip(literals).map(|(param, text)| datum(text, param.ty)).collect();
        self.interpreter.forget_unspecified_use();
        self.interpreter.set_budget(Some(Program::BUDGET));
        self.interpreter.call(address, &args, &mut self.host).map_err(|Stop { reason, .. }| reason)
    }
}

fn datum(literal: &str, ty: Type) -> Datum {
    let bytes = text::parse_literal(literal.trim(), ty, LAYOUT).unwrap();
    let element = LAYOUT.resolve(ty).element();
    let lanes: Vec<_> = bytes.chunks(element.bytes() as usize).collect();
    Datum::from_lanes(ty, |index| Lane::exact(Int::from_le_bytes(element.bits(), lanes[index])))
}
