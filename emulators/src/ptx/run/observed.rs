//! While a launch is checked, hooked or traced, it runs one instruction at a time, and its accesses are logged.

use std::io::Write;
use std::mem;

use sedge_isa::ptx::Space;

use super::Worker;
use super::block::{Halt, Ran, halt, thread_number};
use super::warp::{Path, Warp};
use crate::ptx::check::{Finding, Site, Uses};
use crate::ptx::instruction::Action;
use crate::ptx::memory::Logged;
use crate::ptx::memory::address::space_at;
use crate::ptx::operation::Atomic;
use crate::ptx::program::Definition;
use crate::ptx::steps::{HasSteps, Width};
use crate::ptx::{Event, Fault, Observer, Stop, Transfer};

/// A checker has no interest in arithmetic, and so many instructions of it may run at once.
const MAX_QUIET_RUN: u64 = 64;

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
    pub(super) fn advance_observed(
        &mut self,
        warp: &mut Warp<W>,
        path: Path,
        horizon: u32,
        fuel: &mut u64,
    ) -> Ran<bool> {
        let function = self.functions[path.function as usize].clone();
        let ahead =
            function.body.instructions[path.index as usize..].iter().take(MAX_QUIET_RUN.min(*fuel) as usize);
        let quiet =
            ahead.take_while(|each| self.probes.is_empty() && matches!(each.action, Action::Compute(_)));
        if let count @ 1.. = quiet.count() as u64 {
            let mut left = count;
            let outcome = self.advance(warp, path, horizon, &mut left);
            *fuel -= count - left;
            return outcome;
        }

        let event = self.event(&function, warp, path);
        if self.probes.observer.as_mut().is_some_and(|observer| observer.instruction(&event).is_break()) {
            return Err(halt(path, Stop::Hook));
        }
        *fuel -= 1;
        let outcome = self.advance(warp, path, u32::MAX, &mut 1);

        let (event, mut log) =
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
            self.check(warp, culprit, logged)?;
            if self
                .probes
                .observer
                .as_mut()
                .is_some_and(|observer| observer.transfer(&event, &logged.transfer).is_break())
            {
                return Err(halt(culprit, Stop::Hook));
            }
        }
        log.clear();
        self.spaces.log = Some(log);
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

    fn check(&mut self, warp: &Warp<W>, path: Path, logged: &Logged) -> Ran {
        let Some(checker) = &mut self.checker else { return Ok(()) };
        let &Transfer { lane, access, address, ref bytes } = &logged.transfer;
        let is_local = space_at(address) == Space::Local;
        let allocation = if is_local { None } else { self.spaces.locate(address, bytes.len() as u64).ok() };
        let thread = thread_number(warp, lane as usize) as u32;
        match checker.inspect(Site { thread, function: path.function, index: path.index }, logged, allocation)
        {
            Ok(()) => Ok(()),
            Err(Finding::Uninitialised) => self.read_uninitialised(warp, path, address),
            Err(Finding::Race { address, other_access, other }) => {
                let other = self.witness(other.thread as usize, other.function, other.index);
                Err(halt(path, Fault::Race { address, access, other_access, other }))
            }
        }
    }

    fn read_uninitialised(&mut self, warp: &Warp<W>, path: Path, address: u64) -> Ran {
        let body = &self.functions[path.function as usize].body;
        let (action, stop) =
            (&body.instructions[path.index as usize].action, Fault::Uninitialised { address }.into());
        match (action, space_at(address)) {
            // An exchange is how many a lock is first written.
            (Action::Atomic(updates), _) if updates[0].operation == Atomic::Exchange => Ok(()),
            (Action::Load { .. }, Space::Local)
                if !self.uses.entry(path.function).or_insert_with(|| Uses::of(body)).depend_on(action) =>
            {
                Ok(())
            }
            (_, Space::Shared) => {
                if self.early_read.is_none() {
                    self.early_read = Some(self.report(warp, Halt { stop, path }));
                }
                Ok(())
            }
            _ => Err(halt(path, stop)),
        }
    }
}
