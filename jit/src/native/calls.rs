//! Calls of any signature between Rust and code on the host, through a [bridge](crate::bridge).

use std::ptr;

use sedge_ir::{Align, Signature, Type};
use sedge_runtime::{Arguments, Handlers, HostFunction, Slot, Stop};

use super::{Linked, Part, Resident};
use crate::bridge::{self, Bridged};
use crate::callable::Closure;
use crate::cells::{self, Cell};
use crate::{Engine, Error};

const CELL_ALIGN: Align = Align::dividing(align_of::<Cell>() as u64);

/// Lets Rust call a function.
pub struct Adapter {
    entry: Slot,
    _image: Resident,
}

impl Adapter {
    pub fn new(engine: &Engine, name: &str, signature: &Signature, callee: usize) -> Result<Adapter, Error> {
        let (_image, address) = link(engine, &bridge::adapter(engine, name, signature, CELL_ALIGN, callee)?)?;
        Ok(Adapter { entry: Slot::fixed(address), _image })
    }

    /// # Safety
    /// The cells must be enough for the signature, and the callee sound to call with what they hold.
    pub unsafe fn call(&self, cells: &mut [Cell]) -> Result<(), Error> {
        let arguments = Arguments::new(&[cells.as_mut_ptr().expose_provenance() as u64]);
        // SAFETY: the adapter takes one pointer, and the caller promises the rest.
        unsafe { self.entry.call(&arguments) }.map(drop).map_err(Error::from_stopped)
    }
}

/// Lets compiled code call a closure.
pub struct Thunk {
    pub address: usize,
    _image: Resident,
}

impl Thunk {
    /// The thunk works while the closure is neither moved nor dropped.
    pub fn new(
        engine: &Engine,
        name: &str,
        signature: &Signature,
        closure: &Closure,
    ) -> Result<Thunk, Error> {
        let bridged = bridge::thunk(engine, name, signature, CELL_ALIGN, |bridge, cells| {
            let mut word = |bits: usize| bridge.builder.bits(Type::PTR, bits as u64);
            let (closure, count) =
                (word(ptr::from_ref(closure).expose_provenance()), word(cells::count(signature)));
            let run = word(run_closure as HostFunction as usize);
            bridge.call(
                Handlers::call_host(),
                &Signature::new([Type::PTR; 4], []),
                &[closure, cells, count, run],
            );
        })?;
        let (_image, address) = link(engine, &bridged)?;
        Ok(Thunk { address, _image })
    }
}

/// # Safety
/// These must be the addresses of a closure, and of `count` cells that nothing else uses.
unsafe extern "C" fn run_closure(closure: usize, cells: usize, count: usize) -> Option<Box<Stop>> {
    let (closure, cells) =
        (ptr::with_exposed_provenance::<Closure>(closure), ptr::with_exposed_provenance_mut(cells));
    // SAFETY: the caller promises it.
    unsafe { (*closure).run_caught(std::slice::from_raw_parts_mut(cells, count)) }.err().map(Box::new)
}

fn link(engine: &Engine, bridged: &Bridged) -> Result<(Resident, usize), Error> {
    let part = Part { is_bridge: true, ..Part::new(&bridged.module) };
    let linked = Linked::new(engine, part, |import| Ok(bridged.address_of(import)))?;
    let address = linked.address(Bridged::function());
    Ok((linked.into_resident(), address))
}
