//! Loads PTX, and launches its first kernel.

#![no_main]

use std::io;

use sedge::{Language, Target};
use sedge_fuzz::{accept, engine};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    launch(bytes);
});

fn launch(bytes: &[u8]) -> Option<()> {
    let (engine, text) = (engine(Target::Ptx, false), str::from_utf8(bytes).ok()?);
    accept(engine.with_gpu(|gpu| gpu.set_stdout(io::sink())))?;
    let module = accept(accept(engine.parse(Language::Assembly, "input", text))?.import_process().define())?;
    module.warnings().for_each(|warning| drop(warning.to_string()));

    let (name, rest) = text.split_once(".entry ")?.1.split_once('(')?;
    let buffer = accept(engine.buffer(&[1_u32; 256]))?;
    let (address, count) = (buffer.ptr().address().to_le_bytes(), 40_u32.to_le_bytes());
    let parameters = rest.split_once(')')?.0.split(".param").skip(1);
    let arguments: Vec<&[u8]> =
        parameters.map(|it| if it.contains("64 ") { &address[..] } else { &count }).collect();
    accept(accept(module.kernel_dyn(name))?.grid(1).block(40).shared(256).launch(&arguments))
}
