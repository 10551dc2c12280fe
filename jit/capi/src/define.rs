//! The ways to put a builder's definition in.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use sedge::{Definition, Engine, Func, Pending};

use crate::boundary::{Array, Count, Destructor, NewHandle, User, attempt, create, frees, given};
use crate::build::Building;
use crate::error::{Failure, Outcome, Result, misuse};

/// It is empty once someone has waited.
type Waitable = Mutex<Option<Pending>>;

frees!(sedge_builder_free: Building, sedge_pending_free: Waitable);

fn finish(builder: Option<&Building>) -> Result<Definition> {
    given(builder, "builder")?.finish()
}

#[unsafe(no_mangle)]
extern "C" fn sedge_builder_new(func: Option<&Func>, out: NewHandle<'_, Building>) -> Outcome {
    create(out, || Ok(Building::new(given(func, "func")?.builder())))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_define(builder: Option<&Building>) -> Outcome {
    attempt(|| Ok(finish(builder)?.define()?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_define_lazily(builder: Option<&Building>) -> Outcome {
    attempt(|| Ok(finish(builder)?.define_lazily()?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_define_in_background(
    builder: Option<&Building>,
    out: NewHandle<'_, Waitable>,
) -> Outcome {
    let start = || Ok(Mutex::new(Some(finish(builder)?.define_in_background())));
    if out.is_some() { create(out, start) } else { attempt(|| start().map(drop)) }
}

#[unsafe(no_mangle)]
extern "C" fn sedge_define_group(
    engine: Option<&Engine>,
    builders: Array<Option<&Building>>,
    count: Count,
) -> Outcome {
    attempt(|| {
        // Every builder is finished, whichever has a mistake.
        let finished: Vec<_> =
            builders.handles(count, "builders")?.into_iter().map(Building::finish).collect();
        Ok(given(engine, "engine")?.define_group(finished.into_iter().collect::<Result<Vec<_>>>()?)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_pending_wait(pending: Option<&Waitable>) -> Outcome {
    attempt(|| {
        let pending = given(pending, "pending")?.lock().unwrap_or_else(PoisonError::into_inner).take();
        Ok(pending.ok_or_else(|| misuse("the definition has been waited for"))?.wait()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_define_on_demand(
    func: Option<&Func>,
    generator: Option<extern "C" fn(*mut c_void, &Building) -> Outcome>,
    user: *mut c_void,
    destructor: Destructor,
) -> Outcome {
    let user = User::new(user, destructor);
    attempt(|| {
        let generator = given(generator, "generator")?;
        Ok(given(func, "func")?.define_on_demand(move |builder| {
            let building = Building::new(builder);
            generator(user.pointer(), &building)
                .map_or_else(|| building.finish(), Err)
                .map_err(Failure::into_error)
        })?)
    })
}
