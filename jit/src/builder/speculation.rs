//! Guards, and the side exits that they leave by.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Builder, Value};
use crate::error::HostError;
use crate::locks::Mutex;
use crate::types::I32;
use crate::{Engine, Func, Param, Signature, Val};

type Handler = dyn Fn(u32, &[Val]) -> Result<Vec<Val>, HostError> + Send + Sync;

/// Where a function goes on when a [guard](Builder::guard) fails. A clone is the same exit.
#[derive(Clone)]
pub struct SideExit(Arc<Shared>);

struct Shared {
    engine: Engine,
    name: Box<str>,
    handler: Arc<Handler>,
    /// The handler as an import, for each signature that a guard has needed.
    imports: Mutex<FxHashMap<Signature, Func>>,
}

impl Engine {
    /// A side exit. `handler` gets a guard's number and its values. It finishes the function's work in some
    /// other way, such as in an interpreter, and gives the function's results.
    pub fn side_exit<F>(&self, name: &str, handler: F) -> SideExit
    where
        F: Fn(u32, &[Val]) -> Result<Vec<Val>, Box<dyn std::error::Error + Send + Sync>>
            + Send
            + Sync
            + 'static,
    {
        let (engine, handler) = (self.clone(), Arc::new(handler));
        SideExit(Arc::new(Shared { engine, name: name.into(), handler, imports: Mutex::default() }))
    }
}

impl SideExit {
    fn import(&self, signature: Signature) -> Func {
        let Shared { engine, name, handler, imports } = &*self.0;
        let import = |signature: &Signature| {
            let handler = Arc::clone(handler);
            engine.import_dyn(name, signature.clone(), move |args| match args {
                [Val::I32(number), values @ ..] => handler(number.cast_unsigned(), values),
                _ => unreachable!("a guard passes its number first"),
            })
        };
        imports.lock().entry(signature).or_insert_with_key(import).clone()
    }
}

impl fmt::Debug for SideExit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SideExit").field(&self.0.name).finish()
    }
}

/// Speculation.
impl Builder {
    /// Goes on if an `i1` is set. If not, it hands a number and some live values to the exit, and returns what
    /// that gives. The values stay wherever they are until then.
    pub fn guard(&self, holds: Value, exit: &SideExit, number: u32, values: &[Value]) {
        let [failed, held] = self.blocks();
        self.branch_likely(holds, true, held, failed);

        self.enter(failed);
        let params = [I32].into_iter().chain(values.iter().map(|&value| self.ty(value)));
        let own = self.with(|s| Arc::clone(&s.function.signature));
        let handler = exit.import(Signature::from_params(params.map(Param::new), own.stated_results()));
        self.ret(self.call_cold(&handler, [&[self.constant(I32, number)], values].concat()));
        self.enter(held);
    }
}
