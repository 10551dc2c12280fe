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

/// The value of a key in a `launch.json`, which has a line for each, with no quotes, brackets or spaces.
fn setting(json: &str, key: &str) -> String {
    let line = json.lines().find_map(|line| line.trim().strip_prefix(&format!("\"{key}\":"))).unwrap();
    line.trim_end_matches(',').replace(['"', '[', ']', ' '], "")
}

#[test]
#[ignore = "needs clang-19, ../shared, and ptxas in PTXAS or on the path"]
fn the_sample_kernels_give_their_expected_output() {
    let samples = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/ptx")).unwrap();
    let mut count = 0;
    for sample in samples.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let read = |name: &str| fs::read(sample.join(name)).unwrap();
        let json = fs::read_to_string(sample.join("launch.json")).unwrap();
        if !setting(&json, "producer").starts_with("clang") {
            continue;
        }
        let (folder, expected) = (Folder::with("k.cu", read("k.cu")), read("expected.bin"));
        folder.write("in.bin", read("in.bin"));
        let [kernel, grid, block, shared, arguments] =
            ["kernel", "grid", "block", "shared", "args"].map(|key| setting(&json, key));
        let arguments = arguments.replace(',', " ").replace("out", &format!("out:found:{}", expected.len()));
        for level in LEVELS {
            compile(&folder, level);
            let shape = format!("--grid {grid} --block {block} --shared {shared}");
            folder.run(&format!("sedge launch k.ptx {kernel} {shape} {arguments}")).prints(0, "");
            assert!(folder.read_bytes("found") == expected, "{kernel} at {level}");
        }
        count += 1;
    }
    assert!(count > 0);
}
