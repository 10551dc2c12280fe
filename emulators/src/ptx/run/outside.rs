//! Calls of the host and of the driver, which each lane makes in turn.

use super::Worker;
use super::block::{Ran, halt};
use super::call::{bytes_of, put_bytes};
use super::warp::{Path, Warp};
use crate::ptx::device::Callee;
use crate::ptx::driver::LaneView;
use crate::ptx::instruction::{Argument, header};
use crate::ptx::lanes::each;
use crate::ptx::steps::{HasSteps, Width};
use crate::ptx::{Fault, HostCall, Stop};

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn call_outside(
        &mut self,
        warp: &mut Warp<W>,
        path: Path,
        callee: &Callee,
        arguments: &[Argument],
        results: &[Argument],
    ) -> Ran {
        let (grid, frame) = (self.grid, warp.frame(path));
        let function = if let Callee::Host { address } = *callee { address } else { 0 };
        for lane in each(path.lanes) {
            let stack_top = frame[header::STACK_TOP as usize][lane];
            let mut call = HostCall {
                device: grid.device,
                view: &mut LaneView { spaces: &mut self.spaces, lane, stack_top },
                function,
                arguments: arguments.iter().map(|&argument| bytes_of(frame, argument, lane)).collect(),
                result: Vec::new(),
            };
            let served = match callee {
                Callee::Driver(service) => {
                    service.serve(&mut call, grid.output.lock().as_deref_mut()).map_err(Stop::from)
                }
                _ => match grid.host.lock().as_mut() {
                    Some(host) => host(&mut call).continue_value().ok_or(Stop::Host),
                    None => Err(Fault::NoFunction { address: function }.into()),
                },
            };
            served.map_err(|stop| halt(path.with(1 << lane), stop))?;
            if let Some(&result) = results.first() {
                put_bytes(frame, result, lane, &call.result);
            }
        }
        self.resume(warp, path.next());
        Ok(())
    }
}
