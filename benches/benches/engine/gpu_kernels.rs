//! A tiled matrix product and a reduction on one core, beside the same work in scalar C.

use std::num::NonZero;
use std::path::Path;
use std::process::Command;

use libloading::Library;
use sedge::{Engine, Error, Module, Options, Ptr, Target};

use crate::emulators::MODES;
use crate::harness::{Harness, Table, time};
use crate::process::run;

const TIMES: Table = &["Kernel, on one core", "Interpreted", "Translated", "Scalar C", "Translated / C"];
const SIDES: [&str; 3] = ["interpreted", "translated", "C"];

/// These two are the source's.
const TILE: u32 = 16;
const THREADS: u32 = 256;
const ORDER: u32 = 384;
const ELEMENTS: u32 = 1 << 22;
/// How many elements each thread adds up before the tree.
const SHARES: [u32; 3] = [256, 16, 1];

type Work<'a> = Box<dyn FnMut() -> Vec<f32> + 'a>;

pub fn benchmark(harness: &mut Harness) {
    if !harness.is_wanted("kernels/") {
        return;
    }
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let (ptx, shared) = (folder.path().join("gpu.ptx"), folder.path().join("gpu.so"));
    clang(&["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudainc", "-nocudalib", "-S"], &ptx);
    clang(&["-xc", "-fno-vectorize", "-fno-slp-vectorize", "-shared", "-fPIC"], &shared);
    // SAFETY: the library has no initialisers.
    let library = unsafe { Library::new(shared) }.expect("it has been built");
    let devices = MODES.map(|translation| {
        let options =
            Options::default().threads(NonZero::<usize>::MIN).budget(u64::MAX).translation(translation);
        let engine = Engine::with_options(Target::Ptx, options).expect("it runs anywhere");
        let module = engine.read(&ptx).and_then(|source| source.define()).expect("clang's PTX is valid");
        (engine, module)
    });
    // Small whole numbers add up exactly in any order.
    let numbers = |count: u32| (0..count).map(|index| (index % 7 / 3) as f32).collect::<Vec<_>>();

    let matrix = numbers(ORDER * ORDER);
    let [interpreted, translated] = devices.each_ref().map(|it| multiply(it, &matrix).expect("it is set up"));
    compare(harness, "multiply", [interpreted, translated, multiply_in_c(&library, &matrix)]);
    let values = numbers(ELEMENTS);
    for share in SHARES {
        let [interpreted, translated] =
            devices.each_ref().map(|it| reduce(it, &values, share).expect("it is set up"));
        compare(
            harness,
            &format!("reduce by {share}"),
            [interpreted, translated, reduce_in_c(&library, &values)],
        );
    }
}

fn clang(flags: &[&str], output: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/gpu.cu");
    run(Command::new("clang-19").arg("-O2").args(flags).arg(source).arg("-o").arg(output));
}

fn compare(harness: &mut Harness, name: &str, mut sides: [Work<'_>; 3]) {
    let [interpreted, translated, in_c] = sides.each_mut().map(|work| work());
    assert!(interpreted == in_c && translated == in_c, "{name} gives the same on all sides");
    let times =
        harness.measure_each(&format!("kernels/{name}"), SIDES, |side, count| time(count, &mut sides[side]));
    if let Some(times @ [_, translated, in_c]) = times {
        let cells = times.map(|time| format!("{time:.1?}")).into_iter();
        let ratio = format!("{:.1}", translated.div_duration_f64(in_c));
        harness.add_row(TIMES, [name.to_owned()].into_iter().chain(cells).chain([ratio]).collect::<Vec<_>>());
    }
}

fn multiply((engine, module): &(Engine, Module), matrix: &[f32]) -> Result<Work<'static>, Error> {
    let kernel = module.kernel::<fn(Ptr<f32>, Ptr<f32>, Ptr<f32>, u32)>("multiply")?;
    let (mut a, mut b, mut c) = (engine.buffer(matrix)?, engine.buffer(matrix)?, engine.buffer(matrix)?);
    Ok(Box::new(move || {
        let launch = kernel.grid([ORDER / TILE; 2]).block([TILE; 2]);
        launch.launch(&mut a, &mut b, &mut c, ORDER).expect("it does not trap");
        c.read()
    }))
}

fn reduce((engine, module): &(Engine, Module), values: &[f32], share: u32) -> Result<Work<'static>, Error> {
    let (kernel, blocks) =
        (module.kernel::<fn(Ptr<f32>, Ptr<f32>, u32)>("reduce")?, ELEMENTS / THREADS / share);
    let (mut values, mut sums) = (engine.buffer(values)?, engine.uninit_buffer(blocks as usize)?);
    Ok(Box::new(move || {
        kernel
            .grid(blocks)
            .block(THREADS)
            .launch(&mut values, &mut sums, ELEMENTS)
            .expect("it does not trap");
        vec![sums.read().into_iter().sum()]
    }))
}

fn multiply_in_c<'a>(library: &'a Library, matrix: &'a [f32]) -> Work<'a> {
    type Multiply = unsafe extern "C" fn(*const f32, *const f32, *mut f32, u32);
    Box::new(|| {
        let mut product = vec![0.0; matrix.len()];
        // SAFETY: this is the function's signature, and each matrix has that order.
        unsafe {
            let multiply = library.get::<Multiply>(b"multiply").expect("it is exported");
            multiply(matrix.as_ptr(), matrix.as_ptr(), product.as_mut_ptr(), ORDER);
        }
        product
    })
}

fn reduce_in_c<'a>(library: &'a Library, values: &'a [f32]) -> Work<'a> {
    type Reduce = unsafe extern "C" fn(*const f32, *mut f32, u32);
    Box::new(|| {
        let mut sum = 0.0;
        // SAFETY: this is the function's signature, and there are so many values.
        unsafe {
            library.get::<Reduce>(b"reduce").expect("it is exported")(values.as_ptr(), &mut sum, ELEMENTS)
        };
        vec![sum]
    })
}
