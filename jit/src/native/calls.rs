//! Calls of any signature between Rust and code on the host, through a [bridge](crate::bridge).

use sedge_ir::{Align, IntCond, Signature, TrapCode, Type, Value};
use sedge_runtime::{Arguments, Image, Slot, Stop};

use super::Linked;
use crate::bridge::{self, Bridge, Bridged};
use crate::callable::Closure;
use crate::cells::{self, Cell};
use crate::{Engine, Error};

const CELL_ALIGN: Align = Align::dividing(align_of::<Cell>() as u64);

/// Lets Rust call a function.
pub struct Adapter {
    entry: Slot,
    _image: Image,
}

impl Adapter {
    pub fn new(engine: &Engine, name: &str, signature: &Signature, callee: usize) -> Result<Adapter, Error> {
        let (_image, address) = link(engine, &bridge::adapter(engine, name, signature, CELL_ALIGN, callee)?)?;
        let entry = Slot::new(name);
        entry.set(address);
        Ok(Adapter { entry, _image })
    }

    /// # Safety
    /// The cells must be enough for the signature, and the callee sound to call with what they hold.
    pub unsafe fn call(&self, cells: &mut [Cell]) -> Result<(), Error> {
        let mut arguments = Arguments::default();
        arguments.integers[0] = cells.as_mut_ptr().expose_provenance() as u64;
        // SAFETY: the adapter takes one pointer, and the caller promises the rest.
        unsafe { self.entry.call(&arguments) }.map(drop).map_err(|stop| Error::from_stop(*stop))
    }
}

/// Lets compiled code call a closure.
pub struct Thunk {
    pub address: usize,
    _image: Image,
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
            let closure =
                bridge.builder.bits(Type::PTR, std::ptr::from_ref(closure).expose_provenance() as u64);
            let count = bridge.builder.bits(Type::I32, cells::count(signature) as u64);
            let run_signature = Signature::new([Type::PTR, Type::PTR, Type::I32], [Type::PTR]);
            let stop =
                bridge.call(run_closure as *const () as usize, &run_signature, &[closure, cells, count]);
            raise_unless_null(bridge, stop[0]);
        })?;
        let (_image, address) = link(engine, &bridged)?;
        Ok(Thunk { address, _image })
    }
}

/// # Safety
/// `cells` must point to `count` cells that nothing else uses.
unsafe extern "C" fn run_closure(closure: &Closure, cells: *mut Cell, count: u32) -> Option<Box<Stop>> {
    // SAFETY: the caller promises it.
    closure.run_caught(unsafe { std::slice::from_raw_parts_mut(cells, count as usize) }).err().map(Box::new)
}

fn raise_unless_null(bridge: &mut Bridge, stop: Value) {
    let (failed, succeeded) = (bridge.builder.add_block(), bridge.builder.add_block());
    let null = bridge.builder.bits(Type::PTR, 0);
    let is_null = bridge.builder.int_compare(IntCond::Eq, stop, null);
    bridge.builder.branch(is_null, succeeded, failed);
    bridge.builder.enter(failed);
    bridge.call(sedge_runtime::raise_address(), &Signature::new([Type::PTR], []), &[stop]);
    bridge.builder.trap(TrapCode::Unreachable);
    bridge.builder.enter(succeeded);
}

fn link(engine: &Engine, bridged: &Bridged) -> Result<(Image, usize), Error> {
    let linked = Linked::new(engine, &bridged.module, None, |import| Ok(bridged.address_of(import)))?;
    let address = linked.address(Bridged::function());
    Ok((linked.image, address))
}
