//! Frames: entering and leaving functions, and the local stack, which grows upwards.

use std::rc::Rc;

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Warp};
use crate::ptx::Fault;
use crate::ptx::device::Callee;
use crate::ptx::instruction::{Action, Argument, Destination, Source, Special, header};
use crate::ptx::lanes::{
    Halves, Mask, Row, Value, WORD_BYTES, blend, each, from_fn, read, read_lane, spread, take_alike,
    write_lane,
};
use crate::ptx::memory::address::LOCAL;
use crate::ptx::program::{Formal, Layout};
use crate::ptx::steps::{HasSteps, Width};
use crate::ptx::vectors::Vectors;

/// No local variable is at address zero, which would look like a null pointer.
const STACK_START: u32 = 16;

#[derive(Clone)]
pub enum Resolved {
    /// Among the worker's functions.
    Defined(u32),
    Outside(Rc<Callee>),
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn start(&mut self, warp: &mut Warp<W>) -> Ran {
        let (grid, path) = (self.grid, Path { lanes: warp.all, function: 0, base: 0, index: 0, rank: 0 });
        let layout = &grid.entry.body.layout;
        self.enter(warp, path, layout, &[STACK_START; W]).map_err(|fault| halt(path, fault))?;
        for (formal, bytes) in layout.parameters.iter().zip(grid.arguments) {
            put_bytes(warp.frame(path), formal.rows, 0, bytes);
        }
        self.spill(warp, path, &layout.parameters);
        self.resume(warp, path);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        warp: &mut Warp<W>,
        path: Path,
        callee: Source,
        arguments: &[Argument],
        results: &[Argument],
    ) -> Ran {
        let mut lanes = path.lanes;
        while let Some((alike, address)) = take_alike(&mut lanes, warp.frame(path), callee) {
            let path = path.with(alike);
            match self.resolve(address).ok_or_else(|| halt(path, Fault::NoFunction { address }))? {
                Resolved::Defined(function) => self.call_defined(warp, path, function, arguments)?,
                Resolved::Outside(callee) => self.call_outside(warp, path, &callee, arguments, results)?,
            }
        }
        Ok(())
    }

    fn resolve(&mut self, address: u64) -> Option<Resolved> {
        let device = self.grid.device;
        if self.generation != device.generation() {
            self.generation = device.generation();
            self.callees.clear();
        }
        if let Some(resolved) = self.callees.get(&address) {
            return Some(resolved.clone());
        }
        let resolved = match device.callee(address)? {
            Callee::Defined(function) => {
                Resolved::Defined(*self.numbers.entry(function.address).or_insert_with(|| {
                    self.functions.push(Rc::new(function));
                    self.functions.len() as u32 - 1
                }))
            }
            outside => Resolved::Outside(Rc::new(outside)),
        };
        self.callees.insert(address, resolved.clone());
        Some(resolved)
    }

    fn call_defined(
        &mut self,
        warp: &mut Warp<W>,
        caller: Path,
        function: u32,
        arguments: &[Argument],
    ) -> Ran {
        let base = caller.base + self.functions[caller.function as usize].body.layout.rows;
        let (path, definition) =
            (Path { function, base, index: 0, ..caller }, self.functions[function as usize].clone());
        let (layout, tops) = (&definition.body.layout, warp.frame(caller)[header::STACK_TOP as usize]);
        self.enter(warp, path, layout, &tops).map_err(|fault| halt(caller, fault))?;

        let (outer, inner) = warp.registers.split_at_mut(base as usize);
        blend(&mut inner[header::CALLER as usize], path.lanes, &[caller.function; W]);
        blend(&mut inner[header::CALL_SITE as usize], path.lanes, &[caller.index; W]);
        for (&argument, formal) in arguments.iter().zip(&layout.parameters) {
            copy(&outer[caller.base as usize..], argument, inner, formal.rows, path.lanes);
        }
        self.spill(warp, path, &layout.parameters);
        self.resume(warp, path);
        Ok(())
    }

    /// Makes a frame above stacks that end at `tops`.
    fn enter(&mut self, warp: &mut Warp<W>, path: Path, layout: &Layout, tops: &Row<W>) -> Result<(), Fault> {
        Vectors::of_host().run(
            #[inline(always)]
            || self.fill_frame(warp, path, layout, tops),
        )
    }

