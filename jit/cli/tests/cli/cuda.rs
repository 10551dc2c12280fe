//! CUDA from clang, through Sedge's back end to PTX, and on to the simulated GPU and to NVIDIA's assembler.

use std::path::Path;
use std::{env, fs};

use crate::Folder;

const CLANG: &str = "clang-19 -x cuda -std=c++20 --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx78 \
                     -nocudainc -nocudalib -w -S -emit-llvm k.cu -o k.ll";
const LEVELS: [&str; 2] = ["-O0 -g", "-O2"];

/// Makes `k.ll` and `k.ptx` from `k.cu`.
fn compile(folder: &Folder, level: &str) {
    let ptxas = env::var("PTXAS").unwrap_or("ptxas".into());
    folder.run(&format!("{CLANG} {level}")).prints(0, "");
    folder.run("sedge compile --target ptx --emit asm k.ll -o k.ptx").prints(0, "");
    folder.run(&format!("{ptxas} -c -O0 -arch=sm_80 k.ptx -o k.cubin")).prints(0, "");
}

/// The program asserts what it should find. It runs as it is written out, and as an engine compiles it.
fn check_program(source: &str, output: &str) {
    let folder = Folder::with("k.cu", source);
    folder.write("device.h", include_str!("../programs/cuda/device.h"));
    for level in LEVELS {
        compile(&folder, level);
        for input in ["k.ptx", "k.ll"] {
            let launch =
                format!("sedge launch {input} test --grid 2 --block 64 --shared 256 out:finished:128");
            folder.run(&launch).prints(0, output);
            assert_eq!(folder.read_bytes("finished"), [1; 128], "{input} at {level}");
        }
    }
}

macro_rules! programs {
    ($($name:ident prints $output:literal;)*) => {$(
        #[test]
        #[ignore = "needs clang-19, and ptxas in PTXAS or on the path"]
        fn $name() {
            check_program(include_str!(concat!("../programs/cuda/", stringify!($name), ".cu")), $output);
        }
    )*};
}

programs! {
    arithmetic prints "";
    assembly prints "";
    atomics prints "";
    calls prints "";
    driver prints "plain\na   -33 16.50 text 10000000000 7%\n";
    halves prints "";
    memory prints "";
    warps prints "";
}

/// Each kernel, the shape of its launch, and the arguments that follow its two buffers.
const SAMPLES: [(&str, &str, &str); 5] = [
    ("const_globals", "--grid 1 --block 64", "f32:1.5"),
    ("divergence", "--grid 3 --block 112", "u32:300"),
    ("spin_lock", "--grid 2 --block 64", ""),
    ("struct_calls", "--grid 2 --block 40", ""),
    ("wide_arith", "--grid 2 --block 32", ""),
];

/// The expected bytes came from models of the sources in Python and NumPy, and not from a GPU.
#[test]
#[ignore = "needs clang-19, and ptxas in PTXAS or on the path"]
fn the_sample_kernels_give_their_expected_output() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/cuda/samples");
    for (kernel, shape, scalars) in SAMPLES {
        let read = |name: &str| fs::read(samples.join(kernel).join(name)).unwrap();
        let (folder, expected) = (Folder::with("k.cu", read("k.cu")), read("expected.bin"));
        folder.write("in.bin", read("in.bin"));
        let arguments = format!("in:in.bin out:found:{} {scalars}", expected.len());
        for level in LEVELS {
            compile(&folder, level);
            folder
                .run(&format!("sedge launch k.ptx {kernel} {shape} {}", arguments.trim_end()))
                .prints(0, "");
            assert!(folder.read_bytes("found") == expected, "{kernel} at {level}");
        }
    }
}
