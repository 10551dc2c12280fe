//! Functions: declarations, imports and calls.

use std::ffi::c_void;

use sedge::{Engine, Func, Type, Val};

use crate::boundary::{Array, Count, Destructor, NewHandle, Out, Text, User};
use crate::boundary::{answer, attempt, create, frees, given};
use crate::error::{Outcome, Result, misuse};
use crate::types::Prototype;
use crate::val::CVal;

type Callback = extern "C" fn(*mut c_void, *const CVal, usize, *mut CVal, usize) -> Outcome;

frees!(sedge_func_free: Func);

#[unsafe(no_mangle)]
extern "C" fn sedge_declare(
    engine: Option<&Engine>,
    name: Text,
    signature: Option<&Prototype>,
    out: NewHandle<'_, Func>,
) -> Outcome {
    create(out, || {
        Ok(given(engine, "engine")?
            .declare_dyn(name.get("name")?, given(signature, "signature")?.declaration()?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_import(
    engine: Option<&Engine>,
    name: Text,
    signature: Option<&Prototype>,
    callback: Option<Callback>,
    user: *mut c_void,
    destructor: Destructor,
    out: NewHandle<'_, Func>,
) -> Outcome {
    let user = User::new(user, destructor);
    create(out, || {
        let (signature, callback) =
            (given(signature, "signature")?.declaration()?, given(callback, "callback")?);
        zeros(signature.params())?;
        let results = zeros(signature.results())?;
        let run = move |args: &[Val]| {
            call_back(callback, &user, args, results.clone()).map_err(|failure| failure.into_error().into())
        };
        Ok(given(engine, "engine")?.import_dyn(name.get("name")?, signature, run))
    })
}

fn zeros(types: impl Iterator<Item = Type>) -> Result<Vec<CVal>> {
    types.map(CVal::zero).collect()
}

fn call_back(callback: Callback, user: &User, args: &[Val], mut results: Vec<CVal>) -> Result<Vec<Val>> {
    let args = args.iter().map(CVal::of).collect::<Result<Vec<_>>>()?;
    match callback(user.pointer(), args.as_ptr(), args.len(), results.as_mut_ptr(), results.len()) {
        Some(failure) => Err(failure),
        None => results.iter().map(CVal::get).collect(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn sedge_import_address(
    engine: Option<&Engine>,
    name: Text,
    signature: Option<&Prototype>,
    address: Option<extern "C" fn()>,
    out: NewHandle<'_, Func>,
) -> Outcome {
    create(out, || {
        let (engine, signature) = (given(engine, "engine")?, given(signature, "signature")?.declaration()?);
        let address = given(address, "address")? as *const ();
        // SAFETY: C promises that the function has this signature.
        Ok(unsafe { engine.import_address(name.get("name")?, signature, address) }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_call(
    func: Option<&Func>,
    args: Array<CVal>,
    arg_count: Count,
    mut results: Array<CVal>,
    result_count: Count,
) -> Outcome {
    attempt(|| {
        let func = given(func, "func")?;
        // The results may take the arguments' place, so those are copied first.
        let args = args.get(arg_count, "args")?.iter().map(CVal::get).collect::<Result<Vec<_>>>()?;
        let (wanted, room) =
            (zeros(func.signature().results())?.len(), results.room(result_count, "results")?.len());
        if wanted != room {
            return Err(misuse(format!("@{} has {wanted} results, not {room}", func.name())));
        }
        // SAFETY: C vouches for its pointers.
        let values = unsafe { func.call_unchecked(&args) }?;
        for (place, value) in results.room(result_count, "results")?.iter_mut().zip(&values) {
            place.write(CVal::of(value)?);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_func_address(func: Option<&Func>, out: Out<'_, *const ()>) -> Outcome {
    answer(out, || Ok(given(func, "func")?.as_ptr()?))
}
