//! Engines, and the ways to stop their code.

use std::ffi::c_char;
use std::num::NonZero;
use std::time::Duration;

use sedge::{Deadline, Engine, Interrupter, Options, Target, Translation};

use crate::boundary::{Array, Count, NewHandle, Out, Text, answer, attempt, create, frees, given, look_up};
use crate::error::{Failure, Kind, Outcome, Result, misuse};

#[repr(C)]
struct Setting {
    key: u32,
    value: u64,
}

/// Each gives `None` for a value that it does not take.
const SETTERS: [fn(Options, u64) -> Option<Options>; 7] = [
    |options, count| Some(options.threads(NonZero::new(count.try_into().ok()?)?)),
    |options, bytes| Some(options.memory(bytes)),
    |options, instructions| Some(options.budget(instructions)),
    |options, fuel| Some(options.fuel(fuel)),
    |options, flag| (flag <= 1).then(|| options.interruptible(flag == 1)),
    |options, flag| (flag <= 1).then(|| options.optimize(flag == 1)),
    |options, flag| {
        Some(options.translation(*[Translation::Off, Translation::Hot].get(usize::try_from(flag).ok()?)?))
    },
];

fn apply(options: Options, &Setting { key, value }: &Setting) -> Result<Options> {
    look_up(&SETTERS, 1, key, "an option")?(options, value)
        .ok_or_else(|| misuse(format!("the option {key} cannot be {value}")))
}

frees!(sedge_engine_free: Engine, sedge_interrupter_free: Interrupter, sedge_deadline_free: Deadline);

#[unsafe(no_mangle)]
extern "C" fn sedge_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn sedge_engine_new(
    target: Text,
    options: Array<Setting>,
    count: Count,
    out: NewHandle<'_, Engine>,
) -> Outcome {
    create(out, || {
        let target = if target.as_c_str().is_some() { target.get("target")?.parse()? } else { Target::HOST };
        let options = options.get(count, "options")?.iter().try_fold(Options::default(), apply)?;
        Ok(Engine::with_options(target, options)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_engine_fuel(engine: Option<&Engine>, out: Out<'_, u64>) -> Outcome {
    answer(out, || Ok(given(engine, "engine")?.fuel()?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_engine_set_fuel(engine: Option<&Engine>, fuel: u64) -> Outcome {
    attempt(|| Ok(given(engine, "engine")?.set_fuel(fuel)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_interrupter_new(out: NewHandle<'_, Interrupter>) -> Outcome {
    create(out, || Ok(Interrupter::for_this_thread()))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_interrupt(interrupter: Option<&Interrupter>) {
    interrupter.into_iter().for_each(Interrupter::interrupt);
}

#[unsafe(no_mangle)]
extern "C" fn sedge_take_pending_interrupt() -> bool {
    Interrupter::take_pending()
}

#[unsafe(no_mangle)]
extern "C" fn sedge_deadline_new(microseconds: u64, out: NewHandle<'_, Deadline>) -> Outcome {
    let time = Duration::from_micros(microseconds);
    create(out, || Deadline::after(time).map_err(|cause| Failure::new(Kind::System, cause)))
}
