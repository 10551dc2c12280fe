//! Breakpoints, hooks and the trace.
//!
//! While there is any, the emulator runs one packet at a time, and looks before and after each. While there is
//! none, the processor gets the whole budget at once, so they cost nothing.

use std::io::Write;
use std::mem;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::trace::Trace;
use super::{Emulator, Stop};
use crate::memory::{Span, Transfer, span};
use crate::processor::Exit;

/// Runs before each packet. To break stops the run there, and the packet is not shown again.
pub type PacketHook = Box<dyn FnMut(&Emulator) -> ControlFlow<()> + Send>;

/// Runs after a packet, whose address it takes, for each of its loads and stores.
pub type TransferHook = Box<dyn FnMut(&Emulator, u32, &Transfer) -> ControlFlow<()> + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(u64);

#[derive(Default)]
pub struct Probes {
    pub breakpoints: FxHashSet<u32>,
    packet_hooks: Vec<(HookId, PacketHook)>,
    transfer_hooks: Vec<(HookId, Span, TransferHook)>,
    trace: Option<Trace>,
    hooks_made: u64,
    /// The packet that runs next, if a run has stopped at its breakpoint already.
    passed_breakpoint: Option<u32>,
    /// The packet that runs next, if the hooks have seen it already.
    passed_hooks: Option<u32>,
}

impl Probes {
    pub(super) fn is_empty(&self) -> bool {
        self.breakpoints.is_empty() && self.packet_hooks.is_empty() && !self.wants_transfers()
    }

    fn wants_transfers(&self) -> bool {
        !self.transfer_hooks.is_empty() || self.trace.is_some()
    }

    pub(super) fn pass_breakpoint(&mut self, address: u32) {
        self.passed_breakpoint = Some(address);
    }

    pub(super) fn forget_position(&mut self) {
        (self.passed_breakpoint, self.passed_hooks) = (None, None);
    }

    pub(super) fn flush_trace(&mut self) {
        self.trace.iter_mut().for_each(Trace::flush);
    }

    fn new_id(&mut self) -> HookId {
        self.hooks_made += 1;
        HookId(self.hooks_made)
    }
}

impl Emulator {
    pub fn hook_packets(&mut self, hook: PacketHook) -> HookId {
        let id = self.probes.new_id();
        self.probes.packet_hooks.push((id, hook));
        id
    }

    /// The hook sees the transfers that touch the span.
    pub fn hook_transfers(&mut self, span: Span, hook: TransferHook) -> HookId {
        let id = self.probes.new_id();
        self.probes.transfer_hooks.push((id, span, hook));
        self.memory.watch(true);
        id
    }

    pub fn unhook(&mut self, id: HookId) {
        self.probes.packet_hooks.retain(|(own, _)| *own != id);
        self.probes.transfer_hooks.retain(|(own, ..)| *own != id);
        self.memory.watch(self.probes.wants_transfers());
    }

    /// Starts or ends writing a line for each packet. The trace also ends if a write fails.
    pub fn set_trace(&mut self, output: Option<Box<dyn Write + Send>>) {
        self.probes.trace = output.map(Trace::new);
        self.memory.watch(self.probes.wants_transfers());
    }

    pub(super) fn step_observed(&mut self, budget: &mut u64) -> Option<Stop> {
        let pc = self.pc();
        if self.probes.breakpoints.contains(&pc) && self.probes.passed_breakpoint.replace(pc) != Some(pc) {
            return Some(Stop::Breakpoint);
        }
        if self.call_packet_hooks().is_break() {
            return Some(Stop::Hook);
        }

        self.with_trace(Trace::begin);
        let exit = self.execute(1, budget);
        if exit != Exit::Budget {
            // What a system call prints belongs after the lines so far.
            self.probes.flush_trace();
        }
        let (stop, transfers) = (self.attend(exit, budget), self.memory.take_transfers());
        if matches!(exit, Exit::Exception(_)) || matches!(stop, Some(Stop::Exception(_))) {
            return stop;
        }
        self.probes.forget_position();
        if let Some(Err(_)) = self.with_trace(|trace, guest| trace.finish(guest, &transfers)) {
            self.set_trace(None);
        }
        let flow = self.call_transfer_hooks(pc, &transfers);
        stop.or(flow.is_break().then_some(Stop::Hook))
    }

    fn with_trace<T>(&mut self, action: impl FnOnce(&mut Trace, &Emulator) -> T) -> Option<T> {
        let mut trace = self.probes.trace.take()?;
        let result = action(&mut trace, self);
        self.probes.trace = Some(trace);
        Some(result)
    }

    fn call_packet_hooks(&mut self) -> ControlFlow<()> {
        let (pc, mut flow) = (self.pc(), ControlFlow::Continue(()));
        // Where there is no code, as at a gate to the host, there is no packet to show.
        if self.probes.packet_hooks.is_empty()
            || !self.can_run(pc)
            || self.probes.passed_hooks.replace(pc) == Some(pc)
        {
            return flow;
        }
        let mut hooks = mem::take(&mut self.probes.packet_hooks);
        for (_, hook) in &mut hooks {
            flow = either(flow, hook(self));
        }
        self.probes.packet_hooks = hooks;
        flow
    }

    fn call_transfer_hooks(&mut self, pc: u32, transfers: &[Transfer]) -> ControlFlow<()> {
        let (mut hooks, mut flow) = (mem::take(&mut self.probes.transfer_hooks), ControlFlow::Continue(()));
        for transfer in transfers {
            let touched = span(transfer.address, transfer.bytes.len() as u32);
            for (_, watched, hook) in &mut hooks {
                if watched.start.max(touched.start) < watched.end.min(touched.end) {
                    flow = either(flow, hook(self, pc, transfer));
                }
            }
        }
        self.probes.transfer_hooks = hooks;
        flow
    }
}

/// Every hook runs, even after another has asked to stop.
fn either(first: ControlFlow<()>, second: ControlFlow<()>) -> ControlFlow<()> {
    if first.is_break() { first } else { second }
}