    #[inline(always)]
    fn fill_frame(
        &mut self,
        warp: &mut Warp<W>,
        path: Path,
        layout: &Layout,
        tops: &Row<W>,
    ) -> Result<(), Fault> {
        let &Layout { rows, local_bytes, local_align, .. } = layout;
        let bases: Row<W> =
            from_fn(|lane| tops[lane].wrapping_add(local_align - 1) & local_align.wrapping_neg());
        let new_tops: Row<W> = from_fn(|lane| bases[lane].wrapping_add(local_bytes));
        let active = spread::<W>(path.lanes);
        let highest = (0..W).fold(0, |highest, lane| (new_tops[lane] & active[lane]).max(highest));
        self.reserve(warp, path.base + rows, highest.into())?;
        self.forget_stacks(warp, path.lanes, tops);

        let (number, threads, frame) =
            (warp.number, &warp.threads, &mut warp.registers[path.base as usize..]);
        blend(&mut frame[header::LOCAL_BASE as usize], path.lanes, &bases);
        blend(&mut frame[header::ZERO as usize], path.lanes, &[0; W]);
        blend(&mut frame[header::ZERO as usize + 1], path.lanes, &[0; W]);
        blend(&mut frame[header::STACK_TOP as usize], path.lanes, &new_tops);
        for &(special, row) in &layout.specials {
            blend(&mut frame[row as usize], path.lanes, &self.special(special, number, threads));
        }
        Ok(())
    }

    #[inline]
    fn reserve(&mut self, warp: &mut Warp<W>, rows: u32, stack_top: u64) -> Result<(), Fault> {
        if stack_top.saturating_add(u64::from(rows) * u64::from(WORD_BYTES)) > self.grid.stack_bytes.into() {
            return Err(Fault::StackOverflow);
        }
        warp.registers.reserve(rows as usize);
        self.spaces.local.reserve(stack_top.div_ceil(WORD_BYTES.into()) as usize);
        Ok(())
    }

    /// What earlier calls left above the tops of the stacks counts as uninitialised.
    #[inline]
    fn forget_stacks(&mut self, warp: &Warp<W>, lanes: Mask, tops: &Row<W>) {
        if let Some(checker) = &mut self.checker {
            each(lanes).for_each(|lane| checker.cut_stack(thread_number(warp, lane), tops[lane]));
        }
    }

    #[inline(always)]
    fn special(&self, special: Special, warp: u32, threads: &[Row<W>]) -> Row<W> {
        match special {
            Special::Thread(axis) => threads[axis],
            Special::BlockSize(axis) => [self.grid.block_size[axis]; W],
            Special::Block(axis) => [self.block[axis]; W],
            Special::GridSize(axis) => [self.grid.size[axis]; W],
            Special::Lane => from_fn(|lane| lane as u32),
            Special::Warp => [warp; W],
            Special::DynamicSharedBytes => [self.grid.shared_bytes; W],
            Special::Workspace { shift } => [(self.grid.workspace() >> shift) as u32; W],
            Special::LaneMask { below, own, above } => from_fn(|lane| {
                let bit: Mask = 1 << lane;
                ((bit - 1) * Mask::from(below))
                    | (bit * Mask::from(own))
                    | (((!(bit - 1)) ^ bit) * Mask::from(above))
            }),
        }
    }

    /// Copies the parameters that have homes there.
    #[inline]
    fn spill(&mut self, warp: &mut Warp<W>, path: Path, parameters: &[Formal]) {
        for formal in parameters.iter().filter(|formal| formal.home.is_some()) {
            for lane in each(path.lanes) {
                let frame = warp.frame(path);
                let (top, address) = home_of(frame, formal, lane);
                self.spaces
                    .write(lane, top, address, &bytes_of(frame, formal.rows, lane))
                    .expect("it is in the frame");
            }
        }
    }

    /// Copies the results that have homes from there.
    #[inline]
    fn reload(&mut self, warp: &mut Warp<W>, path: Path, results: &[Formal]) {
        for formal in results.iter().filter(|formal| formal.home.is_some()) {
            for lane in each(path.lanes) {
                let (frame, mut bytes) = (warp.frame(path), vec![0; formal.rows.bytes as usize]);
                let (top, address) = home_of(frame, formal, lane);
                self.spaces.read(lane, top, address, &mut bytes).expect("it is in the frame");
                put_bytes(frame, formal.rows, lane, &bytes);
            }
        }
    }

