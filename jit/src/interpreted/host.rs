//! Answers the interpreter's calls of the host, and brings their failures out of it again.

use std::cell::RefCell;
use std::{fmt, mem};

use sedge_ir as ir;
use sedge_ir::interpreter::{self as interp, Datum, Host, Import, Interpreter, Memory, Reason};
use sedge_ir::text::symbol_name;

use super::{LAYOUT, State, from_data, to_data};
use crate::callable::{Callable, Kind};
use crate::cells::{self, Cell};
use crate::diagnostic::Text;
use crate::guest::{Failure, cleanup_step};
use crate::locks::Mutex;
use crate::trap::Detail;
use crate::{Error, Frame, Trap, TrapKind};

/// The library numbers its functions from zero, and we number ours from here.
const FIRST_CALLABLE: u32 = 1 << 31;

/// The host's side of one entry into the interpreter.
pub(super) struct Hosting<'s> {
    pub state: &'s RefCell<State>,
}

/// A failure of one of our functions, as the interpreter carries it.
#[derive(thiserror::Error)]
#[error("a host function failed")]
struct Carried(Mutex<Failure>);

impl fmt::Debug for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Carried").finish_non_exhaustive()
    }
}

/// `name` gives the embedder's name for a function, and `text` is where a program came from.
pub fn explain_stop(stop: interp::Stop, name: fn(&str) -> &str, text: Option<&Text>) -> Failure {
    let position = stop.place.as_ref().map_or(0, |place| place.origin.position);
    let place = stop.place.map_or_else(String::new, |place| {
        let line = text.map(|text| format!(" at {}", text.locate(place.origin.text_offset)));
        format!(" in {}{}", symbol_name(name(&place.function)), line.unwrap_or_default())
    });
    let frames = stop.backtrace.iter().map(|place| Frame::new(name(&place.function), place.origin.position));
    let trap = match stop.reason {
        Reason::Host(error) if error.is::<Carried>() => {
            let carried: Box<Carried> = error.downcast().expect("it is one");
            return carried.0.into_inner().through(frames);
        }
        Reason::Trap(code) => Trap::new(TrapKind::from_code(code), position),
        Reason::Interrupted => Trap::new(TrapKind::Interrupted, position),
        Reason::OutOfBudget => {
            let detail = Detail { text: format!("stopped{place}"), ..Detail::default() };
            Trap::new(TrapKind::OutOfBudget, position).with(detail)
        }
        reason => Trap::fault(format!("{reason}{place}"), position),
    };
    Error::Trap(trap).through(frames).into()
}

impl Hosting<'_> {
    fn run(
        &self,
        callable: &Callable,
        cells: &mut [Cell],
        interpreter: &mut Interpreter,
    ) -> Result<(), Failure> {
        let Kind::Closure(closure) = &callable.kind else {
            return Err(Error::Undefined(callable.name().to_owned()).into());
        };
        mem::swap(interpreter, &mut self.state.borrow_mut().interpreter);
        let outcome = Failure::catch(|| (closure.run)(cells));
        mem::swap(interpreter, &mut self.state.borrow_mut().interpreter);
        outcome
    }
}

impl Host for Hosting<'_> {
    fn resolve(&mut self, name: &str, memory: &mut Memory) -> Option<Import> {
        let mut state = self.state.borrow_mut();
        let Some(&index) = state.indices.get(name) else {
            return cleanup_step(name).map(Import::Cleanup).or_else(|| state.library.resolve(name, memory));
        };
        // A module's functions are defined already, so what has a fixed address is data.
        Some(match state.callables[index as usize].upgrade()?.kind {
            Kind::Fixed(Some(address)) => Import::Data(address as u64),
            _ => Import::Function(FIRST_CALLABLE + index),
        })
    }

    fn call(
        &mut self,
        function: u32,
        signature: &ir::Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, interp::Stop> {
        let Some(index) = function.checked_sub(FIRST_CALLABLE) else {
            return self.state.borrow_mut().library.call(function, signature, args, interpreter);
        };
        let callable = self.state.borrow().callables[index as usize].upgrade();
        let Some(callable) = callable.filter(|callable| callable.accepts(signature)) else {
            return Err(Reason::Fault("the callee has been dropped, or has another signature".into()).into());
        };
        let mut cells = cells::for_call(signature);
        from_data(args, &signature.params, &mut cells);
        let outcome = self.run(&callable, &mut cells, interpreter);
        outcome.map_err(|failure| Reason::Host(Box::new(Carried(Mutex::new(failure)))))?;
        Ok(to_data(&signature.results, &cells, LAYOUT))
    }
}
