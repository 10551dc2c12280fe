//! Walks a guest's stack, by what the back end has said of each function's frame.
//!
//! The guest may have written anything there. A walk only reads, and ends at the first address that is in
//! no compiled function.

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use sedge_emulators::Emulator;
use sedge_emulators::emulator::WORD_SIZE;
use sedge_isel::{Anchor, Code, FrameShape, Site};
use sedge_runtime::MOST_FRAMES;

use crate::Frame;

/// The compiled functions, by their addresses.
#[derive(Clone, Default)]
pub struct Frames(BTreeMap<u32, Arc<Function>>);

pub struct Function {
    /// Backtraces leave out one that has none.
    pub name: Option<Arc<str>>,
    pub code: Range<u32>,
    anchor: Anchor,
    sites: Box<[Site]>,
}

/// A function that waits for a call, with its registers as they will be when that returns.
#[derive(Clone, Copy)]
pub struct Activation {
    resume_at: u32,
    stack_pointer: u32,
    frame_pointer: u32,
}

impl Activation {
    /// The caller of code that has made no frame, such as a gate.
    pub fn of_caller(emulator: &Emulator) -> Activation {
        Activation {
            resume_at: emulator.return_address(),
            stack_pointer: emulator.stack_pointer(),
            frame_pointer: emulator.processor.word(emulator.description().frame_pointer),
        }
    }
}

impl Frames {
    pub fn add(&mut self, address: u32, name: Option<&str>, code: &Code) {
        let FrameShape::Anchored(anchor) = code.frame else {
            unreachable!("a processor's frames can be walked")
        };
        let (name, sites) = (name.map(Arc::from), code.sites.as_slice().into());
        self.0.insert(
            address,
            Arc::new(Function { name, code: address..address + code.text_size, anchor, sites }),
        );
    }

    pub fn remove(&mut self, addresses: Range<u32>) {
        self.0.extract_if(addresses, |_, _| true).for_each(drop);
    }

    pub fn function_at(&self, address: u32) -> Option<&Function> {
        let (_, function) = self.0.range(..=address).next_back()?;
        function.code.contains(&address).then_some(function)
    }

    /// A call can be a function's last instruction, so it is the byte before that counts.
    fn function_of(&self, activation: Activation) -> Option<&Function> {
        self.function_at(activation.resume_at.wrapping_sub(1))
    }

    /// From wherever the processor stands.
    pub fn trace(&self, emulator: &Emulator) -> Vec<Frame> {
        self.trace_running(emulator, emulator.pc(), emulator.return_address(), 0)
    }

    /// From the trap gate, which is given a position, and the return address that its own call has replaced.
    pub fn trace_trap(&self, emulator: &Emulator) -> Vec<Frame> {
        let call = emulator.return_address().wrapping_sub(1);
        self.trace_running(emulator, call, emulator.argument(2), emulator.argument(1))
    }

    fn trace_running(&self, emulator: &Emulator, pc: u32, link: u32, position: u32) -> Vec<Frame> {
        let registers = Activation { resume_at: link, ..Activation::of_caller(emulator) };
        let function = self.function_at(pc);
        let caller = function.map_or(registers, |function| function.caller_from(emulator, pc, registers));
        let own = function.and_then(|function| function.frame(position));
        own.into_iter().chain(self.trace_waiting(emulator, caller)).collect()
    }

    pub fn trace_waiting(&self, emulator: &Emulator, innermost: Activation) -> impl Iterator<Item = Frame> {
        let locate = |activation| Some((self.function_of(activation)?, activation));
        let outer = move |&(function, activation): &(&Function, Activation)| {
            let popped = function.site(activation).map_or(0, |site| site.popped_bytes);
            let stack_pointer = activation.stack_pointer.wrapping_sub(popped);
            locate(function.caller(emulator, Activation { stack_pointer, ..activation })?)
        };
        // Bridges have no names, and a damaged stack may lead round in a circle of them.
        let walk = iter::successors(locate(innermost), outer).take(2 * MOST_FRAMES);
        let position =
            |function: &Function, activation| function.site(activation).map_or(0, |site| site.position);
        walk.filter_map(move |(function, activation)| function.frame(position(function, activation)))
    }
}

impl Function {
    fn frame(&self, position: u32) -> Option<Frame> {
        self.name.clone().map(|name| Frame::new(name, position))
    }

    fn site(&self, activation: Activation) -> Option<&Site> {
        let offset = activation.resume_at - self.code.start;
        self.sites
            .binary_search_by_key(&offset, |site| site.return_offset)
            .ok()
            .map(|index| &self.sites[index])
    }

    /// The frame is whole. A function that does not save its return address has it as `resume_at`.
    fn caller(&self, emulator: &Emulator, own: Activation) -> Option<Activation> {
        let Anchor { is_on_frame_pointer, link, return_address, frame_pointer, size, popped_bytes } =
            self.anchor;
        let read = |base: u32, offset: u32| {
            Some(emulator.read_int(base.wrapping_add(offset), WORD_SIZE).ok()? as u32)
        };
        let base = if is_on_frame_pointer { own.frame_pointer } else { own.stack_pointer };
        let anchor = link.map_or(Some(base), |offset| read(base, offset))?;
        let saved =
            |offset: Option<u32>, unsaved| offset.map_or(Some(unsaved), |offset| read(anchor, offset));
        Some(Activation {
            resume_at: saved(return_address, own.resume_at)?,
            stack_pointer: anchor.wrapping_add(size + popped_bytes),
            frame_pointer: saved(frame_pointer, own.frame_pointer)?,
        })
    }

    /// The same from any instruction, where the frame may not be made yet. Once it is, the return address
    /// is still in its register too, or a call by this function has replaced it.
    fn caller_from(&self, emulator: &Emulator, pc: u32, registers: Activation) -> Activation {
        let link = registers.resume_at;
        let is_made =
            |caller: &Activation| caller.resume_at == link || self.code.contains(&link.wrapping_sub(1));
        let framed =
            self.caller(emulator, registers).filter(|caller| pc != self.code.start && is_made(caller));
        let stack_pointer = registers.stack_pointer.wrapping_add(self.anchor.popped_bytes);
        framed.unwrap_or(Activation { stack_pointer, ..registers })
    }
}