    pub(super) fn leave(&mut self, warp: &mut Warp<W>, path: Path) -> Ran {
        let definition = self.functions[path.function as usize].clone();
        let formals = &definition.body.layout.results;
        self.reload(warp, path, formals);
        if path.base == 0 {
            return self.exit(warp, path);
        }
        let (link, mut lanes) = (Source::register(header::CALLER, true), path.lanes);
        while let Some((alike, link)) = take_alike(&mut lanes, warp.frame(path), link) {
            let Halves { low: function, high: site } = link.to_halves();
            let caller = self.caller_of(path.with(alike), function, site);
            let call = &self.functions[function as usize].body.instructions[site as usize];
            let Action::Call { results, .. } = &call.action else { unreachable!("only calls make frames") };
            let (outer, inner) = warp.registers.split_at_mut(path.base as usize);
            for (formal, &result) in formals.iter().zip(results) {
                copy(inner, formal.rows, &mut outer[caller.base as usize..], result, alike);
            }
            self.resume(warp, caller.next());
        }
        Ok(())
    }

    pub(super) fn caller_of(&self, path: Path, function: u32, index: u32) -> Path {
        Path { function, base: path.base - self.functions[function as usize].body.layout.rows, index, ..path }
    }

    pub(super) fn alloca(
        &mut self,
        warp: &mut Warp<W>,
        path: Path,
        result: Destination,
        bytes: Source,
        align: u32,
    ) -> Ran {
        let rows = path.base + self.functions[path.function as usize].body.layout.rows;
        let tops = warp.frame(path)[header::STACK_TOP as usize];
        self.forget_stacks(warp, path.lanes, &tops);
        for lane in each(path.lanes) {
            let start = u64::from(tops[lane]).next_multiple_of(align.into());
            let top = start.saturating_add(read_lane(warp.frame(path), bytes, lane));
            self.reserve(warp, rows, top).map_err(|fault| halt(path.with(1 << lane), fault))?;
            warp.frame(path)[header::STACK_TOP as usize][lane] = top as u32;
            write_lane(warp.frame(path), result, lane, start);
        }
        Ok(())
    }

    pub(super) fn restore_stack(&mut self, warp: &mut Warp<W>, path: Path, source: Source) -> Ran {
        let (frame, local_bytes) =
            (warp.frame(path), self.functions[path.function as usize].body.layout.local_bytes);
        for lane in each(path.lanes) {
            let (top, lowest) =
                (read_lane(frame, source, lane), frame[header::LOCAL_BASE as usize][lane] + local_bytes);
            if !(lowest.into()..=frame[header::STACK_TOP as usize][lane].into()).contains(&top) {
                let reason = format!("{top:#x} is not a place in this function's stack that can be restored");
                return Err(halt(path.with(1 << lane), Fault::Operand(reason)));
            }
            frame[header::STACK_TOP as usize][lane] = top as u32;
        }
        Ok(())
    }
}

/// An indirect call may pass more or less than the callee takes, as C programs do.
#[inline]
fn copy<const W: usize>(
    from: &[Row<W>],
    source: Argument,
    to: &mut [Row<W>],
    destination: Argument,
    lanes: Mask,
) {
    for word in 0..source.words().min(destination.words()) {
        blend(&mut to[(destination.first.row + word) as usize], lanes, &read(from, source.first.word(word)));
    }
}

/// The top of a lane's stack, and the generic address of a parameter's home.
fn home_of<const W: usize>(frame: &[Row<W>], formal: &Formal, lane: usize) -> (u32, u64) {
    let offset = frame[header::LOCAL_BASE as usize][lane] + formal.home.unwrap_or_default();
    (frame[header::STACK_TOP as usize][lane], LOCAL + u64::from(offset))
}

pub fn bytes_of<const W: usize>(frame: &[Row<W>], rows: Argument, lane: usize) -> Vec<u8> {
    let words = (0..rows.words()).map(|word| read_lane(frame, rows.first.word(word), lane) as u32);
    words.flat_map(u32::to_le_bytes).take(rows.bytes as usize).collect()
}

/// Pads them with zeros.
pub fn put_bytes<const W: usize>(frame: &mut [Row<W>], rows: Argument, lane: usize, bytes: &[u8]) {
    let mut bytes = bytes.iter().copied();
    for row in &mut frame[rows.first.row as usize..][..rows.words() as usize] {
        row[lane] = u32::from_le_bytes(std::array::from_fn(|_| bytes.next().unwrap_or_default()));
    }
}
