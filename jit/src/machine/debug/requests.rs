//! Answers the debugger's requests: memory, breakpoints, watchpoints, and going on.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason as Reason;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::single_register_access::SingleRegisterAccessOps;
use gdbstub::target::ext::base::singlethread::{SingleThreadBase, SingleThreadResume, SingleThreadResumeOps};
use gdbstub::target::ext::base::singlethread::{SingleThreadSingleStep, SingleThreadSingleStepOps};
use gdbstub::target::ext::breakpoints::{Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps};
use gdbstub::target::ext::breakpoints::{HwWatchpoint, HwWatchpointOps, WatchKind};
use gdbstub::target::ext::target_description_xml_override::TargetDescriptionXmlOverrideOps;
use gdbstub::target::{Target, TargetError, TargetResult};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Session;
use super::registers::{AllRegisters, AnyProcessor};
use crate::machine::{Hook, Machine};

/// What the debugger has set, apart from what the machine had already.
#[derive(Default)]
pub struct Points {
    breakpoints: FxHashSet<u32>,
    watchpoints: Vec<(Watchpoint, Hook)>,
    last_hit: Arc<Mutex<Option<Watchpoint>>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Watchpoint {
    address: u32,
    size: u32,
    kind: WatchKind,
}

impl Points {
    pub fn take_watch(&self) -> Option<Reason<u32>> {
        self.last_hit.lock().take().map(|hit| Reason::Watch { tid: (), kind: hit.kind, addr: hit.address })
    }

    pub fn remove_from(self, machine: &mut Machine) {
        for address in self.breakpoints {
            machine.remove_breakpoint(address);
        }
        for (_, hook) in self.watchpoints {
            machine.remove_hook(hook);
        }
    }
}

impl Target for Session<'_> {
    type Arch = AnyProcessor;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, AnyProcessor, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Session<'_> {
    fn read_registers(&mut self, registers: &mut AllRegisters) -> TargetResult<(), Self> {
        *registers = self.all_registers();
        Ok(())
    }

    fn write_registers(&mut self, registers: &AllRegisters) -> TargetResult<(), Self> {
        self.set_all_registers(registers).ok_or(TargetError::NonFatal)
    }

    /// Reads up to the last byte that is mapped, with zeros for gaps. LLDB asks for whole aligned blocks,
    /// and would otherwise see nothing of a mapping that starts inside one.
    fn read_addrs(&mut self, address: u32, bytes: &mut [u8]) -> TargetResult<usize, Self> {
        bytes.fill(0);
        let mut count = None;
        for (index, (address, byte)) in (address..=u32::MAX).zip(bytes.chunks_mut(1)).enumerate() {
            if self.machine.emulator.memory.read(address, byte).is_ok() {
                count = Some(index + 1);
            }
        }
        count.ok_or(TargetError::NonFatal)
    }

    fn write_addrs(&mut self, address: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        self.machine.write(address, bytes).map_err(|_| TargetError::NonFatal)
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, (), Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Session<'_> {
    fn resume(&mut self, signal: Option<Signal>) -> Result<(), Infallible> {
        self.go_on(signal, false);
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Session<'_> {
    fn step(&mut self, signal: Option<Signal>) -> Result<(), Infallible> {
        self.go_on(signal, true);
        Ok(())
    }
}

impl Breakpoints for Session<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Session<'_> {
    fn add_sw_breakpoint(&mut self, address: u32, _size: usize) -> TargetResult<bool, Self> {
        if self.machine.emulator.probes.breakpoints.insert(address) {
            self.points.breakpoints.insert(address);
        }
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _size: usize) -> TargetResult<bool, Self> {
        if self.points.breakpoints.remove(&address) {
            self.machine.remove_breakpoint(address);
        }
        Ok(true)
    }
}

impl HwWatchpoint for Session<'_> {
    fn add_hw_watchpoint(&mut self, address: u32, size: u32, kind: WatchKind) -> TargetResult<bool, Self> {
        let (watchpoint, last_hit) = (Watchpoint { address, size, kind }, Arc::clone(&self.points.last_hit));
        let hook =
            self.machine.hook_memory(address, size, move |_, transfer| match (kind, transfer.is_store) {
                (WatchKind::Read, true) | (WatchKind::Write, false) => ControlFlow::Continue(()),
                _ => {
                    *last_hit.lock() = Some(watchpoint);
                    ControlFlow::Break(())
                }
            });
        self.points.watchpoints.push((watchpoint, hook));
        Ok(true)
    }

    fn remove_hw_watchpoint(&mut self, address: u32, size: u32, kind: WatchKind) -> TargetResult<bool, Self> {
        let unwanted = Watchpoint { address, size, kind };
        let removed = self.points.watchpoints.extract_if(.., |(own, _)| *own == unwanted).next();
        Ok(removed.map(|(_, hook)| self.machine.remove_hook(hook)).is_some())
    }
}
