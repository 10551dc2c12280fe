//! How quickly one core runs PTX, and how much memory a large launch needs.

use std::fs;
use std::num::NonZero;

use sedge::{Buffer, Engine, Error, Language, Module, Options, Ptr, Target, Translation};

use crate::harness::{Harness, Table, time};

const RATES: Table =
    &["Million warp instructions a second, on one core", "Interpreted", "Translated", "Checked"];
const MEMORY: Table = &["Vector add on PTX", "Buffers", "Peak memory beyond them"];
const MODES: [&str; 3] = ["interpreted", "translated", "checked"];

const KERNELS: &str = include_str!("../../scripts/kernels.ptx");
const LOOPS: [&str; 4] = ["integers", "floats", "global_memory", "shared_memory"];
const BLOCKS: u32 = 16;
const THREADS: u32 = 256;
const ROUNDS: u32 = 200;
const ELEMENTS_PER_THREAD: u32 = 4;

const SHORT_VECTOR: u32 = 1 << 18;
const LONG_VECTOR: u32 = 1 << 24;
const MEGABYTE: f64 = 1e6;

type Work = Box<dyn FnMut() -> Result<(), Error>>;

pub fn benchmark(harness: &mut Harness) {
    for name in LOOPS {
        measure_rates(harness, name, |engine, module| {
            let kernel = module.kernel::<fn(Ptr<u32>, u32)>(name)?;
            let mut data = engine.buffer(&vec![1; (BLOCKS * THREADS * ELEMENTS_PER_THREAD) as usize])?;
            Ok(Box::new(move || kernel.grid(BLOCKS).block(THREADS).launch(&mut data, ROUNDS)))
        });
    }
    if measure_rates(harness, "vector_add", |engine, module| vector_add(engine, module, SHORT_VECTOR)) {
        measure_memory(harness);
    }
}

/// Gives whether the command line asked for it.
fn measure_rates(
    harness: &mut Harness,
    name: &str,
    prepare: impl Fn(&Engine, &Module) -> Result<Work, Error>,
) -> bool {
    if !harness.is_wanted(&format!("ptx/{name}")) {
        return false;
    }
    let plain = Options::default().threads(NonZero::<usize>::MIN);
    let mut sides =
        [plain.clone().translation(Translation::Off), plain.clone(), plain.check(true)].map(|options| {
            let (engine, module) = load(options);
            let mut work = prepare(&engine, &module).expect("the module has the kernel");
            work().expect("it does not trap");
            (work, engine.stats().executed_instructions)
        });
    let times =
        harness.measure_each(&format!("ptx/{name}"), MODES, |side, count| time(count, &mut sides[side].0));
    let Some(times) = times else { return false };
    let [interpreted, translated, checked] = times.map(|time| sides[0].1 as f64 / time.as_secs_f64() / 1e6);
    harness.add_row(
        RATES,
        [name.to_owned(), format!("{interpreted:.0}"), format!("{translated:.0}"), format!("{checked:.1}")],
    );
    true
}

fn measure_memory(harness: &mut Harness) {
    const RESET_PEAK: &str = "5";
    fs::write("/proc/self/clear_refs", RESET_PEAK).expect("Linux lets a process reset its peak");
    let before = peak_bytes();
    let (engine, module) = load(Options::default());
    vector_add(&engine, &module, LONG_VECTOR).and_then(|mut work| work()).expect("it does not trap");
    let buffers = 3.0 * f64::from(LONG_VECTOR) * size_of::<f32>() as f64;
    let [buffers, beyond] =
        [buffers, peak_bytes() - before - buffers].map(|it| format!("{:.1} MB", it / MEGABYTE));
    harness.add_row(MEMORY, [format!("{LONG_VECTOR} elements"), buffers, beyond]);
}

fn load(options: Options) -> (Engine, Module) {
    let engine = Engine::with_options(Target::Ptx, options).expect("it runs anywhere");
    let module = engine.parse(Language::Assembly, "kernels.ptx", KERNELS).and_then(|source| source.define());
    (engine, module.expect("the kernels are valid"))
}

fn vector_add(engine: &Engine, module: &Module, len: u32) -> Result<Work, Error> {
    let kernel = module.kernel::<fn(Ptr<f32>, Ptr<f32>, Ptr<f32>)>("vector_add")?;
    let (mut a, mut b) = (filled(engine, len, 1.5)?, filled(engine, len, 2.0)?);
    let mut sum = engine.uninit_buffer(len as usize)?;
    Ok(Box::new(move || {
        kernel.grid(len / THREADS).block(THREADS).launch(&mut a, &mut b, &mut sum)?;
        let mut last = [0.0];
        sum.read_at(sum.len() - 1, &mut last).map(|()| assert_eq!(last, [3.5]))
    }))
}

/// The host holds only one block's elements at a time.
fn filled(engine: &Engine, len: u32, value: f32) -> Result<Buffer<f32>, Error> {
    let (mut buffer, piece) = (engine.uninit_buffer(len as usize)?, [value; THREADS as usize]);
    (0..buffer.len()).step_by(piece.len()).try_for_each(|start| buffer.write_at(start, &piece))?;
    Ok(buffer)
}

/// The most memory that the process has had resident.
fn peak_bytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("the system is Linux");
    let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    field.and_then(|kilobytes| kilobytes.trim().parse::<f64>().ok()).expect("the status has the peak")
        * 1024.0
}
