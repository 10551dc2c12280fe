//! While a launch is checked, hooked or traced, it runs one instruction at a time, and its accesses are logged.

use std::io::Write;
use std::mem;

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Warp};
use crate::ptx::check::{Finding, Site};
use crate::ptx::memory::Logged;
use crate::ptx::program::Definition;
use crate::ptx::steps::{HasSteps, Width};
use crate::ptx::{Event, Fault, Observer, Stop};

#[derive(Default)]
pub struct Probes<'a> {
    pub observer: Option<&'a mut dyn Observer>,
    pub trace: Option<&'a mut dyn Write>,
}

impl Probes<'_> {
    pub fn is_empty(&self) -> bool {
        self.observer.is_none() && self.trace.is_none()
    }
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn advance_observed(&mut self, warp: &mut Warp<W>, path: Path, fuel: &mut u64) -> Ran<bool> {
        let function = self.functions[path.function as usize].clone();
        let event = self.event(&function, warp, path);
        if self.probes.observer.as_mut().is_some_and(|observer| observer.instruction(&event).is_break()) {
            return Err(halt(path, Stop::Hook));
        }
        *fuel -= 1;
        let outcome = self.advance(warp, path, u32::MAX, &mut 1);

        let (event, log) =
            (self.event(&function, warp, path), self.spaces.log.as_mut().map(mem::take).unwrap_or_default());
        if let Some(output) = &mut self.probes.trace {
            let is_done =
                outcome.is_ok() && !warp.waiting.iter().any(|(other, _)| other.lanes & path.lanes != 0);
            if event.trace(output, is_done, log.iter().map(|logged| &logged.transfer)).is_err() {
                self.probes.trace = None;
            }
        }
        for logged in &log {
            let culprit = path.with(1 << logged.transfer.lane);
            self.check(warp, path, logged).map_err(|fault| halt(culprit, fault))?;
            if self
                .probes
                .observer
                .as_mut()
                .is_some_and(|observer| observer.transfer(&event, &logged.transfer).is_break())
            {
                return Err(halt(culprit, Stop::Hook));
            }
        }
        outcome
    }

    fn event<'e>(&self, function: &'e Definition, warp: &'e Warp<W>, path: Path) -> Event<'e> {
        let (block, block_size) = (self.block, self.grid.block_size);
        let frame = warp.registers[path.base as usize..].as_flattened();
        Event {
            function,
            index: path.index,
            block,
            block_size,
            warp: warp.number,
            lanes: path.lanes,
            frame,
            width: W,
        }
    }

    fn check(&mut self, warp: &Warp<W>, path: Path, logged: &Logged) -> Result<(), Fault> {
        let Some(checker) = &mut self.checker else { return Ok(()) };
        let (thread, transfer) = (thread_number(warp, logged.transfer.lane as usize), &logged.transfer);
        let allocation = self.spaces.locate(transfer.address, transfer.bytes.len() as u64).ok();
        let site = Site { thread: thread as u32, function: path.function, index: path.index };
        checker.inspect(site, logged, allocation).map_err(|finding| match finding {
            Finding::Uninitialised => Fault::Uninitialised { address: transfer.address },
            Finding::Race { address, other_access, other } => {
                let other = self.witness(other.thread as usize, other.function, other.index);
                Fault::Race { address, access: transfer.access, other_access, other }
            }
        })
    }
}
