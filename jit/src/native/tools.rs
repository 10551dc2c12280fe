//! Describes code to the unwinder, gdb and perf, as far as its engine's options ask.

use std::ops::Range;

use sedge_runtime::records::{Function, Records};
use sedge_runtime::{Image, Slot, Stub};

use super::link::Placed;
use crate::{Engine, Error};

/// The functions are not looked at unless some tool is to be told.
pub fn describe_image<'a>(
    engine: &Engine,
    image: &Image,
    functions: impl Iterator<Item = Placed<'a>>,
) -> Result<(), Error> {
    if !engine.0.options.tools.any() {
        return Ok(());
    }
    let placed: Vec<_> = functions.collect();
    let described = placed.iter().map(|Placed { name, file, offset, code }| {
        let start = image.addresses().start + offset;
        let addresses = start..start + code.text_size as usize;
        let unwind_steps = code.unwind_steps.iter().map(|&(offset, step)| (offset, step.into())).collect();
        Function { name, code: addresses, unwind_steps, file, lines: &code.positions }
    });
    // SAFETY: the steps are the back end's, and the image keeps the records no longer than the code.
    image.keep(unsafe { publish(engine, image.addresses(), &described.collect::<Vec<_>>())? });
    Ok(())
}

/// The code through which others call the function with this slot and name.
pub fn stub(engine: &Engine, slot: &Slot, name: &str) -> Result<Stub, Error> {
    let tools = engine.0.options.tools;
    let stub = Stub::new(slot, tools).map_err(Error::from_link)?;
    if tools.any() {
        let name = &format!("{name}.stub");
        let function =
            Function { name, code: stub.addresses(), unwind_steps: Vec::new(), file: "", lines: &[] };
        // SAFETY: a stub leaves the stack alone, and keeps the records no longer than the code.
        stub.keep(unsafe { publish(engine, stub.addresses(), &[function])? });
    }
    Ok(stub)
}

/// # Safety
/// As for [`Records::publish`].
unsafe fn publish(engine: &Engine, image: Range<usize>, functions: &[Function]) -> Result<Records, Error> {
    let entry = engine.compilers()?.machine.unwind_entry().expect("a host's code has unwind steps");
    // SAFETY: the caller promises it.
    let published = unsafe { Records::publish(engine.0.options.tools, image, &entry.into(), functions) };
    published.map_err(|cause| Error::invalid(cause.to_string()))
}
